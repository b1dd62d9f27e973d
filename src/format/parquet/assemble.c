// format/parquet/assemble.c: making arrays, maps and rows from the leaves up, a batch at a time.
// Every leaf below a field has the same account of that field's nulls and lengths, so any one of them serves.
#include "format/parquet/assemble.h"
#include "format/maps.h"
#include "format/widen.h"
#include "vector/nest.h"

typedef struct Planner {
    const DataFile *file;
    const char *column_name;
    Leaves *leaves;
    Arena *arena;
    Error *err;
} Planner;

static bool can_read(const ParquetField *field, const Type *type) {
    if (field->shape != TYPE_UNKNOWN)
        return field->shape == type->kind;
    return field->column->type && format_converts(field->column->type, type);
}

static bool plan_field(Planner *planner, const Projection *wanted, FileFields named,
                       const ParquetField *parent, Assembly *out) {
    *out = (Assembly){.type = wanted->type};
    if (wanted->source == NO_SOURCE)
        return true;
    const FileField *source = &named.items[wanted->source];
    const ParquetField *field = &parent->children.items[wanted->source];
    if (!field->column || source->type == &type_unknown)
        return true;
    if (!can_read(field, wanted->type))
        return fail_with(planner->err, source->type ? ERR_TYPE_MISMATCH : ERR_NOT_SUPPORTED,
                         "Column %s of '%s' has %s, which cannot be read as %s", planner->column_name,
                         planner->file->path, source->type ? source->type->name : source->foreign_type,
                         wanted->type->name);
    uint32_t leaf_count = planner->leaves->count;
    out->field = field;
    out->children = ARENA_ARRAY(planner->arena, Assembly, wanted->type->fields.count);
    for (uint32_t i = 0; i < wanted->type->fields.count; i++)
        TRY(plan_field(planner, &wanted->children[i], source->children, field, &out->children[i]));
    if (planner->leaves->count == leaf_count) {
        out->column = field->column;
        LIST_PUSH(planner->arena, planner->leaves, out);
    }
    return true;
}

Assembly *assembly_plan(const FileScan *scan, Arena *arena, Leaves *leaves, Error *err) {
    const ParquetFile *file = (const ParquetFile *)scan->file;
    Assembly *columns = ARENA_ARRAY(arena, Assembly, scan->column_count + 1);
    Planner planner = {.file = scan->file, .leaves = leaves, .arena = arena, .err = err};
    *leaves = (Leaves){0};
    for (uint32_t i = 0; i < scan->column_count; i++) {
        const Projection *wanted = &scan->columns[i];
        planner.column_name =
            wanted->source == NO_SOURCE ? NULL : file->base.columns.items[wanted->source].name;
        TRY(plan_field(&planner, wanted, file->base.columns, &file->root, &columns[i]));
    }
    return columns;
}

void assembly_start_leaf(const Assembly *leaf, uint32_t group, bool uses_offsets) {
    column_reader_start(leaf->reader, leaf->column,
                        leaf->field->shape == TYPE_UNKNOWN ? leaf->type : &type_unknown, group, uses_offsets);
}

typedef struct Batch {
    uint64_t first_row;
    Rows rows;
    Arena *arena;
    Error *err;
} Batch;

static Vector *load_leaf(const Assembly *leaf, const Batch *batch, Levels *levels) {
    if (leaf->column->max_repetition)
        return chunk_load_repeated(leaf->reader, batch->first_row, batch->rows, leaf->field->present, levels,
                                   batch->arena, batch->err);
    uint8_t *definitions = ARENA_RAW(batch->arena, uint8_t, batch->rows.count);
    *levels = (Levels){NULL, definitions, batch->rows.count};
    return chunk_load_flat(leaf->reader, batch->first_row, batch->rows, definitions, batch->arena,
                           batch->err);
}

// A field's values, as levels tell of them.
typedef struct Outline {
    uint32_t count;
    uint8_t *nulls;    // NULL if none is
    uint32_t *offsets; // of their items, as in Unpacked; NULL for rows
} Outline;

