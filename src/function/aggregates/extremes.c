// function/aggregates/extremes.c: min, max, min_by and max_by with a count. A state is a heap of the best
// rows, with the worst of them on top. Of equal rows the earlier wins. Intermediates: for each argument but
// the count, an array, best first; then the count.
#include "function/aggregates/cell.h"
#include "function/aggregates/elements.h"
#include "function/registry.h"

#include <inttypes.h>

enum { MOST_ROWS = 10000 };

typedef struct Candidate {
    Kept key, value; // the value only for min_by and max_by
    uint64_t arrival;
} Candidate;

typedef struct Best {
    Candidate *heap;
    uint16_t count, capacity, limit;
    uint64_t arrivals;
} Best;

typedef struct Contest {
    Accumulator *accumulator;
    Wanted wanted;
    const Type *key_type;
    uint32_t width; // the arguments before the count; the key is the last of them
} Contest;

static const AggregateOps least_ops;

static Contest contest_of(Accumulator *accumulator) {
    const Aggregate *aggregate = accumulator->aggregate;
    uint32_t width = aggregate->argument_count - 1;
    return (Contest){accumulator, aggregate->ops == &least_ops ? LEAST : GREATEST,
                     aggregate->argument_types[width - 1], width};
}

static ALWAYS_INLINE bool is_worse(const Contest *contest, const Candidate *a, const Candidate *b,
                                   bool *out) {
    int lead;
    TRY(cell_lead(contest->wanted, contest->key_type, &a->key.cell, &b->key.cell, &lead,
                  contest->accumulator->err));
    *out = lead ? lead < 0 : a->arrival > b->arrival;
    return true;
}

static void swap(Candidate *a, Candidate *b) {
    Candidate first = *a;
    *a = *b;
    *b = first;
}

static bool sift_up(const Contest *contest, Candidate *heap, uint32_t at) {
    for (bool rises = true; rises && at; at = (at - 1) / 2) {
        TRY(is_worse(contest, &heap[at], &heap[(at - 1) / 2], &rises));
        if (rises)
            swap(&heap[at], &heap[(at - 1) / 2]);
    }
    return true;
}

static bool sift_down(const Contest *contest, Candidate *heap, uint32_t count) {
    bool sinks = true;
    for (uint32_t at = 0, child; sinks && (child = 2 * at + 1) < count; at = child) {
        bool right = false;
        TRY(child + 1 == count || is_worse(contest, &heap[child + 1], &heap[child], &right));
        child += right;
        TRY(is_worse(contest, &heap[child], &heap[at], &sinks));
        if (sinks)
            swap(&heap[at], &heap[child]);
    }
    return true;
}

static bool set_limit(Accumulator *accumulator, Best *best, int64_t limit) {
    if (limit < 1 || limit > MOST_ROWS)
        return fail_with(accumulator->err, ERR_INVALID_FUNCTION_ARGUMENT,
                         "The count of %s must be from 1 to %d, not %" PRId64, accumulator->aggregate->name,
                         MOST_ROWS, limit);
    best->limit = (uint16_t)limit;
    return true;
}

static bool grow(Accumulator *accumulator, Best *best) {
    uint16_t capacity = MIN(best->limit, MAX(1, 4 * best->capacity));
    Candidate *heap = arena_try_alloc(accumulator->heap, capacity * sizeof *heap, accumulator->err);
    TRY(heap);
    memset(heap, 0, capacity * sizeof *heap);
    if (best->count)
        memcpy(heap, best->heap, best->count * sizeof *heap);
    best->heap = heap;
    best->capacity = capacity;
    return true;
}

static bool admit(const Contest *contest, Best *best, const Vector *const *inputs, uint32_t row) {
    Accumulator *accumulator = contest->accumulator;
    bool is_full = best->count == best->limit;
    TRY(is_full || best->count < best->capacity || grow(accumulator, best));
    Candidate *candidate = &best->heap[is_full ? 0 : best->count++];
    candidate->arrival = best->arrivals++;
    TRY(kept_set(accumulator, &candidate->key, inputs[contest->width - 1], row));
    TRY(contest->width == 1 || kept_set(accumulator, &candidate->value, inputs[0], row));
    return is_full ? sift_down(contest, best->heap, best->count)
                   : sift_up(contest, best->heap, best->count - 1u);
}

