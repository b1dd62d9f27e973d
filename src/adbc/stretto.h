// stretto.h: Stretto as a library. It is a driver for ADBC 1.1, the Arrow project's interface to databases.
// Give AdbcStrettoInit() a struct AdbcDriver and call what it puts there, or let a driver manager load it.
// ADBC's own header is used where it is installed. Otherwise this one declares what the driver needs of it.
#pragma once

#ifdef __has_include
#if __has_include(<arrow-adbc/adbc.h>)
#include <arrow-adbc/adbc.h>
#endif
#endif

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "vector/arrow_abi.h"

#ifndef ADBC
#define ADBC

typedef uint8_t AdbcStatusCode;
#define ADBC_STATUS_OK 0
#define ADBC_STATUS_UNKNOWN 1
#define ADBC_STATUS_NOT_IMPLEMENTED 2
#define ADBC_STATUS_NOT_FOUND 3
#define ADBC_STATUS_ALREADY_EXISTS 4
#define ADBC_STATUS_INVALID_ARGUMENT 5
#define ADBC_STATUS_INVALID_STATE 6
#define ADBC_STATUS_INVALID_DATA 7
#define ADBC_STATUS_INTEGRITY 8
#define ADBC_STATUS_INTERNAL 9
#define ADBC_STATUS_IO 10
#define ADBC_STATUS_CANCELLED 11
#define ADBC_STATUS_TIMEOUT 12
#define ADBC_STATUS_UNAUTHENTICATED 13
#define ADBC_STATUS_UNAUTHORIZED 14

#define ADBC_VERSION_1_0_0 1000000
#define ADBC_VERSION_1_1_0 1001000

#define ADBC_INFO_VENDOR_NAME 0
#define ADBC_INFO_VENDOR_VERSION 1
#define ADBC_INFO_VENDOR_SQL 3
#define ADBC_INFO_VENDOR_SUBSTRAIT 4
#define ADBC_INFO_DRIVER_NAME 100
#define ADBC_INFO_DRIVER_VERSION 101
#define ADBC_INFO_DRIVER_ADBC_VERSION 103

#define ADBC_OBJECT_DEPTH_ALL 0
#define ADBC_OBJECT_DEPTH_CATALOGS 1
#define ADBC_OBJECT_DEPTH_DB_SCHEMAS 2
#define ADBC_OBJECT_DEPTH_TABLES 3

#define ADBC_OPTION_VALUE_ENABLED "true"
#define ADBC_OPTION_VALUE_DISABLED "false"
#define ADBC_OPTION_USERNAME "username"
#define ADBC_CONNECTION_OPTION_AUTOCOMMIT "adbc.connection.autocommit"
#define ADBC_CONNECTION_OPTION_READ_ONLY "adbc.connection.readonly"
#define ADBC_CONNECTION_OPTION_CURRENT_CATALOG "adbc.connection.catalog"
#define ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA "adbc.connection.db_schema"
#define ADBC_CONNECTION_OPTION_ISOLATION_LEVEL "adbc.connection.transaction.isolation_level"
#define ADBC_OPTION_ISOLATION_LEVEL_DEFAULT "adbc.connection.transaction.isolation.default"
#define ADBC_OPTION_ISOLATION_LEVEL_READ_UNCOMMITTED "adbc.connection.transaction.isolation.read_uncommitted"
#define ADBC_OPTION_ISOLATION_LEVEL_READ_COMMITTED "adbc.connection.transaction.isolation.read_committed"
#define ADBC_OPTION_ISOLATION_LEVEL_REPEATABLE_READ "adbc.connection.transaction.isolation.repeatable_read"
#define ADBC_OPTION_ISOLATION_LEVEL_SERIALIZABLE "adbc.connection.transaction.isolation.serializable"
#define ADBC_INGEST_OPTION_TARGET_CATALOG "adbc.ingest.target_catalog"
#define ADBC_INGEST_OPTION_TARGET_DB_SCHEMA "adbc.ingest.target_db_schema"
#define ADBC_INGEST_OPTION_TARGET_TABLE "adbc.ingest.target_table"
#define ADBC_INGEST_OPTION_TEMPORARY "adbc.ingest.temporary"
#define ADBC_INGEST_OPTION_MODE "adbc.ingest.mode"
#define ADBC_INGEST_OPTION_MODE_CREATE "adbc.ingest.mode.create"
#define ADBC_INGEST_OPTION_MODE_APPEND "adbc.ingest.mode.append"
#define ADBC_INGEST_OPTION_MODE_REPLACE "adbc.ingest.mode.replace"
#define ADBC_INGEST_OPTION_MODE_CREATE_APPEND "adbc.ingest.mode.create_append"

