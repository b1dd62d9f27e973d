// format/text/profile.c: inferring types. Where a typed reading would lose something, the column stays text.
#include "format/text/profile.h"

#include "format/format.h"
#include "type/decimal.h"

enum {
    SHORT_DECIMAL_DIGITS = 18,
    // Numbers whose fractions vary in length and pass this are measurements, and longer ones may follow.
    MAX_VARYING_SCALE = 4,
};

static void add_number(NumberProfile *profile, char point, Text text) {
    SpelledNumber number;
    double nearest;
    if (profile->has_failed)
        return;
    if (!number_scan(text, point, &number)) {
        profile->is_float = true;
        profile->has_failed = !number_scan_special(text, &nearest);
        return;
    }
    // 12E3 is as likely a code or a hash; programs write a point or a sign.
    bool is_code = number.has_exponent && !number.has_point && !memchr(text.data + 1, '-', text.size - 1) &&
                   !memchr(text.data, '+', text.size);
    int32_t scale = MAX(-number.exponent, 0);
    profile->has_failed = number.is_padded || number.is_cut;
    profile->has_digits |= !is_code;
    profile->has_point |= number.has_point;
    profile->is_grouped |= number.is_grouped;
    profile->is_float |= number.has_exponent;
    profile->beyond_bigint |= number.digits > (uint128)INT64_MAX + number.is_negative;
    profile->beyond_double |= (text.size > 15 || number.has_exponent) && !number_to_double(&number, &nearest);
    profile->whole_digits = MAX(profile->whole_digits, number.whole_digits);
    profile->scale = MAX(profile->scale, scale);
    profile->scales |= UINT64_C(1) << MIN(scale, 63);
}

static void add_moment(Profile *profile, const Spelling *given, Text text) {
    for (DateOrder order = DAY_FIRST; order <= MONTH_FIRST; order++) {
        SpelledMoment spelled;
        if (profile->not_in_order[order] ||
            (profile->not_in_order[order] = !moment_scan(text, given, order, &spelled)))
            continue;
        int64_t picos = spelled.moment.picos;
        profile->moment_kinds |= 1u << spelled.kind;
        profile->precision = MAX(profile->precision, picos % 1000 ? 12 : picos % PICOS_PER_MICRO ? 9 : 6);
        if (!spelled.needs_order)
            break;
    }
}

void profile_add(Profile *profile, const Spelling *given, Text text) {
    int128 truth;
    profile->has_values = true;
    profile->not_boolean = profile->not_boolean || !boolean_scan(text, &truth);
    profile->by_point.has_failed |= given->point == ',';
    profile->by_comma.has_failed |= given->point == '.';
    add_number(&profile->by_point, '.', text);
    add_number(&profile->by_comma, ',', text);
    add_moment(profile, given, text);
}

static void merge_numbers(NumberProfile *profile, const NumberProfile *other) {
    profile->has_failed |= other->has_failed;
    profile->has_point |= other->has_point;
    profile->is_grouped |= other->is_grouped;
    profile->has_digits |= other->has_digits;
    profile->is_float |= other->is_float;
    profile->beyond_double |= other->beyond_double;
    profile->beyond_bigint |= other->beyond_bigint;
    profile->whole_digits = MAX(profile->whole_digits, other->whole_digits);
    profile->scale = MAX(profile->scale, other->scale);
    profile->scales |= other->scales;
}

void profile_merge(Profile *profile, const Profile *other) {
    profile->has_values |= other->has_values;
    profile->not_boolean |= other->not_boolean;
    merge_numbers(&profile->by_point, &other->by_point);
    merge_numbers(&profile->by_comma, &other->by_comma);
    profile->not_in_order[DAY_FIRST] |= other->not_in_order[DAY_FIRST];
    profile->not_in_order[MONTH_FIRST] |= other->not_in_order[MONTH_FIRST];
    profile->moment_kinds |= other->moment_kinds;
    profile->precision = MAX(profile->precision, other->precision);
}

// Between commas, "1,2" is as likely a list.
static bool proves_comma(const Profile *profile, char separator) {
    const NumberProfile *comma = &profile->by_comma;
    return profile->by_point.has_failed && !comma->has_failed && comma->has_point &&
           (separator != ',' || comma->is_grouped);
}

void habits_learn(Habits *habits, const Profile *profile) {
    const NumberProfile *point = &profile->by_point;
    habits->uses_point |= profile->by_comma.has_failed && !point->has_failed && point->has_point;
    habits->uses_comma |= proves_comma(profile, habits->separator);
    for (DateOrder order = DAY_FIRST; order <= MONTH_FIRST; order++)
        habits->uses_order[order] |= !profile->not_in_order[order] && profile->not_in_order[!order];
}

