// exec/spill.h: pages on disk. A spill file has no name, so it is private and cannot outlive the process.
#pragma once
#include "exec/operator.h"

// One operator writes it; once that has ended, any may read.
typedef struct SpillFile SpillFile;

typedef struct SpilledPage {
    const SpillFile *file;
    uint64_t offset;
    size_t size_bytes;
} SpilledPage;

typedef LIST(SpilledPage) SpilledPages;

// Lasts as long as `arena`, which is the operator's or a child of it. Nothing is opened before the first
// write.
SpillFile *spill_file_create(Operator *op, Arena *arena);
// The page's vectors are flat.
MUST_USE bool spill_write(SpillFile *file, const Page *page, SpilledPage *out, Error *err);
// Appends each of its pages to a list in the file's arena.
MUST_USE bool spill_write_rows(SpillFile *file, const RowBuffer *rows, SpilledPages *out);
MUST_USE Page *spill_read(SpilledPage spilled, TypeList types, Arena *arena, Error *err);
