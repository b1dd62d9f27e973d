// function/window/frames.c: any aggregate over any frames, through a tree of its intermediates.
// A node of the tree sums up FANOUT items of the level below, and the rows are level zero. A frame is a few
// items of each level, so it costs O(log n). All the frames of a page are groups of one accumulator, and take
// their items a level at a time: from the left end up the tree, and then down to the right end, which keeps
// their order.
#include "base/cancel.h"
#include "function/window/common.h"
#include "vector/row_buffer.h"
#include "vector/select.h"

enum { FANOUT_BITS = 3, FANOUT = 1 << FANOUT_BITS, MOST_LEVELS = 32 / FANOUT_BITS + 1 };

typedef struct Tree {
    const RowBuffer *levels[MOST_LEVELS]; // from one on; each is built when a frame first needs it
    // A frame that is a whole partition may span many pages:
    Span last_frame;
    RowBuffer *last_result;
} Tree;

// Items of one level on their way to groups.
typedef struct Feeder {
    WindowCall *call;
    Accumulator *accumulator;
    uint32_t level, count;
    uint32_t groups[PAGE_ROWS], items[PAGE_ROWS];
} Feeder;

Accumulator window_accumulator(const WindowCall *call, Arena *arena, uint32_t count) {
    return (Accumulator){call->function, arena_alloc(arena, count * call->function->ops->state_bytes),
                         count,          arena,
                         arena,          call->err,
                         call->lambdas};
}

const uint32_t *numbers_below(Arena *arena, uint32_t count) {
    uint32_t *numbers = ARENA_RAW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    return numbers;
}

static bool flush(Feeder *feeder) {
    const Aggregate *function = feeder->call->function;
    const RowBuffer *level = ((const Tree *)feeder->call->state)->levels[feeder->level];
    Arena *scratch = feeder->accumulator->scratch;
    Rows items = {feeder->items, feeder->count};
    if (items.count == 0)
        return true;
    TRY(cancel_check(feeder->call->err)); // each frame may merge states as large as itself
    feeder->count = 0;
    arena_reset(scratch);
    uint32_t width =
        level ? function->intermediate_count : function->argument_count - function->lambdas.count;
    const Vector **inputs = ARENA_RAW(scratch, const Vector *, width);
    for (uint32_t i = 0; i < width; i++)
        inputs[i] = vector_flatten(
            scratch, vector_gather(scratch, level ? &level->columns[i] : feeder->call->args[i], items));
    return (level ? function->ops->merge : function->ops->add)(feeder->accumulator, feeder->groups, inputs,
                                                               items.count);
}

static ALWAYS_INLINE bool feed(Feeder *feeder, uint32_t group, Span items) {
    const uint8_t *kept = feeder->level ? NULL : feeder->call->kept;
    for (uint32_t item = items.start; item < items.end; item++) {
        feeder->groups[feeder->count] = group;
        feeder->items[feeder->count] = item;
        feeder->count += !kept || kept[item];
        TRY(feeder->count < PAGE_ROWS || flush(feeder));
    }
    return true;
}

static Feeder *feeder_new(WindowCall *call, Arena *arena, uint32_t group_count) {
    Feeder *feeder = ARENA_RAW(arena, Feeder, 1);
    Accumulator accumulator = window_accumulator(call, arena, group_count);
    accumulator.scratch = arena_child(arena);
    feeder->call = call;
    feeder->accumulator = arena_copy(arena, &accumulator, sizeof accumulator);
    feeder->level = feeder->count = 0;
    return feeder;
}

