// function/json/construct.c: JSON_ARRAY and JSON_OBJECT, and the encodings of FORMAT JSON.
#include "function/json/common.h"
#include "function/json/options.h"

#include <stdlib.h>

static bool write_argument(const JsonWriter *out, const Type *type, Value value) {
    if (value.is_null || type->kind != TYPE_JSON)
        return json_write_value(out, type, value);
    JsonNode node;
    return json_read_input(out->scratch, value.text, JSON_ALL_LEVELS, &node, out->text->call->err) &&
           json_write_node(out, &node);
}

static bool make_array(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    JsonOptions options = json_options_of(call->function->name);
    JsonWriter writer = {out, json_row_scratch(call), json_keeps_astral(options)};
    TRY(json_write_byte(&writer, '['));
    for (uint32_t i = 0, written = 0; i < call->function->argument_count; i++) {
        Value value = vector_get(args[i], row);
        if (!value.is_null || options.on_null == 'n')
            TRY(json_write_lead(&writer, written++ == 0, NULL) &&
                write_argument(&writer, call->function->argument_types[i], value));
    }
    return json_write_byte(&writer, ']');
}
SCALAR_LOOP(make_array, text, 0, args, row)

static int by_text(const void *a, const void *b) { return text_compare(*(const Text *)a, *(const Text *)b); }

static bool check_keys(Call *call, JsonOptions options, Text *keys, uint32_t count) {
    qsort(keys, count, sizeof *keys, by_text);
    for (uint32_t i = 1; i < count; i++)
        if (text_equal(keys[i - 1], keys[i]))
            return json_fail_text(
                call->err, options.keys == 'u' ? ERR_INVALID_FUNCTION_ARGUMENT : ERR_NOT_SUPPORTED,
                "Cannot construct a JSON object with a duplicate key", keys[i], JSON_NO_FAULT);
    return true;
}

static bool make_object(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    JsonOptions options = json_options_of(call->function->name);
    JsonWriter writer = {out, json_row_scratch(call), json_keeps_astral(options)};
    Text *keys = ARENA_RAW(writer.scratch, Text, call->function->argument_count / 2);
    uint32_t written = 0;
    TRY(json_write_byte(&writer, '{'));
    for (uint32_t i = 1; i < call->function->argument_count; i += 2) {
        Value name = vector_get(args[i - 1], row), value = vector_get(args[i], row);
        TRY(!name.is_null ||
            fail_argument(call, "null value passed for JSON object key to JSON_OBJECT function"));
        if (value.is_null && options.on_null == 'a')
            continue;
        JsonToken key = json_token_of(name.text);
        TRY(json_write_lead(&writer, written == 0, &key) &&
            write_argument(&writer, call->function->argument_types[i], value));
        keys[written++] = name.text;
    }
    return check_keys(call, options, keys, written) && json_write_byte(&writer, '}');
}
SCALAR_LOOP(make_object, text, 0, args, row)

static bool bind_array(Binding *binding) {
    for (uint32_t i = 0; i < binding->count; i++)
        binding->flags |= binding->arguments[i]->kind == TYPE_JSON ? CAN_FAIL : 0;
    return true;
}

// UTF-16 and UTF-32 are little-endian, without a byte order mark.
static size_t unit_bytes(const Call *call) {
    return json_options_of(call->function->name).encoding == '2' ? 2 : 4;
}

static uint32_t take_unit(Scanner *in, size_t size) {
    uint32_t unit = UNICODE_REPLACEMENT;
    if (scan_rest(in).size >= size) {
        unit = 0;
        memcpy(&unit, in->at, size);
    }
    in->at += MIN(size, scan_rest(in).size);
    return unit;
}

static bool decode(Call *call, StrWriter *out, Text bytes) {
    size_t size = unit_bytes(call);
    for (Scanner in = scanner_of(bytes); !scan_done(&in);) {
        uint32_t code = take_unit(&in, size);
        Scanner ahead = in;
        int32_t pair = size == 2 ? utf16_join((int32_t)code, (int32_t)take_unit(&ahead, size)) : -1;
        in = pair < 0 ? in : ahead;
        TRY(writer_append_code_point(out, pair >= 0                 ? pair
                                          : unicode_is_scalar(code) ? (int32_t)code
                                                                    : UNICODE_REPLACEMENT));
    }
    return true;
}
SCALAR_LOOP_1(decode, text, text)

static bool encode(Call *call, StrWriter *out, Text text) {
    size_t size = unit_bytes(call);
    for (size_t at = 0; at < text.size;) {
        int32_t code = json_token_character(json_token_of(text), &at);
        bool is_pair = size == 2 && code > 0xFFFF;
        uint32_t units =
            is_pair ? (uint32_t)utf16_low(code) << 16 | (uint32_t)utf16_high(code) : (uint32_t)code;
        TRY(writer_append(out, (Text){(const char *)&units, is_pair ? sizeof units : size}));
    }
    return true;
}
SCALAR_LOOP_1(encode, text, text)

static bool bind_encoding(Binding *binding) {
    if (!json_keeps_astral(json_options_of(binding->name))) {
        binding->loop = share_values_loop;
        binding->flags = OWN_VALUES;
    }
    return true;
}

const ScalarDef json_constructors[] = {
    {"$json_array() -> varchar", make_array_loop},
    {"$json_array(any...) -> varchar", make_array_loop, TAKES_NULLS, bind_array},
    {"$json_object() -> varchar", make_object_loop},
    {"$json_object(any...) -> varchar", make_object_loop, TAKES_NULLS | CAN_FAIL},
    {"$json_input(varchar(x)) -> json", share_values_loop, OWN_VALUES},
    {"$json_input(varbinary) -> json", decode_loop, 0, bind_encoding},
    {"$json_output(varchar) -> varbinary", encode_loop, 0, bind_encoding},
    {0},
};
