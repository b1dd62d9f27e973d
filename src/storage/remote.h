// storage/remote.h: the storages behind the network. Private to storage/.
#pragma once
#include "storage/locations.h"

// Takes paths that start with s3://, s3a:// or s3n://.
MUST_USE Storage *s3_storage(Arena *arena, Properties properties, Error *err);
// Takes URLs. With `roots`, neither they nor their redirects may lead elsewhere.
Storage *web_storage(Arena *arena, const NameList *roots);

// What follows the scheme of an S3 location; NULL if it is none.
const char *location_in_s3(const char *location);
bool fail_outside_roots(const char *location, Error *err);
