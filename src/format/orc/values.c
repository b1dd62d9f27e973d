// format/orc/values.c: the values of nodes without children, checked and given their SQL meaning.
#include "base/cpu.h"
#include "format/orc/calendar.h"
#include "format/orc/column.h"
#include "format/widen.h"
#include "type/decimal.h"

#define ORC_EPOCH_SECONDS INT64_C(1420070400)                     // 2015
#define MAX_SECONDS (TIMESTAMP_MAX_SECONDS - 2 * SECONDS_PER_DAY) // leaves room for a zone

// Also cuts each to 32 bits, which is of use if they all fit.
KERNEL static Bounds measure_and_cut(const int64_t *values, size_t count, int32_t *restrict out) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        min = MIN(min, values[i]);
        max = MAX(max, values[i]);
        out[i] = (int32_t)values[i];
    }
    return count ? (Bounds){min, max} : (Bounds){0, 0};
}

Vector *orc_integer_vector(Arena *arena, const Type *type, int64_t *values, uint32_t count, Bounds allowed,
                           Error *err) {
    Vector *out = vector_new(arena, type, LAYOUT_I32, count);
    out->bounds = measure_and_cut(values, count, out->values);
    out->has_bounds = true;
    if (count && (out->bounds.min < allowed.min || out->bounds.max > allowed.max))
        return fail_null(err, ERR_HIVE_BAD_DATA, "a value does not fit %s", type->name);
    if (layout_for_bounds(out->bounds.min, out->bounds.max) != LAYOUT_I32) {
        out->layout = LAYOUT_I64;
        out->values = values;
    }
    return out;
}

static int64_t *read_picked(OrcRuns *runs, uint32_t count, Rows picks, Arena *arena, Error *err) {
    int64_t *values = orc_runs_read(runs, count, arena, err);
    if (!values || !picks.index)
        return values;
    int64_t *picked = ARENA_RAW(arena, int64_t, picks.count);
    values_gather(sizeof *values, picked, values, picks);
    return picked;
}

static Vector *read_integers(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    const Type *type = column->stored;
    int64_t *values = read_picked(column->values, count, picks, arena, err);
    TRY(values);
    if (type_is_exact(type))
        return orc_integer_vector(arena, type, values, picks.count,
                                  (Bounds){(int64_t)type_min_value(type), (int64_t)type_max_value(type)},
                                  err);
    if (type->kind == TYPE_TIME) {
        for (size_t i = 0; i < picks.count; i++)
            values[i] = (uint64_t)values[i] < MICROS_PER_DAY ? values[i] * PICOS_PER_MICRO : -1;
        return orc_integer_vector(arena, type, values, picks.count, (Bounds){0, INT64_MAX}, err);
    }
    for (size_t i = 0; column->stripe->input->file->is_julian && i < picks.count; i++)
        values[i] = days_from_julian(values[i]);
    return orc_integer_vector(arena, type, values, picks.count, (Bounds){INT32_MIN, INT32_MAX}, err);
}

static Vector *read_bytes(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    const int8_t *bytes = orc_runs_read(column->values, count, arena, err);
    TRY(bytes);
    Vector *out = vector_new(arena, column->stored, column->stored->layout, picks.count);
    for (uint32_t i = 0; i < picks.count; i++)
        store_integer(out->layout, out->values, i, bytes[rows_at(picks, i)]);
    out->has_bounds = column->kind == ORC_BYTE;
    out->bounds = (Bounds){INT8_MIN, INT8_MAX};
    return out;
}

static Vector *read_floats(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    size_t size = layout_size(column->stored->layout);
    const uint8_t *bytes = orc_stream_take(&column->values->stream, count * size, err);
    TRY(bytes);
    Vector *all = vector_new(arena, column->stored, column->stored->layout, count);
    memcpy(all->values, bytes, count * size); // which aligns them
    return vector_gather(arena, all, picks);
}

