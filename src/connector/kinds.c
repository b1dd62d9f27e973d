// connector/kinds.c: from a catalog file's properties to its connector.
#include "connector/kinds.h"
#include "connector/hive/hive.h"
#include "connector/iceberg/rest.h"
#include "connector/memory/memory.h"
#include "connector/mysql/mysql.h"
#include "connector/postgresql/postgresql.h"
#include "connector/remote/remote.h"
#include "connector/tpch/tpch.h"
#include "protocol/settings.h"
#include "storage/locations.h"

#include <strings.h>

#define CATALOG_TYPE "iceberg.catalog.type"

typedef struct ConnectorKind {
    const char *name;
    const char *catalog_type; // NULL unless CATALOG_TYPE chooses among the kinds of one name
    Connector *(*create)(const CatalogSetup *setup, Error *err);
    const char *const *properties; // its own; ends with NULL, or is NULL
    bool has_files;                // it also takes the storage's properties
    const DatabaseKind *database;  // in place of create(); it also takes the properties of all databases
} ConnectorKind;

static Connector *create_memory(const CatalogSetup *setup, Error *err) {
    return memory_connector_create(setup->budget, err);
}

static Connector *create_tpch(UNUSED const CatalogSetup *setup, Error *err) { return tpch_create(err); }

static const ConnectorKind kinds[] = {
    {"iceberg", "rest", iceberg_rest_create, iceberg_rest_properties, true, NULL},
    {"hive", NULL, hive_create, hive_properties, true, NULL},
    {"iceberg", "hive_metastore", iceberg_metastore_create, iceberg_metastore_properties, true, NULL},
    {.name = "mariadb", .database = &mysql_kind},
    {.name = "memory", .create = create_memory},
    {.name = "mysql", .properties = mysql_properties, .database = &mysql_kind},
    {.name = "postgresql", .properties = postgresql_properties, .database = &postgresql_kind},
    {.name = "remote", .database = &remote_kind},
    {.name = "tpch", .create = create_tpch},
};

static const ConnectorKind *find_kind(Properties properties, Error *err) {
    const char *name = properties_get(properties, CONNECTOR_NAME);
    const char *type = properties_get(properties, CATALOG_TYPE);
    bool is_known = false;
    if (!name)
        return fail_null(err, ERR_CONFIGURATION_INVALID, CONNECTOR_NAME " is missing");
    type = type ? type : "hive_metastore";
    for (const ConnectorKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (strcmp(kind->name, name) != 0)
            continue;
        if (!kind->catalog_type || strcasecmp(kind->catalog_type, type) == 0)
            return kind;
        is_known = true;
    }
    return fail_null(err, ERR_NOT_SUPPORTED, "%s '%s' is not supported",
                     is_known ? CATALOG_TYPE : "the connector", is_known ? type : name);
}

static bool takes_property(const ConnectorKind *kind, const char *name) {
    if (names_have(kind->properties, name) || (kind->database && names_have(database_properties, name)))
        return true;
    return strcmp(name, CONNECTOR_NAME) == 0 || (kind->catalog_type && strcmp(name, CATALOG_TYPE) == 0) ||
           (kind->has_files && (storage_takes_property(name) || strcmp(name, ALLOWED_LOCATIONS) == 0));
}

// Users choose the locations of tables, so a server's disk is out of reach unless the file says otherwise.
static const Storage *create_storage(const CatalogSetup *setup, Error *err) {
    const char *allowed = properties_get(setup->properties, ALLOWED_LOCATIONS);
    StorageOptions options = {.properties = setup->properties,
                              .is_confined = setup->is_confined || allowed,
                              .roots = setting_items(setup->arena, allowed ? allowed : "s3://")};
    return storage_create(setup->arena, &options, err);
}

Connector *connector_create(CatalogSetup setup, Error *err) {
    const ConnectorKind *kind = find_kind(setup.properties, err);
    TRY(kind);
    FOR_EACH (property, setup.properties)
        if (!takes_property(kind, property.name))
            return fail_null(err, ERR_CONFIGURATION_INVALID, "the %s connector has no property %s",
                             kind->name, property.name);
    if (setup.is_untrusted && properties_get(setup.properties, ALLOWED_LOCATIONS))
        return fail_null(err, ERR_PERMISSION_DENIED, "only a catalog file may set " ALLOWED_LOCATIONS);
    TRY(!kind->has_files || (setup.storage = create_storage(&setup, err)));
    return kind->database ? database_create(kind->database, &setup, err) : kind->create(&setup, err);
}

bool connector_has_files(Properties properties) {
    const ConnectorKind *kind = find_kind(properties, &(Error){0});
    return kind && kind->has_files;
}
