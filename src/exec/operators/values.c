// exec/operators/values.c: the rows of a VALUES list, in order.
#include "exec/operator.h"
#include "expr/simplify.h"

typedef struct ValuesSlot {
    Slot slot;
    atomic_uint next_row;
} ValuesSlot;

static Step produce(Operator *op, const Page **out) {
    const Plan *plan = op->slot->plan;
    uint32_t first = atomic_fetch_add(&((ValuesSlot *)op->slot)->next_row, PAGE_ROWS);
    if (first >= plan->row_count)
        return STEP_DONE;
    Page *page = page_new(op->scratch, plan->outputs.count, MIN(PAGE_ROWS, plan->row_count - first));
    Value *values = ARENA_RAW(op->scratch, Value, page->row_count);
    FOR_EACH (column, plan->outputs) {
        for (uint32_t row = 0; row < page->row_count; row++) {
            const Expr *cell = plan->exprs.items[(size_t)(first + row) * page->column_count + column_at];
            TRY(expr_evaluate_constant(op->scratch, &task_options(op->slot->task)->session->environment, cell,
                                       &values[row], op->err));
        }
        Vector *vector = page->columns[column_at] =
            vector_from_values(op->scratch, column->type, values, page->row_count);
        // Kernels read past the end of a string, which a literal's memory may not allow.
        TRY(vector->layout != LAYOUT_STR ||
            strings_retain(op->scratch, vector->values, vector->count, op->err));
    }
    *out = page;
    return STEP_MORE;
}

void compile_values(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {.operator_bytes = sizeof(Operator), .produce = produce};
    compiler_add_slot(compiler, pipeline, plan, &ops, sizeof(ValuesSlot));
}
