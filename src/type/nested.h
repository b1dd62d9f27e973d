// type/nested.h: arrays, maps and rows. Each value is packed into one string of bytes that points nowhere
// else, so whatever can join, keep, spill or send a string can do so with these.
//
//   array   | count << 1, has nulls | a slot for each | a byte for each, if it has nulls | strings' bytes |
//   map     | size of the keys' array | the keys' array | the values' array |
//   row     | for each field: a byte for null, and a slot | strings' bytes |
//
// A number's slot has the width of its type's layout. In an array, a string's slot is where it ends, after
// one more that holds zero; in a row, where it starts and its size. Sizes take 32 bits, and nothing is
// aligned. Invariant: a null's slot is zeroed or empty, so values that are the same have the same bytes,
// unless their type has a key form. A map keeps its entries in the order of their arrival; its keys differ
// and are not null.
#pragma once
#include "type/value.h"

enum { NESTED_MAX_BYTES = INT32_MAX };

// Borrows the packed bytes.
typedef struct ArrayView {
    const Type *type; // of the elements
    uint32_t count;
    const char *slots, *strings;
    const uint8_t *nulls; // NULL if none is
} ArrayView;

typedef struct MapView {
    ArrayView keys, values;
} MapView;

static ALWAYS_INLINE uint32_t load_size(const char *at) {
    uint32_t size;
    memcpy(&size, at, sizeof size);
    return size;
}
static ALWAYS_INLINE char *store_size(char *at, size_t size) {
    return mempcpy(at, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
}

static ALWAYS_INLINE size_t array_slot_bytes(const Type *element) {
    return element->layout == LAYOUT_STR ? sizeof(uint32_t) : layout_size(element->layout);
}
static inline uint32_t row_slot_bytes(const Type *field) {
    return 1 + (uint32_t)(field->layout == LAYOUT_STR ? 2 * sizeof(uint32_t) : layout_size(field->layout));
}
// Of all but the strings.
static ALWAYS_INLINE size_t array_fixed_bytes(const Type *element, size_t count, bool has_nulls) {
    return sizeof(uint32_t) + (count + (element->layout == LAYOUT_STR)) * array_slot_bytes(element) +
           (has_nulls ? count : 0);
}

// No bytes, which is what a null slot of a vector may hold, read as an empty array or map.
static ALWAYS_INLINE ArrayView array_view(const Type *element, Text packed) {
    uint32_t header = packed.size ? load_size(packed.data) : 0, count = header >> 1;
    const char *nulls = packed.data + (packed.size ? array_fixed_bytes(element, count, false) : 0);
    return (ArrayView){element, count, packed.data + (packed.size ? sizeof header : 0),
                       nulls + (header & 1 ? count : 0), header & 1 ? (const uint8_t *)nulls : NULL};
}

static ALWAYS_INLINE MapView map_view(const Type *map, Text packed) {
    size_t header = packed.size ? sizeof(uint32_t) : 0, size = packed.size ? load_size(packed.data) : 0;
    return (MapView){
        array_view(type_field(map, 0), (Text){packed.data + header, size}),
        array_view(type_field(map, 1), (Text){packed.data + header + size, packed.size - header - size})};
}

static ALWAYS_INLINE ArrayView array_slice(ArrayView array, uint32_t first, uint32_t count) {
    return (ArrayView){array.type, count, array.slots + first * array_slot_bytes(array.type), array.strings,
                       array.nulls ? array.nulls + first : NULL};
}

// Leaves `is_null` alone. See vector/flat.h on why loops pass values by pointer.
static ALWAYS_INLINE void slot_read(Layout layout, const char *slot, Value *out) {
    int32_t i32;
    int64_t i64;
    float f32;
    switch (layout) {
    case LAYOUT_I8: out->integer = (uint8_t)*slot; break;
    case LAYOUT_I32: out->integer = *(int32_t *)memcpy(&i32, slot, sizeof i32); break;
    case LAYOUT_I64: out->integer = *(int64_t *)memcpy(&i64, slot, sizeof i64); break;
    case LAYOUT_F32: out->number = *(float *)memcpy(&f32, slot, sizeof f32); break;
    case LAYOUT_F64: memcpy(&out->number, slot, sizeof out->number); break;
    default: memcpy(&out->integer, slot, sizeof out->integer); break;
    }
}

static ALWAYS_INLINE Value slot_load(Layout layout, const char *slot) {
    Value value = {0};
    slot_read(layout, slot, &value);
    return value;
}

static ALWAYS_INLINE bool array_is_null(const ArrayView *array, uint32_t index) {
    return array->nulls && array->nulls[index];
}

static ALWAYS_INLINE Text array_text(const ArrayView *array, uint32_t index) {
    const char *slot = array->slots + index * sizeof(uint32_t);
    uint32_t start = load_size(slot);
    return (Text){array->strings + start, load_size(slot + sizeof start) - start};
}

// From zero. Text is borrowed, here and in row_get(). Gives `out`.
static ALWAYS_INLINE Value *array_read(const ArrayView *array, uint32_t index, Value *out) {
    Layout layout = array->type->layout;
    out->is_null = array_is_null(array, index);
    if (out->is_null)
        out->integer = 0;
    else if (layout == LAYOUT_STR)
        out->text = array_text(array, index);
    else
        slot_read(layout, array->slots + index * layout_size(layout), out);
    return out;
}

static ALWAYS_INLINE Value array_get(const ArrayView *array, uint32_t index) {
    Value value = {0};
    array_read(array, index, &value);
    return value;
}

static ALWAYS_INLINE Value row_get(const Type *row, Text packed, uint32_t index) {
    const TypeField *field = &row->fields.items[index];
    const char *slot = packed.data + field->offset;
    if (*slot++)
        return (Value){.is_null = true};
    if (field->type->layout != LAYOUT_STR)
        return slot_load(field->type->layout, slot);
    return (Value){.text = {packed.data + load_size(slot), load_size(slot + sizeof(uint32_t))}};
}

// Room for a packed value; fails past NESTED_MAX_BYTES.
MUST_USE char *nested_reserve(Arena *arena, size_t size_bytes, Error *err);
// Each takes the type of the whole, and copies the values.
MUST_USE bool pack_array(Arena *arena, const Type *type, const Value *elements, size_t count, Text *out,
                         Error *err);
MUST_USE bool pack_map(Arena *arena, const Type *type, const Value *keys, const Value *values, size_t count,
                       Text *out, Error *err);
MUST_USE bool pack_row(Arena *arena, const Type *type, const Value *fields, Text *out, Error *err);

// For bytes from another node: whether all their sizes and places lie within them, at every depth.
bool nested_is_well_formed(const Type *type, Text packed);

// The parts of any nested value: an array's elements, a row's fields, or a map's keys and then its values.
typedef struct Parts {
    const Type *type;
    Text packed;
    MapView view; // an array has only `keys`
    uint32_t count;
} Parts;

Parts parts_of(const Type *type, Text packed);
const Type *parts_type(const Parts *parts, uint32_t index);
Value parts_get(const Parts *parts, uint32_t index);
