// In every regime, and through intermediates, an aggregate agrees with a plain pass over each group's rows.
#include "function/aggregate.h"
#include "random_vectors.h"

#include <math.h>

enum { PAGES = 3 };

typedef struct Trial {
    uint64_t seed;
    Arena *arena;
    Error err;
    const Aggregate *aggregate;
    uint32_t group_count, counts[PAGES], *groups[PAGES];
    const Vector *inputs[PAGES][2];
} Trial;

typedef Vector *VectorMaker(uint64_t *seed, Arena *arena, const Type *type, uint32_t count);

static Accumulator accumulator_of(Trial *trial) {
    void *states = arena_alloc(trial->arena, trial->group_count * trial->aggregate->ops->state_bytes);
    return (Accumulator){trial->aggregate, states,       trial->group_count,
                         trial->arena,     trial->arena, .err = &trial->err};
}

static void trial_begin(Trial *trial, const char *name, const Type *const *types, uint32_t count,
                        VectorMaker *make) {
    static const uint32_t group_counts[] = {1, 1, 2, 8, 9, 64, 65, 1100},
                          row_counts[] = {0, 1, 30, 263, 2048, 4500};
    uint64_t *seed = &trial->seed;
    trial->aggregate = aggregate_resolve(trial->arena, name, types, count, &trial->err);
    assert_non_null(trial->aggregate);
    trial->group_count = group_counts[random_below(seed, COUNT_OF(group_counts))];
    for (int page = 0; page < PAGES; page++) {
        uint32_t rows = trial->counts[page] = row_counts[random_below(seed, COUNT_OF(row_counts))];
        uint32_t used = random_below(seed, 4) ? trial->group_count : 1;
        trial->groups[page] = ARENA_RAW(trial->arena, uint32_t, rows);
        for (uint32_t row = 0; row < rows; row++)
            trial->groups[page][row] = random_below(seed, used);
        for (uint32_t i = 0; i < count; i++)
            trial->inputs[page][i] = make(seed, trial->arena, types[i], rows);
    }
}

// Adds the pages to one accumulator, or each to its own, which is then merged in two parts.
static Accumulator trial_run(Trial *trial, bool by_merging) {
    const AggregateOps *ops = trial->aggregate->ops;
    Accumulator final = accumulator_of(trial);
    for (int page = 0; page < PAGES; page++) {
        Accumulator partial = by_merging ? accumulator_of(trial) : final;
        assert_true(ops->add(&partial, trial->groups[page], trial->inputs[page], trial->counts[page]));
        for (uint32_t first = 0, count; by_merging && first < trial->group_count; first += count) {
            count = first ? trial->group_count - first : 1;
            Vector *parts[MAX_INTERMEDIATES];
            const Vector *flat[MAX_INTERMEDIATES];
            assert_true(ops->intermediate(&partial, first, count, parts));
            for (uint32_t i = 0; i < trial->aggregate->intermediate_count; i++) {
                assert_true(type_equal(parts[i]->type, trial->aggregate->intermediate_types[i]));
                flat[i] = vector_flatten(trial->arena, parts[i]);
            }
            uint32_t *groups = ARENA_RAW(trial->arena, uint32_t, count);
            for (uint32_t i = 0; i < count; i++)
                groups[i] = first + i;
            assert_true(ops->merge(&final, groups, flat, count));
        }
    }
    return final;
}

typedef struct Row {
    Value first, last; // argument
} Row;
typedef LIST(Row) RowList;

// Gives the result for the rows of a group whose last argument is not null, or false for an overflow.
typedef bool Oracle(const Aggregate *aggregate, RowList rows, Value *result);

static void assert_value_at(const Vector *vector, uint32_t row, Value expected) {
    Value value = vector_get(vector, row);
    if (expected.is_null || layout_is_integer(vector->layout)) {
        assert_integer_at(vector, row, expected);
        return;
    }
    assert_false(value.is_null);
    double tolerance = (vector->layout == LAYOUT_F32 ? 1e-6 : 1e-9) * (1 + fabs(expected.number));
    assert_true(value_compare(vector->type, value, expected) == 0 ||
                (type_is_float(vector->type) && isfinite(tolerance) &&
                 fabs(value.number - expected.number) < tolerance));
}

