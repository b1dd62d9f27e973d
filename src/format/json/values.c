// format/json/values.c: JSON to values of any type. Unlike a cast, it loses no key and rounds no number.
#include "format/json/json.h"

#include "base/utf8.h"
#include "function/json/tree.h"
#include "type/value_set.h"

bool json_fail_new_key(Text key, Error *err) {
    return fail_with(
        err, ERR_HIVE_BAD_DATA,
        "the key '%.*s' was not in the sample. Set sample_size => 'all', or ignore_new_keys => true",
        SHOWN(key));
}

static Value *stack_at(const JsonValues *values, size_t position) {
    return (Value *)values->stack->data + position;
}

// The place for the next value.
static ALWAYS_INLINE Value *push(JsonValues *values) {
    size_t size_bytes = (values->stack_count + 1) * sizeof(Value);
    TRY(LIKELY(size_bytes <= values->stack->size_bytes) ||
        block_grow(values->stack, arena_budget(values->arena), size_bytes, values->err));
    return stack_at(values, values->stack_count++);
}

// The usual scalars, which no spelling changes: plain strings, and integers of up to eight digits.
static ALWAYS_INLINE bool read_usual(JsonScanner *in, const Type *type, Value *out) {
    int first = json_scan_peek(in);
    if (first == '"' && type->kind == TYPE_VARCHAR && type->precision == UNBOUNDED_LENGTH) {
        const char *start = in->at + 1, *stop = json_find_special(start, in->end, false);
        TRY(stop < in->end && *stop == '"');
        out->text = (Text){start, (size_t)(stop - start)};
        in->at = stop + 1;
    } else {
        TRY(ascii_is_digit(first) && (type->kind == TYPE_BIGINT || type->kind == TYPE_INTEGER));
        uint64_t word = load_digits(in->at), others = non_digits(word);
        uint32_t count = others ? (uint32_t)__builtin_ctzll(others) / 8 : 8;
        char next = in->at[count];
        TRY(next == ',' || next == ']' || next == '}');
        out->integer = eight_digits(word << (64 - 8 * count));
        in->at += count;
    }
    out->is_null = false;
    return true;
}

static ALWAYS_INLINE bool push_next(JsonValues *values, JsonScanner *in, const Type *type) {
    Value *place = push(values), value;
    TRY(place);
    if (read_usual(in, type, place))
        return true;
    JsonScanner inner = *in; // so that the caller's can stay in registers
    TRY(json_read_value(values, &inner, type, &value));
    *in = inner;
    *stack_at(values, values->stack_count - 1) = value; // the stack may have moved
    return true;
}

static bool read_scalar(JsonValues *values, JsonToken token, const Type *type, Value *out) {
    Text text;
    if (type->kind == TYPE_VARCHAR && type->precision == UNBOUNDED_LENGTH) {
        *out = (Value){.text = token.text};
        return !token.has_escapes || json_token_value(values->arena, token, &out->text, values->err);
    }
    return json_token_value(values->arena, token, &text, values->err) &&
           spelling_read(values->spelling, type, text, values->arena, out, values->err);
}

static bool fail_repeated(const JsonValues *values, JsonToken key) {
    return fail_with(values->err, ERR_HIVE_BAD_DATA,
                     "an object has the key '%.*s' twice. Name the type json in types", SHOWN(key.text));
}

static bool read_array(JsonValues *values, JsonScanner *in, const Type *type, size_t base, Text *out) {
    JsonScanner local = *in;
    for (const Type *element = type_field(type, 0); json_scan_element(&local);)
        TRY(push_next(values, &local, element));
    *in = local;
    return pack_array(values->arena, type, stack_at(values, base), values->stack_count - base, out,
                      values->err);
}

static bool read_map(JsonValues *values, JsonScanner *in, const Type *type, size_t base, Text *out) {
    ValueSet keys = value_set_new(values->arena, type_field(type, 0));
    for (JsonToken name; json_scan_member(in, &name);) {
        Value key;
        uint32_t count = keys.count, number;
        TRY(read_scalar(values, name, keys.type, &key) && value_set_add(&keys, &key, &number, values->err) &&
            (number == count || fail_repeated(values, name)) && push_next(values, in, type_field(type, 1)));
    }
    return pack_map(values->arena, type, keys.items, stack_at(values, base), keys.count, out, values->err);
}

static bool read_row(JsonValues *values, JsonScanner *in, const Type *type, size_t base, Text *out) {
    for (uint32_t i = 0; i < type->fields.count; i++) {
        TRY(push(values));
        *stack_at(values, base + i) = (Value){.is_null = true};
    }
    uint32_t likely = 0;
    for (JsonToken token; json_scan_member(in, &token);) {
        Text key = token.text;
        TRY(!token.has_escapes || json_token_value(values->arena, token, &key, values->err));
        int64_t field = json_find_field(values->arena, type, key, likely);
        if (field < 0) {
            TRY(values->file->ignores_new_keys || values->spelling->is_declared ||
                json_fail_new_key(key, values->err));
            json_skip_value(in);
            continue;
        }
        const Type *field_type = type_field(type, (uint32_t)field);
        Value value;
        TRY((stack_at(values, base + (size_t)field)->is_null || values->file->is_hive ||
             fail_repeated(values, token)) &&
            (read_usual(in, field_type, &value) || json_read_value(values, in, field_type, &value)));
        *stack_at(values, base + (size_t)field) = value;
        likely = (uint32_t)field + 1;
    }
    return pack_row(values->arena, type, stack_at(values, base), out, values->err);
}

// As it is written, but for the spaces between its tokens.
static bool read_compact(JsonValues *values, JsonScanner *in, JsonToken first, Text *out) {
    const char *start = first.text.data - (first.kind == JSON_KIND_STRING);
    if (json_is_container(first))
        json_skip_children(in, first.kind);
    char *text = arena_try_alloc(values->arena, (size_t)(in->at - start), values->err);
    TRY(text);
    *out = (Text){text, 0};
    bool in_string = false;
    for (const char *at = start; at < in->at; at++) {
        if (*at == '\\')
            text[out->size++] = *at++;
        else
            in_string ^= *at == '"';
        text[out->size] = *at;
        out->size += in_string || !json_is_space(*at);
    }
    return true;
}

bool json_read_value(JsonValues *values, JsonScanner *in, const Type *type, Value *out) {
    JsonToken token = json_scan_token(in);
    *out = (Value){.is_null = token.kind == JSON_KIND_NULL};
    if (out->is_null)
        return true;
    if (type->kind == TYPE_JSON)
        return read_compact(values, in, token, &out->text);
    if (!json_is_container(token) && !type_is_nested(type))
        return read_scalar(values, token, type, out);
    if (token.kind != (type->kind == TYPE_ARRAY ? JSON_KIND_ARRAY : JSON_KIND_OBJECT) ||
        !type_is_nested(type)) {
        Text text;
        TRY(read_compact(values, in, token, &text));
        return type->kind == TYPE_VARCHAR
                   ? spelling_read(values->spelling, type, text, values->arena, out, values->err)
                   : spelling_fail(values->spelling, type, text, values->err);
    }
    size_t base = values->stack_count;
    TRY((type->kind == TYPE_ARRAY ? read_array
         : type->kind == TYPE_MAP ? read_map
                                  : read_row)(values, in, type, base, &out->text));
    values->stack_count = base;
    return true;
}
