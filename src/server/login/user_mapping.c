// server/login/user_mapping.c: the first rule whose pattern matches the whole name decides.
#include "server/login/user_mapping.h"

#include "base/utf8.h"
#include "query/etc/config_json.h"

#include <utf8proc.h>

enum { CASE_KEEP, CASE_LOWER, CASE_UPPER };

typedef struct MappingRule {
    const Pattern *pattern;
    const char *user; // as Java's Matcher takes a replacement: with $1, ${name} and backslashes
    bool allows;
    int letter_case;
} MappingRule;

struct UserMapping {
    LIST(MappingRule) rules;
};

// Moves past what follows a `$`. Negative if that names no group.
static int64_t read_group(const Pattern *pattern, Arena *arena, const char **at) {
    const char *start = *at;
    if (*start == '{') {
        size_t size = strcspn(start, "}");
        *at += size + (start[size] == '}');
        return start[size] ? pattern_group_number(pattern, text_to_string(arena, (Text){start + 1, size - 1}))
                           : -1;
    }
    int64_t group = 0;
    while (**at >= '0' && **at <= '9' && group * 10 + (**at - '0') <= pattern_group_count(pattern))
        group = group * 10 + (*(*at)++ - '0');
    return *at > start ? group : -1;
}

// With no captures, it only checks the rule. NULL if that names a group that the pattern lacks.
static const char *substitute(const MappingRule *rule, Captures captures, Arena *arena) {
    TextBuffer user = {.arena = arena};
    for (const char *at = rule->user; *at;) {
        if (*at == '$') {
            at++;
            int64_t group = read_group(rule->pattern, arena, &at);
            TRY(group >= 0);
            buffer_append(&user, captures.count ? captures.items[group] : text_of(""));
        } else {
            at += *at == '\\' && at[1];
            buffer_append(&user, (Text){at++, 1});
        }
    }
    return buffer_string(&user);
}

static bool add_rule(const ConfigFile *file, MappingRule rule, UserMapping *mapping) {
    LIST_PUSH(file->arena, &mapping->rules, rule);
    return !rule.allows || substitute(&rule, (Captures){0}, file->arena) ||
           config_fail(file, "the user '%s' needs a group that its pattern lacks", rule.user);
}

static bool read_rules(const ConfigFile *file, UserMapping *mapping) {
    static const char *const cases[] = {"keep", "lower", "upper", NULL}, *const none[] = {NULL};
    Text text;
    json_t *rules;
    TRY(config_read_text(file, &text));
    const ConfigObject top = {file, "the top level", config_parse_json(file, text)};
    TRY(top.json && require_key(&top, "rules") && take_array(&top, "rules", &rules) &&
        refuse_keys_left(&top, none));
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const ConfigObject object = {file, string_format(file->arena, "rule %zu", i + 1),
                                     json_array_get(rules, i)};
        MappingRule rule = {.user = "$1", .allows = true};
        TRY(require_key(&object, "pattern") && take_pattern(&object, "pattern", &rule.pattern) &&
            take_string(&object, "user", &rule.user) && take_flag(&object, "allow", &rule.allows) &&
            take_word(&object, "case", cases, &rule.letter_case) && refuse_keys_left(&object, none) &&
            add_rule(file, rule, mapping));
    }
    return mapping->rules.count || config_fail(file, "it has no rule");
}

const UserMapping *user_mapping_read(Arena *arena, MappingSettings settings, Error *err) {
    UserMapping *mapping = ARENA_NEW(arena, UserMapping);
    const ConfigFile file = {arena, settings.path ? settings.path : "user-mapping.pattern", err};
    Error fault;
    if (settings.path)
        TRY(read_rules(&file, mapping));
    if (!settings.pattern)
        return mapping;
    const Pattern *pattern = pattern_compile(arena, settings.pattern, &fault);
    TRY(pattern ? add_rule(&file, (MappingRule){pattern, "$1", true, CASE_KEEP}, mapping)
                : config_fail(&file, "%s", fault.message));
    return mapping;
}

// Without the spaces around it. NULL if it is empty, or has a control character.
static const char *tidy(Arena *arena, const char *name, int letter_case) {
    Text text = text_of(name + strspn(name, " "));
    TextBuffer user = {.arena = arena};
    text = text_without_padding(text);
    for (size_t at = 0; at < text.size;) {
        int32_t code = utf8_decode(text, &at);
        TRY(code >= ' ' && code != 0x7F);
        code = letter_case == CASE_LOWER   ? utf8proc_tolower(code)
               : letter_case == CASE_UPPER ? utf8proc_toupper(code)
                                           : code;
        buffer_commit(&user, utf8_encode(code, buffer_reserve(&user, UTF8_MAX_BYTES)));
    }
    return user.data;
}

const char *user_mapping_apply(const UserMapping *mapping, Arena *arena, const char *name,
                               const char **fault) {
    *fault = "The user's name is empty or has control characters";
    if (!mapping->rules.count)
        return tidy(arena, name, CASE_KEEP);
    FOR_EACH (rule, mapping->rules) {
        Captures captures = {0};
        if (!pattern_capture(rule.pattern, name, arena, &captures, &(Error){0}) ||
            (captures.count && !rule.allows)) {
            *fault = "Principal is not allowed";
            return NULL;
        }
        if (captures.count)
            return tidy(arena, substitute(&rule, captures, arena), rule.letter_case);
    }
    *fault = "No user mapping patterns match the principal";
    return NULL;
}