// The low three bits tell how many zeros were cut. Arrow writes negative ones before 1970.
static ALWAYS_INLINE int64_t decode_nanos(int64_t stored) {
    static const int64_t scales[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return (stored >> 3) * scales[stored & 7];
}

// Seconds count from 2015 in the writer's zone, and a timestamp is what the clocks there showed.
static Vector *read_timestamps(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    const StripeLayout *stripe = column->stripe;
    if (column->kind == ORC_TIMESTAMP && stripe->unknown_zone)
        return fail_null(err, ERR_NOT_SUPPORTED, "its writer's time zone, '%s', is unknown",
                         stripe->unknown_zone);
    ZoneId zone = column->kind == ORC_TIMESTAMP ? stripe->zone : ZONE_UTC;
    int64_t epoch;
    zone_to_instant(zone, ORC_EPOCH_SECONDS, &epoch);
    const int64_t *all_seconds = read_picked(&column->values[0], count, picks, arena, err), *all_nanos;
    TRY(all_seconds && (all_nanos = read_picked(&column->values[1], count, picks, arena, err)));
    // Rounding here spares the usual tables, of milliseconds or microseconds, a pass through 128 bits.
    const Type *type = type_holds_micros(column->type) ? column->type : column->stored;
    int32_t unit = (int32_t)powers_of_ten[9 - type->precision];
    const OrcFile *file = stripe->input->file;
    // Writers cut seconds towards zero, and yet count the fraction forwards. Most look only at its
    // milliseconds.
    bool is_trinos = file->writer == ORC_BY_TRINO || file->writer == ORC_BY_PRESTO;
    int64_t least_cut = is_trinos && column->kind == ORC_TIMESTAMP ? 1 : NANOS_PER_MILLI;
    Vector *out = vector_new(arena, type, type->layout, picks.count);
    for (size_t i = 0; i < picks.count; i++) {
        int64_t seconds = all_seconds[i] + epoch, nanos = decode_nanos(all_nanos[i]);
        if (seconds < -MAX_SECONDS || seconds > MAX_SECONDS || nanos <= -NANOS_PER_SECOND ||
            nanos >= NANOS_PER_SECOND)
            return fail_null(err, ERR_HIVE_BAD_DATA, "a timestamp is out of range");
        seconds -= nanos < 0 || (seconds < 0 && nanos >= least_cut);
        int32_t fraction = (int32_t)(nanos < 0 ? nanos + NANOS_PER_SECOND : nanos);
        seconds += zone == ZONE_UTC ? 0 : zone_offset(zone, seconds);
        if (file->is_julian)
            seconds = days_from_julian(floor_divide(seconds, SECONDS_PER_DAY)) * SECONDS_PER_DAY +
                      floor_modulo(seconds, SECONDS_PER_DAY);
        fraction = (fraction + unit / 2) / unit * unit;
        if (out->layout == LAYOUT_I64) {
            ((int64_t *)out->values)[i] = seconds * MICROS_PER_SECOND + fraction / 1000;
        } else {
            int128 picos = (int128)seconds * PICOS_PER_SECOND + (int128)fraction * 1000;
            ((int128 *)out->values)[i] = type_is_zoned(type) ? timestamp_tz_pack(picos, ZONE_UTC) : picos;
        }
    }
    return out;
}

KERNEL static uint64_t add_lengths(const uint64_t *lengths, size_t count, uint64_t *longest) {
    uint64_t total = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        total += lengths[i];
        most = MAX(most, lengths[i]);
    }
    *longest = most;
    return total;
}

KERNEL static void point_strings(const char *bytes, const uint64_t *lengths, Rows picks, Str *restrict out) {
    for (size_t i = 0, at = 0; i < picks.count; i++) {
        for (; picks.index && at < picks.index[i]; at++)
            bytes += lengths[at];
        out[i] = str_borrow_padded(bytes, (uint32_t)lengths[at]);
        bytes += lengths[at++];
    }
}

