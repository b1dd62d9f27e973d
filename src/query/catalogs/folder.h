// query/catalogs/folder.h: the files of etc/catalog, which several processes may change at once.
#pragma once
#include "protocol/statement.h"

typedef struct CatalogFile {
    const char *name, *path; // the name is NULL for a file that is no catalog's
    uint64_t version;
} CatalogFile;
typedef LIST(CatalogFile) CatalogFiles;

// Changes whenever a file comes, goes or is replaced. Zero if it cannot be trusted to, for now.
uint64_t catalog_folder_stamp(const char *folder);
MUST_USE bool catalog_folder_list(const char *folder, Arena *arena, CatalogFiles *out, Error *err);
// Whether a file would give the same name and properties back.
MUST_USE bool catalog_folder_check(const char *name, Properties properties, Error *err);
// Both are durable, and take one step. Only the owner may read the new file.
MUST_USE bool catalog_folder_add(const char *folder, const char *name, Properties properties, bool *was_taken,
                                 Error *err);
MUST_USE bool catalog_folder_remove(const char *folder, const char *path, bool *was_there, Error *err);
