// connector/hive/metastore.h: calls to a Hive metastore, of version 2.3 or later.
// Each call has a connection of its own, so any thread that may wait can make one.
#pragma once
#include "connector/hive/wire.h"
#include "protocol/settings.h"

#define METASTORE_PROPERTIES                                                                     \
    "hive.metastore", "hive.metastore.uri", "hive.metastore.username", "hive.metastore-timeout", \
        "hive.metastore.thrift.client.connect-timeout", "hive.metastore.thrift.client.read-timeout"

typedef struct MetastoreHost {
    const char *uri, *name, *port;
} MetastoreHost;

typedef struct Metastore {
    LIST(MetastoreHost) hosts; // the first that takes the connection serves the call
    const char *user;          // owns what is created
    int64_t connect_timeout_ns, call_timeout_ns;
} Metastore;

MUST_USE bool metastore_configure(Properties properties, Arena *arena, Metastore *out, Error *err);

typedef struct MetastoreReply {
    Wire *value;   // NULL if the method has none
    int exception; // of a failure: its number in the method's `throws` clause, or zero
    bool is_lost;  // of a failure: the call was sent, and may have taken effect
} MetastoreReply;

// The arguments get the ids from 1 on, and NULL leaves one out.
#define METASTORE_CALL(metastore, method, arena, out, err, ...) \
    metastore_call(metastore, method, WIRE_STRUCT_OF(arena, __VA_ARGS__), arena, out, err)
MUST_USE bool metastore_call(const Metastore *metastore, const char *method, const Wire *arguments,
                             Arena *arena, MetastoreReply *out, Error *err);
