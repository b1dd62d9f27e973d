// analyze/grouping_sets.c: GROUPING SETS, ROLLUP, CUBE and grouping().
// Where each aggregate can be computed from its results for smaller groups, the input is aggregated once, and
// every set from the smallest result that has its keys. Otherwise each row is repeated for each set.
#include "analyze/scope.h"

enum { MOST_SETS = 2048, MOST_CASCADED_SETS = 64, MOST_GROUPING_ARGUMENTS = 63 };

typedef __typeof__(((GroupingSets *)0)->sets) Sets;

static bool *set_with(Arena *arena, const bool *set, uint32_t key_count) {
    return set ? arena_copy(arena, set, key_count) : ARENA_ARRAY(arena, bool, key_count);
}

static bool has_list(const Ast *element, uint32_t set, uint32_t list) {
    return element->kind == AST_ROLLUP ? list + set < element->children.count
           : element->kind == AST_CUBE ? !(set >> (element->children.count - 1 - list) & 1)
                                       : list == set;
}

// Each set so far, with each of the element's.
static bool multiply(Planner *planner, const Ast *element, ExprList keys, GroupingSets *all) {
    bool is_sets =
        element->kind == AST_ROLLUP || element->kind == AST_CUBE || element->kind == AST_GROUPING_SETS;
    uint64_t lists = element->children.count, count = !is_sets ? 1
                                                      : element->kind == AST_CUBE
                                                          ? 1ull << MIN(lists, 32)
                                                          : lists + (element->kind == AST_ROLLUP);
    if (count * all->sets.count > MOST_SETS)
        return fail_at(planner->err, element->position, ERR_TOO_MANY_GROUPING_SETS,
                       "GROUP BY has more than %d grouping sets", MOST_SETS);
    Sets product = {0};
    FOR_EACH (known, all->sets) {
        for (uint32_t i = 0; i < count; i++) {
            bool *set = count == 1 ? (bool *)known : set_with(planner->arena, known, all->keys.list.count);
            for (uint32_t list = 0, first = 0, size; list < (is_sets ? lists : 1); list++, first += size) {
                size = is_sets ? ast_child(element, list)->children.count : keys.count;
                FOR_EACH (key, !is_sets || has_list(element, i, list) ? exprs_slice(keys, first, size)
                                                                      : (ExprList){0})
                    set[expr_set_find(&all->keys, key)] = true;
            }
            LIST_PUSH(planner->arena, &product, set);
        }
    }
    all->sets = product;
    return true;
}

bool grouping_sets_of(Planner *planner, const Ast *clause, const ExprList *keys_of, GroupingSets *out) {
    *out = (GroupingSets){.keys = expr_set_new(planner->arena)};
    for (uint32_t i = 0; i < ast_children_from(clause, 0).count; i++)
        expr_set_positions(planner->arena, &out->keys, keys_of[i]);
    uint32_t key_count = out->keys.list.count, kept = 0;
    LIST_PUSH(planner->arena, &out->sets, set_with(planner->arena, NULL, key_count));
    FOR_EACH (element, ast_children_from(clause, 0))
        TRY(multiply(planner, element, keys_of[element_at], out));
    FOR_EACH (set, out->sets) {
        bool repeats = false;
        for (uint32_t i = 0; i < kept && (clause->flags & AST_DISTINCT); i++)
            repeats = repeats || memcmp(out->sets.items[i], set, key_count) == 0;
        out->sets.items[kept] = set;
        kept += !repeats;
    }
    out->sets.count = kept;
    return true;
}

const Expr *analyze_grouping(const ExprContext *context, const Ast *ast) {
    Planner *planner = context->planner;
    if (!context->aggregation)
        return fail_misplaced(context, ast);
    if (ast->children.count == 0 || ast->children.count > MOST_GROUPING_ARGUMENTS)
        return fail_null_at(planner->err, ast->position, ERR_TOO_MANY_ARGUMENTS,
                            "GROUPING takes from 1 to %d columns", MOST_GROUPING_ARGUMENTS);
    FOR_EACH (known, context->aggregation->groupings)
        if (ast_equal(known.ast, ast))
            return known.result;
    GroupingCall call = {ast, .result = plan_column(planner, "grouping",
                                                    ast->children.count < 32 ? &type_integer : &type_bigint)};
    ExprContext source = {.planner = planner,
                          .scope = context->aggregation->source,
                          .aliases = context->aliases,
                          .clause = "GROUPING"};
    TRY(analyze_all(&source, ast->children, &call.args));
    LIST_PUSH(planner->arena, &context->aggregation->groupings, call);
    return call.result;
}

typedef struct Grouper {
    Planner *planner;
    const GroupingSets *all;
    uint32_t key_count;
    ExprList aggregates;
} Grouper;

