// type/type.h: SQL types. They are immutable, compared by structure, and live in an arena or for ever.
#pragma once
#include "base/text.h"

// How each kind's values are held:
typedef enum TypeKind {
    TYPE_UNKNOWN, // the type of NULL; every value is null
    TYPE_BOOLEAN, // 0 or 1
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INTEGER,
    TYPE_BIGINT,
    TYPE_REAL,
    TYPE_DOUBLE,
    TYPE_DECIMAL, // the unscaled integer
    TYPE_VARCHAR, // UTF-8, though a file may hold other bytes
    TYPE_CHAR,    // without its trailing spaces
    TYPE_VARBINARY,
    TYPE_DATE,          // days since 1970
    TYPE_TIME,          // picoseconds since midnight
    TYPE_TIME_TZ,       // (picoseconds since midnight in UTC << ZONE_BITS) | a zone of fixed offset
    TYPE_TIMESTAMP,     // since 1970: microseconds up to precision 6, picoseconds beyond
    TYPE_TIMESTAMP_TZ,  // (the instant in picoseconds << ZONE_BITS) | zone; see type_has_key_form()
    TYPE_INTERVAL_DAY,  // milliseconds
    TYPE_INTERVAL_YEAR, // months
    TYPE_JSON,          // its text
    TYPE_UUID,      // its 128 bits with the first one flipped, so that signed order is the order of the bytes
    TYPE_IPADDRESS, // likewise; an IPv4 address is mapped to ::ffff:0:0/96
    TYPE_ARRAY,     // packed into one string of bytes: see type/nested.h
    TYPE_MAP,
    TYPE_ROW,
    TYPE_HYPERLOGLOG, // sketches are bytes, and cannot be compared
    TYPE_P4HYPERLOGLOG,
    TYPE_SETDIGEST,
    TYPE_TDIGEST,
    TYPE_QDIGEST,
    TYPE_FUNCTION, // of a lambda, which has no values
} TypeKind;

// The C type of a vector's values. An integer vector may be narrower than its type allows, down to I32.
typedef enum Layout {
    LAYOUT_I8,
    LAYOUT_I32,
    LAYOUT_I64,
    LAYOUT_I128,
    LAYOUT_F32,
    LAYOUT_F64,
    LAYOUT_STR
} Layout;

enum { UNBOUNDED_LENGTH = INT32_MAX, DECIMAL_MAX_PRECISION = 38, ZONE_BITS = 16 };
enum { CHAR_MAX_LENGTH = 65536 };

enum { TYPE_MAX_DEPTH = 1000, TYPE_MAX_NAME_BYTES = 1 << 20 };

typedef struct Type Type;
typedef LIST(const Type *) TypeList;

typedef struct TypeField {
    const Type *type;
    const char *name; // only in a row, where it may be NULL too
    uint32_t offset;  // of its slot in a packed row
} TypeField;

// What holds of a type if it holds of any type inside it.
typedef enum TypeTrait {
    NO_EQUALITY = 1 << 0,
    NO_ORDER = 1 << 1,
    KEY_FORM = 1 << 2,  // as part of a packed value, equal values can differ in their bits
    TOO_LARGE = 1 << 3, // past a limit above, so that its name is cut; the analyzer refuses it
} TypeTrait;

struct Type {
    TypeKind kind;
    Layout layout;     // the widest that a value needs; I8 only for boolean and unknown
    int32_t precision; // of a decimal, time or timestamp; the length of a varchar or char
    int32_t scale;
    const char *name; // as typeof() spells it: "decimal(12,2)", "varchar", "interval day to second"
    uint32_t traits, depth;
    // An array's or qdigest's element; a map's key and value; a row's fields; a function's parameters and
    // result.
    LIST(const TypeField) fields;
    uint32_t slots_bytes; // of a packed row
};

