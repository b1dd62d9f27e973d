// function/general.c: functions of any type, and of the session.
#include "base/utf8.h"
#include "function/collections/ordering.h"
#include "type/datetime.h"

#include <math.h>

// Whether `a` is strictly before `b`.
static ALWAYS_INLINE bool precedes_i128(const Call *call, int128 a, int128 b) {
    return type_is_zoned(call->function->result) ? timestamp_tz_picos(a) < timestamp_tz_picos(b) : a < b;
}

// The first of the greatest or least arguments. NaN loses to any number either way.
static ALWAYS_INLINE bool extreme_exact(Call *call, int128 *out, const Vector *const *args, uint32_t row,
                                        bool greatest) {
    *out = read_i128(reader_of(args[0]), row);
    for (uint32_t i = 1; i < call->function->argument_count; i++) {
        int128 value = read_i128(reader_of(args[i]), row);
        *out =
            (greatest ? precedes_i128(call, *out, value) : precedes_i128(call, value, *out)) ? value : *out;
    }
    return true;
}

static ALWAYS_INLINE bool extreme_float(Call *call, double *out, const Vector *const *args, uint32_t row,
                                        bool greatest) {
    *out = NAN;
    for (uint32_t i = 0; i < call->function->argument_count; i++) {
        double value = read_f64(reader_of(args[i]), row);
        *out = isnan(*out) || (greatest ? value > *out : value < *out) ? value : *out;
    }
    return true;
}

static ALWAYS_INLINE bool extreme_text(Call *call, StrWriter *out, const Vector *const *args, uint32_t row,
                                       bool greatest) {
    Text best = read_text(reader_of(args[0]), row);
    for (uint32_t i = 1; i < call->function->argument_count; i++) {
        Text value = read_text(reader_of(args[i]), row);
        int order = value_compare(call->function->result, (Value){.text = value}, (Value){.text = best});
        best = (greatest ? order > 0 : order < 0) ? value : best;
    }
    return writer_borrow(out, best);
}

static bool wants_greatest(const Call *call) { return call->function->name[0] == 'g'; }

SCALAR_LOOP(extreme_exact, i128, 0, args, row, wants_greatest(call))
SCALAR_LOOP(extreme_float, f64, 0, args, row, wants_greatest(call))
SCALAR_LOOP(extreme_text, text, 0, args, row, wants_greatest(call))

static bool bind_extreme(Binding *binding) {
    Layout layout = binding->result->layout;
    binding->flags |= type_is_nested(binding->result) ? CAN_FAIL : 0;
    binding->loop = type_is_nested(binding->result) ? extreme_nested_loop
                    : layout_is_integer(layout)     ? extreme_exact_loop
                    : layout == LAYOUT_STR          ? extreme_text_loop
                                                    : extreme_float_loop;
    return true;
}

// The instant, as a time or timestamp in UTC.
static bool instant_key(Call *call, int128 *out, int128 value) {
    *out = timestamp_tz_picos(value);
    if (type_holds_micros(call->function->result))
        *out /= PICOS_PER_MICRO;
    return true;
}
SCALAR_LOOP_1(instant_key, i128, i128)

static bool fail_as(Call *call, ErrorCode code, Text message) {
    return fail_with(call->err, code, "%.*s", (int)message.size, message.data);
}

// For INSERT, which may cut only spaces.
static bool check_length(Call *call, bool *out, Text text, int64_t length, Text conversion) {
    text = text_without_padding(text);
    *out = true;
    return (int64_t)utf8_length(text) <= length ||
           fail_with(call->err, ERR_INVALID_CAST_ARGUMENT,
                     "Cannot truncate non-space characters when casting %.*s on INSERT", (int)conversion.size,
                     conversion.data);
}
SCALAR_LOOP_3(check_length, flag, text, i64, text)

static bool fail_generic(Call *call, bool *out UNUSED, Text message) {
    return fail_as(call, ERR_GENERIC_USER_ERROR, message);
}
SCALAR_LOOP_1(fail_generic, flag, text)

static bool fail_numbered(Call *call, bool *out UNUSED, int64_t number, Text message) {
    static const ErrorCode codes[] = {
#define X(name, number, type) ERR_##name,
        ERROR_CODES(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (error_number(codes[i]) == number)
            return fail_as(call, codes[i], message);
    return fail_with(call->err, ERR_GENERIC_INTERNAL_ERROR, "No error has the code %" PRId64, number);
}
SCALAR_LOOP_2(fail_numbered, flag, i64, text)

// A function of no values, whose `string` may use `call` and be NULL.
#define STRING_LOOP(name, string)                                                \
    static bool name(Call *call, StrWriter *out) {                               \
        const char *result = string;                                             \
        return result ? writer_borrow(out, text_of(result)) : return_null(call); \
    }                                                                            \
    SCALAR_LOOP_0(name, text)
STRING_LOOP(type_name, call->function->argument_types[0]->name)
STRING_LOOP(version, STRETTO_VERSION)
STRING_LOOP(current_user, call->environment->user)
STRING_LOOP(current_catalog, call->environment->catalog)
STRING_LOOP(current_schema, call->environment->schema)

static bool current_groups(Call *call UNUSED, ArrayWriter *out UNUSED) { return true; }
SCALAR_LOOP_0(current_groups, array)

static bool fence(Call *call UNUSED, bool *out) { return *out = true; }
SCALAR_LOOP_0(fence, flag)

const ScalarDef general_functions[] = {
    {"greatest(E:orderable...) -> E", NULL, 0, bind_extreme,
     .about = "The greatest of the arguments, or null if any is null."},
    {"least(E:orderable...) -> E", NULL, 0, bind_extreme,
     .about = "The least of the arguments, or null if any is null."},
    {"$key(timestamp(p) with time zone) -> timestamp(p)", instant_key_loop},
    {"$key(time(p) with time zone) -> time(p)", instant_key_loop},
    {"$check_length(varchar(x), bigint, varchar) -> boolean", check_length_loop, CAN_FAIL},
    {"$check_length(char(x), bigint, varchar) -> boolean", check_length_loop, CAN_FAIL},
    {"$fence() -> boolean", fence_loop, VOLATILE}, // true, but no join is moved across it
    {"typeof(T) -> varchar", type_name_loop, TAKES_NULLS, .about = "The name of the argument's type."},
    {"fail(varchar) -> unknown", fail_generic_loop, CAN_FAIL,
     .about = "Fails the query with a message, and perhaps with an error's number."},
    {"fail(integer, varchar) -> unknown", fail_numbered_loop, CAN_FAIL},
    {"version() -> varchar", version_loop, .about = "Stretto's version."},
    {"current_user() -> varchar", current_user_loop, .about = "The session's user."},
    {"current_catalog() -> varchar", current_catalog_loop, .about = "The session's catalog, or null."},
    {"current_schema() -> varchar", current_schema_loop, .about = "The session's schema, or null."},
    {"current_groups() -> array(varchar)", current_groups_loop, .about = "The groups of the session's user."},
    {0},
};
