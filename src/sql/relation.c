// sql/relation.c: the FROM clause.
#include "sql/grammar.h"

#include <strings.h>

// In `t qualify (a, b)` it is an alias with its columns.
static bool starts_qualify(const Parser *p, const Token *token) {
    TRY(starts_with(token, "QUALIFY") && !starts_with(token + 1, "QUALIFY") &&
        starts_expression(p, token + 1));
    if (!starts_with(token + 1, "("))
        return token[1].kind != TOKEN_SYMBOL;
    const Token *after = skip_brackets(p, token + 1);
    for (const Token *inner = token + 2; inner + 1 < after; inner++)
        if (!is_identifier(inner) && !starts_with(inner, ","))
            return true;
    return after->kind == TOKEN_SYMBOL && !strchr(",);", after->text.data[0]);
}

bool starts_clause(const Parser *p, const Token *token) {
    return starts_row_limit(token) ||
           (starts_with(token, "WINDOW") && is_identifier(token + 1) && starts_with(token + 2, "AS (")) ||
           starts_with(token, "TABLESAMPLE BERNOULLI") || starts_with(token, "TABLESAMPLE SYSTEM") ||
           starts_with(token, "MATCH_RECOGNIZE (") || starts_qualify(p, token);
}

const Ast *parse_alias(Parser *p) {
    if (accept_phrase(p, "AS") || (is_identifier(p->next) && !starts_clause(p, p->next)))
        return parse_identifier(p);
    note_expected(p, "<identifier>");
    return NULL;
}

const Ast *parse_column_aliases(Parser *p) {
    note_expected(p, "(");
    return looking_at(p, "(") ? parse_bracketed_list(p, parse_identifier) : NULL;
}

static Rule parse_relation;

const Ast *parse_path(Parser *p) {
    const Ast *path = parse_string(p);
    if (strlen(path->text) < path->text_size)
        parser_fail(p, path->position, ERR_SYNTAX_ERROR, "a path must not hold a zero byte");
    return path;
}

const Ast *parse_files(Parser *p) {
    Ast *files = node_begin(p, AST_FILES, p->next);
    const Ast *path = parse_path(p);
    files->text = path->text;
    files->text_size = path->text_size;
    return node_end(p, files);
}

static const Ast *parse_table_name(Parser *p) {
    const Token *first = p->next;
    return node_around(p, AST_TABLE, first, parse_name(p));
}

static const Ast *parse_table_argument(Parser *p) {
    Ast *argument = node_begin(p, AST_ARGUMENT, p->next);
    bool is_named = starts_with(p->next + 1, "=>") || starts_with(p->next + 1, "=");
    node_add(p, argument, is_named ? parse_option_name(p) : NULL);
    if (is_named)
        advance(p);
    if (looking_at(p, "TABLE (") && accept_phrase(p, "TABLE"))
        node_add(
            p, argument,
            parse_bracketed(p, bracket_content(p, p->next) == HOLDS_OTHER ? parse_table_name : parse_query));
    else if (looking_at(p, "DESCRIPTOR (") && accept_phrase(p, "DESCRIPTOR"))
        node_add(p, argument, parse_bracketed_list(p, parse_identifier));
    else
        node_add(p, argument, parse_expression(p));
    return node_end(p, argument);
}

static const Ast *parse_table_function(Parser *p) {
    Ast *call = node_begin(p, AST_TABLE_FUNCTION, p->next);
    call->name = ast_dotted_name(p->arena, parse_name(p));
    expect(p, "(");
    if (!looking_at(p, ")"))
        add_list(p, call, parse_table_argument);
    expect(p, ")");
    return node_end(p, call);
}

static const Ast *parse_versioned_table(Parser *p) {
    static const char *const kinds[] = {"VERSION", "TIMESTAMP", NULL};
    Ast *versioned = node_begin(p, AST_VERSIONED, p->next);
    const Ast *table = parse_table_name(p);
    if (!looking_at(p, "FOR") || !accept_phrase(p, "FOR"))
        return table;
    versioned->name = expect_one_of(p, kinds);
    expect(p, "AS OF");
    node_add(p, versioned, table);
    node_add(p, versioned, parse_value(p));
    return node_end(p, versioned);
}

static const Ast *parse_unnest(Parser *p) {
    Ast *unnest = node_begin(p, AST_UNNEST, p->next);
    expect(p, "UNNEST (");
    add_list(p, unnest, parse_expression);
    expect(p, ")");
    unnest->flags = accept_phrase(p, "WITH ORDINALITY") ? AST_ORDINALITY : 0;
    return node_end(p, unnest);
}