static void trial_check(Trial *trial, Oracle *oracle) {
    const Aggregate *aggregate = trial->aggregate;
    RowList *rows = ARENA_ARRAY(trial->arena, RowList, trial->group_count);
    for (int page = 0; page < PAGES; page++) {
        for (uint32_t i = 0; i < trial->counts[page]; i++) {
            Row row = {0};
            if (aggregate->argument_count)
                row = (Row){vector_get(trial->inputs[page][0], i),
                            vector_get(trial->inputs[page][aggregate->argument_count - 1], i)};
            if (!row.last.is_null)
                LIST_PUSH(trial->arena, &rows[trial->groups[page][i]], row);
        }
    }
    for (int by_merging = 0; by_merging < 2; by_merging++) {
        Accumulator accumulator = trial_run(trial, by_merging);
        Vector *all, *one;
        bool all_finished = aggregate->ops->finish(&accumulator, 0, trial->group_count, &all), all_fit = true;
        for (uint32_t group = 0; group < trial->group_count; group++) {
            Value expected = {.is_null = rows[group].count == 0};
            bool fits = oracle(aggregate, rows[group], &expected);
            all_fit &= fits;
            assert_int_equal(aggregate->ops->finish(&accumulator, group, 1, &one), fits);
            if (fits)
                assert_value_at(all_finished ? all : one, all_finished ? group : 0, expected);
            else
                assert_int_equal(trial->err.code, ERR_NUMERIC_VALUE_OUT_OF_RANGE);
        }
        assert_int_equal(all_finished, all_fit);
    }
}

static bool is_named(const Aggregate *aggregate, const char *prefix) {
    return strncmp(aggregate->name, prefix, strlen(prefix)) == 0;
}

// Quarters, whose sums are exact; strings with long common prefixes; booleans; integers.
static Vector *random_values(uint64_t *seed, Arena *arena, const Type *type, uint32_t count) {
    if (layout_is_integer(type->layout) && type->layout != LAYOUT_I8)
        return random_vector(seed, arena, type, count);
    Vector *vector = vector_new(arena, type, type->layout, count);
    vector->nulls = random_below(seed, 2) ? arena_alloc(arena, count) : NULL;
    uint32_t variety = 1 + random_below(seed, 2) * random_below(seed, 4000);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pick = random_below(seed, variety);
        Value value = {.integer = pick > 0};
        if (vector->nulls)
            vector->nulls[i] = random_below(seed, 3) == 0;
        if (type->layout == LAYOUT_STR)
            value.text = text_of(string_format(arena, "%0*u", (int)(pick % 30), pick));
        else if (type_is_float(type))
            value.number = vector_is_null(vector, i) ? NAN : pick / 4.0 - 100;
        vector_set(arena, vector, i, value);
    }
    return vector;
}

static Vector *random_values_and_nans(uint64_t *seed, Arena *arena, const Type *type, uint32_t count) {
    Vector *vector = random_values(seed, arena, type, count);
    for (uint32_t i = 0; type_is_float(type) && i < count; i += 1 + random_below(seed, 3))
        vector_set(arena, vector, i,
                   (Value){.number = random_below(seed, 300) ? NAN
                                     : i % 2                 ? INFINITY
                                                             : -INFINITY});
    return vector;
}

static void check_aggregate(const char *name, uint32_t arity, const Type *const *types, size_t type_count,
                            VectorMaker *make, Oracle *oracle) {
    Trial trial = {.seed = strlen(name) + (uint8_t)name[1], .arena = arena_create(NULL)};
    for (size_t i = 0; i < 40 * type_count; i++, arena_reset(trial.arena)) {
        const Type *arguments[] = {types[i % type_count],
                                   types[random_below(&trial.seed, (uint32_t)type_count)]};
        trial_begin(&trial, name, arguments, arity, make);
        trial_check(&trial, oracle);
    }
    arena_destroy(trial.arena);
}

