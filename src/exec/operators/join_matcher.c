// exec/operators/join_matcher.c: from a page's candidates to a join's rows.
// Candidates become pairs, a page of them at a time; keys and the residual then thin the pairs out. A join
// that asks only whether a row matches tries one candidate for each row, then a few more for those that are
// left.
#include "exec/operators/join_matcher.h"

#include "exec/row_filter.h"
#include "vector/select.h"

typedef struct Pairs {
    Rows left; // ascending, perhaps with repeats
    const uint32_t *right;
} Pairs;

struct JoinMatcher {
    Operator *op;
    const ProbeSlot *slot;
    JoinKind kind;
    Evaluator *key_evaluator, *range_evaluator;
    RowFilter *residual;
    Arena *arena; // for the page at hand:
    const JoinTable *table;
    const Page *left, *keys; // `left` has the slot's `left_read`; NULL between pages
    Candidates pending;
    uint32_t cursor, quota; // the next pending row, and how many candidates each may try in this round
    uint8_t *matched;       // for each left row
    const uint64_t *limits; // likewise, for a range index
};

JoinMatcher *join_matcher_create(Operator *op) {
    const ProbeSlot *slot = (const ProbeSlot *)op->slot;
    const JoinKeys *keys = &slot->build->keys;
    JoinMatcher *matcher = ARENA_NEW(op->arena, JoinMatcher);
    *matcher = (JoinMatcher){.op = op,
                             .slot = slot,
                             .kind = op->slot->plan->join.kind,
                             .arena = arena_child(op->arena),
                             .key_evaluator =
                                 operator_evaluator(op, plan_input(op->slot->plan)->outputs, keys->left)};
    if (keys->range_count)
        matcher->range_evaluator =
            operator_evaluator(op, slot->left_read, range_operands(op->arena, keys, true));
    if (keys->residual.count)
        matcher->residual = row_filter_create(
            op, exprs_concat(op->arena, exprs_slice(slot->left_read, 0, slot->residual_count), slot->payload),
            keys->residual);
    return matcher;
}

bool join_matcher_is_busy(const JoinMatcher *matcher) { return matcher->left; }

// Strings come as a dictionary, so that work on them is done once for each build row.
static Vector *load_payload(void *source, uint32_t column, Rows rows, Arena *arena, UNUSED Error *err) {
    const JoinTable *table = source;
    const Vector *values = &table->rows->columns[column];
    return values->layout == LAYOUT_STR
               ? vector_dictionary(arena, values, table->dictionary_ids[column], rows.index, rows.count)
               : vector_gather(arena, values, rows);
}

static Vector *right_column(const JoinMatcher *matcher, uint32_t column, const uint32_t *rows,
                            uint32_t count) {
    const Type *type = matcher->slot->payload.items[column]->type;
    Arena *scratch = matcher->op->scratch;
    return rows
               ? vector_lazy(scratch, type, load_payload, (void *)matcher->table, column, (Rows){rows, count})
               : vector_constant(scratch, type, (Value){.is_null = true}, count);
}

// A side that is NULL is padded with nulls.
static Page *output_page(const JoinMatcher *matcher, const Page *left, const uint32_t *right,
                         uint32_t count) {
    const ProbeSlot *slot = matcher->slot;
    Arena *scratch = matcher->op->scratch;
    Page *page = page_new(scratch, slot->slot.plan->outputs.count, count);
    FOR_EACH (column, join_gives_left(matcher->kind) ? slot->left_read : (ExprList){0})
        page->columns[slot->output_channels[column_at]] =
            left ? left->columns[column_at]
                 : vector_constant(scratch, column->type, (Value){.is_null = true}, count);
    for (uint32_t i = 0; join_gives_right(matcher->kind) && i < slot->payload.count; i++)
        page->columns[slot->output_channels[slot->left_read.count + i]] =
            right_column(matcher, i, right, count);
    return page;
}

static bool gives_pairs(JoinKind kind) { return kind <= JOIN_SINGLE; }

