// plan/serial.c: one description of each node and expression, for writing and for reading.
// Functions travel by name and types, and are resolved again.
#include "plan/serial.h"

#include "plan/pattern.h"
#include "type/type_codec.h"

typedef struct PlanCodec {
    Codec *codec;
    Planner planner;
    ConnectorFinder connectors;
    Map numbers;                // writing: of the objects met so far
    LIST(const void *) objects; // reading: the same, by number
} PlanCodec;

// An object that was met before is only its number. True if that is all; else its fields follow, and then
// remember().
static bool refer(PlanCodec *plans, const void *pointer) {
    const void **object = (const void **)pointer;
    uint32_t number =
        plans->codec->reading ? 0 : (uint32_t)(uintptr_t)map_get(&plans->numbers, (uintptr_t)*object);
    CODEC_FIELD(plans->codec, number);
    if (number && plans->codec->reading)
        *object = plans->objects.items[number - 1];
    return number > 0;
}

static bool remember(PlanCodec *plans, const void *object) {
    if (plans->codec->reading)
        LIST_PUSH(plans->planner.arena, &plans->objects, object);
    else // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds a number here
        map_put(&plans->numbers, (uintptr_t)object, (const void *)(uintptr_t)(plans->numbers.count + 1));
    return true;
}

static void code_type(PlanCodec *plans, const Type **type) {
    if (refer(plans, type))
        return;
    type_codec(plans->codec, type);
    remember(plans, *type);
}

static const Type *const *code_types(PlanCodec *plans, const Type *const *types, uint32_t *count) {
    TypeList list = {(const Type **)types, *count, 0};
    CODEC_LIST(plans->codec, &list);
    for (uint32_t i = 0; i < list.count; i++)
        code_type(plans, &list.items[i]);
    *count = list.count;
    return list.items;
}

static bool code_call(PlanCodec *plans, Expr *expr) {
    Function function = plans->codec->reading ? (Function){0} : *expr->call.function;
    CODEC_FIELD(plans->codec, expr->call.instance);
    codec_string(plans->codec, &function.name);
    const Type *const *types = code_types(plans, function.given_types, &function.argument_count);
    if (!plans->codec->reading)
        return true;
    Planner *planner = &plans->planner;
    expr->call.function =
        strcmp(function.name, "$cast") == 0
            ? function_resolve_cast(planner->arena, types[0], expr->type, planner->err)
            : function_resolve(planner->arena, function.name, types, function.argument_count, planner->err);
    TRY(expr->call.function);
    return type_equal(expr->call.function->result, expr->type) ||
           fail_with(planner->err, ERR_SERIALIZATION_ERROR,
                     "Function %s resolves to another type on a worker", function.name);
}

static bool code_exprs(PlanCodec *plans, ExprList *exprs);

static bool code_aggregate(PlanCodec *plans, Expr *expr) {
    Aggregate function = plans->codec->reading ? (Aggregate){0} : *expr->aggregate.function;
    CODEC_FIELD(plans->codec, expr->aggregate.filtered);
    codec_string(plans->codec, &function.name);
    const Type *const *types = code_types(plans, function.given_types, &function.argument_count);
    ExprList lambdas = aggregate_lambdas(&function);
    TRY(code_exprs(plans, &lambdas));
    if (!plans->codec->reading)
        return true;
    Planner *planner = &plans->planner;
    const Aggregate *found =
        aggregate_resolve(planner->arena, function.name, types, function.argument_count, planner->err);
    return found && (expr->aggregate.function = aggregate_with_lambdas(planner->arena, found, lambdas));
}

static bool code_expr(PlanCodec *plans, const Expr **place) {
    Codec *codec = plans->codec;
    if (refer(plans, place))
        return true;
    Expr expr = codec->reading ? (Expr){0} : **place;
    CODEC_FIELD(codec, expr.kind);
    code_type(plans, &expr.type);
    TRY(code_exprs(plans, &expr.args));
    if (expr.kind == EXPR_COLUMN) {
        CODEC_FIELD(codec, expr.column.id);
        expr.column.name = ""; // a worker explains nothing
    } else if (expr.kind == EXPR_CONSTANT) {
        value_codec(codec, expr.type, &expr.value);
    } else if (expr.kind == EXPR_WINDOW) {
        CODEC_FIELD(codec, expr.frame);
    } else if (expr.kind == EXPR_COMPARE) {
        CODEC_FIELD(codec, expr.compare);
    }
    TRY((expr.kind != EXPR_LAMBDA || code_expr(plans, &expr.body)) &&
        (expr.kind != EXPR_CALL || code_call(plans, &expr)) &&
        (expr.kind != EXPR_AGGREGATE || code_aggregate(plans, &expr)));
    if (codec->reading)
        *place = expr_make(plans->planner.arena, expr);
    return remember(plans, *place);
}

