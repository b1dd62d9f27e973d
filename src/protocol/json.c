// protocol/json.c: writing JSON by hand, since a result has millions of values.
#include "protocol/json.h"

#include "base/base64.h"
#include "base/utf8.h"
#include "type/datetime.h"
#include "type/nested.h"

#include <math.h>

// Enough for a value that is not a string, with its punctuation.
enum { SMALL_VALUE_BYTES = 128 };

static size_t string_room(size_t size) { return 6 * size + 2; }

// Whether all eight bytes are printable ASCII other than the quote and the backslash.
static inline bool is_plain_word(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t special = word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) |
                       ((word ^ ones * '\\') - ones);
    return !(special & ones * 0x80);
}

static char *write_escape(char *out, int32_t code) {
    static const char plain[] = "\"\\\n\r\t", escaped[] = "\"\\nrt", digits[] = "0123456789abcdef";
    const char *known = code < 0x80 ? memchr(plain, code, sizeof plain - 1) : NULL;
    *out++ = '\\';
    *out++ = known ? escaped[known - plain] : 'u';
    for (int shift = 12; shift >= 0 && !known; shift -= 4)
        *out++ = digits[code >> shift & 15];
    return out;
}

static char *write_escaped(char *out, Text text) {
    for (size_t at = 0; at < text.size;) {
        uint64_t word;
        if (text.size - at >= 8 && is_plain_word(*(uint64_t *)memcpy(&word, text.data + at, 8))) {
            out = mempcpy(out, &word, 8);
            at += 8;
            continue;
        }
        int32_t code = (uint8_t)text.data[at] < 0x80 ? text.data[at++] : utf8_decode(text, &at);
        if (code == UTF8_INVALID)
            out = write_escape(out, UNICODE_REPLACEMENT);
        else if (code < ' ' || code == '"' || code == '\\' || (code >= 0x7F && code < 0xA0))
            out = write_escape(out, code);
        else if (code < 0x80)
            *out++ = (char)code;
        else
            out += utf8_encode(code, out);
    }
    return out;
}

static char *write_string(char *out, Text text, size_t padding) {
    *out++ = '"';
    out = write_escaped(out, text);
    if (padding)
        out = (char *)memset(out, ' ', padding) + padding;
    *out++ = '"';
    return out;
}

void json_append_text(TextBuffer *out, Text text) {
    enum { PIECE_BYTES = 4096 }; // so that the room for the worst case stays small
    buffer_puts(out, "\"");
    for (size_t size; text.size; text = (Text){text.data + size, text.size - size}) {
        size = MIN(text.size, PIECE_BYTES);
        for (int i = 0; i < 3 && size < text.size && utf8_is_continuation(text.data[size]); i++)
            size++;
        char *start = buffer_reserve(out, string_room(size));
        buffer_commit(out, write_escaped(start, (Text){text.data, size}) - start);
    }
    buffer_puts(out, "\"");
}

void json_append_string(TextBuffer *out, const char *string) {
    if (string)
        json_append_text(out, text_of(string));
    else
        buffer_puts(out, "null");
}

void json_append_field(TextBuffer *out, const char *prefix, const char *string) {
    if (!string)
        return;
    buffer_puts(out, prefix);
    json_append_string(out, string);
}

JsonKeys json_keys_of(Arena *arena, NameList names) {
    JsonKeys keys = {0};
    FOR_EACH (name, names) {
        TextBuffer key = {.arena = arena};
        json_append_string(&key, name);
        buffer_puts(&key, ":");
        LIST_PUSH(arena, &keys, buffer_text(&key));
    }
    return keys;
}

static char *write_integer(char *out, int64_t value) {
    char digits[40], *end = digits + 20, *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    memcpy(out, at, 20); // a fixed size is two moves
    return out + (end - at);
}

static char *write_base64(char *out, Text bytes) {
    *out++ = '"';
    out = base64_encode(out, bytes, BASE64_STANDARD);
    *out++ = '"';
    return out;
}

// The types whose text forms need no escapes.
static char *write_formatted(JsonRows *rows, char *out, const Type *type, Value value) {
    bool quoted =
        type_is_float(type) ? !isfinite(value.number) : type->kind != TYPE_DECIMAL || !rows->is_natural;
    rows->scratch.size = 0;
    value_format(&rows->scratch, type, value);
    *out = '"';
    out = mempcpy(out + quoted, rows->scratch.data, rows->scratch.size);
    *out = '"';
    return out + quoted;
}

static char *write_time(JsonRows *rows, char *out, const Type *type, Value value) {
    Type millis = {.kind = type->kind, .layout = type->layout, .precision = 3};
    Value rounded = {0};
    if (rows->round_to_millis &&
        moment_to_value(&millis, moment_from_value(type, value.integer), &rounded.integer))
        return write_formatted(rows, out, &millis, rounded);
    return write_formatted(rows, out, type, value);
}

static char *write_value(JsonRows *rows, char *out, const Type *type, Value value);

static Text nested_key_text(JsonRows *rows, const Type *type, Value key) {
    rows->scratch.size = 0;
    value_format(&rows->scratch, type, key);
    return buffer_text(&rows->scratch);
}

// A key is a string, whatever its type.
static char *write_key(JsonRows *rows, char *out, const Type *type, Value key) {
    if (type_is_nested(type))
        return write_string(out, nested_key_text(rows, type, key), 0);
    char *end = write_value(rows, out, type, key);
    if (*out == '"')
        return end;
    memmove(out + 1, out, (size_t)(end - out));
    *out = end[1] = '"';
    return end + 2;
}

