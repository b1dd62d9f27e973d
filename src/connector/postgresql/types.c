// connector/postgresql/types.c: PostgreSQL's types as the engine's, as Trino maps them, and back.
#include "connector/postgresql/internal.h"

#include "type/datetime.h"

#include <stdlib.h>

enum {
    NAME,
    FULL_TYPE,
    TYPE_NAME,
    IS_ENUM,
    MODIFIER,
    IS_ARRAY,
    DIMENSIONS,
    NOT_NULL,
    COMMENT,
    COLLATION,
    IS_BYTEWISE,
    FIELD_COUNT
};
enum { MODIFIER_BASE = 4, MOST_VARCHAR_LENGTH = 10485760 };

// `@` is a query for the columns. It follows domains and arrays down to a plain type.
static const char columns_sql[] =
    "WITH RECURSIVE given(place, name, type, modifier, dimensions, not_null, comment, collation_id) AS (@), "
    "resolved(place, step, type, modifier, is_array) AS ("
    " SELECT place, 0, type, modifier, false FROM given UNION ALL"
    " SELECT place, step + 1, CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END,"
    "  CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE modifier END, is_array OR t.typtype <> 'd'"
    " FROM resolved JOIN pg_catalog.pg_type t ON t.oid = type"
    " WHERE t.typtype = 'd' OR (left(t.typname, 1) = '_' AND t.typcategory = 'A' AND NOT is_array)) "
    "SELECT DISTINCT ON (place) name, pg_catalog.format_type(g.type, g.modifier),"
    " CASE WHEN t.typtype = 'b' THEN t.typname::text ELSE t.oid::regtype::text END, t.typtype = 'e', "
    "r.modifier, is_array,"
    " dimensions, not_null, comment, c.oid, c.collisdeterministic "
    "FROM given g JOIN resolved r USING (place) JOIN pg_catalog.pg_type t ON t.oid = r.type"
    " LEFT JOIN pg_catalog.pg_collation c ON c.oid = collation_id ORDER BY place, step DESC";

static bool is_true(const char *cell) { return cell && *cell == 't'; }

// Equality is bytewise in any deterministic collation. "C" orders by bytes, which only in UTF-8 is by code
// points.
static Form text_form(const PostgresqlLink *link, const char *value, const char *collation, bool is_bytewise,
                      Arena *arena) {
    const char *bytewise = string_format(arena, "(%s COLLATE \"C\")", value);
    return (Form){.value = value,
                  .equal = is_bytewise ? value : bytewise,
                  .order = link->is_utf8 ? bytewise : NULL,
                  .like = !link->is_utf8 ? NULL
                          : is_bytewise  ? value
                                         : bytewise,
                  .collation = is_bytewise ? collation : NULL,
                  .is_ascii_only = !link->is_utf8};
}

static const Type *moment_type(TypeKind kind, int32_t modifier, Arena *arena) {
    return type_sized(arena, kind,
                      modifier < 0 ? TIMESTAMP_MICROS_PRECISION : MIN(modifier, TIMESTAMP_MICROS_PRECISION));
}

// One whose binary form is that of the engine's wire type; or NULL.
static const Type *plain_type(const char *name, int32_t modifier, Arena *arena) {
    static const Type *const unsized[] = {&type_boolean, &type_smallint, &type_integer,   &type_bigint,
                                          &type_real,    &type_double,   &type_varbinary, &type_date,
                                          &type_uuid,    &type_varchar};
    static const TypeKind moments[] = {TYPE_TIME, TYPE_TIMESTAMP, TYPE_TIMESTAMP_TZ};
    int32_t size = modifier - MODIFIER_BASE;
    for (size_t i = 0; i < COUNT_OF(unsized); i++)
        if (strcmp(name, postgresql_wire_name(unsized[i])) == 0)
            return unsized[i];
    for (size_t i = 0; i < COUNT_OF(moments); i++)
        if (strcmp(name, postgresql_wire_name(&(Type){.kind = moments[i]})) == 0)
            return moment_type(moments[i], modifier, arena);
    if (strcmp(name, "varchar") == 0)
        return size > 0 ? type_sized(arena, TYPE_VARCHAR, size) : &type_varchar;
    if (strcmp(name, "bpchar") == 0 && size > 0 && size <= CHAR_MAX_LENGTH)
        return type_sized(arena, TYPE_CHAR, size);
    return NULL;
}

// For a column that is no array, or for an array's elements. NULL if the engine has no equal.
static const Type *map_type(const PostgresqlLink *link, const char *const *row, StoredColumn *column,
                            Arena *arena) {
    const Database *database = link->link.database;
    const char *name = row[TYPE_NAME];
    int32_t modifier = (int32_t)strtol(row[MODIFIER], NULL, 10), size = modifier - MODIFIER_BASE;
    const Type *type = plain_type(name, modifier, arena);
    Form *form = &column->form;
    *form = type ? form_of_type(database->kind->dialect, type) : (Form){.value = "@"};
    if (type && (type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR))
        *form = text_form(link, "@", row[COLLATION], is_true(row[IS_BYTEWISE]), arena);
    if (type && type->kind == TYPE_CHAR)
        form->order = form->like = NULL;
    if (type && type->kind == TYPE_TIME) // 24:00:00 is midnight
        form->value = form->equal = form->order = "(@ + interval '0')";
    if (type)
        return type;
    if (strcmp(name, "numeric") == 0) // the scale has 11 bits, and a sign
        return database_decimal_type(database, size < 0 ? 0 : size >> 16,
                                     size < 0 ? 0 : ((size & 0x7FF) ^ 0x400) - 0x400, arena, form);
    column->cast = string_format(arena, "::%s", row[FULL_TYPE]);
    if (strcmp(name, "json") == 0 || strcmp(name, "jsonb") == 0)
        return &type_json;
    if (is_true(row[IS_ENUM]) || strcmp(name, "money") == 0 || strcmp(name, "name") == 0) {
        *form = text_form(link, "@::text", NULL, true, arena);
        return &type_varchar;
    }
    TRY(!is_true(row[IS_ARRAY]));
    if (strcmp(name, "oid") == 0) {
        *form = (Form){"@::int8", "@::int8", "@::int8", .number = "@::int8::numeric"};
        return &type_bigint;
    }
    if (strcmp(name, "bit") == 0 && modifier == 1) {
        *form = (Form){.value = "(@ = B'1')", .equal = "(@ = B'1')"};
        column->cast = "::int4::bit(1)";
        return &type_boolean;
    }
    return strcmp(name, "hstore") == 0 ? type_map(arena, &type_varchar, &type_varchar) : NULL;
}

