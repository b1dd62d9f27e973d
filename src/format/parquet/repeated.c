// format/parquet/repeated.c: loading chosen rows of a leaf in a list, where only the repetition levels say
// where a row begins. They are decoded a window at a time, and values only for the rows that are wanted.
#include "base/cpu.h"
#include "format/parquet/chunk.h"

enum {
    COUNTED_BLOCK = 64,
    // About what an entry takes on its way to a packed value. A few bytes of a file can stand for any number.
    ENTRY_BYTES = 48,
};

typedef struct LevelWindow {
    uint8_t repetitions[PAGE_ROWS], definitions[PAGE_ROWS];
    uint32_t at, count;
    uint64_t rows_begun; // in the chunk, before `at`
} LevelWindow;

// One call's work.
typedef struct Load {
    ColumnReader *reader;
    uint64_t first_row;    // of those that are wanted
    const uint8_t *wanted; // a flag for each row from there on; NULL if all are
    uint32_t entry_count, retained_count;
    Pieces pieces;
    Arena *arena;
    Error *err;
} Load;

KERNEL static bool read_levels(Hybrid *runs, Picks picks, uint32_t max, uint8_t *restrict out, Error *err) {
    _Alignas(32) uint32_t levels[PAGE_ROWS + HYBRID_SLACK];
    TRY(hybrid_pick(runs, picks, levels, err));
    uint8_t greatest = 0;
    for (size_t i = 0; i < picks.rows.count; i++) {
        out[i] = (uint8_t)levels[i];
        greatest = MAX(greatest, out[i]);
    }
    return greatest <= max || fail_damaged(err, "a level is deeper than the schema");
}

static bool page_is_read(const ColumnReader *reader) {
    return reader->page_start + reader->entries_passed == reader->page_end;
}

static bool fill_window(ColumnReader *reader, Error *err) {
    LevelWindow *window = reader->window;
    const ParquetColumn *column = reader->column;
    window->at = 0;
    window->count = (uint32_t)MIN(reader->page_end - reader->page_start - reader->entries_passed, PAGE_ROWS);
    Picks picks = {reader->entries_passed, rows_all(window->count)};
    reader->entries_passed += window->count;
    TRY(read_levels(&reader->repetitions.runs, picks, column->max_repetition, window->repetitions, err));
    TRY(read_levels(&reader->definitions.runs, picks, column->max_definition, window->definitions, err));
    bool begins_row = !window->rows_begun || (!picks.first && reader->pages.locations.count);
    return !begins_row || !window->repetitions[0] || fail_damaged(err, "a page begins within a row");
}

static bool next_page(Load *load) {
    TRY(pieces_retain(load->pieces, load->retained_count, load->arena, load->err));
    load->retained_count = load->pieces.count;
    return chunk_open_page(load->reader, load->reader->page_end, load->err);
}

// Where in the window `row` begins, or else its end. The rows before that are counted as begun.
KERNEL static uint32_t find_row(LevelWindow *window, uint64_t row) {
    const uint8_t *repetitions = window->repetitions;
    uint64_t left = row - window->rows_begun;
    size_t at = window->at;
    for (; at + COUNTED_BLOCK <= window->count; at += COUNTED_BLOCK) {
        uint8_t begun = 0;
        for (size_t i = 0; i < COUNTED_BLOCK; i++)
            begun += !repetitions[at + i];
        if (begun > left)
            break;
        left -= begun;
    }
    for (; at < window->count && (left | repetitions[at]); at++)
        left -= !repetitions[at];
    window->rows_begun = row - left;
    return (uint32_t)at;
}

// Moves to `end`, and gives the number of values on the way.
KERNEL static uint32_t pass_entries(ColumnReader *reader, uint32_t end) {
    LevelWindow *window = reader->window;
    uint8_t max = reader->column->max_definition;
    uint16_t count = 0;
    for (size_t i = window->at; i < end; i++)
        count += window->definitions[i] == max;
    window->at = end;
    reader->values_passed += count;
    return count;
}

// Keeps the levels of wanted rows up to `end`, and gives which of the values there are theirs. `row` is that
// of the entry before, among `wanted`.
static Rows select_entries(Load *load, uint32_t row, uint32_t end, uint32_t *restrict places) {
    const ColumnReader *reader = load->reader;
    const LevelWindow *window = reader->window;
    uint8_t *restrict repetitions = reader->repetitions.kept->data, *restrict definitions =
                                                                        reader->definitions.kept->data;
    const uint8_t *wanted = load->wanted;
    uint32_t kept = load->entry_count, place_count = 0, max = reader->column->max_definition;
    for (uint32_t i = window->at, value = 0; i < end; i++) {
        uint32_t has_value = window->definitions[i] == max;
        row += !window->repetitions[i];
        repetitions[kept] = window->repetitions[i];
        definitions[kept] = window->definitions[i];
        places[place_count] = value;
        kept += wanted[row];
        place_count += wanted[row] & has_value;
        value += has_value;
    }
    load->entry_count = kept;
    return (Rows){places, place_count};
}

