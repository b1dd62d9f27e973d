// Random expressions give what a plain evaluator gives, row by row, whatever the encoding of their inputs.
#include "expr/evaluator.h"
#include "random_columns.h"

enum { INPUTS = 2, ROWS = 64 };

static const Environment environment = {.user = "test"};

static const Expr *input(Arena *arena, uint32_t number) {
    return expr_make(arena,
                     (Expr){.kind = EXPR_COLUMN, .type = &type_bigint, .column = {number + 1, "input"}});
}

static const Expr *call(Arena *arena, const char *name, const Expr *left, const Expr *right) {
    Error err;
    const Function *function =
        function_resolve(arena, name, (const Type *[]){left->type, right->type}, 2, &err);
    assert_non_null(function);
    return expr_call(arena, function, EXPRS(arena, left, right));
}

static const Expr *try_expr(Arena *arena, const Expr *arg) {
    return expr_make(arena, (Expr){.kind = EXPR_TRY, .type = arg->type, .args = EXPRS(arena, arg)});
}

static Value small_value(uint64_t *seed) {
    return (Value){.is_null = random_below(seed, 6) == 0, .integer = (int)random_below(seed, 5) - 2};
}

static const Expr *random_condition(uint64_t *seed, Arena *arena, int depth);

// A division is guarded, so that evaluating a row too many fails.
static const Expr *random_number(uint64_t *seed, Arena *arena, int depth) {
    if (depth <= 0)
        return random_below(seed, 3) ? input(arena, random_below(seed, 4) / 3)
                                     : expr_constant(arena, &type_bigint, small_value(seed));
    const Expr *a = random_number(seed, arena, depth - 1), *b = random_number(seed, arena, depth - 2);
    const Expr *nonzero = expr_compare(arena, COMPARE_NE, b, expr_integer(arena, &type_bigint, 0));
    switch (random_below(seed, 5)) {
    case 0: return call(arena, "$add", a, b);
    case 1: return try_expr(arena, call(arena, "$divide", a, b));
    case 2: return expr_if(arena, nonzero, call(arena, "$divide", a, b), a);
    case 3: return expr_coalesce(arena, EXPRS(arena, a, b));
    default: return expr_if(arena, random_condition(seed, arena, depth - 1), a, b);
    }
}

static const Expr *random_condition(uint64_t *seed, Arena *arena, int depth) {
    ExprList args = {0};
    uint32_t choice = random_below(seed, depth > 0 ? 6 : 3);
    if (choice < 3)
        LIST_PUSH(arena, &args, random_number(seed, arena, depth - 1));
    for (uint32_t more = choice < 2 ? 0 : 2 + random_below(seed, 2); more; more--)
        LIST_PUSH(arena, &args,
                  choice == 2 ? expr_constant(arena, &type_bigint, small_value(seed))
                              : random_condition(seed, arena, depth - 1));
    switch (choice) {
    case 0: return expr_is_null(arena, args.items[0]);
    case 1: return expr_compare(arena, COMPARE_LT, args.items[0], random_number(seed, arena, 0));
    case 2: return expr_make(arena, (Expr){.kind = EXPR_IN, .type = &type_boolean, .args = args});
    case 3: return expr_and(arena, args);
    case 4: return expr_or(arena, args);
    default: return expr_not(arena, args.items[0]);
    }
}

