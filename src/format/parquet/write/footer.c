// format/parquet/write/footer.c: the file's structure.
//
//   | PAR1 | row groups | column indexes | offset indexes | footer | its size | PAR1 |
#include "format/parquet/write/footer.h"

static const Text magic = {"PAR1", 4};

typedef struct PlacedChunk {
    Text metadata;
    ByteRange column_index, offset_index; // among their kind; the first may be empty
} PlacedChunk;

typedef struct PlacedGroup {
    PlacedChunk *chunks;
    uint64_t offset, stored_bytes, uncompressed_bytes, row_count;
} PlacedGroup;

struct FileLayout {
    OutputFile *file;
    const StoredSchema *schema;
    Compression codec;
    Arena *arena, *scratch;
    uint64_t size_bytes;
    LIST(PlacedGroup) groups;
    TextBuffer column_indexes, offset_indexes;
    Extremes *extremes; // for each leaf
    uint64_t *leaf_bytes;
};

FileLayout *file_layout_new(OutputFile *file, const StoredSchema *schema, Compression codec, Arena *arena) {
    FileLayout *layout = ARENA_NEW(arena, FileLayout);
    *layout = (FileLayout){.file = file,
                           .schema = schema,
                           .codec = codec,
                           .arena = arena,
                           .scratch = arena_child(arena),
                           .column_indexes = {.arena = arena},
                           .offset_indexes = {.arena = arena},
                           .extremes = ARENA_ARRAY(arena, Extremes, schema->leaves.count),
                           .leaf_bytes = ARENA_ARRAY(arena, uint64_t, schema->leaves.count)};
    for (uint32_t i = 0; i < schema->leaves.count; i++)
        layout->extremes[i] = extremes_new(arena);
    return layout;
}

static bool put(FileLayout *layout, Text bytes, Error *err) {
    layout->size_bytes += bytes.size;
    return !bytes.size || layout->file->write(layout->file, bytes.data, bytes.size, err);
}

static void put_encoding_count(ThriftOut *list, PageKind kind, PageEncoding encoding, uint32_t count) {
    ThriftOut out = thrift_put_struct(list, THRIFT_ELEMENT);
    thrift_put_i32(&out, 1, kind);
    thrift_put_i32(&out, 2, encoding);
    thrift_put_i32(&out, 3, (int32_t)count);
    thrift_end(&out);
}

// Of a chunk that is about to be written.
static Text encode_metadata(FileLayout *layout, const StoredLeaf *leaf, const WrittenChunk *chunk) {
    static const int32_t codec_numbers[] = {
        [CODEC_SNAPPY] = 1, [CODEC_GZIP] = 2, [CODEC_ZSTD] = 6, [CODEC_LZ4] = 7};
    static const PageEncoding encodings[] = {ENCODING_PLAIN, ENCODING_RLE, ENCODING_RLE_DICTIONARY};
    bool is_coded = chunk->dictionary_page.size;
    TextBuffer buffer = {.arena = layout->scratch};
    ThriftOut out = {.buffer = &buffer};
    thrift_put_i32(&out, 1, leaf->physical);
    thrift_put_list(&out, 2, THRIFT_I32, 2 + is_coded);
    for (int i = 0; i < 2 + is_coded; i++)
        thrift_put_i32(&out, THRIFT_ELEMENT, encodings[i]);
    thrift_put_list(&out, 3, THRIFT_BINARY, leaf->path.count);
    FOR_EACH (name, leaf->path)
        thrift_put_binary(&out, THRIFT_ELEMENT, text_of(name));
    thrift_put_i32(&out, 4, codec_numbers[layout->codec]);
    thrift_put_i64(&out, 5, (int64_t)chunk->extremes.entry_count);
    thrift_put_i64(&out, 6, (int64_t)chunk->uncompressed_bytes);
    thrift_put_i64(&out, 7, (int64_t)(chunk->dictionary_page.size + chunk->data_pages.size));
    thrift_put_i64(&out, 9, (int64_t)(layout->size_bytes + chunk->dictionary_page.size));
    if (is_coded)
        thrift_put_i64(&out, 11, (int64_t)layout->size_bytes);
    ThriftOut statistics = thrift_put_struct(&out, 12);
    extremes_put(&statistics, leaf, &chunk->extremes, chunk->distinct_count, layout->scratch);
    thrift_put_list(&out, 13, THRIFT_STRUCT, 1 + is_coded);
    if (is_coded)
        put_encoding_count(&out, PAGE_DICTIONARY, ENCODING_PLAIN, 1);
    put_encoding_count(&out, PAGE_DATA, is_coded ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN,
                       chunk->pages.count);
    thrift_end(&out);
    return (Text){arena_copy(layout->arena, buffer.data, buffer.size), buffer.size};
}

