// net/http_response.h: a response, as http_message.c makes it and http_server.c sends it.
#pragma once
#include "net/http_server.h"

#include <microhttpd.h>

struct HttpResponse {
    struct MHD_Response *queued; // counts its holders, and destroys the arena that this is in
    size_t size_bytes;
};
