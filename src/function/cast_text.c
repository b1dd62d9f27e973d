// function/cast_text.c: casts to and from varchar, char and varbinary.
#include "function/text/common.h"
#include "type/addresses.h"
#include "type/number_text.h"

static bool fail_cast(Call *call, Text text) {
    enum { SHOWN_CHARACTERS = 100 };
    Text shown = utf8_prefix(text, SHOWN_CHARACTERS);
    return fail_row(call, ERR_INVALID_CAST_ARGUMENT, "Cannot cast '%.*s%s' to %s", (int)shown.size,
                    shown.data, shown.size < text.size ? "..." : "", call->function->result->name);
}

// Keeps what was printed at the writer's start, unless the varchar is too short for it.
static bool keep_printed(Call *call, StrWriter *out, size_t size) {
    out->size = size;
    return size <= (size_t)call->function->result->precision || fail_cast(call, (Text){out->data, size});
}

static bool boolean_to_varchar(Call *call, StrWriter *out, bool value) {
    return writer_append(out, text_of(value ? "true" : "false")) && keep_printed(call, out, out->size);
}
SCALAR_LOOP_1(boolean_to_varchar, text, flag)

static bool exact_to_varchar(Call *call, StrWriter *out, int128 value) {
    char *room = writer_reserve(out, NUMBER_TEXT_BYTES);
    return room &&
           keep_printed(call, out, print_decimal(room, value, call->function->argument_types[0]->scale));
}
SCALAR_LOOP_1(exact_to_varchar, text, i128)

static bool float_to_varchar(Call *call, StrWriter *out, double number) {
    char *room = writer_reserve(out, NUMBER_TEXT_BYTES);
    return room &&
           keep_printed(call, out,
                        print_float_scientific(room, number, call->function->argument_types[0]->layout));
}
SCALAR_LOOP_1(float_to_varchar, text, f64)

static bool bind_printing(Binding *binding) {
    const Type *from = binding->arguments[0];
    char least[NUMBER_TEXT_BYTES];
    size_t longest = type_is_exact(from)   ? print_decimal(least, type_min_value(from), from->scale)
                     : type_is_float(from) ? strlen("-1.2345678901234567E-308")
                                           : strlen("false");
    if ((size_t)binding->result->precision < longest)
        binding->flags |= CAN_FAIL;
    return true;
}

static bool varchar_to_boolean(Call *call, bool *out, Text text) {
    *out = text_is_word(text, "true") || text_is_word(text, "t") || text_is_word(text, "1");
    return *out || text_is_word(text, "false") || text_is_word(text, "f") || text_is_word(text, "0") ||
           fail_cast(call, text);
}
SCALAR_LOOP_1(varchar_to_boolean, flag, text)

static bool varchar_to_integer(Call *call, int64_t *out, Text text) {
    const Type *to = call->function->result;
    return (parse_integer(text, 10, out) && *out >= type_min_value(to) && *out <= type_max_value(to)) ||
           fail_cast(call, text);
}
SCALAR_LOOP_1(varchar_to_integer, i64, text)

static bool varchar_to_decimal(Call *call, int128 *out, Text text) {
    return parse_decimal(text, call->function->result, out) || fail_cast(call, text);
}
SCALAR_LOOP_1(varchar_to_decimal, i128, text)

static bool varchar_to_float(Call *call, double *out, Text text) {
    return parse_float(text, call->function->result->layout, out) || fail_cast(call, text);
}
SCALAR_LOOP_1(varchar_to_float, f64, text)

static bool shorten_varchar(Call *call, StrWriter *out, Text text) {
    return writer_borrow(out, utf8_prefix(text, (size_t)call->function->result->precision));
}
SCALAR_LOOP_1(shorten_varchar, text, text)

static bool text_to_char(Call *call, StrWriter *out, Text text) {
    text = utf8_prefix(text, (size_t)call->function->result->precision);
    text = text_without_padding(text);
    return writer_borrow(out, text);
}
SCALAR_LOOP_1(text_to_char, text, text)

