// protocol/json.c: writing JSON by hand, since a result has millions of values.
#include "protocol/json.h"

#include "base/base64.h"
#include "base/masks.h"
#include "base/utf8.h"
#include "type/nested.h"
#include "type/plain_text.h"
#include "vector/flat.h"

#include <math.h>

// Enough for a value that is not a string, with its punctuation.
enum { SMALL_VALUE_BYTES = 128 };

static size_t string_room(size_t size) { return 6 * size + 2 + MASK_RUN_BYTES; }

// Copies a run of bytes, and gives how many of its first are printable ASCII other than the quote and the
// backslash.
static ALWAYS_INLINE size_t copy_run(char *out, const char *at) {
    ByteRun run = load_run(at);
    memcpy(out, &run, sizeof run);
    uint64_t special = mask_of_matches((ByteRun)((run - ' ' >= 0x7F - ' ') | (run == '"') | (run == '\\')));
    return (size_t)__builtin_ctzll(special | 1 << MASK_RUN_BYTES);
}

static char *write_escape(char *out, int32_t code) {
    static const char plain[] = "\n\r\t", escaped[] = "nrt", digits[] = "0123456789abcdef";
    const char *known = code < 0x80 ? memchr(plain, code, sizeof plain - 1) : NULL;
    *out++ = '\\';
    *out++ = known ? escaped[known - plain] : 'u';
    for (int shift = 12; shift >= 0 && !known; shift -= 4)
        *out++ = digits[code >> shift & 15];
    return out;
}

// A padded text can be read past its end, as those in vectors can.
static char *write_escaped(char *out, Text text, bool is_padded) {
    for (size_t at = 0; at < text.size;) {
        if (is_padded || text.size - at >= MASK_RUN_BYTES) {
            size_t plain = copy_run(out, text.data + at);
            if (plain >= text.size - at)
                return out + (text.size - at);
            out += plain;
            at += plain;
            if (plain == MASK_RUN_BYTES)
                continue;
        }
        size_t start = at;
        int32_t code = (uint8_t)text.data[at] < 0x80 ? text.data[at++] : utf8_decode(text, &at);
        if (code == '"' || code == '\\')
            out = mempcpy(out, (char[]){'\\', (char)code}, 2);
        else if (code < ' ' || (code >= 0x7F && code < 0xA0))
            out = write_escape(out, code == UTF8_INVALID ? UNICODE_REPLACEMENT : code);
        else
            while (start < at)
                *out++ = text.data[start++];
    }
    return out;
}

static char *write_string(char *out, Text text, size_t spaces) {
    *out++ = '"';
    out = write_escaped(out, text, false);
    out = (char *)memset(out, ' ', spaces) + spaces;
    *out++ = '"';
    return out;
}

