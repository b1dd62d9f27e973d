// net/url.c: taking URLs apart, and escaping text for them.
#include "net/web.h"

#include <ctype.h>
#include <stdlib.h>

const char *url_encode(Arena *arena, Text text, const char *kept) {
    TextBuffer out = {.arena = arena};
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte && byte < 128 && (isalnum(byte) || strchr("-._~", byte) || strchr(kept, byte)))
            buffer_append(&out, (Text){text.data + i, 1});
        else
            buffer_printf(&out, "%%%02X", byte);
    }
    return buffer_string(&out);
}

Text url_decode(Arena *arena, Text text, bool is_form) {
    char *out = arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        if (*at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            out[size++] = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            out[size++] = (char)(is_form && *at == '+' ? ' ' : *at);
        }
    }
    return (Text){out, size};
}

UrlParts url_split(const char *url) {
    const char *slashes = strstr(url, "://"), *host = slashes ? slashes + 3 : url;
    const char *path = host + strcspn(host, "/?#"), *query = path + strcspn(path, "?#");
    const char *user_end = memrchr(host, '@', (size_t)(path - host));
    host = user_end ? user_end + 1 : host;
    return (UrlParts){.scheme = {url, slashes ? (size_t)(slashes - url) : 0},
                      .host = {host, (size_t)(path - host)},
                      .path = {path, (size_t)(query - path)},
                      .query = *query == '?' ? (Text){query + 1, strcspn(query + 1, "#")} : text_of("")};
}

const char *url_public(Arena *arena, const char *url) {
    UrlParts parts = url_split(url);
    return string_format(arena, "%.*s://%.*s", (int)parts.scheme.size, url,
                         (int)(parts.host.size + parts.path.size), parts.host.data);
}