extern const Type type_unknown, type_boolean, type_tinyint, type_smallint, type_integer, type_bigint,
    type_real, type_double, type_varchar, type_varbinary, type_date, type_interval_day, type_interval_year,
    type_json, type_uuid, type_ipaddress, type_hyperloglog, type_p4hyperloglog, type_setdigest, type_tdigest;

// The parameters must be valid.
const Type *type_decimal(Arena *arena, int32_t precision, int32_t scale);
// A varchar, a char, or a time or timestamp with or without a zone.
const Type *type_sized(Arena *arena, TypeKind kind, int32_t precision);
// A type of a kind that has fields. `names` may be NULL.
const Type *type_compound(Arena *arena, TypeKind kind, TypeList types, const char *const *names);
const Type *type_array(Arena *arena, const Type *element);
const Type *type_map(Arena *arena, const Type *key, const Type *value);
const Type *type_copy(Arena *arena, const Type *type);
// From lower-case SQL words ("double precision", "timestamp with time zone") and the numbers in brackets.
MUST_USE const Type *type_from_name(Arena *arena, const char *name, const int64_t *parameters, uint32_t count,
                                    Error *err);
TypeKind kind_with_parameters_named(const char *name); // or TYPE_UNKNOWN
TypeKind kind_with_fields_named(const char *name);     // likewise
const char *kind_with_fields_name(TypeKind kind);

static inline const Type *type_field(const Type *type, uint32_t index) {
    return type->fields.items[index].type;
}
bool type_fields_equal(const Type *a, const Type *b);
static inline bool type_equal(const Type *a, const Type *b) {
    return a->kind == b->kind && a->precision == b->precision && a->scale == b->scale &&
           (!a->fields.count || a == b || type_fields_equal(a, b));
}
static inline bool type_is_nested(const Type *type) {
    return type->kind >= TYPE_ARRAY && type->kind <= TYPE_ROW;
}
static inline bool type_is_zoned(const Type *type) {
    return type->kind == TYPE_TIME_TZ || type->kind == TYPE_TIMESTAMP_TZ;
}
static inline bool type_is_comparable(const Type *type) { return !(type->traits & NO_EQUALITY); }
static inline bool type_is_orderable(const Type *type) { return !(type->traits & NO_ORDER); }
static inline bool type_is_integer(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_BIGINT;
}
static inline bool type_is_float(const Type *type) {
    return type->kind == TYPE_REAL || type->kind == TYPE_DOUBLE;
}
static inline bool type_is_numeric(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_DECIMAL;
}
static inline bool type_is_exact(const Type *type) {
    return type_is_integer(type) || type->kind == TYPE_DECIMAL;
}
static inline bool kind_has_parameters(TypeKind kind) {
    return (kind >= TYPE_DECIMAL && kind <= TYPE_CHAR) || (kind >= TYPE_TIME && kind <= TYPE_TIMESTAMP_TZ);
}
static ALWAYS_INLINE size_t layout_size(Layout layout) {
    static const uint8_t sizes[] = {1, 4, 8, 16, 4, 8, 16};
    return sizes[layout];
}
static inline bool layout_is_integer(Layout layout) { return layout <= LAYOUT_I128; }
// Whether equal values can differ in more than kernels allow for. The analyzer then compares, joins and
// groups by the function "$key" of the value, so that no operator needs to know.
static inline bool type_has_key_form(const Type *type) {
    return (type->traits & KEY_FORM) && !type_is_float(type);
}

// Trino's implicit coercions. type_common() is NULL when there is no common type.
bool type_coerces_to(const Type *from, const Type *to);
const Type *type_common(Arena *arena, const Type *a, const Type *b);
// The least type of a kind with parameters to which `from` coerces, or NULL: integer gives decimal(10,0).
const Type *type_coerce_to_kind(Arena *arena, const Type *from, TypeKind kind);
// Whether every value of `from` is the same value of `to`, bit for bit: integer to bigint, varchar(3) to
// varchar.
bool type_only_widens(const Type *from, const Type *to);
