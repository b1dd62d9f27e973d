// connector/iceberg/rest_client.c: a REST catalog's settings, its tokens, and the meaning of its answers.
#include "connector/iceberg/rest_client.h"
#include "base/cpu.h"
#include "connector/iceberg/rest.h"
#include "protocol/settings.h"
#include "storage/locations.h"

#include <strings.h>

enum { USUAL_TOKEN_S = 3600, LONGEST_TOKEN_S = 86400, RENEW_EARLY_S = 300 };

const char *const iceberg_rest_properties[] = {REST_PROPERTY("uri"),
                                               REST_PROPERTY("prefix"),
                                               REST_PROPERTY("warehouse"),
                                               REST_PROPERTY("view-endpoints-enabled"),
                                               REST_PROPERTY("nested-namespace-enabled"),
                                               REST_PROPERTY("case-insensitive-name-matching"),
                                               REST_PROPERTY("security"),
                                               REST_PROPERTY("oauth2.token"),
                                               REST_PROPERTY("oauth2.credential"),
                                               REST_PROPERTY("oauth2.scope"),
                                               REST_PROPERTY("oauth2.server-uri"),
                                               REST_PROPERTY("oauth2.token-refresh-enabled"),
                                               REST_PROPERTY("oauth2.token-exchange-enabled"),
                                               REST_PROPERTY("sigv4-enabled"),
                                               REST_PROPERTY("signing-name"),
                                               REST_PROPERTY("session"),
                                               REST_PROPERTY("vended-credentials-enabled"),
                                               NULL};

#define fail_setting(err, ...) fail_with(err, ERR_CONFIGURATION_INVALID, __VA_ARGS__)

static const char *setting_or(Properties properties, const char *name, const char *otherwise) {
    const char *value = properties_get(properties, name);
    return value ? value : otherwise;
}

static bool check_url(const char *name, const char *url, const char *forbidden, Error *err) {
    const char *host = location_is_web(url) ? strstr(url, "//") + 2 : "";
    size_t size = strcspn(host, "/");
    return (size && !memchr(host, '@', size) && !strpbrk(url, forbidden)) ||
           fail_setting(err, "%s takes a plain http:// or https:// URL, without a user", name);
}

static bool check_fixed_settings(Properties properties, Error *err) {
    static const Property fixed[] = {{REST_PROPERTY("session"), "NONE"},
                                     {REST_PROPERTY("vended-credentials-enabled"), "false"},
                                     {REST_PROPERTY("oauth2.token-refresh-enabled"), "true"},
                                     {REST_PROPERTY("oauth2.token-exchange-enabled"), "false"}};
    for (const Property *only = fixed; only < fixed + COUNT_OF(fixed); only++)
        if (strcasecmp(setting_or(properties, only->name, only->value), only->value) != 0)
            return fail_setting(err, "%s can only be %s", only->name, only->value);
    return true;
}

static bool read_oauth2(RestClient *client, Properties properties, Arena *arena, Error *err) {
    const char *credential = properties_get(properties, REST_PROPERTY("oauth2.credential"));
    client->token = properties_get(properties, REST_PROPERTY("oauth2.token"));
    if (!credential == !client->token)
        return fail_setting(err, "OAUTH2 takes either " REST_PROPERTY(
                                     "oauth2.credential") " or " REST_PROPERTY("oauth2.token"));
    if (!credential)
        return true;
    const char *colon = strchr(credential, ':');
    client->client_id =
        colon ? text_to_string(arena, (Text){credential, (size_t)(colon - credential)}) : NULL;
    client->client_secret = colon ? colon + 1 : credential;
    client->scope = setting_or(properties, REST_PROPERTY("oauth2.scope"), "catalog");
    client->token_uri = setting_or(properties, REST_PROPERTY("oauth2.server-uri"),
                                   string_format(arena, "%s/v1/oauth/tokens", client->uri));
    return check_url(REST_PROPERTY("oauth2.server-uri"), client->token_uri, "# ", err);
}

