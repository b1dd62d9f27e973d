// format/parquet/write/writer.c: options, and each thread's row groups.
#include "format/parquet/write/writer.h"
#include "format/parquet/write/footer.h"
#include "format/parquet/write/shred.h"

enum { DEFAULT_GROUP_ROWS = 128 * 1024 };
// As plain values: a row group ends once it has the first, and rows are taken at most the second at a time.
enum { GROUP_MAX_BYTES = 128 << 20, SLICE_MAX_BYTES = 4 << 20 };

const char *const parquet_write_options[] = {"compression", "compression_level", "row_group_size", NULL};

typedef struct ParquetWriter {
    FileWriter base;
    StoredSchema schema;
    CompressionChoice compression;
    FileLayout *layout;
} ParquetWriter;

typedef struct GroupWriter {
    RowWriter base;
    ParquetWriter *file;
    Budget budget; // counts what `state` holds
    Arena *state;  // NULL after a flush; it owns what follows
    Arena *slices;
    Workbench bench;
    ChunkWriter **chunks;
    uint32_t row_count; // of the row group so far
    size_t plain_bytes;
} GroupWriter;

static void free_state(void *object) {
    GroupWriter *writer = object;
    arena_destroy(writer->state);
    writer->state = NULL;
    writer->base.held_bytes = 0;
}

static void make_state(GroupWriter *writer) {
    const ParquetWriter *file = writer->file;
    Arena *arena = writer->state = arena_create(&writer->budget);
    writer->slices = arena_child(arena);
    writer->bench =
        (Workbench){arena_child(arena), arena_child(arena), compressor_new(arena, file->compression),
                    arena_block(arena), arena_block(arena), file->base.group_rows};
    writer->chunks = ARENA_RAW(arena, ChunkWriter *, file->schema.leaves.count);
    for (uint32_t i = 0; i < file->schema.leaves.count; i++)
        writer->chunks[i] = chunk_writer_new(&file->schema.leaves.items[i], &writer->bench, arena);
}

static bool end_group(GroupWriter *writer, Error *err) {
    ParquetWriter *file = writer->file;
    WrittenChunk *chunks = ARENA_RAW(writer->bench.group, WrittenChunk, file->schema.leaves.count);
    for (uint32_t i = 0; i < file->schema.leaves.count; i++) {
        TRY(chunk_writer_finish(writer->chunks[i], &chunks[i], err));
        arena_reset(writer->bench.scratch);
    }
    FileOutlet *outlet = writer->base.outlet;
    FileWriter *target = outlet->enter(outlet, err);
    TRY(target);
    FileLayout *layout = CONTAINER_OF(target, ParquetWriter, base)->layout;
    bool ok = outlet->leave(outlet, file_layout_append(layout, chunks, writer->row_count, err), err);
    arena_reset(writer->bench.group);
    writer->row_count = 0;
    writer->plain_bytes = 0;
    return ok;
}

static bool append_slices(GroupWriter *writer, const Page *page, Error *err) {
    size_t size_bytes = 0;
    for (uint32_t i = 0; i < writer->file->schema.columns.count; i++)
        size_bytes += vector_plain_bytes(page->columns[i]);
    uint32_t count = page->row_count, first = MIN(count, writer->file->base.group_rows - writer->row_count);
    if (size_bytes > SLICE_MAX_BYTES)
        first = MIN(first, (count + 1) / 2);
    if (first < count)
        return append_slices(writer, page_slice(writer->slices, page, 0, first), err) &&
               append_slices(writer, page_slice(writer->slices, page, first, count - first), err);
    TRY(shred_page(&writer->file->schema, page, writer->chunks, writer->bench.scratch, err));
    writer->row_count += count;
    writer->plain_bytes += size_bytes;
    return (writer->row_count < writer->file->base.group_rows && writer->plain_bytes < GROUP_MAX_BYTES) ||
           end_group(writer, err);
}

static bool append_page(RowWriter *base, const Page *page, Error *err) {
    GroupWriter *writer = CONTAINER_OF(base, GroupWriter, base);
    if (!page->row_count)
        return true;
    if (!writer->state)
        make_state(writer);
    TRY(append_slices(writer, page, err));
    arena_reset(writer->slices);
    base->held_bytes = writer->budget.used_bytes;
    return true;
}

static bool flush_rows(RowWriter *base, Error *err) {
    GroupWriter *writer = CONTAINER_OF(base, GroupWriter, base);
    TRY(!writer->row_count || end_group(writer, err));
    free_state(writer);
    return true;
}

static RowWriter *open_rows(FileWriter *base, Arena *arena, UNUSED Error *err) {
    GroupWriter *writer = ARENA_NEW(arena, GroupWriter);
    writer->base = (RowWriter){.append = append_page, .flush = flush_rows};
    writer->file = CONTAINER_OF(base, ParquetWriter, base);
    writer->budget.parent = arena_budget(arena);
    arena_defer(arena, free_state, writer);
    return &writer->base;
}

static bool finish_file(FileWriter *base, FileSummary *out, Error *err) {
    return file_layout_finish(CONTAINER_OF(base, ParquetWriter, base)->layout, out, err);
}

FileWriter *parquet_writer_new(OutputFile *out, FileFields columns, Options options, Arena *arena,
                               Error *err) {
    ParquetWriter *writer = ARENA_NEW(arena, ParquetWriter);
    *writer = (ParquetWriter){.base = {.open_rows = open_rows, .finish = finish_file},
                              .compression = {.codec = CODEC_SNAPPY}};
    int64_t group_rows = DEFAULT_GROUP_ROWS;
    TRY(compression_choose(options, arena, &writer->compression, err));
    TRY(option_integer(options, "row_group_size", &group_rows, ERR_INVALID_ARGUMENTS, err));
    if (group_rows < 1 || group_rows > INT32_MAX)
        return fail_null(err, ERR_INVALID_ARGUMENTS, "row_group_size must be from 1 to %d rows", INT32_MAX);
    writer->base.group_rows = (uint32_t)group_rows;
    TRY(stored_schema_make(&writer->schema, columns, arena, err));
    writer->layout = file_layout_new(out, &writer->schema, writer->compression.codec, arena);
    return &writer->base;
}
