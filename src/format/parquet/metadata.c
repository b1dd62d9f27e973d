// format/parquet/metadata.c: decoding the footer and page headers. Field numbers are parquet.thrift's.
#include "format/parquet/metadata.h"
#include "base/hash.h"

enum { MAGIC_BYTES = 4, TAIL_BYTES = 8, REMOTE_TAIL_BYTES = 128 << 10 };
static const char unreadable_footer[] = "its footer cannot be decoded";

bool parquet_blame(const ParquetFile *file, const ParquetColumn *column, Error *err) {
    static const char blamed[] = "Parquet file '";
    if (err->code != ERR_HIVE_BAD_DATA || strncmp(err->message, blamed, sizeof blamed - 1) == 0)
        return false;
    return fail_with(err, ERR_HIVE_BAD_DATA, "%s%s' is damaged%s%s: %s", blamed, file->base.path,
                     column ? " in column " : "", column ? column->name : "", err->message);
}

static bool refuse(const ParquetFile *file, const char *feature, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "Parquet file '%s' uses %s, which is not supported",
                     file->base.path, feature);
}

static bool read_row_group(ParquetFile *file, Thrift *in, RowGroup *group, Arena *arena, Error *err) {
    *group = (RowGroup){.row_count = UINT64_MAX};
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        if (field.id == 1) {
            ThriftType element;
            if (thrift_list(in, field.type, &element) != file->leaf_count)
                return fail_damaged(err, "a row group's columns are not those of the schema");
            uint32_t *chunks = arena_try_alloc(arena, file->leaf_count * sizeof *chunks, err);
            TRY(group->chunks = chunks);
            for (uint32_t i = 0; i < file->leaf_count; i++) {
                chunks[i] = (uint32_t)(in->at - file->footer);
                thrift_skip(in, THRIFT_STRUCT);
            }
        } else if (field.id == 3) {
            group->row_count = (uint64_t)thrift_integer(in, field.type);
        } else {
            thrift_skip(in, field.type);
        }
    }
    if (!group->chunks || group->row_count > INT64_MAX - file->row_count)
        return fail_damaged(err, unreadable_footer);
    group->first_row = file->row_count;
    file->row_count += group->row_count;
    return true;
}

static bool read_row_groups(ParquetFile *file, Thrift *in, ThriftType type, Arena *arena, Error *err) {
    uint32_t count = thrift_list(in, type, &type);
    if (!file->leaf_count || file->groups)
        return fail_damaged(err, unreadable_footer);
    TRY(file->groups = arena_try_alloc(arena, count * sizeof(RowGroup), err));
    for (uint32_t i = 0; i < count && thrift_struct(in, type); i++) {
        TRY(read_row_group(file, in, &file->groups[file->group_count], arena, err));
        file->group_count += file->groups[file->group_count].row_count > 0;
    }
    return true;
}

static void read_column_orders(ParquetFile *file, Thrift *in, ThriftType type, Arena *arena) {
    uint32_t count = thrift_list(in, type, &type);
    if (count && count == file->leaf_count && !file->has_type_order)
        file->has_type_order = ARENA_ARRAY(arena, bool, count);
    for (uint32_t leaf = 0; leaf < count && thrift_struct(in, type); leaf++)
        for (ThriftField field = {0}; thrift_next(in, &field); thrift_skip(in, field.type))
            if (count == file->leaf_count)
                file->has_type_order[leaf] = field.id == 1;
}

static bool read_footer(ParquetFile *file, Arena *arena, Error *err) {
    static const char before_arrow_4[] = "parquet-cpp version";
    Thrift in = {file->footer, file->footer + file->footer_bytes, false};
    int64_t row_count = 0;
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        switch (field.id) {
        case 2: TRY(parquet_read_schema(file, &in, field.type, arena, err)); break;
        case 3: row_count = thrift_integer(&in, field.type); break;
        case 4: TRY(read_row_groups(file, &in, field.type, arena, err)); break;
        case 6:
            file->misorders_decimals =
                strncmp(thrift_binary(&in, field.type).data, before_arrow_4, sizeof before_arrow_4 - 1) == 0;
            break;
        case 7: read_column_orders(file, &in, field.type, arena); break;
        default: thrift_skip(&in, field.type);
        }
    }
    if (in.failed || !file->groups)
        return fail_damaged(err, unreadable_footer);
    // Some writers leave the total at zero.
    return !row_count || (uint64_t)row_count == file->row_count ||
           fail_damaged(err, "its row groups do not add up to its row count");
}

