// adbc/options.h: what the options of databases, connections and statements have in common.
// Every value is a string. Setting NULL takes an option back.
#pragma once
#include "adbc/errors.h"
#include "protocol/statement.h"

#define SESSION_OPTION_PREFIX "session."

// Sets the catalog, schema, user or a session property. Fails with NOT_SUPPORTED for any other key, and then
// suggests the nearest of those and of `other_keys`, which ends with NULL.
MUST_USE bool adbc_set_session_option(Arena *arena, ClientSession *session, const char *key,
                                      const char *value, const char *const *other_keys, Error *err);
const char *adbc_get_session_option(const ClientSession *session, const char *key); // or NULL

bool adbc_fail_unknown_option(const char *key, NameList keys, Error *err);
bool adbc_fail_option_value(const char *key, const char *value, const char *expected, Error *err);
MUST_USE bool adbc_read_flag(const char *key, const char *value, bool *out, Error *err);
static inline const char *adbc_flag_text(bool flag) {
    return flag ? ADBC_OPTION_VALUE_ENABLED : ADBC_OPTION_VALUE_DISABLED;
}

// Answers GetOption: `*size` becomes that of `value` with its terminator, and `out` gets it if it fits. NULL
// is an option that is not set.
AdbcStatusCode adbc_give_option(const char *key, const char *value, char *out, size_t *size,
                                AdbcError *error);
