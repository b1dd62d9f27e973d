// sql/definition.c: the statements that create, alter and drop things.
#include "sql/statement_rules.h"

static const Ast *parse_property(Parser *p) {
    Ast *property = node_begin(p, AST_PROPERTY, p->next);
    node_add(p, property, parse_identifier(p));
    expect(p, "=");
    node_add(p, property, accept_phrase(p, "DEFAULT") ? NULL : parse_expression(p));
    return node_end(p, property);
}

const Ast *parse_properties(Parser *p) {
    return accept_phrase(p, "WITH") ? parse_bracketed_list(p, parse_property) : NULL;
}

static void add_comment_and_properties(Parser *p, Ast *node) {
    node_add(p, node, parse_after(p, "COMMENT", parse_string));
    node_add(p, node, parse_properties(p));
}

static void parse_create_catalog(Parser *p, Ast *node) {
    accept_flag(p, node, "IF NOT EXISTS", AST_IF_NOT_EXISTS);
    node_add(p, node, parse_catalog_name(p));
    expect(p, "USING");
    node_add(p, node, parse_identifier(p));
    node_add(p, node, parse_after(p, "COMMENT", parse_string));
    node_add(p, node, parse_after(p, "AUTHORIZATION", parse_principal));
    node_add(p, node, parse_properties(p));
}

static void parse_create_schema(Parser *p, Ast *node) {
    accept_flag(p, node, "IF NOT EXISTS", AST_IF_NOT_EXISTS);
    add_name(p, node);
    const Ast *owner = parse_after(p, "AUTHORIZATION", parse_principal);
    node_add(p, node, parse_properties(p));
    node_add(p, node, owner);
}

static const Ast *parse_column(Parser *p) {
    Ast *column = node_begin(p, AST_COLUMN, p->next);
    add_name(p, column);
    node_add(p, column, parse_type(p));
    accept_flag(p, column, "NOT NULL", AST_NOT_NULL);
    add_comment_and_properties(p, column);
    return node_end(p, column);
}

static const Ast *parse_table_element(Parser *p) {
    const Token *first = p->next;
    if (!accept_phrase(p, "LIKE"))
        return parse_column(p);
    Ast *like = node_begin(p, AST_LIKE_TABLE, first);
    add_name(p, like);
    like->value = !accept_phrase(p, "EXCLUDING PROPERTIES") && accept_phrase(p, "INCLUDING PROPERTIES");
    return node_end(p, like);
}

