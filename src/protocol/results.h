// protocol/results.h: the JSON of a page of results, and of what is known about a query.
#pragma once
#include "protocol/headers.h"

typedef struct ResultsPage {
    const QueryStatus *status;
    Dialect dialect;
    const char *origin;   // of the URIs
    const char *next_uri; // NULL on the last page
    Text rows;            // see JsonRows
} ResultsPage;

enum { RESULTS_PIECES = 3 };

// The page in pieces, so that its rows are not copied.
void results_format(Arena *arena, const ResultsPage *page, Text pieces[RESULTS_PIECES]);
// An item of /v1/query, in which long SQL is cut; or the whole of /v1/query/ID.
void query_info_format(TextBuffer *out, const QueryStatus *status, const char *origin, bool whole);
