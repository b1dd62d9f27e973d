// format/orc/statistics.h: what statistics and Bloom filters make certain of a column without children.
#pragma once
#include "format/orc/stripe.h"

// From a ColumnStatistics message about `row_count` rows, in the node's type. `stripe` is NULL if it is not
// at hand. With `as_estimate`, what is merely likely will do.
ValueRange orc_range(const OrcFile *file, const StripeLayout *stripe, uint32_t node, Text message,
                     uint64_t row_count, bool as_estimate);
// A node's message among a stripe's; empty if there is none.
Text orc_stripe_statistics(const OrcStripe *stripe, uint32_t node);

MUST_USE bool orc_column_range(const DataFile *file, const Projection *column, bool as_estimate, Arena *arena,
                               ValueRange *out, Error *err);
MUST_USE bool orc_column_statistics(const DataFile *file, File *source, uint32_t column,
                                    ColumnStatistics *out, Error *err);

// bloom.c: gives a group's range its `may_contain`, if a filter can be trusted. That reads the filters when
// it is first asked.
void orc_add_bloom(StripeLayout *stripe, uint32_t node, uint64_t group, Arena *arena, ValueRange *range);
