// connector/hive/wire.h: values of Thrift's binary protocol, as trees.
// A tree keeps the fields that nobody here knows, so an object can be fetched, changed and sent back whole.
// Readers take NULL, or a value of another type, as one that is absent.
#pragma once
#include "base/text.h"

typedef enum WireType {
    WIRE_STOP = 0,
    WIRE_BOOL = 2,
    WIRE_BYTE = 3,
    WIRE_DOUBLE = 4,
    WIRE_I16 = 6,
    WIRE_I32 = 8,
    WIRE_I64 = 10,
    WIRE_STRING = 11,
    WIRE_STRUCT = 12,
    WIRE_MAP = 13,
    WIRE_SET = 14,
    WIRE_LIST = 15,
} WireType;

typedef struct Wire Wire;
typedef LIST(Wire *) Wires;

struct Wire {
    uint8_t type, part_types[2]; // a list's is there twice
    int16_t id;                  // in the struct that holds it
    union {
        int64_t integer; // also the bits of a double
        Text text;       // terminated
        Wires parts;     // a map's keys and values alternate
    };
};

Wire *wire_number(Arena *arena, WireType type, int64_t value);
Wire *wire_string(Arena *arena, const char *string); // NULL gives NULL
Wire *wire_list(Arena *arena, WireType element, Wires items);
Wire *wire_strings(Arena *arena, NameList strings);
Wire *wire_map(Arena *arena); // of strings, empty
// The values get the ids from 1 on. One that is NULL is left out.
#define WIRE_STRUCT_OF(arena, ...) \
    wire_struct(arena, (Wire *[]){__VA_ARGS__}, sizeof((Wire *[]){__VA_ARGS__}) / sizeof(Wire *))
Wire *wire_struct(Arena *arena, Wire *const *values, size_t count);
// NULL removes the field, or the entry.
void wire_set(Arena *arena, Wire *object, int id, const Wire *value);
void wire_put(Arena *arena, Wire *map, const char *key, const char *value);

Wire *wire_field(const Wire *object, int id);
Wires wire_parts(const Wire *container); // of a list or a map
const char *wire_text(const Wire *value, const char *otherwise);
int64_t wire_integer(const Wire *value, int64_t otherwise);
double wire_double(const Wire *value, double otherwise);
const char *wire_lookup(const Wire *map, const char *key, const char *otherwise);
static inline const char *wire_text_at(const Wire *object, int id) {
    return wire_text(wire_field(object, id), "");
}
static inline Wires wire_parts_at(const Wire *object, int id) { return wire_parts(wire_field(object, id)); }
void wire_append_strings(const Wire *list, Arena *arena, NameList *out);

void wire_write(TextBuffer *out, const Wire *value);

typedef struct WireInput {
    bool (*read)(struct WireInput *input, void *out, size_t size_bytes, Error *err); // all of them
    Arena *arena;
    size_t room_bytes; // of memory, for what is still to be read
} WireInput;

MUST_USE Wire *wire_read(WireInput *input, WireType type, Error *err);
