// sql/statement.c: statements other than queries, and the parser's entry point.
#include "sql/grammar.h"
#include "sql/parser.h"

static Rule parse_any_statement;

static void accept_flag(Parser *p, Ast *node, const char *phrase, AstFlag flag) {
    if (accept_phrase(p, phrase))
        node->flags |= flag;
}

static const Ast *parse_explain_option(Parser *p) {
    static const char *const formats[] = {"TEXT", "GRAPHVIZ", "JSON", NULL};
    static const char *const types[] = {"LOGICAL", "DISTRIBUTED", "VALIDATE", "IO", NULL};
    Ast *option = node_begin(p, AST_EXPLAIN_OPTION, p->next);
    option->name = expect_one_of(p, (const char *const[]){"FORMAT", "TYPE", NULL});
    option->text = expect_one_of(p, strcmp(option->name, "format") == 0 ? formats : types);
    option->text_size = strlen(option->text);
    return node_end(p, option);
}

static void parse_explain(Parser *p, Ast *node) {
    node_add(p, node, NULL);
    accept_flag(p, node, "ANALYZE", AST_ANALYZE);
    if (node->flags) {
        accept_flag(p, node, "VERBOSE", AST_VERBOSE);
    } else if (bracket_content(p, p->next) == HOLDS_OTHER && accept_phrase(p, "(")) {
        add_list(p, node, parse_explain_option);
        expect(p, ")");
    }
    node_set(p, node, 0, parse_nested(p, parse_any_statement));
}

static const Ast *parse_catalog_name(Parser *p) {
    const Token *first = p->next;
    return node_around(p, AST_NAME, first, parse_identifier(p));
}

static void parse_use(Parser *p, Ast *node) {
    Ast *name = node_begin(p, AST_NAME, p->next);
    node_add(p, name, parse_identifier(p));
    if (accept_phrase(p, "."))
        node_add(p, name, parse_identifier(p));
    node_add(p, node, node_end(p, name));
}

static void parse_show(Parser *p, Ast *node) {
    static const char *const from_words[] = {"FROM", "IN", NULL};
    const Ast *from = NULL;
    if (node->kind == AST_SHOW_COLUMNS) {
        expect_one_of(p, from_words);
        from = parse_name(p);
    } else if (node->kind == AST_SHOW_TABLES && accept_one_of(p, from_words)) {
        from = parse_name(p);
    } else if (node->kind == AST_SHOW_SCHEMAS && accept_one_of(p, from_words)) {
        from = parse_catalog_name(p);
    }
    node_add(p, node, from);
    const Ast *like = parse_after(p, "LIKE", parse_string);
    node_add(p, node, like);
    node_add(p, node, like ? parse_after(p, "ESCAPE", parse_string) : NULL);
}

static void parse_named(Parser *p, Ast *node) { node_add(p, node, parse_name(p)); }

static void parse_describe(Parser *p, Ast *node) {
    if ((looking_at(p, "INPUT") || looking_at(p, "OUTPUT")) && is_identifier(p->next + 1))
        unsupported(p, node->position, "prepared statements");
    parse_named(p, node);
    node_add(p, node, NULL);
    node_add(p, node, NULL);
}

static void parse_set_session(Parser *p, Ast *node) {
    parse_named(p, node);
    expect(p, "=");
    node_add(p, node, parse_expression(p));
}

static const Ast *parse_property(Parser *p) {
    Ast *property = node_begin(p, AST_PROPERTY, p->next);
    node_add(p, property, parse_identifier(p));
    expect(p, "=");
    node_add(p, property, accept_phrase(p, "DEFAULT") ? NULL : parse_expression(p));
    return node_end(p, property);
}

static const Ast *parse_properties(Parser *p) {
    return accept_phrase(p, "WITH") ? parse_bracketed_list(p, parse_property) : NULL;
}

static void add_comment_and_properties(Parser *p, Ast *node) {
    node_add(p, node, parse_after(p, "COMMENT", parse_string));
    node_add(p, node, parse_properties(p));
}

static void parse_create_schema(Parser *p, Ast *node) {
    accept_flag(p, node, "IF NOT EXISTS", AST_IF_NOT_EXISTS);
    parse_named(p, node);
    refuse(p, "AUTHORIZATION", "owners of schemas");
    node_add(p, node, parse_properties(p));
}

static const Ast *parse_column(Parser *p) {
    refuse(p, "LIKE", "LIKE in CREATE TABLE");
    Ast *column = node_begin(p, AST_COLUMN, p->next);
    node_add(p, column, parse_identifier(p));
    node_add(p, column, parse_type(p));
    accept_flag(p, column, "NOT NULL", AST_NOT_NULL);
    add_comment_and_properties(p, column);
    return node_end(p, column);
}

static void parse_create_table(Parser *p, Ast *node) {
    accept_flag(p, node, "IF NOT EXISTS", AST_IF_NOT_EXISTS);
    parse_named(p, node);
    if (looking_at(p, "(") && !starts_with(p->next + 2, ",") && !starts_with(p->next + 2, ")")) {
        node_add(p, node, parse_bracketed_list(p, parse_column));
        add_comment_and_properties(p, node);
        return;
    }
    node->kind = AST_CREATE_TABLE_AS;
    node_add(p, node, parse_column_aliases(p));
    add_comment_and_properties(p, node);
    expect(p, "AS");
    node_add(p, node, looking_at(p, "( WITH") ? parse_bracketed(p, parse_query) : parse_query(p));
    if (!accept_phrase(p, "WITH DATA"))
        accept_flag(p, node, "WITH NO DATA", AST_NO_DATA);
}

