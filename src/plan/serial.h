// plan/serial.h: a fragment as bytes, for a worker of the same version.
#pragma once
#include "base/codec.h"
#include "plan/fragment.h"

typedef struct ConnectorFinder {
    // For a reader: what restores a table, until `arena` dies. A NULL catalog serves FROM 'path'.
    Connector *(*find)(void *context, const char *catalog, Text definition, Arena *arena, Error *err);
    void *context;
    Metadata *metadata; // for a writer, to define the catalogs; NULL if all are built in
} ConnectorFinder;

// Every table that it scans must have save(). Needs the planner's stack.
// Reading any bytes is safe, and gives a plan that has the shape of one (plan/shape.h). That the plan makes
// sense rests on its sender, who holds the cluster's secret.
MUST_USE bool codec_fragment(Codec *codec, Fragment *fragment, ConnectorFinder connectors, Error *err);
