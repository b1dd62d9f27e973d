// query/properties.c: one table of the session properties, and how each is read.
#include "query/properties.h"

#include "base/names.h"
#include "optimize/optimize.h"
#include "protocol/units.h"
#include "type/number_text.h"

#include <stdio.h>
#include <stdlib.h>

static bool fail_value(const char *value, const char *expected, Error *err) {
    return fail_with(err, ERR_INVALID_SESSION_PROPERTY, "Invalid value [%s]. Expected %s", value, expected);
}

static bool read_negation(const char *value, bool *out, Error *err) {
    *out = strcasecmp(value, "false") == 0;
    return *out || strcasecmp(value, "true") == 0 || fail_value(value, "true or false", err);
}

// Zero is kept for the default, so the least size is a byte.
static bool read_size(const char *value, size_t *out, Error *err) {
    int64_t size_bytes;
    if (!data_size_parse(value, &size_bytes))
        return fail_value(value, "a size such as 512MB", err);
    *out = (size_t)MAX(size_bytes, 1);
    return true;
}

static bool read_duration(const char *value, int64_t *out_ns, Error *err) {
    if (!duration_parse(value, out_ns))
        return fail_value(value, "a duration such as 30s or 10m", err);
    *out_ns = MAX(*out_ns, 1);
    return true;
}

static bool set_data_cache(SessionValues *values, const char *value, Error *err) {
    return read_negation(value, &values->settings.no_data_cache, err);
}

static bool set_disabled_optimizers(SessionValues *values, const char *value, Error *err) {
    for (const char *at = value; *at; at += *at == ',') {
        char name[64];
        size_t size = strcspn(at, ",");
        snprintf(name, sizeof name, "%.*s", (int)size, at);
        if (!optimizer_exists(name))
            return fail_value(name, "names of optimizer rules and passes, with commas between them", err);
        at += size;
    }
    values->settings.disabled_optimizers = *value ? value : NULL;
    return true;
}

static bool set_dynamic_filtering(SessionValues *values, const char *value, Error *err) {
    return read_negation(value, &values->settings.no_join_filters, err);
}

static bool set_force_exchanges(SessionValues *values, const char *value, Error *err) {
    bool off;
    TRY(read_negation(value, &off, err));
    values->settings.force_exchanges = !off;
    return true;
}

static bool set_join_distribution(SessionValues *values, const char *value, Error *err) {
    static const char *const names[] = {[JOIN_DISTRIBUTION_AUTOMATIC] = "AUTOMATIC",
                                        [JOIN_DISTRIBUTION_BROADCAST] = "BROADCAST",
                                        [JOIN_DISTRIBUTION_PARTITIONED] = "PARTITIONED"};
    for (JoinDistribution i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(value, names[i]) == 0) {
            values->settings.join_distribution = i;
            return true;
        }
    }
    return fail_value(value, "AUTOMATIC, BROADCAST or PARTITIONED", err);
}

static bool set_join_reordering(SessionValues *values, const char *value, Error *err) {
    bool none = strcasecmp(value, "NONE") == 0;
    values->settings.join_reordering = none ? JOIN_REORDERING_NONE : JOIN_REORDERING_AUTOMATIC;
    return none || strcasecmp(value, "AUTOMATIC") == 0 || fail_value(value, "AUTOMATIC or NONE", err);
}

static bool set_max_cpu_time(SessionValues *values, const char *value, Error *err) {
    return read_duration(value, &values->most_ns[LIMIT_CPU_TIME], err);
}

static bool set_max_execution_time(SessionValues *values, const char *value, Error *err) {
    return read_duration(value, &values->most_ns[LIMIT_EXECUTION_TIME], err);
}

static bool set_max_memory(SessionValues *values, const char *value, Error *err) {
    return read_size(value, &values->max_memory_bytes, err);
}

static bool set_max_planning_time(SessionValues *values, const char *value, Error *err) {
    return read_duration(value, &values->most_ns[LIMIT_PLANNING_TIME], err);
}

static bool set_max_run_time(SessionValues *values, const char *value, Error *err) {
    return read_duration(value, &values->most_ns[LIMIT_RUN_TIME], err);
}

static bool set_max_spill(SessionValues *values, const char *value, Error *err) {
    return read_size(value, &values->settings.max_spill_bytes, err);
}

static bool set_recursion_depth(SessionValues *values, const char *value, Error *err) {
    int64_t *depth = &values->settings.max_recursion_depth;
    return (parse_integer(text_of(value), 10, depth) && *depth > 0) ||
           fail_value(value, "a positive integer", err);
}

