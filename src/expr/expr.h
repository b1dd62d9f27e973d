// expr/expr.h: typed expressions. They are immutable and live in the statement's arena.
#pragma once
#include "base/hash.h"
#include "function/aggregate.h"
#include "vector/compare.h"
#include "vector/row_buffer.h"

typedef enum ExprKind {
    EXPR_COLUMN,
    EXPR_CONSTANT,
    EXPR_CALL,
    EXPR_COMPARE, // two arguments of one type, or of types that only widen to one
    EXPR_AND,     // any number of arguments, each guarding those after it
    EXPR_OR,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_IN,   // a value, then constants of its type
    EXPR_CASE, // condition, result, condition, result, ..., the result otherwise
    EXPR_COALESCE,
    EXPR_TRY,
    // A conjunct's early copy, which cannot fail: where the argument fails, it is true for all rows at hand.
    EXPR_HINT,
    // Only as an argument of a function or aggregate. Its own arguments are the values that it captures. Its
    // body is closed: the columns there are numbered from zero, first the parameters and then those values.
    EXPR_LAMBDA,
    EXPR_AGGREGATE, // only in an aggregation or a window; the arguments, then the FILTER if it has one
    EXPR_WINDOW,    // only in a window: see WINDOW_CALL
} ExprKind;

typedef enum FrameUnit { FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } FrameUnit;
typedef enum BoundKind { BOUND_UNBOUNDED, BOUND_PRECEDING, BOUND_CURRENT, BOUND_FOLLOWING } BoundKind;

// The arguments of an EXPR_WINDOW. The call is an EXPR_AGGREGATE. A bound is a number of rows or groups, not
// negative; in a RANGE it is a value, to compare with the key after it. What a frame does not use is null.
enum { WINDOW_CALL, WINDOW_START, WINDOW_START_KEY, WINDOW_END, WINDOW_END_KEY };

typedef struct WindowFrame {
    uint8_t unit, start, end; // a FrameUnit and two BoundKinds
    bool has_fixed_offsets, ignores_nulls;
} WindowFrame;

typedef struct Expr Expr;
typedef LIST(const Expr *) ExprList;

struct Expr {
    ExprKind kind;
    const Type *type;
    ExprList args;
    // Of the whole tree, kept by the constructors:
    uint64_t hash;
    uint32_t size, depth; // the size saturates
    bool can_fail;        // if so, it never moves below the guard or join before it
    bool is_volatile;     // if so, it is neither moved nor copied
    bool has_columns;
    union {
        struct {
            uint32_t id;      // unique in the statement
            const char *name; // for EXPLAIN alone
        } column;
        Value value;
        struct {
            const Function *function;
            uint32_t instance; // tells two calls of a volatile function apart; else zero
        } call;
        CompareOp compare;
        bool is_guard; // of a TRY: see expr_guard()
        WindowFrame frame;
        const Expr *body; // of a lambda
        struct {
            const Aggregate *function;
            bool distinct, filtered;
        } aggregate;
    };
};

// Copies `prototype` and fills in what is derived. The list of arguments is not copied.
const Expr *expr_make(Arena *arena, Expr prototype);
const Expr *expr_with_args(Arena *arena, const Expr *expr, ExprList args);
const Expr *expr_constant(Arena *arena, const Type *type, Value value);
const Expr *expr_integer(Arena *arena, const Type *type, int128 value);
const Expr *expr_boolean(Arena *arena, bool value);
const Expr *expr_null(Arena *arena, const Type *type);
const Expr *expr_call(Arena *arena, const Function *function, ExprList args);
const Expr *expr_compare(Arena *arena, CompareOp op, const Expr *left, const Expr *right);
const Expr *expr_not(Arena *arena, const Expr *arg);
const Expr *expr_is_null(Arena *arena, const Expr *arg);
const Expr *expr_and(Arena *arena, ExprList args); // of none: true
const Expr *expr_or(Arena *arena, ExprList args);  // of none: false
const Expr *expr_if(Arena *arena, const Expr *condition, const Expr *then, const Expr *otherwise);
const Expr *expr_coalesce(Arena *arena, ExprList args);
// Closes `body`, in which `parameters` are columns.
const Expr *expr_lambda(Arena *arena, ExprList parameters, const Expr *body);
// The columns that a lambda's body reads.
ExprList lambda_inputs(Arena *arena, const Expr *lambda);
const Expr *expr_hint(Arena *arena, const Expr *conjunct);
const Expr *expr_try(Arena *arena, const Expr *body);
// For a value that is computed for rows which the statement may never get to: null for any error of the
// user's.
const Expr *expr_guard(Arena *arena, const Expr *body);
// One that the engine adds itself, without DISTINCT or FILTER.
MUST_USE const Expr *expr_aggregate(Arena *arena, const char *name, ExprList args, Error *err);
const Aggregate *aggregate_with_lambdas(Arena *arena, const Aggregate *aggregate, ExprList lambdas);
static inline ExprList aggregate_lambdas(const Aggregate *aggregate) {
    return (ExprList){aggregate->lambdas.items, aggregate->lambdas.count, 0};
}
// `result`, or where that is null, what the aggregate gives for no rows: a count's zero.
MUST_USE const Expr *expr_or_empty_result(Arena *arena, const Expr *result, const Aggregate *aggregate,
                                          Error *err);
