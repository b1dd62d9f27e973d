// format/parquet/write/schema.c: from SQL types to Parquet's schema, annotated in both of its generations,
// and from SQL values to stored ones.
#include "format/parquet/write/schema.h"
#include "base/hash.h"
#include "base/names.h"
#include "format/thrift_out.h"
#include "type/datetime.h"
#include "type/decimal.h"
#include "type/nested.h"

// Members of the LogicalType union, and values of ConvertedType.
enum {
    AS_STRING = 1,
    AS_MAP,
    AS_LIST,
    AS_DECIMAL = 5,
    AS_DATE,
    AS_TIME,
    AS_TIMESTAMP,
    AS_INTEGER = 10,
    AS_NULL,
    AS_JSON,
    AS_UUID = 14
};
enum {
    OLD_NONE = -1,
    OLD_UTF8,
    OLD_MAP,
    OLD_LIST = 3,
    OLD_DECIMAL = 5,
    OLD_DATE,
    OLD_TIME_MILLIS,
    OLD_TIMESTAMP_MILLIS = 9,
    OLD_INT_8 = 15,
    OLD_INT_16,
    OLD_JSON = 19
};
enum { IS_REQUIRED, IS_OPTIONAL, IS_REPEATED };
enum { UNIT_MILLIS = 1, UNIT_MICROS, UNIT_NANOS };

typedef struct Spelling {
    int32_t logical, converted;
} Spelling;

// Zero for a kind that Parquet cannot hold. Parquet's intervals have no sign.
static const struct Storing {
    const Type *stored;
    Physical physical;
    Spelling spelling;
} storings[TYPE_FUNCTION + 1] = {
    [TYPE_UNKNOWN] = {&type_integer, PHYSICAL_INT32, {AS_NULL, OLD_NONE}},
    [TYPE_BOOLEAN] = {&type_boolean, PHYSICAL_BOOLEAN, {0, OLD_NONE}},
    [TYPE_TINYINT] = {&type_integer, PHYSICAL_INT32, {AS_INTEGER, OLD_INT_8}},
    [TYPE_SMALLINT] = {&type_integer, PHYSICAL_INT32, {AS_INTEGER, OLD_INT_16}},
    [TYPE_INTEGER] = {&type_integer, PHYSICAL_INT32, {0, OLD_NONE}},
    [TYPE_BIGINT] = {&type_bigint, PHYSICAL_INT64, {0, OLD_NONE}},
    [TYPE_REAL] = {&type_integer, PHYSICAL_FLOAT, {0, OLD_NONE}},
    [TYPE_DOUBLE] = {&type_bigint, PHYSICAL_DOUBLE, {0, OLD_NONE}},
    [TYPE_DECIMAL] = {&type_bigint, PHYSICAL_INT64, {AS_DECIMAL, OLD_DECIMAL}},
    [TYPE_VARCHAR] = {&type_varbinary, PHYSICAL_BYTES, {AS_STRING, OLD_UTF8}},
    [TYPE_CHAR] = {&type_varbinary, PHYSICAL_BYTES, {AS_STRING, OLD_UTF8}},
    [TYPE_VARBINARY] = {&type_varbinary, PHYSICAL_BYTES, {0, OLD_NONE}},
    [TYPE_DATE] = {&type_integer, PHYSICAL_INT32, {AS_DATE, OLD_DATE}},
    [TYPE_TIME] = {&type_bigint, PHYSICAL_INT64, {AS_TIME, OLD_TIME_MILLIS}},
    [TYPE_TIMESTAMP] = {&type_bigint, PHYSICAL_INT64, {AS_TIMESTAMP, OLD_TIMESTAMP_MILLIS}},
    [TYPE_TIMESTAMP_TZ] = {&type_bigint, PHYSICAL_INT64, {AS_TIMESTAMP, OLD_TIMESTAMP_MILLIS}},
    [TYPE_JSON] = {&type_varbinary, PHYSICAL_BYTES, {AS_JSON, OLD_JSON}},
    [TYPE_UUID] = {&type_uuid, PHYSICAL_FIXED, {AS_UUID, OLD_NONE}},
};

static int32_t time_unit(const Type *type) { return MAX(UNIT_MILLIS, (type->precision + 2) / 3); }

static void put_logical_type(ThriftOut *element, int32_t logical, const Type *type) {
    ThriftOut choice = thrift_put_struct(element, 10), out = thrift_put_struct(&choice, logical);
    if (logical == AS_DECIMAL) {
        thrift_put_i32(&out, 1, type->scale);
        thrift_put_i32(&out, 2, type->precision);
    } else if (logical == AS_INTEGER) {
        thrift_put_byte(&out, 1, (int8_t)integer_type_bits(type));
        thrift_put_bool(&out, 2, true);
    } else if (logical == AS_TIME || logical == AS_TIMESTAMP) {
        thrift_put_bool(&out, 1, type_is_zoned(type));
        ThriftOut unit = thrift_put_struct(&out, 2);
        thrift_put_empty(&unit, time_unit(type));
        thrift_end(&unit);
    }
    thrift_end(&out);
    thrift_end(&choice);
}

