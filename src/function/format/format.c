// function/format/format.c: the function format(): reading its specifiers, and what all of them share.
#include "function/format/format.h"

#include <utf8proc.h>

typedef struct Template {
    Specifier *specifiers;
    size_t count;
    Text tail;
    TextBuffer scratch;
} Template;

// Too many digits give a size beyond INT32_MAX.
static bool scan_size(Scanner *in, int64_t *out) {
    TRY(ascii_is_digit(scan_peek(in)));
    for (*out = 0; ascii_is_digit(scan_peek(in)); in->at++)
        *out = *out > INT32_MAX ? *out : *out * 10 + (*in->at - '0');
    return true;
}

static uint32_t flags_allowed(char conversion) {
    enum { SIGNED = FLAG_LEFT | FLAG_PLUS | FLAG_SPACE | FLAG_ZEROS };
    switch (conversion) {
    case 'd':
    case 'g': return SIGNED | FLAG_GROUPS | FLAG_BRACKETS;
    case 'f': return SIGNED | FLAG_GROUPS | FLAG_BRACKETS | FLAG_ALTERNATE;
    case 'e': return SIGNED | FLAG_BRACKETS | FLAG_ALTERNATE;
    case 'a': return SIGNED | FLAG_ALTERNATE;
    case 'o':
    case 'x': return FLAG_LEFT | FLAG_ZEROS | FLAG_ALTERNATE;
    default: return FLAG_LEFT;
    }
}

// What is wrong with it, or NULL.
static const char *specifier_fault(const Specifier *specifier) {
    uint32_t flags = specifier->flags;
    char conversion = specifier->conversion;
    if (flags & ~(flags_allowed(conversion) | (specifier->argument ? FLAG_PREVIOUS : 0)))
        return "has a flag that its conversion does not take";
    if (((flags & FLAG_PLUS) && (flags & FLAG_SPACE)) || ((flags & FLAG_LEFT) && (flags & FLAG_ZEROS)))
        return "has flags that contradict each other";
    if ((flags & (FLAG_LEFT | FLAG_ZEROS)) && specifier->width < 0)
        return "needs a width";
    if (specifier->width > (conversion == 'n' ? -1 : INT32_MAX))
        return "cannot have that width";
    if (specifier->precision > (strchr("bhsefga", conversion) ? INT32_MAX : -1))
        return "cannot have that precision";
    return NULL;
}

// After the `%`. `*index` stays as it is unless one is given.
static bool scan_specifier(Scanner *in, Specifier *out, int64_t *index) {
    static const char flags[] = "-#+ 0,(<";
    Scanner ahead = *in;
    int64_t number;
    if (scan_size(&ahead, &number) && scan_char(&ahead, '$')) {
        *index = number;
        *in = ahead;
    }
    for (const char *flag; scan_peek(in) > 0 && (flag = strchr(flags, *in->at)); in->at++) {
        TRY(!(out->flags & 1u << (flag - flags)));
        out->flags |= 1u << (flag - flags);
    }
    scan_size(in, &out->width);
    TRY((!scan_char(in, '.') || scan_size(in, &out->precision)) && scan_peek(in) > 0);
    char letter = *in->at++;
    TRY(strchr("bBhHsScCdoxXeEfgGaAtT%n", letter));
    out->is_upper = letter >= 'A' && letter <= 'Z';
    out->conversion = (char)(letter | 0x20);
    if (out->conversion != 't')
        return true;
    TRY(!scan_done(in));
    out->field = *in->at++;
    return is_time_field(out->field);
}

static bool fail_specifier(Call *call, const Specifier *specifier, const char *fault, const char *detail) {
    return fail_argument(call, "Invalid format string: '%.*s' %s%s", QUOTED(specifier->source), fault,
                         detail);
}

static void *compile(Call *call, Arena *arena, Text text, Text option UNUSED) {
    Template *template = ARENA_NEW(arena, Template);
    size_t most = 0;
    for (size_t at = 0; at < text.size; at++)
        most += text.data[at] == '%';
    TRY(template->specifiers = arena_try_alloc(arena, most * sizeof(Specifier), call->err));
    Scanner in = scanner_of(text);
    int64_t ordinary = 0, previous = 0;
    for (const char *start; (start = memchr(in.at, '%', scan_rest(&in).size));) {
        Specifier *specifier = &template->specifiers[template->count++];
        *specifier = (Specifier){{in.at, (size_t)(start - in.at)}, .width = -1, .precision = -1};
        in.at = start + 1;
        int64_t index = -1;
        const char *fault =
            scan_specifier(&in, specifier, &index) && index != 0 ? NULL : "is not a specifier";
        specifier->source = (Text){start, (size_t)(in.at - start)};
        if (!fault && !strchr("%n", specifier->conversion)) {
            previous = specifier->flags & FLAG_PREVIOUS ? previous : index > 0 ? index : ++ordinary;
            fault = previous > 0 && previous < call->function->argument_count ? NULL : "has no argument";
            specifier->argument = (uint32_t)previous;
        }
        fault = fault ? fault : specifier_fault(specifier);
        TRY(!fault || fail_specifier(call, specifier, fault, ""));
    }
    template->tail = scan_rest(&in);
    template->scratch.arena = arena;
    return template;
}

