// cli/shell/keys.c: decoding UTF-8 and a terminal's escape sequences.
#include "cli/shell/keys.h"

#include "base/utf8.h"
#include "cli/signals.h"

#include <errno.h>
#include <unistd.h>

enum { ESCAPE = 0x1B, SEQUENCE_WAIT_MS = 100, LONGEST_SEQUENCE = 16 };

static int read_byte(Keys *keys, int timeout_ms) {
    if (keys->has_next) {
        keys->has_next = false;
        return keys->next;
    }
    if (!signals_await(STDIN_FILENO, timeout_ms))
        return KEY_SIGNAL;
    uint8_t byte;
    ssize_t count = read(STDIN_FILENO, &byte, 1);
    return count == 1 ? byte : count < 0 && (errno == EINTR || errno == EAGAIN) ? KEY_SIGNAL : KEY_CLOSED;
}

static int32_t read_character(Keys *keys, int first) {
    char bytes[UTF8_MAX_BYTES] = {(char)first};
    size_t size = 1, expected = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : first >= 0xC0 ? 2 : 1;
    for (int byte; size < expected && (byte = read_byte(keys, SEQUENCE_WAIT_MS)) >= 0;) {
        if (!utf8_is_continuation((char)byte)) {
            *keys = (Keys){true, (uint8_t)byte};
            break;
        }
        bytes[size++] = (char)byte;
    }
    int32_t code = utf8_decode((Text){bytes, size}, &(size_t){0});
    return code == UTF8_INVALID ? UNICODE_REPLACEMENT : code;
}

// After ESC [ or ESC O.
static int32_t read_sequence(Keys *keys) {
    static const struct {
        const char *text;
        int32_t key;
    } known[] = {{"A", KEY_UP},           {"B", KEY_DOWN},          {"C", KEY_RIGHT},
                 {"D", KEY_LEFT},         {"1;5D", KEY_WORD_LEFT},  {"1;5C", KEY_WORD_RIGHT},
                 {"1;3D", KEY_WORD_LEFT}, {"1;3C", KEY_WORD_RIGHT}, {"H", KEY_HOME},
                 {"1~", KEY_HOME},        {"7~", KEY_HOME},         {"F", KEY_END},
                 {"4~", KEY_END},         {"8~", KEY_END},          {"3~", KEY_DELETE},
                 {"5~", KEY_PAGE_UP},     {"6~", KEY_PAGE_DOWN},    {"200~", KEY_PASTE}};
    char text[LONGEST_SEQUENCE] = {0};
    for (int size = 0, byte = 0;
         byte < '@' && size + 1 < LONGEST_SEQUENCE && (byte = read_byte(keys, SEQUENCE_WAIT_MS)) >= 0;)
        text[size++] = (char)byte;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(text, known[i].text) == 0)
            return known[i].key;
    return KEY_UNKNOWN;
}

int32_t keys_read(Keys *keys) {
    int byte = read_byte(keys, -1);
    if (byte != ESCAPE)
        return byte < 0x80 ? byte : read_character(keys, byte);
    byte = read_byte(keys, SEQUENCE_WAIT_MS);
    if (byte == '[' || byte == 'O')
        return read_sequence(keys);
    if (byte == '\r' || byte == '\n')
        return KEY_ALT_ENTER;
    *keys = (Keys){byte >= 0, (uint8_t)byte};
    return ESCAPE;
}

const char *keys_read_paste(Keys *keys, Arena *arena) {
    static const char mark[] = "\x1b[201~";
    enum { MARK_BYTES = sizeof mark - 1 };
    TextBuffer raw = {.arena = arena}, text = {.arena = arena};
    for (int byte; !is_interrupted && (byte = read_byte(keys, -1)) != KEY_CLOSED;) {
        if (byte >= 0)
            buffer_append(&raw, (Text){&(char){(char)byte}, 1});
        if (raw.size >= MARK_BYTES && memcmp(raw.data + raw.size - MARK_BYTES, mark, MARK_BYTES) == 0) {
            raw.size -= MARK_BYTES;
            break;
        }
    }
    for (size_t at = 0; at < raw.size;) {
        int32_t code = utf8_decode(buffer_text(&raw), &at);
        bool ends_line = code == '\r' || code == '\n';
        at +=
            ends_line && at < raw.size && code + raw.data[at] == '\r' + '\n'; // the terminal may swap the two
        if (ends_line)
            buffer_puts(&text, "\n");
        else if (code == UTF8_INVALID || code == '\t' || code >= ' ')
            buffer_commit(&text, utf8_encode(code == UTF8_INVALID ? UNICODE_REPLACEMENT : code,
                                             buffer_reserve(&text, UTF8_MAX_BYTES)));
    }
    return buffer_string(&text);
}
