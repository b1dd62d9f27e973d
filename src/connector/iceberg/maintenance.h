// connector/iceberg/maintenance.h: ALTER TABLE EXECUTE, and removing a table's files.
// A table owns the files below its location that its metadata names or that have its mark, and no others.
#pragma once
#include "connector/iceberg/metadata.h"

#define DELETES_OLD_METADATA "write.metadata.delete-after-commit.enabled"

TableWrite *iceberg_begin_execute(Connector *connector, Table *table, const char *procedure,
                                  Options arguments, const Scan *filter, Arena *arena, Error *err);

// These tidy up after the fact, so they pass over what they cannot read or remove.
// Those of `paths` that are below the table's location, and the folders that this empties.
void discard_owned(const TableMetadata *metadata, NameList paths, Arena *arena);
// A folder of one write, with its files.
void discard_folder(const Storage *storage, const char *folder, Arena *arena);
// `data` and `metadata`, and on request the location itself.
void discard_empty_folders(const TableMetadata *metadata, bool with_location, Arena *arena);
// All that a dropped table owned.
void discard_table(const TableMetadata *metadata, Arena *arena);
