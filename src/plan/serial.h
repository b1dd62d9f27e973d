// plan/serial.h: a fragment as bytes, for a worker of the same version.
#pragma once
#include "base/codec.h"
#include "plan/fragment.h"

// How a reader finds what restores a table. A NULL catalog serves FROM 'path'. Gives NULL if there is none.
typedef struct ConnectorFinder {
    Connector *(*find)(void *context, const char *catalog);
    void *context;
} ConnectorFinder;

// Every table that it scans must have save(). Needs the planner's stack.
MUST_USE bool codec_fragment(Codec *codec, Fragment *fragment, ConnectorFinder connectors, Error *err);
