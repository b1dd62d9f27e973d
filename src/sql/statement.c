// sql/statement.c: the parser's entry point, and the statements that show things or change the session.
#include "sql/parser.h"
#include "sql/statement_rules.h"

static Rule parse_any_statement;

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

void add_name(Parser *p, Ast *node) { node_add(p, node, parse_name(p)); }
static void add_identifier(Parser *p, Ast *node) { node_add(p, node, parse_identifier(p)); }

const Ast *parse_catalog_name(Parser *p) {
    const Token *first = p->next;
    return node_around(p, AST_NAME, first, parse_identifier(p));
}

static const Ast *parse_schema_name(Parser *p) {
    Ast *name = node_begin(p, AST_NAME, p->next);
    add_identifier(p, name);
    if (accept_phrase(p, "."))
        add_identifier(p, name);
    return node_end(p, name);
}

static void parse_use(Parser *p, Ast *node) { node_add(p, node, parse_schema_name(p)); }

static const char *const from_words[] = {"FROM", "IN", NULL};

const Ast *parse_from_catalog(Parser *p) {
    return accept_one_of(p, from_words) ? parse_catalog_name(p) : NULL;
}

static void parse_show(Parser *p, Ast *node) {
    const Ast *from = NULL;
    if (node->kind == AST_SHOW_COLUMNS) {
        expect_one_of(p, from_words);
        from = parse_name(p);
    } else if (node->kind == AST_SHOW_SCHEMAS) {
        from = parse_from_catalog(p);
    } else if ((node->kind == AST_SHOW_TABLES || node->kind == AST_SHOW_FUNCTIONS) &&
               accept_one_of(p, from_words)) {
        from = parse_name(p);
    }
    node_add(p, node, from);
    const Ast *like = parse_after(p, "LIKE", parse_string);
    node_add(p, node, like);
    node_add(p, node, like ? parse_after(p, "ESCAPE", parse_string) : NULL);
}

static void parse_show_stats(Parser *p, Ast *node) {
    node_add(p, node, looking_at(p, "(") ? parse_bracketed(p, parse_query) : parse_name(p));
}

static void parse_desc(Parser *p, Ast *node) {
    static const char *const query_starts[] = {"SELECT", "WITH", "FROM", "VALUES", "("};
    Rule *rule = is_string(p->next) ? parse_files : NULL;
    for (size_t i = 0; i < COUNT_OF(query_starts); i++)
        rule = looking_at(p, query_starts[i]) ? parse_query : rule;
    if (rule) {
        node->kind = AST_DESCRIBE_QUERY;
        node_add(p, node, rule(p));
        return;
    }
    add_name(p, node);
    node_add(p, node, NULL);
    node_add(p, node, NULL);
}

// A table may be called `input`.
static void parse_describe(Parser *p, Ast *node) {
    if ((looking_at(p, "INPUT") || looking_at(p, "OUTPUT")) && is_identifier(p->next + 1)) {
        node->kind = starts_with(advance(p), "INPUT") ? AST_DESCRIBE_INPUT : AST_DESCRIBE_OUTPUT;
        add_identifier(p, node);
    } else {
        parse_desc(p, node);
    }
}

static void parse_set_session(Parser *p, Ast *node) {
    if (looking_at(p, "AUTHORIZATION") && (is_identifier(p->next + 1) || is_string(p->next + 1))) {
        advance(p);
        node->kind = AST_SET_AUTHORIZATION;
        node_add(p, node, is_string(p->next) ? parse_string(p) : parse_identifier(p));
        return;
    }
    add_name(p, node);
    expect(p, "=");
    node_add(p, node, parse_expression(p));
}

static void parse_set_time_zone(Parser *p, Ast *node) {
    node_add(p, node, accept_phrase(p, "LOCAL") ? NULL : parse_expression(p));
}

static void parse_set_path(Parser *p, Ast *node) { add_list(p, node, parse_schema_name); }

// Its parameters are not those of the statement around it.
static void parse_prepare(Parser *p, Ast *node) {
    Parameters *outer = p->parameters, own = {0};
    add_identifier(p, node);
    expect(p, "FROM");
    p->parameters = &own;
    node_add(p, node, parse_nested(p, parse_any_statement));
    p->parameters = outer;
}

static void parse_execute(Parser *p, Ast *node) {
    bool immediate = is_string(p->next + 1) && accept_phrase(p, "IMMEDIATE");
    node_add(p, node, immediate ? parse_string(p) : parse_identifier(p));
    if (accept_phrase(p, "USING"))
        add_list(p, node, parse_expression);
}

static void parse_start_transaction(Parser *p, Ast *node) {
    static const char *const levels[] = {"READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ",
                                         "SERIALIZABLE", NULL};
    bool has_access_mode = false;
    for (bool more = looking_at(p, "ISOLATION") || looking_at(p, "READ"); more;
         more = accept_phrase(p, ",")) {
        SourcePos position = p->next->position;
        if (accept_phrase(p, "ISOLATION LEVEL")) {
            if (node->name)
                parser_fail(p, position, ERR_SYNTAX_ERROR, "Multiple transaction isolation levels specified");
            node->name = expect_one_of(p, levels);
            continue;
        }
        if (!(node->value = accept_phrase(p, "READ ONLY")))
            expect(p, "READ WRITE");
        if (has_access_mode)
            parser_fail(p, position, ERR_SYNTAX_ERROR, "Multiple transaction read modes specified");
        has_access_mode = true;
    }
}

