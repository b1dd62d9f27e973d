// exec/operators/unnest.c: a row for each element of its input rows' arrays and maps.
#include "exec/operator.h"
#include "vector/nest.h"
#include "vector/nested.h"

enum { SHORT_LENGTH = 8 };

typedef struct UnnestOperator {
    Operator op;
    Evaluator *evaluator;
    uint32_t part_count; // an array has one part, and a map two
    Arena *arena;        // for the page at hand:
    ArrayView **parts;   // for each, one view a row; NULL between pages
    const Nest *nest;    // in their place, for a single array that is not packed
    uint32_t *lengths;   // of each row's longest
    uint32_t row, offset;
} UnnestOperator;

// The elements of some input rows that fill one page.
typedef struct Stretch {
    uint32_t first_row, row_count, first_offset, count;
    uint32_t *owners, *positions; // for each output row; positions count from zero
} Stretch;

static bool open_unnest(Operator *op) {
    UnnestOperator *self = (UnnestOperator *)op;
    const Plan *plan = op->slot->plan;
    self->evaluator = operator_evaluator(op, plan_input(plan)->outputs, plan->exprs);
    self->part_count = plan->added.count - plan->unnest.has_ordinality;
    self->arena = arena_child(op->arena);
    return true;
}

static bool begin_page(UnnestOperator *self, const Page *in) {
    Arena *arena = self->arena;
    arena_reset(arena);
    const Page *values = evaluator_run(self->evaluator, in, arena, self->op.err);
    TRY(values);
    for (uint32_t i = 0; i < in->column_count; i++)
        TRY(vector_load_parts(in->columns[i], self->op.err));
    self->parts = ARENA_RAW(arena, ArrayView *, self->part_count);
    self->lengths = ARENA_ARRAY(arena, uint32_t, in->row_count);
    self->row = self->offset = 0;
    self->nest = self->part_count == 1 && !self->op.slot->plan->unnest.is_outer
                     ? vector_nest(values->columns[0])
                     : NULL;
    if (self->nest) {
        for (uint32_t row = 0; row < in->row_count; row++)
            self->lengths[row] = self->nest->offsets[row + 1] - self->nest->offsets[row];
        return true;
    }
    TRY(page_load(values, self->op.err));
    for (uint32_t i = 0, part = 0; i < values->column_count; i++) {
        const Vector *value = vector_decode(arena, values->columns[i]);
        for (uint32_t side = 0; side < value->type->fields.count; side++)
            self->parts[part++] = vector_views(arena, value, side, NULL);
        for (uint32_t row = 0; row < in->row_count; row++)
            self->lengths[row] = MAX(self->lengths[row], self->parts[part - 1][row].count);
    }
    return true;
}

static Stretch next_stretch(UnnestOperator *self, uint32_t input_rows) {
    uint32_t *restrict owners = ARENA_RAW(self->op.scratch, uint32_t, PAGE_ROWS + SHORT_LENGTH);
    uint32_t *restrict positions = ARENA_RAW(self->op.scratch, uint32_t, PAGE_ROWS + SHORT_LENGTH);
    uint32_t least = self->op.slot->plan->unnest.is_outer, row = self->row, offset = self->offset, count = 0;
    for (; row < input_rows && count < PAGE_ROWS; row++) {
        uint32_t left = MAX(self->lengths[row], least) - offset, taken = MIN(left, PAGE_ROWS - count);
        size_t at = count;
        do { // whole blocks, since a branch on each short length would mispredict
            for (uint32_t i = 0; i < SHORT_LENGTH; i++) {
                owners[at + i] = row;
                positions[at + i] = offset + (uint32_t)(at - count) + i;
            }
        } while ((at += SHORT_LENGTH) < count + taken);
        count += taken;
        offset = taken < left ? offset + taken : 0;
    }
    Stretch stretch = {self->row, row - self->row, self->offset, count, owners, positions};
    self->row = row - (offset > 0);
    self->offset = offset;
    return stretch;
}

// Arrays that are shorter than their row's longest go on with nulls.
static Vector *elements_of(const UnnestOperator *self, const ArrayView *views, const Stretch *stretch) {
    Arena *scratch = self->op.scratch;
    ArrayView *slices = ARENA_RAW(scratch, ArrayView, stretch->row_count);
    for (uint32_t i = 0; i < stretch->row_count; i++) {
        ArrayView view = views[stretch->first_row + i];
        uint32_t first = i == 0 ? MIN(stretch->first_offset, view.count) : 0,
                 end =
                     i + 1 == stretch->row_count && self->offset ? MIN(self->offset, view.count) : view.count;
        slices[i] = array_slice(view, first, end - first);
    }
    Unpacked elements;
    TRY(arrays_unpack(scratch, views->type, slices, stretch->row_count, &elements, self->op.err));
    if (elements.values->count == stretch->count)
        return (Vector *)elements.values;
    Vector *padded = vector_new(scratch, views->type, views->type->layout, stretch->count);
    for (uint32_t i = 0, next = 0; i < stretch->count; i++)
        vector_set(scratch, padded, i,
                   stretch->positions[i] < views[stretch->owners[i]].count
                       ? vector_get(elements.values, next++)
                       : (Value){.is_null = true});
    return padded;
}

static Vector *ordinality_of(const UnnestOperator *self, const Stretch *stretch) {
    Vector *numbers = vector_new(self->op.scratch, &type_bigint, LAYOUT_I32, stretch->count);
    for (uint32_t i = 0; i < stretch->count; i++) {
        ((uint32_t *)numbers->values)[i] = stretch->positions[i] + 1;
        if (self->lengths[stretch->owners[i]] == 0)
            vector_set_null(self->op.scratch, numbers, i);
    }
    return numbers;
}

static Step unnest(Operator *op, const Page *in, const Page **out) {
    UnnestOperator *self = (UnnestOperator *)op;
    const Plan *plan = op->slot->plan;
    TRY(self->parts || begin_page(self, in));
    Stretch stretch = next_stretch(self, in->row_count);
    Page *page = page_new(op->scratch, plan->outputs.count, stretch.count);
    for (uint32_t i = 0; i < in->column_count; i++)
        page->columns[i] = (in->columns[i]->encoding == VECTOR_LAZY ? nest_gather : vector_select)(
            op->scratch, in->columns[i], (Rows){stretch.owners, stretch.count});
    for (uint32_t i = 0; i < self->part_count; i++)
        TRY(page->columns[in->column_count + i] =
                self->nest
                    ? nest_slice(op->scratch, self->nest->parts[0],
                                 self->nest->offsets[stretch.first_row] + stretch.first_offset, stretch.count)
                    : elements_of(self, self->parts[i], &stretch));
    if (plan->unnest.has_ordinality)
        page->columns[page->column_count - 1] = ordinality_of(self, &stretch);
    *out = page;
    if (self->row < in->row_count)
        return STEP_MORE;
    self->parts = NULL;
    return STEP_DONE;
}

void compile_unnest(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(UnnestOperator), .open = open_unnest, .process = unnest};
    compile_consumer(compiler, pipeline, plan_input(plan), plan, &ops, sizeof(Slot));
}
