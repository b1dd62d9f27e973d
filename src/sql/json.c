// sql/json.c: the SQL/JSON functions and their clauses.
#include "sql/json.h"
#include "sql/grammar.h"

// `child` may be NULL.
static const Ast *clause(Parser *p, const Token *first, const char *name, const Ast *child) {
    Ast *node = node_begin(p, AST_JSON_CLAUSE, first);
    node->name = name;
    if (child)
        node_add(p, node, child);
    return node_end(p, node);
}

static const char *parse_format(Parser *p) {
    static const char *const encodings[] = {"UTF8", "UTF16", "UTF32", NULL};
    if (!accept_phrase(p, "FORMAT JSON"))
        return NULL;
    return accept_phrase(p, "ENCODING") ? expect_one_of(p, encodings) : "json";
}

// Its label is yet to be added.
static Ast *begin_operand(Parser *p) {
    Ast *operand = node_begin(p, AST_JSON_CLAUSE, p->next);
    node_add(p, operand, parse_expression(p));
    operand->name = parse_format(p);
    return operand;
}

static const Ast *end_operand(Parser *p, Ast *operand, const Ast *label) {
    node_add(p, operand, label);
    return node_end(p, operand);
}

static const Ast *parse_operand(Parser *p) { return end_operand(p, begin_operand(p), NULL); }

// A path tells cases apart, and a name without quotes is in upper case there.
static const Ast *parse_parameter(Parser *p) {
    Ast *operand = begin_operand(p);
    expect(p, "AS");
    Ast *label = node_begin(p, AST_STRING, p->next);
    const Ast *identifier = parse_identifier(p);
    char *name = text_to_string(p->arena, text_of(p->failed ? "" : identifier->text));
    for (label->text = name; name[label->text_size]; label->text_size++)
        if (label->source.data[0] != '"')
            name[label->text_size] = ascii_upper(name[label->text_size]);
    return end_operand(p, operand, node_end(p, label));
}

// KEY may be a column too.
static const Ast *parse_member(Parser *p) {
    bool has_keyword = looking_at(p, "KEY") && starts_expression(p, p->next + 1) &&
                       (!looking_at(p, "KEY VALUE") || looking_at(p, "KEY VALUE VALUE"));
    if (has_keyword)
        advance(p);
    const Ast *key = parse_expression(p);
    if (has_keyword || !accept_phrase(p, ":"))
        expect(p, "VALUE");
    return end_operand(p, begin_operand(p), key);
}

static const Ast *parse_returning(Parser *p, bool takes_format) {
    const Token *first = p->next;
    const Ast *type = parse_after(p, "RETURNING", parse_type);
    return type ? clause(p, first, takes_format ? parse_format(p) : NULL, type) : NULL;
}

static const Ast *parse_wrapper(Parser *p) {
    static const char *const kinds[] = {"CONDITIONAL", "UNCONDITIONAL", NULL};
    const Token *first = p->next;
    bool wraps = accept_phrase(p, "WITH");
    if (!wraps && !accept_phrase(p, "WITHOUT"))
        return NULL;
    const char *kind = wraps ? accept_one_of(p, kinds) : NULL;
    accept_phrase(p, "ARRAY");
    expect(p, "WRAPPER");
    return wraps ? clause(p, first, kind ? kind : "unconditional", NULL) : NULL;
}

// One of the words, and then the phrase.
static const Ast *parse_choice(Parser *p, const char *const *words, const char *phrase) {
    const Token *first = p->next;
    const char *word = accept_one_of(p, words);
    if (word)
        expect(p, phrase);
    return word ? clause(p, first, word, NULL) : NULL;
}

static const Ast *parse_behavior(Parser *p, bool is_value) {
    static const char *const plain[] = {"ERROR", "NULL", NULL}, *const empty[] = {"ARRAY", "OBJECT", NULL};
    const Token *first = p->next;
    if (is_value && accept_phrase(p, "DEFAULT"))
        return clause(p, first, "default", parse_expression(p));
    const char *word =
        !is_value && accept_phrase(p, "EMPTY") ? expect_one_of(p, empty) : accept_one_of(p, plain);
    return word ? clause(p, first, word, NULL) : NULL;
}

static void parse_behaviors(Parser *p, Ast *node, bool is_value) {
    const Ast *behavior = parse_behavior(p, is_value);
    if (behavior && accept_phrase(p, "ON EMPTY")) {
        node_set(p, node, AST_JSON_ON_EMPTY, behavior);
        behavior = parse_behavior(p, is_value);
    }
    if (behavior)
        expect(p, "ON ERROR");
    node_set(p, node, AST_JSON_ON_ERROR, behavior);
}

static void parse_path_function(Parser *p, Ast *node) {
    static const char *const truths[] = {"TRUE", "FALSE", "UNKNOWN", "ERROR", NULL};
    static const char *const quotes[] = {"KEEP", "OMIT", NULL};
    node_add(p, node, parse_operand(p));
    expect(p, ",");
    node_set(p, node, AST_JSON_PATH, parse_string(p));
    if (accept_phrase(p, "AS"))
        parser_fail(p, p->next->position, ERR_INVALID_PATH, "A JSON path has a name only in JSON_TABLE");
    if (accept_phrase(p, "PASSING"))
        add_list(p, node, parse_parameter);
    if (strcmp(node->name, "json_exists") == 0) {
        node_set(p, node, AST_JSON_ON_ERROR, parse_choice(p, truths, "ON ERROR"));
        return;
    }
    bool is_value = strcmp(node->name, "json_value") == 0;
    node_set(p, node, AST_JSON_RETURNING, parse_returning(p, !is_value));
    if (!is_value) {
        node_set(p, node, AST_JSON_WRAPPER, parse_wrapper(p));
        node_set(p, node, AST_JSON_QUOTES, parse_choice(p, quotes, "QUOTES"));
        if (ast_child(node, AST_JSON_QUOTES))
            accept_phrase(p, "ON SCALAR STRING");
    }
    parse_behaviors(p, node, is_value);
}

static void parse_constructor(Parser *p, Ast *node, bool is_object) {
    static const char *const on_null[] = {"NULL", "ABSENT", NULL};
    bool only_returns = looking_at(p, "RETURNING") && is_identifier(p->next + 1) &&
                        !looking_at(p, "RETURNING VALUE") && !looking_at(p, "RETURNING FORMAT");
    if (!looking_at(p, ")") && !only_returns) {
        add_list(p, node, is_object ? parse_member : parse_operand);
        node_set(p, node, AST_JSON_ON_NULL, parse_choice(p, on_null, "ON NULL"));
        const Token *first = p->next;
        bool is_unique = is_object && accept_phrase(p, "WITH UNIQUE");
        if (is_unique || (is_object && accept_phrase(p, "WITHOUT UNIQUE")))
            accept_phrase(p, "KEYS");
        node_set(p, node, AST_JSON_KEYS, is_unique ? clause(p, first, "unique", NULL) : NULL);
    }
    node_set(p, node, AST_JSON_RETURNING, parse_returning(p, true));
}

void parse_json_function(Parser *p, Ast *node) {
    while (node->children.count < AST_JSON_OPERANDS)
        node_add(p, node, NULL);
    expect(p, "(");
    bool is_object = strcmp(node->name, "json_object") == 0;
    if (is_object || strcmp(node->name, "json_array") == 0)
        parse_constructor(p, node, is_object);
    else
        parse_path_function(p, node);
    expect(p, ")");
}
