// spi/option.c: reading options.
#include "spi/option.h"

#include "base/names.h"
#include "type/nested.h"
#include "type/type_codec.h"

const Option *option_find(Options options, const char *name) {
    FOR_EACH (option, options)
        if (strcmp(option.name, name) == 0 && !option.value.is_null)
            return &options.items[option_at];
    return NULL;
}

bool options_check(Options options, const char *const *known, const char *owner, ErrorCode code, Error *err) {
    NameList names = {(const char **)known, 0, 0};
    while (known[names.count])
        names.count++;
    FOR_EACH (option, options) {
        bool is_known = false;
        FOR_EACH (name, names)
            is_known |= strcmp(name, option.name) == 0;
        if (!is_known) {
            fail_with(err, code, "%s '%s' does not exist", owner, option.name);
            return error_suggest(err, name_nearest(text_of(option.name), names));
        }
    }
    return true;
}

bool options_pass_on(Options options, const char *const *own, const char *const *passed, const char *owner,
                     ErrorCode code, Arena *arena, Options *out, Error *err) {
    NameList known = {0};
    for (; *own; own++)
        LIST_PUSH(arena, &known, *own);
    for (; passed && *passed; passed++) {
        const Option *option = option_find(options, *passed);
        LIST_PUSH(arena, &known, *passed);
        if (option)
            LIST_PUSH(arena, out, *option);
    }
    LIST_PUSH(arena, &known, NULL);
    return options_check(options, known.items, owner, code, err);
}

static bool fail_type(const Option *option, const char *wanted, ErrorCode code, Error *err) {
    return fail_with(err, code, "'%s' takes %s, not a value of type %s", option->name, wanted,
                     option->type->name);
}

static bool string_of(const Option *option, const Type *type, Value value, Arena *arena, const char **out,
                      ErrorCode code, Error *err) {
    if (type->kind != TYPE_VARCHAR)
        return fail_type(option, "text", code, err);
    if (value.is_null || memchr(value.text.data, 0, value.text.size))
        return fail_with(err, code, "'%s' cannot hold a null or a zero byte", option->name);
    *out = text_to_string(arena, value.text);
    return true;
}

bool option_string(Options options, const char *name, Arena *arena, const char **out, ErrorCode code,
                   Error *err) {
    const Option *option = option_find(options, name);
    return !option || string_of(option, option->type, option->value, arena, out, code, err);
}

bool option_integer(Options options, const char *name, int64_t *out, ErrorCode code, Error *err) {
    const Option *option = option_find(options, name);
    TRY(!option || type_is_integer(option->type) || fail_type(option, "an integer", code, err));
    *out = option ? (int64_t)option->value.integer : *out;
    return true;
}

bool option_flag(Options options, const char *name, bool *out, ErrorCode code, Error *err) {
    const Option *option = option_find(options, name);
    TRY(!option || option->type->kind == TYPE_BOOLEAN || fail_type(option, "true or false", code, err));
    *out = option ? option->value.integer : *out;
    return true;
}

bool option_names(Options options, const char *name, Arena *arena, NameList *out, ErrorCode code,
                  Error *err) {
    const Option *option = option_find(options, name);
    if (!option)
        return true;
    bool is_array = option->type->kind == TYPE_ARRAY;
    ArrayView array = is_array ? array_view(type_field(option->type, 0), option->value.text)
                               : (ArrayView){.type = option->type, .count = 1};
    *out = (NameList){ARENA_ARRAY(arena, const char *, array.count), array.count, 0};
    for (uint32_t i = 0; i < array.count; i++)
        TRY(string_of(option, array.type, is_array ? array_get(&array, i) : option->value, arena,
                      &out->items[i], code, err));
    return true;
}

Option option_of_string(const char *name, const char *value) {
    return (Option){name, &type_varchar, {.text = text_of(value)}};
}

bool option_of_names(Arena *arena, const char *name, NameList values, Option *out, Error *err) {
    Value *elements = ARENA_ARRAY(arena, Value, values.count);
    FOR_EACH (value, values)
        elements[value_at].text = text_of(value);
    *out = (Option){.name = name, .type = type_array(arena, &type_varchar)};
    return pack_array(arena, out->type, elements, values.count, &out->value.text, err);
}

void options_codec(Codec *codec, Options *options) {
    CODEC_LIST(codec, options);
    for (Option *option = options->items; option < options->items + options->count; option++) {
        codec_string(codec, &option->name);
        type_codec(codec, &option->type);
        if (!option->name || !option->type) {
            codec->failed = true;
            return;
        }
        value_codec(codec, option->type, &option->value);
    }
}
