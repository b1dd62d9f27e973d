// connector/iceberg/transform.c: partition transforms, forwards on values and backwards on ranges.
#include "base/utf8.h"
#include "connector/iceberg/partition.h"
#include "connector/iceberg/values.h"
#include "type/datetime.h"
#include "type/decimal.h"

#define MICROS_PER_HOUR (3600 * MICROS_PER_SECOND)
enum { EPOCH_YEAR = 1970 };

static uint32_t rotate(uint32_t bits, int count) { return bits << count | bits >> (32 - count); }

// MurmurHash3 in its x86 form of 32 bits, with a seed of zero.
static uint32_t murmur3_32(Text bytes) {
    uint32_t hash = 0;
    for (size_t at = 0; at < bytes.size; at += 4) {
        uint32_t word = 0;
        memcpy(&word, bytes.data + at, MIN(bytes.size - at, 4));
        hash ^= rotate(word * 0xcc9e2d51, 15) * 0x1b873593;
        if (at + 4 <= bytes.size)
            hash = rotate(hash, 13) * 5 + 0xe6546b64;
    }
    hash ^= (uint32_t)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

// An int is hashed as a long, so that a promoted column keeps its buckets.
static int32_t bucket_of(const PartitionField *field, Value value, Arena *arena) {
    const Type *type = field->source_type;
    Text bytes = value_to_bytes(type->kind == TYPE_INTEGER || type->kind == TYPE_DATE ? &type_bigint : type,
                                value, arena);
    return (int32_t)(murmur3_32(bytes) & INT32_MAX) % field->width;
}

static Value truncated(const PartitionField *field, Value value) {
    const Type *type = field->type;
    if (type->kind == TYPE_VARCHAR)
        return (Value){.text = utf8_prefix(value.text, (size_t)field->width)};
    if (type->kind == TYPE_VARBINARY)
        return (Value){.text = {value.text.data, MIN(value.text.size, (size_t)field->width)}};
    int128 low = value.integer - (value.integer % field->width + field->width) % field->width;
    // The least integers wrap around, as they do for other writers.
    return (Value){.integer = type->kind == TYPE_INTEGER  ? (int32_t)low
                              : type->kind == TYPE_BIGINT ? (int64_t)low
                                                          : low};
}

static int64_t time_units(const PartitionField *field, Value value) {
    int64_t stored = (int64_t)stored_integer(field->source_type, value);
    if (field->transform == TRANSFORM_HOUR)
        return (int32_t)floor_divide(stored, MICROS_PER_HOUR);
    int64_t days = field->source_type->kind == TYPE_DATE ? stored : floor_divide(stored, MICROS_PER_DAY);
    if (field->transform == TRANSFORM_DAY)
        return days;
    CivilDate date = civil_from_days(days);
    int64_t years = date.year - EPOCH_YEAR;
    return field->transform == TRANSFORM_YEAR ? years : years * 12 + date.month - 1;
}

const Vector *partition_transform(const PartitionField *field, const Vector *source, Arena *arena) {
    if (field->transform == TRANSFORM_IDENTITY)
        return source;
    Value *values = ARENA_RAW(arena, Value, source->count);
    for (uint32_t row = 0; row < source->count; row++) {
        Value value = vector_get(source, row);
        values[row] = value.is_null                            ? value
                      : field->transform == TRANSFORM_TRUNCATE ? truncated(field, value)
                      : field->transform == TRANSFORM_BUCKET
                          ? (Value){.integer = bucket_of(field, value, arena)}
                          : (Value){.integer = time_units(field, value)};
    }
    return vector_from_values(arena, field->type, values, source->count);
}

// Where a year, month, day or hour begins, in the source's stored unit.
static int128 unit_start(const PartitionField *field, int64_t units) {
    if (field->transform == TRANSFORM_HOUR)
        return (int128)units * MICROS_PER_HOUR;
    int64_t months = field->transform == TRANSFORM_YEAR ? units * 12 : units;
    int128 days = field->transform == TRANSFORM_DAY
                      ? units
                      : days_from_civil(EPOCH_YEAR + floor_divide(months, 12),
                                        (int32_t)floor_modulo(months, 12) + 1, 1);
    return field->source_type->kind == TYPE_DATE ? days : days * MICROS_PER_DAY;
}

static void widen_times(const PartitionField *field, ValueRange *range) {
    int64_t first = (int32_t)range->min.integer, last = (int32_t)range->max.integer;
    // Before 1970, early writers rounded towards zero.
    int128 low = unit_start(field, first - (first <= 0)), high = unit_start(field, last + 1) - 1;
    int128 limit =
        field->source_type->kind == TYPE_DATE ? INT32_MAX : TIMESTAMP_MAX_SECONDS * MICROS_PER_SECOND;
    range->has_range = low >= -limit && high <= limit;
    if (range->has_range) {
        range->min = value_of_stored(field->source_type, low);
        range->max = value_of_stored(field->source_type, high);
    }
}

static void widen_truncated(const PartitionField *field, ValueRange *range, Arena *arena) {
    if (field->type->layout != LAYOUT_STR) {
        range->has_range = range->min.integer >= type_min_value(field->type) &&
                           range->max.integer <= type_max_value(field->type) - field->width;
        range->max.integer += field->width - 1;
        // The least integers wrapped around, if the column was of those before it became a bigint.
        if (field->type->kind == TYPE_BIGINT && range->min.integer <= INT32_MAX &&
            range->max.integer > INT32_MAX)
            range->min.integer = MIN(range->min.integer, INT32_MIN);
        return;
    }
    // No UTF-8 has this byte; a binary may, so it has no such bound.
    TextBuffer above = {.arena = arena};
    buffer_append(&above, range->max.text);
    buffer_puts(&above, "\xff");
    range->max.text = buffer_text(&above);
    range->has_range = field->type->kind == TYPE_VARCHAR;
}

typedef struct Buckets {
    const PartitionField *field;
    const ValueRange *range;
    Arena *arena;
} Buckets;

static bool buckets_may_contain(const void *context, Value value) {
    const Buckets *buckets = context;
    int32_t bucket = bucket_of(buckets->field, value, buckets->arena);
    return bucket >= buckets->range->min.integer && bucket <= buckets->range->max.integer;
}

ValueRange partition_source_range(const PartitionField *field, const ValueRange *values, Arena *arena) {
    ValueRange range = *values;
    if (field->transform == TRANSFORM_VOID)
        return (ValueRange){.may_have_null = true, .may_have_value = true};
    if (field->transform == TRANSFORM_IDENTITY || !range.has_range)
        return range;
    if (field->transform == TRANSFORM_BUCKET) {
        range.has_range = false;
        range.may_contain = buckets_may_contain;
        range.context = arena_copy(arena, &(Buckets){field, values, arena}, sizeof(Buckets));
    } else if (field->transform == TRANSFORM_TRUNCATE) {
        widen_truncated(field, &range, arena);
    } else {
        widen_times(field, &range);
    }
    return range;
}
