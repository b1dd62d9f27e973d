// connector/kinds.c: from a catalog file's properties to its connector.
#include "connector/kinds.h"

#include "base/names.h"
#include "connector/foreign_properties.h"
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
    const char *const *families;   // see foreign_property_check()
} ConnectorKind;

static Connector *create_memory(const CatalogSetup *setup, Error *err) {
    return memory_connector_create(setup->budget, err);
}

static Connector *create_tpch(UNUSED const CatalogSetup *setup, Error *err) { return tpch_create(err); }

static const char *const
    lake_families[] = {"hive.*", "iceberg.*", "parquet.*", "orc.*", "fs.*", "s3.*", "azure.*", "gcs.*", NULL},
    *const memory_families[] = {"memory.*", NULL}, *const tpch_families[] = {"tpch.*", NULL};

static const ConnectorKind kinds[] = {
    {"iceberg", "rest", iceberg_rest_create, iceberg_rest_properties, true, NULL, lake_families},
    {"hive", NULL, hive_create, hive_properties, true, NULL, lake_families},
    {"iceberg", "hive_metastore", iceberg_metastore_create, iceberg_metastore_properties, true, NULL,
     lake_families},
    {.name = "mariadb", .database = &mysql_kind},
    {.name = "memory", .create = create_memory, .families = memory_families},
    {.name = "mysql", .properties = mysql_properties, .database = &mysql_kind},
    {.name = "postgresql", .properties = postgresql_properties, .database = &postgresql_kind},
    {.name = "remote", .database = &remote_kind},
    {.name = "tpch", .create = create_tpch, .families = tpch_families},
};

static const ConnectorKind *find_kind(Properties properties, Error *err) {
    const char *name = properties_get(properties, CONNECTOR_NAME);
    const char *type = properties_get(properties, CATALOG_TYPE);
    const char *metastore = properties_get(properties, "hive.metastore"), *names[COUNT_OF(kinds)];
    bool is_known = false;
    if (!name)
        return fail_null(err, ERR_CONFIGURATION_INVALID, CONNECTOR_NAME " is missing");
    if (metastore && strcasecmp(metastore, "thrift") != 0)
        return fail_null(err, ERR_NOT_SUPPORTED, "hive.metastore must be thrift, not '%s'", metastore);
    type = type ? type : "hive_metastore";
    for (const ConnectorKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (strcmp(names[kind - kinds] = kind->name, name) != 0)
            continue;
        if (!kind->catalog_type || strcasecmp(kind->catalog_type, type) == 0)
            return kind;
        is_known = true;
    }
    fail_with(err, ERR_NOT_SUPPORTED, "%s '%s' is not supported", is_known ? CATALOG_TYPE : "the connector",
              is_known ? type : name);
    error_suggest(err, is_known ? NULL : name_nearest(text_of(name), (NameList){names, COUNT_OF(names), 0}));
    return NULL;
}

static void push_names(Arena *arena, NameList *list, const char *const *names) {
    while (names && *names)
        LIST_PUSH(arena, list, *names++);
}

static NameList property_names(const ConnectorKind *kind, Arena *arena) {
    NameList names = kind->has_files ? storage_property_names(arena) : (NameList){0};
    LIST_PUSH(arena, &names, CONNECTOR_NAME);
    if (kind->catalog_type)
        LIST_PUSH(arena, &names, CATALOG_TYPE);
    if (kind->has_files)
        LIST_PUSH(arena, &names, ALLOWED_LOCATIONS);
    push_names(arena, &names, kind->properties);
    push_names(arena, &names, kind->database ? database_properties : NULL);
    return names;
}

// A fault that stops start-up goes before one that fails only the catalog.
static bool check_properties(const ConnectorKind *kind, const CatalogSetup *setup, Error *err) {
    NameList taken = property_names(kind, setup->arena);
    bool ok = true;
    FOR_EACH (property, setup->properties) {
        bool is_taken = false;
        FOR_EACH (name, taken)
            is_taken |= strcmp(name, property.name) == 0;
        if (is_taken || foreign_property_check(setup, property, taken, kind->families, err))
            continue;
        TRY(err->code == ERR_NOT_SUPPORTED);
        ok = false;
    }
    return ok;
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
    TRY(kind && check_properties(kind, &setup, err));
    if (setup.is_untrusted && properties_get(setup.properties, ALLOWED_LOCATIONS))
        return fail_null(err, ERR_PERMISSION_DENIED, "only a catalog file may set " ALLOWED_LOCATIONS);
    TRY(!kind->has_files || (setup.storage = create_storage(&setup, err)));
    return kind->database ? database_create(kind->database, &setup, err) : kind->create(&setup, err);
}

bool connector_has_files(Properties properties) {
    const ConnectorKind *kind = find_kind(properties, &(Error){0});
    return kind && kind->has_files;
}
