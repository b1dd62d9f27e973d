// spi/sink_place.h: what the engine lends to a connector's sink.
#pragma once
#include "spi/connector.h"

// The sinks of one write on one node. It outlasts them all.
typedef struct SinkGroup {
    Arena *arena;       // for use within open_sink(), whose calls for one group never overlap
    void *shared;       // the connector's; NULL at first
    uint32_t count;     // the most sinks that it will have
    size_t share_bytes; // how much each may hold of the rows that it writes
} SinkGroup;

struct SinkPlace {
    SinkGroup *group;
    // Puts a page of flat vectors on disk. NULL if the query may not spill.
    const void *(*spill)(void *context, const Page *page, Error *err);
    // Any sink of the group may read it back.
    Page *(*unspill)(const void *spilled, TypeList types, Arena *arena, Error *err);
    void *context;
};
