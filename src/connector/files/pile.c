// connector/files/pile.c: a list of row buffers and spilled pages.
#include "connector/files/pile.h"

enum { BUFFER_OVERHEAD_BYTES = 2048, COLUMN_OVERHEAD_BYTES = 256 };

typedef struct Piece {
    struct Piece *next;
    RowBuffer *rows; // which owns the piece; or NULL, and then:
    const void *spilled;
    uint32_t taken_rows;
} Piece;

Page *gather_page(Arena *arena, const RowBuffer *source, Rows rows, uint32_t first) {
    Rows some = {rows.index + first, MIN(rows.count - first, PAGE_ROWS)};
    Page *page = page_new(arena, source->types.count, some.count);
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = vector_gather(arena, &source->columns[i], some);
    return page;
}

void pile_join(Pile *pile, Pile *more) {
    if (!more->first)
        return;
    *(pile->first ? &pile->last->next : &pile->first) = more->first;
    pile->last = more->last;
    pile->row_count += more->row_count;
    pile->held_bytes += more->held_bytes;
    *more = (Pile){0};
}

static size_t held_by(const RowBuffer *rows) {
    return row_buffer_size_bytes(rows) + BUFFER_OVERHEAD_BYTES +
           (size_t)rows->types.count * COLUMN_OVERHEAD_BYTES;
}

bool pile_keep(Pile *pile, const RowBuffer *source, Rows rows, Error *err) {
    RowBuffer *kept = row_buffer_gather(source, rows, err);
    TRY(kept);
    Piece *piece = arena_copy(kept->arena, &(Piece){.rows = kept}, sizeof *piece);
    pile_join(pile, &(Pile){piece, piece, rows.count, held_by(kept)});
    return true;
}

bool pile_spill(Pile *pile, const RowBuffer *source, Rows rows, const SinkPlace *place, Arena *arena,
                Arena *scratch, Error *err) {
    for (uint32_t done = 0; done < rows.count; done += PAGE_ROWS) {
        arena_reset(scratch);
        const Page *page = gather_page(scratch, source, rows, done);
        Piece *piece = ARENA_NEW(arena, Piece);
        TRY(piece->spilled = place->spill(place->context, page, err));
        pile_join(pile, &(Pile){piece, piece, page->row_count, 0});
    }
    return true;
}

static void release_rows(void *rows) { row_buffer_destroy(rows); }

Page *pile_take(Pile *pile, uint64_t most_rows, TypeList types, const SinkPlace *place, Arena *scratch,
                Error *err) {
    Piece *piece = pile->first;
    Page *page = piece->rows ? row_buffer_page(scratch, piece->rows, piece->taken_rows,
                                               (uint32_t)MIN(most_rows, PAGE_ROWS))
                             : place->unspill(piece->spilled, types, scratch, err);
    TRY(page);
    pile->row_count -= page->row_count;
    piece->taken_rows += page->row_count;
    if (piece->rows && piece->taken_rows < piece->rows->row_count)
        return page;
    pile->first = piece->next;
    if (piece->rows) {
        pile->held_bytes -= held_by(piece->rows);
        arena_defer(scratch, release_rows, piece->rows);
    }
    return page;
}

void pile_discard(Pile *pile) {
    for (Piece *piece = pile->first, *next; piece; piece = next) {
        next = piece->next;
        row_buffer_destroy(piece->rows);
    }
    *pile = (Pile){0};
}
