// Hive's text formats. The rows expected of delimited text are those that Trino 434 reads.
#include "format/text/file.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct MemoryFile {
    File file;
    const char *content;
} MemoryFile;

static bool read_memory(File *file, uint64_t offset, size_t size_bytes, void *out, Error *err UNUSED) {
    return memcpy(out, CONTAINER_OF(file, MemoryFile, file)->content + offset, size_bytes);
}

static void append_batch(FileReader *reader, FileFields columns, uint32_t count, TextBuffer *out) {
    Error err;
    for (uint32_t row = 0; row < count; row++) {
        FOR_EACH (column, columns) {
            const Vector *vector = reader->load(reader, column_at, (Rows){&row, 1}, out->arena, &err);
            assert_non_null(vector);
            Value value = vector_get(vector, 0);
            value_format(out, value.is_null ? &type_unknown : column.type, value);
            buffer_puts(out, column_at + 1 < columns.count ? "|" : "\n");
        }
    }
}

// `parameters` has names and values in turn, and ends with NULL.
static void assert_reads(const Format *format, const char *columns, const char *const *parameters,
                         const char *content, const char *expected) {
    Arena *arena = arena_create(NULL);
    Error err;
    Options options = {0};
    FileFields declared;
    LIST_PUSH(arena, &options, option_of_string("columns", columns));
    assert_true(option_columns(options, "columns", arena, &declared, &err));
    for (; *parameters; parameters += 2)
        LIST_PUSH(arena, &options, option_of_string(parameters[0], parameters[1]));
    MemoryFile source = {{"f", strlen(content), .read = read_memory}, content};
    Projection *projections = ARENA_ARRAY(arena, Projection, declared.count);
    FOR_EACH (column, declared)
        projections[column_at] = (Projection){(int32_t)column_at, .type = column.type};
    FileScan scan = {format->open(&source.file, options, declared, arena, &err), .columns = projections,
                     .column_count = declared.count};
    assert_non_null(scan.file);
    FileReader *reader = format->reader_new(arena);
    TextBuffer out = {.arena = arena};
    while (format->next_part(scan.file, &scan.part)) {
        assert_true(reader->open(reader, &scan, &source.file, &err));
        for (uint32_t count = 1; count; append_batch(reader, declared, count, &out))
            assert_true(reader->next(reader, &count, &(uint64_t){0}, &err));
    }
    assert_string_equal(buffer_string(&out), expected);
    arena_destroy(arena);
}

static void what_does_not_parse_is_null(void **state UNUSED) {
    assert_reads(
        &hive_text_format, "i integer, s varchar(3), b boolean, t timestamp, p decimal(4,2)",
        (const char *[]){"field.delim", ",", NULL},
        "1.9,abcdef,TRUE,2024-01-02T03:04:05.6789,1.255,more\n+007,,1,x,999.99\n\n3000000000,\\N\n 1, y",
        "1|abc|true|2024-01-02 03:04:05.679|1.26\n7||NULL|NULL|NULL\nNULL|NULL|NULL|NULL|NULL\n"
        "NULL|NULL|NULL|NULL|NULL\nNULL| y|NULL|NULL|NULL\n");
}

static void nested_values_have_their_own_separators(void **state UNUSED) {
    assert_reads(&hive_text_format, "a array(varchar), m map(varchar, integer), r row(x integer, y varchar)",
                 text_no_names, "a\2\\N\2\1k\0031\2k\0032\2j\2\\N\0033\0017\2q\2z\n\1\1\n\\N\n",
                 "[a, NULL, ]|{k=1, j=NULL}|{x=7, y=q}\n[]|{}|{x=NULL, y=NULL}\nNULL|NULL|NULL\n");
}

static void escapes_hide_separators_but_not_line_breaks(void **state UNUSED) {
    assert_reads(&hive_text_format, "a varchar, b varchar, c integer",
                 (const char *[]){"serialization.format", "44", "escape.delim", "\\", NULL},
                 "a\\,b,c\\nd\\\\,1\n\\N,\\\\N,2\nx\\\ny,z,3\n",
                 "a,b|cnd\\|1\nNULL|\\N|2\nx\\|NULL|NULL\ny|z|3\n");
}

static void open_csv_has_its_own_quoting(void **state UNUSED) {
    assert_reads(&hive_csv_format, "a varchar, b varchar, c varchar",
                 (const char *[]){"skip.header.line.count", "1", "skip.footer.line.count", "1", NULL},
                 "h\na,\"b,c\",\"d\"\"e\"\n\nx\\\"y,\"p\\\"q\",a\"b\"c\n \"s\" "
                 ",\"open\none\n,,\na\\b,\\\\,\"\",extra\nfoot\n",
                 "a|b,c|d\"e\nNULL|NULL|NULL\nx\"y|p\"q|a\"b\"c\n s\" |NULL|NULL\none|NULL|NULL\n||\nab||\n");
}

static void json_keys_match_in_any_case(void **state UNUSED) {
    assert_reads(
        &hive_json_format, "a integer, s varchar, r row(b integer)", text_no_names,
        "{\"A\":1,\"s\":\"t\",\"r\":{\"B\":\"2\",\"z\":1},\"x\":5}\n{\"a\":\"2\",\"s\":1.50,\"a\":3}\n",
        "1|t|{b=2}\n3|1.50|NULL\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_does_not_parse_is_null),
        cmocka_unit_test(nested_values_have_their_own_separators),
        cmocka_unit_test(escapes_hide_separators_but_not_line_breaks),
        cmocka_unit_test(open_csv_has_its_own_quoting),
        cmocka_unit_test(json_keys_match_in_any_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
