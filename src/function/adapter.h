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
//   text   Text       StrWriter *   any string layout: varchar, json, a packed row
//   array  ArrayView  ArrayWriter *
//   map    MapView    MapWriter *
//   value  Value      Value *       any type. It may be null: a result always, an argument under TAKES_NULLS
//   ref    Value *                  the same, for an argument of a quick function
//
// A body never sees a null. It returns true, return_null(), or false with call->err filled. Its types are in
// call->function. A Text argument lasts as long as the result does. The text of a Value that is returned
// lies in an argument or an arena.
//
// Cancellation is noticed between rows. A body whose time is not linear in its arguments and result looks for
// it too. It may then return anything, since function_call() checks again.
#pragma once
#include "base/cancel.h"
#include "base/cpu.h"
#include "base/masks.h"
#include "function/registry.h"
#include "type/decimal.h"
#include "type/nested.h"
#include "vector/flat.h"

#include <inttypes.h>

#define fail_argument(call, ...) fail_with((call)->err, ERR_INVALID_FUNCTION_ARGUMENT, __VA_ARGS__)

static inline bool return_null(Call *call) {
    call->returned_null = true;
    return false;
}

// For an error that try() suppresses. There, it spares each bad row the making of a message.
#define fail_row(call, ...) ((call)->null_on_error ? return_null(call) : fail_with((call)->err, __VA_ARGS__))

// After a body gave false: makes the row null if it asked for that, or if try() suppresses its error.
MUST_USE bool absorb_error(Call *call, Vector *out, uint32_t row);

// A loop for an OWN_VALUES function whose result is its first argument, bit for bit.
ScalarLoop share_values_loop;

// A flat or constant argument.
typedef struct Reader {
    const void *values;
    uint32_t row_mask;
    Layout layout;
    const Vector *vector;
} Reader;

