// format/parquet/write/chunk.c: gathers levels and values, cuts them into pages of version 1, which every
// reader knows, and chooses between a dictionary and plain values.
#include "format/parquet/write/chunk.h"
#include "format/parquet/write/dictionary.h"
#include "format/parquet/write/runs.h"
#include "vector/select.h"

#include <libdeflate.h>

enum { PAGE_MAX_ROWS = 32768, PAGE_TARGET_BYTES = 1 << 20 };
enum { TRIAL_VALUES = 8192, CHUNKS_BETWEEN_TRIALS = 7 };
enum { SLACK_BYTES = 32 }; // short copies write whole words

typedef struct Bytes {
    Block *block;
    size_t size;
} Bytes;

// Rows that make one page.
typedef struct Cut {
    uint32_t row_count, entry_count, value_count;
    size_t plain_bytes;
    Text levels; // encoded, once the page is full
} Cut;

struct ChunkWriter {
    const StoredLeaf *leaf;
    Workbench *bench;
    Budget *budget;
    ChunkDictionary dictionary;
    bool is_plain, is_finished;
    uint32_t plain_chunks_left;     // before a dictionary is tried again
    Cut cut;                        // the page that is filling
    Bytes repetitions, definitions; // its levels; trailing definitions of values are left out
    Bytes values;                   // its plain values, or the codes of all pages
    LIST(Cut) waiting;
    Bytes pages, dictionary_page;
    uint32_t written_rows;
    WrittenChunk written;
};

static void *bytes_room(ChunkWriter *writer, Bytes *bytes, size_t more, Error *err) {
    TRY(block_grow(bytes->block, writer->budget, bytes->size + more + SLACK_BYTES, err));
    return (char *)bytes->block->data + bytes->size;
}

static bool bytes_append(ChunkWriter *writer, Bytes *bytes, const void *data, size_t size, Error *err) {
    void *room = bytes_room(writer, bytes, size, err);
    TRY(room);
    memcpy(room, data, size);
    bytes->size += size;
    return true;
}

static Text bytes_text(Bytes bytes) {
    return bytes.size ? (Text){bytes.block->data, bytes.size} : text_of("");
}

ChunkWriter *chunk_writer_new(const StoredLeaf *leaf, Workbench *bench, Arena *arena) {
    ChunkWriter *writer = ARENA_NEW(arena, ChunkWriter);
    *writer = (ChunkWriter){.leaf = leaf,
                            .bench = bench,
                            .budget = arena_budget(arena),
                            .is_finished = true,
                            .dictionary = chunk_dictionary_new(&leaf->stored, arena)};
    Bytes *all[] = {&writer->repetitions, &writer->definitions, &writer->values, &writer->pages,
                    &writer->dictionary_page};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i]->block = arena_block(arena);
    return writer;
}

static void start_chunk(ChunkWriter *writer) {
    chunk_dictionary_clear(&writer->dictionary);
    writer->is_plain = writer->plain_chunks_left || writer->leaf->physical == PHYSICAL_BOOLEAN;
    writer->plain_chunks_left -= writer->plain_chunks_left > 0;
    writer->is_finished = false;
    writer->values.size = writer->pages.size = writer->dictionary_page.size = writer->written_rows = 0;
    writer->written = (WrittenChunk){.extremes = extremes_new(writer->bench->group)};
}

size_t vector_plain_bytes(const Vector *vector) {
    if (vector->layout != LAYOUT_STR)
        return vector->count * layout_size(vector->type->layout);
    const Str *strings = vector->encoding == VECTOR_DICTIONARY ? vector->dictionary->values : vector->values;
    size_t size = 0;
    if (vector->encoding == VECTOR_CONSTANT)
        size = (size_t)vector->count * strings->size;
    else if (vector->encoding == VECTOR_DICTIONARY)
        for (size_t i = 0; i < vector->count; i++)
            size += strings[vector->codes[i]].size;
    else
        for (size_t i = 0; i < vector->count; i++)
            size += strings[i].size;
    return size + sizeof(uint32_t) * vector->count;
}

