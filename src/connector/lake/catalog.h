// connector/lake/catalog.h: the lake's two halves: what is found in its directory, and what users create.
#pragma once
#include "connector/lake/names.h"
#include "spi/connector.h"

typedef struct Lake {
    Connector connector;
    Arena *arena;
    Directory directory;
    Connector *created; // keeps its tables and views in OWN_FOLDER; NULL without a directory
    ConnectorOps ops;
} Lake;

// changes.c: fills in the operations that change something. They pass on to `created`, and refuse what is
// found.
void lake_offer_changes(ConnectorOps *ops);
