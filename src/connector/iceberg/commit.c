// connector/iceberg/commit.c: load, revise, write and swap, until the swap holds.
#include "connector/iceberg/commit.h"
#include "base/cpu.h"
#include "base/random.h"
#include "connector/iceberg/maintenance.h"

#include <stdlib.h>
#include <time.h>

enum { PATIENCE_S = 120, MOST_WAITED_ATTEMPTS = 8, MOST_MISSES = 5 };

bool iceberg_load(const IcebergConnector *connector, TableName name, Arena *arena, CatalogEntry *entry,
                  TableMetadata **metadata, Error *err) {
    IcebergCatalog *catalog = connector->catalog;
    *entry = (CatalogEntry){0};
    *metadata = NULL;
    TRY(catalog->ops->load(catalog, name.schema, name.table, arena, entry, err));
    if (entry->metadata)
        return (*metadata = metadata_parse(entry->metadata, connector->storage, entry->metadata_location,
                                           NULL, arena, err));
    return !entry->metadata_location ||
           (*metadata = metadata_read(connector->storage, entry->metadata_location,
                                      catalog->home_location != NULL, arena, err));
}

bool fail_conflict(TableName name, const char *reason, Error *err) {
    return fail_with(err, ERR_TRANSACTION_CONFLICT, "Nothing was written to %s.%s: %s", name.schema,
                     name.table, reason);
}

bool back_off(int64_t began_ns, int64_t took_ns, uint32_t attempt) {
    TRY(clock_monotonic_ns() - began_ns < PATIENCE_S * NANOS_PER_SECOND);
    int64_t most_ns = MIN(took_ns, NANOS_PER_SECOND) * MIN(attempt + 1, MOST_WAITED_ATTEMPTS) + 1;
    int64_t wait_ns = (int64_t)(random_next(&(uint64_t){0}) % (uint64_t)most_ns);
    nanosleep(&(struct timespec){wait_ns / NANOS_PER_SECOND, wait_ns % NANOS_PER_SECOND}, NULL);
    return true;
}

typedef struct Attempt {
    Arena *arena;
    Revision revision;
    const char *path; // of its metadata file, once the catalog has been asked
    bool only_looks;  // whether the one before has landed after all
} Attempt;

static void abandon(const Commit *commit, Attempt *attempt) {
    FOR_EACH (path, attempt->revision.written)
        document_discard(commit->seen->storage, path);
    attempt->revision.written.count = 0;
}

static bool check_base(const Commit *commit, const CatalogEntry *entry, const TableMetadata *current,
                       Error *err) {
    if (commit->draft && !commit->draft->base)
        return (!current && !entry->view) ||
               fail_with(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", commit->name.schema,
                         commit->name.table);
    if (!current || strcmp(current->uuid, commit->seen->uuid) != 0)
        return fail_conflict(commit->name, "another statement has dropped or renamed it", err);
    return !commit->draft || json_equal(current->json, commit->draft->base->json) ||
           fail_conflict(commit->name, "another statement has changed it", err);
}

static bool write_metadata(const TableMetadata *next, Revision *revision, const char **path, Error *err) {
    Arena *arena = revision->arena;
    const char *previous = revision->base && revision->base->path ? path_name(revision->base->path) : "-1";
    const char *name =
        string_format(arena, "%05lld-%s.metadata.json", strtoll(previous + (*previous == 'v'), NULL, 10) + 1,
                      metadata_new_name(next, arena));
    const char *location = metadata_file(next, name, arena);
    *path = next->moved_to ? string_format(arena, "%s/metadata/%s", next->moved_to, name) : location;
    LIST_PUSH(arena, &revision->written, location);
    return document_write(next->storage, location, text_of(json_to_string(arena, revision->json)), arena,
                          err);
}

// A catalog whose request was sent twice may have taken its own success for a conflict.
static bool has_landed(const Commit *commit, const Attempt *previous, const TableMetadata *current) {
    return current && previous->arena &&
           ((commit->snapshot_id && metadata_snapshot(current, commit->snapshot_id)) ||
            (previous->path && current->path && strcmp(previous->path, current->path) == 0));
}

