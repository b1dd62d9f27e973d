// connector/iceberg/revision.c: ids are given as the reference implementation gives them, since a REST server
// chooses its own and the files that a revision writes must agree with it.
#include "connector/iceberg/revision.h"
#include "base/cpu.h"
#include "base/hash.h"

enum { LAST_ADDED = -1, KEPT_METADATA_FILES = 100, BEFORE_FIRST_PARTITION_ID = 999 };

// Takes over `arguments`.
static void note(Revision *revision, const char *action, json_t *arguments) {
    json_object_set_new(arguments, "action", json_string(action));
    json_array_append_new(revision->updates, arguments);
}

static void set_number(json_t *object, const char *key, int64_t number) {
    json_object_set_new(object, key, json_integer(number));
}

Revision revision_of(const TableMetadata *base, Arena *arena) {
    return (Revision){.arena = arena,
                      .base = base,
                      .json = json_kept(arena, json_deep_copy(base->json)),
                      .updates = json_kept(arena, json_array())};
}

bool revision_of_nothing(const char *location, int64_t format_version, Arena *arena, Revision *out) {
    const char *uuid = uuid_new(arena);
    json_t *json = json_pack("{ss ss si s{}}", "table-uuid", uuid, "location", location, "last-partition-id",
                             BEFORE_FIRST_PARTITION_ID, "properties");
    TRY(json);
    *out =
        (Revision){.arena = arena, .json = json_kept(arena, json), .updates = json_kept(arena, json_array())};
    note(out, "assign-uuid", json_pack("{ss}", "uuid", uuid));
    revision_set_format_version(out, format_version);
    note(out, "set-location", json_pack("{ss}", "location", location));
    return true;
}

static void require_ref(json_t *requirements, const char *name, int64_t id) {
    json_array_append_new(requirements,
                          json_pack("{ss ss so}", "type", "assert-ref-snapshot-id", "ref", name,
                                    "snapshot-id", id == NO_SNAPSHOT ? json_null() : json_integer(id)));
}

json_t *revision_requirements(const Revision *revision) {
    static const char *const unchanged[][2] = {{"current-schema-id", "current-schema-id"},
                                               {"default-spec-id", "default-spec-id"},
                                               {"last-assigned-field-id", "last-column-id"},
                                               {"last-assigned-partition-id", "last-partition-id"}};
    const TableMetadata *base = revision->base;
    if (!base)
        return json_kept(revision->arena, json_pack("[{ss}]", "type", "assert-create"));
    json_t *requirements =
        json_kept(revision->arena, json_pack("[{ss ss}]", "type", "assert-table-uuid", "uuid", base->uuid));
    for (size_t i = 0; i < COUNT_OF(unchanged); i++)
        json_array_append_new(requirements,
                              json_pack("{so sO}", "type", json_sprintf("assert-%s", unchanged[i][0]),
                                        unchanged[i][0], json_object_get(base->json, unchanged[i][1])));
    require_ref(requirements, "main", snapshot_id_of(metadata_current_snapshot(base)));
    const char *name;
    json_t *ref;
    json_object_foreach (json_object_get(base->json, "refs"), name, ref)
        if (strcmp(name, "main") != 0)
            require_ref(requirements, name, snapshot_id_of(ref));
    return requirements;
}

int64_t revision_time_ms(const Revision *revision) {
    return MAX(clock_epoch_us() / 1000, json_number_or(revision->json, "last-updated-ms", 0));
}

NameList revision_finish(Revision *revision) {
    json_t *json = revision->json, *log = json_array_at(json, "metadata-log");
    const TableMetadata *base = revision->base;
    NameList dropped = {0};
    set_number(json, "last-updated-ms", revision_time_ms(revision));
    json_object_del(json, "schema");
    json_object_del(json, "partition-spec");
    if (json_number_or(json, "format-version", 0) == 1) {
        const json_t *spec = json_find(json_object_get(json, "partition-specs"), "spec-id",
                                       json_number_or(json, "default-spec-id", 0));
        json_object_set(json, "partition-spec", json_object_get(spec, "fields"));
        json_object_set(json, "schema",
                        json_find(json_object_get(json, "schemas"), "schema-id",
                                  json_number_or(json, "current-schema-id", 0)));
    }
    if (!base || !base->path)
        return dropped;
    const char *path =
        base->moved_to ? metadata_file(base, path_name(base->path), revision->arena) : base->path;
    json_array_append_new(log, json_pack("{sI ss}", "timestamp-ms",
                                         (json_int_t)json_number_or(base->json, "last-updated-ms", 0),
                                         "metadata-file", path));
    for (; json_array_size(log) >
           (size_t)metadata_number(base, "write.metadata.previous-versions-max", KEPT_METADATA_FILES);
         json_array_remove(log, 0))
        LIST_PUSH(
            revision->arena, &dropped,
            string_format(revision->arena, "%s", json_text_or(json_array_get(log, 0), "metadata-file", "")));
    return dropped;
}

