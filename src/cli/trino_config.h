// cli/trino_config.h: the file in which Trino's command line finds the defaults of its options.
#pragma once
#include "protocol/statement.h"

// By their names without dashes. None if there is no file.
MUST_USE bool trino_config_read(Arena *arena, Properties *out, Error *err);
