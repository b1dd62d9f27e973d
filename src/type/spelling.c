// type/spelling.c: one parser for the spellings of types, and the writer of Trino's.
#include "type/spelling.h"
#include "base/names.h"
#include "base/scanner.h"

typedef struct Parser {
    Scanner in;
    Arena *arena;
    const TypeDialect *dialect;
} Parser;

static void skip_spaces(Scanner *in) {
    while (scan_char(in, ' '))
        continue;
}

static bool take(Scanner *in, char expected) {
    skip_spaces(in);
    return scan_char(in, expected);
}

// Without the spaces around it.
static const char *take_until(Parser *parser, const char *ends) {
    skip_spaces(&parser->in);
    Text text = {parser->in.at, strcspn(parser->in.at, ends)};
    parser->in.at += text.size;
    text = text_without_padding(text);
    return text_to_string(parser->arena, text);
}

// After the opening quote. Within it, a quote is doubled.
static const char *take_quoted(Parser *parser, char quote) {
    TextBuffer name = {.arena = parser->arena};
    Scanner *in = &parser->in;
    while (!scan_done(in) && (!scan_char(in, quote) || scan_peek(in) == quote))
        buffer_append(&name, (Text){in->at++, 1});
    return buffer_string(&name);
}

static const Type *parse_type(Parser *parser, uint32_t depth);

static const Type *parse_flat(Parser *parser, const char *name) {
    int64_t parameters[2];
    uint32_t count = 0;
    for (; count < COUNT_OF(parameters) && take(&parser->in, count ? ',' : '('); count++) {
        skip_spaces(&parser->in);
        TRY(scan_digits(&parser->in, 1, 10, &parameters[count]));
    }
    if (count) {
        TRY(take(&parser->in, ')'));
        const char *rest = take_until(parser, "(),<>"); // with time zone
        name = *rest ? string_format(parser->arena, "%s %s", name, rest) : name;
    }
    return parser->dialect->flat_type(parser->dialect, parser->arena, name, parameters, count);
}

// Trino quotes the name of a field, Presto does not, and a field need not have one.
static bool parse_field_name(Parser *parser, const char **out) {
    const TypeDialect *dialect = parser->dialect;
    if (take(&parser->in, dialect->quote)) {
        *out = take_quoted(parser, dialect->quote);
    } else if (dialect->after_name) {
        *out = take_until(parser, (char[]){dialect->after_name, ',', dialect->opening, dialect->closing, 0});
    } else {
        Parser ahead = *parser;
        const char *word = take_until(&ahead, " (),");
        bool is_type = !scan_char(&ahead.in, ' ') || scan_word(&ahead.in, "with ") ||
                       scan_word(&ahead.in, "day to ") || scan_word(&ahead.in, "year to ");
        *out = is_type ? NULL : word;
        parser->in.at += is_type ? 0 : strlen(word);
    }
    if (dialect->after_name)
        *out = name_lower(parser->arena, text_of(*out));
    return !dialect->after_name || take(&parser->in, dialect->after_name);
}

static const Type *parse_nested(Parser *parser, TypeKind kind, uint32_t depth) {
    TypeList types = {0};
    NameList names = {0};
    TRY(depth < TYPE_MAX_DEPTH && take(&parser->in, parser->dialect->opening));
    do {
        const char *name = NULL;
        TRY(kind != TYPE_ROW || parse_field_name(parser, &name));
        const Type *field = parse_type(parser, depth + 1);
        TRY(field);
        LIST_PUSH(parser->arena, &types, field);
        LIST_PUSH(parser->arena, &names, name);
    } while (take(&parser->in, ','));
    TRY(take(&parser->in, parser->dialect->closing) &&
        (kind == TYPE_ROW || types.count == (kind == TYPE_MAP ? 2 : 1)));
    const Type *type = type_compound(parser->arena, kind, types, names.items);
    return type->traits & TOO_LARGE ? NULL : type;
}

static const Type *parse_type(Parser *parser, uint32_t depth) {
    const char *name = name_lower(parser->arena, text_of(take_until(parser, "(),<>")));
    TypeKind kind = strcmp(name, parser->dialect->row_word) == 0 ? TYPE_ROW : kind_with_fields_named(name);
    return kind == TYPE_UNKNOWN ? parse_flat(parser, name) : parse_nested(parser, kind, depth);
}

const Type *type_of_dialect(Arena *arena, const TypeDialect *dialect, const char *spelling) {
    Parser parser = {scanner_of(text_of(spelling)), arena, dialect};
    const Type *type = parse_type(&parser, 0);
    skip_spaces(&parser.in);
    return scan_done(&parser.in) ? type : NULL;
}

static const Type *flat_sql_type(UNUSED const TypeDialect *dialect, Arena *arena, const char *words,
                                 const int64_t *parameters, uint32_t count) {
    return strcmp(words, type_unknown.name) == 0
               ? &type_unknown
               : type_from_name(arena, words, parameters, count, &(Error){0});
}

const Type *type_of_spelling(Arena *arena, const char *spelling) {
    static const TypeDialect sql = {"row", '(', ')', '"', 0, flat_sql_type};
    return type_of_dialect(arena, &sql, spelling);
}

const char *type_spell(Arena *arena, const Type *type) {
    if (!type->fields.count)
        return type->name;
    TextBuffer out = {.arena = arena};
    buffer_puts(&out, kind_with_fields_name(type->kind));
    FOR_EACH (field, type->fields) {
        buffer_printf(&out, "%s%s", field_at ? "," : "(", field.name ? "\"" : "");
        for (const char *at = field.name; at && *at; at++)
            buffer_append(&out, *at == '"' ? text_of("\"\"") : (Text){at, 1});
        buffer_printf(&out, "%s%s", field.name ? "\" " : "", type_spell(arena, field.type));
    }
    buffer_puts(&out, ")");
    return out.data;
}