static bool begin_page(JoinMatcher *matcher, const JoinTable *table, const Page *in) {
    const ProbeSlot *slot = matcher->slot;
    Arena *arena = matcher->arena;
    arena_reset(arena);
    Page *keys = evaluator_run(matcher->key_evaluator, in, arena, matcher->op->err);
    TRY(keys && page_load(keys, matcher->op->err));
    const Vector *const *vectors = (const Vector *const *)keys->columns;
    const uint8_t *excluded =
        table->is_dense ? NULL : join_unmatchable(&slot->build->keys, vectors, in->row_count, arena);
    matcher->table = table;
    matcher->pending = join_table_find(table, vectors, in->row_count, excluded, arena);
    matcher->left = page_pick(arena, in, slot->left_channels, slot->left_read.count);
    matcher->keys = keys;
    if (!join_keeps_left(matcher->kind)) {
        matcher->left = page_narrow(arena, matcher->left, matcher->pending.rows);
        matcher->keys = page_narrow(arena, keys, matcher->pending.rows);
        matcher->pending.rows.index = NULL;
    }
    if (table->ranges && matcher->pending.rows.count) {
        const Page *operands =
            evaluator_run(matcher->range_evaluator, matcher->left, arena, matcher->op->err);
        TRY(operands && page_load(operands, matcher->op->err));
        matcher->limits = range_index_narrow(table->ranges, operands, &matcher->pending, arena);
    }
    matcher->matched = arena_alloc(arena, matcher->left->row_count);
    matcher->cursor = 0;
    matcher->quota =
        gives_pairs(matcher->kind) || (!join_gives_left(matcher->kind) && matcher->residual) ? UINT32_MAX : 1;
    return true;
}

static Pairs next_pairs_in_range(JoinMatcher *matcher) {
    Candidates pending = matcher->pending;
    uint32_t *left = ARENA_RAW(matcher->op->scratch, uint32_t, PAGE_ROWS),
             *right = ARENA_RAW(matcher->op->scratch, uint32_t, PAGE_ROWS);
    uint32_t count = 0;
    while (matcher->cursor < pending.rows.count && count < PAGE_ROWS) {
        uint32_t at = matcher->cursor, row = rows_at(pending.rows, at),
                 taken = range_index_take(matcher->table->ranges, &pending.begin[at], pending.end[at],
                                          matcher->limits[row], right + count,
                                          MIN(matcher->quota, PAGE_ROWS - count));
        for (uint32_t i = 0; i < taken; i++)
            left[count++] = row;
        matcher->cursor += pending.begin[at] == pending.end[at] || taken == matcher->quota;
    }
    return (Pairs){{left, count}, right};
}

static Pairs next_pairs(JoinMatcher *matcher) {
    Candidates pending = matcher->pending;
    if (!pending.end) {
        matcher->cursor = pending.rows.count;
        return (Pairs){pending.rows, pending.begin};
    }
    enum { BURST = 4 }; // written whether needed or not, so that short ranges cost no misprediction
    uint32_t *left = ARENA_RAW(matcher->op->scratch, uint32_t, PAGE_ROWS + BURST),
             *right = ARENA_RAW(matcher->op->scratch, uint32_t, PAGE_ROWS + BURST);
    uint32_t count = 0, at = matcher->cursor, quota = matcher->quota;
    while (at < pending.rows.count && count < PAGE_ROWS) {
        uint32_t row = rows_at(pending.rows, at), begin = pending.begin[at],
                 wanted = MIN(pending.end[at] - begin, quota), taken = MIN(wanted, PAGE_ROWS - count), i = 0;
        do {
            for (uint32_t j = 0; j < BURST; j++) {
                left[count + i + j] = row;
                right[count + i + j] = begin + i + j;
            }
        } while ((i += BURST) < taken);
        count += taken;
        pending.begin[at++] = begin + taken;
        if (taken < wanted) {
            at--;
            break;
        }
    }
    matcher->cursor = at;
    return (Pairs){{left, count}, right};
}

static Pairs keep_pairs(Arena *scratch, Pairs pairs, Rows kept) {
    return (Pairs){rows_compose(scratch, pairs.left, kept),
                   rows_compose(scratch, (Rows){pairs.right, 0}, kept).index};
}

