// vector/arrow_field.c: reading an Arrow schema, and checking that a batch has its shape.
#include "type/datetime.h"
#include "type/decimal.h"
#include "type/nested.h"
#include "vector/arrow_import.h"

#include <stdlib.h>

static const struct PlainFormat {
    const char *format;
    const Type *type;
    ArrowForm form;
    uint32_t width;
} plain_formats[] = {
    {"n", &type_unknown, ARROW_NULLS, 0},
    {"b", &type_boolean, ARROW_BITS, 0},
    {"c", &type_tinyint, ARROW_SIGNED, 1},
    {"s", &type_smallint, ARROW_SIGNED, 2},
    {"i", &type_integer, ARROW_SIGNED, 4},
    {"l", &type_bigint, ARROW_SIGNED, 8},
    {"C", &type_smallint, ARROW_UNSIGNED, 1},
    {"S", &type_integer, ARROW_UNSIGNED, 2},
    {"I", &type_bigint, ARROW_UNSIGNED, 4},
    {"L", NULL, ARROW_UNSIGNED, 8},
    {"e", &type_real, ARROW_FLOATS, 2},
    {"f", &type_real, ARROW_FLOATS, 4},
    {"g", &type_double, ARROW_FLOATS, 8},
    {"u", &type_varchar, ARROW_OFFSETS, 4},
    {"U", &type_varchar, ARROW_OFFSETS, 8},
    {"vu", &type_varchar, ARROW_STRING_VIEWS, 16},
    {"z", &type_varbinary, ARROW_OFFSETS, 4},
    {"Z", &type_varbinary, ARROW_OFFSETS, 8},
    {"vz", &type_varbinary, ARROW_STRING_VIEWS, 16},
    {"tdD", &type_date, ARROW_SIGNED, 4},
    {"tdm", &type_date, ARROW_SIGNED, 8},
    {"tiM", &type_interval_year, ARROW_SIGNED, 4},
    {"tiD", &type_interval_day, ARROW_INTERVALS, 8},
    {"tin", &type_interval_year, ARROW_INTERVALS, 16},
    // The children decide these types.
    {"+l", NULL, ARROW_OFFSETS, 4},
    {"+L", NULL, ARROW_OFFSETS, 8},
    {"+m", NULL, ARROW_OFFSETS, 4},
    {"+vl", NULL, ARROW_LIST_VIEWS, 4},
    {"+vL", NULL, ARROW_LIST_VIEWS, 8},
    {"+s", NULL, ARROW_STRUCT, 0},
    {"+r", NULL, ARROW_RUNS, 0},
};

