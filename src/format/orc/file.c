// format/orc/file.c: reading a file's tail.
//
//   | ORC | stripes | stripes' statistics | footer | postscript | its size, in one byte |
#include "base/hash.h"
#include "format/orc/stream.h"

enum { MAGIC_BYTES = 3, MAX_BLOCK_BYTES = 1 << 26 };
// No stripe holds more rows in a byte than this, even if all are null.
enum { MOST_ROWS_PER_BYTE = 1 << 24 };

bool orc_blame(const OrcFile *file, const char *column, Error *err) {
    if (err->code != ERR_HIVE_BAD_DATA && err->code != ERR_NOT_SUPPORTED)
        return false;
    return fail_with(err, err->code, "ORC file '%s' %s%s%s: %s", file->base.path,
                     err->code == ERR_NOT_SUPPORTED ? "cannot be read" : "is damaged",
                     column ? " in column " : "", column ? column : "", err->message);
}

static bool choose_codec(OrcFile *file, uint64_t kind, uint64_t block_bytes, Error *err) {
    enum { LZO = 3, BROTLI = 6 };
    static const Compression codecs[] = {CODEC_NONE, CODEC_GZIP, CODEC_SNAPPY,
                                         CODEC_NONE, CODEC_LZ4,  CODEC_ZSTD};
    if (kind == LZO || kind == BROTLI)
        return fail_with(err, ERR_NOT_SUPPORTED, "%s compression is not supported",
                         kind == LZO ? "LZO" : "Brotli");
    if (kind >= COUNT_OF(codecs))
        return fail_with(err, ERR_NOT_SUPPORTED, "its compression, number %lu, is unknown", kind);
    file->codec = codecs[kind];
    file->block_bytes = (uint32_t)block_bytes;
    return !kind || block_bytes <= MAX_BLOCK_BYTES ||
           fail_damaged(err, "its compressed blocks are impossibly large");
}

static bool check_version(OrcFile *file, const uint64_t version[2], Error *err) {
    file->packs_decimals = version[0] == 1 && version[1] == 9999;
    return !version[0] || file->packs_decimals ||
           fail_with(err, ERR_NOT_SUPPORTED, "version %lu.%lu of the format is not supported", version[0],
                     version[1]);
}

static bool read_postscript(OrcFile *file, File *source, ByteRange *statistics, ByteRange *footer,
                            Error *err) {
    uint8_t tail[UINT8_MAX + 1 + OVERREAD_BYTES] = {0};
    size_t size = MIN(source->size_bytes, UINT8_MAX + 1);
    TRY(!size || source->read(source, source->size_bytes - size, size, tail, err));
    size_t script_bytes = size ? tail[size - 1] : 0;
    if (script_bytes >= size)
        return fail_damaged(err, "it does not end as ORC does");
    uint64_t codec = 0, block_bytes = 256 << 10, version[2] = {0}, version_count = 0;
    bool has_magic = false;
    Proto in = proto_of((Text){(const char *)tail + size - 1 - script_bytes, script_bytes});
    while (proto_next(&in)) {
        switch (in.id) {
        case 1: footer->size_bytes = in.number; break;
        case 2: codec = in.number; break;
        case 3: block_bytes = in.number; break;
        case 4:
            while (version_count < 2 && proto_take_number(&in.bytes, &version[version_count]))
                version_count++;
            break;
        case 5: statistics->size_bytes = in.number; break;
        case 6: file->writer_version = in.number; break;
        case 8000: has_magic = text_equal(in.bytes, text_of("ORC")); break;
        default: break;
        }
    }
    if (!has_magic && size > MAGIC_BYTES) { // Hive 0.11 put it only at the start
        TRY(source->read(source, 0, MAGIC_BYTES, tail, err));
        has_magic = memcmp(tail, "ORC", MAGIC_BYTES) == 0;
    }
    uint64_t end = source->size_bytes - 1 - script_bytes;
    if (in.failed || !has_magic || !footer->size_bytes || footer->size_bytes > end ||
        statistics->size_bytes > end - footer->size_bytes)
        return fail_damaged(err, "it does not end as ORC does");
    footer->offset = end - footer->size_bytes;
    statistics->offset = footer->offset - statistics->size_bytes;
    return check_version(file, version, err) && choose_codec(file, codec, block_bytes, err);
}

