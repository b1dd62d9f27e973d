// exec/compile.c: from a plan to pipelines.
#include "exec/kept_rows.h"
#include "exec/task_state.h"

struct Compiler {
    Task *task;
    Arena *arena;
    Pipelines *pipelines;
    Map shared_sinks, join_filters; // by id
    LIST(JoinFilterCell *) cells;
    // For a round:
    Round *round;
    const Map *prepared; // by node
    const KeptRows *last_rows;
};

Arena *compiler_arena(const Compiler *compiler) { return compiler->arena; }

Slot *compiler_prepared(const Compiler *compiler, const Plan *plan) {
    return compiler->prepared ? map_get(compiler->prepared, (uintptr_t)plan) : NULL;
}

static void add_dependency(Compiler *compiler, Pipeline *reader, Pipeline *producer) {
    LIST_PUSH(compiler->arena, &reader->dependencies, producer);
    LIST_PUSH(compiler->arena, &producer->dependents, reader);
    reader->awaited++;
    producer->readers++;
}

Pipeline *compiler_add_pipeline(Compiler *compiler, Pipeline *reader) {
    Pipeline *pipeline = ARENA_NEW(compiler->arena, Pipeline);
    pipeline->round = compiler->round;
    LIST_PUSH(compiler->arena, compiler->pipelines, pipeline);
    if (reader)
        add_dependency(compiler, reader, pipeline);
    return pipeline;
}

Pipeline *compiler_add_helper(Compiler *compiler, Pipeline *helped, Pipeline *producer) {
    Pipeline *helper = compiler_add_pipeline(compiler, NULL);
    add_dependency(compiler, helper, producer);
    helper->is_parallel = helper->may_wait = helped->is_helped = true;
    return helper;
}

void *compiler_add_slot(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const OperatorOps *ops,
                        size_t size_bytes) {
    Task *task = compiler->task;
    Slot *slot = arena_alloc(compiler->arena, size_bytes);
    *slot = (Slot){.ops = ops,
                   .task = task,
                   .pipeline = pipeline,
                   .plan = plan,
                   .index = pipeline->slots.count,
                   .first_index = pipeline->slots.count};
    pthread_mutex_init(&slot->lock, NULL);
    slot_init_memory(slot);
    LIST_PUSH(compiler->arena, &pipeline->slots, slot);
    if (compiler->round) // it leaves no statistics
        return slot;
    Slot *first = plan ? map_get(&task->slots, (uintptr_t)plan) : NULL;
    if (first) {
        slot->next_of_node = first->next_of_node;
        first->next_of_node = slot;
    } else if (plan) {
        map_put(&task->slots, (uintptr_t)plan, slot);
    }
    return slot;
}

JoinFilterCell *compiler_join_filter(Compiler *compiler, uint32_t id) {
    JoinFilterCell *cell = map_get(&compiler->join_filters, id);
    if (!cell) {
        map_put(&compiler->join_filters, id, cell = ARENA_NEW(compiler->arena, JoinFilterCell));
        LIST_PUSH(compiler->arena, &compiler->cells, cell);
    }
    return cell;
}

// Gives the new last slot the rows of the trees of slots from `first_index` on.
static void connect(Pipeline *pipeline, uint32_t first_index) {
    Slot *consumer = pipeline->slots.items[pipeline->slots.count - 1];
    consumer->first_index = first_index;
    for (uint32_t end = consumer->index; end > first_index; end = pipeline->slots.items[end - 1]->first_index)
        pipeline->slots.items[end - 1]->consumer = consumer;
}

static Step pass_on(UNUSED Operator *op, const Page *in, const Page **out) {
    *out = in;
    return STEP_DONE;
}

static void compile_union(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {.operator_bytes = sizeof(Operator), .process = pass_on};
    uint32_t first_index = pipeline->slots.count;
    FOR_EACH (input, plan->inputs)
        compile_project(compiler, pipeline, input, NULL, union_columns(plan, input_at));
    compiler_add_slot(compiler, pipeline, plan, &ops, sizeof(Slot));
    connect(pipeline, first_index);
}

static void compile_shared(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    Slot *sink = map_get(&compiler->shared_sinks, plan->shared->id);
    if (sink)
        add_dependency(compiler, pipeline, sink->pipeline);
    else
        map_put(&compiler->shared_sinks, plan->shared->id,
                sink = compile_keep(compiler, pipeline, plan->shared->plan));
    compile_kept_scan(compiler, pipeline, plan, slot_kept_rows(sink), plan->shared->plan->outputs,
                      plan->exprs);
    pipeline->is_parallel |= sink->pipeline->is_parallel || sink->pipeline->is_ordered;
}