static char *write_nested(JsonRows *rows, char *out, const Type *type, Text packed) {
    Parts parts = parts_of(type, packed);
    bool is_map = type->kind == TYPE_MAP;
    uint32_t first = is_map ? parts.count / 2 : 0;
    bool has_names = rows->is_natural && type->kind == TYPE_ROW;
    for (uint32_t i = 0; has_names && i < parts.count; i++)
        has_names = type->fields.items[i].name;
    *out++ = is_map || has_names ? '{' : '[';
    for (uint32_t i = first; i < parts.count; i++) {
        if (i > first)
            *out++ = ',';
        if (is_map)
            out = stpcpy(write_key(rows, out, type_field(type, 0), parts_get(&parts, i - first)), ":");
        else if (has_names)
            out = stpcpy(write_string(out, text_of(type->fields.items[i].name), 0), ":");
        out = write_value(rows, out, parts_type(&parts, i), parts_get(&parts, i));
    }
    *out++ = is_map || has_names ? '}' : ']';
    return out;
}

static char *write_value(JsonRows *rows, char *out, const Type *type, Value value) {
    switch (value.is_null ? TYPE_UNKNOWN : type->kind) {
    case TYPE_FUNCTION:
    case TYPE_UNKNOWN: return stpcpy(out, "null");
    case TYPE_BOOLEAN: return stpcpy(out, value.integer ? "true" : "false");
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT: return write_integer(out, (int64_t)value.integer);
    case TYPE_JSON:
        return rows->is_natural ? mempcpy(out, value.text.data, value.text.size)
                                : write_string(out, value.text, 0);
    case TYPE_VARCHAR: return write_string(out, value.text, 0);
    case TYPE_CHAR: return write_string(out, value.text, spaces_to_fill(value.text, type->precision));
    case TYPE_HYPERLOGLOG:
    case TYPE_P4HYPERLOGLOG:
    case TYPE_SETDIGEST:
    case TYPE_TDIGEST:
    case TYPE_QDIGEST:
    case TYPE_VARBINARY: return write_base64(out, value.text);
    case TYPE_TIME:
    case TYPE_TIME_TZ:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ: return write_time(rows, out, type, value);
    case TYPE_REAL:
    case TYPE_DOUBLE:
    case TYPE_DECIMAL:
    case TYPE_DATE:
    case TYPE_UUID:
    case TYPE_IPADDRESS:
    case TYPE_INTERVAL_DAY:
    case TYPE_INTERVAL_YEAR: return write_formatted(rows, out, type, value);
    case TYPE_ARRAY:
    case TYPE_MAP:
    case TYPE_ROW: return write_nested(rows, out, type, value.text);
    }
    UNREACHABLE();
}

// Beyond SMALL_VALUE_BYTES, for a value of a string layout that is not null.
static size_t value_room(const Type *type, Text text) {
    if (!type_is_nested(type))
        return string_room(text.size) + (type->kind == TYPE_CHAR ? type->precision : 0);
    Parts parts = parts_of(type, text);
    size_t room = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        const Type *part = parts_type(&parts, i);
        const char *name = type->kind == TYPE_ROW ? type->fields.items[i].name : NULL; // shown in a map's key
        room += (type_is_numeric(part) ? SMALL_VALUE_BYTES / 2 : SMALL_VALUE_BYTES) +
                (name ? string_room(strlen(name)) : 0);
        Value value = part->layout == LAYOUT_STR ? parts_get(&parts, i) : (Value){.is_null = true};
        room += value.is_null ? 0 : value_room(part, value.text);
    }
    return room;
}

static size_t row_room(const JsonRows *rows, const Page *page, uint32_t row) {
    size_t room = SMALL_VALUE_BYTES * ((size_t)page->column_count + 1);
    for (uint32_t column = 0; column < page->column_count; column++) {
        const Vector *vector = page->columns[column];
        if (vector->layout == LAYOUT_STR && !vector_is_null(vector, row))
            room += value_room(vector->type, str_text((const Str *)vector->values + row));
        if (rows->keys.count)
            room += rows->keys.items[column].size;
    }
    return room;
}

size_t json_value_room(const Type *type, Text text) { return SMALL_VALUE_BYTES + value_room(type, text); }

char *json_write_natural(char *out, const Type *type, Value value, TextBuffer *scratch) {
    JsonRows rows = {.is_natural = true, .scratch = *scratch};
    out = write_value(&rows, out, type, value);
    *scratch = rows.scratch;
    return out;
}

bool json_rows_append(JsonRows *rows, const Page *page, uint32_t *row, size_t limit_bytes, Error *err) {
    bool objects = rows->keys.count > 0;
    rows->scratch.arena = rows->arena;
    for (; *row < page->row_count && rows->size_bytes < limit_bytes; ++*row) {
        size_t room = rows->size_bytes + row_room(rows, page, *row);
        // Past a few rows, go straight to the size of a full page.
        if (room > rows->block->size_bytes)
            TRY(block_grow(rows->block, arena_budget(rows->arena),
                           room > limit_bytes / 16 ? MAX(room, limit_bytes + limit_bytes / 16) : room, err));
        char *start = rows->block->data, *out = start + rows->size_bytes;
        if (!objects && rows->size_bytes)
            *out++ = ',';
        *out++ = objects ? '{' : '[';
        for (uint32_t column = 0; column < page->column_count; column++) {
            if (column)
                *out++ = ',';
            if (objects)
                out = mempcpy(out, rows->keys.items[column].data, rows->keys.items[column].size);
            out =
                write_value(rows, out, page->columns[column]->type, vector_get(page->columns[column], *row));
        }
        rows->size_bytes = stpcpy(out, objects ? "}\n" : "]") - start;
    }
    return true;
}
