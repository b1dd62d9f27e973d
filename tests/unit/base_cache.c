// The cache: what it admits, keeps and gives up.
#include "base/cache.h"
#include "random.h"

enum { KB = 1 << 10, MB = 1 << 20, VALUE_BYTES = 100 * KB };

typedef struct World {
    Budget process;
    Arena *owner, *holder;
    uint32_t made;
} World;

static void start(World *world, size_t capacity_bytes) {
    *world = (World){.process.limit_bytes = 8 * MB, .owner = arena_create(NULL)};
    cache_create(&world->process, capacity_bytes, world->owner);
    world->holder = arena_create(&world->process);
}

static void stop(World *world) {
    arena_destroy(world->holder);
    arena_destroy(world->owner);
    assert_true(world->process.used_bytes == 0 && world->process.yielding_bytes == 0);
}

static Text key_of(const uint32_t *number) { return (Text){(const char *)number, sizeof *number}; }

static const void *make(void *context, Arena *arena, Error *err) {
    ((World *)context)->made++;
    return arena_try_alloc(arena, VALUE_BYTES, err);
}

static const void *refuse(UNUSED void *context, UNUSED Arena *arena, Error *err) {
    return fail_null(err, ERR_HIVE_BAD_DATA, "damaged");
}

static const void *get(World *world, uint32_t number, Lifetime lifetime) {
    return cache_get(key_of(&number), lifetime, make, world, world->holder, &(Error){0});
}

// As a scan does it. True for a hit.
static bool scan(World *world, uint32_t number, uint64_t user) {
    bool is_wanted, is_hit = cache_find(key_of(&number), user, world->holder, &is_wanted);
    if (is_wanted)
        assert_non_null(get(world, number, WHILE_THERE_IS_ROOM));
    else if (!is_hit)
        cache_note(key_of(&number), user, world->holder);
    arena_reset(world->holder);
    return is_hit;
}

static void a_value_lasts_as_long_as_it_was_asked_to(UNUSED void **state) {
    World world;
    start(&world, 4 * MB);
    assert_null(
        cache_get(key_of(&(uint32_t){1}), WHILE_THERE_IS_ROOM, refuse, NULL, world.holder, &(Error){0}));
    const void *kept = get(&world, 1, WHILE_THERE_IS_ROOM), *passing = get(&world, 2, WHILE_IN_USE);
    assert_true(kept && passing && kept != passing && get(&world, 2, WHILE_IN_USE) == passing);
    arena_reset(world.holder);
    assert_true(get(&world, 1, WHILE_THERE_IS_ROOM) == kept && world.made == 2);
    assert_true(get(&world, 2, WHILE_IN_USE) && world.made == 3);
    stop(&world);
}

static void only_a_second_user_gets_a_value_admitted(UNUSED void **state) {
    World world;
    start(&world, 4 * MB);
    assert_true(!scan(&world, 7, 1) && !scan(&world, 7, 1) && world.made == 0);
    assert_true(!scan(&world, 7, 2) && world.made == 1 && scan(&world, 7, 3));
    stop(&world);
}

static void a_loop_over_more_than_fits_still_hits(UNUSED void **state) {
    World world;
    start(&world, 2 * MB);
    for (uint64_t user = 1; user <= 8; user++) {
        uint32_t hits = 0, made = world.made;
        for (uint32_t number = 0; number < 600; number++)
            hits += scan(&world, number, user);
        assert_true(user < 3 || (hits >= 8 && world.made - made <= 4));
        assert_true(world.process.used_bytes < 2 * MB + 64 * KB);
    }
    stop(&world);
}

static void it_gives_way_to_a_query_except_for_what_is_in_use(UNUSED void **state) {
    World world;
    start(&world, 4 * MB);
    for (uint32_t number = 0; number < 20; number++)
        get(&world, number, WHILE_THERE_IS_ROOM);
    assert_true(budget_pressure(&world.process, 0) > 0.2);
    arena_reset(world.holder);
    assert_true(budget_pressure(&world.process, 0) < 0.01);
    const void *in_use = get(&world, 0, WHILE_THERE_IS_ROOM);
    Block block = {0};
    assert_true(block_reserve(&block, &world.process, 7 * MB, &(Error){0}));
    assert_true(world.process.used_bytes <= world.process.limit_bytes);
    block_free(&block);
    assert_true(get(&world, 0, WHILE_THERE_IS_ROOM) == in_use && !scan(&world, 19, 1) && scan(&world, 1, 1));
    stop(&world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_lasts_as_long_as_it_was_asked_to),
        cmocka_unit_test(only_a_second_user_gets_a_value_admitted),
        cmocka_unit_test(a_loop_over_more_than_fits_still_hits),
        cmocka_unit_test(it_gives_way_to_a_query_except_for_what_is_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
