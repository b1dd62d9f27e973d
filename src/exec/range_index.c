// exec/range_index.c: building and searching the index.
#include "exec/range_index.h"

#include <math.h>

enum { FANOUT_BITS = 3, MOST_LEVELS = 32 / FANOUT_BITS + 1, LEAST_ROWS_PER_KEY = 16 };

// Values that a word cannot tell apart become their rank among the build's.
typedef struct Scale {
    SortOrder order;
    bool is_strict;
    const Vector *sorted; // NULL if they are words already
} Scale;

struct RangeIndex {
    Scale scales[MOST_JOIN_RANGES];
    uint32_t range_count, level_count;
    const uint32_t *rows;  // by key, and then by first word
    uint64_t *first_words; // in that order
    uint64_t
        *least[MOST_LEVELS]; // the second words likewise, and then the least of each few of the level below
};

static bool is_descending(CompareOp op) { return op == COMPARE_GT || op == COMPARE_GE; }

static Value extreme_of(const Type *type, bool greatest) {
    if (type->layout == LAYOUT_STR)
        return (Value){.text = text_of(greatest ? "\xFF" : "")};
    if (type_is_float(type))
        return (Value){.number = greatest ? INFINITY : -INFINITY};
    int128 most =
        type->layout == LAYOUT_I8 ? 1 : (int128)(~(uint128)0 >> (129 - 8 * layout_size(type->layout)));
    return (Value){.integer = greatest ? most : type->layout == LAYOUT_I8 ? 0 : -most - 1};
}

ExprList range_operands(Arena *arena, const JoinKeys *keys, bool left) {
    ExprList operands = {0};
    for (const JoinRange *range = keys->ranges; range < keys->ranges + keys->range_count; range++) {
        const Expr *value = left ? range->left : range->right;
        if (value->can_fail)
            value = expr_if(
                arena, expr_is_null(arena, expr_guard(arena, expr_is_null(arena, value))),
                expr_constant(arena, value->type, extreme_of(value->type, left != is_descending(range->op))),
                expr_guard(arena, value));
        LIST_PUSH(arena, &operands, value);
    }
    return operands;
}

// A null, which passes nothing, is the least word on the left and the greatest on the right.
static uint64_t *words_of(Arena *arena, const Scale *scale, const Vector *values, bool left) {
    SortOrder order = {scale->order.descending, left};
    if (!scale->sorted)
        return vector_sort_words(arena, values, order);
    uint64_t *ranks = ARENA_RAW(arena, uint64_t, values->count);
    for (uint32_t i = 0; i < values->count; i++)
        ranks[i] = vector_get(values, i).is_null
                       ? left ? 0 : UINT64_MAX
                       : rows_up_to(scale->sorted, scale->sorted->count, values, i, &scale->order, 1);
    return ranks;
}

static bool make_scale(Scale *scale, CompareOp op, const Vector *values, Arena *arena, Error *err) {
    *scale = (Scale){.order.descending = is_descending(op)};
    if (values->layout != LAYOUT_STR && values->layout != LAYOUT_I128) {
        scale->is_strict = op == COMPARE_LT || op == COMPARE_GT;
        return true;
    }
    const uint32_t *order = vectors_sort(arena, values, &scale->order, 1, values->count, err);
    return order && (scale->sorted = vector_gather(arena, values, (Rows){order, values->count}));
}

// Whether the key of a build row has many rows, on average.
static bool is_worthwhile(const JoinTable *table) {
    double squares = 0;
    for (uint32_t slot = 0; table->starts && slot < table->slot_count; slot++)
        squares += pow(join_table_start(table, slot + 1) - join_table_start(table, slot), 2);
    return table->starts && squares > (double)LEAST_ROWS_PER_KEY * table->rows->row_count;
}

static RowBuffer *evaluate_operands(JoinTable *table, ExprList operands, ExprList payload, Operator *op) {
    Arena *scratch = arena_child(op->scratch);
    Evaluator *evaluator = evaluator_create(op->scratch, operator_environment(op), payload, operands);
    RowBuffer *values = row_buffer_in(table->arena, exprs_types(table->arena, operands));
    for (uint32_t row = 0; row < table->rows->row_count; row += PAGE_ROWS) {
        arena_reset(scratch);
        const Page *page =
            evaluator_run(evaluator, row_buffer_page(scratch, table->rows, row, PAGE_ROWS), scratch, op->err);
        TRY(page && row_buffer_append_page(values, page, scratch, op->err));
    }
    return values;
}