static ExprList keys_in(Arena *arena, const bool *set, ExprList keys) {
    ExprList some = {0};
    FOR_EACH (key, keys)
        if (set[key_at])
            LIST_PUSH(arena, &some, key);
    return some;
}

static uint32_t size_of(const Grouper *grouper, const bool *set) {
    uint32_t size = 0;
    for (uint32_t i = 0; i < grouper->key_count; i++)
        size += set[i];
    return size;
}

// Whether `tag` is the number of a set that has the key.
static const Expr *tag_has_key(const Grouper *grouper, const Expr *tag, uint32_t key) {
    Arena *arena = grouper->planner->arena;
    ExprList args = EXPRS(arena, tag);
    FOR_EACH (set, grouper->all->sets)
        if (set[key])
            LIST_PUSH(arena, &args, expr_integer(arena, &type_integer, set_at));
    return args.count - 1 == grouper->all->sets.count
               ? expr_boolean(arena, true)
               : expr_make(arena, (Expr){.kind = EXPR_IN, .type = &type_boolean, .args = args});
}

static const Plan *tag_values(const Grouper *grouper, const Expr **tag, bool only_empty) {
    Planner *planner = grouper->planner;
    ExprList tags = {0};
    FOR_EACH (set, grouper->all->sets)
        if (!only_empty || size_of(grouper, set) == 0)
            LIST_PUSH(planner->arena, &tags, expr_integer(planner->arena, &type_integer, set_at));
    *tag = plan_column(planner, "set", &type_integer);
    return plan_values(planner, EXPRS(planner->arena, *tag), tags, tags.count);
}

// Both ways give `*cells`: the keys, then the aggregates' results, then the number of the set.
static const Plan *repeat_for_sets(const Grouper *grouper, const Plan *input, ExprList *cells) {
    Planner *planner = grouper->planner;
    Arena *arena = planner->arena;
    ExprList keys = grouper->all->keys.list, results = plan_columns_like(planner, grouper->aggregates);
    const Expr *tag, *empty_tag;
    input = plan_join(planner, JOIN_INNER, plan_extend(planner, input, &keys),
                      tag_values(grouper, &tag, false), (ExprList){0}, NULL);
    FOR_EACH (key, keys)
        keys.items[key_at] =
            expr_if(arena, tag_has_key(grouper, tag, key_at), key, expr_null(arena, key->type));
    LIST_PUSH(arena, &keys, tag);
    const Plan *plan = group_by(planner, input, &keys, grouper->aggregates, results),
               *empty_sets = tag_values(grouper, &empty_tag, true);
    TRY(plan);
    if (empty_sets->row_count) { // they give a row even if the input has none
        plan = plan_join(planner, JOIN_FULL, plan, empty_sets,
                         EXPRS(arena, expr_compare(arena, COMPARE_EQ, tag, empty_tag)), NULL);
        results = exprs_copy(arena, results.items, results.count);
        FOR_EACH (result, results)
            TRY(results.items[result_at] = expr_or_empty_result(
                    arena, result, grouper->aggregates.items[result_at]->aggregate.function, planner->err));
        tag = expr_coalesce(arena, EXPRS(arena, tag, empty_tag));
    }
    *cells = exprs_concat(arena, exprs_concat(arena, exprs_slice(keys, 0, grouper->key_count), results),
                          EXPRS(arena, tag));
    return plan;
}

// The aggregate that makes the result for a group out of the results for its parts, or NULL.
static const char *combiner_of(const Expr *aggregate) {
    static const char *const pairs[][2] = {
        {"sum", "sum"}, {"count", "sum"},         {"count_if", "sum"},    {"min", "min"},
        {"max", "max"}, {"bool_and", "bool_and"}, {"bool_or", "bool_or"}, {"any_value", "any_value"}};
    const Aggregate *function = aggregate->aggregate.function;
    TRY(!aggregate->aggregate.distinct && function->argument_count <= 1 &&
        aggregate->type->kind != TYPE_REAL);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strcmp(function->name, pairs[i][0]) == 0)
            return pairs[i][1];
    return NULL;
}

// One whose sum cannot overflow, and whose quotient is rounded as it would be.
static bool is_plain_average(const Expr *aggregate) {
    enum { MOST_DIGITS = 25 };
    const Type *type = aggregate->type;
    return strcmp(aggregate->aggregate.function->name, "avg") == 0 && !aggregate->aggregate.distinct &&
           (type->kind == TYPE_DOUBLE || (type->kind == TYPE_DECIMAL && type->precision <= MOST_DIGITS));
}

