// format/parquet/write/shred.c: Dremel's levels, a whole vector at a time.
// Invariant: a field's vector has one row for each entry of its Levels that has a value, in order.
#include "format/parquet/write/shred.h"
#include "vector/nested.h"
#include "vector/select.h"

typedef struct Shredder {
    const StoredLeaf *leaf; // the next one, and its chunk
    ChunkWriter *const *chunk;
    uint32_t row_count;
    Arena *arena;
    Error *err;
} Shredder;

static ALWAYS_INLINE uint16_t definition_at(const Levels *levels, uint32_t entry) {
    return levels->definition ? levels->definition[entry] : levels->defined;
}

// NULL if no row is null.
static const uint8_t *find_nulls(Arena *arena, const Vector *values) {
    const uint8_t *nulls = values->nulls;
    if (values->encoding == VECTOR_DICTIONARY) {
        TRY(values->dictionary->nulls);
        uint8_t *gathered = arena_alloc_raw(arena, values->count);
        values_gather(1, gathered, values->dictionary->nulls, (Rows){values->codes, values->count});
        nulls = gathered;
    }
    return nulls && memchr(nulls, 1, values->count) ? nulls : NULL;
}

// Goes into an optional field.
static Levels enter_optional(Arena *arena, Levels outer, const uint8_t *nulls) {
    Levels inner = outer;
    inner.defined++;
    if (!nulls && !outer.definition)
        return inner;
    uint16_t *definition = ARENA_RAW(arena, uint16_t, outer.count);
    inner.definition = definition;
    if (!outer.definition) {
        for (size_t i = 0; i < outer.count; i++)
            definition[i] = (uint16_t)(inner.defined - nulls[i]);
        return inner;
    }
    for (uint32_t i = 0, row = 0; i < outer.count; i++) {
        bool has_value = outer.definition[i] == outer.defined;
        definition[i] = (uint16_t)(outer.definition[i] + (has_value & !(nulls && nulls[row])));
        row += has_value;
    }
    return inner;
}

// Goes into arrays, with an entry for each element, or one for an array that has none.
static bool enter_repeated(Shredder *shredder, Levels outer, const Unpacked *elements, Levels *inner) {
    const uint32_t *offsets = elements->offsets;
    size_t most = (size_t)outer.count + elements->values->count;
    uint16_t *repetition = arena_try_alloc(shredder->arena, 2 * most * sizeof *repetition, shredder->err);
    TRY(repetition);
    uint16_t *definition = repetition + most;
    *inner = (Levels){0, outer.defined + 1, outer.depth + 1, definition, repetition};
    uint32_t count = 0;
    for (uint32_t i = 0, row = 0; i < outer.count; i++) {
        bool has_value = definition_at(&outer, i) == outer.defined;
        uint32_t length = offsets[row + has_value] - offsets[row];
        row += has_value;
        repetition[count] = outer.repetition ? outer.repetition[i] : 0;
        definition[count++] = (uint16_t)(definition_at(&outer, i) + (length > 0));
        for (; length > 1; length--, count++)
            repetition[count] = inner->depth, definition[count] = inner->defined;
    }
    inner->count = count;
    return true;
}

static bool shred(Shredder *shredder, const FileField *field, bool is_required, Levels levels,
                  const Vector *values) {
    enum { ENTRY_BYTES = 48 }; // about what a field's levels, values and codes take while it is written
    Arena *arena = shredder->arena;
    TRY(arena_check_room(arena, (size_t)levels.count * ENTRY_BYTES, shredder->err));
    bool is_nested = type_is_nested(field->type);
    if (is_nested || values->encoding == VECTOR_CONSTANT)
        values = vector_flatten(arena, values);
    const uint8_t *nulls = find_nulls(arena, values);
    if (nulls && is_required)
        return fail_with(shredder->err, ERR_CONSTRAINT_VIOLATION,
                         "NULL value not allowed for NOT NULL column: %s", field->name);
    if (nulls)
        values = vector_gather(arena, values, rows_where(arena, nulls, values->count, false));
    if (!is_required)
        levels = enter_optional(arena, levels, nulls);
    if (!is_nested) {
        TRY(values = leaf_store(shredder->leaf++, values, arena, shredder->err));
        return chunk_writer_append(*shredder->chunk++, &levels, values, shredder->row_count, shredder->err);
    }
    Levels inner = levels;
    for (uint32_t i = 0; i < field->children.count; i++) {
        const FileField *child = &field->children.items[i];
        Unpacked part = {0};
        if (field->type->kind == TYPE_ROW) {
            part.values = rows_field(arena, values, i);
        } else {
            TRY(arrays_unpack(arena, type_field(values->type, i), vector_views(arena, values, i, NULL),
                              values->count, &part, shredder->err));
            TRY(i || enter_repeated(shredder, levels, &part, &inner));
        }
        TRY(shred(shredder, child, field_is_required(field, child, i), inner, part.values));
    }
    return true;
}

bool shred_page(const StoredSchema *schema, const Page *page, ChunkWriter *const *chunks, Arena *scratch,
                Error *err) {
    Shredder shredder = {schema->leaves.items, chunks, page->row_count, scratch, err};
    for (uint32_t i = 0; i < schema->columns.count; i++) {
        const FileField *column = &schema->columns.items[i];
        TRY(shred(&shredder, column, column->is_required, (Levels){.count = page->row_count},
                  page->columns[i]));
        arena_reset(scratch);
    }
    return true;
}
