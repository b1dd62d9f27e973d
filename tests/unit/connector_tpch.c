// The generated tables have Trino's rows, whichever of them are asked for.
#include "connector/tpch/text_pool.h"
#include "connector/tpch/tpch.h"
#include "table_reader.h"

#include <libdeflate.h>
#include <math.h>

// The sum of each row's CRC-32, with bars between its columns and doubles in hundredths. Whole tables are
// from Trino 434; ranges of units are from its generator, io.trino.tpch 1.2.
static const struct Digest {
    const char *schema, *table;
    uint64_t first_unit, unit_count, row_count, sum;
} digests[] = {
    {"tiny", "customer", 0, 0, 1500, 3266274406858},
    {"tiny", "lineitem", 0, 0, 60175, 129108862093561},
    {"tiny", "nation", 0, 0, 25, 60269558800},
    {"tiny", "orders", 0, 0, 15000, 32306015489025},
    {"tiny", "part", 0, 0, 2000, 4301054200304},
    {"tiny", "partsupp", 0, 0, 8000, 17212286698076},
    {"tiny", "region", 0, 0, 5, 12310420307},
    {"tiny", "supplier", 0, 0, 100, 208302720893},
    {"sf100", "customer", 13500000, 3000, 3000, 6464197569777},
    {"sf100", "lineitem", 135000000, 3000, 11969, 25714697806945},
    {"sf100", "orders", 135000000, 3000, 3000, 6447013244887},
    {"sf100", "part", 17997000, 3000, 3000, 6468687536253},
    {"sf100", "partsupp", 17997000, 3000, 12000, 25616597328770},
    {"sf100", "supplier", 897897, 3003, 3003, 6377928194821},
    {"sf10000", "customer", 1350000000, 3000, 3000, 6372951427955},
    {"sf10000", "lineitem", 13500000000, 3000, 11971, 25746430777110},
    {"sf10000", "orders", 13500000000, 3000, 3000, 6476770499439},
    {"sf10000", "part", 1799997000, 3000, 3000, 6408790676481},
    {"sf10000", "partsupp", 1799997000, 3000, 12000, 25972949959953},
    {"sf10000", "supplier", 89997000, 3000, 3000, 6355875978136},
    {"sf100000", "customer", 13500000000, 3000, 3000, 6463422480170},
    {"sf100000", "partsupp", 17999997000, 3000, 12000, 25750561790213},
    {"sf1", "supplier", 0, 0, 10000, 21267015129329},
};

static Table *find(const char *schema, const char *name, Arena *arena) {
    return must_find(tpch_create(&(Error){0}), schema, name, arena);
}

static uint64_t digest_batch(const Table *table, const TableReader *reader) {
    Vector *columns[20];
    for (uint32_t i = 0; i < table->columns.count; i++)
        columns[i] = reader_load(reader, i, rows_all(reader->row_count));
    uint64_t sum = 0;
    TextBuffer line = {.arena = reader->scratch};
    for (uint32_t row = 0; row < reader->row_count; row++, line.size = 0) {
        FOR_EACH (column, table->columns) {
            Value value = vector_get(columns[column_at], row);
            buffer_puts(&line, column_at ? "|" : "");
            if (column.type->kind == TYPE_DOUBLE)
                value_format(&line, &type_bigint, (Value){.integer = llround(value.number * 100)});
            else
                value_format(&line, column.type, value);
        }
        sum += libdeflate_crc32(0, line.data, line.size);
    }
    return sum;
}

static bool no_split(UNUSED SplitSource *splits, UNUSED Split *split, bool *found, UNUSED Error *err) {
    *found = false;
    return true;
}

static void rows_are_trinos(UNUSED void **state) {
    for (const struct Digest *digest = digests; digest < digests + COUNT_OF(digests); digest++) {
        Arena *arena = arena_create(NULL);
        Table *table = find(digest->schema, digest->table, arena);
        TableReader reader = reader_open(table, NULL, arena);
        SplitSource no_more = {.next = no_split};
        if (digest->unit_count) {
            Split split = {.first = digest->first_unit, .count = digest->unit_count};
            reader.is_open = reader.source->open(reader.source, &split, &(Error){0});
            reader.splits = &no_more;
        }
        uint64_t row_count = 0, sum = 0;
        for (; reader_next(&reader); row_count += reader.row_count)
            sum += digest_batch(table, &reader);
        if (row_count != digest->row_count || sum != digest->sum)
            fail_msg("%s.%s differs", digest->schema, digest->table);
        arena_destroy(arena);
    }
}

static void check_column(Table *table, const TableReader *reader, uint32_t column, Rows rows) {
    const Vector *all = reader_load(reader, column, rows_all(reader->row_count));
    const Vector *some = reader_load(reader, column, rows);
    ColumnStatistics statistics = {0};
    assert_true(table->ops->column_statistics(table, column, &statistics, &(Error){0}));
    assert_true(statistics.distinct_count >= 1);
    for (uint32_t i = 0; i < rows.count; i++) {
        Value value = vector_get(all, rows.index[i]);
        assert_value_at(some, i, value);
        if (statistics.has_range)
            assert_true(value_compare(all->type, statistics.min, value) <= 0 &&
                        value_compare(all->type, value, statistics.max) <= 0);
    }
}

