// function/collections/writing.c: the packed form of type/nested.h, made by copying slots.
#include "function/collections/writing.h"

// Where the parts of an array that is being written go.
typedef struct Room {
    char *slots, *strings;
    uint8_t *nulls; // NULL if none is
} Room;

// Appends the header, and for strings the first slot, and leaves room for the rest.
static ALWAYS_INLINE bool begin_array(StrWriter *out, const Type *element, size_t count, bool has_nulls,
                                      size_t string_bytes, Room *room) {
    size_t fixed_bytes = array_fixed_bytes(element, count, has_nulls);
    char *bytes = writer_reserve(out, fixed_bytes + string_bytes + SHORT_COPY_BYTES);
    TRY(bytes);
    out->size += fixed_bytes + string_bytes;
    char *slots = store_size(bytes, count << 1 | has_nulls), *strings = bytes + fixed_bytes;
    *room = (Room){element->layout == LAYOUT_STR ? store_size(slots, 0) : slots, strings,
                   has_nulls ? (uint8_t *)strings - count : NULL};
    return true;
}

static ALWAYS_INLINE uint32_t string_start(const ArrayView *array, size_t index) {
    return load_size(array->slots + index * sizeof(uint32_t));
}

static ALWAYS_INLINE size_t string_bytes_of(const ArrayView *array) {
    return array->type->layout == LAYOUT_STR && array->count
               ? string_start(array, array->count) - string_start(array, 0)
               : 0;
}

bool write_joined(StrWriter *out, const ArrayView *arrays, size_t count) {
    const Type *element = arrays[0].type;
    size_t total = 0, string_bytes = 0, width = array_slot_bytes(element);
    bool has_nulls = false;
    for (const ArrayView *array = arrays; array < arrays + count; array++) {
        total += array->count;
        string_bytes += string_bytes_of(array);
        has_nulls |= array->nulls && memchr(array->nulls, 1, array->count);
    }
    Room room;
    TRY(begin_array(out, element, total, has_nulls, string_bytes, &room));
    uint32_t written = 0;
    for (const ArrayView *array = arrays; array < arrays + count; array++) {
        if (element->layout != LAYOUT_STR) {
            room.slots = mempcpy(room.slots, array->slots, array->count * width);
        } else if (array->count) {
            uint32_t first = string_start(array, 0);
            for (size_t i = 1; i <= array->count; i++)
                room.slots = store_size(room.slots, string_start(array, i) - first + written);
            memcpy(room.strings + written, array->strings + first, string_bytes_of(array));
            written += (uint32_t)string_bytes_of(array);
        }
        if (has_nulls)
            room.nulls = (uint8_t *)(array->nulls ? memcpy(room.nulls, array->nulls, array->count)
                                                  : memset(room.nulls, 0, array->count)) +
                         array->count;
    }
    return true;
}

static ALWAYS_INLINE void copy_slots(size_t width, char *restrict out, const char *slots,
                                     const uint32_t *positions, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, slots + positions[i] * width, width);
}

bool write_chosen(StrWriter *out, const ArrayView *array, const uint32_t *positions, uint32_t count) {
    bool has_strings = array->type->layout == LAYOUT_STR, has_nulls = false;
    size_t string_bytes = 0;
    for (uint32_t i = 0; has_strings && i < count; i++)
        string_bytes += array_text(array, positions[i]).size;
    for (uint32_t i = 0; array->nulls && i < count; i++)
        has_nulls |= array->nulls[positions[i]];
    Room room;
    TRY(begin_array(out, array->type, count, has_nulls, string_bytes, &room));
    for (uint32_t i = 0; has_nulls && i < count; i++)
        room.nulls[i] = array->nulls[positions[i]];
    if (!has_strings) {
        FOR_SIZE(layout_size(array->type->layout), copy_slots, room.slots, array->slots, positions, count);
        return true;
    }
    char *end = room.strings;
    for (uint32_t i = 0; i < count; i++) {
        end = copy_element(end, array_text(array, positions[i]));
        room.slots = store_size(room.slots, (size_t)(end - room.strings));
    }
    return true;
}

static bool begin_keys(StrWriter *out) { return writer_append(out, (Text){"\0\0\0", sizeof(uint32_t)}); }

static bool finish_keys(StrWriter *out) {
    store_size(out->data, out->size - sizeof(uint32_t));
    return true;
}

bool write_map_of(StrWriter *out, const ArrayView *keys, const ArrayView *values) {
    return begin_keys(out) && write_joined(out, keys, 1) && finish_keys(out) && write_joined(out, values, 1);
}

bool write_chosen_entries(StrWriter *out, const MapView *map, const uint32_t *positions, uint32_t count) {
    return begin_keys(out) && write_chosen(out, &map->keys, positions, count) && finish_keys(out) &&
           write_chosen(out, &map->values, positions, count);
}

bool write_outer(StrWriter *out, const Type *inner, uint32_t count) {
    return begin_array(out, inner, count, false, 0, &(Room){0});
}