static bool set_priority(SessionValues *values, const char *value, Error *err) {
    char *end;
    long priority = strtol(value, &end, 10);
    if (end == value || *end || priority <= INT32_MIN || priority > INT32_MAX)
        return fail_value(value, "an integer", err);
    values->extra_priority = (int32_t)(priority - 1);
    return true;
}

static bool set_retry_policy(SessionValues *values, const char *value, Error *err) {
    values->no_retry = strcasecmp(value, "NONE") == 0;
    return values->no_retry || strcasecmp(value, "QUERY") == 0 || fail_value(value, "QUERY or NONE", err);
}

static bool set_pushdown(SessionValues *values, const char *value, Error *err) {
    return read_negation(value, &values->settings.no_pushdown, err);
}

static bool set_spill_enabled(SessionValues *values, const char *value, Error *err) {
    return read_negation(value, &values->settings.no_spill, err);
}

static bool set_spill_threshold(SessionValues *values, const char *value, Error *err) {
    return read_size(value, &values->settings.spill_threshold_bytes, err);
}

static bool set_zone(SessionValues *values, const char *value, Error *err) {
    return zone_find(text_of(value), &values->zone) ||
           fail_with(err, ERR_INVALID_SESSION_PROPERTY, "Time zone not supported: %s", value);
}

const PropertyDef session_properties[] = {
    {"allow_pushdown_into_connectors", &type_boolean, "true",
     "Let databases and other clusters filter, join, aggregate and limit their rows", set_pushdown},
    {"data_cache_enabled", &type_boolean, "true", "Keep columns in memory that several queries read",
     set_data_cache},
    {"disabled_optimizers", &type_varchar, "", "Optimizer rules and passes to skip, with commas between them",
     set_disabled_optimizers},
    {"enable_dynamic_filtering", &type_boolean, "true", "Let joins filter the scans below them",
     set_dynamic_filtering},
    {"force_exchanges", &type_boolean, "false", "Spread even small tables over the nodes, for testing",
     set_force_exchanges},
    {"join_distribution_type", &type_varchar, "AUTOMATIC", "AUTOMATIC, BROADCAST or PARTITIONED",
     set_join_distribution},
    {"join_reordering_strategy", &type_varchar, "AUTOMATIC",
     "AUTOMATIC, or NONE to join in the order written", set_join_reordering},
    {"max_recursion_depth", &type_integer, "1000000", "The most rounds that WITH RECURSIVE may take",
     set_recursion_depth},
    {"query_max_cpu_time", &type_varchar, "", "The most CPU time that a query may use on all nodes",
     set_max_cpu_time},
    {"query_max_execution_time", &type_varchar, "",
     "The longest that a query may take once it has left its queue", set_max_execution_time},
    {"query_max_memory", &type_varchar, "", "The most memory that a query may hold", set_max_memory},
    {"query_max_planning_time", &type_varchar, "", "The longest that a query may take to be planned",
     set_max_planning_time},
    {"query_max_run_time", &type_varchar, "", "The longest that a query may take, queueing included",
     set_max_run_time},
    {"query_max_spill", &type_varchar, "", "The most disk that a query may spill to on a node",
     set_max_spill},
    {"query_priority", &type_integer, "1", "Larger goes first, in resource groups that order by it",
     set_priority},
    {"retry_policy", &type_varchar, "QUERY", "QUERY to run a query again when a worker fails it, or NONE",
     set_retry_policy},
    {"spill_enabled", &type_boolean, "true", "Let joins, aggregations and sorts spill to disk",
     set_spill_enabled},
    {"spill_threshold", &type_varchar, "", "Spill when an operator holds this much on one thread",
     set_spill_threshold},
    {TIME_ZONE_PROPERTY, &type_varchar, "", NULL, set_zone},
    {0},
};

const PropertyDef *property_find(const char *name, Error *err) {
    const char *names[COUNT_OF(session_properties)] = {0};
    for (size_t i = 0; session_properties[i].name; i++)
        if (strcmp(names[i] = session_properties[i].name, name) == 0)
            return &session_properties[i];
    fail_with(err, ERR_INVALID_SESSION_PROPERTY, "Session property '%s' does not exist", name);
    error_suggest(err, name_nearest(text_of(name), (NameList){names, COUNT_OF(names), 0}));
    return NULL;
}

bool properties_apply(SessionValues *values, Properties properties, Error *err) {
    FOR_EACH (property, properties) {
        const PropertyDef *def = property_find(property.name, err);
        TRY(def);
        if (!def->set(values, property.value, err))
            return fail_with(err, err->code, "Session property '%s': %s", def->name, err->message);
    }
    return true;
}