// Zero if it is in doubt; -1 if the column is better left as text.
static int point_of(const Profile *profile, const Habits *habits) {
    const NumberProfile *point = &profile->by_point, *comma = &profile->by_comma;
    int usual = habits->uses_point == habits->uses_comma ? 0 : habits->uses_point ? '.' : ',';
    if (habits->given.point)
        return habits->given.point;
    if (point->has_failed != comma->has_failed) {
        if (comma->has_failed)
            return '.';
        if (usual == ',' || (proves_comma(profile, habits->separator) && (usual != '.' || comma->is_grouped)))
            return ',';
        return comma->has_point && !habits->uses_point ? 0 : -1; // the latter has lists, or IP addresses
    }
    return usual ? usual : comma->has_point || habits->separator == ';' ? 0 : '.';
}

static const Type *number_type(const NumberProfile *numbers, Arena *arena) {
    TRY(!numbers->has_failed && numbers->has_digits);
    int32_t digits = numbers->whole_digits + numbers->scale;
    bool is_measured = numbers->scale > MAX_VARYING_SCALE && __builtin_popcountll(numbers->scales) > 1;
    if (numbers->is_float || (!numbers->beyond_double && (is_measured || digits > DECIMAL_MAX_PRECISION)))
        return numbers->beyond_double ? NULL : &type_double;
    if (!numbers->scale && !numbers->beyond_bigint)
        return &type_bigint;
    TRY(digits <= DECIMAL_MAX_PRECISION);
    // With room for larger values than the sample has.
    return type_decimal(arena,
                        digits + 3 <= SHORT_DECIMAL_DIGITS ? SHORT_DECIMAL_DIGITS : DECIMAL_MAX_PRECISION,
                        numbers->scale);
}

static const Type *moment_type(const Profile *profile, Arena *arena) {
    TRY(!profile->not_in_order[DAY_FIRST] || !profile->not_in_order[MONTH_FIRST]);
    uint32_t kinds = profile->moment_kinds;
    kinds &= kinds >> TYPE_TIMESTAMP & 1 ? ~(1u << TYPE_DATE) : kinds;
    TRY(__builtin_popcount(kinds) == 1);
    TypeKind kind = (TypeKind)__builtin_ctz(kinds);
    return kind == TYPE_DATE ? &type_date : type_sized(arena, kind, profile->precision);
}

const Type *profile_type(const Profile *profile, const Habits *habits, Arena *arena, Spelling *spelling) {
    int point = point_of(profile, habits);
    const NumberProfile *numbers =
        point == ',' || (!point && profile->by_point.has_failed) ? &profile->by_comma : &profile->by_point;
    const bool *no = profile->not_in_order, *usual = habits->uses_order;
    *spelling = habits->given;
    spelling->point = (char)(point < 0 ? '.' : point);
    spelling->has_groups =
        point > 0 && (habits->given.point || numbers->is_grouped || habits->uses_point || habits->uses_comma);
    spelling->order = no[DAY_FIRST] != no[MONTH_FIRST]         ? no[DAY_FIRST] ? MONTH_FIRST : DAY_FIRST
                      : usual[DAY_FIRST] != usual[MONTH_FIRST] ? usual[DAY_FIRST] ? DAY_FIRST : MONTH_FIRST
                                                               : ORDER_IN_DOUBT;
    if (!profile->has_values)
        return habits->is_whole && !profile->has_blanks ? &type_unknown : &type_varchar;
    const Type *type = profile->not_boolean ? moment_type(profile, arena) : &type_boolean;
    type = type || point < 0 ? type : number_type(numbers, arena);
    return type ? type : &type_varchar;
}

// A reader refuses any number that a double would change.
static const Type *widen_loosely(Arena *arena, const Type *a, const Type *b) {
    if (type_is_numeric(a) && type_is_numeric(b))
        return type_is_float(a) || type_is_float(b)
                   ? &type_double
                   : type_decimal(arena, DECIMAL_MAX_PRECISION, MAX(a->scale, b->scale));
    if (a->kind == TYPE_DATE && b->kind == TYPE_TIMESTAMP)
        return b;
    return b->kind == TYPE_JSON || type_is_nested(b) ? &type_json : &type_varchar;
}

const Type *profile_widen(Arena *arena, const Type *a, const Type *b) {
    return format_widen_or(arena, a, b, widen_loosely);
}