static bool compare_keys(const JoinMatcher *matcher, Pairs *pairs) {
    const JoinTable *table = matcher->table;
    Arena *scratch = matcher->op->scratch;
    uint32_t count = pairs->left.count;
    uint8_t *same = memset(arena_alloc_raw(scratch, count), 1, count);
    TRY(page_load(matcher->keys, matcher->op->err));
    for (uint32_t i = 0; i < matcher->keys->column_count; i++)
        vector_match(scratch, vector_gather(scratch, matcher->keys->columns[i], pairs->left),
                     &table->rows->columns[table->layout->key_channels[i]], pairs->right, same);
    *pairs = keep_pairs(scratch, *pairs, rows_where(scratch, same, count, true));
    return true;
}

static bool apply_residual(const JoinMatcher *matcher, Pairs *pairs) {
    const ProbeSlot *slot = matcher->slot;
    Operator *op = matcher->op;
    uint32_t count = pairs->left.count;
    Page *page = page_new(op->scratch, slot->residual_count + slot->payload.count, count);
    for (uint32_t i = 0; i < slot->residual_count; i++) {
        TRY(vector_load(matcher->left->columns[i], op->err));
        page->columns[i] = vector_select(op->scratch, matcher->left->columns[i], pairs->left);
    }
    for (uint32_t i = 0; i < slot->payload.count; i++)
        page->columns[slot->residual_count + i] = right_column(matcher, i, pairs->right, count);
    Rows kept;
    TRY(row_filter_apply(matcher->residual, page, &kept, op->scratch, op->err));
    *pairs = keep_pairs(op->scratch, *pairs, kept);
    return true;
}

static bool record_matches(JoinMatcher *matcher, Pairs pairs) {
    uint8_t *right_matched = matcher->table->matched, repeated = 0;
    if (!join_gives_left(matcher->kind)) {
        // Whoever first marks a key's first row marks all its rows, so a later left row can stop there.
        for (uint32_t i = 0; i < pairs.left.count && matcher->quota == 1; i++) {
            matcher->matched[rows_at(pairs.left, i)] =
                __atomic_load_n(&right_matched[pairs.right[i]], __ATOMIC_RELAXED);
            if (!matcher->matched[rows_at(pairs.left, i)])
                __atomic_store_n(&right_matched[pairs.right[i]], 1, __ATOMIC_RELAXED);
        }
    } else if (matcher->kind != JOIN_INNER && matcher->kind != JOIN_RIGHT) {
        for (uint32_t i = 0; i < pairs.left.count; i++) {
            repeated |= matcher->matched[rows_at(pairs.left, i)];
            matcher->matched[rows_at(pairs.left, i)] = 1;
        }
    }
    for (uint32_t i = 0; right_matched && matcher->quota != 1 && i < pairs.left.count; i++)
        if (!__atomic_load_n(&right_matched[pairs.right[i]],
                             __ATOMIC_RELAXED)) // a write would take the line from other cores
            __atomic_store_n(&right_matched[pairs.right[i]], 1, __ATOMIC_RELAXED);
    return !(repeated && matcher->kind == JOIN_SINGLE) ||
           fail_with(matcher->op->err, ERR_SUBQUERY_MULTIPLE_ROWS,
                     "Scalar sub-query has returned multiple rows");
}

// Keeps the rows that are undecided and have candidates left.
static void next_round(JoinMatcher *matcher) {
    Candidates *pending = &matcher->pending;
    uint32_t *rows = ARENA_RAW(matcher->arena, uint32_t, pending->rows.count), count = 0;
    for (uint32_t i = 0; pending->end && i < pending->rows.count; i++) {
        rows[count] = rows_at(pending->rows, i);
        pending->begin[count] = pending->begin[i];
        pending->end[count] = pending->end[i];
        count += !matcher->matched[rows[count]] & (pending->begin[i] < pending->end[i]);
    }
    pending->rows = (Rows){rows, count};
    matcher->cursor = 0;
    matcher->quota = matcher->quota < 1u << 24 ? matcher->quota * 8 : matcher->quota;
}

static bool ascends_strictly(Rows rows) {
    bool repeats = false;
    for (uint32_t i = 1; rows.index && i < rows.count; i++)
        repeats |= rows.index[i] == rows.index[i - 1];
    return !repeats;
}

