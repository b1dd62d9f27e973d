// sql/expression.c: expressions. From loosest to tightest: OR, AND, NOT, predicates (which do not chain),
// ||, + and -, * / and %, signs, AT TIME ZONE.
#include "sql/grammar.h"

typedef enum Precedence { COMPARISON, CONCATENATION, SUM, PRODUCT } Precedence;

typedef struct Operator {
    const char *symbol;
    AstOp op;
    Precedence precedence;
} Operator;

static const Operator operators[] = {
    {"=", AST_EQUAL, COMPARISON},
    {"<>", AST_NOT_EQUAL, COMPARISON},
    {"!=", AST_NOT_EQUAL, COMPARISON},
    {"<", AST_LESS, COMPARISON},
    {"<=", AST_LESS_EQUAL, COMPARISON},
    {">", AST_GREATER, COMPARISON},
    {">=", AST_GREATER_EQUAL, COMPARISON},
    {"||", AST_NO_OP, CONCATENATION},
    {"+", AST_ADD, SUM},
    {"-", AST_SUBTRACT, SUM},
    {"*", AST_MULTIPLY, PRODUCT},
    {"/", AST_DIVIDE, PRODUCT},
    {"%", AST_MODULUS, PRODUCT},
};

static const Operator *next_operator(const Parser *p) {
    for (size_t i = 0; p->next->kind == TOKEN_SYMBOL && i < COUNT_OF(operators); i++)
        if (looking_at(p, operators[i].symbol))
            return &operators[i];
    return NULL;
}

bool starts_expression(const Parser *p, const Token *token) {
    static const char *const followers[] = {"AND",    "AS",    "BETWEEN",     "EXCEPT", "FROM",     "GROUP",
                                            "HAVING", "IN",    "INTERSECT",   "IS",     "JOIN",     "INNER",
                                            "LEFT",   "RIGHT", "FULL",        "CROSS",  "NATURAL",  "ON",
                                            "USING",  "LIKE",  "NOT BETWEEN", "NOT IN", "NOT LIKE", "OR",
                                            "ORDER",  "UNION", "WHERE",       "WITH"};
    if (token->kind == TOKEN_SYMBOL)
        return starts_with(token, "(") || starts_with(token, "+") || starts_with(token, "-") ||
               starts_with(token, "?");
    for (size_t i = 0; i < COUNT_OF(followers); i++)
        if (starts_with(token, followers[i]))
            return false;
    return token->kind != TOKEN_END && !starts_clause(p, token);
}

bool accept_distinct(Parser *p) {
    if (accept_phrase(p, "DISTINCT"))
        return true;
    if (looking_at(p, "ALL") &&
        (starts_expression(p, p->next + 1) || looking_at(p, "ALL *"))) // or it is a column
        advance(p);
    return false;
}

// A subquery, a row, or an expression in brackets.
static const Ast *parse_brackets(Parser *p) {
    const Token *open = p->next;
    if (bracket_content(p, open) == HOLDS_QUERY)
        return node_around(p, AST_SUBQUERY, open, parse_bracketed(p, parse_query));
    bool named_row = !starts_with(open, "(") && accept_phrase(p, "ROW");
    expect(p, "(");
    const Ast *first = parse_expression(p);
    if (!named_row && accept_phrase(p, ")"))
        return first;
    Ast *row = node_begin(p, AST_ROW, open);
    node_add(p, row, first);
    if (accept_phrase(p, ","))
        add_list(p, row, parse_expression);
    expect(p, ")");
    return node_end(p, row);
}

static const Ast *parse_lambda(Parser *p) {
    Ast *lambda = node_begin(p, AST_LAMBDA, p->next);
    node_add(p, lambda, NULL);
    if (!accept_phrase(p, "(")) {
        node_add(p, lambda, parse_identifier(p));
    } else if (!accept_phrase(p, ")")) {
        add_list(p, lambda, parse_identifier);
        expect(p, ")");
    }
    expect(p, "->");
    node_set(p, lambda, 0, parse_expression(p));
    return node_end(p, lambda);
}

static const Ast *parse_array(Parser *p) {
    Ast *array = node_begin(p, AST_ARRAY, p->next);
    expect(p, "ARRAY [");
    if (!accept_phrase(p, "]")) {
        add_list(p, array, parse_expression);
        expect(p, "]");
    }
    return node_end(p, array);
}

