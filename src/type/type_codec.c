// type/type_codec.c: a type travels as its name and parameters, and is checked as one from SQL is.
#include "type/type_codec.h"

void type_codec(Codec *codec, const Type **type) {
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
