// adbc/statement.h: an ADBC statement: SQL text or a table to ingest into, and the data that is bound to it.
#pragma once
#include "adbc/stretto.h"

void adbc_statement_fill(struct AdbcDriver *driver); // as adbc_database_fill()
