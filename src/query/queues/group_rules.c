// query/queues/group_rules.c: reading and checking resource-groups.json.
#include "query/queues/group_rules.h"

#include "connector/iceberg/documents.h"
#include "protocol/units.h"
#include "query/etc/config_json.h"

#include <stdlib.h>

enum { MAX_GROUP_DEPTH = 32 };

// Trino also takes a number in quotes.
static bool take_count(const ConfigObject *object, const char *key, uint32_t least, uint32_t *out) {
    json_t *value = take_json(object, key);
    if (!value)
        return true;
    if (json_is_string(value))
        value = json_kept(object->file->arena, json_loads(json_string_value(value), JSON_DECODE_ANY, NULL));
    json_int_t count = json_is_integer(value) ? json_integer_value(value) : -1;
    *out = (uint32_t)count;
    return (count >= least && count <= INT32_MAX) ||
           fail_key(
               object, key,
               string_format(object->file->arena, "must be a whole number from %u to %d", least, INT32_MAX));
}

static void report_if_set(const ConfigObject *object, const char *key, const char *consequence) {
    json_t *value = take_json(object, key);
    if (value && !json_is_false(value))
        config_report(object->file, "%s: %s %s", object->label, key, consequence);
}

static bool refuse_other_keys(const ConfigObject *object) {
    static const char *const unsupported[] = {"softCpuLimit",
                                              "hardCpuLimit",
                                              "hardPhysicalDataScanLimit",
                                              "selectorResourceEstimate",
                                              "originalUser",
                                              "authenticatedUser",
                                              "queryText",
                                              NULL};
    return refuse_keys_left(object, unsupported);
}

static bool take_memory_limit(const ConfigObject *object, GroupSpec *spec, GroupRules *rules) {
    const char *text = NULL;
    TRY(take_string(object, "softMemoryLimit", &text));
    if (!text)
        return true;
    rules->limits_memory = true;
    char *end;
    double percent = strtod(text, &end);
    int64_t size_bytes = 0;
    bool is_share = end > text && strcmp(end, "%") == 0 && percent >= 0 && percent < 1000;
    if (!is_share && !data_size_parse(text, &size_bytes))
        return fail_key(object, "softMemoryLimit", "must be a size such as 2GB, or a share such as 25%");
    if (is_share && percent > 0)
        spec->soft_memory_share = percent / 100;
    else
        spec->soft_memory_bytes = (uint64_t)size_bytes;
    return true;
}

static bool take_limits(const ConfigObject *object, GroupSpec *spec, GroupRules *rules) {
    const char *hard_key =
        json_object_get(object->json, "hardConcurrencyLimit") || !json_object_get(object->json, "maxRunning")
            ? "hardConcurrencyLimit"
            : "maxRunning"; // its older name
    TRY(require_key(object, hard_key) && take_count(object, hard_key, 0, &spec->hard_concurrency));
    TRY(require_key(object, "maxQueued") && take_count(object, "maxQueued", 0, &spec->max_queued));
    spec->soft_concurrency = spec->hard_concurrency;
    TRY(take_count(object, "softConcurrencyLimit", 0, &spec->soft_concurrency));
    if (spec->soft_concurrency > spec->hard_concurrency)
        return fail_key(object, "softConcurrencyLimit", "must not exceed hardConcurrencyLimit");
    return take_memory_limit(object, spec, rules);
}

static bool take_scheduling(const ConfigObject *object, GroupSpec *spec, SchedulingPolicy above) {
    static const char *const policies[] = {[POLICY_FAIR] = "fair",
                                           [POLICY_WEIGHTED] = "weighted",
                                           [POLICY_WEIGHTED_FAIR] = "weighted_fair",
                                           [POLICY_QUERY_PRIORITY] = "query_priority",
                                           NULL};
    int policy = above == POLICY_QUERY_PRIORITY ? POLICY_QUERY_PRIORITY : POLICY_FAIR;
    TRY(take_word(object, "schedulingPolicy", policies, &policy));
    spec->policy = (SchedulingPolicy)policy;
    if (above == POLICY_QUERY_PRIORITY && spec->policy != above)
        return fail_key(object, "schedulingPolicy", "must be query_priority, as its parent's is");
    if (above != POLICY_WEIGHTED && above != POLICY_WEIGHTED_FAIR)
        report_if_set(object, "schedulingWeight",
                      "has no effect unless the parent's policy is weighted or weighted_fair");
    return take_count(object, "schedulingWeight", 1, &spec->weight);
}

static const GroupSpec *find_group(GroupSpecs groups, Text name) {
    FOR_EACH (group, groups)
        if (text_equal(text_of(group->name), name))
            return group;
    return NULL;
}

