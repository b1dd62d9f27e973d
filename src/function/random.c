// function/random.c: random numbers and UUIDs.
#include "base/random.h"
#include "function/adapter.h"

#include <gnutls/crypto.h>
#include <math.h>

static bool fill_securely(Call *call, void *bytes, size_t size) {
    int status = gnutls_rnd(GNUTLS_RND_RANDOM, bytes, size);
    return status >= 0 ||
           fail_with(call->err, ERR_GENERIC_INTERNAL_ERROR, "No random bytes: %s", gnutls_strerror(status));
}

// For random(), a mixed counter, seeded for each place of call.
static ALWAYS_INLINE bool random_bits(Call *call, uint64_t *out) {
    if (call->function->name[0] == 's')
        return fill_securely(call, out, sizeof *out);
    if (UNLIKELY(!call->state))
        call->state = ARENA_NEW(call->lasting, uint64_t);
    *out = random_next(call->state);
    return true;
}

static bool random_fraction(Call *call, double *out) {
    uint64_t bits;
    TRY(random_bits(call, &bits));
    *out = (double)(bits >> 11) * 0x1p-53;
    return true;
}
SCALAR_LOOP_0(random_fraction, f64)

static bool random_double(Call *call, double *out, double start, double stop) {
    if (!(start < stop && isfinite(stop - start)))
        return fail_argument(call, "Cannot draw a random number from %g up to %g", start, stop);
    TRY(random_fraction(call, out));
    *out = fmin(start + *out * (stop - start), nextafter(stop, start));
    return true;
}
SCALAR_LOOP_2(random_double, f64, f64, f64)

static bool random_between(Call *call, int64_t *out, int64_t start, int64_t stop) {
    if (start >= stop)
        return fail_argument(call, "No random number is at least %" PRId64 " and less than %" PRId64, start,
                             stop);
    // Lemire's method: the few products that would make some results likelier are drawn again.
    uint64_t range = (uint64_t)stop - (uint64_t)start, bits;
    uint128 product;
    do {
        TRY(random_bits(call, &bits));
        product = (uint128)bits * range;
    } while ((uint64_t)product < range && (uint64_t)product < -range % range);
    *out = (int64_t)((uint64_t)start + (uint64_t)(product >> 64));
    return true;
}
SCALAR_LOOP_2(random_between, i64, i64, i64)

static bool random_below(Call *call, int64_t *out, int64_t stop) {
    return random_between(call, out, 0, stop);
}
SCALAR_LOOP_1(random_below, i64, i64)

// Version 4 of RFC 9562: all is random but four bits for the version and two for the variant.
static bool uuid_loop(Call *call, const Vector *const *args UNUSED, Vector *out) {
    uint128 *values = out->values;
    TRY(fill_securely(call, values, out->count * sizeof *values));
    for (uint32_t row = 0; row < out->count; row++)
        values[row] =
            (values[row] & ~((uint128)15 << 76 | (uint128)3 << 62)) | (uint128)4 << 76 | (uint128)2 << 62;
    return true;
}

// clang-format off
#define RANDOM_ROWS(T)                                                        \
    {"random(" T ") -> " T, random_below_loop, VOLATILE | CAN_FAIL},          \
    {"random(" T ", " T ") -> " T, random_between_loop, VOLATILE | CAN_FAIL}, \
    {"secure_random(" T ", " T ") -> " T, random_between_loop, VOLATILE | CAN_FAIL}
// clang-format on

const ScalarDef random_functions[] = {
    {"random() -> double", random_fraction_loop, VOLATILE,
     .about = "A random number, at least 0 or the lower bound, and less than 1 or the upper bound."},
    {"secure_random() -> double", random_fraction_loop, VOLATILE,
     .about = "Like random, from a generator that is fit for cryptography."},
    RANDOM_ROWS("tinyint"),
    RANDOM_ROWS("smallint"),
    RANDOM_ROWS("integer"),
    RANDOM_ROWS("bigint"),
    {"secure_random(double, double) -> double", random_double_loop, VOLATILE | CAN_FAIL},
    {"uuid() -> uuid", uuid_loop, VOLATILE, .about = "A random UUID, of version 4."},
    {0},
};
