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

// Lasts as long as the operator. Nothing is opened before the first write.
SpillFile *spill_file_create(Operator *op);
// The page's vectors are flat.
MUST_USE bool spill_write(SpillFile *file, const Page *page, SpilledPage *out, Error *err);
MUST_USE Page *spill_read(SpilledPage spilled, TypeList types, Arena *arena, Error *err);
