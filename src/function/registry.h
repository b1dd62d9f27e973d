// function/registry.h: the tables that define functions, aggregates and casts. Each ends with a row of zeros.
//
// A signature reads "lpad(varchar(x), bigint, varchar(y)) -> varchar". Its types are:
//   bigint, varchar, timestamp(3)   that type, or whatever coerces to it
//   varchar(x), char(x), decimal(p,s), time(p), timestamp(p), timestamp(p) with time zone
//                                   any size, kept as it is; an integer becomes the decimal that holds it
//   T                               one capital letter: any type
//   varchar...                      last only: one or more
// Arguments that are spelled alike are coerced to their common type. The result may use the arguments'
// variables; if it names another one ("-> decimal(rp,rs)"), `bind` must set it.
// Among overloads an exact match wins, then the most specific, then the earliest row.
#pragma once
#include "function/aggregate.h"

// Rows leave out the fields that they do not need.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// The chosen row, as its signature binds it. A BindFn may change the last four fields, or fail.
typedef struct Binding {
    Arena *arena;
    Error *err;
    const Type *const *given; // before coercion
    uint32_t count;
    const Type **arguments;
    const Type *result;
    uint32_t flags;
    ScalarLoop *loop;
} Binding;

typedef bool BindFn(Binding *binding);

typedef struct ScalarDef {
    const char *signature;
    ScalarLoop *loop;
    uint32_t flags; // FunctionFlag
    BindFn *bind;   // optional
} ScalarDef;

#define KIND(name) (1u << TYPE_##name)
#define INTEGER_KINDS (KIND(TINYINT) | KIND(SMALLINT) | KIND(INTEGER) | KIND(BIGINT))
#define EXACT_KINDS (INTEGER_KINDS | KIND(DECIMAL))
#define FLOAT_KINDS (KIND(REAL) | KIND(DOUBLE))

// The first row whose sets hold both kinds applies. Casts from unknown and between equal types need no row.
typedef struct CastDef {
    uint32_t from, to; // KIND(DATE) | KIND(TIMESTAMP)
    ScalarLoop *loop;
    uint32_t flags;
    BindFn *bind; // optional; arguments[0] and result are the two types
} CastDef;

typedef struct AggregateDef {
    const char *signature;
    const AggregateOps *ops;
    // `aggregate` has what the row and the signature give; its argument_types are binding->arguments.
    // This adds the intermediate types, and may change the rest.
    bool (*bind)(Binding *binding, Aggregate *aggregate);
} AggregateDef;

extern const ScalarDef arithmetic_functions[], rounding_functions[], math_functions[], bitwise_functions[],
    probability_functions[], general_functions[];
extern const ScalarDef string_functions[], unicode_functions[], encoding_functions[], like_functions[],
    regexp_functions[];
extern const ScalarDef datetime_operators[], datetime_functions[], datetime_field_functions[],
    datetime_unit_functions[], datetime_pattern_functions[], iso8601_functions[];
extern const CastDef number_casts[], text_casts[], datetime_casts[];
extern const AggregateDef aggregate_functions[], statistical_aggregates[];

// One line of SHOW FUNCTIONS.
typedef struct FunctionListing {
    const char *name, *result, *arguments; // "lpad", "varchar", "varchar(x), bigint, varchar(y)"
    bool is_aggregate, is_deterministic;
} FunctionListing;
typedef LIST(FunctionListing) FunctionListings;

// Every signature but the operators', in no order.
FunctionListings functions_list(Arena *arena);