static const Type short_decimal = {TYPE_DECIMAL, LAYOUT_I64, 18, 2, .name = "decimal(18,2)"},
                  long_decimal = {TYPE_DECIMAL, LAYOUT_I128, 38, 2, .name = "decimal(38,2)"};

static bool count_plainly(const Aggregate *aggregate, RowList rows, Value *result) {
    result->is_null = false;
    FOR_EACH (row, rows)
        result->integer += !is_named(aggregate, "count_if") || row.first.integer;
    return true;
}

static void counts(void **state UNUSED) {
    const Type *types[] = {&type_boolean, &type_varchar};
    check_aggregate("count", 0, types, 1, random_values, count_plainly);
    check_aggregate("count", 1, types, 2, random_values, count_plainly);
    check_aggregate("count_if", 1, types, 1, random_values, count_plainly);
}

// The total is whole * divisor + rest, with 0 <= rest < divisor.
static bool sum_plainly(const Aggregate *aggregate, RowList rows, Value *result) {
    bool is_average = is_named(aggregate, "avg");
    const Type *type = aggregate->result;
    if (type_is_float(aggregate->argument_types[0])) {
        FOR_EACH (row, rows)
            result->number += row.first.number / (is_average ? rows.count : 1);
        return true;
    }
    int128 divisor = is_average ? MAX(rows.count, 1) : 1 << 20, whole = 0, rest = 0;
    FOR_EACH (row, rows) {
        whole += row.first.integer / divisor;
        rest += row.first.integer % divisor;
    }
    whole += rest / divisor - (rest % divisor < 0);
    rest = (rest % divisor + divisor) % divisor;
    if (type->kind == TYPE_DOUBLE) {
        result->number = (double)whole + (double)rest / (double)divisor;
    } else if (is_average) {
        result->integer = whole + (2 * rest > divisor ||
                                   (2 * rest == divisor && (whole >= 0 || type->kind != TYPE_DECIMAL)));
    } else {
        TRY(!__builtin_mul_overflow(whole, divisor, &result->integer));
        result->integer += rest;
        return result->integer >= least_of(type) && result->integer <= greatest_of(type);
    }
    return true;
}

static void sums_and_averages(void **state UNUSED) {
    const Type *types[] = {&type_bigint,        &short_decimal, &long_decimal,
                           &long_decimal,       &long_decimal,  &type_interval_day,
                           &type_interval_year, &type_real,     &type_double};
    check_aggregate("sum", 1, types, COUNT_OF(types), random_values, sum_plainly);
    check_aggregate("avg", 1, types, COUNT_OF(types), random_values, sum_plainly);
}

static void an_overflow_that_cancels_is_no_error(void **state UNUSED) {
    Trial trial = {.arena = arena_create(NULL), .group_count = 1};
    trial.aggregate = aggregate_resolve(trial.arena, "sum", (const Type *[]){&long_decimal}, 1, &trial.err);
    int128 huge = greatest_of(&long_decimal);
    for (int page = 0; page < PAGES; page++) {
        Value value = {.integer = (int128[]){huge, -huge, 7}[page]};
        trial.counts[page] = 10;
        trial.groups[page] = ARENA_ARRAY(trial.arena, uint32_t, 10);
        trial.inputs[page][0] =
            vector_flatten(trial.arena, vector_constant(trial.arena, &long_decimal, value, 10));
    }
    trial_check(&trial, sum_plainly);
    arena_destroy(trial.arena);
}

static bool choose_plainly(const Aggregate *aggregate, RowList rows, Value *result) {
    const Type *type = aggregate->argument_types[aggregate->argument_count - 1];
    if (rows.count == 0)
        return true;
    Row best = rows.items[0];
    int wanted = is_named(aggregate, "min") ? -1 : is_named(aggregate, "max");
    FOR_EACH (row, rows) {
        if (!wanted || (type_is_float(type) && isnan(row.last.number)))
            continue;
        if ((type_is_float(type) && isnan(best.last.number)) ||
            wanted * value_compare(type, row.last, best.last) > 0)
            best = row;
    }
    *result = best.first;
    return true;
}

