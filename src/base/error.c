// base/error.c: filling and naming errors.
#include "base/error.h"

#include "base/redact.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *type;
    int32_t number;
} codes[] = {
#define X(name, number, type) {#name, #type, number},
    ERROR_CODES(X)
#undef X
};

PRINTF_LIKE(4, 0)
static void fill(Error *err, SourcePos at, ErrorCode code, const char *format, va_list args) {
    // An argument may be the old message. There is room to see the end of a URL that will be cut.
    char message[8 * sizeof err->message];
    int whole_size = vsnprintf(message, sizeof message, format, args);
    size_t size = redact_in_place(message, strlen(message), REDACT_URLS);
    message[size] = '\0';
    if (size >= sizeof err->message || whole_size >= (int)sizeof message) {
        size_t end = MIN(size, sizeof err->message - 4);
        while (end > 0 && (message[end] & 0xC0) == 0x80) // cut between code points
            end--;
        memcpy(message + end, "...", 4);
    }
    err->code = code;
    err->position = at;
    memcpy(err->message, message, strlen(message) + 1);
}

#define FILL(err, at, code, format)    \
    va_list args;                      \
    va_start(args, format);            \
    fill(err, at, code, format, args); \
    va_end(args)

bool fail_with(Error *err, ErrorCode code, const char *format, ...) {
    FILL(err, (SourcePos){0}, code, format);
    return false;
}

bool fail_at(Error *err, SourcePos at, ErrorCode code, const char *format, ...) {
    FILL(err, at, code, format);
    return false;
}

void *fail_null(Error *err, ErrorCode code, const char *format, ...) {
    FILL(err, (SourcePos){0}, code, format);
    return NULL;
}

void *fail_null_at(Error *err, SourcePos at, ErrorCode code, const char *format, ...) {
    FILL(err, at, code, format);
    return NULL;
}

uint32_t error_code_count(void) { return COUNT_OF(codes); }
const char *error_name(ErrorCode code) { return codes[code].name; }
int32_t error_number(ErrorCode code) { return codes[code].number; }
const char *error_type(ErrorCode code) { return codes[code].type; }

bool error_is_suppressible(ErrorCode code) {
    return code == ERR_DIVISION_BY_ZERO || code == ERR_INVALID_CAST_ARGUMENT ||
           code == ERR_INVALID_FUNCTION_ARGUMENT || code == ERR_NUMERIC_VALUE_OUT_OF_RANGE;
}