static void some_rows_are_as_among_all(UNUSED void **state) {
    Arena *arena = arena_create(NULL);
    Connector *tpch = tpch_create(&(Error){0});
    NameList names = {0};
    assert_true(tpch->ops->list_tables(tpch, "sf3", arena, &names, &(Error){0}));
    assert_int_equal(names.count, 8);
    const char *const schemas[] = {"sf3", "sf100000"};
    for (uint32_t i = 0; i < COUNT_OF(schemas) * names.count; i++) {
        Table *table = find(schemas[i / names.count], names.items[i % names.count], arena);
        TableReader reader = reader_open(table, NULL, arena);
        for (uint32_t step = 3; step < 5000 && reader_next(&reader); step *= 29)
            for (uint32_t column = 0; column < table->columns.count; column++)
                check_column(table, &reader, column, every_nth_row(reader.scratch, reader.row_count, step));
    }
    arena_destroy(arena);
}

static void a_key_is_found_without_the_rest(UNUSED void **state) {
    Arena *arena = arena_create(NULL);
    const int64_t key = 5000000001;
    TableReader reader = reader_open(find("sf1000", "lineitem", arena), &(Bounds){key, key}, arena);
    assert_true(reader_next(&reader));
    Bounds bounds = reader_load(&reader, 0, rows_all(reader.row_count))->bounds;
    assert_true(bounds.min <= key && key <= bounds.max);
    assert_false(reader_next(&reader));
    arena_destroy(arena);
}

static void only_scales_are_schemas(UNUSED void **state) {
    Connector *tpch = tpch_create(&(Error){0});
    const char *const good[] = {"sf3", "sf0.5", "sf1e-2", "sf01"};
    const char *const bad[] = {"", "s", "sf", "sf0", "sf-1", "sf1x", "sfnan", "sf0x10", "sf1e", "sf1e30"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(tpch->ops->has_unlisted_schema(tpch, good[i]));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(tpch->ops->has_unlisted_schema(tpch, bad[i]));
}

static void checkpoints_follow_the_sentences(UNUSED void **state) {
    enum { BLOCKS = 200, SIZE_BYTES = BLOCKS * TEXT_BLOCK_BYTES };
    Arena *arena = arena_create(NULL);
    Grammar *grammar = ARENA_NEW(arena, Grammar);
    grammar_init(grammar);
    char *whole = arena_alloc(arena, SIZE_BYTES + SENTENCE_MAX_BYTES),
         *pieces = arena_alloc(arena, SIZE_BYTES);
    grammar_write(grammar, &(uint32_t){TEXT_POOL_SEED}, whole, SIZE_BYTES);
    TextPool *pool = text_pool_create(arena);
    for (int64_t offset = 0; offset < SIZE_BYTES; offset += 400)
        text_pool_read(pool, &offset, &(int64_t){400}, 1, pieces + offset);
    assert_memory_equal(whole, pieces, SIZE_BYTES);
    arena_destroy(arena);
}

// Reads enough pieces for the pool to want to keep blocks, and checks that they stay the same.
static void read_many_pieces(TextPool *pool) {
    enum { COUNT = 1000, SIZE_BYTES = 20 };
    int64_t offsets[COUNT], sizes[COUNT];
    for (int64_t i = 0; i < COUNT; i++) {
        offsets[i] = i * 300 * TEXT_BLOCK_BYTES + (i % 100 ? i % 8 : TEXT_BLOCK_BYTES - 5);
        sizes[i] = SIZE_BYTES;
    }
    char first[COUNT * SIZE_BYTES], later[COUNT * SIZE_BYTES];
    text_pool_read(pool, offsets, sizes, COUNT, first);
    for (int i = 0; i < TEXT_BLOCK_COUNT / COUNT + 3; i++)
        text_pool_read(pool, offsets, sizes, COUNT, later);
    assert_memory_equal(first, later, sizeof first);
}

static void blocks_are_kept_only_while_there_is_room(UNUSED void **state) {
    Budget budget = {.limit_bytes = 1 << 30};
    Arena *arena = arena_create(&budget), *reader = arena_create(&budget);
    TextPool *pool = text_pool_create(arena);
    text_pool_attach(pool, reader);
    read_many_pieces(pool);
    assert_true(budget.used_bytes > TEXT_POOL_BYTES);
    budget.limit_bytes = 350 << 20;
    read_many_pieces(pool);
    assert_true(budget.used_bytes < 1 << 20);
    budget.limit_bytes = 1 << 30;
    text_pool_read(pool, &(int64_t){0}, &(int64_t){1}, 1, &(char){0});
    assert_true(budget.used_bytes > TEXT_POOL_BYTES);
    arena_destroy(reader);
    assert_true(budget.used_bytes < 1 << 20);
    arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_are_trinos),
                                       cmocka_unit_test(some_rows_are_as_among_all),
                                       cmocka_unit_test(a_key_is_found_without_the_rest),
                                       cmocka_unit_test(only_scales_are_schemas),
                                       cmocka_unit_test(checkpoints_follow_the_sentences),
                                       cmocka_unit_test(blocks_are_kept_only_while_there_is_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
