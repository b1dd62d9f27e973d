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

static bool bind_moments(Binding *binding UNUSED, Aggregate *aggregate) {
    for (size_t i = 0; i < aggregate->ops->state_bytes / sizeof(double); i++)
        push_intermediate(aggregate, &type_double);
    return true;
}

const AggregateDef aggregate_functions[] = {
    {"count() -> bigint", &count_ops, bind_count},
    {"count(T) -> bigint", &count_ops, bind_count},
    {"count_if(boolean) -> bigint", &count_if_ops, bind_count},
    {"sum(bigint) -> bigint", &short_sum_ops, bind_exact_sum},
    {"sum(decimal(p,s)) -> decimal(38,s)", &short_sum_ops, bind_exact_sum},
    {"sum(real) -> real", &float_sum_ops, bind_float_sum},
    {"sum(double) -> double", &float_sum_ops, bind_float_sum},
    {"sum(interval day to second) -> interval day to second", &short_sum_ops, bind_exact_sum},
    {"sum(interval year to month) -> interval year to month", &short_sum_ops, bind_exact_sum},
    {"avg(bigint) -> double", &short_average_ops, bind_exact_sum},
    {"avg(decimal(p,s)) -> decimal(p,s)", &short_average_ops, bind_exact_sum},
    {"avg(real) -> real", &float_average_ops, bind_float_sum},
    {"avg(double) -> double", &float_average_ops, bind_float_sum},
    {"avg(interval day to second) -> interval day to second", &short_average_ops, bind_exact_sum},
    {"avg(interval year to month) -> interval year to month", &short_average_ops, bind_exact_sum},
    {"min(T) -> T", &word_min_ops, bind_any_width},
    {"max(T) -> T", &word_max_ops, bind_any_width},
    {"any_value(T) -> T", &word_any_ops, bind_any_width},
    {"arbitrary(T) -> T", &word_any_ops, bind_any_width},
    {"min_by(V, K) -> V", &min_by_ops, bind_arguments},
    {"max_by(V, K) -> V", &max_by_ops, bind_arguments},
    {"bool_and(boolean) -> boolean", &word_min_ops, bind_arguments},
    {"every(boolean) -> boolean", &word_min_ops, bind_arguments},
    {"bool_or(boolean) -> boolean", &word_max_ops, bind_arguments},
    {"bitwise_and_agg(bigint) -> bigint", &word_and_ops, bind_arguments},
    {"bitwise_or_agg(bigint) -> bigint", &word_or_ops, bind_arguments},
    {0},
};

// clang-format off
#define OF_ONE(name, ops) \
    {name "(bigint) -> double", &(ops), bind_moments}, {name "(double) -> double", &(ops), bind_moments}
#define OF_TWO(name, ops) \
    {name "(real, real) -> real", &(ops), bind_moments}, {name "(double, double) -> double", &(ops), bind_moments}
// clang-format on

const AggregateDef statistical_aggregates[] = {
    OF_ONE("variance", var_samp_ops),
    OF_ONE("var_samp", var_samp_ops),
    OF_ONE("var_pop", var_pop_ops),
    OF_ONE("stddev", stddev_samp_ops),
    OF_ONE("stddev_samp", stddev_samp_ops),
    OF_ONE("stddev_pop", stddev_pop_ops),
    OF_TWO("covar_samp", covar_samp_ops),
    OF_TWO("covar_pop", covar_pop_ops),
    OF_TWO("corr", corr_ops),
    OF_TWO("regr_slope", regr_slope_ops),
    OF_TWO("regr_intercept", regr_intercept_ops),
    {"geometric_mean(bigint) -> double", &geometric_mean_ops, bind_float_sum},
    {"geometric_mean(real) -> real", &geometric_mean_ops, bind_float_sum},
    {"geometric_mean(double) -> double", &geometric_mean_ops, bind_float_sum},
    {0},
};
