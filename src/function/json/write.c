// function/json/write.c: tokens, trees and SQL values as JSON text.
#include "function/json/write.h"

#include "type/number_text.h"

#include <math.h>
#include <stdlib.h>

static bool write_unit(const JsonWriter *out, int32_t unit) {
    static const char digits[] = "0123456789ABCDEF";
    char escape[] = {
        '\\', 'u', digits[unit >> 12], digits[unit >> 8 & 15], digits[unit >> 4 & 15], digits[unit & 15]};
    return writer_append(out->text, (Text){escape, sizeof escape});
}

static bool write_character(const JsonWriter *out, int32_t code) {
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *known = code < 0x80 ? memchr(special, code, sizeof special - 1) : NULL;
    if (known)
        return json_write_byte(out, '\\') && json_write_byte(out, letters[known - special]);
    if (code < ' ' || !unicode_is_scalar(code))
        return write_unit(out, code);
    if (code > 0xFFFF && !out->keeps_astral)
        return write_unit(out, utf16_high(code)) && write_unit(out, utf16_low(code));
    return writer_append_code_point(out->text, code);
}

// The text can be read past its end.
static ALWAYS_INLINE bool write_string(const JsonWriter *out, JsonToken string, size_t padding) {
    Text text = string.text;
    TRY(json_write_byte(out, '"'));
    for (size_t at = 0; at < text.size;) {
        size_t stop = (size_t)(json_find_special(text.data + at, text.data + text.size, true) - text.data);
        TRY(writer_append_padded(out->text, text_between(text, at, stop)));
        at = stop;
        TRY(at == text.size || write_character(out, json_token_character(string, &at)));
    }
    for (; padding; padding--)
        TRY(json_write_byte(out, ' '));
    return json_write_byte(out, '"');
}

static bool write_quoted(const JsonWriter *out, Text plain) {
    return json_write_byte(out, '"') && writer_append(out->text, plain) && json_write_byte(out, '"');
}

static bool write_float(const JsonWriter *out, double number, Layout layout) {
    char digits[NUMBER_TEXT_BYTES];
    Text text = {digits, print_float(digits, number, layout)};
    return isfinite(number) ? writer_append(out->text, text) : write_quoted(out, text);
}

// As Java's BigDecimal: with an exponent if it is less than 0.000001.
static bool write_exact(const JsonWriter *out, int128 unscaled, int32_t scale) {
    int32_t exponent = -scale;
    while (scale > 6 && !decimal_fits(unscaled, scale + exponent + 1))
        exponent++;
    char *room = writer_reserve(out->text, 2 * NUMBER_TEXT_BYTES);
    TRY(room);
    char *end = room + print_decimal(room, unscaled, exponent < -6 ? scale + exponent : scale);
    if (exponent < -6)
        end = print_integer(stpcpy(end, "E"), exponent, 1);
    out->text->size += (size_t)(end - room);
    return true;
}

bool json_write_lead(const JsonWriter *out, bool is_first, const JsonToken *key) {
    return (is_first || json_write_byte(out, ',')) &&
           (!key || (write_string(out, *key, 0) && json_write_byte(out, ':')));
}

bool json_write_scalar(const JsonWriter *out, JsonToken token) {
    double number;
    if (token.kind == JSON_KIND_STRING)
        return write_string(out, token, 0);
    if (token.kind == JSON_KIND_FLOAT && parse_float(token.text, LAYOUT_F64, &number))
        return write_float(out, number, LAYOUT_F64);
    return writer_append(out->text, text_equal(token.text, text_of("-0")) ? text_of("0") : token.text);
}

bool json_write_node(const JsonWriter *out, JsonNode *node) {
    if (!json_is_container(node->token))
        return json_write_scalar(out, node->token);
    bool is_object = node->token.kind == JSON_KIND_OBJECT;
    TRY(json_node_open(out->scratch, node, JSON_ALL_LEVELS, out->text->call->err) &&
        json_write_byte(out, is_object ? '{' : '['));
    for (uint32_t i = 0; i < node->count; i++)
        TRY(json_write_lead(out, i == 0, is_object ? &node->children[i].key : NULL) &&
            json_write_node(out, &node->children[i]));
    return json_write_byte(out, is_object ? '}' : ']');
}

