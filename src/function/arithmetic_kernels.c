// function/arithmetic_kernels.c: the loops of arithmetic. Each is written once, and takes its widths as
// parameters that the functions around it turn into constants.
#include "function/arithmetic_kernels.h"

#include "base/cpu.h"

#include <math.h>

// How a loop computes. Arithmetic wraps, so the low bits of a result need only the operands' low bits.
// AVX2 has no 64-bit multiply, but has one from 32 bits to 64.
typedef enum Form { SUM_32, SUM_64, PRODUCT_32, PRODUCT_32_TO_64, PRODUCT_64 } Form;

static ALWAYS_INLINE bool fits_32(Bounds bounds) {
    return layout_for_bounds(bounds.min, bounds.max) == LAYOUT_I32;
}

// Sums give (a ^ flip) + b + offset, so that a flip of -1 subtracts; products give a * b + offset.
typedef struct Terms {
    const void *a, *b; // `b` is NULL for `constant`
    int64_t constant, flip, offset;
} Terms;

static ALWAYS_INLINE void terms_loop(Form form, Layout a_layout, Layout b_layout, bool b_is_flat, Terms terms,
                                     void *restrict out, size_t count) {
    int32_t *out_32 = out, flip_32 = (int32_t)terms.flip, offset_32 = (int32_t)terms.offset;
    int64_t *out_64 = out;
    for (size_t i = 0; i < count; i++) {
        int64_t a = load_i64(a_layout, terms.a, i);
        int64_t b = b_is_flat ? load_i64(b_layout, terms.b, i) : terms.constant;
        switch (form) {
        case SUM_32: out_32[i] = ((int32_t)a ^ flip_32) + (int32_t)b + offset_32; break;
        case SUM_64: out_64[i] = (a ^ terms.flip) + b + terms.offset; break;
        case PRODUCT_32: out_32[i] = (int32_t)a * (int32_t)b + offset_32; break;
        case PRODUCT_32_TO_64: out_64[i] = (int64_t)(int32_t)a * (int32_t)b + terms.offset; break;
        case PRODUCT_64: out_64[i] = a * b + terms.offset; break;
        }
    }
}

static ALWAYS_INLINE void for_form(Form form, Layout a, Layout b, bool flat, Terms terms, void *out,
                                   size_t count) {
    switch (form) {
    case SUM_32: terms_loop(SUM_32, a, b, flat, terms, out, count); break;
    case SUM_64: terms_loop(SUM_64, a, b, flat, terms, out, count); break;
    case PRODUCT_32: terms_loop(PRODUCT_32, a, b, flat, terms, out, count); break;
    case PRODUCT_32_TO_64: terms_loop(PRODUCT_32_TO_64, a, b, flat, terms, out, count); break;
    case PRODUCT_64: terms_loop(PRODUCT_64, a, b, flat, terms, out, count); break;
    }
}

static ALWAYS_INLINE Form choose_form(bool is_product, Bounds a, Bounds b, Layout out) {
    if (out == LAYOUT_I32)
        return is_product ? PRODUCT_32 : SUM_32;
    return !is_product ? SUM_64 : fits_32(a) && fits_32(b) ? PRODUCT_32_TO_64 : PRODUCT_64;
}

KERNEL void dense_linear(Operand in, int64_t factor, int64_t offset, Operand out, size_t count) {
    bool is_product = factor != 1 && factor != -1;
    Form form = choose_form(is_product, in.bounds, (Bounds){factor, factor}, out.layout);
    Terms terms = {in.values, NULL, is_product ? factor : factor < 0, factor < 0 ? -1 : 0, offset};
    if (in.layout == LAYOUT_I32)
        for_form(form, LAYOUT_I32, LAYOUT_I64, false, terms, out.values, count);
    else
        for_form(form, LAYOUT_I64, LAYOUT_I64, false, terms, out.values, count);
}

KERNEL void dense_combine(Operation operation, Operand left, Operand right, Operand out, size_t count) {
    Form form = choose_form(operation == MULTIPLY, left.bounds, right.bounds, out.layout);
    Terms terms = {right.values, left.values, 0, -(operation == SUBTRACT), operation == SUBTRACT};
    if (right.layout == LAYOUT_I32 && left.layout == LAYOUT_I32)
        for_form(form, LAYOUT_I32, LAYOUT_I32, true, terms, out.values, count);
    else if (right.layout == LAYOUT_I32)
        for_form(form, LAYOUT_I32, LAYOUT_I64, true, terms, out.values, count);
    else if (left.layout == LAYOUT_I32)
        for_form(form, LAYOUT_I64, LAYOUT_I32, true, terms, out.values, count);
    else
        for_form(form, LAYOUT_I64, LAYOUT_I64, true, terms, out.values, count);
}

static ALWAYS_INLINE int64_t operand_at(Operand operand, size_t i) {
    return !operand.values                ? operand.bounds.min
           : operand.layout == LAYOUT_I32 ? ((const int32_t *)operand.values)[i]
                                          : ((const int64_t *)operand.values)[i];
}

void dense_multiply_wide(Operand left, Operand right, int128 *out, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (int128)operand_at(left, i) * operand_at(right, i);
}

