// connector/iceberg/rest_views.c: views as Iceberg's view specification has them, in Trino's dialect.
#include "base/cpu.h"
#include "base/names.h"
#include "connector/iceberg/rest_names.h"
#include "connector/iceberg/schema.h"

#include <strings.h>

#define DIALECT "trino"
#define OWNER "trino.run-as-owner" // a view without one runs as its invoker
enum { LAST_ADDED = -1 };

// `*out` is NULL if there is no such view.
static bool fetch(RestClient *client, const RestName *name, Arena *arena, json_t **out, Error *err) {
    const RestService *service = rest_service(client, arena, err);
    RestReply reply;
    *out = NULL;
    return service && (!service->has_views ||
                       (rest_call(client, "GET", rest_path(name, "views", arena), NULL, arena, &reply, err) &&
                        (rest_lacks_view(&reply) ||
                         (*out = rest_member(&reply, "metadata", JSON_OBJECT, "load a view", err)))));
}

static json_t *current_version(const json_t *metadata) {
    return json_find(json_object_get(metadata, "versions"), "version-id",
                     json_number_or(metadata, "current-version-id", 0));
}

static const char *sql_of(const json_t *version) {
    JSON_EACH (form, json_object_get(version, "representations"))
        if (strcasecmp(json_text_or(form, "dialect", ""), DIALECT) == 0)
            return json_text_or(form, "sql", NULL);
    return NULL;
}

bool rest_load_view(RestClient *client, const RestName *name, Arena *arena, CatalogEntry *out, Error *err) {
    json_t *metadata;
    TRY(fetch(client, name, arena, &metadata, err));
    if (!metadata)
        return true;
    const json_t *version = current_version(metadata), *properties = json_object_get(metadata, "properties");
    json_t *schema_json =
        json_find(json_object_get(metadata, "schemas"), "schema-id", json_number_or(version, "schema-id", 0));
    Schema schema;
    TRY(((version && schema_json) ||
         fail_metadata(err, "View '%s' lacks its version or schema", name->name)) &&
        schema_parse(schema_json, arena, &schema, err));
    const char *sql = sql_of(version), *catalog = json_text_or(version, "default-catalog", NULL);
    const char *default_schema = rest_schema_name(json_object_get(version, "default-namespace"), arena);
    if (!sql)
        return fail_with(err, ERR_UNSUPPORTED_TABLE_TYPE, "View '%s' is not written in Trino's dialect",
                         name->name);
    ViewDef *definition = ARENA_NEW(arena, ViewDef);
    *definition = (ViewDef){.sql = text_of(sql),
                            .catalog = catalog ? name_lower(arena, text_of(catalog)) : NULL,
                            .schema = *default_schema ? default_schema : NULL,
                            .runs_as_invoker = !json_text_or(properties, OWNER, NULL),
                            .owner = json_text_or(properties, OWNER, NULL)};
    out->view = ARENA_NEW(arena, Table);
    *out->view = (Table){.columns = schema_columns(&schema, arena),
                         .comment = json_text_or(properties, "comment", NULL),
                         .view = definition};
    FOR_EACH (column, out->view->columns)
        if (!column.type)
            return fail_with(err, ERR_UNSUPPORTED_TABLE_TYPE, "View '%s' has a column of type %s", name->name,
                             column.foreign_type);
    return true;
}

// It fails for a column whose values the stored type could not take, which would make the view stale at once.
static json_t *schema_of(ColumnDefs columns, Arena *arena, Error *err) {
    json_t *json = json_kept(arena, json_pack("{ss si s[]}", "type", "struct", "schema-id", 0, "fields"));
    int32_t last_id = (int32_t)columns.count;
    FOR_EACH (column, columns) {
        json_t *field = column_to_json(&column, (int32_t)column_at + 1, &last_id, arena, err);
        TRY(field);
        json_array_append(json_object_get(json, "fields"), field);
    }
    Schema schema;
    TRY(schema_parse(json, arena, &schema, err));
    FOR_EACH (stored, schema_columns(&schema, arena))
        if (!stored.type || !type_coerces_to(columns.items[stored_at].type, stored.type))
            return fail_null(err, ERR_NOT_SUPPORTED, "Type not supported for an Iceberg view: %s",
                             columns.items[stored_at].type->name);
    return json;
}

