// protocol/stats.h: how far a query has come, as JSON. Each call appends fields, with a comma before each.
#pragma once
#include "protocol/statement.h"

// `stats`, for a page of results.
void stats_append_for_client(TextBuffer *out, const QueryStatus *status);
// `queryStats` and, if `whole`, `outputStage`: for /v1/query.
void stats_append_for_info(TextBuffer *out, const QueryStatus *status, bool whole);
