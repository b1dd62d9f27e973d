// function/aggregates/elements.h: arrays and maps as the inputs and results of aggregates.
#pragma once
#include "function/aggregates/aggregates.h"
#include "vector/nested.h"
#include "vector/select.h"

// The elements of a flat vector of arrays, or one part of its maps, as rows. `owners` gives each one's row.
static inline MUST_USE const Vector *elements_of(Accumulator *accumulator, const Vector *nested,
                                                 uint32_t part, Rows *owners) {
    Arena *scratch = accumulator->scratch;
    Unpacked elements;
    TRY(arrays_unpack(scratch, type_field(nested->type, part), vector_views(scratch, nested, part, NULL),
                      nested->count, &elements, accumulator->err));
    if (owners)
        *owners = unpacked_owners(scratch, &elements, nested->count);
    return elements.values;
}

// Room for one group's values after another's. Start with zeros.
typedef struct ValueRoom {
    Value *items;
    size_t capacity;
} ValueRoom;

static inline MUST_USE Value *value_room(Accumulator *accumulator, ValueRoom *room, size_t count) {
    if (!room->items || count > room->capacity) {
        room->capacity = MAX(count, 2 * room->capacity);
        room->items = arena_try_alloc(accumulator->scratch, room->capacity * sizeof(Value), accumulator->err);
    }
    return room->items;
}
