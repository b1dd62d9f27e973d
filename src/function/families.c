// function/families.c: every table of functions, aggregates and casts. The most used come first.
#include "function/registry.h"

// clang-format off
#define FAMILIES(SCALARS, AGGREGATES, CASTS) \
    SCALARS("Mathematics", arithmetic_functions) \
    SCALARS("Dates and times", datetime_operators) \
    SCALARS("Strings", like_functions) \
    SCALARS("Strings", string_functions) \
    SCALARS("Dates and times", datetime_functions) \
    SCALARS("Mathematics", rounding_functions) \
    SCALARS("Mathematics", math_functions) \
    SCALARS("General", general_functions) \
    SCALARS("Regular expressions", regexp_functions) \
    SCALARS("Bits", bitwise_functions) \
    SCALARS("Mathematics", probability_functions) \
    SCALARS("Strings", unicode_functions) \
    SCALARS("Binary", encoding_functions) \
    SCALARS("Dates and times", datetime_field_functions) \
    SCALARS("Dates and times", datetime_unit_functions) \
    SCALARS("Dates and times", datetime_pattern_functions) \
    SCALARS("Dates and times", iso8601_functions) \
    SCALARS("Mathematics", random_functions) \
    SCALARS("Strings", format_functions) \
    SCALARS("Strings", quantity_functions) \
    SCALARS("Binary", digest_functions) \
    SCALARS("URLs and addresses", url_functions) \
    SCALARS("URLs and addresses", address_functions) \
    CASTS(address_casts) \
    CASTS(number_casts) \
    CASTS(text_casts) \
    CASTS(datetime_casts) \
    \
    SCALARS("General", nested_operators) \
    CASTS(nested_casts) \
    SCALARS("Arrays and maps", lookup_functions) \
    SCALARS("Arrays and maps", generator_functions) \
    SCALARS("Arrays and maps", reshape_functions) \
    SCALARS("Arrays and maps", map_functions) \
    SCALARS("Arrays and maps", set_functions) \
    SCALARS("Arrays and maps", ordering_functions) \
    SCALARS("Arrays and maps", array_number_functions) \
    SCALARS("Arrays and maps", zipping_functions) \
    SCALARS("Lambdas", transform_functions) \
    SCALARS("Lambdas", reduce_functions) \
    SCALARS("Lambdas", matching_functions) \
    SCALARS("Lambdas", comparator_functions) \
    SCALARS("Strings", splitting_functions) \
    \
    SCALARS("JSON", json_extract_functions) \
    SCALARS("JSON", json_document_functions) \
    SCALARS("JSON", json_query_functions) \
    SCALARS("JSON", json_constructors) \
    CASTS(json_casts) \
    \
    AGGREGATES("Windows", window_functions) \
    AGGREGATES("Aggregates", aggregate_functions) \
    AGGREGATES("Aggregates", statistical_aggregates) \
    AGGREGATES("Aggregates", collecting_aggregates) \
    AGGREGATES("Aggregates", keyed_aggregates) \
    AGGREGATES("Aggregates", extreme_aggregates) \
    AGGREGATES("Approximation", frequent_aggregates) \
    AGGREGATES("Approximation", hyperloglog_aggregates) \
    SCALARS("Approximation", hyperloglog_functions) \
    CASTS(hyperloglog_casts) \
    AGGREGATES("Approximation", tdigest_aggregates) \
    SCALARS("Approximation", tdigest_functions) \
    CASTS(tdigest_casts) \
    AGGREGATES("Approximation", qdigest_aggregates) \
    SCALARS("Approximation", qdigest_functions) \
    CASTS(qdigest_casts) \
    AGGREGATES("Approximation", set_digest_aggregates) \
    SCALARS("Approximation", set_digest_functions) \
    CASTS(set_digest_casts) \
    AGGREGATES("Approximation", numeric_histogram_aggregates) \

#define DECLARE_SCALARS(subject, table) extern const ScalarDef table[];
#define DECLARE_AGGREGATES(subject, table) extern const AggregateDef table[];
#define DECLARE_CASTS(table) extern const CastDef table[];
FAMILIES(DECLARE_SCALARS, DECLARE_AGGREGATES, DECLARE_CASTS)

#define LIST_SCALARS(subject, table) {subject, .scalars = (table)},
#define LIST_AGGREGATES(subject, table) {subject, .aggregates = (table)},
#define LIST_CASTS(table) {"", .casts = (table)},
const Family families[] = {FAMILIES(LIST_SCALARS, LIST_AGGREGATES, LIST_CASTS) {0}};
// clang-format on