static void parse_create_table(Parser *p, Ast *node) {
    if (accept_flag(p, node, "IF NOT EXISTS", AST_IF_NOT_EXISTS) && node->flags & AST_OR_REPLACE)
        parser_fail(p, node->position, ERR_SYNTAX_ERROR,
                    "'OR REPLACE' and 'IF NOT EXISTS' clauses can not be used together");
    add_name(p, node);
    if (looking_at(p, "(") && !starts_with(p->next + 2, ",") && !starts_with(p->next + 2, ")")) {
        node_add(p, node, parse_bracketed_list(p, parse_table_element));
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

static void parse_create_view(Parser *p, Ast *node) {
    add_name(p, node);
    node_add(p, node, NULL);
    node_add(p, node, parse_after(p, "COMMENT", parse_string));
    node_add(p, node, NULL);
    node->value = !accept_phrase(p, "SECURITY DEFINER") && accept_phrase(p, "SECURITY INVOKER");
    expect(p, "AS");
    node_add(p, node, parse_query(p));
}

static void parse_create_materialized_view(Parser *p, Ast *node) {
    accept_flag(p, node, "IF NOT EXISTS", AST_IF_NOT_EXISTS);
    add_name(p, node);
    node_add(p, node, NULL);
    parse_after(p, "GRACE PERIOD", parse_interval);
    add_comment_and_properties(p, node);
    expect(p, "AS");
    node_add(p, node, parse_query(p));
}

static void parse_routine(Parser *p, Ast *node) {
    unsupported(p, node->position, "functions written in SQL");
}

// What may follow CREATE [OR REPLACE].
static void parse_replaceable(Parser *p, Ast *node) {
    accept_flag(p, node, "OR REPLACE", AST_OR_REPLACE);
    if (accept_phrase(p, "TABLE")) {
        parse_create_table(p, node);
    } else if (accept_phrase(p, "VIEW")) {
        node->kind = AST_CREATE_VIEW;
        parse_create_view(p, node);
    } else if (accept_phrase(p, "MATERIALIZED VIEW")) {
        node->kind = AST_CREATE_MATERIALIZED_VIEW;
        parse_create_materialized_view(p, node);
    } else {
        expect(p, "FUNCTION");
        parse_routine(p, node);
    }
}

static void parse_drop(Parser *p, Ast *node) {
    accept_flag(p, node, "IF EXISTS", AST_IF_EXISTS);
    if (node->kind == AST_DROP_CATALOG)
        node_add(p, node, parse_catalog_name(p));
    else
        add_name(p, node);
    if ((node->kind == AST_DROP_SCHEMA || node->kind == AST_DROP_CATALOG) && !accept_phrase(p, "RESTRICT"))
        accept_flag(p, node, "CASCADE", AST_CASCADE);
}

static void parse_comment(Parser *p, Ast *node) {
    node->name = expect_one_of(p, (const char *const[]){"TABLE", "VIEW", "COLUMN", NULL});
    add_name(p, node);
    expect(p, "IS");
    node_add(p, node, accept_phrase(p, "NULL") ? NULL : parse_string(p));
}

// These two take the clause if it comes next. Neither goes with IF EXISTS.
static bool accept_set_owner(Parser *p, Ast *node) {
    TRY(!node->flags && accept_phrase(p, "SET AUTHORIZATION"));
    node->kind = AST_SET_OWNER;
    node_add(p, node, parse_principal(p));
    return true;
}

static bool accept_set_properties(Parser *p, Ast *node) {
    TRY(!node->flags && accept_phrase(p, "SET PROPERTIES"));
    node->kind = AST_SET_PROPERTIES;
    node_add(p, node, parse_list(p, parse_property));
    return true;
}

static void parse_alter_schema_or_view(Parser *p, Ast *node) {
    add_name(p, node);
    if (accept_set_owner(p, node))
        return;
    expect(p, "RENAME TO");
    node_add(p, node, node->kind == AST_RENAME_SCHEMA ? parse_identifier(p) : parse_name(p));
}

static void parse_alter_materialized_view(Parser *p, Ast *node) {
    accept_flag(p, node, "IF EXISTS", AST_IF_EXISTS);
    add_name(p, node);
    if (accept_set_properties(p, node))
        return;
    expect(p, "RENAME TO");
    add_name(p, node);
}

static bool accept_column_change(Parser *p, Ast *node) {
    if (accept_phrase(p, "ADD COLUMN")) {
        node->kind = AST_ADD_COLUMN;
        node->value = accept_phrase(p, "IF NOT EXISTS");
        node_add(p, node, parse_column(p));
    } else if (accept_phrase(p, "DROP COLUMN")) {
        node->kind = AST_DROP_COLUMN;
        node->value = accept_phrase(p, "IF EXISTS");
        add_name(p, node);
    } else if (accept_phrase(p, "RENAME COLUMN")) {
        node->kind = AST_RENAME_COLUMN;
        node->value = accept_phrase(p, "IF EXISTS");
        add_name(p, node);
        expect(p, "TO");
        node_add(p, node, parse_identifier(p));
    } else {
        TRY(accept_phrase(p, "ALTER COLUMN"));
        node->kind = AST_SET_COLUMN_TYPE;
        add_name(p, node);
        expect(p, "SET DATA TYPE");
        node_add(p, node, parse_type(p));
    }
    return true;
}

static void parse_alter_table(Parser *p, Ast *node) {
    accept_flag(p, node, "IF EXISTS", AST_IF_EXISTS);
    add_name(p, node);
    if (accept_column_change(p, node) || accept_set_owner(p, node) || accept_set_properties(p, node))
        return;
    if (!node->flags && accept_phrase(p, "EXECUTE")) {
        node->kind = AST_TABLE_EXECUTE;
        node_add(p, node, parse_identifier(p));
        node_add(p, node, NULL);
        if (looking_at(p, "("))
            add_arguments(p, node);
        node_set(p, node, 2, parse_after(p, "WHERE", parse_expression));
        return;
    }
    expect(p, "RENAME TO");
    add_name(p, node);
}

const StatementRule definition_rules[] = {
    {"CREATE CATALOG", AST_CREATE_CATALOG, parse_create_catalog, NULL},
    {"CREATE SCHEMA", AST_CREATE_SCHEMA, parse_create_schema, NULL},
    {"CREATE", AST_CREATE_TABLE, parse_replaceable, NULL},
    {"DROP CATALOG", AST_DROP_CATALOG, parse_drop, NULL},
    {"DROP SCHEMA", AST_DROP_SCHEMA, parse_drop, NULL},
    {"DROP TABLE", AST_DROP_TABLE, parse_drop, NULL},
    {"DROP VIEW", AST_DROP_VIEW, parse_drop, NULL},
    {"DROP MATERIALIZED VIEW", AST_DROP_MATERIALIZED_VIEW, parse_drop, NULL},
    {"DROP FUNCTION", AST_DROP_TABLE, parse_routine, NULL},
    {"COMMENT ON", AST_COMMENT, parse_comment, NULL},
    {"ALTER SCHEMA", AST_RENAME_SCHEMA, parse_alter_schema_or_view, "schema"},
    {"ALTER TABLE", AST_RENAME_TABLE, parse_alter_table, "table"},
    {"ALTER VIEW", AST_RENAME_VIEW, parse_alter_schema_or_view, "view"},
    {"ALTER MATERIALIZED VIEW", AST_RENAME_MATERIALIZED_VIEW, parse_alter_materialized_view,
     "materialized view"},
    {"REFRESH MATERIALIZED VIEW", AST_REFRESH_MATERIALIZED_VIEW, add_name, NULL},
    {0},
};
