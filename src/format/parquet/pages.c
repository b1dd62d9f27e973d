// format/parquet/pages.c: reading pages through a window that is no larger than one of them needs.
#include "format/parquet/pages.h"

#include <libdeflate.h>

enum {
    NEXT_HEADER_BYTES = 256,     // read with a page, to save a call
    MAX_HEADER_BYTES = 32 << 20, // statistics may hold two whole values
    TRUSTED_PAGE_BYTES = 16 << 20,
};

bool pages_start(PageCursor *cursor, const ParquetColumn *column, uint32_t group, Arena *index_arena,
                 Error *err) {
    TRY(parquet_chunk(cursor->input->file, group, column, &cursor->chunk, err));
    cursor->offset = cursor->chunk.start;
    cursor->window_start = cursor->window_end = 0;
    cursor->locations = (PageLocations){0};
    return !index_arena ||
           index_read_locations(cursor->input, group, &cursor->chunk, index_arena, &cursor->locations, err);
}

const PageLocation *pages_locate(const PageCursor *cursor, uint64_t row) {
    TRY(cursor->locations.count);
    const PageLocation *page = index_find_page(cursor->locations, row);
    return page->offset >= cursor->offset ? page : NULL;
}

// The bytes must lie within the chunk.
static const uint8_t *fetch(PageCursor *cursor, uint64_t offset, size_t size_bytes, Error *err) {
    if (offset < cursor->window_start || offset + size_bytes > cursor->window_end || !cursor->window->data) {
        File *source = cursor->input->source;
        size_bytes =
            MIN(MAX(size_bytes + NEXT_HEADER_BYTES, PAGES_READ_AHEAD_BYTES), cursor->chunk.end - offset);
        cursor->window_start = cursor->window_end = offset;
        TRY(block_reserve(cursor->window, cursor->budget, size_bytes, err));
        TRY(source->read(source, offset, size_bytes, cursor->window->data, err));
        cursor->window_end += size_bytes;
        cursor->input->physical_bytes += size_bytes;
    }
    return (const uint8_t *)cursor->window->data + (offset - cursor->window_start);
}

bool pages_next(PageCursor *cursor, StoredPage *page, Error *err) {
    uint64_t left_bytes = cursor->chunk.end - cursor->offset;
    if (!left_bytes)
        return fail_damaged(err, "a chunk ends before its rows do");
    // A header does not say how long it is: try what is at hand, then more.
    for (size_t size_bytes = 1;; size_bytes = MIN(4 * size_bytes, left_bytes)) {
        const uint8_t *start = fetch(cursor, cursor->offset, size_bytes, err);
        TRY(start);
        size_bytes = cursor->window_end - cursor->offset;
        Thrift in = {start, start + size_bytes, false};
        if (page_header_read(&in, &page->header)) {
            page->offset = cursor->offset + (uint64_t)(in.at - start);
            cursor->offset = page->offset + page->header.compressed_bytes;
            return cursor->offset <= cursor->chunk.end ||
                   fail_damaged(err, "a page goes past the end of its chunk");
        }
        if (size_bytes == left_bytes || size_bytes >= MAX_HEADER_BYTES)
            return fail_damaged(err, "a page header cannot be decoded");
    }
}

bool pages_open(PageCursor *cursor, const StoredPage *page, Block *buffer, const uint8_t **levels,
                Content *content, Error *err) {
    const PageHeader *header = &page->header;
    if (header->uncompressed_bytes > MAX(cursor->chunk.uncompressed_bytes, TRUSTED_PAGE_BYTES))
        return fail_damaged(err, "a page is larger than its chunk");
    const uint8_t *stored = fetch(cursor, page->offset, header->compressed_bytes, err);
    TRY(stored);
    if (header->has_crc && libdeflate_crc32(0, stored, header->compressed_bytes) != header->crc)
        return fail_damaged(err, "a page does not match its checksum");
    uint32_t level_bytes = header->repetition_bytes + header->definition_bytes;
    *levels = stored;
    return content_open(content, cursor->input->codecs,
                        header->is_compressed ? cursor->chunk.codec : CODEC_NONE, stored + level_bytes,
                        header->compressed_bytes - level_bytes, buffer,
                        header->uncompressed_bytes - level_bytes, err);
}
