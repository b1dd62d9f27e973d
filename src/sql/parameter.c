// sql/parameter.c: `?`, which takes the syntax tree of its value as it is parsed.
#include "sql/grammar.h"
#include "sql/parser.h"

#include <inttypes.h>

const Ast *parse_placeholder(Parser *p) {
    Parameters *parameters = p->parameters;
    Ast *parameter = node_begin(p, AST_PARAMETER, advance(p));
    uint32_t index = parameters->count++;
    // Equal values are equal trees, wherever they stand.
    parameter->value = index < parameters->values.count ? 0 : index;
    node_add(p, parameter, index < parameters->values.count ? parameters->values.items[index] : NULL);
    return node_end(p, parameter);
}

const Ast *parse_row_count(Parser *p, const char *clause, int64_t least) {
    if (!looking_at(p, "?"))
        return parse_unsigned(p);
    Parameters *parameters = p->parameters;
    Ast *count = node_begin(p, AST_INTEGER, p->next);
    const Ast *parameter = parse_placeholder(p);
    Error err;
    count->value = 1;
    if (!p->failed && parameters->count_rows &&
        !parameters->count_rows(parameters, parameter, clause, &count->value, &err))
        parser_fail(p, count->position, err.code, "%s", err.message);
    if (count->value < least)
        parser_fail(p, count->position, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                    "%s row count must be %s (actual value: %" PRId64 ")", clause,
                    least ? "positive" : "greater or equal to 0", count->value);
    return node_end(p, count);
}
