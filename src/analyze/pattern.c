// analyze/pattern.c: the clauses of a row pattern, and MATCH_RECOGNIZE.
#include "analyze/pattern.h"

#include "sql/lexer.h"

const char *canonical_name(Planner *planner, const Ast *identifier) {
    char *name = text_to_string(planner->arena, text_of(identifier->text));
    for (char *c = name; *c && identifier->source.data[0] != '"'; c++)
        *c = ascii_upper(*c);
    return name;
}

uint32_t find_variable(const PatternBuilder *builder, const Ast *identifier) {
    const char *wanted = canonical_name(builder->planner, identifier);
    FOR_EACH (name, builder->pattern->variables)
        if (strcmp(name, wanted) == 0)
            return name_at;
    return NO_VARIABLE;
}

bool add_variable(PatternBuilder *builder, const Ast *identifier) {
    Planner *planner = builder->planner;
    if (builder->pattern->variables.count == MOST_PATTERN_VARIABLES)
        return fail_at(planner->err, identifier->position, ERR_INVALID_ROW_PATTERN,
                       "The pattern is too large: it has more than %d variables", MOST_PATTERN_VARIABLES);
    LIST_PUSH(planner->arena, &builder->pattern->variables, canonical_name(planner, identifier));
    return true;
}

// `role` says what named it.
static bool find_primary(const PatternBuilder *builder, const Ast *identifier, const char *role,
                         uint32_t *out) {
    *out = find_variable(builder, identifier);
    return *out < builder->pattern->conditions.count ||
           fail_at(builder->planner->err, identifier->position, ERR_INVALID_LABEL,
                   "%s: %s is not a primary pattern variable", role, identifier->text);
}

static bool analyze_subsets(PatternBuilder *builder, AstList subsets) {
    RowPattern *pattern = builder->pattern;
    uint32_t width = pattern->conditions.count;
    FOR_EACH (subset, subsets) {
        const Ast *name = ast_child(subset, 0);
        uint32_t known = find_variable(builder, name);
        if (known != NO_VARIABLE)
            return fail_at(builder->planner->err, name->position, ERR_INVALID_LABEL,
                           "union pattern variable name: %s is %s", name->text,
                           known < width ? "a duplicate of primary pattern variable name" : "declared twice");
        TRY(add_variable(builder, name));
    }
    bool *covers = ARENA_ARRAY(builder->planner->arena, bool, pattern->variables.count *width);
    pattern->covers = covers;
    for (uint32_t i = 0; i < width; i++)
        covers[i * width + i] = true;
    FOR_EACH (subset, subsets) {
        FOR_EACH (element, ast_child(subset, 1)->children) {
            uint32_t primary;
            TRY(find_primary(builder, element, "subset element", &primary));
            covers[(width + subset_at) * width + primary] = true;
        }
    }
    return true;
}

static bool analyze_definitions(PatternBuilder *builder, AstList definitions) {
    Planner *planner = builder->planner;
    ExprList conditions = builder->pattern->conditions;
    bool *is_defined = ARENA_ARRAY(planner->arena, bool, conditions.count);
    FOR_EACH (definition, definitions) {
        const Ast *name = ast_child(definition, 0), *value = ast_child(definition, 1);
        uint32_t variable;
        TRY(find_primary(builder, name, "defined variable", &variable));
        if (is_defined[variable])
            return fail_at(planner->err, name->position, ERR_INVALID_LABEL,
                           "pattern variable with name: %s is defined twice", name->text);
        is_defined[variable] = true;
        const Expr *condition = conditions.items[variable] = analyze_pattern_expr(builder, value, variable);
        TRY(condition);
        if (condition->type->kind != TYPE_BOOLEAN)
            return fail_at(planner->err, value->position, ERR_TYPE_MISMATCH,
                           "Expression defining a label must be boolean (actual type: %s)",
                           condition->type->name);
    }
    return true;
}

static bool analyze_skip(PatternBuilder *builder, const Ast *skip) {
    PatternOptions *options = &builder->pattern->options;
    if (!skip || skip->children.count == 0) {
        options->skip = skip && strcmp(skip->name, "next") == 0 ? SKIP_TO_NEXT : SKIP_PAST_LAST;
        return true;
    }
    options->skip = strcmp(skip->name, "first") == 0 ? SKIP_TO_FIRST : SKIP_TO_LAST;
    options->skip_variable = find_variable(builder, ast_child(skip, 0));
    return options->skip_variable != NO_VARIABLE ||
           fail_at(builder->planner->err, ast_child(skip, 0)->position, ERR_INVALID_LABEL,
                   "%s is not a primary or union pattern variable", ast_child(skip, 0)->text);
}

