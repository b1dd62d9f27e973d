// query/listings/system_jdbc.c: the schema system.jdbc, whose tables answer the calls of JDBC's
// DatabaseMetaData.
#include "query/listings/listing.h"

static const ColumnDef catalogs_columns[] = {VARCHAR_COLUMN("table_cat")};
static const ColumnDef schemas_columns[] = {VARCHAR_COLUMN("table_schem"), VARCHAR_COLUMN("table_catalog")};
static const ColumnDef table_types_columns[] = {VARCHAR_COLUMN("table_type")};
static const ColumnDef tables_columns[] = {VARCHAR_COLUMN("table_cat"),
                                           VARCHAR_COLUMN("table_schem"),
                                           VARCHAR_COLUMN("table_name"),
                                           VARCHAR_COLUMN("table_type"),
                                           VARCHAR_COLUMN("remarks"),
                                           VARCHAR_COLUMN("type_cat"),
                                           VARCHAR_COLUMN("type_schem"),
                                           VARCHAR_COLUMN("type_name"),
                                           VARCHAR_COLUMN("self_referencing_col_name"),
                                           VARCHAR_COLUMN("ref_generation")};
static const ColumnDef columns_columns[] = {
    VARCHAR_COLUMN("table_cat"),        VARCHAR_COLUMN("table_schem"),
    VARCHAR_COLUMN("table_name"),       VARCHAR_COLUMN("column_name"),
    BIGINT_COLUMN("data_type"),         VARCHAR_COLUMN("type_name"),
    BIGINT_COLUMN("column_size"),       BIGINT_COLUMN("buffer_length"),
    BIGINT_COLUMN("decimal_digits"),    BIGINT_COLUMN("num_prec_radix"),
    BIGINT_COLUMN("nullable"),          VARCHAR_COLUMN("remarks"),
    VARCHAR_COLUMN("column_def"),       BIGINT_COLUMN("sql_data_type"),
    BIGINT_COLUMN("sql_datetime_sub"),  BIGINT_COLUMN("char_octet_length"),
    BIGINT_COLUMN("ordinal_position"),  VARCHAR_COLUMN("is_nullable"),
    VARCHAR_COLUMN("scope_catalog"),    VARCHAR_COLUMN("scope_schema"),
    VARCHAR_COLUMN("scope_table"),      BIGINT_COLUMN("source_data_type"),
    VARCHAR_COLUMN("is_autoincrement"), VARCHAR_COLUMN("is_generatedcolumn")};
static const ColumnDef types_columns[] = {
    VARCHAR_COLUMN("type_name"),        BIGINT_COLUMN("data_type"),
    BIGINT_COLUMN("precision"),         VARCHAR_COLUMN("literal_prefix"),
    VARCHAR_COLUMN("literal_suffix"),   VARCHAR_COLUMN("create_params"),
    BIGINT_COLUMN("nullable"),          BOOLEAN_COLUMN("case_sensitive"),
    BIGINT_COLUMN("searchable"),        BOOLEAN_COLUMN("unsigned_attribute"),
    BOOLEAN_COLUMN("fixed_prec_scale"), BOOLEAN_COLUMN("auto_increment"),
    VARCHAR_COLUMN("local_type_name"),  BIGINT_COLUMN("minimum_scale"),
    BIGINT_COLUMN("maximum_scale"),     BIGINT_COLUMN("sql_data_type"),
    BIGINT_COLUMN("sql_datetime_sub"),  BIGINT_COLUMN("num_prec_radix")};
static const ColumnDef super_tables_columns[] = {VARCHAR_COLUMN("table_cat"), VARCHAR_COLUMN("table_schem"),
                                                 VARCHAR_COLUMN("table_name"),
                                                 VARCHAR_COLUMN("supertable_name")};
static const ColumnDef super_types_columns[] = {
    VARCHAR_COLUMN("type_cat"),      VARCHAR_COLUMN("type_schem"),      VARCHAR_COLUMN("type_name"),
    VARCHAR_COLUMN("supertype_cat"), VARCHAR_COLUMN("supertype_schem"), VARCHAR_COLUMN("supertype_name")};
