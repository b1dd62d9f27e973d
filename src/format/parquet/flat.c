// format/parquet/flat.c: loading chosen rows of a leaf that does not repeat, so that each row is one entry.
// Rows that lie in several pages are loaded as a piece from each, and the pieces are joined.
#include "base/cpu.h"
#include "format/parquet/chunk.h"

// Reads the definition levels of the next `count` rows.
KERNEL static bool pass_levels(ColumnReader *reader, uint32_t count, uint32_t *levels, Error *err) {
    TRY(hybrid_pick(&reader->definitions.runs, (Picks){reader->entries_passed, rows_all(count)}, levels,
                    err));
    uint32_t defined = 0, max = reader->column->max_definition;
    for (size_t i = 0; i < count; i++)
        defined += levels[i] == max;
    reader->entries_passed += count;
    reader->values_passed += defined;
    return true;
}

// `picks` are rows of the open page. Their levels go to `kept`, unless that is NULL.
KERNEL static Vector *load_with_nulls(ColumnReader *reader, Picks picks, uint8_t *kept, Arena *arena,
                                      Error *err) {
    uint32_t levels[PAGE_ROWS + HYBRID_SLACK], places[PAGE_ROWS], max = reader->column->max_definition;
    uint32_t start = picks_at(picks, 0), span = picks_end(picks) - start, count = picks.rows.count;
    while (reader->entries_passed < start)
        TRY(pass_levels(reader, MIN(start - reader->entries_passed, PAGE_ROWS), levels, err));
    uint32_t first_value = reader->values_passed;
    TRY(pass_levels(reader, span, levels, err));
    Picks defined = {first_value, rows_all(reader->values_passed - first_value)};
    if (defined.rows.count == span)
        return chunk_load_values(reader, (Picks){picks.first - start + first_value, picks.rows}, arena, err);
    uint8_t *nulls = ARENA_RAW(arena, uint8_t, count);
    if (count == span) {
        for (size_t i = 0; i < count; i++)
            nulls[i] = levels[i] != max;
        for (size_t i = 0; kept && i < count; i++)
            kept[i] = (uint8_t)levels[i];
    } else {
        for (uint32_t i = 0, place = 0; i < span; place += levels[i++] == max)
            places[i] = place;
        defined.rows = (Rows){places, 0};
        for (uint32_t i = 0; i < count; i++) {
            uint32_t row = picks_at(picks, i) - start;
            nulls[i] = levels[row] != max;
            places[defined.rows.count] = places[row];
            defined.rows.count += levels[row] == max;
            if (kept)
                kept[i] = (uint8_t)levels[row];
        }
    }
    Vector *values = NULL;
    TRY(!defined.rows.count || (values = chunk_load_values(reader, defined, arena, err)));
    return chunk_insert_nulls(reader, values, nulls, count, arena, err);
}

// How many of `rows` are less than `end`.
static uint32_t count_before(Rows rows, uint64_t end) {
    uint32_t low = 0, high = rows.count;
    while (low < high && rows_at(rows, high - 1) >= end) {
        uint32_t middle = (low + high) / 2;
        if (rows_at(rows, middle) < end)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

static bool turn_to_row(ColumnReader *reader, uint64_t row, Error *err) {
    const PageLocation *location = pages_locate(&reader->pages, row);
    TRY(!location || chunk_jump(reader, location, err));
    TRY(chunk_open_page(reader, row, err));
    return !location || reader->page_end == location[1].first_row ||
           fail_damaged(err, "a page is not as its index says");
}

Vector *chunk_load_flat(ColumnReader *reader, uint64_t first_row, Rows rows, uint8_t *definitions,
                        Arena *arena, Error *err) {
    TRY(chunk_begin(reader, err));
    if (definitions)
        memset(definitions, reader->column->max_definition, rows.count);
    Pieces pieces = {0};
    for (uint32_t count = rows.count;;) {
        if (first_row + rows_at(rows, 0) >= reader->page_end)
            TRY(turn_to_row(reader, first_row + rows_at(rows, 0), err));
        Picks picks = {(uint32_t)(first_row - reader->page_start),
                       {rows.index, count_before(rows, reader->page_end - first_row)}};
        Vector *piece =
            reader->may_have_nulls
                ? load_with_nulls(reader, picks, definitions ? definitions + count - rows.count : NULL, arena,
                                  err)
                : chunk_load_values(reader, picks, arena, err);
        if (!piece || piece->count == count)
            return piece;
        LIST_PUSH(arena, &pieces, piece);
        rows.count -= piece->count;
        if (!rows.count)
            return pieces_join(pieces, arena);
        if (rows.index)
            rows.index += piece->count;
        else
            first_row += piece->count;
        TRY(pieces_retain(pieces, pieces.count - 1, arena, err));
    }
}
