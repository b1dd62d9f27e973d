// Memory tables give back what was written, and only whole writes.
#include "base/hash.h"
#include "connector/memory/memory.h"
#include "table_reader.h"
#include "type/nested.h"

#include <math.h>
#include <pthread.h>

typedef struct Fixture {
    Budget process;
    Connector *memory;
    Arena *arena;
    Error err;
} Fixture;

static int set_up(void **state) {
    static Fixture fixture;
    fixture = (Fixture){.process.limit_bytes = 64 << 20, .arena = arena_create(NULL)};
    fixture.memory = memory_connector_create(&fixture.process, &fixture.err);
    *state = &fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    arena_destroy(fixture->arena);
    fixture->memory->ops->destroy(fixture->memory);
    return fixture->process.used_bytes != 0;
}

static TableWrite *begin_create(Fixture *fixture, const char *schema, ColumnDef column, Arena *arena) {
    return fixture->memory->ops->begin_create(fixture->memory, (TableName){"memory", schema, "t"},
                                              (ColumnDefs){&column, 1, 1}, NULL, (Options){0}, arena,
                                              &fixture->err);
}

static TableWrite *begin_numbers(Fixture *fixture, Arena *arena) {
    return begin_create(fixture, "default", (ColumnDef){"n", &type_bigint, .not_null = true}, arena);
}

static TableWrite *begin_insert(Connector *memory, Arena *arena) {
    return memory->ops->begin_insert(memory, must_find(memory, "default", "t", arena), arena, &(Error){0});
}

// Through one sink, in pages of uneven sizes.
static bool write_vector(TableWrite *write, const Vector *vector, Error *err) {
    Arena *arena = arena_create(NULL);
    PageSink *sink = write->open_sink(write, NULL, arena, err);
    bool ok = true;
    for (uint32_t first = 0, count; ok && first < vector->count; first += count) {
        count = MIN(vector->count - first, 1 + hash_mix(first + 1) % PAGE_ROWS);
        Vector *part = vector_slice(arena, vector, first, count);
        ok = sink->append(sink, &(Page){count, 1, &part}, err);
    }
    ok = ok && sink->finish(sink, err);
    arena_destroy(arena);
    return ok;
}

static Vector *numbers_from(Arena *arena, int64_t first, uint32_t count) {
    Vector *vector = vector_new(arena, &type_bigint, LAYOUT_I64, count);
    for (uint32_t i = 0; i < count; i++)
        ((int64_t *)vector->values)[i] = first + i;
    return vector;
}

static void commit_vector(TableWrite *write, const Vector *vector) {
    Error err;
    assert_true(write && write_vector(write, vector, &err) && write->commit(write, &err));
}

static void drop(Fixture *fixture) {
    Arena *arena = arena_create(NULL);
    Table *table = must_find(fixture->memory, "default", "t", arena);
    assert_true(fixture->memory->ops->drop_table(fixture->memory, table, &fixture->err));
    arena_destroy(arena);
}

static void assert_holds(const Table *table, const Vector *expected, Arena *arena) {
    TableReader reader = reader_open(table, NULL, arena);
    uint32_t first = 0;
    for (; reader_next(&reader); first += reader.row_count) {
        const Rows choices[] = {rows_all(reader.row_count),
                                every_nth_row(reader.scratch, reader.row_count, 3),
                                every_nth_row(reader.scratch, reader.row_count, 41)};
        for (const Rows *rows = choices; rows < choices + COUNT_OF(choices); rows++) {
            const Vector *vector = reader_load(&reader, 0, *rows);
            for (uint32_t i = 0; i < rows->count; i++)
                assert_value_at(vector, i, vector_get(expected, first + rows_at(*rows, i)));
        }
    }
    assert_int_equal(first, expected->count);
}

// Few, many or wild values, depending on `style`.
static Value random_value(Arena *arena, const Type *type, uint64_t style, uint64_t bits) {
    if (bits % 8 < (style / 16 % 2 ? style / 32 % 9 : 0))
        return (Value){.is_null = true};
    static const uint8_t widths[] = {0, 1, 3, 8, 11, 20, 31, 32, 33, 57, 63, 64, 64, 64, 64, 64};
    uint32_t width = widths[style % 16];
    int64_t number = width ? (int64_t)bits >> (64 - width) : 7;
    const double oddities[] = {-0.0, NAN, INFINITY, -INFINITY, 1e300};
    double real =
        style % 5 == 0 && bits % 501 == 0 ? oddities[style / 5 % 5] : (double)number / pow(10, style / 7 % 6);
    switch (type->layout) {
    case LAYOUT_I8: return (Value){.integer = number & 1};
    case LAYOUT_I32: return (Value){.integer = (int32_t)number};
    case LAYOUT_I64: return (Value){.integer = width < 60 ? number + (int64_t)(style / 3 % 2 << 61) : number};
    case LAYOUT_I128: return (Value){.integer = (int128)number * (style / 3 % 2 ? 1 : 1000000007)};
    case LAYOUT_F32: return (Value){.number = (float)real};
    case LAYOUT_F64: return (Value){.number = real};
    case LAYOUT_STR:
        return (Value){.text = {string_format(arena, "%-40lx", (long)number), (uint64_t)number % 29}};
    }
    UNREACHABLE();
}