static const ColumnDef pseudo_columns_columns[] = {
    VARCHAR_COLUMN("table_cat"),     VARCHAR_COLUMN("table_schem"),      VARCHAR_COLUMN("table_name"),
    VARCHAR_COLUMN("column_name"),   BIGINT_COLUMN("data_type"),         BIGINT_COLUMN("column_size"),
    BIGINT_COLUMN("decimal_digits"), BIGINT_COLUMN("num_prec_radix"),    VARCHAR_COLUMN("column_usage"),
    VARCHAR_COLUMN("remarks"),       BIGINT_COLUMN("char_octet_length"), BIGINT_COLUMN("is_nullable")};
static const ColumnDef procedures_columns[] = {
    VARCHAR_COLUMN("procedure_cat"), VARCHAR_COLUMN("procedure_schem"), VARCHAR_COLUMN("procedure_name"),
    VARCHAR_COLUMN("remarks"),       BIGINT_COLUMN("procedure_type"),   VARCHAR_COLUMN("specific_name")};
static const ColumnDef attributes_columns[] = {
    VARCHAR_COLUMN("type_cat"),        VARCHAR_COLUMN("type_schem"),      VARCHAR_COLUMN("type_name"),
    VARCHAR_COLUMN("attr_name"),       BIGINT_COLUMN("data_type"),        VARCHAR_COLUMN("attr_type_name"),
    BIGINT_COLUMN("attr_size"),        BIGINT_COLUMN("decimal_digits"),   BIGINT_COLUMN("num_prec_radix"),
    BIGINT_COLUMN("nullable"),         VARCHAR_COLUMN("remarks"),         VARCHAR_COLUMN("attr_def"),
    BIGINT_COLUMN("sql_data_type"),    BIGINT_COLUMN("sql_datetime_sub"), BIGINT_COLUMN("char_octet_length"),
    BIGINT_COLUMN("ordinal_position"), VARCHAR_COLUMN("is_nullable"),     VARCHAR_COLUMN("scope_catalog"),
    VARCHAR_COLUMN("scope_schema"),    VARCHAR_COLUMN("scope_table"),     BIGINT_COLUMN("source_data_type")};
static const ColumnDef udts_columns[] = {VARCHAR_COLUMN("type_cat"),  VARCHAR_COLUMN("type_schem"),
                                         VARCHAR_COLUMN("type_name"), VARCHAR_COLUMN("class_name"),
                                         VARCHAR_COLUMN("data_type"), VARCHAR_COLUMN("remarks"),
                                         VARCHAR_COLUMN("base_type")};
static const ColumnDef procedure_columns_columns[] = {VARCHAR_COLUMN("procedure_cat"),
                                                      VARCHAR_COLUMN("procedure_schem"),
                                                      VARCHAR_COLUMN("procedure_name"),
                                                      VARCHAR_COLUMN("column_name"),
                                                      BIGINT_COLUMN("column_type"),
                                                      BIGINT_COLUMN("data_type"),
                                                      VARCHAR_COLUMN("type_name"),
                                                      BIGINT_COLUMN("precision"),
                                                      BIGINT_COLUMN("length"),
                                                      BIGINT_COLUMN("scale"),
                                                      BIGINT_COLUMN("radix"),
                                                      BIGINT_COLUMN("nullable"),
                                                      VARCHAR_COLUMN("remarks"),
                                                      VARCHAR_COLUMN("column_def"),
                                                      BIGINT_COLUMN("sql_data_type"),
                                                      BIGINT_COLUMN("sql_datetime_sub"),
                                                      BIGINT_COLUMN("char_octet_length"),
                                                      BIGINT_COLUMN("ordinal_position"),
                                                      VARCHAR_COLUMN("is_nullable"),
                                                      VARCHAR_COLUMN("specific_name")};

