// connector/hive/table.c: from the metastore's object to a table, and the same table on a worker.
#include "connector/hive/table.h"
#include "base/names.h"
#include "connector/hive/types.h"
#include "type/type_codec.h"

#define HIVE "org.apache.hadoop.hive."
#define TEXT_CLASSES "org.apache.hadoop.mapred.TextInputFormat", HIVE "ql.io.HiveIgnoreKeyTextOutputFormat"

const HiveFormat hive_formats[] = {
    {"PARQUET",
     &parquet_format,
     {HIVE "ql.io.parquet.MapredParquetInputFormat", HIVE "ql.io.parquet.MapredParquetOutputFormat",
      HIVE "ql.io.parquet.serde.ParquetHiveSerDe"}},
    {"ORC",
     &orc_format,
     {HIVE "ql.io.orc.OrcInputFormat", HIVE "ql.io.orc.OrcOutputFormat", HIVE "ql.io.orc.OrcSerde"}},
    {"TEXTFILE", &hive_text_format, {TEXT_CLASSES, HIVE "serde2.lazy.LazySimpleSerDe"}},
    {"CSV", &hive_csv_format, {TEXT_CLASSES, HIVE "serde2.OpenCSVSerde"}},
    {"JSON", &hive_json_format, {TEXT_CLASSES, "org.apache.hive.hcatalog.data.JsonSerDe"}},
    {"JSON", &hive_json_format, {TEXT_CLASSES, HIVE "serde2.JsonSerDe"}},
    {0},
};

// The input class counts too: Hudi and symbolic links have Parquet's SerDe, and files that are not the rows.
const HiveFormat *hive_format_of(const Wire *storage) {
    const char *serde = wire_text_at(wire_field(storage, STORAGE_SERDE), SERDE_CLASS);
    for (const HiveFormat *format = hive_formats; format->name; format++)
        if (strcmp(format->classes.serde, serde) == 0 &&
            strcmp(format->classes.input, wire_text_at(storage, STORAGE_INPUT)) == 0)
            return format;
    return NULL;
}

bool stored_is_managed(const Wire *table) {
    return table_is_of_type(table, "MANAGED_TABLE") && !table_parameter_is(table, "EXTERNAL", "true");
}

bool hive_require_stored(const Table *table, Error *err) {
    return !table->subject || fail_with(err, ERR_NOT_SUPPORTED, "Table '%s' is read-only", table->name.table);
}

// NULL for a table whose files are its rows.
static const char *foreign_kind(const Wire *stored) {
    static const struct {
        const char *word, *kind;
    } kinds[] = {{"iceberg", "an Iceberg table: query it through a catalog of the iceberg connector"},
                 {"delta", "a Delta Lake table, which is not supported"},
                 {"hudi", "a Hudi table, which is not supported"},
                 {"hoodie", "a Hudi table, which is not supported"}};
    const char *signs[] = {table_parameter(stored, "table_type", ""),
                           table_parameter(stored, "spark.sql.sources.provider", ""),
                           table_parameter(stored, "storage_handler", ""),
                           wire_text_at(wire_field(stored, TABLE_STORAGE), STORAGE_INPUT)};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (size_t j = 0; j < COUNT_OF(signs); j++)
            if (strcasestr(signs[j], kinds[i].word))
                return kinds[i].kind;
    if (table_parameter_is(stored, "spark.sql.partitionProvider", "filesystem"))
        return "a table whose partitions the metastore does not know: run MSCK REPAIR TABLE in Spark";
    return table_parameter_is(stored, "transactional", "true")
               ? "a transactional table, which is not supported"
           : table_parameter(stored, "storage_handler", NULL)
               ? "kept by a storage handler, which is not supported"
               : NULL;
}

void hive_columns_codec(Codec *codec, ColumnDefs *columns) {
    CODEC_LIST(codec, columns);
    for (uint32_t i = 0; i < columns->count; i++) {
        codec_string(codec, &columns->items[i].name);
        type_codec(codec, &columns->items[i].type);
        codec->failed |= !columns->items[i].name;
    }
}

static void table_codec(Codec *codec, HiveTable *table) {
    CODEC_FIELD(codec, table->first_key);
    CODEC_FIELD(codec, table->first_fact);
    hive_columns_codec(codec, &table->base.table.columns);
    codec->failed |=
        table->first_key > table->first_fact || table->first_fact > table->base.table.columns.count;
}

