// function/signature.c: reading signatures and binding them. They are our own text, so a bad one is a bug.
#include "function/signature.h"

#include "type/number_text.h"

const char *signature_result_text(const char *text) { return strchr(text, '>') + strlen("> "); }

static Text parameters_of(const char *text) {
    const char *first = strchr(text, '(') + 1;
    return (Text){first, (size_t)(signature_result_text(text) - strlen(") -> ") - first)};
}

const char *signature_parameters_text(Arena *arena, const char *text) {
    Text list = parameters_of(text);
    char *plain = arena_alloc(arena, list.size + 1), *end = plain;
    for (size_t i = 0; i < list.size; i++) {
        if (list.data[i] == ':')
            i += strcspn(list.data + i, ",).") - 1;
        else
            *end++ = list.data[i];
    }
    return plain;
}

// The variables or numbers in a type's brackets. Gives how many there are.
static uint32_t sizes_of(Text spelling, Text sizes[2]) {
    const char *at = memchr(spelling.data, '(', spelling.size);
    uint32_t count = 0;
    for (; at && *at != ')'; at += sizes[count++].size) {
        at += strspn(at, "(, ");
        sizes[count] = (Text){at, strcspn(at, ",)")};
    }
    return count;
}

static Parameter parameter_parse(Arena *arena, Text spelling);

// Takes the first type off a list with commas.
static Parameter parameter_take(Arena *arena, Text *list) {
    size_t size = 0;
    for (int depth = 0; size < list->size && (depth || list->data[size] != ','); size++)
        depth += (list->data[size] == '(') - (list->data[size] == ')');
    Text spelling = {list->data, size};
    size += size < list->size ? 1 + (list->data[size + 1] == ' ') : 0;
    *list = (Text){list->data + size, list->size - size};
    return parameter_parse(arena, spelling);
}

static Parameter compound_parse(Arena *arena, TypeKind kind, Text spelling) {
    Parameter compound = {FORM_COMPOUND, kind, .spelling = spelling};
    size_t skipped = strlen(kind_with_fields_name(kind)) + 1;
    for (Text list = {spelling.data + skipped, spelling.size - skipped - 1}; list.size;) {
        Parameter field = parameter_take(arena, &list);
        compound.is_generic |= field.is_generic;
        LIST_PUSH(arena, &compound.fields, field);
    }
    return compound;
}

static Parameter parameter_parse(Arena *arena, Text spelling) {
    if (spelling.size == 1 || spelling.data[1] == ':')
        return (Parameter){FORM_VARIABLE,
                           TYPE_UNKNOWN,
                           {spelling.data, 1},
                           true,
                           .forbidden = spelling.size == 1        ? 0
                                        : spelling.data[2] == 'o' ? NO_ORDER
                                                                  : NO_EQUALITY};
    if (text_equal(spelling, text_of("any")) || text_equal(spelling, text_of("row")))
        return (Parameter){FORM_FREE, spelling.data[0] == 'r' ? TYPE_ROW : TYPE_UNKNOWN, spelling,
                           .is_generic = true};
    char name[32] = "";
    size_t name_size = MIN(strcspn(spelling.data, "("), spelling.size);
    TypeKind compound = kind_with_fields_named(memcpy(name, spelling.data, name_size));
    if (compound != TYPE_UNKNOWN)
        return compound_parse(arena, compound, spelling);
    name_size = 0;
    for (size_t i = 0; i < spelling.size; i++) {
        if (spelling.data[i] == '(')
            i += strcspn(spelling.data + i, ")");
        else
            name[name_size++] = spelling.data[i];
    }
    name[name_size] = '\0';

    Text sizes[2];
    int64_t numbers[2];
    uint32_t count = sizes_of(spelling, sizes);
    for (uint32_t i = 0; i < count; i++)
        if (!parse_integer(sizes[i], 10, &numbers[i]))
            return (Parameter){FORM_SIZED, kind_with_parameters_named(name), .spelling = spelling};
    Error err;
    const Type *type = type_from_name(arena, name, numbers, count, &err);
    assert(type);
    return (Parameter){FORM_FIXED, type->kind, spelling, .type = type};
}

void signature_parse(Arena *arena, const char *text, Signature *out) {
    Text list = parameters_of(text);
    *out = (Signature){.result = parameter_parse(arena, text_of(signature_result_text(text))),
                       .is_variadic = list.size > 0 && list.data[list.size - 1] == '.'};
    list.size -= out->is_variadic ? strlen("...") : 0;
    while (list.size)
        LIST_PUSH(arena, &out->parameters, parameter_take(arena, &list));
    assert(out->parameters.count <= MAX_PARAMETERS);
}

