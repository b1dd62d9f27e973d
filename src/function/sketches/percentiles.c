// function/sketches/percentiles.c: one fraction or many, for either sketch.
#include "function/sketches/percentiles.h"

bool quantiles_of(Accumulator *accumulator, const void *sketch, QuantileFn *quantile, const Type *result,
                  Value fractions, Value *out) {
    if (result->kind != TYPE_ARRAY) {
        TRY(check_fraction(accumulator, fractions));
        *out = quantile(sketch, result, fractions.number);
        return true;
    }
    ArrayView array = array_view(&type_double, fractions.text);
    Value *values = arena_try_alloc(accumulator->scratch, array.count * sizeof *values, accumulator->err);
    TRY(values);
    for (uint32_t i = 0; i < array.count; i++)
        TRY(quantiles_of(accumulator, sketch, quantile, type_field(result, 0), array_get(&array, i),
                         &values[i]));
    out->is_null = false;
    return pack_array(accumulator->scratch, result, values, array.count, &out->text, accumulator->err);
}

bool quantiles_for_call(Call *call, Accumulator *reader, const void *sketch, QuantileFn *quantile,
                        Value fractions, Value *out) {
    reader->scratch = call->arena;
    return quantiles_of(reader, sketch, quantile, call->function->result, fractions, out);
}

bool percentiles_merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                       SketchMergeFn *merge, size_t offset) {
    for (uint32_t row = 0; row < inputs[1]->count; row++) {
        Kept *fractions = (Kept *)((char *)state_of(accumulator, groups[row]) + offset);
        TRY(fractions->has_value || kept_set(accumulator, fractions, inputs[1], row));
    }
    return sketches_merge(accumulator, groups, inputs[0], merge);
}

bool percentiles_intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, GroupValueFn *bytes,
                              size_t offset, Vector **out) {
    const Aggregate *aggregate = accumulator->aggregate;
    return extract_each(accumulator, first, count, &type_varbinary, bytes, out) &&
           (out[1] = kept_extract(accumulator, aggregate->intermediate_types[1],
                                  (const Kept *)((char *)state_of(accumulator, first) + offset),
                                  aggregate->ops->state_bytes, count));
}

bool bind_percentiles(Binding *binding, Aggregate *aggregate) {
    push_intermediate(aggregate, &type_varbinary);
    push_intermediate(aggregate, binding->arguments[MIN(binding->count - 1, 2)]);
    return true;
}
