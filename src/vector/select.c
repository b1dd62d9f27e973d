// vector/select.c: selections.
#include "vector/select.h"

#include "base/cpu.h"

// Written once, before main(). For each byte: the positions of its set bits; and for each of its bits, how
// many are set before it, or 8 if it is clear.
static EightWords set_bits[256], bit_ranks[256];

__attribute__((constructor)) static void list_set_bits(void) {
    for (uint32_t mask = 0; mask < 256; mask++) {
        for (uint32_t bit = 0, count = 0; bit < 8; bit++) {
            bit_ranks[mask][bit] = mask >> bit & 1 ? count : 8;
            if (mask >> bit & 1)
                set_bits[mask][count++] = bit;
        }
    }
}

// A bit for each of eight flags.
static ALWAYS_INLINE uint32_t mask_of(const uint8_t *flags) {
    uint64_t word;
    memcpy(&word, flags, 8);
    return (uint32_t)(word * 0x0102040810204080ull >> 56);
}

// Eight rows a step and no branch, so the speed does not depend on how many pass.
KERNEL static uint32_t compress(uint32_t *out, const uint8_t *flags, uint32_t count, bool wanted) {
    uint32_t kept = 0, row = 0, flip = wanted ? 0 : 0xFF;
    EightWords first = {0};
    for (; row + 8 <= count; row += 8, first += 8) {
        uint32_t mask = mask_of(flags + row) ^ flip;
        EightWords rows = set_bits[mask] + first;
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

KERNEL uint8_t *numbers_equal(Arena *arena, const uint32_t *numbers, size_t count, uint32_t wanted) {
    uint8_t *restrict flags = arena_alloc_raw(arena, count);
    for (size_t i = 0; i < count; i++)
        flags[i] = numbers[i] == wanted;
    return flags;
}

KERNEL uint32_t *numbers_spread(Arena *arena, const uint32_t *numbers, const uint8_t *nulls, uint32_t count,
                                uint32_t fill) {
    uint32_t *out = ARENA_RAW(arena, uint32_t, count), next = 0, row = 0;
    for (; row + 8 <= count; row += 8) {
        uint32_t mask = mask_of(nulls + row) ^ 0xFF;
        EightWords ranks = bit_ranks[mask], is_null = (EightWords)(ranks == 8), spread = ranks + next;
        if (numbers) {
            memcpy(&spread, numbers + next, sizeof spread);
            spread = SHUFFLE(spread, ranks);
        }
        spread = (spread & ~is_null) | (fill & is_null);
        memcpy(out + row, &spread, sizeof spread);
        next += (uint32_t)__builtin_popcount(mask);
    }
    for (; row < count; next += !nulls[row++])
        out[row] = nulls[row] ? fill : numbers ? numbers[next] : next;
    return out;
}

Rows *rows_by_number(Arena *arena, const uint32_t *numbers, uint32_t count, uint32_t limit) {
    enum { FEW = 8 }; // then counters in memory would wait for one another
    Rows *parts = ARENA_ARRAY(arena, Rows, limit);
    if (limit <= FEW) {
        for (uint32_t number = 0; number < limit; number++)
            parts[number] = rows_where(arena, numbers_equal(arena, numbers, count, number), count, true);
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
