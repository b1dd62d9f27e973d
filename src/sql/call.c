// sql/call.c: function calls, and the expressions that start with a keyword.
#include "sql/grammar.h"

Ast *call_begin(Parser *p, const char *name, const Token *first) {
    Ast *call = node_begin(p, AST_CALL, first);
    call->name = name;
    while (call->children.count < AST_CALL_ARGUMENTS)
        node_add(p, call, NULL);
    return call;
}

// Written as calls, but with their own rules of evaluation or typing.
static const struct CallForm {
    const char *name;
    AstKind kind;
    uint32_t least, most;
    const char *arity;
} call_forms[] = {
    {"if", AST_IF, 2, 3, "two or three arguments"},
    {"nullif", AST_NULLIF, 2, 2, "exactly two arguments"},
    {"coalesce", AST_COALESCE, 2, UINT32_MAX, "at least two arguments"},
    {"try", AST_TRY, 1, 1, "exactly one argument"},
    {"format", AST_CALL, 2, UINT32_MAX, "at least two arguments"},
};

static void apply_call_form(Parser *p, Ast *call, const struct CallForm *form) {
    AstList arguments = ast_children_from(call, AST_CALL_ARGUMENTS);
    if (arguments.count < form->least || arguments.count > form->most)
        parser_fail(p, call->position, ERR_SYNTAX_ERROR, "The '%s' function must have %s", form->name,
                    form->arity);
    if (call->flags || ast_child(call, AST_CALL_FILTER) || ast_child(call, AST_CALL_ORDER) ||
        ast_child(call, AST_CALL_OVER))
        parser_fail(p, call->position, ERR_SYNTAX_ERROR,
                    "DISTINCT, ORDER BY, FILTER and OVER are not valid for the '%s' function", form->name);
    if (form->kind == AST_CALL)
        return;
    call->kind = form->kind;
    call->children = (AstList){0};
    FOR_EACH (argument, arguments)
        node_add(p, call, argument);
    if (form->kind == AST_IF && arguments.count == 2)
        node_add(p, call, NULL);
}

static void parse_filter(Parser *p, Ast *call) {
    if (looking_at(p, "FILTER (")) {
        expect(p, "FILTER ( WHERE");
        node_set(p, call, AST_CALL_FILTER, parse_expression(p));
        expect(p, ")");
    }
}

const Ast *parse_call(Parser *p, const Ast *name, const Token *first) {
    Ast *call = call_begin(p, ast_dotted_name(p->arena, name), first);
    if (strpbrk(call->name, "$:")) // the engine's own, which trust the analyzer for their arguments
        parser_fail(p, call->position, ERR_FUNCTION_NOT_FOUND, "Function '%s' not registered", call->name);
    expect(p, "(");
    const Ast *star = parse_variable_star(p);
    if (star) {
        node_add(p, call, star);
    } else if (!accept_phrase(p, "*")) {
        if (!looking_at(p, ")") && !looking_at(p, "ORDER")) {
            call->flags = accept_distinct(p) ? AST_DISTINCT : 0;
            add_list(p, call, parse_expression);
        }
        node_set(p, call, AST_CALL_ORDER, parse_order_by(p));
    }
    expect(p, ")");
    parse_filter(p, call);
    if (looking_at(p, "IGNORE NULLS") || looking_at(p, "RESPECT NULLS")) {
        call->flags |= starts_with(advance(p), "IGNORE") ? AST_IGNORE_NULLS : AST_RESPECT_NULLS;
        advance(p);
        if (!looking_at(p, "OVER"))
            expect(p, "OVER");
    }
    node_set(p, call, AST_CALL_OVER, parse_over(p));
    for (size_t i = 0; i < COUNT_OF(call_forms); i++)
        if (strcmp(call->name, call_forms[i].name) == 0)
            apply_call_form(p, call, &call_forms[i]);
    return node_end(p, call);
}

// Whether the word is directly inside the bracket. Nested brackets are skipped, so no token is seen twice.
static bool bracket_has(const Parser *p, const Token *open, const char *word) {
    const Token *close = skip_brackets(p, open) - 1;
    for (const Token *token = open + 1; token < close; token = skip_brackets(p, token))
        if (starts_with(token, word) && !starts_with(token - 1, "DISTINCT"))
            return true;
    return false;
}

// Each form's rule starts after its keyword, and fills in a node that already has the keyword as its name.

static void parse_boolean(Parser *p UNUSED, Ast *node) { node->value = strcmp(node->name, "true") == 0; }

