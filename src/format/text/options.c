// format/text/options.c: the kinds of option that only text formats have.
#include "base/names.h"
#include "format/text/file.h"
#include "type/nested.h"

enum { MAX_TYPE_DEPTH = 100 };

const char *option_spelled(Options options, const char *const *names) {
    for (const char *const *name = names; *name; name++)
        if (option_find(options, *name))
            return *name;
    return names[0];
}

bool option_character(Options options, const char *name, bool may_be_empty, char *out, Error *err) {
    const Option *option = option_find(options, name);
    if (!option)
        return true;
    Text text = option->type->kind == TYPE_VARCHAR ? option->value.text : text_of("\n");
    text = text_equal(text, text_of("\\t")) ? text_of("\t") : text;
    *out = (char)(text.size ? text.data[0] : 0);
    return (text.size ? text.size == 1 && (uint8_t)*out < 0x80 && !strchr("\r\n", *out) : may_be_empty) ||
           fail_with(err, OPTION_FAULT, "'%s' takes one ASCII character that is not a line break", name);
}

bool option_compression(Options options, Arena *arena, Compression *out, Error *err) {
    const char *name = "auto";
    TRY(option_string(options, "compression", arena, &name, OPTION_FAULT, err));
    if (strcasecmp(name, "gzip") == 0)
        *out = CODEC_GZIP;
    else if (strcasecmp(name, "zstd") == 0)
        *out = CODEC_ZSTD;
    else if (strcasecmp(name, "none") == 0 || strcasecmp(name, "uncompressed") == 0)
        *out = CODEC_NONE;
    else if (strcasecmp(name, "auto") != 0)
        return fail_with(err, OPTION_FAULT, "A text file's compression is 'gzip', 'zstd' or 'none', not '%s'",
                         name);
    return true;
}

// SQL's parser is in a later layer, and types are all that is needed of it.
typedef struct TypeReader {
    Scanner in;
    Arena *arena;
    Error *err;
} TypeReader;

static bool take(TypeReader *reader, char expected) {
    while (!scan_done(&reader->in) && (uint8_t)*reader->in.at <= ' ')
        reader->in.at++;
    return expected ? scan_char(&reader->in, expected) : scan_done(&reader->in);
}

static bool expect(TypeReader *reader, char expected) {
    Text rest = scan_rest(&reader->in);
    return take(reader, expected) ||
           fail_with(reader->err, OPTION_FAULT, "Cannot read a column or type at '%.*s'",
                     (int)MIN(rest.size, 40), rest.data);
}

// Empty if there is none.
static Text take_word(TypeReader *reader) {
    Scanner *in = &reader->in;
    bool is_quoted = take(reader, '"');
    const char *start = in->at;
    while (!scan_done(in) && (is_quoted ? *in->at != '"' : (uint8_t)*in->at > ' ' && !strchr("(),", *in->at)))
        in->at++;
    Text word = {start, (size_t)(in->at - start)};
    scan_char(in, '"');
    return word;
}

static const Type *read_type(TypeReader *reader, uint32_t depth);

static bool read_fields(TypeReader *reader, bool has_names, uint32_t depth, NameList *names,
                        TypeList *types) {
    do {
        LIST_PUSH(reader->arena, names, has_names ? text_to_string(reader->arena, take_word(reader)) : NULL);
        const Type *type = read_type(reader, depth + 1);
        TRY(type);
        LIST_PUSH(reader->arena, types, type);
    } while (take(reader, ','));
    return true;
}

static const Type *read_type(TypeReader *reader, uint32_t depth) {
    if (depth > MAX_TYPE_DEPTH)
        return fail_null(reader->err, OPTION_FAULT, "A type is nested more than %d deep", MAX_TYPE_DEPTH);
    const char *name = name_lower(reader->arena, take_word(reader));
    TypeKind kind = kind_with_fields_named(name);
    if (kind >= TYPE_ARRAY && kind <= TYPE_ROW) {
        NameList names = {0};
        TypeList types = {0};
        TRY(expect(reader, '(') && read_fields(reader, kind == TYPE_ROW, depth, &names, &types) &&
            expect(reader, ')'));
        if (kind != TYPE_ROW && types.count != (kind == TYPE_MAP ? 2 : 1))
            return fail_null(reader->err, OPTION_FAULT, "Type %s has the wrong number of parameters", name);
        return type_compound(reader->arena, kind, types, names.items);
    }
    int64_t parameters[2];
    uint32_t count = 0;
    if (take(reader, '(')) {
        while (count < COUNT_OF(parameters) && (!count || take(reader, ',')) && !take(reader, 0) &&
               scan_digits(&reader->in, 1, 10, &parameters[count]))
            count++;
        TRY(expect(reader, ')'));
    }
    TextBuffer words = {.arena = reader->arena};
    buffer_puts(&words, name);
    for (Text word; (word = take_word(reader)).size;)
        buffer_printf(&words, " %s", name_lower(reader->arena, word));
    return type_from_name(reader->arena, buffer_string(&words), parameters, count, reader->err);
}

bool option_columns(Options options, const char *name, Arena *arena, FileFields *out, Error *err) {
    const Option *option = option_find(options, name);
    if (!option)
        return true;
    NameList names = {0};
    TypeList types = {0};
    const Type *type = option->type;
    if (type->kind == TYPE_VARCHAR) {
        TypeReader reader = {scanner_of(option->value.text), arena, err};
        TRY(read_fields(&reader, true, 0, &names, &types) && expect(&reader, 0));
    } else if (type->kind == TYPE_MAP && type_field(type, 0)->kind == TYPE_VARCHAR &&
               type_field(type, 1)->kind == TYPE_VARCHAR) {
        MapView map = map_view(type, option->value.text);
        for (uint32_t i = 0; i < map.keys.count; i++) {
            TypeReader reader = {scanner_of(array_text(&map.values, i)), arena, err};
            TRY((type = read_type(&reader, 0)) && expect(&reader, 0));
            LIST_PUSH(arena, &names, text_to_string(arena, array_text(&map.keys, i)));
            LIST_PUSH(arena, &types, type);
        }
    } else {
        return fail_with(err, OPTION_FAULT, "'%s' takes text such as 'id bigint, name varchar', or a map",
                         name);
    }
    *out = (FileFields){0};
    FOR_EACH (column, names)
        LIST_PUSH(arena, out, file_field_of(arena, column, types.items[column_at]));
    return true;
}
