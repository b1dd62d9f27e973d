// expr/conditional.c: AND, OR, CASE, COALESCE and TRY, which choose the rows that their arguments see.
#include "base/cpu.h"
#include "expr/node.h"
#include "vector/select.h"

// A result that is put together from branches.
typedef struct Assembly {
    const Frame *frame;
    const Type *type;
    Vector *result;
} Assembly;

// Writes `value` to `rows` of the result, widening the result if need be.
static void assemble(Assembly *assembly, const Vector *value, Rows rows) {
    Arena *arena = assembly->frame->arena;
    if (rows.count == assembly->frame->rows.count) {
        assembly->result = (Vector *)value;
        return;
    }
    value = vector_flatten(arena, value);
    Vector *result = assembly->result;
    bool narrow = value->layout == LAYOUT_I32 || value->layout == LAYOUT_I64;
    Bounds bounds = narrow ? vector_bounds(value) : (Bounds){0, 0};
    if (!result) {
        result = vector_new(arena, assembly->type, value->layout, assembly->frame->rows.count);
        result->has_bounds = narrow;
        result->bounds = bounds;
    }
    result = (Vector *)vector_to_layout(arena, result, MAX(result->layout, value->layout));
    result->bounds = (Bounds){MIN(result->bounds.min, bounds.min), MAX(result->bounds.max, bounds.max)};
    vector_scatter(arena, result, vector_to_layout(arena, value, result->layout), rows);
    assembly->result = result;
}

static bool assemble_branch(Assembly *assembly, Node *branch, Rows rows) {
    if (rows.count == 0)
        return true;
    const Vector *value = node_evaluate_rows(branch, assembly->frame, rows);
    TRY(value);
    assemble(assembly, value, rows);
    return true;
}

// The rows of `rows` whose flag is `wanted`.
static Rows split(Arena *arena, Rows rows, const uint8_t *flags, bool wanted) {
    return rows_compose(arena, rows, rows_where(arena, flags, rows.count, wanted));
}

const Vector *evaluate_case(const Node *node, const Frame *frame) {
    Assembly assembly = {frame, node->expr->type, NULL};
    Rows left = rows_all(frame->rows.count);
    uint32_t last = node->expr->args.count - 1;
    for (uint32_t i = 0; i < last && left.count; i += 2) {
        const Vector *condition = node_evaluate_rows(node->args[i], frame, left);
        TRY(condition && arena_check_growth(frame->arena, frame->err));
        const uint8_t *holds = vector_flags(frame->arena, condition, true);
        if (!memchr(holds, 1, left.count))
            continue;
        TRY(assemble_branch(&assembly, node->args[i + 1], split(frame->arena, left, holds, true)));
        left = split(frame->arena, left, holds, false);
    }
    TRY(assemble_branch(&assembly, node->args[last], left));
    return assembly.result;
}

const Vector *evaluate_coalesce(const Node *node, const Frame *frame) {
    Arena *arena = frame->arena;
    Assembly assembly = {frame, node->expr->type, NULL};
    Rows left = rows_all(frame->rows.count);
    for (uint32_t i = 0; left.count; i++) {
        const Vector *value = node_evaluate_rows(node->args[i], frame, left);
        TRY(value && arena_check_growth(frame->arena, frame->err));
        value = vector_flatten(arena, value);
        if (!value->nulls || i + 1 == node->expr->args.count) {
            assemble(&assembly, value, left);
            break;
        }
        Rows present = rows_where(arena, value->nulls, left.count, false);
        if (present.count)
            assemble(&assembly, vector_gather(arena, value, present), rows_compose(arena, left, present));
        left = split(arena, left, value->nulls, true);
    }
    return assembly.result;
}

// Halves the rows until each failure is alone. A call directly under the TRY absorbs its own errors.
static bool try_range(Assembly *assembly, const Node *node, const uint32_t *index, uint32_t count) {
    const Frame *frame = assembly->frame;
    Rows rows = {index, count};
    if (assemble_branch(assembly, node->args[0], rows))
        return true;
    ErrorCode code = frame->err->code;
    TRY(node->expr->is_guard ? strcmp(error_type(code), "USER_ERROR") == 0 && code != ERR_USER_CANCELED
                             : error_is_suppressible(code));
    if (count > 1)
        return try_range(assembly, node, index, count / 2) &&
               try_range(assembly, node, index + count / 2, count - count / 2);
    assemble(assembly, vector_constant(frame->arena, assembly->type, (Value){.is_null = true}, 1), rows);
    return true;
}

const Vector *evaluate_try(const Node *node, const Frame *frame) {
    Assembly assembly = {frame, node->expr->type, NULL};
    uint32_t *index = ARENA_RAW(frame->arena, uint32_t, frame->rows.count);
    for (uint32_t i = 0; i < frame->rows.count; i++)
        index[i] = i;
    return try_range(&assembly, node, index, frame->rows.count) ? assembly.result : NULL;
}

static ALWAYS_INLINE void set_flags(uint8_t *restrict out, const uint8_t *flags, Rows rows) {
    if (rows.index)
        for (size_t i = 0; i < rows.count; i++)
            out[rows.index[i]] |= flags[i];
    else
        for (size_t i = 0; i < rows.count; i++)
            out[i] |= flags[i];
}

KERNEL const Vector *evaluate_logical(const Node *node, const Frame *frame) {
    Arena *arena = frame->arena;
    size_t count = frame->rows.count;
    bool deciding = node->expr->kind == EXPR_OR;
    uint8_t *restrict decided = arena_alloc(arena, count), *restrict nulls = NULL;
    for (uint32_t i = 0; i < node->expr->args.count && memchr(decided, 0, count); i++) {
        Rows rows = node->args[i]->is_costly ? rows_where(arena, decided, frame->rows.count, false)
                                             : rows_all(frame->rows.count);
        const Vector *value = node_evaluate_rows(node->args[i], frame, rows);
        TRY(value && arena_check_growth(frame->arena, frame->err));
        value = vector_flatten(arena, value);
        set_flags(decided, vector_flags(arena, value, deciding), rows);
        if (value->nulls)
            set_flags(nulls ? nulls : (nulls = arena_alloc(arena, count)), value->nulls, rows);
    }
    for (size_t i = 0; nulls && i < count; i++)
        nulls[i] &= decided[i] ^ 1;
    for (size_t i = 0; !deciding && i < count; i++)
        decided[i] ^= 1;
    return vector_of_flags(arena, decided, nulls, frame->rows.count);
}
