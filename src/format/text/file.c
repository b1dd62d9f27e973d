// format/text/file.c: opening a text file, and cutting it into parts.
#include "format/text/file.h"

#include "base/names.h"

enum {
    BEGINNING_BYTES = 64 << 10,
    SAMPLE_ROWS = 20480,
    SAMPLE_JUMPS = 4,
    WHOLE_SAMPLE_BYTES = 1 << 20, // a file up to this size is sampled whole
    LEAST_PART_BYTES = 4 << 20,
    MOST_PART_BYTES = 32 << 20,
    USUAL_PART_COUNT = 64,
    MAX_PART_COUNT = 1 << 20,
};

const char *const text_no_names[] = {NULL};

static bool starts_with(const TextInput *in, Text prefix) {
    return scan_text(&(Scanner){in->at, in->end}, prefix);
}
#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})

static bool read_beginning(Opening *opening, size_t size_bytes, Error *err) {
    return text_input_open(&opening->input, opening->source, opening->file->coding, 0, BEGINNING_BYTES,
                           err) &&
           text_input_need(&opening->input, size_bytes, err);
}

static bool find_coding(Opening *opening, Options options, Error *err) {
    static const char *const refused[] = {".bz2",     ".xz",  ".lz4", ".snappy",
                                          ".deflate", ".lzo", ".zip", ".br"};
    TextCoding *coding = &opening->file->coding;
    TextInput *in = &opening->input;
    const char *extension = strrchr(opening->source->path, '.'), *encoding = NULL;
    for (size_t i = 0; extension && i < COUNT_OF(refused); i++)
        if (strcasecmp(extension, refused[i]) == 0)
            return fail_with(err, ERR_NOT_SUPPORTED,
                             "Cannot read %s: text can be compressed only with gzip or zstd",
                             opening->source->path);
    TRY(read_beginning(opening, 4, err));
    bool is_skippable_frame =
        in->end - in->at >= 4 && (*in->at & 0xF0) == 0x50 && !memcmp(in->at + 1, "*M\x18", 3);
    coding->codec = starts_with(in, BYTES("\x1F\x8B"))                                 ? CODEC_GZIP
                    : starts_with(in, BYTES("\x28\xB5\x2F\xFD")) || is_skippable_frame ? CODEC_ZSTD
                                                                                       : CODEC_NONE;
    TRY(option_compression(options, opening->scratch, &coding->codec, err) &&
        option_string(options, "encoding", opening->arena, &encoding, OPTION_FAULT, err));
    TRY(!coding->codec || read_beginning(opening, 4, err));
    if (encoding && (!*encoding || strchr(encoding, '/'))) // iconv's //IGNORE would drop bytes
        return fail_with(err, OPTION_FAULT, "Unknown encoding '%s'", encoding);
    bool is_utf8 = !encoding || !strcasecmp(encoding, "utf-8") || !strcasecmp(encoding, "utf8");
    coding->encoding = starts_with(in, BYTES("\xFF\xFE\0\0"))        ? "UTF-32LE"
                       : starts_with(in, BYTES("\0\0\xFE\xFF"))      ? "UTF-32BE"
                       : starts_with(in, BYTES("\xFF\xFE"))          ? "UTF-16LE"
                       : starts_with(in, BYTES("\xFE\xFF"))          ? "UTF-16BE"
                       : is_utf8 || starts_with(in, BYTES("\uFEFF")) ? NULL
                       : strcasecmp(encoding, "latin-1") == 0        ? "latin1"
                                                                     : encoding;
    TRY((!coding->encoding || read_beginning(opening, 4, err)) && text_input_need(in, BEGINNING_BYTES, err));
    opening->file->file.fingerprint = hash_text(text_input_rest(in));
    in->at += starts_with(in, BYTES("\uFEFF")) ? strlen("\uFEFF") : 0;
    opening->file->start = text_input_offset(in, in->at);
    return true;
}

