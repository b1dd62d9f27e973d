// protocol/headers.c: reading a session from request headers, and writing its changes to response headers.
#include "protocol/headers.h"

#include <ctype.h>
#include <stdlib.h>

static const char *header_name(Arena *arena, Dialect dialect, const char *suffix) {
    return string_format(arena, "X-%s-%s", dialect.presto ? "Presto" : "Trino", suffix);
}

static bool has_family(HttpHeaders headers, const char *prefix) {
    FOR_EACH (header, headers)
        if (strncasecmp(header.name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static Text trim(Text text) {
    while (text.size && isspace((unsigned char)*text.data))
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

// A list comes as repeated headers, or joined with commas.
static NameList list_items(Arena *arena, HttpHeaders headers, const char *name) {
    NameList items = {0};
    FOR_EACH (header, headers) {
        for (const char *at = strcasecmp(header.name, name) == 0 ? header.value : ""; *at; at += *at == ',') {
            Text item = {at, strcspn(at, ",")};
            at += item.size;
            if (trim(item).size)
                LIST_PUSH(arena, &items, text_to_string(arena, trim(item)));
        }
    }
    return items;
}

// NULL for a broken escape, or one for the zero byte.
static const char *form_decode(Arena *arena, Text text) {
    char *decoded = arena_alloc(arena, text.size + 1), *out = decoded;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        if (*at != '%') {
            *out++ = *at == '+' ? ' ' : *at;
            continue;
        }
        TRY(end - at > 2 && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]));
        TRY(*out++ = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16));
        at += 2;
    }
    return decoded;
}

static const char *form_encode(Arena *arena, const char *text) {
    TextBuffer out = {.arena = arena};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || strchr("-_.* ", *at))
            buffer_printf(&out, "%c", *at == ' ' ? '+' : *at);
        else
            buffer_printf(&out, "%%%02X", *at);
    }
    return buffer_string(&out);
}

static bool read_properties(Arena *arena, HttpHeaders headers, const char *header, Properties *out,
                            Error *err) {
    NameList items = list_items(arena, headers, header);
    FOR_EACH (item, items) {
        const char *equals = strchr(item, '=');
        const char *name =
            equals && equals > item ? form_decode(arena, trim((Text){item, equals - item})) : NULL;
        const char *value = name ? form_decode(arena, trim(text_of(equals + 1))) : NULL;
        if (!value)
            return fail_with(err, ERR_GENERIC_USER_ERROR, "Invalid %s header", header);
        LIST_PUSH(arena, out, (Property){name, value});
    }
    return true;
}

bool headers_read_session(Arena *arena, HttpHeaders headers, ClientSession *session, Dialect *dialect,
                          Error *err) {
    *session = (ClientSession){0};
    *dialect = (Dialect){.presto = has_family(headers, "X-Presto-")};
    if (dialect->presto && has_family(headers, "X-Trino-"))
        return fail_with(err, ERR_GENERIC_USER_ERROR, "Both X-Trino- and X-Presto- headers are present");
    const struct {
        const char *suffix, **value;
    } fields[] = {{"User", &session->user},           {"Source", &session->source},
                  {"Catalog", &session->catalog},     {"Schema", &session->schema},
                  {"Path", &session->path},           {"Original-User", &session->original_user},
                  {"Time-Zone", &session->time_zone}, {"Transaction-Id", &session->transaction}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i].value = http_header(headers, header_name(arena, *dialect, fields[i].suffix));
    session->capabilities = session->transaction ? KEEPS_TRANSACTION : 0;
    if (session->transaction && strcasecmp(session->transaction, "NONE") == 0)
        session->transaction = NULL;
    if (session->transaction && strspn(session->transaction, "0123456789abcdefABCDEF-") != 36)
        return fail_with(err, ERR_GENERIC_USER_ERROR, "Invalid transaction ID");
    session->tags = list_items(arena, headers, header_name(arena, *dialect, "Client-Tags"));

    NameList capabilities = list_items(arena, headers, header_name(arena, *dialect, "Client-Capabilities"));
    FOR_EACH (capability, capabilities) {
        dialect->parametric_datetime |= strcmp(capability, "PARAMETRIC_DATETIME") == 0;
        session->capabilities |= strcmp(capability, "PATH") == 0 ? KEEPS_PATH : 0;
        session->capabilities |= strcmp(capability, "SESSION_AUTHORIZATION") == 0 ? KEEPS_USER : 0;
    }
    return read_properties(arena, headers, header_name(arena, *dialect, "Session"), &session->properties,
                           err) &&
           read_properties(arena, headers, header_name(arena, *dialect, "Prepared-Statement"),
                           &session->prepared, err);
}

const char *headers_pair(Arena *arena, Property property) {
    TRY(property.value);
    return string_format(arena, "%s=%s", form_encode(arena, property.name),
                         form_encode(arena, property.value));
}

static const char *removed_name(Arena *arena, Property property) {
    return property.name && !property.value ? form_encode(arena, property.name) : NULL;
}

HttpHeaders headers_of_change(Arena *arena, Dialect dialect, const SessionChange *change) {
    const HttpHeader all[] = {
        {"Set-Catalog", change->catalog},
        {"Set-Schema", change->schema},
        {"Set-Path", change->path},
        {"Set-Role", headers_pair(arena, (Property){"system", change->role})},
        {"Set-Authorization-User", change->user},
        {"Reset-Authorization-User", change->resets_user ? "true" : NULL},
        {"Started-Transaction-Id", change->transaction},
        {"Clear-Transaction-Id", change->ends_transaction ? "true" : NULL},
        {"Set-Session", headers_pair(arena, change->property)},
        {"Clear-Session", removed_name(arena, change->property)},
        {"Added-Prepare", headers_pair(arena, change->prepared)},
        {"Deallocated-Prepare", removed_name(arena, change->prepared)},
    };
    HttpHeaders headers = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].value)
            LIST_PUSH(arena, &headers, (HttpHeader){header_name(arena, dialect, all[i].name), all[i].value});
    return headers;
}