// Only what random_number() and random_condition() make. A null has the value zero.
static Value plain(const Expr *expr, const Value *row) {
    const Value null = {.is_null = true};
    Value args[4] = {0};
    bool any_null = false, any_true = false, any_false = false, found = false;
    FOR_EACH (arg, expr->args) {
        Value value = args[arg_at] = plain(arg, row);
        any_null |= value.is_null;
        any_true |= value.integer != 0;
        any_false |= !value.is_null && !value.integer;
        found |= arg_at && !value.is_null && !args[0].is_null && value.integer == args[0].integer;
    }
    int128 a = args[0].integer, b = args[1].integer;
    switch (expr->kind) {
    case EXPR_COLUMN: return row[expr->column.id - 1].is_null ? null : row[expr->column.id - 1];
    case EXPR_CONSTANT: return expr->value.is_null ? null : expr->value;
    case EXPR_CALL:
        if (expr_is_call(expr, "$add"))
            return any_null ? null : (Value){.integer = a + b};
        return any_null || b == 0 ? null : (Value){.integer = a / b};
    case EXPR_COMPARE:
        return any_null ? null : (Value){.integer = expr->compare == COMPARE_LT ? a < b : a != b};
    case EXPR_AND: return any_null && !any_false ? null : (Value){.integer = !any_false};
    case EXPR_OR: return any_null && !any_true ? null : (Value){.integer = any_true};
    case EXPR_IN: return any_null && !found ? null : (Value){.integer = found};
    case EXPR_NOT: return any_null ? null : (Value){.integer = !a};
    case EXPR_IS_NULL: return (Value){.integer = any_null};
    case EXPR_CASE: return args[a ? 1 : 2];
    case EXPR_COALESCE: return args[args[0].is_null];
    default: return args[0];
    }
}

static void every_encoding_gives_the_plain_answer(void **state) {
    Arena *arena = *state;
    Error err;
    for (uint64_t trial = 0, seed = 1; trial < 600; trial++, arena_reset(arena)) {
        ExprList exprs = {0};
        LIST_PUSH(arena, &exprs, random_number(&seed, arena, (int)trial % 5));
        LIST_PUSH(arena, &exprs, random_condition(&seed, arena, (int)trial % 4));
        Evaluator *evaluator =
            evaluator_create(arena, &environment, EXPRS(arena, input(arena, 0), input(arena, 1)), exprs);
        Arena *scratch = arena_child(arena);
        for (int pages = 0; pages < 4; pages++, arena_reset(scratch)) {
            Page *page = page_new(scratch, INPUTS, 1 + random_below(&seed, ROWS));
            Value columns[INPUTS][ROWS];
            for (int i = 0; i < INPUTS; i++) {
                for (uint32_t row = 0, varies = random_below(&seed, 3); row < page->row_count; row++)
                    columns[i][row] = varies || row == 0 ? small_value(&seed) : columns[i][0];
                page->columns[i] = disguise(
                    &seed, scratch, vector_from_values(scratch, &type_bigint, columns[i], page->row_count));
            }
            const Page *results = evaluator_run(evaluator, page, scratch, &err);
            assert_non_null(results);
            FOR_EACH (expr, exprs)
                for (uint32_t row = 0; row < page->row_count; row++)
                    assert_integer_at(results->columns[expr_at], row,
                                      plain(expr, (Value[]){columns[0][row], columns[1][row]}));
        }
    }
}

static void only_a_dictionary_entry_in_use_raises_its_error(void **state) {
    Arena *arena = *state;
    Error err;
    const Expr *quotient = call(arena, "$divide", expr_integer(arena, &type_bigint, 12), input(arena, 0));
    Evaluator *evaluator =
        evaluator_create(arena, &environment, EXPRS(arena, input(arena, 0)), EXPRS(arena, quotient));
    const Vector *entries =
        vector_from_values(arena, &type_bigint, (Value[]){{.integer = 3}, {.integer = 4}, {.integer = 0}}, 3);
    uint32_t codes[ROWS];
    for (uint32_t row = 0; row < ROWS; row++)
        codes[row] = row % 2;
    Page *page = page_new(arena, 1, ROWS);
    uint64_t id = dictionary_id_new();
    for (int pages = 0; pages < 3; pages++) {
        page->columns[0] =
            vector_dictionary(arena, entries, id, arena_copy(arena, codes, sizeof codes), ROWS);
        const Page *results = evaluator_run(evaluator, page, arena, &err);
        assert_non_null(results);
        for (uint32_t row = 0; row < ROWS; row++)
            assert_integer_at(results->columns[0], row, (Value){.integer = 4 - row % 2});
    }
    codes[ROWS - 1] = 2;
    page->columns[0] = vector_dictionary(arena, entries, id, arena_copy(arena, codes, sizeof codes), ROWS);
    assert_null(evaluator_run(evaluator, page, arena, &err));
    assert_int_equal(err.code, ERR_DIVISION_BY_ZERO);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_encoding_gives_the_plain_answer),
        ARENA_TEST(only_a_dictionary_entry_in_use_raises_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
