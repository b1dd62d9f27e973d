// sql/query.c: queries, set operations and the clauses of SELECT.
#include "sql/grammar.h"

static const Ast *parse_sort_item(Parser *p) {
    Ast *item = node_begin(p, AST_SORT_ITEM, p->next);
    node_add(p, item, parse_expression(p));
    if (!accept_phrase(p, "ASC") && accept_phrase(p, "DESC"))
        item->flags |= AST_DESCENDING;
    if (!accept_phrase(p, "NULLS LAST") && accept_phrase(p, "NULLS FIRST"))
        item->flags |= AST_NULLS_FIRST;
    return node_end(p, item);
}

const Ast *parse_order_by(Parser *p) {
    return accept_phrase(p, "ORDER BY") ? parse_list(p, parse_sort_item) : NULL;
}

static bool at_star(const Parser *p) {
    const Token *token = p->next;
    while (is_identifier(token) && starts_with(token + 1, "."))
        token += 2;
    return starts_with(token, "*");
}

static const Ast *parse_select_item(Parser *p) {
    Ast *item = node_begin(p, at_star(p) ? AST_STAR : AST_SELECT_ITEM, p->next);
    if (accept_phrase(p, "*")) {
        node_add(p, item, NULL);
        node_add(p, item, NULL);
    } else if (item->kind == AST_STAR) {
        node_add(p, item, parse_name(p));
        expect(p, ". *");
        node_add(p, item, accept_phrase(p, "AS") ? parse_bracketed_list(p, parse_identifier) : NULL);
    } else {
        node_add(p, item, parse_expression(p));
        node_add(p, item, parse_alias(p));
    }
    return node_end(p, item);
}

// With no grouping sets, GROUP BY (a, b), (), c is GROUP BY a, b, c, and DISTINCT changes nothing.
static const Ast *parse_group_by(Parser *p) {
    Ast *keys = node_begin(p, AST_LIST, p->next);
    accept_distinct(p);
    do {
        refuse(p, "ROLLUP", "ROLLUP");
        refuse(p, "CUBE", "CUBE");
        refuse(p, "GROUPING SETS", "GROUPING SETS");
        const Token *first = p->next;
        if (starts_with(first, "( )") && accept_phrase(p, "( )"))
            continue;
        const Ast *key = parse_expression(p);
        if (key->kind == AST_ROW && key->source.data == first->text.data && starts_with(first, "(")) {
            FOR_EACH (part, key->children)
                node_add(p, keys, part);
        } else {
            node_add(p, keys, key);
        }
    } while (accept_phrase(p, ","));
    return node_end(p, keys);
}

static const Ast *parse_select(Parser *p, const Token *first) {
    Ast *select = node_begin(p, AST_SELECT, first);
    select->flags = accept_distinct(p) ? AST_DISTINCT : 0;
    node_add(p, select, parse_list(p, parse_select_item));
    node_add(p, select, parse_after(p, "FROM", parse_from));
    node_add(p, select, parse_after(p, "WHERE", parse_expression));
    node_add(p, select, parse_after(p, "GROUP BY", parse_group_by));
    node_add(p, select, parse_after(p, "HAVING", parse_expression));
    refuse(p, "WINDOW", "the WINDOW clause");
    return node_end(p, select);
}

static Rule parse_query_without_with;

static const Ast *parse_query_primary(Parser *p) {
    const Token *first = p->next;
    if (accept_phrase(p, "SELECT"))
        return parse_select(p, first);
    if (accept_phrase(p, "TABLE"))
        return node_around(p, AST_TABLE, first, parse_name(p));
    if (accept_phrase(p, "VALUES")) {
        Ast *values = node_begin(p, AST_VALUES, first);
        add_list(p, values, parse_expression);
        return node_end(p, values);
    }
    if (!accept_phrase(p, "(")) {
        fail_mismatch(p);
        return node_begin(p, AST_QUERY, first);
    }
    const Ast *query = parse_nested(p, parse_query_without_with);
    expect(p, ")");
    return query;
}