bool writer_insert(StrWriter *out, size_t at, int64_t count, char byte) {
    if (count <= 0)
        return true;
    TRY(writer_reserve(out, (size_t)count));
    memmove(out->data + at + count, out->data + at, out->size - at);
    memset(out->data + at, byte, (size_t)count);
    out->size += (size_t)count;
    return true;
}

// Java counts in UTF-16, where a character of four bytes is two.
static int64_t units_of(char byte) { return !utf8_is_continuation(byte) + ((uint8_t)byte >= 0xF0); }

// Half a character becomes a question mark.
static bool append_at_most(StrWriter *out, Text text, int64_t units) {
    if (units < 0)
        return writer_append(out, text);
    size_t size = 0;
    for (; size < text.size && units >= units_of(text.data[size]); size++)
        units -= units_of(text.data[size]);
    return writer_append(out, text_between(text, 0, size)) &&
           (size == text.size || units == 0 || writer_append(out, text_of("?")));
}

static bool capitalise(StrWriter *out, size_t start) {
    Text text = {out->data + start, out->size - start};
    if (utf8_is_ascii(text)) {
        for (char *at = out->data + start; at < out->data + out->size; at++)
            *at = (char)(ascii_is_letter(*at) ? *at & ~0x20 : *at);
        return true;
    }
    size_t end = out->size; // the capitals go after the text, and then take its place
    for (size_t at = 0; at < text.size;) {
        int32_t code = utf8_decode(text, &at);
        TRY(code == SHARP_S
                ? writer_append(out, text_of("SS"))
                : writer_append_code_point(out, code < 0 ? UNICODE_REPLACEMENT : utf8proc_toupper(code)));
    }
    memmove(out->data + start, out->data + end, out->size - end);
    out->size -= text.size;
    return true;
}

static bool convert(Call *call, StrWriter *out, const Specifier *specifier, Value value,
                    TextBuffer *scratch) {
    const Type *type = call->function->argument_types[specifier->argument];
    char conversion = specifier->conversion;
    scratch->size = 0;
    if (!specifier->argument)
        return writer_append(out, text_of(conversion == 'n' ? "\n" : "%"));
    if (conversion == 'b') {
        bool is_true = !value.is_null && (type->kind != TYPE_BOOLEAN || value.integer);
        return append_at_most(out, text_of(is_true ? "true" : "false"), specifier->precision);
    }
    if (value.is_null)
        return append_at_most(out, text_of("null"), specifier->precision);
    if (conversion == 's')
        return append_at_most(out, java_text(scratch, type, value), specifier->precision);
    if (conversion == 'h') {
        uint32_t hash = java_hash(scratch, type, value);
        scratch->size = 0;
        buffer_printf(scratch, "%x", hash);
        return append_at_most(out, buffer_text(scratch), specifier->precision);
    }
    if (type_is_integer(type) && (conversion == 'd' || conversion == 'o' || conversion == 'x'))
        return format_integer(out, specifier, (int64_t)value.integer);
    if ((type_is_float(type) || (type->kind == TYPE_DECIMAL && conversion != 'a')) &&
        strchr("efga", conversion))
        return format_fraction(out, specifier, type, value);
    if (conversion == 't' && format_time_field(scratch, specifier->field, type, value))
        return writer_append(out, buffer_text(scratch));
    return fail_specifier(call, specifier, "cannot show a value of type ", type->name);
}

static bool format(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    if (vector_is_null(args[0], row))
        return return_null(call);
    Template *template = call_compiled(call, compile, read_text(reader_of(args[0]), row), NO_OPTION);
    TRY(template);
    for (size_t i = 0; i < template->count; i++) {
        const Specifier *specifier = &template->specifiers[i];
        TRY(cancel_check(call->err) && writer_append(out, specifier->before));
        size_t start = out->size;
        TRY(convert(call, out, specifier, vector_get(args[specifier->argument], row), &template->scratch));
        TRY(!specifier->is_upper || capitalise(out, start));
        int64_t missing = specifier->width;
        for (size_t at = start; at < out->size && missing > 0; at++)
            missing -= units_of(out->data[at]);
        TRY(writer_insert(out, specifier->flags & FLAG_LEFT ? out->size : start, missing, ' '));
    }
    return writer_append(out, template->tail);
}
SCALAR_LOOP(format, text, 0, args, row)

static bool bind_format(Binding *binding) {
    if (binding->arguments[0]->kind != TYPE_VARCHAR)
        return fail_with(binding->err, ERR_TYPE_MISMATCH,
                         "Type of first argument to format() must be VARCHAR (actual: %s)",
                         binding->arguments[0]->name);
    for (uint32_t i = 1; i < binding->count; i++)
        if (binding->arguments[i]->kind == TYPE_VARBINARY || binding->arguments[i]->kind >= TYPE_ARRAY)
            return fail_with(binding->err, ERR_NOT_SUPPORTED, "Type not supported for formatting: %s",
                             binding->arguments[i]->name);
    return true;
}

const ScalarDef format_functions[] = {
    {"format(any...) -> varchar", format_loop, TAKES_NULLS | CAN_FAIL, bind_format,
     "Fills a string's specifiers, such as %s, %,d, %.2f and %tF, as java.util.Formatter does."},
    {0},
};