bool forbid_row_patterns(Planner *planner, const Ast *ast, const char *place) {
    if (ast && ast->kind == AST_PATTERN_CLAUSES)
        return fail_at(planner->err, ast->position, ERR_NESTED_ROW_PATTERN_RECOGNITION,
                       "nested row pattern recognition in %s", place);
    FOR_EACH (child, ast_children_from(ast, 0))
        TRY(forbid_row_patterns(planner, child, place));
    return true;
}

static Fields without_table_names(Planner *planner, Fields named) {
    Fields fields = fields_concat(planner->arena, named, (Fields){0});
    for (uint32_t i = 0; i < fields.count; i++)
        fields.items[i].relation = (TableName){0};
    return fields;
}

// The scopes from `scope` to `source`, on top of `outer`. A variable's name takes the place of a table's.
static const Scope *input_scope(Planner *planner, const Scope *scope, const Scope *source,
                                const Scope *outer) {
    return scope_new(planner, scope == source ? outer : input_scope(planner, scope->parent, source, outer),
                     without_table_names(planner, scope->fields));
}

const RowPattern *analyze_pattern_clauses(const ExprContext *context, const Ast *clauses,
                                          PatternOutput output, const Expr *frame_end, ExprList *sources) {
    Planner *planner = context->planner;
    Arena *arena = planner->arena;
    const Ast *mode = ast_child(clauses, AST_CLAUSES_MODE), *syntax = ast_child(clauses, AST_CLAUSES_PATTERN);
    RowPattern *pattern = ARENA_NEW(arena, RowPattern);
    pattern->options = (PatternOptions){output, .seeks = mode && strcmp(mode->name, "seek") == 0,
                                        .has_frame_end = frame_end != NULL};
    pattern->text = text_to_string(arena, syntax->source);
    // In ORDER BY, the outputs have a scope of their own above the source's.
    const Scope *source = context->aggregation ? context->aggregation->source : context->scope;
    PatternBuilder builder = {planner,
                              pattern,
                              {.planner = planner,
                               .scope = input_scope(planner, context->scope, source, source->parent),
                               .subqueries = context->subqueries,
                               .clause = "A row pattern",
                               .nests_windows = true},
                              input_scope(planner, context->scope, source, NULL),
                              expr_set_of(arena, exprs_copy(arena, &frame_end, frame_end != NULL)),
                              expr_set_new(arena),
                              {.arena = arena}};
    FOR_EACH (clause, clauses->children)
        TRY(forbid_row_patterns(planner, clause, "row pattern recognition"));
    TRY(compile_row_pattern(&builder, syntax));
    while (pattern->conditions.count < pattern->variables.count)
        LIST_PUSH(arena, &pattern->conditions, expr_boolean(arena, true));
    TRY(analyze_subsets(&builder, ast_children_from(ast_child(clauses, AST_CLAUSES_SUBSETS), 0)) &&
        analyze_skip(&builder, ast_child(clauses, AST_CLAUSES_SKIP)) &&
        analyze_definitions(&builder, ast_child(clauses, AST_CLAUSES_DEFINITIONS)->children));
    FOR_EACH (item, ast_children_from(ast_child(clauses, AST_CLAUSES_MEASURES), 0)) {
        const Expr *measure = analyze_pattern_expr(&builder, ast_child(item, 1), NO_VARIABLE);
        TRY(measure);
        LIST_PUSH(arena, &pattern->measures, measure);
    }
    pattern->aggregates = builder.aggregates.list;
    *sources = exprs_copy(arena, builder.sources.list.items, builder.sources.list.count);
    return pattern;
}

const Plan *plan_pattern(Planner *planner, const Plan *input, const PatternUse *use) {
    ExprList keys = use->keys;
    input = plan_extend(planner, join_subqueries(planner, input, use->subqueries), &keys);
    if (use->partition_count == 0 && keys.count) // a sort is parallel, where one partition is not
        input = plan_sort(planner, input, keys, use->orders);
    return plan_make(planner, (Plan){.kind = PLAN_PATTERN,
                                     .inputs = plan_list(planner, input, NULL),
                                     .exprs = exprs_concat(planner->arena, keys, use->sources),
                                     .added = use->added,
                                     .window = {use->partition_count, keys.count - use->partition_count,
                                                use->orders, .pattern = use->pattern}});
}

static bool check_input(Planner *planner, const Ast *ast, const Scope *input) {
    Map seen = {.arena = planner->arena};
    FOR_EACH (field, input->fields) {
        if (!field.name)
            continue;
        uint64_t hash = hash_text(text_of(field.name));
        const char *other;
        for (uint32_t cursor = 0; (other = map_next(&seen, hash, &cursor));)
            if (strcmp(other, field.name) == 0)
                return fail_at(planner->err, ast->position, ERR_AMBIGUOUS_NAME,
                               "ambiguous column: %s in row pattern input relation", field.name);
        map_put(&seen, hash, field.name);
    }
    return true;
}