enum { JAVA_OBJECT = 2000, NONE = -1 };

// How JDBC sees a type. `size` is in digits or characters; for a time it is that without a fraction.
typedef struct JdbcType {
    const char *name;
    TypeKind kind;
    int32_t code, size, radix;
} JdbcType;

static const JdbcType jdbc_types[] = {
    {"unknown", TYPE_UNKNOWN, JAVA_OBJECT, NONE, NONE},
    {"boolean", TYPE_BOOLEAN, 16, NONE, NONE},
    {"tinyint", TYPE_TINYINT, -6, 3, 10},
    {"smallint", TYPE_SMALLINT, 5, 5, 10},
    {"integer", TYPE_INTEGER, 4, 10, 10},
    {"bigint", TYPE_BIGINT, -5, 19, 10},
    {"real", TYPE_REAL, 7, 24, 2},
    {"double", TYPE_DOUBLE, 8, 53, 2},
    {"decimal", TYPE_DECIMAL, 3, DECIMAL_MAX_PRECISION, 10},
    {"varchar", TYPE_VARCHAR, 12, UNBOUNDED_LENGTH, NONE},
    {"char", TYPE_CHAR, 1, CHAR_MAX_LENGTH, NONE},
    {"varbinary", TYPE_VARBINARY, -3, UNBOUNDED_LENGTH, NONE},
    {"date", TYPE_DATE, 91, 14, NONE},
    {"time", TYPE_TIME, 92, 8, NONE},
    {"time with time zone", TYPE_TIME_TZ, 2013, 14, NONE},
    {"timestamp", TYPE_TIMESTAMP, 93, 21, NONE},
    {"timestamp with time zone", TYPE_TIMESTAMP_TZ, 2014, 55, NONE},
    {"interval day to second", TYPE_INTERVAL_DAY, JAVA_OBJECT, NONE, NONE},
    {"interval year to month", TYPE_INTERVAL_YEAR, JAVA_OBJECT, NONE, NONE},
    {"array", TYPE_ARRAY, 2003, NONE, NONE},
    {"map", TYPE_MAP, JAVA_OBJECT, NONE, NONE},
    {"row", TYPE_ROW, JAVA_OBJECT, NONE, NONE},
    {"json", TYPE_JSON, JAVA_OBJECT, NONE, NONE},
    {"uuid", TYPE_UUID, JAVA_OBJECT, NONE, NONE},
    {"ipaddress", TYPE_IPADDRESS, JAVA_OBJECT, NONE, NONE},
};

// A type that the table lacks is an object, as `unknown` is.
static const JdbcType *jdbc_type(TypeKind kind) {
    size_t at = COUNT_OF(jdbc_types) - 1;
    while (at && jdbc_types[at].kind != kind)
        at--;
    return &jdbc_types[at];
}

static void add_optional(RowSet *rows, int32_t number) {
    if (number == NONE)
        row_set_add_nulls(rows, 1);
    else
        row_set_add_integer(rows, number);
}

static bool fill_catalogs(VirtualScan *scan, UNUSED Error *err) {
    FOR_EACH (name, catalogs_list(scan->context, scan->rows.arena))
        row_set_add_string(&scan->rows, name);
    return true;
}

static bool fill_table_types(VirtualScan *scan, UNUSED Error *err) {
    row_set_add_string(&scan->rows, "TABLE");
    row_set_add_string(&scan->rows, "VIEW");
    return true;
}

static void add_table(RowSet *rows, const Table *table) {
    row_set_add_table_name(rows, table->name);
    row_set_add_string(rows, table->view ? "VIEW" : "TABLE");
    row_set_add_nulls(rows, 6);
}

