// function/adapter.h: turns a function of single values into a ScalarLoop.
//
//   static bool lpad(Call *call, StrWriter *out, Text text, int64_t length, Text pad) { ... }
//   SCALAR_LOOP_3(lpad, text, text, i64, text)      defines lpad_loop; the result's form comes first
//
//   form   argument   result        for
//   flag   bool       bool *        boolean
//   i64    int64_t    int64_t *     any integer layout whose values fit
//   i128   int128     int128 *      any integer layout
//   f64    double     double *      real and double
//   text   Text       StrWriter *   varchar, char and varbinary
//
// A body never sees a null. It returns true, return_null(), or false with call->err filled. Its types are in
// call->function. A Text argument lasts as long as the result does.
#pragma once
#include "function/registry.h"
#include "type/decimal.h"

#include <inttypes.h>

#define fail_argument(call, ...) fail_with((call)->err, ERR_INVALID_FUNCTION_ARGUMENT, __VA_ARGS__)

static inline bool return_null(Call *call) {
    call->returned_null = true;
    return false;
}

// After a body gave false: makes the row null if it asked for that, or if try() suppresses its error.
MUST_USE bool absorb_error(Call *call, Vector *out, uint32_t row);

// A loop for an OWN_VALUES function whose result is its first argument, bit for bit.
ScalarLoop share_values_loop;

// A flat or constant argument.
typedef struct Reader {
    const void *values;
    uint32_t row_mask;
    Layout layout;
} Reader;

static ALWAYS_INLINE Reader reader_of(const Vector *vector) {
    return (Reader){vector->values, vector->encoding == VECTOR_CONSTANT ? 0 : UINT32_MAX, vector->layout};
}
static ALWAYS_INLINE bool read_flag(Reader in, uint32_t row) {
    return ((const uint8_t *)in.values)[row & in.row_mask];
}
static ALWAYS_INLINE int64_t read_i64(Reader in, uint32_t row) {
    return load_i64(in.layout, in.values, row & in.row_mask);
}
static ALWAYS_INLINE int128 read_i128(Reader in, uint32_t row) {
    return load_integer(in.layout, in.values, row & in.row_mask);
}
static ALWAYS_INLINE double read_f64(Reader in, uint32_t row) {
    return load_double(in.layout, in.values, row & in.row_mask);
}
static ALWAYS_INLINE Text read_text(Reader in, uint32_t row) {
    return str_text((const Str *)in.values + (row & in.row_mask));
}

// Builds one row's string after another in call->arena. The row's bytes so far are data[0 .. size).
typedef struct StrWriter {
    Call *call;
    char *data;
    size_t size, capacity;
    Text borrowed;
} StrWriter;

MUST_USE bool writer_grow(StrWriter *out, size_t size);

// Room for `size` more bytes, or NULL with the error filled. Write, then add to out->size what was written.
static ALWAYS_INLINE MUST_USE char *writer_reserve(StrWriter *out, size_t size) {
    TRY(LIKELY(size <= out->capacity - out->size) || writer_grow(out, size));
    return out->data + out->size;
}

static ALWAYS_INLINE MUST_USE bool writer_append(StrWriter *out, Text text) {
    char *room = writer_reserve(out, text.size);
    TRY(room);
    memcpy(room, text.data, text.size);
    out->size += text.size;
    return true;
}

// The whole result is `text`, with no copy: part of an argument, or bytes that outlive call->arena's page.
static ALWAYS_INLINE bool writer_borrow(StrWriter *out, Text text) {
    out->borrowed = text;
    return true;
}

// For each form: its result's C type, the result before the first row and before each, and storing it.
typedef bool Result_flag;
typedef int64_t Result_i64;
typedef int128 Result_i128;
typedef double Result_f64;
typedef StrWriter Result_text;