static json_t *version_of(const RestClient *client, const ViewDef *view, Arena *arena) {
    json_t *levels = view->schema ? rest_levels(client, view->schema, arena) : json_kept(arena, json_array());
    return json_kept(arena, json_pack("{si sI si s{ss} s[{ss ss% ss}] ss* sO}", "version-id", 1,
                                      "timestamp-ms", (json_int_t)(clock_epoch_us() / 1000), "schema-id", 0,
                                      "summary", "engine-name", "stretto", "representations", "type", "sql",
                                      "sql", view->sql.data, view->sql.size, "dialect", DIALECT,
                                      "default-catalog", view->catalog, "default-namespace", levels));
}

// While the query is the same, as when a comment changes, its other dialects stay.
static json_t *replacement(const json_t *old, const Table *view, json_t *schema, json_t *version,
                           json_t *properties, Arena *arena) {
    const json_t *old_version = current_version(old);
    const char *old_sql = sql_of(old_version);
    static const char *const context[] = {"default-catalog", "default-namespace"};
    bool is_same = old_sql && text_equal(text_of(old_sql), view->view->sql);
    for (size_t i = 0; i < COUNT_OF(context); i++)
        is_same &= strcmp(json_to_string(arena, json_object_get(old_version, context[i])),
                          json_to_string(arena, json_object_get(version, context[i]))) == 0;
    if (is_same)
        json_object_set(version, "representations", json_object_get(old_version, "representations"));
    int64_t last_id = 0;
    JSON_EACH (known, json_object_get(old, "versions"))
        last_id = MAX(last_id, MIN(json_number_or(known, "version-id", 0), INT32_MAX));
    json_object_update_new(
        version, json_pack("{sI si}", "version-id", (json_int_t)last_id + 1, "schema-id", LAST_ADDED));
    json_t *removals =
        json_pack("[s* s*]", view->comment ? NULL : "comment", view->view->owner ? NULL : OWNER);
    return json_kept(arena, json_pack("{s[{ss ss}] s[{ss sO} {ss sO} {ss si} {ss sO} {ss so}]}",
                                      "requirements", "type", "assert-view-uuid", "uuid",
                                      json_text_or(old, "view-uuid", ""), "updates", "action", "add-schema",
                                      "schema", schema, "action", "add-view-version", "view-version", version,
                                      "action", "set-current-view-version", "view-version-id", LAST_ADDED,
                                      "action", "set-properties", "updates", properties, "action",
                                      "remove-properties", "removals", removals));
}

static bool fail_no_views(Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "This REST catalog does not support views");
}

bool rest_write_view(RestClient *client, const Table *view, bool replace, Arena *arena, Error *err) {
    const RestService *service = rest_service(client, arena, err);
    RestName name;
    json_t *old = NULL, *schema;
    TRY(service && (service->has_views || fail_no_views(err)) &&
        (schema = schema_of(view->columns, arena, err)) &&
        rest_name(client, view->name.schema, view->name.table, arena, &name, err) &&
        (!replace || fetch(client, &name, arena, &old, err)));
    json_t *version = version_of(client, view->view, arena);
    json_t *properties =
        json_kept(arena, json_pack("{ss* ss*}", OWNER, view->view->owner, "comment", view->comment));
    if (!version || !properties)
        return fail_with(err, ERR_NOT_SUPPORTED, "The view's text is not UTF-8");
    const json_t *body =
        old ? replacement(old, view, schema, version, properties, arena)
            : json_kept(arena, json_pack("{ss sO sO sO}", "name", name.name, "schema", schema, "view-version",
                                         version, "properties", properties));
    RestReply reply;
    TRY(rest_call(client, "POST",
                  old ? rest_path(&name, "views", arena)
                      : string_format(arena, "%s/views", name.namespace_path),
                  body, arena, &reply, err));
    if (reply.status == 409)
        return fail_with(err, old ? ERR_TRANSACTION_CONFLICT : ERR_TABLE_ALREADY_EXISTS, "'%s.%s' %s",
                         view->name.schema, view->name.table,
                         old ? "was changed by another statement" : "already exists");
    return rest_succeeded(&reply) ||
           (rest_is_unoffered(&reply) ? fail_no_views(err) : rest_fail(&reply, "store the view", err));
}