static void parse_end_transaction(Parser *p, UNUSED Ast *node) { accept_phrase(p, "WORK"); }

static const Ast *parse_argument(Parser *p) {
    Ast *argument = node_begin(p, AST_ARGUMENT, p->next);
    bool named = is_identifier(p->next) && starts_with(p->next + 1, "=>");
    node_add(p, argument, named ? parse_identifier(p) : NULL);
    if (named)
        expect(p, "=>");
    node_add(p, argument, parse_expression(p));
    return node_end(p, argument);
}

void add_arguments(Parser *p, Ast *node) {
    expect(p, "(");
    if (!looking_at(p, ")"))
        add_list(p, node, parse_argument);
    expect(p, ")");
}

static void parse_procedure_call(Parser *p, Ast *node) {
    add_name(p, node);
    add_arguments(p, node);
}

static const StatementRule session_rules[] = {
    {"EXPLAIN", AST_EXPLAIN, parse_explain, NULL},
    {"USE", AST_USE, parse_use, NULL},
    {"SHOW CATALOGS", AST_SHOW_CATALOGS, parse_show, NULL},
    {"SHOW SCHEMAS", AST_SHOW_SCHEMAS, parse_show, NULL},
    {"SHOW TABLES", AST_SHOW_TABLES, parse_show, NULL},
    {"SHOW COLUMNS", AST_SHOW_COLUMNS, parse_show, NULL},
    {"SHOW FUNCTIONS", AST_SHOW_FUNCTIONS, parse_show, NULL},
    {"SHOW SESSION", AST_SHOW_SESSION, parse_show, NULL},
    {"SHOW STATS FOR", AST_SHOW_STATS, parse_show_stats, NULL},
    {"SHOW CREATE SCHEMA", AST_SHOW_CREATE_SCHEMA, add_name, NULL},
    {"SHOW CREATE TABLE", AST_SHOW_CREATE_TABLE, add_name, NULL},
    {"SHOW CREATE VIEW", AST_SHOW_CREATE_VIEW, add_name, NULL},
    {"SHOW CREATE MATERIALIZED VIEW", AST_SHOW_CREATE_MATERIALIZED_VIEW, add_name, NULL},
    {"DESCRIBE", AST_SHOW_COLUMNS, parse_describe, NULL},
    {"DESC", AST_SHOW_COLUMNS, parse_desc, NULL},
    {"SET SESSION", AST_SET_SESSION, parse_set_session, NULL},
    {"SET TIME ZONE", AST_SET_TIME_ZONE, parse_set_time_zone, NULL},
    {"SET PATH", AST_SET_PATH, parse_set_path, NULL},
    {"RESET SESSION AUTHORIZATION", AST_RESET_AUTHORIZATION, NULL, NULL},
    {"RESET SESSION", AST_RESET_SESSION, add_name, NULL},
    {"PREPARE", AST_PREPARE, parse_prepare, NULL},
    {"EXECUTE", AST_EXECUTE, parse_execute, NULL},
    {"DEALLOCATE PREPARE", AST_DEALLOCATE, add_identifier, NULL},
    {"START TRANSACTION", AST_START_TRANSACTION, parse_start_transaction, NULL},
    {"COMMIT", AST_COMMIT, parse_end_transaction, NULL},
    {"ROLLBACK", AST_ROLLBACK, parse_end_transaction, NULL},
    {"CALL", AST_CALL_PROCEDURE, parse_procedure_call, NULL},
    {0},
};

static const Ast *parse_any_statement(Parser *p) {
    const StatementRule *const tables[] = {session_rules, access_rules, definition_rules, write_rules};
    const Token *first = p->next;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const StatementRule *rule = tables[i]; rule->start; rule++) {
            if (!accept_phrase(p, rule->start))
                continue;
            Ast *node = node_begin(p, rule->kind, first);
            node->name = rule->name;
            if (rule->rule)
                rule->rule(p, node);
            return node_end(p, node);
        }
    }
    return parse_query(p);
}

static const Ast *expect_end(Parser *p, const Ast *ast) {
    if (p->next->kind != TOKEN_END) {
        note_expected(p, "<EOF>");
        fail_mismatch(p);
    }
    return p->failed ? NULL : ast;
}

const Ast *parse_lone_expression(Arena *arena, Text sql, Error *err) {
    Parser parser, *p = &parser;
    Parameters none = {0};
    parser_start(p, arena, sql, (SourcePos){1, 1}, err);
    p->parameters = &none;
    return expect_end(p, parse_expression(p));
}

const Ast *parse_with_parameters(Arena *arena, Text sql, SourcePos start, Parameters *parameters,
                                 Error *err) {
    Parser parser, *p = &parser;
    parser_start(p, arena, sql, start, err);
    p->parameters = parameters;
    const Ast *statement = parse_any_statement(p);
    if (looking_at(p, ";"))
        advance(p);
    return expect_end(p, statement);
}

const Ast *parse_statement(Arena *arena, Text sql, Error *err) {
    return parse_with_parameters(arena, sql, (SourcePos){1, 1}, &(Parameters){0}, err);
}