static bool read_security(RestClient *client, Properties properties, Arena *arena, Error *err) {
    static const char oauth2_prefix[] = REST_PROPERTY("oauth2.");
    bool signs = false;
    TRY(properties_flag(properties, REST_PROPERTY("sigv4-enabled"), &signs, err));
    const char *security = setting_or(properties, REST_PROPERTY("security"), "NONE");
    const char *service = properties_get(properties, REST_PROPERTY("signing-name"));
    bool has_tokens = strcasecmp(security, "OAUTH2") == 0;
    if (strcasecmp(security, "SIGV4") == 0)
        signs = true;
    else if (!has_tokens && strcasecmp(security, "NONE") != 0)
        return fail_setting(err, REST_PROPERTY("security") " takes NONE, OAUTH2 or SIGV4");
    if (signs && has_tokens)
        return fail_setting(err, REST_PROPERTY("sigv4-enabled") " does not go with OAUTH2");
    if (service && !signs)
        return fail_setting(err, REST_PROPERTY("signing-name") " needs " REST_PROPERTY("security") "=SIGV4");
    if (has_tokens)
        return read_oauth2(client, properties, arena, err);
    FOR_EACH (property, properties)
        if (strncmp(property.name, oauth2_prefix, strlen(oauth2_prefix)) == 0)
            return fail_setting(err, "%s needs " REST_PROPERTY("security") "=OAUTH2", property.name);
    client->signing.service = service ? service : "execute-api";
    return !signs || (client->signing.account = storage_aws_account(arena, properties, err));
}

RestClient *rest_client_create(Arena *arena, Properties properties, Error *err) {
    const char *uri = properties_get(properties, REST_PROPERTY("uri"));
    TRY((uri || fail_setting(err, REST_PROPERTY("uri") " is missing")) &&
        check_url(REST_PROPERTY("uri"), uri, "?# ", err));
    RestClient *client = ARENA_NEW(arena, RestClient);
    *client = (RestClient){.uri = path_without_last_slashes(arena, uri),
                           .prefix = properties_get(properties, REST_PROPERTY("prefix")),
                           .warehouse = properties_get(properties, REST_PROPERTY("warehouse")),
                           .tries_views = true,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .arena = arena_child(arena),
                           .token_arena = arena_child(arena)};
    TRY(check_fixed_settings(properties, err) &&
        properties_flag(properties, REST_PROPERTY("view-endpoints-enabled"), &client->tries_views, err) &&
        properties_flag(properties, REST_PROPERTY("nested-namespace-enabled"), &client->nests_namespaces,
                        err) &&
        properties_flag(properties, REST_PROPERTY("case-insensitive-name-matching"), &client->ignores_case,
                        err) &&
        read_security(client, properties, arena, err));
    return client;
}

static const char *encoded(Arena *arena, const char *text) { return url_encode(arena, text_of(text), ""); }

static const char *without(const char *text, const char *secret, Arena *arena) {
    if (!secret || !*secret)
        return text;
    TextBuffer out = {.arena = arena};
    for (const char *found; (found = strstr(text, secret)); text = found + strlen(secret))
        buffer_printf(&out, "%.*s***", (int)(found - text), text);
    buffer_puts(&out, text);
    return buffer_string(&out);
}

// Servers repeat what they were sent: AWS, for one, quotes every signed header when a signature is wrong.
static const char *safe_to_show(const RestClient *client, const char *token, const char *text, Arena *arena) {
    AwsKeys keys = {0};
    if (*text && client->signing.account && !aws_keys(client->signing.account, arena, &keys, &(Error){0}))
        return "";
    const char *const secrets[] = {token, client->client_secret, keys.session_token};
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        if (secrets[i])
            text = without(without(text, secrets[i], arena), encoded(arena, secrets[i]), arena);
    char *line = string_format(arena, "%.400s", text);
    for (char *at = line; *at; at++)
        *at = (unsigned char)*at < ' ' ? ' ' : *at;
    return line;
}

