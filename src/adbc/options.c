// adbc/options.c: the options that make up a session, and reading and giving values.
#include "adbc/options.h"

#include "base/names.h"
#include "base/thread.h"
#include "query/properties.h"

static const struct SessionKey {
    const char *key;
    size_t offset;
} session_keys[] = {
    {"catalog", offsetof(ClientSession, catalog)},
    {"schema", offsetof(ClientSession, schema)},
    {"user", offsetof(ClientSession, user)},
    {ADBC_CONNECTION_OPTION_CURRENT_CATALOG, offsetof(ClientSession, catalog)},
    {ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA, offsetof(ClientSession, schema)},
    {ADBC_OPTION_USERNAME, offsetof(ClientSession, user)},
};

static const char **field_named(const ClientSession *session, const char *key) {
    for (size_t i = 0; i < COUNT_OF(session_keys); i++)
        if (strcmp(session_keys[i].key, key) == 0)
            return (const char **)((const char *)session + session_keys[i].offset);
    return NULL;
}

static const char *property_named(const char *key) {
    size_t size = strlen(SESSION_OPTION_PREFIX);
    return strncmp(key, SESSION_OPTION_PREFIX, size) == 0 ? key + size : NULL;
}

static bool check_property(Property property, Error *err) {
    locale_t before = thread_use_c_locale();
    bool ok = property.value ? properties_apply(&(SessionValues){0}, (Properties){&property, 1, 0}, err)
                             : property_find(property.name, err) != NULL;
    uselocale(before);
    return ok;
}

bool adbc_set_session_option(Arena *arena, ClientSession *session, const char *key, const char *value,
                             const char *const *other_keys, Error *err) {
    const char **field = field_named(session, key);
    SessionChange change = {.property = {property_named(key), value}};
    if (field == &session->user && !(value && *value))
        return adbc_fail_option_value(key, value, "a name", err);
    if (field) {
        *field = value && *value ? text_to_string(arena, text_of(value)) : NULL;
        return true;
    }
    if (change.property.name) {
        TRY(check_property(change.property, err));
        client_session_apply(arena, session, &change);
        return true;
    }
    NameList keys = {0};
    for (size_t i = 0; i < COUNT_OF(session_keys); i++)
        LIST_PUSH(arena, &keys, session_keys[i].key);
    for (; *other_keys; other_keys++)
        LIST_PUSH(arena, &keys, *other_keys);
    return adbc_fail_unknown_option(key, keys, err);
}

const char *adbc_get_session_option(const ClientSession *session, const char *key) {
    const char **field = field_named(session, key), *property = property_named(key);
    return field ? *field : property ? properties_get(session->properties, property) : NULL;
}

bool adbc_fail_unknown_option(const char *key, NameList keys, Error *err) {
    fail_with(err, ERR_NOT_SUPPORTED, "Unknown option '%s'", key);
    return error_suggest(err, name_nearest(text_of(key), keys));
}

bool adbc_fail_option_value(const char *key, const char *value, const char *expected, Error *err) {
    return fail_with(err, ERR_CONFIGURATION_INVALID, "The option '%s' takes %s, not '%s'", key, expected,
                     value ? value : "");
}

bool adbc_read_flag(const char *key, const char *value, bool *out, Error *err) {
    *out = value && strcmp(value, ADBC_OPTION_VALUE_ENABLED) == 0;
    return *out || (value && strcmp(value, ADBC_OPTION_VALUE_DISABLED) == 0) ||
           adbc_fail_option_value(key, value, "true or false", err);
}

AdbcStatusCode adbc_give_option(const char *key, const char *value, char *out, size_t *size,
                                AdbcError *error) {
    Error err;
    if (!value)
        return adbc_outcome(fail_with(&err, ERR_NOT_FOUND, "The option '%s' is not set", key), error, &err);
    size_t needed = strlen(value) + 1;
    if (needed <= *size)
        memcpy(out, value, needed);
    *size = needed;
    return ADBC_STATUS_OK;
}
