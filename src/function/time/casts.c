// function/time/casts.c: casts to, from and among dates, times, timestamps and intervals.
#include "function/time/common.h"
#include "type/number_text.h"

// Comparisons make these casts implicitly, so they cannot fail: as in Trino, a date more than 292,000 years
// away becomes the farthest timestamp.
static bool convert(Call *call, int128 *out, int128 value) {
    TypeKind from = call->function->argument_types[0]->kind, to = call->function->result->kind;
    Moment moment = argument_moment(call, 0, value);
    if (kind_is_time_of_day(from) && !kind_is_time_of_day(to)) {
        int64_t today = moment_local_days(query_start(call));
        if (to == TYPE_TIMESTAMP)
            moment = moment_on_day(moment, today);
        else // as in Trino, it is a zoned time's instant in UTC that falls on that day
            moment.seconds += today * SECONDS_PER_DAY;
    }
    if (!type_is_zoned(call->function->argument_types[0])) {
        if (to == TYPE_TIMESTAMP_TZ)
            moment = timestamp_in_zone(moment, call->environment->zone);
        else if (to == TYPE_TIME_TZ)
            moment = moment_with_zone(moment, current_offset(call, call->environment->zone));
    }
    moment_to_value(call->function->result, moment, out);
    return true;
}
SCALAR_LOOP_1(convert, i128, i128)

KERNEL static void days_to_micros(const int32_t *restrict days, int64_t *restrict micros, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t seconds = days[i] * SECONDS_PER_DAY;
        micros[i] = MAX(-TIMESTAMP_MAX_SECONDS, MIN(seconds, TIMESTAMP_MAX_SECONDS)) * MICROS_PER_SECOND;
    }
}

static bool date_to_micros_loop(Call *call, const Vector *const *args, Vector *out) {
    days_to_micros(vector_to_layout(call->arena, args[0], LAYOUT_I32)->values, out->values, out->count);
    return true;
}

static bool micros_to_zoned_loop(Call *call, const Vector *const *args, Vector *out) {
    if (call->environment->zone != ZONE_UTC)
        return convert_loop(call, args, out);
    const int64_t *micros = vector_to_layout(call->arena, args[0], LAYOUT_I64)->values;
    for (uint32_t row = 0, count = out->count; row < count; row++)
        ((int128 *)out->values)[row] = timestamp_tz_pack((int128)micros[row] * PICOS_PER_MICRO, ZONE_UTC);
    return true;
}

static bool bind_convert(Binding *binding) {
    const Type *from = binding->arguments[0], *to = binding->result;
    if (from->kind == TYPE_DATE && type_holds_micros(to)) {
        binding->loop = date_to_micros_loop;
    } else if (type_holds_micros(from) && to->kind == TYPE_TIMESTAMP_TZ && from->precision <= to->precision) {
        binding->loop = micros_to_zoned_loop;
    } else if (from->kind == to->kind && from->layout == to->layout && from->precision <= to->precision) {
        binding->loop = share_values_loop;
        binding->flags |= OWN_VALUES;
    }
    return true;
}

static bool from_text(Call *call, int128 *out, Text text) {
    const Type *type = call->function->result;
    ZoneId zone = call->environment->zone;
    return datetime_parse(type, text, type->kind == TYPE_TIME_TZ ? current_offset(call, zone) : zone, out) ||
           fail_row(call, ERR_INVALID_CAST_ARGUMENT, "Value cannot be cast to %s: %.*s", type->name,
                    QUOTED(text));
}
SCALAR_LOOP_1(from_text, i128, text)

bool text_to_datetime_loop(Call *call, const Vector *const *args, Vector *out) {
    return from_text_loop(call, args, out);
}

void datetime_format_plainly(TextBuffer *out, const Type *type, int128 value) {
    size_t start = out->size;
    datetime_format(out, type, value);
    if (type->kind == TYPE_DATE &&
        out->data[start] == '+') // only clients get a sign before a five-digit year
        memmove(out->data + start, out->data + start + 1, out->size-- - start);
}

static bool to_text(Call *call, StrWriter *out, int128 value) {
    TextBuffer *buffer = call_buffer(call);
    datetime_format_plainly(buffer, call->function->argument_types[0], value);
    if (buffer->size > (size_t)call->function->result->precision)
        return fail_with(call->err, ERR_INVALID_CAST_ARGUMENT, "Value %s cannot be represented as %s",
                         buffer->data, call->function->result->name);
    return writer_append(out, buffer_text(buffer));
}
SCALAR_LOOP_1(to_text, text, i128)

// For a value with no zone, and a varchar of any length.
static bool print_text(Call *call, StrWriter *out, int128 value) {
    const Type *type = call->function->argument_types[0];
    char *room = writer_reserve(out, NUMBER_TEXT_BYTES);
    TRY(room);
    size_t size = (size_t)(datetime_print(room, type, value) - room);
    if (UNLIKELY(*room == '+'))
        return to_text(call, out, value);
    out->size = size;
    return true;
}
SCALAR_LOOP_1(print_text, text, i128)

static bool bind_to_text(Binding *binding) {
    if (binding->result->precision != UNBOUNDED_LENGTH)
        binding->flags |= CAN_FAIL;
    else if (!type_is_zoned(binding->arguments[0]))
        binding->loop = print_text_loop;
    return true;
}

#define TIMESTAMPS (KIND(TIMESTAMP) | KIND(TIMESTAMP_TZ))
#define TIMES (KIND(TIME) | KIND(TIME_TZ))
#define MOMENTS (KIND(DATE) | TIMES | TIMESTAMPS)

const CastDef datetime_casts[] = {
    {TIMESTAMPS, KIND(DATE), timestamp_to_date_loop, OWN_VALUES},
    {MOMENTS, TIMESTAMPS, convert_loop, 0, bind_convert},
    {TIMES | TIMESTAMPS, TIMES, convert_loop, 0, bind_convert},
    {KIND(VARCHAR), MOMENTS, text_to_datetime_loop, CAN_FAIL},
    {MOMENTS | KIND(INTERVAL_DAY) | KIND(INTERVAL_YEAR), KIND(VARCHAR), to_text_loop, 0, bind_to_text},
    {0},
};