static ALWAYS_INLINE char *write_padded_string(char *out, Text text) {
    *out++ = '"';
    out = copy_run(out, text.data) >= text.size ? out + text.size : write_escaped(out, text, true);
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
        buffer_commit(out, write_escaped(start, (Text){text.data, size}, false) - start);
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

static char *write_base64(char *out, Text bytes) {
    *out++ = '"';
    out = base64_encode(out, bytes, BASE64_STANDARD);
    *out++ = '"';
    return out;
}

// The types whose text forms need no escapes.
static char *write_formatted(JsonRows *rows, char *out, const Type *type, Value value) {
    Type millis = {.kind = type->kind, .layout = type->layout, .precision = 3};
    int128 rounded;
    if (rows->round_to_millis && type->kind >= TYPE_TIME && type->kind <= TYPE_TIMESTAMP_TZ &&
        moment_to_value(&millis, moment_from_value(type, value.integer), &rounded)) {
        type = &millis;
        value.integer = rounded;
    }
    *out++ = '"';
    if (type_is_plain(type)) {
        out = plain_print(out, type, &value);
    } else {
        rows->scratch.size = 0;
        value_format(&rows->scratch, type, value);
        out = mempcpy(out, rows->scratch.data, rows->scratch.size);
    }
    *out++ = '"';
    return out;
}

static char *write_rare(JsonRows *rows, char *out, const Type *type, Value value);

static ALWAYS_INLINE char *write_value(JsonRows *rows, char *out, const Type *type, const Value *value) {
    if (value->is_null)
        return mempcpy(out, "null", 4);
    if (type->kind == TYPE_VARCHAR)
        return write_padded_string(out, value->text);
    if (!type_is_plain(type) || (rows->round_to_millis && type->kind > TYPE_DATE))
        return write_rare(rows, out, type, *value);
    bool quoted = type_is_float(type)          ? !isfinite(value->number)
                  : type->kind == TYPE_DECIMAL ? !rows->is_natural
                                               : type->kind >= TYPE_DATE;
    *out = '"';
    out = plain_print(out + quoted, type, value);
    *out = '"';
    return out + quoted;
}

static Text nested_key_text(JsonRows *rows, const Type *type, Value key) {
    rows->scratch.size = 0;
    value_format(&rows->scratch, type, key);
    return buffer_text(&rows->scratch);
}

// A key is a string, whatever its type.
static ALWAYS_INLINE char *write_key(JsonRows *rows, char *out, const Type *type, const Value *key) {
    if (type_is_nested(type))
        return write_string(out, nested_key_text(rows, type, *key), 0);
    char *end = write_value(rows, out, type, key);
    if (*out == '"')
        return end;
    memmove(out + 1, out, (size_t)(end - out));
    *out = end[1] = '"';
    return end + 2;
}

static char *write_elements(JsonRows *rows, char *out, const Type *type, Text packed) {
    bool is_map = type->kind == TYPE_MAP;
    MapView map =
        is_map ? map_view(type, packed) : (MapView){.values = array_view(type_field(type, 0), packed)};
    *out++ = is_map ? '{' : '[';
    for (uint32_t i = 0; i < map.values.count; i++) {
        Value value;
        if (is_map) {
            out = write_key(rows, out, map.keys.type, array_read(&map.keys, i, &value));
            *out++ = ':';
        }
        out = write_value(rows, out, map.values.type, array_read(&map.values, i, &value));
        *out++ = ',';
    }
    out -= map.values.count > 0;
    *out++ = is_map ? '}' : ']';
    return out;
}

static char *write_fields(JsonRows *rows, char *out, const Type *type, Text packed) {
    bool has_names = rows->is_natural;
    FOR_EACH (field, type->fields)
        has_names &= field.name != NULL;
    *out++ = has_names ? '{' : '[';
    FOR_EACH (field, type->fields) {
        if (field_at)
            *out++ = ',';
        if (has_names)
            out = stpcpy(write_string(out, text_of(field.name), 0), ":");
        Value value = row_get(type, packed, field_at);
        out = write_value(rows, out, field.type, &value);
    }
    *out++ = has_names ? '}' : ']';
    return out;
}

// What write_value() does not do itself.
static char *write_rare(JsonRows *rows, char *out, const Type *type, Value value) {
    if (type_is_nested(type))
        return (type->kind == TYPE_ROW ? write_fields : write_elements)(rows, out, type, value.text);
    if (type->kind == TYPE_JSON)
        return rows->is_natural ? mempcpy(out, value.text.data, value.text.size)
                                : write_padded_string(out, value.text);
    if (type->kind == TYPE_CHAR)
        return write_string(out, value.text, spaces_to_fill(value.text, type->precision));
    return type->layout == LAYOUT_STR ? write_base64(out, value.text)
                                      : write_formatted(rows, out, type, value);
}

static size_t element_room(const Type *type) {
    return type_is_numeric(type) ? SMALL_VALUE_BYTES / 2 : SMALL_VALUE_BYTES;
}

static bool is_flat_collection(const Type *type) {
    FOR_EACH (field, type->fields)
        TRY(!type_is_nested(field.type) && field.type->kind != TYPE_CHAR);
    return type->kind != TYPE_ROW;
}

// Beyond SMALL_VALUE_BYTES, for a value of a string layout that is not null.
static size_t value_room(const Type *type, Text text) {
    if (!type_is_nested(type))
        return string_room(text.size) + (type->kind == TYPE_CHAR ? type->precision : 0);
    Parts parts = parts_of(type, text);
    if (text.size < 4096 && is_flat_collection(type)) // a looser bound, without a look at each element
        return parts.count * element_room(type_field(type, 0)) +
               parts.view.values.count * (size_t)SMALL_VALUE_BYTES + string_room(text.size);
    size_t room = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        const Type *part = parts_type(&parts, i);
        const char *name = type->kind == TYPE_ROW ? type->fields.items[i].name : NULL; // shown in a map's key
        room += element_room(part) + (name ? string_room(strlen(name)) : 0);
        Value value = part->layout == LAYOUT_STR ? parts_get(&parts, i) : (Value){.is_null = true};
        room += value.is_null ? 0 : value_room(part, value.text);
    }
    return room;
}

size_t json_value_room(const Type *type, Text text) { return SMALL_VALUE_BYTES + value_room(type, text); }

char *json_write_natural(char *out, const Type *type, Value value, TextBuffer *scratch) {
    JsonRows rows = {.is_natural = true, .scratch = *scratch};
    out = write_value(&rows, out, type, &value);
    *scratch = rows.scratch;
    return out;
}

// How a page's column is written. The usual forms are chosen once, not for each value.
typedef enum Form { FORM_INTEGER, FORM_DECIMAL, FORM_DATE, FORM_VARCHAR, FORM_ANY } Form;

typedef struct JsonColumn {
    Form form;
    Vector vector;
} JsonColumn;

