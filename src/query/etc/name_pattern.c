// query/etc/name_pattern.c: matching names with PCRE2.
#include "query/etc/name_pattern.h"

#include "function/text/regexp_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_STEPS = 1000000, MAX_HEAP_KB = 4096 };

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

// Without an arena, `out` is not filled.
static bool run(const Pattern *pattern, const char *name, bool *matches, Arena *arena, Captures *out,
                Error *err) {
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    int status = match ? pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, match,
                                     pattern->limits)
                       : PCRE2_ERROR_NOMEMORY;
    *matches = status >= 0;
    for (size_t i = 0; arena && *matches && i <= pattern_group_count(pattern); i++) {
        const size_t *span = pcre2_get_ovector_pointer(match) + 2 * i;
        LIST_PUSH(arena, out,
                  span[0] == PCRE2_UNSET ? text_of("") : (Text){name + span[0], span[1] - span[0]});
    }
    pcre2_match_data_free(match);
    return *matches || status == PCRE2_ERROR_NOMATCH ||
           fail_pcre(err, ERR_QUERY_REJECTED, "A name cannot be matched with the server's rules", status);
}

bool pattern_match(const Pattern *pattern, const char *name, bool *matches, Error *err) {
    return run(pattern, name, matches, NULL, NULL, err);
}

bool pattern_capture(const Pattern *pattern, const char *name, Arena *arena, Captures *out, Error *err) {
    *out = (Captures){0};
    return run(pattern, name, &(bool){false}, arena, out, err);
}

uint32_t pattern_group_count(const Pattern *pattern) {
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

int32_t pattern_group_number(const Pattern *pattern, const char *group) {
    return pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)group);
}

bool pattern_match_any(const Pattern *pattern, NameList names, bool *matches, Error *err) {
    *matches = false;
    for (uint32_t i = 0; i < names.count && !*matches; i++)
        TRY(pattern_match(pattern, names.items[i], matches, err));
    return true;
}
