// server/login/user_mapping.h: Trino's rules that turn the name with which someone logs in into a user.
#pragma once
#include "query/etc/server.h"

typedef struct UserMapping UserMapping;

// With neither a pattern nor a file, names stay as they are.
MUST_USE const UserMapping *user_mapping_read(Arena *arena, MappingSettings settings, Error *err);
// NULL, with a `*fault`, for a name that may not log in.
const char *user_mapping_apply(const UserMapping *mapping, Arena *arena, const char *name,
                               const char **fault);
