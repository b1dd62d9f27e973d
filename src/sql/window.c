// sql/window.c: OVER and the WINDOW clause.
#include "sql/grammar.h"

static const char *const frame_units[] = {"ROWS", "RANGE", "GROUPS", NULL};

static const Ast *parse_bound(Parser *p) {
    static const char *const sides[] = {"PRECEDING", "FOLLOWING", NULL};
    Ast *bound = node_begin(p, AST_BOUND, p->next);
    bool current = looking_at(p, "CURRENT ROW"),
         unbounded = looking_at(p, "UNBOUNDED PRECEDING") || looking_at(p, "UNBOUNDED FOLLOWING");
    if (current || unbounded)
        expect(p, current ? "CURRENT ROW" : "UNBOUNDED");
    node_add(p, bound, current || unbounded ? NULL : parse_expression(p));
    bound->name = current ? "current" : expect_one_of(p, sides);
    return node_end(p, bound);
}

static const Ast *parse_frame(Parser *p) {
    const Token *first = p->next;
    Ast *frame = node_begin(p, AST_FRAME, first);
    const Ast *measures = parse_measures(p);
    TRY(frame->name = (measures ? expect_one_of : accept_one_of)(p, frame_units));
    bool between = accept_phrase(p, "BETWEEN");
    node_add(p, frame, parse_bound(p));
    if (between)
        expect(p, "AND");
    node_add(p, frame, between ? parse_bound(p) : NULL);
    node_add(p, frame, parse_frame_pattern(p, first, measures));
    return node_end(p, frame);
}

static bool at_base_window(const Parser *p) {
    bool starts_frame = looking_at(p, "MEASURES");
    for (const char *const *unit = frame_units; *unit; unit++)
        starts_frame |= looking_at(p, *unit);
    if (starts_frame)
        return starts_with(p->next + 1, ")") || starts_with(p->next + 1, "ORDER");
    return is_identifier(p->next) && !looking_at(p, "PARTITION BY");
}

static const Ast *parse_window(Parser *p) {
    Ast *window = node_begin(p, AST_WINDOW, p->next);
    expect(p, "(");
    node_add(p, window, at_base_window(p) ? parse_identifier(p) : NULL);
    node_add(p, window, accept_phrase(p, "PARTITION BY") ? parse_list(p, parse_expression) : NULL);
    node_add(p, window, parse_order_by(p));
    node_add(p, window, parse_frame(p));
    expect(p, ")");
    return node_end(p, window);
}

const Ast *parse_over(Parser *p) {
    if (looking_at(p, "OVER (") && accept_phrase(p, "OVER"))
        return parse_window(p);
    TRY(looking_at(p, "OVER") && is_identifier(p->next + 1) && !starts_clause(p, p->next + 1));
    advance(p);
    Ast *window = node_begin(p, AST_WINDOW, p->next);
    window->flags = AST_BY_NAME;
    node_add(p, window, parse_identifier(p));
    while (window->children.count <= AST_WINDOW_FRAME)
        node_add(p, window, NULL);
    return node_end(p, window);
}

static const Ast *parse_named_window(Parser *p) {
    Ast *named = node_begin(p, AST_NAMED_WINDOW, p->next);
    node_add(p, named, parse_identifier(p));
    expect(p, "AS");
    node_add(p, named, parse_window(p));
    return node_end(p, named);
}

const Ast *parse_window_clause(Parser *p) {
    return accept_phrase(p, "WINDOW") ? parse_list(p, parse_named_window) : NULL;
}
