// connector/database/dialect.c: names and constants as SQL.
#include "connector/database/dialect.h"

#include "base/utf8.h"
#include "type/plain_text.h"

#include <math.h>

const char *template_fill(Arena *arena, const char *template, const char *operand) {
    TRY(template && operand);
    TextBuffer out = {.arena = arena};
    for (const char *mark; (mark = strchr(template, '@')); template = mark + 1) {
        buffer_append(&out, (Text){template, (size_t)(mark - template)});
        buffer_puts(&out, operand);
    }
    buffer_puts(&out, template);
    return buffer_string(&out);
}

Form form_of_type(const SqlDialect *dialect, const Type *type) {
    Form form = {.value = "@", .equal = "@", .order = "@", .is_zoned = type->kind == TYPE_TIMESTAMP_TZ};
    switch (type->kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT: form.number = dialect->integer_number; return form;
    case TYPE_DECIMAL: form.number = "@"; return form;
    case TYPE_VARCHAR: form.like = "@"; return form;
    case TYPE_CHAR: // whether it is padded first decides where a tab goes
    case TYPE_UUID: form.order = NULL; return form;
    case TYPE_BOOLEAN:
    case TYPE_REAL:
    case TYPE_DOUBLE:
    case TYPE_VARBINARY:
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ: return form;
    default: return (Form){.value = "@"};
    }
}

static void append_doubling(TextBuffer *out, Text text, char quote, char other) {
    char *start = buffer_reserve(out, 2 * text.size + 2), *at = start;
    *at++ = quote;
    for (size_t i = 0; i < text.size; i++) {
        char byte = *at++ = text.data[i];
        if (byte == quote || byte == other)
            *at++ = byte;
    }
    *at++ = quote;
    buffer_commit(out, (size_t)(at - start));
}

void sql_append_quoted(TextBuffer *out, Text text, char quote) { append_doubling(out, text, quote, quote); }
void sql_append_escaped(TextBuffer *out, Text text) { append_doubling(out, text, '\'', '\\'); }

void sql_append_hex(TextBuffer *out, Text bytes) {
    char *digits = buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < 2 * bytes.size; i++)
        digits[i] = "0123456789abcdef"[(uint8_t)bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    buffer_commit(out, 2 * bytes.size);
}

const char *sql_name(const SqlDialect *dialect, Arena *arena, const char *name) {
    TextBuffer out = {.arena = arena};
    sql_append_quoted(&out, text_of(name), dialect->quote);
    return buffer_string(&out);
}

const char *sql_string(const SqlDialect *dialect, Arena *arena, const char *text) {
    TextBuffer out = {.arena = arena};
    dialect->append_text(&out, text_of(text));
    return buffer_string(&out);
}

const char *sql_list(NameList items, Arena *arena) {
    TextBuffer out = {.arena = arena};
    FOR_EACH (item, items)
        buffer_printf(&out, "%s%s", item_at ? ", " : "", item);
    return buffer_string(&out);
}

// The fraction has the digits that the value needs: a join's key may have more than its column's type.
void sql_append_moment(TextBuffer *out, const Type *type, int128 value) {
    Moment moment = moment_from_value(type, value);
    uint64_t seconds = (uint64_t)floor_modulo(moment.seconds, SECONDS_PER_DAY);
    char *start = buffer_reserve(out, NUMBER_TEXT_BYTES), *at = start;
    if (type->kind != TYPE_TIME)
        at = print_date(at, floor_divide(moment.seconds, SECONDS_PER_DAY));
    if (type->kind != TYPE_TIME && type->kind != TYPE_DATE)
        *at++ = ' ';
    if (type->kind != TYPE_DATE)
        at = print_pairs(at, seconds / 3600, seconds / 60 % 60, seconds % 60, ':');
    if (moment.picos) {
        *at++ = '.';
        for (at = print_digits(at, (uint64_t)moment.picos, TIME_MAX_PRECISION); at[-1] == '0';)
            at--;
    }
    buffer_commit(out, (size_t)(at - start));
}

static const char *moment_literal(const SqlDialect *dialect, TextBuffer *plain, const Type *type,
                                  int128 value, const Form *other) {
    Moment moment = moment_from_value(type, value);
    int32_t year = civil_from_days(floor_divide(moment.seconds, SECONDS_PER_DAY)).year;
    TRY(year >= 1 && year <= 9999 && (dialect->has_picoseconds || moment.picos % PICOS_PER_MICRO == 0));
    sql_append_moment(plain, type, value);
    return template_fill(plain->arena,
                         type->kind == TYPE_DATE   ? "DATE '@'"
                         : type->kind == TYPE_TIME ? "TIME '@'"
                         : other->is_zoned         ? dialect->instant
                                                   : "TIMESTAMP '@'",
                         buffer_string(plain));
}

const char *sql_literal(const SqlDialect *dialect, Arena *arena, const Type *type, Value value,
                        const Form *other) {
    TextBuffer plain = {.arena = arena};
    if (value.is_null)
        return "NULL";
    switch (type->kind) {
    case TYPE_BOOLEAN: return value.integer ? "true" : "false";
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
    case TYPE_DECIMAL:
    case TYPE_UUID:
        value_format(&plain, type, value);
        return template_fill(arena,
                             type_is_integer(type)     ? "@"
                             : type->kind == TYPE_UUID ? "UUID '@'"
                                                       : dialect->decimal,
                             buffer_string(&plain));
    case TYPE_REAL:
    case TYPE_DOUBLE:
        TRY(isfinite(value.number));
        buffer_commit(&plain, print_float_scientific(buffer_reserve(&plain, NUMBER_TEXT_BYTES), value.number,
                                                     LAYOUT_F64));
        return template_fill(arena, dialect->number, buffer_string(&plain));
    case TYPE_CHAR:
    case TYPE_VARCHAR:
        TRY((other->is_ascii_only ? utf8_is_ascii : utf8_is_valid)(value.text) &&
            !memchr(value.text.data, 0, value.text.size));
        buffer_puts(&plain, type->kind == TYPE_CHAR ? dialect->char_prefix : "");
        dialect->append_text(&plain, value.text);
        return buffer_string(&plain);
    case TYPE_VARBINARY:
        sql_append_hex(&plain, value.text);
        return template_fill(arena, dialect->bytes, buffer_string(&plain));
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP: return moment_literal(dialect, &plain, type, value.integer, other);
    default: return NULL;
    }
}