static ALWAYS_INLINE StrWriter writer_new(Call *call) {
    return (StrWriter){.call = call, .data = arena_alloc_raw(call->arena, 64), .capacity = 64};
}
static ALWAYS_INLINE void writer_begin_row(StrWriter *out) {
    out->size = 0;
    out->borrowed.data = NULL;
}
#define RESULT_NEW(R, call) _Generic((Result_##R){0}, StrWriter : writer_new(call), default : 0)
#define RESULT_BEGIN_ROW(result) \
    _Generic(result, StrWriter * : writer_begin_row, default : scalar_begin_row)(result)
static ALWAYS_INLINE void scalar_begin_row(void *result UNUSED) {}

static ALWAYS_INLINE void write_flag(Vector *out, uint32_t row, const bool *value) {
    ((uint8_t *)out->values)[row] = *value;
}
static ALWAYS_INLINE void write_i64(Vector *out, uint32_t row, const int64_t *value) {
    store_integer(out->layout, out->values, row, *value);
}
static ALWAYS_INLINE void write_i128(Vector *out, uint32_t row, const int128 *value) {
    store_integer(out->layout, out->values, row, *value);
}
static ALWAYS_INLINE void write_f64(Vector *out, uint32_t row, const double *value) {
    if (out->layout == LAYOUT_F32)
        ((float *)out->values)[row] = (float)*value;
    else
        ((double *)out->values)[row] = *value;
}
static ALWAYS_INLINE void write_text(Vector *out, uint32_t row, StrWriter *writer) {
    Str *slot = (Str *)out->values + row;
    if (writer->borrowed.data) {
        *slot = str_borrow(writer->borrowed);
        return;
    }
    *slot = str_borrow_padded(writer->data, (uint32_t)writer->size);
    if (writer->size > STR_INLINE_BYTES) {
        writer->data += writer->size;
        writer->capacity -= writer->size;
    }
}

// The general form. The trailing arguments are the body's, and may use `args`, `in` and `row`: a variadic
// function is SCALAR_LOOP(concat, text, 0, args, row), and reads with read_text(reader_of(args[i]), row).
#define SCALAR_LOOP(body, R, arity, ...)                                                 \
    static bool body##_loop(Call *call, const Vector *const *args UNUSED, Vector *out) { \
        Reader in[(arity) + 1] UNUSED;                                                   \
        for (int i = 0; i < (arity); i++)                                                \
            in[i] = reader_of(args[i]);                                                  \
        Result_##R result = RESULT_NEW(R, call);                                         \
        const uint8_t *nulls = out->nulls;                                               \
        for (uint32_t row = 0, count = out->count; row < count; row++) {                 \
            if (nulls && nulls[row])                                                     \
                continue;                                                                \
            RESULT_BEGIN_ROW(&result);                                                   \
            if (LIKELY(body(call, &result, ##__VA_ARGS__)))                              \
                write_##R(out, row, &result);                                            \
            else                                                                         \
                TRY(absorb_error(call, out, row));                                       \
        }                                                                                \
        return true;                                                                     \
    }

#define READ(form, i) read_##form(in[i], row)
#define SCALAR_LOOP_0(body, R) SCALAR_LOOP(body, R, 0)
#define SCALAR_LOOP_1(body, R, A) SCALAR_LOOP(body, R, 1, READ(A, 0))
#define SCALAR_LOOP_2(body, R, A, B) SCALAR_LOOP(body, R, 2, READ(A, 0), READ(B, 1))
#define SCALAR_LOOP_3(body, R, A, B, C) SCALAR_LOOP(body, R, 3, READ(A, 0), READ(B, 1), READ(C, 2))
#define SCALAR_LOOP_4(body, R, A, B, C, D) \
    SCALAR_LOOP(body, R, 4, READ(A, 0), READ(B, 1), READ(C, 2), READ(D, 3))

// Defines name##_loop from a C function of one double that cannot fail.
#define FLOAT_LOOP(name, function)                                    \
    static bool name(Call *call UNUSED, double *out, double number) { \
        *out = function(number);                                      \
        return true;                                                  \
    }                                                                 \
    SCALAR_LOOP_1(name, f64, f64)
