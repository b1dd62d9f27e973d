// query/queues/selector.h: the rules that send a query to a resource group. They are immutable, and safe on
// any thread.
#pragma once
#include "protocol/statement.h"
#include "query/etc/name_pattern.h"
#include "query/queues/groups.h"

// A condition that is NULL or empty always holds.
typedef struct Selector {
    const Pattern *user, *user_group, *source;
    const char *query_type;
    NameList tags;
    GroupSpecs group; // the path to it
} Selector;
typedef LIST(Selector) Selectors;

// Whether the names of its groups are well formed, and it defines each variable in them.
MUST_USE bool selector_check(Arena *arena, const Selector *selector, Error *err);
// Takes the first that matches, or fails with QUERY_REJECTED. The path is in `arena`.
MUST_USE bool selectors_choose(Arena *arena, Selectors selectors, const ClientSession *client,
                               NameList groups, const char *query_type, GroupPath *out, Error *err);
