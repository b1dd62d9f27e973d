// plan/serial.c: one description of each node and expression, for writing and for reading.
// Functions travel by name and types, and are resolved again. A reader makes nothing of a part until it has
// found that part whole and of the right shape.
#include "plan/serial.h"

#include "plan/pattern.h"
#include "plan/shape.h"
#include "type/type_codec.h"

#define X(kind, name) +1
enum { PLAN_KIND_COUNT = 0 PLAN_KINDS(X) };
#undef X
enum { MOST_DEPTH = 3 * PLAN_MOST_DEPTH }; // a plan, the exchanges put into it, and an expression

typedef enum ObjectKind { OBJECT_TYPE, OBJECT_EXPR, OBJECT_TABLE, OBJECT_SHARED } ObjectKind;

typedef struct Object {
    ObjectKind kind;
    const void *address;
} Object;

typedef struct PlanCodec {
    Codec *codec;
    Planner planner;
    ConnectorFinder connectors;
    Map numbers;          // writing: of the objects met so far
    LIST(Object) objects; // reading: the same, by number
    uint32_t depth;       // of the nodes and expressions that are under way
} PlanCodec;

static bool require(PlanCodec *plans, bool holds) {
    return !plans->codec->reading || codec_require(plans->codec, holds) ||
           fail_with(plans->planner.err, ERR_SERIALIZATION_ERROR, "The plan of a task is malformed");
}

static bool descend(PlanCodec *plans) {
    return require(plans, ++plans->depth <= MOST_DEPTH) &&
           (!plans->codec->reading || budget_check(arena_budget(plans->planner.arena), plans->planner.err));
}

// An object that was met before is only its number. True if that is all; else its fields follow, and then
// remember().
static bool refer(PlanCodec *plans, ObjectKind kind, const void *pointer) {
    const void **object = (const void **)pointer;
    uint32_t number =
        plans->codec->reading ? 0 : (uint32_t)(uintptr_t)map_get(&plans->numbers, (uintptr_t)*object);
    CODEC_FIELD(plans->codec, number);
    if (number && plans->codec->reading) {
        TRY(require(plans, number <= plans->objects.count && plans->objects.items[number - 1].kind == kind));
        *object = plans->objects.items[number - 1].address;
    }
    return number > 0;
}

static bool remember(PlanCodec *plans, ObjectKind kind, const void *object) {
    if (plans->codec->reading)
        LIST_PUSH(plans->planner.arena, &plans->objects, {kind, object});
    else // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds a number here
        map_put(&plans->numbers, (uintptr_t)object, (const void *)(uintptr_t)(plans->numbers.count + 1));
    return true;
}

static bool code_type(PlanCodec *plans, const Type **type) {
    if (refer(plans, OBJECT_TYPE, type))
        return true;
    type_codec(plans->codec, type);
    return require(plans, *type) && remember(plans, OBJECT_TYPE, *type);
}

// A function's name, and the types from which it is resolved.
static bool code_signature(PlanCodec *plans, const char **name, TypeList *types) {
    codec_string(plans->codec, name);
    CODEC_LIST(plans->codec, types);
    for (uint32_t i = 0; i < types->count; i++)
        TRY(code_type(plans, &types->items[i]));
    return require(plans, *name);
}

static bool code_call(PlanCodec *plans, Expr *expr) {
    Function function = plans->codec->reading ? (Function){0} : *expr->call.function;
    CODEC_FIELD(plans->codec, expr->call.instance);
    TypeList types = {(const Type **)function.given_types, function.argument_count, 0};
    TRY(code_signature(plans, &function.name, &types));
    if (!plans->codec->reading)
        return true;
    Planner *planner = &plans->planner;
    expr->call.function =
        strcmp(function.name, "$cast") == 0 && types.count == 1
            ? function_resolve_cast(planner->arena, types.items[0], expr->type, planner->err)
            : function_resolve(planner->arena, function.name, types.items, types.count, planner->err);
    TRY(expr->call.function);
    return type_equal(expr->call.function->result, expr->type) ||
           fail_with(planner->err, ERR_SERIALIZATION_ERROR,
                     "Function %s resolves to another type on a worker", function.name);
}

static bool code_exprs(PlanCodec *plans, ExprList *exprs);