static const Ast *parse_atom(Parser *p) {
    const Token *first = p->next;
    if (is_number(first) || (starts_with(first, "-") && is_number(first + 1)))
        return parse_number(p);
    if (is_string(first))
        return parse_string(p);
    if (first->kind == TOKEN_BINARY)
        return parse_binary(p);
    if (starts_with(skip_brackets(p, first), "->"))
        return parse_lambda(p);
    if (looking_at(p, "ARRAY ["))
        return parse_array(p);
    if (looking_at(p, "?"))
        return parse_placeholder(p);
    if (looking_at(p, "(") || (looking_at(p, "ROW (") && !looking_at(p, "ROW ( )")))
        return parse_brackets(p);
    const Ast *form = parse_special_form(p);
    if (form)
        return form;
    if (!is_identifier(p->next)) {
        note_expected(p, "<expression>");
        fail_mismatch(p);
    }
    if (at_interval(p))
        return parse_interval(p);
    if (is_string(p->next + 1) || (looking_at(p, "DOUBLE PRECISION") && is_string(p->next + 2)))
        return parse_typed_literal(p);
    return parse_name_or_call(p);
}

// Subscripts, fields and x::type.
static const Ast *parse_suffixes(Parser *p, const Token *first, const Ast *value) {
    while (p->next->kind == TOKEN_SYMBOL) {
        AstKind kind = looking_at(p, "[") ? AST_SUBSCRIPT : looking_at(p, ": :") ? AST_CAST : AST_FIELD;
        if (kind == AST_FIELD && (!looking_at(p, ".") || looking_at(p, ". *")))
            break;
        Ast *node = node_begin(p, kind, first);
        node_add(p, node, value);
        expect(p, kind == AST_SUBSCRIPT ? "[" : kind == AST_CAST ? ": :" : ".");
        node_add(p, node,
                 (kind == AST_SUBSCRIPT ? parse_value
                  : kind == AST_CAST    ? parse_type
                                        : parse_identifier)(p));
        if (kind == AST_SUBSCRIPT)
            expect(p, "]");
        value = node_end(p, node);
    }
    return value;
}

static const Ast *parse_primary(Parser *p) {
    const Token *first = p->next;
    const Ast *value = parse_suffixes(p, first, parse_atom(p));
    while (looking_at(p, "AT") && accept_phrase(p, "AT TIME ZONE")) {
        Ast *call = call_begin(p, "at_timezone", first);
        call->flags = AST_OPERATOR;
        call->position = p->next[-3].position;
        node_add(p, call, value);
        node_add(p, call, looking_at(p, "INTERVAL") ? parse_interval(p) : parse_string(p));
        value = node_end(p, call);
    }
    return value;
}

static const Ast *parse_signed(Parser *p) {
    bool minus = looking_at(p, "-") && !is_number(p->next + 1);
    if (!minus && !looking_at(p, "+"))
        return parse_primary(p);
    Ast *node = node_begin(p, AST_SIGN, advance(p));
    node->op = minus ? AST_SUBTRACT : AST_ADD;
    node_add(p, node, parse_nested(p, parse_signed));
    return node_end(p, node);
}

// Passes the operator, and starts its node with the left operand.
static Ast *operator_begin(Parser *p, const Operator *infix, const Token *first, const Ast *left) {
    Ast *node;
    if (infix->precedence == CONCATENATION) {
        node = call_begin(p, "concat", first);
    } else {
        node = node_begin(p, infix->precedence == COMPARISON ? AST_COMPARISON : AST_ARITHMETIC, first);
        node->op = infix->op;
        node->name = infix->op == AST_NOT_EQUAL ? "<>" : infix->symbol;
    }
    node->position = advance(p)->position;
    node_add(p, node, left);
    return node;
}

// Takes the operators that bind tighter than `floor`.
static const Ast *parse_operators(Parser *p, Precedence floor) {
    const Token *first = p->next;
    const Ast *left = parse_signed(p);
    note_expected(p, "<operator>");
    for (const Operator *infix; (infix = next_operator(p)) && infix->precedence > floor;) {
        Ast *node = operator_begin(p, infix, first, left);
        node_add(p, node, parse_operators(p, infix->precedence));
        left = node_end(p, node);
    }
    return left;
}

