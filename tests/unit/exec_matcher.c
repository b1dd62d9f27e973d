// The row pattern matcher against a plain backtracker on random programs, and the work that it takes.
#include "exec/pattern/matcher.h"
#include "random.h"

enum { ROWS = 9, STEPS = 9, VARIABLES = 3, LONG_RUN = 20000 };

// Variable 0 is decided by its row. Variable 1 is too, but turns round at the first row in sight. Variable 2
// may also need the row of the last 0 before it to be even.
typedef struct Trial {
    Judge judge;
    Verdicts verdicts[VARIABLES];
    uint8_t by_row[VARIABLES][ROWS];
    PatternProgram program;
    Search search;
    uint32_t start;
    Label labels[ROWS];
} Trial;

static Arena *arena;
static Error err;

static int set_up(UNUSED void **state) { return !(arena = arena_create(NULL)); }

static int tear_down(UNUSED void **state) {
    arena_destroy(arena);
    return 0;
}

static uint32_t last_zero(const Label *labels, uint32_t start, uint32_t length) {
    while (length && labels[length - 1] != 0)
        length--;
    return length ? start + length - 1 : NO_ROW;
}

static bool meets(const Trial *trial, const Label *labels, uint32_t start, uint32_t length) {
    uint32_t row = start + length - 1, variable = labels[length - 1];
    bool holds = trial->by_row[variable][row] != VERDICT_NO;
    if (variable == 1)
        return holds != (row == trial->search.rows.start && row > trial->search.partition.start);
    return holds &&
           (!trial->verdicts[variable].depends_on_match || last_zero(labels, start, length) % 2 == 0);
}

static bool ask(Judge *judge, Attempt *attempt, UNUSED Verdict verdict, bool *holds) {
    *holds = meets((const Trial *)judge, attempt->labels, attempt->start, attempt->length);
    return true;
}

static bool describe(UNUSED Judge *judge, Attempt *attempt, UNUSED uint64_t variables, Fingerprint *print) {
    fingerprint_add(print, last_zero(attempt->labels, attempt->start, attempt->length));
    return true;
}

// The row after the preferred match, or NO_ROW. `*visited` has the steps that this way has tried at this row.
static uint32_t backtrack(Trial *trial, uint32_t at, uint32_t row, uint32_t *visited) {
    if (*visited >> at & 1)
        return NO_ROW;
    *visited |= 1u << at;
    PatternStep step = trial->program.items[at];
    switch ((PatternOp)step.op) {
    case PATTERN_ROW:
        if (row == trial->search.rows.end)
            return NO_ROW;
        trial->labels[row - trial->start] = step.label;
        return meets(trial, trial->labels, trial->start, row + 1 - trial->start)
                   ? backtrack(trial, at + 1, row + 1, &(uint32_t){0})
                   : NO_ROW;
    case PATTERN_SPLIT: {
        uint32_t end = backtrack(trial, at + (uint32_t)step.first, row, visited);
        return end != NO_ROW ? end : backtrack(trial, at + (uint32_t)step.second, row, visited);
    }
    case PATTERN_JUMP: return backtrack(trial, at + (uint32_t)step.first, row, visited);
    case PATTERN_START: return row == 0 ? backtrack(trial, at + 1, row, visited) : NO_ROW;
    case PATTERN_END: return row == ROWS ? backtrack(trial, at + 1, row, visited) : NO_ROW;
    case PATTERN_DONE: break;
    }
    return row;
}

static PatternStep random_step(uint64_t *seed, int32_t at) {
    uint32_t kind = random_below(seed, 20);
    if (kind < 10)
        return (PatternStep){PATTERN_ROW, .label = (Label)random_below(seed, VARIABLES)};
    if (kind < 17)
        return (PatternStep){PATTERN_SPLIT, .first = (int32_t)random_below(seed, STEPS) - at,
                             .second = (int32_t)random_below(seed, STEPS) - at};
    if (kind < 19)
        return (PatternStep){PATTERN_JUMP,
                             .first = 1 + (int32_t)random_below(seed, (uint32_t)(STEPS - 1 - at))};
    return (PatternStep){.op = random_below(seed, 2) ? PATTERN_START : PATTERN_END};
}

