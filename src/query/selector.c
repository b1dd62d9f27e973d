// query/selector.c: matching a query against selectors, and filling in the names of its groups.
#include "query/selector.h"

#include "function/text/regexp_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <strings.h>

enum { MAX_STEPS = 1000000, MAX_HEAP_KB = 4096 }; // clients choose the names that are matched

struct Pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
};

static void release_pattern(void *object) {
    Pattern *pattern = object;
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
}

static bool fail_pcre(Error *err, ErrorCode code, const char *what, int status) {
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(status, message, sizeof message);
    return fail_with(err, code, "%s: %s", what, (const char *)message);
}

const Pattern *pattern_compile(Arena *arena, const char *text, Error *err) {
    TextBuffer translated = {.arena = arena};
    TRY(regexp_translate(text_of(text), &translated, err));
    Pattern *pattern = ARENA_NEW(arena, Pattern);
    arena_defer(arena, release_pattern, pattern);
    int status;
    pattern->code = pcre2_compile((PCRE2_SPTR)buffer_string(&translated), translated.size,
                                  PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED | PCRE2_ENDANCHORED, &status,
                                  &(size_t){0}, NULL);
    TRY(pattern->code || fail_pcre(err, ERR_CONFIGURATION_INVALID, "Invalid regular expression", status));
    if (!(pattern->limits = pcre2_match_context_create(NULL)))
        return fail_null(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "No memory for a regular expression");
    pcre2_set_match_limit(pattern->limits, MAX_STEPS);
    pcre2_set_heap_limit(pattern->limits, MAX_HEAP_KB);
    return pattern;
}

// A pattern, which may be NULL, and the name that it is matched against.
typedef struct Subject {
    const char *variable; // stands for the whole name
    const Pattern *pattern;
    const char *name;
    pcre2_match_data *match; // NULL until it has been tried
} Subject;
enum { SUBJECT_COUNT = 2 };

static void release_match(void *match) { pcre2_match_data_free(match); }

static bool match(Arena *arena, Subject *subject, bool *matches, Error *err) {
    const Pattern *pattern = subject->pattern;
    if (!pattern)
        return true;
    subject->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    arena_defer(arena, release_match, subject->match);
    int status = subject->match ? pcre2_match(pattern->code, (PCRE2_SPTR)subject->name, PCRE2_ZERO_TERMINATED,
                                              0, 0, subject->match, pattern->limits)
                                : PCRE2_ERROR_NOMEMORY;
    *matches = status >= 0;
    return *matches || status == PCRE2_ERROR_NOMATCH ||
           fail_pcre(err, ERR_QUERY_REJECTED, "The user or source cannot be matched to a resource group",
                     status);
}

// A capturing group that took no part in the match is empty.
static bool append_variable(const Subject *subjects, const char *variable, TextBuffer *out) {
    for (const Subject *subject = subjects; subject < subjects + SUBJECT_COUNT; subject++) {
        if (strcmp(variable, subject->variable) == 0) {
            buffer_puts(out, subject->name);
            return true;
        }
        int number = subject->pattern
                         ? pcre2_substring_number_from_name(subject->pattern->code, (PCRE2_SPTR)variable)
                         : -1;
        if (number < 0)
            continue;
        const size_t *span = subject->match ? pcre2_get_ovector_pointer(subject->match) + 2 * number : NULL;
        if (span && span[0] != PCRE2_UNSET)
            buffer_append(out, (Text){subject->name + span[0], span[1] - span[0]});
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
    Subject subjects[SUBJECT_COUNT] = {{"USER", selector->user, "", NULL},
                                       {"SOURCE", selector->source, "", NULL}};
    FOR_EACH (spec, selector->group)
        TRY(expand(arena, spec->name, subjects, err));
    return true;
}

bool selectors_choose(Arena *arena, Selectors selectors, const ClientSession *client, const char *query_type,
                      GroupPath *out, Error *err) {
    FOR_EACH (selector, selectors) {
        Subject subjects[SUBJECT_COUNT] = {
            {"USER", selector.user, client->user, NULL},
            {"SOURCE", selector.source, client->source ? client->source : "", NULL}};
        bool matches = !selector.query_type || strcasecmp(selector.query_type, query_type) == 0;
        FOR_EACH (tag, selector.tags)
            matches &= has_tag(client, tag);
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
