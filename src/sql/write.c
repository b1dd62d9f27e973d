// sql/write.c: the statements that work on a table's rows. Of those that no connector takes, the tree keeps
// only what their errors need.
#include "sql/statement_rules.h"

static void parse_insert(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, bracket_content(p, p->next) == HOLDS_OTHER ? parse_column_aliases(p) : NULL);
    node_add(p, node, parse_query(p));
}

static void parse_delete(Parser *p, Ast *node) {
    add_name(p, node);
    parse_after(p, "WHERE", parse_expression);
}

// Gives the column.
static const Ast *parse_assignment(Parser *p) {
    const Ast *column = parse_identifier(p);
    expect(p, "=");
    parse_expression(p);
    return column;
}

static void parse_update(Parser *p, Ast *node) {
    add_name(p, node);
    expect(p, "SET");
    add_list(p, node, parse_assignment);
    parse_after(p, "WHERE", parse_expression);
}

static void parse_merge_case(Parser *p) {
    bool matched = !accept_phrase(p, "NOT");
    expect(p, "MATCHED");
    parse_after(p, "AND", parse_expression);
    expect(p, "THEN");
    if (!matched) {
        expect(p, "INSERT");
        parse_column_aliases(p);
        expect(p, "VALUES");
        parse_bracketed_list(p, parse_expression);
    } else if (!accept_phrase(p, "DELETE")) {
        expect(p, "UPDATE SET");
        parse_list(p, parse_assignment);
    }
}

static void parse_merge(Parser *p, Ast *node) {
    add_name(p, node);
    parse_alias(p);
    expect(p, "USING");
    parse_from(p);
    expect(p, "ON");
    parse_expression(p);
    expect(p, "WHEN");
    do
        parse_merge_case(p);
    while (accept_phrase(p, "WHEN"));
}

static void parse_analyze(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, parse_properties(p));
}

const StatementRule write_rules[] = {
    {"INSERT INTO", AST_INSERT, parse_insert, NULL},
    {"DELETE FROM", AST_DELETE, parse_delete, NULL},
    {"UPDATE", AST_UPDATE, parse_update, NULL},
    {"MERGE INTO", AST_MERGE, parse_merge, NULL},
    {"TRUNCATE TABLE", AST_TRUNCATE, add_name, NULL},
    {"ANALYZE", AST_ANALYZE_TABLE, parse_analyze, NULL},
    {0},
};
