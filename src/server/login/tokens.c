// server/login/tokens.c: a token's header, signature and claims. No claim is read before the signature holds.
#include "server/login/tokens.h"

#include "base/cpu.h"
#include "net/web.h"
#include "server/login/digests.h"
#include "server/login/token_keys.h"

#include <ctype.h>
#include <jansson.h>

enum { MOST_TOKEN_BYTES = 32 << 10, REMEMBERED_SIGNATURES = 1024 };
#define FILE_PERIOD_NS (5 * NANOS_PER_SECOND)
#define URL_PERIOD_NS (300 * NANOS_PER_SECOND)

struct Tokens {
    const TokenSettings *settings;
    Refreshed keys;
    Digests verified; // of a key and a token
};

typedef struct Token {
    Text whole, message, claims, signature; // the message is what was signed
    const char *algorithm, *key_id;
} Token;

static void release_json(void *json) { json_decref(json); }

// NULL unless it is an object.
static const json_t *parse_object(Arena *arena, Text encoded) {
    Text text = token_decode(arena, encoded);
    json_t *json = text.data ? json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, NULL) : NULL;
    arena_defer(arena, release_json, json);
    return json_is_object(json) ? json : NULL;
}

static const char *copy_string(Arena *arena, const json_t *json) {
    return json_is_string(json) ? text_to_string(arena, text_of(json_string_value(json))) : NULL;
}

// A header with `crit` demands extensions, of which none is known.
static bool parse_token(Arena *arena, Text text, Token *out) {
    const char *first = strchr(text.data, '.'), *second = first ? strchr(first + 1, '.') : NULL;
    TRY(second && text.size <= MOST_TOKEN_BYTES);
    Arena *scratch = arena_create(NULL); // a stranger's JSON is not kept while the request waits
    const json_t *header = parse_object(scratch, (Text){text.data, (size_t)(first - text.data)});
    *out = (Token){.whole = text,
                   .message = {text.data, (size_t)(second - text.data)},
                   .claims = {first + 1, (size_t)(second - first - 1)},
                   .signature = token_decode(arena, text_of(second + 1)),
                   .algorithm = copy_string(arena, json_object_get(header, "alg")),
                   .key_id = copy_string(arena, json_object_get(header, "kid"))};
    bool ok = out->algorithm && out->signature.size && !json_object_get(header, "crit");
    arena_destroy(scratch);
    return ok;
}

// As Trino names its files.
static const char *file_name_of(Arena *arena, const char *key_id) {
    char *name = text_to_string(arena, text_of(key_id ? key_id : "default-key"));
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '-' ? *at : '_';
    return name;
}

static bool is_signed(Tokens *tokens, Arena *arena, const Token *token, bool *has_key) {
    const TokenKeys *keys = tokens->keys.value;
    TRY(keys);
    const char *id = keys->ids_are_file_names ? file_name_of(arena, token->key_id) : token->key_id;
    FOR_EACH (key, keys->list) {
        if (key.id && (!id || strcmp(key.id, id) != 0))
            continue;
        *has_key = true;
        Digest digest = digest_of(&tokens->verified, arena, (Text[]){key.bytes, token->whole}, 2);
        if (digests_contain(&tokens->verified, digest))
            return true;
        if (token_key_verifies(&key, token->algorithm, token->message, token->signature)) {
            digests_add(&tokens->verified, digest);
            return true;
        }
    }
    return false;
}

static bool is_string(const json_t *json, const char *string) {
    return json_is_string(json) && strcmp(json_string_value(json), string) == 0;
}

static bool names_audience(const json_t *claim, const char *audience) {
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (is_string(json_array_get(claim, i), audience))
            return true;
    return is_string(claim, audience);
}

// NULL if there is none.
static const char *fault_of_claims(const TokenSettings *settings, const json_t *claims,
                                   bool may_have_expired) {
    const json_t *end = json_object_get(claims, "exp"), *start = json_object_get(claims, "nbf");
    double now = (double)clock_epoch_us() / 1e6;
    if (!claims || (end && !json_is_number(end)) || (start && !json_is_number(start)))
        return "The token's claims are malformed";
    if (end && now >= json_number_value(end) && !may_have_expired)
        return "The token has expired";
    if (start && now < json_number_value(start))
        return "The token is not valid yet";
    if (settings->issuer && !is_string(json_object_get(claims, "iss"), settings->issuer))
        return "The token is not from the required issuer";
    if (settings->audience && !names_audience(json_object_get(claims, "aud"), settings->audience))
        return "The token is not for the required audience";
    return json_string_length(json_object_get(claims, settings->principal_field)) ? NULL
                                                                                  : "The token names no user";
}

LoginOutcome tokens_check(Tokens *tokens, HttpRequest *request, const char *text, bool may_have_expired,
                          TokenVerdict *out) {
    Token token;
    bool has_key = false;
    if (!parse_token(request->arena, text_of(text), &token)) {
        out->fault = "The token is not a signed JWT";
        return LOGIN_REFUSED;
    }
    if (is_signed(tokens, request->arena, &token, &has_key)) {
        const json_t *claims = parse_object(request->arena, token.claims);
        out->fault = fault_of_claims(tokens->settings, claims, may_have_expired);
        out->subject = json_string_value(json_object_get(claims, tokens->settings->principal_field));
        return out->fault ? LOGIN_REFUSED : LOGIN_ACCEPTED;
    }
    if (!has_key && refreshed_await(&tokens->keys, request)) // the issuer may have a new key
        return LOGIN_PENDING;
    if (!tokens->keys.value) {
        http_refuse(request, 503, "The server cannot load the keys that sign tokens", (NameList){0});
        return LOGIN_PENDING;
    }
    out->fault = has_key ? "The token's signature is wrong" : "The token is signed with an unknown key";
    return LOGIN_REFUSED;
}

static void *load_keys(const void *source, Arena *arena, Error *err) {
    return token_keys_load(source, arena, err);
}

// Whoever could alter the keys on their way could log in as anyone.
static bool is_safe_url(Arena *arena, const char *url) {
    Address address;
    return origin_is_secure(url) ||
           (origin_authority(url) &&
            address_parse_authority(text_to_string(arena, url_split(url).host), &address) &&
            address_is_loopback(&address));
}

// An issuer that is down must not keep the server from starting.
Tokens *tokens_create(Site site, const TokenSettings *settings, Error *err) {
    bool is_url = strstr(settings->keys, "://");
    if (is_url && !is_safe_url(site.arena, settings->keys))
        return fail_null(err, ERR_CONFIGURATION_INVALID,
                         "The URL in http-server.authentication.jwt.key-file must begin with https://");
    Tokens *tokens = ARENA_NEW(site.arena, Tokens);
    *tokens = (Tokens){.settings = settings,
                       .keys = {.load = load_keys,
                                .context = settings->keys,
                                .period_ns = is_url ? URL_PERIOD_NS : FILE_PERIOD_NS,
                                .fails_closed = !is_url},
                       .verified = digests_create(site.arena, REMEMBERED_SIGNATURES)};
    if (is_url)
        refreshed_load_soon(&tokens->keys, site);
    return is_url || refreshed_load(&tokens->keys, site, err) ? tokens : NULL;
}
