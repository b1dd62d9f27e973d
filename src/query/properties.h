// query/properties.h: the session properties.
#pragma once
#include "protocol/statement.h"
#include "spi/session.h"
#include "type/zone.h"

#define TIME_ZONE_PROPERTY "time_zone_id"

typedef enum TimeLimit {
    LIMIT_RUN_TIME,
    LIMIT_EXECUTION_TIME,
    LIMIT_PLANNING_TIME,
    LIMIT_CPU_TIME
} TimeLimit;
enum { TIME_LIMIT_COUNT = LIMIT_CPU_TIME + 1 };

// Zero is each one's default.
typedef struct SessionValues {
    Settings settings;
    int64_t most_ns[TIME_LIMIT_COUNT];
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
