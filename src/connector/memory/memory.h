// connector/memory/memory.h: tables that live in this process, in the compact form of src/column.
#pragma once
#include "base/memory.h"
#include "spi/connector.h"

// Rows are charged to `process_budget`, which must outlive the connector.
MUST_USE Connector *memory_connector_create(Budget *process_budget, Error *err);
