// format/parquet/convert.c: from raw values to vectors, as narrow as they can be and within their types.
#include "base/cpu.h"
#include "format/parquet/values.h"
#include "format/widen.h"
#include "type/decimal.h"
#include "type/half_float.h"

#include <math.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { JULIAN_DAY_OF_1970 = 2440588, SECONDS_PER_DAY = 86400 };

typedef struct Range {
    int128 min, max;
} Range;

static bool fail_range(const ParquetColumn *column, Error *err) {
    return fail_with(err, ERR_HIVE_BAD_DATA, "a value does not fit %s", column->type->name);
}

// Dictionaries make the count the file's choice.
static Vector *new_vector(Arena *arena, const Type *type, Layout layout, uint32_t count, Error *err) {
    Vector *vector = ARENA_NEW(arena, Vector);
    *vector = (Vector){.type = type, .layout = layout, .count = count};
    TRY(vector->values = arena_try_alloc(arena, count * layout_size(layout), err));
    return vector;
}

// Copies the low 32 bits of each value; false if that loses anything.
static ALWAYS_INLINE bool narrow(const uint8_t *raw, size_t width, size_t count, int32_t *restrict out,
                                 Bounds *bounds) {
    int32_t min = INT32_MAX, max = INT32_MIN;
    uint64_t lost = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = width == 8 ? load_u64(raw + 8 * i) : load_u32(raw + 4 * i);
        lost |= width == 8 ? value - INT32_MIN : 0;
        out[i] = (int32_t)value;
        min = MIN(min, out[i]);
        max = MAX(max, out[i]);
    }
    *bounds = (Bounds){min, max};
    return lost >> 32 == 0;
}

KERNEL static bool copy_narrow(const uint8_t *raw, size_t width, size_t count, int32_t *out, Bounds *bounds) {
    return width == 8 ? narrow(raw, 8, count, out, bounds) : narrow(raw, 4, count, out, bounds);
}

KERNEL static Bounds copy_wide(const uint8_t *raw, size_t count, int64_t *restrict out) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        out[i] = (int64_t)load_u64(raw + 8 * i);
        min = MIN(min, out[i]);
        max = MAX(max, out[i]);
    }
    return (Bounds){min, max};
}

// From signed little-endian values of 4 or 8 bytes.
static Vector *from_signed(const Type *type, const uint8_t *raw, size_t width, uint32_t count, Arena *arena,
                           Error *err) {
    Vector *vector;
    if (width == 4 || (int64_t)load_u64(raw) == (int32_t)load_u32(raw)) {
        TRY(vector = new_vector(arena, type, LAYOUT_I32, count, err));
        vector->has_bounds = copy_narrow(raw, width, count, vector->values, &vector->bounds);
        if (vector->has_bounds)
            return vector;
    }
    TRY(vector = new_vector(arena, type, LAYOUT_I64, count, err));
    vector->has_bounds = true;
    vector->bounds = copy_wide(raw, count, vector->values);
    return vector;
}

#ifdef __x86_64__
// Big-endian values to 64 bits, 4 at a time.
TARGET_AVX2 static void swap_bytes_avx2(const uint8_t *raw, size_t width, size_t count, int64_t *out) {
    uint8_t order[16];
    for (size_t i = 0; i < 16; i++)
        order[i] = (uint8_t)(i % 8 < width ? (i / 8 + 1) * width - 1 - i % 8 : 0x80);
    __m256i shuffle = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)order));
    __m256i sign = _mm256_set1_epi64x((int64_t)(1ull << (8 * width - 1)));
    for (size_t i = 0; i < count; i += 4, raw += 4 * width) {
        __m256i bits = _mm256_shuffle_epi8(
            _mm256_loadu2_m128i((const void *)(raw + 2 * width), (const void *)raw), shuffle);
        _mm256_storeu_si256((void *)(out + i), _mm256_sub_epi64(bits ^ sign, sign));
    }
}
#endif

static void swap_bytes(const uint8_t *raw, size_t width, size_t count, int64_t *restrict out) {
    size_t i = 0;
#ifdef __x86_64__
    if (cpu_has_avx2())
        swap_bytes_avx2(raw, width, i = count - count % 4, out);
#endif
    for (; i < count; i++)
        out[i] = (int64_t)__builtin_bswap64(load_u64(raw + i * width)) >> (64 - 8 * width);
}

