// function/sketches/hyperloglog.c: the sparse and dense forms, and the estimate.
// An entry is the first 32 bits of a hash. If its first 26 do not tell the rank, the last 6 hold that
// instead.
#include "function/sketches/hyperloglog.h"

#include "base/cpu.h"

#include <math.h>

enum { RANK_BITS = 6, RANK_MASK = (1 << RANK_BITS) - 1, FIRST_SLOT_BITS = 6, FEWEST_SPARSE = 64 };

static ALWAYS_INLINE uint32_t most_rank(const HyperLogLog *sketch) { return 65u - sketch->index_bits; }
static ALWAYS_INLINE size_t register_count(const HyperLogLog *sketch) {
    return (size_t)1 << sketch->index_bits;
}
static ALWAYS_INLINE uint32_t slot_count(const HyperLogLog *sketch) {
    return sketch->slot_bits ? 1u << sketch->slot_bits : HYPERLOGLOG_FEW;
}
static ALWAYS_INLINE const uint32_t *slots_of(const HyperLogLog *sketch) {
    return sketch->slot_bits ? sketch->slots : sketch->few;
}

static ALWAYS_INLINE bool holds_rank(const HyperLogLog *sketch, uint32_t entry) {
    return (entry >> RANK_BITS << RANK_BITS << sketch->index_bits) == 0;
}

static ALWAYS_INLINE void add_to_register(const HyperLogLog *sketch, uint32_t entry) {
    uint8_t *kept = &sketch->registers[entry >> (32 - sketch->index_bits)];
    uint8_t rank = holds_rank(sketch, entry) ? entry & RANK_MASK
                                             : hyperloglog_rank((uint64_t)entry << 32, sketch->index_bits);
    *kept = MAX(*kept, rank);
}

// Moves them to the front of the slots, which are then of no further use.
static const uint32_t *gather_entries(HyperLogLog *sketch) {
    uint32_t *slots = (uint32_t *)slots_of(sketch);
    for (uint32_t i = 0, count = 0, end = slot_count(sketch); i < end; i++)
        count += (slots[count] = slots[i]) != 0;
    return slots;
}

bool hyperloglog_make_dense(Accumulator *accumulator, HyperLogLog *sketch) {
    if (sketch->is_dense)
        return true;
    HyperLogLog dense = {.index_bits = sketch->index_bits, .is_dense = true};
    TRY(dense.registers = arena_try_alloc(accumulator->heap, register_count(sketch), accumulator->err));
    memset(dense.registers, 0, register_count(sketch));
    const uint32_t *entries = gather_entries(sketch);
    for (uint32_t i = 0, count = sketch->count; i < count; i++)
        add_to_register(&dense, entries[i]);
    *sketch = dense;
    return true;
}

// Where the entry is, or would go.
static ALWAYS_INLINE uint32_t *find_slot(HyperLogLog *sketch, uint32_t entry) {
    if (!sketch->slot_bits) {
        uint32_t at = MIN(sketch->count, HYPERLOGLOG_FEW - 1);
        for (uint32_t i = 0; i < HYPERLOGLOG_FEW; i++)
            at = sketch->few[i] == entry ? i : at;
        return &sketch->few[at];
    }
    uint32_t mask = slot_count(sketch) - 1, at = hyperloglog_home(entry);
    while (sketch->slots[at & mask] != entry && sketch->slots[at & mask])
        at++;
    return &sketch->slots[at & mask];
}

static bool grow(Accumulator *accumulator, HyperLogLog *sketch) {
    size_t most_entries = MAX(register_count(sketch) / 4, FEWEST_SPARSE);
    if (sketch->count >= most_entries)
        return hyperloglog_make_dense(accumulator, sketch);
    HyperLogLog larger = *sketch;
    larger.slot_bits =
        (uint8_t)MIN(sketch->slot_bits ? sketch->slot_bits + 2u : FIRST_SLOT_BITS, bit_width(most_entries));
    size_t size_bytes = slot_count(&larger) * sizeof(uint32_t);
    TRY(larger.slots = arena_try_alloc(accumulator->heap, size_bytes, accumulator->err));
    memset(larger.slots, 0, size_bytes);
    const uint32_t *entries = gather_entries(sketch);
    for (uint32_t i = 0, count = sketch->count; i < count; i++)
        *find_slot(&larger, entries[i]) = entries[i];
    *sketch = larger;
    return true;
}

static ALWAYS_INLINE bool add_entry(Accumulator *accumulator, HyperLogLog *sketch, uint32_t entry) {
    while (!sketch->is_dense) {
        uint32_t *slot = find_slot(sketch, entry);
        if (*slot == entry)
            return true;
        if (sketch->count < MAX(slot_count(sketch) / 2, HYPERLOGLOG_FEW)) {
            *slot = entry;
            sketch->count++;
            return true;
        }
        TRY(grow(accumulator, sketch));
    }
    add_to_register(sketch, entry);
    return true;
}

