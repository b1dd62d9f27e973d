// type/value.c: comparing and showing single values.
#include "type/value.h"

#include "base/utf8.h"
#include "type/nested.h"
#include "type/plain_text.h"

#include <arpa/inet.h>
#include <math.h>

// As if the shorter one went on with spaces.
static int compare_padded(Text a, Text b) {
    if (a.size < b.size)
        return -compare_padded(b, a);
    int order = text_compare((Text){a.data, b.size}, b);
    for (size_t i = b.size; order == 0 && i < a.size; i++)
        order = (uint8_t)a.data[i] - ' ';
    return order;
}

static int compare_nested(const Type *type, Text a, Text b) {
    Parts left = parts_of(type, a), right = parts_of(type, b);
    for (uint32_t i = 0; i < MIN(left.count, right.count); i++) {
        Value first = parts_get(&left, i), second = parts_get(&right, i);
        int order = first.is_null || second.is_null ? first.is_null - second.is_null
                                                    : value_compare(parts_type(&left, i), first, second);
        if (order)
            return order;
    }
    return (left.count > right.count) - (left.count < right.count);
}

int value_compare(const Type *type, Value a, Value b) {
    if (layout_is_integer(type->layout))
        return (value_ordinal(type, a) > value_ordinal(type, b)) -
               (value_ordinal(type, a) < value_ordinal(type, b));
    if (type_is_nested(type))
        return compare_nested(type, a.text, b.text);
    if (type->layout == LAYOUT_STR)
        return type->kind == TYPE_CHAR ? compare_padded(a.text, b.text) : text_compare(a.text, b.text);
    if (isunordered(a.number, b.number))
        return !!isnan(a.number) - !!isnan(b.number);
    return (a.number > b.number) - (a.number < b.number);
}

static void format_char(TextBuffer *out, const Type *type, Text text) {
    size_t padding = spaces_to_fill(text, type->precision);
    buffer_append(out, text);
    memset(buffer_reserve(out, padding), ' ', padding);
    buffer_commit(out, padding);
}

static void format_hexadecimal(TextBuffer *out, Text bytes) {
    char *at = buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *at++ = "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    buffer_commit(out, 2 * bytes.size);
}

int128 value_from_octets(const uint8_t octets[16]) {
    uint128 bits = 0;
    for (size_t i = 0; i < 16; i++)
        bits = bits << 8 | octets[i];
    return (int128)bits ^ INT128_MIN;
}

void value_to_octets(int128 value, uint8_t octets[16]) {
    for (size_t i = 0; i < 16; i++)
        octets[i] = (uint8_t)((value ^ INT128_MIN) >> 8 * (15 - i));
}

static void format_uuid(TextBuffer *out, int128 value) {
    static const uint8_t groups[] = {0, 4, 6, 8, 10, 16};
    uint8_t octets[16];
    value_to_octets(value, octets);
    for (size_t i = 0; i + 1 < COUNT_OF(groups); i++) {
        buffer_puts(out, i ? "-" : "");
        format_hexadecimal(out,
                           (Text){(const char *)octets + groups[i], (size_t)(groups[i + 1] - groups[i])});
    }
}

static void format_address(TextBuffer *out, int128 value) {
    struct in6_addr address;
    char text[INET6_ADDRSTRLEN];
    value_to_octets(value, address.s6_addr);
    if (IN6_IS_ADDR_V4COMPAT(&address) && address.s6_addr16[6]) { // which the C library would show with dots
        buffer_printf(out, "::%x:%x", ntohs(address.s6_addr16[6]), ntohs(address.s6_addr16[7]));
        return;
    }
    buffer_puts(out, IN6_IS_ADDR_V4MAPPED(&address)
                         ? inet_ntop(AF_INET, address.s6_addr + 12, text, sizeof text)
                         : inet_ntop(AF_INET6, &address, text, sizeof text));
}

