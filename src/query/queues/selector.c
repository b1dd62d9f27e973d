// query/queues/selector.c: matching a query against selectors, and filling in the names of its groups.
#include "query/queues/selector.h"

#include <strings.h>

// A pattern, which may be NULL, and the name that it is matched against.
typedef struct Subject {
    const char *variable; // stands for the whole name
    const Pattern *pattern;
    const char *name;
    Captures captures; // none until it has matched
} Subject;
enum { SUBJECT_COUNT = 2 };

static bool match(Arena *arena, Subject *subject, bool *matches, Error *err) {
    if (!subject->pattern)
        return true;
    TRY(pattern_capture(subject->pattern, subject->name, arena, &subject->captures, err));
    *matches = subject->captures.count;
    return true;
}

static bool append_variable(const Subject *subjects, const char *variable, TextBuffer *out) {
    for (const Subject *subject = subjects; subject < subjects + SUBJECT_COUNT; subject++) {
        if (strcmp(variable, subject->variable) == 0) {
            buffer_puts(out, subject->name);
            return true;
        }
        int32_t number = subject->pattern ? pattern_group_number(subject->pattern, variable) : -1;
        if (number < 0)
            continue;
        if (subject->captures.count)
            buffer_append(out, subject->captures.items[number]);
        return true;
    }
    return false;
}

static const char *expand(Arena *arena, const char *template, const Subject *subjects, Error *err) {
    TextBuffer out = {.arena = arena};
    for (const char *at = template;;) {
        size_t plain = strcspn(at, "${}");
        buffer_append(&out, (Text){at, plain});
        at += plain;
        if (!*at)
            return buffer_string(&out);
        const char *end = strchr(at, '}');
        if (strncmp(at, "${", 2) != 0 || !end)
            return fail_null(err, ERR_CONFIGURATION_INVALID, "The name '%s' has a stray $, { or }", template);
        const char *variable = text_to_string(arena, (Text){at + 2, (size_t)(end - at) - 2});
        if (!append_variable(subjects, variable, &out))
            return fail_null(err, ERR_CONFIGURATION_INVALID,
                             "${%s} is not USER, SOURCE or a named group of the user or source pattern",
                             variable);
        at = end + 1;
    }
}

static bool has_tag(const ClientSession *client, const char *wanted) {
    FOR_EACH (tag, client->tags)
        if (strcmp(tag, wanted) == 0)
            return true;
    return false;
}

bool selector_check(Arena *arena, const Selector *selector, Error *err) {
    Subject subjects[SUBJECT_COUNT] = {{"USER", selector->user, "", {0}},
                                       {"SOURCE", selector->source, "", {0}}};
    FOR_EACH (spec, selector->group)
        TRY(expand(arena, spec->name, subjects, err));
    return true;
}

bool selectors_choose(Arena *arena, Selectors selectors, const ClientSession *client, NameList groups,
                      const char *query_type, GroupPath *out, Error *err) {
    FOR_EACH (selector, selectors) {
        Subject subjects[SUBJECT_COUNT] = {
            {"USER", selector.user, client->user, {0}},
            {"SOURCE", selector.source, client->source ? client->source : "", {0}}};
        bool matches = !selector.query_type || strcasecmp(selector.query_type, query_type) == 0;
        FOR_EACH (tag, selector.tags)
            matches &= has_tag(client, tag);
        TRY(!matches || !selector.user_group ||
            pattern_match_any(selector.user_group, groups, &matches, err));
        for (size_t i = 0; i < SUBJECT_COUNT && matches; i++)
            TRY(match(arena, &subjects[i], &matches, err));
        if (!matches)
            continue;
        *out = (GroupPath){.specs = selector.group};
        FOR_EACH (spec, selector.group)
            LIST_PUSH(arena, &out->names, expand(arena, spec->name, subjects, err));
        return true;
    }
    return fail_with(err, ERR_QUERY_REJECTED, "Query did not match any selection rule");
}
