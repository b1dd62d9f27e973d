// connector/mysql/mysql.h: the `mysql` and `mariadb` connectors, either of which reads either server.
#pragma once
#include "connector/database/database.h"

extern const DatabaseKind mysql_kind;
extern const char *const mysql_properties[];
