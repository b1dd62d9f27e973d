// server/console/console.h: the web console's files, and the ways to them.
// The files hold no data, so anyone may fetch them. The page then logs in and asks as any client does.
#pragma once
#include "server/routes.h"

#define CONSOLE_PATH "/ui/"
// What the page asks beyond the protocol. It needs a log-in.
#define CONSOLE_API_PATH "/ui/api/"
// Followed by a coordinator's tag, and answered by that coordinator.
#define CONSOLE_COORDINATOR_PATH "/ui/api/coordinator/"
// Followed by a query's id, it is an `infoUri`.
#define CONSOLE_QUERY_PATH "/ui/query/"

// Whether the request is for a file, or for a redirection to one.
bool console_is_open(const HttpRequest *request);
// Turns a program's request for an `infoUri` into one for the query's JSON.
void console_resolve_info_uri(HttpRequest *request);
Handler console_get_home, console_get_query, console_get_file;
