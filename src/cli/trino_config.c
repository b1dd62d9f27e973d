// cli/trino_config.c: finding that file.
#include "cli/trino_config.h"

#include "query/etc/config_file.h"

#include <stdlib.h>
#include <unistd.h>

bool trino_config_read(Arena *arena, Properties *out, Error *err) {
    static const char *const places[][2] = {
        {"TRINO_CONFIG", ""}, {"HOME", "/.trino_config"}, {"XDG_CONFIG_HOME", "/trino/config"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *start = getenv(places[i][0]);
        ConfigFile file = {arena, start ? string_format(arena, "%s%s", start, places[i][1]) : NULL, err};
        if (start && access(file.path, F_OK) == 0)
            return config_read_properties(&file, out);
    }
    return true;
}
