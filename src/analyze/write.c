// analyze/write.c: CREATE TABLE and INSERT, with Trino's assignment rules and errors.
#include "analyze/write.h"

#include "analyze/guard.h"
#include "analyze/scope.h"
#include "base/names.h"

static uint64_t name_hash(const char *name) { return hash_text(text_of(name)); }

// `by_name` maps the hashes of names to ColumnDefs.
static const ColumnDef *find_column(const Map *by_name, const char *name) {
    const ColumnDef *column;
    for (uint32_t cursor = 0; (column = map_next(by_name, name_hash(name), &cursor));)
        if (strcmp(column->name, name) == 0)
            break;
    return column;
}

static bool add_column(Planner *planner, Map *by_name, ColumnDefs *columns, ColumnDef column, SourcePos at) {
    if (find_column(by_name, column.name))
        return fail_at(planner->err, at, ERR_DUPLICATE_COLUMN_NAME,
                       "Column name '%s' specified more than once", column.name);
    if (column.type->kind == TYPE_UNKNOWN)
        return fail_at(planner->err, at, ERR_COLUMN_TYPE_UNKNOWN, "Column type is unknown: %s", column.name);
    map_put(by_name, name_hash(column.name), arena_copy(planner->arena, &column, sizeof column));
    LIST_PUSH(planner->arena, columns, column);
    return true;
}

bool analyze_no_properties(Planner *planner, const Ast *properties, const char *catalog, const char *owner,
                           ErrorCode code) {
    return !properties || fail_with(planner->err, code, "Catalog '%s' %s property '%s' does not exist",
                                    catalog, owner, ast_child(ast_child(properties, 0), 0)->name);
}

const Type *analyze_column_type(Planner *planner, const Ast *ast, const char *column, SourcePos position) {
    const Type *type = analyze_type(planner, ast);
    if (type ? type->kind == TYPE_UNKNOWN : planner->err->code != ERR_NOT_SUPPORTED)
        return fail_null_at(planner->err, position, type ? ERR_COLUMN_TYPE_UNKNOWN : ERR_TYPE_NOT_FOUND,
                            "Unknown type '%.*s' for column '%s'", (int)ast->source.size, ast->source.data,
                            column);
    return type;
}

bool analyze_column_definition(Planner *planner, const Ast *definition, const char *catalog, ColumnDef *out) {
    const Ast *comment = ast_child(definition, AST_COLUMN_COMMENT);
    *out = (ColumnDef){.name = ast_last_child(ast_child(definition, AST_COLUMN_NAME))->name,
                       .comment = comment ? comment->text : NULL,
                       .not_null = definition->flags & AST_NOT_NULL};
    TRY(out->type = analyze_column_type(planner, ast_child(definition, AST_COLUMN_TYPE), out->name,
                                        definition->position));
    return analyze_no_properties(planner, ast_child(definition, AST_COLUMN_PROPERTIES), catalog, "column",
                                 ERR_INVALID_COLUMN_PROPERTY);
}

static const Table *liked_table(Planner *planner, const Ast *like, const char *catalog) {
    Metadata *metadata = planner->session->metadata;
    TableName name;
    Table *table;
    TRY(analyze_table_name(planner, ast_child(like, 0), &name) && guard_select(planner, name));
    TRY(!like->value || access_require(session_viewer(planner->session), ACTION_SHOW_CREATE,
                                       "reference properties of table", name, planner->err));
    if (!metadata->has_catalog(metadata, name.catalog))
        return fail_null_at(planner->err, like->position, ERR_CATALOG_NOT_FOUND,
                            "LIKE table catalog '%s' does not exist", name.catalog);
    TRY(metadata->find_table(metadata, name, &table, planner->err));
    if (!table) {
        fail_at(planner->err, like->position, ERR_TABLE_NOT_FOUND, "LIKE table '%s' does not exist",
                table_name_text(planner->arena, name));
        suggest_name(planner, name);
    } else if (like->value && strcmp(name.catalog, catalog) != 0) {
        return fail_null_at(planner->err, like->position, ERR_NOT_SUPPORTED,
                            "CREATE TABLE LIKE table INCLUDING PROPERTIES across catalogs is not supported");
    }
    return table;
}

// NOT NULL is copied only within a catalog: all of tpch's columns have it, and its copies should take nulls.
static bool add_liked_columns(Planner *planner, const Ast *like, const char *catalog, Map *by_name,
                              ColumnDefs *out) {
    const Table *table = liked_table(planner, like, catalog);
    TRY(table && guard_all_columns(planner, table));
    FOR_EACH (column, table->columns) {
        if (column.hidden)
            continue;
        if (!column.type)
            return fail_at(planner->err, like->position, ERR_NOT_SUPPORTED,
                           "Column '%s' has a type that is not supported yet: %s", column.name,
                           column.foreign_type);
        column.not_null &= strcmp(table->name.catalog, catalog) == 0;
        TRY(add_column(planner, by_name, out, column, like->position));
    }
    return true;
}

