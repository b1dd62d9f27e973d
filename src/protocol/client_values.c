// protocol/client_values.c: the values in a result's rows, from their JSON.
#include "protocol/client.h"

#include "base/base64.h"
#include "type/addresses.h"
#include "type/datetime.h"
#include "type/nested.h"
#include "type/number_text.h"
#include "vector/flat.h"

bool client_reads_type(const Type *type) {
    FOR_EACH (field, type->fields)
        TRY(client_reads_type(field.type));
    return type->kind <= TYPE_ROW && !(type->kind == TYPE_MAP && type_is_nested(type_field(type, 0)));
}

// From a number, a word, or a string's value, which is in `arena` if it is to last.
static bool read_scalar(Text text, const Type *type, Arena *arena, Value *out, Error *err) {
    int64_t integer;
    switch (type->kind) {
    case TYPE_BOOLEAN:
        out->integer = text_is_word(text, "true");
        return out->integer || text_is_word(text, "false");
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
        TRY(parse_integer(text, 10, &integer));
        out->integer = integer;
        return integer >= type_min_value(type) && integer <= type_max_value(type);
    case TYPE_REAL:
    case TYPE_DOUBLE: return parse_float(text, type->layout, &out->number);
    case TYPE_DECIMAL: return parse_decimal(text, type, &out->integer);
    case TYPE_CHAR: out->text = text_without_padding(text); return true;
    case TYPE_VARCHAR:
    case TYPE_JSON: out->text = text; return true;
    case TYPE_VARBINARY: {
        char *bytes = arena_alloc_raw(arena, text.size), *end = base64_decode(bytes, text, BASE64_STANDARD);
        out->text = (Text){bytes, end ? (size_t)(end - bytes) : 0};
        return end;
    }
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIME_TZ:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ: return datetime_parse(type, text, ZONE_UTC, &out->integer);
    case TYPE_INTERVAL_DAY: return interval_literal(text, false, "day", "second", out, err);
    case TYPE_INTERVAL_YEAR: return interval_literal(text, false, "year", "month", out, err);
    case TYPE_UUID: return uuid_parse(text, &out->integer);
    case TYPE_IPADDRESS: return ipaddress_parse(text, &out->integer);
    default: return false;
    }
}

static bool fail_value(const Type *type, Text text, Error *err) {
    enum { SHOWN_CHARACTERS = 60 };
    Text shown = utf8_prefix(text, SHOWN_CHARACTERS);
    return fail_with(err, type_is_exact(type) ? ERR_NUMERIC_VALUE_OUT_OF_RANGE : ERR_REMOTE_TASK_ERROR,
                     "The value %.*s of the result is no %s", (int)shown.size, shown.data, type->name);
}

static bool read_token(JsonToken token, const Type *type, Arena *arena, Value *out, Error *err);

// A row may be an array or an object.
static bool read_nested(JsonScanner *in, JsonKind container, const Type *type, Arena *arena, Value *out,
                        Error *err) {
    LIST(Value) keys = {0}, values = {0};
    bool is_map = type->kind == TYPE_MAP;
    if (type->kind != TYPE_ROW && is_map != (container == JSON_KIND_OBJECT))
        return fail_value(type, text_of("[...]"), err);
    for (JsonToken key; json_scan_child(in, container, &key);) {
        uint32_t field = type->kind == TYPE_ROW ? values.count : is_map;
        Value value;
        TRY(field < type->fields.count || fail_value(type, text_of("[...]"), err));
        if (is_map) {
            TRY(read_token(key, type_field(type, 0), arena, &value, err));
            LIST_PUSH(arena, &keys, value);
        }
        TRY(client_read_value(in, type_field(type, field), arena, &value, err) &&
            arena_check_growth(arena, err));
        LIST_PUSH(arena, &values, value);
    }
    if (in->fault || (type->kind == TYPE_ROW && values.count != type->fields.count))
        return fail_value(type, text_of("[...]"), err);
    return is_map ? pack_map(arena, type, keys.items, values.items, keys.count, &out->text, err)
           : type->kind == TYPE_ROW ? pack_row(arena, type, values.items, &out->text, err)
                                    : pack_array(arena, type, values.items, values.count, &out->text, err);
}

static bool read_token(JsonToken token, const Type *type, Arena *arena, Value *out, Error *err) {
    Text text = token.text;
    *out = (Value){.is_null = token.kind == JSON_KIND_NULL};
    if (out->is_null)
        return true;
    if (token.kind == JSON_KIND_NONE || json_is_container(token))
        return fail_value(type, text_of("[...]"), err);
    if (token.has_escapes || type->layout == LAYOUT_STR) {
        char *copy = arena_try_alloc(arena, text.size + 1, err);
        TRY(copy);
        text = token.has_escapes ? (Text){copy, json_token_unescape(token, copy)}
                                 : (Text){memcpy(copy, text.data, text.size), text.size};
    }
    if (type_is_nested(type)) { // Presto sends one as a string of its JSON
        JsonScanner inner = json_scanner_of(text);
        JsonToken first = json_scan_token(&inner);
        if (json_is_container(first))
            return read_nested(&inner, first.kind, type, arena, out, err);
    }
    return read_scalar(text, type, arena, out, err) || fail_value(type, text, err);
}

bool client_read_value(JsonScanner *in, const Type *type, Arena *arena, Value *out, Error *err) {
    JsonToken token = json_scan_token(in);
    *out = (Value){0};
    if (json_is_container(token) && type->kind == TYPE_VARCHAR) {
        json_skip_children(in, token.kind);
        token = json_token_of((Text){token.text.data, (size_t)(in->at - token.text.data)});
    }
    return json_is_container(token) && type_is_nested(type)
               ? read_nested(in, token.kind, type, arena, out, err)
               : read_token(token, type, arena, out, err);
}

bool client_fail_row(Error *err) {
    return fail_with(err, ERR_REMOTE_TASK_ERROR, "A row has other columns than were asked for");
}

bool client_read_rows(ClientStatement *statement, bool waits, Page *page, Arena *arena, Error *err) {
    JsonScanner *in = &statement->rows;
    for (bool found; page->row_count < PAGE_ROWS; page->row_count++) {
        TRY(client_next_row(statement, waits && !page->row_count, &found, err));
        if (!found)
            break;
        for (uint32_t i = 0; i < page->column_count; i++) {
            Value value = {0};
            TRY(json_scan_element(in) ? client_read_value(in, page->columns[i]->type, arena, &value, err)
                                      : client_fail_row(err));
            flat_store(arena, page->columns[i], page->row_count, &value);
        }
        if (!page->column_count && json_scan_element(in))
            json_skip_value(in);
        TRY(!json_scan_element(in) || client_fail_row(err));
    }
    return true;
}
