// function/unsupported.c: the names of Trino's functions that no table defines.
#include "function/unsupported.h"

#include <string.h>

// Each is followed by a space.
static const char names[] =
    "all_match any_match approx_distinct approx_most_frequent approx_percentile approx_set array_agg "
    "array_distinct array_except array_histogram array_intersect array_join array_max array_min "
    "array_position array_remove array_sort array_union arrays_overlap bar cardinality checksum color "
    "combinations contains contains_sequence cosine_similarity crc32 cume_dist current_groups "
    "current_path current_time dense_rank element_at empty_approx_set filter first_value flatten format "
    "format_number from_base32 from_big_endian_32 from_big_endian_64 from_ieee754_32 from_ieee754_64 "
    "from_iso8601_timestamp_nanos from_unixtime_nanos grouping hash_counts histogram hmac_md5 hmac_sha1 "
    "hmac_sha256 hmac_sha512 human_readable_seconds intersection_cardinality is_json_scalar jaccard_index "
    "json_array_contains json_array_get json_array_length json_extract json_extract_scalar json_format "
    "json_parse json_size kurtosis lag last_value lead listagg luhn_check make_set_digest map map_agg "
    "map_concat map_entries map_filter map_from_entries map_keys map_union map_values map_zip_with md5 "
    "merge merge_set_digest multimap_agg multimap_from_entries murmur3 ngrams none_match nth_value ntile "
    "numeric_histogram parse_data_size parse_duration parse_presto_data_size percent_rank qdigest_agg "
    "quantile_at_value rank reduce reduce_agg regexp_extract_all regexp_split render repeat rgb "
    "row_number sequence sha1 sha256 sha512 shuffle skewness slice soundex split split_to_map "
    "split_to_multimap spooky_hash_v2_32 spooky_hash_v2_64 tdigest_agg to_base32 to_big_endian_32 "
    "to_big_endian_64 to_ieee754_32 to_ieee754_64 transform transform_keys transform_values trim_array "
    "url_decode url_encode url_extract_fragment url_extract_host url_extract_parameter url_extract_path "
    "url_extract_port url_extract_protocol url_extract_query uuid value_at_quantile values_at_quantiles "
    "word_stem xxhash64 zip zip_with ";

bool function_is_unsupported(const char *name) {
    size_t size = strlen(name);
    for (const char *at = names; *at; at = strchr(at, ' ') + 1)
        if (strcspn(at, " ") == size && memcmp(at, name, size) == 0)
            return true;
    return false;
}