bool parquet_detect(File *source, bool *detected, Error *err) {
    char magic[MAGIC_BYTES] = "";
    TRY(source->read(source, 0, MIN(source->size_bytes, MAGIC_BYTES), magic, err));
    *detected = memcmp(magic, "PAR1", MAGIC_BYTES) == 0 || memcmp(magic, "PARE", MAGIC_BYTES) == 0;
    return true;
}

// One request is enough for most remote footers.
static bool load_footer(ParquetFile *file, File *source, Block *end, Arena *arena, Error *err) {
    static const char not_parquet[] = "it does not end in PAR1, so it is cut short or is not Parquet";
    if (source->size_bytes < MAGIC_BYTES + TAIL_BYTES)
        return fail_damaged(err, not_parquet);
    size_t end_bytes = MIN(source->size_bytes, source->is_remote ? REMOTE_TAIL_BYTES : TAIL_BYTES);
    TRY(block_reserve(end, arena_budget(arena), end_bytes, err));
    TRY(source->read(source, source->size_bytes - end_bytes, end_bytes, end->data, err));
    const uint8_t *tail = (const uint8_t *)end->data + end_bytes - TAIL_BYTES;
    if (memcmp(tail + 4, "PARE", MAGIC_BYTES) == 0)
        return refuse(file, "encryption", err);
    if (memcmp(tail + 4, "PAR1", MAGIC_BYTES) != 0)
        return fail_damaged(err, not_parquet);
    file->footer_bytes = load_u32(tail);
    if (file->footer_bytes > source->size_bytes - MAGIC_BYTES - TAIL_BYTES)
        return fail_damaged(err, "its footer is longer than the file");
    file->data_bytes = source->size_bytes - TAIL_BYTES - file->footer_bytes;
    uint8_t *footer = arena_try_alloc(arena, file->footer_bytes, err);
    TRY(file->footer = footer);
    size_t held_bytes = MIN(end_bytes - TAIL_BYTES, file->footer_bytes),
           rest_bytes = file->footer_bytes - held_bytes;
    memcpy(footer + rest_bytes, tail - held_bytes, held_bytes);
    return !rest_bytes || source->read(source, file->data_bytes, rest_bytes, footer, err);
}

ParquetFile *parquet_open(File *source, ParquetOptions options, Arena *arena, Error *err) {
    ParquetFile *file = ARENA_NEW(arena, ParquetFile);
    *file = (ParquetFile){
        .base = {.format = &parquet_format, .path = source->path, .size_bytes = source->size_bytes},
        .options = options,
        .is_remote = source->is_remote};
    Block end = {0};
    bool is_loaded = load_footer(file, source, &end, arena, err);
    block_free(&end);
    TRY((is_loaded && read_footer(file, arena, err)) || parquet_blame(file, NULL, err));
    file->base.row_count = (double)file->row_count;
    file->base.fingerprint = hash_text((Text){(const char *)file->footer, file->footer_bytes});
    return file;
}

static void read_statistics(Thrift *in, ChunkStatistics *out) {
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: out->legacy_max = thrift_binary(in, field.type); break;
        case 2: out->legacy_min = thrift_binary(in, field.type); break;
        case 3: out->null_count = thrift_integer(in, field.type); break;
        case 4: out->distinct_count = thrift_integer(in, field.type); break;
        case 5: out->max = thrift_binary(in, field.type); break;
        case 6: out->min = thrift_binary(in, field.type); break;
        case 9: out->nan_count = thrift_integer(in, field.type); break;
        default: thrift_skip(in, field.type);
        }
    }
}

