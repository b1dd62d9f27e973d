// function/signature.c: reading signatures and binding them. They are our own text, so a bad one is a bug.
#include "function/signature.h"

#include "type/number_text.h"

const char *signature_result_text(const char *text) { return strchr(text, '>') + strlen("> "); }

Text signature_parameters_text(const char *text) {
    const char *first = strchr(text, '(') + 1;
    return (Text){first, (size_t)(signature_result_text(text) - strlen(") -> ") - first)};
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

static Parameter parameter_parse(Arena *arena, Text spelling) {
    if (spelling.size == 1)
        return (Parameter){FORM_ANY, TYPE_UNKNOWN, spelling, NULL};
    char name[32];
    size_t name_size = 0;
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
            return (Parameter){FORM_SIZED, kind_with_parameters_named(name), spelling, NULL};
    Error err;
    const Type *type = type_from_name(arena, name, numbers, count, &err);
    assert(type);
    return (Parameter){FORM_FIXED, type->kind, spelling, type};
}

void signature_parse(Arena *arena, const char *text, Signature *out) {
    Text list = signature_parameters_text(text);
    out->is_variadic = list.size > 0 && list.data[list.size - 1] == '.';
    list.size -= out->is_variadic ? strlen("...") : 0;
    out->count = 0;
    for (size_t first = 0, at = 0; first < list.size; at++) {
        if (at == list.size || list.data[at] == ',') {
            assert(out->count < MAX_PARAMETERS);
            out->parameters[out->count++] = parameter_parse(arena, (Text){list.data + first, at - first});
            first = at + strlen(", ");
        } else if (list.data[at] == '(') {
            at += strcspn(list.data + at, ")");
        }
    }
    out->result = parameter_parse(arena, text_of(signature_result_text(text)));
}

bool signature_bind(Arena *arena, Signature *signature, const Type *const *types, uint32_t count) {
    TRY(signature->is_variadic ? count >= signature->count : count == signature->count);
    for (uint32_t i = 0; i < count; i++) {
        const Parameter *parameter = signature_parameter(signature, i);
        TRY(parameter->form != FORM_FIXED || type_coerces_to(types[i], parameter->type));
    }
    for (uint32_t p = 0; p < signature->count; p++) {
        Parameter *parameter = &signature->parameters[p];
        if (parameter->form == FORM_FIXED)
            continue;
        const Type *common = types[p];
        for (uint32_t i = 0; i < count && common; i++)
            if (text_equal(signature_parameter(signature, i)->spelling, parameter->spelling))
                common = type_common(arena, common, types[i]);
        TRY(common);
        parameter->type =
            parameter->form == FORM_ANY ? common : type_coerce_to_kind(arena, common, parameter->kind);
        TRY(parameter->type);
    }
    return true;
}

// A number, or the greatest value that a parameter gives the variable; -1 if none does.
static int32_t size_value(const Signature *signature, Text size) {
    int64_t value;
    if (parse_integer(size, 10, &value))
        return (int32_t)value;
    value = -1;
    for (uint32_t p = 0; p < signature->count; p++) {
        const Parameter *parameter = &signature->parameters[p];
        Text sizes[2];
        for (uint32_t i = 0, count = sizes_of(parameter->spelling, sizes); i < count; i++)
            if (text_equal(sizes[i], size))
                value = MAX(value, i ? parameter->type->scale : parameter->type->precision);
    }
    return (int32_t)value;
}

const Type *signature_result(Arena *arena, const Signature *signature) {
    const Parameter *result = &signature->result;
    for (uint32_t p = 0; p < signature->count; p++)
        if (text_equal(signature->parameters[p].spelling, result->spelling))
            return signature->parameters[p].type;
    if (result->form != FORM_SIZED)
        return result->type;
    Text sizes[2];
    int32_t values[2] = {0, 0};
    for (uint32_t i = 0, count = sizes_of(result->spelling, sizes); i < count; i++)
        TRY((values[i] = size_value(signature, sizes[i])) >= 0);
    return result->kind == TYPE_DECIMAL ? type_decimal(arena, values[0], values[1])
                                        : type_sized(arena, result->kind, values[0]);
}
