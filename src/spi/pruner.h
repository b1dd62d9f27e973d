// spi/pruner.h: a Scan whose pruner answers from conditions on the scan's columns. It serves any thread.
#pragma once
#include "spi/connector.h"

// `paths` are the fields of rows that are read, as chains of "$field" over some of `columns`; a column that
// none of them starts from is read whole. Everything is borrowed.
const Scan *scan_describe(Arena *arena, const Environment *environment, ExprList columns,
                          const uint32_t *positions, ExprList conjuncts, ExprList paths);