// `prefix` is the parent's id and a dot; or empty for the root groups.
static bool read_subgroups(const ConfigFile *file, json_t *array, GroupSpec *parent, const char *prefix,
                           int depth, GroupRules *rules) {
    Arena *arena = file->arena;
    for (size_t i = 0; i < json_array_size(array); i++) {
        ConfigObject object = {file, string_format(arena, "group %s#%zu", prefix, i + 1),
                               json_array_get(array, i)};
        GroupSpec *spec = ARENA_NEW(arena, GroupSpec);
        *spec = (GroupSpec){.weight = 1, .soft_memory_bytes = UINT64_MAX};
        TRY(require_key(&object, "name") && take_string(&object, "name", &spec->name));
        if (!*spec->name || strchr(spec->name, '.'))
            return fail_key(&object, "name", "must not be empty, or have a dot");
        object.label = string_format(arena, "group %s%s", prefix, spec->name);
        if (find_group(parent->subgroups, text_of(spec->name)))
            return config_fail(file, "%s is defined twice", object.label);
        if (depth > MAX_GROUP_DEPTH)
            return config_fail(file, "groups are nested more than %d deep", MAX_GROUP_DEPTH);
        json_t *subgroups;
        report_if_set(&object, "jmxExport", "has no effect");
        TRY(take_limits(&object, spec, rules) && take_scheduling(&object, spec, parent->policy));
        TRY(take_array(&object, "subGroups", &subgroups) && refuse_other_keys(&object));
        TRY(read_subgroups(file, subgroups, spec, string_format(arena, "%s%s.", prefix, spec->name),
                           depth + 1, rules));
        LIST_PUSH(arena, &parent->subgroups, spec);
    }
    return true;
}

static bool take_group(const ConfigObject *object, const GroupSpec *top, GroupSpecs *path) {
    const char *id = NULL;
    TRY(require_key(object, "group") && take_string(object, "group", &id));
    const GroupSpec *group = top;
    for (const char *at = id, *end = id; *end || at == id; at = end + 1) {
        end = strchrnul(at, '.');
        if (!(group = find_group(group->subgroups, (Text){at, (size_t)(end - at)})))
            return config_fail(object->file, "%s: there is no group '%.*s'", object->label, (int)(end - id),
                               id);
        LIST_PUSH(object->file->arena, path, group);
    }
    return group->subgroups.count == 0 ||
           config_fail(object->file, "%s: group %s has subgroups, so it cannot take queries", object->label,
                       id);
}

static bool read_selector(const ConfigObject *object, const GroupSpec *top, GroupRules *rules) {
    static const char *const types[] = {
        "SELECT", "EXPLAIN", "DESCRIBE", "INSERT",          "UPDATE",
        "MERGE",  "DELETE",  "ANALYZE",  "DATA_DEFINITION", "ALTER_TABLE_EXECUTE",
        NULL};
    Arena *arena = object->file->arena;
    Selector selector = {0};
    int type = -1;
    json_t *tags;
    TRY(take_group(object, top, &selector.group));
    TRY(take_pattern(object, "user", &selector.user) && take_pattern(object, "source", &selector.source));
    TRY(take_word(object, "queryType", types, &type) && take_array(object, "clientTags", &tags));
    selector.query_type = type < 0 ? NULL : types[type];
    for (size_t i = 0; i < json_array_size(tags); i++) {
        LIST_PUSH(arena, &selector.tags, json_string_value(json_array_get(tags, i)));
        TRY(selector.tags.items[i] || fail_key(object, "clientTags", "must hold strings"));
    }
    Error fault;
    if (!selector_check(arena, &selector, &fault))
        return config_fail(object->file, "%s: %s", object->label, fault.message);
    TRY(take_pattern(object, "userGroup", &selector.user_group));
    LIST_PUSH(arena, &rules->selectors, selector);
    return refuse_other_keys(object);
}

const GroupRules *group_rules_read(const ConfigFile *file) {
    Text text;
    TRY(config_read_text(file, &text));
    ConfigObject object = {file, "the top level", config_parse_json(file, text)};
    TRY(object.json);

    GroupRules *rules = ARENA_NEW(file->arena, GroupRules);
    GroupSpec top = {0};
    json_t *groups, *selectors;
    TRY(require_key(&object, "rootGroups") && take_array(&object, "rootGroups", &groups));
    TRY(require_key(&object, "selectors") && take_array(&object, "selectors", &selectors));
    TRY(json_array_size(selectors) || fail_key(&object, "selectors", "is empty, so no query could run"));
    report_if_set(&object, "cpuQuotaPeriod", "has no effect");
    report_if_set(&object, "physicalDataScanQuotaPeriod", "has no effect");
    TRY(refuse_other_keys(&object) && read_subgroups(file, groups, &top, "", 1, rules));
    for (size_t i = 0; i < json_array_size(selectors); i++) {
        ConfigObject selector = {file, string_format(file->arena, "selector %zu", i + 1),
                                 json_array_get(selectors, i)};
        TRY(read_selector(&selector, &top, rules));
    }
    return rules;
}

const GroupRules *group_rules_default(Arena *arena, size_t memory_bytes) {
    // Far more run than there are cores, since a query keeps its place while it waits for its client.
    enum { LEAST_RUNNING = 8, MOST_RUNNING = 64, BYTES_PER_QUERY = 16 << 20, MOST_QUEUED = 1000 };
    uint32_t running = (uint32_t)MAX(MIN(memory_bytes / BYTES_PER_QUERY, MOST_RUNNING), LEAST_RUNNING);
    GroupSpec *global = ARENA_NEW(arena, GroupSpec);
    *global = (GroupSpec){.name = "global",
                          .hard_concurrency = running,
                          .soft_concurrency = running,
                          .max_queued = MOST_QUEUED,
                          .weight = 1,
                          .soft_memory_bytes = UINT64_MAX};
    Selector everything = {0};
    LIST_PUSH(arena, &everything.group, global);
    GroupRules *rules = ARENA_NEW(arena, GroupRules);
    LIST_PUSH(arena, &rules->selectors, everything);
    return rules;
}
