// function/nested_operators.c: what the analyzer makes of ARRAY[...], ROW(...), fields, and comparisons of
// arrays, maps and rows.
#include "function/collections/ordering.h"
#include "function/collections/workspace.h"
#include "type/value_key.h"
#include "vector/nested.h"

#include <stdlib.h>

static bool make_array_loop(Call *call, const Vector *const *args, Vector *out) {
    return arrays_from_columns(call->arena, args, call->function->argument_count, out, call->err);
}

static bool make_row_loop(Call *call, const Vector *const *args, Vector *out) {
    return rows_pack(call->arena, out->type, args, out->count, out->values, call->err);
}

static bool bind_row(Binding *binding) {
    binding->result =
        type_compound(binding->arena, TYPE_ROW, (TypeList){binding->arguments, binding->count, 0}, NULL);
    return true;
}

static uint32_t field_index(const char *name) { return (uint32_t)strtoul(strchr(name, ':') + 1, NULL, 10); }

static bool field_loop(Call *call, const Vector *const *args, Vector *out) {
    *out = *rows_field(call->arena, args[0], field_index(call->function->name));
    return true;
}

static bool bind_field(Binding *binding) {
    const Type *row = binding->arguments[0];
    if (!strchr(binding->name, ':') || field_index(binding->name) >= row->fields.count)
        return fail_with(binding->err, ERR_FUNCTION_NOT_FOUND, "Function '%s' not registered", binding->name);
    binding->result = type_field(row, field_index(binding->name));
    return true;
}

static const Type *operand_type(const Call *call) { return call->function->argument_types[0]; }

static bool equal(Call *call, bool *out, Text left, Text right) {
    Value a = {.text = left}, b = {.text = right};
    const Type *type = operand_type(call);
    if (!type_has_key_form(type) && !value_is_indeterminate(type, a) && !value_is_indeterminate(type, b)) {
        *out = text_equal(a.text, b.text);
        return true;
    }
    TRY(value_check_key_room(call->arena, type, a, call->err) &&
        value_check_key_room(call->arena, type, b, call->err));
    Truth truth = value_equals(workspace_scratch(call), type, a, b);
    *out = truth == TRUTH_TRUE;
    return truth != TRUTH_UNKNOWN || return_null(call);
}
SCALAR_LOOP_2(equal, flag, text, text)

static bool order(Call *call, int64_t *out, Value a, Value b) {
    int sign;
    TRY(order_strictly(call, operand_type(call), a, b, false, &sign));
    *out = sign;
    return true;
}
SCALAR_LOOP_2(order, i64, value, value)

static bool write_key(Call *call, StrWriter *out, Value value, bool nan_first) {
    TRY(value_check_key_room(call->arena, operand_type(call), value, call->err));
    TextBuffer bytes = {.arena = call->arena};
    buffer_reserve(&bytes, 2 * value.text.size);
    value_append_sort_key(&bytes, operand_type(call), value, nan_first);
    return budget_check(arena_budget(call->arena), call->err) && writer_borrow(out, buffer_text(&bytes));
}

static bool key(Call *call, StrWriter *out, Value value) { return write_key(call, out, value, false); }
static bool nan_first_key(Call *call, StrWriter *out, Value value) {
    return write_key(call, out, value, true);
}

static bool nan_first_word(Call *call, int64_t *out, double number) {
    (void)call;
    *out = (int64_t)(number_key(number, true) ^ 1ull << 63);
    return true;
}

// Null for a value that equals none, not even itself.
static bool match_key(Call *call, StrWriter *out, Value value) {
    const Type *type = operand_type(call);
    if (!type_has_key_form(type))
        return value_is_indeterminate(type, value) ? return_null(call) : writer_borrow(out, value.text);
    TRY(value_check_key_room(call->arena, type, value, call->err));
    return value_equals(workspace_scratch(call), type, value, value) == TRUTH_TRUE ? key(call, out, value)
                                                                                   : return_null(call);
}

SCALAR_LOOP_1(key, text, value)
SCALAR_LOOP_1(nan_first_key, text, value)
SCALAR_LOOP_1(nan_first_word, i64, f64)
SCALAR_LOOP_1(match_key, text, value)

const ScalarDef nested_operators[] = {
    {"$array() -> array(unknown)", make_array_loop},
    {"$array(E...) -> array(E)", make_array_loop, TAKES_NULLS},
    {"$row(any...) -> row", make_row_loop, TAKES_NULLS, bind_row},
    {"$field(row) -> any", field_loop, OWN_VALUES, bind_field},
    {"$equal(T:comparable, T) -> boolean", equal_loop},
    {"$order(T:orderable, T) -> integer", order_loop, CAN_FAIL},
    {"$key(T:comparable) -> varbinary", key_loop},
    {"$nan_first_key(T:orderable) -> varbinary", nan_first_key_loop},
    {"$nan_first_word(double) -> bigint", nan_first_word_loop},
    {"$match_key(T:comparable) -> varbinary", match_key_loop},
    {0},
};
