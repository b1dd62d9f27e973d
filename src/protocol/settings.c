// protocol/settings.c: flags and lists.
#include "protocol/settings.h"

#include "base/scanner.h"
#include "type/number_text.h"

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