static bool code_exprs(PlanCodec *plans, ExprList *exprs) {
    CODEC_LIST(plans->codec, exprs);
    for (uint32_t i = 0; i < exprs->count; i++)
        TRY(code_expr(plans, &exprs->items[i]));
    return true;
}

// A table or a write travels as its name and what its connector saved.
static void code_saved(Codec *codec, TableName *name, Text *saved) {
    codec_string(codec, &name->catalog);
    codec_string(codec, &name->schema);
    codec_string(codec, &name->table);
    codec_text(codec, saved);
}

static bool fail_catalog(PlanCodec *plans, TableName name) {
    return fail_with(plans->planner.err, ERR_CATALOG_NOT_AVAILABLE,
                     "A worker cannot reach '%s': it lacks the catalog", name.table);
}

static bool code_table(PlanCodec *plans, Table **table) {
    Codec *codec = plans->codec;
    if (refer(plans, table))
        return true;
    TableName name = codec->reading ? (TableName){0} : (*table)->name;
    Text saved = codec->reading ? (Text){0} : (*table)->ops->save(*table, codec->arena);
    code_saved(codec, &name, &saved);
    if (codec->reading) {
        Connector *connector = plans->connectors.find(plans->connectors.context, name.catalog);
        TRY((connector && connector->ops->restore_table) || fail_catalog(plans, name));
        TRY(*table = connector->ops->restore_table(connector, saved, codec->arena, plans->planner.err));
        (*table)->name = name;
    }
    return remember(plans, *table);
}

static bool code_write(PlanCodec *plans, TableWrite **write) {
    Codec *codec = plans->codec;
    TableName name = codec->reading ? (TableName){0} : (*write)->name;
    Text saved = codec->reading ? (Text){0} : (*write)->save(*write, codec->arena);
    code_saved(codec, &name, &saved);
    if (codec->reading) {
        Connector *connector = plans->connectors.find(plans->connectors.context, name.catalog);
        TRY((connector && connector->ops->restore_write) || fail_catalog(plans, name));
        TRY(*write = connector->ops->restore_write(connector, saved, codec->arena, plans->planner.err));
        (*write)->name = name;
    }
    return true;
}

// An array of items without pointers.
static void *code_array(Codec *codec, const void *items, size_t size_bytes) {
    void *array = codec->reading ? arena_alloc(codec->arena, size_bytes) : (void *)items;
    codec_bytes(codec, array, size_bytes);
    return array;
}

static bool code_plan(PlanCodec *plans, const Plan **place);

static bool code_shared(PlanCodec *plans, SharedPlan **shared) {
    if (refer(plans, shared))
        return true;
    *shared = plans->codec->reading ? ARENA_NEW(plans->codec->arena, SharedPlan) : *shared;
    CODEC_FIELD(plans->codec, (*shared)->id);
    return code_plan(plans, &(*shared)->plan) && remember(plans, *shared);
}

static bool code_pattern(PlanCodec *plans, const RowPattern **place) {
    Codec *codec = plans->codec;
    RowPattern pattern = codec->reading ? (RowPattern){0} : **place;
    CODEC_FIELD(codec, pattern.options);
    TRY(code_exprs(plans, &pattern.conditions) && code_exprs(plans, &pattern.term_columns) &&
        code_exprs(plans, &pattern.aggregates) && code_exprs(plans, &pattern.measures));
    CODEC_LIST(codec, &pattern.program);
    codec_bytes(codec, pattern.program.items, pattern.program.count * sizeof(PatternStep));
    CODEC_LIST(codec, &pattern.terms);
    for (uint32_t i = 0; i < pattern.terms.count; i++)
        CODEC_FIELD(codec, pattern.terms.items[i]);
    CODEC_LIST(codec, &pattern.variables);
    for (uint32_t i = 0; i < pattern.variables.count; i++)
        codec_string(codec, &pattern.variables.items[i]);
    pattern.covers =
        code_array(codec, pattern.covers, (size_t)pattern.variables.count * pattern.conditions.count);
    if (codec->reading)
        *place = arena_copy(codec->arena, &pattern, sizeof pattern);
    return true;
}

