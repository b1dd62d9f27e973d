// query/queues/group_rules.h: the resource groups and selectors of Trino's resource-groups.json.
#pragma once
#include "query/etc/config_file.h"
#include "query/queues/selector.h"

typedef struct GroupRules {
    Selectors selectors;
    bool limits_memory; // some group has a softMemoryLimit
} GroupRules;

MUST_USE const GroupRules *group_rules_read(const ConfigFile *file);
// One group, `global`, for every query of a process that may use `memory_bytes`.
const GroupRules *group_rules_default(Arena *arena, size_t memory_bytes);
