// function/unsupported.c: the names of Trino's functions that no table defines.
#include "function/unsupported.h"

#include "base/core.h"

#include <fnmatch.h>

static const char *const patterns[] = {
    "bar",
    "color",
    "render",
    "rgb",
    "word_stem",
    // The geospatial ones.
    "st_*",
    "bing_tile*",
    "geometry_*",
    "to_geometry",
    "*_geojson_geometry",
    "*_encoded_polyline",
    "to_spherical_geography",
    "convex_hull_agg",
    "great_circle_distance",
    "line_interpolate_point*",
    "line_locate_point",
    "simplify_geometry",
    "spatial_partition*",
};

bool function_is_unsupported(const char *name) {
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}
