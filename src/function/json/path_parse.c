// function/json/path_parse.c: from the text of a path to its tree, with the types that the path settles.
//
// Predicates and values share one grammar, since a bracket may open either; each operator checks what it got.
#include "function/json/path.h"

#include "base/scanner.h"
#include "base/utf8.h"
#include "function/function.h"
#include "type/number_text.h"

typedef struct PathParser {
    Arena *arena;
    Error *err;
    Text text, parameters;
    Scanner in;
    uint32_t nesting;
} PathParser;

typedef PathNode *PathRule(PathParser *p);

static int peek(PathParser *p) {
    while (!scan_done(&p->in) && memchr(" \t\r\n", *p->in.at, 4))
        p->in.at++;
    return scan_peek(&p->in);
}

static void *fail_syntax(PathParser *p, const char *expected) {
    enum { SHOWN_CHARACTERS = 30 };
    Text shown = peek(p) < 0 ? text_of("<EOF>") : utf8_prefix(scan_rest(&p->in), SHOWN_CHARACTERS);
    return fail_null(p->err, ERR_SYNTAX_ERROR,
                     "mismatched input '%.*s' at character %zu of a JSON path. Expecting: %s",
                     (int)shown.size, shown.data,
                     utf8_length((Text){p->text.data, (size_t)(p->in.at - p->text.data)}) + 1, expected);
}

static void *fail_depth(PathParser *p) {
    return fail_null(p->err, ERR_SYNTAX_ERROR,
                     "statement is too large: a JSON path nests more than %d levels deep", PATH_MAX_DEPTH);
}

static bool starts_name(int byte) { return ascii_is_letter(byte) || byte == '_'; }

static Text scan_name(Scanner *in) {
    const char *start = in->at;
    while (starts_name(scan_peek(in)) || ascii_is_digit(scan_peek(in)))
        in->at++;
    return (Text){start, (size_t)(in->at - start)};
}

// A symbol, or a keyword, which is in lower case only.
static bool accept(PathParser *p, const char *token) {
    peek(p);
    Scanner ahead = p->in;
    TRY(starts_name(token[0]) ? text_equal(scan_name(&ahead), text_of(token))
                              : scan_text(&ahead, text_of(token)));
    p->in = ahead;
    return true;
}

static bool expect(PathParser *p, const char *token) {
    return accept(p, token) || fail_syntax(p, string_format(p->arena, "'%s'", token));
}

// A quote is doubled, and there are no other escapes.
static bool parse_string(PathParser *p, Text *out) {
    TRY(expect(p, "\""));
    TextBuffer value = {.arena = p->arena};
    buffer_puts(&value, "");
    while (!scan_char(&p->in, '"') || scan_peek(&p->in) == '"') {
        TRY(!scan_done(&p->in) || fail_syntax(p, "'\"'"));
        buffer_append(&value, (Text){p->in.at++, 1});
    }
    *out = (Text){arena_copy(p->arena, buffer_string(&value), value.size), value.size};
    return true;
}

static bool is_predicate(const PathNode *node) { return node->kind >= PATH_AND; }

static PathNode *leaf(PathParser *p, PathKind kind, const Type *type) {
    return arena_copy(p->arena, &(PathNode){.kind = kind, .depth = 1, .type = type}, sizeof(PathNode));
}

// The operand is NULL if its rule failed.
static PathNode *add_operand(PathParser *p, PathNode *node, PathNode *operand) {
    TRY(node && operand);
    bool takes_predicate = (node->kind >= PATH_AND && node->kind <= PATH_IS_UNKNOWN) ||
                           (node->kind == PATH_FILTER && node->operands.count == 1);
    if (is_predicate(operand) != takes_predicate)
        return fail_syntax(p, takes_predicate ? "a predicate before it" : "a value before it");
    LIST_PUSH(p->arena, &node->operands, operand);
    node->depth = MAX(node->depth, operand->depth + 1);
    return node->depth <= PATH_MAX_DEPTH ? node : fail_depth(p);
}

static PathNode *around(PathParser *p, PathKind kind, PathNode *operand) {
    return add_operand(p, leaf(p, kind, NULL), operand);
}

