// function/window/sliding.c: counts, sums, averages and extremes over frames that only move forwards.
// Each row enters and leaves once. A sum is handed to its aggregate as an intermediate, so that rounding and
// overflow stay the aggregate's business.
#include "function/aggregates/aggregates.h"
#include "function/window/common.h"

#include <math.h>

typedef struct Slide {
    Span rows;
    int64_t count;
    int128 sum;
    double float_sum;
    // For an extreme: the rows that may yet be the best, each better than those after it.
    uint32_t *candidates, first, end;
} Slide;

static Slide *slide_of(WindowCall *call) {
    return call->state ? call->state : (call->state = ARENA_NEW(call->arena, Slide));
}

static ALWAYS_INLINE bool counts(const WindowCall *call, const Vector *arg, uint32_t row) {
    return !(arg && vector_is_null(arg, row)) && (!call->kept || call->kept[row]);
}

static double number_at(const Vector *arg, uint32_t row) {
    row = vector_slot(arg, row);
    return layout_is_integer(arg->layout) ? (double)load_i64(arg->layout, arg->values, row)
                                          : load_double(arg->layout, arg->values, row);
}

typedef enum Summing { ONLY_COUNT, EXACT_SUM, FLOAT_SUM } Summing;

static ALWAYS_INLINE void slide_to(Summing summing, const WindowCall *call, const Vector *arg, Slide *slide,
                                   Span frame) {
    if (frame.start >= slide->rows.end)
        *slide = (Slide){.rows = {frame.start, frame.start}};
    for (uint32_t row = slide->rows.end; row < frame.end; row++) {
        if (!counts(call, arg, row))
            continue;
        slide->count++;
        if (summing == EXACT_SUM)
            slide->sum += load_i64(arg->layout, arg->values, vector_slot(arg, row));
        else if (summing == FLOAT_SUM)
            slide->float_sum += number_at(arg, row);
    }
    for (uint32_t row = slide->rows.start; row < frame.start; row++) { // never for floats
        if (!counts(call, arg, row))
            continue;
        slide->count--;
        if (summing == EXACT_SUM)
            slide->sum -= load_i64(arg->layout, arg->values, vector_slot(arg, row));
    }
    slide->rows = frame;
}

static const Vector *sliding_count(WindowCall *call, const WindowPage *page) {
    const Vector *arg = call->function->argument_count ? call->args[0] : NULL;
    Vector *out = vector_new(call->scratch, &type_bigint, LAYOUT_I32, page->count);
    Slide slide = *slide_of(call);
    for (uint32_t i = 0; i < page->count; i++) {
        slide_to(ONLY_COUNT, call, arg, &slide, page->frames[i]);
        ((int32_t *)out->values)[i] = (int32_t)slide.count;
    }
    *slide_of(call) = slide;
    return out;
}

static ALWAYS_INLINE const Vector *sliding_sum(Summing summing, WindowCall *call, const WindowPage *page) {
    const Aggregate *function = call->function;
    Arena *scratch = call->scratch;
    uint32_t count = page->count;
    Vector *sums = vector_new(scratch, function->intermediate_types[0],
                              summing == EXACT_SUM ? LAYOUT_I128 : LAYOUT_F64, count),
           *sizes = vector_new(scratch, &type_bigint, LAYOUT_I64, count);
    sums->nulls = arena_alloc_raw(scratch, count);
    Slide slide = *slide_of(call);
    for (uint32_t i = 0; i < count; i++) {
        slide_to(summing, call, call->args[0], &slide, page->frames[i]);
        if (summing == EXACT_SUM)
            ((int128 *)sums->values)[i] = slide.sum;
        else
            ((double *)sums->values)[i] = slide.float_sum;
        ((int64_t *)sizes->values)[i] = slide.count;
        sums->nulls[i] = slide.count == 0;
    }
    *slide_of(call) = slide;
    const Vector *no_carry =
        vector_flatten(scratch, vector_constant(scratch, &type_bigint, (Value){0}, count));
    const Vector *intermediates[] = {sums, function->ops == &long_sum_ops ? no_carry : sizes, no_carry};
    Accumulator accumulator = window_accumulator(call, scratch, count);
    Vector *out;
    return function->ops->merge(&accumulator, numbers_below(scratch, count), intermediates, count) &&
                   function->ops->finish(&accumulator, 0, count, &out)
               ? out
               : NULL;
}

static const Vector *exact_sum(WindowCall *call, const WindowPage *page) {
    return sliding_sum(EXACT_SUM, call, page);
}
static const Vector *float_sum(WindowCall *call, const WindowPage *page) {
    return sliding_sum(FLOAT_SUM, call, page);
}

// Greater is better. NaN loses to any number, and -0.0 is less than 0.0.
static ALWAYS_INLINE int64_t merit(const Vector *arg, uint32_t row, bool greatest) {
    int64_t word;
    row = vector_slot(arg, row);
    if (layout_is_integer(arg->layout)) {
        word = load_i64(arg->layout, arg->values, row);
    } else {
        double number = load_double(arg->layout, arg->values, row);
        if (isnan(number))
            return INT64_MIN;
        memcpy(&word, &number, sizeof word);
        word ^= word < 0 ? INT64_MAX : 0;
    }
    return greatest ? word : ~word;
}

static const Vector *sliding_extreme(WindowCall *call, const WindowPage *page) {
    const Vector *arg = call->args[0];
    bool greatest = call->function->ops == &word_max_ops || call->function->ops == &choice_max_ops;
    Slide *slide = slide_of(call);
    TRY(slide->candidates ||
        (slide->candidates = arena_try_alloc(call->arena, call->row_count * sizeof(uint32_t), call->err)));
    uint32_t *rows = ARENA_RAW(call->scratch, uint32_t, page->count), *candidates = slide->candidates,
             first = slide->first, end = slide->end, next = slide->rows.end;
    for (uint32_t i = 0; i < page->count; i++) {
        Span frame = page->frames[i];
        for (next = MAX(next, frame.start); next < frame.end; next++) {
            if (!counts(call, arg, next))
                continue;
            for (int64_t mine = merit(arg, next, greatest);
                 end > first && merit(arg, candidates[end - 1], greatest) <= mine;)
                end--;
            candidates[end++] = next;
        }
        while (first < end && candidates[first] < frame.start)
            first++;
        rows[i] = first < end ? candidates[first] : NO_ROW;
    }
    *slide = (Slide){.rows.end = next, .candidates = candidates, .first = first, .end = end};
    return gather_or_null(call->scratch, arg, rows, page->count);
}

WindowFn *sliding_function(const WindowCall *call) {
    const AggregateOps *ops = call->function->ops;
    if (!call->frames_advance)
        return NULL;
    if (ops == &count_ops)
        return sliding_count;
    if (call->function->argument_count != 1 || call->args[0]->layout == LAYOUT_I128 ||
        call->args[0]->layout == LAYOUT_STR)
        return NULL;
    if (ops == &short_sum_ops || ops == &short_average_ops || ops == &long_sum_ops ||
        ops == &long_average_ops)
        return exact_sum;
    if (ops == &float_sum_ops ||
        ops == &float_average_ops) // taking a float out again would not undo its rounding
        return call->starts_are_kept ? float_sum : NULL;
    bool is_extreme =
        ops == &word_min_ops || ops == &word_max_ops || ops == &choice_min_ops || ops == &choice_max_ops;
    return is_extreme && !type_is_zoned(call->args[0]->type) ? sliding_extreme : NULL;
}
