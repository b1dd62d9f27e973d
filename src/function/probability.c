// function/probability.c: the normal and beta distributions, and Wilson's score interval.
#include "function/adapter.h"

#include <math.h>

static bool check_deviation(Call *call, double deviation) {
    return deviation > 0 || fail_argument(call, "The standard deviation must be greater than 0");
}

static bool normal_cdf(Call *call, double *out, double mean, double deviation, double value) {
    TRY(check_deviation(call, deviation));
    *out = (1 + erf((value - mean) / (deviation * M_SQRT2))) / 2;
    return true;
}
SCALAR_LOOP_3(normal_cdf, f64, f64, f64, f64)

static bool inverse_normal_cdf(Call *call, double *out, double mean, double deviation, double p) {
    TRY(check_deviation(call, deviation));
    if (!(p > 0 && p < 1))
        return fail_argument(call, "The probability must be greater than 0 and less than 1");
    // Newton's method on the logarithm of the lower tail, which is concave: from this start, it only rises.
    double tail = MIN(p, 1 - p), z = -sqrt(-2 * log(2 * tail));
    for (int i = 0; i < 8; i++) {
        double area = erfc(-z * M_SQRT1_2) / 2, density = exp(-z * z / 2) / sqrt(2 * M_PI);
        if (area > 0 && density > 0)
            z -= log(area / tail) * area / density;
    }
    *out = mean + deviation * (p > 0.5 ? -z : z);
    return true;
}
SCALAR_LOOP_3(inverse_normal_cdf, f64, f64, f64, f64)

static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

// Where one parameter is large, two of the three gammas nearly cancel: Stirling's series gives their ratio.
static double log_beta(double a, double b) {
    double small = MIN(a, b), large = MAX(a, b), sum = a + b;
    if (large < 1e4)
        return log_gamma(a) + log_gamma(b) - log_gamma(sum);
    return log_gamma(small) + small - small * log(sum) - (large - 0.5) * log1p(small / large) +
           (1 / large - 1 / sum) / 12;
}

static double away_from_zero(double x) { return fabs(x) < 1e-300 ? 1e-300 : x; }

// The regularised incomplete beta function, from its continued fraction (DLMF 8.17.22) by Lentz's method.
// It takes about the square root of the parameters in steps; NaN if that is too many.
static double incomplete_beta(double a, double b, double x) {
    enum { MAX_STEPS = 20000 };
    if (x == 0 || x == 1)
        return x;
    bool mirrored = x > (a + 1) / (a + b + 2); // the fraction converges quickly only below that
    double front = exp(a * log(x) + b * log1p(-x) - log_beta(a, b));
    double p = mirrored ? b : a, q = mirrored ? a : b, y = mirrored ? 1 - x : x;
    double fraction = 1, upper = 1, lower = 0;
    for (int step = 1; step <= MAX_STEPS && !isnan(front * fraction); step++) {
        int m = step / 2;
        double term = y * (step % 2 ? -(p + m) * (p + q + m) : m * (q - m)) / ((p + step - 1) * (p + step));
        lower = 1 / away_from_zero(1 + term * lower);
        upper = away_from_zero(1 + term / upper);
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15)
            return mirrored ? 1 - front / (p * fraction) : front / (p * fraction);
    }
    return NAN;
}

static bool check_beta(Call *call, double a, double b, double x) {
    if (!(a > 0 && b > 0))
        return fail_argument(call, "The parameters of a beta distribution must be greater than 0");
    return (x >= 0 && x <= 1) ||
           fail_argument(call, "The last argument of %s must be from 0 to 1", call->function->name);
}

static bool beta_cdf(Call *call, double *out, double a, double b, double x) {
    TRY(check_beta(call, a, b, x));
    *out = incomplete_beta(a, b, x);
    return true;
}
SCALAR_LOOP_3(beta_cdf, f64, f64, f64, f64)

static bool inverse_beta_cdf(Call *call, double *out, double a, double b, double p) {
    TRY(check_beta(call, a, b, p));
    *out = p;
    double low = 0, high = 1;
    while (p > 0 && p < 1 && high - low > MAX(high * 1e-15, 1e-300) && !isnan(*out)) {
        double middle = (low + high) / 2, area = incomplete_beta(a, b, middle);
        *(area < p ? &low : &high) = middle;
        *out = isnan(area) ? area : middle;
    }
    return true;
}
SCALAR_LOOP_3(inverse_beta_cdf, f64, f64, f64, f64)

static bool wilson_bound(Call *call, double *out, int64_t successes, int64_t trials, double z, double side) {
    if (trials <= 0 || successes < 0 || successes > trials)
        return fail_argument(call, "There must be trials, and from 0 to that many successes");
    if (!(z >= 0))
        return fail_argument(call, "The z-score must not be negative");
    double n = (double)trials, p = (double)successes / n;
    *out = (p + z * z / (2 * n) + side * z * sqrt(p * (1 - p) / n + z * z / (4 * n * n))) / (1 + z * z / n);
    return true;
}

static bool wilson_lower(Call *call, double *out, int64_t successes, int64_t trials, double z) {
    return wilson_bound(call, out, successes, trials, z, -1);
}
SCALAR_LOOP_3(wilson_lower, f64, i64, i64, f64)

static bool wilson_upper(Call *call, double *out, int64_t successes, int64_t trials, double z) {
    return wilson_bound(call, out, successes, trials, z, 1);
}
SCALAR_LOOP_3(wilson_upper, f64, i64, i64, f64)

const ScalarDef probability_functions[] = {
    {"normal_cdf(double, double, double) -> double", normal_cdf_loop, CAN_FAIL,
     .about =
         "For a mean and a standard deviation, the probability of a normal value below the third argument."},
    {"inverse_normal_cdf(double, double, double) -> double", inverse_normal_cdf_loop, CAN_FAIL,
     .about = "For a mean and a standard deviation, the value at which normal_cdf gives a probability."},
    {"beta_cdf(double, double, double) -> double", beta_cdf_loop, CAN_FAIL,
     .about = "For a beta distribution's a and b, the probability of a value below the third argument."},
    {"inverse_beta_cdf(double, double, double) -> double", inverse_beta_cdf_loop, CAN_FAIL,
     .about = "For a beta distribution's a and b, the value at which beta_cdf gives a probability."},
    {"wilson_interval_lower(bigint, bigint, double) -> double", wilson_lower_loop, CAN_FAIL,
     .about = "The lower end of Wilson's score interval for successes, trials and a z-score."},
    {"wilson_interval_upper(bigint, bigint, double) -> double", wilson_upper_loop, CAN_FAIL,
     .about = "The upper end of Wilson's score interval for successes, trials and a z-score."},
    {0},
};
