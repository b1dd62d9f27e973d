// net/curl.c: finding libcurl's functions.
#include "net/curl.h"

#include <dlfcn.h>

static bool fail_to_load(Error *err, const char *cause) {
    return fail_with(err, ERR_CONFIGURATION_UNAVAILABLE, "Cannot load libcurl: %s", cause);
}

bool curl_load(Curl *out, Error *err) {
    void *library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
    bool ok = library != NULL;
#define X(name) ok = ok && (out->name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(X)
#undef X
    if (!ok)
        return fail_to_load(err, dlerror());
    CURLcode code = out->global_init(CURL_GLOBAL_DEFAULT);
    return code == CURLE_OK || fail_to_load(err, out->easy_strerror(code));
}
