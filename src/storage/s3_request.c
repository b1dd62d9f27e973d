// storage/s3_request.c: addressing an object, finding its bucket's region, and reading S3's errors.
#include "storage/s3.h"

enum { MAX_KEY_BYTES = 1024, MAX_BUCKET_BYTES = 255, MAX_REGION_BYTES = 40, MAX_CORRECTIONS = 3 };

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

bool s3_locate(const Storage *storage, const char *location, Arena *arena, S3Object *out, Error *err) {
    const char *bucket = location_in_s3(location);
    size_t size = strspn(bucket, HOST_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._");
    if (!size || size > MAX_BUCKET_BYTES || *bucket == '.' || (bucket[size] && bucket[size] != '/'))
        return fail_with(err, ERR_INVALID_PATH,
                         "An S3 location must start with a bucket's name, as in s3://bucket/key");
    *out = (S3Object){(S3Storage *)storage, location, text_to_string(arena, (Text){bucket, size}),
                      bucket + size + (bucket[size] == '/')};
    if (strlen(out->key) > MAX_KEY_BYTES)
        return fail_with(err, ERR_INVALID_PATH, "An S3 key may have at most %d bytes", MAX_KEY_BYTES);
    // Some servers and proxies would resolve them.
    for (const char *part = out->key; *part; part += size + (part[size] != '\0'))
        if ((size = strcspn(part, "/\\")) && size <= 2 && strspn(part, ".") == size)
            return fail_with(err, ERR_INVALID_PATH, "'.' and '..' cannot be parts of '%s'", location);
    return true;
}

// NULL for AWS.
static const char *find_endpoint(S3Storage *s3) {
    pthread_mutex_lock(&s3->lock);
    if (!s3->has_endpoint) {
        const char *endpoint =
            s3->settings.endpoint ? s3->settings.endpoint : aws_custom_endpoint(s3->arena, "S3");
        if (endpoint && !strstr(endpoint, "://"))
            endpoint = string_format(s3->arena, "%s://%s", s3->settings.scheme, endpoint);
        s3->settings.endpoint = endpoint ? path_without_last_slashes(s3->arena, endpoint) : NULL;
        s3->has_endpoint = true;
    }
    pthread_mutex_unlock(&s3->lock);
    return s3->settings.endpoint;
}

// With `told`, it becomes that.
static const char *bucket_region(const S3Object *object, const char *told) {
    S3Storage *s3 = object->s3;
    const char *region = aws_region(s3->account);
    pthread_mutex_lock(&s3->lock);
    FOR_EACH (known, s3->regions)
        if (strcmp(known.name, object->bucket) == 0)
            region = known.value;
    if (told && strcmp(told, region) != 0) {
        region = text_to_string(s3->arena, text_of(told));
        LIST_PUSH(s3->arena, &s3->regions,
                  (Property){text_to_string(s3->arena, text_of(object->bucket)), region});
    }
    pthread_mutex_unlock(&s3->lock);
    return region;
}

static const char *url_of(const S3Object *object, const char *region, const char *query, Arena *arena) {
    const S3Settings *settings = &object->s3->settings;
    const char *custom = find_endpoint(object->s3), *bucket = object->bucket;
    const char *endpoint =
        custom ? custom : string_format(arena, "%s://s3.%s.%s", settings->scheme, region, aws_domain(region));
    UrlParts parts = url_split(endpoint);
    // A name with dots would not match the certificate.
    bool can_be_host = !bucket[strspn(bucket, HOST_CHARACTERS)] && *parts.host.data != '[' &&
                       strspn(parts.host.data, "0123456789.:") < parts.host.size;
    bool is_host = can_be_host &&
                   (settings->style == STYLE_BY_ENDPOINT ? !custom : settings->style == STYLE_VIRTUAL_HOST);
    const char *base = is_host ? string_format(arena, "%.*s://%s.%s", (int)parts.scheme.size, endpoint,
                                               bucket, parts.host.data)
                               : string_format(arena, "%s/%s", endpoint, bucket);
    return string_format(arena, "%s%s%s%s%s", base, is_host || *object->key ? "/" : "",
                         url_encode(arena, text_of(object->key), "/"), *query ? "?" : "", query);
}

static bool has_code(const WebReply *reply, const char *element) { return strstr(reply->body.data, element); }

bool s3_succeeded(const WebReply *reply) { return reply->status / 100 == 2 && !has_code(reply, "<Error>"); }

static bool is_transient(const WebReply *reply) {
    return has_code(reply, "<Code>RequestTimeout<") || has_code(reply, "<Code>InternalError<") ||
           has_code(reply, "<Code>SlowDown<") || has_code(reply, "<Code>OperationAborted<") ||
           has_code(reply, "<Code>ConditionalRequestConflict<");
}

// The region that a refusal names; it becomes part of a host's name.
static const char *told_region(const WebReply *reply, Arena *arena) {
    TRY(reply->status == 301 || reply->status == 307 || reply->status == 400);
    const char *region = web_header(reply, "x-amz-bucket-region");
    region = region ? region : xml_text(xml_parse(arena, reply->body), "Region");
    return region && *region && strlen(region) <= MAX_REGION_BYTES && !region[strspn(region, HOST_CHARACTERS)]
               ? region
               : NULL;
}

// The reply to HEAD has no body to say so.
static bool may_have_expired(const WebRequest *request, const WebReply *reply) {
    return has_code(reply, "<Code>ExpiredToken") || has_code(reply, "<Code>TokenRefreshRequired<") ||
           has_code(reply, "<Code>InvalidToken") || has_code(reply, "<Code>InvalidAccessKeyId<") ||
           (reply->status == 400 && strcmp(request->method, "HEAD") == 0);
}

bool s3_call(const S3Object *object, const char *query, WebRequest *request, Arena *arena, WebReply *out,
             Error *err) {
    S3Storage *s3 = object->s3;
    FOR_EACH (header, s3->settings.headers)
        LIST_PUSH(arena, &request->headers, header);
    request->is_repeatable = true;
    request->is_transient = is_transient;
    request->attempts = request->attempts ? request->attempts : s3->settings.attempts;
    bool has_renewed = false, was_repeated = false;
    for (uint32_t corrections = 0;; corrections++) {
        const char *region = bucket_region(object, NULL);
        request->url = url_of(object, region, query, arena);
        request->signing = (AwsSigning){s3->account, "s3", region};
        bool ok = web_call(request, arena, out, err);
        was_repeated = out->was_repeated |= was_repeated;
        if (!ok || out->status / 100 == 2 || corrections == MAX_CORRECTIONS)
            return ok;
        const char *told = told_region(out, arena);
        if (told && strcmp(told, region) != 0) {
            bucket_region(object, told);
        } else if (!has_renewed && may_have_expired(request, out)) {
            aws_forget_keys(s3->account);
            has_renewed = true;
        } else {
            return true;
        }
    }
}

bool s3_fail(const S3Object *object, const char *verb, const WebReply *reply, Arena *arena, Error *err) {
    // The other elements may quote the request's key and token.
    const XmlNode *error = xml_parse(arena, reply->body);
    const char *code = xml_text(error, "Code"), *message = xml_text(error, "Message");
    AwsKeys keys;
    bool is_unsigned =
        reply->status == 403 && aws_keys(object->s3->account, arena, &keys, err) && !keys.access_key;
    return fail_with(err, reply->status == 404 ? ERR_HIVE_FILE_NOT_FOUND : ERR_HIVE_FILESYSTEM_ERROR,
                     "Cannot %s '%s': S3 answered %u%s%s%s%s%s", verb, object->location, reply->status,
                     code ? " " : "", code ? code : "", message ? ": " : "", message ? message : "",
                     is_unsigned ? " (no AWS credentials were found)" : "");
}
