// connector/iceberg/rest_commit.c: changing and creating the tables of a REST catalog.
// A table is created by staging it, which nobody sees, and then committing all of it at once. Where the
// server cannot stage, as AWS Glue cannot, it is created empty and then given its snapshot.
#include "connector/iceberg/metadata.h"
#include "connector/iceberg/rest_names.h"

static bool is_action(const json_t *update, const char *action) {
    return strcmp(json_text_or(update, "action", ""), action) == 0;
}

static json_t *added_snapshot(const json_t *updates) {
    JSON_EACH (update, updates)
        if (is_action(update, "add-snapshot"))
            return json_object_get(update, "snapshot");
    return NULL;
}

// Not to find the snapshot proves nothing: the request may still be on its way.
static bool has_landed(RestClient *client, const char *path, const json_t *snapshot, Arena *arena) {
    RestReply reply;
    return snapshot && rest_call(client, "GET", path, NULL, arena, &reply, &(Error){0}) &&
           json_find(json_object_get(json_object_get(reply.json, "metadata"), "snapshots"), "snapshot-id",
                     snapshot_id_of(snapshot));
}

static CommitOutcome post(RestClient *client, const char *path, const json_t *body, const char *action,
                          Arena *arena, RestReply *reply, Error *err) {
    if (rest_call(client, "POST", path, body, arena, reply, err)) {
        if (rest_succeeded(reply))
            return COMMIT_DONE;
        rest_fail(reply, action, err);
    }
    return reply->may_have_acted ? COMMIT_UNKNOWN : reply->status == 409 ? COMMIT_CONFLICT : COMMIT_FAILED;
}

static CommitOutcome update_table(RestClient *client, const RestName *name, json_t *requirements,
                                  json_t *updates, Arena *arena, Error *err) {
    const char *path = rest_path(name, "tables", arena);
    const json_t *body = json_kept(arena, json_pack("{sO sO sO}", "identifier", rest_identifier(name, arena),
                                                    "requirements", requirements, "updates", updates));
    RestReply reply;
    CommitOutcome outcome = post(client, path, body, "commit", arena, &reply, err);
    if (reply.status == 404 && !rest_is_unoffered(&reply))
        fail_with(err, ERR_TRANSACTION_CONFLICT,
                  "Nothing was written to %s: another statement has dropped or renamed it", name->name);
    return outcome == COMMIT_UNKNOWN && has_landed(client, path, added_snapshot(updates), arena) ? COMMIT_DONE
                                                                                                 : outcome;
}

static CommitOutcome post_table(RestClient *client, const RestName *schema, const json_t *request,
                                Arena *arena, RestReply *reply, Error *err) {
    return post(client, string_format(arena, "%s/tables", schema->namespace_path), request, "create a table",
                arena, reply, err);
}

// The protocol has no question for this, but a table that is staged and never committed shows it.
const char *rest_default_location(RestClient *client, const RestName *schema, Arena *arena, Error *err) {
    const json_t *request =
        json_kept(arena, json_pack("{ss sb s{ss s[{si ss ss sb}]}}", "name",
                                   string_format(arena, "stretto_%.8s", uuid_new(arena)), "stage-create",
                                   true, "schema", "type", "struct", "fields", "id", 1, "name", "a", "type",
                                   "long", "required", false));
    RestReply reply;
    TRY(post_table(client, schema, request, arena, &reply, err) == COMMIT_DONE || reply.status == 400 ||
        rest_is_unoffered(&reply));
    const char *location = json_text_or(json_object_get(reply.json, "metadata"), "location", NULL);
    if (!location)
        return fail_null(err, ERR_INVALID_TABLE_PROPERTY,
                         "Schema '%s' has no location, so the table needs one",
                         rest_schema_name(schema->levels, arena));
    return path_folder(arena, path_without_last_slashes(arena, location));
}

static json_t *current(const json_t *metadata, const char *list, const char *id_key,
                       const char *current_key) {
    return json_find(json_object_get(metadata, list), id_key, json_number_or(metadata, current_key, 0));
}

static json_t *current_schema(const json_t *metadata) {
    return current(metadata, "schemas", "schema-id", "current-schema-id");
}

static json_t *current_spec(const json_t *metadata) {
    return current(metadata, "partition-specs", "spec-id", "default-spec-id");
}

// Whether each number in `ours` is at the same place in `theirs`. In a schema or a spec, all are ids.
static bool has_same_ids(json_t *ours, const json_t *theirs) {
    const char *key;
    json_t *member;
    json_object_foreach (ours, key, member)
        TRY(has_same_ids(member, json_object_get(theirs, key)));
    JSON_EACH (item, ours)
        TRY(has_same_ids(item, json_array_get(theirs, item_at)));
    return !json_is_integer(ours) || json_equal(ours, theirs);
}

// A server numbers a new table's columns and partition fields as it likes.
static bool is_numbered_alike(const json_t *ours, const json_t *theirs) {
    return has_same_ids(current_schema(ours), current_schema(theirs)) &&
           has_same_ids(current_spec(ours), current_spec(theirs));
}

