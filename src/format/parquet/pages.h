// format/parquet/pages.h: stepping through a column chunk's pages, reading only those that are opened.
#pragma once
#include "format/parquet/parquet.h"

typedef struct StoredPage {
    PageHeader header;
    uint64_t offset; // of what follows the header
} StoredPage;

typedef struct PageCursor {
    ParquetInput *input;
    Budget *budget;
    Block *window; // holds the file's bytes from `window_start` to `window_end`
    uint64_t window_start, window_end;
    ColumnChunk chunk;
    uint64_t offset; // of the next header
} PageCursor;

MUST_USE bool pages_start(PageCursor *cursor, const ParquetColumn *column, uint32_t group, Error *err);
// It is damage if there is no next page.
MUST_USE bool pages_next(PageCursor *cursor, StoredPage *page, Error *err);
// Reads, checks and decompresses a page; `*levels` are those that version 2 stores before the content.
// Both may lie in the window, and last until the cursor is used again.
MUST_USE bool pages_open(PageCursor *cursor, const StoredPage *page, Block *buffer, const uint8_t **levels,
                         Content *content, Error *err);