// The protocol's errors are {"error": {"type", "message"}}, OAuth2's {"error", "error_description"}, and
// those of AWS's gateways {"message"}.
static bool send_request(const RestClient *client, const WebRequest *request, const char *token, Arena *arena,
                         RestReply *out, Error *err) {
    WebReply reply;
    bool ok = web_call(request, arena, &reply, err);
    *out = (RestReply){.type = "", .message = "", .may_have_acted = reply.was_repeated};
    if (!ok) {
        err->code = err->code == ERR_HIVE_FILESYSTEM_ERROR ? ERR_ICEBERG_CATALOG_ERROR : err->code;
        return false;
    }
    out->status = reply.status;
    out->json = json_kept(arena, json_loadb(reply.body.data, reply.body.size, 0, NULL));
    if (rest_succeeded(out))
        return true;
    out->may_have_acted |= reply.status < 300 || reply.status == 408 || reply.status >= 500;
    const json_t *error = json_object_get(out->json, "error");
    const char *type = json_text_or(error, "type", json_text_or(out->json, "error", ""));
    const char *message =
        json_text_or(error, "message",
                     json_text_or(out->json, "error_description", json_text_or(out->json, "message", "")));
    out->type = safe_to_show(client, token, type, arena);
    out->message = safe_to_show(client, token, message, arena);
    return true;
}

bool rest_is_unoffered(const RestReply *reply) {
    return reply->status == 405 || reply->status == 406 || reply->status == 501 ||
           (reply->status == 404 && strncmp(reply->type, "NoSuch", strlen("NoSuch")) != 0);
}

bool rest_fail(const RestReply *reply, const char *action, Error *err) {
    uint32_t status = reply->status;
    ErrorCode code = status == 401 || status == 403 || status == 419   ? ERR_PERMISSION_DENIED
                     : status == 405 || status == 406 || status == 501 ? ERR_NOT_SUPPORTED
                                                                       : ERR_ICEBERG_CATALOG_ERROR;
    return fail_with(err, code, "The REST catalog could not %s: HTTP %u%s%s%s%s", action, status,
                     *reply->type ? " " : "", reply->type, *reply->message ? ": " : "", reply->message);
}

json_t *rest_member(const RestReply *reply, const char *key, json_type type, const char *action, Error *err) {
    TRY(rest_succeeded(reply) || rest_fail(reply, action, err));
    json_t *member = json_object_get(reply->json, key);
    TRY((member && json_typeof(member) == type) ||
        fail_catalog(err, "The REST catalog could not %s: its answer has no valid '%s'", action, key));
    return member;
}

static const char *fetch_token(RestClient *client, Arena *arena, Error *err) {
    TextBuffer form = {.arena = arena};
    buffer_printf(&form, "grant_type=client_credentials&scope=%s&client_secret=%s",
                  encoded(arena, client->scope), encoded(arena, client->client_secret));
    if (client->client_id)
        buffer_printf(&form, "&client_id=%s", encoded(arena, client->client_id));
    WebRequest request = {
        .method = "POST", .url = client->token_uri, .body = buffer_text(&form), .is_repeatable = true};
    LIST_PUSH(arena, &request.headers, "Content-Type: application/x-www-form-urlencoded");
    int64_t asked_ns = clock_monotonic_ns();
    RestReply reply;
    TRY(send_request(client, &request, NULL, arena, &reply, err));
    const char *token =
        json_string_value(rest_member(&reply, "access_token", JSON_STRING, "grant an OAuth2 token", err));
    TRY(token);
    int64_t life_s = json_number_or(reply.json, "expires_in", USUAL_TOKEN_S);
    int64_t life_ns = MIN(MAX(life_s, 0), LONGEST_TOKEN_S) * NANOS_PER_SECOND;
    pthread_mutex_lock(&client->lock);
    arena_reset(client->token_arena);
    client->token = text_to_string(client->token_arena, text_of(token));
    client->renew_ns = asked_ns + life_ns - MIN(life_ns / 10, RENEW_EARLY_S * NANOS_PER_SECOND);
    pthread_mutex_unlock(&client->lock);
    return token;
}

// `*token` arrives as NULL, or as one that the server has just refused. It stays NULL without OAuth2.
static bool find_token(RestClient *client, Arena *arena, const char **token, Error *err) {
    pthread_mutex_lock(&client->lock);
    bool is_good = client->token && (!client->client_secret || clock_monotonic_ns() < client->renew_ns) &&
                   (!*token || strcmp(*token, client->token) != 0);
    *token = is_good ? text_to_string(arena, text_of(client->token)) : NULL;
    pthread_mutex_unlock(&client->lock);
    return is_good || !client->client_secret || (*token = fetch_token(client, arena, err));
}