static CommitOutcome try_once(const Commit *commit, Attempt *previous, Attempt *attempt, Error *err) {
    IcebergCatalog *catalog = commit->connector->catalog;
    Arena *arena = attempt->arena;
    Revision *revision = &attempt->revision;
    CatalogEntry entry;
    TableMetadata *current;
    if (!iceberg_load(commit->connector, commit->name, arena, &entry, &current, err))
        return previous->arena ? COMMIT_UNKNOWN : COMMIT_FAILED;
    if (has_landed(commit, previous, current))
        return COMMIT_DONE;
    abandon(commit, previous);
    TRY(!attempt->only_looks || fail_conflict(commit->name, "other writers kept coming first", err));
    TRY(check_base(commit, &entry, current, err));
    *revision = commit->draft
                    ? (Revision){.arena = arena,
                                 .base = current,
                                 .json = json_kept(arena, json_deep_copy(commit->draft->json)),
                                 .updates = json_kept(arena, json_deep_copy(commit->draft->updates))}
                    : revision_of(current, arena);
    TRY(commit->revise(commit->context, revision, err));
    if (!json_array_size(revision->updates))
        return COMMIT_DONE;
    NameList outdated = revision_finish(revision);
    const TableMetadata *next =
        metadata_parse(revision->json, commit->connector->storage, NULL, commit->seen->moved_to, arena, err);
    TRY(next && (catalog->ops->writes_metadata || write_metadata(next, revision, &attempt->path, err)));
    CatalogCommit request = {.schema = commit->name.schema,
                             .name = commit->name.table,
                             .base = current ? &entry : NULL,
                             .requirements = revision_requirements(revision),
                             .updates = revision->updates,
                             .metadata_location = attempt->path,
                             .metadata = revision->json,
                             .columns = schema_columns(next->schema, arena)};
    CommitOutcome outcome = catalog->ops->commit(catalog, &request, arena, err);
    if (outcome == COMMIT_DONE && attempt->path &&
        strcmp(metadata_property(next, DELETES_OLD_METADATA, ""), "true") == 0)
        discard_owned(next, outdated, arena);
    return outcome;
}

CommitOutcome iceberg_commit(const Commit *commit, Budget *budget, Error *err) {
    static_assert(COMMIT_FAILED == 0, "TRY() gives it");
    TRY(commit->connector->catalog->ops->commit ||
        fail_with(err, ERR_NOT_SUPPORTED, "This catalog is read-only"));
    Attempt attempt = {0};
    CommitOutcome outcome = COMMIT_CONFLICT;
    bool is_patient = true;
    for (int64_t began_ns = clock_monotonic_ns(), count = 0, misses = 0; outcome == COMMIT_CONFLICT;
         count++) {
        Attempt previous = attempt;
        int64_t start_ns = clock_monotonic_ns();
        attempt = (Attempt){.arena = arena_create(budget), .only_looks = !is_patient};
        outcome = try_once(commit, &previous, &attempt, err);
        arena_destroy(previous.arena);
        // The snapshot that it built on may have been overtaken, and have expired.
        if (outcome == COMMIT_FAILED && err->code == ERR_HIVE_FILE_NOT_FOUND && misses++ < MOST_MISSES)
            outcome = COMMIT_CONFLICT;
        if (outcome == COMMIT_CONFLICT)
            is_patient = back_off(began_ns, clock_monotonic_ns() - start_ns, (uint32_t)count);
    }
    if (outcome == COMMIT_FAILED)
        abandon(commit, &attempt);
    arena_destroy(attempt.arena);
    if (outcome == COMMIT_UNKNOWN) {
        Error cause = *err;
        fail_with(err, ERR_ICEBERG_COMMIT_ERROR,
                  "It is not known whether the change to %s.%s took effect: %s", commit->name.schema,
                  commit->name.table, cause.message);
    }
    return outcome;
}