// Gives the node its function, and its type if those of the operands are known.
static PathNode *apply(PathParser *p, PathNode *node, const char *function) {
    TRY(node);
    node->function = function;
    const Type *types[2];
    FOR_EACH (operand, node->operands)
        if (!(types[operand_at] = operand->type))
            return node;
    if (!function && !type_is_numeric(types[0]))
        return fail_null(p->err, ERR_INVALID_PATH, "Cannot apply operator: +%s", types[0]->name);
    const Function *bound =
        function ? function_resolve(p->arena, function, types, node->operands.count, p->err) : NULL;
    if (function && !bound) {
        p->err->code = ERR_INVALID_PATH;
        return NULL;
    }
    node->type = bound ? bound->result : types[0];
    return node;
}

static PathRule parse_or, parse_sum;

static PathNode *parse_nested(PathParser *p, PathRule *rule) {
    PathNode *node = ++p->nesting <= PATH_MAX_DEPTH ? rule(p) : fail_depth(p);
    p->nesting--;
    return node;
}

static PathNode *parse_bracketed(PathParser *p) {
    PathNode *node = expect(p, "(") ? parse_nested(p, parse_or) : NULL;
    return node && expect(p, ")") ? node : NULL;
}

static bool at_number(PathParser *p) {
    peek(p);
    Scanner ahead = p->in;
    scan_char(&ahead, '.');
    return ascii_is_digit(scan_peek(&ahead));
}

static size_t scan_all_digits(Scanner *in) {
    const char *start = in->at;
    while (ascii_is_digit(scan_peek(in)))
        in->at++;
    return (size_t)(in->at - start);
}

// Its type is that of the same literal in SQL.
static PathNode *parse_number(PathParser *p, bool negative) {
    Scanner *in = &p->in;
    const char *start = in->at;
    while (scan_char(in, '0')) {
    }
    size_t whole = scan_all_digits(in);
    bool has_point = scan_char(in, '.');
    size_t scale = has_point ? scan_all_digits(in) : 0;
    Scanner exponent = *in;
    bool is_double = scan_word(&exponent, "e") && scan_sign(&exponent) && scan_all_digits(&exponent);
    *in = is_double ? exponent : *in;
    Text text = text_of(string_format(p->arena, "%s%.*s", negative ? "-" : "", (int)(in->at - start), start));
    PathNode *node = leaf(p, PATH_LITERAL, &type_double);
    int64_t integer;
    if (is_double && parse_float(text, LAYOUT_F64, &node->value.number))
        return node;
    if (!has_point && parse_integer(text, 10, &integer)) {
        node->type = integer == (int32_t)integer ? &type_integer : &type_bigint;
        node->value.integer = integer;
        return node;
    }
    if (has_point && whole + scale <= DECIMAL_MAX_PRECISION) {
        node->type = type_decimal(p->arena, (int32_t)MAX(whole + scale, 1), (int32_t)scale);
        if (parse_decimal(text, node->type, &node->value.integer))
            return node;
    }
    return fail_null(p->err, ERR_SYNTAX_ERROR, "Invalid numeric literal: %s", text.data);
}

static PathNode *parse_string_literal(PathParser *p) {
    PathNode *node = leaf(p, PATH_LITERAL, NULL);
    TRY(parse_string(p, &node->value.text));
    node->type = type_sized(p->arena, TYPE_VARCHAR, (int32_t)utf8_length(node->value.text));
    return node;
}

// After the dollar.
static PathNode *parse_variable(PathParser *p) {
    Text name = scan_name(&p->in);
    PathNode *node = leaf(p, PATH_VARIABLE, NULL);
    bool in_other_case = false;
    for (Scanner in = scanner_of(p->parameters); !scan_done(&in); in.at++, node->index++) {
        Text passed = scan_name(&in);
        if (text_equal(passed, name) && scan_peek(&in) == ',')
            return node;
        in_other_case |= passed.size == name.size && strncasecmp(passed.data, name.data, name.size) == 0;
        if (!(in.at = memchr(in.at, ',', scan_rest(&in).size)))
            break;
    }
    return fail_null(p->err, ERR_INVALID_PATH, "no value passed for parameter %.*s%s",
                     (int)MIN(name.size, 300), name.data,
                     in_other_case ? ". A name in PASSING is in upper case unless it is quoted" : "");
}

