// connector/files/sink.c: gathers the rows of all threads by partition.
// A sink sorts a batch of its rows by partition. A partition that has many gets a *seat*, while there are
// any: its file stays open, its rows wait in a pile of their own, and whoever brings that to a row group
// encodes it. All other rows go to *buckets* by their partition's number, and to disk when memory is short.
// At the end the sinks take bucket after bucket and write its partitions one by one; one that does not fit in
// memory is first split into more. The rows of a sink that is alone keep their order within each partition.
#include "connector/files/filler.h"
#include "connector/files/pile.h"
#include "type/nested.h"
#include "vector/key_table.h"

enum {
    MOST_BATCH_BYTES = 32 << 20,
    SEAT_ROWS = 512,               // of one batch
    SEAT_BYTES = 4 << 20,          // of the group's memory, so that row groups are not small
    REMOTE_SEAT_BYTES = 8 << 20,   // what an upload may hold
    TEXT_GROUP_ROWS = 8192,        // for a format that has no row groups
    STREAMING_ROWS = 32768,        // without partitions, a sink that has as many writes its own row groups
    LEAST_BUCKET_BYTES = 16 << 10, // of one batch
    LEAST_BUCKETS = 16,
    MOST_BUCKETS = 256,
};
static const double high_pressure = 0.6;

typedef struct Partition {
    FileSeries files;
    Pile pile; // in memory; empty without a seat
    bool has_seat, is_in_bucket;
} Partition;

typedef struct Shared {
    FileSinkSpec spec;
    FileWriter *model;
    TypeList key_types;
    TypeList types;     // the file's columns, then the partition's number
    Arena *sink_arenas; // they hold parts of the piles, and so die after release_shared()
    size_t batch_bytes;
    uint32_t group_rows, most_seats, bucket_count;

    pthread_mutex_t lock; // over the rest, and the partitions but for their files, until all are sealed
    Arena *arena;
    KeyTable *keys; // numbers the partitions; NULL if there is just one
    LIST(Partition *) partitions, seated;
    Pile *buckets;
    size_t seated_bytes, bucket_bytes; // what the piles hold
    atomic_uint next_bucket;
} Shared;

// The rows of the partitions with the numbers first, first + step, and so on.
typedef struct Bucket {
    Pile pile;
    uint64_t first, step;
} Bucket;

// The rows of `waiting`, by their places.
typedef struct Sorted {
    uint32_t *rows, *ends, place_count;
} Sorted;

typedef struct Sink {
    PageSink sink;
    Shared *shared;
    const SinkPlace *place;
    Filler *filler;
    Arena *arena, *scratch, *batch; // the first lasts as long as the group
    KeyTable *keys;                 // of the batch; NULL without partitions
    RowBuffer *waiting;             // with the numbers of `keys`, until the batch is handed over
    bool is_streaming;

    // At the end:
    LIST(Bucket) todo; // the last is being read
    Bucket *parts;     // into which that is being split; or NULL
    Bucket written; // its rows are `sorted`, and its partitions from `next_place` on are still to be written
    Sorted sorted;
    uint32_t next_place;
    Pile taken; // from a partition, to be written
} Sink;

static uint32_t *waiting_numbers(const Sink *sink) {
    return sink->waiting->columns[sink->shared->spec.columns.count].values;
}

// A stable counting sort, by the place that `places` gives each row.
static bool sort_waiting(Sink *sink, const uint32_t *places, uint32_t place_count, Error *err) {
    uint32_t row_count = sink->waiting->row_count, start = 0, *rows, *next;
    TRY((rows = arena_try_alloc(sink->batch, row_count * sizeof *rows, err)) &&
        (next = arena_try_alloc(sink->batch, place_count * sizeof *next, err)));
    memset(next, 0, place_count * sizeof *next);
    for (uint32_t row = 0; row < row_count; row++)
        next[places[row]]++;
    for (uint32_t place = 0; place < place_count; place++) {
        start += next[place];
        next[place] = start - next[place];
    }
    for (uint32_t row = 0; row < row_count; row++)
        rows[next[places[row]]++] = row;
    sink->sorted = (Sorted){rows, next, place_count};
    return true;
}