static void add_column(RowSet *rows, const ColumnDef *column, uint32_t position) {
    const Type *type = column->type ? column->type : &type_unknown;
    const JdbcType *jdbc = jdbc_type(type->kind);
    bool is_decimal = type->kind == TYPE_DECIMAL,
         is_text = type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR;
    bool is_time = kind_has_parameters(type->kind) && !is_decimal && !is_text;
    int32_t size = is_decimal || is_text
                       ? type->precision
                       : jdbc->size + (is_time && type->precision ? type->precision + 1 : 0);
    row_set_add_string(rows, column->name);
    row_set_add_integer(rows, jdbc->code);
    row_set_add_string(rows, column_type_name(column));
    add_optional(rows, size);
    row_set_add_integer(rows, 0);
    add_optional(rows, is_decimal ? type->scale : is_time ? type->precision : NONE);
    add_optional(rows, jdbc->radix);
    row_set_add_integer(rows, !column->not_null);
    row_set_add_string(rows, column->comment);
    row_set_add_nulls(rows, 3);
    add_optional(rows, is_text || type->kind == TYPE_VARBINARY ? size : NONE);
    row_set_add_integer(rows, position);
    row_set_add_string(rows, column->not_null ? "NO" : "YES");
    row_set_add_nulls(rows, 6);
}

static void add_columns(RowSet *rows, const Table *table) {
    uint32_t position = 0;
    FOR_EACH (column, table->columns) {
        if (column.hidden)
            continue;
        row_set_add_table_name(rows, table->name);
        add_column(rows, &column, ++position);
    }
}

static bool fill_types(VirtualScan *scan, UNUSED Error *err) {
    enum { NULLABLE = 1, SEARCHABLE = 3 };
    RowSet *rows = &scan->rows;
    for (const JdbcType *type = jdbc_types; type < jdbc_types + COUNT_OF(jdbc_types); type++) {
        row_set_add_string(rows, type->name);
        row_set_add_integer(rows, type->code);
        add_optional(rows, type->size);
        row_set_add_nulls(rows, 3);
        row_set_add_integer(rows, NULLABLE);
        row_set_add_integer(rows, type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR);
        row_set_add_integer(rows, SEARCHABLE);
        row_set_add_nulls(rows, 1);
        row_set_add_integer(rows, false);
        row_set_add_nulls(rows, 2);
        row_set_add_integer(rows, 0);
        row_set_add_integer(rows, type->kind == TYPE_DECIMAL ? DECIMAL_MAX_PRECISION : 0);
        row_set_add_nulls(rows, 2);
        add_optional(rows, type->radix);
    }
    return true;
}

static bool fill_schemas(VirtualScan *scan, Error *err) { return listing_add_schemas(scan, 1, err); }
static bool fill_tables(VirtualScan *scan, Error *err) {
    return listing_visit_tables(scan, LIST_NAMES, add_table, err);
}
static bool fill_columns(VirtualScan *scan, Error *err) {
    return listing_visit_tables(scan, LIST_OPENED, add_columns, err);
}

const VirtualTableDef system_jdbc_tables[] = {
    {"jdbc", "catalogs", COLUMNS(catalogs_columns), fill_catalogs, false},
    {"jdbc", "schemas", COLUMNS(schemas_columns), fill_schemas, true},
    {"jdbc", "table_types", COLUMNS(table_types_columns), fill_table_types, false},
    {"jdbc", "tables", COLUMNS(tables_columns), fill_tables, true},
    {"jdbc", "columns", COLUMNS(columns_columns), fill_columns, true},
    {"jdbc", "types", COLUMNS(types_columns), fill_types, false},
    {"jdbc", "super_tables", COLUMNS(super_tables_columns), NULL, false},
    {"jdbc", "super_types", COLUMNS(super_types_columns), NULL, false},
    {"jdbc", "pseudo_columns", COLUMNS(pseudo_columns_columns), NULL, false},
    {"jdbc", "procedures", COLUMNS(procedures_columns), NULL, false},
    {"jdbc", "attributes", COLUMNS(attributes_columns), NULL, false},
    {"jdbc", "udts", COLUMNS(udts_columns), NULL, false},
    {"jdbc", "procedure_columns", COLUMNS(procedure_columns_columns), NULL, false},
    {0},
};
