// sql/format_query.c: a query in the layout that Trino gives it, stray spaces and all. What has no rule here
// keeps its own text.
#include "sql/format.h"
#include "sql/lexer.h"
#include "sql/parser.h"

#include <strings.h>

typedef struct Formatter {
    TextBuffer out;
    bool keeps_literals; // 1.50 rather than DECIMAL '1.50', which is the same value but another tree
} Formatter;

typedef void Writer(Formatter *f, const Ast *ast);
static Writer write_expression;
static void write_body(Formatter *f, const Ast *ast, int indent);
static void write_query(Formatter *f, const Ast *query, int indent);

static void put(Formatter *f, const char *text) { buffer_puts(&f->out, text); }
static void put_at(Formatter *f, int indent, const char *text) {
    buffer_printf(&f->out, "%*s%s", 3 * indent, "", text);
}
static void write_source(Formatter *f, const Ast *ast) { buffer_append(&f->out, ast->source); }

static void write_list(Formatter *f, AstList items, const char *separator, Writer *write) {
    FOR_EACH (item, items) {
        put(f, item_at ? separator : "");
        write(f, item);
    }
}

// Nothing if `ast` is NULL.
static void write_between(Formatter *f, const char *before, const Ast *ast, const char *after) {
    if (!ast)
        return;
    put(f, before);
    write_expression(f, ast);
    put(f, after);
}

static void write_joined(Formatter *f, const char *before, AstList items, const char *separator,
                         const char *after) {
    put(f, before);
    write_list(f, items, separator, write_expression);
    put(f, after);
}

static Token first_token(const char *from, const char *to) {
    Lexer lexer = lexer_start((Text){from, (size_t)(to - from)});
    Token token = lexer_next(&lexer);
    while (text_equal(token.text, text_of(")")))
        token = lexer_next(&lexer);
    return token;
}

static const char *end_of(const Ast *ast) { return ast->source.data + ast->source.size; }

