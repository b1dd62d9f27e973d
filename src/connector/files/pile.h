// connector/files/pile.h: rows that wait to be written, in memory or on disk, oldest first.
#pragma once
#include "spi/sink_place.h"
#include "vector/row_buffer.h"

// Zero is empty. It owns its rows.
typedef struct Pile {
    struct Piece *first, *last;
    uint64_t row_count;
    size_t held_bytes; // in memory
} Pile;

// `rows` have an index.
MUST_USE bool pile_keep(Pile *pile, const RowBuffer *source, Rows rows, Error *err);
// What says where the rows are goes in `arena`, which must outlast the pile.
MUST_USE bool pile_spill(Pile *pile, const RowBuffer *source, Rows rows, const SinkPlace *place, Arena *arena,
                         Arena *scratch, Error *err);
// Moves all of `more` to its end.
void pile_join(Pile *pile, Pile *more);
// Takes the next rows of a pile that has some. A spilled page comes whole. They last until `scratch` is
// reset.
MUST_USE Page *pile_take(Pile *pile, uint64_t most_rows, TypeList types, const SinkPlace *place,
                         Arena *scratch, Error *err);
void pile_discard(Pile *pile);

// A flat page of `rows` from `first` on, which have an index: as many as a page holds.
Page *gather_page(Arena *arena, const RowBuffer *source, Rows rows, uint32_t first);
