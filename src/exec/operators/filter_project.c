// exec/operators/filter_project.c: filters and projections.
#include "exec/row_filter.h"

typedef struct FilterOperator {
    Operator op;
    RowFilter *filter;
} FilterOperator;

static bool open_filter(Operator *op) {
    ((FilterOperator *)op)->filter = row_filter_create(op, op->slot->plan->outputs, op->slot->plan->exprs);
    return true;
}

static Step filter(Operator *op, const Page *in, const Page **out) {
    TRY(*out = row_filter_apply(((FilterOperator *)op)->filter, in, NULL, op->scratch, op->err));
    return STEP_DONE;
}

void compile_filter(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(FilterOperator), .open = open_filter, .process = filter};
    compile_consumer(compiler, pipeline, plan_input(plan), plan, &ops, sizeof(Slot));
}

typedef struct ProjectSlot {
    Slot slot;
    ExprList inputs, exprs;
} ProjectSlot;

typedef struct ProjectOperator {
    Operator op;
    Evaluator *evaluator;
} ProjectOperator;

static bool open_project(Operator *op) {
    const ProjectSlot *slot = (const ProjectSlot *)op->slot;
    ((ProjectOperator *)op)->evaluator = operator_evaluator(op, slot->inputs, slot->exprs);
    return true;
}

static Step project(Operator *op, const Page *in, const Page **out) {
    TRY(*out = evaluator_run(((ProjectOperator *)op)->evaluator, in, op->scratch, op->err));
    return STEP_DONE;
}

void compile_project(Compiler *compiler, Pipeline *pipeline, const Plan *input, const Plan *plan,
                     ExprList exprs) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(ProjectOperator), .open = open_project, .process = project};
    ProjectSlot *slot = compile_consumer(compiler, pipeline, input, plan, &ops, sizeof *slot);
    slot->inputs = input->outputs;
    slot->exprs = exprs;
}
