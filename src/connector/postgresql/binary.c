// connector/postgresql/binary.c: values in the form of a binary COPY. Numbers are big-endian, and each field
// follows its size, which is -1 for a null. An infinite date or timestamp is the first or last value of the
// engine's type, so it sorts and compares as it does there.
#include "connector/postgresql/internal.h"

#include "type/datetime.h"
#include "type/nested.h"
#include "type/number_text.h"
#include "vector/flat.h"

#include <endian.h>

enum { EPOCH_DAYS = 10957 }; // 2000-01-01
#define EPOCH_MICROS (EPOCH_DAYS * MICROS_PER_DAY)
#define LAST_MICROS (TIMESTAMP_MAX_SECONDS * MICROS_PER_SECOND)
enum { NUMERIC_BASE = 10000, NUMERIC_NEGATIVE = 0x4000, NUMERIC_NAN = 0xC000, MOST_DIMENSIONS = 6 };

static const struct {
    const char *name;
    uint32_t oid, size_bytes; // zero if that varies
} wire_types[TYPE_FUNCTION + 1] = {
    [TYPE_BOOLEAN] = {"bool", 16, 1},    [TYPE_TINYINT] = {"int2", 21, 2},
    [TYPE_SMALLINT] = {"int2", 21, 2},   [TYPE_INTEGER] = {"int4", 23, 4},
    [TYPE_BIGINT] = {"int8", 20, 8},     [TYPE_REAL] = {"float4", 700, 4},
    [TYPE_DOUBLE] = {"float8", 701, 8},  [TYPE_DECIMAL] = {"numeric", 1700, 0},
    [TYPE_VARCHAR] = {"text", 25, 0},    [TYPE_CHAR] = {"bpchar", 1042, 0},
    [TYPE_VARBINARY] = {"bytea", 17, 0}, [TYPE_DATE] = {"date", 1082, 4},
    [TYPE_TIME] = {"time", 1083, 8},     [TYPE_TIMESTAMP] = {"timestamp", 1114, 8},
    [TYPE_JSON] = {"text", 25, 0},       [TYPE_TIMESTAMP_TZ] = {"timestamptz", 1184, 8},
    [TYPE_UUID] = {"uuid", 2950, 16},
};

static const Type *innermost(const Type *type, uint32_t *dimensions) {
    for (*dimensions = 0; type->kind == TYPE_ARRAY; ++*dimensions)
        type = type_field(type, 0);
    return type;
}

const char *postgresql_wire_name(const Type *type) {
    uint32_t dimensions;
    const char *name = wire_types[innermost(type, &dimensions)->kind].name;
    return dimensions <= MOST_DIMENSIONS ? name : NULL;
}

typedef struct Decoder {
    const Database *database;
    Arena *arena;
    Error *err;
} Decoder;

static bool fail_malformed(const Decoder *decoder) {
    database_fail(decoder->database, decoder->err, "it has sent a malformed value");
    return false;
}

static ALWAYS_INLINE int64_t load_number(const char *at, size_t size) {
    uint16_t small;
    uint32_t middle;
    uint64_t large;
    switch (size) {
    case 1: return *at != 0;
    case 2: return (int16_t)be16toh(*(uint16_t *)memcpy(&small, at, 2));
    case 4: return (int32_t)be32toh(*(uint32_t *)memcpy(&middle, at, 4));
    default: return (int64_t)be64toh(*(uint64_t *)memcpy(&large, at, 8));
    }
}

static ALWAYS_INLINE bool take_number(Text *in, size_t size, int64_t *out) {
    TRY(in->size >= size);
    *out = load_number(in->data, size);
    *in = (Text){in->data + size, in->size - size};
    return true;
}

// For those that do not fit 64 bits or the type, as the digits that all kinds of database share.
static bool decode_long_numeric(const Decoder *decoder, const Type *type, Text field, Value *out) {
    int64_t count = load_number(field.data, 2) & 0xFFFF, weight = load_number(field.data + 2, 2);
    int64_t sign = load_number(field.data + 4, 2) & 0xFFFF;
    TextBuffer digits = {.arena = decoder->arena};
    buffer_puts(&digits, sign == NUMERIC_NAN ? "NaN" : sign > NUMERIC_NAN ? "Infinity" : sign ? "-" : "");
    for (int64_t place = MAX(weight, 0); sign < NUMERIC_NAN && place >= MIN(weight - count + 1, 0); place--) {
        int64_t at = weight - place;
        uint32_t digit = at >= 0 && at < count ? (uint16_t)load_number(field.data + 8 + 2 * at, 2) : 0;
        buffer_puts(&digits, place == -1 ? "." : "");
        digits_format(&digits, digit, place == MAX(weight, 0) ? 1 : 4);
    }
    return database_read_number(decoder->database, buffer_text(&digits), type, &out->integer, decoder->err);
}