// Each entry writes the place of the next value, and only one that begins a value moves on.
static ALWAYS_INLINE uint32_t trace_entries(const ParquetField *field, Levels levels, bool has_items,
                                            uint8_t *restrict nulls, uint32_t *restrict offsets) {
    uint32_t count = 0, item_count = 0, repetition = field->repetition, present = field->present,
             defined = field->defined;
    for (size_t i = 0; i < levels.count; i++) {
        nulls[count] = levels.definitions[i] < defined;
        if (has_items)
            offsets[count] = item_count;
        count += (levels.repetitions[i] <= repetition) & (levels.definitions[i] >= present);
        item_count += (levels.repetitions[i] <= repetition + 1) & (levels.definitions[i] > defined);
    }
    if (has_items)
        offsets[count] = item_count;
    return count;
}

static Outline trace_outline(const ParquetField *field, Levels levels, Arena *arena) {
    Outline outline = {.count = levels.count, .nulls = ARENA_RAW(arena, uint8_t, levels.count + 1)};
    if (!levels.repetitions) {
        uint8_t *restrict nulls = outline.nulls, defined = field->defined;
        for (size_t i = 0; i < levels.count; i++)
            nulls[i] = levels.definitions[i] < defined;
    } else if (field->shape == TYPE_ROW) {
        outline.count = trace_entries(field, levels, false, outline.nulls, NULL);
    } else {
        outline.offsets = ARENA_RAW(arena, uint32_t, levels.count + 1);
        outline.count = trace_entries(field, levels, true, outline.nulls, outline.offsets);
    }
    outline.nulls = memchr(outline.nulls, 1, outline.count) ? outline.nulls : NULL;
    return outline;
}

// Gives `*levels` those of a leaf below it.
static Vector *load_field(const Assembly *assembly, const Batch *batch, Levels *levels) {
    if (assembly->field->shape == TYPE_UNKNOWN)
        return load_leaf(assembly, batch, levels);
    const Type *type = assembly->type;
    Vector **parts = ARENA_ARRAY(batch->arena, Vector *, type->fields.count);
    TRY(!assembly->column || load_leaf(assembly, batch, levels));
    Levels shortest = assembly->column ? *levels : (Levels){.count = UINT32_MAX};
    for (uint32_t i = 0; i < type->fields.count; i++) {
        if (!assembly->children[i].field)
            continue;
        TRY(parts[i] = load_field(&assembly->children[i], batch, levels));
        shortest = levels->count < shortest.count ? *levels : shortest;
    }
    TRY(arena_check_room(batch->arena, shortest.count * (1 + sizeof(uint32_t)), batch->err));
    Outline outline = trace_outline(assembly->field, *levels = shortest, batch->arena);
    uint32_t part_count = outline.offsets ? outline.offsets[outline.count] : outline.count;
    for (uint32_t i = 0; i < type->fields.count; i++) {
        if (!parts[i])
            parts[i] =
                vector_constant(batch->arena, type_field(type, i), (Value){.is_null = true}, part_count);
        if (parts[i]->count != part_count)
            return fail_null(batch->err, ERR_HIVE_BAD_DATA,
                             "the parts of a nested value differ in their levels");
    }
    Nest nest = {type, outline.count, outline.nulls, outline.offsets, parts};
    return type->kind == TYPE_MAP ? format_maps(batch->arena, nest, batch->err)
                                  : vector_of_nest(batch->arena, nest);
}

Vector *assembly_load(const Assembly *column, uint64_t first_row, Rows rows, Arena *arena, Error *err) {
    if (!column->field)
        return vector_constant(arena, column->type, (Value){.is_null = true}, rows.count);
    if (column->field->shape == TYPE_UNKNOWN)
        return chunk_load_flat(column->reader, first_row, rows, NULL, arena, err);
    return load_field(column, &(Batch){first_row, rows, arena, err}, &(Levels){0});
}
