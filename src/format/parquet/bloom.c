// format/parquet/bloom.c: split-block Bloom filters. A value's XXH64 picks a block of eight words, and a bit
// in each.
#include "format/parquet/index.h"
#include "format/parquet/values.h"

#include <xxhash.h>

enum {
    HEADER_BYTES = 64,
    BLOCK_BYTES = 32,
    // Reading one block at a time pays for a few values, and a long list is likely to have a match.
    SEPARATE_PROBES = 16,
    MAX_PROBES = 1024,
    MAX_WHOLE_BYTES = 1 << 20,
};

// Whether a union holds its first member, which is the only algorithm, hash and compression so far.
static bool is_first_member(Thrift *in, ThriftType type) {
    bool is_first = false;
    for (ThriftField field = {0}; (field.id || thrift_struct(in, type)) && thrift_next(in, &field);
         thrift_skip(in, field.type))
        is_first = field.id == 1;
    return is_first;
}

// Leaves `block_count` at zero if it is of no use.
static bool read_header(BloomFilter *filter) {
    uint64_t left_bytes = filter->input->file->data_bytes - filter->stored.offset, size_bytes = 0;
    ByteRange range = {filter->stored.offset, MIN(left_bytes, HEADER_BYTES)};
    if (filter->input->file->is_remote && filter->stored.size_bytes <= MAX_WHOLE_BYTES)
        range.size_bytes = MAX(range.size_bytes, filter->stored.size_bytes);
    const uint8_t *start = index_fetch(filter->input, range, filter->err);
    TRY(start);
    Thrift in = {start, start + range.size_bytes, false};
    uint32_t known_count = 0;
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        if (field.id == 1)
            size_bytes = (uint64_t)thrift_integer(&in, field.type);
        else if (field.id <= 4)
            known_count += is_first_member(&in, field.type);
        else
            thrift_skip(&in, field.type);
    }
    uint64_t header_bytes = (uint64_t)(in.at - start);
    if (!in.failed && known_count == 3 && size_bytes <= MIN(left_bytes - header_bytes, INT32_MAX) &&
        size_bytes % BLOCK_BYTES == 0 &&
        (!filter->stored.size_bytes || filter->stored.size_bytes == header_bytes + size_bytes)) {
        filter->blocks_offset = filter->stored.offset + header_bytes;
        filter->block_count = size_bytes / BLOCK_BYTES;
    }
    return true;
}

static bool probe(BloomFilter *filter, uint64_t hash, bool *may_contain) {
    static const uint32_t salts[] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                     0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    TRY(filter->probe_count++ || read_header(filter));
    if (!filter->block_count || filter->probe_count > MAX_PROBES)
        return true;
    if (filter->probe_count > SEPARATE_PROBES) {
        ByteRange whole = {filter->blocks_offset, filter->block_count * BLOCK_BYTES};
        if (whole.size_bytes > MAX_WHOLE_BYTES)
            return true;
        TRY(index_fetch(filter->input, whole, filter->err));
    }
    uint64_t number = (hash >> 32) * filter->block_count >> 32;
    const uint8_t *block = index_fetch(
        filter->input, (ByteRange){filter->blocks_offset + number * BLOCK_BYTES, BLOCK_BYTES}, filter->err);
    TRY(block);
    for (size_t i = 0; i < COUNT_OF(salts); i++)
        *may_contain &= load_u32(block + 4 * i) >> ((uint32_t)hash * salts[i] >> 27) & 1;
    return true;
}

bool bloom_may_contain(const void *context, Value value) {
    BloomFilter *filter = (BloomFilter *)context;
    uint8_t buffer[sizeof(int128)];
    Text stored;
    bool may_contain = true;
    if (!filter->failed && convert_back(filter->column, value, buffer, &stored))
        filter->failed = !probe(filter, XXH64(stored.data, stored.size, 0), &may_contain);
    return may_contain;
}
