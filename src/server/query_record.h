// server/query_record.h: what the query log says of one query.
#pragma once
#include "protocol/statement.h"

// A JSON object and a newline, without secrets.
Text query_record_format(Arena *arena, const QueryStatus *status);
