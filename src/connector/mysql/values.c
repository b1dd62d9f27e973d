// connector/mysql/values.c: fetched cells as the engine's values, and its rows as text to load.
#include "connector/mysql/internal.h"

#include "base/utf8.h"
#include "type/plain_text.h"
#include "vector/flat.h"

#include <math.h>

#define AS_TEXT ". jdbc-types-mapped-to-varchar reads a type as text"

static bool fail_type(const Database *database, const Type *type, Error *err) {
    return database_fail(database, err, "it has sent a value that is no %s", type->name);
}

// The date of all zeros is null. One with only some of them, or a time beyond a day, has no equal here.
static bool decode_moment(const Database *database, const MYSQL_TIME *time, bool is_time, const Type *type,
                          Value *out, Error *err) {
    uint32_t hours = time->hour + (is_time ? 24 * time->day : 0);
    Moment moment = {hours * INT64_C(3600) + time->minute * INT64_C(60) + time->second,
                     (int64_t)time->second_part * PICOS_PER_MICRO, ZONE_UTC};
    if (type->kind < TYPE_DATE || type->kind > TYPE_TIMESTAMP_TZ || is_time != (type->kind == TYPE_TIME))
        return fail_type(database, type, err);
    if (is_time && (time->neg || hours >= 24))
        return database_fail(database, err, "the time %s%u:%02u:%02u is no time of day" AS_TEXT,
                             time->neg ? "-" : "", hours, time->minute, time->second);
    if (!is_time &&
        (out->is_null = !time->year && !time->month && !time->day && !moment.seconds && !moment.picos))
        return true;
    if (!is_time && !civil_is_valid(time->year, time->month, time->day))
        return database_fail(database, err, "%04u-%02u-%02u is no date" AS_TEXT, time->year, time->month,
                             time->day);
    moment.seconds +=
        is_time ? 0 : days_from_civil(time->year, (int32_t)time->month, (int32_t)time->day) * SECONDS_PER_DAY;
    return moment_to_value(type, moment, &out->integer) || fail_type(database, type, err);
}

static bool decode_integer(const Database *database, int128 integer, const Type *type, Value *out,
                           Error *err) {
    char digits[NUMBER_TEXT_BYTES];
    out->integer = type->kind == TYPE_BOOLEAN ? integer != 0 : integer;
    if (type->kind == TYPE_BOOLEAN ||
        (type_is_integer(type) && integer >= type_min_value(type) && integer <= type_max_value(type)))
        return true;
    return type_is_exact(type)
               ? database_read_number(database, (Text){digits, print_decimal(digits, integer, 0)}, type,
                                      &out->integer, err)
               : fail_type(database, type, err);
}

bool mysql_decode(const Database *database, const MYSQL_BIND *bind, const Cell *cell, Text text,
                  const Type *type, Value *out, Error *err) {
    switch (bind->buffer_type) {
    case MYSQL_TYPE_LONGLONG:
        return decode_integer(database, bind->is_unsigned ? (int128)(uint64_t)cell->integer : cell->integer,
                              type, out, err);
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        out->number = bind->buffer_type == MYSQL_TYPE_FLOAT ? cell->real : cell->number;
        return type_is_float(type) || fail_type(database, type, err);
    case MYSQL_TYPE_BLOB:
        if (type_is_exact(type))
            return database_read_number(database, text, type, &out->integer, err);
        out->text = type->kind == TYPE_CHAR ? text_without_padding(text) : text;
        return (type->layout == LAYOUT_STR && type->kind <= TYPE_JSON) || fail_type(database, type, err);
    default:
        return decode_moment(database, &cell->time, bind->buffer_type == MYSQL_TYPE_TIME, type, out, err);
    }
}

static bool encode_value(TextBuffer *out, const Type *type, const Value *value, Error *err) {
    if (value->is_null) {
        buffer_puts(out, "NULL");
    } else if (type->kind == TYPE_VARBINARY) {
        buffer_puts(out, "X'");
        sql_append_hex(out, value->text);
        buffer_puts(out, "'");
    } else if (type->layout == LAYOUT_STR) {
        if (!utf8_is_valid(value->text)) // the server could take a quote for the rest of a character
            return fail_with(err, ERR_NOT_SUPPORTED, "it takes no text that is not UTF-8");
        sql_append_escaped(out, value->text);
    } else if (type_is_float(type)) {
        if (!isfinite(value->number))
            return fail_with(err, ERR_NOT_SUPPORTED, "it has no NaN and no infinity");
        buffer_commit(
            out, print_float_scientific(buffer_reserve(out, NUMBER_TEXT_BYTES), value->number, LAYOUT_F64));
    } else if (type->kind >= TYPE_DATE) {
        buffer_puts(out, "'");
        sql_append_moment(out, type, value->integer);
        buffer_puts(out, "'");
    } else {
        buffer_commit(out,
                      print_decimal(buffer_reserve(out, NUMBER_TEXT_BYTES), value->integer, type->scale));
    }
    return true;
}

bool mysql_encode(TextBuffer *out, const Vector *const *columns, uint32_t count, uint32_t row, Error *err) {
    Value value;
    for (uint32_t i = 0; i < count; i++) {
        buffer_puts(out, i ? "," : "(");
        TRY(encode_value(out, columns[i]->type, flat_load(columns[i], row, &value), err));
    }
    buffer_puts(out, "),");
    return true;
}
