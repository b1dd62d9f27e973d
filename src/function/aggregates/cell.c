// function/aggregates/cell.c: keeping single values, and handing them back.
#include "function/aggregates/cell.h"

#include "function/collections/ordering.h"
#include "function/integer_writer.h"
#include "type/value_key.h"

bool value_lead(Wanted wanted, const Type *type, Value a, Value b, int *lead, Error *err) {
    TRY(order_strictly(&(Call){.err = err}, type, a, b, wanted == GREATEST, lead));
    *lead *= wanted;
    return true;
}

bool kept_own_string(Accumulator *accumulator, Kept *kept) {
    uint32_t size = kept->cell.string.size;
    if (size > kept->capacity) {
        uint32_t capacity = MAX(size, 2 * kept->capacity);
        char *buffer = arena_try_alloc(accumulator->heap, capacity, accumulator->err);
        TRY(buffer);
        kept->buffer = buffer;
        kept->capacity = capacity;
    }
    kept->cell.string.pointer = memmove(kept->buffer, kept->cell.string.pointer, size);
    return true;
}

static ALWAYS_INLINE const Kept *kept_at(const Kept *first, size_t stride_bytes, uint32_t index) {
    return (const Kept *)((const char *)first + index * stride_bytes);
}

Vector *kept_extract(Accumulator *accumulator, const Type *type, const Kept *first, size_t stride_bytes,
                     uint32_t count) {
    Arena *scratch = accumulator->scratch;
    if (layout_is_integer(type->layout) && type->layout != LAYOUT_I8) {
        IntegerWriter writer = integers_new(scratch, type, count);
        for (uint32_t i = 0; i < count; i++) {
            const Kept *kept = kept_at(first, stride_bytes, i);
            if (kept->has_value)
                integers_put(&writer, i, kept->cell.integer);
            else
                integers_put_null(&writer, i);
        }
        return integers_end(&writer);
    }
    Vector *out = vector_new(scratch, type, type->layout, count);
    for (uint32_t i = 0; i < count; i++) {
        const Kept *kept = kept_at(first, stride_bytes, i);
        if (kept->has_value && type->layout == LAYOUT_STR)
            ((Str *)out->values)[i] = kept->cell.string;
        else
            vector_set(scratch, out, i, kept_value(type, kept));
    }
    TRY(type->layout != LAYOUT_STR || strings_retain(scratch, out->values, count, accumulator->err));
    return out;
}

const Vector *vector_key_form(Arena *arena, const Vector *flat, Error *err) {
    if (!type_has_key_form(flat->type))
        return flat;
    Vector *keys = vector_new(arena, &type_varbinary, LAYOUT_STR, flat->count);
    TextBuffer bytes = {.arena = arena};
    for (uint32_t row = 0; row < flat->count; row++) {
        bytes.size = 0;
        Value value = vector_get(flat, row);
        TRY(value_check_key_room(arena, flat->type, value, err));
        value_append_key(&bytes, flat->type, value);
        char *copy = arena_try_alloc(arena, bytes.size, err);
        TRY(copy);
        ((Str *)keys->values)[row] = str_borrow((Text){memcpy(copy, bytes.data, bytes.size), bytes.size});
    }
    keys->nulls = flat->nulls;
    return keys;
}