static bool code_aggregate(PlanCodec *plans, Expr *expr) {
    Aggregate function = plans->codec->reading ? (Aggregate){0} : *expr->aggregate.function;
    CODEC_FIELD(plans->codec, expr->aggregate.filtered);
    TypeList types = {(const Type **)function.given_types, function.argument_count, 0};
    TRY(code_signature(plans, &function.name, &types));
    ExprList lambdas = aggregate_lambdas(&function);
    TRY(code_exprs(plans, &lambdas));
    if (!plans->codec->reading)
        return true;
    Planner *planner = &plans->planner;
    const Aggregate *found =
        aggregate_resolve(planner->arena, function.name, types.items, types.count, planner->err);
    return found && (expr->aggregate.function = aggregate_with_lambdas(planner->arena, found, lambdas));
}

static bool code_expr(PlanCodec *plans, const Expr **place) {
    Codec *codec = plans->codec;
    if (refer(plans, OBJECT_EXPR, place))
        return true;
    Expr expr = codec->reading ? (Expr){0} : **place;
    CODEC_ENUM(codec, expr.kind, EXPR_WINDOW);
    TRY(descend(plans) && code_type(plans, &expr.type) && code_exprs(plans, &expr.args));
    if (expr.kind == EXPR_COLUMN) {
        CODEC_FIELD(codec, expr.column.id);
        expr.column.name = ""; // a worker explains nothing
    } else if (expr.kind == EXPR_CONSTANT) {
        value_codec(codec, expr.type, &expr.value);
    } else if (expr.kind == EXPR_WINDOW) {
        CODEC_ENUM(codec, expr.frame.unit, FRAME_GROUPS);
        CODEC_ENUM(codec, expr.frame.start, BOUND_FOLLOWING);
        CODEC_ENUM(codec, expr.frame.end, BOUND_FOLLOWING);
        CODEC_FIELD(codec, expr.frame.has_fixed_offsets);
        CODEC_FIELD(codec, expr.frame.ignores_nulls);
    } else if (expr.kind == EXPR_TRY) {
        CODEC_FIELD(codec, expr.is_guard);
    } else if (expr.kind == EXPR_COMPARE) {
        CODEC_ENUM(codec, expr.compare, COMPARE_SAME);
    }
    TRY((expr.kind != EXPR_LAMBDA || code_expr(plans, &expr.body)) &&
        (expr.kind != EXPR_CALL || code_call(plans, &expr)) &&
        (expr.kind != EXPR_AGGREGATE || code_aggregate(plans, &expr)));
    if (codec->reading) {
        TRY(require(plans, expr_has_shape(&expr)));
        *place = expr_make(plans->planner.arena, expr);
        TRY(require(plans, (*place)->depth <= MOST_DEPTH));
    }
    plans->depth--;
    return remember(plans, OBJECT_EXPR, *place);
}

static bool code_exprs(PlanCodec *plans, ExprList *exprs) {
    CODEC_LIST(plans->codec, exprs);
    for (uint32_t i = 0; i < exprs->count; i++)
        TRY(code_expr(plans, &exprs->items[i]));
    return true;
}

// A table or a write travels as its name, its catalog's definition, and what its connector saved. A reader
// gets the connector.
static bool code_saved(PlanCodec *plans, TableName *name, Text *saved, Connector **connector) {
    Codec *codec = plans->codec;
    const ConnectorFinder *finder = &plans->connectors;
    Text definition = text_of("");
    TRY(codec->reading || !name->catalog || !finder->metadata ||
        finder->metadata->define_catalog(finder->metadata, name->catalog, &definition, plans->planner.err));
    codec_string(codec, &name->catalog);
    codec_string(codec, &name->schema);
    codec_string(codec, &name->table);
    codec_text(codec, &definition);
    codec_text(codec, saved);
    return require(plans, name->table) &&
           (!codec->reading || (*connector = finder->find(finder->context, name->catalog, definition,
                                                          codec->arena, plans->planner.err)));
}

