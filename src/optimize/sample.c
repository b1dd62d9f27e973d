// optimize/sample.c: reads the first page of a few splits.
#include "optimize/sample.h"
#include "expr/evaluator.h"
#include "vector/key_table.h"
#include "vector/select.h"

enum { SAMPLED_PAGES = 3, MOST_SPLITS = 1 << 12 }; // the middle one of three decides

typedef struct Sampler {
    Arena *arena;
    const Plan *scan;
    PageSource *source;
    LIST(Split) splits;
    Error err; // the scan itself will meet it again
} Sampler;

static bool start_sampling(Sampler *sampler, const Planner *planner) {
    Arena *arena = sampler->arena;
    const Plan *plan = sampler->scan;
    const Table *table = plan->scan.table;
    Scan *scan = ARENA_NEW(arena, Scan);
    Pruner *none = ARENA_NEW(arena, Pruner);
    none->filtered = ARENA_ARRAY(arena, bool, plan->scan.columns.count);
    *scan = (Scan){plan->scan.positions, plan->scan.columns.count, none, NULL,
                   session_query_tag(planner->session)};
    TRY(!table->ops->prepare_scan); // its files are yet to be listed
    SplitSource *splits = table->ops->splits(table, arena, &sampler->err);
    TRY(splits && !splits->prepare &&
        (sampler->source = table->ops->read(table, scan, arena, &sampler->err)) && !sampler->source->waits);
    splits->scan = scan;
    for (bool found = true; found && sampler->splits.count < MOST_SPLITS;) {
        Split split;
        TRY(splits->next(splits, &split, &found, &sampler->err));
        TRY(!found || !sampler->source->fetching || !sampler->source->fetching->is_remote(table, &split));
        if (found)
            LIST_PUSH(arena, &sampler->splits, split_copy(arena, split));
    }
    return sampler->splits.count;
}

// Of lazy vectors. With fewer splits than pages, one is read further.
static const Page *sample_page(Sampler *sampler, uint32_t number) {
    uint32_t count = sampler->splits.count, at = (2 * number + 1) * count / (2 * SAMPLED_PAGES), rows;
    PageSource *source = sampler->source;
    bool goes_on = number && at == (2 * number - 1) * count / (2 * SAMPLED_PAGES);
    TRY((goes_on || source->open(source, &sampler->splits.items[at], &sampler->err)) &&
        source->next(source, &rows, &sampler->err) && rows);
    Page *page = page_new(sampler->arena, sampler->scan->scan.columns.count, rows);
    FOR_EACH (column, sampler->scan->scan.columns)
        page->columns[column_at] =
            vector_lazy(sampler->arena, column->type, source->load, source, column_at, rows_all(rows));
    return page;
}

static double middle_of(const double *shares) {
    return MAX(MIN(shares[0], shares[1]), MIN(MAX(shares[0], shares[1]), shares[2]));
}

static bool measure_shares(Sampler *sampler, const Planner *planner, double *shares) {
    Arena *arena = sampler->arena;
    TRY(!exprs_any_can_fail(sampler->scan->exprs) && start_sampling(sampler, planner));
    Evaluator *evaluator =
        evaluator_create(arena, &planner->session->environment, sampler->scan->scan.columns,
                         EXPRS(arena, expr_and(arena, sampler->scan->exprs)));
    for (uint32_t i = 0; i < SAMPLED_PAGES; i++) {
        const Page *page = sample_page(sampler, i);
        TRY(page && (page = evaluator_run(evaluator, page, arena, &sampler->err)) &&
            page_load(page, &sampler->err));
        shares[i] = (double)rows_where_true(arena, page->columns[0]).count / page->row_count;
    }
    return true;
}

double sample_selectivity(Planner *planner, const Plan *scan) {
    uint64_t key = (uintptr_t)scan->scan.table;
    FOR_EACH (conjunct, scan->exprs)
        key = hash_combine(key, conjunct->hash);
    double *known = map_get(&planner->samples, key), shares[SAMPLED_PAGES];
    if (!known) {
        Sampler sampler = {arena_create(arena_budget(planner->arena)), .scan = scan};
        planner->samples.arena = planner->arena;
        map_put(&planner->samples, key, known = ARENA_NEW(planner->arena, double));
        *known = measure_shares(&sampler, planner, shares) ? middle_of(shares) : 0;
        arena_destroy(sampler.arena);
    }
    return *known;
}

static bool find_hot_keys(Sampler *sampler, uint32_t channel, double least_share, HotKeys *hot) {
    Arena *arena = sampler->arena;
    KeyTable *values =
        key_table_create(arena, exprs_types(arena, exprs_slice(sampler->scan->scan.columns, channel, 1)));
    double *shares = ARENA_ARRAY(arena, double, SAMPLED_PAGES *SAMPLED_PAGES *PAGE_ROWS);
    for (uint32_t i = 0; i < SAMPLED_PAGES; i++) {
        const Page *page = sample_page(sampler, i);
        TRY(page && vector_load(page->columns[channel], &sampler->err));
        const uint32_t *numbers = key_table_insert(values, (const Vector *const *)&page->columns[channel],
                                                   page->row_count, arena, &sampler->err);
        TRY(numbers);
        for (uint32_t row = 0; row < page->row_count; row++)
            shares[(size_t)numbers[row] * SAMPLED_PAGES + i] += 1.0 / page->row_count;
    }
    const Vector *keys = values->keys->columns;
    const uint64_t *hashes = vectors_hash(arena, &keys, 1, keys->count);
    while (hot->count < COUNT_OF(hot->hashes)) {
        double *hottest = shares;
        for (double *each = shares; each < shares + (size_t)keys->count * SAMPLED_PAGES;
             each += SAMPLED_PAGES)
            hottest = middle_of(each) > middle_of(hottest) ? each : hottest;
        if (middle_of(hottest) < MAX(least_share, 8.0 / PAGE_ROWS))
            break;
        hot->hashes[hot->count++] = hashes[(hottest - shares) / SAMPLED_PAGES];
        memset(hottest, 0, SAMPLED_PAGES * sizeof *hottest);
    }
    return true;
}

HotKeys sample_hot_keys(Planner *planner, const Plan *plan, const Expr *column, double share) {
    HotKeys hot = {0};
    Sampler sampler = {arena_create(arena_budget(planner->arena)), .scan = plan_source_scan(plan, &column)};
    if (sampler.scan && start_sampling(&sampler, planner))
        find_hot_keys(&sampler, (uint32_t)exprs_find(sampler.scan->scan.columns, column), share, &hot);
    arena_destroy(sampler.arena);
    return hot;
}