static Text save(const Table *table, Arena *arena) {
    Codec codec = codec_writer(arena);
    HiveTable copy = *(const HiveTable *)table;
    table_codec(&codec, &copy);
    return buffer_text(&codec.out);
}

static Table *complete(HiveTable *table, const HiveConnector *connector, Arena *arena) {
    static const TableOps ops = {.row_count = hive_row_count,
                                 .column_statistics = hive_column_statistics,
                                 .splits = hive_splits,
                                 .read = file_table_read,
                                 .save = save,
                                 .prepare_scan = hive_prepare_scan};
    table->base.table.ops = &ops;
    table->base.storage = connector->storage;
    table->base.resolve = hive_resolve;
    for (uint32_t i = 0; i < table->first_key; i++) {
        const ColumnDef *column = &table->base.table.columns.items[i];
        LIST_PUSH(arena, &table->declared,
                  file_field_of(arena, column->name, column->type ? column->type : &type_varchar));
    }
    return &table->base.table;
}

static uint32_t add_columns(HiveTable *table, Wires fields) {
    FOR_EACH (field, fields) {
        const char *spelling = wire_text_at(field, FIELD_TYPE), *comment = wire_text_at(field, FIELD_COMMENT);
        LIST_PUSH(table->arena, &table->base.table.columns,
                  (ColumnDef){
                      .name = name_lower(table->arena, text_of(wire_text_at(field, FIELD_NAME))),
                      .type = hive_type_parse(table->arena, spelling, table->connector->timestamp_precision),
                      .foreign_type = spelling,
                      .comment = *comment && strcmp(comment, "from deserializer") != 0 ? comment : NULL});
    }
    return table->base.table.columns.count;
}

static bool add_properties(HiveTable *table, Error *err) {
    Arena *arena = table->arena;
    Options *properties = &table->base.table.properties;
    const HiveFormat *format = hive_format_of(wire_field(table->stored, TABLE_STORAGE));
    NameList keys = {0};
    Option option;
    if (!stored_is_managed(table->stored))
        LIST_PUSH(arena, properties, option_of_string("external_location", table_location(table->stored)));
    if (format)
        LIST_PUSH(arena, properties, option_of_string("format", format->name));
    for (uint32_t i = table->first_key; i < table->first_fact; i++) {
        const ColumnDef *key = &table->base.table.columns.items[i];
        TRY((key->type && !type_is_nested(key->type)) ||
            fail_with(err, ERR_NOT_SUPPORTED, "Partition key %s has the type %s", key->name,
                      key->foreign_type));
        LIST_PUSH(arena, &keys, key->name);
    }
    if (keys.count) {
        TRY(option_of_names(arena, "partitioned_by", keys, &option, err));
        LIST_PUSH(arena, properties, option);
    }
    return true;
}

Table *hive_table_new(const HiveConnector *connector, Wire *stored, Arena *arena, Error *err) {
    TableName name = {NULL, wire_text_at(stored, TABLE_DATABASE), wire_text_at(stored, TABLE_NAME)};
    const char *kind = foreign_kind(stored);
    if (kind)
        return fail_null(err, ERR_UNSUPPORTED_TABLE_TYPE, "%s.%s is %s", name.schema, name.table, kind);
    HiveTable *table = ARENA_NEW(arena, HiveTable);
    *table = (HiveTable){.base.table.comment = table_parameter(stored, "comment", NULL),
                         .connector = connector,
                         .arena = arena,
                         .stored = stored,
                         .name = name,
                         .row_count = -1};
    table->first_key = add_columns(table, wire_parts_at(wire_field(stored, TABLE_STORAGE), STORAGE_COLUMNS));
    table->first_fact = add_columns(table, wire_parts_at(stored, TABLE_KEYS));
    ColumnDefs *columns = &table->base.table.columns;
    LIST_PUSH(arena, columns, (ColumnDef){.name = "$path", .type = &type_varchar, .hidden = true});
    LIST_PUSH(arena, columns, (ColumnDef){.name = "$file_size", .type = &type_bigint, .hidden = true});
    TRY(add_properties(table, err));
    return complete(table, connector, arena);
}

Table *hive_restore_table(Connector *connector, Text saved, Arena *arena, Error *err) {
    Codec codec = codec_reader(arena, saved);
    HiveTable *table = ARENA_NEW(arena, HiveTable);
    table_codec(&codec, table);
    return codec.failed ? fail_null(err, ERR_SERIALIZATION_ERROR, "A saved Hive table is malformed")
                        : complete(table, (const HiveConnector *)connector, arena);
}
