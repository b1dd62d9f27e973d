// server/login/origin.h: by what name a client reached this server, perhaps through a proxy.
// A web page must not drive the server through its visitor's browser: neither from its own origin, nor by
// pointing its own name at the server's address.
#pragma once
#include "net/http_server.h"
#include "query/etc/server.h"

// Sets the request's origin, or refuses the request and gives false. A browser has no credentials for a name
// that a page has chosen, so a server that `authenticates` takes any name unless its settings list some.
MUST_USE bool origin_establish(HttpRequest *request, const ServerSettings *settings, bool authenticates);
