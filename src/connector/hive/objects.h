// connector/hive/objects.h: the metastore's databases and tables, as the Hive and Iceberg catalogs share
// them.
#pragma once
#include "connector/hive/metastore.h"
#include "spi/connector.h"
#include "storage/storage.h"

// The ids of fields, from hive_metastore.thrift.
enum { DATABASE_LOCATION = 3 };
enum {
    TABLE_NAME = 1,
    TABLE_DATABASE,
    TABLE_OWNER,
    TABLE_STORAGE = 7,
    TABLE_KEYS,
    TABLE_PARAMETERS,
    TABLE_VIEW_TEXT,
    TABLE_VIEW_EXPANDED,
    TABLE_TYPE
};
enum {
    PARTITION_VALUES = 1,
    PARTITION_DATABASE,
    PARTITION_TABLE,
    PARTITION_STORAGE = 6,
    PARTITION_PARAMETERS
};
enum {
    STORAGE_COLUMNS = 1,
    STORAGE_LOCATION,
    STORAGE_INPUT,
    STORAGE_BUCKETS = 6,
    STORAGE_SERDE,
    STORAGE_SKEW = 11
};
enum { SERDE_CLASS = 2, SERDE_PARAMETERS };
enum { FIELD_NAME = 1, FIELD_TYPE, FIELD_COMMENT };

// The Java classes by which Hive knows a format.
typedef struct StorageClasses {
    const char *input, *output, *serde;
} StorageClasses;

MUST_USE bool metastore_list_schemas(const Metastore *metastore, Arena *arena, NameList *out, Error *err);
MUST_USE const char *metastore_schema_location(const Metastore *metastore, const char *schema, Arena *arena,
                                               Error *err);
// Of a user's choice. The metastore makes that folder, so `storage` must allow it.
MUST_USE bool metastore_check_location(const Storage *storage, const char *location, ErrorCode code,
                                       Error *err);
// `location` may be NULL.
MUST_USE bool metastore_create_schema(const Metastore *metastore, const Storage *storage, const char *schema,
                                      const char *location, Error *err);
// It deletes no file.
MUST_USE bool metastore_drop_schema(const Metastore *metastore, const char *schema, Error *err);
MUST_USE bool metastore_list_tables(const Metastore *metastore, const char *schema, bool only_views,
                                    Arena *arena, NameList *out, Error *err);

// `*out` is NULL if there is none.
MUST_USE bool metastore_find_table(const Metastore *metastore, TableName name, Arena *arena, Wire **out,
                                   Error *err);
// The same, but one that has gone is a conflict.
MUST_USE Wire *metastore_table_again(const Metastore *metastore, TableName name, Arena *arena, Error *err);
// A name that is taken is TABLE_ALREADY_EXISTS.
MUST_USE bool metastore_create_table(const Metastore *metastore, Wire *table, Arena *arena,
                                     MetastoreReply *reply, Error *err);
// Of that call's failure. A MetaException, the third, may follow a change that took effect.
static inline bool create_may_have_acted(const MetastoreReply *reply) {
    return reply->is_lost || reply->exception == 3;
}
// `context` holds the call's properties, and may be NULL.
MUST_USE bool metastore_alter_table(const Metastore *metastore, TableName name, Wire *table, Wire *context,
                                    Arena *arena, MetastoreReply *reply, Error *err);
MUST_USE bool metastore_rename_table(const Metastore *metastore, TableName from, Wire *table, TableName to,
                                     Arena *arena, Error *err);
MUST_USE bool metastore_drop_table(const Metastore *metastore, TableName name, bool with_files, Arena *arena,
                                   Error *err);
// Those of the names that exist, in any order.
MUST_USE bool metastore_partitions(const Metastore *metastore, TableName name, NameList names, Arena *arena,
                                   Wires *out, Error *err);

// Objects that are yet to be created. `location` may be NULL.
Wire *stored_field(Arena *arena, const char *name, const char *type, const char *comment);
Wire *stored_storage(Arena *arena, Wires columns, const char *location, StorageClasses classes);
Wire *stored_table(Arena *arena, const Metastore *metastore, TableName name, const char *type, Wire *storage);

// The map of strings in that field, which is made if it is missing.
Wire *stored_parameters(Arena *arena, Wire *object, int id);
const char *table_parameter(const Wire *table, const char *name, const char *otherwise);
bool table_parameter_is(const Wire *table, const char *name, const char *value); // in any letter case
static inline const char *table_location(const Wire *table) {
    return wire_text_at(wire_field(table, TABLE_STORAGE), STORAGE_LOCATION);
}
static inline bool table_is_of_type(const Wire *table, const char *type) {
    return strcmp(wire_text_at(table, TABLE_TYPE), type) == 0;
}
