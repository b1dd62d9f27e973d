// connector/iceberg/metadata.c: reading a table's metadata file.
#include "connector/iceberg/metadata.h"
#include "base/random.h"

#include <stdlib.h>

static void set_default(json_t *json, const char *key, json_t *value) {
    if (json_object_get(json, key))
        json_decref(value);
    else
        json_object_set_new(json, key, value);
}

static void complete_version_one(json_t *json) {
    json_t *schema = json_object_get(json, "schema");
    set_default(schema, "schema-id", json_integer(0));
    set_default(json, "schemas", json_pack("[O*]", schema));
    set_default(json, "current-schema-id", json_integer(json_number_or(schema, "schema-id", 0)));
    set_default(json, "partition-specs",
                json_pack("[{si sO*}]", "spec-id", 0, "fields", json_object_get(json, "partition-spec")));
    set_default(json, "default-spec-id", json_integer(0));
    set_default(json, "sort-orders", json_pack("[{si s[]}]", "order-id", 0, "fields"));
    set_default(json, "default-sort-order-id", json_integer(0));
    int64_t last_id = 999;
    JSON_EACH (spec, json_object_get(json, "partition-specs"))
        JSON_EACH (field, json_object_get(spec, "fields")) {
            set_default(field, "field-id", json_integer(1000 + (int64_t)field_at));
            last_id = MAX(last_id, json_number_or(field, "field-id", 0));
        }
    set_default(json, "last-partition-id", json_integer(last_id));
}

static bool parse_schemas(TableMetadata *metadata, Arena *arena, Error *err) {
    const json_t *all = json_object_get(metadata->json, "schemas");
    json_t *current = json_find(all, "schema-id", json_number_or(metadata->json, "current-schema-id", -1));
    Schema schema;
    JSON_EACH (json, all)
        if (json != current) {
            TRY(schema_parse(json, arena, &schema, err));
            LIST_PUSH(arena, &metadata->schemas, schema);
        }
    TRY(current || fail_metadata(err, "it has no current schema"));
    TRY(schema_parse(current, arena, &schema, err));
    LIST_PUSH(arena, &metadata->schemas, schema);
    metadata->schema = &metadata->schemas.items[metadata->schemas.count - 1];
    return true;
}

static bool parse(TableMetadata *metadata, Arena *arena, Error *err) {
    json_t *json = metadata->json;
    int64_t version = json_number_or(json, "format-version", 0);
    const char *location = json_text_or(json, "location", "");
    if (version > 2)
        return fail_with(err, ERR_NOT_SUPPORTED, "Iceberg format version %lld is not supported",
                         (long long)version);
    if (version < 1 || !*location)
        return fail_metadata(err, "it lacks its format version or location");
    if (version == 1)
        complete_version_one(json);
    metadata->format_version = (int32_t)version;
    metadata->location = path_without_last_slashes(arena, location);
    metadata->uuid = json_text_or(json, "table-uuid", "");
    TRY(parse_schemas(metadata, arena, err));
    JSON_EACH (spec, json_object_get(json, "partition-specs"))
        LIST_PUSH(arena, &metadata->specs,
                  spec_parse((int32_t)json_number_or(spec, "spec-id", 0), json_object_get(spec, "fields"),
                             metadata->schemas, arena));
    FOR_EACH (spec, metadata->specs)
        if (spec.id == json_number_or(json, "default-spec-id", -1))
            metadata->spec = &metadata->specs.items[spec_at];
    TRY(metadata->spec || fail_metadata(err, "it has no default partition spec"));
    return json_number_or(json, "current-snapshot-id", NO_SNAPSHOT) == NO_SNAPSHOT ||
           metadata_current_snapshot(metadata) || fail_metadata(err, "its current snapshot is missing");
}

TableMetadata *metadata_parse(json_t *json, const Storage *storage, const char *path, const char *moved_to,
                              Arena *arena, Error *err) {
    TableMetadata *metadata = ARENA_NEW(arena, TableMetadata);
    *metadata = (TableMetadata){.json = json, .path = path, .storage = storage, .moved_to = moved_to};
    TRY(parse(metadata, arena, err) || blame_document(path ? path : "the table's metadata", err));
    if (moved_to)
        metadata->storage = storage_moved(storage, metadata->location, moved_to, arena);
    return metadata;
}