static void add_column(const PostgresqlLink *link, const char *const *row, Arena *arena, StoredColumns *out) {
    const Database *database = link->link.database;
    const char *cast = string_format(arena, "::%s", row[FULL_TYPE]), *name = row[TYPE_NAME];
    ArrayMapping arrays = ((const Postgresql *)database->own)->arrays;
    StoredColumn column = {.name = row[NAME],
                           .def = {.comment = row[COMMENT], .not_null = is_true(row[NOT_NULL])}};
    const Type *type = column.def.type = map_type(link, row, &column, arena);
    if (is_true(row[IS_ARRAY])) {
        name = string_format(arena, "_%s", name);
        for (long left = MAX(strtol(row[DIMENSIONS], NULL, 10), 1); type && left > 0; left--) {
            type = type_array(arena, type);
            type = postgresql_wire_name(type) ? type : NULL;
        }
        column.def.type = arrays == ARRAYS_AS_JSON ? &type_json : arrays == ARRAYS_AS_ARRAY ? type : NULL;
        column.form = (Form){.value = arrays == ARRAYS_AS_JSON ? "to_json(@)" : "@"};
        column.is_read_only = arrays == ARRAYS_AS_JSON;
        column.cast = cast;
    }
    // A cast to text is not always what psql shows, and a row of nulls IS NULL.
    Form as_text = text_form(link, "(CASE num_nulls(@) WHEN 0 THEN format('%s', @) END)", NULL, false, arena);
    database_add_column(database, column, name, as_text, arena, out);
    StoredColumn *added = &out->items[out->count - 1];
    if (added->form.value == as_text.value) {
        added->cast = cast;
        added->is_read_only = false;
    }
}

static bool find_types(Link *link, const char *given, Arena *arena, StoredColumns *out, Error *err) {
    Answer answer;
    TRY(link_run(link, template_fill(arena, columns_sql, given), arena, &answer, err));
    if (answer.column_count != FIELD_COUNT)
        return database_fail(link->database, err, "its list of columns is malformed");
    for (uint32_t i = 0; i < answer_rows(&answer); i++)
        add_column((const PostgresqlLink *)link, answer_row(&answer, i), arena, out);
    return true;
}

bool postgresql_find_columns(Link *link, StoredTable *table, Arena *arena, Error *err) {
    return find_types(
        link,
        template_fill(
            arena,
            "SELECT attnum, attname, atttypid, atttypmod, attndims, attnotnull,"
            " pg_catalog.col_description(attrelid, attnum), attcollation FROM pg_catalog.pg_attribute"
            " WHERE attrelid = @::oid AND attnum > 0 AND NOT attisdropped",
            sql_string(link->database->kind->dialect, arena, table->id)),
        arena, &table->columns, err);
}

bool postgresql_describe_query(Link *link, const char *query, Arena *arena, StoredColumns *out, Error *err) {
    ResultFields fields = {0};
    TextBuffer given = {.arena = arena};
    TRY(postgresql_describe(link, query, arena, &fields, err));
    FOR_EACH (field, fields)
        buffer_printf(&given, "%s (%u, %s::text, %u::oid, %d, 0, false, NULL::text, 0::oid)",
                      field_at ? "," : "VALUES", field_at,
                      sql_string(link->database->kind->dialect, arena, field.name), field.type,
                      field.modifier);
    return !fields.count || find_types(link, given.data, arena, out, err);
}

const char *postgresql_wire_type(const Type *type, Arena *arena) {
    return template_fill(arena, type->kind == TYPE_ARRAY ? "@[]" : "@", postgresql_wire_name(type));
}

const char *postgresql_store_column(StoredColumn *column, Arena *arena) {
    const Type *type = column->def.type;
    const char *name = postgresql_wire_name(type);
    TRY(name);
    switch (type->kind) {
    case TYPE_ARRAY: {
        StoredColumn element = {.def.type = type_field(type, 0)};
        TRY(name = template_fill(arena, "@[]", postgresql_store_column(&element, arena)));
        column->def.type = type_array(arena, element.def.type);
        column->cast = string_format(arena, "::%s", name);
        return name;
    }
    case TYPE_JSON: column->cast = "::jsonb"; return "jsonb";
    case TYPE_DECIMAL: return type->name;
    case TYPE_CHAR: return type->precision ? type->name : NULL;
    case TYPE_VARCHAR:
        return type->precision && type->precision <= MOST_VARCHAR_LENGTH ? type->name : "varchar";
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ:
        column->def.type = moment_type(type->kind, type->precision, arena);
        return string_format(arena, "%s(%d)", name, column->def.type->precision);
    default: return name;
    }
}