static void parse_current_time(Parser *p, Ast *node) {
    node->value = -1;
    if (strcmp(node->name, "current_date") != 0 && looking_at(p, "("))
        node->value = parse_bracketed(p, parse_unsigned)->value;
}

static void parse_exists(Parser *p, Ast *node) { node_add(p, node, parse_bracketed(p, parse_query)); }

static void parse_case(Parser *p, Ast *node) {
    node_add(p, node, looking_at(p, "WHEN") ? NULL : parse_expression(p));
    node_add(p, node, NULL);
    do {
        Ast *when = node_begin(p, AST_WHEN, p->next);
        expect(p, "WHEN");
        node_add(p, when, parse_expression(p));
        expect(p, "THEN");
        node_add(p, when, parse_expression(p));
        node_add(p, node, node_end(p, when));
        note_expected(p, "WHEN");
    } while (looking_at(p, "WHEN"));
    node_set(p, node, AST_CASE_ELSE, parse_after(p, "ELSE", parse_expression));
    expect(p, "END");
}

static void parse_cast(Parser *p, Ast *node) {
    node->flags = strcmp(node->name, "try_cast") == 0 ? AST_SAFE : 0;
    expect(p, "(");
    node_add(p, node, parse_expression(p));
    expect(p, "AS");
    node_add(p, node, parse_type(p));
    expect(p, ")");
}

static void parse_extract(Parser *p, Ast *call) {
    static const char *const fields[][2] = {
        {"year"},
        {"quarter"},
        {"month"},
        {"week"},
        {"day", "day_of_month"},
        {"day_of_week", "dow"},
        {"day_of_year", "doy"},
        {"year_of_week", "yow"},
        {"hour"},
        {"minute"},
        {"second"},
        {"timezone_hour"},
        {"timezone_minute"},
    };
    expect(p, "(");
    const Ast *field = parse_identifier(p);
    expect(p, "FROM");
    node_add(p, call, parse_value(p));
    expect(p, ")");
    call->flags = AST_OPERATOR;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(field->name, fields[i][0]) == 0 ||
            (fields[i][1] && strcmp(field->name, fields[i][1]) == 0)) {
            call->name = fields[i][0];
            return;
        }
    }
    parser_fail(p, call->position, ERR_SYNTAX_ERROR, "Invalid EXTRACT field: %s", field->text);
}

static void parse_position(Parser *p, Ast *call) {
    call->name = "strpos";
    expect(p, "(");
    const Ast *needle = parse_value(p);
    expect(p, "IN");
    node_add(p, call, parse_value(p));
    node_add(p, call, needle);
    expect(p, ")");
}

static void parse_substring(Parser *p, Ast *call) {
    call->name = "substr";
    expect(p, "(");
    node_add(p, call, parse_value(p));
    expect(p, "FROM");
    node_add(p, call, parse_value(p));
    if (accept_phrase(p, "FOR"))
        node_add(p, call, parse_value(p));
    expect(p, ")");
}

static void parse_trim(Parser *p, Ast *call) {
    bool has_from = bracket_has(p, p->next, "FROM");
    expect(p, "(");
    const Ast *characters = NULL;
    if (has_from) {
        bool leading = accept_phrase(p, "LEADING"), trailing = !leading && accept_phrase(p, "TRAILING");
        bool has_side = leading || trailing || accept_phrase(p, "BOTH");
        call->name = leading ? "ltrim" : trailing ? "rtrim" : "trim";
        characters = has_side && looking_at(p, "FROM") ? NULL : parse_value(p);
        expect(p, "FROM");
    }
    node_add(p, call, parse_value(p));
    if (!has_from)
        characters = parse_after(p, ",", parse_value);
    if (characters)
        node_add(p, call, characters);
    expect(p, ")");
}

static void parse_normalize(Parser *p, Ast *call) {
    static const char *const forms[] = {"NFC", "NFD", "NFKC", "NFKD", NULL};
    expect(p, "(");
    node_add(p, call, parse_value(p));
    Ast *form = node_begin(p, AST_STRING, p->next);
    char *name = text_to_string(p->arena, text_of(accept_phrase(p, ",") ? expect_one_of(p, forms) : "nfc"));
    for (form->text = name; name[form->text_size]; form->text_size++)
        name[form->text_size] = ascii_upper(name[form->text_size]);
    expect(p, ")");
    node_add(p, call, node_end(p, form));
}

static void parse_grouping(Parser *p, Ast *node) {
    expect(p, "(");
    if (!looking_at(p, ")"))
        add_list(p, node, parse_name);
    expect(p, ")");
}