TableMetadata *metadata_read(const Storage *storage, const char *path, bool is_in_place, Arena *arena,
                             Error *err) {
    Arena *scratch = arena_create(arena_budget(arena));
    File *file = storage->open(storage, path, scratch, err);
    json_t *json = file ? document_read_json(file, arena, err) : NULL;
    arena_destroy(scratch);
    TRY(json);
    return metadata_parse(json, storage, path,
                          is_in_place ? path_folder(arena, path_folder(arena, path)) : NULL, arena, err);
}

void metadata_save(const TableMetadata *metadata, Codec *codec) {
    static const char *const kept[] = {"format-version",  "location",          "table-uuid",
                                       "schemas",         "current-schema-id", "partition-specs",
                                       "default-spec-id", "properties"};
    json_t *json = json_kept(codec->arena, json_object());
    for (size_t i = 0; i < COUNT_OF(kept); i++) // a copy, since writing JSON marks it
        json_object_set_new(json, kept[i], json_deep_copy(json_object_get(metadata->json, kept[i])));
    codec_string(codec, &(const char *){json_to_string(codec->arena, json)});
    codec_string(codec, &(const char *){metadata->moved_to});
}

TableMetadata *metadata_restore(const Storage *storage, Codec *codec, Error *err) {
    const char *text, *moved_to;
    codec_string(codec, &text);
    codec_string(codec, &moved_to);
    json_t *json = json_kept(codec->arena, json_loads(text ? text : "", 0, NULL));
    return metadata_parse(json, storage, NULL, moved_to, codec->arena, err);
}

const TableMetadata *metadata_at(const TableMetadata *metadata, const json_t *snapshot, Arena *arena,
                                 Error *err) {
    int64_t id = json_number_or(snapshot, "schema-id", -1);
    if (id == metadata->schema->id || !json_find(json_object_get(metadata->json, "schemas"), "schema-id", id))
        return metadata;
    json_t *json = json_kept(arena, json_copy(metadata->json));
    json_object_set_new(json, "current-schema-id", json_integer(id));
    TableMetadata *earlier = metadata_parse(json, metadata->storage, metadata->path, NULL, arena, err);
    TRY(earlier);
    earlier->moved_to = metadata->moved_to;
    return earlier;
}

json_t *metadata_snapshot(const TableMetadata *metadata, int64_t id) {
    return json_find(json_object_get(metadata->json, "snapshots"), "snapshot-id", id);
}

json_t *metadata_current_snapshot(const TableMetadata *metadata) {
    return metadata_snapshot(metadata, json_number_or(metadata->json, "current-snapshot-id", NO_SNAPSHOT));
}

const char *metadata_property(const TableMetadata *metadata, const char *name, const char *otherwise) {
    return json_text_or(json_object_get(metadata->json, "properties"), name, otherwise);
}

int64_t metadata_number(const TableMetadata *metadata, const char *name, int64_t otherwise) {
    int64_t number = strtoll(metadata_property(metadata, name, ""), NULL, 10);
    return number > 0 ? number : otherwise;
}

const PartitionSpec *metadata_spec(const TableMetadata *metadata, int64_t id, Error *err) {
    FOR_EACH (spec, metadata->specs)
        if (spec.id == id)
            return spec.fault ? fail_null(err, ERR_NOT_SUPPORTED, "%s", spec.fault)
                              : &metadata->specs.items[spec_at];
    return fail_null(err, ERR_ICEBERG_INVALID_METADATA, "the table has no partition spec %lld",
                     (long long)id);
}

const char *uuid_new(Arena *arena) {
    char hex[33];
    random_hex(hex, sizeof hex);
    return string_format(arena, "%.8s-%.4s-4%.3s-a%.3s-%.12s", hex, hex + 8, hex + 13, hex + 17, hex + 20);
}

const char *metadata_mark(const TableMetadata *metadata, Arena *arena) {
    uint64_t hash = hash_text(text_of(*metadata->uuid ? metadata->uuid : metadata->location));
    return string_format(arena, "%08x-%04x", (uint32_t)(hash >> 32), (uint16_t)hash);
}

const char *metadata_new_name(const TableMetadata *metadata, Arena *arena) {
    const char *mark = metadata_mark(metadata, arena);
    return string_format(arena, "%s%s", mark, uuid_new(arena) + strlen(mark));
}

const char *metadata_file(const TableMetadata *metadata, const char *name, Arena *arena) {
    return string_format(arena, "%s/metadata/%s", metadata->location, name);
}
