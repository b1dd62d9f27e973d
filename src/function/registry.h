// function/registry.h: the tables that define functions, aggregates and casts. Each ends with a row of zeros.
//
// A signature reads "lpad(varchar(x), bigint, varchar(y)) -> varchar". Its types are:
//   bigint, varchar, timestamp(3)   that type, or whatever coerces to it
//   varchar(x), char(x), decimal(p,s), time(p), timestamp(p), timestamp(p) with time zone
//                                   any size, kept as it is; an integer becomes the decimal that holds it
//   T                               one capital letter: any type
//   T:comparable, T:orderable       the same, of types that have equality, or an order; said once
//   any, row                        any type, or any row, whatever the other arguments are
//   array(T), map(K, V), row(K, V), qdigest(T), function(T, U)
//                                   made of these; the last is a lambda, with its result last
//   varchar...                      last only: one or more
// Arguments that are spelled alike are coerced to their common type. The result may use the arguments'
// variables; if it names another one ("-> decimal(rp,rs)"), `bind` must set it.
// Among overloads an exact match wins, then the most specific, then the earliest row.
#pragma once
#include "function/aggregate.h"

// Rows leave out the fields that they do not need.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// The chosen row, as its signature binds it. A BindFn may change the fields from `arguments` to `loop`, or
// fail.
typedef struct Binding {
    Arena *arena;
    Error *err;
    const Type *const *given; // before coercion
    uint32_t count;
    const Type **arguments;
    const Type *result;
    uint32_t flags;
    ScalarLoop *loop;
    const char *name; // as it was called
} Binding;

typedef bool BindFn(Binding *binding);

typedef struct ScalarDef {
    const char *signature;
    ScalarLoop *loop;
    uint32_t flags;    // FunctionFlag
    BindFn *bind;      // optional
    const char *about; // one line for users, on the first row of each name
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
    const char *about;
    WindowFn *window; // in place of `ops`, for a function that needs OVER
} AggregateDef;

// The tables of one subject. function/families.c lists them all, and ends with a row of zeros.
typedef struct Family {
    const char *subject; // a heading of the manual
    const ScalarDef *scalars;
    const AggregateDef *aggregates;
    const CastDef *casts;
} Family;

extern const Family families[];

// One line of SHOW FUNCTIONS.
typedef struct FunctionListing {
    const char *name, *result, *arguments; // "lpad", "varchar", "varchar(x), bigint, varchar(y)"
    const char *kind;                      // "scalar", "aggregate" or "window"
    const char *subject;
    const char *about; // the row's, or else that of the nearest row before it of the same name and kind
    bool is_deterministic;
} FunctionListing;
typedef LIST(FunctionListing) FunctionListings;

// Every signature but the operators', in the order of the tables.
FunctionListings functions_list(Arena *arena);
