// storage/locations.h: one Storage for every kind of location: plain paths, file:, s3://, s3a://, s3n://,
// and https:// or http://, which can only be read. Each catalog makes its own, with its own S3 settings.
#pragma once
#include "net/aws.h"
#include "protocol/statement.h"
#include "storage/storage.h"

// The setting that gives `roots`, in config.properties and in a catalog's file.
#define ALLOWED_LOCATIONS "stretto.allowed-locations"

typedef struct StorageOptions {
    // A catalog's. Those of storage_property_names() are read; AWS's environment stands in for the rest.
    Properties properties;
    // Where relative paths start: a folder that exists, or an S3 prefix. NULL is the working directory, or
    // if `is_confined` nowhere.
    const char *home;
    // For a server: all that is not below `home` or one of `roots` is PERMISSION_DENIED.
    bool is_confined;
    // Locations of any kind; a local one must exist. "/" is all of the disk, and "s3://" every bucket.
    NameList roots;
} StorageOptions;

// It makes no request, and keeps copies of the options.
MUST_USE Storage *storage_create(Arena *arena, const StorageOptions *options, Error *err);
// The catalog properties that storage_create() honours, such as s3.endpoint or hive.s3.aws-access-key.
NameList storage_property_names(Arena *arena);
// The keys, role and region that those properties give, to sign requests to another service.
MUST_USE AwsAccount *storage_aws_account(Arena *arena, Properties properties, Error *err);

// Whether it starts with a scheme or a slash.
bool location_is_absolute(const char *location);
bool location_is_web(const char *location);
// The last part, without a web address's query.
Text location_file_name(const char *location);
// What follows the scheme of an S3 location; NULL if it is none.
const char *location_in_s3(const char *location);
// One spelling for each place, to compare two: a plain path for file:, s3:// for s3a:// and s3n://.
const char *location_canonical(Arena *arena, const char *location);
