// cli/script.h: the text of a script.
#pragma once
#include "base/text.h"

// From a file, or from standard input if `path` is NULL or "-". Without its byte order mark.
MUST_USE bool script_read(Arena *arena, const char *path, Text *out, Error *err);