// Up to `most` numbers with commas between them, and nothing else. Gives how many.
static uint32_t read_numbers(const char *text, uint32_t most, long *out) {
    for (uint32_t count = 0; count < most;) {
        char *end;
        long number = out[count++] = strtol(text, &end, 10);
        TRY(end != text && number >= 0 && number <= INT32_MAX && (!*end || *end == ','));
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

static bool read_decimal(Arena *arena, const char *parameters, ArrowField *out) {
    long numbers[3] = {0, 0, 128};
    TRY(read_numbers(parameters, 3, numbers) >= 2);
    long precision = MAX(numbers[0], numbers[1]), bits = numbers[2];
    TRY(precision >= 1 && precision <= DECIMAL_MAX_PRECISION &&
        (bits == 32 || bits == 64 || bits == 128 || bits == 256));
    out->type = type_decimal(arena, (int32_t)precision, (int32_t)numbers[1]);
    out->width = (uint32_t)bits / 8;
    return true;
}

// tt, tD or ts, and a unit; after the last, a colon and perhaps a zone.
static bool read_temporal(Arena *arena, const char *format, ArrowField *out) {
    static const char units[] = "smun";
    const char *unit = format[1] && format[2] ? strchr(units, format[2]) : NULL;
    TRY(unit && format[3] == (format[1] == 's' ? ':' : '\0'));
    int32_t digits = 3 * (int32_t)(unit - units);
    out->picos_per_unit = (int64_t)powers_of_ten[TIME_MAX_PRECISION - digits];
    out->width = format[1] == 't' && digits <= 3 ? 4 : 8;
    if (format[1] == 's') {
        TRY(!format[4] || zone_find(text_of(format + 4), &out->zone));
        out->type = type_sized(arena, format[4] ? TYPE_TIMESTAMP_TZ : TYPE_TIMESTAMP, digits);
    } else {
        out->type = format[1] == 't'   ? type_sized(arena, TYPE_TIME, digits)
                    : format[1] == 'D' ? &type_interval_day
                                       : NULL;
    }
    return out->type;
}

static bool is_extension(const char *metadata, const char *name) {
    const char *at = metadata ? metadata + sizeof(uint32_t) : NULL;
    for (uint32_t left = metadata ? load_size(metadata) : 0; left; left--) {
        Text key = {at + sizeof(uint32_t), load_size(at)};
        Text value = {key.data + key.size + sizeof(uint32_t), load_size(key.data + key.size)};
        if (text_equal(key, text_of("ARROW:extension:name")))
            return text_equal(value, text_of(name));
        at = value.data + value.size;
    }
    return false;
}

static bool read_format(Arena *arena, const ArrowSchema *schema, ArrowField *out) {
    const char *format = schema->format;
    for (const struct PlainFormat *plain = plain_formats; plain < plain_formats + COUNT_OF(plain_formats);
         plain++) {
        if (strcmp(plain->format, format) != 0)
            continue;
        out->type = format[0] == 'L' ? type_decimal(arena, 20, 0) : plain->type;
        out->form = plain->form;
        out->width = plain->width;
        return true;
    }
    out->form = ARROW_SIGNED;
    if (strncmp(format, "d:", 2) == 0)
        return read_decimal(arena, format + 2, out);
    if (format[0] == 't')
        return read_temporal(arena, format, out);
    long size;
    bool is_list = format[0] == '+';
    TRY(strncmp(format + is_list, "w:", 2) == 0 && read_numbers(format + is_list + 2, 1, &size));
    bool is_uuid = !is_list && size == 16 && is_extension(schema->metadata, "arrow.uuid");
    out->type = is_uuid ? &type_uuid : is_list ? NULL : &type_varbinary;
    out->form = is_uuid ? ARROW_OCTETS : ARROW_FIXED_SIZE;
    out->width = (uint32_t)size;
    return true;
}

static bool holds_positions(const ArrowField *field) {
    return field->form == ARROW_UNSIGNED || (field->form == ARROW_SIGNED && type_is_integer(field->type));
}

// NULL unless it has the children that its format needs.
static const Type *type_of_children(Arena *arena, const ArrowField *field, bool is_map) {
    const ArrowField *children = field->children.items;
    uint32_t count = field->children.count;
    if (field->form == ARROW_RUNS || field->form == ARROW_DICTIONARY)
        return count == 2 && holds_positions(&children[0]) ? children[1].type : NULL;
    if (is_map)
        return count == 1 && children->form == ARROW_STRUCT && children->children.count == 2
                   ? type_map(arena, type_field(children->type, 0), type_field(children->type, 1))
                   : NULL;
    if (field->form != ARROW_STRUCT)
        return count == 1 ? type_array(arena, children->type) : NULL;
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (child, field->children) {
        LIST_PUSH(arena, &types, child.type);
        LIST_PUSH(arena, &names, *child.name ? child.name : NULL);
    }
    return count ? type_compound(arena, TYPE_ROW, types, names.items) : NULL;
}

static bool read_field(Arena *arena, const ArrowSchema *schema, uint32_t depth, ArrowField *out, Error *err);

static bool read_child(Arena *arena, const ArrowSchema *schema, uint32_t depth, ArrowField *parent,
                       Error *err) {
    ArrowField child;
    TRY(read_field(arena, schema, depth + 1, &child, err));
    LIST_PUSH(arena, &parent->children, child);
    return true;
}

static bool read_field(Arena *arena, const ArrowSchema *schema, uint32_t depth, ArrowField *out, Error *err) {
    *out = (ArrowField){.name = text_to_string(arena, text_of(schema->name ? schema->name : ""))};
    if (depth > TYPE_MAX_DEPTH)
        return fail_with(err, ERR_NOT_SUPPORTED, "An Arrow schema may nest %d deep", TYPE_MAX_DEPTH);
    bool is_known = read_format(arena, schema, out);
    if (is_known && schema->dictionary) {
        ArrowField indexes = *out;
        *out = (ArrowField){.name = out->name, .form = ARROW_DICTIONARY};
        LIST_PUSH(arena, &out->children, indexes);
        TRY(read_child(arena, schema->dictionary, depth, out, err));
    }
    if (is_known && !out->type) {
        for (int64_t i = 0; i < schema->n_children; i++)
            TRY(read_child(arena, schema->children[i], depth, out, err));
        out->type = type_of_children(arena, out, strcmp(schema->format, "+m") == 0);
    }
    return (is_known && out->type && !(out->type->traits & TOO_LARGE)) ||
           fail_with(err, ERR_NOT_SUPPORTED, "No SQL type holds the Arrow field '%s', whose format is '%s'",
                     out->name, schema->format);
}

const ArrowField *arrow_import_schema(Arena *arena, const ArrowSchema *schema, Error *err) {
    if (!schema->release || strcmp(schema->format, "+s") != 0)
        return fail_null(err, ERR_INVALID_ARGUMENTS,
                         "Arrow data must be a record batch: a struct of columns");
    ArrowField *root = ARENA_NEW(arena, ArrowField);
    *root = (ArrowField){.name = "", .form = ARROW_STRUCT};
    for (int64_t i = 0; i < schema->n_children; i++)
        TRY(read_child(arena, schema->children[i], 0, root, err));
    return root;
}

// At least; the first is the validity.
static int64_t buffer_count(const ArrowField *field) {
    bool is_list = field->children.count;
    switch (field->form) {
    case ARROW_NULLS:
    case ARROW_RUNS: return 0;
    case ARROW_STRUCT: return 1;
    case ARROW_FIXED_SIZE: return is_list ? 1 : 2;
    case ARROW_OFFSETS: return is_list ? 2 : 3;
    case ARROW_STRING_VIEWS:
    case ARROW_LIST_VIEWS: return 3;
    default: return 2;
    }
}

bool arrow_check_batch(const ArrowField *field, const ArrowArray *array, Error *err) {
    bool is_dictionary = field->form == ARROW_DICTIONARY;
    bool fits = array && array->length >= 0 && array->offset >= 0 &&
                array->n_buffers >= buffer_count(field) &&
                array->n_children == (is_dictionary ? 0 : field->children.count) &&
                !array->dictionary == !is_dictionary;
    bool needs_values = buffer_count(field) >= 2 && !(field->form == ARROW_FIXED_SIZE && !field->width);
    fits = fits && (!needs_values || !array->length || array->buffers[1]);
    for (uint32_t i = 0; fits && i < field->children.count; i++) {
        TRY((is_dictionary && i == 0) ||
            arrow_check_batch(&field->children.items[i],
                              is_dictionary ? array->dictionary : array->children[i], err));
        fits = field->form != ARROW_STRUCT || array->children[i]->length - array->offset >= array->length;
    }
    return fits || fail_with(err, ERR_INVALID_ARGUMENTS,
                             "The Arrow array '%s' does not have the shape of its schema", field->name);
}
