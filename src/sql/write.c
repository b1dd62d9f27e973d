// sql/write.c: the statements that work on a table's rows.
#include "sql/statement_rules.h"

static void parse_insert(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, bracket_content(p, p->next) == HOLDS_OTHER ? parse_column_aliases(p) : NULL);
    node_add(p, node, parse_query(p));
}

static void parse_delete(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, parse_after(p, "WHERE", parse_expression));
}

static const Ast *parse_assignment(Parser *p) {
    Ast *assignment = node_begin(p, AST_ASSIGNMENT, p->next);
    node_add(p, assignment, parse_identifier(p));
    expect(p, "=");
    node_add(p, assignment, parse_expression(p));
    return node_end(p, assignment);
}

static void parse_update(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, NULL);
    expect(p, "SET");
    add_list(p, node, parse_assignment);
    node_set(p, node, 1, parse_after(p, "WHERE", parse_expression));
}

static const Ast *parse_merge_case(Parser *p) {
    Ast *node = node_begin(p, AST_MERGE_CASE, p->next);
    expect(p, "WHEN");
    bool matched = !accept_phrase(p, "NOT");
    expect(p, "MATCHED");
    node_add(p, node, parse_after(p, "AND", parse_expression));
    expect(p, "THEN");
    if (!matched) {
        node->name = "insert";
        expect(p, "INSERT");
        node_add(p, node, parse_column_aliases(p));
        expect(p, "VALUES");
        node_add(p, node, parse_bracketed_list(p, parse_expression));
    } else if (accept_phrase(p, "DELETE")) {
        node->name = "delete";
    } else {
        node->name = "update";
        expect(p, "UPDATE SET");
        add_list(p, node, parse_assignment);
    }
    return node_end(p, node);
}

static void parse_merge(Parser *p, Ast *node) {
    const Token *first = p->next;
    add_name(p, node);
    const Ast *target = node_around(p, AST_TABLE, first, ast_child(node, 0)), *alias = parse_alias(p);
    if (alias) {
        Ast *aliased = node_begin(p, AST_ALIASED, first);
        node_add(p, aliased, target);
        node_add(p, aliased, alias);
        node_add(p, aliased, NULL);
        target = node_end(p, aliased);
    }
    Ast *join = node_begin(p, AST_JOIN, first);
    join->op = AST_LEFT_JOIN;
    expect(p, "USING");
    node_add(p, join, parse_from(p));
    node_add(p, join, target);
    expect(p, "ON");
    node_add(p, join, parse_expression(p));
    node_add(p, join, NULL);
    node_add(p, node, node_end(p, join));
    do
        node_add(p, node, parse_merge_case(p));
    while (looking_at(p, "WHEN"));
}

// `name = value`, or as other engines have it: `name value`, `name word`, or `name` alone for true.
static const Ast *parse_copy_option(Parser *p) {
    Ast *option = node_begin(p, AST_PROPERTY, p->next);
    node_add(p, option, parse_option_name(p));
    bool is_bare = !accept_phrase(p, "=") && (looking_at(p, ",") || looking_at(p, ")"));
    bool is_word =
        p->next->kind == TOKEN_WORD && (starts_with(p->next + 1, ",") || starts_with(p->next + 1, ")"));
    Ast *implied = node_begin(p, is_bare ? AST_BOOLEAN : AST_STRING, p->next - is_bare);
    implied->value = is_bare;
    if (is_word) {
        implied->text = parse_identifier(p)->name;
        implied->text_size = strlen(implied->text);
    }
    node_add(p, option, is_bare || is_word ? node_end(p, implied) : parse_expression(p));
    return node_end(p, option);
}

static void parse_copy(Parser *p, Ast *node) {
    const Token *first = p->next;
    node_add(p, node,
             looking_at(p, "(") ? parse_bracketed(p, parse_query)
                                : node_around(p, AST_TABLE, first, parse_name(p)));
    expect(p, "TO");
    node_add(p, node, parse_path(p));
    node_add(p, node,
             accept_phrase(p, "WITH") || looking_at(p, "(") ? parse_bracketed_list(p, parse_copy_option)
                                                            : NULL);
}

static void parse_analyze(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, parse_properties(p));
}

const StatementRule write_rules[] = {
    {"INSERT INTO", AST_INSERT, parse_insert, NULL},     {"DELETE FROM", AST_DELETE, parse_delete, NULL},
    {"UPDATE", AST_UPDATE, parse_update, NULL},          {"MERGE INTO", AST_MERGE, parse_merge, NULL},
    {"TRUNCATE TABLE", AST_TRUNCATE, add_name, NULL},    {"COPY", AST_COPY, parse_copy, NULL},
    {"ANALYZE", AST_ANALYZE_TABLE, parse_analyze, NULL}, {0},
};
