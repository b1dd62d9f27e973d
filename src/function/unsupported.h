// function/unsupported.h: Trino's functions that Stretto lacks, so that a call is not taken for a
// misspelling.
#pragma once
#include "base/core.h"

bool function_is_unsupported(const char *name);
