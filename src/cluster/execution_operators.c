// cluster/execution_operators.c: an execution's plan nodes and their figures, for those who watch its query.
// They are put into words as it starts: later there is no planner's stack, and soon no plan.
#include "cluster/stage.h"

#include "optimize/explain.h"

typedef struct Lister {
    Arena *arena, *scratch;
    PlanList nodes; // in the order of fragment_nodes(), which is each before its inputs
    Map seen_shared;
    OperatorInfos infos;
} Lister;

static void list_subtree(Lister *lister, uint32_t parent) {
    uint32_t place = lister->infos.count++;
    const Plan *node = lister->nodes.items[place];
    bool is_exchange = node->kind == PLAN_SEND || node->kind == PLAN_RECEIVE;
    lister->infos.items[place] =
        (OperatorInfo){.name = plan_kind_name(node->kind),
                       .detail = text_to_string(lister->arena, explain_briefly(lister->scratch, node)),
                       .parent = parent,
                       .exchange = is_exchange ? node->exchange->id : NO_PLACE};
    uint32_t input_count = node->inputs.count;
    if (node->kind == PLAN_SHARED && !map_get(&lister->seen_shared, node->shared->id)) {
        map_put(&lister->seen_shared, node->shared->id, node);
        input_count++;
    }
    while (input_count--)
        list_subtree(lister, place);
}

static OperatorInfos list_operators(Arena *arena, Arena *scratch, PlanList nodes) {
    Lister lister = {arena,
                     scratch,
                     nodes,
                     {.arena = scratch},
                     {ARENA_RAW(arena, OperatorInfo, nodes.count), 0, nodes.count}};
    while (lister.infos.count < nodes.count)
        list_subtree(&lister, NO_PLACE);
    return lister.infos;
}

void execution_describe(Execution *execution) {
    Arena *arena = execution->arena;
    Fragments fragments = execution->fragments;
    ShownStage *shown = ARENA_ARRAY(arena, ShownStage, fragments.count);
    size_t node_count = 0;
    FOR_EACH (fragment, fragments)
        node_count += (shown[fragment_at].nodes = fragment_nodes(arena, fragment)).count;
    if (node_count > MOST_SHOWN_OPERATORS) {
        shown = NULL;
    } else {
        Arena *scratch = arena_create(NULL);
        for (uint32_t id = 0; id < fragments.count; id++)
            shown[id].operators = list_operators(arena, scratch, shown[id].nodes);
        arena_destroy(scratch);
    }
    pthread_mutex_lock(&execution->lock);
    execution->shown = shown;
    pthread_mutex_unlock(&execution->lock);
}

void execution_measure_lone_task(Execution *execution) {
    if (!execution->shown || !execution->root)
        return;
    FOR_EACH (node, execution->shown->nodes)
        execution->shown->operators.items[node_at].stats = task_node_stats(execution->root, node);
}

static void add_stage_operators(const Execution *execution, StageInfo *info, Arena *arena) {
    OperatorInfos shown = execution->shown[info->id].operators;
    OperatorInfo *operators = arena_copy(arena, shown.items, shown.count * sizeof *operators);
    const Stage *stage = execution->stages.count ? &execution->stages.items[info->id] : NULL;
    info->operators = (OperatorInfos){operators, shown.count, shown.count};
    for (uint32_t i = 0; i < shown.count; i++) {
        operators[i].stats = stage ? stage->node_stats[i] : operators[i].stats;
        for (uint32_t task = 0; task < info->tasks.count; task++)
            span_extend(&info->tasks.items[task].work,
                        stage ? stage->tasks.items[task].node_stats[i].work : operators[i].stats.work);
    }
}

void execution_add_operators(Execution *execution, StageInfos stages, Arena *arena) {
    pthread_mutex_lock(&execution->lock);
    if (execution->stages.count == 0)
        execution_measure_lone_task(execution);
    for (uint32_t id = 0; execution->shown && id < stages.count; id++)
        add_stage_operators(execution, &stages.items[id], arena);
    pthread_mutex_unlock(&execution->lock);
}