static bool make_room(Load *load, size_t count) {
    Budget *budget = load->reader->pages.budget;
    if (count > INT32_MAX)
        return fail_with(load->err, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT,
                         "The arrays of one page have too many elements");
    return arena_check_room(load->arena, count * ENTRY_BYTES, load->err) &&
           block_grow(load->reader->repetitions.kept, budget, count + 1, load->err) &&
           block_grow(load->reader->definitions.kept, budget, count + 1, load->err);
}

// Takes what the window has of the rows before `end_row`.
static bool take_entries(Load *load, uint64_t end_row) {
    ColumnReader *reader = load->reader;
    LevelWindow *window = reader->window;
    uint32_t places[PAGE_ROWS], row = (uint32_t)(window->rows_begun - load->first_row - 1);
    uint32_t end = find_row(window, end_row), count = end - window->at;
    TRY(make_room(load, (size_t)load->entry_count + count));
    Picks picks = {.first = reader->values_passed};
    if (load->wanted) {
        picks.rows = select_entries(load, row, end, places);
        pass_entries(reader, end);
    } else {
        memcpy((uint8_t *)reader->repetitions.kept->data + load->entry_count,
               window->repetitions + window->at, count);
        memcpy((uint8_t *)reader->definitions.kept->data + load->entry_count,
               window->definitions + window->at, count);
        load->entry_count += count;
        picks.rows = rows_all(pass_entries(reader, end));
    }
    if (!picks.rows.count)
        return true;
    Vector *piece = chunk_load_values(reader, picks, load->arena, load->err);
    TRY(piece);
    LIST_PUSH(load->arena, &load->pieces, piece);
    return true;
}

static bool skip_to_first_row(Load *load) {
    ColumnReader *reader = load->reader;
    LevelWindow *window = reader->window;
    const PageLocation *location = pages_locate(&reader->pages, load->first_row);
    if (location) {
        TRY(chunk_jump(reader, location, load->err) && next_page(load));
        window->at = window->count = 0;
        window->rows_begun = location->first_row;
    }
    for (;;) {
        pass_entries(reader, find_row(window, load->first_row));
        if (window->at < window->count)
            return true;
        TRY((!page_is_read(reader) || next_page(load)) && fill_window(reader, load->err));
    }
}

// A row may go on in the next page, unless the chunk has an offset index.
static bool take_rows(Load *load, uint64_t end_row) {
    ColumnReader *reader = load->reader;
    const LevelWindow *window = reader->window;
    for (;;) {
        TRY(take_entries(load, end_row));
        if (window->at < window->count)
            return true;
        if (page_is_read(reader)) {
            if (window->rows_begun == end_row &&
                (reader->pages.locations.count || reader->page_end == reader->pages.chunk.value_count))
                return true;
            TRY(next_page(load));
        }
        TRY(fill_window(reader, load->err));
    }
}

// Whether each entry that is present is null.
static void find_nulls(const Levels *levels, uint8_t present, uint8_t defined, uint8_t *restrict nulls) {
    const uint8_t *definitions = levels->definitions;
    uint32_t count = 0;
    for (size_t i = 0, end = levels->count; i < end; i++) {
        nulls[count] = definitions[i] != defined;
        count += definitions[i] >= present;
    }
}

KERNEL static uint32_t count_present(const Levels *levels, uint8_t present) {
    uint32_t count = 0;
    for (size_t i = 0; i < levels->count; i++)
        count += levels->definitions[i] >= present;
    return count;
}

Vector *chunk_load_repeated(ColumnReader *reader, uint64_t first_row, Rows rows, uint8_t present,
                            Levels *levels, Arena *arena, Error *err) {
    TRY(chunk_begin(reader, err));
    if (!reader->window)
        reader->window = ARENA_NEW(reader->chunk_arena, LevelWindow);
    uint32_t first = rows_at(rows, 0), span = rows_at(rows, rows.count - 1) + 1 - first;
    uint8_t *wanted = span > rows.count ? ARENA_ARRAY(arena, uint8_t, span) : NULL;
    for (uint32_t i = 0; wanted && i < rows.count; i++)
        wanted[rows.index[i] - first] = 1;
    Load load = {
        .reader = reader, .first_row = first_row + first, .wanted = wanted, .arena = arena, .err = err};
    TRY(skip_to_first_row(&load) && take_rows(&load, load.first_row + span));
    *levels = (Levels){reader->repetitions.kept->data, reader->definitions.kept->data, load.entry_count};
    Vector *values = load.pieces.count ? pieces_join(load.pieces, arena) : NULL;
    uint32_t count = count_present(levels, present);
    uint8_t *nulls = NULL;
    if (values && values->count < count)
        find_nulls(levels, present, reader->column->max_definition,
                   nulls = ARENA_RAW(arena, uint8_t, count + 1));
    return chunk_insert_nulls(reader, values, nulls, count, arena, err);
}
