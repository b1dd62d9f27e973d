// connector/lake/created.c: names and views in the ledger. docs/iceberg.md has the format.
#include "connector/lake/created.h"
#include "connector/iceberg/commit.h"
#include "connector/lake/ledger.h"
#include "connector/view_document.h"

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
        if (!only_views || document_is_view(entry))
            LIST_PUSH(arena, out, name);
    return true;
}

static bool load(IcebergCatalog *catalog, const char *schema, const char *name, Arena *arena,
                 CatalogEntry *out, Error *err) {
    json_t *schemas;
    TRY(read_schemas(catalog, arena, &schemas, err));
    json_t *entry = out->state = json_object_get(json_object_get(schemas, schema), name);
    const char *metadata = json_text_or(entry, "metadata", NULL);
    if (metadata)
        out->metadata_location = path_join(arena, ((LakeCatalog *)catalog)->home, metadata);
    return !entry || metadata || (out->view = view_of_document(entry, name, arena, err));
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
        TRY(!taken || (edit->replaces_view && document_is_view(taken)) ||
            fail_with(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", edit->to.schema,
                      edit->to.table));
        TRY(json_object_set(to, edit->to.table, edit->entry ? edit->entry : old) == 0 ||
            fail_with(err, ERR_NOT_SUPPORTED, "A name must be UTF-8"));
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
    Arena *arena = arena_create(NULL);
    Edit edit = {.to = view->name, .entry = view_to_document(view, arena, err), .replaces_view = replace};
    bool ok = edit.entry && update(catalog, edit_names, &edit, err) == COMMIT_DONE;
    arena_destroy(arena);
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
