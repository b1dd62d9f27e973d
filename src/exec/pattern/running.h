// exec/pattern/running.h: an aggregate in a condition, over a match that grows and shrinks.
// Its state is saved every few rows, so a value costs the same however long the match is.
#pragma once
#include "exec/pattern/matcher.h"
#include "exec/pattern/terms.h"

typedef struct RunningAggregate RunningAggregate;

// The reader's trail holds just the one match.
RunningAggregate *running_create(TermReader *reader, uint32_t term);
// After the trail has been cut back.
void running_rewind(RunningAggregate *running);
// One row.
MUST_USE const Vector *running_value(RunningAggregate *running, const Match *match, Arena *arena);
// Adds what its later values depend on.
MUST_USE bool running_describe(RunningAggregate *running, const Match *match, Fingerprint *print);
