// net/aws.h: who Stretto is to AWS and to services that copy it, and signing requests as that.
#pragma once
#include "base/text.h"

typedef struct AwsKeys {
    const char *access_key, *secret_key, *session_token; // the last may be NULL
} AwsKeys;

// What a catalog's properties say. Any may be NULL.
typedef struct AwsSettings {
    AwsKeys keys;
    const char *region;
    const char *role_arn, *role_session_name, *external_id; // a role to assume
    const char *sts_endpoint, *sts_region;
} AwsSettings;

// Gets keys when they are first needed, and again before they expire. It may be used from any thread.
// Without keys in the settings it looks where AWS's tools do: the environment, web identity, the profile,
// the container's endpoint and the instance's. If there are none anywhere, requests go unsigned.
typedef struct AwsAccount AwsAccount;

// Reads and asks nothing yet. The settings' strings are borrowed.
AwsAccount *aws_account_create(Arena *arena, const AwsSettings *settings);
// From the settings, the environment or the profile; else us-east-1.
const char *aws_region(AwsAccount *account);
// A copy in `arena`. `access_key` is NULL if there are none.
MUST_USE bool aws_keys(AwsAccount *account, Arena *arena, AwsKeys *out, Error *err);
// A service has called the keys expired: the next request gets new ones.
void aws_forget_keys(AwsAccount *account);

typedef struct AwsSigning {
    AwsAccount *account;
    const char *service; // "s3", "glue"
    const char *region;  // NULL for the account's
} AwsSigning;

// net/aws_signature.c. Adds the headers of Signature Version 4 to `headers`, all of which it signs.
MUST_USE bool aws_sign(const AwsSigning *signing, const char *method, const char *url, Text body,
                       Arena *arena, NameList *headers, Error *err);

// Where the environment or the profile sends requests for a service, such as "S3"; NULL if to AWS.
const char *aws_custom_endpoint(Arena *arena, const char *service);
const char *aws_domain(const char *region); // "amazonaws.com", but for China
