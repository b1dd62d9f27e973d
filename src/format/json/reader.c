// format/json/reader.c: a batch checks its records and notes where the scan's values are; load() parses them.
#include "format/json/json.h"

#include "base/names.h"
#include "base/utf8.h"
#include "function/json/tree.h"

enum { SHORT_LEAD_BYTES = 16 };

typedef struct Key {
    Cell *cells;      // for each row; NULL unless the scan has the column
    uint64_t record;  // the last that had it
    struct Key *next; // what followed it then
    // `"key":`, as it was last written, which spares scanning and looking up the key that is expected.
    Text lead;
    uint128 short_lead, short_mask;
} Key;

typedef struct JsonReader {
    FileReader reader;
    JsonRecords records;
    const Projection *columns;
    Arena *for_part, *for_key;
    Key *keys; // for each column of the file, and one that comes before the first
    uint64_t record;
    LIST(Cell *) wanted;
    uint32_t row_count;
    Block *stack;
} JsonReader;

static ALWAYS_INLINE bool take_lead(JsonScanner *in, const Key *key) {
    uint128 bytes;
    memcpy(&bytes, in->at, sizeof bytes);
    size_t size = key->lead.size;
    TRY((bytes & key->short_mask) == key->short_lead && size <= (size_t)(in->end - in->at) &&
        (size <= SHORT_LEAD_BYTES || memcmp(in->at, key->lead.data, size) == 0));
    in->at += size;
    return true;
}

static const Text *find_key(const JsonFile *file, Text name, Arena *arena) {
    const Text *key;
    for (uint32_t cursor = 0; (key = map_next(&file->columns, hash_text(name), &cursor));)
        if (text_equal(*key, name))
            return key;
    const char *lower = name_lower(arena, name);
    for (uint32_t cursor = 0; (key = map_next(&file->columns, hash_text(text_of(lower)), &cursor));)
        if (strcmp(name_lower(arena, *key), lower) == 0)
            return key;
    return NULL;
}

static bool fail_here(const JsonReader *reader, const char *at, Error *err) {
    return err->code == ERR_HIVE_BAD_DATA &&
           text_input_fail(&reader->records.input, at, err, "%s", err->message);
}

// Reads a key and its colon. `*out` is NULL if the key is to be ignored, or after a fault.
static bool read_key(JsonReader *reader, JsonScanner *in, Key **out, Error *err) {
    const JsonFile *file = reader->records.file;
    const char *start = in->at;
    JsonToken token;
    Text name;
    *out = NULL;
    if (!json_scan_key(in, &token))
        return true;
    arena_reset(reader->for_key);
    TRY(json_token_value(reader->for_key, token, &name, err));
    const Text *found = find_key(file, name, reader->for_key);
    if (!found)
        return file->ignores_new_keys || json_fail_new_key(name, err) || fail_here(reader, start, err);
    Key *key = *out = &reader->keys[found - file->keys];
    size_t size = (size_t)(in->at - start);
    if (!key->lead.size) {
        key->lead = (Text){arena_try_alloc(reader->for_part, size, err), size};
        TRY(key->lead.data);
        memcpy((char *)key->lead.data, start, size);
        memset(&key->short_mask, 0xFF, MIN(size, SHORT_LEAD_BYTES));
        memcpy(&key->short_lead, start, MIN(size, SHORT_LEAD_BYTES));
    }
    return true;
}

static ALWAYS_INLINE Cell cell_of(JsonToken token, const char *text) {
    uint32_t start = (uint32_t)(token.text.data - text);
    return (Cell){start, token.kind == JSON_KIND_NULL                    ? CELL_NULL
                         : token.has_escapes || json_is_container(token) ? CELL_ODD
                                                                         : (uint32_t)token.text.size};
}

static bool read_object(void *state, JsonScanner *scanner, uint32_t row, Error *err) {
    JsonReader *reader = state;
    const TextInput *input = &reader->records.input;
    const char *text = input->window->data;
    JsonScanner in = *scanner;
    JsonKind kind = json_scan_token(&in).kind;
    if (UNLIKELY(kind != JSON_KIND_OBJECT && !in.fault))
        return text_input_fail(
            input, scanner->at, err,
            "this record is not an object. Set records => false to read each as one value");
    uint64_t record = ++reader->record;
    for (Key *before = &reader->keys[reader->records.file->text.file.columns.count];
         json_scan_separator(&in, '}');) {
        json_scan_peek(&in);
        Key *key = before->next;
        if (UNLIKELY(!key || !take_lead(&in, key))) {
            *scanner = in; // so that `in` can stay in registers
            Key *found;
            TRY(read_key(reader, scanner, &found, err));
            in = *scanner;
            key = before->next = found;
        }
        JsonToken value = json_skip_value(&in);
        if (UNLIKELY(!key))
            continue;
        if (UNLIKELY(key->record == record) && !reader->records.file->is_hive && !in.fault)
            return text_input_fail(
                input, value.text.data, err,
                "the object has the key '%.*s' twice. Set records => false to read it as json",
                SHOWN(reader->records.file->keys[key - reader->keys]));
        key->record = record;
        if (key->cells)
            key->cells[row] = cell_of(value, text);
        before = key;
    }
    *scanner = in;
    return true;
}