bool json_write_next(const JsonWriter *out, JsonScanner *in) {
    JsonToken token = json_scan_token(in), key;
    if (!json_is_container(token))
        return json_write_scalar(out, token);
    bool is_object = token.kind == JSON_KIND_OBJECT;
    TRY(json_write_byte(out, is_object ? '{' : '['));
    for (bool is_first = true; json_scan_child(in, token.kind, &key); is_first = false)
        TRY(json_write_lead(out, is_first, is_object ? &key : NULL) && json_write_next(out, in));
    return json_write_byte(out, is_object ? '}' : ']');
}

typedef struct Entry {
    JsonToken key;
    uint32_t index;
} Entry;

static int by_key(const void *a, const void *b) {
    return json_token_compare(((const Entry *)a)->key, ((const Entry *)b)->key);
}

// Trino names a real key by its value as a double.
static Text key_text(const Type *type, Value key, char room[NUMBER_TEXT_BYTES]) {
    if (type->kind == TYPE_VARCHAR)
        return key.text;
    if (type->kind == TYPE_BOOLEAN)
        return (Text){room, (size_t)(stpcpy(room, key.integer ? "true" : "false") - room)};
    return (Text){room, type_is_float(type) ? print_float(room, key.number, LAYOUT_F64)
                                            : print_decimal(room, key.integer, type->scale)};
}

static bool write_entries(const JsonWriter *out, MapView map) {
    size_t count = map.keys.count, key_bytes = map.keys.type->kind == TYPE_VARCHAR ? 0 : NUMBER_TEXT_BYTES;
    Entry *entries = arena_try_alloc(out->scratch, count * (sizeof(Entry) + key_bytes), out->text->call->err);
    TRY(entries);
    char *room = (char *)(entries + count);
    for (uint32_t i = 0; i < count; i++)
        entries[i] =
            (Entry){json_token_of(key_text(map.keys.type, array_get(&map.keys, i), room + i * key_bytes)), i};
    qsort(entries, count, sizeof *entries, by_key);
    for (uint32_t i = 0; i < count; i++)
        TRY(json_write_lead(out, i == 0, &entries[i].key) &&
            json_write_value(out, map.values.type, array_get(&map.values, entries[i].index)));
    return true;
}

static bool write_elements(const JsonWriter *out, ArrayView array) {
    for (uint32_t i = 0; i < array.count; i++)
        TRY((i == 0 || json_write_byte(out, ',')) &&
            (array.type->kind == TYPE_VARCHAR && !array_is_null(&array, i)
                 ? write_string(out, json_token_of(array_text(&array, i)), 0)
                 : json_write_value(out, array.type, array_get(&array, i))));
    return true;
}

static bool write_fields(const JsonWriter *out, const Type *row, Text packed) {
    FOR_EACH (field, row->fields) {
        JsonToken key =
            json_token_of(text_of(text_to_string(out->scratch, text_of(field.name ? field.name : ""))));
        TRY(json_write_lead(out, field_at == 0, &key) &&
            json_write_value(out, field.type, row_get(row, packed, field_at)));
    }
    return true;
}

static bool write_formatted(const JsonWriter *out, const Type *type, Value value) {
    TextBuffer text = {.arena = out->scratch};
    value_format(&text, type, value);
    return budget_check(arena_budget(out->scratch), out->text->call->err) &&
           write_quoted(out, buffer_text(&text));
}

bool json_write_value(const JsonWriter *out, const Type *type, Value value) {
    if (value.is_null)
        return writer_append(out->text, text_of("null"));
    if (type_is_exact(type))
        return write_exact(out, value.integer, type->scale);
    if (type_is_float(type))
        return write_float(out, value.number, type->layout);
    switch (type->kind) {
    case TYPE_BOOLEAN: return writer_append(out->text, text_of(value.integer ? "true" : "false"));
    case TYPE_VARCHAR: return write_string(out, json_token_of(value.text), 0);
    case TYPE_CHAR:
        return write_string(out, json_token_of(value.text), spaces_to_fill(value.text, type->precision));
    case TYPE_JSON: return writer_append(out->text, value.text);
    case TYPE_ARRAY:
        return json_write_byte(out, '[') &&
               write_elements(out, array_view(type_field(type, 0), value.text)) && json_write_byte(out, ']');
    case TYPE_MAP:
        return json_write_byte(out, '{') && write_entries(out, map_view(type, value.text)) &&
               json_write_byte(out, '}');
    case TYPE_ROW:
        return json_write_byte(out, '{') && write_fields(out, type, value.text) && json_write_byte(out, '}');
    default: return write_formatted(out, type, value);
    }
}
