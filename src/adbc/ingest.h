// adbc/ingest.h: writing bound Arrow data to a table, in one commit.
#pragma once
#include "adbc/result.h"

typedef enum IngestMode { INGEST_CREATE, INGEST_APPEND, INGEST_REPLACE, INGEST_CREATE_APPEND } IngestMode;

// These take over the request's `bound`. The catalog and the schema may be NULL, for the session's.
AdbcStatusCode adbc_ingest(Request request, TableName target, IngestMode mode, int64_t *changed_rows,
                           AdbcError *error);
// Whether the request is INSERT INTO table [(columns)] VALUES (?, ...), with a column bound for each
// parameter.
bool adbc_is_plain_insert(const Request *request);
MUST_USE bool adbc_insert_rows(Request request, int64_t *changed_rows, Error *err); // for such a one

// As SQL, with the parts that it has, and the connection's schema if it has only a catalog.
const char *adbc_table_sql(Arena *arena, Connection *connection, TableName name);
