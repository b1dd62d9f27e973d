// format/parquet/schema.c: from the schema's tree of elements to fields, by the format's rules for lists and
// maps and for the forms that older writers gave them.
#include "format/parquet/element.h"

static const char invalid[] = "its schema is not valid";

// The elements are listed depth first.
typedef struct SchemaReader {
    ParquetFile *file;
    Thrift *in;
    uint32_t elements_left;
    const char *column_name;
    Arena *arena;
    Error *err;
} SchemaReader;

// Where in the tree an element is; the levels are those of a ParquetField.
typedef struct Place {
    uint32_t depth;
    uint8_t repetition, present, defined;
} Place;

// Both views of a field.
typedef struct Node {
    FileField public;
    ParquetField own;
} Node;

static bool next_element(SchemaReader *reader, Element *out) {
    if (!reader->elements_left--)
        return fail_damaged(reader->err, invalid);
    *out = element_read(reader->in);
    return reader->in->failed ? fail_damaged(reader->err, invalid)
                              : budget_check(arena_budget(reader->arena), reader->err);
}

// What follows the next `skipped` elements.
static Element peek_element(const SchemaReader *reader, uint32_t skipped) {
    Thrift in = *reader->in;
    for (; skipped; skipped--)
        element_read(&in);
    return element_read(&in);
}

static Place inside_repeated(Place place) {
    return (Place){place.depth + 1, place.repetition + 1, place.defined + 1, place.defined + 1};
}

static Node node_of(const char *name, int64_t id, TypeKind shape, Place place) {
    return (Node){
        {.name = name, .id = (int32_t)id},
        {.shape = shape, .repetition = place.repetition, .present = place.present, .defined = place.defined}};
}

static Node node_of_element(SchemaReader *reader, const Element *element, TypeKind shape, Place place) {
    return node_of(text_to_string(reader->arena, element->name), element->id, shape, place);
}

static void add_child(Arena *arena, Node *parent, Node child) {
    LIST_PUSH(arena, &parent->public.children, child.public);
    LIST_PUSH(arena, &parent->own.children, child.own);
    parent->own.column = parent->own.column ? parent->own.column : child.own.column;
}

// A field that holds one that cannot be read has no type either.
static void settle_type(Arena *arena, Node *node) {
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (child, node->public.children) {
        if (!child.type) {
            node->public.foreign_type = child.foreign_type;
            return;
        }
        LIST_PUSH(arena, &types, child.type);
        LIST_PUSH(arena, &names, child.name);
    }
    const Type *type = types.count ? type_compound(arena, node->own.shape, types,
                                                   node->own.shape == TYPE_ROW ? names.items : NULL)
                                   : NULL;
    if (type && !(type->traits & TOO_LARGE))
        node->public.type = type;
    else
        node->public.foreign_type = type ? "a row of too many fields" : "a row without fields";
}

// No SQL interval holds both months and days, so it is a row whose fields all read the one leaf.
static void split_interval(Arena *arena, Node *node, Place place) {
    static const char *const parts[] = {"months", "days", "milliseconds"};
    node->own.shape = TYPE_ROW;
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) {
        ParquetColumn *column = arena_copy(arena, node->own.column, sizeof *column);
        column->interval_part = (uint8_t)(i + 1);
        Node part = node_of(parts[i], NO_FIELD_ID, TYPE_UNKNOWN, place);
        part.public.type = column->type;
        part.own.column = column;
        add_child(arena, node, part);
    }
    settle_type(arena, node);
}

static const Type *type_by_options(SchemaReader *reader, const Element *element, const Type *type) {
    ParquetOptions options = reader->file->options;
    if (options.binary_as_string && element->physical == PHYSICAL_BYTES && !element->annotation.logical)
        return &type_varchar;
    if (options.with_time_zone && !element->annotation.is_local &&
        (type->kind == TYPE_TIME || type->kind == TYPE_TIMESTAMP))
        return type_sized(reader->arena, type->kind == TYPE_TIME ? TYPE_TIME_TZ : TYPE_TIMESTAMP_TZ,
                          type->precision);
    return type;
}

static Node read_leaf(SchemaReader *reader, const Element *element, Place place) {
    static const uint8_t widths[] = {4, 4, 8, 12, 4, 8, sizeof(Str)};
    Physical physical = (Physical)element->physical;
    Logical logical = element->annotation.logical;
    ParquetColumn *column = ARENA_NEW(reader->arena, ParquetColumn);
    *column =
        (ParquetColumn){.name = reader->column_name,
                        .type = element_type(reader->arena, element),
                        .leaf = reader->file->leaf_count++,
                        .physical = physical,
                        .width = physical == PHYSICAL_FIXED ? (uint32_t)element->width : widths[physical],
                        .max_definition = place.defined,
                        .max_repetition = place.repetition,
                        .is_unsigned = element->annotation.is_unsigned,
                        .is_unordered = physical == PHYSICAL_INT96 || logical == LOGICAL_NEWER ||
                                        logical == LOGICAL_INTERVAL || logical == LOGICAL_NULL};
    Node node = node_of_element(reader, element, TYPE_UNKNOWN, place);
    node.own.column = column;
    if (!column->type)
        node.public.foreign_type = element_foreign_type(reader->arena, element);
    else if (logical == LOGICAL_INTERVAL)
        split_interval(reader->arena, &node, place);
    else
        node.public.type = type_by_options(reader, element, column->type);
    return node;
}

