// Budgets, blocks, arenas and the planner's map.
#include "base/hash.h"
#include "random.h"

#include <pthread.h>

enum { KB = 1 << 10, MB = 1 << 20 };

static void every_ancestor_is_charged_and_limits(UNUSED void **state) {
    Budget process = {.limit_bytes = 1000}, query = {.parent = &process, .limit_bytes = 600},
           part = {.parent = &query}, other = {.parent = &process};
    Error err;
    assert_true(budget_charge(&part, 600, &err) && budget_check(&part, &err));
    assert_false(budget_charge(&part, 1, &err));
    assert_int_equal(err.code, ERR_EXCEEDED_LOCAL_MEMORY_LIMIT);
    assert_false(budget_charge(&other, 401, &err));
    assert_true(process.used_bytes == 600 && query.used_bytes == 600 && other.used_bytes == 0);
    assert_true(budget_limit(&part) == 600 && budget_limit(&other) == 1000 && budget_limit(NULL) == SIZE_MAX);
    assert_true(budget_pressure(&other, 150) == 0.75 && budget_pressure(&part, 0) == 1);

    budget_overdraw(&part, 100);
    assert_true(!budget_check(&part, &err) && budget_check(&other, &err));
    budget_release(&part, 700);
    assert_true(budget_check(&part, &err) && process.used_bytes == 0 && process.peak_bytes == 700);
}

static void a_refused_block_keeps_its_contents_and_costs_nothing(UNUSED void **state) {
    Budget budget = {.limit_bytes = MB};
    Block block = {0}, huge = {0};
    Error err;
    assert_true(block_reserve(&block, &budget, 6, &err));
    memcpy(block.data, "hello", 6);
    assert_true(block_grow(&block, &budget, 100 * KB, &err));
    size_t used = budget.used_bytes;
    assert_false(block_grow(&block, &budget, MB, &err));
    assert_false(block_reserve(&huge, NULL, SIZE_MAX, &err));
    assert_string_equal(block.data, "hello");
    assert_int_equal(budget.used_bytes, used);
    block_free(&block);
    assert_int_equal(budget.used_bytes, 0);
}

// Around 16 KB, blocks pass from malloc to the pool.
static void neighbouring_blocks_of_every_size_lie_apart(UNUSED void **state) {
    Error err;
    for (size_t size = 15 * KB; size < 33 * KB; size += 8) {
        Block first = {0}, second = {0};
        assert_true(block_reserve(&first, NULL, size, &err) && block_reserve(&second, NULL, size, &err));
        uintptr_t a = (uintptr_t)first.data, b = (uintptr_t)second.data;
        assert_true(MAX(a, b) - MIN(a, b) >= size + OVERREAD_BYTES);
        memset(first.data, 1, size);
        block_free(&first);
        block_free(&second);
    }
}

typedef struct Churn {
    Budget budget;
    uint64_t seed;
    bool sound;
} Churn;

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t value) {
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// Sizes reach malloc, the pool and mappings of their own. Each block is filled with its number.
static void *churn_blocks(void *argument) {
    Churn *churn = argument;
    Block blocks[24] = {0};
    Error err;
    for (int step = 0; step < 600 && churn->sound; step++) {
        uint8_t number = (uint8_t)random_below(&churn->seed, COUNT_OF(blocks));
        Block *block = &blocks[number];
        churn->sound &= is_filled_with(block->data, block->size_bytes, number + 1);
        if (step % 3)
            block_free(block);
        size_t size = 1 + random_below(&churn->seed, 1u << (9 + random_below(&churn->seed, 14)));
        churn->sound &= block_reserve_zeroed(block, &churn->budget, size, &err) &&
                        block->size_bytes >= size && (uintptr_t)block->data % 64 == 0 &&
                        is_filled_with(block->data, size, 0);
        memset(block->data, number + 1, block->size_bytes + OVERREAD_BYTES);
        if (step % 100 == 0)
            memory_trim();
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        block_free(&blocks[i]);
    return NULL;
}

static void blocks_of_two_threads_never_overlap(UNUSED void **state) {
    Budget process = {0};
    Churn mine = {{.parent = &process}, 1, true}, theirs = {{.parent = &process}, 2, true};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, churn_blocks, &theirs), 0);
    churn_blocks(&mine);
    pthread_join(thread, NULL);
    assert_true(mine.sound && theirs.sound);
    assert_true(process.used_bytes == 0 && process.peak_bytes > 2 * MB);
}

