// connector/lake/created.c: names and views in the ledger. docs/iceberg.md has the format.
#include "connector/lake/created.h"
#include "connector/iceberg/commit.h"
#include "connector/lake/ledger.h"

#include <stdlib.h>

typedef struct LakeCatalog {
    IcebergCatalog catalog;
    Arena *arena;
    const char *home; // in the storage
    Ledger *ledger;
} LakeCatalog;

// `*out` may be NULL.
static bool read_schemas(IcebergCatalog *catalog, Arena *arena, json_t **out, Error *err) {
    Ledger *ledger = ((LakeCatalog *)catalog)->ledger;
    const json_t *document = ledger_read(ledger, arena, err);
    *out = json_object_get(document, "schemas");
    return document;
}

static bool list_schemas(IcebergCatalog *catalog, Arena *arena, NameList *out, Error *err) {
    json_t *schemas, *tables;
    const char *name;
    TRY(read_schemas(catalog, arena, &schemas, err));
    json_object_foreach (schemas, name, tables)
        LIST_PUSH(arena, out, name);
    return true;
}

static bool list(IcebergCatalog *catalog, const char *schema, bool only_views, Arena *arena, NameList *out,
                 Error *err) {
    json_t *schemas, *entry;
    const char *name;
    TRY(read_schemas(catalog, arena, &schemas, err));
    json_object_foreach (json_object_get(schemas, schema), name, entry)
        if (!only_views || json_object_get(entry, "sql"))
            LIST_PUSH(arena, out, name);
    return true;
}

// A type without fields is its name. Another is {"type": "row", "fields": [{"name": …, "type": …}, …]}.
static json_t *type_to_stored(const Type *type) {
    if (!type->fields.count)
        return json_string(type->name);
    json_t *fields = json_array();
    FOR_EACH (field, type->fields)
        json_array_append_new(fields,
                              json_pack("{ss* so}", "name", field.name, "type", type_to_stored(field.type)));
    return json_pack("{ss so}", "type", kind_with_fields_name(type->kind), "fields", fields);
}

