// Parquet as a Format: old forms of lists, what indexes prune, the bytes that are named ahead, and damage.
#include "base/hash.h"
#include "format/format.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define DATA "tests/data/parquet/"

// A file in memory that notes reads of bytes which are not among those `named`.
typedef struct HeldFile {
    File file;
    char *bytes;
    const ByteRanges *named; // NULL allows any
    uint32_t read_count, stray_count;
} HeldFile;

static bool read_held(File *file, uint64_t offset, size_t size_bytes, void *out, UNUSED Error *err) {
    HeldFile *held = (HeldFile *)file;
    assert_true(offset <= file->size_bytes && size_bytes <= file->size_bytes - offset);
    bool is_named = !held->named;
    for (uint32_t i = 0; !is_named && i < held->named->count; i++) {
        ByteRange range = held->named->items[i];
        is_named = offset >= range.offset && offset + size_bytes <= range.offset + range.size_bytes;
    }
    held->read_count++;
    held->stray_count += !is_named;
    memcpy(out, held->bytes + offset, size_bytes);
    return true;
}

static HeldFile hold(const char *path, Arena *arena) {
    Error err;
    const Storage *disk = local_storage(arena);
    File *file = disk->open(disk, path, arena, &err);
    assert_non_null(file);
    HeldFile held = {.file = *file, .bytes = arena_alloc(arena, file->size_bytes)};
    assert_true(file->read(file, 0, file->size_bytes, held.bytes, &err));
    held.file.read = read_held;
    return held;
}

// A scan of all columns that can be read.
typedef struct Reading {
    Pruner pruner;
    bool has_key; // that the first column must equal
    int64_t key;
    uint32_t row_step;
    uint64_t row_count, first_position, named_bytes;
    TextBuffer text; // of the last column
} Reading;

static bool may_hold_key(const Pruner *pruner, UNUSED uint32_t column, const ValueRange *range) {
    Value key = {.integer = ((const Reading *)pruner)->key};
    return range->may_have_value &&
           (!range->has_range || (range->min.integer <= key.integer && key.integer <= range->max.integer)) &&
           (!range->may_contain || range->may_contain(range->context, key));
}

static Projection project(Arena *arena, uint32_t source, const Type *type) {
    Projection *children = ARENA_ARRAY(arena, Projection, type->fields.count + 1);
    FOR_EACH (field, type->fields)
        children[field_at] = project(arena, field_at, field.type);
    return (Projection){(int32_t)source, type, children};
}

static bool read_batch(Reading *reading, FileReader *reader, uint32_t column_count, uint32_t row_count,
                       Arena *arena, Error *err) {
    uint32_t index[PAGE_ROWS];
    Rows rows = {index, 0};
    for (uint32_t row = 0; row < row_count; row += MAX(reading->row_step, 1))
        index[rows.count++] = row;
    for (uint32_t column = 0; column < column_count; column++) {
        Vector *vector = reader->load(reader, column, rows, arena, err);
        TRY(vector && vector_load(vector, err));
        assert_int_equal(vector->count, rows.count);
        for (uint32_t i = 0; column + 1 == column_count && i < rows.count; i++) {
            Value value = vector_get(vector, i);
            if (!value.is_null)
                value_format(&reading->text, vector->type, value);
            buffer_puts(&reading->text, ";");
        }
    }
    return true;
}

static bool read_file(HeldFile *held, Reading *reading, Arena *arena, Error *err) {
    held->named = NULL;
    const DataFile *file = parquet_format.open(&held->file, (Options){0}, (FileFields){0}, arena, err);
    TRY(file);
    LIST(Projection) columns = {0};
    FOR_EACH (column, file->columns)
        if (column.type)
            LIST_PUSH(arena, &columns, project(arena, column_at, column.type));
    bool *filtered = ARENA_ARRAY(arena, bool, columns.count + 1);
    filtered[0] = reading->has_key && columns.count && columns.items[0].type->kind == TYPE_BIGINT;
    reading->pruner = (Pruner){filtered, may_hold_key, NULL};
    reading->text = (TextBuffer){.arena = arena};
    FileScan scan = {file, {0}, columns.items, columns.count, &reading->pruner};
    FileReader *reader = parquet_format.reader_new(arena);
    while (parquet_format.next_part(file, &scan.part)) {
        ByteRanges *named = ARENA_NEW(arena, ByteRanges);
        held->named = NULL;
        TRY(parquet_format.ranges(&scan, &held->file, arena, named, err));
        FOR_EACH (range, *named)
            reading->named_bytes += range.size_bytes;
        held->named = named;
        TRY(reader->open(reader, &scan, &held->file, err));
        for (uint32_t row_count = 1; row_count; reading->row_count += row_count) {
            TRY(reader->next(reader, &row_count,
                             reading->row_count ? &(uint64_t){0} : &reading->first_position, err));
            TRY(!row_count || read_batch(reading, reader, columns.count, row_count, arena, err));
        }
    }
    return true;
}