static bool code_table(PlanCodec *plans, Table **table) {
    Codec *codec = plans->codec;
    if (refer(plans, OBJECT_TABLE, table))
        return true;
    TableName name = codec->reading ? (TableName){0} : (*table)->name;
    Text saved = codec->reading ? (Text){0} : (*table)->ops->save(*table, codec->arena);
    Connector *connector = NULL;
    TRY(code_saved(plans, &name, &saved, &connector));
    if (connector) {
        TRY(require(plans, connector->ops->restore_table) &&
            (*table = connector->ops->restore_table(connector, saved, codec->arena, plans->planner.err)));
        (*table)->name = name;
    }
    return remember(plans, OBJECT_TABLE, *table);
}

static bool code_write(PlanCodec *plans, TableWrite **write) {
    Codec *codec = plans->codec;
    TableName name = codec->reading ? (TableName){0} : (*write)->name;
    Text saved = codec->reading ? (Text){0} : (*write)->save(*write, codec->arena);
    Connector *connector = NULL;
    TRY(code_saved(plans, &name, &saved, &connector));
    if (connector) {
        TRY(require(plans, connector->ops->restore_write) &&
            (*write = connector->ops->restore_write(connector, saved, codec->arena, plans->planner.err)));
        (*write)->name = name;
    }
    return true;
}

// An array of items without pointers.
static void *code_array(Codec *codec, const void *items, size_t size_bytes) {
    if (codec->reading && !codec_require(codec, size_bytes <= codec->in.size))
        return NULL;
    void *array = codec->reading ? arena_alloc(codec->arena, size_bytes) : (void *)items;
    codec_bytes(codec, array, size_bytes);
    return array;
}

static bool code_plan(PlanCodec *plans, const Plan **place);

static bool code_shared(PlanCodec *plans, SharedPlan **shared) {
    if (refer(plans, OBJECT_SHARED, shared))
        return true;
    *shared = plans->codec->reading ? ARENA_NEW(plans->codec->arena, SharedPlan) : *shared;
    CODEC_FIELD(plans->codec, (*shared)->id);
    return code_plan(plans, &(*shared)->plan) && remember(plans, OBJECT_SHARED, *shared);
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
        CODEC_ENUM(codec, node->join.kind, JOIN_RIGHT_ANTI);
        if (node->join.kind != JOIN_MARK && node->join.kind != JOIN_MARK_IN)
            break;
        TRY(require(plans, node->outputs.count));
        node->join.mark = node->outputs.items[node->outputs.count - 1];
        break;
    case PLAN_AGGREGATE:
        CODEC_FIELD(codec, node->key_count);
        CODEC_ENUM(codec, node->step, AGGREGATE_LOOSE);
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
        TRY(require(plans,
                    (uint64_t)node->window.partition_count + node->window.order_count <= node->exprs.count));
        node->window.orders =
            code_array(codec, node->window.orders, window_keys(node).count * sizeof(SortOrder));
        break;
    case PLAN_UNNEST:
        CODEC_FIELD(codec, node->unnest.has_ordinality);
        CODEC_FIELD(codec, node->unnest.is_outer);
        break;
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
    CODEC_ENUM(codec, node.kind, PLAN_KIND_COUNT - 1);
    TRY(descend(plans) && code_plans(plans, &node.inputs) && code_exprs(plans, &node.exprs) &&
        code_exprs(plans, &node.outputs) && code_exprs(plans, &node.added) && code_details(plans, &node));
    CODEC_LIST(codec, &node.join_filters);
    for (uint32_t i = 0; i < node.join_filters.count; i++) {
        CODEC_FIELD(codec, node.join_filters.items[i].id);
        CODEC_FIELD(codec, node.join_filters.items[i].nulls_match);
        TRY(code_expr(plans, &node.join_filters.items[i].expr));
    }
    if (codec->reading) {
        TRY(require(plans, !codec->failed && plan_has_shape(&node)));
        *place = plan_make(&plans->planner, node);
        TRY(require(plans, (*place)->depth <= MOST_DEPTH));
    }
    plans->depth--;
    return true;
}

bool codec_fragment(Codec *codec, Fragment *fragment, ConnectorFinder connectors, Error *err) {
    PlanCodec plans = {.codec = codec,
                       .planner = {.arena = codec->arena, .err = err},
                       .connectors = connectors,
                       .numbers.arena = codec->arena};
    CODEC_FIELD(codec, fragment->id);
    CODEC_ENUM(codec, fragment->kind, FRAGMENT_HASH);
    return code_plans(&plans, &fragment->roots) && require(&plans, fragment->roots.count);
}