static PathNode *parse_primary(PathParser *p) {
    if (at_number(p))
        return parse_number(p, false);
    if (peek(p) == '"')
        return parse_string_literal(p);
    if (peek(p) == '(')
        return parse_bracketed(p);
    if (accept(p, "$"))
        return starts_name(scan_peek(&p->in)) ? parse_variable(p) : leaf(p, PATH_ROOT, NULL);
    if (accept(p, "@"))
        return leaf(p, PATH_CURRENT, NULL);
    if (accept(p, "last"))
        return leaf(p, PATH_LAST, &type_integer);
    if (accept(p, "null"))
        return leaf(p, PATH_LITERAL, NULL);
    PathNode *boolean = leaf(p, PATH_LITERAL, &type_boolean);
    boolean->value.integer = accept(p, "true");
    return boolean->value.integer || accept(p, "false") ? boolean : fail_syntax(p, "<value>");
}

static PathNode *with_type(PathNode *node, const Type *type) {
    if (node)
        node->type = type;
    return node;
}

// At its opening bracket.
static PathNode *parse_method(PathParser *p, PathNode *base, Text name) {
    static const char *const numeric[] = {"abs", "ceiling", "floor"};
    enum { LONGEST_TYPE_NAME = 27 };
    if (text_equal(name, text_of("datetime")))
        return fail_null(p->err, ERR_NOT_SUPPORTED, "The datetime method of a JSON path is not supported");
    TRY(expect(p, "(") && expect(p, ")"));
    for (size_t i = 0; i < COUNT_OF(numeric); i++)
        if (text_equal(name, text_of(numeric[i])))
            return apply(p, around(p, PATH_NUMERIC, base), numeric[i]);
    if (text_equal(name, text_of("double")))
        return base->type && base->type->kind == TYPE_BOOLEAN
                   ? fail_null(p->err, ERR_INVALID_PATH,
                               "The double method of a JSON path cannot take a boolean")
                   : with_type(around(p, PATH_DOUBLE, base), &type_double);
    if (text_equal(name, text_of("keyvalue")))
        return around(p, PATH_KEYVALUE, base);
    if (text_equal(name, text_of("size")))
        return with_type(around(p, PATH_SIZE, base), &type_integer);
    if (text_equal(name, text_of("type")))
        return with_type(around(p, PATH_TYPE, base), type_sized(p->arena, TYPE_VARCHAR, LONGEST_TYPE_NAME));
    p->in.at = name.data;
    return fail_syntax(p, "abs, ceiling, double, floor, keyvalue, size, type");
}

// After one dot, or two.
static PathNode *parse_member(PathParser *p, PathNode *base, PathKind kind) {
    if (kind == PATH_MEMBER && accept(p, "*"))
        return around(p, PATH_MEMBERS, base);
    Text name;
    if (starts_name(peek(p))) {
        name = scan_name(&p->in);
        if (kind == PATH_MEMBER && peek(p) == '(')
            return parse_method(p, base, name);
    } else {
        TRY(peek(p) == '"' ? parse_string(p, &name) : !!fail_syntax(p, "<identifier>, <string>"));
    }
    PathNode *node = around(p, kind, base);
    TRY(node);
    node->name = name;
    return node;
}

static PathNode *parse_subscripts(PathParser *p, PathNode *base) {
    PathNode *node = around(p, PATH_ELEMENTS, base);
    TRY(node);
    for (bool more = !accept(p, "*"); more; more = accept(p, ",")) {
        TRY(add_operand(p, node, parse_nested(p, parse_sum)));
        if (accept(p, "to"))
            TRY(add_operand(p, node, parse_nested(p, parse_sum)));
        else
            LIST_PUSH(p->arena, &node->operands, NULL);
    }
    return expect(p, "]") ? node : NULL;
}

static PathNode *parse_accessors(PathParser *p, PathNode *node) {
    while (node) {
        if (accept(p, "..")) {
            node = parse_member(p, node, PATH_DESCENDANT);
        } else if (accept(p, ".")) {
            node = parse_member(p, node, PATH_MEMBER);
        } else if (accept(p, "[")) {
            node = parse_subscripts(p, node);
        } else if (accept(p, "?")) {
            TRY(node = with_type(around(p, PATH_FILTER, node), node->type));
            node = add_operand(p, node, parse_bracketed(p));
        } else {
            break;
        }
    }
    return node;
}