// Appends values in the form that extremes_measure() takes.
static bool put_values(ChunkWriter *writer, Bytes *bytes, const Vector *values, Error *err) {
    if (!values->count)
        return true;
    values = vector_flatten(writer->bench->scratch, values);
    size_t size = vector_plain_bytes(values);
    char *out = bytes_room(writer, bytes, size, err);
    TRY(out);
    if (values->layout != LAYOUT_STR) {
        Layout layout = writer->leaf->stored->layout;
        values_convert(layout, out, values->layout, values->values, values->count);
        bytes->size += values->count * layout_size(layout);
        return true;
    }
    for (const Str *string = values->values, *end = string + values->count; string < end; string++) {
        memcpy(out, string, sizeof *string); // a short one is spelled just so
        if (string->size > STR_INLINE_BYTES)
            memcpy(out + sizeof(uint32_t), string->pointer, string->size);
        out += sizeof(uint32_t) + string->size;
    }
    bytes->size += size;
    return true;
}

// From that form to PLAIN, which is no longer.
static uint8_t *spell_values(const StoredLeaf *leaf, Text values, uint8_t *out) {
    if (leaf->physical == PHYSICAL_BOOLEAN) {
        memset(out, 0, (values.size + 7) / 8);
        for (size_t i = 0; i < values.size; i++)
            out[i / 8] |= (uint8_t)(values.data[i] << i % 8);
        return out + (values.size + 7) / 8;
    }
    if (leaf->physical != PHYSICAL_FIXED)
        return mempcpy(out, values.data, values.size);
    for (size_t i = 0; i < values.size / sizeof(int128); i++)
        out += leaf_spell(leaf, ((const int128 *)values.data)[i], out);
    return out;
}

// Appends the bench's page, which ends at `end`, with its header.
static bool put_page(ChunkWriter *writer, Bytes *bytes, PageKind kind, uint32_t count, const uint8_t *end,
                     Error *err) {
    const char *start = writer->bench->page->data;
    Text content = {start, (size_t)((const char *)end - start)}, stored;
    TRY(compressor_run(writer->bench->compressor, content, &stored, err));
    TextBuffer buffer = {.arena = writer->bench->scratch};
    ThriftOut header = {.buffer = &buffer};
    thrift_put_i32(&header, 1, kind);
    thrift_put_i32(&header, 2, (int32_t)content.size);
    thrift_put_i32(&header, 3, (int32_t)stored.size);
    thrift_put_i32(&header, 4, (int32_t)libdeflate_crc32(0, stored.data, stored.size));
    ThriftOut details = thrift_put_struct(&header, kind == PAGE_DATA ? 5 : 7);
    thrift_put_i32(&details, 1, (int32_t)count);
    thrift_put_i32(&details, 2,
                   kind == PAGE_DATA && !writer->is_plain ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN);
    if (kind == PAGE_DATA) {
        thrift_put_i32(&details, 3, ENCODING_RLE);
        thrift_put_i32(&details, 4, ENCODING_RLE);
    }
    thrift_end(&details);
    thrift_end(&header);
    writer->written.uncompressed_bytes += buffer.size + content.size;
    return bytes_append(writer, bytes, buffer.data, buffer.size, err) &&
           bytes_append(writer, bytes, stored.data, stored.size, err);
}

// Starts the bench's page with `levels`, and returns where `size` more bytes go.
static uint8_t *start_page(ChunkWriter *writer, Text levels, size_t size, Error *err) {
    TRY(block_grow(writer->bench->page, writer->budget, levels.size + size + SLACK_BYTES, err));
    return mempcpy(writer->bench->page->data, levels.data, levels.size);
}

static bool put_data_page(ChunkWriter *writer, const Cut *cut, Extremes extremes, const uint8_t *end,
                          Error *err) {
    Arena *arena = writer->bench->group;
    extremes.entry_count = cut->entry_count;
    extremes.null_count = cut->entry_count - cut->value_count;
    WrittenPage page = {.offset = writer->pages.size,
                        .first_row = writer->written_rows,
                        .null_count = (uint32_t)extremes.null_count,
                        .is_all_null = !cut->value_count,
                        .bounds = extremes_spell(writer->leaf, &extremes, arena)};
    TRY(extremes_add(&writer->written.extremes, writer->leaf, &extremes, writer->budget, err));
    TRY(put_page(writer, &writer->pages, PAGE_DATA, cut->entry_count, end, err));
    page.size_bytes = (uint32_t)(writer->pages.size - page.offset);
    writer->written_rows += cut->row_count;
    LIST_PUSH(arena, &writer->written.pages, page);
    return true;
}

