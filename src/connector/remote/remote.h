// connector/remote/remote.h: the `remote` connector: a catalog of another cluster, read over the client
// protocol.
#pragma once
#include "connector/database/database.h"

extern const DatabaseKind remote_kind;
