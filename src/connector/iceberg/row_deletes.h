// connector/iceberg/row_deletes.h: from the ids of deleted rows to files of position deletes.
#pragma once
#include "connector/iceberg/report.h"
#include "connector/iceberg/write.h"

// What the sinks of one group delete.
typedef struct RowDeletes RowDeletes;
RowDeletes *row_deletes_new(const IcebergWrite *write, const SinkGroup *group);

// One sink's part in that. Its calls are as the sink's.
typedef struct Deleter Deleter;
Deleter *deleter_new(RowDeletes *shared, Reporter *reporter, Arena *arena);
void deleter_append(Deleter *deleter, const Vector *file_numbers, const Vector *positions, Rows rows);
void deleter_seal(Deleter *deleter);
MUST_USE bool deleter_work(Deleter *deleter, bool *is_done, Error *err);

// On the coordinator: gives the write's `change` the files that lose rows, and those that lose all. It
// removes those of `deletes` that name only the latter.
MUST_USE bool row_deletes_settle(IcebergWrite *write, const Report *reports, uint32_t count,
                                 ContentFiles *deletes, Error *err);