static bool read_value(SchemaReader *reader, const Element *element, Place place, Node *out);

// Outside a list or a map, a repeated element is an array that is never null, and holds no null.
static bool read_field(SchemaReader *reader, Place place, Node *out) {
    Element element;
    TRY(next_element(reader, &element));
    if (!place.depth++)
        reader->column_name = text_to_string(reader->arena, element.name);
    place.defined += element.repetition == OPTIONAL;
    if (element.repetition != REPEATED)
        return read_value(reader, &element, place, out);
    Node item;
    *out = node_of_element(reader, &element, TYPE_ARRAY, place);
    element.id = NO_FIELD_ID;
    TRY(read_value(reader, &element, inside_repeated(place), &item));
    add_child(reader->arena, out, item);
    settle_type(reader->arena, out);
    return true;
}

static bool read_children(SchemaReader *reader, int64_t count, Place place, Node *parent) {
    for (Node child; count; count--) {
        TRY(read_field(reader, place, &child));
        add_child(reader->arena, parent, child);
    }
    return true;
}

// Whether the repeated element of a list, which comes next, is itself the item and not a wrapper around it.
static bool has_two_levels(const SchemaReader *reader, const Element *list, const Element *repeated) {
    static const char suffix[] = "_tuple";
    Text name = repeated->name;
    return repeated->child_count != 1 || peek_element(reader, 1).repetition == REPEATED ||
           text_equal(name, text_of("array")) ||
           (name.size == list->name.size + strlen(suffix) &&
            memcmp(name.data, list->name.data, list->name.size) == 0 &&
            memcmp(name.data + list->name.size, suffix, strlen(suffix)) == 0);
}

static bool read_group(SchemaReader *reader, const Element *group, Place place, Node *out) {
    Logical logical = group->annotation.logical;
    bool may_repeat = (logical == LOGICAL_LIST || logical == LOGICAL_MAP) && group->child_count == 1;
    Element repeated = may_repeat ? peek_element(reader, 0) : (Element){0};
    *out = node_of_element(reader, group, TYPE_ROW, place);
    if (repeated.repetition != REPEATED)
        return read_children(reader, group->child_count, place, out);
    // A map without values is the array of its keys.
    bool is_map = logical == LOGICAL_MAP && repeated.child_count == 2;
    bool is_item = logical == LOGICAL_MAP ? !is_map && repeated.child_count != 1
                                          : has_two_levels(reader, group, &repeated);
    out->own.shape = is_map ? TYPE_MAP : TYPE_ARRAY;
    TRY(next_element(reader, &repeated));
    if (!is_item)
        return read_children(reader, repeated.child_count, inside_repeated(place), out);
    Node item;
    TRY(read_value(reader, &repeated, inside_repeated(place), &item));
    add_child(reader->arena, out, item);
    return true;
}

// `place` already counts the element's own repetition.
static bool read_value(SchemaReader *reader, const Element *element, Place place, Node *out) {
    if (place.depth > PARQUET_MAX_DEPTH)
        return fail_with(reader->err, ERR_NOT_SUPPORTED,
                         "The schema of Parquet file '%s' is more than %d levels deep",
                         reader->file->base.path, PARQUET_MAX_DEPTH);
    if (element->physical >= 0) {
        *out = read_leaf(reader, element, place);
        return true;
    }
    TRY(read_group(reader, element, place, out));
    settle_type(reader->arena, out);
    return true;
}

bool parquet_read_schema(ParquetFile *file, Thrift *in, ThriftType type, Arena *arena, Error *err) {
    SchemaReader reader = {
        .file = file, .in = in, .elements_left = thrift_list(in, type, &type), .arena = arena, .err = err};
    if (file->leaf_count || !thrift_struct(in, type))
        return fail_damaged(err, invalid);
    Element top;
    Node root = {0};
    TRY(next_element(&reader, &top) && read_children(&reader, top.child_count, (Place){0}, &root));
    file->base.columns = root.public.children;
    file->root = root.own;
    if (reader.elements_left)
        return fail_damaged(err, invalid);
    return file->leaf_count ||
           fail_with(err, ERR_NOT_SUPPORTED, "Parquet file '%s' has no columns", file->base.path);
}
