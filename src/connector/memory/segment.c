// connector/memory/segment.c: writing, sharing and merging segments.
#include "connector/memory/segment.h"

enum {
    SEGMENT_BLOCKS = 64,
    SEGMENT_BYTES = 8 << 20, // a segment ends at the block that passes this
    BLOCK_BYTES = 4 << 20,   // and a block at the page whose strings pass this
    COMPACTED_ROWS = 8 * PAGE_ROWS,
    COMPACTED_BYTES = 2 << 20,
};

Segment *segment_retain(Segment *segment) {
    if (segment)
        atomic_fetch_add(&segment->references, 1);
    return segment;
}

void segment_release(Segment *segment) {
    while (segment && atomic_fetch_sub(&segment->references, 1) == 1) {
        Segment *older = segment->older;
        block_free(&segment->memory);
        segment = older;
    }
}

Segment *segments_join(Segment *older, Segment *newer) {
    Segment **end = &newer;
    while (*end)
        end = &(*end)->older;
    *end = older;
    return newer;
}

struct SegmentWriter {
    Budget *budget;
    Arena *scratch;
    RowBuffer *pending; // the next block
    ColumnPacker **packers;
    Sketch *sketches;
    uint32_t row_count, block_count; // in the packers
    Segment *written;
};

static void release_writer(void *object) {
    SegmentWriter *writer = object;
    row_buffer_destroy(writer->pending);
    segment_release(writer->written);
}

SegmentWriter *segment_writer_create(Arena *arena, TypeList types, Budget *budget, Sketch *sketches) {
    SegmentWriter *writer = ARENA_NEW(arena, SegmentWriter);
    *writer = (SegmentWriter){.budget = budget,
                              .scratch = arena_child(arena),
                              .pending = row_buffer_create(arena_budget(arena), types),
                              .packers = ARENA_RAW(arena, ColumnPacker *, types.count),
                              .sketches = sketches};
    arena_defer(arena, release_writer, writer);
    FOR_EACH (type, types)
        writer->packers[type_at] = packer_create(arena, type);
    return writer;
}

static size_t packed_bytes(const SegmentWriter *writer) {
    size_t size_bytes = 0;
    for (uint32_t i = 0; i < writer->pending->types.count; i++)
        size_bytes += packer_size_bytes(writer->packers[i]);
    return size_bytes;
}

static bool end_segment(SegmentWriter *writer, Error *err) {
    uint32_t column_count = writer->pending->types.count;
    size_t header_bytes = round_up(sizeof(Segment) + column_count * sizeof(PackedColumn *), 16);
    Block memory = {0};
    TRY(block_reserve(&memory, writer->budget, header_bytes + packed_bytes(writer), err));
    Segment *segment = memory.data;
    *segment = (Segment){memory, 1, writer->written, writer->row_count, writer->block_count};
    char *next = (char *)segment + header_bytes;
    for (uint32_t i = 0; i < column_count; i++) {
        size_t size_bytes = packer_size_bytes(writer->packers[i]);
        segment->columns[i] = packer_finish(writer->packers[i], next);
        next += size_bytes;
    }
    writer->written = segment;
    writer->row_count = writer->block_count = 0;
    return true;
}

static bool end_block(SegmentWriter *writer, Error *err) {
    RowBuffer *pending = writer->pending;
    for (uint32_t i = 0; i < pending->types.count; i++) {
        arena_reset(writer->scratch);
        TRY(packer_add(writer->packers[i], &pending->columns[i], writer->scratch, err));
        if (writer->sketches)
            sketch_add(&writer->sketches[i], &pending->columns[i], writer->scratch);
    }
    writer->row_count += pending->row_count;
    row_buffer_clear(pending);
    bool is_full = ++writer->block_count == SEGMENT_BLOCKS || packed_bytes(writer) >= SEGMENT_BYTES;
    return !is_full || end_segment(writer, err);
}

bool segment_writer_append(SegmentWriter *writer, const Page *page, Error *err) {
    RowBuffer *pending = writer->pending;
    for (uint32_t first = 0, count; first < page->row_count; first += count) {
        arena_reset(writer->scratch);
        count = MIN(page->row_count - first, PAGE_ROWS - pending->row_count);
        Page *part = page_new(writer->scratch, page->column_count, count);
        for (uint32_t i = 0; i < page->column_count; i++)
            part->columns[i] = vector_slice(writer->scratch, page->columns[i], first, count);
        TRY(row_buffer_append_page(pending, part, writer->scratch, err));
        if (pending->row_count == PAGE_ROWS || arena_size_bytes(pending->strings) >= BLOCK_BYTES)
            TRY(end_block(writer, err));
    }
    return true;
}

bool segment_writer_finish(SegmentWriter *writer, Segment **out, Error *err) {
    TRY(!writer->pending->row_count || end_block(writer, err));
    TRY(!writer->block_count || end_segment(writer, err));
    *out = writer->written;
    writer->written = NULL;
    return true;
}

// Appends the segments that are newer than `kept`, oldest first.
static bool rewrite(SegmentWriter *writer, const Segment *newest, const Segment *kept, Arena *arena,
                    Error *err) {
    LIST(const Segment *) segments = {0};
    for (; newest != kept; newest = newest->older)
        LIST_PUSH(arena, &segments, newest);
    Arena *scratch = arena_child(arena);
    while (segments.count) {
        const Segment *segment = segments.items[--segments.count];
        for (uint32_t block = 0; block < segment->block_count; block++) {
            arena_reset(scratch);
            Rows rows = rows_all(packed_block_rows(segment->columns[0], block));
            Page *page = page_new(scratch, writer->pending->types.count, rows.count);
            FOR_EACH (type, writer->pending->types)
                page->columns[type_at] = packed_load(segment->columns[type_at], type, block, rows, scratch);
            TRY(segment_writer_append(writer, page, err));
        }
    }
    return true;
}

Segment *segments_compact(Segment *newest, TypeList types, Budget *scratch_budget) {
    size_t row_count = newest->row_count, size_bytes = newest->memory.size_bytes;
    Segment *kept = newest->older;
    for (; kept && kept->row_count < 2 * row_count; kept = kept->older) {
        row_count += kept->row_count;
        size_bytes += kept->memory.size_bytes;
        if (row_count > COMPACTED_ROWS || size_bytes > COMPACTED_BYTES)
            break;
    }
    if (kept == newest->older)
        return newest;
    Arena *arena = arena_create(scratch_budget);
    SegmentWriter *writer = segment_writer_create(arena, types, newest->memory.budget, NULL);
    Segment *merged;
    Error refusal;
    if (rewrite(writer, newest, kept, arena, &refusal) && segment_writer_finish(writer, &merged, &refusal)) {
        merged = segments_join(segment_retain(kept), merged);
        segment_release(newest);
        newest = merged;
    }
    arena_destroy(arena);
    return newest;
}
