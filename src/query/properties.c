// query/properties.c: one table of the session properties, and how each is read.
#include "query/properties.h"

#include "optimize/optimize.h"
#include "protocol/units.h"

#include <stdio.h>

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

static bool set_join_reordering(SessionValues *values, const char *value, Error *err) {
    bool none = strcasecmp(value, "NONE") == 0;
    values->settings.join_reordering = none ? JOIN_REORDERING_NONE : JOIN_REORDERING_AUTOMATIC;
    return none || strcasecmp(value, "AUTOMATIC") == 0 || fail_value(value, "AUTOMATIC or NONE", err);
}

static bool set_max_memory(SessionValues *values, const char *value, Error *err) {
    return read_size(value, &values->max_memory_bytes, err);
}

static bool set_max_run_time(SessionValues *values, const char *value, Error *err) {
    if (!duration_parse(value, &values->max_run_ns))
        return fail_value(value, "a duration such as 30s or 10m", err);
    values->max_run_ns = MAX(values->max_run_ns, 1);
    return true;
}

static bool set_spill_enabled(SessionValues *values, const char *value, Error *err) {
    return read_negation(value, &values->settings.no_spill, err);
}

static bool set_spill_threshold(SessionValues *values, const char *value, Error *err) {
    return read_size(value, &values->settings.spill_threshold_bytes, err);
}

const PropertyDef session_properties[] = {
    {"disabled_optimizers", &type_varchar, "", "Optimizer rules and passes to skip, with commas between them",
     set_disabled_optimizers},
    {"enable_dynamic_filtering", &type_boolean, "true", "Let joins filter the scans below them",
     set_dynamic_filtering},
    {"join_reordering_strategy", &type_varchar, "AUTOMATIC",
     "AUTOMATIC, or NONE to join in the order written", set_join_reordering},
    {"query_max_memory", &type_varchar, "", "The most memory that a query may hold", set_max_memory},
    {"query_max_run_time", &type_varchar, "", "The longest that a query may take, queueing included",
     set_max_run_time},
    {"spill_enabled", &type_boolean, "true", "Let joins, aggregations and sorts spill to disk",
     set_spill_enabled},
    {"spill_threshold", &type_varchar, "", "Spill when an operator holds this much on one thread",
     set_spill_threshold},
    {0},
};

const PropertyDef *property_find(const char *name, Error *err) {
    for (const PropertyDef *def = session_properties; def->name; def++)
        if (strcmp(def->name, name) == 0)
            return def;
    return fail_null(err, ERR_INVALID_SESSION_PROPERTY, "Session property '%s' does not exist", name);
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
