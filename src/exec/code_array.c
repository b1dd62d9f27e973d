// exec/code_array.c: loops without branches.
#include "exec/code_array.h"
#include "base/cpu.h"
#include "vector/select.h"

enum { CODES_CLEARED_PER_ROW = 64 };

bool code_array_pays(uint64_t size, uint64_t *credit, const Budget *budget) {
    TRY(size <= MIN(MOST_CODES, *credit * CODES_CLEARED_PER_ROW) &&
        budget_pressure(budget, size * sizeof(uint32_t)) < 0.5);
    *credit -= size / CODES_CLEARED_PER_ROW;
    return true;
}

KERNEL bool code_array_find(const uint32_t *array, uint32_t size, const uint32_t *codes, uint32_t count,
                            uint32_t *restrict numbers) {
    size_t done = 0;
    EightWords all, some;
    memcpy(&all, array, sizeof all);
    for (; size <= 8 && done + 8 <= count; done += 8) { // the array fits a register
        memcpy(&some, codes + done, sizeof some);
        some = SHUFFLE(all, some) - 1;
        memcpy(numbers + done, &some, sizeof some);
    }
#pragma GCC unroll 8
    for (size_t i = done; i < count; i++)
        numbers[i] = array[codes[i]] - 1;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, numbers[i]);
    return highest != UINT32_MAX;
}

Rows code_array_fill(uint32_t *array, const uint32_t *codes, uint32_t count, uint32_t next, uint32_t *numbers,
                     Arena *scratch) {
    uint32_t *rows = ARENA_RAW(scratch, uint32_t, count), missed = 0, added = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows[missed] = i;
        missed += numbers[i] == UINT32_MAX;
    }
    for (uint32_t i = 0; i < missed; i++) {
        uint32_t row = rows[i], known = array[codes[row]], is_new = !known;
        rows[added] = row;
        added += is_new;
        array[codes[row]] = known |= (next + added) & -is_new;
        numbers[row] = known - 1;
    }
    return (Rows){rows, added};
}