// From the list of all encodings in a chunk.
static bool lists_only_dictionary(Thrift *in, ThriftType type) {
    bool dictionary = false, other = false;
    for (uint32_t count = thrift_list(in, type, &type); count; count--) {
        int64_t encoding = thrift_integer(in, type);
        dictionary |= encoding_is_dictionary(encoding);
        other |=
            !encoding_is_dictionary(encoding) && encoding != ENCODING_RLE && encoding != ENCODING_BIT_PACKED;
    }
    return dictionary && !other;
}

// From the counts of pages by kind and encoding, which tell a PLAIN dictionary page from a fallback.
static bool counts_only_dictionary(Thrift *in, ThriftType type) {
    bool only = true;
    for (uint32_t count = thrift_list(in, type, &type); count && thrift_struct(in, type); count--) {
        int64_t kind = PAGE_DATA;
        for (ThriftField field = {0}; thrift_next(in, &field);) {
            if (field.id == 1)
                kind = thrift_integer(in, field.type);
            else if (field.id == 2)
                only &= encoding_is_dictionary(thrift_integer(in, field.type)) || kind == PAGE_DICTIONARY;
            else
                thrift_skip(in, field.type);
        }
    }
    return only;
}

static bool read_chunk_metadata(const ParquetFile *file, Thrift *in, const ParquetColumn *column,
                                ColumnChunk *out, Error *err) {
    enum { LZO = 3 };
    static const Compression codecs[] = {CODEC_NONE,   CODEC_SNAPPY,     CODEC_GZIP, [LZO] = CODEC_NONE,
                                         CODEC_BROTLI, CODEC_LZ4_HADOOP, CODEC_ZSTD, CODEC_LZ4};
    uint64_t physical = UINT64_MAX, codec = UINT64_MAX, size_bytes = 0, dictionary_start = 0;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: physical = (uint64_t)thrift_integer(in, field.type); break;
        case 2: out->only_dictionary = lists_only_dictionary(in, field.type); break;
        case 4: codec = (uint64_t)thrift_integer(in, field.type); break;
        case 5: out->value_count = (uint64_t)thrift_integer(in, field.type); break;
        case 6: out->uncompressed_bytes = (uint64_t)thrift_integer(in, field.type); break;
        case 7: size_bytes = (uint64_t)thrift_integer(in, field.type); break;
        case 9: out->start = (uint64_t)thrift_integer(in, field.type); break;
        case 11: dictionary_start = (uint64_t)thrift_integer(in, field.type); break;
        case 12:
            if (thrift_struct(in, field.type))
                read_statistics(in, &out->statistics);
            break;
        case 13: out->only_dictionary = counts_only_dictionary(in, field.type); break;
        case 14:
        case 15: // some writers used these numbers for fields of their own
            if (field.type == THRIFT_I32 || field.type == THRIFT_I64)
                *(field.id == 14 ? &out->bloom_filter.offset : &out->bloom_filter.size_bytes) =
                    (uint64_t)thrift_integer(in, field.type);
            else
                thrift_skip(in, field.type);
            break;
        default: thrift_skip(in, field.type);
        }
    }
    if (codec == LZO)
        return refuse(file, "LZO compression", err);
    if (codec >= COUNT_OF(codecs) || (column && physical != column->physical))
        return fail_damaged(err, "a chunk's codec or type is wrong");
    out->codec = codecs[codec];
    if (dictionary_start >= MAGIC_BYTES && dictionary_start < out->start) // some writers give 0 for none
        out->start = dictionary_start;
    out->end = out->start + size_bytes;
    return (out->start <= file->data_bytes && size_bytes <= file->data_bytes - out->start) ||
           fail_damaged(err, "a chunk lies outside the file");
}

// The data can be read without an index, so one that lies outside the file is only forgotten.
static void confine_index(const ParquetFile *file, ByteRange *index) {
    if (index->offset < MAGIC_BYTES || index->offset >= file->data_bytes ||
        index->size_bytes > file->data_bytes - index->offset)
        *index = (ByteRange){0};
}