static const Ast *parse_operand(Parser *p) { return parse_operators(p, COMPARISON); }
const Ast *parse_value(Parser *p) { return parse_nested(p, parse_operand); }

static const Ast *finish_comparison(Parser *p, Ast *node) {
    bool all = looking_at(p, "ALL (");
    if ((all || looking_at(p, "ANY (") || looking_at(p, "SOME (")) &&
        bracket_content(p, p->next + 1) != HOLDS_OTHER) {
        advance(p);
        node->kind = AST_QUANTIFIED;
        node->flags = all ? AST_ALL : 0;
        node_add(p, node, parse_bracketed(p, parse_query));
    } else {
        node_add(p, node, parse_operand(p));
    }
    return node_end(p, node);
}

// What follows IS [NOT].
static void finish_is(Parser *p, Ast *node) {
    if (accept_phrase(p, "NULL")) {
        node->kind = AST_IS_NULL;
        return;
    }
    expect(p, "DISTINCT FROM");
    node->kind = AST_COMPARISON;
    node->op = AST_DISTINCT_FROM;
    node->name = "IS DISTINCT FROM";
    node_add(p, node, parse_operand(p));
}

// BETWEEN, LIKE or IN.
static void finish_test(Parser *p, Ast *node) {
    if (accept_phrase(p, "BETWEEN")) {
        node->kind = AST_BETWEEN;
        node_add(p, node, parse_operand(p));
        expect(p, "AND");
        node_add(p, node, parse_operand(p));
    } else if (looking_at(p, "ILIKE") || looking_at(p, "LIKE")) {
        node->flags = starts_with(advance(p), "ILIKE") ? AST_ANY_CASE : 0;
        node->kind = AST_LIKE;
        node_add(p, node, parse_operand(p));
        node_add(p, node, parse_after(p, "ESCAPE", parse_operand));
    } else {
        expect(p, "IN");
        if (bracket_content(p, p->next) == HOLDS_QUERY) {
            node->kind = AST_IN_QUERY;
            node_add(p, node, parse_bracketed(p, parse_query));
            return;
        }
        node->kind = AST_IN_LIST;
        expect(p, "(");
        add_list(p, node, parse_expression);
        expect(p, ")");
    }
}

static const Ast *parse_predicate(Parser *p) {
    const Token *first = p->next;
    const Ast *value = parse_operand(p);
    const Operator *comparison = next_operator(p);
    if (comparison)
        return finish_comparison(p, operator_begin(p, comparison, first, value));
    bool tests = p->next->kind == TOKEN_RESERVED
                     ? looking_at(p, "IS") || looking_at(p, "NOT") || looking_at(p, "IN") ||
                           looking_at(p, "BETWEEN") || looking_at(p, "LIKE")
                     : looking_at(p, "ILIKE") && starts_expression(p, p->next + 1); // or it is an alias
    if (!tests)
        return value;
    Ast *node = node_begin(p, AST_IS_NULL, first);
    node->position = p->next->position;
    node_add(p, node, value);
    bool is = accept_phrase(p, "IS"), negated = accept_phrase(p, "NOT");
    (is ? finish_is : finish_test)(p, node);
    if (!negated)
        return node_end(p, node);
    Ast *negation = node_begin(p, AST_NOT, first);
    negation->position = node->position;
    node_add(p, negation, node_end(p, node));
    return node_end(p, negation);
}

static const Ast *parse_negation(Parser *p) {
    if (!looking_at(p, "NOT"))
        return parse_predicate(p);
    const Token *first = advance(p);
    return node_around(p, AST_NOT, first, parse_nested(p, parse_negation));
}

static const Ast *parse_chain(Parser *p, AstKind kind, const char *word, Rule *term) {
    const Token *first = p->next;
    const Ast *head = term(p);
    if (!looking_at(p, word))
        return head;
    Ast *chain = node_begin(p, kind, first);
    node_add(p, chain, head);
    while (accept_phrase(p, word))
        node_add(p, chain, term(p));
    return node_end(p, chain);
}

static const Ast *parse_conjunction(Parser *p) { return parse_chain(p, AST_AND, "AND", parse_negation); }
static const Ast *parse_disjunction(Parser *p) { return parse_chain(p, AST_OR, "OR", parse_conjunction); }
const Ast *parse_expression(Parser *p) { return parse_nested(p, parse_disjunction); }
