// net/aws_profile.c: AWS's settings in the environment, in ~/.aws/credentials and in ~/.aws/config.
#include "net/aws_sources.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const char *aws_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

// `title` follows the bracket. In the config file, all but the default profile's start with "profile".
static bool is_section_of(char *title, const char *profile, bool is_config) {
    title[strcspn(title, "]")] = '\0';
    title = trim(title);
    if (is_config && strncmp(title, "profile ", 8) == 0)
        return strcmp(trim(title + 8), profile) == 0;
    return strcmp(title, profile) == 0 && (!is_config || strcmp(profile, "default") == 0);
}

// Without a `name`, any value of the profile.
static const char *read_value(Arena *arena, bool is_config, const char *profile, const char *name) {
    const char *path = aws_variable(is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE");
    if (!path && aws_variable("HOME"))
        path = string_format(arena, "%s/.aws/%s", aws_variable("HOME"), is_config ? "config" : "credentials");
    FILE *file = path ? fopen(path, "re") : NULL;
    TRY(file);
    const char *found = NULL;
    char *line = NULL;
    bool is_inside = false, is_nested = false; // the indented lines after a name without a value are its own
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *start = trim(line), *equals = strchr(start, '=');
        if (*start == '[') {
            is_inside = is_section_of(start + 1, profile, is_config);
            is_nested = false;
        } else if (is_inside && equals && !strchr("#;", *start) && !(is_nested && start > line)) {
            *equals = '\0';
            const char *value = trim(equals + 1);
            is_nested = !*value;
            if (*value && (!name || strcasecmp(trim(start), name) == 0))
                found = text_to_string(arena, text_of(value));
        }
    }
    free(line);
    fclose(file);
    return found;
}

const char *aws_profile_value(Arena *arena, const char *profile, const char *name) {
    profile = profile ? profile : aws_variable("AWS_PROFILE");
    profile = profile ? profile : "default";
    const char *value = read_value(arena, false, profile, name);
    return value ? value : read_value(arena, true, profile, name);
}

bool aws_profile_exists(Arena *arena, const char *profile) { return aws_profile_value(arena, profile, NULL); }

const char *aws_custom_endpoint(Arena *arena, const char *service) {
    const char *endpoint = aws_variable(string_format(arena, "AWS_ENDPOINT_URL_%s", service));
    endpoint = endpoint ? endpoint : aws_variable("AWS_ENDPOINT_URL");
    return endpoint ? endpoint : aws_profile_value(arena, NULL, "endpoint_url");
}

const char *aws_domain(const char *region) {
    return strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
}
