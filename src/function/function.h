// function/function.h: scalar functions, operators and casts: finding one, and calling it on vectors.
// Comparisons, AND, OR, NOT, IN, CASE, COALESCE and TRY belong to the evaluator, not here.
#pragma once
#include "vector/vector.h"

// What a function may know of the session. It is fixed when the query begins.
typedef struct Environment {
    uint16_t zone;                       // see type/zone.h
    int64_t start_us;                    // since 1970
    const char *user, *catalog, *schema; // the last two may be NULL
} Environment;

typedef struct Function Function;

// An argument such as x -> x + y. `run` gives the body's value, flat, for each row of the parameters, which
// are not lazy. `owners` says for each which row of the call gives what the body captures.
typedef struct Lambda {
    const Vector *(*run)(struct Lambda *lambda, const Vector *const *parameters, Rows owners, Arena *arena,
                         Error *err);
} Lambda;

// One place in one driver's expression where a function is called.
typedef struct Call {
    const Function *function;
    const Environment *environment;
    Arena *arena;       // for the result; reset between pages
    Arena *lasting;     // for `state`
    void *state;        // the function's own, such as a compiled pattern; starts as NULL
    bool null_on_error; // under try(): a row with a suppressible error becomes null
    bool returned_null; // the adapter's own: see return_null()
    Lambda **lambdas;   // by argument; the vector in such an argument's place holds nothing
    Error *err;
} Call;

// Arguments are flat or constant, of the function's argument types, in any width. `out` is flat, has
// out->count rows, and is null already where an argument is, unless TAKES_NULLS.
typedef bool ScalarLoop(Call *call, const Vector *const *args, Vector *out);

typedef enum FunctionFlag {
    CAN_FAIL = 1 << 0,    // for some value it raises an error, so it never passes a guard
    VOLATILE = 1 << 1,    // random(): may differ between calls
    TAKES_NULLS = 1 << 2, // sees null arguments, and may give a value for them
    OWN_VALUES = 1 << 3,  // the loop sets out->layout and out->values, to choose a width or to share
} FunctionFlag;

// A function bound to types.
struct Function {
    const char *name; // "$add", "$cast", "lpad"
    const Type *result;
    const Type *const *argument_types; // the caller coerces its arguments to these
    uint32_t argument_count;
    uint32_t flags;
    ScalarLoop *loop;
    const Type *const *given_types; // from which another node resolves the same function
};

// Operators go by "$add", "$subtract", "$multiply", "$divide", "$modulus", "$negate", "$like" (text,
// pattern and perhaps escape) and "$key" (see type_has_key_form); `||` is "concat"; AT TIME ZONE is
// "at_timezone"; CURRENT_DATE and its kin are functions of no arguments under their lower-case names.
// What follows a colon in a name is the function's to read: "$field:2".
// Fails with Trino's error, without a position: FUNCTION_NOT_FOUND, or TYPE_MISMATCH for an operator.
MUST_USE const Function *function_resolve(Arena *arena, const char *name, const Type *const *types,
                                          uint32_t count, Error *err);
MUST_USE const Function *function_resolve_cast(Arena *arena, const Type *from, const Type *to, Error *err);

// Arguments and the result are flat or constant, with `count` rows.
MUST_USE Vector *function_call(Call *call, const Vector *const *args, uint32_t count);

static inline MUST_USE const Vector *call_lambda(Call *call, uint32_t argument,
                                                 const Vector *const *parameters, Rows owners) {
    return call->lambdas[argument]->run(call->lambdas[argument], parameters, owners, call->arena, call->err);
}
