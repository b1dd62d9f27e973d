// type/type_codec.c: a type travels as its name and parameters, and is checked as one from SQL is.
#include "type/type_codec.h"

#include "type/nested.h"

static void code_plain(Codec *codec, const Type **type) {
    const Type *given = codec->reading ? NULL : *type;
    const char *name = given ? given->name : NULL, *open = name ? strchr(name, '(') : NULL;
    uint8_t count = !open ? 0 : given->kind == TYPE_DECIMAL ? 2 : 1;
    int64_t parameters[] = {open ? given->precision : 0, open ? given->scale : 0};
    if (open)
        name = string_format(codec->arena, "%.*s%s", (int)(open - name), name, strchr(open, ')') + 1);
    codec_string(codec, &name);
    CODEC_FIELD(codec, count);
    count = MIN(count, COUNT_OF(parameters));
    codec_bytes(codec, parameters, count * sizeof *parameters);
    if (!codec->reading)
        return;
    Error unused;
    *type = name ? type_from_name(codec->arena, name, parameters, count, &unused) : NULL;
    if (name && !*type) {
        codec->failed = true;
        *type = &type_unknown;
    }
}

static void code_type(Codec *codec, const Type **type, uint32_t depth) {
    const Type *given = codec->reading ? NULL : *type;
    const char *compound = given && given->fields.count ? kind_with_fields_name(given->kind) : NULL;
    codec_string(codec, &compound);
    if (!compound) {
        code_plain(codec, type);
        return;
    }
    uint32_t count = given ? given->fields.count : 0;
    codec_count(codec, &count);
    TypeList types = {0};
    NameList names = {0};
    for (uint32_t i = 0; i < count && codec_require(codec, depth <= TYPE_MAX_DEPTH); i++) {
        TypeField field = given ? given->fields.items[i] : (TypeField){0};
        codec_string(codec, &field.name);
        code_type(codec, &field.type, depth + 1);
        codec->failed |= !field.type;
        LIST_PUSH(codec->arena, &types, field.type);
        LIST_PUSH(codec->arena, &names, field.name);
    }
    if (!codec->reading)
        return;
    TypeKind kind = kind_with_fields_named(compound);
    bool has_shape = kind == TYPE_ROW || kind == TYPE_FUNCTION ? types.count > 0
                                                               : types.count == (kind == TYPE_MAP ? 2 : 1);
    *type = codec_require(codec, kind != TYPE_UNKNOWN && has_shape)
                ? type_compound(codec->arena, kind, types, names.items)
                : &type_unknown;
}

void type_codec(Codec *codec, const Type **type) { code_type(codec, type, 0); }

void value_codec(Codec *codec, const Type *type, Value *value) {
    CODEC_FIELD(codec, value->is_null);
    if (value->is_null)
        return;
    if (type->layout == LAYOUT_STR)
        codec_text(codec, &value->text);
    else if (type_is_float(type))
        CODEC_FIELD(codec, value->number);
    else
        CODEC_FIELD(codec, value->integer);
    if (codec->reading &&
        !codec_require(codec, !type_is_nested(type) || nested_is_well_formed(type, value->text)))
        value->is_null = true;
}
