// sql/pattern.c: row patterns: MATCH_RECOGNIZE, its clauses in a window frame, and the expressions of both.
#include "sql/grammar.h"

static Rule parse_pattern;

static Ast *pattern_begin(Parser *p, PatternForm form, const Token *first) {
    Ast *node = node_begin(p, AST_PATTERN, first);
    node->value = form;
    return node;
}

static bool starts_primary(const Parser *p) {
    return is_identifier(p->next) || looking_at(p, "(") || looking_at(p, "^") || looking_at(p, "$") ||
           looking_at(p, "{ -");
}

static const Ast *parse_primary(Parser *p) {
    Ast *node = pattern_begin(p, AST_PATTERN_SEQUENCE, p->next);
    if (accept_phrase(p, "^")) {
        node->value = AST_PATTERN_START;
    } else if (accept_phrase(p, "$")) {
        node->value = AST_PATTERN_END;
    } else if (accept_phrase(p, "{ -")) {
        node->value = AST_PATTERN_EXCLUDED;
        node_add(p, node, parse_pattern(p));
        expect(p, "- }");
    } else if (!looking_at(p, "PERMUTE ( )") && accept_phrase(p, "PERMUTE (")) {
        node->value = AST_PATTERN_PERMUTE;
        add_list(p, node, parse_pattern);
        expect(p, ")");
    } else if (!accept_phrase(p, "( )")) {
        return looking_at(p, "(") ? parse_bracketed(p, parse_pattern) : parse_identifier(p);
    }
    return node_end(p, node);
}

static const Ast *parse_count(Parser *p) { return p->next->kind == TOKEN_INTEGER ? parse_unsigned(p) : NULL; }

// The 1 of a + or a ?.
static const Ast *implied_one(Parser *p) {
    Ast *one = node_begin(p, AST_INTEGER, p->next - 1);
    one->value = 1;
    return node_end(p, one);
}

static const Ast *parse_repeat(Parser *p) {
    const Token *first = p->next;
    const Ast *body = parse_primary(p), *least = NULL, *most = NULL;
    if (accept_phrase(p, "+")) {
        least = implied_one(p);
    } else if (accept_phrase(p, "?")) {
        most = implied_one(p);
    } else if (!looking_at(p, "{ -") && accept_phrase(p, "{")) {
        least = looking_at(p, ",") ? NULL : parse_unsigned(p);
        most = accept_phrase(p, ",") ? parse_count(p) : least;
        expect(p, "}");
    } else if (!accept_phrase(p, "*")) {
        return body;
    }
    Ast *node = pattern_begin(p, accept_phrase(p, "?") ? AST_PATTERN_RELUCTANT : AST_PATTERN_GREEDY, first);
    node_add(p, node, body);
    node_add(p, node, least);
    node_add(p, node, most);
    return node_end(p, node);
}

static const Ast *parse_sequence(Parser *p) {
    Ast *node = pattern_begin(p, AST_PATTERN_SEQUENCE, p->next);
    do
        node_add(p, node, parse_repeat(p));
    while (starts_primary(p));
    return node->children.count == 1 ? ast_child(node, 0) : node_end(p, node);
}

static const Ast *parse_choice(Parser *p) {
    Ast *node = pattern_begin(p, AST_PATTERN_CHOICE, p->next);
    do
        node_add(p, node, parse_sequence(p));
    while (accept_phrase(p, "|"));
    return node->children.count == 1 ? ast_child(node, 0) : node_end(p, node);
}

static const Ast *parse_pattern(Parser *p) { return parse_nested(p, parse_choice); }

static const Ast *parse_measure(Parser *p) {
    Ast *item = node_begin(p, AST_PATTERN_ITEM, p->next);
    const Ast *value = parse_expression(p);
    expect(p, "AS");
    node_add(p, item, parse_identifier(p));
    node_add(p, item, value);
    return node_end(p, item);
}

static const Ast *parse_subset(Parser *p) {
    Ast *item = node_begin(p, AST_PATTERN_ITEM, p->next);
    node_add(p, item, parse_identifier(p));
    expect(p, "=");
    node_add(p, item, parse_bracketed_list(p, parse_identifier));
    return node_end(p, item);
}

static const Ast *parse_definition(Parser *p) {
    Ast *item = node_begin(p, AST_PATTERN_ITEM, p->next);
    node_add(p, item, parse_identifier(p));
    expect(p, "AS");
    node_add(p, item, parse_expression(p));
    return node_end(p, item);
}

// FIRST and LAST may be variables themselves.
static const Ast *parse_skip(Parser *p) {
    Ast *skip = node_begin(p, AST_PATTERN_OPTION, p->next);
    if (accept_phrase(p, "PAST LAST ROW")) {
        skip->name = "past";
    } else if (accept_phrase(p, "TO NEXT ROW")) {
        skip->name = "next";
    } else {
        expect(p, "TO");
        bool has_side = is_identifier(p->next + 1) && !starts_with(p->next + 1, "PATTERN (");
        skip->name = has_side && accept_phrase(p, "FIRST") ? "first" : "last";
        if (has_side && skip->name[0] == 'l' && looking_at(p, "LAST"))
            advance(p);
        node_add(p, skip, parse_identifier(p));
    }
    return node_end(p, skip);
}

