// format/parquet/pages.h: stepping through a column chunk's pages, reading only those that are opened.
#pragma once
#include "format/parquet/index.h"

enum { PAGES_READ_AHEAD_BYTES = 8 << 10 }; // a read ends no further than this past a page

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
    uint64_t offset;         // of the next header
    PageLocations locations; // none unless pages_start() was asked for them
} PageCursor;

// With an `index_arena`, it reads the chunk's offset index into that.
MUST_USE bool pages_start(PageCursor *cursor, const ParquetColumn *column, uint32_t group, Arena *index_arena,
                          Error *err);
// The page that holds `row`, if the offset index tells and the cursor has not passed its header; or NULL.
const PageLocation *pages_locate(const PageCursor *cursor, uint64_t row);
// It is damage if there is no next page.
MUST_USE bool pages_next(PageCursor *cursor, StoredPage *page, Error *err);
// Reads, checks and decompresses a page; `*levels` are those that version 2 stores before the content.
// Both may lie in the window, and last until the cursor is used again.
MUST_USE bool pages_open(PageCursor *cursor, const StoredPage *page, Block *buffer, const uint8_t **levels,
                         Content *content, Error *err);
