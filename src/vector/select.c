// vector/select.c: selections.
#include "vector/select.h"

#include "base/cpu.h"

typedef uint32_t EightRows __attribute__((vector_size(32)));

static EightRows set_bits[256]; // the positions of each byte's set bits; written once, before main()

__attribute__((constructor)) static void list_set_bits(void) {
    for (uint32_t mask = 0; mask < 256; mask++)
        for (uint32_t bit = 0, count = 0; bit < 8; bit++)
            if (mask >> bit & 1)
                set_bits[mask][count++] = bit;
}

// Eight rows a step and no branch, so the speed does not depend on how many pass.
KERNEL static uint32_t compress(uint32_t *out, const uint8_t *flags, uint32_t count, bool wanted) {
    uint32_t kept = 0, row = 0, flip = wanted ? 0 : 0xFF;
    EightRows first = {0};
    for (; row + 8 <= count; row += 8, first += 8) {
        uint64_t word;
        memcpy(&word, flags + row, 8);
        uint32_t mask = (uint32_t)(word * 0x0102040810204080ull >> 56) ^ flip;
        EightRows rows = set_bits[mask] + first;
        memcpy(out + kept, &rows, sizeof rows);
        kept += (uint32_t)__builtin_popcount(mask);
    }
    for (; row < count; row++) {
        out[kept] = row;
        kept += flags[row] == wanted;
    }
    return kept;
}

Rows rows_where(Arena *arena, const uint8_t *flags, uint32_t count, bool wanted) {
    if (!memchr(flags, !wanted, count))
        return rows_all(count);
    uint32_t *index = ARENA_RAW(arena, uint32_t, count);
    return (Rows){index, memchr(flags, wanted, count) ? compress(index, flags, count, wanted) : 0};
}

KERNEL static void flags_of(uint8_t *restrict out, const uint8_t *values, const uint8_t *nulls, size_t count,
                            uint8_t flip) {
    if (nulls)
        for (size_t i = 0; i < count; i++)
            out[i] = (values[i] ^ flip) & (nulls[i] ^ 1);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = values[i] ^ flip;
}

const uint8_t *vector_flags(Arena *arena, const Vector *booleans, bool wanted) {
    booleans = vector_flatten(arena, booleans);
    if (wanted && !booleans->nulls)
        return booleans->values;
    uint8_t *flags = arena_alloc_raw(arena, booleans->count);
    flags_of(flags, booleans->values, booleans->nulls, booleans->count, !wanted);
    return flags;
}

Rows rows_compose(Arena *arena, Rows outer, Rows inner) {
    if (!outer.index || !inner.index)
        return (Rows){outer.index ? outer.index : inner.index, inner.count};
    uint32_t *restrict index = ARENA_RAW(arena, uint32_t, inner.count);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < inner.count; i++)
        index[i] = outer.index[inner.index[i]];
    return (Rows){index, inner.count};
}

KERNEL static void flag_equal(uint8_t *restrict flags, const uint32_t *numbers, size_t count,
                              uint32_t wanted) {
    for (size_t i = 0; i < count; i++)
        flags[i] = numbers[i] == wanted;
}

Rows *rows_by_number(Arena *arena, const uint32_t *numbers, uint32_t count, uint32_t limit) {
    enum { FEW = 8 }; // then counters in memory would wait for one another
    Rows *parts = ARENA_ARRAY(arena, Rows, limit);
    if (limit <= FEW) {
        uint8_t *flags = arena_alloc_raw(arena, count);
        for (uint32_t number = 0; number < limit; number++) {
            flag_equal(flags, numbers, count, number);
            parts[number] = rows_where(arena, flags, count, true);
        }
        return parts;
    }
    uint32_t *order = ARENA_RAW(arena, uint32_t, count), *ends = ARENA_RAW(arena, uint32_t, limit);
    for (uint32_t i = 0; i < count; i++)
        parts[numbers[i]].count++;
    for (uint32_t number = 0, first = 0; number < limit; first += parts[number++].count)
        parts[number].index = order + (ends[number] = first);
    for (uint32_t i = 0; i < count; i++)
        order[ends[numbers[i]]++] = i;
    return parts;
}

Vector *vector_of_flags(Arena *arena, const uint8_t *flags, uint8_t *nulls, uint32_t count) {
    Vector *vector = ARENA_RAW(arena, Vector, 1);
    *vector = (Vector){
        .type = &type_boolean, .layout = LAYOUT_I8, .count = count, .values = (void *)flags, .nulls = nulls};
    return vector;
}
