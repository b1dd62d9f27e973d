// exec/spill.h: pages on disk.
//
//   for each page:  | its size, padded to 16 bytes | the page (vector/serial.h) |
#pragma once
#include "exec/operator.h"

// One operator writes it. Any may read what has been flushed.
typedef struct SpillFile SpillFile;

// A page, or several in a row.
typedef struct SpilledPage {
    const SpillFile *file;
    uint64_t offset;
    size_t size_bytes;
} SpilledPage;

typedef LIST(SpilledPage) SpilledPages;

// Lasts as long as `arena`, which is the operator's or a child of it. Nothing is opened before the first
// write.
SpillFile *spill_file_create(Operator *op, Arena *arena);
uint64_t spill_file_size(const SpillFile *file); // where the next page goes
// The page's vectors are flat. `out` may be NULL.
MUST_USE bool spill_write(SpillFile *file, const Page *page, SpilledPage *out, Error *err);
MUST_USE bool spill_flush(SpillFile *file, Error *err);
// Writes and flushes pages of `page_rows`, and appends them to a list in the file's arena.
MUST_USE bool spill_write_rows(SpillFile *file, const RowBuffer *rows, uint32_t page_rows, SpilledPages *out);
MUST_USE Page *spill_read(SpilledPage spilled, TypeList types, Arena *arena, Error *err);

// Reads pages that lie in a row, many at once. Start as `{pages, .buffer = buffer}`.
typedef struct SpillReader {
    SpilledPage unread;
    Block *buffer;
    Text buffered; // the first of the unread bytes
} SpillReader;

// The page borrows from the buffer until the next call, and is NULL at the end.
MUST_USE bool spill_read_next(SpillReader *reader, TypeList types, Arena *arena, const Page **page,
                              Error *err);
