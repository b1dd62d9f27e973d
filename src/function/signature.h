// function/signature.h: reading a signature, whose form registry.h gives, and binding it to a call's types.
#pragma once
#include "type/type.h"

enum { MAX_PARAMETERS = 6 };

typedef enum ParameterForm {
    FORM_FIXED, // bigint, varchar(64)
    FORM_SIZED, // varchar(x): any type of the kind
    FORM_ANY,   // T
} ParameterForm;

typedef struct Parameter {
    ParameterForm form;
    TypeKind kind;
    Text spelling;
    const Type *type; // unless it is fixed, only once the signature is bound
} Parameter;

typedef struct Signature {
    Parameter parameters[MAX_PARAMETERS], result;
    uint32_t count;
    bool is_variadic;
} Signature;

Text signature_parameters_text(const char *text);
const char *signature_result_text(const char *text);
void signature_parse(Arena *arena, const char *text, Signature *out);
// Whether the types coerce to the parameters; if so, each parameter has its type.
bool signature_bind(Arena *arena, Signature *signature, const Type *const *types, uint32_t count);
// Of a bound signature; NULL when its parameters do not determine it.
const Type *signature_result(Arena *arena, const Signature *signature);

static inline const Parameter *signature_parameter(const Signature *signature, uint32_t argument) {
    return &signature->parameters[MIN(argument, signature->count - 1)];
}
