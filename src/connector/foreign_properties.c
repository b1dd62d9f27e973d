// connector/foreign_properties.c: which of Trino's catalog properties a catalog can do without.
#include "connector/foreign_properties.h"

#include "base/names.h"
#include "protocol/settings.h"

#include <fnmatch.h>

// Patterns for a name and its value. None of these changes what a table holds or who may touch it, and a
// value that is named is what Stretto does anyway.
static const Property harmless[] = {
    {"fs.cache.*", "*"},
    {"fs.hadoop.enabled", "*"},
    {"fs.native-gcs.enabled", "false"},
    {"fs.native-azure.enabled", "false"},
    {"*s3.*-timeout", "*"},
    {"*s3.max-connections", "*"},
    {"*.compression-codec", "*"},
    {"*.dynamic-filtering.wait-timeout", "*"},
    {"*.minimum-assigned-split-weight", "*"},
    {"*.projection-pushdown-enabled", "*"},
    {"*.splits-per-node", "*"},
    {"*.table-statistics-enabled", "*"},
    {"*.target-max-file-size", "*"},
    {"hive.allow-*", "true"},
    {"hive.cache.*", "*"},
    {"hive.collect-column-statistics-on-write", "*"},
    {"hive.domain-compaction-threshold", "*"},
    {"hive.file-status-cache*", "*"},
    {"hive.force-local-scheduling", "*"},
    {"hive.hdfs.authentication.type", "NONE"},
    {"hive.insert-existing-partitions-behavior", "APPEND"},
    {"hive.max-*split*", "*"},
    {"hive.max-concurrent-*", "*"},
    {"hive.max-partitions-*", "*"},
    {"hive.metastore-*cache*", "*"},
    {"hive.metastore-refresh-*", "*"},
    {"hive.metastore.authentication.type", "NONE"},
    {"hive.metastore.partition-batch-size.*", "*"},
    {"hive.metastore.thrift.client.*backoff*", "*"},
    {"hive.metastore.thrift.client.max-retr*", "*"},
    {"hive.metastore.user", "*"},
    {"hive.non-managed-table-creates-enabled", "true"},
    {"hive.orc.*-size", "*"},
    {"hive.orc.bloom-filters.enabled", "*"},
    {"hive.orc.time-zone", "UTC"},
    {"hive.parquet.time-zone", "UTC"},
    {"hive.s3-file-system-type", "TRINO"},
    {"hive.s3.kms-key-id", ""},
    {"hive.s3.max-*-time", "*"},
    {"hive.s3.max-client-retries", "*"},
    {"hive.s3.multipart.*", "*"},
    {"hive.s3.staging-directory", "*"},
    {"hive.s3.streaming.enabled", "*"},
    {"hive.temporary-staging-directory-*", "*"},
    {"iceberg.extended-statistics.*", "*"},
    {"iceberg.file-format", "PARQUET"},
    {"iceberg.format-version", "2"},
    {"iceberg.max-partitions-per-writer", "*"},
    {"iceberg.metadata-cache.enabled", "*"},
    {"iceberg.register-table-procedure.enabled", "true"},
    {"iceberg.unique-table-location", "true"},
    {"memory.enable-lazy-dynamic-filtering", "*"},
    {"memory.max-data-per-node", "*"},
    {"parquet.max-*", "*"},
    {"parquet.use-*", "*"},
    {"parquet.writer.*", "*"},
    {"tpch.column-naming", "SIMPLIFIED"},
    {"tpch.double-type-mapping", "DOUBLE"},
};

bool foreign_property_check(const CatalogSetup *setup, Property property, NameList taken,
                            const char *const *families, Error *err) {
    const char *connector = properties_get(setup->properties, CONNECTOR_NAME);
    bool is_trinos = families && setting_matches(property.name, families), is_listed = false;
    for (size_t i = 0; is_trinos && i < COUNT_OF(harmless); i++) {
        if (fnmatch(harmless[i].name, property.name, 0) != 0)
            continue;
        is_listed = true;
        if (fnmatch(harmless[i].value, property.value, FNM_CASEFOLD) == 0) {
            LIST_PUSH(setup->arena, setup->idle, property.name);
            return true;
        }
    }
    const char *meant = is_listed ? NULL : name_nearest(text_of(property.name), taken);
    if (meant || !is_trinos) {
        fail_with(err, ERR_CONFIGURATION_INVALID, "the %s connector has no property %s", connector,
                  property.name);
        return error_suggest(err, meant);
    }
    if (setting_asks_for_protection(property))
        return fail_with(err, ERR_CONFIGURATION_INVALID,
                         "%s is a security setting that Stretto cannot honour", property.name);
    return fail_with(err, ERR_NOT_SUPPORTED, "the %s connector does not support %s%s", connector,
                     is_listed ? "that value of " : "", property.name);
}
