// format/json/format.c: JSON Lines, arrays of records, and Hive's JSON tables, as Formats.
#include "format/json/json.h"

#include "base/names.h"
#include "format/csv/hive.h"
#include "format/text/writer.h"
#include "protocol/json.h"

static bool set_columns(Opening *opening, FileFields columns, Spelling spelling, Error *err) {
    JsonFile *file = CONTAINER_OF(opening->file, JsonFile, text);
    Arena *arena = opening->arena;
    Spelling *spellings = ARENA_ARRAY(opening->scratch, Spelling, columns.count);
    FileFields named = {0};
    file->keys = ARENA_ARRAY(arena, Text, columns.count);
    file->columns.arena = arena;
    FOR_EACH (column, columns) {
        Text *key = &file->keys[column_at];
        *key = text_of(text_to_string(arena, text_of(column.name)));
        map_put(&file->columns, hash_text(*key), key);
        map_put(&file->columns, hash_text(text_of(name_lower(opening->scratch, *key))), key);
        spellings[column_at] = spelling;
        column.name = key->size ? column.name : string_format(opening->scratch, "column%u", column_at);
        LIST_PUSH(opening->scratch, &named, column);
    }
    return text_file_set_columns(opening, named, spellings, err);
}

// A file that starts with an array is that array, unless more follows it.
static bool find_array(Opening *opening, JsonFile *file, Error *err) {
    TextInput *in = &opening->input;
    JsonScanner scanner = json_scanner_of(text_input_rest(in));
    while (json_scan_peek(&scanner) < 0 && !in->has_ended) {
        in->at = in->end;
        TRY(text_input_fill(in, err));
        scanner = json_scanner_of(text_input_rest(in));
    }
    in->at = scanner.at;
    file->text.start = text_input_offset(in, in->at);
    size_t size;
    file->is_array = json_scan_peek(&scanner) == '[';
    if (file->is_array && json_value_ends(text_input_rest(in), &size)) {
        scanner.at += size;
        file->is_array = json_scan_peek(&scanner) < 0;
    }
    return true;
}

static bool describe(Opening *opening, Options options, Error *err) {
    JsonFile *file = CONTAINER_OF(opening->file, JsonFile, text);
    FileFields columns = {0};
    Spelling spelling;
    file->end = UINT64_MAX;
    file->has_objects = true;
    file->ignores_new_keys = opening->declared.count;
    TRY(find_array(opening, file, err) && option_flag(options, "array", &file->is_array, OPTION_FAULT, err) &&
        option_flag(options, "records", &file->has_objects, OPTION_FAULT, err) &&
        option_flag(options, "ignore_new_keys", &file->ignores_new_keys, OPTION_FAULT, err));
    if (!file->has_objects && opening->declared.count > 1)
        return fail_with(err, OPTION_FAULT, "With records => false there is only one column");
    bool wants_values = !file->has_objects;
    TRY(json_infer(opening, file, &columns, &spelling, err));
    if (wants_values)
        columns.items[0].type = &type_json;
    if (!file->has_objects)
        file->text.part_bytes = 0;
    if (file->is_array && file->text.part_bytes)
        file->nestings = ARENA_ARRAY(opening->arena, _Atomic uint64_t,
                                     file->text.file.size_bytes / file->text.part_bytes + 1);
    return set_columns(opening, opening->declared.count ? opening->declared : columns, spelling, err) &&
           text_check_types(file->text.file.columns, err);
}

static DataFile *open_json(File *source, Options options, FileFields declared, Arena *arena, Error *err) {
    return text_file_open(&json_format, sizeof(JsonFile), source, options, declared, describe, arena, err);
}

static bool describe_hive(Opening *opening, Options options, Error *err) {
    JsonFile *file = CONTAINER_OF(opening->file, JsonFile, text);
    FOR_EACH (option, options) {
        bool is_on = hive_is_on(options, option.name);
        if (strncmp(option.name, "mapping.", strlen("mapping.")) == 0 ||
            strcmp(option.name, "timestamp.formats") == 0 ||
            (is_on &&
             (strcmp(option.name, "ignore.malformed.json") == 0 || strcmp(option.name, "dots.in.keys") == 0)))
            return fail_with(err, ERR_NOT_SUPPORTED, "A JSON table with %s cannot be read", option.name);
    }
    file->has_objects = file->ignores_new_keys = file->is_hive = true;
    TRY(hive_find_rows(opening, options, &file->end, err));
    if (option_find(options, "skip.header.line.count")) // which may look like records
        file->text.part_bytes = 0;
    return set_columns(opening, opening->declared,
                       (Spelling){'.', .is_declared = true, .order = ORDER_IN_DOUBT}, err);
}

static DataFile *open_hive(File *source, Options options, FileFields declared, Arena *arena, Error *err) {
    return text_file_open(&hive_json_format, sizeof(JsonFile), source, hive_text_options(options, arena),
                          declared, describe_hive, arena, err);
}

static bool encode(TextRows *rows, const Page *page, uint32_t *row, size_t limit_bytes, Error *err) {
    JsonRows json = {rows->arena,
                     rows->block,
                     *(const JsonKeys *)rows->settings,
                     .is_natural = true,
                     .size_bytes = rows->size_bytes,
                     .scratch = rows->scratch};
    bool is_written = json_rows_append(&json, page, row, limit_bytes, err);
    rows->size_bytes = json.size_bytes;
    rows->scratch = json.scratch;
    return is_written;
}

static FileWriter *writer_new(OutputFile *out, FileFields columns, Options options, Arena *arena,
                              Error *err) {
    TRY(text_check_types(columns, err));
    NameList names = {0};
    FOR_EACH (column, columns)
        LIST_PUSH(arena, &names, column.name);
    JsonKeys *keys = ARENA_NEW(arena, JsonKeys);
    *keys = json_keys_of(arena, names);
    return text_writer_new(out, options, text_of(""), encode, keys, arena, err);
}

const Format json_format = {
    "json",
    (const char *const[]){"json", "jsonl", "ndjson", NULL},
    (const char *const[]){"array", "records", "ignore_new_keys", TEXT_READ_OPTIONS, NULL},
    (const char *const[]){"compression", NULL},
    .widen = profile_widen,
    .open = open_json,
    .next_part = text_file_next_part,
    .reader_new = json_reader_new,
    .ranges = text_file_ranges,
    .writer_new = writer_new};

const Format hive_json_format = {"hive json",
                                 text_no_names,
                                 text_no_names,
                                 .open = open_hive,
                                 .next_part = text_file_next_part,
                                 .reader_new = json_reader_new,
                                 .ranges = text_file_ranges};