// Start with zeros, and call release() once a call has filled it. ADBC 1.0 lacks the last two fields, so they
// are used only if `vendor_code` starts as ADBC_ERROR_VENDOR_CODE_PRIVATE_DATA; it then has details.
struct AdbcError {
    char *message;
    int32_t vendor_code;
    char sqlstate[5];
    void (*release)(struct AdbcError *error);
    void *private_data;
    struct AdbcDriver *private_driver;
};
#define ADBC_ERROR_VENDOR_CODE_PRIVATE_DATA INT32_MIN

struct AdbcErrorDetail {
    const char *key;
    const uint8_t *value;
    size_t value_length;
};

// These three start as zeros.
struct AdbcDatabase {
    void *private_data;
    struct AdbcDriver *private_driver;
};

struct AdbcConnection {
    void *private_data;
    struct AdbcDriver *private_driver;
};

struct AdbcStatement {
    void *private_data;
    struct AdbcDriver *private_driver;
};

struct AdbcPartitions;

// clang-format off
#define STRETTO_ON(Handle, name, ...) AdbcStatusCode (*Handle##name)(struct Adbc##Handle *, __VA_ARGS__)

// STRETTO_ON(Database, Init, ...) declares DatabaseInit(struct AdbcDatabase *, ...). The order is the ABI.
struct AdbcDriver {
    void *private_data, *private_manager;
    AdbcStatusCode (*release)(struct AdbcDriver *, struct AdbcError *);

    STRETTO_ON(Database, Init, struct AdbcError *);
    STRETTO_ON(Database, New, struct AdbcError *);
    STRETTO_ON(Database, SetOption, const char *key, const char *value, struct AdbcError *);
    STRETTO_ON(Database, Release, struct AdbcError *);

    STRETTO_ON(Connection, Commit, struct AdbcError *);
    STRETTO_ON(Connection, GetInfo, const uint32_t *codes, size_t count, struct ArrowArrayStream *,
               struct AdbcError *);
    STRETTO_ON(Connection, GetObjects, int depth, const char *catalog, const char *schema, const char *table,
               const char **table_types, const char *column, struct ArrowArrayStream *, struct AdbcError *);
    STRETTO_ON(Connection, GetTableSchema, const char *catalog, const char *schema, const char *table,
               struct ArrowSchema *, struct AdbcError *);
    STRETTO_ON(Connection, GetTableTypes, struct ArrowArrayStream *, struct AdbcError *);
    STRETTO_ON(Connection, Init, struct AdbcDatabase *, struct AdbcError *);
    STRETTO_ON(Connection, New, struct AdbcError *);
    STRETTO_ON(Connection, SetOption, const char *key, const char *value, struct AdbcError *);
    STRETTO_ON(Connection, ReadPartition, const uint8_t *, size_t, struct ArrowArrayStream *, struct AdbcError *);
    STRETTO_ON(Connection, Release, struct AdbcError *);
    STRETTO_ON(Connection, Rollback, struct AdbcError *);

    STRETTO_ON(Statement, Bind, struct ArrowArray *, struct ArrowSchema *, struct AdbcError *);
    STRETTO_ON(Statement, BindStream, struct ArrowArrayStream *, struct AdbcError *);
    STRETTO_ON(Statement, ExecuteQuery, struct ArrowArrayStream *, int64_t *changed_rows, struct AdbcError *);
    STRETTO_ON(Statement, ExecutePartitions, struct ArrowSchema *, struct AdbcPartitions *, int64_t *,
               struct AdbcError *);
    STRETTO_ON(Statement, GetParameterSchema, struct ArrowSchema *, struct AdbcError *);
    AdbcStatusCode (*StatementNew)(struct AdbcConnection *, struct AdbcStatement *, struct AdbcError *);
    STRETTO_ON(Statement, Prepare, struct AdbcError *);
    STRETTO_ON(Statement, Release, struct AdbcError *);
    STRETTO_ON(Statement, SetOption, const char *key, const char *value, struct AdbcError *);
    STRETTO_ON(Statement, SetSqlQuery, const char *sql, struct AdbcError *);
    STRETTO_ON(Statement, SetSubstraitPlan, const uint8_t *, size_t, struct AdbcError *);

