// function/window/functions.c: the functions that rank rows, or read another row's value.
#include "function/registry.h"
#include "function/window/common.h"

const Vector *window_evaluate(WindowCall *call, const WindowPage *page) {
    TRY(arena_check_growth(call->scratch, call->err)); // a node may have thousands of calls
    WindowFn *function = call->function->window ? call->function->window : sliding_function(call);
    return (function ? function : aggregate_frames)(call, page);
}

Vector *gather_or_null(Arena *arena, const Vector *values, uint32_t *rows, uint32_t count) {
    uint8_t *nulls = arena_alloc_raw(arena, count), any_null = 0;
    for (uint32_t i = 0; i < count; i++) {
        nulls[i] = rows[i] == NO_ROW || vector_is_null(values, rows[i]);
        rows[i] = rows[i] == NO_ROW ? 0 : rows[i];
        any_null |= nulls[i];
    }
    Vector *result = (Vector *)vector_flatten(arena, vector_gather(arena, values, (Rows){rows, count}));
    result->nulls = any_null ? nulls : NULL;
    return result;
}

// Defines a function whose value for row `i` of the page is `formula`, of a C type that suits `layout`.
#define RANKING(name, T, layout, formula)                                                     \
    static const Vector *name(WindowCall *call, const WindowPage *page) {                     \
        Vector *out = vector_new(call->scratch, call->function->result, layout, page->count); \
        for (uint32_t i = 0; i < page->count; i++)                                            \
            ((T *)out->values)[i] = (T)formula(page, i);                                      \
        return out;                                                                           \
    }

static inline uint32_t rows_in(Span span) { return span.end - span.start; }
static inline uint32_t position_of(const WindowPage *page, uint32_t i) {
    return page->first + i - page->partitions[i].start + 1;
}
static inline uint32_t rank_of(const WindowPage *page, uint32_t i) {
    return page->peers[i].start - page->partitions[i].start + 1;
}
static inline uint32_t dense_rank_of(const WindowPage *page, uint32_t i) { return page->peer_numbers[i] + 1; }
static inline double percent_rank_of(const WindowPage *page, uint32_t i) {
    return (rank_of(page, i) - 1.0) / MAX(rows_in(page->partitions[i]) - 1, 1);
}
static inline double share_up_to(const WindowPage *page, uint32_t i) {
    return (double)(page->peers[i].end - page->partitions[i].start) / rows_in(page->partitions[i]);
}
RANKING(row_number, int32_t, LAYOUT_I32, position_of)
RANKING(rank, int32_t, LAYOUT_I32, rank_of)
RANKING(dense_rank, int32_t, LAYOUT_I32, dense_rank_of)
RANKING(percent_rank, double, LAYOUT_F64, percent_rank_of)
RANKING(cume_dist, double, LAYOUT_F64, share_up_to)

// False if it is null.
static ALWAYS_INLINE bool integer_argument(const WindowCall *call, uint32_t index, uint32_t row,
                                           int64_t *out) {
    const Vector *arg = call->args[index];
    *out = load_i64(arg->layout, arg->values, vector_slot(arg, row));
    return !vector_is_null(arg, row);
}

// The first buckets take one row more than the others.
static const Vector *ntile(WindowCall *call, const WindowPage *page) {
    Vector *out = vector_new(call->scratch, &type_bigint, LAYOUT_I32, page->count);
    for (uint32_t i = 0; i < page->count; i++) {
        int64_t wanted;
        if (!integer_argument(call, 0, page->first + i, &wanted)) {
            vector_set_null(call->scratch, out, i);
            continue;
        }
        if (wanted <= 0)
            return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT, "Buckets must be at least 1");
        uint32_t rows = rows_in(page->partitions[i]), buckets = (uint32_t)MIN(wanted, rows),
                 size = rows / buckets, larger = rows % buckets, at = position_of(page, i) - 1;
        ((uint32_t *)out->values)[i] =
            1 + (at < larger * (size + 1) ? at / (size + 1) : (at - larger) / size);
    }
    return out;
}

// Numbers the rows that count: under IGNORE NULLS, those with a value. The arrays are NULL if all do.
typedef struct Counted {
    uint32_t *before; // for each row, and one more
    uint32_t *rows;
} Counted;

static const Counted *counted_rows(WindowCall *call) {
    if (call->state)
        return call->state;
    Counted *counted = call->state = ARENA_NEW(call->arena, Counted);
    if (!call->ignores_nulls || !call->args[0]->nulls)
        return counted;
    TRY(counted->before =
            arena_try_alloc(call->arena, 2 * (call->row_count + 1ull) * sizeof(uint32_t), call->err));
    counted->rows = counted->before + call->row_count + 1;
    uint32_t count = 0;
    for (uint32_t row = 0; row < call->row_count; row++) {
        counted->before[row] = count;
        counted->rows[count] = row;
        count += !vector_is_null(call->args[0], row);
    }
    counted->before[call->row_count] = count;
    return counted;
}

