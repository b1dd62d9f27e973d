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
    TYPE_TIMESTAMP,     // since 1970: microseconds up to precision 6, picoseconds beyond
    TYPE_TIMESTAMP_TZ,  // (the instant in picoseconds << ZONE_BITS) | zone; see type_has_key_form()
    TYPE_INTERVAL_DAY,  // milliseconds
    TYPE_INTERVAL_YEAR, // months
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

typedef struct Type {
    TypeKind kind;
    Layout layout;     // the widest that a value needs; I8 only for boolean and unknown
    int32_t precision; // of a decimal, time or timestamp; the length of a varchar or char
    int32_t scale;
    const char *name; // as typeof() spells it: "decimal(12,2)", "varchar", "interval day to second"
} Type;

extern const Type type_unknown, type_boolean, type_tinyint, type_smallint, type_integer, type_bigint,
    type_real, type_double, type_varchar, type_varbinary, type_date, type_interval_day, type_interval_year;

// The parameters must be valid.
const Type *type_decimal(Arena *arena, int32_t precision, int32_t scale);
// A varchar, char, time, timestamp or timestamp with time zone.
const Type *type_sized(Arena *arena, TypeKind kind, int32_t precision);
const Type *type_copy(Arena *arena, const Type *type);
// From lower-case SQL words ("double precision", "timestamp with time zone") and the numbers in brackets.
MUST_USE const Type *type_from_name(Arena *arena, const char *name, const int64_t *parameters, uint32_t count,
                                    Error *err);
TypeKind kind_with_parameters_named(const char *name); // or TYPE_UNKNOWN

static inline bool type_equal(const Type *a, const Type *b) {
    return a->kind == b->kind && a->precision == b->precision && a->scale == b->scale;
}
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
static inline bool layout_is_integer(Layout layout) { return layout <= LAYOUT_I128; }
// Whether equal values can differ in their bits. The analyzer then compares, joins and groups by the
// function "$key" of the value, so that no operator needs to know.
static inline bool type_has_key_form(const Type *type) { return type->kind == TYPE_TIMESTAMP_TZ; }

// Trino's implicit coercions. type_common() is NULL when there is no common type.
bool type_coerces_to(const Type *from, const Type *to);
const Type *type_common(Arena *arena, const Type *a, const Type *b);
// The least type of a kind with parameters to which `from` coerces, or NULL: integer gives decimal(10,0).
const Type *type_coerce_to_kind(Arena *arena, const Type *from, TypeKind kind);
// Whether every value of `from` is the same value of `to`, bit for bit: integer to bigint, varchar(3) to
// varchar.
bool type_only_widens(const Type *from, const Type *to);
