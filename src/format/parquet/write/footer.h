// format/parquet/write/footer.h: lays row groups out in a file, and ends it with their indexes and its
// footer.
#pragma once
#include "format/parquet/write/chunk.h"

// For one thread at a time.
typedef struct FileLayout FileLayout;
FileLayout *file_layout_new(OutputFile *file, const StoredSchema *schema, Compression codec, Arena *arena);
// `chunks` go with the schema's leaves.
MUST_USE bool file_layout_append(FileLayout *layout, const WrittenChunk *chunks, uint32_t row_count,
                                 Error *err);
MUST_USE bool file_layout_finish(FileLayout *layout, FileSummary *out, Error *err);
