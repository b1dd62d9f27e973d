// base/library.h: shared libraries that are loaded on first use, so that they cost no start-up time.
#pragma once
#include "base/error.h"

// `symbols` ends with NULL, and `functions` is a struct with a pointer for each. The library stays loaded.
MUST_USE bool library_load(const char *file, const char *const *symbols, void *functions, Error *err);
