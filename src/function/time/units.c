// function/time/units.c: date_trunc, date_add and date_diff.
// Units below a day measure elapsed time; days and longer ones follow the zone's calendar.
#include "function/time/dense.h"

// One of the three sizes is set.
typedef struct Unit {
    const char *name;
    int64_t millis, days, months;
} Unit;

static const Unit units[] = {
    {"millisecond", .millis = 1}, {"second", .millis = 1000}, {"minute", .millis = 60000},
    {"hour", .millis = 3600000},  {"day", .days = 1},         {"week", .days = 7},
    {"month", .months = 1},       {"quarter", .months = 3},   {"year", .months = 12},
};

static void *find_unit(Call *call, Arena *arena UNUSED, Text name, Text option UNUSED) {
    const Type *type = call->function->argument_types[call->function->argument_count - 1];
    for (const Unit *unit = units; unit < units + COUNT_OF(units); unit++)
        if (text_is_word(name, unit->name) &&
            (unit->millis ? type->kind != TYPE_DATE : !kind_is_time_of_day(type->kind)))
            return (void *)unit;
    return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT, "'%.*s' is not a valid unit for %s",
                     QUOTED(name), type->name);
}

// False unless the page has one valid unit.
static bool page_unit(Call *call, const Vector *names, Span *out) {
    TRY(names->encoding == VECTOR_CONSTANT);
    const Unit *unit = call_compiled(call, find_unit, read_text(reader_of(names), 0), NO_OPTION);
    TRY(unit);
    *out = (Span){unit->millis + unit->days * MILLIS_PER_DAY, unit->months};
    return true;
}

static ALWAYS_INLINE int64_t truncate_days(int64_t days, const Unit *unit) {
    if (!unit->months)
        return unit->days == 1 ? days : days + 1 - day_of_week(days);
    CivilDate date = civil_from_days(days);
    if (unit->months == 1)
        return days + 1 - date.day;
    return days_from_civil(date.year, unit->months == 3 ? (date.month - 1) / 3 * 3 + 1 : 1, 1);
}

static bool date_trunc(Call *call, int128 *out, Text name, int128 value) {
    const Unit *unit = call_compiled(call, find_unit, name, NO_OPTION);
    TRY(unit);
    const Type *type = call->function->result;
    if (type->kind == TYPE_DATE)
        return return_date(call, out, truncate_days((int32_t)value, unit));
    Moment moment = argument_moment(call, 1, value);
    if (!unit->millis) {
        int64_t days = truncate_days(moment_local_days(moment), unit);
        moment = moment_with_zone((Moment){.seconds = days * SECONDS_PER_DAY}, moment.zone);
    } else if (unit->millis == 1) {
        moment.picos -= moment.picos % PICOS_PER_MILLI;
    } else {
        uint32_t in_hour = (uint32_t)floor_modulo(moment_local_seconds(moment), 3600);
        moment.seconds -= in_hour % (uint32_t)(unit->millis / 1000);
        moment.picos = 0;
    }
    return return_moment(call, out, moment);
}
SCALAR_LOOP_2(date_trunc, i128, text, i128)

static bool date_trunc_page(Call *call, const Vector *const *args, Vector *out) {
    Span unit;
    return (page_unit(call, args[0], &unit) && dense_truncate(call, args[1], unit, out)) ||
           date_trunc_loop(call, args, out);
}