// The count of its digits in base 10,000, the power of the first, its sign, its scale, and the digits.
static ALWAYS_INLINE bool decode_numeric(const Decoder *decoder, const Type *type, Text field, Value *out) {
    if (field.size < 8 || field.size != 8 + 2 * (size_t)(load_number(field.data, 2) & 0xFFFF))
        return fail_malformed(decoder);
    int64_t count = (int64_t)(field.size - 8) / 2, sign = load_number(field.data + 4, 2);
    int64_t shift = 4 * (load_number(field.data + 2, 2) - count + 1) + type->scale;
    if (UNLIKELY(count > 4 || sign & ~NUMERIC_NEGATIVE || shift < -3 || shift > 20))
        return decode_long_numeric(decoder, type, field, out);
    uint64_t digits = 0, divisor = (uint64_t)powers_of_ten[MAX(-shift, 0)];
    for (int64_t i = 0; i < count; i++)
        digits = digits * NUMERIC_BASE + (uint16_t)load_number(field.data + 8 + 2 * i, 2);
    int128 magnitude = shift < 0 ? digits / divisor : digits * powers_of_ten[shift];
    if (UNLIKELY((shift < 0 && digits % divisor) || !decimal_fits(magnitude, type->precision)))
        return decode_long_numeric(decoder, type, field, out);
    out->integer = sign ? -magnitude : magnitude;
    return true;
}

static bool decode_timestamp(const Decoder *decoder, const Type *type, int64_t stored, Value *out) {
    if (stored != INT64_MAX && stored >= LAST_MICROS - EPOCH_MICROS)
        return database_fail(decoder->database, decoder->err, "a timestamp is beyond the year 294246");
    int128 micros = stored == INT64_MAX   ? LAST_MICROS
                    : stored == INT64_MIN ? -LAST_MICROS
                                          : stored + EPOCH_MICROS;
    out->integer =
        type->kind == TYPE_TIMESTAMP ? micros : timestamp_tz_pack(micros * PICOS_PER_MICRO, ZONE_UTC);
    return true;
}

static bool decode_nested(const Decoder *decoder, const Type *type, Text field, Value *out);

// Text is borrowed.
static ALWAYS_INLINE bool decode_field(const Decoder *decoder, const Type *type, Text *in, Value *out) {
    int64_t size;
    if (UNLIKELY(!take_number(in, 4, &size) || size < -1 || size > (int64_t)in->size))
        return fail_malformed(decoder);
    if ((out->is_null = size < 0))
        return true;
    Text field = {in->data, (size_t)size};
    uint32_t fixed_bytes = wire_types[type->kind].size_bytes;
    *in = (Text){in->data + size, in->size - (size_t)size};
    if (UNLIKELY(fixed_bytes && fixed_bytes != size))
        return fail_malformed(decoder);
    int64_t number = fixed_bytes ? load_number(field.data, fixed_bytes) : 0;
    float real;
    switch (type->kind) {
    case TYPE_REAL:
        out->number = *(float *)memcpy(&real, &(int32_t){(int32_t)number}, sizeof real);
        return true;
    case TYPE_DOUBLE: memcpy(&out->number, &number, sizeof number); return true;
    case TYPE_DECIMAL: return decode_numeric(decoder, type, field, out);
    case TYPE_DATE:
        out->integer = number == INT32_MAX || number == INT32_MIN ? number : number + EPOCH_DAYS;
        return true;
    case TYPE_TIME:
        out->integer = (int128)floor_modulo(number, MICROS_PER_DAY) * PICOS_PER_MICRO;
        return true;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ: return decode_timestamp(decoder, type, number, out);
    case TYPE_UUID: out->integer = value_from_octets((const uint8_t *)field.data); return true;
    case TYPE_CHAR: out->text = text_without_padding(field); return true;
    case TYPE_VARCHAR:
    case TYPE_VARBINARY:
    case TYPE_JSON: out->text = field; return true;
    case TYPE_ARRAY:
    case TYPE_MAP: return decode_nested(decoder, type, field, out);
    default: out->integer = number; return true;
    }
}

// The same, in one copy for all the parts of nested values.
static bool decode_part(const Decoder *decoder, const Type *type, Text *in, Value *out) {
    return decode_field(decoder, type, in, out);
}

static Value *room_for(const Decoder *decoder, int64_t count, Text in) {
    TRY((count >= 0 && count <= (int64_t)in.size / 4) || fail_malformed(decoder));
    return arena_try_alloc(decoder->arena, (size_t)(count + 1) * sizeof(Value), decoder->err);
}

