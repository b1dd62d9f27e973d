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

// EXCEPT before a query is the set operation.
static const Ast *parse_excluded(Parser *p) {
    bool excepts = looking_at(p, "EXCEPT (") && bracket_content(p, p->next + 1) == HOLDS_OTHER;
    TRY(excepts || looking_at(p, "EXCLUDE"));
    advance(p);
    return looking_at(p, "(") ? parse_bracketed_list(p, parse_identifier)
                              : node_around(p, AST_LIST, p->next, parse_identifier(p));
}

static const Ast *parse_select_item(Parser *p) {
    Ast *item = node_begin(p, AST_STAR, p->next);
    const Ast *value = accept_phrase(p, "*") ? NULL : parse_expression(p);
    node_add(p, item, value);
    if (value && !(looking_at(p, ". *") && accept_phrase(p, ". *"))) {
        item->kind = AST_SELECT_ITEM;
        node_add(p, item, parse_alias(p));
        return node_end(p, item);
    }
    node_add(p, item, value && accept_phrase(p, "AS") ? parse_bracketed_list(p, parse_identifier) : NULL);
    node_add(p, item, parse_excluded(p));
    return node_end(p, item);
}

// The last may have a comma after it.
static const Ast *parse_select_items(Parser *p) {
    Ast *items = node_begin(p, AST_LIST, p->next);
    do
        node_add(p, items, parse_select_item(p));
    while (accept_phrase(p, ",") && (looking_at(p, "*") || starts_expression(p, p->next)));
    return node_end(p, items);
}

// One expression, or any number in brackets.
static const Ast *parse_grouping_set(Parser *p) {
    const Token *first = p->next;
    Ast *set = node_begin(p, AST_LIST, first);
    if (starts_with(first, "( )") && accept_phrase(p, "( )"))
        return node_end(p, set);
    const Ast *key = parse_expression(p);
    if (key->kind == AST_ROW && key->source.data == first->text.data && starts_with(first, "("))
        set->children = key->children;
    else
        node_add(p, set, key);
    return node_end(p, set);
}

// GROUP BY (a, b), (), c is GROUP BY a, b, c.
static const Ast *parse_group_by(Parser *p) {
    Ast *keys = node_begin(p, AST_LIST, p->next);
    keys->flags = accept_distinct(p) ? AST_DISTINCT : 0;
    do {
        Ast *sets = node_begin(p, AST_LIST, p->next);
        sets->kind = accept_phrase(p, "ROLLUP")                                            ? AST_ROLLUP
                     : accept_phrase(p, "CUBE")                                            ? AST_CUBE
                     : looking_at(p, "GROUPING SETS") && accept_phrase(p, "GROUPING SETS") ? AST_GROUPING_SETS
                                                                                           : AST_LIST;
        if (sets->kind == AST_LIST) {
            FOR_EACH (key, parse_grouping_set(p)->children)
                node_add(p, keys, key);
            continue;
        }
        expect(p, "(");
        if (sets->kind == AST_GROUPING_SETS || !looking_at(p, ")"))
            add_list(p, sets, parse_grouping_set);
        expect(p, ")");
        node_add(p, keys, node_end(p, sets));
    } while (accept_phrase(p, ","));
    return node_end(p, keys);
}

// FROM t alone is SELECT * FROM t.
static const Ast *implied_star(Parser *p) {
    Ast *star = node_begin(p, AST_STAR, p->next), *items = node_begin(p, AST_LIST, p->next);
    while (star->children.count < 3)
        node_add(p, star, NULL);
    ast_seal(star);
    node_add(p, items, star);
    ast_seal(items);
    return items;
}

static const Ast *parse_select(Parser *p, const Token *first) {
    Ast *select = node_begin(p, AST_SELECT, first);
    bool has_items = p->next != first;
    select->flags = has_items && accept_distinct(p) ? AST_DISTINCT : 0;
    node_add(p, select, has_items ? parse_select_items(p) : implied_star(p));
    node_add(p, select, parse_after(p, "FROM", parse_from));
    node_add(p, select, parse_after(p, "WHERE", parse_expression));
    node_add(p, select, parse_after(p, "GROUP BY", parse_group_by));
    node_add(p, select, parse_after(p, "HAVING", parse_expression));
    const Ast *qualify = looking_at(p, "QUALIFY") ? parse_after(p, "QUALIFY", parse_expression) : NULL;
    node_add(p, select, parse_window_clause(p));
    node_add(p, select,
             qualify || !looking_at(p, "QUALIFY") ? qualify : parse_after(p, "QUALIFY", parse_expression));
    return node_end(p, select);
}

static Rule parse_query_without_with;

static const Ast *parse_query_primary(Parser *p) {
    const Token *first = p->next;
    if (looking_at(p, "FROM") || accept_phrase(p, "SELECT"))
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

static const char *const row_words[] = {"ROW", "ROWS", NULL};

static const Ast *parse_offset(Parser *p) {
    const Ast *count = parse_row_count(p, "OFFSET", 0);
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
        limit->value = parse_row_count(p, fetch ? "FETCH FIRST" : "LIMIT", fetch)->value;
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
    query->flags = with && starts_with(first, "WITH RECURSIVE") ? AST_RECURSIVE : 0;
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
    if (looking_at(p, "WITH FUNCTION") && is_identifier(p->next + 2))
        unsupported(p, first->position, "WITH FUNCTION");
    bool has_with = accept_phrase(p, "WITH RECURSIVE") || accept_phrase(p, "WITH");
    return finish_query(p, first, has_with ? parse_list(p, parse_with_query) : NULL);
}

const Ast *parse_query(Parser *p) { return parse_nested(p, parse_whole_query); }
