// function/cast_text.c: casts among varchar, char and varbinary, and between varchar and numbers or booleans.
#include "base/utf8.h"
#include "function/adapter.h"
#include "type/number_text.h"

#include <strings.h>

static bool fail_cast(Call *call, Text text) {
    enum { SHOWN_CHARACTERS = 100 };
    Text shown = utf8_prefix(text, SHOWN_CHARACTERS);
    return fail_with(call->err, ERR_INVALID_CAST_ARGUMENT, "Cannot cast '%.*s%s' to %s", (int)shown.size,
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

static bool is_word(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static bool varchar_to_boolean(Call *call, bool *out, Text text) {
    *out = is_word(text, "true") || is_word(text, "t") || is_word(text, "1");
    return *out || is_word(text, "false") || is_word(text, "f") || is_word(text, "0") ||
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
    while (text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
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
    {0},
};