static bool sort_rows(RangeIndex *index, const JoinTable *table, uint64_t *words, Arena *scratch,
                      Error *err) {
    uint32_t count = table->rows->row_count;
    Vector keys[] = {*vector_new(scratch, &type_bigint, LAYOUT_I32, count),
                     *vector_new(scratch, &type_bigint, LAYOUT_I64, count)};
    for (uint32_t slot = 0; slot < table->slot_count; slot++)
        for (uint32_t first = join_table_start(table, slot), row = first;
             row < join_table_start(table, slot + 1); row++)
            ((uint32_t *)keys[0].values)[row] = first;
    for (uint32_t row = 0; row < count; row++)
        ((uint64_t *)keys[1].values)[row] = words[row] ^ 1ull << 63;
    return (index->rows = vectors_sort(table->arena, keys, (SortOrder[2]){0}, 2, count, err));
}

static bool build_tree(RangeIndex *index, uint32_t count, Arena *arena, Error *err) {
    for (index->level_count = 1; count > 1; index->level_count++) {
        const uint64_t *below = index->least[index->level_count - 1];
        uint32_t node_count = ((count - 1) >> FANOUT_BITS) + 1;
        uint64_t *nodes = index->least[index->level_count] =
            arena_try_alloc(arena, node_count * sizeof *nodes, err);
        TRY(nodes);
        memset(nodes, 0xFF, node_count * sizeof *nodes);
        for (uint32_t i = 0; i < count; i++)
            nodes[i >> FANOUT_BITS] = MIN(nodes[i >> FANOUT_BITS], below[i]);
        count = node_count;
    }
    return true;
}

bool range_index_build(JoinTable *table, const JoinKeys *keys, ExprList payload, Operator *op) {
    if (keys->range_count == 0 || !is_worthwhile(table))
        return true;
    RangeIndex *index = ARENA_NEW(table->arena, RangeIndex);
    index->range_count = keys->range_count;
    const RowBuffer *values = evaluate_operands(table, range_operands(op->scratch, keys, false), payload, op);
    TRY(values);
    Arena *scratch = arena_child(table->arena);
    Rows all = rows_all(table->rows->row_count);
    for (uint32_t i = 0; i < keys->range_count; i++) {
        TRY(make_scale(&index->scales[i], keys->ranges[i].op, &values->columns[i], table->arena, op->err));
        uint64_t *words = words_of(scratch, &index->scales[i], &values->columns[i], false),
                 *sorted = arena_try_alloc(table->arena, all.count * sizeof *sorted, op->err);
        TRY(sorted && (i > 0 || sort_rows(index, table, words, scratch, op->err)));
        values_gather(sizeof *sorted, sorted, words, (Rows){index->rows, all.count});
        *(i ? &index->least[0] : &index->first_words) = sorted;
    }
    arena_empty(scratch);
    table->ranges = index;
    return keys->range_count == 1 || build_tree(index, all.count, table->arena, op->err);
}

// The greatest right word that can pass. A word at either end may stand for many values.
static uint64_t *limits_of(const RangeIndex *index, uint32_t range, const Page *operands, Arena *arena) {
    uint64_t *words = words_of(arena, &index->scales[range], operands->columns[range], true);
    for (uint32_t i = 0; index->scales[range].is_strict && i < operands->row_count; i++)
        words[i] -= words[i] != 0 && words[i] != UINT64_MAX;
    return words;
}

const uint64_t *range_index_narrow(const RangeIndex *index, const Page *operands, Candidates *candidates,
                                   Arena *arena) {
    const uint64_t *limits = limits_of(index, 0, operands, arena);
    for (uint32_t i = 0; i < candidates->rows.count; i++) {
        uint64_t limit = limits[rows_at(candidates->rows, i)];
        uint32_t low = candidates->begin[i];
        for (uint32_t size = candidates->end[i] - low; size; size /= 2)
            low += index->first_words[low + size / 2] <= limit ? size - size / 2 : 0;
        candidates->end[i] = low;
    }
    return index->range_count > 1 ? limits_of(index, 1, operands, arena) : limits;
}

uint32_t range_index_take(const RangeIndex *index, uint32_t *position, uint32_t end, uint64_t limit,
                          uint32_t *rows, uint32_t most) {
    uint64_t at = *position;
    uint32_t count = 0;
    while (at < end && count < most) {
        if (index->range_count == 1 || index->least[0][at] <= limit) {
            rows[count++] = index->rows[at++];
            continue;
        }
        uint32_t level =
            MIN((uint32_t)__builtin_ctzll(at | 1ull << 32) / FANOUT_BITS, index->level_count - 1);
        while (index->least[level][at >> level * FANOUT_BITS] <= limit)
            level--;
        at += 1ull << level * FANOUT_BITS;
    }
    *position = (uint32_t)MIN(at, end);
    return count;
}