static bool has_rows(const CatalogCommit *commit) {
    const json_t *summary = json_object_get(added_snapshot(commit->updates), "summary");
    return strcmp(json_text_or(summary, "added-data-files", "0"), "0") != 0;
}

// The files are written by now, and hold our ids.
static bool check_created(const CatalogCommit *commit, const json_t *theirs, bool suits_files, Error *err) {
    int64_t version = json_number_or(commit->metadata, "format-version", 0);
    if (json_number_or(theirs, "format-version", 0) != version)
        return fail_with(err, ERR_NOT_SUPPORTED,
                         "This REST catalog does not create tables of format version %d", (int)version);
    return suits_files || !has_rows(commit) ||
           fail_with(err, ERR_NOT_SUPPORTED,
                     "This REST catalog numbers the fields of %s in its own way: create the table first, and "
                     "then insert its rows",
                     commit->name);
}

static CommitOutcome create_in_two_steps(RestClient *client, const RestName *name,
                                         const CatalogCommit *commit, json_t *request, Arena *arena,
                                         Error *err) {
    RestReply reply;
    json_object_set(request, "stage-create", json_false());
    CommitOutcome outcome = post_table(client, name, request, arena, &reply, err);
    if (outcome != COMMIT_DONE)
        return outcome;
    const json_t *created = rest_member(&reply, "metadata", JSON_OBJECT, "create a table", err);
    if (!created)
        return COMMIT_UNKNOWN;
    json_t *updates = json_kept(arena, json_array());
    JSON_EACH (update, commit->updates)
        if (is_action(update, "add-snapshot") || is_action(update, "set-snapshot-ref"))
            json_array_append(updates, update);
    json_t *requirements =
        json_kept(arena, json_pack("[{ss ss} {ss ss sn}]", "type", "assert-table-uuid", "uuid",
                                   json_text_or(created, "table-uuid", ""), "type", "assert-ref-snapshot-id",
                                   "ref", "main", "snapshot-id"));
    outcome = !check_created(commit, created, is_numbered_alike(commit->metadata, created), err)
                  ? COMMIT_FAILED
              : json_array_size(updates) ? update_table(client, name, requirements, updates, arena, err)
                                         : COMMIT_DONE;
    // The empty table goes again, unless someone else has changed it or taken its name.
    const char *path = rest_path(name, "tables", arena);
    const char *made = json_text_or(reply.json, "metadata-location", "");
    Error ignored;
    UNUSED bool is_undone = outcome == COMMIT_FAILED &&
                            rest_call(client, "GET", path, NULL, arena, &reply, &ignored) &&
                            strcmp(json_text_or(reply.json, "metadata-location", "?"), made) == 0 &&
                            rest_call(client, "DELETE", path, NULL, arena, &reply, &ignored);
    return outcome;
}

static CommitOutcome create_table(RestClient *client, const CatalogCommit *commit, Arena *arena, Error *err) {
    RestName name;
    TRY(rest_name(client, commit->schema, commit->name, arena, &name, err));
    json_t *ours = commit->metadata, *properties = json_copy(json_object_at(ours, "properties"));
    json_object_set_new(properties, "format-version",
                        json_sprintf("%d", (int)json_number_or(ours, "format-version", 0)));
    json_t *request = json_kept(arena, json_pack("{ss sO sO sO so sb}", "name", name.name, "location",
                                                 json_object_get(ours, "location"), "schema",
                                                 current_schema(ours), "partition-spec", current_spec(ours),
                                                 "properties", properties, "stage-create", true));
    RestReply reply;
    CommitOutcome outcome = post_table(client, &name, request, arena, &reply, err);
    if (reply.status == 400 || rest_is_unoffered(&reply))
        return create_in_two_steps(client, &name, commit, request, arena, err);
    if (outcome == COMMIT_CONFLICT)
        fail_with(err, ERR_TABLE_ALREADY_EXISTS, "Table '%s.%s' already exists", commit->schema,
                  commit->name);
    TRY(outcome == COMMIT_DONE);
    const json_t *staged = rest_member(&reply, "metadata", JSON_OBJECT, "stage a table", err);
    TRY(staged && check_created(commit, staged, has_same_ids(current_spec(ours), current_spec(staged)), err));
    bool is_alike = is_numbered_alike(ours, staged);
    if (!is_alike && !has_rows(commit))
        return create_in_two_steps(client, &name, commit, request, arena, err);
    json_t *updates = json_kept(arena, json_deep_copy(commit->updates));
    JSON_EACH (update, updates) // some servers know the staged table by the UUID that they gave it
        if (is_action(update, "assign-uuid"))
            json_object_set(update, "uuid", json_object_get(staged, "table-uuid"));
    if (!is_alike) // our schema may come second to the staged one, so its id is not known
        json_object_del(added_snapshot(updates), "schema-id");
    return update_table(client, &name, commit->requirements, updates, arena, err);
}

CommitOutcome rest_commit(IcebergCatalog *catalog, const CatalogCommit *commit, Arena *arena, Error *err) {
    RestClient *client = client_of(catalog);
    return commit->base
               ? update_table(client, commit->base->state, commit->requirements, commit->updates, arena, err)
               : create_table(client, commit, arena, err);
}
