// adbc/errors.h: from the engine's errors to ADBC's. Each of these takes a NULL AdbcError.
#pragma once
#include "adbc/stretto.h"
#include "base/error.h"

typedef struct AdbcError AdbcError;

// These fill `out` with "NAME: line 1:2: message", and give the status: the one that fits the error, or this
// one.
AdbcStatusCode adbc_report(AdbcError *out, const Error *err);
AdbcStatusCode adbc_report_as(AdbcStatusCode status, AdbcError *out, const Error *err);
static inline AdbcStatusCode adbc_outcome(bool ok, AdbcError *out, const Error *err) {
    return ok ? ADBC_STATUS_OK : adbc_report(out, err);
}
// For a call that comes at the wrong time.
AdbcStatusCode adbc_report_state(AdbcError *out, const char *message);

int adbc_errno(AdbcStatusCode status); // for a stream
int adbc_error_detail_count(const AdbcError *error);
struct AdbcErrorDetail adbc_error_detail(const AdbcError *error, int index);
