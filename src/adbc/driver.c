// adbc/driver.c: the library's entry point, which fills the table of calls; and the calls that Stretto lacks.
#include "adbc/metadata.h"
#include "adbc/options.h"
#include "adbc/result.h"
#include "adbc/statement.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBER_BYTES = 24 };

static AdbcStatusCode refuse(const char *what, AdbcError *error) {
    Error err;
    fail_with(&err, ERR_NOT_SUPPORTED, "Stretto has no %s", what);
    return adbc_report(error, &err);
}

static AdbcStatusCode report_no_option(const char *key, const char *type, AdbcError *error) {
    Error err;
    fail_with(&err, ERR_NOT_FOUND, "The option '%s' has no value of type %s", key, type);
    return adbc_report(error, &err);
}

static AdbcStatusCode give_integer(const char *key, const char *text, int64_t *out, AdbcError *error) {
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return end == text || *end || errno ? report_no_option(key, "integer", error) : ADBC_STATUS_OK;
}

static struct AdbcDriver calls;

// An integer is an option's digits. No option is bytes or a double.
#define TYPED_OPTIONS(Handle)                                                                                \
    static AdbcStatusCode set_##Handle##_integer(struct Adbc##Handle *handle, const char *key,               \
                                                 int64_t value, AdbcError *error) {                          \
        char text[NUMBER_BYTES];                                                                             \
        snprintf(text, sizeof text, "%" PRId64, value);                                                      \
        return calls.Handle##SetOption(handle, key, text, error);                                            \
    }                                                                                                        \
    static AdbcStatusCode get_##Handle##_integer(struct Adbc##Handle *handle, const char *key, int64_t *out, \
                                                 AdbcError *error) {                                         \
        char text[NUMBER_BYTES] = "";                                                                        \
        AdbcStatusCode status = calls.Handle##GetOption(handle, key, text, &(size_t){sizeof text}, error);   \
        return status ? status : give_integer(key, text, out, error);                                        \
    }                                                                                                        \
    static AdbcStatusCode set_##Handle##_double(UNUSED struct Adbc##Handle *handle, UNUSED const char *key,  \
                                                UNUSED double value, AdbcError *error) {                     \
        return refuse("option of type double", error);                                                       \
    }                                                                                                        \
    static AdbcStatusCode get_##Handle##_double(UNUSED struct Adbc##Handle *handle, const char *key,         \
                                                UNUSED double *out, AdbcError *error) {                      \
        return report_no_option(key, "double", error);                                                       \
    }                                                                                                        \
    static AdbcStatusCode set_##Handle##_bytes(UNUSED struct Adbc##Handle *handle, UNUSED const char *key,   \
                                               UNUSED const uint8_t *value, UNUSED size_t size,              \
                                               AdbcError *error) {                                           \
        return refuse("option of type bytes", error);                                                        \
    }                                                                                                        \
    static AdbcStatusCode get_##Handle##_bytes(UNUSED struct Adbc##Handle *handle, const char *key,          \
                                               UNUSED uint8_t *out, UNUSED size_t *size, AdbcError *error) { \
        return report_no_option(key, "bytes", error);                                                        \
    }                                                                                                        \
    static void fill_##Handle##_options(void) {                                                              \
        calls.Handle##SetOptionInt = set_##Handle##_integer;                                                 \
        calls.Handle##GetOptionInt = get_##Handle##_integer;                                                 \
        calls.Handle##SetOptionDouble = set_##Handle##_double;                                               \
        calls.Handle##GetOptionDouble = get_##Handle##_double;                                               \
        calls.Handle##SetOptionBytes = set_##Handle##_bytes;                                                 \
        calls.Handle##GetOptionBytes = get_##Handle##_bytes;                                                 \
    }
TYPED_OPTIONS(Database)
TYPED_OPTIONS(Connection)
TYPED_OPTIONS(Statement)

static AdbcStatusCode read_partition(UNUSED struct AdbcConnection *handle, UNUSED const uint8_t *partition,
                                     UNUSED size_t size, UNUSED ArrowArrayStream *out, AdbcError *error) {
    return refuse("partitioned results", error);
}

static AdbcStatusCode execute_partitions(UNUSED struct AdbcStatement *handle, UNUSED ArrowSchema *schema,
                                         UNUSED struct AdbcPartitions *out, UNUSED int64_t *changed_rows,
                                         AdbcError *error) {
    return refuse("partitioned results", error);
}

static AdbcStatusCode set_substrait_plan(UNUSED struct AdbcStatement *handle, UNUSED const uint8_t *plan,
                                         UNUSED size_t size, AdbcError *error) {
    return refuse("Substrait plans", error);
}

static AdbcStatusCode get_statistic_names(UNUSED struct AdbcConnection *handle, UNUSED ArrowArrayStream *out,
                                          AdbcError *error) {
    return refuse("statistics in ADBC's form: use SHOW STATS", error);
}

static AdbcStatusCode get_statistics(struct AdbcConnection *handle, UNUSED const char *catalog,
                                     UNUSED const char *schema, UNUSED const char *table,
                                     UNUSED char is_approximate, ArrowArrayStream *out, AdbcError *error) {
    return get_statistic_names(handle, out, error);
}

static AdbcStatusCode release_driver(struct AdbcDriver *driver, UNUSED AdbcError *error) {
    driver->release = NULL;
    return ADBC_STATUS_OK;
}

static void fill_calls(void) {
    calls = (struct AdbcDriver){.release = release_driver,
                                .ConnectionReadPartition = read_partition,
                                .ConnectionGetStatistics = get_statistics,
                                .ConnectionGetStatisticNames = get_statistic_names,
                                .StatementExecutePartitions = execute_partitions,
                                .StatementSetSubstraitPlan = set_substrait_plan,
                                .ErrorGetDetailCount = adbc_error_detail_count,
                                .ErrorGetDetail = adbc_error_detail,
                                .ErrorFromArrayStream = adbc_stream_error};
    adbc_database_fill(&calls);
    adbc_connection_fill(&calls);
    adbc_metadata_fill(&calls);
    adbc_statement_fill(&calls);
    fill_Database_options();
    fill_Connection_options();
    fill_Statement_options();
}

AdbcStatusCode AdbcStrettoInit(int version, void *driver, AdbcError *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
        return refuse("other versions of ADBC than 1.0 and 1.1", error);
    pthread_once(&once, fill_calls);
    memcpy(driver, &calls, version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : sizeof calls);
    return ADBC_STATUS_OK;
}

// The header does not declare it, since every driver has one of this name.
__attribute__((alias("AdbcStrettoInit"), visibility("default"))) __typeof__(AdbcStrettoInit) AdbcDriverInit;
