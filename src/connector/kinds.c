// connector/kinds.c: from a catalog file's properties to its connector.
#include "connector/kinds.h"
#include "connector/hive/hive.h"
#include "connector/iceberg/rest.h"
#include "connector/memory/memory.h"
#include "connector/tpch/tpch.h"
#include "protocol/settings.h"
#include "storage/locations.h"

#include <strings.h>

#define CONNECTOR_NAME "connector.name"
#define CATALOG_TYPE "iceberg.catalog.type"

typedef struct ConnectorKind {
    const char *name;
    const char *catalog_type; // NULL unless CATALOG_TYPE chooses among the kinds of one name
    Connector *(*create)(const CatalogSetup *setup, Error *err);
    const char *const *properties; // its own; ends with NULL, or is NULL
    bool has_files;                // it also takes the storage's properties
} ConnectorKind;

static Connector *create_memory(const CatalogSetup *setup, Error *err) {
    return memory_connector_create(setup->budget, err);
}

static Connector *create_tpch(UNUSED const CatalogSetup *setup, Error *err) { return tpch_create(err); }

static const ConnectorKind kinds[] = {
    {"iceberg", "rest", iceberg_rest_create, iceberg_rest_properties, true},
    {"hive", NULL, hive_create, hive_properties, true},
    {"iceberg", "hive_metastore", iceberg_metastore_create, iceberg_metastore_properties, true},
    {"memory", NULL, create_memory, NULL, false},
    {"tpch", NULL, create_tpch, NULL, false},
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
    return fail_null(err, ERR_CONFIGURATION_INVALID, "%s '%s' is not supported",
                     is_known ? CATALOG_TYPE : "the connector", is_known ? type : name);
}

static bool takes_property(const ConnectorKind *kind, const char *name) {
    for (const char *const *own = kind->properties; own && *own; own++)
        if (strcmp(*own, name) == 0)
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
    TRY(!kind->has_files || (setup.storage = create_storage(&setup, err)));
    return kind->create(&setup, err);
}
