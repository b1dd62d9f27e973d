// function/collections/sets.c: arrays as sets and bags of elements that are not distinct from each other.
#include "function/collections/ordering.h"
#include "function/collections/workspace.h"
#include "function/collections/writing.h"
#include "type/value_key.h"

// An array's distinct elements. The positions are the workspace's first block, the counts its second.
typedef struct Tally {
    ValueSet *set;
    uint32_t *positions, *counts; // by number: where each first occurs, and how often
} Tally;

static bool tally_of(Call *call, const ArrayView *array, Tally *out) {
    Tally tally = {workspace_set(call, 0, array->type), WORKSPACE_ARRAY(call, 0, uint32_t, array->count),
                   WORKSPACE_ARRAY(call, 1, uint32_t, array->count)};
    const uint32_t *numbers = set_add_all(call, tally.set, array);
    TRY(tally.positions && tally.counts && numbers);
    memset(tally.counts, 0, tally.set->count * sizeof *tally.counts);
    for (uint32_t i = array->count; i-- > 0;) {
        tally.positions[numbers[i]] = i;
        tally.counts[numbers[i]]++;
    }
    *out = tally;
    return true;
}

static bool array_distinct(Call *call, StrWriter *out, ArrayView array) {
    Tally tally;
    return tally_of(call, &array, &tally) && write_chosen(out, &array, tally.positions, tally.set->count);
}
SCALAR_LOOP_1(array_distinct, text, array)

static bool has_duplicates(Call *call, bool *out, ArrayView array) {
    ValueSet *set = workspace_set(call, 0, array.type);
    TRY(set_add_all(call, set, &array));
    *out = set->count < array.count;
    return true;
}
SCALAR_LOOP_1(has_duplicates, flag, array)

// A null comes first, as in Presto.
static bool duplicates(Call *call, ArrayWriter *out, ArrayView array) {
    Tally tally;
    TRY(tally_of(call, &array, &tally));
    for (int nulls = 1; nulls >= 0; nulls--)
        for (uint32_t i = 0; i < tally.set->count; i++)
            TRY(tally.counts[i] == 1 || tally.set->items[i].is_null != nulls ||
                array_add(out, tally.set->items[i]));
    return true;
}
SCALAR_LOOP_1(duplicates, array, array)

static bool histogram(Call *call, MapWriter *out, ArrayView array) {
    Tally tally;
    TRY(tally_of(call, &array, &tally));
    for (uint32_t i = 0; i < tally.set->count; i++)
        TRY(tally.set->items[i].is_null ||
            map_add(out, tally.set->items[i], (Value){.integer = tally.counts[i]}));
    return true;
}
SCALAR_LOOP_1(histogram, map, array)

static bool least_frequent(Call *call, StrWriter *out, ArrayView array, int64_t most) {
    Tally tally;
    TRY(check_top_count(call, most) && tally_of(call, &array, &tally));
    for (uint32_t i = tally.set->count; i-- > 0;) // from by number to by position, which is never less
        tally.counts[tally.positions[i]] = tally.counts[i];
    uint32_t count = tally.set->count - (array.nulls != NULL);
    if (count == 0)
        return return_null(call);
    ArrayView counts = {&type_integer, array.count, (const char *)tally.counts};
    return sort_positions(call, &array, tally.positions, tally.set->count, false) // a null goes last
           && sort_positions(call, &counts, tally.positions, count, false) &&
           write_chosen(out, &array, tally.positions, (uint32_t)MIN(most, count));
}
SCALAR_LOOP(least_frequent, text, 1, READ(array, 0),
            call->function->argument_count == 2 ? read_i64(reader_of(args[1]), row) : 1)

static bool array_union(Call *call, ArrayWriter *out, ArrayView left, ArrayView right) {
    ValueSet *set = workspace_set(call, 0, left.type);
    TRY(set_add_all(call, set, &left) && set_add_all(call, set, &right) &&
        array_writer_grow(out, set->count));
    while (out->count < set->count) {
        out->items[out->count] = set->items[out->count];
        out->count++;
    }
    return true;
}
SCALAR_LOOP_2(array_union, array, array, array)

static bool array_except(Call *call, StrWriter *out, ArrayView left, ArrayView right) {
    Tally tally;
    ValueSet *unwanted = argument_set(call, 1, &right);
    TRY(unwanted && tally_of(call, &left, &tally));
    const uint32_t *found = set_find_all(call, unwanted, &left);
    TRY(found);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < tally.set->count; i++) {
        tally.positions[kept] = tally.positions[i];
        kept += found[tally.positions[i]] == VALUE_ABSENT;
    }
    return write_chosen(out, &left, tally.positions, kept);
}
SCALAR_LOOP_2(array_except, text, array, array)
INDEXED(array_except, 1)

