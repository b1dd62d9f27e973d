// function/arithmetic_kernels.h: dense arithmetic with no checks. The caller has proved from bounds that
// the result of every row that is not null fits `out`; other rows get any number, and never trap.
#pragma once
#include "vector/vector.h"

typedef enum Operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, DIVIDE_ROUNDED, MODULUS, NEGATE } Operation;

// I32 or I64 values. A constant has none, and is bounds.min.
typedef struct Operand {
    void *values;
    Layout layout;
    Bounds bounds;
} Operand;

// in * factor + offset, which is every sum, difference and product with a constant. `in` is not constant.
void dense_linear(Operand in, int64_t factor, int64_t offset, Operand out, size_t count);
// Products in 128 bits. They are at most 2^126, and so within 38 digits.
void dense_multiply_wide(Operand left, Operand right, int128 *out, size_t count);
// ADD, SUBTRACT or MULTIPLY; neither operand is constant.
void dense_combine(Operation operation, Operand left, Operand right, Operand out, size_t count);
// DIVIDE, DIVIDE_ROUNDED or MODULUS. False if a row that is not null divides by zero.
bool dense_divide(Operation operation, Operand left, Operand right, const uint8_t *nulls, Operand out,
                  size_t count);
// ADD, SUBTRACT, MULTIPLY or DIVIDE of reals or doubles. Two constants come with one row.
void dense_floats(Operation operation, const Vector *left, const Vector *right, Vector *out);