static bool put_plain_page(ChunkWriter *writer, const Cut *cut, Text values, Error *err) {
    uint8_t *out = start_page(writer, cut->levels, values.size, err);
    return out &&
           put_data_page(writer, cut,
                         extremes_measure(writer->leaf, (const uint8_t *)values.data, cut->value_count),
                         spell_values(writer->leaf, values, out), err);
}

// The dictionary's `entries`, in the bench's values.
static bool look_up(ChunkWriter *writer, Rows entries, Text *out, Error *err) {
    Arena *scratch = writer->bench->scratch;
    Bytes bytes = {writer->bench->values, 0};
    if (entries.count)
        TRY(put_values(
            writer, &bytes,
            vector_gather(scratch, chunk_dictionary_entries(&writer->dictionary, scratch), entries), err));
    *out = bytes_text(bytes);
    return true;
}

static bool decode(ChunkWriter *writer, const uint16_t *codes, uint32_t count, Text *out, Error *err) {
    uint32_t *index = ARENA_RAW(writer->bench->scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        index[i] = codes[i];
    return look_up(writer, (Rows){index, count}, out, err);
}

static uint32_t distinct_count(const ChunkWriter *writer) {
    return writer->dictionary.table->keys->row_count;
}

static bool measure_codes(ChunkWriter *writer, const uint16_t *codes, uint32_t count, Extremes *out,
                          Error *err) {
    Arena *scratch = writer->bench->scratch;
    uint8_t *used = arena_alloc(scratch, distinct_count(writer));
    for (uint32_t i = 0; i < count; i++)
        used[codes[i]] = 1;
    Rows entries = rows_where(scratch, used, distinct_count(writer), true);
    Text values;
    TRY(look_up(writer, entries, &values, err));
    *out = extremes_measure(writer->leaf, (const uint8_t *)values.data, entries.count);
    if (out->nan_count) { // they are counted by row
        TRY(decode(writer, codes, count, &values, err));
        *out = extremes_measure(writer->leaf, (const uint8_t *)values.data, count);
    }
    return true;
}

static bool put_coded_pages(ChunkWriter *writer, Error *err) {
    uint32_t width = MAX(1, bit_width(distinct_count(writer) - 1));
    const uint16_t *codes = writer->values.block->data;
    FOR_EACH (cut, writer->waiting) {
        Extremes extremes;
        TRY(measure_codes(writer, codes, cut.value_count, &extremes, err));
        uint8_t *out = start_page(writer, cut.levels, 1 + runs_room_bytes(cut.value_count, width), err);
        TRY(out);
        *out = (uint8_t)width;
        TRY(put_data_page(writer, &cut, extremes, runs_encode(codes, cut.value_count, width, out + 1), err));
        codes += cut.value_count;
    }
    Text entries;
    TRY(look_up(writer, rows_all(distinct_count(writer)), &entries, err));
    uint8_t *out = start_page(writer, text_of(""), entries.size, err);
    writer->written.distinct_count = type_is_float(writer->leaf->field->type) ? 0 : distinct_count(writer);
    return out && put_page(writer, &writer->dictionary_page, PAGE_DICTIONARY, distinct_count(writer),
                           spell_values(writer->leaf, entries, out), err);
}

static bool give_up_dictionary(ChunkWriter *writer, Error *err) {
    const uint16_t *codes = (const uint16_t *)bytes_text(writer->values).data;
    Text values;
    writer->is_plain = true;
    FOR_EACH (cut, writer->waiting) {
        TRY(decode(writer, codes, cut.value_count, &values, err) &&
            put_plain_page(writer, &cut, values, err));
        codes += cut.value_count;
    }
    TRY(decode(writer, codes, writer->cut.value_count, &values, err));
    writer->waiting.count = 0;
    writer->values.size = 0;
    key_table_shrink(writer->dictionary.table);
    return bytes_append(writer, &writer->values, values.data, values.size, err);
}

// Whether a dictionary is worth having for `count` values. Numbers that seldom repeat compress better plain.
static bool dictionary_pays(const ChunkWriter *writer, size_t count) {
    size_t distinct = distinct_count(writer);
    return distinct <= DICTIONARY_MAX_ENTRIES &&
           distinct * (writer->leaf->physical == PHYSICAL_BYTES ? 2 : 5) <= count;
}

static bool put_codes(ChunkWriter *writer, const Vector *values, Error *err) {
    uint16_t *codes = bytes_room(writer, &writer->values, values->count * sizeof *codes, err);
    TRY(codes && chunk_dictionary_encode(&writer->dictionary, values, codes, writer->bench->scratch, err));
    size_t count = writer->values.size / sizeof *codes + values->count;
    bool is_nearly_unique = count >= TRIAL_VALUES && distinct_count(writer) > count - count / 32;
    if (!is_nearly_unique && dictionary_pays(writer, MAX(count, writer->bench->group_rows))) {
        writer->values.size += values->count * sizeof *codes;
        return true;
    }
    writer->plain_chunks_left = CHUNKS_BETWEEN_TRIALS;
    return give_up_dictionary(writer, err) && put_values(writer, &writer->values, values, err);
}

static bool fill_definitions(ChunkWriter *writer, Error *err) {
    size_t missing = writer->cut.entry_count - writer->definitions.size / sizeof(uint16_t);
    uint16_t *out = bytes_room(writer, &writer->definitions, missing * sizeof *out, err),
             level = writer->leaf->max_definition;
    TRY(out);
    for (size_t i = 0; i < missing; i++)
        out[i] = level;
    writer->definitions.size += missing * sizeof *out;
    return true;
}

// Without any `levels`, all are the greatest.
static uint8_t *encode_levels(Bytes *levels, uint32_t count, uint16_t greatest, uint8_t *out) {
    if (!greatest)
        return out;
    uint8_t *start = out + sizeof(uint32_t);
    uint8_t *end = levels->size ? runs_encode(levels->block->data, count, bit_width(greatest), start)
                                : runs_repeat(greatest, count, bit_width(greatest), start);
    memcpy(out, &(uint32_t){(uint32_t)(end - start)}, sizeof(uint32_t));
    levels->size = 0;
    return end;
}

static bool end_page(ChunkWriter *writer, Error *err) {
    Cut cut = writer->cut;
    TRY(!writer->definitions.size || fill_definitions(writer, err));
    uint8_t *start = start_page(writer, text_of(""), 2 * runs_room_bytes(cut.entry_count, 16), err);
    TRY(start);
    uint8_t *end = encode_levels(&writer->repetitions, cut.entry_count, writer->leaf->max_repetition, start);
    end = encode_levels(&writer->definitions, cut.entry_count, writer->leaf->max_definition, end);
    cut.levels =
        (Text){arena_copy(writer->bench->group, start, (size_t)(end - start)), (size_t)(end - start)};
    writer->cut = (Cut){0};
    if (!writer->is_plain) {
        LIST_PUSH(writer->bench->group, &writer->waiting, cut);
        return true;
    }
    Text values = bytes_text(writer->values);
    writer->values.size = 0;
    return put_plain_page(writer, &cut, values, err);
}

bool chunk_writer_append(ChunkWriter *writer, const Levels *levels, const Vector *values, uint32_t row_count,
                         Error *err) {
    if (writer->is_finished)
        start_chunk(writer);
    size_t level_bytes = levels->count * sizeof(uint16_t);
    if (levels->repetition)
        TRY(bytes_append(writer, &writer->repetitions, levels->repetition, level_bytes, err));
    if (levels->definition)
        TRY(fill_definitions(writer, err) &&
            bytes_append(writer, &writer->definitions, levels->definition, level_bytes, err));
    if (values->count)
        TRY(writer->is_plain ? put_values(writer, &writer->values, values, err)
                             : put_codes(writer, values, err));
    Cut *cut = &writer->cut;
    cut->row_count += row_count;
    cut->entry_count += levels->count;
    cut->value_count += values->count;
    cut->plain_bytes += vector_plain_bytes(values) + (levels->repetition ? level_bytes : 0);
    return (cut->row_count < PAGE_MAX_ROWS && cut->plain_bytes < PAGE_TARGET_BYTES) || end_page(writer, err);
}

bool chunk_writer_finish(ChunkWriter *writer, WrittenChunk *out, Error *err) {
    TRY(!writer->cut.row_count || end_page(writer, err));
    size_t count = writer->values.size / sizeof(uint16_t);
    if (!writer->is_plain)
        TRY(count && dictionary_pays(writer, count) ? put_coded_pages(writer, err)
                                                    : give_up_dictionary(writer, err));
    memset(&writer->waiting, 0, sizeof writer->waiting);
    writer->is_finished = true;
    *out = writer->written;
    out->dictionary_page = bytes_text(writer->dictionary_page);
    out->data_pages = bytes_text(writer->pages);
    return true;
}
