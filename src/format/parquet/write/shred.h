// format/parquet/write/shred.h: takes columns apart into the levels and values of their leaves.
#pragma once
#include "format/parquet/write/chunk.h"

// Appends a loaded page to `chunks`, which go with the schema's leaves. It resets `scratch` after each
// column.
MUST_USE bool shred_page(const StoredSchema *schema, const Page *page, ChunkWriter *const *chunks,
                         Arena *scratch, Error *err);
