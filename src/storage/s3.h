// storage/s3.h: what the parts of the S3 storage share. Private to storage/.
#pragma once
#include "net/xml.h"
#include "storage/remote.h"

typedef enum S3Style { STYLE_BY_ENDPOINT, STYLE_PATH, STYLE_VIRTUAL_HOST } S3Style;

typedef struct S3Settings {
    AwsSettings account;
    const char *endpoint; // may be NULL, and may lack a scheme
    const char *scheme;
    S3Style style;
    uint32_t attempts; // zero for the default
    size_t part_bytes;
    NameList headers, creation_headers; // for every request, and for those that begin an object
} S3Settings;

// storage/s3_settings.c
MUST_USE bool s3_read_settings(Arena *arena, Properties properties, S3Settings *out, Error *err);

typedef struct S3Storage {
    Storage storage;
    S3Settings settings;
    AwsAccount *account;
    pthread_mutex_t lock; // guards the rest
    Arena *arena;
    bool has_endpoint;  // settings.endpoint is final
    Properties regions; // of the buckets that have said that they are elsewhere
} S3Storage;

typedef struct S3Object {
    S3Storage *s3;
    const char *location, *bucket, *key;
} S3Object;

// storage/s3_request.c
MUST_USE bool s3_locate(const Storage *storage, const char *location, Arena *arena, S3Object *out,
                        Error *err);
// Fills in the URL and the signing. `query` is encoded, and may be empty. As web_call(), any status is true.
MUST_USE bool s3_call(const S3Object *object, const char *query, WebRequest *request, Arena *arena,
                      WebReply *out, Error *err);
// Also a 200 can carry an error.
bool s3_succeeded(const WebReply *reply);
// Fails with what the reply says.
bool s3_fail(const S3Object *object, const char *verb, const WebReply *reply, Arena *arena, Error *err);

// storage/s3_upload.c
OutputFile *s3_create(const Storage *storage, const char *path, CreateMode mode, Arena *arena, Error *err);
