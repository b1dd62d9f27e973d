// query/lookahead.h: hides the network's latency from the analysis of a statement with many tables.
#pragma once
#include "query/statement.h"

// Once the statement has its metadata.
void statement_look_ahead(Statement *statement);
