// sql/type.c: the names of types.
#include "sql/grammar.h"

const char *parse_type_name(Parser *p) {
    return looking_at(p, "DOUBLE") && accept_phrase(p, "DOUBLE PRECISION") ? "double"
                                                                           : parse_identifier(p)->name;
}

static const Ast *parse_parameter(Parser *p) {
    return is_identifier(p->next) ? parse_type(p) : parse_unsigned(p);
}

// Whether the field's first word belongs to its type.
static bool at_unnamed_field(const Parser *p) {
    const Token *second = p->next + 1;
    return !is_identifier(second) || looking_at(p, "DOUBLE PRECISION") ||
           (looking_at(p, "INTERVAL") && is_interval_field(second)) || starts_with(second, "WITHOUT TIME") ||
           (starts_with(second, "ARRAY") && !starts_with(second, "ARRAY (") &&
            !starts_with(second, "ARRAY <"));
}

static const Ast *parse_row_field(Parser *p) {
    Ast *field = node_begin(p, AST_ROW_FIELD, p->next);
    node_add(p, field, at_unnamed_field(p) ? NULL : parse_identifier(p));
    node_add(p, field, parse_type(p));
    return node_end(p, field);
}

static const Ast *parse_element_type(Parser *p) {
    Ast *type = node_begin(p, AST_TYPE, p->next);
    if (looking_at(p, "INTERVAL") && is_interval_field(p->next + 1)) {
        advance(p);
        type->name = string_format(p->arena, "interval %s", parse_interval_fields(p));
        return node_end(p, type);
    }
    bool may_have_zone = looking_at(p, "TIME") || looking_at(p, "TIMESTAMP"), is_row = looking_at(p, "ROW"),
         angled = looking_at(p, "ARRAY <") || looking_at(p, "MAP <");
    type->name = parse_type_name(p);
    if (accept_phrase(p, angled ? "<" : "(")) {
        add_list(p, type, is_row ? parse_row_field : parse_parameter);
        expect(p, angled ? ">" : ")");
    }
    if (may_have_zone && !accept_phrase(p, "WITHOUT TIME ZONE") && accept_phrase(p, "WITH TIME ZONE"))
        type->name = string_format(p->arena, "%s with time zone", type->name);
    return node_end(p, type);
}

static const Ast *parse_whole_type(Parser *p) {
    const Token *first = p->next;
    const Ast *type = parse_element_type(p);
    while (looking_at(p, "ARRAY") && accept_phrase(p, "ARRAY")) {
        refuse(p, "[", "an array's size in its type");
        Ast *array = node_begin(p, AST_TYPE, first);
        array->name = "array";
        node_add(p, array, type);
        type = node_end(p, array);
    }
    return type;
}

const Ast *parse_type(Parser *p) { return parse_nested(p, parse_whole_type); }