// Takes time by the shorter array alone.
static bool intersect_with_index(Call *call, StrWriter *out, SharedIndex *index, const ArrayView *longer,
                                 const ArrayView *shorter) {
    Tally tally;
    TRY(tally_of(call, shorter, &tally));
    uint32_t count = 0, *found = tally.counts;
    for (uint32_t i = 0; i < tally.set->count; i++) {
        uint32_t number = value_set_find(&index->set, &tally.set->items[i]);
        tally.positions[count] = count;
        if (number != VALUE_ABSENT)
            found[count++] = index->positions[number];
    }
    TRY(sort_positions(call, &(ArrayView){&type_integer, count, (const char *)found}, tally.positions, count,
                       false));
    for (uint32_t i = 0; i < count; i++)
        tally.positions[i] = found[tally.positions[i]];
    return write_chosen(out, longer, tally.positions, count);
}

// In the order of the longer array, as in Trino.
static bool array_intersect(Call *call, StrWriter *out, ArrayView left, ArrayView right) {
    bool right_leads = right.count > left.count;
    const ArrayView *longer = right_leads ? &right : &left, *shorter = right_leads ? &left : &right;
    SharedIndex *index = shared_index(call, right_leads);
    if (index)
        return intersect_with_index(call, out, index, longer, shorter);
    Tally tally;
    TRY(tally_of(call, shorter, &tally));
    const uint32_t *numbers = set_find_all(call, tally.set, longer);
    TRY(numbers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < longer->count; i++) {
        if (numbers[i] != VALUE_ABSENT && tally.counts[numbers[i]]) {
            tally.counts[numbers[i]] = 0;
            tally.positions[count++] = i;
        }
    }
    return write_chosen(out, longer, tally.positions, count);
}
SCALAR_LOOP_2(array_intersect, text, array, array)
INDEXED_EITHER(array_intersect)

static bool intersect_all(Call *call, StrWriter *out, ArrayView arrays) {
    if (arrays.nulls)
        return return_null(call);
    const Type *type = result_field(call, 0);
    ArrayView first = array_view(type, arrays.count ? array_text(&arrays, 0) : text_of(""));
    Tally tally;
    TRY(tally_of(call, &first, &tally));
    memset(tally.counts, 0,
           tally.set->count * sizeof *tally.counts); // now: the last array to have it, with all before
    for (uint32_t i = 1; i < arrays.count; i++) {
        ArrayView array = array_view(type, array_text(&arrays, i));
        const uint32_t *numbers = set_find_all(call, tally.set, &array);
        TRY(numbers);
        for (uint32_t at = 0; at < array.count; at++)
            if (numbers[at] != VALUE_ABSENT && tally.counts[numbers[at]] == i - 1)
                tally.counts[numbers[at]] = i;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < tally.set->count; i++)
        if (tally.counts[i] == arrays.count - 1)
            tally.positions[kept++] = tally.positions[i];
    return write_chosen(out, &first, tally.positions, kept);
}
SCALAR_LOOP_1(intersect_all, text, array)

static bool has_open_elements(const ArrayView *array) {
    for (uint32_t i = 0; type_is_nested(array->type) && i < array->count; i++)
        if (!array_is_null(array, i) && value_is_indeterminate(array->type, array_get(array, i)))
            return true;
    return false;
}

// Sorts and merges, so that a null inside an element is an error just when it matters.
static bool overlap_in_order(Call *call, bool *out, const ArrayView *left, const ArrayView *right) {
    uint32_t *a = workspace_positions(call, left->count),
             *b = WORKSPACE_ARRAY(call, 1, uint32_t, right->count);
    TRY(a && b);
    for (uint32_t i = 0; i < right->count; i++)
        b[i] = i;
    TRY(sort_positions(call, left, a, left->count, false) &&
        sort_positions(call, right, b, right->count, false));
    int order = 1;
    for (uint32_t i = 0, j = 0; order && i < left->count && j < right->count; i += order<0, j += order> 0) {
        Value first = array_get(left, a[i]), second = array_get(right, b[j]);
        if (first.is_null || second.is_null)
            break;
        TRY(order_strictly(call, left->type, first, second, false, &order));
    }
    *out = order == 0;
    return true;
}

