// base/error.h: how failure travels. Where a function can fail, `false` or NULL means that its Error is
// filled; "not found" goes in an out-parameter. Never TRY while holding a lock.
#pragma once
#include "base/core.h"
#include "base/error_codes.h"

typedef enum ErrorCode {
#define X(name, number, type) ERR_##name,
    ERROR_CODES(X)
#undef X
} ErrorCode;

// Line and column count from 1, in code points; both are zero when no SQL text is to blame.
typedef struct SourcePos {
    uint32_t line, column;
} SourcePos;

typedef struct Error {
    ErrorCode code;
    SourcePos position;
    char message[512]; // without "line 1:2: "; inline, so that a lack of memory can be reported
} Error;

// These fill `err` and return false. Only the code that finds the fault calls them.
PRINTF_LIKE(3, 4) bool fail_with(Error *err, ErrorCode code, const char *format, ...);
PRINTF_LIKE(4, 5) bool fail_at(Error *err, SourcePos at, ErrorCode code, const char *format, ...);
// The same, for functions that return a pointer.
PRINTF_LIKE(3, 4) void *fail_null(Error *err, ErrorCode code, const char *format, ...);
PRINTF_LIKE(4, 5) void *fail_null_at(Error *err, SourcePos at, ErrorCode code, const char *format, ...);

// 0 is false, NULL and STEP_FAILED alike.
#define TRY(ok)              \
    do {                     \
        if (UNLIKELY(!(ok))) \
            return 0;        \
    } while (0)

uint32_t error_code_count(void);
const char *error_name(ErrorCode code);
int32_t error_number(ErrorCode code);
const char *error_type(ErrorCode code); // USER_ERROR, INTERNAL_ERROR, INSUFFICIENT_RESOURCES or EXTERNAL
// Whether SQL's try() turns the error into a null.
bool error_is_suppressible(ErrorCode code);