static const Ast *parse_relation_primary(Parser *p) {
    if (looking_at(p, "UNNEST"))
        return parse_unnest(p);
    refuse(p, "JSON_TABLE", "JSON_TABLE");
    if (looking_at(p, "TABLE (") && accept_phrase(p, "TABLE"))
        return parse_bracketed(p, parse_table_function);
    const Token *first = p->next;
    if (is_string(first))
        return parse_files(p);
    if (starts_with(first, "("))
        return parse_bracketed(p, bracket_content(p, first) == HOLDS_QUERY ? parse_query : parse_relation);
    if (starts_with(first, "LATERAL (") && accept_phrase(p, "LATERAL"))
        return node_around(p, AST_LATERAL, first, parse_bracketed(p, parse_query));
    note_expected(p, "(");
    note_expected(p, "<string>");
    bool reads_files = first->kind == TOKEN_WORD && first->text.size > strlen("read_") &&
                       strncasecmp(first->text.data, "read_", strlen("read_")) == 0 &&
                       starts_with(first + 1, "(");
    return reads_files ? parse_table_function(p) : parse_versioned_table(p);
}

static const Ast *with_alias(Parser *p, const Token *first, const Ast *relation) {
    const Ast *alias = parse_alias(p);
    if (!alias)
        return relation;
    Ast *aliased = node_begin(p, AST_ALIASED, first);
    node_add(p, aliased, relation);
    node_add(p, aliased, alias);
    node_add(p, aliased, parse_column_aliases(p));
    return node_end(p, aliased);
}

static const Ast *parse_aliased_relation(Parser *p) {
    const Token *first = p->next;
    const Ast *relation = with_alias(p, first, parse_relation_primary(p));
    if (accept_phrase(p, "MATCH_RECOGNIZE"))
        relation = with_alias(p, first, parse_match_recognize(p, first, relation));
    if (!accept_phrase(p, "TABLESAMPLE"))
        return relation;
    static const char *const methods[] = {"BERNOULLI", "SYSTEM", NULL};
    Ast *sample = node_begin(p, AST_SAMPLE, first);
    sample->name = expect_one_of(p, methods);
    node_add(p, sample, relation);
    node_add(p, sample, parse_bracketed(p, parse_expression));
    return node_end(p, sample);
}

static AstOp accept_join(Parser *p) {
    static const struct {
        const char *phrase;
        AstOp op;
    } joins[] = {
        {"JOIN", AST_INNER_JOIN},
        {"INNER JOIN", AST_INNER_JOIN},
        {"CROSS JOIN", AST_CROSS_JOIN},
        {"LEFT JOIN", AST_LEFT_JOIN},
        {"LEFT OUTER JOIN", AST_LEFT_JOIN},
        {"RIGHT JOIN", AST_RIGHT_JOIN},
        {"RIGHT OUTER JOIN", AST_RIGHT_JOIN},
        {"FULL JOIN", AST_FULL_JOIN},
        {"FULL OUTER JOIN", AST_FULL_JOIN},
    };
    refuse(p, "NATURAL", "NATURAL JOIN");
    for (size_t i = 0; i < COUNT_OF(joins); i++)
        if (accept_phrase(p, joins[i].phrase))
            return joins[i].op;
    return AST_NO_OP;
}

static const Ast *finish_join(Parser *p, AstOp op, const Token *first, const Ast *left, Rule *right) {
    Ast *join = node_begin(p, AST_JOIN, first);
    join->op = op;
    node_add(p, join, left);
    node_add(p, join, right(p));
    const Ast *on = NULL, *using = NULL;
    if (op != AST_CROSS_JOIN && !(on = parse_after(p, "ON", parse_expression))) {
        expect(p, "USING");
        using = parse_bracketed_list(p, parse_identifier);
    }
    node_add(p, join, on);
    node_add(p, join, using);
    return node_end(p, join);
}

// The right side runs up to its condition, so a JOIN b JOIN c ON x ON y joins b and c first.
static const Ast *parse_joins(Parser *p) {
    const Token *first = p->next;
    const Ast *left = parse_aliased_relation(p);
    for (AstOp op; (op = accept_join(p)) != AST_NO_OP;)
        left =
            finish_join(p, op, first, left, op == AST_CROSS_JOIN ? parse_aliased_relation : parse_relation);
    return left;
}

static const Ast *parse_relation(Parser *p) { return parse_nested(p, parse_joins); }

const Ast *parse_from(Parser *p) {
    const Token *first = p->next;
    const Ast *left = parse_relation(p);
    while (accept_phrase(p, ","))
        left = finish_join(p, AST_CROSS_JOIN, first, left, parse_relation);
    return left;
}
