// The order in which resource groups start queries, under each policy and limit.
#include "query/queues/groups.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MAX_JOBS = 4096 };

typedef struct Job {
    Ticket ticket;
    char label;
    uint64_t memory_bytes;
} Job;

// A root group with room for one query, over the subgroups a, b and c; or else taking queries itself.
typedef struct Fixture {
    Arena *arena;
    Groups *groups;
    GroupSpec root, subgroups[3];
    Job jobs[MAX_JOBS];
    uint32_t job_count;
    Error err;
} Fixture;

static int set_up(void **state) {
    Fixture *f = *state = calloc(1, sizeof *f);
    f->arena = arena_create(NULL);
    f->groups = groups_create(f->arena);
    f->root = (GroupSpec){.hard_concurrency = MAX_JOBS,
                          .soft_concurrency = MAX_JOBS,
                          .max_queued = MAX_JOBS,
                          .weight = 1,
                          .soft_memory_bytes = UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(f->subgroups); i++)
        f->subgroups[i] = f->root;
    f->root.hard_concurrency = 1;
    return 0;
}

static int tear_down(void **state) {
    Fixture *f = *state;
    for (uint32_t i = 0; i < f->job_count; i++)
        groups_leave(f->groups, &f->jobs[i].ticket);
    assert_int_equal(groups_queued_count(f->groups), 0);
    arena_destroy(f->arena);
    free(f);
    return 0;
}

// Letters go to a subgroup: a to c have their own specs, and later letters are instances of c's template.
// Digits go to the root. NULL if it is refused.
static Job *submit(Fixture *f, char label, int32_t priority) {
    Job *job = &f->jobs[f->job_count++];
    *job = (Job){.ticket = {.arrival = f->job_count, .priority = priority}, .label = label};
    GroupPath path = {
        {(const GroupSpec *[]){&f->root, &f->subgroups[label < 'a' ? 0 : MIN(label, 'c') - 'a']},
         label < 'a' ? 1 : 2, 2},
        {(const char *[]){"root", (char[]){label, 0}}, 2, 2}};
    return groups_enter(f->groups, &path, &job->ticket, &f->err) ? job : NULL;
}

static void submit_each(Fixture *f, const char *labels) {
    for (; *labels; labels++)
        assert_non_null(submit(f, *labels, 1));
}

static Job *start_next(Fixture *f) { return (Job *)groups_start_next(f->groups); }

// Ends the first job, then each as it starts.
static const char *run_one_by_one(Fixture *f) {
    TextBuffer order = {.arena = f->arena};
    for (Job *job = &f->jobs[0]; job; job = start_next(f)) {
        assert_true(job->ticket.running);
        assert_null(start_next(f));
        buffer_append(&order, (Text){&job->label, 1});
        groups_leave(f->groups, &job->ticket);
    }
    return buffer_string(&order);
}

// Makes room for `count` in the root, and ends none.
static const char *run_together(Fixture *f, uint32_t count) {
    TextBuffer order = {.arena = f->arena};
    f->root.hard_concurrency = count;
    for (Job *job; (job = start_next(f));)
        buffer_append(&order, (Text){&job->label, 1});
    return buffer_string(&order);
}

static int count_of(const char *order, size_t size, char label) {
    int count = 0;
    for (size_t i = 0; i < size; i++)
        count += order[i] == label;
    return count;
}

static void fair_goes_by_arrival_whatever_the_priority(void **state) {
    for (int label = '1'; label <= '5'; label++)
        submit(*state, label, (char)label);
    assert_string_equal(run_one_by_one(*state), "12345");
}

static void fair_subgroups_take_turns(void **state) {
    submit_each(*state, "aaaabbxyx");
    assert_string_equal(run_one_by_one(*state), "aabxyabxa");
}

static void priority_orders_a_queue(void **state) {
    Fixture *f = *state;
    f->root.policy = POLICY_QUERY_PRIORITY;
    const int32_t priorities[] = {1, 2, 9, -3, 9, 5};
    for (size_t i = 0; i < COUNT_OF(priorities); i++)
        submit(f, (char)('0' + i), priorities[i]);
    assert_string_equal(run_one_by_one(f), "024513");
}

static void priority_holds_across_subgroups(void **state) {
    Fixture *f = *state;
    f->root.policy = f->subgroups[0].policy = f->subgroups[1].policy = POLICY_QUERY_PRIORITY;
    const int32_t priorities[] = {1, 2, 7, 9, 8, 3, 7};
    for (size_t i = 0; i < COUNT_OF(priorities); i++)
        submit(f, "aabaaba"[i], priorities[i]);
    assert_string_equal(run_one_by_one(f), "aaababa");
}

