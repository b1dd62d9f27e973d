// format/orc/schema.c: from ORC's tree of types, listed depth first, to SQL types.
#include "format/orc/file.h"
#include "type/number_text.h"

enum { MAX_DEPTH = 200, MAX_VARIANTS = 128, FREE_SCALE = 10 };

// A Type message, and what Iceberg adds in its attributes.
typedef struct Description {
    uint64_t kind, length, precision, scale;
    NameList names;
    int32_t id;
    bool is_time, is_uuid, has_nanos;
} Description;

typedef struct SchemaWalk {
    OrcFile *file;
    const Text *types;
    uint32_t next;
    Arena *arena;
} SchemaWalk;

static void read_attribute(Text message, Description *out) {
    Text pair[3] = {text_of(""), text_of(""), text_of("")};
    for (Proto in = proto_of(message); proto_next(&in);)
        pair[in.id < COUNT_OF(pair) ? in.id : 0] = in.bytes;
    int64_t id;
    if (text_equal(pair[1], text_of("iceberg.id")) && parse_integer(pair[2], 10, &id) && id >= 0 &&
        id <= INT32_MAX)
        out->id = (int32_t)id;
    out->is_time |= text_equal(pair[1], text_of("iceberg.long-type")) && text_equal(pair[2], text_of("TIME"));
    out->is_uuid |=
        text_equal(pair[1], text_of("iceberg.binary-type")) && text_equal(pair[2], text_of("UUID"));
    out->has_nanos |=
        text_equal(pair[1], text_of("iceberg.timestamp-unit")) && text_equal(pair[2], text_of("NANOS"));
}

static bool describe(Text message, Arena *arena, Description *out, OrcNode *node) {
    *out = (Description){.id = NO_FIELD_ID};
    Proto in = proto_of(message);
    while (proto_next(&in)) {
        switch (in.id) {
        case 1: out->kind = in.number; break;
        case 2:
            for (uint64_t child; proto_take_number(&in.bytes, &child);)
                LIST_PUSH(arena, &node->children, (uint32_t)child);
            break;
        case 3: LIST_PUSH(arena, &out->names, text_to_string(arena, in.bytes)); break;
        case 4: out->length = in.number; break;
        case 5: out->precision = in.number; break;
        case 6: out->scale = in.number; break;
        case 7: read_attribute(in.bytes, out); break;
        default: break;
        }
    }
    node->kind = MIN(out->kind, ORC_NEWER);
    node->has_free_scale = node->kind == ORC_DECIMAL && !out->precision;
    uint32_t expected = node->kind == ORC_STRUCT ? out->names.count
                        : node->kind == ORC_MAP  ? 2
                                                 : node->kind == ORC_LIST;
    return !in.failed && (node->kind == ORC_UNION || node->children.count == expected);
}

static const Type *leaf_type(Arena *arena, const Description *description) {
    static const Type *const simple[ORC_NEWER + 1] = {&type_boolean, &type_tinyint, &type_smallint,
                                                      &type_integer, &type_bigint,  &type_real,
                                                      &type_double,  &type_varchar, [ORC_DATE] = &type_date};
    int32_t digits = description->id == NO_FIELD_ID || description->has_nanos ? 9 : 6;
    uint64_t length = description->length;
    switch (description->kind) {
    case ORC_LONG: return description->is_time ? type_sized(arena, TYPE_TIME, 6) : &type_bigint;
    case ORC_BINARY: return description->is_uuid ? &type_uuid : &type_varbinary;
    case ORC_TIMESTAMP: return type_sized(arena, TYPE_TIMESTAMP, digits);
    case ORC_INSTANT: return type_sized(arena, TYPE_TIMESTAMP_TZ, digits);
    case ORC_VARCHAR:
        return length && length < UNBOUNDED_LENGTH ? type_sized(arena, TYPE_VARCHAR, (int32_t)length)
                                                   : &type_varchar;
    case ORC_CHAR:
        return length && length <= CHAR_MAX_LENGTH ? type_sized(arena, TYPE_CHAR, (int32_t)length)
                                                   : &type_varchar;
    case ORC_DECIMAL:
        if (!description->precision)
            return type_decimal(arena, DECIMAL_MAX_PRECISION, FREE_SCALE);
        TRY(description->precision <= DECIMAL_MAX_PRECISION && description->scale <= description->precision);
        return type_decimal(arena, (int32_t)description->precision, (int32_t)description->scale);
    default: return simple[MIN(description->kind, ORC_NEWER)];
    }
}