bool analyze_column_definitions(Planner *planner, const Ast *create, const char *catalog, ColumnDefs *out) {
    Map by_name = {.arena = planner->arena};
    int64_t inclusions = 0;
    FOR_EACH (element, ast_child(create, AST_CREATE_COLUMNS)->children) {
        if (element->kind == AST_LIKE_TABLE) {
            if ((inclusions += element->value) > 1)
                return fail_at(planner->err, element->position, ERR_NOT_SUPPORTED,
                               "Only one LIKE clause can specify INCLUDING PROPERTIES");
            TRY(add_liked_columns(planner, element, catalog, &by_name, out));
            continue;
        }
        const Ast *name = ast_child(element, AST_COLUMN_NAME);
        if (name->children.count > 1)
            return fail_at(planner->err, name->position, ERR_NOT_SUPPORTED,
                           "Column name '%s' must not be qualified", ast_dotted_name(planner->arena, name));
        ColumnDef column;
        TRY(analyze_column_definition(planner, element, catalog, &column));
        TRY(add_column(planner, &by_name, out, column, element->position));
    }
    return true;
}

bool analyze_derived_columns(Planner *planner, const Ast *create, const QueryPlan *query, ColumnDefs *out) {
    AstList aliases = ast_children_from(ast_child(create, AST_CREATE_COLUMNS), 0);
    if (aliases.count && aliases.count != query->names.count)
        return fail_at(planner->err, aliases.items[0]->position, ERR_MISMATCHED_COLUMN_ALIASES,
                       "Column alias list has %u entries but relation has %u columns", aliases.count,
                       query->names.count);
    Map by_name = {.arena = planner->arena};
    for (uint32_t i = 0; i < query->names.count; i++) {
        const char *name = aliases.count ? aliases.items[i]->name : query->names.items[i];
        if (!name)
            return fail_at(planner->err, create->position, ERR_MISSING_COLUMN_NAME,
                           "Column name not specified at position %u", i + 1);
        ColumnDef column = {.name = name_lower(planner->arena, text_of(name)),
                            .type = query->plan->outputs.items[i]->type};
        TRY(add_column(planner, &by_name, out, column, create->position));
    }
    return true;
}

// A conjunct of a filter that keeps every row or fails, so that no rewrite drops it.
static const Expr *length_check(Arena *arena, const Expr *value, const Type *to, Error *err) {
    const Type *const types[] = {value->type, &type_bigint, &type_varchar};
    const Function *function = function_resolve(arena, "$check_length", types, COUNT_OF(types), err);
    TRY(function);
    Value conversion = {.text = text_of(string_format(arena, "from %s to %s", value->type->name, to->name))};
    const Expr *fits = expr_call(arena, function,
                                 EXPRS(arena, value, expr_integer(arena, &type_bigint, to->precision),
                                       expr_constant(arena, &type_varchar, conversion)));
    return expr_coalesce(arena, EXPRS(arena, fits, expr_boolean(arena, true)));
}

static bool is_character(const Type *type) { return type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR; }

// A cast cuts text that is too long, where an assignment may drop only spaces.
static const Expr *assign(Planner *planner, const Expr *value, const Type *to, ExprList *checks) {
    if (is_character(value->type) && is_character(to) && value->type->precision > to->precision) {
        const Expr *check = length_check(planner->arena, value, to, planner->err);
        TRY(check);
        LIST_PUSH(planner->arena, checks, check);
    }
    return expr_cast(planner->arena, value, to, planner->err);
}

typedef LIST(uint32_t) Positions;

// Where in the table each column of the query goes.
static bool target_positions(Planner *planner, const Ast *names, ColumnDefs columns, Positions *out) {
    Map by_name = {.arena = planner->arena};
    bool *named = ARENA_ARRAY(planner->arena, bool, columns.count);
    for (uint32_t i = 0; i < columns.count; i++) {
        map_put(&by_name, name_hash(columns.items[i].name), &columns.items[i]);
        if (!names)
            LIST_PUSH(planner->arena, out, i);
    }
    FOR_EACH (name, ast_children_from(names, 0)) {
        const ColumnDef *column = find_column(&by_name, name->name);
        if (!column)
            return fail_at(planner->err, name->position, ERR_COLUMN_NOT_FOUND,
                           "Insert column name does not exist in target table: %s", name->name);
        uint32_t position = (uint32_t)(column - columns.items);
        if (named[position])
            return fail_at(planner->err, name->position, ERR_DUPLICATE_COLUMN_NAME,
                           "Insert column name is specified more than once: %s", name->name);
        named[position] = true;
        LIST_PUSH(planner->arena, out, position);
    }
    return true;
}

