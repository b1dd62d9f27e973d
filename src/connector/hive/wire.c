// connector/hive/wire.c: building, searching, writing and reading Thrift's values.
#include "connector/hive/wire.h"

enum { MOST_DEPTH = 32, MOST_STRING_BYTES = 64 << 20 };

static Wire *wire_new(Arena *arena, Wire value) { return arena_copy(arena, &value, sizeof value); }

Wire *wire_number(Arena *arena, WireType type, int64_t value) {
    return wire_new(arena, (Wire){.type = type, .integer = value});
}

Wire *wire_string(Arena *arena, const char *string) {
    return string ? wire_new(arena, (Wire){.type = WIRE_STRING, .text = text_of(string)}) : NULL;
}

Wire *wire_list(Arena *arena, WireType element, Wires items) {
    return wire_new(arena, (Wire){.type = WIRE_LIST, .part_types = {element, element}, .parts = items});
}

Wire *wire_strings(Arena *arena, NameList strings) {
    Wires items = {0};
    FOR_EACH (string, strings)
        LIST_PUSH(arena, &items, wire_string(arena, string));
    return wire_list(arena, WIRE_STRING, items);
}

Wire *wire_map(Arena *arena) {
    return wire_new(arena, (Wire){.type = WIRE_MAP, .part_types = {WIRE_STRING, WIRE_STRING}, .parts = {0}});
}

Wire *wire_struct(Arena *arena, Wire *const *values, size_t count) {
    Wire *object = wire_new(arena, (Wire){.type = WIRE_STRUCT, .parts = {0}});
    for (size_t i = 0; i < count; i++)
        wire_set(arena, object, (int)i + 1, values[i]);
    return object;
}

static void remove_parts(Wires *parts, uint32_t first, uint32_t count) {
    parts->count -= count;
    memmove(parts->items + first, parts->items + first + count, (parts->count - first) * sizeof(Wire *));
}

void wire_set(Arena *arena, Wire *object, int id, const Wire *value) {
    for (uint32_t i = object->parts.count; i-- > 0;)
        if (object->parts.items[i]->id == id)
            remove_parts(&object->parts, i, 1);
    if (value) {
        Wire *field = wire_new(arena, *value);
        field->id = (int16_t)id;
        LIST_PUSH(arena, &object->parts, field);
    }
}

// Where the key is among the parts, or else their count.
static uint32_t find_key(Wires parts, const char *key) {
    for (uint32_t i = 0; i + 1 < parts.count; i += 2)
        if (strcmp(wire_text(parts.items[i], ""), key) == 0)
            return i;
    return parts.count;
}

void wire_put(Arena *arena, Wire *map, const char *key, const char *value) {
    uint32_t place = find_key(map->parts, key);
    if (place < map->parts.count)
        remove_parts(&map->parts, place, 2);
    if (value) {
        LIST_PUSH(arena, &map->parts, wire_string(arena, key));
        LIST_PUSH(arena, &map->parts, wire_string(arena, value));
    }
}

Wire *wire_field(const Wire *object, int id) {
    if (object && object->type == WIRE_STRUCT)
        FOR_EACH (field, object->parts)
            if (field->id == id)
                return field;
    return NULL;
}

Wires wire_parts(const Wire *container) {
    return container && container->type >= WIRE_MAP ? container->parts : (Wires){0};
}

const char *wire_text(const Wire *value, const char *otherwise) {
    return value && value->type == WIRE_STRING ? value->text.data : otherwise;
}

int64_t wire_integer(const Wire *value, int64_t otherwise) {
    return value && value->type < WIRE_STRING && value->type != WIRE_DOUBLE ? value->integer : otherwise;
}

double wire_double(const Wire *value, double otherwise) {
    if (value && value->type == WIRE_DOUBLE)
        memcpy(&otherwise, &value->integer, sizeof otherwise);
    return otherwise;
}

const char *wire_lookup(const Wire *map, const char *key, const char *otherwise) {
    Wires parts = wire_parts(map);
    uint32_t place = find_key(parts, key);
    return place < parts.count ? wire_text(parts.items[place + 1], otherwise) : otherwise;
}

void wire_append_strings(const Wire *list, Arena *arena, NameList *out) {
    FOR_EACH (item, wire_parts(list))
        LIST_PUSH(arena, out, wire_text(item, ""));
}

