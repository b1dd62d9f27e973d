// connector/kinds.h: the connectors that a catalog file can name.
#pragma once
#include "protocol/statement.h"
#include "spi/connector.h"
#include "storage/storage.h"

#define CONNECTOR_NAME "connector.name"

typedef struct CatalogSetup {
    const char *name;
    Properties properties;  // of the file; each is one that the kind takes
    Arena *arena;           // outlasts the connector, as they do; only for use while it is made
    Budget *budget;         // the process's
    bool is_confined;       // a server reads only where its operator allows
    bool is_untrusted;      // a server's client has given the properties, so they may name none of its files
    NameList *idle;         // gets the settings that have no effect
    const Storage *storage; // made from the properties, for a kind that `has_files`
} CatalogSetup;

// Makes no request. A fault in the properties is CONFIGURATION_INVALID, and names the property. A connector
// that Stretto lacks is NOT_SUPPORTED.
MUST_USE Connector *connector_create(CatalogSetup setup, Error *err);
bool connector_has_files(Properties properties);
