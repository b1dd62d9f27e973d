// The function tables: every signature is well formed, and a call of its own types finds it.
#include "function/registry.h"
#include "function/signature.h"
#include "function/unsupported.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const Type *example_of(Arena *arena, const Parameter *parameter) {
    TypeList fields = {0};
    switch (parameter->form) {
    case FORM_FIXED: return parameter->type;
    case FORM_VARIABLE: return &type_bigint;
    case FORM_FREE: return &type_varchar;
    case FORM_SIZED:
        assert_true(kind_has_parameters(parameter->kind));
        return parameter->kind == TYPE_DECIMAL ? type_decimal(arena, 12, 2)
                                               : type_sized(arena, parameter->kind, 5);
    case FORM_COMPOUND: break;
    }
    FOR_EACH (field, parameter->fields)
        LIST_PUSH(arena, &fields, example_of(arena, &field));
    return type_compound(arena, parameter->kind, fields, NULL);
}

// NULL if it does not resolve.
static const Type *result_of(Arena *arena, const char *name, TypeList types, Error *err) {
    if (aggregate_exists(name)) {
        const Aggregate *aggregate = aggregate_resolve(arena, name, types.items, types.count, err);
        return aggregate ? aggregate->result : NULL;
    }
    const Function *function = function_resolve(arena, name, types.items, types.count, err);
    return function ? function->result : NULL;
}

static void check_signature(Arena *arena, const char *text) {
    const char *name = text_to_string(arena, (Text){text, strcspn(text, "(")});
    if (function_is_unsupported(name))
        fail_msg("%s is built, yet listed as unsupported", name);
    Signature signature;
    signature_parse(arena, text, &signature);
    TypeList types = {0};
    for (uint32_t i = 0; i < signature.parameters.count + signature.is_variadic; i++)
        LIST_PUSH(arena, &types, example_of(arena, signature_parameter(&signature, i)));
    Error err;
    const Type *result = result_of(arena, name, types, &err);
    if (!result)
        fail_msg("%s: %s", text, err.message);
    else if (signature.result.form != FORM_FREE && result->kind != example_of(arena, &signature.result)->kind)
        fail_msg("%s has another result", text);
}

static void every_signature_resolves(void **state UNUSED) {
    extern const ScalarDef arithmetic_functions[], datetime_operators[], like_functions[];
    Arena *arena = arena_create(NULL);
    FunctionListings listings = functions_list(arena);
    assert_true(listings.count > 0);
    FOR_EACH (line, listings)
        if (strcmp(line.kind, "window") != 0)
            check_signature(arena,
                            string_format(arena, "%s(%s) -> %s", line.name, line.arguments, line.result));
    const ScalarDef *const operators[] = {arithmetic_functions, datetime_operators, like_functions};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        for (const ScalarDef *row = operators[i]; row->signature; row++)
            check_signature(arena, row->signature);
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_signature_resolves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