static bool read_sizes(Opening *opening, Options options, Error *err) {
    uint64_t size = opening->source->size_bytes;
    int64_t rows = size <= WHOLE_SAMPLE_BYTES && !opening->file->coding.codec ? -1 : SAMPLE_ROWS;
    int64_t part_bytes = (int64_t)MIN(MAX(size / USUAL_PART_COUNT, LEAST_PART_BYTES), MOST_PART_BYTES);
    const Option *sample = option_find(options, "sample_size");
    if (sample && sample->type->kind == TYPE_VARCHAR && text_is_word(sample->value.text, "all"))
        rows = -1;
    else if (!option_integer(options, "sample_size", &rows, OPTION_FAULT, err) || rows == 0 || rows < -1)
        return fail_with(err, OPTION_FAULT, "'sample_size' takes a number of rows, or 'all'");
    TRY(option_integer(options, "split_size", &part_bytes, OPTION_FAULT, err));
    TRY(part_bytes > 0 || fail_with(err, OPTION_FAULT, "'split_size' takes a positive number of bytes"));
    opening->sample_rows = (uint64_t)rows;
    if (coding_is_plain(opening->file->coding) && size > (uint64_t)part_bytes)
        opening->file->part_bytes = MAX((uint64_t)part_bytes, size / MAX_PART_COUNT);
    return true;
}

static bool check_format(const char *format, Error *err) {
    if (format && strstr(format, "%Z")) // strptime() passes over the name
        return fail_with(err, ERR_NOT_SUPPORTED, "A date's format cannot have %%Z; %%z reads an offset");
    return !format || strchr(format, '%') ||
           fail_with(err, OPTION_FAULT, "A date's format is written as in '%%d/%%m/%%Y %%H:%%M:%%S'");
}

static bool read_options(Opening *opening, Options options, Error *err) {
    Spelling *given = &opening->habits.given;
    Arena *arena = opening->arena;
    const char *date = option_spelled(options, (const char *[]){"date_format", "dateformat", NULL});
    const char *timestamp =
        option_spelled(options, (const char *[]){"timestamp_format", "timestampformat", NULL});
    TRY(option_columns(options, "columns", arena, &opening->declared, err) &&
        option_columns(options, "types", arena, &opening->overrides, err) &&
        option_flag(options, "all_varchar", &opening->all_varchar, OPTION_FAULT, err) &&
        option_string(options, date, arena, &given->date_format, OPTION_FAULT, err) &&
        option_string(options, timestamp, arena, &given->timestamp_format, OPTION_FAULT, err));
    TRY(check_format(given->date_format, err) && check_format(given->timestamp_format, err));
    return find_coding(opening, options, err) && read_sizes(opening, options, err);
}

DataFile *text_file_open(const Format *format, size_t size_bytes, File *source, Options options,
                         FileFields declared, bool (*describe)(Opening *, Options, Error *), Arena *arena,
                         Error *err) {
    TextFile *file = arena_alloc(arena, size_bytes);
    file->file =
        (DataFile){format, text_to_string(arena, text_of(source->path)), .size_bytes = source->size_bytes};
    Arena *scratch = arena_create(arena_budget(arena));
    Opening opening = {file, source, arena, scratch, text_input_new(scratch), .declared = declared};
    bool is_open = read_options(&opening, options, err) && describe(&opening, options, err);
    arena_destroy(scratch);
    return is_open ? &file->file : NULL;
}

bool text_file_sample(Opening *opening, bool may_jump, Sampler *sample, void *state, Error *err) {
    TextFile *file = opening->file;
    uint64_t size = file->file.size_bytes, limit = opening->sample_rows;
    may_jump &= coding_is_plain(file->coding) && limit != UINT64_MAX && limit / 2 >= SAMPLE_JUMPS;
    Sampled first;
    TRY(sample(state, (FilePart){0, UINT64_MAX}, may_jump ? limit / 2 : limit, &first, err));
    opening->habits.is_whole = first.has_ended;
    double row_bytes = (double)(first.end - first.start) / (double)MAX(first.rows, 1);
    file->file.row_count = first.has_ended ? (double)first.rows : first.text_bytes / MAX(row_bytes, 1);
    // Each stretch ends where its share of the rest does, so that the last one sees the file's last rows.
    uint64_t share = (size - MIN(first.end, size)) / SAMPLE_JUMPS + 1;
    uint64_t stretch = MIN((first.end - first.start) / SAMPLE_JUMPS + 1, share);
    for (uint64_t i = 1; may_jump && !first.has_ended && i <= SAMPLE_JUMPS; i++) {
        // A stretch is not proved to start at a row. If it is malformed, the scan will say so.
        FilePart part = {MIN(first.end + i * share - stretch, size), stretch};
        TRY(sample(state, part, limit, &(Sampled){0}, err) || err->code == ERR_HIVE_BAD_DATA);
    }
    return true;
}

