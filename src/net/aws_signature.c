// net/aws_signature.c: AWS's Signature Version 4. libcurl 7.88 has it too, but neither sorts the query nor
// encodes the path a second time, as every service but S3 wants.
#include "net/web.h"

#include <ctype.h>
#include <gnutls/crypto.h>
#include <stdlib.h>
#include <time.h>

enum { DIGEST_BYTES = 32 };
typedef unsigned char Digest[DIGEST_BYTES];

typedef struct Pair {
    const char *name, *value;
} Pair;
typedef LIST(Pair) Pairs;

static const char *in_hex(Arena *arena, const Digest digest) {
    char *hex = arena_alloc(arena, 2 * DIGEST_BYTES + 1);
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        hex[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
    return hex;
}

static const char *hash_in_hex(Arena *arena, Text text) {
    Digest digest;
    TRY(gnutls_hash_fast(GNUTLS_DIG_SHA256, text.size ? text.data : "", text.size, digest) == 0);
    return in_hex(arena, digest);
}

static int compare_pairs(const void *a, const void *b) {
    const Pair *left = a, *right = b;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->value, right->value);
}

static Pairs sorted(Pairs pairs) {
    if (pairs.count > 1)
        qsort(pairs.items, pairs.count, sizeof(Pair), compare_pairs);
    return pairs;
}

static const char *recode(Arena *arena, const char *start, size_t size) {
    return url_encode(arena, url_decode(arena, (Text){start, size}, false), "");
}

static void append_query(TextBuffer *out, Text query) {
    Pairs pairs = {0};
    char *state;
    for (char *part = strtok_r(text_to_string(out->arena, query), "&", &state); part;
         part = strtok_r(NULL, "&", &state)) {
        size_t size = strcspn(part, "=");
        const char *value = part + size + (part[size] == '=');
        LIST_PUSH(out->arena, &pairs,
                  (Pair){recode(out->arena, part, size), recode(out->arena, value, strlen(value))});
    }
    FOR_EACH (pair, sorted(pairs))
        buffer_printf(out, "%s%s=%s", pair_at ? "&" : "", pair.name, pair.value);
}

// Returns their names.
static const char *append_headers(TextBuffer *out, NameList headers) {
    Pairs pairs = {0};
    FOR_EACH (line, headers) {
        char *name = text_to_string(out->arena, text_of(line)), *at = name;
        for (; *at && *at != ':'; at++)
            *at = (char)tolower((unsigned char)*at);
        TextBuffer value = {.arena = out->arena};
        char *state;
        for (char *word = strtok_r(at + (*at == ':'), " \t", &state); word;
             word = strtok_r(NULL, " \t", &state))
            buffer_printf(&value, "%s%s", value.size ? " " : "", word);
        *at = '\0';
        LIST_PUSH(out->arena, &pairs, (Pair){name, buffer_string(&value)});
    }
    TextBuffer names = {.arena = out->arena};
    FOR_EACH (pair, sorted(pairs)) {
        buffer_printf(out, "%s:%s\n", pair.name, pair.value);
        buffer_printf(&names, "%s%s", pair_at ? ";" : "", pair.name);
    }
    return buffer_string(&names);
}

// Each message is signed with the signature of the one before.
static const char *sign_chain(Arena *arena, Text key, const char *const *messages, size_t count) {
    Digest digests[2];
    for (size_t i = 0; i < count; i++) {
        TRY(gnutls_hmac_fast(GNUTLS_MAC_SHA256, key.data, key.size, messages[i], strlen(messages[i]),
                             digests[i % 2]) == 0);
        key = (Text){(const char *)digests[i % 2], DIGEST_BYTES};
    }
    return in_hex(arena, digests[(count - 1) % 2]);
}

static bool add_signature(const AwsSigning *signing, const AwsKeys *keys, const char *method, UrlParts url,
                          Text body, Arena *arena, NameList *headers) {
    char now[20];
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const char *body_hash = hash_in_hex(arena, body);
    TRY(body_hash);
    LIST_PUSH(arena, headers, string_format(arena, "Host: %.*s", (int)url.host.size, url.host.data));
    LIST_PUSH(arena, headers, string_format(arena, "X-Amz-Date: %s", now));
    LIST_PUSH(arena, headers, string_format(arena, "X-Amz-Content-Sha256: %s", body_hash));
    if (keys->session_token)
        LIST_PUSH(arena, headers, string_format(arena, "X-Amz-Security-Token: %s", keys->session_token));

    TextBuffer canonical = {.arena = arena};
    bool is_s3 = strcmp(signing->service, "s3") == 0;
    buffer_printf(&canonical, "%s\n%s\n", method,
                  url.path.size ? url_encode(arena, url.path, is_s3 ? "/%" : "/") : "/");
    append_query(&canonical, url.query);
    buffer_puts(&canonical, "\n");
    const char *names = append_headers(&canonical, *headers);
    buffer_printf(&canonical, "\n%s\n%s", names, body_hash);
    const char *request_hash = hash_in_hex(arena, buffer_text(&canonical));
    TRY(request_hash);

    const char *day = string_format(arena, "%.8s", now);
    const char *region = signing->region ? signing->region : aws_region(signing->account);
    const char *scope = string_format(arena, "%s/%s/%s/aws4_request", day, region, signing->service);
    const char *const messages[] = {
        day, region, signing->service, "aws4_request",
        string_format(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", now, scope, request_hash)};
    const char *signature = sign_chain(arena, text_of(string_format(arena, "AWS4%s", keys->secret_key)),
                                       messages, COUNT_OF(messages));
    TRY(signature);
    LIST_PUSH(arena, headers,
              string_format(
                  arena, "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                  keys->access_key, scope, names, signature));
    return true;
}

bool aws_sign(const AwsSigning *signing, const char *method, const char *url, Text body, Arena *arena,
              NameList *headers, Error *err) {
    AwsKeys keys;
    TRY(aws_keys(signing->account, arena, &keys, err));
    return !keys.access_key || add_signature(signing, &keys, method, url_split(url), body, arena, headers) ||
           fail_with(err, ERR_GENERIC_INTERNAL_ERROR, "Cannot sign a request");
}