static bool decode_elements(const Decoder *decoder, const Type *type, const int64_t *lengths, Text *in,
                            Value *out) {
    const Type *element = type_field(type, 0);
    Value *elements = room_for(decoder, *lengths, *in);
    TRY(elements);
    for (int64_t i = 0; i < *lengths; i++)
        TRY(element->kind == TYPE_ARRAY ? decode_elements(decoder, element, lengths + 1, in, &elements[i])
                                        : decode_part(decoder, element, in, &elements[i]));
    out->is_null = false;
    return pack_array(decoder->arena, type, elements, (size_t)*lengths, &out->text, decoder->err);
}

// An hstore is a count, and then each key and its value.
static bool decode_map(const Decoder *decoder, const Type *type, int64_t count, Text in, Value *out) {
    Value *keys = room_for(decoder, count, in), *values = keys ? room_for(decoder, count, in) : NULL;
    TRY(values);
    for (int64_t i = 0; i < count; i++)
        TRY(decode_part(decoder, &type_varchar, &in, &keys[i]) &&
            decode_part(decoder, &type_varchar, &in, &values[i]) &&
            (!keys[i].is_null || fail_malformed(decoder)));
    return pack_map(decoder->arena, type, keys, values, (size_t)count, &out->text, decoder->err);
}

// An array has the count of its dimensions, a flag, its elements' type, and each dimension's length and first
// index.
static bool decode_nested(const Decoder *decoder, const Type *type, Text field, Value *out) {
    int64_t count = 0, ignored, lengths[MOST_DIMENSIONS] = {0};
    uint32_t dimensions;
    TRY(take_number(&field, 4, &count) || fail_malformed(decoder));
    if (type->kind == TYPE_MAP)
        return decode_map(decoder, type, count, field, out);
    innermost(type, &dimensions);
    if (count && (count != dimensions || count > MOST_DIMENSIONS))
        return database_fail(decoder->database, decoder->err,
                             "an array has %d dimensions, but its column is declared with %u. "
                             "postgresql.array-mapping=AS_JSON reads any",
                             (int)count, dimensions);
    TRY(take_number(&field, 8, &ignored) || fail_malformed(decoder));
    for (int64_t i = 0; i < count; i++)
        TRY((take_number(&field, 4, &lengths[i]) && take_number(&field, 4, &ignored)) ||
            fail_malformed(decoder));
    return decode_elements(decoder, type, lengths, &field, out);
}

bool postgresql_decode(const Database *database, Text row, Page *page, Arena *arena, Error *err) {
    const Decoder decoder = {database, arena, err};
    int64_t count;
    if (!take_number(&row, 2, &count) || count != MAX(page->column_count, 1))
        return fail_malformed(&decoder);
    for (uint32_t i = 0; i < page->column_count; i++) {
        Vector *column = page->columns[i];
        Value value = {0};
        TRY(decode_field(&decoder, column->type, &row, &value));
        if (column->layout == LAYOUT_STR && !value.is_null && value.text.size > STR_INLINE_BYTES) {
            char *kept = arena_try_alloc(arena, value.text.size, err);
            TRY(kept);
            value.text.data = memcpy(kept, value.text.data, value.text.size);
        }
        flat_store(arena, column, page->row_count, &value);
    }
    page->row_count++;
    return true;
}

// It writes eight bytes.
static ALWAYS_INLINE char *store_number(char *at, size_t size, int64_t number) {
    uint64_t bytes = htobe64((uint64_t)number << (64 - 8 * size));
    return (char *)memcpy(at, &bytes, sizeof bytes) + size;
}

static void append_number(TextBuffer *out, size_t size, int64_t number) {
    store_number(buffer_reserve(out, sizeof number), size, number);
    buffer_commit(out, size);
}

// Without the zeros at its end, which a column with a scale gives back.
static char *store_numeric(char *at, int128 value, int32_t scale) {
    uint16_t digits[12];
    int32_t count = 0, first = 0, padding = -scale & 3;
    uint128 rest = magnitude_of(value);
    for (uint32_t unit = (uint32_t)powers_of_ten[4 - padding]; rest; unit = NUMERIC_BASE) {
        uint128 quotient = rest <= UINT64_MAX ? (uint64_t)rest / unit : rest / unit;
        digits[count++] = (uint16_t)((uint32_t)(rest - quotient * unit) * (NUMERIC_BASE / unit));
        rest = quotient;
    }
    while (first < count && !digits[first])
        first++;
    int32_t shown = count ? scale + padding - 4 * first : 0;
    for (uint32_t last = first < count ? digits[first] : 1; last % 10 == 0; last /= 10)
        shown--;
    at = store_number(at, 2, count - first);
    at = store_number(at, 2, count ? count - 1 - (scale + padding) / 4 : 0);
    at = store_number(at, 2, value < 0 ? NUMERIC_NEGATIVE : 0);
    at = store_number(at, 2, MAX(shown, 0));
    while (count > first)
        at = store_number(at, 2, digits[--count]);
    return at;
}