static Rows rows_of_place(const Sink *sink, uint32_t place) {
    uint32_t start = place ? sink->sorted.ends[place - 1] : 0;
    return (Rows){sink->sorted.rows + start, sink->sorted.ends[place] - start};
}

static void forget_waiting(Sink *sink) {
    row_buffer_clear(sink->waiting);
    arena_reset(sink->batch);
    sink->sorted = (Sorted){0};
}

// Writes `count` of the rows that the sink has taken.
static bool write_taken(Sink *sink, Partition *partition, uint64_t count, Error *err) {
    while (count) {
        arena_reset(sink->scratch);
        const Page *page =
            pile_take(&sink->taken, count, sink->shared->types, sink->place, sink->scratch, err);
        TRY(page && filler_write(sink->filler, &partition->files, page, err));
        count -= page->row_count;
    }
    return true;
}

// Writes `rows` of those that wait.
static bool write_rows(Sink *sink, Partition *partition, Rows rows, Error *err) {
    for (uint32_t done = 0; done < rows.count; done += PAGE_ROWS) {
        arena_reset(sink->scratch);
        const Page *page = rows.index ? gather_page(sink->scratch, sink->waiting, rows, done)
                                      : row_buffer_page(sink->scratch, sink->waiting, done, PAGE_ROWS);
        TRY(filler_write(sink->filler, &partition->files, page, err));
    }
    return true;
}

static bool write_waiting(Sink *sink, Partition *partition, Error *err) {
    TRY(write_rows(sink, partition, rows_all(sink->waiting->row_count), err));
    forget_waiting(sink);
    return true;
}

// What the piles of the seats may hold together, and those of the buckets.
static size_t room_bytes(const Sink *sink) {
    size_t size_bytes = sink->place->group->count * sink->place->group->share_bytes;
    return budget_pressure(arena_budget(sink->arena), 0) > high_pressure ? size_bytes / 4 : size_bytes;
}

// Needs the lock.
static void take_pile(Sink *sink, Partition *partition) {
    sink->shared->seated_bytes -= partition->pile.held_bytes;
    pile_join(&sink->taken, &partition->pile);
}

// Writes the whole row groups that the rows and the partition's pile make, and leaves the rest there.
static bool add_to_seat(Sink *sink, Partition *partition, Rows rows, Error *err) {
    Shared *shared = sink->shared;
    pthread_mutex_lock(&shared->lock);
    uint64_t piled = partition->pile.row_count, total = piled + rows.count;
    uint64_t whole = total - total % shared->group_rows;
    if (whole)
        take_pile(sink, partition);
    pthread_mutex_unlock(&shared->lock);
    uint32_t written = (uint32_t)(MAX(whole, piled) - piled);
    TRY(!whole ||
        (write_taken(sink, partition, MIN(whole, piled), err) &&
         write_rows(sink, partition, (Rows){rows.index, written}, err) && filler_flush(sink->filler, err)));
    // Sinks that added to the pile at the same moment may have made it more than a row group.
    Pile *rest = &sink->taken;
    TRY(written == rows.count ||
        pile_keep(rest, sink->waiting, (Rows){rows.index + written, rows.count - written}, err));
    pthread_mutex_lock(&shared->lock);
    shared->seated_bytes += rest->held_bytes;
    pile_join(&partition->pile, rest);
    pthread_mutex_unlock(&shared->lock);
    return true;
}

// While the seats hold too much, writes the largest pile as a short row group.
static bool relieve_seats(Sink *sink, Error *err) {
    Shared *shared = sink->shared;
    for (size_t room = room_bytes(sink);;) {
        Partition *largest = NULL;
        pthread_mutex_lock(&shared->lock);
        for (uint32_t i = 0; shared->seated_bytes > room && i < shared->seated.count; i++)
            if (!largest || shared->seated.items[i]->pile.held_bytes > largest->pile.held_bytes)
                largest = shared->seated.items[i];
        if (largest)
            take_pile(sink, largest);
        pthread_mutex_unlock(&shared->lock);
        if (!largest)
            return true;
        TRY(write_taken(sink, largest, sink->taken.row_count, err) && filler_flush(sink->filler, err));
    }
}