// `leaf` is NULL for a group.
static void put_element(StoredSchema *schema, const FileField *field, int32_t repetition,
                        const StoredLeaf *leaf, uint32_t child_count, Spelling spelling) {
    ThriftOut out = {.buffer = &schema->elements};
    if (leaf)
        thrift_put_i32(&out, 1, leaf->physical);
    if (leaf && leaf->fixed_bytes)
        thrift_put_i32(&out, 2, (int32_t)leaf->fixed_bytes);
    if (schema->element_count++) // the root has none
        thrift_put_i32(&out, 3, repetition);
    thrift_put_binary(&out, 4, text_of(field->name));
    if (!leaf)
        thrift_put_i32(&out, 5, (int32_t)child_count);
    if (spelling.converted != OLD_NONE)
        thrift_put_i32(&out, 6, spelling.converted);
    if (spelling.logical == AS_DECIMAL) {
        thrift_put_i32(&out, 7, field->type->scale);
        thrift_put_i32(&out, 8, field->type->precision);
    }
    if (field->id != NO_FIELD_ID)
        thrift_put_i32(&out, 9, field->id);
    if (spelling.logical)
        put_logical_type(&out, spelling.logical, field->type);
    thrift_end(&out);
}

static void put_plain_group(StoredSchema *schema, const char *name, uint32_t child_count) {
    put_element(schema, &(FileField){.name = name, .id = NO_FIELD_ID}, IS_REPEATED, NULL, child_count,
                (Spelling){0, OLD_NONE});
}

// `leaf` comes with its path and levels.
static bool add_leaf(StoredSchema *schema, StoredLeaf leaf, int32_t repetition, Arena *arena, Error *err) {
    const Type *type = leaf.field->type;
    struct Storing storing = storings[type->kind];
    bool is_time = storing.spelling.logical == AS_TIME || storing.spelling.logical == AS_TIMESTAMP;
    if (!storing.stored || (is_time && type->precision > 9))
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "Parquet cannot hold %s, in column '%s': cast it to another type", type->name,
                         leaf.path.items[0]);
    leaf.stored = storing.stored;
    leaf.physical = storing.physical;
    if (is_time) {
        int32_t unit = time_unit(type);
        int64_t divisor = (int64_t)powers_of_ten[(type_holds_micros(type) ? 6 : 12) - 3 * unit];
        leaf.divisor = divisor > 1 ? divisor : 0;
        storing.spelling.converted =
            unit == UNIT_NANOS ? OLD_NONE : storing.spelling.converted + unit - UNIT_MILLIS;
    }
    if ((type->kind == TYPE_DECIMAL && type->precision <= 9) ||
        (type->kind == TYPE_TIME && type->precision <= 3)) {
        leaf.stored = &type_integer;
        leaf.physical = PHYSICAL_INT32;
    } else if (type->kind == TYPE_DECIMAL && type->precision > 18) {
        leaf.stored = type;
        leaf.physical = PHYSICAL_FIXED;
        for (leaf.fixed_bytes = 9; type_max_value(type) >> (8 * leaf.fixed_bytes - 1);)
            leaf.fixed_bytes++; // Iceberg wants the fewest
    } else if (type->kind == TYPE_UUID) {
        leaf.fixed_bytes = 16;
    }
    put_element(schema, leaf.field, repetition, &leaf, 0, storing.spelling);
    LIST_PUSH(arena, &schema->leaves, leaf);
    return true;
}

static NameList path_with(Arena *arena, NameList path, const char *name) {
    const char **items = ARENA_RAW(arena, const char *, path.count + 1);
    FOR_EACH (part, path)
        items[part_at] = part;
    items[path.count] = name;
    return (NameList){items, path.count + 1, path.count + 1};
}

// Readers find fields by name, most of them in any case.
static bool check_names_differ(FileFields fields, Arena *arena, Error *err) {
    Map seen = {.arena = arena};
    FOR_EACH (field, fields) {
        const char *name = name_lower(arena, text_of(field.name)), *other;
        uint64_t hash = hash_text(text_of(name));
        for (uint32_t cursor = 0; (other = map_next(&seen, hash, &cursor));)
            if (strcmp(name, other) == 0)
                return fail_with(err, ERR_DUPLICATE_COLUMN_NAME,
                                 "Cannot write two fields named '%s' to Parquet", field.name);
        map_put(&seen, hash, name);
    }
    return true;
}