static bool arrays_overlap(Call *call, bool *out, ArrayView left, ArrayView right) {
    *out = false;
    if (left.count == 0 || right.count == 0)
        return true;
    uint32_t kept = shared_index(call, 1) || (!shared_index(call, 0) && right.count < left.count);
    const ArrayView *members = kept ? &right : &left, *probes = kept ? &left : &right;
    const SharedIndex *index = shared_index(call, kept);
    if ((index ? index->has_open_elements : has_open_elements(members)) || has_open_elements(probes)) {
        TRY(overlap_in_order(call, out, &left, &right));
    } else {
        ValueSet *set = argument_set(call, kept, members);
        const uint32_t *numbers = set ? set_find_all(call, set, probes) : NULL;
        TRY(numbers);
        for (uint32_t i = 0; i < probes->count; i++)
            *out |= numbers[i] != VALUE_ABSENT && !array_is_null(probes, i);
    }
    return *out || !(left.nulls || right.nulls) || return_null(call);
}
SCALAR_LOOP_2(arrays_overlap, flag, array, array)
INDEXED_EITHER(arrays_overlap)

static uint32_t extend_match(const uint32_t *numbers, const uint32_t *borders, uint32_t matched,
                             uint32_t next) {
    while (matched && numbers[matched] != next)
        matched = borders[matched - 1];
    return matched + (numbers[matched] == next);
}

// Knuth, Morris and Pratt's search, over the numbers that the run's elements have in a set.
static bool contains_sequence(Call *call, bool *out, ArrayView array, ArrayView run) {
    *out = false;
    if (run.count > array.count)
        return true;
    ValueSet *set = workspace_set(call, 0, run.type);
    uint32_t *wanted = WORKSPACE_ARRAY(call, 0, uint32_t, 2 * (size_t)run.count), matched = 0;
    TRY(wanted && value_set_add_array(set, &run, wanted, call->err));
    uint32_t *borders = wanted + run.count;
    for (uint32_t i = 0; i < run.count; i++)
        borders[i] = matched = i ? extend_match(wanted, borders, matched, wanted[i]) : 0;
    const uint32_t *numbers = set_find_all(call, set, &array);
    TRY(numbers);
    matched = 0;
    for (uint32_t i = 0; i < array.count && matched < run.count; i++)
        matched = extend_match(wanted, borders, matched, numbers[i]);
    *out = matched == run.count;
    return true;
}
SCALAR_LOOP_2(contains_sequence, flag, array, array)

const ScalarDef set_functions[] = {
    {"array_distinct(array(E:comparable)) -> array(E)", array_distinct_loop,
     .about = "Each element once, in the order of first occurrence."},
    {"array_union(array(E:comparable), array(E)) -> array(E)", array_union_loop,
     .about = "The elements of either array, each once."},
    {"array_intersect(array(E:comparable), array(E)) -> array(E)", array_intersect_indexed,
     .about = "The elements of both arrays, or of all the arrays in an array, each once."},
    {"array_intersect(array(array(E:comparable))) -> array(E)", intersect_all_loop},
    {"array_except(array(E:comparable), array(E)) -> array(E)", array_except_indexed,
     .about = "The elements of the first array that the second lacks, each once."},
    {"arrays_overlap(array(E:orderable), array(E)) -> boolean", arrays_overlap_indexed, 0, bind_ordering,
     "Whether two arrays share an element; null if they share none, but one holds a null."},
    {"contains_sequence(array(T:comparable), array(T)) -> boolean", contains_sequence_loop,
     .about = "Whether the second array's elements occur in the first, in order and side by side."},
    {"array_histogram(array(T:comparable)) -> map(T, bigint)", histogram_loop,
     .about = "How often each element occurs, nulls aside."},
    {"array_frequency(array(T:comparable)) -> map(T, integer)", histogram_loop,
     .about = "As array_histogram, with integer counts."},
    {"array_duplicates(array(T:comparable)) -> array(T)", duplicates_loop,
     .about = "The elements that occur more than once."},
    {"array_has_duplicates(array(T:comparable)) -> boolean", has_duplicates_loop,
     .about = "Whether any element, or null, occurs more than once."},
    {"array_least_frequent(array(T:orderable)) -> array(T)", least_frequent_loop, 0, bind_ordering,
     "The rarest element, or the n rarest, nulls aside; of equally rare ones, the lesser comes first."},
    {"array_least_frequent(array(T:orderable), bigint) -> array(T)", least_frequent_loop, CAN_FAIL},
    {0},
};