static bool read_whole(void *state, JsonScanner *in, uint32_t row, Error *err UNUSED) {
    JsonReader *reader = state;
    JsonToken value = json_skip_value(in);
    if (value.kind == JSON_KIND_STRING && !in->depth && in->at < in->end && !json_is_space(*in->at))
        json_scan_fail(in, JSON_MALFORMED);
    if (reader->keys->cells)
        reader->keys->cells[row] = cell_of(value, reader->records.input.window->data);
    return true;
}

static bool next(FileReader *base, uint32_t *row_count, uint64_t *position UNUSED, Error *err) {
    JsonReader *reader = CONTAINER_OF(base, JsonReader, reader);
    JsonRecords *records = &reader->records;
    // A record that was cut by the window's end has written to the row after the last.
    FOR_EACH (cells, reader->wanted)
        memset(cells, 0xFF, MIN(reader->row_count + 1, PAGE_ROWS) * sizeof *cells);
    TRY(json_records_next(records, PAGE_ROWS, records->file->has_objects ? read_object : read_whole, reader,
                          &reader->row_count, err));
    *row_count = reader->row_count;
    base->physical_bytes += records->input.physical_bytes;
    records->input.physical_bytes = 0;
    return true;
}

typedef struct Loading {
    Cells cells;
    const JsonReader *reader;
    uint32_t column;
} Loading;

static bool read_odd(const Cells *cells, uint32_t index, Arena *arena, Value *out, Error *err) {
    const Loading *loading = CONTAINER_OF(cells, Loading, cells);
    const JsonRecords *records = &loading->reader->records;
    const char *start = cells->text + cells->items[index].start;
    start -= start > cells->text && start[-1] == '"'; // a string's cell is inside its quotes
    JsonValues values = {records->file, cells->spelling, arena, loading->reader->stack, .err = err};
    JsonScanner in = {start, records->input.end, .depth = 1};
    return json_read_value(&values, &in, cells->type, out) ||
           (err->code == ERR_HIVE_BAD_DATA &&
            text_input_fail(&records->input, start, err, "in column '%.60s', %s",
                            records->file->text.file.columns.items[loading->column].name, err->message));
}

static Vector *load(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    const JsonReader *reader = CONTAINER_OF(source, JsonReader, reader);
    uint32_t field = (uint32_t)reader->columns[column].source;
    const Cell *found = reader->keys[field].cells;
    Cell picked[PAGE_ROWS];
    if (rows.index)
        values_gather(sizeof(Cell), picked, found, rows);
    Loading loading = {{reader->records.input.window->data, rows.index ? picked : found, rows.count,
                        reader->columns[column].type, &reader->records.file->text.spellings[field], read_odd},
                       reader,
                       field};
    return cells_load(&loading.cells, arena, err);
}

static bool open_part(FileReader *base, const FileScan *scan, File *source, Error *err) {
    JsonReader *reader = CONTAINER_OF(base, JsonReader, reader);
    arena_reset(reader->for_part);
    reader->columns = scan->columns;
    reader->keys = ARENA_ARRAY(reader->for_part, Key, scan->file->columns.count + 1);
    reader->wanted.count = reader->wanted.capacity = 0;
    reader->row_count = PAGE_ROWS;
    for (uint32_t i = 0; i < scan->column_count; i++) {
        Key *key = scan->columns[i].source == NO_SOURCE ? NULL : &reader->keys[scan->columns[i].source];
        if (key && !key->cells) {
            TRY(key->cells = arena_try_alloc(reader->for_part, PAGE_ROWS * sizeof(Cell), err));
            LIST_PUSH(reader->for_part, &reader->wanted, key->cells);
        }
    }
    return json_records_start(&reader->records, CONTAINER_OF(scan->file, JsonFile, text.file), source,
                              scan->part, err);
}

FileReader *json_reader_new(Arena *arena) {
    JsonReader *reader = ARENA_NEW(arena, JsonReader);
    *reader = (JsonReader){{open_part, next, .load = load},
                           .records.input = text_input_new(arena),
                           .for_part = arena_child(arena),
                           .for_key = arena_child(arena),
                           .stack = arena_block(arena)};
    return &reader->reader;
}