static bool holds_bounded_text(const Type *type) {
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const Type *inner = type_field(type, i);
        if ((is_character(inner) && inner->precision != UNBOUNDED_LENGTH) || holds_bounded_text(inner))
            return true;
    }
    return false;
}

// Assignment allows any conversion between two types that have a common one, narrowing too; but not one that
// could cut text inside a nested value, where no length is checked.
bool type_is_assignable(Arena *arena, const Type *from, const Type *to) {
    return holds_bounded_text(to) ? type_coerces_to(from, to) : type_common(arena, from, to) != NULL;
}

static bool check_types(Planner *planner, ExprList values, Positions positions, ColumnDefs columns) {
    bool compatible = values.count == positions.count;
    for (uint32_t i = 0; compatible && i < values.count; i++)
        compatible =
            type_is_assignable(planner->arena, values.items[i]->type, columns.items[positions.items[i]].type);
    if (compatible)
        return true;
    TextBuffer table = {.arena = planner->arena}, query = {.arena = planner->arena};
    FOR_EACH (position, positions)
        buffer_printf(&table, "%s%s", table.size ? ", " : "", columns.items[position].type->name);
    FOR_EACH (value, values)
        buffer_printf(&query, "%s%s", query.size ? ", " : "", value->type->name);
    return fail_with(planner->err, ERR_TYPE_MISMATCH,
                     "Insert query has mismatched column types: Table: [%s], Query: [%s]",
                     buffer_string(&table), buffer_string(&query));
}

const Plan *analyze_assignments(Planner *planner, const Plan *input, const Expr *const *given,
                                TableWrite *write) {
    ExprList values = {0}, checks = {0};
    FOR_EACH (column, write->columns) {
        const Expr *value = given[column_at] ? assign(planner, given[column_at], column.type, &checks)
                                             : expr_null(planner->arena, column.type);
        TRY(value);
        LIST_PUSH(planner->arena, &values, value);
    }
    input = plan_extend(planner, plan_filter(planner, input, checks), &values);
    return plan_write(planner, input, values, write);
}

const Plan *analyze_insert(Planner *planner, const Ast *insert, const Table *table, TableWrite *write) {
    QueryPlan query;
    Positions positions = {0};
    TRY(analyze_query(planner, ast_last_child(insert), &query));
    TRY(target_positions(planner, ast_child(insert, 1), write->columns, &positions));
    TRY(check_types(planner, query.plan->outputs, positions, write->columns));
    // A row filter must see all that is stored, so under one the other columns are null.
    const TableLimits *limits = guard_limits(planner, table);
    if (write->has_defaults && !(limits && limits->filter.ast)) {
        ColumnDefs named = {0};
        for (uint32_t i = 0; i < positions.count; i++) {
            LIST_PUSH(planner->arena, &named, write->columns.items[positions.items[i]]);
            positions.items[i] = i;
        }
        write->columns = named;
    }
    const Expr **given = ARENA_ARRAY(planner->arena, const Expr *, write->columns.count);
    for (uint32_t i = 0; i < positions.count; i++)
        given[positions.items[i]] = query.plan->outputs.items[i];
    const Plan *plan = analyze_assignments(planner, query.plan, given, write);
    return plan ? restrict_insert(planner, table, insert->position, plan) : NULL;
}

bool analyze_row_columns(Planner *planner, const Expr *row, ColumnDefs *columns, ExprList *values) {
    for (uint32_t i = 0; i < row->type->fields.count; i++) {
        const Expr *value = row_field(planner, row, i);
        TRY(value);
        LIST_PUSH(planner->arena, columns,
                  (ColumnDef){.name = row->type->fields.items[i].name, .type = value->type});
        LIST_PUSH(planner->arena, values, value);
    }
    return true;
}

const Expr *analyze_changed_row(Planner *planner, const Expr *row, ColumnDefs columns, ExprList values) {
    Arena *arena = planner->arena;
    TypeList types = {0};
    NameList names = {0};
    FOR_EACH (column, columns) {
        LIST_PUSH(arena, &types, column.type);
        LIST_PUSH(arena, &names, column.name);
    }
    const Type *type = type_compound(arena, TYPE_ROW, types, names.items);
    if (type->traits & TOO_LARGE)
        return fail_null(planner->err, ERR_NOT_SUPPORTED, "The row's type would be too large");
    const Expr *changed = row_of(planner, values);
    TRY(changed && (changed = expr_cast(arena, changed, type, planner->err)));
    return expr_if(arena, expr_is_null(arena, row), expr_null(arena, type), changed);
}
