// spi/access.c: refusals, and what a table's limits mean for its columns.
#include "spi/access.h"

bool access_deny(const char *verb, TableName object, Error *err) {
    const char *catalog = object.catalog, *schema = object.schema, *last = object.table;
    return fail_with(err, ERR_PERMISSION_DENIED, "Access Denied: Cannot %s%s%s%s%s%s%s", verb,
                     catalog || last ? " " : "", catalog ? catalog : "", schema ? "." : "",
                     schema ? schema : "", schema && last ? "." : "", last ? last : "");
}

bool access_require(const Access *access, AccessAction action, const char *verb, TableName object,
                    Error *err) {
    TableName catalog = {.catalog = object.catalog};
    if (access_allows(access, action, object))
        return true;
    return object.catalog && !access_allows(access, ACTION_ENTER, catalog)
               ? access_deny("access catalog", catalog, err)
               : access_deny(verb, object, err);
}

ColumnLimit limits_of_column(const TableLimits *limits, const char *column) {
    for (uint32_t i = 0; limits && i < limits->columns.count; i++)
        if (strcmp(limits->columns.items[i].name, column) == 0)
            return limits->columns.items[i];
    return (ColumnLimit){0};
}

bool limits_mask_any(const TableLimits *limits, ColumnDefs columns) {
    FOR_EACH (column, columns)
        if (limits_of_column(limits, column.name).mask.ast)
            return true;
    return false;
}

const TableLimits *access_limits_on(const Access *access, TableName name, ColumnDefs columns) {
    const TableLimits *limits = access ? access->limits(access, name) : NULL;
    if (!limits || limits->filter.ast || limits_mask_any(limits, columns))
        return limits;
    FOR_EACH (column, columns)
        if (limits_of_column(limits, column.name).is_denied)
            return limits;
    return NULL;
}

ColumnDefs access_described_columns(const Access *access, const Table *table, Arena *arena) {
    if (access_allows(access, ACTION_DESCRIBE_ALL, table->name))
        return table->columns;
    ColumnDefs columns = {0};
    const TableLimits *limits = access->limits(access, table->name);
    FOR_EACH (column, access_allows(access, ACTION_DESCRIBE, table->name) ? table->columns : columns) {
        column.hidden |= limits_of_column(limits, column.name).is_denied;
        LIST_PUSH(arena, &columns, column);
    }
    return columns;
}
