// function/sketches/centroids.c: growing, sorting and writing a list of weighted points.
#include "function/sketches/centroids.h"

#include "vector/sort.h"

#include <math.h>

static bool reallocate(Accumulator *accumulator, Centroids *list, size_t capacity, bool has_weights) {
    TRY(capacity <= INT32_MAX || fail_input(accumulator, "A sketch cannot hold more than 2 billion points"));
    double *means =
        arena_try_alloc(accumulator->heap, capacity * sizeof(double) << has_weights, accumulator->err);
    TRY(means);
    for (size_t i = 0; i < list->count; i++)
        means[i] = list->means[i];
    for (size_t i = 0; has_weights && i < list->count; i++)
        means[capacity + i] = centroid_weight(list, i);
    list->means = means;
    list->weights = has_weights ? means + capacity : NULL;
    list->capacity = (uint32_t)capacity;
    return true;
}

bool centroids_make_room(Accumulator *accumulator, Centroids *list, Thinning thinning, bool needs_weights) {
    size_t capacity = list->capacity;
    if (list->count == capacity) {
        TRY(capacity < thinning.most || centroids_join(accumulator, list, thinning.join));
        if (list->count >= capacity - capacity / 4)
            capacity = capacity < 32 ? MAX(2, 4 * capacity) : 2 * capacity;
    }
    return (capacity == list->capacity && (list->weights || !needs_weights)) ||
           reallocate(accumulator, list, capacity, list->weights || needs_weights);
}

static void reorder(double *numbers, const uint32_t *order, double *spare, size_t count) {
    for (size_t i = 0; i < count; i++)
        spare[i] = numbers[order[i]];
    memcpy(numbers, spare, count * sizeof *numbers);
}

bool centroids_sort(Accumulator *accumulator, Centroids *list) {
    uint32_t count = list->count, sorted = 1;
    if (count == 0)
        return true;
    while (sorted < count && list->means[sorted - 1] <= list->means[sorted])
        sorted++;
    if (sorted < count) {
        Vector means = {.type = &type_double, .layout = LAYOUT_F64, .count = count, .values = list->means};
        const uint32_t *order =
            vectors_sort(accumulator->scratch, &means, &(SortOrder){0}, 1, count, accumulator->err);
        double *spare = arena_try_alloc(accumulator->scratch, count * sizeof *spare, accumulator->err);
        TRY(order && spare);
        reorder(list->means, order, spare, count);
        if (list->weights)
            reorder(list->weights, order, spare, count);
    }
    list->least = list->has_joined ? fmin(list->least, list->means[0]) : list->means[0];
    list->greatest = list->has_joined ? fmax(list->greatest, list->means[count - 1]) : list->means[count - 1];
    return true;
}

bool centroids_join(Accumulator *accumulator, Centroids *list, JoinFn *join) {
    TRY(centroids_sort(accumulator, list) &&
        (list->weights || reallocate(accumulator, list, list->capacity, true)));
    list->has_joined = true;
    return join(accumulator, list);
}

bool centroids_merge(Accumulator *accumulator, Centroids *list, Thinning thinning, Text bytes) {
    size_t count = bytes.size / sizeof(double);
    bool is_weighted = count && bytes.data[0] == TAG_CENTROIDS;
    if (bytes.size % sizeof(double) != 1 ||
        (is_weighted ? count < 4 || count % 2 : !count || bytes.data[0] != TAG_POINTS))
        return fail_malformed(accumulator, type_tdigest.name);
    const char *means = bytes.data + 1;
    if (is_weighted) {
        double least = load_number(means), greatest = load_number(means + sizeof(double));
        list->least = list->has_joined ? fmin(list->least, least) : least;
        list->greatest = list->has_joined ? fmax(list->greatest, greatest) : greatest;
        list->has_joined = true;
        means += 2 * sizeof(double);
        count = count / 2 - 1;
    }
    for (size_t i = 0; i < count; i++)
        TRY(centroids_add(accumulator, list, thinning, load_number(means + i * sizeof(double)),
                          is_weighted ? load_number(means + (count + i) * sizeof(double)) : 1));
    return true;
}

bool centroids_bytes(Accumulator *accumulator, void *state, Value *out) {
    Centroids *list = state;
    size_t size_bytes = list->count * sizeof(double);
    if (!list->count)
        return true;
    if (!list->weights && !list->has_joined) {
        char *at = sketch_begin(accumulator, TAG_POINTS, size_bytes, out);
        return at && memcpy(at, list->means, size_bytes);
    }
    char *at = sketch_begin(accumulator, TAG_CENTROIDS, 2 * (sizeof(double) + size_bytes), out);
    TRY(at && centroids_sort(accumulator, list));
    at = mempcpy(store_number(store_number(at, list->least), list->greatest), list->means, size_bytes);
    for (size_t i = 0; i < list->count; i++)
        at = store_number(at, centroid_weight(list, i));
    return true;
}
