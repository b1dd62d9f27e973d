// net/curl.h: libcurl, loaded on first use. Linked, it and its libraries would add 6 ms to every start.
#pragma once
#include "base/error.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(global_init) X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(easy_cleanup) \
    X(multi_init) X(multi_setopt) X(multi_assign) X(multi_add_handle) X(multi_remove_handle) \
    X(multi_socket_action) X(multi_info_read) X(multi_cleanup) X(multi_perform) X(multi_poll) \
    X(easy_reset) X(getdate) X(url) X(url_set) X(url_get) X(url_cleanup) X(free)
// clang-format on

typedef struct Curl {
#define X(name) __typeof__(curl_##name) *name;
    CURL_FUNCTIONS(X)
#undef X
} Curl;

// The library stays loaded until the process ends.
MUST_USE bool curl_load(Curl *out, Error *err);
