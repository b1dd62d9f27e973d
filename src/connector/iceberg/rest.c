// connector/iceberg/rest.c: a REST catalog's operations on namespaces and names.
#include "connector/iceberg/rest.h"
#include "base/names.h"
#include "connector/iceberg/rest_names.h"

// Names that differ only in case are one name to SQL.
static void add_once(json_t *seen, const char *name, Arena *arena, NameList *out) {
    if (!json_object_get(seen, name))
        LIST_PUSH(arena, out, name);
    json_object_set(seen, name, json_true());
}

static bool list_schemas(IcebergCatalog *catalog, Arena *arena, NameList *out, Error *err) {
    json_t *all = rest_list_namespaces(client_of(catalog), arena, err),
           *seen = json_kept(arena, json_object());
    *out = (NameList){0};
    JSON_EACH (levels, all)
        add_once(seen, rest_schema_name(levels, arena), arena, out);
    return all;
}

static bool list(IcebergCatalog *catalog, const char *schema, bool only_views, Arena *arena, NameList *out,
                 Error *err) {
    RestClient *client = client_of(catalog);
    RestName name;
    *out = (NameList){0};
    if (!rest_can_name(client, schema, NULL, arena))
        return true;
    TRY(rest_name(client, schema, NULL, arena, &name, err));
    json_t *all = rest_list_names(client, &name, only_views, arena, err),
           *seen = json_kept(arena, json_object());
    JSON_EACH (item, all)
        add_once(seen, name_lower(arena, text_of(json_string_value(item))), arena, out);
    return all;
}

static bool create_schema(IcebergCatalog *catalog, const char *schema, const char *location, Error *err) {
    Arena *arena = arena_create(NULL);
    RestName name;
    RestReply reply;
    const json_t *body = NULL;
    bool ok = rest_name(client_of(catalog), schema, NULL, arena, &name, err) &&
              ((body = json_kept(arena, json_pack("{sO s{ss*}}", "namespace", name.levels, "properties",
                                                  "location", location))) ||
               fail_with(err, ERR_INVALID_SCHEMA_PROPERTY, "The schema's location is not UTF-8")) &&
              rest_call(client_of(catalog), "POST", "namespaces", body, arena, &reply, err) &&
              (reply.status != 409 ||
               fail_with(err, ERR_SCHEMA_ALREADY_EXISTS, "Schema '%s' already exists", schema)) &&
              (rest_succeeded(&reply) || rest_fail(&reply, "create the namespace", err));
    arena_destroy(arena);
    return ok;
}

