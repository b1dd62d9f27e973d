// analyze/guard.c: who may read a table or a file, and what a plan may tell of it.
#include "analyze/guard.h"
#include "analyze/scope.h"

static bool require(Planner *planner, AccessAction own, AccessAction lent, const char *verb,
                    TableName object) {
    if (!planner->session->guard)
        return true;
    Rights rights = planner->session->guard->rights;
    if (!rights.are_lent)
        return access_require(rights.access, own, verb, object, planner->err);
    return access_allows(rights.access, lent, object) ||
           access_deny(string_format(planner->arena, "use a view whose owner '%s' may not let others %s",
                                     rights.access->user, verb),
                       object, planner->err);
}

bool guard_select(Planner *planner, TableName name) {
    return require(planner, ACTION_SELECT, ACTION_GRANT_SELECT, "select from table", name);
}

bool fail_denied_column(Planner *planner, TableName table, const char *column) {
    return access_deny(string_format(planner->arena, "select from columns [%s] in table or view", column),
                       table, planner->err);
}

const TableLimits *guard_limits(const Planner *planner, const Table *table) {
    const Guard *guard = planner->session->guard;
    return guard ? access_limits_on(guard->rights.access, table->name, table->columns) : NULL;
}

bool guard_all_columns(Planner *planner, const Table *table) {
    const TableLimits *limits = guard_limits(planner, table);
    FOR_EACH (column, table->columns)
        if (!column.hidden && limits_of_column(limits, column.name).is_denied)
            return fail_denied_column(planner, table->name, column.name);
    return true;
}

// Columns may have been renamed since, out of the reach of their rules. Adding some does no harm.
bool guard_version(Planner *planner, const Table *current, const Table *old) {
    FOR_EACH (column, guard_limits(planner, current) ? old->columns : (ColumnDefs){0})
        if (!column.hidden && (column_at >= current->columns.count ||
                               strcmp(column.name, current->columns.items[column_at].name) != 0))
            return access_deny("select from a version with other columns of the restricted table",
                               current->name, planner->err);
    return true;
}

// "orders$files" tells the ranges and counts of all of "orders".
static bool guard_subject(Planner *planner, const Table *table) {
    TableName name = table->name;
    name.table =
        text_to_string(planner->arena, (Text){name.table, (size_t)(strrchr(name.table, '$') - name.table)});
    TRY(guard_select(planner, name));
    return !access_limits_on(planner->session->guard->rights.access, name, table->subject->columns) ||
           access_deny("select from the metadata of the restricted table", name, planner->err);
}

// A table of which the optimiser learns nothing. It can be planned, but not read.
typedef struct UnknownTable {
    Table table;
    TableOps ops;
    const Table *real;
} UnknownTable;

static bool unknown_row_count(UNUSED Table *table, double *count, UNUSED Error *err) {
    *count = -1;
    return true;
}

static bool unknown_statistics(UNUSED Table *table, UNUSED uint32_t column, UNUSED ColumnStatistics *out,
                               UNUSED Error *err) {
    return true;
}

static SplitSource *refuse_splits(const Table *table, UNUSED Arena *arena, Error *err) {
    access_deny("sample table", table->name, err);
    return NULL;
}

static Text save_real(const Table *table, Arena *arena) {
    const Table *real = ((const UnknownTable *)table)->real;
    return real->ops->save(real, arena);
}

static Table *conceal(Planner *planner, Table *table) {
    Guard *guard = planner->session->guard;
    guard->concealed_count++;
    if (!guard->shows_plan || table->view)
        return table;
    UnknownTable *unknown = ARENA_NEW(planner->arena, UnknownTable);
    *unknown = (UnknownTable){*table,
                              {.row_count = unknown_row_count,
                               .column_statistics = unknown_statistics,
                               .splits = refuse_splits,
                               .save = table->ops->save ? save_real : NULL},
                              table};
    unknown->table.ops = &unknown->ops;
    unknown->table.delegate = NULL;
    return &unknown->table;
}

Table *guard_table(Planner *planner, Table *table) {
    const Guard *guard = planner->session->guard;
    if (!guard)
        return table;
    TRY(!table->subject || guard_subject(planner, table));
    const TableLimits *limits = access_limits_on(guard->viewer, table->name, table->columns);
    bool is_known =
        access_allows(guard->viewer, ACTION_SELECT, table->name) &&
        (guard->rights.access == guard->viewer ? !limits || !limits->filter.ast : !limits && !table->subject);
    return is_known ? table : conceal(planner, table);
}

Table *guard_open_files(Planner *planner, FilesRequest request) {
    const Guard *guard = planner->session->guard;
    Metadata *metadata = planner->session->metadata;
    bool is_known = true;
    FOR_EACH (path, request.patterns) {
        TRY(require(planner, ACTION_READ_FILES, ACTION_GRANT_READ_FILES, "read files at", access_word(path)));
        is_known &= access_allows(session_viewer(planner->session), ACTION_READ_FILES, access_word(path));
    }
    request.stays_within = guard && !access_allows(guard->rights.access, ACTION_READ_FILES, access_word(""));
    Table *table = metadata->open_files(metadata, &request, planner->err);
    return !table || is_known ? table : conceal(planner, table);
}

Table *guard_open_query(Planner *planner, const char *catalog, Text query) {
    Metadata *metadata = planner->session->metadata;
    TableName function = {catalog, "system", "query"};
    Table *table;
    TRY(require(planner, ACTION_EXECUTE, ACTION_GRANT_EXECUTE, "execute function", function) &&
        metadata->open_query(metadata, catalog, query, &table, planner->err));
    if (!table)
        return fail_null(planner->err, ERR_FUNCTION_NOT_FOUND, "Table function '%s' not registered",
                         table_name_text(planner->arena, function));
    table->name = function;
    return access_allows(session_viewer(planner->session), ACTION_EXECUTE, function)
               ? table
               : conceal(planner, table);
}

const Access *guard_access_of(Planner *planner, const char *user) {
    const Access *viewer = planner->session->guard->viewer;
    return strcmp(user, viewer->user) == 0 ? viewer : viewer->of_user(viewer, user, planner->arena);
}

// The optimiser's own promise is too weak: a join's key is computed for all rows of its table, and a conjunct
// that "cannot fail" may yet run out of memory. No join is moved across a volatile filter, and
// optimize/push_predicates.c lets only harmless conjuncts past this one.
const Plan *guard_fence(Planner *planner, const Plan *plan) {
    const Expr *fence = call_operator(planner, "$fence", (ExprList){0});
    return fence ? plan_filter(planner, plan, EXPRS(planner->arena, fence)) : NULL;
}

bool fail_in_other_text(Planner *planner, SourcePos position, ErrorCode code, const char *start) {
    Error *err = planner->err;
    SourcePos inner = err->position;
    err->position = position;
    if (err->code == code || err->code == ERR_PERMISSION_DENIED ||
        strcmp(error_type(err->code), "USER_ERROR") != 0)
        return false;
    char *hint = planner->session->guard ? strstr(err->message, " Did you mean '") : NULL;
    if (hint) // it may name what only the text's author can see
        *hint = '\0';
    return fail_at(err, position, code, "%s: %s%s", start,
                   inner.line ? string_format(planner->arena, "line %u:%u: ", inner.line, inner.column) : "",
                   err->message);
}