static bool add_to_bucket(Sink *sink, Pile *bucket, Rows rows, Error *err) {
    Shared *shared = sink->shared;
    Pile more = {0};
    pthread_mutex_lock(&shared->lock);
    bool spills = sink->place->spill && shared->bucket_bytes > room_bytes(sink);
    pthread_mutex_unlock(&shared->lock);
    TRY(spills ? pile_spill(&more, sink->waiting, rows, sink->place, sink->arena, sink->scratch, err)
               : pile_keep(&more, sink->waiting, rows, err));
    pthread_mutex_lock(&shared->lock);
    shared->bucket_bytes += more.held_bytes;
    pile_join(bucket, &more);
    pthread_mutex_unlock(&shared->lock);
    return true;
}

// Floats are keyed by their bits, since a partition's value stands for the column, and -0 equals 0.
static const Type *key_type(const Type *type) {
    return !type_is_float(type) ? type : type->kind == TYPE_REAL ? &type_integer : &type_bigint;
}

static uint32_t *number_rows(Sink *sink, const Page *page, Error *err) {
    const FileSinkSpec *spec = &sink->shared->spec;
    if (!sink->keys)
        return ARENA_ARRAY(sink->scratch, uint32_t, page->row_count);
    const Vector **keys = ARENA_ARRAY(sink->scratch, const Vector *, spec->partition_types.count);
    FOR_EACH (type, spec->partition_types) {
        keys[type_at] = page->columns[spec->columns.count + type_at];
        if (type_is_float(type)) {
            Vector *bits = vector_alias(sink->scratch, vector_flatten(sink->scratch, keys[type_at]));
            bits->type = key_type(type);
            bits->layout = bits->type->layout;
            keys[type_at] = bits;
        }
    }
    return key_table_insert(sink->keys, keys, page->row_count, sink->scratch, err);
}

static void add_partition(Shared *shared) {
    uint32_t number = shared->partitions.count;
    Value *values =
        shared->keys ? ARENA_ARRAY(shared->arena, Value, shared->spec.partition_types.count) : NULL;
    FOR_EACH (type, shared->spec.partition_types) {
        Value key = vector_get(&shared->keys->keys->columns[type_at], number);
        values[type_at] = type_is_float(type) && !key.is_null
                              ? slot_load(type->layout, (const char *)&key.integer)
                              : value_copy(shared->arena, type, key);
    }
    Partition partition = {.files = {.lock = PTHREAD_MUTEX_INITIALIZER, .partition = values}};
    LIST_PUSH(shared->arena, &shared->partitions, arena_copy(shared->arena, &partition, sizeof partition));
}

// Where the rows of one of a batch's keys go.
typedef struct Route {
    uint32_t row_count, number, place; // the buckets are the first places, and the seats follow
} Route;
typedef LIST(Partition *) Seats;

// Needs the lock.
static bool choose_routes(Sink *sink, Route *routes, uint32_t count, Seats *seats, Error *err) {
    Shared *shared = sink->shared;
    for (uint32_t first = 0; sink->keys && first < count; first += PAGE_ROWS) {
        arena_reset(sink->scratch);
        const Page *keys = row_buffer_page(sink->scratch, sink->keys->keys, first, PAGE_ROWS);
        const uint32_t *numbers = key_table_insert(shared->keys, (const Vector *const *)keys->columns,
                                                   keys->row_count, sink->scratch, err);
        TRY(numbers);
        for (uint32_t i = 0; i < keys->row_count; i++)
            routes[first + i].number = numbers[i];
        while (shared->partitions.count < shared->keys->keys->row_count)
            add_partition(shared);
    }
    for (Route *route = routes; route < routes + count; route++) {
        Partition *partition = shared->partitions.items[route->number];
        bool would_overtake = partition->is_in_bucket && sink->place->group->count == 1;
        if (!partition->has_seat && route->row_count >= SEAT_ROWS &&
            shared->seated.count < shared->most_seats && !would_overtake) {
            partition->has_seat = true;
            LIST_PUSH(shared->arena, &shared->seated, partition);
        }
        route->place =
            partition->has_seat ? shared->bucket_count + seats->count : route->number % shared->bucket_count;
        if (partition->has_seat)
            LIST_PUSH(sink->batch, seats, partition);
        else
            partition->is_in_bucket = true;
    }
    return true;
}

