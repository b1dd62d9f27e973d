// format/orc/bloom.c: asking a row group's Bloom filter for a value.
#include "format/orc/statistics.h"

#include <math.h>

enum { MAX_HASHES = 64 };

typedef struct GroupBloom {
    StripeLayout *stripe;
    uint32_t node;
    uint64_t group;
    ByteRange stream;
} GroupBloom;

// Thomas Wang's, with Java's signed shifts.
static uint64_t hash_number(uint64_t key) {
    key = ~key + (key << 21);
    key = (key ^ (uint64_t)((int64_t)key >> 24)) * 265;
    key = (key ^ (uint64_t)((int64_t)key >> 14)) * 21;
    return (key ^ (uint64_t)((int64_t)key >> 28)) * ((1ull << 31) + 1);
}

static uint64_t rotate(uint64_t value, int bits) { return value << bits | value >> (64 - bits); }

// Hive's Murmur3, which has one lane of 64 bits.
static uint64_t hash_bytes(Text text) {
    uint64_t hash = 104729;
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, text.data + at, MIN(text.size - at, 8));
        hash ^= rotate(word * 0x87C37B91114253D5, 31) * 0x4CF5AD432745937F;
        if (text.size - at >= 8)
            hash = rotate(hash, 27) * 5 + 0x52DCE729;
    }
    hash ^= text.size;
    hash = (hash ^ hash >> 33) * 0xFF51AFD7ED558CCD;
    hash = (hash ^ hash >> 33) * 0xC4CEB9FE1A85EC53;
    return hash ^ hash >> 33;
}

// The bits come in one field, or in older files in a field for each word.
static bool filter_has(Text message, uint64_t hash) {
    uint64_t hash_count = 0, bit_count = 0;
    Proto in = proto_of(message);
    while (proto_next(&in)) {
        hash_count = in.id == 1 ? in.number : hash_count;
        bit_count += in.id == 2 || in.id == 3 ? 8 * in.bytes.size : 0;
    }
    for (uint32_t i = 1; !in.failed && bit_count && i <= MIN(hash_count, MAX_HASHES); i++) {
        int32_t mixed = (int32_t)((uint32_t)hash + i * (uint32_t)(hash >> 32));
        uint64_t bit = (uint64_t)(mixed < 0 ? ~mixed : mixed) % bit_count;
        for (in = proto_of(message); proto_next(&in);) {
            size_t size = in.id == 2 || in.id == 3 ? in.bytes.size : 0;
            if (bit / 8 < size)
                break;
            bit -= 8 * size;
        }
        TRY((uint8_t)in.bytes.data[bit / 8] >> bit % 8 & 1);
    }
    return true;
}

static bool may_contain(const void *context, Value value) {
    const GroupBloom *bloom = context;
    const Type *type = bloom->stripe->input->file->nodes[bloom->node].type;
    StripeColumn *column = &bloom->stripe->columns[bloom->node];
    Error ignored;
    if (!column->blooms &&
        (!orc_group_messages(bloom->stripe, bloom->stream, &column->blooms, &ignored) || !column->blooms)) {
        column->blooms = NULL; // the scan can do without them
        column->streams[STREAM_BLOOM] = column->streams[STREAM_BLOOM_UTF8] = (ByteRange){0};
        return true;
    }
    uint64_t bits = (uint64_t)value.integer;
    if (type->kind == TYPE_DOUBLE) {
        if (value.number == 0 || isnan(value.number)) // equal values have other bits
            return true;
        memcpy(&bits, &value.number, sizeof bits);
    }
    return filter_has(column->blooms[bloom->group],
                      type->layout == LAYOUT_STR ? hash_bytes(value.text) : hash_number(bits));
}

// Before 1.7.1 the C++ writer hashed numbers in another way, and it has hashed the wrong bytes for tinyint.
static bool writer_is_trusted(const OrcFile *file, const Type *type) {
    Text version = file->software_version;
    bool is_early = version.size < 5 || memcmp(version.data, "1.5.", 4) == 0 ||
                    memcmp(version.data, "1.6.", 4) == 0 || memcmp(version.data, "1.7.0", 5) == 0;
    return file->writer != ORC_BY_CPP || (!is_early && type->kind != TYPE_TINYINT);
}

void orc_add_bloom(StripeLayout *stripe, uint32_t node, uint64_t group, Arena *arena, ValueRange *range) {
    const OrcFile *file = stripe->input->file;
    const Type *type = file->nodes[node].type;
    bool is_number =
        type_is_integer(type) || type->kind == TYPE_DOUBLE || (type->kind == TYPE_DATE && !file->is_julian);
    ByteRange stream = stripe->columns[node].streams[STREAM_BLOOM_UTF8];
    if (!stream.size_bytes && is_number) // the older kind hashed text in the writer's own encoding
        stream = stripe->columns[node].streams[STREAM_BLOOM];
    if (stream.size_bytes && writer_is_trusted(file, type) &&
        (is_number || type->kind == TYPE_VARCHAR || type->kind == TYPE_VARBINARY)) {
        range->may_contain = may_contain;
        range->context = arena_copy(arena, &(GroupBloom){stripe, node, group, stream}, sizeof(GroupBloom));
    }
}