static bool date_add(Call *call, int128 *out, Text name, int64_t count, int128 value) {
    const Unit *unit = call_compiled(call, find_unit, name, NO_OPTION);
    TRY(unit);
    if (kind_is_time_of_day(call->function->result->kind))
        count %= MILLIS_PER_DAY;
    int64_t amount;
    if (__builtin_mul_overflow(count, unit->millis + unit->days + unit->months, &amount) ||
        (!unit->millis && (amount > UINT32_MAX || amount < -(int64_t)UINT32_MAX)))
        return fail_range(call);
    if (call->function->result->kind == TYPE_DATE)
        return return_date(call, out,
                           unit->days ? (int64_t)value + amount : days_add_months((int64_t)value, amount));
    Moment moment = argument_moment(call, 2, value);
    if (unit->millis) {
        int64_t picos = moment.picos + floor_modulo(amount, 1000) * PICOS_PER_MILLI;
        moment.seconds += floor_divide(amount, 1000) + picos / PICOS_PER_SECOND;
        moment.picos = picos % PICOS_PER_SECOND;
    } else if (amount != 0) {
        int64_t days = moment_local_days(moment);
        moment = moment_on_day(moment, unit->days ? days + amount : days_add_months(days, amount));
    }
    return return_moment(call, out, moment);
}
SCALAR_LOOP_3(date_add, i128, text, i64, i128)

static bool date_add_page(Call *call, const Vector *const *args, Vector *out) {
    Span unit;
    return (page_unit(call, args[0], &unit) && dense_shift(call, args[2], args[1], unit, out)) ||
           date_add_loop(call, args, out);
}

// The most months that can be added to the earlier of two local times, in milliseconds, without passing the
// other.
static int64_t months_between(int64_t early, int64_t late) {
    int64_t start = floor_divide(early, MILLIS_PER_DAY);
    CivilDate from = civil_from_days(start), to = civil_from_days(floor_divide(late, MILLIS_PER_DAY));
    int64_t months = ((int64_t)to.year - from.year) * 12 + to.month - from.month;
    return months - (early + (days_add_months(start, months) - start) * MILLIS_PER_DAY > late);
}

static bool date_diff(Call *call, int64_t *out, Text name, int128 first, int128 second) {
    const Unit *unit = call_compiled(call, find_unit, name, NO_OPTION);
    TRY(unit);
    const Type *type = call->function->argument_types[1];
    if (kind_is_time_of_day(type->kind)) {
        int shift = type_is_zoned(type) ? ZONE_BITS : 0;
        *out = (int64_t)((second >> shift) - (first >> shift)) / (unit->millis * PICOS_PER_MILLI);
        return true;
    }
    Moment a = argument_moment(call, 1, first), b = argument_moment(call, 2, second);
    a.zone = b.zone = unit->millis ? ZONE_UTC : a.zone;
    int64_t from = moment_local_seconds(a) * 1000 + a.picos / PICOS_PER_MILLI;
    int64_t to = moment_local_seconds(b) * 1000 + b.picos / PICOS_PER_MILLI;
    if (unit->months)
        *out = (from <= to ? months_between(from, to) : -months_between(to, from)) / unit->months;
    else
        *out = (to - from) / (unit->millis + unit->days * MILLIS_PER_DAY);
    return true;
}
SCALAR_LOOP_3(date_diff, i64, text, i128, i128)

static bool date_diff_page(Call *call, const Vector *const *args, Vector *out) {
    Span unit;
    return (page_unit(call, args[0], &unit) && dense_difference(call, args[1], args[2], unit, out)) ||
           date_diff_loop(call, args, out);
}

// clang-format off
#define UNIT_ROWS(type)                                                                       \
    {"date_trunc(varchar(x), " type ") -> " type, date_trunc_page, CAN_FAIL,                  \
     .about = "The start of the unit, from 'millisecond' to 'year', in which a value lies."}, \
    {"date_add(varchar(x), bigint, " type ") -> " type, date_add_page, CAN_FAIL,              \
     .about = "Adds a number of units, from 'millisecond' to 'year', to a value."},           \
    {"date_diff(varchar(x), " type ", " type ") -> bigint", date_diff_page, CAN_FAIL,         \
     .about = "How many whole units pass from the first value to the second."}
// clang-format on

const ScalarDef datetime_unit_functions[] = {
    UNIT_ROWS("date"), UNIT_ROWS("time(p)"),  UNIT_ROWS("timestamp(p)"),
    UNIT_ROWS(ZONED),  UNIT_ROWS(ZONED_TIME), {0},
};