// A minus before a number is part of it: -1.5.abs() is 1.5.
static PathNode *parse_signed(PathParser *p) {
    bool minus = accept(p, "-");
    if (minus && at_number(p))
        return parse_accessors(p, parse_number(p, true));
    if (minus || accept(p, "+"))
        return apply(p, around(p, PATH_NUMERIC, parse_nested(p, parse_signed)), minus ? "$negate" : NULL);
    return parse_accessors(p, parse_primary(p));
}

static PathNode *parse_right(PathParser *p, PathKind kind, PathNode *left, PathRule *right) {
    PathNode *node = around(p, kind, left);
    return node ? add_operand(p, node, right(p)) : NULL;
}

static PathNode *parse_product(PathParser *p) {
    PathNode *node = parse_signed(p);
    for (const char *function; node && (function = accept(p, "*")   ? "$multiply"
                                                   : accept(p, "/") ? "$divide"
                                                   : accept(p, "%") ? "$modulus"
                                                                    : NULL);)
        node = apply(p, parse_right(p, PATH_ARITHMETIC, node, parse_signed), function);
    return node;
}

static PathNode *parse_sum(PathParser *p) {
    PathNode *node = parse_product(p);
    for (const char *function; node && (function = accept(p, "+")   ? "$add"
                                                   : accept(p, "-") ? "$subtract"
                                                                    : NULL);)
        node = apply(p, parse_right(p, PATH_ARITHMETIC, node, parse_product), function);
    return node;
}

static PathNode *parse_prefix(PathParser *p) {
    if (peek(p) == '"')
        return parse_string_literal(p);
    return accept(p, "$") && starts_name(scan_peek(&p->in)) ? parse_variable(p)
                                                            : fail_syntax(p, "<string>, <variable>");
}

static PathNode *parse_delimited(PathParser *p) {
    return accept(p, "exists") ? around(p, PATH_EXISTS, parse_bracketed(p)) : parse_bracketed(p);
}

static PathNode *parse_test(PathParser *p) {
    static const struct {
        const char *symbol;
        CompareOp op;
    } comparisons[] = {{"==", COMPARE_EQ}, {"<>", COMPARE_NE}, {"!=", COMPARE_NE}, {"<=", COMPARE_LE},
                       {">=", COMPARE_GE}, {"<", COMPARE_LT},  {">", COMPARE_GT}};
    if (accept(p, "!"))
        return around(p, PATH_NOT, parse_delimited(p));
    if (peek(p) == 'e')
        return parse_delimited(p);
    PathNode *node = parse_sum(p);
    TRY(node);
    if (accept(p, "is"))
        return expect(p, "unknown") ? around(p, PATH_IS_UNKNOWN, node) : NULL;
    if (accept(p, "starts"))
        return expect(p, "with") ? parse_right(p, PATH_STARTS_WITH, node, parse_prefix) : NULL;
    if (accept(p, "like_regex"))
        return fail_null(p->err, ERR_NOT_SUPPORTED,
                         "The like_regex predicate of a JSON path is not supported");
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (accept(p, comparisons[i].symbol)) {
            TRY(node = parse_right(p, PATH_COMPARISON, node, parse_sum));
            node->op = comparisons[i].op;
            break;
        }
    }
    return node;
}

static PathNode *parse_and(PathParser *p) {
    PathNode *node = parse_test(p);
    while (node && accept(p, "&&"))
        node = parse_right(p, PATH_AND, node, parse_test);
    return node;
}

static PathNode *parse_or(PathParser *p) {
    PathNode *node = parse_and(p);
    while (node && accept(p, "||"))
        node = parse_right(p, PATH_OR, node, parse_and);
    return node;
}

bool json_path_parse(Arena *arena, Text text, Text parameters, JsonPath *out, Error *err) {
    PathParser p = {arena, err, text, parameters, scanner_of(text), 0};
    out->is_lax = accept(&p, "lax");
    TRY(out->is_lax || accept(&p, "strict") || fail_syntax(&p, "'lax', 'strict'"));
    TRY(out->root = parse_sum(&p));
    TRY(!is_predicate(out->root) || fail_syntax(&p, "a value before it"));
    return peek(&p) < 0 || fail_syntax(&p, "<EOF>");
}