static void arena_allocations_are_zeroed_aligned_and_apart(UNUSED void **state) {
    Budget budget = {0};
    Arena *arena = arena_create(&budget);
    for (uint64_t round = 0, seed = 3; round < 20; round++) {
        uint8_t *pieces[100];
        size_t sizes[100];
        for (size_t i = 0; i < COUNT_OF(pieces); i++) {
            sizes[i] = random_below(&seed, 1u << random_below(&seed, 20));
            pieces[i] = arena_alloc(arena, sizes[i]);
            assert_true((uintptr_t)pieces[i] % 16 == 0 && is_filled_with(pieces[i], sizes[i], 0));
            memset(pieces[i], (int)i + 1, sizes[i]);
        }
        for (size_t i = 0; i < COUNT_OF(pieces); i++)
            assert_true(is_filled_with(pieces[i], sizes[i], (uint8_t)(i + 1)));
        arena_reset(arena);
        assert_true(arena_size_bytes(arena) == 0 && budget.used_bytes < 5 * MB);
    }
    arena_destroy(arena);
    assert_int_equal(budget.used_bytes, 0);
}

static void append_one(void *digits) { *(int *)digits = *(int *)digits * 10 + 1; }
static void append_two(void *digits) { *(int *)digits = *(int *)digits * 10 + 2; }

static void an_arena_releases_what_it_owns_newest_first(UNUSED void **state) {
    Budget budget = {.limit_bytes = MB};
    Arena *arena = arena_create(&budget);
    Error err;
    int digits = 0;
    arena_defer(arena, append_one, &digits);
    arena_defer(arena_child(arena), append_two, &digits);
    assert_true(block_reserve(arena_block(arena), &budget, 500 * KB, &err));
    assert_null(arena_try_alloc(arena, 600 * KB, &err));
    assert_null(arena_try_alloc(arena, SIZE_MAX, &err));
    assert_true(budget_check(&budget, &err));
    assert_non_null(arena_alloc(arena, 600 * KB));
    assert_false(budget_check(&budget, &err));
    arena_reset(arena);
    assert_int_equal(digits, 21);
    arena_destroy(arena);
    assert_true(digits == 21 && budget.used_bytes == 0);
}

static void a_loop_over_a_list_sees_no_later_pushes(UNUSED void **state) {
    Arena *arena = arena_create(NULL);
    LIST(uint32_t) list = {0};
    for (uint32_t i = 0; i < 1000; i++)
        LIST_PUSH(arena, &list, i);
    FOR_EACH (item, list) {
        assert_int_equal(item, item_at);
        if (item % 2)
            continue;
        LIST_PUSH(arena, &list, 0);
    }
    assert_int_equal(list.count, 1500);
    FOR_EACH (item, list) {
        assert_true(item_at <= 7);
        if (item == 7)
            break;
    }
    arena_destroy(arena);
}

static void a_map_keeps_every_value_of_a_key(UNUSED void **state) {
    enum { KEYS = 1000 };
    static const char values[3 * KEYS];
    Map map = {.arena = arena_create(NULL)};
    assert_null(map_get(&map, 0));
    for (uint64_t i = 0; i < COUNT_OF(values); i++)
        map_put(&map, i % KEYS << 40, &values[i]);
    for (uint64_t key = 0; key < KEYS; key++) {
        uint32_t cursor = 0, thirds = 0;
        for (const char *value; (value = map_next(&map, key << 40, &cursor));) {
            assert_int_equal((value - values) % KEYS, key);
            thirds += 1u << (value - values) / KEYS * 4;
        }
        assert_int_equal(thirds, 0x111);
        assert_null(map_get(&map, key + 1));
    }
    arena_destroy(map.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ancestor_is_charged_and_limits),
        cmocka_unit_test(a_refused_block_keeps_its_contents_and_costs_nothing),
        cmocka_unit_test(neighbouring_blocks_of_every_size_lie_apart),
        cmocka_unit_test(blocks_of_two_threads_never_overlap),
        cmocka_unit_test(arena_allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(an_arena_releases_what_it_owns_newest_first),
        cmocka_unit_test(a_loop_over_a_list_sees_no_later_pushes),
        cmocka_unit_test(a_map_keeps_every_value_of_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
