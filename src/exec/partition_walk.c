// exec/partition_walk.c: a stack of ever finer partitions.
#include "exec/partition_walk.h"

enum { MOST_SIDES = 2, MOST_LEVELS = 3 }; // tables use the bits below these

typedef struct Level {
    const Partitioners *sides[MOST_SIDES];
    atomic_uint *next;
    PartitionRange range; // the one at hand
    size_t size_bytes;    // of that range's rows
    // Below the top:
    Arena *arena;
    Partitioners finer[MOST_SIDES];
} Level;

struct PartitionWalk {
    Operator *op;
    size_t wanted_bytes;
    Level levels[MOST_LEVELS];
    uint32_t side_count, depth, side;
    bool is_dividing; // the range at hand, into the level below
    PartitionReader reader;
};

PartitionWalk *partition_walk_create(Operator *op, const Partitioners *rows, const Partitioners *others,
                                     atomic_uint *next, size_t wanted_bytes) {
    PartitionWalk *walk = ARENA_NEW(op->arena, PartitionWalk);
    *walk = (PartitionWalk){op,
                            wanted_bytes,
                            {{{rows, others}, .next = next}},
                            others ? 2 : 1,
                            .reader.disk.buffer = arena_block(op->arena)};
    return walk;
}

static void begin_side(PartitionWalk *walk, uint32_t side) {
    const Level *level = &walk->levels[walk->depth];
    walk->side = side;
    if (side < walk->side_count)
        walk->reader =
            (PartitionReader){*level->sides[side], level->range, .disk.buffer = walk->reader.disk.buffer};
}

bool partition_walk_read(PartitionWalk *walk, Arena *arena, const Page **page) {
    TRY(partition_read(&walk->reader, arena, page, walk->op->err));
    if (!*page)
        begin_side(walk, walk->side + 1);
    return true;
}

static void begin_dividing(PartitionWalk *walk) {
    Level *level = &walk->levels[walk->depth], *below = level + 1;
    Arena *arena = below->arena ? below->arena : arena_child(walk->op->arena);
    *below = (Level){.next = ARENA_NEW(arena, atomic_uint), .arena = arena};
    for (uint32_t side = 0; side < walk->side_count; side++) {
        below->sides[side] = &below->finer[side];
        LIST_PUSH(arena, &below->finer[side],
                  partitioner_create_finer(walk->op, arena, level->sides[side]->items[0]));
    }
    walk->is_dividing = true;
}

static bool divide_page(PartitionWalk *walk) {
    Operator *op = walk->op;
    Partitioner *finer = walk->levels[walk->depth + 1].finer[walk->side].items[0];
    const Page *page;
    TRY(partition_walk_read(walk, op->scratch, &page));
    walk->is_dividing = walk->side < walk->side_count;
    walk->depth += !walk->is_dividing;
    return page ? partitioner_add(finer, page, op->scratch, op->err) : partitioner_finish(finer, true);
}

// What has kept most of its parent's rows has mostly one key.
static bool can_divide(const PartitionWalk *walk) {
    const Level *level = &walk->levels[walk->depth];
    return partitions_have_keys(*level->sides[0]) && walk->depth + 1 < MOST_LEVELS &&
           (walk->depth == 0 || level->size_bytes < level[-1].size_bytes / 2);
}

Step partition_walk_advance(PartitionWalk *walk, Piece *piece) {
    *piece = (Piece){0};
    if (walk->is_dividing)
        return divide_page(walk) ? STEP_MORE : STEP_FAILED;
    Level *level = &walk->levels[walk->depth];
    Partitioners rows = *level->sides[0];
    size_t allowed_bytes = operator_allowance(walk->op);
    if (walk->depth == 0)
        operator_begin_piece(walk->op);
    level->range = partitions_claim(
        rows, level->next, partitions_have_keys(rows) ? MIN(walk->wanted_bytes, allowed_bytes) : SIZE_MAX);
    if (level->range.first == PARTITION_COUNT && walk->depth == 0)
        return STEP_DONE;
    if (level->range.first == PARTITION_COUNT) {
        arena_empty(level->arena);
        walk->depth--;
        return STEP_MORE;
    }
    level->size_bytes = partitions_size_bytes(rows, level->range);
    begin_side(walk, 0);
    bool is_large = level->size_bytes > allowed_bytes;
    if (is_large && can_divide(walk))
        begin_dividing(walk);
    else
        *piece = (Piece){true, is_large, partitions_row_count(rows, level->range)};
    return STEP_MORE;
}
