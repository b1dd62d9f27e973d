// cli/shell/history.h: the entries of earlier sessions, in a file that only its owner can read.
// A line is MILLISECONDS:ENTRY, with \n, \r and \\ escaped, as in Trino's command line. Shells may share a
// file, since each entry is appended at once. One that cannot be used is reported, and the shell goes on
// without it.
#pragma once
#include "base/text.h"

enum { HISTORY_ENTRIES = 10000 };

typedef struct HistoryFile {
    Arena *arena;
    const char *path; // NULL without a file
    NameList entries; // oldest first
} HistoryFile;

// `path` is NULL for the default.
void history_open(HistoryFile *history, Arena *arena, const char *path);
void history_add(HistoryFile *history, Text entry);
