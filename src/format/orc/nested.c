// format/orc/nested.c: structs, unions, lists and maps, packed from the vectors of their children.
#include "vector/nested.h"
#include "format/maps.h"
#include "format/orc/column.h"
#include "format/widen.h"

// Of one batch, and about what each takes while it is read.
enum { MAX_ELEMENTS = 1 << 28, ELEMENT_BYTES = 48 };

static Vector *all_null(Arena *arena, const Type *type, uint32_t count) {
    return vector_constant(arena, type, (Value){.is_null = true}, count);
}

static const Vector *read_child(OrcColumn *column, uint32_t field, uint32_t count, Rows picks, Arena *arena,
                                Error *err) {
    return column->children[field] ? orc_column_read(column->children[field], count, picks, arena, err)
                                   : all_null(arena, type_field(column->type, field), picks.count);
}

// A union is a row of its tag and its variants, of which all but one are null.
static const Vector *read_variant(OrcColumn *column, uint32_t field, const uint8_t *tags, uint32_t count,
                                  Rows picks, Arena *arena, Error *err) {
    if (column->sources[field] == 0) {
        Vector *picked = vector_new(arena, &type_tinyint, LAYOUT_I32, picks.count);
        for (uint32_t i = 0; i < picks.count; i++)
            ((int32_t *)picked->values)[i] = tags[rows_at(picks, i)];
        return format_convert(arena, picked, type_field(column->type, field), err);
    }
    uint8_t *present = arena_alloc_raw(arena, count);
    for (size_t i = 0; i < count; i++)
        present[i] = tags[i] + 1 == column->sources[field];
    Sparse sparse = sparse_of(arena, present, count, picks);
    const Vector *values = read_child(column, field, sparse.value_count, sparse.value_picks, arena, err);
    return values ? sparse_spread(arena, &sparse, vector_alias(arena, vector_flatten(arena, values)),
                                  picks.count)
                  : NULL;
}

static bool read_rows(OrcColumn *column, uint32_t count, Rows picks, Str *out, Arena *arena, Error *err) {
    const uint8_t *tags = NULL;
    if (column->kind == ORC_UNION) {
        TRY(tags = orc_runs_read(column->values, count, arena, err));
        for (size_t i = 0; i < count; i++)
            if (tags[i] >= column->stripe->input->file->nodes[column->node].children.count)
                return fail_damaged(err, "a union's tag names no variant");
    }
    const Vector **fields = ARENA_RAW(arena, const Vector *, column->type->fields.count);
    for (uint32_t i = 0; i < column->type->fields.count; i++) {
        TRY(arena_check_room(arena, (size_t)count * ELEMENT_BYTES, err));
        TRY(fields[i] = tags ? read_variant(column, i, tags, count, picks, arena, err)
                             : read_child(column, i, count, picks, arena, err));
    }
    return !picks.count || rows_pack(arena, column->type, fields, picks.count, out, err);
}

// The elements of the next `count` lists: how many there are, and which belong to the picked lists.
typedef struct Elements {
    uint32_t count;
    Rows picks;
    uint32_t *offsets; // among the picks
} Elements;

static bool read_lengths(OrcColumn *column, uint32_t count, Rows picks, Elements *out, Arena *arena,
                         Error *err) {
    const uint64_t *lengths = orc_runs_read(column->values, count, arena, err);
    TRY(lengths);
    uint32_t *starts = ARENA_RAW(arena, uint32_t, count + 1), total = 0;
    for (size_t i = 0; i < count; total += (uint32_t)lengths[i++]) {
        if (lengths[i] > MAX_ELEMENTS - total)
            return fail_with(err, ERR_NOT_SUPPORTED, "the lists of %d rows claim more than %d elements",
                             PAGE_ROWS, MAX_ELEMENTS);
        starts[i] = total;
    }
    starts[count] = total;
    TRY(arena_check_room(arena, (size_t)total * ELEMENT_BYTES, err));
    *out = (Elements){total, rows_all(starts[picks.count]), starts};
    if (!picks.index)
        return true;
    uint32_t *index = ARENA_RAW(arena, uint32_t, total), picked = 0;
    out->offsets = ARENA_RAW(arena, uint32_t, picks.count + 1);
    for (size_t i = 0; i < picks.count; i++) {
        out->offsets[i] = picked;
        for (uint32_t at = starts[picks.index[i]]; at < starts[picks.index[i] + 1]; at++)
            index[picked++] = at;
    }
    out->offsets[picks.count] = picked;
    out->picks = (Rows){index, picked};
    return true;
}

static bool read_collections(OrcColumn *column, uint32_t count, Rows picks, Str *out, Arena *arena,
                             Error *err) {
    Elements elements = {0};
    const Vector *parts[2] = {0};
    TRY(read_lengths(column, count, picks, &elements, arena, err));
    for (uint32_t i = 0; i < column->type->fields.count; i++)
        TRY(parts[i] = read_child(column, i, elements.count, elements.picks, arena, err));
    if (column->kind == ORC_LIST)
        return arrays_pack(arena, &(Unpacked){parts[0], elements.offsets}, picks.count, out, err);
    Vector *maps =
        format_maps(arena, (Nest){column->type, picks.count, NULL, elements.offsets, (Vector **)parts}, err);
    TRY(maps && vector_load(maps, err));
    memcpy(out, maps->values, picks.count * sizeof *out);
    return true;
}

Vector *orc_nested_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    Vector *out = vector_new(arena, column->type, LAYOUT_STR, picks.count);
    return (column->type->kind == TYPE_ROW ? read_rows : read_collections)(column, count, picks, out->values,
                                                                           arena, err)
               ? out
               : NULL;
}