bool parquet_chunk(const ParquetFile *file, uint32_t group, const ParquetColumn *column, ColumnChunk *out,
                   Error *err) {
    const RowGroup *rows = &file->groups[group];
    Thrift in = {file->footer + rows->chunks[column ? column->leaf : 0], file->footer + file->footer_bytes,
                 false};
    *out = (ColumnChunk){.statistics = {.null_count = -1, .distinct_count = -1, .nan_count = -1}};
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        if (field.id == 1) {
            if (thrift_binary(&in, field.type).size)
                return refuse(file, "columns in other files", err);
        } else if (field.id == 3 && thrift_struct(&in, field.type)) {
            TRY(read_chunk_metadata(file, &in, column, out, err) || parquet_blame(file, column, err));
        } else if (field.id >= 4 && field.id <= 7) {
            ByteRange *index = field.id < 6 ? &out->offset_index : &out->column_index;
            *(field.id % 2 ? &index->size_bytes : &index->offset) = (uint64_t)thrift_integer(&in, field.type);
        } else if (field.id == 8 && column) {
            return refuse(file, "encryption", err);
        } else {
            thrift_skip(&in, field.type);
        }
    }
    confine_index(file, &out->column_index);
    confine_index(file, &out->offset_index);
    confine_index(file, &out->bloom_filter);
    if (!in.failed && (column && !column->max_repetition ? out->value_count == rows->row_count
                                                         : out->value_count >= rows->row_count))
        return true;
    fail_damaged(err, in.failed ? unreadable_footer : "a chunk's row count is not that of its row group");
    return parquet_blame(file, column, err);
}

static uint32_t read_size(Thrift *in, ThriftType type) {
    uint64_t size = (uint64_t)thrift_integer(in, type);
    in->failed |= size > INT32_MAX;
    return (uint32_t)size;
}

// The part of a header that is particular to its kind.
static void read_page_details(Thrift *in, bool is_v2, PageHeader *out) {
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        if (field.id == 1)
            out->value_count = read_size(in, field.type);
        else if (field.id == (is_v2 ? 4 : 2))
            out->encoding = read_size(in, field.type);
        else if (field.id == 3 && out->kind == PAGE_DATA)
            out->definition_encoding = read_size(in, field.type);
        else if (field.id == 4 && out->kind == PAGE_DATA)
            out->repetition_encoding = read_size(in, field.type);
        else if (field.id == 5 && is_v2)
            out->definition_bytes = read_size(in, field.type);
        else if (field.id == 6 && is_v2)
            out->repetition_bytes = read_size(in, field.type);
        else if (field.id == 7 && field.type == THRIFT_FALSE)
            out->is_compressed = false;
        else
            thrift_skip(in, field.type);
    }
}

bool page_header_read(Thrift *in, PageHeader *out) {
    static const int32_t details_id[] = {
        [PAGE_DATA] = 5, [PAGE_INDEX] = 6, [PAGE_DICTIONARY] = 7, [PAGE_DATA_V2] = 8};
    *out = (PageHeader){
        .repetition_encoding = ENCODING_RLE, .definition_encoding = ENCODING_RLE, .is_compressed = true};
    bool has_details = false;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        if (field.id == 1) {
            out->kind = read_size(in, field.type);
            TRY(out->kind <= PAGE_DATA_V2 && !has_details);
        } else if (field.id == 2) {
            out->uncompressed_bytes = read_size(in, field.type);
        } else if (field.id == 3) {
            out->compressed_bytes = read_size(in, field.type);
        } else if (field.id == 4) {
            out->has_crc = true;
            out->crc = (uint32_t)thrift_integer(in, field.type);
        } else if (field.id == details_id[out->kind] && thrift_struct(in, field.type)) {
            has_details = true;
            read_page_details(in, out->kind == PAGE_DATA_V2, out);
        } else {
            thrift_skip(in, field.type);
        }
    }
    return !in->failed && (has_details || out->kind == PAGE_INDEX) &&
           out->repetition_bytes + out->definition_bytes <=
               MIN(out->compressed_bytes, out->uncompressed_bytes);
}