// Gives a field that has children its type, or says why it has none.
static void compose(FileField *field, OrcKind kind, Arena *arena) {
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (child, field->children) {
        if (!child.type) {
            field->foreign_type = child.foreign_type;
            return;
        }
        LIST_PUSH(arena, &types, child.type);
        LIST_PUSH(arena, &names, child.name);
    }
    const Type *type = kind == ORC_LIST  ? type_array(arena, types.items[0])
                       : kind == ORC_MAP ? type_map(arena, types.items[0], types.items[1])
                                         : type_compound(arena, TYPE_ROW, types, names.items);
    if (type->traits & TOO_LARGE || (kind == ORC_UNION && types.count > MAX_VARIANTS + 1))
        field->foreign_type = "a type with too many fields";
    else
        field->type = type;
}

static bool read_field(SchemaWalk *walk, const char *name, uint32_t depth, FileField *out, Error *err) {
    static const char invalid[] = "its schema is not valid";
    Arena *arena = walk->arena;
    OrcNode *node = &walk->file->nodes[walk->next];
    Description description;
    *node = (OrcNode){.statistics = text_of("")};
    if (depth > MAX_DEPTH)
        return fail_with(err, ERR_NOT_SUPPORTED, "its types nest more than %d deep", MAX_DEPTH);
    if (!describe(walk->types[walk->next++], arena, &description, node))
        return fail_damaged(err, invalid);
    *out = (FileField){.name = name, .id = description.id};
    if (node->kind == ORC_UNION)
        LIST_PUSH(arena, &out->children, file_field_of(arena, "tag", &type_tinyint));
    FOR_EACH (child, node->children) {
        if (child != walk->next || child >= walk->file->node_count)
            return fail_damaged(err, invalid);
        const char *part = node->kind == ORC_STRUCT  ? description.names.items[child_at]
                           : node->kind == ORC_UNION ? string_format(arena, "field%u", child_at)
                           : node->kind == ORC_LIST  ? "element"
                           : child_at                ? "value"
                                                     : "key";
        FileField field;
        TRY(read_field(walk, part, depth + 1, &field, err));
        LIST_PUSH(arena, &out->children, field);
    }
    if (out->children.count && (depth || node->kind != ORC_STRUCT))
        compose(out, node->kind, arena);
    else if (!(out->type = leaf_type(arena, &description)))
        out->foreign_type = node->kind == ORC_STRUCT ? "a struct without fields"
                                                     : string_format(arena, "ORC type %lu", description.kind);
    node->type = out->type;
    return budget_check(arena_budget(arena), err);
}

static bool is_transactional(FileFields columns) {
    static const char *const names[] = {"operation", "originalTransaction", "bucket",
                                        "rowId",     "currentTransaction",  "row"};
    TRY(columns.count == COUNT_OF(names));
    FOR_EACH (column, columns)
        TRY(strcasecmp(column.name, names[column_at]) == 0);
    return true;
}

bool orc_read_schema(OrcFile *file, const Text *types, uint32_t count, Arena *arena, Error *err) {
    static const uint32_t only_root = 0;
    if (!count)
        return fail_damaged(err, "it has no schema");
    TRY(file->nodes = arena_try_alloc(arena, count * sizeof(OrcNode), err));
    file->node_count = count;
    SchemaWalk walk = {file, types, 0, arena};
    FileField root;
    TRY(read_field(&walk, "value", 0, &root, err));
    file->node_count = walk.next;
    if (file->nodes->kind == ORC_STRUCT) {
        file->base.columns = root.children;
        file->column_nodes = file->nodes->children.items;
    } else {
        LIST_PUSH(arena, &file->base.columns, root);
        file->column_nodes = &only_root;
    }
    return !is_transactional(file->base.columns) ||
           fail_with(err, ERR_NOT_SUPPORTED,
                     "it belongs to a transactional Hive table, and holds changes rather than rows");
}