// A two's complement number of any length in a padded buffer; one that is too long saturates.
static ALWAYS_INLINE int128 from_big_endian(const uint8_t *bytes, size_t size) {
    for (; size > sizeof(int128); bytes++, size--)
        if ((int8_t)bytes[0] != (int8_t)bytes[1] >> 7)
            return INT128_MAX;
    uint128 value =
        (uint128)__builtin_bswap64(load_u64(bytes)) << 64 | __builtin_bswap64(load_u64(bytes + 8));
    return size ? (int128)value >> (128 - 8 * size) : 0;
}

// The storages that may need more than 64 bits.
static ALWAYS_INLINE int128 load_any(const ParquetColumn *column, const uint8_t *at) {
    switch (column->physical) {
    case PHYSICAL_INT32: return load_u32(at);
    case PHYSICAL_INT64: return load_u64(at);
    case PHYSICAL_INT96: {
        int128 days = (int64_t)(int32_t)load_u32(at + 8) - JULIAN_DAY_OF_1970;
        return days * SECONDS_PER_DAY * 1000000000 + (int64_t)load_u64(at);
    }
    case PHYSICAL_BYTES: {
        Text text = str_text((const Str *)at);
        return from_big_endian((const uint8_t *)text.data, text.size);
    }
    default:
        return column->interval_part ? load_u32(at + 4 * (size_t)(column->interval_part - 1))
                                     : from_big_endian(at, column->width);
    }
}

static Vector *from_any(const ParquetColumn *column, const Type *type, const uint8_t *raw, uint32_t count,
                        Range *range, Arena *arena, Error *err) {
    Vector *vector = new_vector(arena, type, LAYOUT_I128, count, err);
    TRY(vector);
    Range seen = {INT128_MAX, INT128_MIN};
    for (size_t i = 0; i < count; i++) {
        int128 value = ((int128 *)vector->values)[i] = load_any(column, raw + i * column->width);
        seen = (Range){MIN(seen.min, value), MAX(seen.max, value)};
    }
    *range = seen;
    return vector;
}

// How many digits after the point the engine holds a type's integers with.
static int32_t held_digits(const Type *type) {
    if (type->kind == TYPE_TIME || type->kind == TYPE_TIMESTAMP)
        return type->kind == TYPE_TIMESTAMP && type->precision <= 6 ? 6 : 12;
    return type->scale;
}

static int32_t stored_digits(const Type *type) {
    return type->kind == TYPE_TIME || type->kind == TYPE_TIMESTAMP ? type->precision : type->scale;
}

// What a column's stored integers may be.
static Range valid_range(const ParquetColumn *column) {
    const Type *type = column->type;
    int128 max = INT64_MAX;
    if (type->kind == TYPE_DECIMAL)
        return (Range){1 - powers_of_ten[type->precision], powers_of_ten[type->precision] - 1};
    if (type->kind == TYPE_TIME)
        return (Range){0, SECONDS_PER_DAY * powers_of_ten[type->precision] - 1};
    if (type->kind == TYPE_TIMESTAMP) // microseconds must fit 64 bits
        max = type->precision == 3 ? max / 1000 : type->precision == 9 ? max * 1000 : max;
    else if (type_is_integer(type))
        max = ((int128)1 << ((8 << (type->kind - TYPE_TINYINT)) - 1)) - 1;
    return (Range){type->kind == TYPE_TIMESTAMP && type->precision == 3 ? -max : -max - 1, max};
}

static ALWAYS_INLINE void scale_to(Layout layout, const Vector *from, int128 factor, void *restrict out) {
    for (size_t i = 0; i < from->count; i++)
        store_integer(layout, out, i, load_integer(from->layout, from->values, i) * factor);
}

// Multiplies values that lie in `range`, into the narrowest layout.
static Vector *rescale(const Vector *from, Range range, int128 factor, Arena *arena, Error *err) {
    range = (Range){range.min * factor, range.max * factor};
    Vector *vector = new_vector(arena, from->type, layout_for_bounds(range.min, range.max), from->count, err);
    TRY(vector);
    vector->has_bounds = vector->layout != LAYOUT_I128;
    vector->bounds = (Bounds){(int64_t)range.min, (int64_t)range.max};
    if (vector->layout == LAYOUT_I32)
        scale_to(LAYOUT_I32, from, factor, vector->values);
    else if (vector->layout == LAYOUT_I64)
        scale_to(LAYOUT_I64, from, factor, vector->values);
    else
        scale_to(LAYOUT_I128, from, factor, vector->values);
    return vector;
}