static bool code_details(PlanCodec *plans, Plan *node) {
    Codec *codec = plans->codec;
    switch (node->kind) {
    case PLAN_SCAN:
        TRY(code_table(plans, &node->scan.table) && code_exprs(plans, &node->scan.columns) &&
            code_exprs(plans, &node->scan.field_paths));
        node->scan.positions =
            code_array(codec, node->scan.positions, node->scan.columns.count * sizeof(uint32_t));
        break;
    case PLAN_VALUES: CODEC_FIELD(codec, node->row_count); break;
    case PLAN_SHARED: return code_shared(plans, &node->shared);
    case PLAN_JOIN:
        CODEC_FIELD(codec, node->join.kind);
        if (node->join.kind == JOIN_MARK || node->join.kind == JOIN_MARK_IN)
            node->join.mark = node->outputs.items[node->outputs.count - 1];
        break;
    case PLAN_AGGREGATE:
        CODEC_FIELD(codec, node->key_count);
        CODEC_FIELD(codec, node->step);
        break;
    case PLAN_SORT:
    case PLAN_TOP_N:
        CODEC_FIELD(codec, node->sort.count);
        node->sort.orders = code_array(codec, node->sort.orders, node->exprs.count * sizeof(SortOrder));
        break;
    case PLAN_LIMIT: CODEC_FIELD(codec, node->limit); break;
    case PLAN_PATTERN:
    case PLAN_WINDOW:
        TRY(node->kind == PLAN_WINDOW || code_pattern(plans, &node->window.pattern));
        CODEC_FIELD(codec, node->window.partition_count);
        CODEC_FIELD(codec, node->window.order_count);
        CODEC_FIELD(codec, node->window.rank_limit);
        node->window.orders =
            code_array(codec, node->window.orders, window_keys(node).count * sizeof(SortOrder));
        break;
    case PLAN_UNNEST: CODEC_FIELD(codec, node->unnest); break;
    case PLAN_RECURSIVE: CODEC_FIELD(codec, node->drops_repeats); break;
    case PLAN_SEND:
    case PLAN_RECEIVE:
        node->exchange = code_array(codec, node->exchange, sizeof(Exchange));
        node->merge_orders =
            code_array(codec, node->merge_orders,
                       node->kind == PLAN_RECEIVE ? node->exprs.count * sizeof(SortOrder) : 0);
        break;
    case PLAN_WRITE: return code_write(plans, &node->write);
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_UNION:
    case PLAN_WORKING:
    case PLAN_BUILD_FILTER: break;
    }
    return true;
}

static bool code_plans(PlanCodec *plans, PlanList *list) {
    CODEC_LIST(plans->codec, list);
    for (uint32_t i = 0; i < list->count; i++)
        TRY(code_plan(plans, &list->items[i]));
    return true;
}

static bool code_plan(PlanCodec *plans, const Plan **place) {
    Codec *codec = plans->codec;
    Plan node = codec->reading ? (Plan){0} : **place;
    CODEC_FIELD(codec, node.kind);
    TRY(code_plans(plans, &node.inputs) && code_exprs(plans, &node.exprs) &&
        code_exprs(plans, &node.outputs) && code_exprs(plans, &node.added) && code_details(plans, &node));
    CODEC_LIST(codec, &node.join_filters);
    for (uint32_t i = 0; i < node.join_filters.count; i++) {
        CODEC_FIELD(codec, node.join_filters.items[i].id);
        CODEC_FIELD(codec, node.join_filters.items[i].nulls_match);
        TRY(code_expr(plans, &node.join_filters.items[i].expr));
    }
    if (codec->reading)
        *place = plan_make(&plans->planner, node);
    return true;
}

bool codec_fragment(Codec *codec, Fragment *fragment, ConnectorFinder connectors, Error *err) {
    PlanCodec plans = {.codec = codec,
                       .planner = {.arena = codec->arena, .err = err},
                       .connectors = connectors,
                       .numbers.arena = codec->arena};
    CODEC_FIELD(codec, fragment->id);
    CODEC_FIELD(codec, fragment->kind);
    return code_plans(&plans, &fragment->roots);
}