// The expression itself if it has the type already.
MUST_USE const Expr *expr_cast(Arena *arena, const Expr *arg, const Type *type, Error *err);

// The form in which a value is grouped and joined: see type_has_key_form().
MUST_USE const Expr *expr_key_form(Arena *arena, const Expr *expr, Error *err);

// An equality of two expressions, with = or IS NOT DISTINCT FROM.
static inline bool expr_equates(const Expr *expr) {
    return expr->kind == EXPR_COMPARE && (expr->compare == COMPARE_EQ || expr->compare == COMPARE_SAME);
}
static inline bool expr_orders(const Expr *expr) {
    return expr->kind == EXPR_COMPARE && expr->compare >= COMPARE_LT && expr->compare <= COMPARE_GE;
}
bool exprs_any_volatile(ExprList exprs);
bool exprs_any_can_fail(ExprList exprs);

ExprList exprs_copy(Arena *arena, const Expr *const *items, uint32_t count);
#define EXPRS(arena, ...)                            \
    exprs_copy(arena, (const Expr *[]){__VA_ARGS__}, \
               sizeof((const Expr *[]){__VA_ARGS__}) / sizeof(const Expr *))
ExprList exprs_concat(Arena *arena, ExprList first, ExprList second);
// A view, which pushing copies.
static inline ExprList exprs_slice(ExprList list, uint32_t first, uint32_t count) {
    return (ExprList){count ? list.items + first : NULL, count, 0};
}
TypeList exprs_types(Arena *arena, ExprList exprs);
// The position of an equal expression, or -1.
int32_t exprs_find(ExprList list, const Expr *expr);

bool expr_equal(const Expr *a, const Expr *b);
bool expr_is_boolean(const Expr *expr, bool value);
static inline bool expr_is_null_constant(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && expr->value.is_null;
}
bool expr_is_call(const Expr *expr, const char *name);
// Which field of a row the expression reads, or -1 if it is no "$field".
int32_t expr_field_index(const Expr *expr);
// Appends the arguments of an AND, or else the expression; nothing for `true`. A volatile AND stays whole:
// both halves of a BETWEEN must see the same value.
void expr_add_conjuncts(Arena *arena, ExprList *list, const Expr *expr);

// A set of expressions by structure, in the order of their arrival. Start with expr_set_new().
typedef struct ExprSet {
    ExprList list;
    Map positions;
} ExprSet;

static inline ExprSet expr_set_new(Arena *arena) { return (ExprSet){.positions.arena = arena}; }
ExprSet expr_set_of(Arena *arena, ExprList exprs);
uint32_t expr_set_add(ExprSet *set, const Expr *expr);       // gives its position
int32_t expr_set_find(const ExprSet *set, const Expr *expr); // or -1
static inline bool expr_set_has(const ExprSet *set, const Expr *expr) {
    return expr_set_find(set, expr) >= 0;
}

// Adds each of `exprs`, and gives their positions.
uint32_t *expr_set_positions(Arena *arena, ExprSet *set, ExprList exprs);

void expr_collect_columns(ExprSet *columns, const Expr *expr);
void exprs_collect_columns(ExprSet *columns, ExprList exprs);
bool expr_uses_only(const Expr *expr, const ExprSet *columns);
bool expr_uses_any(const Expr *expr, const ExprSet *columns);

// From column ids to what replaces them.
Map substitution_of(Arena *arena, ExprList columns, ExprList replacements);
const Expr *expr_substitute(Arena *arena, const Expr *expr, const Map *substitution);
ExprList exprs_substitute(Arena *arena, ExprList exprs, const Map *substitution);

void expr_format(TextBuffer *out, const Expr *expr);
// Long lists are cut short.
void exprs_format(TextBuffer *out, ExprList exprs, const char *separator);