static Vector *convert_integers(const ParquetColumn *column, const uint8_t *raw, uint32_t count, Arena *arena,
                                Error *err) {
    const Type *type = column->type;
    Vector *vector;
    Range range, valid = valid_range(column);
    bool is_swapped = column->physical == PHYSICAL_FIXED && column->width <= 8;
    if (is_swapped) {
        int64_t *swapped = arena_try_alloc(arena, count * sizeof *swapped, err);
        TRY(swapped);
        swap_bytes(raw, column->width, count, swapped);
        raw = (const uint8_t *)swapped;
    }
    if (is_swapped || (column->physical <= PHYSICAL_INT64 && !column->is_unsigned)) {
        TRY(vector = from_signed(type, raw, is_swapped ? 8 : column->width, count, arena, err));
        range = (Range){vector->bounds.min, vector->bounds.max};
    } else {
        TRY(vector = from_any(column, type, raw, count, &range, arena, err));
    }
    TRY((range.min >= valid.min && range.max <= valid.max) || fail_range(column, err));
    int128 factor = powers_of_ten[held_digits(type) - stored_digits(type)];
    return factor == 1 && vector->has_bounds ? vector : rescale(vector, range, factor, arena, err);
}

static Vector *convert_floats(const ParquetColumn *column, const uint8_t *raw, uint32_t count, Arena *arena,
                              Error *err) {
    Vector *vector = new_vector(arena, column->type, column->type->layout, count, err);
    TRY(vector);
    if (column->physical != PHYSICAL_FIXED)
        memcpy(vector->values, raw, (size_t)count * column->width);
    else
        for (size_t i = 0; i < count; i++)
            ((float *)vector->values)[i] = half_to_float(load_u32(raw + 2 * i));
    return vector;
}

KERNEL static void convert_booleans(const uint8_t *raw, size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = load_u32(raw + 4 * i) & 1;
}

static Vector *convert_own(const ParquetColumn *column, const uint8_t *raw, uint32_t count, Arena *arena,
                           Error *err) {
    const Type *type = column->type;
    if (type_is_float(type))
        return convert_floats(column, raw, count, arena, err);
    if (type->layout != LAYOUT_STR && type->layout != LAYOUT_I8 && type->kind != TYPE_UUID)
        return convert_integers(column, raw, count, arena, err);
    bool is_ready = column->physical == PHYSICAL_BYTES;
    Vector *vector = new_vector(arena, type, type->layout, is_ready ? 0 : count, err);
    TRY(vector);
    vector->count = count;
    if (is_ready)
        vector->values = (void *)raw;
    else if (type->layout == LAYOUT_I8)
        convert_booleans(raw, count, vector->values);
    else if (type->kind == TYPE_UUID)
        for (size_t i = 0; i < count; i++)
            ((int128 *)vector->values)[i] = value_from_octets(raw + i * column->width);
    else
        for (size_t i = 0; i < count; i++)
            ((Str *)vector->values)[i] =
                str_borrow_padded((const char *)raw + i * column->width, column->width);
    return vector;
}

Vector *convert_raw(const ParquetColumn *column, const Type *type, const uint8_t *raw, uint32_t count,
                    Arena *arena, Error *err) {
    Vector *vector = convert_own(column, raw, count, arena, err);
    return !vector || type_equal(column->type, type) ? vector : format_convert(arena, vector, type, err);
}

bool convert_back(const ParquetColumn *column, Value value, uint8_t buffer[sizeof(int128)], Text *out) {
    const Type *type = column->type;
    *out = (Text){(const char *)buffer, column->width};
    if (type->layout == LAYOUT_STR) {
        *out = value.text;
    } else if (type->kind == TYPE_UUID) {
        value_to_octets(value.integer, buffer);
    } else if (type_is_float(type)) {
        TRY(column->physical != PHYSICAL_FIXED && value.number != 0 && !isnan(value.number));
        memcpy(buffer, type->kind == TYPE_REAL ? (void *)&(float){(float)value.number} : &value.number,
               column->width);
    } else {
        TRY(!column->is_unordered && column->physical != PHYSICAL_BOOLEAN &&
            column->physical != PHYSICAL_BYTES && column->width <= sizeof(int128));
        uint128 stored = (uint128)(value.integer / powers_of_ten[held_digits(type) - stored_digits(type)]);
        for (uint32_t i = 0; i < column->width; i++, stored >>= 8)
            buffer[column->physical == PHYSICAL_FIXED ? column->width - 1 - i : i] = (uint8_t)stored;
    }
    return true;
}
