// connector/postgresql/postgresql.h: the `postgresql` connector, for version 12 and later.
#pragma once
#include "connector/database/database.h"

extern const DatabaseKind postgresql_kind;
extern const char *const postgresql_properties[];