// The nth row that counts, from 1, from the span's start or back from its end.
static ALWAYS_INLINE uint32_t nth_row(const Counted *counted, Span span, int64_t n, bool backwards) {
    if (counted->before)
        span = (Span){counted->before[span.start], counted->before[span.end]};
    if (n > rows_in(span))
        return NO_ROW;
    uint32_t number = backwards ? span.end - (uint32_t)n : span.start + (uint32_t)n - 1;
    return counted->before ? counted->rows[number] : number;
}

static const Vector *value_in_frame(WindowCall *call, const WindowPage *page, bool backwards) {
    const Counted *counted = counted_rows(call);
    TRY(counted);
    uint32_t *rows = ARENA_RAW(call->scratch, uint32_t, page->count);
    for (uint32_t i = 0; i < page->count; i++) {
        int64_t n = 1;
        bool known = call->function->argument_count == 1 || integer_argument(call, 1, page->first + i, &n);
        if (known && n < 1 && rows_in(page->frames[i]))
            return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT, "Offset must be at least 1");
        rows[i] = known && n > 0 ? nth_row(counted, page->frames[i], n, backwards) : NO_ROW;
    }
    return gather_or_null(call->scratch, call->args[0], rows, page->count);
}

static const Vector *nth_value(WindowCall *call, const WindowPage *page) {
    return value_in_frame(call, page, false);
}
static const Vector *last_value(WindowCall *call, const WindowPage *page) {
    return value_in_frame(call, page, true);
}

static const Vector *with_defaults(WindowCall *call, const WindowPage *page, uint32_t *rows) {
    Arena *scratch = call->scratch;
    Value *values = ARENA_RAW(scratch, Value, page->count);
    for (uint32_t i = 0; i < page->count; i++)
        values[i] = rows[i] == NO_ROW ? vector_get(call->args[2], page->first + i)
                                      : vector_get(call->args[0], rows[i]);
    return vector_from_values(scratch, call->function->result, values, page->count);
}

static const Vector *neighbour(WindowCall *call, const WindowPage *page, bool backwards) {
    const Counted *counted = counted_rows(call);
    TRY(counted);
    uint32_t *rows = ARENA_RAW(call->scratch, uint32_t, page->count), arity = call->function->argument_count;
    for (uint32_t i = 0, row = page->first; i < page->count; i++, row++) {
        int64_t offset = 1;
        bool known = arity == 1 || integer_argument(call, 1, row, &offset);
        if (!known || offset < 0)
            return fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                             known ? "Offset must be at least 0" : "Offset must not be null");
        Span side =
            backwards ? (Span){page->partitions[i].start, row} : (Span){row + 1, page->partitions[i].end};
        rows[i] = offset ? nth_row(counted, side, offset, backwards) : row;
    }
    return arity == 3 ? with_defaults(call, page, rows)
                      : gather_or_null(call->scratch, call->args[0], rows, page->count);
}

static const Vector *lag(WindowCall *call, const WindowPage *page) { return neighbour(call, page, true); }
static const Vector *lead(WindowCall *call, const WindowPage *page) { return neighbour(call, page, false); }

WindowBasis window_basis(const Aggregate *function) {
    WindowFn *own = function->window;
    return own == row_number || own == ntile || own == lag || own == lead                ? BASIS_POSITIONS
           : own == rank || own == dense_rank || own == percent_rank || own == cume_dist ? BASIS_PEERS
                                                                                         : BASIS_FRAMES;
}

const AggregateDef window_functions[] = {
    {"row_number() -> bigint", .about = "The row's place in its partition, from 1.", .window = row_number},
    {"rank() -> bigint", .about = "One more than the number of rows before the row and its peers.",
     .window = rank},
    {"dense_rank() -> bigint", .about = "The rank, with no gaps after ties.", .window = dense_rank},
    {"percent_rank() -> double", .about = "(rank - 1) / (rows in the partition - 1).",
     .window = percent_rank},
    {"cume_dist() -> double", .about = "The share of the partition's rows up to the row's last peer.",
     .window = cume_dist},
    {"ntile(bigint) -> bigint",
     .about = "The row's bucket, when the partition is cut into this many of even size.", .window = ntile},
    {"first_value(T) -> T", .about = "The value in the frame's first row.", .window = nth_value},
    {"last_value(T) -> T", .about = "The value in the frame's last row.", .window = last_value},
    {"nth_value(T, bigint) -> T", .about = "The value in the frame's nth row, from 1.", .window = nth_value},
    {"lag(T) -> T",
     .about = "The value a number of rows earlier in the partition (1 unless given), or else the default.",
     .window = lag},
    {"lag(T, bigint) -> T", .window = lag},
    {"lag(T, bigint, T) -> T", .window = lag},
    {"lead(T) -> T",
     .about = "The value a number of rows later in the partition (1 unless given), or else the default.",
     .window = lead},
    {"lead(T, bigint) -> T", .window = lead},
    {"lead(T, bigint, T) -> T", .window = lead},
    {0},
};
