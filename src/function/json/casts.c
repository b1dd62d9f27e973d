// function/json/casts.c: casts to and from json. Text is read into values in one pass, without a tree.
#include "function/collections/map_keys.h"
#include "function/json/common.h"
#include "type/number_text.h"

#include <math.h>

#define KEY_KINDS (KIND(BOOLEAN) | EXACT_KINDS | FLOAT_KINDS | KIND(VARCHAR))
#define READ_KINDS (KEY_KINDS | KIND(ARRAY) | KIND(MAP) | KIND(ROW))
#define WRITTEN_KINDS (READ_KINDS | KIND(DATE) | KIND(TIMESTAMP))

static bool is_among(const Type *type, uint32_t kinds) { return kinds >> type->kind & 1; }

// Trino finds no cast if a part has none, or a key none with varchar. Other keys it refuses by another error.
static bool check_parts(Binding *binding, const Type *type, bool is_key) {
    const Type *from = binding->arguments[0], *to = binding->result;
    bool writes = to->kind == TYPE_JSON;
    uint32_t kinds = is_key ? KEY_KINDS : (writes ? WRITTEN_KINDS : READ_KINDS) | KIND(JSON);
    if (!is_among(type, kinds | (writes ? KIND(UNKNOWN) : 0))) {
        bool has_cast = type->kind == TYPE_UNKNOWN ||
                        (is_key && function_resolve_cast(binding->arena, writes ? type : &type_varchar,
                                                         writes ? &type_varchar : type, binding->err));
        return fail_with(binding->err, has_cast ? ERR_INVALID_CAST_ARGUMENT : ERR_TYPE_MISMATCH,
                         "Cannot cast %s to %s", from->name, to->name);
    }
    FOR_EACH (field, type->fields)
        TRY(check_parts(binding, field.type, type->kind == TYPE_MAP && field_at == 0));
    return true;
}

static bool bind_to_json(Binding *binding) { return check_parts(binding, binding->arguments[0], false); }
static bool bind_from_json(Binding *binding) { return check_parts(binding, binding->result, false); }

static bool to_json(Call *call, StrWriter *out, Value value) {
    return json_write_value(&(JsonWriter){out, json_row_scratch(call)}, call->function->argument_types[0],
                            value);
}
SCALAR_LOOP_1(to_json, text, value)

// Values borrow from the text, or from the arena of `call`, which is emptied for each row.
typedef struct Reading {
    Call *call;
    Text json;
    JsonScanner in;
    ArrayWriter stack; // the parts of the arrays, maps and rows that are being read
    StrWriter texts;   // for parts of type json
} Reading;

static bool fail_reading(const Reading *reading, const char *why) {
    const Call *call = reading->call;
    const char *prefix =
        string_format(call->arena, "Cannot cast to %.200s (%s)", call->function->result->name,
                      reading->in.fault ? "invalid JSON" : why);
    return json_fail_text(call->err, ERR_INVALID_CAST_ARGUMENT, prefix, reading->json, reading->in.fault);
}

static bool as_boolean(JsonKind kind, Text text, int128 *out) {
    double number;
    if (kind == JSON_KIND_INTEGER || kind == JSON_KIND_FLOAT) {
        TRY(parse_float(text, LAYOUT_F64, &number));
        *out = number != 0;
        return true;
    }
    *out = text_is_word(text, "true") || text_is_word(text, "t") || text_is_word(text, "1");
    return *out || text_is_word(text, "false") || text_is_word(text, "f") || text_is_word(text, "0");
}

static ALWAYS_INLINE bool as_integer(JsonKind kind, Text text, const Type *type, int128 *out) {
    int64_t integer;
    double number;
    if (kind == JSON_KIND_FLOAT) {
        TRY(parse_float(text, LAYOUT_F64, &number) && fabs(number) <= 0x1p63);
        *out = (int128)round(number);
    } else {
        TRY(parse_integer(text, 10, &integer));
        *out = integer;
    }
    return *out >= type_min_value(type) && *out <= type_max_value(type);
}

static bool fits_varchar(Text text, const Type *type) {
    return text.size <= (size_t)type->precision || utf8_length(text) <= (size_t)type->precision;
}

// A number or boolean is cast as one of SQL would be, and a string as a varchar.
static ALWAYS_INLINE bool read_scalar(Reading *reading, JsonToken token, const Type *type, Value *out) {
    Call *call = reading->call;
    Text text = token.text;
    TRY(!token.has_escapes || json_token_value(call->arena, token, &text, call->err));
    if (token.kind == JSON_KIND_BOOLEAN && type_is_numeric(type))
        text = text_of(text.data[0] == 't' ? "1" : "0");
    double number;
    if (token.kind == JSON_KIND_FLOAT && type->kind == TYPE_VARCHAR &&
        parse_float(text, LAYOUT_F64, &number)) {
        char *room = arena_try_alloc(call->arena, NUMBER_TEXT_BYTES, call->err);
        TRY(room);
        text = (Text){room, print_float_scientific(room, number, LAYOUT_F64)};
    }
    *out = (Value){.text = text};
    bool converted = token.kind == JSON_KIND_NONE || json_is_container(token) ? false
                     : type->kind == TYPE_VARCHAR                             ? fits_varchar(text, type)
                     : type->kind == TYPE_BOOLEAN ? as_boolean(token.kind, text, &out->integer)
                     : type->kind == TYPE_DECIMAL ? parse_decimal(text, type, &out->integer)
                     : type_is_float(type)        ? parse_float(text, type->layout, &out->number)
                                                  : as_integer(token.kind, text, type, &out->integer);
    return converted || fail_reading(reading, "a value does not fit its type");
}

