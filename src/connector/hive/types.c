// connector/hive/types.c: reading and writing struct<a:int> and row("a" integer).
#include "connector/hive/types.h"
#include "base/names.h"
#include "base/scanner.h"

enum { MOST_DEPTH = 100, LONGEST_VARCHAR = 65535, LONGEST_CHAR = 255 };

typedef struct Parser {
    Scanner in;
    Arena *arena;
    bool is_hive;
    int32_t timestamp_precision;
} Parser;

static const struct {
    const char *name;
    const Type *type;
} hive_names[] = {{"boolean", &type_boolean}, {"tinyint", &type_tinyint}, {"smallint", &type_smallint},
                  {"int", &type_integer},     {"integer", &type_integer}, {"bigint", &type_bigint},
                  {"float", &type_real},      {"double", &type_double},   {"string", &type_varchar},
                  {"date", &type_date},       {"binary", &type_varbinary}};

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
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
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
    Error unknown;
    for (; count < COUNT_OF(parameters) && take(&parser->in, count ? ',' : '('); count++) {
        skip_spaces(&parser->in);
        TRY(scan_digits(&parser->in, 1, 10, &parameters[count]));
    }
    if (count) {
        TRY(take(&parser->in, ')'));
        const char *rest = take_until(parser, "(),<>"); // with time zone
        name = *rest ? string_format(parser->arena, "%s %s", name, rest) : name;
    }
    if (!parser->is_hive)
        return strcmp(name, type_unknown.name) == 0
                   ? &type_unknown
                   : type_from_name(parser->arena, name, parameters, count, &unknown);
    for (size_t i = 0; i < COUNT_OF(hive_names); i++)
        if (strcmp(name, hive_names[i].name) == 0)
            return hive_names[i].type;
    if (strcmp(name, "timestamp") == 0 || strcmp(name, "timestamp with local time zone") == 0)
        return type_sized(parser->arena, strchr(name, ' ') ? TYPE_TIMESTAMP_TZ : TYPE_TIMESTAMP,
                          parser->timestamp_precision);
    if (strcmp(name, "decimal") == 0 && !count)
        return type_decimal(parser->arena, 10, 0);
    return count ? type_from_name(parser->arena, name, parameters, count, &unknown) : NULL;
}

// Trino quotes the name of a field, Presto does not, and a field need not have one.
static bool parse_field_name(Parser *parser, const char **out) {
    if (take(&parser->in, parser->is_hive ? '`' : '"')) {
        *out = take_quoted(parser, parser->is_hive ? '`' : '"');
    } else if (parser->is_hive) {
        *out = take_until(parser, ":,<>");
    } else {
        Parser ahead = *parser;
        const char *word = take_until(&ahead, " (),");
        bool is_type = !scan_char(&ahead.in, ' ') || scan_word(&ahead.in, "with ") ||
                       scan_word(&ahead.in, "day to ") || scan_word(&ahead.in, "year to ");
        *out = is_type ? NULL : word;
        parser->in.at += is_type ? 0 : strlen(word);
    }
    if (parser->is_hive)
        *out = name_lower(parser->arena, text_of(*out));
    return !parser->is_hive || take(&parser->in, ':');
}

static const Type *parse_nested(Parser *parser, TypeKind kind, uint32_t depth) {
    TypeList types = {0};
    NameList names = {0};
    TRY(depth < MOST_DEPTH && take(&parser->in, parser->is_hive ? '<' : '('));
    do {
        const char *name = NULL;
        TRY(kind != TYPE_ROW || parse_field_name(parser, &name));
        const Type *field = parse_type(parser, depth + 1);
        TRY(field);
        LIST_PUSH(parser->arena, &types, field);
        LIST_PUSH(parser->arena, &names, name);
    } while (take(&parser->in, ','));
    TRY(take(&parser->in, parser->is_hive ? '>' : ')') &&
        (kind == TYPE_ROW || types.count == (kind == TYPE_MAP ? 2 : 1)));
    const Type *type = type_compound(parser->arena, kind, types, names.items);
    return type->traits & TOO_LARGE ? NULL : type;
}

static const Type *parse_type(Parser *parser, uint32_t depth) {
    const char *name = name_lower(parser->arena, text_of(take_until(parser, "(),<>")));
    TypeKind kind = kind_with_fields_named(parser->is_hive && strcmp(name, "struct") == 0 ? "row" : name);
    return kind == TYPE_UNKNOWN ? parse_flat(parser, name) : parse_nested(parser, kind, depth);
}

static const Type *parse_whole(Parser parser) {
    const Type *type = parse_type(&parser, 0);
    skip_spaces(&parser.in);
    return scan_done(&parser.in) ? type : NULL;
}

const Type *hive_type_parse(Arena *arena, const char *spelling, int32_t timestamp_precision) {
    return parse_whole((Parser){scanner_of(text_of(spelling)), arena, true, timestamp_precision});
}

const Type *trino_type_parse(Arena *arena, const char *spelling) {
    return parse_whole((Parser){scanner_of(text_of(spelling)), arena, false, 0});
}

static const char *flat_hive_name(const Type *type) {
    for (size_t i = 0; i < COUNT_OF(hive_names); i++)
        if (type_equal(type, hive_names[i].type))
            return hive_names[i].name;
    if (type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_TZ)
        return "timestamp";
    bool is_alike =
        type->kind == TYPE_DECIMAL ||
        (type->kind == TYPE_VARCHAR && type->precision > 0 && type->precision <= LONGEST_VARCHAR) ||
        (type->kind == TYPE_CHAR && type->precision > 0 && type->precision <= LONGEST_CHAR);
    return is_alike ? type->name : "string";
}

const char *hive_type_spell(Arena *arena, const Type *type) {
    if (!type_is_nested(type))
        return flat_hive_name(type);
    TextBuffer out = {.arena = arena};
    buffer_puts(&out, type->kind == TYPE_ROW ? "struct" : kind_with_fields_name(type->kind));
    FOR_EACH (field, type->fields) {
        buffer_puts(&out, field_at ? "," : "<");
        if (type->kind == TYPE_ROW) {
            for (const char *at = field.name && *field.name ? field.name : "_"; *at; at++)
                buffer_append(&out, (Text){ascii_is_letter(*at) || ascii_is_digit(*at) ? at : "_", 1});
            buffer_puts(&out, ":");
        }
        buffer_puts(&out, hive_type_spell(arena, field.type));
    }
    buffer_puts(&out, ">");
    return out.data;
}

const char *trino_type_spell(Arena *arena, const Type *type) {
    if (!type->fields.count)
        return type->name;
    TextBuffer out = {.arena = arena};
    buffer_puts(&out, kind_with_fields_name(type->kind));
    FOR_EACH (field, type->fields) {
        buffer_printf(&out, "%s%s", field_at ? "," : "(", field.name ? "\"" : "");
        for (const char *at = field.name; at && *at; at++)
            buffer_append(&out, *at == '"' ? text_of("\"\"") : (Text){at, 1});
        buffer_printf(&out, "%s%s", field.name ? "\" " : "", trino_type_spell(arena, field.type));
    }
    buffer_puts(&out, ")");
    return out.data;
}
