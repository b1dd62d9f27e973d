// format/avro/writer.c: a container file with deflated blocks.
#include "base/random.h"
#include "format/avro/avro.h"

#include <libdeflate.h>

enum { BLOCK_BYTES = 256 << 10, DEFLATE_LEVEL = 3 };

void avro_put_long(TextBuffer *out, int64_t value) {
    char *start = buffer_reserve(out, 10), *at = start;
    uint64_t bits = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    buffer_commit(out, (size_t)(at - start));
}

void avro_put_text(TextBuffer *out, Text text) {
    avro_put_long(out, (int64_t)text.size);
    buffer_append(out, text);
}

AvroWriter avro_writer(Arena *arena, const char *schema, NameList metadata) {
    AvroWriter writer = {.file.arena = arena, .block.arena = arena};
    random_fill(writer.sync, sizeof writer.sync);
    buffer_puts(&writer.file, "Obj\1");
    const char *own[] = {"avro.schema", schema, "avro.codec", "deflate"};
    avro_put_long(&writer.file, (int64_t)(metadata.count + COUNT_OF(own)) / 2);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        avro_put_text(&writer.file, text_of(own[i]));
    FOR_EACH (text, metadata)
        avro_put_text(&writer.file, text_of(text));
    avro_put_long(&writer.file, 0);
    buffer_append(&writer.file, (Text){writer.sync, sizeof writer.sync});
    return writer;
}

static void end_block(AvroWriter *writer) {
    TextBuffer *block = &writer->block;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    size_t room = libdeflate_deflate_compress_bound(compressor, block->size);
    char *deflated = buffer_reserve(block, room);
    size_t size = libdeflate_deflate_compress(compressor, block->data, block->size, deflated, room);
    libdeflate_free_compressor(compressor);
    avro_put_long(&writer->file, writer->record_count);
    avro_put_text(&writer->file, (Text){deflated, size});
    buffer_append(&writer->file, (Text){writer->sync, sizeof writer->sync});
    block->size = 0;
    writer->record_count = 0;
}

void avro_end_record(AvroWriter *writer) {
    writer->record_count++;
    if (writer->block.size >= BLOCK_BYTES)
        end_block(writer);
}

Text avro_finish(AvroWriter *writer) {
    if (writer->record_count)
        end_block(writer);
    return buffer_text(&writer->file);
}
