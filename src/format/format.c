// format/format.c: the list of formats, and their fields.
#include "format/format.h"

const Format *const formats[] = {
    &parquet_format, &orc_format, &csv_format, &tsv_format, &json_format, NULL,
};

FileField file_field_of(Arena *arena, const char *name, const Type *type) {
    FileField field = {.name = name, .id = NO_FIELD_ID, .type = type};
    for (uint32_t i = 0; type_is_nested(type) && i < type->fields.count; i++) {
        const char *part = type->kind == TYPE_ARRAY ? "element"
                           : type->kind == TYPE_MAP ? i ? "value" : "key"
                                                    : type->fields.items[i].name;
        LIST_PUSH(
            arena, &field.children,
            file_field_of(arena, part ? part : string_format(arena, "field%u", i), type_field(type, i)));
    }
    return field;
}