static Variable *variable_spelled(const Signature *signature, Text spelling) {
    for (uint32_t i = 0; i < signature->variables.count; i++)
        if (text_equal(signature->variables.items[i].parameter->spelling, spelling))
            return &signature->variables.items[i];
    return NULL;
}

// Widens the variables in `parameter` to take what stands in their places in `type`.
static bool learn(Arena *arena, Signature *signature, const Parameter *parameter, const Type *type) {
    bool is_null = type->kind == TYPE_UNKNOWN;
    TRY(type->kind != TYPE_FUNCTION || parameter->kind == TYPE_FUNCTION);
    switch (parameter->form) {
    case FORM_FIXED: return type_coerces_to(type, parameter->type);
    case FORM_FREE: return parameter->kind == TYPE_UNKNOWN || parameter->kind == type->kind;
    case FORM_SIZED:
    case FORM_VARIABLE: {
        Variable *variable = variable_spelled(signature, parameter->spelling);
        if (variable)
            return (variable->type = type_common(arena, variable->type, type));
        LIST_PUSH(arena, &signature->variables, (Variable){parameter, type});
        return true;
    }
    case FORM_COMPOUND: break;
    }
    uint32_t last = parameter->fields.count - 1;
    if (parameter->kind == TYPE_FUNCTION) // only its result says anything
        return type->kind == TYPE_FUNCTION && learn(arena, signature, &parameter->fields.items[last],
                                                    type_field(type, type->fields.count - 1));
    TRY(is_null || (type->kind == parameter->kind && type->fields.count == parameter->fields.count));
    for (uint32_t i = 0; i <= last; i++)
        TRY(learn(arena, signature, &parameter->fields.items[i], is_null ? type : type_field(type, i)));
    return true;
}

// A number, or the greatest value that a parameter gives the variable; -1 if none does.
static int32_t size_value(const Signature *signature, Text size) {
    int64_t value;
    if (parse_integer(size, 10, &value))
        return (int32_t)value;
    value = -1;
    FOR_EACH (variable, signature->variables) {
        Text sizes[2];
        for (uint32_t i = 0, count = sizes_of(variable.parameter->spelling, sizes); i < count; i++)
            if (text_equal(sizes[i], size))
                value = MAX(value, i ? variable.type->scale : variable.type->precision);
    }
    return (int32_t)value;
}

// NULL if the variables do not determine it, or give it a trait that it must not have.
static const Type *instantiate(Arena *arena, const Signature *signature, const Parameter *parameter) {
    if (parameter->form == FORM_FIXED || parameter->form == FORM_FREE)
        return parameter->type;
    if (parameter->form == FORM_COMPOUND) {
        TypeList types = {0};
        FOR_EACH (field, parameter->fields) {
            LIST_PUSH(arena, &types, instantiate(arena, signature, &field));
            TRY(types.items[field_at]);
        }
        TRY(parameter->kind != TYPE_MAP || type_is_comparable(types.items[0]));
        return type_compound(arena, parameter->kind, types, NULL);
    }
    const Variable *variable = variable_spelled(signature, parameter->spelling);
    if (variable)
        return variable->type->traits & parameter->forbidden ? NULL : variable->type;
    TRY(parameter->form == FORM_SIZED);
    Text sizes[2];
    int32_t values[2] = {0, 0};
    for (uint32_t i = 0, count = sizes_of(parameter->spelling, sizes); i < count; i++)
        TRY((values[i] = size_value(signature, sizes[i])) >= 0);
    return parameter->kind == TYPE_DECIMAL ? type_decimal(arena, values[0], values[1])
                                           : type_sized(arena, parameter->kind, values[0]);
}

bool signature_bind(Arena *arena, Signature *signature, const Type *const *types, uint32_t count) {
    uint32_t declared = signature->parameters.count;
    TRY(signature->is_variadic ? count >= declared : count == declared);
    signature->variables.count = signature->variables.capacity = 0;
    for (uint32_t i = 0; i < count; i++)
        TRY(learn(arena, signature, signature_parameter(signature, i), types[i]));
    FOR_EACH (variable, signature->variables)
        if (variable.parameter->form == FORM_SIZED)
            TRY(signature->variables.items[variable_at].type =
                    type_coerce_to_kind(arena, variable.type, variable.parameter->kind));
    Parameter *bound = ARENA_RAW(arena, Parameter, declared);
    FOR_EACH (parameter, signature->parameters) {
        parameter.type = instantiate(arena, signature, &parameter);
        TRY(parameter.type || parameter.form == FORM_FREE);
        bound[parameter_at] = parameter;
    }
    signature->parameters.items = bound;
    return true;
}

const Type *signature_result(Arena *arena, const Signature *signature) {
    return instantiate(arena, signature, &signature->result);
}
