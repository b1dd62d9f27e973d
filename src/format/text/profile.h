// format/text/profile.h: what a column's sampled values have in common, and the type that holds them all.
#pragma once
#include "format/text/spelling.h"

// The values, read with one decimal separator.
typedef struct NumberProfile {
    bool has_failed, has_point, is_grouped;
    bool has_digits;    // rather than only NaN
    bool is_float;      // some value has an exponent, or is NaN or infinite
    bool beyond_double; // a double would change some value
    bool beyond_bigint;
    int32_t whole_digits, scale;
    uint64_t scales; // a bit for each count of digits after the point
} NumberProfile;

// Starts as zeros.
typedef struct Profile {
    bool has_values, not_boolean;
    bool has_blanks; // in quotes: text if nothing else is there, and otherwise null
    NumberProfile by_point, by_comma;
    bool not_in_order[2]; // no moment, by DateOrder
    uint32_t moment_kinds;
    int32_t precision;
} Profile;

// What a file's columns tell about one another. A column settles its own doubts first.
typedef struct Habits {
    Spelling given; // by the options
    char separator; // of its fields
    bool is_whole;  // the sample is the whole file
    bool uses_point, uses_comma, uses_order[2];
} Habits;

void profile_add(Profile *profile, const Spelling *given, Text text);
void profile_merge(Profile *profile, const Profile *other);
// Whether no further value can change the type.
static inline bool profile_is_text(const Profile *profile) {
    return profile->not_boolean && profile->by_point.has_failed && profile->by_comma.has_failed &&
           profile->not_in_order[DAY_FIRST] && profile->not_in_order[MONTH_FIRST];
}

void habits_learn(Habits *habits, const Profile *profile);
// Once `habits` has learnt from every column. A column without values is `unknown` in a whole file.
const Type *profile_type(const Profile *profile, const Habits *habits, Arena *arena, Spelling *spelling);

// For Format.widen. What has no exact type in common is varchar, or json if either is nested.
const Type *profile_widen(Arena *arena, const Type *a, const Type *b);
