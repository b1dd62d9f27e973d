// vector/nest.c: choosing rows of a nest, and packing it when somebody wants whole values.
#include "vector/nest.h"
#include "vector/lazy.h"
#include "vector/nested.h"
#include "vector/select.h"

typedef struct NestSource {
    Nest nest;
    Arena *arena;
    Vector *packed; // all of it; NULL until needed
} NestSource;

static NestSource *source_of(Arena *arena, Nest nest) {
    return arena_copy(arena, &(NestSource){nest, arena, NULL}, sizeof(NestSource));
}

// A row that is chosen twice must not be copied twice: an array beside each of its elements would be
// quadratic.
static bool may_repeat(Rows rows) {
    bool repeats = false;
    for (uint32_t i = 1; rows.index && i < rows.count; i++)
        repeats |= rows.index[i] <= rows.index[i - 1];
    return repeats;
}

// Of the chosen arrays, which get `offsets`.
static Rows choose_elements(Arena *arena, const Nest *nest, Rows rows, uint32_t *offsets) {
    offsets[0] = 0;
    for (uint32_t i = 0; i < rows.count; i++)
        offsets[i + 1] = offsets[i] + nest->offsets[rows_at(rows, i) + 1] - nest->offsets[rows_at(rows, i)];
    uint32_t *index = ARENA_RAW(arena, uint32_t, offsets[rows.count] + 1);
    for (uint32_t i = 0; i < rows.count; i++)
        for (uint32_t at = offsets[i], from = nest->offsets[rows_at(rows, i)]; at < offsets[i + 1]; at++)
            index[at] = from++;
    return (Rows){index, offsets[rows.count]};
}

static NestSource *choose_rows(Arena *arena, NestSource *source, Rows rows) {
    const Nest *all = &source->nest;
    if (!rows.index && rows.count == all->count)
        return source;
    Nest chosen = {
        .type = all->type, .count = rows.count, .parts = ARENA_RAW(arena, Vector *, all->type->fields.count)};
    if (all->nulls) {
        uint8_t *nulls = ARENA_RAW(arena, uint8_t, rows.count);
        for (uint32_t i = 0; i < rows.count; i++)
            nulls[i] = all->nulls[rows_at(rows, i)];
        chosen.nulls = memchr(nulls, 1, rows.count) ? nulls : NULL;
    }
    if (all->offsets) {
        uint32_t *offsets = ARENA_RAW(arena, uint32_t, rows.count + 1);
        rows = choose_elements(arena, all, rows, offsets);
        chosen.offsets = offsets;
    }
    for (uint32_t i = 0; i < all->type->fields.count; i++)
        chosen.parts[i] = nest_gather(arena, all->parts[i], rows);
    return source_of(arena, chosen);
}

static bool pack(NestSource *source, Error *err) {
    const Nest *nest = &source->nest;
    Vector *packed = vector_new(source->arena, nest->type, LAYOUT_STR, nest->count);
    packed->nulls = nest->nulls;
    for (uint32_t i = 0; i < nest->type->fields.count; i++)
        TRY(vector_load(nest->parts[i], err));
    Arena *arena = source->arena;
    Unpacked first = {nest->parts[0], nest->offsets};
    TRY(!nest->count ||
        (nest->type->kind == TYPE_ARRAY ? arrays_pack(arena, &first, nest->count, packed->values, err)
         : nest->type->kind == TYPE_MAP
             ? maps_pack(arena, &first, nest->parts[1], nest->count, packed->values, err)
             : rows_pack(arena, nest->type, (const Vector *const *)nest->parts, nest->count, packed->values,
                         err)));
    source->packed = packed;
    return true;
}

static Vector *load_packed(void *context, UNUSED uint32_t column, Rows rows, Arena *arena, Error *err) {
    NestSource *source = context;
    if (!source->packed && !may_repeat(rows)) {
        source = choose_rows(arena, source, rows);
        rows.index = NULL;
    }
    TRY(source->packed || pack(source, err));
    return vector_gather(arena, source->packed, rows);
}

Vector *vector_of_nest(Arena *arena, Nest nest) {
    return vector_lazy(arena, nest.type, load_packed, source_of(arena, nest), 0, rows_all(nest.count));
}

bool vector_load_parts(Vector *vector, Error *err) {
    while (vector->encoding == VECTOR_LAZY &&
           (vector->lazy->load != load_packed || may_repeat(vector->lazy->rows)))
        TRY(lazy_step(vector, err));
    return true;
}

const Nest *vector_nest(Vector *vector) {
    TRY(vector->encoding == VECTOR_LAZY);
    Lazy *lazy = vector->lazy;
    NestSource *chosen = lazy->source = choose_rows(lazy->arena, lazy->source, lazy->rows);
    lazy->rows.index = NULL;
    return &chosen->nest;
}

Vector *nest_gather(Arena *arena, const Vector *vector, Rows rows) {
    if (vector->encoding != VECTOR_LAZY)
        return vector_gather(arena, vector, rows);
    return vector_lazy(arena, vector->type, load_packed, vector->lazy->source, 0,
                       rows_compose(arena, vector->lazy->rows, rows));
}

Vector *nest_slice(Arena *arena, const Vector *vector, uint32_t first, uint32_t count) {
    if (vector->encoding != VECTOR_LAZY)
        return vector_slice(arena, vector, first, count);
    uint32_t *index = ARENA_RAW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        index[i] = first + i;
    return nest_gather(arena, vector, (Rows){index, count});
}
