// cli/server_url.h: a server as Trino's command line names one: HOST[:PORT], or a URL that may have a
// catalog, a schema and the parameters of a JDBC URL.
#pragma once
#include "base/text.h"

// Whether an argument is a URL or HOST:PORT, rather than SQL.
bool server_url_is_meant(const char *argument);
// Adds what else it says to `options`, each as --name=value. No error quotes the URL, which may hold a token.
MUST_USE bool server_url_parse(Arena *arena, const char *url, const char **origin, NameList *options,
                               Error *err);
