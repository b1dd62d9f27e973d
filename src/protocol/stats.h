// protocol/stats.h: how far a query has come, as JSON. Each call appends fields, with a comma before each.
#pragma once
#include "protocol/statement.h"

const char *instant_format(Arena *arena, int64_t epoch_us); // ISO 8601, in UTC and milliseconds

// `stats`, for a page of results.
void stats_append_for_client(TextBuffer *out, const QueryStatus *status);
// `queryStats` and, if `whole`, `outputStage`: for /v1/query.
void stats_append_for_info(TextBuffer *out, const QueryStatus *status, bool whole);
