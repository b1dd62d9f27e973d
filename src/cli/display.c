// cli/display.c: escaping and measuring text for a terminal.
#include "cli/display.h"

#include "base/utf8.h"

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

size_t display_width(Text line) {
    size_t width = 0;
    for (size_t at = 0; at < line.size;)
        width += (size_t)utf8proc_charwidth(utf8_decode(line, &at));
    return width;
}