static const Type *flat_type_named(const char *name, Arena *arena, Error *err) {
    int64_t parameters[2];
    uint32_t count = 0;
    size_t size = strcspn(name, "(");
    char *rest = (char *)name + size;
    while ((*rest == '(' || *rest == ',') && count < COUNT_OF(parameters))
        parameters[count++] = strtoll(rest + 1, &rest, 10);
    char *words = string_format(arena, "%.*s%s", (int)size, name, rest + (*rest == ')'));
    for (char *at = words; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    return strcmp(words, type_unknown.name) == 0 ? &type_unknown
                                                 : type_from_name(arena, words, parameters, count, err);
}

static const Type *type_of_stored(const json_t *json, Arena *arena, Error *err) {
    if (json_is_string(json))
        return flat_type_named(json_string_value(json), arena, err);
    TypeKind kind = kind_with_fields_named(json_text_or(json, "type", ""));
    TypeList types = {0};
    NameList names = {0};
    JSON_EACH (field, json_object_get(json, "fields")) {
        LIST_PUSH(arena, &types, type_of_stored(json_object_get(field, "type"), arena, err));
        LIST_PUSH(arena, &names, json_text_or(field, "name", NULL));
        TRY(types.items[field_at]);
    }
    if (kind == TYPE_UNKNOWN || !types.count ||
        (kind != TYPE_ROW && types.count != (kind == TYPE_MAP ? 2 : 1)))
        return fail_null(err, ERR_INVALID_VIEW, "A stored view has a malformed type");
    return type_compound(arena, kind, types, names.items);
}

static Table *view_of_stored(const json_t *entry, Arena *arena, Error *err) {
    const json_t *sql = json_object_get(entry, "sql");
    ViewDef definition = {.sql = text_of(json_is_string(sql) ? json_string_value(sql) : ""),
                          .catalog = json_text_or(entry, "catalog", NULL),
                          .schema = json_text_or(entry, "schema", NULL),
                          .runs_as_invoker = json_is_true(json_object_get(entry, "runs_as_invoker"))};
    Table *view = ARENA_NEW(arena, Table);
    *view = (Table){.comment = json_text_or(entry, "comment", NULL),
                    .view = arena_copy(arena, &definition, sizeof definition)};
    JSON_EACH (column, json_object_get(entry, "columns")) {
        const Type *type = type_of_stored(json_object_get(column, "type"), arena, err);
        TRY(type);
        LIST_PUSH(arena, &view->columns,
                  (ColumnDef){.name = json_text_or(column, "name", ""),
                              .type = type,
                              .comment = json_text_or(column, "comment", NULL)});
    }
    return view;
}

static bool load(IcebergCatalog *catalog, const char *schema, const char *name, Arena *arena,
                 CatalogEntry *out, Error *err) {
    json_t *schemas;
    TRY(read_schemas(catalog, arena, &schemas, err));
    json_t *entry = out->state = json_object_get(json_object_get(schemas, schema), name);
    const char *metadata = json_text_or(entry, "metadata", NULL);
    if (metadata)
        out->metadata_location = path_join(arena, ((LakeCatalog *)catalog)->home, metadata);
    return !entry || metadata || (out->view = view_of_stored(entry, arena, err));
}

// One name's entry goes, or one comes, or both.
typedef struct Edit {
    TableName from, to;  // without a schema if there is none
    const json_t *known; // what `from` was
    json_t *entry;       // what `to` becomes; NULL for what `from` now is
    bool replaces_view;
} Edit;

// A table keeps its folder, which begins the path of its metadata.
static bool is_same_thing(const json_t *a, const json_t *b) {
    const char *first = json_text_or(a, "metadata", ""), *second = json_text_or(b, "metadata", "");
    return a && strncmp(first, second, strcspn(first, "/") + 1) == 0;
}

static CommitOutcome edit_names(json_t *document, const void *context, Error *err) {
    const Edit *edit = context;
    json_t *schemas = json_object_at(document, "schemas");
    json_t *from = edit->from.schema ? json_object_get(schemas, edit->from.schema) : NULL;
    json_t *old = from ? json_object_get(from, edit->from.table) : NULL;
    if (edit->from.schema && edit->entry) // a commit to a table
        return !json_equal(old, edit->known) || json_object_set(from, edit->from.table, edit->entry)
                   ? COMMIT_CONFLICT
                   : COMMIT_DONE;
    TRY(!edit->from.schema || is_same_thing(old, edit->known) ||
        fail_conflict(edit->from, "another statement has dropped or renamed it", err));
    if (edit->to.schema) {
        json_t *to = json_object_at(schemas, edit->to.schema), *taken = json_object_get(to, edit->to.table);
        TRY(!taken || (edit->replaces_view && json_object_get(taken, "sql")) ||
            fail_with(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", edit->to.schema,
                      edit->to.table));
        TRY(json_object_set(to, edit->to.table, edit->entry ? edit->entry : old) == 0 ||
            fail_with(err, ERR_NOT_SUPPORTED, "A name or a view must be UTF-8, without a zero byte"));
    }
    if (from)
        json_object_del(from, edit->from.table);
    return COMMIT_DONE;
}

static CommitOutcome update(IcebergCatalog *catalog, LedgerEdit *edit, const void *context, Error *err) {
    return ledger_update(((LakeCatalog *)catalog)->ledger, edit, context, err);
}

static CommitOutcome commit(IcebergCatalog *catalog, const CatalogCommit *request, Arena *arena, Error *err) {
    const char *below = path_below(request->metadata_location, ((LakeCatalog *)catalog)->home);
    Edit edit = {.known = request->base ? request->base->state : NULL,
                 .entry = json_kept(arena, json_pack("{ss}", "metadata", below + 1))};
    *(request->base ? &edit.from : &edit.to) = (TableName){NULL, request->schema, request->name};
    return update(catalog, edit_names, &edit, err);
}

static bool rename_entry(IcebergCatalog *catalog, TableName from, const CatalogEntry *entry, TableName to,
                         Error *err) {
    return update(catalog, edit_names, &(Edit){.from = from, .to = to, .known = entry->state}, err) ==
           COMMIT_DONE;
}

static bool drop(IcebergCatalog *catalog, TableName name, const CatalogEntry *entry, Error *err) {
    return rename_entry(catalog, name, entry, (TableName){0}, err);
}

static bool create_view(IcebergCatalog *catalog, const Table *view, bool replace, Error *err) {
    const ViewDef *definition = view->view;
    json_t *columns = json_array();
    FOR_EACH (column, view->columns)
        json_array_append_new(columns, json_pack("{ss so ss*}", "name", column.name, "type",
                                                 type_to_stored(column.type), "comment", column.comment));
    bool is_text = json_array_size(columns) == view->columns.count &&
                   !memchr(definition->sql.data, 0, definition->sql.size);
    json_t *entry = json_pack("{ss% ss* ss* sb ss* so}", "sql", definition->sql.data, definition->sql.size,
                              "catalog", definition->catalog, "schema", definition->schema, "runs_as_invoker",
                              definition->runs_as_invoker, "comment", view->comment, "columns", columns);
    bool ok = update(catalog, edit_names,
                     &(Edit){.to = view->name, .entry = is_text ? entry : NULL, .replaces_view = replace},
                     err) == COMMIT_DONE;
    json_decref(entry);
    return ok;
}

// The context is the name that goes and the name that comes; either may be NULL.
static CommitOutcome edit_schemas(json_t *document, const void *context, Error *err) {
    const char *from = ((const char *const *)context)[0], *to = ((const char *const *)context)[1];
    json_t *schemas = json_object_at(document, "schemas"),
           *tables = from ? json_object_get(schemas, from) : NULL;
    TRY(!from || tables || fail_with(err, ERR_SCHEMA_NOT_FOUND, "Schema '%s' does not exist", from));
    TRY(to || !json_object_size(tables) ||
        fail_with(err, ERR_SCHEMA_NOT_EMPTY, "Cannot drop non-empty schema '%s'", from));
    TRY(!to || !json_object_get(schemas, to) ||
        fail_with(err, ERR_SCHEMA_ALREADY_EXISTS, "Schema '%s' already exists", to));
    if (to)
        json_object_set_new(schemas, to, tables ? json_incref(tables) : json_object());
    if (from)
        json_object_del(schemas, from);
    return COMMIT_DONE;
}

static bool rename_schema(IcebergCatalog *catalog, const char *schema, const char *name, Error *err) {
    return update(catalog, edit_schemas, (const char *[]){schema, name}, err) == COMMIT_DONE;
}

static bool create_schema(IcebergCatalog *catalog, const char *schema, UNUSED const char *location,
                          Error *err) {
    return rename_schema(catalog, NULL, schema, err);
}

static bool drop_schema(IcebergCatalog *catalog, const char *schema, Error *err) {
    return rename_schema(catalog, schema, NULL, err);
}

static const char *schema_location(IcebergCatalog *catalog, UNUSED const char *schema, UNUSED Arena *arena,
                                   UNUSED Error *err) {
    return ((LakeCatalog *)catalog)->home;
}

static void destroy(IcebergCatalog *catalog) { arena_destroy(((LakeCatalog *)catalog)->arena); }

IcebergCatalog *created_catalog_new(const Directory *directory, const char *location) {
    static const IcebergCatalogOps ops = {.list_schemas = list_schemas,
                                          .create_schema = create_schema,
                                          .drop_schema = drop_schema,
                                          .rename_schema = rename_schema,
                                          .schema_location = schema_location,
                                          .list = list,
                                          .load = load,
                                          .commit = commit,
                                          .rename = rename_entry,
                                          .drop = drop,
                                          .create_view = create_view,
                                          .destroy = destroy};
    Arena *arena = arena_create(NULL);
    LakeCatalog *catalog = ARENA_NEW(arena, LakeCatalog);
    *catalog = (LakeCatalog){.catalog = {&ops, path_join(arena, location, OWN_FOLDER)}, .arena = arena};
    catalog->home = path_join(arena, directory->root, OWN_FOLDER);
    catalog->ledger = ledger_new(directory->storage, path_join(arena, catalog->home, "catalog"), arena);
    return &catalog->catalog;
}