// One beyond PostgreSQL's range gets a value that it refuses.
static int64_t stored_moment(const Type *type, int128 value) {
    if (type->kind == TYPE_DATE)
        return value == INT32_MAX || value == INT32_MIN ? (int64_t)value
                                                        : (int64_t)MAX(value - EPOCH_DAYS, INT32_MIN + 1);
    int128 micros = type->kind == TYPE_TIMESTAMP ? value : timestamp_tz_picos(value) / PICOS_PER_MICRO;
    return micros == LAST_MICROS    ? INT64_MAX
           : micros == -LAST_MICROS ? INT64_MIN
                                    : (int64_t)MAX(micros - EPOCH_MICROS, INT64_MIN + 1);
}

// Of a value that is neither null nor a string.
static ALWAYS_INLINE char *store_fixed(char *at, const Type *type, const Value *value) {
    size_t size = wire_types[type->kind].size_bytes;
    int64_t bits = 0;
    switch (type->kind) {
    case TYPE_DECIMAL: return store_numeric(at, value->integer, type->scale);
    case TYPE_UUID: value_to_octets(value->integer, (uint8_t *)at); return at + size;
    case TYPE_REAL: memcpy(&bits, &(float){(float)value->number}, sizeof(float)); break;
    case TYPE_DOUBLE: memcpy(&bits, &value->number, sizeof bits); break;
    case TYPE_TIME: bits = (int64_t)value->integer / PICOS_PER_MICRO; break;
    default:
        bits = type->kind >= TYPE_DATE ? stored_moment(type, value->integer) : (int64_t)value->integer;
        break;
    }
    return store_number(at, size, bits);
}

static bool encode_array(TextBuffer *out, const Type *type, Text packed, Error *err);

static ALWAYS_INLINE bool encode_field(TextBuffer *out, const Type *type, const Value *value, Error *err) {
    enum { MOST_FIXED_BYTES = 64 };
    if (value->is_null) {
        append_number(out, 4, -1);
        return true;
    }
    if (type->kind == TYPE_ARRAY)
        return encode_array(out, type, value->text, err);
    bool is_text = type->layout == LAYOUT_STR;
    char *start = buffer_reserve(out, MOST_FIXED_BYTES + (is_text ? value->text.size : 0)),
         *end = is_text ? mempcpy(start + 4, value->text.data, value->text.size)
                        : store_fixed(start + 4, type, value);
    memcpy(start, &(uint32_t){htobe32((uint32_t)(end - start - 4))}, 4);
    buffer_commit(out, (size_t)(end - start));
    return true;
}

static bool encode_elements(TextBuffer *out, const Type *type, Value array, const uint32_t *lengths,
                            Error *err) {
    const Type *element = type_field(type, 0);
    ArrayView view = array_view(element, array.is_null ? text_of("") : array.text);
    if (view.count != *lengths || !view.count)
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "the arrays within an array must have one length, and not be null or empty");
    for (uint32_t i = 0; i < view.count; i++) {
        Value value = array_get(&view, i);
        TRY(element->kind == TYPE_ARRAY ? encode_elements(out, element, value, lengths + 1, err)
                                        : encode_field(out, element, &value, err));
    }
    return true;
}

static bool encode_array(TextBuffer *out, const Type *type, Text packed, Error *err) {
    uint32_t dimensions, lengths[MOST_DIMENSIONS] = {0};
    const Type *element = innermost(type, &dimensions), *level = type;
    Value first = {.text = packed};
    for (uint32_t i = 0; i < dimensions && !first.is_null; i++, level = type_field(level, 0)) {
        ArrayView view = array_view(type_field(level, 0), first.text);
        lengths[i] = view.count;
        first = view.count ? array_get(&view, 0) : (Value){.is_null = true};
    }
    size_t start = out->size;
    dimensions = lengths[0] ? dimensions : 0;
    append_number(out, 8, dimensions);                    // after room for the size
    append_number(out, 8, wire_types[element->kind].oid); // after the flag, which the server works out
    for (uint32_t i = 0; i < dimensions; i++)
        append_number(out, 8, (int64_t)lengths[i] << 32 | 1);
    TRY(!dimensions || encode_elements(out, type, (Value){.text = packed}, lengths, err));
    memcpy(out->data + start, &(uint32_t){htobe32((uint32_t)(out->size - start - 4))}, 4);
    return true;
}

bool postgresql_encode(TextBuffer *out, const Vector *const *columns, uint32_t count, uint32_t row,
                       Error *err) {
    Value value;
    append_number(out, 2, count);
    for (uint32_t i = 0; i < count; i++)
        TRY(encode_field(out, columns[i]->type, flat_load(columns[i], row, &value), err));
    return true;
}
