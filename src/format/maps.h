// format/maps.h: the maps of a file, whose keys nobody has checked.
#pragma once
#include "vector/nest.h"

// The result may be a nest. Where a key repeats, it keeps its first place and its last value. A null key is
// HIVE_BAD_DATA, to which the caller adds the file's name.
MUST_USE Vector *format_maps(Arena *arena, Nest maps, Error *err);
