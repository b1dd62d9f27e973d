// cli/display.c: escaping and measuring text for a terminal.
#include "cli/display.h"

#include "base/utf8.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

static bool is_harmful(int32_t code) {
    return code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void display_append(TextBuffer *out, Text text, const char *kept) {
    size_t copied = 0;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        int32_t code = utf8_decode(text, &at);
        if (!is_harmful(code) || (code > 0 && code < 0x80 && strchr(kept, code)))
            continue;
        buffer_append(out, (Text){text.data + copied, start - copied});
        copied = at;
        if (code >= 0x80)
            buffer_printf(out, "\\u%04x", code);
        else if (code == '\t' || code == '\n' || code == '\r')
            buffer_puts(out, code == '\t' ? "\\t" : code == '\n' ? "\\n" : "\\r");
        else
            for (; start < at; start++)
                buffer_printf(out, "\\x%02x", (uint8_t)text.data[start]);
    }
    buffer_append(out, (Text){text.data + copied, text.size - copied});
}

static size_t take_width(Text line, size_t *at) {
    uint8_t byte = (uint8_t)line.data[*at];
    if (byte >= 0x80)
        return (size_t)utf8proc_charwidth(utf8_decode(line, at));
    ++*at;
    return byte >= ' ' && byte < 0x7F;
}

size_t display_width(Text line) {
    size_t width = 0;
    for (size_t at = 0; at < line.size;) {
        if (line.data[at] != '\x1b') {
            width += take_width(line, &at);
            continue;
        }
        while (at < line.size && line.data[at++] != 'm')
            continue;
    }
    return width;
}

Text display_prefix(Text line, size_t width) {
    size_t end = 0;
    for (size_t at = 0, used = 0; at < line.size && ((used += take_width(line, &at)) <= width || !end);)
        end = at;
    return (Text){line.data, end};
}

bool display_is_capable(int descriptor) {
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && isatty(descriptor);
}

bool display_takes_styles(int descriptor) {
    const char *objection = getenv("NO_COLOR");
    return !(objection && *objection) && display_is_capable(descriptor);
}

void display_append_styled(TextBuffer *out, const char *style, Text text) {
    buffer_puts(out, style ? style : "");
    buffer_append(out, text);
    buffer_puts(out, style ? STYLE_NONE : "");
}

void display_repeat(TextBuffer *out, const char *piece, size_t count) {
    size_t size = strlen(piece);
    char *start = buffer_reserve(out, size * count);
    for (size_t at = 0; at < size * count; at++)
        start[at] = piece[size == 1 ? 0 : at % size];
    buffer_commit(out, size * count);
}

Screen display_screen(int descriptor) {
    struct winsize size = {0};
    ioctl(descriptor, TIOCGWINSZ, &size);
    return (Screen){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}