static bool read_next(Reading *reading, const Type *type, Value *out);

static bool push_next(Reading *reading, const Type *type) {
    ArrayWriter *stack = &reading->stack;
    if (!type_is_nested(type) && stack->count < stack->capacity) // nothing will move the stack meanwhile
        return read_next(reading, type, &stack->items[stack->count++]);
    Value value;
    return read_next(reading, type, &value) && array_add(stack, value);
}

static bool read_elements(Reading *reading, const Type *type, size_t base, Text *out) {
    while (json_scan_element(&reading->in))
        TRY(push_next(reading, type_field(type, 0)));
    return pack_array(reading->call->arena, type, reading->stack.items + base, reading->stack.count - base,
                      out, reading->call->err);
}

static bool read_entries(Reading *reading, const Type *type, size_t base, Text *out) {
    Call *call = reading->call;
    ArrayWriter keys = {.call = call};
    ValueSet distinct = value_set_new(call->arena, type_field(type, 0));
    for (JsonToken name; json_scan_member(&reading->in, &name);) {
        Value key;
        TRY(read_scalar(reading, name, distinct.type, &key) &&
            add_map_key(call, &distinct, key, ERR_INVALID_CAST_ARGUMENT) && array_add(&keys, key) &&
            push_next(reading, type_field(type, 1)));
    }
    return pack_map(call->arena, type, keys.items, reading->stack.items + base, keys.count, out, call->err);
}

static bool read_named_fields(Reading *reading, const Type *type, size_t base) {
    Call *call = reading->call;
    uint32_t count = type->fields.count;
    TRY(type->fields.items[0].name || fail_reading(reading, "a row without names needs an array"));
    bool *is_read = arena_try_alloc(call->arena, count, call->err);
    TRY(is_read);
    memset(is_read, 0, count);
    for (uint32_t i = 0; i < count; i++)
        TRY(array_add(&reading->stack, (Value){.is_null = true}));
    uint32_t likely = 0;
    for (JsonToken token; json_scan_member(&reading->in, &token);) {
        Text key;
        TRY(cancel_check(call->err) && json_token_value(call->arena, token, &key, call->err));
        int64_t field = json_find_field(call->arena, type, key, likely);
        if (field < 0) {
            json_skip_value(&reading->in);
            continue;
        }
        Value value;
        TRY((!is_read[field] || fail_reading(reading, "a field is repeated")) &&
            read_next(reading, type_field(type, (uint32_t)field), &value));
        reading->stack.items[base + (size_t)field] = value;
        is_read[field] = true;
        likely = (uint32_t)field + 1;
    }
    return true;
}

static bool read_listed_fields(Reading *reading, const Type *type) {
    FOR_EACH (field, type->fields)
        TRY((json_scan_element(&reading->in) || fail_reading(reading, "an array is shorter than its row")) &&
            push_next(reading, field.type));
    return !json_scan_element(&reading->in) || fail_reading(reading, "an array is longer than its row");
}

static bool read_nested(Reading *reading, JsonKind kind, const Type *type, Text *out) {
    size_t base = reading->stack.count;
    if (type->kind == TYPE_ARRAY && kind == JSON_KIND_ARRAY)
        TRY(read_elements(reading, type, base, out));
    else if (type->kind == TYPE_MAP && kind == JSON_KIND_OBJECT)
        TRY(read_entries(reading, type, base, out));
    else if (type->kind == TYPE_ROW && kind >= JSON_KIND_ARRAY)
        TRY((kind == JSON_KIND_OBJECT ? read_named_fields(reading, type, base)
                                      : read_listed_fields(reading, type)) &&
            pack_row(reading->call->arena, type, reading->stack.items + base, out, reading->call->err));
    else
        return fail_reading(reading, type->kind == TYPE_MAP ? "expected an object" : "expected an array");
    reading->stack.count = base;
    return true;
}

static bool read_json(Reading *reading, Text *out) {
    StrWriter *texts = &reading->texts;
    TRY(json_write_next(&(JsonWriter){.text = texts, .keeps_astral = true}, &reading->in));
    *out = (Text){texts->data, texts->size};
    *texts = (StrWriter){texts->call, texts->data + texts->size, 0, texts->capacity - texts->size};
    return true;
}

static bool read_next(Reading *reading, const Type *type, Value *out) {
    *out = (Value){0};
    if (type->kind == TYPE_JSON)
        return read_json(reading, &out->text);
    JsonToken token = json_scan_token(&reading->in);
    out->is_null = token.kind == JSON_KIND_NULL;
    return out->is_null || (type_is_nested(type) ? read_nested(reading, token.kind, type, &out->text)
                                                 : read_scalar(reading, token, type, out));
}

static bool from_json(Call *call, Value *out, Text json) {
    const Type *type = call->function->result;
    Call row = {.function = call->function, .arena = json_row_scratch(call), .err = call->err};
    Value first_parts[64];
    Reading reading = {
        &row, json, json_scanner_of(json), {&row, first_parts, 0, COUNT_OF(first_parts)}, writer_new(&row)};
    TRY(read_next(&reading, type, out) && (json_scan_end(&reading.in) || fail_reading(&reading, "")));
    return json_keep_value(call, out);
}
SCALAR_LOOP_1(from_json, value, text)

const CastDef json_casts[] = {
    {WRITTEN_KINDS, KIND(JSON), to_json_loop, 0, bind_to_json},
    {KIND(JSON), READ_KINDS, from_json_loop, CAN_FAIL, bind_from_json},
    {0},
};
