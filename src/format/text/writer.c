// format/text/writer.c: blocks of text, each compressed on its own.
#include "format/text/writer.h"

#include "format/compress.h"
#include "format/text/file.h"

enum { BLOCK_BYTES = 1 << 20, GZIP_LEVEL = 5, ZSTD_LEVEL = 3 };

typedef struct TextWriter {
    FileWriter writer;
    OutputFile *out;
    Compression codec;
    Text header;
    RowEncoder *encode;
    const void *settings;
    Arena *arena;
    bool has_begun;
    uint64_t row_count;
} TextWriter;

typedef struct BlockWriter {
    RowWriter writer;
    TextWriter *file;
    TextRows rows;
    uint64_t row_count;
    Arena *for_page, *for_codec;
    Compressor *compressor; // NULL until it is needed
} BlockWriter;

static bool compress(BlockWriter *writer, Text *text, Error *err) {
    Compression codec = writer->file->codec;
    CompressionChoice choice = {codec, codec == CODEC_GZIP ? GZIP_LEVEL : ZSTD_LEVEL, .has_checksum = true};
    if (!writer->compressor)
        writer->compressor = compressor_new(writer->for_codec, choice);
    return compressor_run(writer->compressor, *text, text, err);
}

static RowWriter *open_rows(FileWriter *base, Arena *arena, Error *err);

// Even without a header: a compressed file needs one member.
static bool begin(TextWriter *file, Error *err) {
    if (file->has_begun)
        return true;
    Arena *scratch = arena_create(arena_budget(file->arena));
    Text header = file->header;
    file->has_begun =
        compress(CONTAINER_OF(open_rows(&file->writer, scratch, err), BlockWriter, writer), &header, err) &&
        file->out->write(file->out, header.data, header.size, err);
    arena_destroy(scratch);
    return file->has_begun;
}

static bool write_block(BlockWriter *writer, Error *err) {
    FileOutlet *outlet = writer->writer.outlet;
    Text text = {writer->rows.block->data, writer->rows.size_bytes};
    if (!text.size)
        return true;
    FileWriter *target = compress(writer, &text, err) ? outlet->enter(outlet, err) : NULL;
    TRY(target);
    TextWriter *file = CONTAINER_OF(target, TextWriter, writer);
    file->row_count += writer->row_count;
    writer->rows.size_bytes = writer->row_count = 0;
    return outlet->leave(outlet, begin(file, err) && file->out->write(file->out, text.data, text.size, err),
                         err);
}

static bool append(RowWriter *base, const Page *page, Error *err) {
    BlockWriter *writer = CONTAINER_OF(base, BlockWriter, writer);
    Page *flat = page_new(writer->for_page, page->column_count, page->row_count);
    for (uint32_t column = 0; column < page->column_count; column++)
        flat->columns[column] = (Vector *)vector_flatten(writer->for_page, page->columns[column]);
    for (uint32_t row = 0; row < page->row_count;) {
        uint32_t first = row;
        TRY(writer->file->encode(&writer->rows, flat, &row, BLOCK_BYTES, err));
        writer->row_count += row - first;
        TRY(writer->rows.size_bytes < BLOCK_BYTES || write_block(writer, err));
    }
    arena_reset(writer->for_page);
    base->held_bytes = writer->rows.block->size_bytes * (writer->file->codec ? 2 : 1);
    return true;
}

static bool flush(RowWriter *base, Error *err) {
    BlockWriter *writer = CONTAINER_OF(base, BlockWriter, writer);
    TRY(write_block(writer, err));
    block_free(writer->rows.block);
    arena_empty(writer->for_page);
    arena_empty(writer->for_codec);
    writer->compressor = NULL;
    base->held_bytes = 0;
    return true;
}

static RowWriter *open_rows(FileWriter *base, Arena *arena, Error *err UNUSED) {
    TextWriter *file = CONTAINER_OF(base, TextWriter, writer);
    BlockWriter *writer = ARENA_NEW(arena, BlockWriter);
    *writer = (BlockWriter){.writer = {.append = append, .flush = flush},
                            .file = file,
                            .rows = {file->settings, arena, arena_block(arena), .scratch.arena = arena},
                            .for_page = arena_child(arena),
                            .for_codec = arena_child(arena)};
    return &writer->writer;
}

static bool finish(FileWriter *base, FileSummary *out, Error *err) {
    TextWriter *file = CONTAINER_OF(base, TextWriter, writer);
    *out = (FileSummary){.row_count = file->row_count};
    return begin(file, err);
}

FileWriter *text_writer_new(OutputFile *out, Options options, Text header, RowEncoder *encode,
                            const void *settings, Arena *arena, Error *err) {
    Compression codec = CODEC_NONE;
    TRY(option_compression(options, arena, &codec, err));
    TextWriter *file = ARENA_NEW(arena, TextWriter);
    *file = (TextWriter){
        {.open_rows = open_rows, .finish = finish}, out, codec, header, encode, settings, .arena = arena};
    return &file->writer;
}