static void check_statistics(Table *table, const Vector *vector) {
    ColumnStatistics statistics = {0};
    assert_true(table->ops->column_statistics(table, 0, &statistics, &(Error){0}));
    uint32_t null_count = 0;
    for (uint32_t i = 0; i < vector->count; i++) {
        Value value = vector_get(vector, i);
        null_count += value.is_null;
        if (!value.is_null && statistics.has_range)
            assert_true(value_compare(vector->type, statistics.min, value) <= 0 &&
                        value_compare(vector->type, value, statistics.max) <= 0);
    }
    assert_true(statistics.null_fraction == (double)null_count / vector->count);
}

static void every_layout_round_trips(void **state) {
    Fixture *fixture = *state;
    const Type *types[] = {&type_boolean, &type_integer, &type_bigint, type_decimal(fixture->arena, 38, 2),
                           &type_real,    &type_double,  &type_varchar};
    for (uint64_t seed = 0; seed < 12 * COUNT_OF(types); seed++) {
        Arena *arena = arena_create(NULL);
        const Type *type = types[seed % COUNT_OF(types)];
        uint32_t count = seed < COUNT_OF(types) ? 140000 : 1 + hash_mix(seed) % (seed % 4 ? 12000 : 20);
        Value *values = ARENA_RAW(arena, Value, count);
        for (uint32_t i = 0; i < count; i++)
            values[i] =
                random_value(arena, type, hash_combine(seed, i / (2 * PAGE_ROWS)), hash_combine(~seed, i));
        Vector *vector = vector_from_values(arena, type, values, count);
        commit_vector(begin_create(fixture, "default", (ColumnDef){.name = "c", .type = type}, arena),
                      vector);
        Table *table = must_find(fixture->memory, "default", "t", arena);
        drop(fixture);
        assert_holds(table, vector, arena);
        check_statistics(table, vector);
        arena_destroy(arena);
    }
}

static void repeated_strings_share_a_dictionary(void **state) {
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    const Value words[] = {
        {.text = text_of("a string too long to lie inline")}, {.text = text_of("")}, {.is_null = true}};
    uint32_t *codes = ARENA_RAW(arena, uint32_t, 100000);
    for (uint32_t i = 0; i < 100000; i++)
        codes[i] = hash_mix(i) % 3;
    Vector *vector =
        vector_dictionary(arena, vector_from_values(arena, &type_varchar, words, 3), 1, codes, 100000);
    commit_vector(begin_create(fixture, "default", (ColumnDef){.name = "c", .type = &type_varchar}, arena),
                  vector);
    assert_true(fixture->process.used_bytes < 100000);
    Table *table = must_find(fixture->memory, "default", "t", arena);
    assert_holds(table, vector, arena);
    uint64_t id = 0;
    for (TableReader reader = reader_open(table, NULL, arena); reader_next(&reader);) {
        const Vector *loaded = reader_load(&reader, 0, rows_all(1));
        assert_true(loaded->encoding == VECTOR_DICTIONARY && (!id || loaded->dictionary_id == id));
        id = loaded->dictionary_id;
    }
}

static void blocks_are_narrow_pruned_and_counted(void **state) {
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    commit_vector(begin_numbers(fixture, arena), numbers_from(arena, 0, 300000));
    assert_true(fixture->process.used_bytes < 2 * 300000);
    Table *table = must_find(fixture->memory, "default", "t", arena);
    TableReader reader = reader_open(table, &(Bounds){200000, 200001}, arena);
    assert_true(reader_next(&reader));
    const Vector *vector = reader_load(&reader, 0, rows_all(reader.row_count));
    assert_true(vector->layout == LAYOUT_I32 && vector->has_bounds && vector->bounds.min == 97 * PAGE_ROWS);
    assert_false(reader_next(&reader));
    ColumnStatistics statistics = {0};
    assert_true(table->ops->column_statistics(table, 0, &statistics, &fixture->err));
    assert_true(statistics.distinct_count > 270000 && statistics.min.integer == 0 &&
                statistics.max.integer == 299999);
}