static bool build_level(WindowCall *call, uint32_t level) {
    const Aggregate *function = call->function;
    RowBuffer *nodes = row_buffer_in(call->arena, (TypeList){(const Type **)function->intermediate_types,
                                                             function->intermediate_count, 0});
    Arena *arena = arena_child(call->scratch);
    for (uint32_t total = call->row_count >> level * FANOUT_BITS; nodes->row_count < total;) {
        uint32_t count = MIN(total - nodes->row_count, PAGE_ROWS / FANOUT);
        arena_reset(arena);
        Feeder *feeder = feeder_new(call, arena, count);
        feeder->level = level - 1;
        for (uint32_t i = 0, item = nodes->row_count * FANOUT; i < count; i++, item += FANOUT)
            TRY(feed(feeder, i, (Span){item, item + FANOUT}));
        Vector *columns[MAX_INTERMEDIATES];
        TRY(flush(feeder) && function->ops->intermediate(feeder->accumulator, 0, count, columns) &&
            row_buffer_append(nodes, (const Vector *const *)columns, rows_all(count), arena, call->err));
    }
    ((Tree *)call->state)->levels[level] = nodes;
    return true;
}

// Feeds `spans` of this level, and whatever lies above them.
static bool feed_spans(Feeder *feeder, uint32_t level, const Span *spans, uint32_t count) {
    WindowCall *call = feeder->call;
    TRY(level == 0 || ((Tree *)call->state)->levels[level] || build_level(call, level));
    bool climbs = !(call->starts_are_kept && call->ends_are_kept), goes_up = false;
    Span *above = ARENA_ARRAY(call->scratch, Span, count);
    feeder->level = level;
    for (uint32_t i = 0; i < count; i++) {
        Span span = spans[i];
        if (climbs && span.end - span.start >= 2 * FANOUT) {
            above[i] = (Span){(span.start + FANOUT - 1) / FANOUT, span.end / FANOUT};
            span.end = above[i].start * FANOUT;
            goes_up = true;
        }
        TRY(feed(feeder, i, span));
    }
    TRY(flush(feeder) && (!goes_up || feed_spans(feeder, level + 1, above, count)));
    feeder->level = level;
    for (uint32_t i = 0; goes_up && i < count; i++)
        TRY(above[i].end == 0 || feed(feeder, i, (Span){above[i].end * FANOUT, spans[i].end}));
    return flush(feeder);
}

static bool same_span(Span a, Span b) { return a.start == b.start && a.end == b.end; }

const Vector *aggregate_frames(WindowCall *call, const WindowPage *page) {
    Arena *scratch = call->scratch;
    Tree *tree = call->state ? call->state : (call->state = ARENA_NEW(call->arena, Tree));
    Span *frames = ARENA_RAW(scratch, Span, page->count);
    uint32_t *groups = ARENA_RAW(scratch, uint32_t, page->count), count = 0;
    for (uint32_t i = 0; i < page->count; i++) {
        if (i == 0 || !same_span(page->frames[i], frames[count - 1]))
            frames[count++] = page->frames[i];
        groups[i] = count - 1;
    }
    bool carried = tree->last_result && same_span(frames[0], tree->last_frame);
    Value first = carried ? vector_get(tree->last_result->columns, 0) : (Value){0};
    if (carried && count == 1)
        return vector_constant(scratch, call->function->result, first, page->count);
    tree->last_frame = frames[count - 1];
    Feeder *feeder = feeder_new(call, scratch, count - carried);
    Vector *fresh;
    TRY(feed_spans(feeder, 0, frames + carried, count - carried) &&
        call->function->ops->finish(feeder->accumulator, 0, count - carried, &fresh));
    RowBuffer *results = row_buffer_in(scratch, (TypeList){(const Type **)&call->function->result, 1, 0});
    const Vector *carry = carried ? tree->last_result->columns : NULL, *last = results->columns;
    TRY(!carry || row_buffer_append(results, &carry, rows_all(1), scratch, call->err));
    TRY(row_buffer_append(results, (const Vector *const *)&fresh, rows_all(count - carried), scratch,
                          call->err));
    tree->last_result = tree->last_result ? tree->last_result : row_buffer_in(call->arena, results->types);
    row_buffer_clear(tree->last_result);
    TRY(row_buffer_append(tree->last_result, &last, (Rows){&groups[page->count - 1], 1}, scratch, call->err));
    return vector_gather(scratch, results->columns, (Rows){groups, page->count});
}
