// server/query_log.h: a line of JSON for each query that has ended. A thread of its own writes them, so a
// slow or full disk delays nothing: lines that find no room are dropped, and counted.
#pragma once
#include "protocol/statement.h"

typedef struct QueryLog QueryLog;

// "-" is standard output. A file that is renamed or removed is made anew.
MUST_USE QueryLog *query_log_open(const char *path, Error *err);
// These two never wait, and are safe from any thread.
void query_log_add(QueryLog *log, const QueryStatus *status);
uint64_t query_log_dropped_count(QueryLog *log);
// Writes what is left, unless a reader keeps it waiting for seconds. Takes NULL.
void query_log_close(QueryLog *log);