static void small_inserts_stay_small_and_in_order(void **state) {
    Fixture *fixture = *state;
    commit_vector(begin_numbers(fixture, fixture->arena), numbers_from(fixture->arena, 0, 3));
    Table *early = must_find(fixture->memory, "default", "t", fixture->arena);
    for (int64_t i = 3; i < 5000; i++) {
        Arena *arena = arena_create(NULL);
        commit_vector(begin_insert(fixture->memory, arena), numbers_from(arena, i, 1));
        arena_destroy(arena);
    }
    assert_true(fixture->process.used_bytes < 30000);
    Arena *arena = fixture->arena;
    assert_holds(early, numbers_from(arena, 0, 3), arena);
    assert_holds(must_find(fixture->memory, "default", "t", arena), numbers_from(arena, 0, 5000), arena);
}

static void unfinished_writes_leave_nothing(void **state) {
    Fixture *fixture = *state;
    Vector *numbers = numbers_from(fixture->arena, 0, 200000);
    for (int is_insert = 0; is_insert < 2; is_insert++) {
        size_t used_bytes = fixture->process.used_bytes;
        Arena *arena = arena_create(NULL);
        TableWrite *write = is_insert ? begin_insert(fixture->memory, arena) : begin_numbers(fixture, arena);
        assert_true(write_vector(write, numbers, &fixture->err));
        Table *table;
        assert_true(
            fixture->memory->ops->find_table(fixture->memory, "default", "t", arena, &table, &fixture->err));
        if (is_insert)
            assert_holds(table, numbers_from(arena, 0, 0), arena);
        else
            assert_null(table);
        arena_destroy(arena);
        assert_int_equal(fixture->process.used_bytes, used_bytes);
        if (!is_insert)
            commit_vector(begin_numbers(fixture, fixture->arena), numbers_from(fixture->arena, 0, 0));
    }
}

#define ASSERT_FAILS(call, name) assert_true(!(call) && fixture->err.code == ERR_##name)

static void conflicts_are_errors(void **state) {
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    Connector *memory = fixture->memory;
    Error *err = &fixture->err;
    TableWrite *loser = begin_numbers(fixture, arena);
    commit_vector(begin_numbers(fixture, arena), numbers_from(arena, 0, 1));
    ASSERT_FAILS(loser->commit(loser, err), TABLE_ALREADY_EXISTS);
    ASSERT_FAILS(begin_numbers(fixture, arena), TABLE_ALREADY_EXISTS);
    ASSERT_FAILS(memory->ops->drop_schema(memory, "default", err), SCHEMA_NOT_EMPTY);
    ASSERT_FAILS(memory->ops->create_schema(memory, "default", (Options){0}, err), SCHEMA_ALREADY_EXISTS);

    TableWrite *insert = begin_insert(memory, arena);
    Table *old = must_find(memory, "default", "t", arena);
    drop(fixture);
    commit_vector(begin_numbers(fixture, arena), numbers_from(arena, 0, 2));
    ASSERT_FAILS(insert->commit(insert, err), TABLE_NOT_FOUND);
    ASSERT_FAILS(memory->ops->drop_table(memory, old, err), TABLE_NOT_FOUND);

    assert_true(memory->ops->create_schema(memory, "brief", (Options){0}, err));
    NameList names = {0};
    assert_true(memory->ops->list_schemas(memory, arena, &names, err) && names.count == 2);
    assert_string_equal(names.items[0], "brief");
    TableWrite *homeless = begin_create(fixture, "brief", old->columns.items[0], arena);
    assert_true(memory->ops->drop_schema(memory, "brief", err));
    ASSERT_FAILS(homeless->commit(homeless, err), SCHEMA_NOT_FOUND);
}

static void changes_keep_inserts_or_fail(void **state) {
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    Connector *memory = fixture->memory;
    const ConnectorOps *ops = memory->ops;
    Error *err = &fixture->err;
    commit_vector(begin_numbers(fixture, arena), numbers_from(arena, 0, 1));
    Table *table = must_find(memory, "default", "t", arena);
    TableWrite *stale = ops->begin_replace(memory, table, table->columns, NULL, (Options){0}, arena, err);
    commit_vector(begin_insert(memory, arena), numbers_from(arena, 1, 1));
    ASSERT_FAILS(stale->commit(stale, err), TRANSACTION_CONFLICT);

    TableWrite *insert = begin_insert(memory, arena);
    assert_true(
        ops->alter_table(memory, table, &(TableChange){CHANGE_NAME, .schema = "default", .value = "u"}, err));
    assert_true(ops->rename_schema(memory, "default", "other", err));
    commit_vector(insert, numbers_from(arena, 2, 1));
    table = must_find(memory, "other", "u", arena);
    assert_holds(table, numbers_from(arena, 0, 3), arena);

    insert = ops->begin_insert(memory, table, arena, err);
    commit_vector(ops->begin_replace(memory, table, table->columns, NULL, (Options){0}, arena, err),
                  numbers_from(arena, 9, 1));
    ASSERT_FAILS(insert->commit(insert, err), TABLE_NOT_FOUND);
    assert_holds(table, numbers_from(arena, 0, 3), arena);
    assert_holds(must_find(memory, "other", "u", arena), numbers_from(arena, 9, 1), arena);

    Table view = {
        .name = table->name, .columns = table->columns, .view = &(ViewDef){.sql = text_of("TABLE u")}};
    ASSERT_FAILS(ops->create_view(memory, &view, true, err), TABLE_ALREADY_EXISTS);
    view.name.table = "v";
    assert_true(ops->create_view(memory, &view, false, err) && ops->create_view(memory, &view, true, err));
    ASSERT_FAILS(ops->create_view(memory, &view, false, err), TABLE_ALREADY_EXISTS);
}

