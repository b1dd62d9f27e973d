// The function tables: every signature is well formed, and a call of its own types finds it.
#include "function/registry.h"
#include "function/signature.h"
#include "function/unsupported.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const Type *example_of(Arena *arena, const Parameter *parameter) {
    if (parameter->form != FORM_SIZED)
        return parameter->form == FORM_FIXED ? parameter->type : &type_bigint;
    assert_true(kind_has_parameters(parameter->kind));
    return parameter->kind == TYPE_DECIMAL ? type_decimal(arena, 12, 2)
                                           : type_sized(arena, parameter->kind, 5);
}

static void check_signature(Arena *arena, const char *text, bool is_aggregate) {
    const char *name = text_to_string(arena, (Text){text, strcspn(text, "(")});
    if (function_is_unsupported(name))
        fail_msg("%s is built, yet listed as unsupported", name);
    Signature signature;
    signature_parse(arena, text, &signature);
    const Type *types[MAX_PARAMETERS + 1];
    uint32_t count = signature.count + signature.is_variadic;
    for (uint32_t i = 0; i < count; i++)
        types[i] = example_of(arena, signature_parameter(&signature, i));
    Error err;
    const Aggregate *aggregate = is_aggregate ? aggregate_resolve(arena, name, types, count, &err) : NULL;
    const Function *function = is_aggregate ? NULL : function_resolve(arena, name, types, count, &err);
    if (!aggregate && !function)
        fail_msg("%s: %s", text, err.message);
    else if ((aggregate ? aggregate->result : function->result)->kind !=
             example_of(arena, &signature.result)->kind)
        fail_msg("%s has another result", text);
}

static void every_signature_resolves(void **state UNUSED) {
    Arena *arena = arena_create(NULL);
    FunctionListings listings = functions_list(arena);
    assert_true(listings.count > 0);
    FOR_EACH (line, listings)
        check_signature(arena, string_format(arena, "%s(%s) -> %s", line.name, line.arguments, line.result),
                        strcmp(line.kind, "aggregate") == 0);
    const ScalarDef *const operators[] = {arithmetic_functions, datetime_operators, like_functions};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        for (const ScalarDef *row = operators[i]; row->signature; row++)
            check_signature(arena, row->signature, false);
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_signature_resolves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