// A request whose credentials have expired has had no effect, so it is sent once more with new ones.
static bool call_url(RestClient *client, const char *method, const char *url, const json_t *body,
                     Arena *arena, RestReply *out, Error *err) {
    const char *token = NULL;
    for (bool is_last = false;; is_last = true) {
        *out = (RestReply){.type = "", .message = ""};
        TRY(find_token(client, arena, &token, err));
        WebRequest request = {.method = method,
                              .url = url,
                              .body = body ? text_of(json_to_string(arena, body)) : (Text){0},
                              .is_repeatable = strcmp(method, "GET") == 0,
                              .signing = client->signing};
        LIST_PUSH(arena, &request.headers, "Accept: application/json");
        if (body)
            LIST_PUSH(arena, &request.headers, "Content-Type: application/json");
        if (token)
            LIST_PUSH(arena, &request.headers, string_format(arena, "Authorization: Bearer %s", token));
        TRY(send_request(client, &request, token, arena, out, err));
        bool keys_expired = client->signing.account && out->status == 403 && strstr(out->message, "expired");
        bool token_expired = client->client_secret && (out->status == 401 || out->status == 419);
        if (is_last || !(keys_expired || token_expired))
            return true;
        if (keys_expired)
            aws_forget_keys(client->signing.account);
    }
}

// The server's overrides come before the operator's settings, and its defaults after them.
static const char *configured(const json_t *config, const char *name, const char *own,
                              const char *otherwise) {
    return json_text_or(json_object_get(config, "overrides"), name,
                        own ? own : json_text_or(json_object_get(config, "defaults"), name, otherwise));
}

static bool offers_views(const json_t *config) {
    const json_t *endpoints = json_object_get(config, "endpoints");
    JSON_EACH (endpoint, endpoints)
        if (json_is_string(endpoint) && strstr(json_string_value(endpoint), "/views"))
            return true;
    return !json_array_size(endpoints);
}

static const RestService *service_new(const RestClient *client, const json_t *config, Arena *arena) {
    const char *prefix = url_encode(arena, text_of(configured(config, "prefix", client->prefix, "")), "/%:");
    RestService *service = ARENA_NEW(arena, RestService);
    service->root = path_without_last_slashes(arena, string_format(arena, "%s/v1/%s", client->uri, prefix));
    service->separator =
        url_encode(arena, text_of(configured(config, "namespace-separator", NULL, "%1F")), "%");
    service->has_views = client->tries_views && offers_views(config);
    return service;
}

const RestService *rest_service(RestClient *client, Arena *arena, Error *err) {
    pthread_mutex_lock(&client->lock);
    const RestService *service = client->service;
    pthread_mutex_unlock(&client->lock);
    if (service)
        return service;
    const char *url =
        string_format(arena, "%s/v1/config%s%s", client->uri, client->warehouse ? "?warehouse=" : "",
                      client->warehouse ? encoded(arena, client->warehouse) : "");
    RestReply reply;
    TRY(call_url(client, "GET", url, NULL, arena, &reply, err) &&
        (rest_succeeded(&reply) || rest_fail(&reply, "give its configuration", err)) &&
        (json_is_object(reply.json) || fail_catalog(err, "%s is not an Iceberg REST catalog", client->uri)));
    pthread_mutex_lock(&client->lock);
    if (!client->service)
        client->service = service_new(client, reply.json, client->arena);
    service = client->service;
    pthread_mutex_unlock(&client->lock);
    return service;
}

bool rest_call(RestClient *client, const char *method, const char *path, const json_t *body, Arena *arena,
               RestReply *out, Error *err) {
    *out = (RestReply){.type = "", .message = ""};
    const RestService *service = rest_service(client, arena, err);
    return service && call_url(client, method, string_format(arena, "%s/%s", service->root, path), body,
                               arena, out, err);
}
