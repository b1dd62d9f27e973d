// protocol/settings.c: flags and lists.
#include "protocol/settings.h"

#include "base/scanner.h"
#include "type/number_text.h"

#include <fnmatch.h>
#include <strings.h>

bool properties_flag(Properties properties, const char *name, bool *out, Error *err) {
    const char *value = properties_get(properties, name);
    if (value)
        *out = strcasecmp(value, "true") == 0;
    return !value || *out || strcasecmp(value, "false") == 0 ||
           fail_with(err, ERR_CONFIGURATION_INVALID, "%s must be true or false", name);
}

NameList setting_items(Arena *arena, const char *value) {
    NameList items = {0};
    while (*(value += strspn(value, ", \t"))) {
        Text item = {value, strcspn(value, ",")};
        value += item.size;
        while (strchr(" \t", item.data[item.size - 1]))
            item.size--;
        LIST_PUSH(arena, &items, text_to_string(arena, item));
    }
    return items;
}

bool properties_word(Properties properties, const char *name, const char *words, uint32_t *out, Error *err) {
    const char *value = properties_get(properties, name), *rest = words;
    for (uint32_t place = 0; value && *rest; place++) {
        Text word = {rest, strcspn(rest, ",")};
        if (text_is_word(word, value)) {
            *out = place;
            return true;
        }
        rest += word.size + strspn(rest + word.size, ", ");
    }
    return !value ||
           fail_with(err, ERR_CONFIGURATION_INVALID, "%s must be one of %s, not '%s'", name, words, value);
}

bool properties_number(Properties properties, const char *name, int32_t least, int32_t most, int32_t *out,
                       Error *err) {
    const char *value = properties_get(properties, name);
    int64_t number = *out;
    if (value && !(parse_integer(text_of(value), 10, &number) && number >= least && number <= most))
        return fail_with(err, ERR_CONFIGURATION_INVALID, "%s must be a number from %d to %d, not '%s'", name,
                         least, most, value);
    *out = (int32_t)number;
    return true;
}

bool setting_matches(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

bool setting_asks_for_protection(Property setting) {
    static const char *const security[] = {"*authenticat*",
                                           "*access-control*",
                                           "*https*",
                                           "*tls*",
                                           "*ssl*",
                                           "*secur*",
                                           "*secret*",
                                           "*encryption*",
                                           "*key*store*",
                                           "*trust*store*",
                                           "*kerberos*",
                                           "*krb5*",
                                           "*.auth.*",
                                           "catalog.disabled-catalogs",
                                           "catalog.read-only",
                                           NULL};
    static const char *const tuning[] = {"http-server.https.ssl-session-*",
                                         "http-server.https.secure-random-algorithm",
                                         "http-server.https.*-threads", NULL};
    static const char *const switches[] = {"*enabled", "*required", "catalog.read-only", NULL};
    bool is_off = strcasecmp(setting.value, "false") == 0;
    if (strcmp(setting.name, "http-server.authentication.allow-insecure-over-http") == 0)
        return is_off; // it would refuse every client
    return setting_matches(setting.name, security) && !setting_matches(setting.name, tuning) &&
           !(is_off && setting_matches(setting.name, switches));
}