bool orc_detect(File *source, bool *matches, Error *err) {
    char start[MAGIC_BYTES] = "";
    TRY(source->size_bytes <= MAGIC_BYTES || source->read(source, 0, sizeof start, start, err));
    *matches = memcmp(start, "ORC", sizeof start) == 0;
    if (*matches) { // text may begin so too, but would not end with a postscript
        ByteRange statistics = {0}, footer = {0};
        *matches = read_postscript(&(OrcFile){0}, source, &statistics, &footer, err) ||
                   err->code == ERR_NOT_SUPPORTED;
        return *matches || err->code == ERR_HIVE_BAD_DATA;
    }
    return true;
}

// Stripes must lie in order between `*start`, which moves, and `end`.
static bool read_stripe(OrcFile *file, Text message, uint64_t *start, uint64_t end, OrcStripe *out) {
    uint64_t fields[6] = {0};
    Proto in = proto_of(message);
    while (proto_next(&in))
        if (in.id < COUNT_OF(fields))
            fields[in.id] = in.number;
    *out = (OrcStripe){fields[1], fields[2], fields[3], fields[4], file->row_count, fields[5], text_of("")};
    uint128 stripe_end = (uint128)out->offset + out->index_bytes + out->data_bytes + out->footer_bytes;
    TRY(!in.failed && out->offset >= *start && stripe_end <= end &&
        out->row_count / MOST_ROWS_PER_BYTE <= out->data_bytes);
    *start = (uint64_t)stripe_end;
    return !__builtin_add_overflow(file->row_count, out->row_count, &file->row_count);
}

static void attach_statistics(OrcFile *file, Text footer, Text of_stripes) {
    uint32_t node = 0, stripe = 0;
    for (Proto in = proto_of(footer); proto_next(&in);)
        if (in.id == 7 && node < file->node_count)
            file->nodes[node++].statistics = in.bytes;
    for (Proto in = proto_of(of_stripes); proto_next(&in);)
        stripe += in.id == 1;
    if (stripe != file->stripes.count)
        return;
    stripe = 0;
    for (Proto in = proto_of(of_stripes); proto_next(&in);)
        if (in.id == 1)
            file->stripes.items[stripe++].statistics = in.bytes;
}

static bool read_footer(OrcFile *file, Text footer, uint64_t data_end, Arena *arena, Error *err) {
    enum { JULIAN_GREGORIAN = 1 };
    LIST(Text) types = {0};
    uint64_t row_count = 0, start = 0;
    OrcStripe stripe;
    Proto in = proto_of(footer);
    while (proto_next(&in)) {
        switch (in.id) {
        case 3:
            if (!read_stripe(file, in.bytes, &start, data_end, &stripe))
                return fail_damaged(err, "a stripe lies out of place");
            if (stripe.row_count)
                LIST_PUSH(arena, &file->stripes, stripe);
            break;
        case 4: LIST_PUSH(arena, &types, in.bytes); break;
        case 6: row_count = in.number; break;
        case 8: file->group_rows = (uint32_t)in.number; break;
        case 9: file->writer = in.number; break;
        case 10: // without the keys, masks would pass for the values
            return fail_with(err, ERR_NOT_SUPPORTED, "encryption is not supported");
        case 11: file->is_julian = in.number == JULIAN_GREGORIAN; break;
        case 12: file->software_version = in.bytes; break;
        default: break;
        }
        TRY(budget_check(arena_budget(arena), err));
    }
    if (in.failed || row_count != file->row_count)
        return fail_damaged(err, "its footer is not valid");
    return orc_read_schema(file, types.items, types.count, arena, err);
}

static bool read_tail(OrcFile *file, File *source, Arena *arena, Arena *scratch, Error *err) {
    ByteRange statistics_range = {0}, footer_range = {0};
    TRY(read_postscript(file, source, &statistics_range, &footer_range, err));
    OrcInput input = {.file = file, .source = source, .codecs = codecs_new(scratch)};
    Text footer, statistics;
    TRY(orc_read_whole(&input, footer_range, arena, &footer, err) &&
        orc_read_whole(&input, statistics_range, arena, &statistics, err));
    TRY(read_footer(file, footer, statistics_range.offset, arena, err));
    attach_statistics(file, footer, statistics);
    file->base.row_count = (double)file->row_count;
    file->base.fingerprint = hash_text(footer);
    return true;
}

OrcFile *orc_open(File *source, Arena *arena, Error *err) {
    OrcFile *file = ARENA_NEW(arena, OrcFile);
    file->base = (DataFile){.format = &orc_format,
                            .path = text_to_string(arena, text_of(source->path)),
                            .size_bytes = source->size_bytes};
    file->software_version = text_of("");
    Arena *scratch = arena_create(arena_budget(arena));
    bool ok = read_tail(file, source, arena, scratch, err) || orc_blame(file, NULL, err);
    arena_destroy(scratch);
    return ok ? file : NULL;
}
