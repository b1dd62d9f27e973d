// connector/iceberg/rest_client.h: requests to a REST catalog, with its settings and credentials.
// Invariant: credentials go only to the URLs that the operator named, and no message holds a secret, even one
// that the server repeats. A client may be used from any thread.
#pragma once
#include "connector/iceberg/documents.h"
#include "net/web.h"
#include "protocol/statement.h"

#include <pthread.h>

#define REST_PROPERTY(name) "iceberg.rest-catalog." name

// What GET /v1/config has settled.
typedef struct RestService {
    const char *root;      // the URL up to and with the prefix
    const char *separator; // of a namespace's levels, encoded
    bool has_views;        // as far as is known
} RestService;

typedef struct RestClient {
    const char *uri, *prefix, *warehouse; // the last two may be NULL
    bool tries_views, nests_namespaces, ignores_case;
    const char *token_uri, *scope, *client_id, *client_secret; // without a secret, the token never changes
    AwsSigning signing;

    pthread_mutex_t lock; // guards the rest, and is never held during a request
    Arena *arena;
    const RestService *service; // NULL until it is first needed
    Arena *token_arena;
    const char *token;
    int64_t renew_ns;
} RestClient;

typedef struct RestReply {
    uint32_t status;            // zero if no answer came
    json_t *json;               // NULL if the body is none
    const char *type, *message; // of an error; they may be empty, and are safe to show
    bool may_have_acted;        // of a failure
} RestReply;

// It borrows the properties, lives in `arena`, and makes no request.
MUST_USE RestClient *rest_client_create(Arena *arena, Properties properties, Error *err);
MUST_USE const RestService *rest_service(RestClient *client, Arena *arena, Error *err);
// True if an answer came, with any status. `path` is encoded, and follows the root. `body` may be NULL.
// Only a GET is sent again after it may have arrived.
MUST_USE bool rest_call(RestClient *client, const char *method, const char *path, const json_t *body,
                        Arena *arena, RestReply *out, Error *err);

static inline bool rest_succeeded(const RestReply *reply) {
    return reply->status == 200 || reply->status == 201 || reply->status == 204;
}
// Whether the server has no such operation, as opposed to no such object.
bool rest_is_unoffered(const RestReply *reply);
// Fails with what the reply says. `action` follows "could not".
bool rest_fail(const RestReply *reply, const char *action, Error *err);
// Fails unless the reply is a success whose body has a member `key` of that type, which it returns.
MUST_USE json_t *rest_member(const RestReply *reply, const char *key, json_type type, const char *action,
                             Error *err);
#define fail_catalog(err, ...) fail_with(err, ERR_ICEBERG_CATALOG_ERROR, __VA_ARGS__)
