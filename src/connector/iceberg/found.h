// connector/iceberg/found.h: another engine's Iceberg table, read from its folder with no catalog.
#pragma once
#include "spi/connector.h"
#include "storage/storage.h"

// `folder` has a `metadata` folder. The table is read-only. It is refused if the files do not tell which
// version is current. A folder that was moved or copied is read where it now is.
Table *iceberg_open_folder(const Storage *storage, const char *folder, Arena *arena, Error *err);

// Whether the table is one of Iceberg's, found or not.
bool table_is_iceberg(const Table *table);
// As ConnectorOps has them.
Table *iceberg_find_version(Table *current, const TableVersion *version, Arena *arena, Error *err);
Table *iceberg_restore_table(const Storage *storage, Text saved, Arena *arena, Error *err);
// Whether an Iceberg table or write saved these bytes.
bool iceberg_saved(Text saved);

// For a name such as "orders$snapshots", that of the table which it describes; otherwise NULL.
const char *iceberg_subject_name(const char *name, Arena *arena);
// The table of such a name, for a subject that is an Iceberg table.
Table *iceberg_system_table(const Table *subject, const char *name, Arena *arena, Error *err);