static void compile_node(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const Plan *parent) {
    if (compiler->round && (plan->kind == PLAN_WORKING || !plan->reads_last_round)) {
        const KeptRows *rows = plan->kind == PLAN_WORKING ? compiler->last_rows
                                                          : slot_kept_rows(compiler_prepared(compiler, plan));
        compile_kept_scan(compiler, pipeline, plan, rows, plan->outputs, plan->outputs);
        return;
    }
    ExprList read = parent && parent->kind == PLAN_PROJECT ? parent->exprs : plan->outputs;
    switch (plan->kind) {
    case PLAN_SCAN: compile_scan(compiler, pipeline, plan); break;
    case PLAN_VALUES: compile_values(compiler, pipeline, plan); break;
    case PLAN_SHARED: compile_shared(compiler, pipeline, plan); break;
    case PLAN_FILTER: compile_filter(compiler, pipeline, plan); break;
    case PLAN_PROJECT: compile_project(compiler, pipeline, plan_input(plan), plan, plan->exprs); break;
    case PLAN_JOIN: compile_join(compiler, pipeline, plan, read); break;
    case PLAN_AGGREGATE: compile_aggregate(compiler, pipeline, plan); break;
    case PLAN_SORT:
    case PLAN_TOP_N: compile_sort(compiler, pipeline, plan); break;
    case PLAN_LIMIT: compile_limit(compiler, pipeline, plan); break;
    case PLAN_UNION: compile_union(compiler, pipeline, plan); break;
    case PLAN_WINDOW: compile_window(compiler, pipeline, plan, read); break;
    case PLAN_PATTERN: compile_pattern(compiler, pipeline, plan); break;
    case PLAN_UNNEST: compile_unnest(compiler, pipeline, plan); break;
    case PLAN_RECURSIVE: compile_recursive(compiler, pipeline, plan); break;
    case PLAN_WORKING: UNREACHABLE();
    case PLAN_WRITE: compile_write(compiler, pipeline, plan); break;
    case PLAN_SEND: compile_send(compiler, pipeline, plan); break;
    case PLAN_RECEIVE: compile_receive(compiler, pipeline, plan); break;
    case PLAN_BUILD_FILTER: compile_build_filter(compiler, pipeline, plan); break;
    }
}

void *compile_next(Compiler *compiler, Pipeline *pipeline, const Plan *plan, const OperatorOps *ops,
                   size_t size_bytes) {
    uint32_t first_index = pipeline->slots.items[pipeline->slots.count - 1]->first_index;
    Slot *slot = compiler_add_slot(compiler, pipeline, plan, ops, size_bytes);
    connect(pipeline, first_index);
    return slot;
}

void *compile_consumer(Compiler *compiler, Pipeline *pipeline, const Plan *input, const Plan *plan,
                       const OperatorOps *ops, size_t size_bytes) {
    compile_node(compiler, pipeline, input, plan);
    return compile_next(compiler, pipeline, plan, ops, size_bytes);
}

static Compiler compiler_new(Task *task, Arena *arena, Pipelines *pipelines) {
    return (Compiler){task, arena, pipelines, .shared_sinks.arena = arena, .join_filters.arena = arena};
}

static void finish(Compiler *compiler) {
    FOR_EACH (cell, compiler->cells)
        FOR_EACH (reader, cell->readers)
            add_dependency(compiler, reader, cell->producer);
    FOR_EACH (pipeline, *compiler->pipelines) {
        pipeline->driver_count =
            pipeline->is_parallel && !pipeline->is_ordered ? task_driver_count(compiler->task) : 1;
        FOR_EACH (slot, pipeline->slots)
            slot->operators = ARENA_ARRAY(compiler->arena, Operator *, pipeline->driver_count);
    }
}

void task_compile(Task *task, PlanList roots) {
    Compiler compiler = compiler_new(task, task->arena, &task->pipelines);
    FOR_EACH (root, roots) {
        Pipeline *pipeline = compiler_add_pipeline(&compiler, NULL);
        if (root->kind == PLAN_SEND || root->kind == PLAN_BUILD_FILTER)
            compile_node(&compiler, pipeline, root, NULL);
        else
            task->output = compile_output(&compiler, pipeline, root);
    }
    finish(&compiler);
}

// A table that marks its matched rows cannot serve two rounds.
void compile_prepared(Compiler *compiler, Pipeline *reader, const Plan *step, Map *prepared) {
    if (map_get(prepared, (uintptr_t)step))
        return;
    if (!step->reads_last_round) {
        map_put(prepared, (uintptr_t)step, compile_keep(compiler, reader, step));
    } else if (step->kind == PLAN_SHARED) {
        compile_prepared(compiler, reader, step->shared->plan, prepared);
    } else if (step->kind == PLAN_JOIN && !plan_right(step)->reads_last_round &&
               join_gives_left(step->join.kind) && !join_keeps_right(step->join.kind)) {
        map_put(prepared, (uintptr_t)step, compile_join_table(compiler, reader, step));
        compile_prepared(compiler, reader, plan_input(step), prepared);
    } else {
        FOR_EACH (input, step->inputs)
            compile_prepared(compiler, reader, input, prepared);
    }
}

const Slot *round_compile(Round *round, Task *task, const Plan *step, const Map *prepared,
                          const KeptRows *last_rows) {
    Compiler compiler = compiler_new(task, round->arena, &round->pipelines);
    compiler.round = round;
    compiler.prepared = prepared;
    compiler.last_rows = last_rows;
    const Slot *sink = compile_keep(&compiler, NULL, step);
    finish(&compiler);
    return sink;
}