static ByteRange add_column_index(TextBuffer *buffer, const StoredLeaf *leaf, const WrittenChunk *chunk) {
    enum { UNORDERED };
    FOR_EACH (page, chunk->pages)
        if (!page.is_all_null && !page.bounds.is_known)
            return (ByteRange){0};
    size_t start = buffer->size;
    ThriftOut out = {.buffer = buffer};
    thrift_put_list(&out, 1, THRIFT_TRUE, chunk->pages.count);
    FOR_EACH (page, chunk->pages)
        thrift_put_bool(&out, THRIFT_ELEMENT, page.is_all_null);
    thrift_put_list(&out, 2, THRIFT_BINARY, chunk->pages.count);
    FOR_EACH (page, chunk->pages)
        thrift_put_binary(&out, THRIFT_ELEMENT, page.bounds.min);
    thrift_put_list(&out, 3, THRIFT_BINARY, chunk->pages.count);
    FOR_EACH (page, chunk->pages)
        thrift_put_binary(&out, THRIFT_ELEMENT, page.bounds.max);
    thrift_put_i32(&out, 4, UNORDERED);
    thrift_put_list(&out, 5, THRIFT_I64, chunk->pages.count);
    FOR_EACH (page, chunk->pages)
        thrift_put_i64(&out, THRIFT_ELEMENT, page.null_count);
    if (type_is_float(leaf->field->type)) { // the counts of NaN
        thrift_put_list(&out, 8, THRIFT_I64, chunk->pages.count);
        for (uint32_t i = 0; i < chunk->pages.count; i++)
            thrift_put_i64(&out, THRIFT_ELEMENT, 0);
    }
    thrift_end(&out);
    return (ByteRange){start, buffer->size - start};
}

static ByteRange add_offset_index(TextBuffer *buffer, const WrittenChunk *chunk, uint64_t data_offset) {
    size_t start = buffer->size;
    ThriftOut out = {.buffer = buffer};
    thrift_put_list(&out, 1, THRIFT_STRUCT, chunk->pages.count);
    FOR_EACH (page, chunk->pages) {
        ThriftOut location = thrift_put_struct(&out, THRIFT_ELEMENT);
        thrift_put_i64(&location, 1, (int64_t)(data_offset + page.offset));
        thrift_put_i32(&location, 2, (int32_t)page.size_bytes);
        thrift_put_i64(&location, 3, page.first_row);
        thrift_end(&location);
    }
    thrift_end(&out);
    return (ByteRange){start, buffer->size - start};
}

bool file_layout_append(FileLayout *layout, const WrittenChunk *chunks, uint32_t row_count, Error *err) {
    TRY(layout->size_bytes || put(layout, magic, err));
    PlacedGroup group = {.chunks = ARENA_RAW(layout->arena, PlacedChunk, layout->schema->leaves.count),
                         .offset = layout->size_bytes,
                         .row_count = row_count};
    for (uint32_t i = 0; i < layout->schema->leaves.count; i++) {
        const StoredLeaf *leaf = &layout->schema->leaves.items[i];
        const WrittenChunk *chunk = &chunks[i];
        group.chunks[i] = (PlacedChunk){encode_metadata(layout, leaf, chunk),
                                        add_column_index(&layout->column_indexes, leaf, chunk),
                                        add_offset_index(&layout->offset_indexes, chunk,
                                                         layout->size_bytes + chunk->dictionary_page.size)};
        group.uncompressed_bytes += chunk->uncompressed_bytes;
        layout->leaf_bytes[i] += chunk->dictionary_page.size + chunk->data_pages.size;
        TRY(extremes_add(&layout->extremes[i], leaf, &chunk->extremes, arena_budget(layout->arena), err));
        TRY(put(layout, chunk->dictionary_page, err) && put(layout, chunk->data_pages, err));
        arena_reset(layout->scratch);
    }
    group.stored_bytes = layout->size_bytes - group.offset;
    LIST_PUSH(layout->arena, &layout->groups, group);
    return true;
}