static void weighted_fair_keeps_running_queries_in_proportion(void **state) {
    Fixture *f = *state;
    f->root.policy = POLICY_WEIGHTED_FAIR;
    f->root.hard_concurrency = 0;
    f->subgroups[0].weight = 3;
    submit_each(f, "aaaaaaaaabbbbbb");
    assert_string_equal(run_together(f, 8), "abaabaaa");
    groups_leave(f->groups, &f->jobs[0].ticket);
    groups_leave(f->groups, &f->jobs[1].ticket);
    assert_string_equal(run_together(f, 8), "aa");
}

static void weighted_draws_subgroups_by_weight(void **state) {
    Fixture *f = *state;
    f->root.policy = POLICY_WEIGHTED;
    f->subgroups[0].weight = 350;
    f->subgroups[1].weight = 150;
    for (int i = 0; i < 1000; i++)
        submit_each(f, "ab");
    const char *order = run_one_by_one(f);
    assert_int_equal(strlen(order), 2000);
    assert_in_range(count_of(order, 1000, 'a'), 650, 750);
}

static void weighted_draws_queries_by_priority(void **state) {
    Fixture *f = *state;
    f->root.policy = POLICY_WEIGHTED;
    for (int i = 0; i < 1000; i++) {
        submit(f, '1', 1);
        submit(f, '4', 4);
    }
    assert_in_range(count_of(run_one_by_one(f), 200, '4'), 140, 175);
}

static void a_group_past_its_soft_limit_yields_to_its_peers(void **state) {
    Fixture *f = *state;
    f->root.hard_concurrency = 0;
    f->subgroups[0].soft_concurrency = 1;
    f->subgroups[1].soft_concurrency = 3;
    submit_each(f, "aaabbbbb");
    assert_string_equal(run_together(f, 8), "abbbabab");
}

static void hard_limits_hold_at_each_level(void **state) {
    Fixture *f = *state;
    f->root.hard_concurrency = 3;
    f->subgroups[2].hard_concurrency = 1;
    submit_each(f, "xxyaa");
    for (uint32_t i = 0; i < f->job_count; i++)
        assert_int_equal(f->jobs[i].ticket.running, i != 1 && i != 4);
    groups_leave(f->groups, &f->jobs[2].ticket);
    assert_string_equal(run_together(f, 9), "a");
    groups_leave(f->groups, &f->jobs[0].ticket);
    assert_string_equal(run_together(f, 9), "x");
}

static void a_full_queue_at_any_level_refuses(void **state) {
    Fixture *f = *state;
    f->root.max_queued = 2;
    f->subgroups[0].max_queued = 1;
    submit_each(f, "aa");
    assert_null(submit(f, 'a', 1));
    assert_int_equal(f->err.code, ERR_QUERY_QUEUE_FULL);
    assert_string_equal(f->err.message, "Too many queued queries for \"root.a\"");
    submit_each(f, "b");
    assert_null(submit(f, 'x', 1));
    assert_string_equal(f->err.message, "Too many queued queries for \"root\"");
    groups_leave(f->groups, &f->jobs[1].ticket);
    submit_each(f, "x");
    assert_string_equal(run_one_by_one(f), "abx");
}

static uint64_t memory_of(Ticket *ticket) { return ((Job *)ticket)->memory_bytes; }

static void memory_holds_back_new_queries(void **state) {
    Fixture *f = *state;
    f->root.hard_concurrency = 9;
    f->root.soft_memory_share = 0.5;
    f->subgroups[0].soft_memory_bytes = 100;
    Job *a = submit(f, 'a', 1), *b = submit(f, 'b', 1);
    a->memory_bytes = 101;
    groups_measure_memory(f->groups, 1000, memory_of);
    assert_false(submit(f, 'a', 1)->ticket.running);
    assert_true(submit(f, 'b', 1)->ticket.running);
    b->memory_bytes = 400;
    groups_measure_memory(f->groups, 1000, memory_of);
    submit_each(f, "b");
    assert_string_equal(run_together(f, 9), "");
    groups_measure_memory(f->groups, 2000, memory_of);
    assert_string_equal(run_together(f, 9), "b");
    groups_leave(f->groups, &a->ticket);
    assert_string_equal(run_together(f, 9), "a");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(fair_goes_by_arrival_whatever_the_priority),
        TEST(fair_subgroups_take_turns),
        TEST(priority_orders_a_queue),
        TEST(priority_holds_across_subgroups),
        TEST(weighted_fair_keeps_running_queries_in_proportion),
        TEST(weighted_draws_subgroups_by_weight),
        TEST(weighted_draws_queries_by_priority),
        TEST(a_group_past_its_soft_limit_yields_to_its_peers),
        TEST(hard_limits_hold_at_each_level),
        TEST(a_full_queue_at_any_level_refuses),
        TEST(memory_holds_back_new_queries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
