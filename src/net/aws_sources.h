// net/aws_sources.h: the places where AWS's tools look for keys. Private to net/.
#pragma once
#include "net/aws.h"

typedef struct AwsGrant {
    AwsKeys keys;      // zeros if there are none
    int64_t expires_s; // since 1970; zero if it is not known
} AwsGrant;

// From the first source that is set up. If that one fails, no other is tried.
MUST_USE bool aws_find_keys(const AwsSettings *settings, const char *region, Arena *arena, AwsGrant *out,
                            Error *err);

const char *aws_variable(const char *name); // NULL if it is empty
// From the shared credentials file, or else the config file. NULL for `profile` is $AWS_PROFILE or "default".
const char *aws_profile_value(Arena *arena, const char *profile, const char *name);
bool aws_profile_exists(Arena *arena, const char *profile);