static bool drop_schema(IcebergCatalog *catalog, const char *schema, Error *err) {
    Arena *arena = arena_create(NULL);
    RestName name;
    RestReply reply;
    bool ok = rest_name(client_of(catalog), schema, NULL, arena, &name, err) &&
              rest_call(client_of(catalog), "DELETE", name.namespace_path, NULL, arena, &reply, err) &&
              ((reply.status != 409 && !strstr(reply.type, "NamespaceNotEmpty")) ||
               fail_with(err, ERR_SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'", schema)) &&
              (rest_succeeded(&reply) || rest_fail(&reply, "drop the namespace", err));
    arena_destroy(arena);
    return ok;
}

static const char *schema_location(IcebergCatalog *catalog, const char *schema, Arena *arena, Error *err) {
    RestClient *client = client_of(catalog);
    RestName name;
    RestReply reply;
    TRY(rest_name(client, schema, NULL, arena, &name, err) &&
        rest_call(client, "GET", name.namespace_path, NULL, arena, &reply, err));
    if (reply.status == 404)
        return fail_null(err, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", schema);
    TRY(rest_succeeded(&reply) || rest_fail(&reply, "load the namespace", err));
    const char *location = json_text_or(json_object_get(reply.json, "properties"), "location", "");
    return *location ? location : rest_default_location(client, &name, arena, err);
}

static bool load(IcebergCatalog *catalog, const char *schema, const char *table, Arena *arena,
                 CatalogEntry *out, Error *err) {
    RestClient *client = client_of(catalog);
    if (!rest_can_name(client, schema, table, arena))
        return true;
    RestName *name = ARENA_NEW(arena, RestName);
    RestReply reply;
    TRY(rest_name(client, schema, table, arena, name, err) &&
        rest_call(client, "GET", rest_path(name, "tables", arena), NULL, arena, &reply, err));
    if (reply.status == 404) {
        TRY(rest_load_view(client, name, arena, out, err));
    } else {
        const char *action = string_format(arena, "load %s.%s", schema, table);
        TRY((out->metadata = rest_member(&reply, "metadata", JSON_OBJECT, action, err)) &&
            (out->metadata_location =
                 json_string_value(rest_member(&reply, "metadata-location", JSON_STRING, action, err))));
    }
    out->state = out->metadata || out->view ? name : NULL;
    return true;
}

static bool rename_in(RestClient *client, const CatalogEntry *entry, TableName to, Arena *arena, Error *err) {
    RestName target;
    RestReply reply;
    TRY(rest_name(client, to.schema, to.table, arena, &target, err) &&
        rest_call(client, "POST", entry->view ? "views/rename" : "tables/rename",
                  json_kept(arena, json_pack("{sO sO}", "source", rest_identifier(entry->state, arena),
                                             "destination", rest_identifier(&target, arena))),
                  arena, &reply, err));
    if (reply.status == 409)
        return fail_with(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", to.schema, to.table);
    if (rest_is_unoffered(&reply))
        return fail_with(err, ERR_NOT_SUPPORTED, "This REST catalog does not support that renaming");
    return rest_succeeded(&reply) || rest_fail(&reply, "rename it", err);
}

static bool rename_entry(IcebergCatalog *catalog, UNUSED TableName from, const CatalogEntry *entry,
                         TableName to, Error *err) {
    Arena *arena = arena_create(NULL);
    bool ok = rename_in(client_of(catalog), entry, to, arena, err);
    arena_destroy(arena);
    return ok;
}

// The server is not asked to purge, since it might remove more than the table owns.
static bool drop(IcebergCatalog *catalog, UNUSED TableName name, const CatalogEntry *entry, Error *err) {
    Arena *arena = arena_create(NULL);
    RestReply reply;
    bool ok = rest_call(client_of(catalog), "DELETE",
                        rest_path(entry->state, entry->view ? "views" : "tables", arena), NULL, arena, &reply,
                        err) &&
              (rest_succeeded(&reply) || rest_fail(&reply, "drop it", err));
    arena_destroy(arena);
    return ok;
}

static bool create_view(IcebergCatalog *catalog, const Table *view, bool replace, Error *err) {
    Arena *arena = arena_create(NULL);
    bool ok = rest_write_view(client_of(catalog), view, replace, arena, err);
    arena_destroy(arena);
    return ok;
}

static void destroy(IcebergCatalog *catalog) { pthread_mutex_destroy(&client_of(catalog)->lock); }

Connector *iceberg_rest_create(const CatalogSetup *setup, Error *err) {
    static const IcebergCatalogOps ops = {.writes_metadata = true,
                                          .list_schemas = list_schemas,
                                          .create_schema = create_schema,
                                          .drop_schema = drop_schema,
                                          .schema_location = schema_location,
                                          .list = list,
                                          .load = load,
                                          .commit = rest_commit,
                                          .rename = rename_entry,
                                          .drop = drop,
                                          .create_view = create_view,
                                          .destroy = destroy};
    RestCatalog *rest = ARENA_NEW(setup->arena, RestCatalog);
    rest->catalog.ops = &ops;
    TRY(rest->client = rest_client_create(setup->arena, setup->properties, err));
    return iceberg_connector_create(&rest->catalog, setup->storage);
}
