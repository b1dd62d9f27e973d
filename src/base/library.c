// base/library.c: finding a library's functions.
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const char *const *symbols, void *functions, Error *err) {
    void *library = dlopen(file, RTLD_LAZY), *function = library;
    for (char *next = functions; function && *symbols; symbols++) {
        function = dlsym(library, *symbols);
        next = mempcpy(next, &function, sizeof function);
    }
    return function || fail_with(err, ERR_CONFIGURATION_UNAVAILABLE, "Cannot load a library: %s", dlerror());
}
