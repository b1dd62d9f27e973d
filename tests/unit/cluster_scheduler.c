// The scheduler, against simulated workers.
#include "random.h"
#include "simulated_cluster.h"

static const Scenario usual = {.worker_count = 8,
                               .thread_count = 2,
                               .split_count = 4000,
                               .max_splits_per_node = DEFAULT_MAX_SPLITS_PER_NODE,
                               .split_ns = 2 * MS_NS};

static int open_arena(void **state) { return !(*state = arena_create(NULL)); }

static int close_arena(void **state) {
    arena_destroy(*state);
    return 0;
}

static Outcome run_to_end(Arena *arena, Scenario scenario, TaskPoll expected) {
    Outcome outcome = simulate(arena, scenario);
    if (outcome.poll == TASK_FAILED && expected != TASK_FAILED)
        fail_msg("%s", outcome.error.message);
    assert_int_equal(outcome.poll, expected);
    assert_int_equal(outcome.tasks_left, 0);
    assert_int_equal(outcome.still_queued, 0);
    if (expected == TASK_FINISHED) {
        assert_int_equal(outcome.assigned_once, scenario.split_count);
        assert_int_equal(outcome.reported_splits, scenario.split_count);
    }
    return outcome;
}

static void every_split_is_assigned_once(void **state) {
    static const uint32_t counts[] = {0, 1, 31, 32, 33, 4000}; // the first deal has room for 32
    Scenario scenario = usual;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        scenario.split_count = counts[i];
        run_to_end(*state, scenario, TASK_FINISHED);
    }
}

static void few_splits_are_spread(void **state) {
    Scenario scenario = usual;
    scenario.split_count = scenario.worker_count;
    Outcome outcome = run_to_end(*state, scenario, TASK_FINISHED);
    for (uint32_t i = 0; i < scenario.worker_count; i++)
        assert_int_equal(outcome.taken[i], 1);
}

static void a_node_holds_no_more_than_its_limit(void **state) {
    Scenario scenario = usual;
    scenario.split_ns = MS_NS / 100;
    assert_true(run_to_end(*state, scenario, TASK_FINISHED).most_queued > 10);
    scenario.max_splits_per_node = 10;
    assert_int_equal(run_to_end(*state, scenario, TASK_FINISHED).most_queued, 10);
}

static void a_slow_worker_takes_less(void **state) {
    Scenario scenario = usual;
    scenario.slow_every = scenario.worker_count;
    scenario.slowdown = 5;
    Outcome outcome = run_to_end(*state, scenario, TASK_FINISHED);
    for (uint32_t i = 1; i < scenario.worker_count; i++)
        assert_in_range(outcome.taken[i], 4 * outcome.taken[0], 6 * outcome.taken[0]);
    assert_true(outcome.first_done_ns > outcome.last_done_ns / 10 * 9);
}

static void a_cancel_stops_the_listing(void **state) {
    Scenario scenario = usual;
    scenario.cancel_after = 500;
    Outcome outcome = run_to_end(*state, scenario, TASK_FAILED);
    assert_int_equal(outcome.error.code, ERR_USER_CANCELED);
    assert_in_range(outcome.listed, 500, 700);
}

static void lost_and_damaged_replies_change_nothing(void **state) {
    for (uint32_t every = 11; every < 20; every += 2) {
        Scenario scenario = usual;
        scenario.lose_every = every;
        scenario.damage_every = every + 12;
        assert_true(run_to_end(*state, scenario, TASK_FINISHED).repeated_updates > 0);
    }
}

static void a_lost_worker_fails_the_query(void **state) {
    static const uint32_t moments[] = {1, 500, 4000};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        Scenario scenario = usual;
        scenario.crash_after = moments[i];
        Outcome outcome = run_to_end(*state, scenario, TASK_FAILED);
        assert_int_equal(outcome.error.code, ERR_REMOTE_HOST_GONE);
        assert_non_null(strstr(outcome.error.message, "simulated-worker-0"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_split_is_assigned_once),
        cmocka_unit_test(few_splits_are_spread),
        cmocka_unit_test(a_node_holds_no_more_than_its_limit),
        cmocka_unit_test(a_slow_worker_takes_less),
        cmocka_unit_test(a_cancel_stops_the_listing),
        cmocka_unit_test(lost_and_damaged_replies_change_nothing),
        cmocka_unit_test(a_lost_worker_fails_the_query),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
