// query/properties.h: the session properties.
#pragma once
#include "protocol/statement.h"
#include "spi/session.h"
#include "type/zone.h"

#define TIME_ZONE_PROPERTY "time_zone_id"

// Zero is each one's default.
typedef struct SessionValues {
    Settings settings;
    int64_t max_run_ns;
    size_t max_memory_bytes;
    bool no_retry; // retry_policy
    ZoneId zone;
    int32_t extra_priority; // query_priority less one
} SessionValues;

typedef struct PropertyDef {
    const char *name;
    const Type *type;
    const char *default_value, *description;                           // without a description it is hidden
    bool (*set)(SessionValues *values, const char *value, Error *err); // may borrow `value`
} PropertyDef;

extern const PropertyDef session_properties[]; // by name; ends with a row of zeros

// These fail with INVALID_SESSION_PROPERTY.
MUST_USE const PropertyDef *property_find(const char *name, Error *err);
MUST_USE bool properties_apply(SessionValues *values, Properties properties, Error *err);
