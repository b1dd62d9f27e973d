// function/aggregates/cell.h: single values of any type inside an aggregate's state.
#pragma once
#include "function/aggregate.h"

#include <math.h>

// Values whose bits are equal are the same. A long string is borrowed.
typedef union __attribute__((packed, aligned(8))) Cell {
    int128 integer;
    double number;
    Str string;
} Cell;

// Of a row of a flat vector that is not null.
static ALWAYS_INLINE Cell cell_load(Layout layout, const void *values, uint32_t row) {
    Cell cell = {0};
    if (layout == LAYOUT_STR)
        cell.string = ((const Str *)values)[row];
    else if (layout_is_integer(layout))
        cell.integer = load_integer(layout, values, row);
    else
        cell.number = load_double(layout, values, row);
    return cell;
}

// Borrows from the cell.
static ALWAYS_INLINE Value cell_value(const Type *type, const Cell *cell) {
    return type->layout == LAYOUT_STR ? (Value){.text = str_text((const void *)cell)}
           : type_is_float(type)      ? (Value){.number = cell->number}
                                      : (Value){.integer = cell->integer};
}

typedef enum Wanted { LEAST = -1, FIRST = 0, GREATEST = 1 } Wanted;

MUST_USE bool value_lead(Wanted wanted, const Type *type, Value a, Value b, int *lead, Error *err);

// In Trino NaN loses to any number, for the least and the greatest alike.
static ALWAYS_INLINE int number_lead(Wanted wanted, double a, double b) {
    return UNLIKELY(isunordered(a, b)) ? !isnan(a) - !isnan(b) : wanted * ((a > b) - (a < b));
}

// `lead` is positive if `a` is nearer to what is wanted than `b`, and zero for a tie. Fails if it comes to a
// null inside a nested value.
static ALWAYS_INLINE MUST_USE bool cell_lead(Wanted wanted, const Type *type, const Cell *a, const Cell *b,
                                             int *lead, Error *err) {
    if (type->kind == TYPE_VARCHAR) {
        Str left = a->string, right = b->string;
        *lead = str_equal(&left, &right) ? 0 : wanted * str_compare(&left, &right);
    } else if (type_is_float(type)) {
        *lead = number_lead(wanted, a->number, b->number);
    } else if (type->layout != LAYOUT_STR && !type_is_zoned(type)) {
        *lead = wanted * ((a->integer > b->integer) - (a->integer < b->integer));
    } else {
        return value_lead(wanted, type, cell_value(type, a), cell_value(type, b), lead, err);
    }
    return true;
}

// The same for a row of a flat vector that is not null. The usual types are compared where they lie, since a
// cell that is put together in memory stalls the load that follows.
static ALWAYS_INLINE MUST_USE bool row_lead(Wanted wanted, const Vector *flat, uint32_t row,
                                            const Cell *other, int *lead, Error *err) {
    if (flat->type->kind == TYPE_VARCHAR) {
        const Str *own = (const Str *)flat->values + row, *kept = (const void *)other;
        *lead = own->head == kept->head && own->tail == kept->tail ? 0 : wanted * str_compare(own, kept);
    } else if (flat->layout == LAYOUT_F64) {
        *lead = number_lead(wanted, ((const double *)flat->values)[row], other->number);
    } else if (layout_is_integer(flat->layout) && !type_is_zoned(flat->type)) {
        int128 own = load_integer(flat->layout, flat->values, row);
        *lead = own == other->integer ? 0 : own > other->integer ? wanted : -wanted;
    } else {
        Cell own = cell_load(flat->layout, flat->values, row);
        return cell_lead(wanted, flat->type, &own, other, lead, err);
    }
    return true;
}

// A value that outlives its page, and may be replaced. A long string is in `buffer`, which is reused and at
// least doubles when it is replaced, so what the heap holds for it stays within a few times its longest
// string.
typedef struct Kept {
    Cell cell;
    char *buffer;
    uint32_t capacity;
    bool has_value;
} Kept;

MUST_USE bool kept_own_string(Accumulator *accumulator, Kept *kept);

static ALWAYS_INLINE MUST_USE bool kept_set(Accumulator *accumulator, Kept *kept, const Vector *flat,
                                            uint32_t row) {
    kept->has_value = !vector_is_null(flat, row);
    if (!kept->has_value)
        return true;
    if (flat->layout == LAYOUT_STR) {
        kept->cell.string = ((const Str *)flat->values)[row];
        return kept->cell.string.size <= STR_INLINE_BYTES || kept_own_string(accumulator, kept);
    }
    if (layout_is_integer(flat->layout))
        kept->cell.integer = load_integer(flat->layout, flat->values, row);
    else
        kept->cell.number = load_double(flat->layout, flat->values, row);
    return true;
}

static ALWAYS_INLINE Value kept_value(const Type *type, const Kept *kept) {
    return kept->has_value ? cell_value(type, &kept->cell) : (Value){.is_null = true};
}
// Copies of `count` values that lie `stride_bytes` apart.
MUST_USE Vector *kept_extract(Accumulator *accumulator, const Type *type, const Kept *first,
                              size_t stride_bytes, uint32_t count);

// A flat vector whose rows are equal, for hashing and matching, where those of `flat` are not distinct.
MUST_USE const Vector *vector_key_form(Arena *arena, const Vector *flat, Error *err);
