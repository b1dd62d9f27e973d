// connector/hive/definition.c: from CREATE TABLE to the metastore's object.
#include "base/random.h"
#include "connector/files/partition_path.h"
#include "connector/hive/table.h"
#include "connector/hive/types.h"

#include <inttypes.h>
#include <strings.h>

static const ErrorCode code = ERR_INVALID_TABLE_PROPERTY;

// Hive keeps the names of fields in lower case.
static bool is_kept_exactly(const Type *type, const Type *kept) {
    TRY(kept && type->kind == kept->kind && type->precision == kept->precision);
    FOR_EACH (field, type->fields) {
        TypeField other = kept->fields.items[field_at];
        TRY(is_kept_exactly(field.type, other.type) &&
            (!other.name || (field.name && strcasecmp(field.name, other.name) == 0)));
    }
    return true;
}

static Wire *define_column(const HiveConnector *connector, ColumnDef column, bool is_key, Arena *arena,
                           Error *err) {
    const char *spelling = hive_type_spell(arena, column.type);
    const Type *kept = hive_type_parse(arena, spelling, connector->timestamp_precision);
    if (!is_kept_exactly(column.type, kept))
        return fail_null(err, ERR_NOT_SUPPORTED, "Column %s has the type %s, which Hive lacks: cast it to %s",
                         column.name, column.type->name, kept ? kept->name : "another");
    if (is_key && (type_is_nested(kept) || kept->kind == TYPE_VARBINARY))
        return fail_null(err, ERR_NOT_SUPPORTED, "Partition key %s cannot have the type %s", column.name,
                         kept->name);
    if (column.not_null || strchr(column.name, ','))
        return fail_null(err, ERR_NOT_SUPPORTED, "Column %s: Hive has no %s", column.name,
                         column.not_null ? "NOT NULL" : "names with commas");
    return stored_field(arena, column.name, spelling, column.comment);
}

static const HiveFormat *choose_format(Options properties, Arena *arena, Error *err) {
    const char *name = "PARQUET";
    TRY(option_string(properties, "format", arena, &name, code, err));
    for (const HiveFormat *format = hive_formats; format->name; format++)
        if (strcasecmp(format->name, name) == 0)
            return format;
    return fail_null(err, code, "The format must be PARQUET, ORC, TEXTFILE, CSV or JSON, not '%s'", name);
}

static bool add_text_parameters(Options properties, const HiveFormat *format, Wire *parameters, Arena *arena,
                                Error *err) {
    static const struct {
        const char *property, *parameter, *format;
    } known[] = {{"textfile_field_separator", "field.delim", "TEXTFILE"},
                 {"textfile_field_separator_escape", "escape.delim", "TEXTFILE"},
                 {"null_format", "serialization.null.format", "TEXTFILE"},
                 {"csv_separator", "separatorChar", "CSV"},
                 {"csv_quote", "quoteChar", "CSV"},
                 {"csv_escape", "escapeChar", "CSV"}};
    int64_t header_lines = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const char *value = NULL;
        TRY(option_string(properties, known[i].property, arena, &value, code, err));
        TRY(!value || strcmp(format->name, known[i].format) == 0 ||
            fail_with(err, code, "%s needs the format %s", known[i].property, known[i].format));
        wire_put(arena, parameters, known[i].parameter, value);
    }
    TRY(option_integer(properties, "skip_header_line_count", &header_lines, code, err));
    TRY(!header_lines || (header_lines > 0 && !format->format->counts_rows) ||
        fail_with(err, code, "skip_header_line_count needs a text format, and cannot be negative"));
    if (header_lines)
        wire_put(arena, parameters, "skip.header.line.count", string_format(arena, "%" PRId64, header_lines));
    return true;
}

// A folder that no other table has had: nothing that is left of a failed or a rival statement is in it.
static const char *new_location(const HiveConnector *connector, TableName name, Arena *arena, Error *err) {
    char suffix[17];
    const char *parent = metastore_schema_location(&connector->metastore, name.schema, arena, err);
    TRY(parent);
    random_hex(suffix, sizeof suffix);
    return string_format(arena, "%s/%s-%s", path_without_last_slashes(arena, parent),
                         partition_escape(arena, text_of(name.table)), suffix);
}

Wire *hive_define_table(const HiveConnector *connector, TableName name, ColumnDefs columns,
                        const char *comment, Options properties, Arena *arena, Error *err) {
    static const char *const known[] = {"format",
                                        "partitioned_by",
                                        "external_location",
                                        "skip_header_line_count",
                                        "textfile_field_separator",
                                        "textfile_field_separator_escape",
                                        "null_format",
                                        "csv_separator",
                                        "csv_quote",
                                        "csv_escape",
                                        NULL};
    const char *external = NULL;
    const HiveFormat *format;
    NameList key_names = {0};
    Wires stored = {0}, keys = {0};
    TRY(options_check(properties, known, "Hive table property", code, err) &&
        option_string(properties, "external_location", arena, &external, code, err) &&
        option_names(properties, "partitioned_by", arena, &key_names, code, err) &&
        (format = choose_format(properties, arena, err)));
    TRY(key_names.count < columns.count ||
        fail_with(err, code, "A table needs a column that is no partition key"));
    FOR_EACH (column, columns) {
        bool is_key = column_at >= columns.count - key_names.count;
        TRY(!is_key || strcasecmp(column.name, key_names.items[keys.count]) == 0 ||
            fail_with(err, code,
                      "Partition keys must be the table's last columns, in the order of partitioned_by"));
        Wire *field = define_column(connector, column, is_key, arena, err);
        TRY(field);
        LIST_PUSH(arena, is_key ? &keys : &stored, field);
    }
    const char *location =
        external ? path_without_last_slashes(arena, external) : new_location(connector, name, arena, err);
    TRY(location && metastore_check_location(connector->storage, location, code, err));
    Wire *table =
        stored_table(arena, &connector->metastore, name, external ? "EXTERNAL_TABLE" : "MANAGED_TABLE",
                     stored_storage(arena, stored, location, format->classes));
    wire_set(arena, table, TABLE_KEYS, wire_list(arena, WIRE_STRUCT, keys));
    wire_put(arena, wire_field(table, TABLE_PARAMETERS), "comment", comment);
    TRY(add_text_parameters(properties, format, wire_field(table, TABLE_PARAMETERS), arena, err));
    return table;
}
