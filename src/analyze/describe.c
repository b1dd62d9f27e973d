// analyze/describe.c: the types that parameters take, and the tables from which columns come.
#include "analyze/describe.h"

#include "type/type_codec.h"

static void typed_value_codec(Codec *codec, const Type **type, Value *value) {
    type_codec(codec, type);
    value_codec(codec, *type, value);
}

const Ast *parameter_of_value(Arena *arena, const Type *type, Value value) {
    Codec codec = codec_writer(arena);
    typed_value_codec(&codec, &type, &value);
    Ast *ast = ARENA_NEW(arena, Ast);
    *ast = (Ast){
        .kind = AST_PARAMETER, .source = text_of("?"), .text = codec.out.data, .text_size = codec.out.size};
    ast_seal(ast);
    return ast;
}

static const Expr *decode_value(Arena *arena, const Ast *parameter) {
    Codec codec = codec_reader(arena, ast_text(parameter));
    const Type *type = NULL;
    Value value = {0};
    typed_value_codec(&codec, &type, &value);
    return expr_constant(arena, type, value);
}

const Expr *analyze_parameter(Planner *planner, const Ast *parameter) {
    Description *description = planner->session->description;
    if (!parameter->children.count)
        return decode_value(planner->arena, parameter);
    if (ast_child(parameter, 0))
        return analyze_constant(planner, ast_child(parameter, 0));
    if (!description)
        return fail_null_at(planner->err, parameter->position, ERR_INVALID_PARAMETER_USAGE,
                            "No value provided for parameter");
    const Expr *null = expr_null(planner->arena, &type_unknown);
    map_put(&description->placeholders, (uintptr_t)null, parameter);
    return null;
}

void describe_coercion(Planner *planner, const Expr *expr, const Type *type) {
    Description *description = planner->session->description;
    const Ast *parameter = description ? map_get(&description->placeholders, (uintptr_t)expr) : NULL;
    if (parameter && type->kind != TYPE_UNKNOWN &&
        !map_get(&description->parameter_types, (uint64_t)parameter->value))
        map_put(&description->parameter_types, (uint64_t)parameter->value, type);
}

void describe_source(Planner *planner, const Table *table, ExprList columns) {
    const Session *session = planner->session;
    if (!session->description || session->view) // a view hides what it reads
        return;
    FOR_EACH (column, columns)
        map_put(&session->description->sources, column->column.id, table);
}

static void pass_sources_on(Map *sources, const Plan *node) {
    FOR_EACH (input, node->inputs)
        pass_sources_on(sources, input);
    if (node->kind != PLAN_PROJECT && node->kind != PLAN_SHARED && node->kind != PLAN_UNION)
        return;
    FOR_EACH (output, node->outputs) {
        const Expr *expr = node->exprs.items[output_at];
        const Table *table = expr->kind == EXPR_COLUMN ? map_get(sources, expr->column.id) : NULL;
        if (table && !map_get(sources, output->column.id))
            map_put(sources, output->column.id, table);
    }
}

void describe_outputs(Planner *planner, const Plan *plan) {
    Map *sources = &planner->session->description->sources;
    FOR_EACH (shared, plan_shared_plans(planner->arena, plan))
        pass_sources_on(sources, shared->plan);
    pass_sources_on(sources, plan);
}