static bool is_word(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static void write_sort_item(Formatter *f, const Ast *item) {
    const Ast *value = ast_child(item, 0);
    bool says_last = end_of(item) - end_of(value) > 4 && is_word((Text){end_of(item) - 4, 4}, "last");
    write_between(f, "", value, item->flags & AST_DESCENDING ? " DESC" : " ASC");
    put(f, item->flags & AST_NULLS_FIRST ? " NULLS FIRST" : says_last ? " NULLS LAST" : "");
}

static void write_window(Formatter *f, const Ast *window) {
    static const char *const starts[] = {"", "PARTITION BY ", "ORDER BY ", ""};
    const char *space = "";
    put(f, window->flags & AST_BY_NAME ? "" : "(");
    FOR_EACH (part, window->children) {
        if (part && part_at < COUNT_OF(starts)) {
            put(f, space);
            write_between(f, starts[part_at], part, "");
            space = " ";
        }
    }
    put(f, window->flags & AST_BY_NAME ? "" : ")");
}

// Only what was written as a call, or with ||.
static void write_call(Formatter *f, const Ast *call) {
    AstList arguments = ast_children_from(call, AST_CALL_ARGUMENTS);
    Text name = first_token(call->source.data, end_of(call)).text;
    bool is_concat = strcmp(call->name, "concat") == 0;
    if (!is_concat && (!is_word(name, call->name) || name.size == call->source.size)) {
        write_source(f, call);
        return;
    }
    buffer_append(&f->out, is_concat ? text_of("concat") : name);
    write_joined(f, call->flags & AST_DISTINCT ? "(DISTINCT " : "(", arguments, ", ",
                 !arguments.count && is_word(name, "count") ? "*" : "");
    write_between(f, " ORDER BY ", ast_child(call, AST_CALL_ORDER), "");
    put(f, call->flags & AST_IGNORE_NULLS    ? ") IGNORE NULLS"
           : call->flags & AST_RESPECT_NULLS ? ") RESPECT NULLS"
                                             : ")");
    write_between(f, " FILTER (WHERE ", ast_child(call, AST_CALL_FILTER), ")");
    write_between(f, " OVER ", ast_child(call, AST_CALL_OVER), "");
}

static void write_type(Formatter *f, const Ast *type) {
    if (strcmp(type->name, "decimal") != 0 || !type->children.count) {
        write_source(f, type);
        return;
    }
    buffer_append(&f->out, first_token(type->source.data, end_of(type)).text);
    write_joined(f, "(", type->children, ", ", ")");
}

// `@` stands for the next child, and `#` for the node's name.
static void write_pattern(Formatter *f, const Ast *ast, const char *pattern) {
    for (uint32_t next = 0; *pattern; pattern++) {
        if (*pattern == '@')
            write_expression(f, ast_child(ast, next++));
        else
            buffer_append(&f->out, *pattern == '#' ? text_of(ast->name) : (Text){pattern, 1});
    }
}

static const char *pattern_of(const Ast *ast) {
    switch (ast->kind) {
    case AST_NULL: return "null";
    case AST_BOOLEAN: return ast->value ? "true" : "false";
    case AST_NOT: return "(NOT @)";
    case AST_SIGN: return ast->op == AST_SUBTRACT ? "-(@)" : "+@";
    case AST_ARITHMETIC:
    case AST_COMPARISON: return "(@ # @)";
    case AST_QUANTIFIED: return ast->flags & AST_ALL ? "(@ # ALL @)" : "(@ # ANY @)";
    case AST_IS_NULL: return "(@ IS NULL)";
    case AST_BETWEEN: return "(@ BETWEEN @ AND @)";
    case AST_IN_QUERY: return "(@ IN @)";
    case AST_LIKE: return ast_child(ast, 2) ? "(@ LIKE @ ESCAPE @)" : "(@ LIKE @)";
    case AST_EXISTS: return "(EXISTS @)";
    case AST_SUBQUERY: return "@";
    case AST_WHEN: return "WHEN @ THEN @";
    case AST_IF: return ast_child(ast, 2) ? "IF(@, @, @)" : "IF(@, @)";
    case AST_NULLIF: return "NULLIF(@, @)";
    case AST_TRY: return "TRY(@)";
    case AST_CAST: return ast->flags & AST_SAFE ? "TRY_CAST(@ AS @)" : "CAST(@ AS @)";
    case AST_SUBSCRIPT: return "@[@]";
    case AST_SELECT_ITEM: return ast_child(ast, 1) ? "@ @" : "@";
    default: return NULL;
    }
}

static void write_expression(Formatter *f, const Ast *ast) {
    const Ast *first = ast->children.count ? ast_child(ast, 0) : NULL;
    if (ast->kind == AST_NOT && first && first->kind == AST_IS_NULL &&
        first->source.data == ast->source.data) {
        write_pattern(f, first, "(@ IS NOT NULL)");
        return;
    }
    switch (ast->kind) {
    case AST_DECIMAL: buffer_printf(&f->out, f->keeps_literals ? "%s" : "DECIMAL '%s'", ast->text); break;
    case AST_LIST: write_joined(f, "", ast->children, ", ", ""); break;
    case AST_AND: write_joined(f, "(", ast->children, " AND ", ")"); break;
    case AST_OR: write_joined(f, "(", ast->children, " OR ", ")"); break;
    case AST_COALESCE: write_joined(f, "COALESCE(", ast->children, ", ", ")"); break;
    case AST_ARRAY: write_joined(f, "ARRAY[", ast->children, ",", "]"); break;
    case AST_ROW: write_joined(f, "ROW (", ast->children, ", ", ")"); break;
    case AST_IN_LIST:
        write_between(f, "(", first, " IN ");
        write_joined(f, "(", ast_children_from(ast, 1), ", ", "))");
        break;
    case AST_LAMBDA:
        write_joined(f, "(", ast_children_from(ast, 1), ", ", ")");
        write_between(f, " -> ", first, "");
        break;
    case AST_CASE:
        put(f, "(CASE");
        write_between(f, " ", ast_child(ast, AST_CASE_OPERAND), "");
        write_joined(f, " ", ast_children_from(ast, AST_CASE_WHENS), " ", "");
        write_between(f, " ELSE ", ast_child(ast, AST_CASE_ELSE), "");
        put(f, " END)");
        break;
    case AST_QUERY:
        put(f, "(");
        write_query(f, ast, 0);
        put(f, ")");
        break;
    case AST_CALL: write_call(f, ast); break;
    case AST_WINDOW: write_window(f, ast); break;
    case AST_SORT_ITEM: write_sort_item(f, ast); break;
    case AST_TYPE: write_type(f, ast); break;
    default:
        if (pattern_of(ast))
            write_pattern(f, ast, pattern_of(ast));
        else
            write_source(f, ast);
    }
}

static void write_subquery(Formatter *f, const Ast *query, int indent) {
    put(f, "(\n");
    write_query(f, query, indent + 1);
    put_at(f, indent, ") ");
}

static void write_relation(Formatter *f, const Ast *ast, int indent);

static void write_join(Formatter *f, const Ast *join, int indent) {
    static const char *const words[] = {"CROSS JOIN ", "INNER JOIN ", "LEFT JOIN ", "RIGHT JOIN ",
                                        "FULL JOIN "};
    const Ast *left = ast_child(join, AST_JOIN_LEFT);
    bool is_comma = text_equal(first_token(end_of(left), end_of(join)).text, text_of(","));
    put(f, is_comma ? "" : "(");
    write_relation(f, left, indent);
    put(f, "\n");
    put_at(f, indent, is_comma ? ", " : words[join->op - AST_CROSS_JOIN]);
    write_relation(f, ast_child(join, AST_JOIN_RIGHT), indent);
    write_between(f, " ON ", ast_child(join, AST_JOIN_ON), "");
    write_between(f, " USING (", ast_child(join, AST_JOIN_USING), ")");
    put(f, is_comma ? "" : ")");
}

static void write_relation(Formatter *f, const Ast *ast, int indent) {
    switch (ast->kind) {
    case AST_QUERY: write_subquery(f, ast, indent); break;
    case AST_JOIN: write_join(f, ast, indent); break;
    case AST_UNNEST:
        write_joined(f, "UNNEST(", ast->children, ", ",
                     ast->flags & AST_ORDINALITY ? ") WITH ORDINALITY" : ")");
        break;
    case AST_ALIASED:
        write_relation(f, ast_child(ast, 0), indent);
        write_between(f, " ", ast_child(ast, 1), "");
        write_between(f, " (", ast_child(ast, 2), ")");
        break;
    case AST_LATERAL:
        put_at(f, indent, "LATERAL (");
        write_query(f, ast_child(ast, 0), indent + 1);
        put_at(f, indent, ")");
        break;
    default: write_source(f, ast);
    }
}

static void write_clause(Formatter *f, int indent, const char *start, const Ast *ast, const char *end) {
    if (!ast)
        return;
    put_at(f, indent, start);
    write_between(f, "", ast, end);
}

static void write_lines(Formatter *f, AstList items, int indent) {
    FOR_EACH (item, items) {
        put(f, "\n");
        write_clause(f, indent, item_at ? ", " : "  ", item, "");
    }
}

static void write_select(Formatter *f, const Ast *select, int indent) {
    AstList items = ast_child(select, AST_SELECT_ITEMS)->children;
    put_at(f, indent, select->flags & AST_DISTINCT ? "SELECT DISTINCT" : "SELECT");
    if (items.count == 1)
        write_between(f, " ", items.items[0], "");
    else
        write_lines(f, items, indent);
    put(f, "\n");
    if (ast_child(select, AST_SELECT_FROM)) {
        put_at(f, indent, "FROM\n");
        put_at(f, indent, "  ");
        write_relation(f, ast_child(select, AST_SELECT_FROM), indent);
    }
    put(f, "\n");
    write_clause(f, indent, "WHERE ", ast_child(select, AST_SELECT_WHERE), "\n");
    write_clause(f, indent, "GROUP BY ", ast_child(select, AST_SELECT_GROUP), "\n");
    write_clause(f, indent, "HAVING ", ast_child(select, AST_SELECT_HAVING), "\n");
    write_clause(f, indent, "WINDOW ", ast_child(select, AST_SELECT_WINDOWS), "\n");
}

static void write_body(Formatter *f, const Ast *ast, int indent) {
    switch (ast->kind) {
    case AST_SELECT: write_select(f, ast, indent); break;
    case AST_QUERY: write_subquery(f, ast, indent); break;
    case AST_TABLE: write_between(f, "TABLE ", ast_child(ast, 0), "\n"); break;
    case AST_VALUES:
        put(f, " VALUES ");
        write_lines(f, ast->children, indent);
        put(f, "\n");
        break;
    case AST_UNION:
    case AST_INTERSECT:
    case AST_EXCEPT:
        FOR_EACH (input, ast->children) {
            if (input_at)
                buffer_printf(&f->out, "%s %s",
                              ast->kind == AST_UNION    ? "UNION"
                              : ast->kind == AST_EXCEPT ? "EXCEPT"
                                                        : "INTERSECT",
                              ast->flags & AST_ALL ? "ALL " : "");
            write_body(f, input, indent);
        }
        break;
    default: write_source(f, ast);
    }
}

static void write_query(Formatter *f, const Ast *query, int indent) {
    FOR_EACH (named, ast_children_from(ast_child(query, AST_QUERY_WITH), 0)) {
        put_at(f, named_at ? 0 : indent,
               named_at                       ? ", "
               : query->flags & AST_RECURSIVE ? "WITH RECURSIVE\n  "
                                              : "WITH\n  ");
        write_clause(f, indent, "", ast_child(named, 0), "");
        write_between(f, " (", ast_child(named, 1), ")");
        put(f, " AS ");
        write_subquery(f, ast_child(named, 2), indent);
        put(f, "\n");
    }
    write_body(f, ast_child(query, AST_QUERY_BODY), indent);
    write_clause(f, indent, "ORDER BY ", ast_child(query, AST_QUERY_ORDER), "\n");
    write_clause(f, indent, "OFFSET ", ast_child(query, AST_QUERY_OFFSET), " ROWS\n");
    const Ast *limit = ast_child(query, AST_QUERY_LIMIT);
    if (!limit)
        return;
    put_at(f, indent, limit->flags & AST_FETCH ? "FETCH FIRST " : "LIMIT ");
    buffer_printf(&f->out, "%lld%s\n", (long long)limit->value,
                  limit->flags & AST_WITH_TIES ? " ROWS WITH TIES"
                  : limit->flags & AST_FETCH   ? " ROWS ONLY"
                                               : "");
}

static Text write_whole(Arena *arena, const Ast *query, bool keeps_literals) {
    Formatter f = {{.arena = arena}, keeps_literals};
    write_query(&f, query, 0);
    return buffer_text(&f.out);
}

Text format_query(Arena *arena, const Ast *query) {
    enum { MAX_BYTES = 256 << 10, MAX_DEPTH = 100 }; // indentation multiplies them
    if (query->source.size > MAX_BYTES || query->depth > MAX_DEPTH)
        return query->source;
    const Ast *again = parse_statement(arena, write_whole(arena, query, true), &(Error){0});
    return ast_equal(again, query) ? write_whole(arena, query, false) : query->source;
}