static ALWAYS_INLINE Reader reader_of(const Vector *vector) {
    return (Reader){vector->values, vector->encoding == VECTOR_CONSTANT ? 0 : UINT32_MAX, vector->layout,
                    vector};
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
static ALWAYS_INLINE ArrayView read_array(Reader in, uint32_t row) {
    return array_view(type_field(in.vector->type, 0), read_text(in, row));
}
static ALWAYS_INLINE MapView read_map(Reader in, uint32_t row) {
    return map_view(in.vector->type, read_text(in, row));
}
static ALWAYS_INLINE Value read_value(Reader in, uint32_t row) { return vector_get(in.vector, row); }
#define read_ref(in, row) flat_load((in).vector, (row) & (in).row_mask, &(Value){0})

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

// The same for a text that can be read past its end, as an argument can.
static ALWAYS_INLINE MUST_USE bool writer_append_padded(StrWriter *out, Text text) {
    char *room = writer_reserve(out, text.size + MASK_RUN_BYTES);
    TRY(room);
    copy_padded(room, text);
    out->size += text.size;
    return true;
}

// The whole result is `text`, with no copy: part of an argument, or bytes that outlive call->arena's page.
static ALWAYS_INLINE bool writer_borrow(StrWriter *out, Text text) {
    out->borrowed = text;
    return true;
}

// Gathers the elements of one row's array, whose texts it borrows until the body returns.
typedef struct ArrayWriter {
    Call *call;
    Value *items;
    size_t count, capacity;
} ArrayWriter;

// The body sees to it that the keys differ and are not null.
typedef struct MapWriter {
    ArrayWriter keys, values;
} MapWriter;

// Makes room for `count` more items.
MUST_USE bool array_writer_grow(ArrayWriter *out, size_t count);

static ALWAYS_INLINE MUST_USE bool array_add(ArrayWriter *out, Value value) {
    TRY(LIKELY(out->count < out->capacity) || array_writer_grow(out, 1));
    out->items[out->count++] = value;
    return true;
}
static ALWAYS_INLINE MUST_USE bool map_add(MapWriter *out, Value key, Value value) {
    return array_add(&out->keys, key) && array_add(&out->values, value);
}

// For each form: its result's C type, the result before the first row and before each, and storing it.
typedef bool Result_flag;
typedef int64_t Result_i64;
typedef int128 Result_i128;
typedef double Result_f64;
typedef StrWriter Result_text;
typedef ArrayWriter Result_array;
typedef MapWriter Result_map;
typedef Value Result_value;

static ALWAYS_INLINE StrWriter writer_new(Call *call) {
    return (StrWriter){.call = call, .data = arena_alloc_raw(call->arena, 64), .capacity = 64};
}
static ALWAYS_INLINE void writer_begin_row(StrWriter *out) {
    out->size = 0;
    out->borrowed.data = NULL;
}
static ALWAYS_INLINE void array_begin_row(ArrayWriter *out) { out->count = 0; }
static ALWAYS_INLINE void map_begin_row(MapWriter *out) { out->keys.count = out->values.count = 0; }
static ALWAYS_INLINE void scalar_begin_row(void *result UNUSED) {}
// clang-format off
#define RESULT_NEW(R, caller) _Generic((Result_##R){0},                            \
    StrWriter: writer_new(caller), ArrayWriter: (ArrayWriter){.call = (caller)},   \
    MapWriter: (MapWriter){{.call = (caller)}, {.call = (caller)}}, default: (Result_##R){0})
#define RESULT_BEGIN_ROW(result) _Generic(result,                                  \
    StrWriter *: writer_begin_row, ArrayWriter *: array_begin_row,                 \
    MapWriter *: map_begin_row, default: scalar_begin_row)(result)
// clang-format on

static ALWAYS_INLINE bool write_flag(Call *call UNUSED, Vector *out, uint32_t row, const bool *value) {
    ((uint8_t *)out->values)[row] = *value;
    return true;
}
static ALWAYS_INLINE bool write_i64(Call *call UNUSED, Vector *out, uint32_t row, const int64_t *value) {
    store_integer(out->layout, out->values, row, *value);
    return true;
}
static ALWAYS_INLINE bool write_i128(Call *call UNUSED, Vector *out, uint32_t row, const int128 *value) {
    store_integer(out->layout, out->values, row, *value);
    return true;
}
static ALWAYS_INLINE bool write_f64(Call *call UNUSED, Vector *out, uint32_t row, const double *value) {
    if (out->layout == LAYOUT_F32)
        ((float *)out->values)[row] = (float)*value;
    else
        ((double *)out->values)[row] = *value;
    return true;
}
static ALWAYS_INLINE bool write_text(Call *call UNUSED, Vector *out, uint32_t row, StrWriter *writer) {
    Str *slot = (Str *)out->values + row;
    if (writer->borrowed.data) {
        *slot = str_borrow(writer->borrowed);
        return true;
    }
    *slot = str_borrow_padded(writer->data, (uint32_t)writer->size);
    if (writer->size > STR_INLINE_BYTES) {
        writer->data += writer->size;
        writer->capacity -= writer->size;
    }
    return true;
}
static ALWAYS_INLINE bool write_value(Call *call, Vector *out, uint32_t row, const Value *value) {
    if (out->layout == LAYOUT_STR && !value->is_null)
        ((Str *)out->values)[row] = str_borrow_padded(value->text.data, (uint32_t)value->text.size);
    else
        flat_store(call->arena, out, row, value);
    return true;
}
MUST_USE bool write_array(Call *call, Vector *out, uint32_t row, const ArrayWriter *writer);
MUST_USE bool write_map(Call *call, Vector *out, uint32_t row, const MapWriter *writer);

// The general form. The trailing arguments are the body's, and may use `args`, `in` and `row`: a variadic
// function is SCALAR_LOOP(concat, text, 0, args, row), and reads with read_text(reader_of(args[i]), row).
#define SCALAR_LOOP(body, R, arity, ...)                                                              \
    static bool body##_loop(Call *call, const Vector *const *args UNUSED, Vector *out) {              \
        Reader in[(arity) + 1] UNUSED;                                                                \
        for (int i = 0; i < (arity); i++)                                                             \
            in[i] = reader_of(args[i]);                                                               \
        Result_##R result = RESULT_NEW(R, call);                                                      \
        const uint8_t *nulls = out->nulls;                                                            \
        for (uint32_t row = 0, count = out->count; row < count && !cancel_is_set(); row++) {          \
            if (nulls && nulls[row])                                                                  \
                continue;                                                                             \
            RESULT_BEGIN_ROW(&result);                                                                \
            if (UNLIKELY(!body(call, &result, ##__VA_ARGS__) || !write_##R(call, out, row, &result))) \
                TRY(absorb_error(call, out, row));                                                    \
        }                                                                                             \
        return true;                                                                                  \
    }

#define READ(form, i) read_##form(in[i], row)
#define SCALAR_LOOP_0(body, R) SCALAR_LOOP(body, R, 0)
#define SCALAR_LOOP_1(body, R, A) SCALAR_LOOP(body, R, 1, READ(A, 0))
#define SCALAR_LOOP_2(body, R, A, B) SCALAR_LOOP(body, R, 2, READ(A, 0), READ(B, 1))
#define SCALAR_LOOP_3(body, R, A, B, C) SCALAR_LOOP(body, R, 3, READ(A, 0), READ(B, 1), READ(C, 2))
#define SCALAR_LOOP_4(body, R, A, B, C, D) \
    SCALAR_LOOP(body, R, 4, READ(A, 0), READ(B, 1), READ(C, 2), READ(D, 3))

// Defines name##_loop from a C function of one double that cannot fail. It runs on null rows too.
#define FLOAT_LOOP(name, function)                                                              \
    KERNEL static bool name##_loop(Call *call UNUSED, const Vector *const *args, Vector *out) { \
        const void *restrict in = args[0]->values;                                              \
        void *restrict results = out->values;                                                   \
        size_t count = out->count;                                                              \
        if (out->layout == LAYOUT_F32)                                                          \
            for (size_t i = 0; i < count; i++)                                                  \
                ((float *)results)[i] = (float)function(load_double(LAYOUT_F32, in, i));        \
        else                                                                                    \
            for (size_t i = 0; i < count; i++)                                                  \
                ((double *)results)[i] = function(load_double(LAYOUT_F64, in, i));              \
        return true;                                                                            \
    }