static bool hand_over(Sink *sink, Error *err) {
    Shared *shared = sink->shared;
    uint32_t row_count = sink->waiting->row_count, key_count = sink->keys ? sink->keys->keys->row_count : 1;
    uint32_t *numbers = waiting_numbers(sink), *places;
    Route *routes;
    Seats seats = {0};
    TRY((routes = arena_try_alloc(sink->batch, key_count * sizeof *routes, err)) &&
        (places = arena_try_alloc(sink->batch, row_count * sizeof *places, err)));
    memset(routes, 0, key_count * sizeof *routes);
    for (uint32_t row = 0; row < row_count; row++)
        routes[numbers[row]].row_count++;
    pthread_mutex_lock(&shared->lock);
    bool ok = choose_routes(sink, routes, key_count, &seats, err);
    pthread_mutex_unlock(&shared->lock);
    TRY(ok);
    for (uint32_t row = 0; row < row_count; row++) {
        places[row] = routes[numbers[row]].place;
        numbers[row] = routes[numbers[row]].number;
    }
    sink->waiting->columns[shared->spec.columns.count].bounds = (Bounds){0, INT32_MAX};
    TRY(sort_waiting(sink, places, shared->bucket_count + seats.count, err));
    for (uint32_t place = 0; place < shared->bucket_count; place++) {
        Rows rows = rows_of_place(sink, place);
        TRY(!rows.count || add_to_bucket(sink, &shared->buckets[place], rows, err));
    }
    FOR_EACH (partition, seats)
        TRY(add_to_seat(sink, partition, rows_of_place(sink, shared->bucket_count + partition_at), err));
    forget_waiting(sink);
    if (sink->keys)
        key_table_clear(sink->keys);
    return relieve_seats(sink, err);
}

static bool append(PageSink *base, const Page *page, Error *err) {
    Sink *sink = (Sink *)base;
    const Shared *shared = sink->shared;
    uint32_t width = shared->spec.columns.count;
    if (!page->row_count)
        return true;
    arena_reset(sink->scratch);
    if (shared->spec.channels)
        page = page_pick(sink->scratch, page, shared->spec.channels, page->column_count);
    if (sink->is_streaming)
        return filler_write(sink->filler, &shared->partitions.items[0]->files, page, err);
    Page *numbered = page_new(sink->scratch, width + 1, page->row_count);
    Vector *numbers = vector_new(sink->scratch, &type_integer, LAYOUT_I32, page->row_count);
    memcpy(numbered->columns, page->columns, width * sizeof *page->columns);
    numbered->columns[width] = numbers;
    numbers->values = number_rows(sink, page, err);
    TRY(numbers->values && row_buffer_append_page(sink->waiting, numbered, sink->scratch, err));
    bool is_full = row_buffer_size_bytes(sink->waiting) >= shared->batch_bytes;
    if (sink->keys)
        return !is_full || hand_over(sink, err);
    sink->is_streaming = is_full || sink->waiting->row_count >= STREAMING_ROWS;
    return !sink->is_streaming || write_waiting(sink, shared->partitions.items[0], err);
}

static bool seal(PageSink *base, Error *err) {
    Sink *sink = (Sink *)base;
    return (!sink->waiting->row_count || hand_over(sink, err)) && filler_flush(sink->filler, err);
}