static void choices(void **state UNUSED) {
    const Type *types[] = {&type_boolean, &type_integer, &type_bigint, &long_decimal,
                           &type_real,    &type_double,  &type_varchar};
    const char *names[] = {"min", "max", "any_value", "min_by", "max_by"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_aggregate(names[i], i < 3 ? 1 : 2, types, COUNT_OF(types), random_values_and_nans,
                        choose_plainly);
}

static void a_rising_string_leaves_little_garbage(void **state UNUSED) {
    Trial trial = {.arena = arena_create(NULL), .group_count = 1};
    trial.aggregate = aggregate_resolve(trial.arena, "max", (const Type *[]){&type_varchar}, 1, &trial.err);
    Accumulator accumulator = accumulator_of(&trial);
    accumulator.heap = arena_child(trial.arena);
    char text[5000];
    memset(text, 'a', sizeof text);
    Vector *input = vector_new(trial.arena, &type_varchar, LAYOUT_STR, 1), *out;
    for (size_t size = 1; size <= sizeof text; size++) {
        vector_set(trial.arena, input, 0, (Value){.text = {text, size}});
        assert_true(trial.aggregate->ops->add(&accumulator, (uint32_t[]){0}, (const Vector *[]){input}, 1));
    }
    memset(text, 'b', sizeof text);
    assert_true(trial.aggregate->ops->finish(&accumulator, 0, 1, &out));
    assert_int_equal(vector_get(out, 0).text.data[sizeof text - 1], 'a');
    assert_in_range(arena_size_bytes(accumulator.heap), 0, 30 * sizeof text);
    arena_destroy(trial.arena);
}

static bool fold_bits_plainly(const Aggregate *aggregate, RowList rows, Value *result) {
    bool is_and = strstr(aggregate->name, "and");
    result->integer = -is_and;
    FOR_EACH (row, rows)
        result->integer = is_and ? result->integer & row.first.integer : result->integer | row.first.integer;
    return true;
}

static void bits(void **state UNUSED) {
    const char *names[] = {"bool_and", "bool_or", "bitwise_and_agg", "bitwise_or_agg"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_aggregate(names[i], 1, (const Type *[]){i < 2 ? &type_boolean : &type_bigint}, 1, random_values,
                        fold_bits_plainly);
}

// In two passes. A variance is the covariance of its argument with itself.
static bool moments_plainly(const Aggregate *aggregate, RowList rows, Value *result) {
    double count = 0, y = 0, x = 0, xx = 0, yy = 0, xy = 0;
    FOR_EACH (row, rows) {
        if (row.first.is_null)
            continue;
        count++;
        y += row.first.number;
        x += row.last.number;
    }
    FOR_EACH (row, rows) {
        if (row.first.is_null)
            continue;
        double from_y = row.first.number - y / count, from_x = row.last.number - x / count;
        yy += from_y * from_y;
        xx += from_x * from_x;
        xy += from_x * from_y;
    }
    result->number = is_named(aggregate, "corr")             ? xy / sqrt(xx * yy)
                     : is_named(aggregate, "regr_slope")     ? xy / xx
                     : is_named(aggregate, "regr_intercept") ? (y - xy / xx * x) / count
                     : strstr(aggregate->name, "pop")        ? xy / count
                                                             : xy / MAX(count - 1, 0);
    if (is_named(aggregate, "stddev"))
        result->number = sqrt(result->number);
    result->is_null = !isfinite(result->number);
    return true;
}

static void moments(void **state UNUSED) {
    const char *names[] = {"var_samp",  "var_pop", "stddev_samp", "stddev_pop",    "covar_samp",
                           "covar_pop", "corr",    "regr_slope",  "regr_intercept"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_aggregate(names[i], i < 4 ? 1 : 2, (const Type *[]){&type_double}, 1, random_values,
                        moments_plainly);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts),
        cmocka_unit_test(sums_and_averages),
        cmocka_unit_test(an_overflow_that_cancels_is_no_error),
        cmocka_unit_test(choices),
        cmocka_unit_test(a_rising_string_leaves_little_garbage),
        cmocka_unit_test(bits),
        cmocka_unit_test(moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
