// query/etc/watched_file.h: a configuration file that is read again as it changes. Any thread may use it.
// A change that cannot be read is reported on standard error, and the last good contents stay in force.
#pragma once
#include "query/etc/config_file.h"

typedef struct WatchedFile WatchedFile;
// Gives the contents, in the file's arena.
typedef const void *ContentReader(const ConfigFile *file, Text text, const void *context);

// Fails unless the file is good now. With a period of zero it is never read again. It dies with the arena.
MUST_USE WatchedFile *watched_file_open(const ConfigFile *file, int64_t period_ns, ContentReader *read,
                                        const void *context);
// The contents as of a period ago at most. They last as long as `holder`.
const void *watched_file_contents(WatchedFile *watched, Arena *holder);
