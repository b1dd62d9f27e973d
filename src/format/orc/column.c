// format/orc/column.c: what all kinds of node share: their streams, seeking, and nulls.
#include "format/orc/column.h"

OrcColumn *orc_column_new(StripeLayout *stripe, uint32_t number, const Projection *wanted) {
    Arena *arena = stripe->arena;
    const OrcNode *node = &stripe->input->file->nodes[number];
    const StripeColumn *layout = &stripe->columns[number];
    uint32_t field_count = type_is_nested(wanted->type) ? wanted->type->fields.count : 0;
    OrcColumn *column = ARENA_NEW(arena, OrcColumn);
    *column = (OrcColumn){.stripe = stripe,
                          .node = number,
                          .kind = node->kind,
                          .stored = field_count ? NULL : type_copy(arena, node->type),
                          .type = type_copy(arena, wanted->type),
                          .values = column->streams + layout->has_nulls,
                          .sources = ARENA_RAW(arena, int32_t, field_count),
                          .children = ARENA_ARRAY(arena, OrcColumn *, field_count)};
    for (uint32_t i = 0; i < layout->row_stream_count; i++) {
        RowStream stream = layout->row_streams[i];
        column->streams[i] = orc_runs_of(orc_stream_of(stripe->input, layout->streams[stream.kind], arena),
                                         stream.coding, stream.is_signed, arena);
    }
    for (uint32_t i = 0; i < field_count; i++) {
        int32_t child = (column->sources[i] = wanted->children[i].source) - (node->kind == ORC_UNION);
        if (child >= 0)
            column->children[i] = orc_column_new(stripe, node->children.items[child], &wanted->children[i]);
    }
    return column;
}

static uint32_t child_count(const OrcColumn *column) {
    return type_is_nested(column->type) ? column->type->fields.count : 0;
}

bool orc_column_serves(const OrcColumn *column, uint32_t node, const Projection *wanted) {
    TRY(column->node == node && strcmp(column->type->name, wanted->type->name) == 0);
    for (uint32_t i = 0; i < child_count(column); i++) {
        const OrcColumn *child = column->children[i];
        TRY(column->sources[i] == wanted->children[i].source &&
            (!child || orc_column_serves(child, child->node, &wanted->children[i])));
    }
    return true;
}

static bool check_indexes(const OrcColumn *column, bool *are_whole, Error *err) {
    if (column->stripe->columns[column->node].row_stream_count) {
        const RowIndex *index = orc_row_index(column->stripe, column->node, err);
        TRY(index);
        *are_whole &= index->places != NULL;
    }
    for (uint32_t i = 0; i < child_count(column); i++)
        TRY(!column->children[i] || check_indexes(column->children[i], are_whole, err));
    return true;
}

static bool seek(OrcColumn *column, uint64_t group, Error *err) {
    const StripeColumn *layout = &column->stripe->columns[column->node];
    for (uint32_t i = 0; i < layout->row_stream_count; i++)
        TRY(orc_runs_seek(&column->streams[i],
                          layout->index->places + group * layout->place_numbers +
                              layout->row_streams[i].first_number,
                          err));
    for (uint32_t i = 0; i < child_count(column); i++)
        TRY(!column->children[i] || seek(column->children[i], group, err));
    return true;
}

bool orc_column_seek(OrcColumn *column, uint64_t group, bool *moved, Error *err) {
    *moved = true;
    return check_indexes(column, moved, err) && (!*moved || seek(column, group, err));
}

Sparse sparse_of(Arena *arena, const uint8_t *present, uint32_t count, Rows picks) {
    if (!memchr(present, 0, count))
        return (Sparse){count, picks, NULL};
    Sparse sparse = {.nulls = arena_alloc_raw(arena, picks.count)};
    if (!picks.index) {
        for (size_t i = 0; i < picks.count; i++) {
            sparse.nulls[i] = !present[i];
            sparse.value_picks.count += present[i];
        }
        sparse.value_count = sparse.value_picks.count;
        for (size_t i = picks.count; i < count; i++)
            sparse.value_count += present[i];
        return sparse;
    }
    uint32_t *before = ARENA_RAW(arena, uint32_t, count), *index = ARENA_RAW(arena, uint32_t, picks.count),
             total = 0, picked = 0;
    for (size_t i = 0; i < count; total += present[i++])
        before[i] = total;
    for (size_t i = 0; i < picks.count; i++) {
        sparse.nulls[i] = !present[picks.index[i]];
        index[picked] = before[picks.index[i]];
        picked += present[picks.index[i]];
    }
    return (Sparse){total, {index, picked}, sparse.nulls};
}

Vector *sparse_spread(Arena *arena, const Sparse *sparse, Vector *values, uint32_t count) {
    if (values->count == count)
        return values;
    if (!values->count)
        return vector_constant(arena, values->type, (Value){.is_null = true}, count);
    const uint8_t *nulls = sparse->nulls;
    uint32_t *index = ARENA_RAW(arena, uint32_t, count);
    for (uint32_t i = 0, next = 0; i < count; next += !nulls[i++])
        index[i] = nulls[i] ? 0 : next;
    if (values->encoding == VECTOR_DICTIONARY) {
        uint32_t null_code = values->dictionary->count - 1;
        for (size_t i = 0; i < count; i++)
            index[i] = nulls[i] ? null_code : values->codes[index[i]];
        return vector_dictionary(arena, values->dictionary, values->dictionary_id, index, count);
    }
    Vector *spread = vector_gather(arena, values, (Rows){index, count});
    for (size_t i = 0; spread->nulls && i < count; i++)
        spread->nulls[i] |= nulls[i];
    spread->nulls = spread->nulls ? spread->nulls : sparse->nulls;
    return spread;
}

Vector *orc_column_read(OrcColumn *column, uint32_t count, Rows picks, Arena *arena, Error *err) {
    Sparse sparse = {count, picks, NULL};
    if (column->values != column->streams) {
        const uint8_t *present = orc_runs_read(column->streams, count, arena, err);
        TRY(present);
        sparse = sparse_of(arena, present, count, picks);
    }
    Vector *values = (type_is_nested(column->type) ? orc_nested_read : orc_values_read)(
        column, sparse.value_count, sparse.value_picks, arena, err);
    return values ? sparse_spread(arena, &sparse, values, picks.count) : NULL;
}
