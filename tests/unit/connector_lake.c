// The lake through the connector interface: what statistics promise, what is read, and what damage does.
#include "base/hash.h"
#include "connector/lake/lake.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define DATA "tests/data/parquet/"
enum { MAX_COLUMNS = 16 };

// A scan of all readable columns that notes, as text, what it is told.
typedef struct Reading {
    Pruner pruner;
    const Type *types[MAX_COLUMNS];
    bool prunes_all;
    const Table *restored; // reads the splits, if it is given
    uint32_t row_step;     // loads every so many rows; zero for none
    TextBuffer *ranges, rows;
    uint64_t physical_bytes;
} Reading;

static bool note_range(const Pruner *pruner, uint32_t column, const ValueRange *range) {
    const Reading *reading = (const Reading *)pruner;
    TextBuffer *out = reading->ranges;
    if (range->has_range) {
        value_format(out, reading->types[column], range->min);
        buffer_puts(out, "..");
        value_format(out, reading->types[column], range->max);
    }
    buffer_printf(out, "%s%s ", !range->has_range && range->may_have_value ? "any" : "",
                  range->may_have_null ? "+null" : "");
    return !reading->prunes_all;
}

static bool note_batch(Reading *reading, PageSource *source, uint32_t column_count, uint32_t row_count,
                       Arena *arena, Error *err) {
    uint32_t index[PAGE_ROWS];
    Rows rows = {index, 0};
    for (uint32_t row = 0; row < row_count; row += reading->row_step)
        index[rows.count++] = row;
    for (uint32_t column = 0; column < column_count; column++) {
        Vector *vector = source->load(source, column, rows, arena, err);
        TRY(vector && vector_load(vector, err));
        assert_int_equal(vector->count, rows.count);
        for (uint32_t i = 0; i < rows.count; i++) {
            Value value = vector_get(vector, i);
            if (!value.is_null) {
                assert_true(!vector->has_bounds ||
                            (value.integer >= vector->bounds.min && value.integer <= vector->bounds.max));
                value_format(&reading->rows, vector->type, value);
            }
            buffer_puts(&reading->rows, ",");
        }
    }
    return true;
}

static bool scan_table(Table *table, Reading *reading, Arena *arena, Error *err) {
    uint32_t columns[MAX_COLUMNS];
    bool filtered[MAX_COLUMNS], found;
    Scan scan = {columns, 0, &reading->pruner, NULL, 0};
    reading->pruner = (Pruner){filtered, note_range, NULL};
    FOR_EACH (column, table->columns) {
        TRY(table->ops->column_statistics(table, column_at, &(ColumnStatistics){0}, err));
        filtered[scan.column_count] = true;
        reading->types[scan.column_count] = column.type;
        columns[scan.column_count] = column_at;
        scan.column_count += column.type && !column.hidden;
    }
    SplitSource *splits = table->ops->splits(table, arena, err);
    PageSource *source = table->ops->read(reading->restored ? reading->restored : table, &scan, arena, err);
    for (Split split; splits->next(splits, &split, &found, err) && found;) {
        TRY(source->open(source, &split, err));
        for (uint32_t row_count = 1; row_count;) {
            TRY(source->next(source, &row_count, err));
            TRY(!row_count || !reading->row_step ||
                note_batch(reading, source, scan.column_count, row_count, arena, err));
        }
    }
    reading->physical_bytes = source->physical_bytes;
    return true;
}

static bool read_file(const char *path, Reading *reading, Arena *arena, Error *err) {
    reading->ranges = ARENA_NEW(arena, TextBuffer);
    *reading->ranges = reading->rows = (TextBuffer){.arena = arena};
    Connector *lake = lake_create(NULL, NULL, err);
    Table *table =
        lake->ops->open_files(lake, &(FilesRequest){.patterns = {(const char *[]){path}, 1, 0}}, arena, err);
    bool ok = table && scan_table(table, reading, arena, err);
    lake->ops->destroy(lake);
    return ok;
}

static Reading must_read(const char *path, Reading reading, Arena *arena) {
    Error err;
    if (!read_file(path, &reading, arena, &err))
        fail_msg("%s", err.message);
    return reading;
}