static bool add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                uint32_t count) {
    Contest contest = contest_of(accumulator);
    const Vector keys = *inputs[contest.width - 1], *limits = inputs[contest.width];
    const uint8_t *nulls = vectors_any_null(accumulator->scratch, inputs + contest.width - 1, 2, count);
    for (uint32_t row = 0; row < count; row++) {
        prefetch_rows(accumulator, sizeof(Best), groups, row, count);
        if (nulls && nulls[row])
            continue;
        Best *best = (Best *)accumulator->states + groups[row];
        TRY(best->limit || set_limit(accumulator, best, load_i64(limits->layout, limits->values, row)));
        int lead = 1;
        TRY(best->count < best->limit ||
            row_lead(contest.wanted, &keys, row, &best->heap->key.cell, &lead, accumulator->err));
        TRY(lead <= 0 || admit(&contest, best, inputs, row));
    }
    return true;
}

static bool merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                  uint32_t count UNUSED) {
    uint32_t width = contest_of(accumulator).width;
    const Vector *rows[3];
    Rows owners = {0};
    for (uint32_t i = 0; i < width; i++)
        TRY(rows[i] = elements_of(accumulator, inputs[i], 0, &owners));
    rows[width] = vector_gather(accumulator->scratch, inputs[width], owners);
    return add(accumulator, rows_compose(accumulator->scratch, (Rows){groups, 0}, owners).index, rows,
               owners.count);
}

// Rows that go from worst to best are a heap too, so the state stays one.
static bool sort_heap(const Contest *contest, Best *best) {
    for (uint32_t count = best->count; count-- > 1;) {
        swap(&best->heap[0], &best->heap[count]);
        TRY(sift_down(contest, best->heap, count));
    }
    for (uint32_t i = 0; i < best->count / 2u; i++)
        swap(&best->heap[i], &best->heap[best->count - 1 - i]);
    return true;
}

// The arrays of the first `column_count` arguments.
static bool extract(Accumulator *accumulator, uint32_t first, uint32_t count, uint32_t column_count,
                    Vector **out) {
    Contest contest = contest_of(accumulator);
    Best *states = state_of(accumulator, first);
    ValueRoom room = {0};
    for (uint32_t column = 0; column < column_count; column++) {
        const Type *type = accumulator->aggregate->intermediate_types[column];
        out[column] = vector_new(accumulator->scratch, type, LAYOUT_STR, count);
        for (uint32_t group = 0; group < count; group++) {
            Best *best = &states[group];
            prefetch_contents(&states[MIN(group + PREFETCH_ROWS, count - 1)]);
            Value *values = value_room(accumulator, &room, best->count), array = {.is_null = !best->count};
            TRY(values && (column || sort_heap(&contest, best)));
            for (uint32_t i = 0; i < best->count; i++) {
                const Candidate *candidate = &best->heap[best->count - 1 - i];
                values[i] = kept_value(type_field(type, 0),
                                       column + 1 == contest.width ? &candidate->key : &candidate->value);
            }
            TRY(pack_array(accumulator->scratch, type, values, best->count, &array.text, accumulator->err));
            vector_set(accumulator->scratch, out[column], group, array);
        }
    }
    return true;
}

static bool limit_of(Accumulator *accumulator UNUSED, void *state, Value *out) {
    *out = (Value){.integer = ((const Best *)state)->limit};
    return true;
}

static bool intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    uint32_t width = contest_of(accumulator).width;
    return extract(accumulator, first, count, width, out) &&
           extract_each(accumulator, first, count, &type_integer, limit_of, out + width);
}

static bool finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    return extract(accumulator, first, count, 1, out);
}

static const AggregateOps least_ops = {sizeof(Best), add, merge, intermediate, finish},
                          greatest_ops = {sizeof(Best), add, merge, intermediate, finish};

static bool bind(Binding *binding, Aggregate *aggregate) {
    for (uint32_t i = 0; i + 1 < binding->count; i++)
        push_intermediate(aggregate, type_array(binding->arena, binding->arguments[i]));
    push_intermediate(aggregate, &type_integer);
    aggregate->heeds_order = binding->count > 2;
    return true;
}

const AggregateDef extreme_aggregates[] = {
    {"min(E:orderable, bigint) -> array(E)", &least_ops, bind},
    {"max(E:orderable, bigint) -> array(E)", &greatest_ops, bind},
    {"min_by(V, K:orderable, bigint) -> array(V)", &least_ops, bind},
    {"max_by(V, K:orderable, bigint) -> array(V)", &greatest_ops, bind},
    {0},
};
