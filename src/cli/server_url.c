// cli/server_url.c: from a server's URL to its origin and options.
#include "cli/server_url.h"

#include "base/scanner.h"
#include "net/address.h"
#include "net/web.h"

#define fail_url(err, ...) fail_with(err, ERR_CONFIGURATION_INVALID, __VA_ARGS__)

static const char no_password[] =
    "The server's URL cannot hold a user or password: use --user and --password";

static bool has_scheme(const char *argument) {
    Scanner in = scanner_of(text_of(argument));
    return scan_word(&in, "http://") || scan_word(&in, "https://") || scan_word(&in, "trino://");
}

bool server_url_is_meant(const char *argument) {
    Authority authority;
    return has_scheme(argument) || (authority_parse(argument, &authority) && authority.has_port);
}

static const char *option_of(const char *parameter) {
    static const char *const options[][2] = {{"user", "--user"},
                                             {"sessionUser", "--session-user"},
                                             {"source", "--source"},
                                             {"clientInfo", "--client-info"},
                                             {"clientTags", "--client-tags"},
                                             {"traceToken", "--trace-token"},
                                             {"timezone", "--timezone"},
                                             {"accessToken", "--access-token"},
                                             {"httpProxy", "--http-proxy"},
                                             {"socksProxy", "--socks-proxy"},
                                             {"disableCompression", "--disable-compression"},
                                             {"SSLTrustStorePath", "--truststore-path"},
                                             {"SSLTrustStorePassword", "--truststore-password"},
                                             {"sessionProperties", "--session"},
                                             {"extraCredentials", "--extra-credential"}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(parameter, options[i][0]) == 0)
            return options[i][1];
    return NULL;
}

// "a:1;b:2"
static void add_pairs(Arena *arena, const char *option, char *pairs, NameList *options) {
    for (char *pair; (pair = strsep(&pairs, ";"));) {
        char *colon = strchr(pair, ':');
        if (colon)
            *colon = '=';
        LIST_PUSH(arena, options, string_format(arena, "%s=%s", option, pair));
    }
}

static bool take_parameter(Arena *arena, char *rest, bool *is_secure, NameList *options, Error *err) {
    const char *name = strsep(&rest, "="), *option = option_of(name);
    char *value = text_to_string(arena, url_decode(arena, text_of(rest ? rest : ""), false));
    bool is_verification = strcmp(name, "SSLVerification") == 0;
    if (strcmp(name, "sessionProperties") == 0 || strcmp(name, "extraCredentials") == 0)
        add_pairs(arena, option, value, options);
    else if (option)
        LIST_PUSH(arena, options, string_format(arena, "%s=%s", option, value));
    else if (strcmp(name, "SSL") == 0 && strcasecmp(value, "true") == 0)
        *is_secure = true;
    else if (is_verification && strcasecmp(value, "NONE") == 0)
        LIST_PUSH(arena, options, "--insecure");
    else if (strcmp(name, "password") == 0)
        return fail_url(err, no_password);
    else if (!(is_verification && strcasecmp(value, "FULL") == 0) &&
             !(strcmp(name, "SSL") == 0 && strcasecmp(value, "false") == 0 && !*is_secure))
        return fail_url(err, "The parameter %s of the server's URL is not supported, or not with that value",
                        name);
    return true;
}

bool server_url_parse(Arena *arena, const char *url, const char **origin, NameList *options, Error *err) {
    UrlParts parts = url_split(url);
    const char *authority = text_to_string(arena, parts.host), *port = strrchr(authority, ':');
    if (memchr(url, '@', (size_t)(parts.host.data - url)))
        return fail_url(err, no_password);
    if ((parts.scheme.size && !has_scheme(url)) || !authority_parse(authority, &(Authority){0}))
        return fail_url(err, "--server takes HOST:PORT or http[s]://HOST[:PORT][/CATALOG[/SCHEMA]]");
    bool is_secure = text_is_word(parts.scheme, "https") ||
                     (!text_is_word(parts.scheme, "http") && port && strcmp(port, ":443") == 0);
    char *path = text_to_string(arena, parts.path), *query = text_to_string(arena, parts.query);
    uint32_t depth = 0;
    for (char *step; (step = strsep(&path, "/"));) {
        if (*step && depth == 2)
            return fail_url(err, "The path of the server's URL is at most /CATALOG/SCHEMA");
        if (*step)
            LIST_PUSH(arena, options,
                      string_format(arena, "--%s=%s", depth++ ? "schema" : "catalog",
                                    url_decode(arena, text_of(step), false).data));
    }
    for (char *parameter; (parameter = strsep(&query, "&"));)
        TRY(!*parameter || take_parameter(arena, parameter, &is_secure, options, err));
    *origin = string_format(arena, "%s://%s", is_secure ? "https" : "http", authority);
    return true;
}