// Doubles divide in vectors, and their 53 bits keep a 32-bit quotient on the right side of every half.
static ALWAYS_INLINE void divide_32(Operation operation, const int32_t *left, const int32_t *right,
                                    int32_t constant, int32_t *restrict out, size_t count) {
    double half = operation == DIVIDE_ROUNDED ? 0.5 : 0;
    for (size_t i = 0; i < count; i++) {
        int32_t divisor = right ? right[i] : constant;
        double exact = (double)left[i] / (divisor | (divisor == 0));
        int32_t quotient = (int32_t)(exact + copysign(half, exact));
        out[i] = operation == MODULUS ? left[i] - quotient * divisor : quotient;
    }
}

// A constant divisor becomes a multiplication by its reciprocal, which falls short by one at most.
static ALWAYS_INLINE void divide_64(Operation operation, Operand left, Operand right, Operand out,
                                    size_t count) {
    int64_t constant = right.values ? 1 : right.bounds.min;
    uint64_t reciprocal = UINT64_MAX / (uint64_t)(constant < 0 ? -constant : constant);
    for (size_t i = 0; i < count; i++) {
        int64_t a = operand_at(left, i), b = operand_at(right, i), a_sign = a >> 63, b_sign = b >> 63;
        uint64_t dividend = (uint64_t)((a ^ a_sign) - a_sign), divisor = (uint64_t)((b ^ b_sign) - b_sign);
        uint64_t quotient;
        if (right.values) {
            quotient = dividend / (divisor | (divisor == 0));
        } else {
            quotient = (uint64_t)((uint128)dividend * reciprocal >> 64);
            quotient += dividend - quotient * divisor >= divisor;
        }
        uint64_t remainder = dividend - quotient * divisor;
        quotient += (operation == DIVIDE_ROUNDED) & (remainder >= divisor - remainder);
        int64_t sign = operation == MODULUS ? a_sign : a_sign ^ b_sign;
        int64_t result = ((int64_t)(operation == MODULUS ? remainder : quotient) ^ sign) - sign;
        store_integer(out.layout == LAYOUT_I32 ? LAYOUT_I32 : LAYOUT_I64, out.values, i, result);
    }
}

static ALWAYS_INLINE bool has_zero(Layout layout, const void *values, const uint8_t *nulls, size_t count) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++)
        found |= (load_i64(layout, values, i) == 0) & !(nulls && nulls[i]);
    return found;
}

KERNEL bool dense_divide(Operation operation, Operand left, Operand right, const uint8_t *nulls, Operand out,
                         size_t count) {
    if (right.bounds.min <= 0 && right.bounds.max >= 0 &&
        (!right.values || (right.layout == LAYOUT_I32 ? has_zero(LAYOUT_I32, right.values, nulls, count)
                                                      : has_zero(LAYOUT_I64, right.values, nulls, count))))
        return false;
    if (left.values && left.layout == LAYOUT_I32 && left.bounds.min > INT32_MIN &&
        right.layout == LAYOUT_I32 && out.layout == LAYOUT_I32)
        divide_32(operation, left.values, right.values, (int32_t)right.bounds.min, out.values, count);
    else if (operation == MODULUS)
        divide_64(MODULUS, left, right, out, count);
    else
        divide_64(operation == DIVIDE ? DIVIDE : DIVIDE_ROUNDED, left, right, out, count);
    return true;
}

// Reals are computed as doubles and rounded again, which for these operations gives the same bits; the
// compiler knows it, and keeps them narrow.
static ALWAYS_INLINE void floats_loop(Operation operation, Layout layout, const void *left, size_t left_step,
                                      const void *right, size_t right_step, void *restrict out,
                                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        double a = load_double(layout, left, i * left_step), b = load_double(layout, right, i * right_step);
        double result = operation == ADD        ? a + b
                        : operation == SUBTRACT ? a - b
                        : operation == MULTIPLY ? a * b
                                                : a / b;
        if (layout == LAYOUT_F32)
            ((float *)out)[i] = (float)result;
        else
            ((double *)out)[i] = result;
    }
}

static ALWAYS_INLINE void floats_for_encodings(Operation operation, Layout layout, const Vector *left,
                                               const Vector *right, Vector *out) {
    if (left->encoding == VECTOR_CONSTANT)
        floats_loop(operation, layout, left->values, 0, right->values, 1, out->values, out->count);
    else if (right->encoding == VECTOR_CONSTANT)
        floats_loop(operation, layout, left->values, 1, right->values, 0, out->values, out->count);
    else
        floats_loop(operation, layout, left->values, 1, right->values, 1, out->values, out->count);
}

static ALWAYS_INLINE void floats_for_layout(Operation operation, const Vector *left, const Vector *right,
                                            Vector *out) {
    if (out->layout == LAYOUT_F32)
        floats_for_encodings(operation, LAYOUT_F32, left, right, out);
    else
        floats_for_encodings(operation, LAYOUT_F64, left, right, out);
}

KERNEL void dense_floats(Operation operation, const Vector *left, const Vector *right, Vector *out) {
    if (operation == ADD)
        floats_for_layout(ADD, left, right, out);
    else if (operation == SUBTRACT)
        floats_for_layout(SUBTRACT, left, right, out);
    else if (operation == MULTIPLY)
        floats_for_layout(MULTIPLY, left, right, out);
    else
        floats_for_layout(DIVIDE, left, right, out);
}
