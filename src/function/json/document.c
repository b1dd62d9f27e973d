// function/json/document.c: the functions of a whole JSON text, which take no path.
#include "function/json/common.h"
#include "type/number_text.h"

#include <math.h>

static bool fail_parse(Call *call, Text text, JsonFault fault) {
    return json_fail_text(call->err, ERR_INVALID_FUNCTION_ARGUMENT, "Cannot convert value to JSON", text,
                          fault);
}

// The canonical text has sorted keys, so that equal values have equal bytes.
static bool parse(Call *call, StrWriter *out, Text text) {
    JsonWriter writer = {out, json_row_scratch(call)};
    JsonScanner in = json_scanner_of(text);
    TRY(json_write_sorted(&writer, &in));
    if (in.fault != JSON_TOO_DEEP)
        return json_scan_end(&in) || fail_parse(call, text, in.fault);
    out->size = 0;
    in = json_scanner_of(text);
    JsonNode root;
    TRY(json_node_read(writer.scratch, &in, JSON_ALL_LEVELS_SORTED, &root, call->err));
    return json_scan_end(&in) ? json_write_node(&writer, &root) : fail_parse(call, text, in.fault);
}
SCALAR_LOOP_1(parse, text, text)

// Is null, and fails, just where parse() does.
static bool check(Call *call, StrWriter *out, Text text) {
    JsonScanner in = json_scanner_of(text);
    json_skip_value(&in);
    return json_scan_end(&in) ? writer_append(out, text_of("true")) : fail_parse(call, text, in.fault);
}
SCALAR_LOOP_1(check, text, text)

static bool is_scalar(Call *call, bool *out, Text json) {
    JsonScanner in = json_scanner_of(json);
    *out = !json_is_container(json_skip_value(&in));
    return json_scan_end(&in) ||
           json_fail_text(call->err, ERR_INVALID_FUNCTION_ARGUMENT, "Invalid JSON value", json, in.fault);
}
SCALAR_LOOP_1(is_scalar, flag, text)

static bool array_length(Call *call, int64_t *out, Text json) {
    JsonScanner in = json_scanner_of(json);
    if (json_scan_token(&in).kind != JSON_KIND_ARRAY)
        return return_null(call);
    *out = (int64_t)json_skip_children(&in, JSON_KIND_ARRAY);
    return !in.fault || json_return_null(call, in.fault);
}
SCALAR_LOOP_1(array_length, i64, text)

// A bigint matches only a number that is written as an integer, and a double only one that is not.
static ALWAYS_INLINE bool token_is(JsonToken token, TypeKind kind, const Value *wanted) {
    int64_t integer;
    double number;
    switch (token.kind) {
    case JSON_KIND_BOOLEAN: return kind == TYPE_BOOLEAN && (token.text.data[0] == 't') == wanted->integer;
    case JSON_KIND_INTEGER:
        return kind == TYPE_BIGINT && parse_integer(token.text, 10, &integer) && integer == wanted->integer;
    case JSON_KIND_FLOAT:
        return kind == TYPE_DOUBLE && parse_float(token.text, LAYOUT_F64, &number) &&
               number == wanted->number;
    case JSON_KIND_STRING:
        return kind == TYPE_VARCHAR && json_token_equal(token, json_token_of(wanted->text));
    default: return false;
    }
}

static bool array_contains(Call *call, bool *out, Text json, const Value *wanted) {
    TypeKind kind = call->function->argument_types[1]->kind;
    *out = false;
    if (kind == TYPE_DOUBLE && !isfinite(wanted->number))
        return true;
    JsonScanner in = json_scanner_of(json);
    if (json_scan_token(&in).kind != JSON_KIND_ARRAY)
        return return_null(call);
    while (!*out && json_scan_element(&in))
        *out = token_is(json_skip_value(&in), kind, wanted);
    return !in.fault || json_return_null(call, in.fault);
}
SCALAR_LOOP_2(array_contains, flag, text, ref)

const ScalarDef json_document_functions[] = {
    {"json_parse(varchar(x)) -> json", parse_loop, CAN_FAIL,
     .about = "The JSON value that a text spells, with its keys sorted."},
    {"$json_check(varchar(x)) -> json", check_loop, CAN_FAIL},
    {"json_format(json) -> varchar", share_values_loop, OWN_VALUES, .about = "The text of a JSON value."},
    {"is_json_scalar(varchar(x)) -> boolean", is_scalar_loop, CAN_FAIL,
     .about = "Whether a JSON value is neither an array nor an object."},
    {"is_json_scalar(json) -> boolean", is_scalar_loop, CAN_FAIL},
    {"json_array_length(varchar(x)) -> bigint", array_length_loop, CAN_FAIL,
     .about = "How many elements a JSON array has; null for any other text."},
    {"json_array_length(json) -> bigint", array_length_loop, CAN_FAIL},
    {"json_array_contains(varchar(x), bigint) -> boolean", array_contains_loop, CAN_FAIL,
     .about = "Whether a JSON array has the value among its elements."},
    {"json_array_contains(varchar(x), boolean) -> boolean", array_contains_loop, CAN_FAIL},
    {"json_array_contains(varchar(x), double) -> boolean", array_contains_loop, CAN_FAIL},
    {"json_array_contains(varchar(x), varchar(y)) -> boolean", array_contains_loop, CAN_FAIL},
    {"json_array_contains(json, bigint) -> boolean", array_contains_loop, CAN_FAIL},
    {"json_array_contains(json, boolean) -> boolean", array_contains_loop, CAN_FAIL},
    {"json_array_contains(json, double) -> boolean", array_contains_loop, CAN_FAIL},
    {"json_array_contains(json, varchar(x)) -> boolean", array_contains_loop, CAN_FAIL},
    {0},
};