bool hyperloglog_add_sparse(Accumulator *accumulator, HyperLogLog *sketch, uint64_t hash) {
    uint32_t entry = (uint32_t)(hash >> 32);
    if (UNLIKELY(holds_rank(sketch, entry)))
        entry = (entry & ~(uint32_t)RANK_MASK) | hyperloglog_rank(hash, sketch->index_bits);
    return add_entry(accumulator, sketch, entry);
}

// Gives the greatest of `other`.
KERNEL static uint8_t merge_registers(uint8_t *restrict registers, const uint8_t *restrict other,
                                      size_t count) {
    uint8_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        registers[i] = MAX(registers[i], other[i]);
        greatest = MAX(greatest, other[i]);
    }
    return greatest;
}

static bool merge_entries(Accumulator *accumulator, HyperLogLog *sketch, Text entries) {
    for (size_t at = 0; at < entries.size; at += sizeof(uint32_t)) {
        uint32_t entry = load_size(entries.data + at);
        if (UNLIKELY(holds_rank(sketch, entry)) && (entry & RANK_MASK) - 1 >= most_rank(sketch))
            return fail_malformed(accumulator, type_hyperloglog.name);
        TRY(add_entry(accumulator, sketch, entry));
    }
    return true;
}

bool hyperloglog_merge(Accumulator *accumulator, void *state, Text bytes) {
    HyperLogLog *sketch = state;
    uint8_t index_bits = bytes.size >= 2 ? (uint8_t)bytes.data[1] : 0;
    if (index_bits < HYPERLOGLOG_FEWEST_BITS || index_bits > HYPERLOGLOG_MOST_BITS)
        return fail_malformed(accumulator, type_hyperloglog.name);
    if (sketch->index_bits && sketch->index_bits != index_bits)
        return fail_input(accumulator, "Sketches with different standard errors cannot be merged");
    sketch->index_bits = index_bits;
    Text body = {bytes.data + 2, bytes.size - 2};
    if (bytes.data[0] == TAG_SPARSE_HYPERLOGLOG && body.size % sizeof(uint32_t) == 0)
        return merge_entries(accumulator, sketch, body);
    if (bytes.data[0] != TAG_DENSE_HYPERLOGLOG || body.size != register_count(sketch))
        return fail_malformed(accumulator, type_hyperloglog.name);
    TRY(hyperloglog_make_dense(accumulator, sketch));
    return merge_registers(sketch->registers, (const uint8_t *)body.data, body.size) <= most_rank(sketch) ||
           fail_malformed(accumulator, type_hyperloglog.name);
}

bool hyperloglog_bytes(Accumulator *accumulator, void *state, Value *out) {
    const HyperLogLog *sketch = state;
    if (!sketch->index_bits)
        return true;
    char *at =
        sketch->is_dense
            ? sketch_begin(accumulator, TAG_DENSE_HYPERLOGLOG, 1 + register_count(sketch), out)
            : sketch_begin(accumulator, TAG_SPARSE_HYPERLOGLOG, 1 + sketch->count * sizeof(uint32_t), out);
    TRY(at);
    *at++ = (char)sketch->index_bits;
    if (sketch->is_dense)
        return memcpy(at, sketch->registers, register_count(sketch));
    const char *end = at + sketch->count * sizeof(uint32_t);
    for (const uint32_t *slot = slots_of(sketch); at < end; slot++) { // a free slot is written over
        store_size(at, *slot);
        at += *slot ? sizeof *slot : 0;
    }
    return true;
}

// The correction for registers that are zero, whose share is `x`.
static double sigma(double x) {
    double sum = x, last = 0;
    for (int step = 0; sum != last; step++) {
        last = sum;
        x *= x;
        sum += ldexp(x, step);
    }
    return sum;
}

// By Ertl, "New cardinality estimation algorithms for HyperLogLog sketches", which needs no table of biases.
// Hashes of 64 bits do not saturate registers, so that end needs no correction.
int64_t hyperloglog_estimate(const HyperLogLog *sketch) {
    if (!sketch->is_dense)
        return sketch->count;
    uint32_t counts[RANK_MASK + 1] = {0};
    for (size_t i = 0; i < register_count(sketch); i++)
        counts[sketch->registers[i]]++;
    double size = (double)register_count(sketch), sum = 0;
    if (counts[0] == size)
        return 0;
    for (uint32_t rank = most_rank(sketch); rank > 0; rank--)
        sum = (sum + counts[rank]) / 2;
    return llround(fmin(size * size / (2 * M_LN2) / (sum + size * sigma(counts[0] / size)), 0x1p62));
}
