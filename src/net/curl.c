// net/curl.c: finding libcurl's functions.
#include "net/curl.h"

#include "base/library.h"

bool curl_load(Curl *out, Error *err) {
#define X(name) "curl_" #name,
    static const char *const symbols[] = {CURL_FUNCTIONS(X) NULL};
#undef X
    TRY(library_load("libcurl-gnutls.so.4", symbols, out, err));
    CURLcode code = out->global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK || fail_with(err, ERR_CONFIGURATION_UNAVAILABLE, "Cannot start libcurl: %s",
                                         out->easy_strerror(code));
}
