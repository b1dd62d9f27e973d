// connector/iceberg/rest_names.h: what the parts of the REST catalog share: the names of its objects.
#pragma once
#include "connector/iceberg/catalog.h"
#include "connector/iceberg/rest_client.h"

typedef struct RestCatalog {
    IcebergCatalog catalog;
    RestClient *client;
} RestCatalog;

static inline RestClient *client_of(const IcebergCatalog *catalog) {
    return ((const RestCatalog *)catalog)->client;
}

// A namespace, or a table or view in it, as the server spells it.
typedef struct RestName {
    json_t *levels;
    const char *namespace_path; // "namespaces/a%1Fb"
    const char *name;           // NULL for the namespace itself
} RestName;

// Whether a path can hold the names. `name` may be NULL.
bool rest_can_name(const RestClient *client, const char *schema, const char *name, Arena *arena);
// Fails if it cannot. What it names need not exist.
MUST_USE bool rest_name(RestClient *client, const char *schema, const char *name, Arena *arena, RestName *out,
                        Error *err);
// `kind` is "tables" or "views".
const char *rest_path(const RestName *name, const char *kind, Arena *arena);
json_t *rest_identifier(const RestName *name, Arena *arena);
// A namespace's levels with dots between them, in lower case.
const char *rest_schema_name(const json_t *levels, Arena *arena);
// The levels of a schema's name. NULL if it is not UTF-8.
json_t *rest_levels(const RestClient *client, const char *schema, Arena *arena);

// These give arrays: of arrays of strings, and of strings.
MUST_USE json_t *rest_list_namespaces(RestClient *client, Arena *arena, Error *err);
MUST_USE json_t *rest_list_names(RestClient *client, const RestName *schema, bool only_views, Arena *arena,
                                 Error *err);

// connector/iceberg/rest_commit.c
CommitOutcome rest_commit(IcebergCatalog *catalog, const CatalogCommit *commit, Arena *arena, Error *err);
// Where the server would put a table of the namespace.
MUST_USE const char *rest_default_location(RestClient *client, const RestName *schema, Arena *arena,
                                           Error *err);

// connector/iceberg/rest_views.c. `out` stays zeros if there is no such view.
MUST_USE bool rest_load_view(RestClient *client, const RestName *name, Arena *arena, CatalogEntry *out,
                             Error *err);
MUST_USE bool rest_write_view(RestClient *client, const Table *view, bool replace, Arena *arena, Error *err);
// Whether a reply to a GET of views says that there are none, or no such thing at all.
static inline bool rest_lacks_view(const RestReply *reply) {
    return reply->status == 404 || reply->status == 400 || rest_is_unoffered(reply);
}
