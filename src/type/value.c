// type/value.c: comparing and showing single values.
#include "type/value.h"

#include "base/utf8.h"
#include "type/datetime.h"
#include "type/number_text.h"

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

int value_compare(const Type *type, Value a, Value b) {
    if (layout_is_integer(type->layout))
        return (a.integer > b.integer) - (a.integer < b.integer);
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

size_t spaces_to_fill(Text text, int32_t length) {
    size_t used = utf8_length(text);
    return (size_t)length - MIN(used, (size_t)length);
}

void value_format(TextBuffer *out, const Type *type, Value value) {
    switch (type->kind) {
    case TYPE_UNKNOWN: buffer_puts(out, "NULL"); break;
    case TYPE_BOOLEAN: buffer_puts(out, value.integer ? "true" : "false"); break;
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
    case TYPE_DECIMAL:
        buffer_commit(out, print_decimal(buffer_reserve(out, NUMBER_TEXT_BYTES), value.integer, type->scale));
        break;
    case TYPE_REAL:
    case TYPE_DOUBLE:
        buffer_commit(out, print_float(buffer_reserve(out, NUMBER_TEXT_BYTES), value.number, type->layout));
        break;
    case TYPE_VARCHAR: buffer_append(out, value.text); break;
    case TYPE_CHAR: format_char(out, type, value.text); break;
    case TYPE_VARBINARY: format_hexadecimal(out, value.text); break;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ:
    case TYPE_INTERVAL_DAY:
    case TYPE_INTERVAL_YEAR: datetime_format(out, type, value.integer); break;
    }
}