static void trusts_only_statistics_in_the_right_order(void **arena) {
    static const char *const cases[][2] = {
        {DATA "groups.parquet", "0..1 1..4294967295 any a..é 2..3 2..3 any b..c 4..5 +null any d..d "},
        {DATA "legacy_signed.parquet", "-1..1 "},
        {DATA "legacy_unsigned.parquet", "any "},
        {DATA "legacy_string.parquet", "any "},
        {DATA "bit_packed_levels.parquet", "any+null "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(buffer_string(must_read(cases[i][0], (Reading){0}, *arena).ranges), cases[i][1]);
}

static void reads_no_page_until_a_row_is_loaded(void **arena) {
    assert_int_equal(must_read(DATA "groups.parquet", (Reading){0}, *arena).physical_bytes, 0);
    assert_int_equal(
        must_read(DATA "groups.parquet", (Reading){.row_step = 1, .prunes_all = true}, *arena).physical_bytes,
        0);
    assert_true(must_read(DATA "groups.parquet", (Reading){.row_step = 1}, *arena).physical_bytes > 0);
}

static void reads_bit_packed_levels(void **arena) {
    assert_string_equal(
        must_read(DATA "bit_packed_levels.parquet", (Reading){.row_step = 1}, *arena).rows.data,
        "1,2,,,,,,3,,4,");
}

static void estimates_from_the_footer(void **arena) {
    Error err;
    Connector *lake = lake_create(DATA, &(NameList){0}, &err);
    Table *table;
    ColumnStatistics name = {0};
    double row_count;
    assert_true(lake->ops->find_table(lake, "default", "people", *arena, &table, &err));
    assert_true(table->ops->row_count(table, &row_count, &err) && row_count == 2);
    assert_true(table->ops->column_statistics(table, 1, &name, &err));
    assert_true(name.distinct_count == 1 && name.null_fraction == 0.5 && name.has_range);
    assert_true(text_equal(name.max.text, text_of("ann")));
    lake->ops->destroy(lake);
}

static const char *copy_to_temporary(const char *fixture, Arena *arena, Text *bytes, int *descriptor) {
    char *data = arena_alloc(arena, 1 << 14), *path = string_format(arena, "/tmp/stretto-XXXXXX.parquet");
    int source = open(fixture, O_RDONLY);
    *bytes = (Text){data, (size_t)read(source, data, 1 << 14)};
    close(source);
    *descriptor = mkstemps(path, sizeof ".parquet" - 1);
    assert_int_equal(write(*descriptor, data, bytes->size), bytes->size);
    return path;
}

static void notices_a_file_that_changes(void **arena) {
    Text bytes;
    int descriptor;
    Error err;
    const char *path = copy_to_temporary(DATA "people.parquet", *arena, &bytes, &descriptor);
    Connector *lake = lake_create(NULL, NULL, &err);
    Table *table = lake->ops->open_files(lake, &(FilesRequest){.patterns = {(const char *[]){path}, 1, 0}},
                                         *arena, &err);
    assert_int_equal(write(descriptor, "more", 4), 4);
    assert_false(scan_table(table, &(Reading){0}, *arena, &err));
    assert_int_equal(err.code, ERR_HIVE_CANNOT_OPEN_SPLIT);
    lake->ops->destroy(lake);
    close(descriptor);
    unlink(path);
}

static bool scan_as_worker(Connector *lake, Table *table, Reading *reading, Arena *arena, Error *err) {
    *reading = (Reading){.row_step = 1, .ranges = ARENA_NEW(arena, TextBuffer), .rows.arena = arena};
    reading->ranges->arena = arena;
    TRY(reading->restored = lake->ops->restore_table(lake, table->ops->save(table, arena), arena, err));
    return scan_table(table, reading, arena, err);
}

static void a_restored_table_reads_the_same_rows(void **arena) {
    static const char *const patterns[] = {DATA "mixed_*.parquet", DATA "nested.parquet",
                                           DATA "*[sr].parquet"};
    Error err;
    Reading reading;
    Connector *lake = lake_create(NULL, NULL, &err);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        Table *table = lake->ops->open_files(
            lake, &(FilesRequest){.patterns = {(const char *[]){patterns[i]}, 1, 0}}, *arena, &err);
        if (!table || !scan_as_worker(lake, table, &reading, *arena, &err))
            fail_msg("%s", err.message);
        assert_string_equal(reading.rows.data,
                            must_read(patterns[i], (Reading){.row_step = 1}, *arena).rows.data);
        Text saved = table->ops->save(table, *arena);
        while (saved.size--)
            assert_null(lake->ops->restore_table(lake, saved, *arena, &err));
    }
    lake->ops->destroy(lake);
}

static void a_worker_notices_another_file(void **arena) {
    Text bytes;
    int descriptor;
    Error err;
    Reading reading;
    const char *path = copy_to_temporary(DATA "people.parquet", *arena, &bytes, &descriptor);
    Connector *lake = lake_create(NULL, NULL, &err);
    Table *table = lake->ops->open_files(lake, &(FilesRequest){.patterns = {(const char *[]){path}, 1, 0}},
                                         *arena, &err);
    assert_true(scan_as_worker(lake, table, &reading, *arena, &err));
    assert_int_equal(futimens(descriptor, (struct timespec[]){{1, 0}, {1, 0}}), 0);
    assert_false(scan_as_worker(lake, table, &reading, *arena, &err));
    assert_true(err.code == ERR_HIVE_CANNOT_OPEN_SPLIT && strstr(err.message, path));
    unlink(path);
    assert_false(scan_as_worker(lake, table, &reading, *arena, &err));
    assert_true(err.code == ERR_HIVE_FILE_NOT_FOUND && strstr(err.message, path));
    lake->ops->destroy(lake);
    close(descriptor);
}

// Some damage only changes a value. The rest must be an error that names the file, within a small budget.
static void check_damaged(const char *path, uint32_t row_step) {
    Budget budget = {.limit_bytes = 64 << 20};
    Arena *arena = arena_create(&budget);
    Error err;
    if (!read_file(path, &(Reading){.row_step = row_step}, arena, &err)) {
        bool expected = err.code == ERR_HIVE_BAD_DATA || err.code == ERR_NOT_SUPPORTED ||
                        err.code == ERR_DUPLICATE_COLUMN_NAME;
        if (!expected || !strstr(err.message, path))
            fail_msg("%s", err.message);
    }
    arena_destroy(arena);
    assert_int_equal(budget.used_bytes, 0);
}

static void survives_damage_to_every_byte(void **arena) {
    static const char *const fixtures[] = {DATA "mixed_dictionary.parquet", DATA "mixed_plain.parquet",
                                           DATA "mixed_delta.parquet", DATA "nested.parquet"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        Text bytes;
        int descriptor;
        const char *path = copy_to_temporary(fixtures[i], *arena, &bytes, &descriptor);
        assert_true(must_read(path, (Reading){.row_step = 1}, *arena).rows.size > 0);
        for (size_t at = 0; at < bytes.size; at++) {
            uint8_t changes[] = {0xFF, (uint8_t)(bytes.data[at] ^ 1 << hash_mix(at) % 8)};
            for (uint32_t change = 0; change < COUNT_OF(changes); change++) {
                assert_int_equal(pwrite(descriptor, &changes[change], 1, (off_t)at), 1);
                check_damaged(path, 1 + (at + change) % 2 * 6);
            }
            assert_int_equal(pwrite(descriptor, bytes.data + at, 1, (off_t)at), 1);
        }
        close(descriptor);
        unlink(path);
    }
}

static int set_up(void **arena) { return !(*arena = arena_create(NULL)); }

static int tear_down(void **arena) {
    arena_destroy(*arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trusts_only_statistics_in_the_right_order),
        cmocka_unit_test(reads_no_page_until_a_row_is_loaded),
        cmocka_unit_test(reads_bit_packed_levels),
        cmocka_unit_test(estimates_from_the_footer),
        cmocka_unit_test(notices_a_file_that_changes),
        cmocka_unit_test(a_restored_table_reads_the_same_rows),
        cmocka_unit_test(a_worker_notices_another_file),
        cmocka_unit_test(survives_damage_to_every_byte),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