// What a clause that was left out stands for.
static const Ast *implied(Parser *p, AstKind kind, const char *text, bool value) {
    Ast *node = node_begin(p, kind, p->next - 1);
    node->text = text;
    node->text_size = text ? strlen(text) : 0;
    node->value = value;
    return node_end(p, node);
}

// The arguments are the value, the separator, whether an overflow fails, its filler, and whether it is
// counted.
static void parse_listagg(Parser *p, Ast *call) {
    expect(p, "(");
    call->flags = accept_distinct(p) ? AST_DISTINCT : 0;
    node_add(p, call, parse_expression(p));
    node_add(p, call, accept_phrase(p, ",") ? parse_string(p) : implied(p, AST_STRING, "", false));
    bool truncates = !accept_phrase(p, "ON OVERFLOW ERROR") && accept_phrase(p, "ON OVERFLOW TRUNCATE");
    node_add(p, call, implied(p, AST_BOOLEAN, NULL, !truncates));
    node_add(p, call,
             truncates && is_string(p->next) ? parse_string(p) : implied(p, AST_STRING, "...", false));
    bool counts = truncates && accept_phrase(p, "WITH COUNT");
    if (truncates && !counts)
        expect(p, "WITHOUT COUNT");
    node_add(p, call, implied(p, AST_BOOLEAN, NULL, counts));
    expect(p, ") WITHIN GROUP (");
    if (!looking_at(p, "ORDER BY"))
        expect(p, "ORDER BY");
    node_set(p, call, AST_CALL_ORDER, parse_order_by(p));
    expect(p, ")");
    parse_filter(p, call);
}

static const struct Form {
    const char *start; // a keyword, with the bracket that must follow if it is not reserved
    AstKind kind;
    void (*rule)(Parser *p, Ast *node);
    const char *inner_word; // without this in its brackets, it is an ordinary call
} forms[] = {
    {"NULL", AST_NULL, NULL, NULL},
    {"TRUE", AST_BOOLEAN, parse_boolean, NULL},
    {"FALSE", AST_BOOLEAN, parse_boolean, NULL},
    {"CASE", AST_CASE, parse_case, NULL},
    {"CAST", AST_CAST, parse_cast, NULL},
    {"TRY_CAST (", AST_CAST, parse_cast, NULL},
    {"EXISTS", AST_EXISTS, parse_exists, NULL},
    {"EXTRACT", AST_CALL, parse_extract, NULL},
    {"POSITION (", AST_CALL, parse_position, "IN"},
    {"SUBSTRING (", AST_CALL, parse_substring, "FROM"},
    {"TRIM", AST_CALL, parse_trim, NULL},
    {"NORMALIZE", AST_CALL, parse_normalize, NULL},
    {"GROUPING", AST_GROUPING, parse_grouping, NULL},
    {"LISTAGG", AST_CALL, parse_listagg, NULL},
    {"JSON_ARRAY", AST_JSON, parse_json_function, NULL},
    {"JSON_EXISTS", AST_JSON, parse_json_function, NULL},
    {"JSON_OBJECT", AST_JSON, parse_json_function, NULL},
    {"JSON_QUERY", AST_JSON, parse_json_function, NULL},
    {"JSON_VALUE", AST_JSON, parse_json_function, NULL},
    {"CURRENT_DATE", AST_CURRENT_TIME, parse_current_time, NULL},
    {"CURRENT_TIME", AST_CURRENT_TIME, parse_current_time, NULL},
    {"CURRENT_TIMESTAMP", AST_CURRENT_TIME, parse_current_time, NULL},
    {"LOCALTIME", AST_CURRENT_TIME, parse_current_time, NULL},
    {"LOCALTIMESTAMP", AST_CURRENT_TIME, parse_current_time, NULL},
    {"CURRENT_USER", AST_CALL, NULL, NULL},
    {"CURRENT_CATALOG", AST_CALL, NULL, NULL},
    {"CURRENT_SCHEMA", AST_CALL, NULL, NULL},
    {"CURRENT_PATH", AST_CALL, NULL, NULL},
};

const Ast *parse_special_form(Parser *p) {
    if (p->next->kind != TOKEN_RESERVED && !starts_with(p->next + 1, "("))
        return NULL;
    for (const struct Form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (!looking_at(p, form->start) ||
            (form->inner_word && !bracket_has(p, p->next + 1, form->inner_word)))
            continue;
        const Token *keyword = advance(p);
        Ast *node =
            form->kind == AST_CALL ? call_begin(p, NULL, keyword) : node_begin(p, form->kind, keyword);
        node->name = name_lower(p->arena, keyword->text);
        if (form->rule)
            form->rule(p, node);
        return node_end(p, node);
    }
    return NULL;
}