static void put_group(ThriftOut *list, const FileLayout *layout, const PlacedGroup *group) {
    uint64_t column_indexes = layout->size_bytes,
             offset_indexes = column_indexes + layout->column_indexes.size;
    ThriftOut out = thrift_put_struct(list, THRIFT_ELEMENT);
    thrift_put_list(&out, 1, THRIFT_STRUCT, layout->schema->leaves.count);
    for (const PlacedChunk *chunk = group->chunks; chunk < group->chunks + layout->schema->leaves.count;
         chunk++) {
        ThriftOut column = thrift_put_struct(&out, THRIFT_ELEMENT);
        thrift_put_i64(&column, 2, 0); // required, and no longer used
        thrift_put_encoded(&column, 3, chunk->metadata);
        thrift_put_i64(&column, 4, (int64_t)(offset_indexes + chunk->offset_index.offset));
        thrift_put_i32(&column, 5, (int32_t)chunk->offset_index.size_bytes);
        if (chunk->column_index.size_bytes) {
            thrift_put_i64(&column, 6, (int64_t)(column_indexes + chunk->column_index.offset));
            thrift_put_i32(&column, 7, (int32_t)chunk->column_index.size_bytes);
        }
        thrift_end(&column);
    }
    thrift_put_i64(&out, 2, (int64_t)group->uncompressed_bytes);
    thrift_put_i64(&out, 3, (int64_t)group->row_count);
    thrift_put_i64(&out, 5, (int64_t)group->offset);
    thrift_put_i64(&out, 6, (int64_t)group->stored_bytes);
    thrift_end(&out);
}

// While the indexes are yet to be written.
static Text encode_footer(const FileLayout *layout, uint64_t row_count) {
    TextBuffer buffer = {.arena = layout->scratch};
    ThriftOut out = {.buffer = &buffer};
    thrift_put_i32(&out, 1, 1);
    thrift_put_list(&out, 2, THRIFT_STRUCT, layout->schema->element_count);
    buffer_append(&buffer, buffer_text(&layout->schema->elements));
    thrift_put_i64(&out, 3, (int64_t)row_count);
    thrift_put_list(&out, 4, THRIFT_STRUCT, layout->groups.count);
    FOR_EACH (group, layout->groups)
        put_group(&out, layout, &group);
    // Java's readers distrust the statistics of a writer whose name they cannot parse.
    thrift_put_binary(&out, 6, text_of("stretto version " STRETTO_VERSION " (build release)"));
    thrift_put_list(&out, 7, THRIFT_STRUCT, layout->schema->leaves.count);
    for (uint32_t i = 0; i < layout->schema->leaves.count; i++) {
        ThriftOut order = thrift_put_struct(&out, THRIFT_ELEMENT);
        thrift_put_empty(&order, 1); // the type's own
        thrift_end(&order);
    }
    thrift_end(&out);
    return buffer_text(&buffer);
}

static FileSummary summarize(const FileLayout *layout) {
    FileSummary summary = {0};
    FOR_EACH (group, layout->groups) {
        summary.row_count += group.row_count;
        LIST_PUSH(layout->arena, &summary.part_offsets, group.offset);
    }
    FOR_EACH (leaf, layout->schema->leaves) {
        const Extremes *extremes = &layout->extremes[leaf_at];
        LIST_PUSH(layout->arena, &summary.fields,
                  (FieldSummary){leaf.field, extremes->entry_count, extremes->null_count, extremes->nan_count,
                                 layout->leaf_bytes[leaf_at], extremes->has_range,
                                 leaf_restore(&leaf, extremes->min), leaf_restore(&leaf, extremes->max)});
    }
    return summary;
}

bool file_layout_finish(FileLayout *layout, FileSummary *out, Error *err) {
    TRY(layout->size_bytes || put(layout, magic, err));
    *out = summarize(layout);
    Text footer = encode_footer(layout, out->row_count);
    if (footer.size > INT32_MAX)
        return fail_with(err, ERR_NOT_SUPPORTED, "The footer of %s would pass 2 GB: raise row_group_size",
                         layout->file->path);
    uint32_t footer_bytes = (uint32_t)footer.size;
    return put(layout, buffer_text(&layout->column_indexes), err) &&
           put(layout, buffer_text(&layout->offset_indexes), err) && put(layout, footer, err) &&
           put(layout, (Text){(const char *)&footer_bytes, sizeof footer_bytes}, err) &&
           put(layout, magic, err);
}
