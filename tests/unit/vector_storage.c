// Rows that are kept: row buffers, key tables and serialised pages.
#include "random_columns.h"
#include "vector/key_table.h"
#include "vector/serial.h"
#include "vector/sort.h"

enum { COLUMNS = 3, BATCHES = 6 };

static TypeList random_types(uint64_t *seed, Arena *arena) {
    TypeList types = {0};
    while (types.count < COLUMNS)
        LIST_PUSH(arena, &types, random_type(seed));
    return types;
}

static Page *random_page(uint64_t *seed, Arena *arena, TypeList types) {
    Page *page = page_new(arena, types.count, random_below(seed, 2u << random_below(seed, 11)));
    FOR_EACH (type, types)
        page->columns[type_at] = vector_alias(arena, random_column(seed, arena, type, page->row_count));
    return page;
}

static const Vector *const *disguised_columns(uint64_t *seed, Arena *arena, const Page *page) {
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, page->column_count);
    for (uint32_t i = 0; i < page->column_count; i++)
        columns[i] = disguise(seed, arena, page->columns[i]);
    return columns;
}

static void assert_page(const Page *actual, const Page *source, Rows rows) {
    assert_true(actual->row_count == rows.count && actual->column_count == source->column_count);
    for (uint32_t i = 0; i < source->column_count; i++)
        assert_rows(actual->columns[i], source->columns[i], rows);
}

// Each batch is made twice from one seed, since its memory is gone when the buffer is read.
static void a_row_buffer_owns_its_rows_as_they_widen(void **state) {
    Arena *arena = *state;
    Error err;
    for (uint64_t trial = 0, seed = 1; trial < 150; trial++, arena_reset(arena)) {
        TypeList types = random_types(&seed, arena);
        RowBuffer *buffer = row_buffer_in(arena, types);
        for (int use = 0; use < 2; use++, row_buffer_clear(buffer)) {
            for (uint64_t batch = 0; batch < BATCHES; batch++) {
                Arena *scratch = arena_create(NULL);
                uint64_t own = seed + batch;
                const Page *page = random_page(&own, scratch, types);
                Rows rows = random_rows(&own, scratch, page->row_count);
                assert_true(
                    row_buffer_append(buffer, disguised_columns(&own, scratch, page), rows, scratch, &err));
                arena_destroy(scratch);
            }
            uint32_t first = 0;
            for (uint64_t batch = 0; batch < BATCHES; batch++) {
                uint64_t own = seed + batch;
                const Page *page = random_page(&own, arena, types);
                Rows rows = random_rows(&own, arena, page->row_count);
                assert_page(row_buffer_page(arena, buffer, first, rows.count), page, rows);
                first += rows.count;
            }
            assert_int_equal(buffer->row_count, first);
            Rows some = random_rows(&seed, arena, first);
            RowBuffer *gathered = row_buffer_gather(buffer, some, &err);
            assert_int_equal(gathered->row_count, some.count);
            for (uint32_t i = 0; i < COLUMNS; i++)
                assert_rows(&gathered->columns[i], &buffer->columns[i], some);
            row_buffer_destroy(gathered);
        }
    }
}

static void a_full_row_buffer_refuses_and_keeps_what_it_had(void **state) {
    Arena *arena = *state;
    Error err;
    for (uint64_t trial = 0, seed = 2; trial < 50; trial++, arena_reset(arena)) {
        Budget budget = {.limit_bytes = 200000 + random_below(&seed, 200000)};
        TypeList types = random_types(&seed, arena);
        const Page *page = random_page(&seed, arena, types);
        RowBuffer *buffer = row_buffer_create(&budget, types);
        uint32_t count = 0;
        while (page->row_count > 20 && row_buffer_append_page(buffer, page, arena, &err))
            count += page->row_count;
        assert_int_equal(buffer->row_count, count);
        if (count) {
            assert_int_equal(err.code, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT);
            assert_page(row_buffer_page(arena, buffer, count - page->row_count, PAGE_ROWS), page,
                        rows_all(page->row_count));
        }
        row_buffer_destroy(buffer);
        assert_int_equal(budget.used_bytes, 0);
    }
}

