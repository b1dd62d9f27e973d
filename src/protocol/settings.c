// protocol/settings.c: flags and lists.
#include "protocol/settings.h"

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
