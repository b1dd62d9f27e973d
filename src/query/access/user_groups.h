// query/access/user_groups.h: Trino's group file, whose lines are `group:user,user`.
#pragma once
#include "query/etc/config_file.h"

typedef struct UserGroups UserGroups;

MUST_USE const UserGroups *user_groups_read(const ConfigFile *file, Text text);
NameList user_groups_of(const UserGroups *groups, const char *user); // each once, in the file's order