static void a_key_table_numbers_each_distinct_row_once(void **state) {
    Arena *arena = *state;
    Error err;
    for (uint64_t trial = 0, seed = 3; trial < 60; trial++, arena_reset(arena)) {
        TypeList types = random_types(&seed, arena);
        types.count = 1 + trial % COLUMNS;
        KeyTable *table = key_table_create(arena, types);
        for (int batch = 0; batch < BATCHES; batch++) {
            const Page *page = random_page(&seed, arena, types);
            uint32_t known = table->keys->row_count, count = page->row_count;
            uint32_t *before = key_table_find(table, disguised_columns(&seed, arena, page), count, arena);
            uint32_t *numbers =
                key_table_insert(table, disguised_columns(&seed, arena, page), count, arena, &err);
            uint32_t *after = key_table_find(table, disguised_columns(&seed, arena, page), count, arena);
            for (uint32_t row = 0; row < count; row++) {
                assert_int_equal(before[row], numbers[row] < known ? numbers[row] : KEY_ABSENT);
                assert_int_equal(after[row], numbers[row]);
            }
            for (uint32_t i = 0; i < types.count; i++)
                assert_rows(page->columns[i], &table->keys->columns[i], (Rows){numbers, count});
        }
        const RowBuffer *keys = table->keys;
        const SortOrder orders[COLUMNS] = {0};
        const uint32_t *sorted =
            vectors_sort(arena, keys->columns, orders, types.count, keys->row_count, &err);
        for (uint32_t i = 1; i < keys->row_count; i++)
            assert_true(
                rows_compare(keys->columns, sorted[i - 1], keys->columns, sorted[i], orders, types.count));
        const Page *kept = random_page(&seed, arena, types);
        assert_non_null(
            key_table_insert(table, disguised_columns(&seed, arena, kept), kept->row_count, arena, &err));
        (trial % 2 ? key_table_clear : key_table_shrink)(table);
        const uint32_t *gone =
            key_table_find(table, disguised_columns(&seed, arena, kept), kept->row_count, arena);
        for (uint32_t row = 0; row < kept->row_count; row++)
            assert_int_equal(gone[row], KEY_ABSENT);
    }
}

static void keys_appended_without_slots_keep_their_numbers(void **state) {
    Arena *arena = *state;
    Error err;
    TypeList types = {0};
    LIST_PUSH(arena, &types, &type_bigint);
    KeyTable *table = key_table_create(arena, types);
    for (uint64_t batch = 0, seed = 5; batch < 60; batch++) {
        if (batch % 20 == 19)
            key_table_clear(table);
        uint32_t known = table->keys->row_count, count = 1 + random_below(&seed, PAGE_ROWS);
        bool appends = !known || random_below(&seed, 3);
        const Vector *keys = vector_new(arena, &type_bigint, LAYOUT_I64, count);
        int64_t *values = keys->values;
        for (uint32_t i = 0; i < count; i++) // each key is its own number
            values[i] = appends ? known + i : random_below(&seed, known);
        if (appends) {
            assert_true(row_buffer_append(table->keys, &keys, rows_all(count), arena, &err));
            continue;
        }
        const uint32_t *numbers = key_table_insert(table, &keys, count, arena, &err);
        for (uint32_t i = 0; i < count; i++)
            assert_int_equal(numbers[i], values[i]);
        assert_int_equal(table->keys->row_count, known);
    }
}

static void a_serialised_page_reads_back_from_other_memory(void **state) {
    Arena *arena = *state;
    for (uint64_t trial = 0, seed = 4; trial < 200; trial++, arena_reset(arena)) {
        TypeList types = random_types(&seed, arena);
        Arena *writer = arena_create(NULL);
        uint64_t again = seed;
        const Page *page = random_page(&seed, writer, types);
        size_t size = page_serial_size(page);
        char *bytes = arena_alloc(writer, size + 1);
        bytes[size] = '!';
        page_serialize(page, bytes);
        assert_int_equal(bytes[size], '!');
        bytes = arena_copy(arena, bytes, size);
        arena_destroy(writer);
        page = random_page(&again, arena, types);
        assert_page(page_deserialize(arena, types, bytes), page, rows_all(page->row_count));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_row_buffer_owns_its_rows_as_they_widen),
        ARENA_TEST(a_full_row_buffer_refuses_and_keeps_what_it_had),
        ARENA_TEST(a_key_table_numbers_each_distinct_row_once),
        ARENA_TEST(keys_appended_without_slots_keep_their_numbers),
        ARENA_TEST(a_serialised_page_reads_back_from_other_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
