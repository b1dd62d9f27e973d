// server/login/origin.c: the headers Host, Origin, Forwarded (RFC 7239) and X-Forwarded-*.
#include "server/login/origin.h"

#include <fnmatch.h>

static bool refuse(HttpRequest *request, const char *reason) {
    http_refuse(request, 403, reason, (NameList){0});
    return false;
}

// An address cannot be pointed elsewhere, so it is always allowed.
static bool check_host(HttpRequest *request, const ServerSettings *settings, bool authenticates,
                       const char *authority) {
    Authority parts, own;
    if (!authority_parse(authority, &parts))
        return refuse(request, "The Host is malformed");
    const char *name = text_to_string(request->arena, parts.host);
    bool is_allowed = address_parse(name, &(Address){0}) ||
                      (authenticates && !settings->allowed_hosts.count) ||
                      (settings->advertised && authority_parse(settings->advertised, &own) &&
                       strcasecmp(name, text_to_string(request->arena, own.host)) == 0);
    FOR_EACH (pattern, settings->allowed_hosts)
        is_allowed |= fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    return is_allowed ||
           refuse(request,
                  string_format(request->arena,
                                "The Host %s is not one of this server's names: see --allowed-host", name));
}

// Each proxy appends to these headers, so the first entry is about the client's own request.
static const char *forwarded(const HttpRequest *request, const char *parameter, const char *older_header) {
    const char *standard = http_header(request->headers, "Forwarded"),
               *older = http_header(request->headers, older_header);
    size_t size = strlen(parameter);
    for (const char *at = standard; at && *at && *at != ','; at += strcspn(at, ";,")) {
        at += strspn(at, "; \t");
        if (strncasecmp(at, parameter, size) == 0 && at[size] == '=') {
            at += size + 1 + (at[size + 1] == '"');
            return text_to_string(request->arena, (Text){at, strcspn(at, "\";, ")});
        }
    }
    return older ? text_to_string(request->arena, (Text){older, strcspn(older, ", ")}) : NULL;
}

// The URL may lack the port that the proxy listens on, but not a usual one: browsers leave those out.
static const char *forwarded_authority(const HttpRequest *request, const char *host, bool is_secure) {
    const char *named = forwarded(request, "host", "X-Forwarded-Host"),
               *port = forwarded(request, "port", "X-Forwarded-Port");
    Authority parts;
    named = named ? named : host;
    if (!port || !authority_parse(named, &parts) || parts.has_port ||
        strcmp(port, is_secure ? "443" : "80") == 0)
        return named;
    return string_format(request->arena, "%s:%s", named, port);
}

bool origin_establish(HttpRequest *request, const ServerSettings *settings, bool authenticates) {
    const char *host = http_header(request->headers, "Host"), *page = http_header(request->headers, "Origin");
    bool is_secure = request->is_secure;
    host = host ? host : origin_authority(request->origin);
    TRY(check_host(request, settings, authenticates, host));
    if (settings->processes_forwarded) {
        const char *scheme = forwarded(request, "proto", "X-Forwarded-Proto");
        is_secure = scheme ? strcasecmp(scheme, "https") == 0 : is_secure;
        host = forwarded_authority(request, host, is_secure);
        TRY(check_host(request, settings, authenticates, host));
    }
    request->origin = string_format(request->arena, "%s://%s", is_secure ? "https" : "http", host);
    return !page || strcasecmp(page, request->origin) == 0 ||
           refuse(request, "An Origin must be this server");
}
