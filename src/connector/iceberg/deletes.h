// connector/iceberg/deletes.h: what files of deletes hold. A node reads each once for a query, and keeps
// those that several splits may need.
#pragma once
#include "connector/files/scan.h"
#include "connector/iceberg/contents.h"

typedef struct DeleteCache DeleteCache;
typedef LIST(uint64_t) RowPositions;

DeleteCache *delete_cache_new(const TableMetadata *metadata, Arena *arena);
// Sets the plan's `deleted` and `test` for its `path` and `share_count`. Of each of `deletes` it uses the
// path, format, size, content, equality ids and `names_one_file`. From any thread.
MUST_USE bool deletes_plan(DeleteCache *cache, FileRefs deletes, Arena *arena, SplitPlan *plan, Error *err);
// Sets the plan's format and size.
MUST_USE bool plan_content_file(const ContentFile *file, SplitPlan *plan, Error *err);
// The columns of a file of position deletes.
FileFields position_delete_fields(Arena *arena);
void positions_sort(RowPositions positions);
