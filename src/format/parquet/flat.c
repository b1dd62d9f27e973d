// format/parquet/flat.c: loading chosen rows of a leaf that does not repeat, so that each row is one entry.
// Rows that lie in several pages are loaded as a piece from each, and the pieces are joined.
#include "base/cpu.h"
#include "format/parquet/chunk.h"

enum { WORDS = PAGE_ROWS / 64 + 1 };

// Some rows' definition levels.
typedef struct Presence {
    uint64_t bits[WORDS];                      // set for a row that has a value
    uint32_t before[WORDS];                    // how many are set in the words before each
    uint32_t levels[PAGE_ROWS + HYBRID_SLACK]; // only if they are more than those bits
} Presence;

// Reads those of the next `count` rows.
KERNEL static bool pass_levels(ColumnReader *reader, uint32_t count, Presence *out, Error *err) {
    Hybrid *runs = &reader->definitions.runs;
    uint32_t max = reader->column->max_definition, defined = 0;
    if (max == 1) {
        TRY(hybrid_read_bits(runs, reader->entries_passed, count, out->bits, err));
    } else {
        TRY(hybrid_pick(runs, (Picks){reader->entries_passed, rows_all(count)}, out->levels, err));
        memset(out->bits, 0, sizeof out->bits);
        for (uint32_t first = 0; first < count; first += 32) {
            uint32_t half = 0;
            for (uint32_t i = 0; i < MIN(32, count - first); i++)
                half |= (uint32_t)(out->levels[first + i] == max) << i;
            out->bits[first / 64] |= (uint64_t)half << first % 64;
        }
    }
    for (uint32_t word = 0; word * 64 < count; word++) {
        out->before[word] = defined;
        defined += (uint32_t)__builtin_popcountll(out->bits[word]);
    }
    reader->entries_passed += count;
    reader->values_passed += defined;
    return true;
}

// `picks` are rows of the open page. Their levels go to `kept`, unless that is NULL.
KERNEL static Vector *load_with_nulls(ColumnReader *reader, Picks picks, uint8_t *kept, Arena *arena,
                                      Error *err) {
    Presence present;
    uint32_t places[PAGE_ROWS], start = picks_at(picks, 0), span = picks_end(picks) - start,
                                count = picks.rows.count;
    while (reader->entries_passed < start)
        TRY(pass_levels(reader, MIN(start - reader->entries_passed, PAGE_ROWS), &present, err));
    uint32_t first_value = reader->values_passed;
    TRY(pass_levels(reader, span, &present, err));
    Picks defined = {first_value, rows_all(reader->values_passed - first_value)};
    if (defined.rows.count == span)
        return chunk_load_values(reader, (Picks){picks.first - start + first_value, picks.rows}, arena, err);
    uint8_t *restrict nulls = ARENA_RAW(arena, uint8_t, count + 8);
    for (uint32_t i = 0; count == span && i < count; i += 8) { // a bit becomes a byte
        uint64_t absent = (uint8_t) ~(present.bits[i / 64] >> i % 64),
                 bytes =
                     (((absent & 0x7F) * 0x0002040810204081ull) & 0x0101010101010101ull) | absent >> 7 << 56;
        memcpy(nulls + i, &bytes, 8);
    }
    if (count < span) {
        uint32_t found = 0, offset = picks.first - start;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t row = picks.rows.index[i] + offset;
            uint64_t word = present.bits[row / 64], has_value = word >> row % 64 & 1;
            nulls[i] = (uint8_t)(has_value ^ 1);
            places[found] =
                present.before[row / 64] + (uint32_t)__builtin_popcountll(word & ((1ull << row % 64) - 1));
            found += (uint32_t)has_value;
        }
        defined.rows = (Rows){places, found};
    }
    for (size_t i = 0; kept && reader->column->max_definition == 1 && i < count; i++)
        kept[i] = nulls[i] ^ 1;
    for (uint32_t i = 0; kept && reader->column->max_definition > 1 && i < count; i++)
        kept[i] = (uint8_t)present.levels[picks_at(picks, i) - start];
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
