// connector/database/columns.c: what becomes of the types that the engine has no equal of.
#include "connector/database/database.h"

#include "base/names.h"
#include "base/scanner.h"
#include "type/decimal.h"

void database_add_column(const Database *database, StoredColumn column, const char *type_name, Form text_form,
                         Arena *arena, StoredColumns *out) {
    bool is_text = !column.def.type && !database->settings.hides_foreign_types;
    FOR_EACH (name, database->settings.varchar_types)
        is_text |= strcasecmp(name, type_name) == 0;
    column.def.name = name_lower(arena, text_of(column.name));
    if (is_text) {
        column.def.type = text_form.value ? &type_varchar : NULL;
        column.form = text_form;
    }
    if (!column.def.type) {
        column.def.foreign_type = type_name;
        column.def.hidden = true;
    }
    LIST_PUSH(arena, out, column);
}

const Type *database_decimal_type(const Database *database, int32_t precision, int32_t scale, Arena *arena,
                                  Form *form) {
    const DatabaseSettings *settings = &database->settings;
    int32_t digits = MAX(precision - MIN(scale, 0), scale);
    bool fits = precision && digits <= DECIMAL_MAX_PRECISION;
    TRY(fits || !settings->hides_wide_decimals);
    int32_t kept_scale = fits        ? MAX(scale, 0)
                         : precision ? MIN(MAX(scale, 0), settings->decimal_scale)
                                     : settings->decimal_scale;
    const Type *type = type_decimal(arena, fits ? digits : DECIMAL_MAX_PRECISION, kept_scale);
    bool is_rounded = settings->rounding != ROUND_UNNECESSARY && (!precision || kept_scale < scale);
    *form = is_rounded ? (Form){.value = "@"} : form_of_type(database->kind->dialect, type);
    return type;
}

// `dropped` compares the digits that do not fit with a half: below, at or above zero.
static bool rounds_away(Rounding rounding, bool is_negative, bool is_odd, int dropped) {
    switch (rounding) {
    case ROUND_UP: return true;
    case ROUND_UNNECESSARY:
    case ROUND_DOWN: return false;
    case ROUND_CEILING: return !is_negative;
    case ROUND_FLOOR: return is_negative;
    case ROUND_HALF_UP: return dropped >= 0;
    case ROUND_HALF_DOWN: return dropped > 0;
    case ROUND_HALF_EVEN: return dropped > 0 || (dropped == 0 && is_odd);
    }
    UNREACHABLE();
}

static bool fail_number(const Database *database, Text digits, const Type *type, const char *advice,
                        Error *err) {
    enum { SHOWN_BYTES = 100 };
    database_fail(database, err, "the number %.*s%s does not fit %s%s", (int)MIN(digits.size, SHOWN_BYTES),
                  digits.data, digits.size > SHOWN_BYTES ? "..." : "", type->name,
                  type->kind == TYPE_DECIMAL ? advice : "");
    err->code = ERR_NUMERIC_VALUE_OUT_OF_RANGE;
    return false;
}

bool database_read_number(const Database *database, Text digits, const Type *type, int128 *out, Error *err) {
    static const char as_text[] = ". jdbc-types-mapped-to-varchar reads a type as text";
    Scanner in = scanner_of(digits);
    bool is_negative = scan_sign(&in) < 0, in_fraction = false;
    uint128 magnitude = 0, most = type_is_integer(type) && is_negative ? (uint128)-type_min_value(type)
                                                                       : (uint128)type_max_value(type);
    for (int32_t wanted = type->scale;; wanted -= in_fraction) {
        in_fraction = in_fraction || scan_char(&in, '.') || scan_done(&in);
        if (in_fraction && !wanted)
            break;
        int digit = scan_done(&in) ? '0' : *in.at++;
        if (!ascii_is_digit(digit) || magnitude > most / 10)
            return fail_number(database, digits, type, as_text, err);
        magnitude = magnitude * 10 + (uint32_t)(digit - '0');
    }
    while (!scan_done(&in) && in.end[-1] == '0')
        in.end--;
    if (!scan_done(&in) && database->settings.rounding == ROUND_UNNECESSARY)
        return fail_number(database, digits, type,
                           " without rounding. Set decimal-default-scale or decimal-rounding-mode", err);
    if (!scan_done(&in))
        magnitude += rounds_away(database->settings.rounding, is_negative, magnitude & 1,
                                 text_compare(scan_rest(&in), text_of("5")));
    *out = is_negative ? -(int128)magnitude : (int128)magnitude;
    return magnitude <= most || fail_number(database, digits, type, as_text, err);
}
