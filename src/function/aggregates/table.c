// function/aggregates/table.c: the aggregates' signatures, and their intermediate types.
#include "function/aggregates/aggregates.h"
#include "function/registry.h"

static bool bind_count(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, &type_bigint);
    return true;
}

static bool bind_exact_sum(Binding *binding, Aggregate *aggregate) {
    bool is_average = aggregate->ops == &short_average_ops;
    push_intermediate(aggregate, type_decimal(binding->arena, DECIMAL_MAX_PRECISION, 0)); // any 128 bits
    if (is_average)
        push_intermediate(aggregate, &type_bigint);
    if (binding->arguments[0]->layout == LAYOUT_I128) {
        aggregate->ops = is_average ? &long_average_ops : &long_sum_ops;
        push_intermediate(aggregate, &type_bigint);
    }
    return true;
}

static bool bind_float_sum(Binding *binding UNUSED, Aggregate *aggregate) {
    push_intermediate(aggregate, &type_double);
    if (aggregate->ops != &float_sum_ops)
        push_intermediate(aggregate, &type_bigint);
    return true;
}

static bool bind_arguments(Binding *binding, Aggregate *aggregate) {
    for (uint32_t i = 0; i < binding->count; i++)
        push_intermediate(aggregate, binding->arguments[i]);
    return true;
}

static bool bind_any_width(Binding *binding, Aggregate *aggregate) {
    if (layout_size(binding->arguments[0]->layout) > sizeof(uint64_t))
        aggregate->ops = aggregate->ops == &word_min_ops   ? &choice_min_ops
                         : aggregate->ops == &word_max_ops ? &choice_max_ops
                                                           : &choice_any_ops;
    return bind_arguments(binding, aggregate);
}

static bool bind_first(Binding *binding, Aggregate *aggregate) {
    aggregate->heeds_order = true;
    return bind_any_width(binding, aggregate);
}

static bool bind_chosen_row(Binding *binding, Aggregate *aggregate) {
    aggregate->heeds_order = true;
    return bind_arguments(binding, aggregate);
}

static bool bind_reduce(Binding *binding UNUSED, Aggregate *aggregate) {
    aggregate->heeds_order = true;
    push_intermediate(aggregate, aggregate->result);
    push_intermediate(aggregate, &type_boolean);
    return true;
}

static bool bind_moments(Binding *binding UNUSED, Aggregate *aggregate) {
    for (size_t i = 0; i < aggregate->ops->state_bytes / sizeof(double); i++)
        push_intermediate(aggregate, &type_double);
    return true;
}

const AggregateDef aggregate_functions[] = {
    {"count() -> bigint", &count_ops, bind_count, "The number of rows, or of values that are not null."},
    {"count(T) -> bigint", &count_ops, bind_count},
    {"count_if(boolean) -> bigint", &count_if_ops, bind_count, "The number of true values."},
    {"sum(bigint) -> bigint", &short_sum_ops, bind_exact_sum, "The sum of the values."},
    {"sum(decimal(p,s)) -> decimal(38,s)", &short_sum_ops, bind_exact_sum},
    {"sum(real) -> real", &float_sum_ops, bind_float_sum},
    {"sum(double) -> double", &float_sum_ops, bind_float_sum},
    {"sum(interval day to second) -> interval day to second", &short_sum_ops, bind_exact_sum},
    {"sum(interval year to month) -> interval year to month", &short_sum_ops, bind_exact_sum},
    {"avg(bigint) -> double", &short_average_ops, bind_exact_sum, "The arithmetic mean of the values."},
    {"avg(decimal(p,s)) -> decimal(p,s)", &short_average_ops, bind_exact_sum},
    {"avg(real) -> real", &float_average_ops, bind_float_sum},
    {"avg(double) -> double", &float_average_ops, bind_float_sum},
    {"avg(interval day to second) -> interval day to second", &short_average_ops, bind_exact_sum},
    {"avg(interval year to month) -> interval year to month", &short_average_ops, bind_exact_sum},
    {"min(T:orderable) -> T", &word_min_ops, bind_any_width,
     "The least value; with a count n, an array of the n least."},
    {"max(T:orderable) -> T", &word_max_ops, bind_any_width,
     "The greatest value; with a count n, an array of the n greatest."},
    {"any_value(T) -> T", &word_any_ops, bind_first, "One of the values that are not null."},
    {"arbitrary(T) -> T", &word_any_ops, bind_first, "Another name for any_value."},
    {"min_by(V, K:orderable) -> V", &min_by_ops, bind_chosen_row,
     "The first argument of the row whose second is least; with a count n, an array for the n least."},
    {"max_by(V, K:orderable) -> V", &max_by_ops, bind_chosen_row,
     "The first argument of the row whose second is greatest; with a count n, an array for the n greatest."},
    {"bool_and(boolean) -> boolean", &word_min_ops, bind_arguments, "Whether all the values are true."},
    {"every(boolean) -> boolean", &word_min_ops, bind_arguments, "Another name for bool_and."},
    {"bool_or(boolean) -> boolean", &word_max_ops, bind_arguments, "Whether any value is true."},
    {"bitwise_and_agg(bigint) -> bigint", &word_and_ops, bind_arguments,
     "The bits that are set in all the values."},
    {"bitwise_or_agg(bigint) -> bigint", &word_or_ops, bind_arguments, "The bits that are set in any value."},
    {"bitwise_xor_agg(bigint) -> bigint", &word_xor_ops, bind_arguments,
     "The bits that are set in an odd number of the values."},
    {"checksum(T:comparable) -> varbinary", &checksum_ops, bind_count,
     "Eight bytes that depend on the values, nulls included, but not on their order."},
    {"reduce_agg(T, S, function(S, T, S), function(S, S, S)) -> S", &reduce_ops, bind_reduce,
     "Folds values into a state with the first lambda, from a neutral start; the second merges two states."},
    {0},
};