static void make_trial(Trial *trial, uint64_t *seed) {
    *trial = (Trial){.judge = {trial->verdicts, .rows_back = 1, .ask = ask, .describe = describe}};
    for (int32_t at = 0; at < STEPS; at++)
        LIST_PUSH(arena, &trial->program,
                  at < STEPS - 1 ? random_step(seed, at) : (PatternStep){.op = PATTERN_DONE});
    for (uint32_t variable = 0; variable < VARIABLES; variable++) {
        bool depends = variable == 2 && random_below(seed, 2);
        trial->verdicts[variable] =
            (Verdicts){trial->by_row[variable], .looks_aside = variable == 1, .depends_on_match = depends};
        for (uint32_t row = 0; row < ROWS; row++)
            trial->by_row[variable][row] = random_below(seed, 3) == 0 ? VERDICT_NO
                                           : depends                  ? VERDICT_ASK_REST
                                                                      : VERDICT_YES;
    }
}

// Gives the start of the match, or the end of the starts.
static uint32_t compare_search(Trial *trial, Matcher *matcher, uint64_t *seed) {
    uint32_t end = NO_ROW;
    for (trial->start = trial->search.starts.start; trial->start < trial->search.starts.end; trial->start++)
        if ((end = backtrack(trial, 0, trial->start, &(uint32_t){0})) != NO_ROW)
            break;
    const Attempt *found = NULL;
    SearchResult result = SEARCH_PAUSED;
    assert_true(matcher_begin(matcher, trial->search));
    while (result == SEARCH_PAUSED)
        result = matcher_run(matcher, &(int32_t){1 + (int32_t)random_below(seed, 20)}, &found);
    assert_int_equal(result, end == NO_ROW ? SEARCH_EMPTY_HANDED : SEARCH_FOUND);
    if (found) {
        assert_int_equal(found->start, trial->start);
        assert_int_equal(found->start + found->length, end);
        assert_memory_equal(found->labels, trial->labels, found->length * sizeof(Label));
    }
    return trial->start;
}

static void test_agrees_with_plain_backtracking(UNUSED void **state) {
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        Trial trial;
        arena_reset(arena);
        make_trial(&trial, &seed);
        bool in_window = round % 2, seeks = round % 4 == 1;
        uint32_t width = random_below(&seed, 2) ? ROWS : 1 + random_below(&seed, ROWS);
        Matcher *matcher = matcher_create(arena, trial.program, &trial.judge, seeks, &err);
        for (uint32_t row = 0; row < ROWS; row += 1 + random_below(&seed, 4) / 3) {
            Span all = {0, ROWS}, rows = in_window ? (Span){row, MIN(row + width, ROWS)} : all;
            trial.search = (Search){all, rows, {row, in_window && !seeks ? row + 1 : rows.end}};
            uint32_t start = compare_search(&trial, matcher, &seed);
            row = in_window ? row : start;
        }
    }
}

// How much fuel it takes to find that (0 | 1)+ 2 matches nowhere in a long run.
static int32_t fuel_to_fail(Verdicts last, bool seeks) {
    PatternStep steps[] = {{PATTERN_SPLIT, 0, 1, 3}, {PATTERN_ROW, 0, 0, 0},    {PATTERN_JUMP, 0, 2, 0},
                           {PATTERN_ROW, 1, 0, 0},   {PATTERN_SPLIT, 0, -4, 1}, {PATTERN_ROW, 2, 0, 0},
                           {PATTERN_DONE, 0, 0, 0}};
    Verdicts verdicts[] = {{.common = VERDICT_YES}, {.common = VERDICT_YES}, last};
    Judge judge = {verdicts, .describe = describe};
    Matcher *matcher =
        matcher_create(arena, (PatternProgram){steps, COUNT_OF(steps), 0}, &judge, seeks, &err);
    int32_t fuel = INT32_MAX;
    for (uint32_t row = 0; row < (seeks ? LONG_RUN : 1); row++) {
        const Attempt *found;
        assert_true(matcher_begin(matcher, (Search){{0, LONG_RUN}, {row, LONG_RUN}, {row, LONG_RUN}}));
        assert_int_equal(matcher_run(matcher, &fuel, &found), SEARCH_EMPTY_HANDED);
    }
    return INT32_MAX - fuel;
}

static void test_a_run_that_fails_from_every_start_takes_linear_work(UNUSED void **state) {
    for (int seeks = 0; seeks < 2; seeks++)
        for (int depends = 0; depends < 2; depends++)
            assert_in_range(
                fuel_to_fail((Verdicts){.common = VERDICT_NO, .depends_on_match = depends}, seeks), LONG_RUN,
                12 * LONG_RUN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_agrees_with_plain_backtracking),
        cmocka_unit_test(test_a_run_that_fails_from_every_start_takes_linear_work),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
