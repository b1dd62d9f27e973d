// connector/iceberg/revision.h: a table's next metadata, in the making. Each step is both applied to a copy
// of the JSON and noted as the REST protocol's update, so that either kind of catalog can take the result.
#pragma once
#include "connector/iceberg/metadata.h"

typedef struct Revision {
    Arena *arena;
    const TableMetadata *base; // NULL for a new table
    json_t *json, *updates;
    NameList written; // files that only this revision names
} Revision;

Revision revision_of(const TableMetadata *base, Arena *arena);
// It still needs a schema and a spec. False if the location is not UTF-8.
bool revision_of_nothing(const char *location, int64_t format_version, Arena *arena, Revision *out);
// What must still hold when the updates are applied.
json_t *revision_requirements(const Revision *revision);
// Completes the JSON, and returns the locations of the old metadata files that it no longer lists.
NameList revision_finish(Revision *revision);

// These two make it the current one, under the id of one that is the same, if there is any.
void revision_set_schema(Revision *revision, json_t *schema, int32_t last_column_id);
void revision_set_spec(Revision *revision, json_t *fields);
void revision_clear_sort_order(Revision *revision);
// A NULL value removes it.
void revision_set_property(Revision *revision, const char *name, const char *value);
void revision_set_format_version(Revision *revision, int64_t version);
// It becomes the current one.
void revision_add_snapshot(Revision *revision, json_t *snapshot);
// None of `ids`, an array, is current or has a name.
void revision_remove_snapshots(Revision *revision, json_t *ids);
// Never before the base's last change.
int64_t revision_time_ms(const Revision *revision);