// Adds a key to `use`, and its field to `fields`. A key that partitions has no `order`.
static bool add_key(Planner *planner, const Scope *input, const Ast *name, const SortOrder *order,
                    PatternUse *use, Fields *fields) {
    if (name->kind != AST_NAME)
        return fail_at(planner->err, name->position, ERR_INVALID_COLUMN_REFERENCE,
                       "Expected column reference. Actual: %.*s", (int)MIN(name->source.size, 300),
                       name->source.data);
    const Field *field = scope_resolve(planner, input, name);
    const Expr *key = field ? field_expr(planner, field, name->position) : NULL;
    TRY(key &&
        (!order ? check_comparable(planner, name, key->type, "PARTITION BY") && (key = key_form(planner, key))
                : check_orderable(planner, name, key->type, "ORDER BY") &&
                      (key = sort_form(planner, key, *order))));
    LIST_PUSH(planner->arena, &use->keys, key);
    LIST_PUSH(planner->arena, fields, *field);
    return true;
}

static bool analyze_keys(Planner *planner, const Scope *input, const Ast *ast, PatternUse *use,
                         Fields *fields) {
    AstList partition = ast_children_from(ast_child(ast, AST_RECOGNIZE_PARTITION), 0),
            order = ast_children_from(ast_child(ast, AST_RECOGNIZE_ORDER), 0);
    SortOrder *orders = ARENA_ARRAY(planner->arena, SortOrder, partition.count + order.count);
    use->orders = orders;
    use->partition_count = partition.count;
    FOR_EACH (name, partition)
        TRY(add_key(planner, input, name, NULL, use, fields));
    FOR_EACH (item, order) {
        orders[use->keys.count] = sort_order_of(item);
        TRY(add_key(planner, input, ast_child(item, 0), &orders[use->keys.count], use, fields));
    }
    return true;
}

static bool same_field(Field a, Field b) { return a.expr == b.expr && a.name == b.name; }

// The keys, the measures and, for all rows of a match, the input's other columns.
static Fields output_fields(Planner *planner, const Ast *clauses, Fields input, Fields keys,
                            PatternUse *use) {
    bool has_all_rows = use->pattern->options.output != ONE_ROW_PER_MATCH;
    Fields fields = {keys.items, has_all_rows ? keys.count : use->partition_count, 0};
    FOR_EACH (measure, use->pattern->measures) {
        const Ast *name = ast_child(ast_child(ast_child(clauses, AST_CLAUSES_MEASURES), measure_at), 0);
        const Expr *column = plan_column(planner, name->name, measure->type);
        LIST_PUSH(planner->arena, &use->added, column);
        LIST_PUSH(planner->arena, &fields,
                  (Field){.name = name->name, .display = name->text, .expr = column});
    }
    FOR_EACH (field, input) {
        bool is_key = false;
        FOR_EACH (key, keys)
            is_key |= same_field(key, field);
        if (has_all_rows && !is_key)
            LIST_PUSH(planner->arena, &fields, field);
    }
    return without_table_names(planner, fields);
}

bool analyze_match_recognize(Planner *planner, const Scope *scope, const Scope *lateral, const Ast *ast,
                             Relation *out) {
    const Ast *clauses = ast_child(ast, AST_RECOGNIZE_CLAUSES), *mode = ast_child(clauses, AST_CLAUSES_MODE);
    PatternOutput output = strcmp(ast->name, "one") == 0    ? ONE_ROW_PER_MATCH
                           : strcmp(ast->name, "all") == 0  ? ALL_ROWS_PER_MATCH
                           : strcmp(ast->name, "omit") == 0 ? ALL_ROWS_OMIT_EMPTY
                                                            : ALL_ROWS_WITH_UNMATCHED;
    Relation input;
    TRY(analyze_relation(planner, scope, lateral, ast_child(ast, AST_RECOGNIZE_INPUT), &input));
    const Scope *own = scope_new(planner, NULL, input.fields);
    PatternUse use = {0};
    Fields keys = {0};
    TRY(check_input(planner, ast, own) && analyze_keys(planner, own, ast, &use, &keys));
    if (mode)
        return fail_at(planner->err, mode->position, ERR_NOT_SUPPORTED,
                       "INITIAL and SEEK are not allowed in MATCH_RECOGNIZE clause");
    ExprContext context = {
        .planner = planner, .scope = scope_new(planner, scope, input.fields), .subqueries = &use.subqueries};
    TRY(use.pattern = analyze_pattern_clauses(&context, clauses, output, NULL, &use.sources));
    out->fields = output_fields(planner, clauses, input.fields, keys, &use);
    out->plan = plan_pattern(planner, input.plan, &use);
    return out->fields.count || fail_at(planner->err, ast->position, ERR_TABLE_HAS_NO_COLUMNS,
                                        "pattern recognition output table has no columns");
}
