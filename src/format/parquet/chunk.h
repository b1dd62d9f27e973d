// format/parquet/chunk.h: reading one leaf, chunk after chunk, with the same buffers.
// A chunk is a sequence of entries, each a pair of levels. Those that are fully defined have a value.
#pragma once
#include "format/parquet/pages.h"
#include "format/parquet/values.h"

typedef struct Dictionary {
    const Vector *entries; // NULL until needed
    uint64_t id;
} Dictionary;

typedef struct LevelStream {
    Hybrid runs;     // of the open page
    Block *repacked; // what they read, if the page has them in another encoding
    Block *kept;     // a byte for each entry of the rows that were loaded last
} LevelStream;

typedef struct ColumnReader {
    const ParquetColumn *column;
    const Type *type;
    uint32_t group;
    bool uses_offsets, skips_values, started;
    PageCursor pages;

    Arena *chunk_arena;
    Block *dictionary_buffer;
    StoredPage dictionary_page; // its offset is zero if there is none
    Dictionary dictionary, dictionary_with_null;

    uint64_t page_start, page_end; // the entries of the open page
    Block *page_buffer;
    Content content;
    PageEncoding encoding;
    size_t values_offset;
    bool values_started; // a page of nulls need not have valid values
    Hybrid codes;
    ValueDecoder values;

    bool may_have_nulls;
    LevelStream repetitions, definitions;
    uint32_t entries_passed, values_passed; // in this page, while its levels are read
    struct LevelWindow *window;             // repeated.c's; NULL until needed
} ColumnReader;

// The entries of some rows. Without `repetitions`, each is a row.
typedef struct Levels {
    const uint8_t *repetitions, *definitions;
    uint32_t count;
} Levels;

ColumnReader *column_reader_new(ParquetInput *input, Arena *arena);
// Turns to a chunk of the input's file, of which nothing is read until it is needed. As `unknown`, only its
// levels are. If that is the chunk at hand it just goes on, so clear `column` first to go back or to another
// file.
void column_reader_start(ColumnReader *reader, const ParquetColumn *column, const Type *type, uint32_t group,
                         bool uses_offsets);

// For both, `rows` count from `first_row` of the group, are less than PAGE_ROWS, ascend strictly and follow
// those of earlier calls. What they give lasts until the next call.
// flat.c: a value for each row; and its level, unless `definitions` is NULL.
MUST_USE Vector *chunk_load_flat(ColumnReader *reader, uint64_t first_row, Rows rows, uint8_t *definitions,
                                 Arena *arena, Error *err);
// repeated.c: a value for each entry that is defined to `present` or more.
MUST_USE Vector *chunk_load_repeated(ColumnReader *reader, uint64_t first_row, Rows rows, uint8_t present,
                                     Levels *levels, Arena *arena, Error *err);

// What those two share:
MUST_USE bool chunk_begin(ColumnReader *reader, Error *err);
// Makes a page from pages_locate() the next.
MUST_USE bool chunk_jump(ColumnReader *reader, const PageLocation *location, Error *err);
// Opens the page that holds `entry`, which follows the open one.
MUST_USE bool chunk_open_page(ColumnReader *reader, uint64_t entry, Error *err);
// `picks` count the values of the open page.
MUST_USE Vector *chunk_load_values(ColumnReader *reader, Picks picks, Arena *arena, Error *err);
// Spreads `values`, which are NULL if there are none, over those of `count` places that are not null.
MUST_USE Vector *chunk_insert_nulls(ColumnReader *reader, Vector *values, uint8_t *nulls, uint32_t count,
                                    Arena *arena, Error *err);

typedef LIST(Vector *) Pieces;
Vector *pieces_join(Pieces pieces, Arena *arena); // at least one
// Copies the strings of pieces from `first` on, before the next page takes their buffer.
MUST_USE bool pieces_retain(Pieces pieces, uint32_t first, Arena *arena, Error *err);