static bool add_part(Planner *planner, const Expr *average, const char *name, ExprList *parts) {
    Arena *arena = planner->arena;
    const Expr *value = average->args.items[0];
    if (type_is_integer(value->type)) // so that the sum is exact
        TRY(value = coerce(planner, value, type_decimal(arena, 19, 0)));
    const Expr *plain = expr_aggregate(arena, name, EXPRS(arena, value), planner->err);
    TRY(plain);
    Expr part = *plain;
    part.args = exprs_concat(arena, plain->args, exprs_slice(average->args, 1, average->aggregate.filtered));
    part.aggregate.filtered = average->aggregate.filtered;
    LIST_PUSH(arena, parts, expr_make(arena, part));
    return true;
}

// The groups of some keys: a column for each key of all, null or not, and then one for each part of an
// aggregate.
typedef struct Level {
    const bool *set;
    SharedPlan *shared;
    ExprList columns;
} Level;

static const Plan *read_level(Planner *planner, const Level *level, ExprList *columns) {
    ExprList distinct = expr_set_of(planner->arena, level->columns).list;
    const Plan *plan = plan_shared(planner, level->shared, distinct, plan_columns_like(planner, distinct));
    Map renamed = substitution_of(planner->arena, distinct, plan->outputs);
    *columns = exprs_substitute(planner->arena, level->columns, &renamed);
    return plan;
}

static bool make_level(Planner *planner, const Plan *input, ExprList keys, ExprList parts, AggregateStep step,
                       Level *level) {
    Arena *arena = planner->arena;
    ExprList some = keys_in(arena, level->set, keys), results = plan_columns_like(planner, parts);
    TRY(input = group_by(planner, input, &some, parts, results));
    Plan node = *input;
    node.step = step;
    input = plan_make(planner, node);
    uint32_t next = 0;
    FOR_EACH (key, keys)
        LIST_PUSH(arena, &level->columns,
                  level->set[key_at] ? some.items[next++] : expr_null(arena, key->type));
    level->columns = exprs_concat(arena, level->columns, results);
    level->shared = plan_share(planner, plan_extend(planner, input, &level->columns));
    return true;
}

static bool roll_up(const Grouper *grouper, const Level *finer, ExprList parts, Level *level) {
    Planner *planner = grouper->planner;
    ExprList columns, combiners = {0};
    const Plan *input = read_level(planner, finer, &columns);
    FOR_EACH (part, parts) {
        LIST_PUSH(planner->arena, &combiners,
                  expr_aggregate(planner->arena, combiner_of(part),
                                 exprs_slice(columns, grouper->key_count + part_at, 1), planner->err));
        TRY(combiners.items[part_at]);
    }
    return make_level(planner, input, exprs_slice(columns, 0, grouper->key_count), combiners, AGGREGATE_WHOLE,
                      level);
}

static bool includes(const Grouper *grouper, const bool *set, const bool *other) {
    for (uint32_t i = 0; i < grouper->key_count; i++)
        TRY(set[i] || !other[i]);
    return true;
}

// Appends the aggregates' results, given their parts'.
static bool finish_parts(const Grouper *grouper, const Expr *const *parts, ExprList *cells) {
    Planner *planner = grouper->planner;
    FOR_EACH (aggregate, grouper->aggregates) {
        const Expr *result = *parts++;
        if (is_plain_average(aggregate)) {
            const Expr *count = *parts++;
            TRY(aggregate->type->kind != TYPE_DOUBLE || (result = coerce(planner, result, &type_double)));
            TRY((result = call_operator(planner, "$divide", EXPRS(planner->arena, result, count))) &&
                (result = coerce(planner, result, aggregate->type)));
        }
        TRY(result =
                expr_or_empty_result(planner->arena, result, aggregate->aggregate.function, planner->err));
        LIST_PUSH(planner->arena, cells, result);
    }
    return true;
}

static bool has_set_of_all_keys(const Grouper *grouper) {
    FOR_EACH (set, grouper->all->sets)
        if (size_of(grouper, set) == grouper->key_count)
            return true;
    return false;
}