// Long strings stay in the stream.
static Vector *read_strings(const OrcColumn *column, OrcRuns *sizes, OrcStream *stream, uint32_t count,
                            Rows picks, Arena *arena, Error *err) {
    const uint64_t *lengths = orc_runs_read(sizes, count, arena, err);
    TRY(lengths);
    uint64_t longest, total = add_lengths(lengths, count, &longest);
    TRY(longest <= STR_MAX_BYTES || fail_damaged(err, "a string is longer than 2 GB"));
    const char *bytes = (const char *)orc_stream_take(stream, total, err);
    TRY(bytes);
    const Type *type = column->stored;
    bool is_ready = type->kind == TYPE_VARCHAR && longest <= (uint64_t)type->precision;
    Vector *out = vector_new(arena, is_ready ? type : &type_varbinary, LAYOUT_STR, 0);
    TRY(out->values = arena_try_alloc(arena, picks.count * sizeof(Str), err));
    out->count = picks.count;
    point_strings(bytes, lengths, picks, out->values);
    return is_ready ? out : format_convert(arena, out, type, err);
}

static bool read_dictionary(OrcColumn *column, Error *err) {
    StripeLayout *stripe = column->stripe;
    Arena *arena = stripe->arena;
    const StripeColumn *layout = &stripe->columns[column->node];
    uint32_t count = layout->dictionary_count;
    OrcStream bytes = orc_stream_of(stripe->input, layout->streams[STREAM_DICTIONARY], arena);
    OrcRuns lengths = orc_runs_of(orc_stream_of(stripe->input, layout->streams[STREAM_LENGTH], arena),
                                  layout->integers, false, arena);
    TRY(orc_stream_fill(&bytes, count, err)); // entries differ, so all but one take a byte
    TRY(count <= (size_t)(bytes.end - bytes.at) + 1 ||
        fail_damaged(err, "a dictionary has more entries than bytes"));
    Vector *entries = read_strings(column, &lengths, &bytes, count, rows_all(count), arena, err);
    TRY(entries && (entries = format_convert(arena, entries, column->type, err)));
    if (layout->has_nulls) {
        size_t size = layout_size(entries->layout);
        char *values = arena_try_alloc(arena, (count + 1) * size, err);
        TRY(values);
        memset(mempcpy(values, entries->values, count * size), 0, size);
        entries->values = values;
        entries->count++;
        vector_set_null(arena, entries, count);
    }
    column->dictionary = entries;
    column->dictionary_id = dictionary_id_new();
    return true;
}

static Vector *read_codes(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    TRY(column->dictionary || read_dictionary(column, err));
    const int64_t *wide = read_picked(column->values, count, picks, arena, err);
    TRY(wide);
    uint32_t *codes = ARENA_RAW(arena, uint32_t, picks.count);
    Bounds bounds = measure_and_cut(wide, picks.count, (int32_t *)codes);
    TRY((bounds.min >= 0 && bounds.max < column->stripe->columns[column->node].dictionary_count) ||
        fail_damaged(err, "a code is not in its dictionary"));
    return vector_dictionary(arena, column->dictionary, column->dictionary_id, codes, picks.count);
}

static Vector *read_stored(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    OrcRuns *streams = column->values;
    switch (column->kind) {
    case ORC_BOOLEAN:
    case ORC_BYTE: return read_bytes(column, count, picks, arena, err);
    case ORC_FLOAT:
    case ORC_DOUBLE: return read_floats(column, count, picks, arena, err);
    case ORC_TIMESTAMP:
    case ORC_INSTANT: return read_timestamps(column, count, picks, arena, err);
    case ORC_STRING:
    case ORC_BINARY:
    case ORC_VARCHAR:
    case ORC_CHAR: return read_strings(column, &streams[1], &streams[0].stream, count, picks, arena, err);
    default:
        return (streams->coding == RUNS_NONE ? orc_decimals_read : read_integers)(column, count, picks, arena,
                                                                                  err);
    }
}

Vector *orc_values_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    const StripeColumn *layout = &column->stripe->columns[column->node];
    bool is_one_stream =
        layout->row_stream_count == 1u + layout->has_nulls && column->values->coding != RUNS_NONE;
    if (!picks.count && (is_one_stream || !count)) {
        TRY(!count || orc_runs_skip(column->values, count, err));
        return vector_new(arena, column->type, column->type->layout, 0);
    }
    if (layout->has_dictionary)
        return read_codes(column, count, picks, arena, err);
    const Vector *values = read_stored(column, count, picks, arena, err);
    return values ? format_convert(arena, values, column->type, err) : NULL;
}