static Reading must_read(HeldFile *held, Reading reading, Arena *arena) {
    Error err;
    if (!read_file(held, &reading, arena, &err))
        fail_msg("%s", err.message);
    assert_int_equal(held->stray_count, 0);
    return reading;
}

static void reads_old_forms_of_lists_and_levels(void **arena) {
    static const char *const cases[][2] = {{DATA "legacy_tuple.parquet", "[{n=1}, {n=2}];[];;[{n=3}];"},
                                           {DATA "legacy_keys_only.parquet", "[1, 2];[];;[3];"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        HeldFile held = hold(cases[i][0], *arena);
        Reading reading = must_read(&held, (Reading){0}, *arena);
        assert_string_equal(buffer_string(&reading.text), cases[i][1]);
    }
}

static void reads_only_the_pages_that_may_match(void **arena) {
    HeldFile held = hold(DATA "indexed.parquet", *arena);
    Reading whole = must_read(&held, (Reading){0}, *arena);
    Reading page = must_read(&held, (Reading){.has_key = true, .key = 5002}, *arena);
    assert_true(whole.row_count == 4000 && page.row_count == 500 && page.first_position == 2500);
    assert_true(page.named_bytes < whole.named_bytes / 2);
    assert_ptr_equal(strstr(buffer_string(&page.text), ";[{n=2501, m=NULL}, {n=2501, m={k2=true}}];[];"),
                     page.text.data);
    assert_non_null(strstr(buffer_string(&whole.text), buffer_string(&page.text)));
    assert_int_equal(must_read(&held, (Reading){.has_key = true, .key = 5003}, *arena).row_count, 0);
}

static void waits_for_no_index_of_a_small_remote_file(void **arena) {
    Error err;
    HeldFile held = hold(DATA "indexed.parquet", *arena);
    held.file.is_remote = true;
    assert_non_null(parquet_format.open(&held.file, (Options){0}, (FileFields){0}, *arena, &err));
    assert_int_equal(held.read_count, 1);
    assert_int_equal(must_read(&held, (Reading){.has_key = true, .key = 5002}, *arena).row_count, 4000);
}

static void survives_damage_to_every_byte(void **arena) {
    HeldFile held = hold(DATA "indexed_small.parquet", *arena);
    for (size_t at = 0; at < held.file.size_bytes; at++) {
        char original = held.bytes[at], changes[] = {(char)0xFF, 0, (char)(original ^ 1 << hash_mix(at) % 8)};
        for (uint32_t i = 0; i < COUNT_OF(changes); i++) {
            Budget budget = {.limit_bytes = 64 << 20};
            Arena *scratch = arena_create(&budget);
            Error err;
            held.bytes[at] = changes[i];
            Reading reading = {.has_key = i > 0, .key = 20, .row_step = 1 + (at + i) % 2 * 2};
            if (!read_file(&held, &reading, scratch, &err) &&
                ((err.code != ERR_HIVE_BAD_DATA && err.code != ERR_NOT_SUPPORTED) ||
                 !strstr(err.message, held.file.path)))
                fail_msg("%s", err.message);
            arena_destroy(scratch);
            assert_int_equal(budget.used_bytes, 0);
        }
        held.bytes[at] = original;
    }
}

static int set_up(void **arena) { return !(*arena = arena_create(NULL)); }

static int tear_down(void **arena) {
    arena_destroy(*arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_old_forms_of_lists_and_levels),
        cmocka_unit_test(reads_only_the_pages_that_may_match),
        cmocka_unit_test(waits_for_no_index_of_a_small_remote_file),
        cmocka_unit_test(survives_damage_to_every_byte),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