static Form form_of(const JsonRows *rows, const Vector *vector) {
    const Type *type = vector->type;
    if (type->kind == TYPE_DECIMAL)
        return !rows->is_natural && vector->layout != LAYOUT_I128 && type->scale > 0 &&
                       type->scale <= MOST_SMALL_SCALE
                   ? FORM_DECIMAL
                   : FORM_ANY;
    return type_is_integer(type)        ? FORM_INTEGER
           : type->kind == TYPE_DATE    ? FORM_DATE
           : type->kind == TYPE_VARCHAR ? FORM_VARCHAR
                                        : FORM_ANY;
}

static char *grow(JsonRows *rows, size_t used, size_t room, size_t limit_bytes, Error *err) {
    size_t size = used + room;
    // Past a few rows, go straight to the size of a full page.
    TRY(block_grow(rows->block, arena_budget(rows->arena),
                   size > limit_bytes / 16 ? MAX(size, limit_bytes + limit_bytes / 16) : size, err));
    return (char *)rows->block->data + used;
}

// Where `out` is once `room` bytes are free there; or NULL.
static ALWAYS_INLINE char *make_room(JsonRows *rows, char *out, size_t room, size_t limit_bytes, Error *err) {
    size_t used = (size_t)(out - (char *)rows->block->data);
    return LIKELY(used + room <= rows->block->size_bytes) ? out : grow(rows, used, room, limit_bytes, err);
}

// `room` is what a whole row needs apart from its strings, and stays free.
static ALWAYS_INLINE char *write_cell(JsonRows *rows, char *out, const JsonColumn *column, uint32_t row,
                                      size_t room, size_t limit_bytes, Error *err) {
    const Vector *vector = &column->vector;
    if (vector->nulls && vector->nulls[row])
        return mempcpy(out, "null", 4);
    Value value;
    switch (column->form) {
    case FORM_INTEGER: return print_integer(out, load_i64(vector->layout, vector->values, row), 1);
    case FORM_DECIMAL:
        *out = '"';
        return mempcpy(print_small_decimal(out + 1, load_i64(vector->layout, vector->values, row),
                                           (uint32_t)vector->type->scale),
                       "\"", 1);
    case FORM_DATE:
        *out = '"';
        return mempcpy(print_date(out + 1, (int32_t)load_i64(vector->layout, vector->values, row)), "\"", 1);
    case FORM_VARCHAR: {
        Text text = str_text((const Str *)vector->values + row);
        TRY(out = make_room(rows, out, room + string_room(text.size), limit_bytes, err));
        return write_padded_string(out, text);
    }
    case FORM_ANY:
        flat_load(vector, row, &value);
        TRY(vector->layout != LAYOUT_STR ||
            (out = make_room(rows, out, room + value_room(vector->type, value.text), limit_bytes, err)));
        return write_value(rows, out, vector->type, &value);
    }
    UNREACHABLE();
}

static bool append_rows(JsonRows *rows, const Page *page, const JsonColumn *columns, uint32_t *row,
                        size_t limit_bytes, Error *err) {
    const Text *keys = rows->keys.count ? rows->keys.items : NULL;
    uint32_t column_count = page->column_count;
    size_t room = SMALL_VALUE_BYTES * ((size_t)column_count + 1);
    FOR_EACH (key, rows->keys)
        room += key.size;
    for (uint32_t at = *row; at < page->row_count && rows->size_bytes < limit_bytes; *row = ++at) {
        char *out = rows->size_bytes + room <= rows->block->size_bytes
                        ? (char *)rows->block->data + rows->size_bytes
                        : grow(rows, rows->size_bytes, room, limit_bytes, err);
        TRY(out);
        if (!keys && rows->size_bytes)
            *out++ = ',';
        *out++ = keys ? '{' : '[';
        for (uint32_t column = 0; column < column_count; column++) {
            if (keys)
                out = copy_padded(out, keys[column]);
            TRY(out = write_cell(rows, out, &columns[column], at, room, limit_bytes, err));
            *out++ = ',';
        }
        out -= column_count > 0;
        memcpy(out, keys ? "}\n" : "]", 2);
        rows->size_bytes = (size_t)(out + (keys ? 2 : 1) - (char *)rows->block->data);
    }
    return true;
}

bool json_rows_append(JsonRows *rows, const Page *page, uint32_t *row, size_t limit_bytes, Error *err) {
    Arena *arena = arena_create(arena_budget(rows->arena));
    JsonColumn *columns = ARENA_RAW(arena, JsonColumn, page->column_count);
    for (uint32_t column = 0; column < page->column_count; column++)
        columns[column] = (JsonColumn){form_of(rows, page->columns[column]), *page->columns[column]};
    rows->scratch.arena = rows->arena;
    bool appended = append_rows(rows, page, columns, row, limit_bytes, err);
    arena_destroy(arena);
    return appended;
}