// clang-format off
#define OF_ONE(name, ops, about) \
    {name "(bigint) -> double", &(ops), bind_moments, about}, \
    {name "(double) -> double", &(ops), bind_moments}
#define OF_TWO(name, ops, about) \
    {name "(real, real) -> real", &(ops), bind_moments, about}, \
    {name "(double, double) -> double", &(ops), bind_moments}
// clang-format on

const AggregateDef statistical_aggregates[] = {
    OF_ONE("variance", var_samp_ops, "Another name for var_samp."),
    OF_ONE("var_samp", var_samp_ops, "The variance of a sample."),
    OF_ONE("var_pop", var_pop_ops, "The variance of a whole population."),
    OF_ONE("stddev", stddev_samp_ops, "Another name for stddev_samp."),
    OF_ONE("stddev_samp", stddev_samp_ops, "The standard deviation of a sample."),
    OF_ONE("stddev_pop", stddev_pop_ops, "The standard deviation of a whole population."),
    OF_TWO("covar_samp", covar_samp_ops, "The covariance of a sample of pairs."),
    OF_TWO("covar_pop", covar_pop_ops, "The covariance of a whole population of pairs."),
    OF_TWO("corr", corr_ops, "Pearson's correlation coefficient of the pairs."),
    OF_TWO("regr_slope", regr_slope_ops, "The slope of the least-squares line through pairs (y, x)."),
    OF_TWO("regr_intercept", regr_intercept_ops,
           "Where the least-squares line through pairs (y, x) meets x = 0."),
    OF_TWO("regr_count", regr_count_ops, "The number of pairs (y, x) without a null."),
    OF_TWO("regr_avgx", regr_avgx_ops, "The mean of x over pairs (y, x) without a null."),
    OF_TWO("regr_avgy", regr_avgy_ops, "The mean of y over pairs (y, x) without a null."),
    OF_TWO("regr_r2", regr_r2_ops,
           "The share of the variance of y that the least-squares line through pairs (y, x) explains."),
    OF_TWO("regr_sxx", regr_sxx_ops, "The sum of the squared deviations of x, over pairs (y, x)."),
    OF_TWO("regr_sxy", regr_sxy_ops, "The sum of the products of the deviations of y and x."),
    OF_TWO("regr_syy", regr_syy_ops, "The sum of the squared deviations of y, over pairs (y, x)."),
    OF_ONE("skewness", skewness_ops, "How lopsided the values are: their third standardised moment."),
    OF_ONE("kurtosis", kurtosis_ops, "How heavy the tails are: the excess kurtosis of a sample."),
    {"entropy(bigint) -> double", &entropy_ops, bind_moments,
     "The entropy, in bits, of a distribution that is given as counts."},
    {"geometric_mean(bigint) -> double", &geometric_mean_ops, bind_float_sum,
     "The nth root of the product of n values."},
    {"geometric_mean(real) -> real", &geometric_mean_ops, bind_float_sum},
    {"geometric_mean(double) -> double", &geometric_mean_ops, bind_float_sum},
    {0},
};
