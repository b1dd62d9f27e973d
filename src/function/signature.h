// function/signature.h: reading a signature, whose form registry.h gives, and binding it to a call's types.
#pragma once
#include "type/type.h"

enum { MAX_PARAMETERS = 8 };

typedef enum ParameterForm {
    FORM_FIXED,    // bigint, varchar(64)
    FORM_SIZED,    // varchar(x): any type of the kind
    FORM_VARIABLE, // T
    FORM_FREE,     // any, row
    FORM_COMPOUND, // array(T)
} ParameterForm;

typedef struct Parameter {
    ParameterForm form;
    TypeKind kind;
    Text spelling;
    bool is_generic;    // it has a variable, or is free
    uint32_t forbidden; // traits
    LIST(struct Parameter) fields;
    const Type *type; // unless it is fixed, only once the signature is bound
} Parameter;

// The type that all the parameters with one spelling share.
typedef struct Variable {
    const Parameter *parameter;
    const Type *type;
} Variable;

typedef struct Signature {
    LIST(Parameter) parameters;
    Parameter result;
    bool is_variadic;
    LIST(Variable) variables;
} Signature;

// As users read them.
const char *signature_parameters_text(Arena *arena, const char *text);
const char *signature_result_text(const char *text);
void signature_parse(Arena *arena, const char *text, Signature *out);
// Whether the types coerce to the parameters; if so, each parameter has its type. Binding a copy leaves the
// original as it was.
bool signature_bind(Arena *arena, Signature *signature, const Type *const *types, uint32_t count);
// Of a bound signature; NULL when its parameters do not determine it.
const Type *signature_result(Arena *arena, const Signature *signature);

static inline const Parameter *signature_parameter(const Signature *signature, uint32_t argument) {
    return &signature->parameters.items[MIN(argument, signature->parameters.count - 1)];
}
// The type that an argument is coerced to.
static inline const Type *signature_argument(const Signature *signature, const Type *const *given,
                                             uint32_t argument) {
    const Parameter *parameter = signature_parameter(signature, argument);
    return parameter->form == FORM_FREE ? given[argument] : parameter->type;
}
