// exec/group_table.h: groups and the states of their aggregates, for one driver.
#pragma once
#include "exec/key_numbers.h"
#include "expr/expr.h"

typedef struct GroupTable {
    Arena *arena;
    TypeList key_types;
    // For each key, NULL or its numbers, which then stand for it among `keys`. The first rows decide.
    KeyNumbers **numbers;
    KeyTable *keys; // NULL until then
    uint32_t key_count, group_count;
    uint64_t lookups; // since it was cleared; a run of equal keys counts once
    LIST(Accumulator) accumulators;
    Block **states;
    struct CodeCache *cache;
    uint32_t runs_rest; // pages before runs of equal keys are looked for again
} GroupTable;

// Without keys there is always one group.
GroupTable *group_table_create(Arena *arena, const Environment *environment, TypeList key_types,
                               ExprList aggregates);
void group_table_clear(GroupTable *table, bool shrink);
size_t group_table_size_bytes(const GroupTable *table);
bool group_table_is_array(const GroupTable *table); // for now
// The group of each row; new groups get empty states. The keys are not lazy.
MUST_USE const uint32_t *group_table_find(GroupTable *table, const Vector *const *keys, uint32_t count,
                                          Arena *scratch, Error *err);
// Without looking keys up: clears the table, and gives each run of equal keys a group. `heads` gets the
// first row of each.
MUST_USE const uint32_t *group_table_assign_runs(GroupTable *table, const Vector *const *keys, uint32_t count,
                                                 Rows *heads, Arena *scratch, Error *err);
// Of the groups from `first` on.
Vector *group_table_key(const GroupTable *table, uint32_t key, uint32_t first, uint32_t count,
                        Arena *scratch);
// Ready for a call of its aggregate's functions.
Accumulator *group_table_accumulator(GroupTable *table, uint32_t index, Arena *scratch, Error *err);
