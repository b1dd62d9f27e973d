// format/parquet/metadata.c: decoding the footer and page headers. Field numbers are parquet.thrift's.
#include "format/parquet/metadata.h"
#include "base/hash.h"

enum { MAGIC_BYTES = 4, TAIL_BYTES = 8 };
static const char unreadable_footer[] = "its footer cannot be decoded";

bool parquet_blame(const ParquetFile *file, const ParquetColumn *column, Error *err) {
    if (err->code != ERR_HIVE_BAD_DATA)
        return false;
    return fail_with(err, ERR_HIVE_BAD_DATA, "Parquet file '%s' is damaged%s%s: %s", file->path,
                     column ? " in column " : "", column ? column->name : "", err->message);
}

static bool refuse(const ParquetFile *file, const char *feature, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "Parquet file '%s' uses %s, which is not supported", file->path,
                     feature);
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
    if (!file->columns || file->groups)
        return fail_damaged(err, unreadable_footer);
    TRY(file->groups = arena_try_alloc(arena, count * sizeof(RowGroup), err));
    for (uint32_t i = 0; i < count && thrift_struct(in, type); i++) {
        TRY(read_row_group(file, in, &file->groups[file->group_count], arena, err));
        file->group_count += file->groups[file->group_count].row_count > 0;
    }
    return true;
}

static void read_column_orders(ParquetFile *file, Thrift *in, ThriftType type) {
    uint32_t count = thrift_list(in, type, &type), column = 0;
    for (uint32_t leaf = 0; leaf < count && thrift_struct(in, type); leaf++) {
        while (column < file->column_count && file->columns[column].leaf < leaf)
            column++;
        for (ThriftField field = {0}; thrift_next(in, &field); thrift_skip(in, field.type))
            if (column < file->column_count && file->columns[column].leaf == leaf)
                file->columns[column].has_type_order = field.id == 1;
    }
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
        case 7: read_column_orders(file, &in, field.type); break;
        default: thrift_skip(&in, field.type);
        }
    }
    if (in.failed || !file->groups)
        return fail_damaged(err, unreadable_footer);
    // Some writers leave the total at zero.
    return !row_count || (uint64_t)row_count == file->row_count ||
           fail_damaged(err, "its row groups do not add up to its row count");
}

bool parquet_detect(File *file, bool *detected, Error *err) {
    char magic[MAGIC_BYTES] = "";
    TRY(file->read(file, 0, MIN(file->size_bytes, MAGIC_BYTES), magic, err));
    *detected = memcmp(magic, "PAR1", MAGIC_BYTES) == 0 || memcmp(magic, "PARE", MAGIC_BYTES) == 0;
    return true;
}

static bool load_footer(ParquetFile *file, File *source, Arena *arena, Error *err) {
    uint8_t tail[TAIL_BYTES] = {0};
    if (source->size_bytes >= MAGIC_BYTES + TAIL_BYTES)
        TRY(source->read(source, source->size_bytes - TAIL_BYTES, TAIL_BYTES, tail, err));
    if (memcmp(tail + 4, "PARE", MAGIC_BYTES) == 0)
        return refuse(file, "encryption", err);
    if (memcmp(tail + 4, "PAR1", MAGIC_BYTES) != 0)
        return fail_damaged(err, "it does not end in PAR1, so it is cut short or is not Parquet");
    file->footer_bytes = load_u32(tail);
    if (file->footer_bytes > source->size_bytes - MAGIC_BYTES - TAIL_BYTES)
        return fail_damaged(err, "its footer is longer than the file");
    file->data_bytes = source->size_bytes - TAIL_BYTES - file->footer_bytes;
    uint8_t *footer = arena_try_alloc(arena, file->footer_bytes, err);
    TRY(file->footer = footer);
    return source->read(source, file->data_bytes, file->footer_bytes, footer, err);
}

const ParquetFile *parquet_open(File *source, Arena *arena, Error *err) {
    ParquetFile *file = ARENA_NEW(arena, ParquetFile);
    *file = (ParquetFile){.base = {&parquet_format, source->path, source->size_bytes},
                          .path = source->path,
                          .version = source->version};
    TRY((load_footer(file, source, arena, err) && read_footer(file, arena, err)) ||
        parquet_blame(file, NULL, err));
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
        } else if (field.id == 8 && column) {
            return refuse(file, "encryption", err);
        } else {
            thrift_skip(&in, field.type);
        }
    }
    if (!in.failed && (column ? out->value_count == rows->row_count : out->value_count >= rows->row_count))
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
            out->level_encoding = read_size(in, field.type);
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
    *out = (PageHeader){.level_encoding = ENCODING_RLE, .is_compressed = true};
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
