// storage/fetched_file.c: merges ranges that lie close, and cuts long ones into pieces that travel side by
// side.
#include "storage/fetched_file.h"

#include "net/background.h"

#include <stdlib.h>

enum {
    GAP_BYTES = 256 << 10, // cheaper to receive and drop than a request is to make
    PIECE_BYTES = 4 << 20,
    REQUESTS_AT_ONCE = 8,
    STREAM_BYTES = REQUESTS_AT_ONCE * PIECE_BYTES,
};

typedef struct Piece {
    ByteRange range;
    Block block;
} Piece;

typedef struct Fetched {
    FetchedFile base;
    File *source;
    Arena *arena;
    size_t most_bytes;
    LIST(Piece) pieces; // ascending, and apart
    // A reader that goes straight on from `stream_offset` is given more and more ahead.
    uint64_t stream_offset, streamed_bytes;
} Fetched;

static uint64_t range_end(ByteRange range) { return range.offset + range.size_bytes; }

static void add_pieces(Fetched *fetched, ByteRange range) {
    uint64_t room = fetched->most_bytes - fetched->base.planned_bytes;
    fetched->base.is_partial |= range.size_bytes > room;
    range.size_bytes = MIN(range.size_bytes, room);
    fetched->base.planned_bytes += range.size_bytes;
    for (uint64_t count = (range.size_bytes + PIECE_BYTES - 1) / PIECE_BYTES; count; count--) {
        uint64_t size = range.size_bytes / count;
        LIST_PUSH(fetched->arena, &fetched->pieces, (Piece){.range = {range.offset, size}});
        range = (ByteRange){range.offset + size, range.size_bytes - size};
    }
}

static void drop_pieces(void *object) {
    Fetched *fetched = object;
    for (; fetched->pieces.count; fetched->pieces.count--)
        block_free(&fetched->pieces.items[fetched->pieces.count - 1].block);
    fetched->base.planned_bytes = 0;
}

static bool load_piece(void *context, uint32_t index, Error *err) {
    Fetched *fetched = context;
    Piece *piece = &fetched->pieces.items[index];
    return block_reserve(&piece->block, arena_budget(fetched->arena), piece->range.size_bytes, err) &&
           fetched->source->read(fetched->source, piece->range.offset, piece->range.size_bytes,
                                 piece->block.data, err);
}

bool fetched_file_load(FetchedFile *file, Error *err) {
    Fetched *fetched = (Fetched *)file;
    if (background_for_each(fetched->pieces.count, REQUESTS_AT_ONCE, load_piece, fetched, err))
        return true;
    drop_pieces(fetched);
    return false;
}

// NULL if none holds that byte.
static const Piece *piece_at(const Fetched *fetched, uint64_t offset) {
    for (uint32_t low = 0, high = fetched->pieces.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const Piece *piece = &fetched->pieces.items[middle];
        if (offset < piece->range.offset)
            high = middle;
        else if (offset >= range_end(piece->range))
            low = middle + 1;
        else
            return piece;
    }
    return NULL;
}

static bool read_bytes(File *file, uint64_t offset, size_t size_bytes, void *out, Error *err) {
    Fetched *fetched = (Fetched *)file;
    uint64_t end = offset + size_bytes;
    bool goes_on = offset <= fetched->stream_offset && fetched->stream_offset < end;
    fetched->streamed_bytes = goes_on ? fetched->streamed_bytes + size_bytes : size_bytes;
    fetched->stream_offset = end;
    for (uint64_t at = offset; at < end;) {
        const Piece *piece = piece_at(fetched, at);
        char *to = (char *)out + (at - offset);
        if (piece) {
            uint64_t size = MIN(end, range_end(piece->range)) - at;
            memcpy(to, (const char *)piece->block.data + (at - piece->range.offset), size);
            at += size;
        } else if (goes_on && end < file->size_bytes &&
                   fetched->streamed_bytes >= fetched->base.planned_bytes) {
            drop_pieces(fetched);
            add_pieces(fetched, (ByteRange){at, MIN(MIN(fetched->streamed_bytes, STREAM_BYTES),
                                                    file->size_bytes - at)});
            TRY(fetched_file_load(&fetched->base, err));
        } else {
            return fetched->source->read(fetched->source, at, end - at, to, err);
        }
    }
    return true;
}

static int compare_offsets(const void *a, const void *b) {
    uint64_t left = ((const ByteRange *)a)->offset, right = ((const ByteRange *)b)->offset;
    return (left > right) - (left < right);
}

FetchedFile *fetched_file_plan(File *source, ByteRanges ranges, size_t most_bytes, Arena *arena) {
    Fetched *fetched = ARENA_NEW(arena, Fetched);
    *fetched =
        (Fetched){.base.file = *source, .source = source, .arena = arena, .most_bytes = MAX(most_bytes, 1)};
    fetched->base.file.read = read_bytes;
    arena_defer(arena, drop_pieces, fetched);
    if (ranges.count > 1)
        qsort(ranges.items, ranges.count, sizeof(ByteRange), compare_offsets);
    ByteRange merged = {0};
    FOR_EACH (range, ranges) {
        if (range.offset >= source->size_bytes ||
            !range.size_bytes) // a damaged file is for the reader to report
            continue;
        range.size_bytes = MIN(range.size_bytes, source->size_bytes - range.offset);
        if (merged.size_bytes && range.offset <= range_end(merged) + GAP_BYTES) {
            merged.size_bytes = MAX(range_end(merged), range_end(range)) - merged.offset;
        } else {
            add_pieces(fetched, merged);
            merged = range;
        }
    }
    add_pieces(fetched, merged);
    return &fetched->base;
}
