// The file formats: a file is read whole, and again in part and with pruning. For the text formats, the first
// byte chooses the options.
#include "target.h"

#include "connector/files/binding.h"
#include "format/avro/avro.h"
#include "format/parquet/metadata.h"
#include "format/text/file.h"

// A few bytes may stand for billions of rows.
enum { MOST_PARTS = 16, MOST_LOADS = 200, MOST_VALUES = 100000 };

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
// A page's checksum would hide its values from the fuzzer.
bool __real_page_header_read(Thrift *in, PageHeader *out),
    __wrap_page_header_read(Thrift *in, PageHeader *out);
bool __wrap_page_header_read(Thrift *in, PageHeader *out) {
    bool ok = __real_page_header_read(in, out);
    out->has_crc = false;
    return ok;
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct Reading {
    File source;
    Text bytes;
    Pruner pruner;
    FileScan scan;
    Arena *arena, *scratch;
    Error err;
} Reading;

static bool read_bytes(File *source, uint64_t offset, size_t size_bytes, void *out, Error *err UNUSED) {
    Text bytes = CONTAINER_OF(source, Reading, source)->bytes;
    EXPECT(offset <= bytes.size && size_bytes <= bytes.size - offset);
    if (size_bytes)
        memcpy(out, bytes.data + offset, size_bytes);
    return true;
}

// Uses all that the range has, and refuses about a third of them.
static bool may_match(const Pruner *pruner, uint32_t column, const ValueRange *range) {
    const Reading *reading = CONTAINER_OF(pruner, Reading, pruner);
    const Type *type = reading->scan.columns[column].type;
    if (!range->has_range)
        return true;
    if (range->may_contain)
        range->may_contain(range->context, range->min);
    value_quote(reading->scratch, type, range->max);
    return column % 4 || hash_text(text_of(value_quote(reading->scratch, type, range->min))) % 3;
}

static void project_columns(Reading *reading) {
    const DataFile *file = reading->scan.file;
    Binder binder = {file, MATCH_POSITION, MATCH_POSITION, .arena = reading->arena,
                     .columns.fields = file->columns};
    Projection *columns = ARENA_ARRAY(reading->arena, Projection, file->columns.count);
    FOR_EACH (column, file->columns)
        reading->scan.column_count +=
            column.type && bind_column(&binder, &column, column_at, NULL,
                                       &columns[reading->scan.column_count], &reading->err);
    reading->scan.columns = columns;
}

// Their failures are no reason not to read the rows.
static void read_statistics(Reading *reading) {
    const DataFile *file = reading->scan.file;
    const Format *format = file->format;
    for (uint32_t i = 0; i < reading->scan.column_count; i++) {
        const Projection *column = &reading->scan.columns[i];
        ValueRange range = {0};
        if (type_is_nested(column->type))
            continue;
        if (format->column_range &&
            format->column_range(file, column, i % 2, reading->arena, &range, &reading->err))
            may_match(&reading->pruner, i, &range);
        if (format->column_statistics)
            format->column_statistics(file, &reading->source, (uint32_t)column->source,
                                      &(ColumnStatistics){0}, &reading->err);
    }
}

static bool load_batch(Reading *reading, FileReader *reader, uint32_t count, bool is_partial) {
    EXPECT(count <= PAGE_ROWS);
    for (uint32_t i = 0; i < reading->scan.column_count; i++) {
        arena_reset(reading->scratch);
        uint32_t *index = ARENA_RAW(reading->scratch, uint32_t, count), stride = 2 + i % 3 * 30, chosen = 0;
        for (uint32_t row = count / 2; row < count; row += stride)
            index[chosen++] = row;
        Rows rows = is_partial ? (Rows){index, chosen} : rows_all(count);
        Vector *vector = reader->load(reader, i, rows, reading->scratch, &reading->err);
        TRY(vector && fuzz_use_vector(reading->scratch, vector, &reading->err));
        EXPECT(vector->count == rows.count);
    }
    return true;
}

static bool read_rows(Reading *reading, bool is_partial) {
    FileScan *scan = &reading->scan;
    const Format *format = scan->file->format;
    bool *filtered = ARENA_ARRAY(reading->arena, bool, scan->column_count);
    for (uint32_t i = 0; i < scan->column_count; i++)
        filtered[i] = is_partial && !type_is_nested(scan->columns[i].type);
    reading->pruner.filtered = filtered;
    scan->part = (FilePart){0};
    FileReader *reader = format->reader_new(reading->arena);
    for (uint32_t parts = 0, loads = 0; parts < MOST_PARTS && format->next_part(scan->file, &scan->part);
         parts++) {
        TRY(!is_partial ||
            format->ranges(scan, &reading->source, reading->arena, &(ByteRanges){0}, &reading->err));
        TRY(reader->open(reader, scan, &reading->source, &reading->err));
        for (uint32_t count = 1; count && loads < MOST_LOADS; loads += 1 + scan->column_count)
            TRY(reader->next(reader, &count, &(uint64_t){0}, &reading->err) &&
                (!count || load_batch(reading, reader, count, is_partial)));
    }
    return true;
}

static bool read_file(Arena *arena, Text bytes, const Format *format, Options options, FileFields declared) {
    Reading reading = {{"f", bytes.size, .read = read_bytes},
                       bytes,
                       {.may_match = may_match},
                       .arena = arena_child(arena),
                       .scratch = arena_child(arena)};
    DataFile *file = format->open(&reading.source, options, declared, reading.arena, &reading.err);
    bool ok = file;
    if (file) {
        file->path = reading.source.path;
        reading.scan = (FileScan){file, .pruner = &reading.pruner};
        project_columns(&reading);
        read_statistics(&reading);
        ok = read_rows(&reading, false) & read_rows(&reading, true);
    }
    arena_reset(reading.arena); // which may point to `reading`
    return ok || fuzz_refused(&reading.err);
}

static bool run_parquet(Arena *arena, Text input) {
    return read_file(arena, input, &parquet_format, (Options){0}, (FileFields){0});
}

static bool run_orc(Arena *arena, Text input) {
    return read_file(arena, input, &orc_format, (Options){0}, (FileFields){0});
}

typedef struct TextChoice {
    const Format *format;
    Option options[3];
    const char *declared;
} TextChoice;

#define STRING(name, string)                       \
    {                                              \
        name, &type_varchar, {                     \
            .text = { string, sizeof(string) - 1 } \
        }                                          \
    }
#define NUMBER(name, number)                        \
    {                                               \
        name, &type_bigint, { .integer = (number) } \
    }
#define FLAG(name, flag)                           \
    {                                              \
        name, &type_boolean, { .integer = (flag) } \
    }
#define FLAT_COLUMNS \
    "a bigint, b varchar(9), c decimal(9,2), d date, e timestamp(6), f double, g boolean, h varbinary"
#define NESTED_COLUMNS \
    "a integer, b array(varchar), c map(varchar, bigint), d row(x date, y array(real)), e char(3)"

static bool read_text_file(Arena *arena, Text input, const TextChoice *choices, size_t choice_count) {
    const TextChoice *choice = &choices[fuzz_take_choice(&input, choice_count)];
    Options options = {(Option *)choice->options, 0, 0};
    while (options.count < COUNT_OF(choice->options) && choice->options[options.count].name)
        options.count++;
    FileFields declared = {0};
    if (choice->declared) {
        Option columns = option_of_string("columns", choice->declared);
        EXPECT(option_columns((Options){&columns, 1, 0}, columns.name, arena, &declared, &(Error){0}));
    }
    return read_file(arena, input, choice->format, options, declared);
}

static bool run_csv(Arena *arena, Text input) {
    static const TextChoice choices[] = {
        {.format = &csv_format},
        {&csv_format, .options = {NUMBER("split_size", 100), NUMBER("sample_size", 3)}},
        {&csv_format,
         .options = {STRING("columns", FLAT_COLUMNS), FLAG("null_padding", true), FLAG("header", false)}},
        {&csv_format, .options = {STRING("escape", "\\"), FLAG("trim", false), NUMBER("skip_footer", 1)}},
        {&csv_format, .options = {STRING("encoding", "windows-1252"), STRING("date_format", "%d/%m/%y"),
                                  STRING("timestamp_format", "%Y%m%d %H%M%S.%f")}},
        {&hive_text_format, {STRING("field.delim", ","), STRING("escape.delim", "\\")}, FLAT_COLUMNS},
        {&hive_text_format, .declared = NESTED_COLUMNS},
        {&hive_csv_format, {STRING("skip.footer.line.count", "1")}, "a varchar, b varchar, c varchar"},
    };
    return read_text_file(arena, input, choices, COUNT_OF(choices));
}

static bool run_json(Arena *arena, Text input) {
    static const TextChoice choices[] = {
        {.format = &json_format},
        {&json_format,
         .options = {NUMBER("split_size", 100), NUMBER("sample_size", 2), FLAG("ignore_new_keys", true)}},
        {&json_format, .options = {STRING("columns", FLAT_COLUMNS)}},
        {&json_format, .options = {STRING("columns", NESTED_COLUMNS)}},
        {&json_format, .options = {FLAG("records", false)}},
        {&hive_json_format, .declared = FLAT_COLUMNS},
        {&hive_json_format, .declared = NESTED_COLUMNS},
    };
    return read_text_file(arena, input, choices, COUNT_OF(choices));
}

static uint32_t count_values(const AvroValue *value) {
    AvroKind kind = value->type->kind;
    uint32_t count = 1;
    if (kind == AVRO_BYTES || kind == AVRO_STRING || kind == AVRO_FIXED)
        count += hash_text(value->text) % 2;
    for (uint32_t i = 0; kind >= AVRO_RECORD && i < value->parts.count; i++)
        count += count_values(&value->parts.items[i]) + !avro_field(value, (int32_t)i);
    return count;
}

static bool run_avro(Arena *arena, Text input) {
    Error err = {0};
    AvroReader *reader = avro_open(input, arena, &err);
    TRY(reader || fuzz_refused(&err));
    const AvroValue *record;
    for (uint32_t values = 0; values < MOST_VALUES; values += count_values(record)) {
        TRY(avro_next(reader, &record, &err) || fuzz_refused(&err));
        if (!record)
            break;
    }
    return true;
}

const FuzzTarget fuzz_parquet = {"parquet", .run = run_parquet}, fuzz_orc = {"orc", .run = run_orc},
                 fuzz_csv = {"csv", .run = run_csv}, fuzz_json = {"json", .run = run_json},
                 fuzz_avro = {"avro", .run = run_avro};