static bool char_to_varchar(Call *call, StrWriter *out, Text text) {
    int32_t length = MIN(call->function->argument_types[0]->precision, call->function->result->precision);
    size_t padding = spaces_to_fill(text, length);
    if (padding == 0)
        return writer_borrow(out, utf8_prefix(text, (size_t)length));
    char *room = writer_reserve(out, text.size + padding);
    TRY(room);
    memset(mempcpy(room, text.data, text.size), ' ', padding);
    out->size = text.size + padding;
    return true;
}
SCALAR_LOOP_1(char_to_varchar, text, text)

static bool varchar_to_uuid(Call *call, int128 *out, Text text) {
    return uuid_parse(text, out) || fail_cast(call, text);
}
SCALAR_LOOP_1(varchar_to_uuid, i128, text)

static bool varbinary_to_uuid(Call *call, int128 *out, Text bytes) {
    if (bytes.size != sizeof *out)
        return fail_with(call->err, ERR_INVALID_CAST_ARGUMENT, "A UUID has 16 bytes, not %zu", bytes.size);
    *out = value_from_octets((const uint8_t *)bytes.data);
    return true;
}
SCALAR_LOOP_1(varbinary_to_uuid, i128, text)

static bool octets_to_varbinary(Call *call UNUSED, StrWriter *out, int128 value) {
    uint8_t octets[sizeof value];
    value_to_octets(value, octets);
    return writer_append(out, (Text){(const char *)octets, sizeof octets});
}
SCALAR_LOOP_1(octets_to_varbinary, text, i128)

static bool octets_to_varchar(Call *call, StrWriter *out, int128 value) {
    TextBuffer *text = call_buffer(call);
    value_format(text, call->function->argument_types[0], (Value){.integer = value});
    return writer_append(out, buffer_text(text));
}
SCALAR_LOOP_1(octets_to_varchar, text, i128)

static bool bind_unbounded(Binding *binding) {
    return binding->result->precision == UNBOUNDED_LENGTH ||
           fail_with(binding->err, ERR_TYPE_MISMATCH, "Cannot cast %s to %s", binding->arguments[0]->name,
                     binding->result->name);
}

const CastDef text_casts[] = {
    {KIND(BOOLEAN), KIND(VARCHAR), boolean_to_varchar_loop, 0, bind_printing},
    {EXACT_KINDS, KIND(VARCHAR), exact_to_varchar_loop, 0, bind_printing},
    {FLOAT_KINDS, KIND(VARCHAR), float_to_varchar_loop, 0, bind_printing},
    {KIND(VARCHAR), KIND(BOOLEAN), varchar_to_boolean_loop, CAN_FAIL},
    {KIND(VARCHAR), KIND(DECIMAL), varchar_to_decimal_loop, CAN_FAIL},
    {KIND(VARCHAR), INTEGER_KINDS, varchar_to_integer_loop, CAN_FAIL},
    {KIND(VARCHAR), FLOAT_KINDS, varchar_to_float_loop, CAN_FAIL},
    {KIND(VARCHAR), KIND(VARCHAR), shorten_varchar_loop},
    {KIND(VARCHAR), KIND(VARBINARY), share_values_loop, OWN_VALUES},
    {KIND(VARCHAR) | KIND(CHAR), KIND(CHAR), text_to_char_loop},
    {KIND(CHAR), KIND(VARCHAR), char_to_varchar_loop},
    {KIND(VARCHAR), KIND(UUID), varchar_to_uuid_loop, CAN_FAIL},
    {KIND(VARBINARY), KIND(UUID), varbinary_to_uuid_loop, CAN_FAIL},
    {KIND(UUID) | KIND(IPADDRESS), KIND(VARBINARY), octets_to_varbinary_loop},
    {KIND(UUID) | KIND(IPADDRESS), KIND(VARCHAR), octets_to_varchar_loop, 0, bind_unbounded},
    {0},
};