// INTERSECT binds tighter than UNION and EXCEPT. A run of the same operation becomes one node.
static const Ast *parse_set_operations(Parser *p, bool intersections) {
    const Token *first = p->next;
    const Ast *left = intersections ? parse_query_primary(p) : parse_set_operations(p, true);
    Ast *run = NULL;
    for (;;) {
        SourcePos position = p->next->position;
        AstKind kind;
        if (intersections && accept_phrase(p, "INTERSECT"))
            kind = AST_INTERSECT;
        else if (!intersections && accept_phrase(p, "UNION"))
            kind = AST_UNION;
        else if (!intersections && accept_phrase(p, "EXCEPT"))
            kind = AST_EXCEPT;
        else
            return left;
        uint32_t flags = !accept_phrase(p, "DISTINCT") && accept_phrase(p, "ALL") ? AST_ALL : 0;
        if (!run) {
            run = node_begin(p, kind, first);
            run->flags = flags;
            run->position = position;
            node_add(p, run, left);
        }
        node_add(p, run, intersections ? parse_query_primary(p) : parse_set_operations(p, true));
        const char *word = kind == AST_INTERSECT ? "INTERSECT" : kind == AST_UNION ? "UNION" : "EXCEPT";
        if (!looking_at(p, word) || starts_with(p->next + 1, "ALL") != (flags == AST_ALL)) {
            left = node_end(p, run);
            run = NULL;
        }
    }
}

static const Ast *parse_row_count(Parser *p) {
    refuse(p, "?", "parameters");
    return parse_unsigned(p);
}

static const char *const row_words[] = {"ROW", "ROWS", NULL};

static const Ast *parse_offset(Parser *p) {
    const Ast *count = parse_row_count(p);
    accept_one_of(p, row_words);
    return count;
}

static const Ast *parse_limit(Parser *p) {
    const Token *first = p->next;
    bool fetch = accept_phrase(p, "FETCH FIRST") || accept_phrase(p, "FETCH NEXT");
    if (!fetch && (!accept_phrase(p, "LIMIT") || accept_phrase(p, "ALL")))
        return NULL;
    Ast *limit = node_begin(p, AST_LIMIT, first);
    limit->value = 1;
    if (!fetch || !accept_one_of(p, row_words)) {
        limit->value = parse_row_count(p)->value;
        if (fetch)
            expect_one_of(p, row_words);
    }
    if (fetch) {
        limit->flags = accept_phrase(p, "WITH TIES") ? AST_FETCH | AST_WITH_TIES : AST_FETCH;
        if (limit->flags == AST_FETCH)
            expect(p, "ONLY");
    }
    return node_end(p, limit);
}

static const Ast *finish_query(Parser *p, const Token *first, const Ast *with) {
    Ast *query = node_begin(p, AST_QUERY, first);
    node_add(p, query, with);
    node_add(p, query, parse_set_operations(p, false));
    node_add(p, query, parse_order_by(p));
    node_add(p, query, parse_after(p, "OFFSET", parse_offset));
    node_add(p, query, parse_limit(p));
    return node_end(p, query);
}

static const Ast *parse_query_without_with(Parser *p) { return finish_query(p, p->next, NULL); }

static const Ast *parse_with_query(Parser *p) {
    Ast *named = node_begin(p, AST_WITH_QUERY, p->next);
    node_add(p, named, parse_identifier(p));
    node_add(p, named, parse_column_aliases(p));
    expect(p, "AS");
    node_add(p, named, parse_bracketed(p, parse_query));
    return node_end(p, named);
}

static const Ast *parse_whole_query(Parser *p) {
    const Token *first = p->next;
    refuse(p, "WITH RECURSIVE", "WITH RECURSIVE");
    if (looking_at(p, "WITH FUNCTION") && is_identifier(p->next + 2))
        unsupported(p, first->position, "WITH FUNCTION");
    return finish_query(p, first, accept_phrase(p, "WITH") ? parse_list(p, parse_with_query) : NULL);
}

const Ast *parse_query(Parser *p) { return parse_nested(p, parse_whole_query); }