// Zero for what is no number.
static size_t number_size(uint8_t type) {
    static const uint8_t sizes[] = {
        [WIRE_BOOL] = 1, [WIRE_BYTE] = 1, [WIRE_DOUBLE] = 8, [WIRE_I16] = 2, [WIRE_I32] = 4, [WIRE_I64] = 8};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

static void write_number(TextBuffer *out, uint64_t value, size_t size) {
    uint64_t swapped = __builtin_bswap64(value);
    buffer_append(out, (Text){(const char *)&swapped + sizeof swapped - size, size});
}

void wire_write(TextBuffer *out, const Wire *value) {
    if (number_size(value->type)) {
        write_number(out, (uint64_t)value->integer, number_size(value->type));
    } else if (value->type == WIRE_STRING) {
        write_number(out, value->text.size, 4);
        buffer_append(out, value->text);
    } else if (value->type == WIRE_STRUCT) {
        FOR_EACH (field, value->parts) {
            write_number(out, field->type, 1);
            write_number(out, (uint64_t)field->id, 2);
            wire_write(out, field);
        }
        write_number(out, WIRE_STOP, 1);
    } else {
        uint32_t width = value->type == WIRE_MAP ? 2 : 1;
        buffer_append(out, (Text){(const char *)value->part_types, width});
        write_number(out, value->parts.count / width, 4);
        FOR_EACH (part, value->parts)
            wire_write(out, part);
    }
}

static bool read_number(WireInput *in, size_t size, int64_t *out, Error *err) {
    uint64_t bytes = 0;
    TRY(in->read(in, &bytes, size, err));
    *out = (int64_t)__builtin_bswap64(bytes) >> (64 - 8 * size);
    return true;
}

static bool fail_malformed(Error *err) {
    return fail_with(err, ERR_SERIALIZATION_ERROR, "its answer is malformed");
}

static bool take_room(WireInput *in, size_t size_bytes, Error *err) {
    TRY(size_bytes <= in->room_bytes || fail_with(err, ERR_SERIALIZATION_ERROR, "its answer is too large"));
    in->room_bytes -= size_bytes;
    return budget_check(arena_budget(in->arena), err);
}

static bool read_string(WireInput *in, Text *out, Error *err) {
    int64_t size;
    TRY(read_number(in, 4, &size, err) && ((size >= 0 && size <= MOST_STRING_BYTES) || fail_malformed(err)));
    TRY(take_room(in, (size_t)size, err));
    char *data = arena_try_alloc(in->arena, (size_t)size + 1, err);
    TRY(data);
    data[size] = '\0';
    *out = (Text){data, (size_t)size};
    return in->read(in, data, (size_t)size, err);
}

static Wire *read_value(WireInput *in, uint8_t type, uint32_t depth, Error *err);

static bool read_fields(WireInput *in, Wire *object, uint32_t depth, Error *err) {
    for (int64_t type, id;;) {
        TRY(read_number(in, 1, &type, err));
        if (type == WIRE_STOP)
            return true;
        TRY(read_number(in, 2, &id, err));
        Wire *field = read_value(in, (uint8_t)type, depth, err);
        TRY(field);
        field->id = (int16_t)id;
        LIST_PUSH(in->arena, &object->parts, field);
    }
}

// The count is not trusted: memory grows only with what arrives.
static bool read_parts(WireInput *in, Wire *container, uint32_t depth, Error *err) {
    uint32_t width = container->type == WIRE_MAP ? 2 : 1;
    int64_t count;
    TRY(in->read(in, container->part_types, width, err) && read_number(in, 4, &count, err) &&
        (count >= 0 || fail_malformed(err)));
    container->part_types[1] = container->part_types[width - 1];
    for (int64_t i = 0; i < count * width; i++) {
        Wire *part = read_value(in, container->part_types[i % 2], depth, err);
        TRY(part);
        LIST_PUSH(in->arena, &container->parts, part);
    }
    return true;
}

static Wire *read_value(WireInput *in, uint8_t type, uint32_t depth, Error *err) {
    bool is_known = number_size(type) || (type >= WIRE_STRING && type <= WIRE_LIST);
    TRY(((is_known && depth < MOST_DEPTH) || fail_malformed(err)) && take_room(in, 2 * sizeof(Wire), err));
    Wire *value = ARENA_NEW(in->arena, Wire);
    value->type = type;
    TRY(number_size(type)     ? read_number(in, number_size(type), &value->integer, err)
        : type == WIRE_STRING ? read_string(in, &value->text, err)
        : type == WIRE_STRUCT ? read_fields(in, value, depth + 1, err)
                              : read_parts(in, value, depth + 1, err));
    return value;
}

Wire *wire_read(WireInput *input, WireType type, Error *err) { return read_value(input, type, 0, err); }