static uint64_t name_key(Arena *arena, const char *name) {
    return hash_text(text_of(name_lower(arena, text_of(name))));
}

bool text_file_set_columns(Opening *opening, FileFields inferred, Spelling *spellings, Error *err) {
    Arena *arena = opening->arena, *scratch = opening->scratch;
    TextFile *file = opening->file;
    file->spellings = arena_copy(arena, spellings, inferred.count * sizeof *spellings);
    Map first = {.arena = scratch}, overrides = {.arena = scratch};
    FOR_EACH (column, inferred)
        if (!map_get(&first, name_key(scratch, column.name)))
            map_put(&first, name_key(scratch, column.name), &inferred.items[column_at]);
    FOR_EACH (column, opening->overrides)
        map_put(&overrides, name_key(scratch, column.name), column.type);
    FOR_EACH (column, inferred) {
        const char *name = column.name;
        if (map_get(&first, name_key(scratch, name)) != &inferred.items[column_at]) {
            do
                name = string_format(scratch, "%s_%u", name, column_at);
            while (map_get(&first, name_key(scratch, name)));
            map_put(&first, name_key(scratch, name), name);
        }
        const Type *given = map_get(&overrides, name_key(scratch, name));
        file->spellings[column_at].is_declared |= given || opening->declared.count;
        bool is_text = opening->all_varchar && !opening->declared.count;
        const Type *type = given ? given : is_text ? &type_varchar : type_copy(arena, column.type);
        LIST_PUSH(arena, &file->file.columns,
                  file_field_of(arena, text_to_string(arena, text_of(name)), type));
    }
    FOR_EACH (column, opening->overrides)
        if (inferred.count && !map_get(&first, name_key(scratch, column.name)))
            return fail_with(err, ERR_COLUMN_NOT_FOUND,
                             "'types' names the column '%s', which %s does not have", column.name,
                             file->file.path);
    return true;
}

static bool is_readable(const Type *type) {
    FOR_EACH (field, type->fields)
        TRY(is_readable(field.type));
    return type->kind == TYPE_MAP ? spelling_reads(type_field(type, 0))
                                  : type_is_nested(type) || type->kind == TYPE_JSON || spelling_reads(type);
}

bool text_check_types(FileFields columns, Error *err) {
    FOR_EACH (column, columns)
        if (!is_readable(column.type))
            return fail_with(err, ERR_NOT_SUPPORTED, "Text files cannot hold %s, the type of column '%s'",
                             column.type->name, column.name);
    return true;
}

bool text_file_next_part(const DataFile *data, FilePart *part) {
    const TextFile *file = CONTAINER_OF(data, TextFile, file);
    uint64_t first = part_end(*part);
    TRY(first < data->size_bytes);
    bool is_last = !file->part_bytes || file->part_bytes >= data->size_bytes - first;
    *part = (FilePart){first, is_last ? UINT64_MAX - first : file->part_bytes};
    return true;
}

bool text_file_ranges(const FileScan *scan, File *source, Arena *arena, ByteRanges *out, Error *err UNUSED) {
    uint64_t first = scan->part.first - MIN(scan->part.first, TEXT_LOOK_AROUND_BYTES);
    uint64_t end =
        MIN(MIN(part_end(scan->part), source->size_bytes) + TEXT_LOOK_AROUND_BYTES, source->size_bytes);
    // A large file of one part is streamed: to fetch it ahead would be to hold it all.
    LIST_PUSH(arena, out, {first, MIN(end - first, 2 * (uint64_t)MOST_PART_BYTES)});
    return true;
}
