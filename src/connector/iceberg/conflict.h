// connector/iceberg/conflict.h: whether a change still holds after what other writers did meanwhile.
#pragma once
#include "connector/iceberg/snapshot.h"

// What rules the change out; or NULL. `parent` is the snapshot that is now current, with all files loaded.
const char *find_conflict(const SnapshotChange *change, const Contents *parent, Arena *arena);