// Adds `item` to one of the table's lists, unless that has one with the same fields. Returns whether it did.
static bool add_unless_known(Revision *revision, const char *list_key, const char *id_key,
                             const char *current_key, json_t *item) {
    json_t *list = json_array_at(revision->json, list_key);
    int64_t id = 0;
    JSON_EACH (known, list) {
        if (json_equal(json_object_get(known, "fields"), json_object_get(item, "fields"))) {
            json_object_set(revision->json, current_key, json_object_get(known, id_key));
            return false;
        }
        id = MAX(id, json_number_or(known, id_key, 0) + 1);
    }
    set_number(item, id_key, id);
    set_number(revision->json, current_key, id);
    json_array_append(list, item);
    return true;
}

static void note_current(Revision *revision, const char *action, const char *key, const char *current_key,
                         bool is_added) {
    note(revision, action,
         json_pack("{sI}", key,
                   (json_int_t)(is_added ? LAST_ADDED : json_number_or(revision->json, current_key, 0))));
}

void revision_set_schema(Revision *revision, json_t *schema, int32_t last_column_id) {
    bool is_added = add_unless_known(revision, "schemas", "schema-id", "current-schema-id", schema);
    if (is_added) {
        set_number(revision->json, "last-column-id", last_column_id);
        note(revision, "add-schema",
             json_pack("{sO si}", "schema", schema, "last-column-id", last_column_id));
    }
    note_current(revision, "set-current-schema", "schema-id", "current-schema-id", is_added);
}

void revision_set_spec(Revision *revision, json_t *fields) {
    json_t *spec = json_kept(revision->arena, json_pack("{si sO}", "spec-id", 0, "fields", fields));
    bool is_added = add_unless_known(revision, "partition-specs", "spec-id", "default-spec-id", spec);
    JSON_EACH (field, fields)
        set_number(revision->json, "last-partition-id",
                   MAX(json_number_or(revision->json, "last-partition-id", 0),
                       json_number_or(field, "field-id", 0)));
    if (is_added)
        note(revision, "add-spec", json_pack("{sO}", "spec", spec));
    note_current(revision, "set-default-spec", "spec-id", "default-spec-id", is_added);
}

void revision_clear_sort_order(Revision *revision) {
    json_t *orders = json_array_at(revision->json, "sort-orders");
    bool is_added = !json_find(orders, "order-id", 0);
    if (is_added) {
        json_array_append_new(orders, json_pack("{si s[]}", "order-id", 0, "fields"));
        note(revision, "add-sort-order", json_pack("{sO}", "sort-order", json_find(orders, "order-id", 0)));
    }
    set_number(revision->json, "default-sort-order-id", 0);
    note_current(revision, "set-default-sort-order", "sort-order-id", "default-sort-order-id", is_added);
}

void revision_set_property(Revision *revision, const char *name, const char *value) {
    json_t *properties = json_object_at(revision->json, "properties");
    if (value) {
        json_object_set_new(properties, name, json_string(value));
        note(revision, "set-properties", json_pack("{s{ss*}}", "updates", name, value));
    } else if (json_object_del(properties, name) == 0) {
        note(revision, "remove-properties", json_pack("{s[s]}", "removals", name));
    }
}

void revision_set_format_version(Revision *revision, int64_t version) {
    set_number(revision->json, "format-version", version);
    if (version > 1)
        set_number(revision->json, "last-sequence-number",
                   json_number_or(revision->json, "last-sequence-number", 0));
    note(revision, "upgrade-format-version", json_pack("{si}", "format-version", (int)version));
}

void revision_add_snapshot(Revision *revision, json_t *snapshot) {
    json_t *json = revision->json, *id = json_object_get(snapshot, "snapshot-id"),
           *time = json_object_get(snapshot, "timestamp-ms");
    json_array_append(json_array_at(json, "snapshots"), snapshot);
    json_array_append_new(json_array_at(json, "snapshot-log"),
                          json_pack("{sO sO}", "timestamp-ms", time, "snapshot-id", id));
    json_object_set(json, "current-snapshot-id", id);
    json_object_set(json, "last-updated-ms", time);
    if (json_object_get(snapshot, "sequence-number"))
        json_object_set(json, "last-sequence-number", json_object_get(snapshot, "sequence-number"));
    json_t *main_ref = json_object_at(json_object_at(json, "refs"), "main");
    json_object_update_new(main_ref, json_pack("{sO ss}", "snapshot-id", id, "type", "branch"));
    json_t *named = json_copy(main_ref);
    json_object_set_new(named, "ref-name", json_string("main"));
    note(revision, "add-snapshot", json_pack("{sO}", "snapshot", snapshot));
    note(revision, "set-snapshot-ref", named);
}

void revision_remove_snapshots(Revision *revision, json_t *ids) {
    static const char *const lists[] = {"snapshot-log", "snapshots", "statistics", "partition-statistics"};
    Map removed = {.arena = revision->arena};
    JSON_EACH (id, ids) {
        map_put(&removed, (uint64_t)json_integer_value(id), id);
        note(revision, "remove-snapshots",
             json_pack("{s[O]}", "snapshot-ids", id)); // older servers take only one
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_t *kept = json_array();
        JSON_EACH (item, json_object_get(revision->json, lists[i]))
            if (!map_get(&removed, (uint64_t)snapshot_id_of(item)))
                json_array_append(kept, item);
            else if (i == 0) // across a gap, the log would name the wrong snapshot for a time
                json_array_clear(kept);
        json_object_set_new(revision->json, lists[i], kept);
    }
}