// Sorts the rows of a bucket by which of its partitions they have, modulo `place_count`.
static bool sort_bucket(Sink *sink, const Bucket *bucket, uint32_t place_count, Error *err) {
    const uint32_t *numbers = waiting_numbers(sink);
    uint32_t *places = arena_try_alloc(sink->batch, sink->waiting->row_count * sizeof *places, err);
    TRY(places);
    for (uint32_t row = 0; row < sink->waiting->row_count; row++)
        places[row] = (uint32_t)(numbers[row] / bucket->step) % place_count;
    return sort_waiting(sink, places, place_count, err);
}

static bool split_waiting(Sink *sink, const Bucket *bucket, Error *err) {
    uint32_t count = sink->shared->bucket_count;
    if (!sink->parts) {
        sink->parts = ARENA_ARRAY(sink->arena, Bucket, count);
        for (uint32_t i = 0; i < count; i++)
            sink->parts[i] =
                (Bucket){.first = bucket->first + i * bucket->step, .step = bucket->step * count};
    }
    TRY(sort_bucket(sink, bucket, count, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(pile_spill(&sink->parts[i].pile, sink->waiting, rows_of_place(sink, i), sink->place, sink->arena,
                       sink->scratch, err));
    forget_waiting(sink);
    return true;
}

static uint32_t partitions_in(const Shared *shared, const Bucket *bucket) {
    return (uint32_t)((shared->partitions.count + bucket->step - 1 - bucket->first) / bucket->step);
}

static bool read_bucket(Sink *sink, Bucket *bucket, Error *err) {
    const Shared *shared = sink->shared;
    arena_reset(sink->scratch);
    const Page *page = pile_take(&bucket->pile, PAGE_ROWS, shared->types, sink->place, sink->scratch, err);
    TRY(page);
    if (partitions_in(shared, bucket) == 1)
        return filler_write(sink->filler, &shared->partitions.items[bucket->first]->files, page, err);
    TRY(row_buffer_append_page(sink->waiting, page, sink->scratch, err));
    return row_buffer_size_bytes(sink->waiting) < sink->place->group->share_bytes / 2 ||
           !sink->place->spill || split_waiting(sink, bucket, err);
}

// The bucket has been read to its end.
static bool end_bucket(Sink *sink, Bucket bucket, Error *err) {
    if (!sink->parts) {
        sink->written = bucket;
        sink->next_place = 0;
        return sort_bucket(sink, &bucket, partitions_in(sink->shared, &bucket), err);
    }
    TRY(split_waiting(sink, &bucket, err));
    for (uint32_t i = 0; i < MIN(sink->shared->bucket_count, partitions_in(sink->shared, &bucket)); i++)
        LIST_PUSH(sink->arena, &sink->todo, sink->parts[i]);
    sink->parts = NULL;
    return true;
}

static bool write_next_partition(Sink *sink, Error *err) {
    uint32_t place = sink->next_place++;
    Partition *partition = sink->shared->partitions.items[sink->written.first + place * sink->written.step];
    pile_join(&sink->taken, &partition->pile);
    TRY(write_taken(sink, partition, sink->taken.row_count, err) &&
        write_rows(sink, partition, rows_of_place(sink, place), err) &&
        filler_close(sink->filler, &partition->files, err));
    if (sink->next_place == sink->sorted.place_count)
        forget_waiting(sink);
    return true;
}

static bool work(PageSink *base, bool *is_done, Error *err) {
    Sink *sink = (Sink *)base;
    Shared *shared = sink->shared;
    *is_done = false;
    if (sink->sorted.place_count)
        return write_next_partition(sink, err);
    if (sink->todo.count) {
        Bucket *bucket = &sink->todo.items[sink->todo.count - 1];
        return bucket->pile.first ? read_bucket(sink, bucket, err)
                                  : end_bucket(sink, sink->todo.items[--sink->todo.count], err);
    }
    Bucket bucket = {.first = shared->next_bucket++, .step = shared->bucket_count};
    if ((*is_done = bucket.first >= MIN(shared->bucket_count, shared->partitions.count)))
        return true;
    pile_join(&bucket.pile, &shared->buckets[bucket.first]);
    LIST_PUSH(sink->arena, &sink->todo, bucket);
    return true;
}

static bool finish(PageSink *base, Error *err) {
    return filler_finish(((Sink *)base)->filler, &base->fragment, err);
}

bool file_sink_end(PageSink *sink, Error *err) {
    TRY(seal(sink, err));
    for (bool is_done = false; !is_done;)
        TRY(work(sink, &is_done, err));
    return finish(sink, err);
}

static void release_shared(void *object) {
    Shared *shared = object;
    FOR_EACH (partition, shared->partitions) {
        pile_discard(&partition->pile);
        file_series_discard(&partition->files);
    }
    for (uint32_t i = 0; i < shared->bucket_count; i++)
        pile_discard(&shared->buckets[i]);
}

// It runs before the group's arena dies, and with it what the piles have there.
static void release_sink(void *object) {
    Sink *sink = object;
    pile_discard(&sink->taken);
    FOR_EACH (bucket, sink->todo)
        pile_discard(&bucket.pile);
}

static Shared *shared_new(const FileSinkSpec *spec, const SinkGroup *group, Error *err) {
    Arena *arena = arena_child(group->arena);
    Shared *shared = ARENA_NEW(arena, Shared);
    size_t batch_bytes = MIN(group->share_bytes / 2, MOST_BATCH_BYTES);
    size_t seats = group->count * group->share_bytes / (spec->is_remote ? REMOTE_SEAT_BYTES : SEAT_BYTES);
    *shared = (Shared){.spec = *spec,
                       .model = spec->format->writer_new(NULL, spec->columns, spec->options, arena, err),
                       .batch_bytes = batch_bytes,
                       .most_seats = (uint32_t)MIN(seats + 2, MAX(descriptor_limit() / 8, 1)),
                       .bucket_count =
                           (uint32_t)MIN(MAX(batch_bytes / LEAST_BUCKET_BYTES, LEAST_BUCKETS), MOST_BUCKETS),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .arena = arena};
    TRY(shared->model);
    shared->group_rows = shared->model->group_rows ? shared->model->group_rows : TEXT_GROUP_ROWS;
    shared->buckets = ARENA_ARRAY(arena, Pile, shared->bucket_count);
    FOR_EACH (column, spec->columns)
        LIST_PUSH(arena, &shared->types, column.type);
    LIST_PUSH(arena, &shared->types, &type_integer);
    FOR_EACH (type, spec->partition_types)
        LIST_PUSH(arena, &shared->key_types, key_type(type));
    if (spec->partition_types.count)
        shared->keys = key_table_create(arena, shared->key_types);
    else
        add_partition(shared);
    shared->sink_arenas = arena_child(arena);
    arena_defer(arena, release_shared, shared);
    return shared;
}

PageSink *file_sink_open(const FileSinkSpec *spec, FileListener *listener, const SinkPlace *place,
                         Arena *arena, Error *err) {
    SinkGroup *group = place->group;
    TRY(group->shared || (group->shared = shared_new(spec, group, err)));
    Shared *shared = group->shared;
    Sink *sink = ARENA_NEW(arena, Sink);
    *sink = (Sink){.sink = {.append = append, .seal = seal, .work = work, .finish = finish},
                   .shared = shared,
                   .place = place,
                   .filler = filler_new(&shared->spec, shared->model, listener, group, arena, err),
                   .arena = arena_child(shared->sink_arenas),
                   .scratch = arena_child(arena),
                   .batch = arena_child(arena),
                   .keys = shared->keys ? key_table_create(arena, shared->key_types) : NULL,
                   .waiting = row_buffer_in(arena, shared->types),
                   .is_streaming = !shared->keys && group->count == 1};
    arena_defer(arena, release_sink, sink);
    return sink->filler ? &sink->sink : NULL;
}
