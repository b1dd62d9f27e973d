// protocol/headers.h: the session in X-Trino-* and X-Presto-* headers.
#pragma once
#include "net/http_server.h"
#include "protocol/statement.h"

// How one client wants to be answered.
typedef struct Dialect {
    bool presto;              // Presto's and openLooKeng's headers, type signatures and errors
    bool parametric_datetime; // otherwise times and timestamps are rounded to milliseconds
} Dialect;

// Fails if a header is malformed. `session->user` is NULL if none is named.
MUST_USE bool headers_read_session(Arena *arena, HttpHeaders headers, ClientSession *session,
                                   Dialect *dialect, Error *err);
// `name=value`, encoded as in a header; NULL without a value.
const char *headers_pair(Arena *arena, Property property);
HttpHeaders headers_of_change(Arena *arena, Dialect dialect, const SessionChange *change);
