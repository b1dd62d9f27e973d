// storage/s3_settings.c: Trino's S3 properties, which start with `s3.` or, for its older client, `hive.s3.`.
#include "protocol/settings.h"
#include "storage/s3.h"

#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_PART_BYTES = 8 << 20, LEAST_PART_MB = 5, MOST_PART_MB = 256, MOST_RETRIES = 100 };

static const char *const names[] = {"aws-access-key",
                                    "aws-secret-key",
                                    "region",
                                    "iam-role",
                                    "role-session-name",
                                    "external-id",
                                    "sts.endpoint",
                                    "sts.region",
                                    "endpoint",
                                    "ssl.enabled",
                                    "path-style-access",
                                    "max-error-retries",
                                    "streaming.part-size",
                                    "requester-pays",
                                    "requester-pays.enabled",
                                    "sse.enabled",
                                    "sse.type",
                                    "sse.kms-key-id"};

static const char *without_prefix(const char *name) {
    name += strncmp(name, "hive.", 5) == 0 ? 5 : 0;
    return strncmp(name, "s3.", 3) == 0 ? name + 3 : "";
}

NameList storage_property_names(Arena *arena) {
    NameList all = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *older = string_format(arena, "hive.s3.%s", names[i]);
        LIST_PUSH(arena, &all, older + strlen("hive."));
        LIST_PUSH(arena, &all, older);
    }
    LIST_PUSH(arena, &all, "fs.native-s3.enabled"); // it chooses between Trino's two clients
    return all;
}

typedef struct Reader {
    Arena *arena;
    Properties properties;
    Error *err;
} Reader;

static const char *value_of(const Reader *reader, const char *name) {
    FOR_EACH (property, reader->properties)
        if (strcmp(without_prefix(property.name), name) == 0 && *property.value)
            return text_to_string(reader->arena, text_of(property.value));
    return NULL;
}

static bool fail_value(const Reader *reader, const char *name, const char *wanted) {
    return fail_with(reader->err, ERR_CONFIGURATION_INVALID, "The property s3.%s must be %s", name, wanted);
}

static bool read_flag(const Reader *reader, const char *name, bool *out) {
    FOR_EACH (property, reader->properties)
        if (strcmp(without_prefix(property.name), name) == 0 && *property.value)
            return properties_flag(reader->properties, property.name, out, reader->err);
    return true;
}

static bool read_number(const Reader *reader, const char *name, const char *unit, long least, long most,
                        long *out) {
    const char *value = value_of(reader, name);
    char *end;
    if (!value)
        return true;
    *out = strtol(value, &end, 10);
    return (strcmp(end, unit) == 0 && *out >= least && *out <= most) ||
           fail_value(reader, name,
                      string_format(reader->arena, "from %ld%s to %ld%s", least, unit, most, unit));
}

static bool read_account(const Reader *reader, AwsSettings *out) {
    *out =
        (AwsSettings){.keys = {value_of(reader, "aws-access-key"), value_of(reader, "aws-secret-key"), NULL},
                      .region = value_of(reader, "region"),
                      .role_arn = value_of(reader, "iam-role"),
                      .role_session_name = value_of(reader, "role-session-name"),
                      .external_id = value_of(reader, "external-id"),
                      .sts_endpoint = value_of(reader, "sts.endpoint"),
                      .sts_region = value_of(reader, "sts.region")};
    return !out->keys.access_key == !out->keys.secret_key ||
           fail_value(reader, "aws-access-key", "given with s3.aws-secret-key");
}

// The older client has a switch for it, and the newer one a type NONE.
static bool read_encryption(const Reader *reader, NameList *headers) {
    const char *type = value_of(reader, "sse.type"), *key = value_of(reader, "sse.kms-key-id");
    bool is_on = type && strcasecmp(type, "NONE") != 0, is_kms = type && strcasecmp(type, "KMS") == 0;
    TRY(!is_on || is_kms || strcasecmp(type, "S3") == 0 || fail_value(reader, "sse.type", "NONE, S3 or KMS"));
    TRY(!key || is_kms || fail_value(reader, "sse.type", "KMS when a key is given"));
    TRY(read_flag(reader, "sse.enabled", &is_on));
    if (is_on)
        LIST_PUSH(reader->arena, headers,
                  is_kms ? "x-amz-server-side-encryption: aws:kms" : "x-amz-server-side-encryption: AES256");
    if (is_on && key)
        LIST_PUSH(reader->arena, headers,
                  string_format(reader->arena, "x-amz-server-side-encryption-aws-kms-key-id: %s", key));
    return true;
}

bool s3_read_settings(Arena *arena, Properties properties, S3Settings *out, Error *err) {
    const Reader reader = {arena, properties, err};
    bool has_tls = true, has_paths = false, pays = false;
    long retries = -1, part_mb = DEFAULT_PART_BYTES >> 20;
    *out = (S3Settings){.endpoint = value_of(&reader, "endpoint")};
    TRY(read_account(&reader, &out->account) && read_encryption(&reader, &out->creation_headers) &&
        read_flag(&reader, "ssl.enabled", &has_tls) && read_flag(&reader, "path-style-access", &has_paths) &&
        read_flag(&reader, "requester-pays", &pays) && read_flag(&reader, "requester-pays.enabled", &pays) &&
        read_number(&reader, "max-error-retries", "", 0, MOST_RETRIES, &retries) &&
        read_number(&reader, "streaming.part-size", "MB", LEAST_PART_MB, MOST_PART_MB, &part_mb));
    out->scheme = has_tls ? "https" : "http";
    if (value_of(&reader, "path-style-access"))
        out->style = has_paths ? STYLE_PATH : STYLE_VIRTUAL_HOST;
    out->attempts = (uint32_t)(retries + 1);
    out->part_bytes = (size_t)part_mb << 20;
    if (pays)
        LIST_PUSH(arena, &out->headers, "x-amz-request-payer: requester");
    return true;
}

AwsAccount *storage_aws_account(Arena *arena, Properties properties, Error *err) {
    AwsSettings settings;
    TRY(read_account(&(Reader){arena, properties, err}, &settings));
    return aws_account_create(arena, &settings);
}