    // The rest are not in ADBC 1.0.
    int (*ErrorGetDetailCount)(const struct AdbcError *);
    struct AdbcErrorDetail (*ErrorGetDetail)(const struct AdbcError *, int index);
    const struct AdbcError *(*ErrorFromArrayStream)(struct ArrowArrayStream *, AdbcStatusCode *);

    STRETTO_ON(Database, GetOption, const char *key, char *value, size_t *size, struct AdbcError *);
    STRETTO_ON(Database, GetOptionBytes, const char *key, uint8_t *value, size_t *size, struct AdbcError *);
    STRETTO_ON(Database, GetOptionDouble, const char *key, double *value, struct AdbcError *);
    STRETTO_ON(Database, GetOptionInt, const char *key, int64_t *value, struct AdbcError *);
    STRETTO_ON(Database, SetOptionBytes, const char *key, const uint8_t *value, size_t size, struct AdbcError *);
    STRETTO_ON(Database, SetOptionDouble, const char *key, double value, struct AdbcError *);
    STRETTO_ON(Database, SetOptionInt, const char *key, int64_t value, struct AdbcError *);

    STRETTO_ON(Connection, Cancel, struct AdbcError *);
    STRETTO_ON(Connection, GetOption, const char *key, char *value, size_t *size, struct AdbcError *);
    STRETTO_ON(Connection, GetOptionBytes, const char *key, uint8_t *value, size_t *size, struct AdbcError *);
    STRETTO_ON(Connection, GetOptionDouble, const char *key, double *value, struct AdbcError *);
    STRETTO_ON(Connection, GetOptionInt, const char *key, int64_t *value, struct AdbcError *);
    STRETTO_ON(Connection, GetStatistics, const char *catalog, const char *schema, const char *table, char,
               struct ArrowArrayStream *, struct AdbcError *);
    STRETTO_ON(Connection, GetStatisticNames, struct ArrowArrayStream *, struct AdbcError *);
    STRETTO_ON(Connection, SetOptionBytes, const char *key, const uint8_t *value, size_t size, struct AdbcError *);
    STRETTO_ON(Connection, SetOptionDouble, const char *key, double value, struct AdbcError *);
    STRETTO_ON(Connection, SetOptionInt, const char *key, int64_t value, struct AdbcError *);

    STRETTO_ON(Statement, Cancel, struct AdbcError *);
    STRETTO_ON(Statement, ExecuteSchema, struct ArrowSchema *, struct AdbcError *);
    STRETTO_ON(Statement, GetOption, const char *key, char *value, size_t *size, struct AdbcError *);
    STRETTO_ON(Statement, GetOptionBytes, const char *key, uint8_t *value, size_t *size, struct AdbcError *);
    STRETTO_ON(Statement, GetOptionDouble, const char *key, double *value, struct AdbcError *);
    STRETTO_ON(Statement, GetOptionInt, const char *key, int64_t *value, struct AdbcError *);
    STRETTO_ON(Statement, SetOptionBytes, const char *key, const uint8_t *value, size_t size, struct AdbcError *);
    STRETTO_ON(Statement, SetOptionDouble, const char *key, double value, struct AdbcError *);
    STRETTO_ON(Statement, SetOptionInt, const char *key, int64_t value, struct AdbcError *);
};
// clang-format on
#undef STRETTO_ON
#define ADBC_DRIVER_1_0_0_SIZE (offsetof(struct AdbcDriver, ErrorGetDetailCount))
#endif

// Fills `driver`, a struct AdbcDriver of ADBC_VERSION_1_1_0 or ADBC_VERSION_1_0_0. The library also has it
// under the name AdbcDriverInit, which older driver managers look for.
__attribute__((visibility("default"))) AdbcStatusCode AdbcStrettoInit(int version, void *driver,
                                                                      struct AdbcError *error);

#ifdef __cplusplus
}
#endif
