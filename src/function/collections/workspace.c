// function/collections/workspace.c: a call's reusable blocks, and its index of a shared argument.
#include "function/collections/workspace.h"

#include "type/value_key.h"

void *workspace_block(Call *call, uint32_t which, size_t size_bytes) {
    Block **block = &workspace_of(call)->blocks[which];
    if (!*block)
        *block = arena_block(call->lasting);
    TRY(size_bytes < (*block)->size_bytes ||
        block_reserve(*block, arena_budget(call->lasting), size_bytes + size_bytes / 2 + 256, call->err));
    return (*block)->data;
}

uint32_t *workspace_positions(Call *call, uint32_t count) {
    uint32_t *positions = WORKSPACE_ARRAY(call, 0, uint32_t, count);
    for (uint32_t i = 0; positions && i < count; i++)
        positions[i] = i;
    return positions;
}

// A constant, or one value that a join has repeated: its rows then point at the same bytes.
static bool is_uniform(const Vector *vector) {
    const Str *strings = vector->values;
    for (uint32_t row = 1; vector->encoding == VECTOR_FLAT && row < vector->count; row++)
        TRY(strings[row].head == strings[0].head && strings[row].tail == strings[0].tail);
    return !vector_is_null(vector, 0);
}

static bool build_index(Call *call, SharedIndex *index, const Type *type, Text packed) {
    Arena *arena = index->arena ? index->arena : arena_child(call->lasting);
    arena_reset(arena);
    *index = (SharedIndex){.set = value_set_new(arena, type_field(type, 0)), .arena = arena};
    char *copy = arena_try_alloc(arena, packed.size, call->err);
    TRY(copy);
    packed.data = memcpy(copy, packed.data, packed.size);
    ArrayView array = parts_of(type, packed).view.keys;
    TRY(index->positions = arena_try_alloc(arena, array.count * sizeof(uint32_t), call->err));
    for (uint32_t i = 0, number; i < array.count; i++) {
        Value element = array_get(&array, i);
        index->positions[index->set.count] = i;
        TRY(value_set_add(&index->set, &element, &number, call->err));
        index->has_open_elements |= !element.is_null && value_is_indeterminate(array.type, element);
    }
    index->packed = packed;
    return true;
}

bool workspace_index(Call *call, const Vector *const *args, uint32_t number) {
    enum { FEW_ROWS = 16, FEW_ELEMENTS = 12 };
    const Vector *argument = args[number];
    SharedIndex *index = &workspace_of(call)->index;
    index->applies = false;
    if (argument->count < FEW_ROWS || !is_uniform(argument))
        return true;
    Text packed = str_text(argument->values);
    if (parts_of(argument->type, packed).view.keys.count <= FEW_ELEMENTS)
        return true;
    TRY((index->packed.size && text_equal(packed, index->packed)) ||
        build_index(call, index, argument->type, packed));
    index->argument = number;
    return index->applies = true;
}