// The left rows stay lazy if nothing will read the page again.
static const Page *pairs_page(const JoinMatcher *matcher, Pairs pairs, bool is_last) {
    Arena *scratch = matcher->op->scratch;
    if (is_last && ascends_strictly(pairs.left))
        return output_page(matcher, page_narrow(scratch, matcher->left, pairs.left), pairs.right,
                           pairs.left.count);
    TRY(page_load(matcher->left, matcher->op->err));
    Page *left = page_new(scratch, matcher->left->column_count, pairs.left.count);
    for (uint32_t i = 0; i < left->column_count; i++)
        left->columns[i] = vector_select(scratch, matcher->left->columns[i], pairs.left);
    return output_page(matcher, left, pairs.right, pairs.left.count);
}

// Where nothing matches, IN is null if the value is, or if any that it is compared with is.
static Vector *mark_column(const JoinMatcher *matcher) {
    const BuildSlot *build = matcher->slot->build;
    Arena *scratch = matcher->op->scratch;
    uint32_t count = matcher->left->row_count;
    Vector *mark = vector_of_flags(scratch, matcher->matched, NULL, count);
    if (matcher->kind == JOIN_MARK_IN && build->has_rows)
        mark->nulls = build->has_null_key ? (uint8_t *)vector_flags(scratch, mark, false)
                                          : vector_flatten(scratch, matcher->keys->columns[0])->nulls;
    return mark;
}

// The rows that depend on whether a left row matched at all.
static const Page *left_rows_page(const JoinMatcher *matcher) {
    Arena *scratch = matcher->op->scratch;
    if (matcher->slot->slot.plan->join.mark) {
        Page *page = output_page(matcher, matcher->left, NULL, matcher->left->row_count);
        page->columns[page->column_count - 1] = mark_column(matcher);
        return page;
    }
    Rows rows = rows_where(scratch, matcher->matched, matcher->left->row_count, matcher->kind == JOIN_SEMI);
    return output_page(matcher, page_narrow(scratch, matcher->left, rows), NULL, rows.count);
}

Step join_matcher_probe(JoinMatcher *matcher, const JoinTable *table, const Page *in, const Page **out) {
    TRY(matcher->left || begin_page(matcher, table, in));
    bool has_left_rows = join_keeps_left(matcher->kind) || matcher->kind == JOIN_SEMI;
    if (matcher->cursor == matcher->pending.rows.count) {
        *out = has_left_rows ? left_rows_page(matcher) : NULL;
        matcher->left = NULL;
        return STEP_DONE;
    }
    Pairs pairs = (matcher->table->ranges ? next_pairs_in_range : next_pairs)(matcher);
    TRY(matcher->table->is_dense || compare_keys(matcher, &pairs));
    TRY(!matcher->residual || pairs.left.count == 0 || apply_residual(matcher, &pairs));
    TRY(record_matches(matcher, pairs));
    bool round_over = matcher->cursor == matcher->pending.rows.count;
    if (round_over && matcher->quota != UINT32_MAX)
        next_round(matcher);
    if (!gives_pairs(matcher->kind) || pairs.left.count == 0)
        return STEP_MORE;
    bool is_last = round_over && (!has_left_rows || !memchr(matcher->matched, 0, matcher->left->row_count));
    TRY(*out = pairs_page(matcher, pairs, is_last));
    if (is_last)
        matcher->left = NULL;
    return is_last ? STEP_DONE : STEP_MORE;
}

const Page *join_matcher_right_rows(JoinMatcher *matcher, const JoinTable *table, uint32_t first) {
    Arena *scratch = matcher->op->scratch;
    Rows rows = rows_where(scratch, table->matched + first, MIN(PAGE_ROWS, table->rows->row_count - first),
                           matcher->kind == JOIN_RIGHT_SEMI);
    uint32_t *right = ARENA_RAW(scratch, uint32_t, rows.count);
    for (uint32_t i = 0; i < rows.count; i++)
        right[i] = first + rows_at(rows, i);
    matcher->table = table;
    return output_page(matcher, NULL, right, rows.count);
}
