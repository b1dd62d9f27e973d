// adbc/errors.c: the status, message and details of an error.
#include "adbc/errors.h"

#include "base/utf8.h"

#include <errno.h>

static bool name_has(ErrorCode code, const char *part) { return strstr(error_name(code), part); }

static AdbcStatusCode status_of(ErrorCode code) {
    switch (code) {
    case ERR_USER_CANCELED:
    case ERR_ADMINISTRATIVELY_KILLED: return ADBC_STATUS_CANCELLED;
    case ERR_EXCEEDED_TIME_LIMIT:
    case ERR_EXCEEDED_CPU_LIMIT: return ADBC_STATUS_TIMEOUT;
    case ERR_PERMISSION_DENIED: return ADBC_STATUS_UNAUTHORIZED;
    case ERR_NOT_SUPPORTED:
    case ERR_UNSUPPORTED_SUBQUERY:
    case ERR_UNSUPPORTED_TABLE_TYPE:
    case ERR_UNSUPPORTED_ISOLATION_LEVEL: return ADBC_STATUS_NOT_IMPLEMENTED;
    case ERR_CONSTRAINT_VIOLATION:
    case ERR_TRANSACTION_CONFLICT: return ADBC_STATUS_INTEGRITY;
    case ERR_UNKNOWN_TRANSACTION:
    case ERR_NOT_IN_TRANSACTION:
    case ERR_TRANSACTION_ALREADY_ABORTED:
    case ERR_READ_ONLY_VIOLATION:
    case ERR_AUTOCOMMIT_WRITE_CONFLICT:
    case ERR_SCHEMA_NOT_EMPTY: return ADBC_STATUS_INVALID_STATE;
    case ERR_DIVISION_BY_ZERO:
    case ERR_INVALID_CAST_ARGUMENT:
    case ERR_INVALID_FUNCTION_ARGUMENT:
    case ERR_NUMERIC_VALUE_OUT_OF_RANGE:
    case ERR_SUBQUERY_MULTIPLE_ROWS:
    case ERR_MERGE_TARGET_ROW_MULTIPLE_MATCHES:
    case ERR_JSON_INPUT_CONVERSION_ERROR:
    case ERR_JSON_OUTPUT_CONVERSION_ERROR:
    case ERR_JSON_VALUE_RESULT_ERROR:
    case ERR_PATH_EVALUATION_ERROR:
    case ERR_HIVE_BAD_DATA:
    case ERR_HIVE_INVALID_PARTITION_VALUE:
    case ERR_ICEBERG_INVALID_METADATA: return ADBC_STATUS_INVALID_DATA;
    case ERR_CONFIGURATION_INVALID: return ADBC_STATUS_INVALID_ARGUMENT;
    default: break;
    }
    const char *type = error_type(code);
    return name_has(code, "NOT_FOUND")           ? ADBC_STATUS_NOT_FOUND
           : name_has(code, "ALREADY_EXISTS")    ? ADBC_STATUS_ALREADY_EXISTS
           : strcmp(type, "USER_ERROR") == 0     ? ADBC_STATUS_INVALID_ARGUMENT
           : strcmp(type, "INTERNAL_ERROR") == 0 ? ADBC_STATUS_INTERNAL
                                                 : ADBC_STATUS_IO;
}

// An AdbcError of version 1.0 has only its message to lead here.
typedef struct Report {
    Arena *arena;
    const char *details[3];
    char message[];
} Report;

static const char *const detail_keys[] = {"error_name", "error_code", "error_type"};

static bool has_details(const AdbcError *error) {
    return error->vendor_code == ADBC_ERROR_VENDOR_CODE_PRIVATE_DATA;
}

static void release_error(AdbcError *error) {
    arena_destroy(CONTAINER_OF(error->message, Report, message)->arena);
    error->message = NULL;
    error->release = NULL;
    if (has_details(error))
        error->private_data = NULL;
}

AdbcStatusCode adbc_report_as(AdbcStatusCode status, AdbcError *out, const Error *err) {
    if (!out)
        return status;
    if (out->release)
        out->release(out);
    Arena *arena = arena_create(NULL);
    TextBuffer message = {.arena = arena};
    buffer_printf(&message, "%s: ", error_name(err->code));
    if (err->position.line)
        buffer_printf(&message, "line %u:%u: ", err->position.line, err->position.column);
    utf8_append_mended(&message, text_of(err->message));
    Report *report = arena_alloc(arena, sizeof *report + message.size + 1);
    *report = (Report){
        arena,
        {error_name(err->code), string_format(arena, "%d", error_number(err->code)), error_type(err->code)}};
    out->message = memcpy(report->message, message.data, message.size);
    out->release = release_error;
    memset(out->sqlstate, 0, sizeof out->sqlstate);
    if (has_details(out))
        out->private_data = report;
    else
        out->vendor_code = error_number(err->code);
    return status;
}

AdbcStatusCode adbc_report(AdbcError *out, const Error *err) {
    return adbc_report_as(status_of(err->code), out, err);
}

AdbcStatusCode adbc_report_state(AdbcError *out, const char *message) {
    Error err;
    fail_with(&err, ERR_GENERIC_USER_ERROR, "%s", message);
    return adbc_report_as(ADBC_STATUS_INVALID_STATE, out, &err);
}

int adbc_errno(AdbcStatusCode status) {
    switch (status) {
    case ADBC_STATUS_OK: return 0;
    case ADBC_STATUS_CANCELLED: return ECANCELED;
    case ADBC_STATUS_TIMEOUT: return ETIMEDOUT;
    case ADBC_STATUS_NOT_IMPLEMENTED: return ENOSYS;
    case ADBC_STATUS_NOT_FOUND: return ENOENT;
    case ADBC_STATUS_UNAUTHORIZED: return EACCES;
    case ADBC_STATUS_INVALID_ARGUMENT:
    case ADBC_STATUS_INVALID_DATA: return EINVAL;
    default: return EIO;
    }
}

int adbc_error_detail_count(const AdbcError *error) {
    return error && error->release == release_error && has_details(error) ? (int)COUNT_OF(detail_keys) : 0;
}

struct AdbcErrorDetail adbc_error_detail(const AdbcError *error, int index) {
    if (index < 0 || index >= adbc_error_detail_count(error))
        return (struct AdbcErrorDetail){0};
    const char *value = ((const Report *)error->private_data)->details[index];
    return (struct AdbcErrorDetail){detail_keys[index], (const uint8_t *)value, strlen(value)};
}
