// connector/files/opened_files.h: the footers of the files whose splits a node is reading.
// A file's splits come one after another, so only the latest files are kept.
#pragma once
#include "connector/files/scan.h"

typedef struct OpenedFiles OpenedFiles;

OpenedFiles *opened_files_new(Arena *arena);
// From any thread; only those that need the same file wait for it. The result lasts as long as `arena`.
MUST_USE const DataFile *opened_files_get(OpenedFiles *files, const SplitPlan *plan, File *source,
                                          Arena *arena, Error *err);
