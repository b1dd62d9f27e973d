// connector/iceberg/definition.h: ConnectorOps' calls that give a table its columns and properties.
#pragma once
#include "connector/iceberg/commit.h"

TableWrite *iceberg_begin_create(Connector *connector, TableName name, ColumnDefs columns,
                                 const char *comment, Options properties, Arena *arena, Error *err);
TableWrite *iceberg_begin_replace(Connector *connector, Table *table, ColumnDefs columns, const char *comment,
                                  Options properties, Arena *arena, Error *err);
// Any change to a table but that of its name.
MUST_USE bool iceberg_alter(const IcebergConnector *connector, const Table *table, const TableChange *change,
                            Arena *arena, Error *err);
