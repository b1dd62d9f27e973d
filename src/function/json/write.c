// function/json/write.c: tokens, trees and SQL values as JSON text.
#include "function/json/write.h"

#include "type/plain_text.h"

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

static bool write_any_string(const JsonWriter *out, JsonToken string, size_t padding) {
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

// With a comma before it and a colon after it, if asked. Texts can be read past their end.
static ALWAYS_INLINE bool write_string(const JsonWriter *out, bool comma, const JsonToken *string,
                                       bool colon) {
    Text text = string->text;
    if (json_find_special(text.data, text.data + text.size, true) < text.data + text.size)
        return (!comma || json_write_byte(out, ',')) && write_any_string(out, *string, 0) &&
               (!colon || json_write_byte(out, ':'));
    char *room = writer_reserve(out->text, text.size + 2 * MASK_RUN_BYTES);
    TRY(room);
    out->text->size += comma + text.size + 2 + colon;
    room[0] = ',';
    room[comma] = '"';
    memcpy(copy_padded(room + comma + 1, text), "\":", 2);
    return true;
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
    return key ? write_string(out, !is_first, key, true) : is_first || json_write_byte(out, ',');
}

static ALWAYS_INLINE bool write_scalar(const JsonWriter *out, const JsonToken *token) {
    double number;
    if (token->kind == JSON_KIND_STRING)
        return write_string(out, false, token, false);
    if (token->kind == JSON_KIND_FLOAT && parse_float(token->text, LAYOUT_F64, &number))
        return write_float(out, number, LAYOUT_F64);
    if (token->kind == JSON_KIND_INTEGER)
        return text_equal(token->text, text_of("-0")) ? json_write_byte(out, '0')
                                                      : writer_append_padded(out->text, token->text);
    return writer_append(out->text, token->text);
}

bool json_write_node(const JsonWriter *out, JsonNode *node) {
    if (!json_is_container(node->token))
        return write_scalar(out, &node->token);
    bool is_object = node->token.kind == JSON_KIND_OBJECT;
    TRY(json_node_open(out->scratch, node, JSON_ALL_LEVELS, out->text->call->err) &&
        json_write_byte(out, is_object ? '{' : '['));
    for (uint32_t i = 0; i < node->count; i++)
        TRY(json_write_lead(out, i == 0, is_object ? &node->children[i].key : NULL) &&
            json_write_node(out, &node->children[i]));
    return json_write_byte(out, is_object ? '}' : ']');
}

typedef struct Entry {
    JsonToken key;
    uint64_t word;  // of the key, if that is plain ASCII so far; or zero
    uint32_t index; // in a map; or where a member that is written starts
    uint32_t size;  // of that member
} Entry;

static ALWAYS_INLINE uint64_t word_of_key(const JsonToken *key) {
    uint64_t word = text_word(key->text);
    return key->has_escapes || word & EACH_BYTE * 0x80 ? 0 : word;
}

static ALWAYS_INLINE int compare_keys(const Entry *a, const Entry *b) {
    return LIKELY(a->word && b->word && a->word != b->word) ? a->word < b->word ? -1 : 1
                                                            : json_token_compare(a->key, b->key);
}

static int by_key(const void *a, const void *b) {
    const Entry *first = *(const Entry *const *)a, *second = *(const Entry *const *)b;
    int order = compare_keys(first, second);
    return order ? order : (first > second) - (first < second);
}

enum { FEW_ENTRIES = 24 };

// Equal keys keep their order. The result is `few` if they fit there, and NULL if memory is refused.
static ALWAYS_INLINE const Entry **sort_entries(const JsonWriter *out, const Entry *entries, size_t count,
                                                const Entry *few[FEW_ENTRIES]) {
    if (count <= FEW_ENTRIES) {
        for (size_t i = 0, at; i < count; few[at] = &entries[i++])
            for (at = i; at > 0 && compare_keys(few[at - 1], &entries[i]) > 0; at--)
                few[at] = few[at - 1];
        return few;
    }
    const Entry **sorted = arena_try_alloc(out->scratch, count * sizeof(const Entry *), out->text->call->err);
    TRY(sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &entries[i];
    qsort((void *)sorted, count, sizeof(const Entry *), by_key);
    return sorted;
}

// Rearranges the members with which the text ends, each of which has a comma after it.
static bool sort_members(const JsonWriter *out, const Entry *members, size_t count) {
    size_t ascending = 1, start = members[0].index, size = out->text->size - start;
    while (ascending < count && compare_keys(&members[ascending - 1], &members[ascending]) < 0)
        ascending++;
    if (ascending == count)
        return true;
    const Entry *few[FEW_ENTRIES], **sorted = sort_entries(out, members, count, few);
    char *copy = sorted ? arena_try_alloc(out->scratch, size, out->text->call->err) : NULL;
    TRY(copy && writer_reserve(out->text, MASK_RUN_BYTES));
    char *at = out->text->data + start;
    memcpy(copy, at, size);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_keys(sorted[i], sorted[i + 1]) != 0)
            at = copy_padded(at, (Text){copy + (sorted[i]->index - start), sorted[i]->size});
    out->text->size = (size_t)(at - out->text->data);
    return true;
}

static bool write_children(const JsonWriter *out, JsonScanner *in, JsonKind kind, bool sorts);

static ALWAYS_INLINE bool write_next(const JsonWriter *out, JsonScanner *in, bool sorts) {
    JsonToken token = json_scan_token(in);
    return json_is_container(token) ? write_children(out, in, token.kind, sorts) : write_scalar(out, &token);
}

// These give the end of a token that is written just as it is read, and NULL for any other.
static ALWAYS_INLINE const char *pass_plain_string(const char *at, const char *end) {
    uint64_t found; // not json_find_special(), whose clamp would delay the next token
    for (at++; UNLIKELY(!(found = json_special_mask(at, true))); at += JSON_BLOCK_BYTES)
        TRY(at + JSON_BLOCK_BYTES < end);
    at += __builtin_ctzll(found);
    return at < end && *at == '"' ? at + 1 : NULL;
}

// A double keeps 15 digits, and has no exponent from 0.001 to 10^7.
static ALWAYS_INLINE const char *pass_plain_number(const char *at, const char *end) {
    const char *point = json_pass_digits(at, end);
    TRY(point > at && (*at != '0' || point == at + 1));
    if (*point != '.' || point == end)
        return point;
    const char *stop = json_pass_digits(point + 1, end);
    TRY(stop > point + 1 && point - at <= 7 && stop - at <= 16 && (stop[-1] != '0' || stop == point + 2));
    return *at == '0' && memcmp(point, ".000", 4) == 0 ? NULL : stop;
}

// Within an array or object.
static ALWAYS_INLINE const char *pass_plain_value(const char *at, const char *end) {
    TRY(at < end && *at != '{' && *at != '[');
    if (*at == '"')
        return pass_plain_string(at, end);
    const char *stop = ascii_is_digit(*at) ? pass_plain_number(at, end) : json_pass_word(at, end);
    return stop && (*stop | 0x20) != 'e' ? stop : NULL;
}

// Copies a member whose key is plain, with its value and a comma if that is plain too. Gives whether it did
// all that; `*has_key` says whether it did the first.
static ALWAYS_INLINE bool copy_member(StrWriter *out, JsonScanner *in, JsonToken *key, bool *has_key) {
    const char *start = in->at, *end = in->end,
               *colon = start < end && *start == '"' ? pass_plain_string(start, end) : NULL;
    *has_key = colon && colon < end && *colon == ':' &&
               (size_t)(end - start) + 2 * MASK_RUN_BYTES <= out->capacity - out->size;
    TRY(*has_key);
    *key = json_token_of((Text){start + 1, (size_t)(colon - start) - 2});
    const char *value = colon + 1;
    while (value < end && *value == ' ')
        value++;
    const char *stop = pass_plain_value(value, end);
    char *data = out->data, *at = copy_padded(data + out->size, (Text){start, (size_t)(colon + 1 - start)});
    if (stop) {
        at = copy_padded(at, (Text){value, (size_t)(stop - value)});
        *at++ = ',';
    }
    out->size = (size_t)(at - data);
    in->at = stop ? stop : colon + 1;
    return stop;
}

__attribute__((noinline)) // its entries would weigh on each level of a deep document
static bool
write_members_sorted(const JsonWriter *out, JsonScanner *scanner) {
    Entry first_members[16], *members = first_members;
    size_t count = 0, capacity = COUNT_OF(first_members);
    StrWriter *text = out->text;
    JsonScanner in = *scanner; // which can stay in registers
    TRY(writer_reserve(text, (size_t)(in.end - in.at) + 2 * MASK_RUN_BYTES));
    while (json_scan_separator(&in, '}')) {
        Entry *member = &members[count];
        member->index = (uint32_t)text->size;
        json_scan_peek(&in);
        bool has_key;
        if (!copy_member(text, &in, &member->key, &has_key)) {
            *scanner = in;
            if (!has_key && !json_scan_key(scanner, &member->key))
                return true;
            TRY((has_key || write_string(out, false, &member->key, true)) && write_next(out, scanner, true) &&
                json_write_byte(out, ','));
            in = *scanner;
        }
        member->word = word_of_key(&member->key);
        member->size = (uint32_t)text->size - member->index;
        if (++count == capacity) {
            Entry *larger = arena_try_alloc(out->scratch, (capacity *= 2) * sizeof *larger, text->call->err);
            TRY(larger);
            members = memcpy(larger, members, count * sizeof *larger);
        }
    }
    *scanner = in;
    TRY(count == 0 || sort_members(out, members, count));
    text->size -= count > 0;
    return true;
}

static bool write_children(const JsonWriter *out, JsonScanner *in, JsonKind kind, bool sorts) {
    enum { MOST_SORTED_DEPTH = 12 };
    bool is_object = kind == JSON_KIND_OBJECT;
    if (sorts && in->depth > MOST_SORTED_DEPTH)
        return !json_scan_fail(in, JSON_TOO_DEEP);
    TRY(json_write_byte(out, is_object ? '{' : '['));
    if (sorts && is_object)
        return write_members_sorted(out, in) && json_write_byte(out, '}');
    JsonToken key;
    for (bool is_first = true; json_scan_child(in, kind, &key); is_first = false)
        TRY((is_object ? write_string(out, !is_first, &key, true) : is_first || json_write_byte(out, ',')) &&
            write_next(out, in, sorts));
    return json_write_byte(out, is_object ? '}' : ']');
}

bool json_write_next(const JsonWriter *out, JsonScanner *in) { return write_next(out, in, false); }
bool json_write_sorted(const JsonWriter *out, JsonScanner *in) { return write_next(out, in, true); }

// Trino names a real key by its value as a double.
static ALWAYS_INLINE Text key_text(const Type *type, const Value *key, char room[NUMBER_TEXT_BYTES]) {
    if (type->kind == TYPE_VARCHAR)
        return key->text;
    return (Text){room, (size_t)(plain_print(room, type_is_float(type) ? &type_double : type, key) - room)};
}

static ALWAYS_INLINE bool write_element(const JsonWriter *out, const ArrayView *array, uint32_t index) {
    Value value;
    if (!array_read(array, index, &value)->is_null && array->type->kind == TYPE_VARCHAR)
        return write_string(out, false, &(JsonToken){value.text, JSON_KIND_STRING, false}, false);
    if (!value.is_null && type_is_integer(array->type)) {
        char *room = writer_reserve(out->text, NUMBER_TEXT_BYTES);
        TRY(room);
        out->text->size += (size_t)(print_integer(room, (int64_t)value.integer, 1) - room);
        return true;
    }
    return json_write_value(out, array->type, value);
}

__attribute__((noinline)) // its room for sorting would weigh on each level of a deep value
static bool
write_entries(const JsonWriter *out, MapView map) {
    size_t count = map.keys.count, key_bytes = map.keys.type->kind == TYPE_VARCHAR ? 0 : NUMBER_TEXT_BYTES;
    Entry *entries = arena_try_alloc(out->scratch, count * (sizeof(Entry) + key_bytes), out->text->call->err);
    TRY(entries);
    char *room = (char *)(entries + count);
    for (uint32_t i = 0; i < count; i++) {
        Value key;
        entries[i].key.text = key_text(map.keys.type, array_read(&map.keys, i, &key), room + i * key_bytes);
        entries[i].key.has_escapes = false;
        entries[i].word = word_of_key(&entries[i].key);
        entries[i].index = i;
    }
    const Entry *few[FEW_ENTRIES], **sorted = sort_entries(out, entries, count, few);
    TRY(sorted);
    for (uint32_t i = 0; i < count; i++)
        TRY(write_string(out, i > 0, &sorted[i]->key, true) &&
            write_element(out, &map.values, sorted[i]->index));
    return true;
}

static bool write_elements(const JsonWriter *out, ArrayView array) {
    for (uint32_t i = 0; i < array.count; i++)
        TRY((i == 0 || json_write_byte(out, ',')) && write_element(out, &array, i));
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
    case TYPE_VARCHAR:
        return write_string(out, false, &(JsonToken){value.text, JSON_KIND_STRING, false}, false);
    case TYPE_CHAR:
        return write_any_string(out, json_token_of(value.text), spaces_to_fill(value.text, type->precision));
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
