// base/redact.c: finding the parts of URLs in SQL and in messages.
#include "base/redact.h"

#include <ctype.h>
#include <strings.h>

// A URL may hold quotes, and SQL doubles them, so one ends it only where nothing of a URL follows.
static const char *url_end(const char *at, const char *end, bool is_quoted) {
    for (; at < end && (unsigned char)*at + is_quoted > ' ' && (is_quoted || *at != '"'); at++) {
        if (*at != '\'')
            continue;
        if (at + 1 == end ||
            !(at[1] == '\'' || isalnum((unsigned char)at[1]) || at[1] == '@' || at[1] == '%'))
            break;
        at++;
    }
    return at;
}

static bool ends_with(const char *start, const char *end, const char *word) {
    return (size_t)(end - start) >= strlen(word) && strncasecmp(end - strlen(word), word, strlen(word)) == 0;
}

static bool is_signed(const char *query, const char *end) {
    for (const char *at = query; at < end; at++)
        if (*at == '=' && at + 1 < end && isalnum((unsigned char)at[1]) &&
            (ends_with(query, at, "sig") || ends_with(query, at, "signature") ||
             ends_with(query, at, "token")))
            return true;
    return false;
}

typedef struct Rewrite {
    char *out;
    const char *unread;
} Rewrite;

static void keep_until(Rewrite *rewrite, const char *end) {
    rewrite->out = (char *)memmove(rewrite->out, rewrite->unread, (size_t)(end - rewrite->unread)) +
                   (end - rewrite->unread);
    rewrite->unread = end;
}

static void hide(Rewrite *rewrite, const char *start, const char *end) {
    size_t stars = (size_t)MIN(end - start, 3);
    keep_until(rewrite, start);
    rewrite->out = (char *)memset(rewrite->out, '*', stars) + stars;
    rewrite->unread = end;
}

static const char *find_word(const char *at, const char *end, const char *word) {
    for (size_t size = strlen(word); at && at + size <= end; at++)
        if ((*at | 0x20) == *word && strncasecmp(at, word, size) == 0)
            return at + size;
    return NULL;
}

// What follows the WITH of a CREATE CATALOG, or NULL. The text need not parse, and may be within a string.
static const char *catalog_properties(const char *at, const char *end) {
    while ((at = find_word(at, end, "create"))) {
        const char *next = at;
        while (next < end && isspace((unsigned char)*next))
            next++;
        bool is_comment = end - next > 1 && (memcmp(next, "/*", 2) == 0 || memcmp(next, "--", 2) == 0);
        const char *name = find_word(next, is_comment ? end : MIN(end, next + strlen("catalog")), "catalog");
        if (name || is_comment)
            return find_word(find_word(name, end, "using"), end, "with");
    }
    return NULL;
}

// In other schemes than HTTP's, `?` is a wildcard and a name before `@` may be a container's.
size_t redact_in_place(char *text, size_t size, Redaction redaction) {
    Rewrite rewrite = {text, text};
    const char *properties = catalog_properties(text, text + size),
               *end = properties ? properties : text + size, *last = text;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), "://", 3));) {
        bool is_web = ends_with(rewrite.unread, at, "http") || ends_with(rewrite.unread, at, "https"),
             hides_all = is_web && redaction == REDACT_URLS;
        bool is_quoted = ends_with(rewrite.unread, at, "'http") || ends_with(rewrite.unread, at, "'https") ||
                         (is_web && at - text <= (ptrdiff_t)strlen("https"));
        const char *host = at + 3;
        last = host < last ? last : url_end(host, end, is_quoted);
        for (at = host; at < last && !strchr("/?#", *at);)
            at++;
        const char *sign = memrchr(host, '@', (size_t)(at - host));
        if (!sign && at == last && ends_with(host, at, "...")) // cut short, perhaps before its `@`
            sign = at - 3;
        if (sign && (hides_all || memchr(host, ':', (size_t)(sign - host))))
            hide(&rewrite, host, sign);
        if (!is_web)
            continue;
        const char *query = memchr(at, '?', (size_t)(last - at));
        if (query && (hides_all || is_signed(query, last)))
            hide(&rewrite, query + 1, last);
        at = last;
    }
    keep_until(&rewrite, end);
    if (properties)
        hide(&rewrite, MIN(properties + 1, text + size), text + size);
    return (size_t)(rewrite.out - text);
}

Text redact(Arena *arena, Text text, Redaction redaction) {
    if (!memmem(text.data, text.size, "://", 3) && !catalog_properties(text.data, text.data + text.size))
        return text;
    char *copy = text_to_string(arena, text);
    size_t size = redact_in_place(copy, text.size, redaction);
    copy[size] = '\0';
    return (Text){copy, size};
}

Error redact_error(const Error *error, Text sql) {
    Error shown = *error;
    if (error->position.line && catalog_properties(sql.data, sql.data + sql.size))
        strcpy(shown.message, "***");
    return shown;
}