static const Plan *cascade(const Grouper *grouper, const Plan *input, ExprList *cells) {
    Planner *planner = grouper->planner;
    Arena *arena = planner->arena;
    ExprList parts = {0}, rows = {0};
    FOR_EACH (aggregate, grouper->aggregates) {
        if (is_plain_average(aggregate))
            TRY(add_part(planner, aggregate, "sum", &parts) && add_part(planner, aggregate, "count", &parts));
        else
            LIST_PUSH(arena, &parts, aggregate);
    }
    Level *levels = ARENA_ARRAY(arena, Level, grouper->all->sets.count + 1), *last = levels;
    levels->set = memset(arena_alloc_raw(arena, grouper->key_count), 1, grouper->key_count);
    // Groups that nobody asked for need not be exact, and may be about as many as the rows.
    TRY(make_level(planner, input, grouper->all->keys.list, parts,
                   has_set_of_all_keys(grouper) ? AGGREGATE_WHOLE : AGGREGATE_LOOSE, levels));
    PlanList inputs = {0};
    for (uint32_t size = grouper->key_count + 1; size-- > 0;) {
        FOR_EACH (set, grouper->all->sets) {
            if (size_of(grouper, set) != size)
                continue;
            const Level *level = last; // the smallest that will do
            while (!includes(grouper, level->set, set))
                level--;
            if (size_of(grouper, level->set) > size) {
                (++last)->set = set;
                TRY(roll_up(grouper, level, parts, last));
                level = last;
            }
            ExprList columns;
            LIST_PUSH(arena, &inputs, read_level(planner, level, &columns));
            rows = exprs_concat(arena, rows, exprs_slice(columns, 0, grouper->key_count));
            TRY(finish_parts(grouper, columns.items + grouper->key_count, &rows));
            LIST_PUSH(arena, &rows, expr_integer(arena, &type_integer, set_at));
        }
    }
    *cells = plan_columns_like(planner, exprs_slice(rows, 0, rows.count / inputs.count));
    return union_of(planner, inputs, rows, *cells);
}

// A sum for groups that nobody asked for must not be the one that overflows.
static bool can_cascade(const Grouper *grouper, const Plan *input) {
    bool has_all_keys = has_set_of_all_keys(grouper);
    ExprSet own = expr_set_of(grouper->planner->arena, input->outputs);
    FOR_EACH (aggregate, grouper->aggregates) {
        TRY((combiner_of(aggregate) || is_plain_average(aggregate)) && expr_uses_only(aggregate, &own));
        TRY(has_all_keys || strcmp(aggregate->aggregate.function->name, "sum") != 0 ||
            type_is_float(aggregate->type) || aggregate->type->kind == TYPE_DECIMAL);
    }
    FOR_EACH (key, grouper->all->keys.list)
        TRY(expr_uses_only(key, &own));
    return grouper->all->sets.count <= MOST_CASCADED_SETS &&
           plan_free_columns(grouper->planner, input).list.count == 0;
}

// A bit for each argument that the row's set lacks. `tag` is NULL if there is one set.
static const Expr *grouping_value(const Grouper *grouper, const GroupingCall *call, const Expr *tag) {
    Arena *arena = grouper->planner->arena;
    const Expr *zero = expr_integer(arena, call->result->type, 0);
    ExprList cases = {0};
    FOR_EACH (set, grouper->all->sets) {
        int64_t bits = 0;
        FOR_EACH (arg, call->args) {
            int32_t key = expr_set_find(&grouper->all->keys, arg);
            if (key < 0)
                return fail_null_at(grouper->planner->err, call->ast->position, ERR_INVALID_ARGUMENTS,
                                    "The arguments to GROUPING() must be expressions referenced by the GROUP "
                                    "BY at the associated query level. Mismatch due to %s.",
                                    ast_dotted_name(arena, ast_child(call->ast, arg_at)));
            bits = bits << 1 | !set[key];
        }
        if (bits) {
            LIST_PUSH(arena, &cases,
                      expr_compare(arena, COMPARE_EQ, tag, expr_integer(arena, &type_integer, set_at)));
            LIST_PUSH(arena, &cases, expr_integer(arena, zero->type, bits));
        }
    }
    LIST_PUSH(arena, &cases, zero);
    return cases.count == 1 ? zero
                            : expr_make(arena, (Expr){.kind = EXPR_CASE, .type = zero->type, .args = cases});
}

const Plan *group_by_sets(Planner *planner, const Plan *input, const GroupingSets *sets,
                          const Aggregation *aggregation, ExprList *key_columns) {
    Arena *arena = planner->arena;
    Grouper grouper = {planner, sets, sets->keys.list.count, aggregation->calls.list};
    ExprList exprs, outputs;
    const Expr *tag = NULL;
    if (sets->sets.count == 1) {
        *key_columns = sets->keys.list;
        TRY(input = group_by(planner, input, key_columns, grouper.aggregates, aggregation->results));
        exprs = outputs = input->outputs;
    } else {
        TRY(input = (can_cascade(&grouper, input) ? cascade : repeat_for_sets)(&grouper, input, &exprs));
        tag = exprs.items[exprs.count - 1];
        exprs = exprs_slice(exprs, 0, exprs.count - 1);
        *key_columns = plan_columns_like(planner, sets->keys.list);
        outputs = exprs_concat(arena, *key_columns, aggregation->results);
    }
    FOR_EACH (call, aggregation->groupings) {
        const Expr *value = grouping_value(&grouper, &call, tag);
        TRY(value);
        LIST_PUSH(arena, &exprs, value);
        LIST_PUSH(arena, &outputs, call.result);
    }
    return tag || aggregation->groupings.count ? plan_project(planner, input, exprs, outputs) : input;
}