// These stop once `out` has reached `end`.
static void format_up_to(TextBuffer *out, const Type *type, Value value, size_t end);

static void format_part(TextBuffer *out, const Parts *parts, uint32_t index, size_t end) {
    Value value = parts_get(parts, index);
    format_up_to(out, value.is_null ? &type_unknown : parts_type(parts, index), value, end);
}

static void format_nested(TextBuffer *out, const Type *type, Text packed, size_t end) {
    Parts parts = parts_of(type, packed);
    uint32_t count = type->kind == TYPE_MAP ? parts.count / 2 : parts.count;
    buffer_puts(out, type->kind == TYPE_ARRAY ? "[" : "{");
    for (uint32_t i = 0; i < count && out->size < end; i++) {
        buffer_puts(out, i ? ", " : "");
        if (type->kind == TYPE_ROW && type->fields.items[i].name)
            buffer_printf(out, "%s=", type->fields.items[i].name);
        format_part(out, &parts, i, end);
        if (type->kind == TYPE_MAP) {
            buffer_puts(out, "=");
            format_part(out, &parts, count + i, end);
        }
    }
    buffer_puts(out, type->kind == TYPE_ARRAY ? "]" : "}");
}

size_t spaces_to_fill(Text text, int32_t length) {
    size_t used = utf8_length(text);
    return (size_t)length - MIN(used, (size_t)length);
}

static void format_up_to(TextBuffer *out, const Type *type, Value value, size_t end) {
    if (type->layout == LAYOUT_STR && !type_is_nested(type))
        value.text.size = MIN(value.text.size, end - MIN(end, out->size));
    switch (type->kind) {
    case TYPE_FUNCTION:
    case TYPE_UNKNOWN: buffer_puts(out, "NULL"); break;
    case TYPE_BOOLEAN:
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
    case TYPE_DECIMAL:
    case TYPE_REAL:
    case TYPE_DOUBLE: {
        char *start = buffer_reserve(out, NUMBER_TEXT_BYTES);
        buffer_commit(out, (size_t)(plain_print(start, type, &value) - start));
        break;
    }
    case TYPE_JSON:
    case TYPE_VARCHAR: buffer_append(out, value.text); break;
    case TYPE_CHAR: format_char(out, type, value.text); break;
    case TYPE_UUID: format_uuid(out, value.integer); break;
    case TYPE_IPADDRESS: format_address(out, value.integer); break;
    case TYPE_ARRAY:
    case TYPE_MAP:
    case TYPE_ROW: format_nested(out, type, value.text, end); break;
    case TYPE_HYPERLOGLOG:
    case TYPE_P4HYPERLOGLOG:
    case TYPE_SETDIGEST:
    case TYPE_TDIGEST:
    case TYPE_QDIGEST:
    case TYPE_VARBINARY: format_hexadecimal(out, value.text); break;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIME_TZ:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ:
    case TYPE_INTERVAL_DAY:
    case TYPE_INTERVAL_YEAR: datetime_format(out, type, value.integer); break;
    }
}

void value_format(TextBuffer *out, const Type *type, Value value) {
    format_up_to(out, type, value, SIZE_MAX);
}

void value_format_within(TextBuffer *out, const Type *type, Value value, size_t most_bytes) {
    size_t end = out->size + most_bytes;
    format_up_to(out, type, value, end + 1);
    if (out->size <= end)
        return;
    out->size = utf8_previous(buffer_text(out), end + 1);
    buffer_puts(out, "...");
}

const char *value_quote(Arena *arena, const Type *type, Value value) {
    enum { QUOTED_BYTES = 200 };
    TextBuffer text = {.arena = arena};
    value_format_within(&text, type, value, QUOTED_BYTES);
    return buffer_string(&text);
}

Value value_copy(Arena *arena, const Type *type, Value value) {
    if (!value.is_null && type->layout == LAYOUT_STR)
        value.text.data = text_to_string(arena, value.text);
    return value;
}
