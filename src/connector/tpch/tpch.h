// connector/tpch/tpch.h: the TPC-H tables at any scale, generated as they are read, with the rows of Trino's
// `tpch`.
#pragma once
#include "spi/connector.h"

MUST_USE Connector *tpch_create(Error *err);
