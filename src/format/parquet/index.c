// format/parquet/index.c: reading offset and column indexes. Field numbers are parquet.thrift's.
#include "format/parquet/index.h"

// The indexes of a row group's columns lie side by side, so one read serves several.
enum { LEAST_LOCAL_BYTES = 2 << 10, LEAST_REMOTE_BYTES = 128 << 10 };

const uint8_t *index_fetch(ParquetInput *input, ByteRange range, Error *err) {
    ByteRange *held = &input->index_held;
    if (range.offset < held->offset || range.offset + range.size_bytes > held->offset + held->size_bytes) {
        size_t least_bytes = input->file->is_remote ? LEAST_REMOTE_BYTES : LEAST_LOCAL_BYTES;
        size_t size_bytes = MIN(MAX(range.size_bytes, least_bytes), input->file->data_bytes - range.offset);
        *held = (ByteRange){0};
        TRY(block_reserve(input->index_buffer, arena_budget(input->arena), size_bytes, err));
        TRY(input->source->read(input->source, range.offset, size_bytes, input->index_buffer->data, err));
        *held = (ByteRange){range.offset, size_bytes};
        input->physical_bytes += size_bytes;
        if (input->index_reads)
            LIST_PUSH(input->arena, input->index_reads, *held);
    }
    return (const uint8_t *)input->index_buffer->data + (range.offset - held->offset);
}

static bool open_index(ParquetInput *input, ByteRange range, Thrift *out, Error *err) {
    const uint8_t *bytes = index_fetch(input, range, err);
    TRY(bytes);
    *out = (Thrift){bytes, bytes + range.size_bytes, false};
    return true;
}

static PageLocation read_location(Thrift *in) {
    PageLocation page = {0};
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        if (field.id == 1 || field.id == 3)
            *(field.id == 1 ? &page.offset : &page.first_row) = (uint64_t)thrift_integer(in, field.type);
        else
            thrift_skip(in, field.type);
    }
    return page;
}

bool index_read_locations(ParquetInput *input, uint32_t group, const ColumnChunk *chunk, Arena *arena,
                          PageLocations *out, Error *err) {
    *out = (PageLocations){0};
    if (!chunk->offset_index.size_bytes)
        return true;
    Thrift in;
    ThriftField field = {0};
    TRY(open_index(input, chunk->offset_index, &in, err));
    uint32_t count =
        thrift_next(&in, &field) && field.id == 1 ? thrift_list(&in, field.type, &field.type) : 0;
    PageLocation *pages = arena_try_alloc(arena, ((size_t)count + 1) * sizeof *pages, err);
    TRY(pages);
    for (uint32_t i = 0; i < count; i++)
        pages[i] = read_location(&in);
    pages[count] = (PageLocation){chunk->end, input->file->groups[group].row_count};
    bool is_valid =
        !in.failed && field.type == THRIFT_STRUCT && pages[0].offset >= chunk->start && !pages[0].first_row;
    for (uint32_t i = 0; i < count; i++)
        is_valid &= pages[i].offset < pages[i + 1].offset && pages[i].first_row < pages[i + 1].first_row;
    if (is_valid)
        *out = (PageLocations){pages, count, count};
    return true;
}

const PageLocation *index_find_page(PageLocations locations, uint64_t row) {
    uint32_t low = 0;
    for (uint32_t high = locations.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(locations.items[middle].first_row <= row ? &low : &high) = middle;
    }
    return &locations.items[low];
}

enum { NULL_PAGES = 1, MIN_VALUES, MAX_VALUES, NULL_COUNTS = 5, NAN_COUNTS = 8 };

// One of the lists of a column index, which all have an item for each page.
static void read_page_items(Thrift *in, ThriftField field, ChunkStatistics *pages, bool *is_null_page,
                            uint32_t count) {
    ThriftType type;
    in->failed |= thrift_list(in, field.type, &type) != count;
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        switch (field.id) {
        case NULL_PAGES: is_null_page[i] = thrift_integer(in, THRIFT_BYTE) == THRIFT_TRUE; break;
        case MIN_VALUES: pages[i].min = thrift_binary(in, type); break;
        case MAX_VALUES: pages[i].max = thrift_binary(in, type); break;
        case NULL_COUNTS: pages[i].null_count = thrift_integer(in, type); break;
        default: pages[i].nan_count = thrift_integer(in, type);
        }
    }
}

bool index_read_statistics(ParquetInput *input, const ColumnChunk *chunk, PageLocations locations,
                           Arena *arena, ChunkStatistics **out, Error *err) {
    *out = NULL;
    if (!chunk->column_index.size_bytes)
        return true;
    Thrift in;
    TRY(open_index(input, chunk->column_index, &in, err));
    ChunkStatistics *pages = arena_try_alloc(arena, locations.count * sizeof *pages, err);
    TRY(pages);
    bool *is_null_page = ARENA_RAW(arena, bool, locations.count);
    for (uint32_t i = 0; i < locations.count; i++) {
        pages[i] =
            (ChunkStatistics){.null_count = -1, .nan_count = chunk->statistics.nan_count == 0 ? 0 : -1};
        is_null_page[i] = true;
    }
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        if ((field.id >= NULL_PAGES && field.id <= MAX_VALUES) || field.id == NULL_COUNTS ||
            field.id == NAN_COUNTS)
            read_page_items(&in, field, pages, is_null_page, locations.count);
        else
            thrift_skip(&in, field.type);
    }
    // A writer that gathers no statistics may call every page null, so only the count of nulls is believed.
    for (uint32_t i = 0; i < locations.count; i++) {
        uint64_t row_count = locations.items[i + 1].first_row - locations.items[i].first_row;
        if (is_null_page[i] != ((uint64_t)pages[i].null_count == row_count))
            pages[i] = (ChunkStatistics){.null_count = -1, .nan_count = -1};
    }
    *out = in.failed ? NULL : pages;
    return true;
}
