// exec/kept_rows.c: keeping rows, and reading them back.
#include "exec/kept_rows.h"

enum { PART_ROWS = 8 * PAGE_ROWS };

struct Keeper {
    Operator *op;
    Arena *arena;
    TypeList types;
    RowParts parts;
    SpillFile *file;
    SpilledPages spilled;
};

Keeper *keeper_create(Operator *op, Arena *arena, TypeList types) {
    Keeper *keeper = ARENA_NEW(arena, Keeper);
    *keeper = (Keeper){op, arena, types, row_parts_in(arena, types, PART_ROWS),
                       .file = spill_file_create(op, arena)};
    return keeper;
}

static bool spill_parts(Keeper *keeper) {
    FOR_EACH (part, *keeper->parts.buffers)
        TRY(spill_write_rows(keeper->file, part, PAGE_ROWS, &keeper->spilled));
    row_parts_clear(&keeper->parts);
    return true;
}

// What stays in memory cannot give way later, so it may take only half of what is to be had.
bool keeper_add(Keeper *keeper, const Page *page) {
    Operator *op = keeper->op;
    TRY(row_parts_append(&keeper->parts, page, op->scratch, op->err));
    return !operator_should_spill(op, row_parts_size_bytes(&keeper->parts),
                                  slot_budget(op->slot)->used_bytes) ||
           spill_parts(keeper);
}

bool keeper_finish(Keeper *keeper, KeptRows *rows, Arena *arena) {
    Slot *slot = keeper->op->slot;
    TRY(!slot->spilled_bytes || spill_parts(keeper));
    pthread_mutex_lock(&slot->lock);
    FOR_EACH (part, *keeper->parts.buffers)
        LIST_PUSH(arena, &rows->parts, part);
    FOR_EACH (page, keeper->spilled)
        LIST_PUSH(arena, &rows->spilled, page);
    pthread_mutex_unlock(&slot->lock);
    return true;
}

bool kept_read(const KeptRows *rows, KeptReader *reader, atomic_uint *next_part, Operator *op,
               const Page **page) {
    *page = NULL;
    if (!reader->part || reader->row == reader->part->row_count) {
        operator_begin_piece(op);
        uint32_t next = atomic_fetch_add(next_part, 1);
        *reader = (KeptReader){next < rows->parts.count ? rows->parts.items[next] : NULL, 0};
        if (!reader->part)
            return next >= rows->parts.count + rows->spilled.count ||
                   (*page = spill_read(rows->spilled.items[next - rows->parts.count], rows->types,
                                       op->scratch, op->err));
    }
    *page = row_buffer_page(op->scratch, reader->part, reader->row, PAGE_ROWS);
    reader->row += (*page)->row_count;
    return true;
}