static void parse_insert(Parser *p, Ast *node) {
    parse_named(p, node);
    node_add(p, node, bracket_content(p, p->next) == HOLDS_OTHER ? parse_column_aliases(p) : NULL);
    node_add(p, node, parse_query(p));
}

static void parse_drop(Parser *p, Ast *node) {
    accept_flag(p, node, "IF EXISTS", AST_IF_EXISTS);
    parse_named(p, node);
    if (node->kind == AST_DROP_SCHEMA && !accept_phrase(p, "RESTRICT"))
        accept_flag(p, node, "CASCADE", AST_CASCADE);
}

static const Ast *parse_argument(Parser *p) {
    Ast *argument = node_begin(p, AST_ARGUMENT, p->next);
    bool named = is_identifier(p->next) && starts_with(p->next + 1, "=>");
    node_add(p, argument, named ? parse_identifier(p) : NULL);
    if (named)
        expect(p, "=>");
    node_add(p, argument, parse_expression(p));
    return node_end(p, argument);
}

static void parse_procedure_call(Parser *p, Ast *node) {
    parse_named(p, node);
    expect(p, "(");
    if (!looking_at(p, ")"))
        add_list(p, node, parse_argument);
    expect(p, ")");
}

static const struct {
    const char *start;
    AstKind kind;
    void (*rule)(Parser *p, Ast *node); // reads what follows `start`
} statements[] = {
    {"EXPLAIN", AST_EXPLAIN, parse_explain},
    {"USE", AST_USE, parse_use},
    {"SHOW CATALOGS", AST_SHOW_CATALOGS, parse_show},
    {"SHOW SCHEMAS", AST_SHOW_SCHEMAS, parse_show},
    {"SHOW TABLES", AST_SHOW_TABLES, parse_show},
    {"SHOW COLUMNS", AST_SHOW_COLUMNS, parse_show},
    {"SHOW FUNCTIONS", AST_SHOW_FUNCTIONS, parse_show},
    {"SHOW SESSION", AST_SHOW_SESSION, parse_show},
    {"SHOW CREATE TABLE", AST_SHOW_CREATE_TABLE, parse_named},
    {"DESCRIBE", AST_SHOW_COLUMNS, parse_describe},
    {"DESC", AST_SHOW_COLUMNS, parse_describe},
    {"SET SESSION", AST_SET_SESSION, parse_set_session},
    {"RESET SESSION", AST_RESET_SESSION, parse_named},
    {"CREATE SCHEMA", AST_CREATE_SCHEMA, parse_create_schema},
    {"CREATE TABLE", AST_CREATE_TABLE, parse_create_table},
    {"DROP SCHEMA", AST_DROP_SCHEMA, parse_drop},
    {"DROP TABLE", AST_DROP_TABLE, parse_drop},
    {"INSERT INTO", AST_INSERT, parse_insert},
    {"CALL", AST_CALL_PROCEDURE, parse_procedure_call},
};

// clang-format off
static const char *const missing_statements[] = {
    "ALTER", "ANALYZE", "COMMENT ON", "COMMIT", "CREATE CATALOG", "CREATE FUNCTION",
    "CREATE MATERIALIZED VIEW", "CREATE OR REPLACE", "CREATE ROLE", "CREATE VIEW", "DEALLOCATE", "DELETE",
    "DENY", "DROP CATALOG", "DROP FUNCTION", "DROP MATERIALIZED VIEW", "DROP ROLE", "DROP VIEW", "EXECUTE",
    "GRANT", "MERGE", "PREPARE", "REFRESH MATERIALIZED VIEW", "RESET SESSION AUTHORIZATION", "REVOKE",
    "ROLLBACK", "SET PATH", "SET ROLE", "SET SESSION AUTHORIZATION", "SET TIME ZONE",
    "SHOW CREATE MATERIALIZED VIEW", "SHOW CREATE SCHEMA", "SHOW CREATE VIEW", "SHOW CURRENT ROLES",
    "SHOW FUNCTIONS FROM", "SHOW FUNCTIONS IN", "SHOW GRANTS", "SHOW ROLE GRANTS", "SHOW ROLES", "SHOW STATS",
    "START TRANSACTION", "TRUNCATE", "UPDATE",
};
// clang-format on

static const Ast *parse_any_statement(Parser *p) {
    for (size_t i = 0; i < COUNT_OF(missing_statements); i++)
        refuse(p, missing_statements[i], missing_statements[i]);
    const Token *first = p->next;
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (accept_phrase(p, statements[i].start)) {
            Ast *node = node_begin(p, statements[i].kind, first);
            statements[i].rule(p, node);
            return node_end(p, node);
        }
    }
    return parse_query(p);
}

const Ast *parse_statement(Arena *arena, Text sql, Error *err) {
    Parser parser, *p = &parser;
    parser_start(p, arena, sql, err);
    const Ast *statement = parse_any_statement(p);
    if (looking_at(p, ";"))
        advance(p);
    if (p->next->kind != TOKEN_END) {
        note_expected(p, "<EOF>");
        fail_mismatch(p);
    }
    return p->failed ? NULL : statement;
}
