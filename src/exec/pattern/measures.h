// exec/pattern/measures.h: the measures of a chunk of matches, a page of places at a time.
// The rows of an aggregate's variable are laid out match after match, where they are a window function's
// frames.
#pragma once
#include "exec/pattern/terms.h"

typedef struct Measures Measures;

Measures *measures_create(TermReader reader, Arena *scratch);
// Begins a chunk of at most a page of matches.
void measures_reset(Measures *measures, const RowBuffer *batch);
// Fills in `first_entry`. The copy lasts as long as the chunk.
MUST_USE const Match *measures_add(Measures *measures, Match match, const Label *labels);
const Trail *measures_trail(const Measures *measures);
// After the last match: computes a page of the aggregates' arguments. Call it until `*is_ready`.
MUST_USE bool measures_prepare(Measures *measures, bool *is_ready);
// In `scratch`. The places ascend, also from one call to the next.
MUST_USE Page *measures_evaluate(Measures *measures, const Place *places, uint32_t count);