static void nested_values_have_no_range(void **state) {
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    const Type *type = type_array(arena, &type_bigint);
    Value array = {0};
    assert_true(pack_array(arena, type, &(Value){.integer = 1}, 1, &array.text, &fixture->err));
    commit_vector(begin_create(fixture, "default", (ColumnDef){.name = "a", .type = type}, arena),
                  vector_from_values(arena, type, &array, 1));
    Table *table = must_find(fixture->memory, "default", "t", arena);
    ColumnStatistics statistics = {0};
    assert_true(table->ops->column_statistics(table, 0, &statistics, &fixture->err));
    assert_false(statistics.has_range);
}

static void not_null_is_enforced_in_every_encoding(void **state) {
    Fixture *fixture = *state;
    Arena *arena = fixture->arena;
    TableWrite *write = begin_numbers(fixture, arena);
    Vector *flat = vector_from_values(arena, &type_bigint, (Value[]){{.integer = 1}, {.is_null = true}}, 2);
    const Vector *bad[] = {flat, vector_constant(arena, &type_bigint, (Value){.is_null = true}, 5),
                           vector_dictionary(arena, flat, 1, (uint32_t[]){0, 1}, 2)};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_FAILS(write_vector(write, bad[i], &fixture->err), CONSTRAINT_VIOLATION);
    commit_vector(write, vector_dictionary(arena, flat, 1, (uint32_t[]){0, 0}, 2));
}

static void a_table_that_does_not_fit_fails(void **state) {
    Fixture *fixture = *state;
    fixture->process.limit_bytes = 1 << 20;
    size_t used_bytes = fixture->process.used_bytes;
    Arena *arena = arena_create(NULL);
    ASSERT_FAILS(write_vector(begin_numbers(fixture, arena), numbers_from(arena, 0, 1000000), &fixture->err),
                 EXCEEDED_LOCAL_MEMORY_LIMIT);
    arena_destroy(arena);
    assert_int_equal(fixture->process.used_bytes, used_bytes);
}

enum { THREADS = 4, ROUNDS = 100, ROUND_ROWS = 10 };

static uint64_t count_rows(Connector *memory, Arena *arena) {
    uint64_t count = 0;
    for (TableReader reader = reader_open(must_find(memory, "default", "t", arena), NULL, arena);
         reader_next(&reader);)
        count += reader_load(&reader, 0, rows_all(reader.row_count))->count;
    return count;
}

static void *insert_and_read(void *memory) {
    for (int round = 0; round < ROUNDS; round++) {
        Arena *arena = arena_create(NULL);
        commit_vector(begin_insert(memory, arena), numbers_from(arena, 0, ROUND_ROWS));
        assert_int_equal(count_rows(memory, arena) % ROUND_ROWS, 0);
        arena_destroy(arena);
    }
    return NULL;
}

static void *write_round(void *write) {
    Arena *arena = arena_create(NULL);
    assert_true(write_vector(write, numbers_from(arena, 0, ROUND_ROWS), &(Error){0}));
    arena_destroy(arena);
    return NULL;
}

static void run_threads(void *(*body)(void *), void *argument) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, argument), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void threads_lose_no_rows(void **state) {
    Fixture *fixture = *state;
    TableWrite *write = begin_numbers(fixture, fixture->arena);
    run_threads(write_round, write);
    assert_true(write->commit(write, &fixture->err));
    run_threads(insert_and_read, fixture->memory);
    assert_int_equal(count_rows(fixture->memory, fixture->arena), THREADS * (1 + ROUNDS) * ROUND_ROWS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(every_layout_round_trips),
                                       TEST(repeated_strings_share_a_dictionary),
                                       TEST(blocks_are_narrow_pruned_and_counted),
                                       TEST(small_inserts_stay_small_and_in_order),
                                       TEST(unfinished_writes_leave_nothing),
                                       TEST(conflicts_are_errors),
                                       TEST(changes_keep_inserts_or_fail),
                                       TEST(nested_values_have_no_range),
                                       TEST(not_null_is_enforced_in_every_encoding),
                                       TEST(a_table_that_does_not_fit_fails),
                                       TEST(threads_lose_no_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