static const Ast *parse_search_mode(Parser *p) {
    static const char *const modes[] = {"INITIAL", "SEEK", NULL};
    Ast *mode = node_begin(p, AST_PATTERN_OPTION, p->next);
    TRY(mode->name = accept_one_of(p, modes));
    return node_end(p, mode);
}

const Ast *parse_measures(Parser *p) {
    return accept_phrase(p, "MEASURES") ? parse_list(p, parse_measure) : NULL;
}

// If the clauses are `required`, PATTERN and DEFINE must be among them.
static const Ast *parse_clauses(Parser *p, const Token *first, const Ast *measures, bool required) {
    Ast *clauses = node_begin(p, AST_PATTERN_CLAUSES, first);
    const Token *start = p->next;
    node_add(p, clauses, measures);
    node_add(p, clauses, parse_after(p, "AFTER MATCH SKIP", parse_skip));
    node_add(p, clauses, parse_search_mode(p));
    const Ast *pattern = accept_phrase(p, "PATTERN") ? parse_bracketed(p, parse_pattern) : NULL;
    if (required && !pattern)
        fail_mismatch(p);
    node_add(p, clauses, pattern);
    node_add(p, clauses, accept_phrase(p, "SUBSET") ? parse_list(p, parse_subset) : NULL);
    node_add(p, clauses, accept_phrase(p, "DEFINE") ? parse_list(p, parse_definition) : NULL);
    if (required && !ast_last_child(clauses))
        fail_mismatch(p);
    return required || measures || p->next > start ? node_end(p, clauses) : NULL;
}

const Ast *parse_frame_pattern(Parser *p, const Token *first, const Ast *measures) {
    return parse_clauses(p, first, measures, false);
}

static const char *parse_rows_per_match(Parser *p) {
    if (accept_phrase(p, "ONE ROW PER MATCH") || !accept_phrase(p, "ALL ROWS PER MATCH"))
        return "one";
    if (accept_phrase(p, "SHOW EMPTY MATCHES"))
        return "all";
    return accept_phrase(p, "OMIT EMPTY MATCHES")    ? "omit"
           : accept_phrase(p, "WITH UNMATCHED ROWS") ? "unmatched"
                                                     : "all";
}

const Ast *parse_match_recognize(Parser *p, const Token *first, const Ast *input) {
    Ast *node = node_begin(p, AST_MATCH_RECOGNIZE, first);
    expect(p, "(");
    node_add(p, node, input);
    node_add(p, node, accept_phrase(p, "PARTITION BY") ? parse_list(p, parse_expression) : NULL);
    node_add(p, node, parse_order_by(p));
    const Token *clauses = p->next;
    const Ast *measures = parse_measures(p);
    node->name = parse_rows_per_match(p);
    node_add(p, node, parse_clauses(p, clauses, measures, true));
    expect(p, ")");
    return node_end(p, node);
}

// Either word may also be a column, which one of a few clauses follows.
static bool at_processing_mode(const Parser *p) {
    static const char *const followers[] = {"OVER", "ILIKE", "MEASURES", "PATTERN",
                                            "ROWS", "RANGE", "GROUPS"};
    const Token *name = p->next + 1;
    TRY(is_identifier(name) && starts_with(name + 1, "(") &&
        (looking_at(p, "RUNNING") || looking_at(p, "FINAL")) && !starts_clause(p, name));
    for (size_t i = 0; i < COUNT_OF(followers); i++)
        TRY(!starts_with(name, followers[i]));
    return true;
}

const Ast *parse_name_or_call(Parser *p) {
    const Token *first = p->next;
    if (at_processing_mode(p)) {
        Ast *mode = node_begin(p, AST_PROCESSING_MODE, first);
        mode->name = starts_with(advance(p), "FINAL") ? "FINAL" : "RUNNING";
        node_add(p, mode, parse_call(p, parse_name(p), first + 1));
        return node_end(p, mode);
    }
    const Ast *name = parse_name(p);
    if (looking_at(p, "("))
        return parse_call(p, name, first);
    const Ast *window = name->children.count == 1 ? parse_over(p) : NULL;
    if (!window)
        return name;
    Ast *measure = node_begin(p, AST_MEASURE, first);
    node_add(p, measure, ast_child(name, 0));
    node_add(p, measure, window);
    return node_end(p, measure);
}

const Ast *parse_variable_star(Parser *p) {
    TRY(is_identifier(p->next) && starts_with(p->next + 1, ". *"));
    Ast *star = node_begin(p, AST_VARIABLE_STAR, p->next);
    node_add(p, star, parse_identifier(p));
    expect(p, ". *");
    return node_end(p, star);
}