// `place` has the path and levels of what holds the fields.
static bool add_fields(StoredSchema *schema, FileFields fields, StoredLeaf place, Arena *arena, Error *err) {
    if (place.path.count >= PARQUET_MAX_DEPTH)
        return fail_with(err, ERR_NOT_SUPPORTED, "Column '%s' would be more than %d levels deep in Parquet",
                         place.path.items[0], PARQUET_MAX_DEPTH);
    TRY(check_names_differ(fields, arena, err));
    for (uint32_t i = 0; i < fields.count; i++) {
        const FileField *field = &fields.items[i];
        int32_t repetition = field_is_required(place.field, field, i) ? IS_REQUIRED : IS_OPTIONAL;
        StoredLeaf inner = place;
        inner.field = field;
        inner.path = path_with(arena, place.path, field->name);
        inner.max_definition += repetition == IS_OPTIONAL;
        if (!type_is_nested(field->type)) {
            TRY(add_leaf(schema, inner, repetition, arena, err));
            continue;
        }
        if (field->type->kind == TYPE_ROW) {
            put_element(schema, field, repetition, NULL, field->children.count, (Spelling){0, OLD_NONE});
        } else {
            bool is_map = field->type->kind == TYPE_MAP;
            const char *middle = is_map ? "key_value" : "list";
            put_element(schema, field, repetition, NULL, 1,
                        is_map ? (Spelling){AS_MAP, OLD_MAP} : (Spelling){AS_LIST, OLD_LIST});
            put_plain_group(schema, middle, field->children.count);
            inner.path = path_with(arena, inner.path, middle);
            inner.max_definition++;
            inner.max_repetition++;
        }
        TRY(add_fields(schema, field->children, inner, arena, err));
    }
    return true;
}

bool stored_schema_make(StoredSchema *out, FileFields columns, Arena *arena, Error *err) {
    if (!columns.count)
        return fail_with(err, ERR_NOT_SUPPORTED, "A Parquet file needs at least one column");
    *out = (StoredSchema){.columns = columns, .elements = {.arena = arena}};
    put_plain_group(out, "schema", columns.count);
    return add_fields(out, columns, (StoredLeaf){0}, arena, err);
}

static const Vector *store_times(const StoredLeaf *leaf, const Vector *values, Arena *arena, Error *err) {
    const Type *type = leaf->field->type;
    Vector *stored = vector_new(arena, &type_bigint, LAYOUT_I64, values->count);
    int64_t *out = stored->values;
    for (uint32_t i = 0; i < values->count; i++) {
        Value value = {.integer = load_integer(values->layout, values->values, i)};
        int128 time = value_ordinal(type, value);
        time = time == (int64_t)time ? (int64_t)time / leaf->divisor : time / leaf->divisor;
        out[i] = (int64_t)time;
        if (out[i] != time) {
            TextBuffer text = {.arena = arena};
            value_format(&text, type, value);
            return fail_null(err, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                             "Parquet holds nanoseconds only from 1677 to 2262, so not %s in column '%s': "
                             "cast it to a precision of 6",
                             buffer_string(&text), leaf->path.items[0]);
        }
    }
    return stored;
}

const Vector *leaf_store(const StoredLeaf *leaf, const Vector *values, Arena *arena, Error *err) {
    if (values->encoding == VECTOR_DICTIONARY && !leaf->divisor) {
        const Vector *entries = leaf_store(leaf, values->dictionary, arena, err);
        TRY(entries);
        return vector_dictionary(arena, entries, values->dictionary_id, values->codes, values->count);
    }
    Vector *stored = vector_alias(arena, vector_flatten(arena, values));
    if (leaf->divisor)
        return store_times(leaf, stored, arena, err);
    stored->type = leaf->stored;
    stored->nulls = NULL;
    if (type_is_float(leaf->field->type))
        stored->layout = leaf->stored->layout;
    return stored;
}

Value leaf_restore(const StoredLeaf *leaf, Value stored) {
    const Type *type = leaf->field->type;
    if (type_is_float(type))
        return slot_load(type->layout, (const char *)&stored.integer);
    if (leaf->divisor)
        stored.integer *= leaf->divisor;
    if (type_is_zoned(type))
        stored.integer = timestamp_tz_pack(stored.integer, ZONE_UTC);
    return stored;
}

size_t leaf_spell(const StoredLeaf *leaf, int128 stored, uint8_t *out) {
    if (leaf->physical != PHYSICAL_FIXED) {
        memcpy(out, &stored, sizeof stored);
        return layout_size(leaf->stored->layout);
    }
    uint128 bits = (uint128)stored << (128 - 8 * leaf->fixed_bytes);
    if (leaf->stored->kind == TYPE_UUID)
        bits ^= (uint128)1 << 127;
    bits = (uint128)__builtin_bswap64((uint64_t)bits) << 64 | __builtin_bswap64((uint64_t)(bits >> 64));
    memcpy(out, &bits, sizeof bits);
    return leaf->fixed_bytes;
}
