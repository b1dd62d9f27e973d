// query/etc/config_file.c: the text of a configuration file, and Java's syntax for properties.
#include "query/etc/config_file.h"

#include "base/cpu.h"
#include "base/scanner.h"
#include "base/utf8.h"
#include "protocol/units.h"
#include "storage/storage.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_FILE_BYTES = 4 << 20 };

static void describe(Error *out, const ConfigFile *file, const char *format, va_list arguments) {
    char fault[sizeof out->message];
    vsnprintf(fault, sizeof fault, format, arguments);
    fail_with(out, ERR_CONFIGURATION_INVALID, "%s: %s", file->path, fault);
}

bool config_fail(const ConfigFile *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(file->err, file, format, arguments);
    va_end(arguments);
    return false;
}

static void print_report(const char *message) { fprintf(stderr, "stretto: %s\n", message); }

void (*config_reporter)(const char *message) = print_report;

void config_report(const ConfigFile *file, const char *format, ...) {
    Error note;
    va_list arguments;
    va_start(arguments, format);
    describe(&note, file, format, arguments);
    va_end(arguments);
    for (char *at = note.message; *at; at++)
        *at = iscntrl((unsigned char)*at) ? '?' : *at;
    config_reporter(note.message);
}

const char *config_resolve_path(Arena *arena, const char *directory, const char *path) {
    Scanner in = scanner_of(text_of(path));
    scan_text(&in, text_of("./"));
    scan_text(&in, text_of("etc/"));
    return *path == '/' ? path : path_join(arena, directory, in.at);
}

static bool read_bytes(const ConfigFile *file, Arena *scratch, Text *out) {
    const Storage *disk = local_storage(scratch);
    File *source = disk->open(disk, file->path, scratch, file->err);
    TRY(source);
    if (source->size_bytes > MAX_FILE_BYTES)
        return config_fail(file, "it is larger than %dMB", MAX_FILE_BYTES >> 20);
    char *data = arena_alloc(file->arena, source->size_bytes + 1);
    *out = (Text){data, source->size_bytes};
    return source->read(source, 0, out->size, data, file->err);
}

bool config_read_bytes(const ConfigFile *file, Text *out) {
    Arena *scratch = arena_create(NULL);
    bool ok = read_bytes(file, scratch, out);
    arena_destroy(scratch);
    return ok;
}

bool config_read_text(const ConfigFile *file, Text *out) {
    TRY(config_read_bytes(file, out));
    if (memchr(out->data, '\0', out->size))
        return config_fail(file, "it is UTF-16, or not text: save it as UTF-8");
    Scanner in = scanner_of(*out);
    scan_text(&in, text_of("\xEF\xBB\xBF"));
    *out = scan_rest(&in);
    return true;
}

static bool next_is_one_of(const Scanner *in, const char *bytes) {
    return !scan_done(in) && strchr(bytes, *in->at);
}

static void skip(Scanner *in, const char *bytes) {
    while (next_is_one_of(in, bytes))
        in->at++;
}

#define BLANKS " \t\f"

// Joins the lines that end in a backslash. A comment gives an empty line.
static Text next_line(Arena *arena, Scanner *in) {
    TextBuffer line = {.arena = arena};
    skip(in, BLANKS "\r\n");
    bool is_comment = next_is_one_of(in, "#!");
    while (!scan_done(in) && !next_is_one_of(in, "\r\n")) {
        const char *start = in->at++;
        if (is_comment)
            continue;
        if (*start == '\\' && (scan_done(in) || next_is_one_of(in, "\r\n"))) {
            scan_char(in, '\r');
            scan_char(in, '\n');
            skip(in, BLANKS);
        } else {
            in->at += *start == '\\';
            buffer_append(&line, (Text){start, (size_t)(in->at - start)});
        }
    }
    return buffer_text(&line);
}

static bool scan_utf16_unit(Scanner *in, uint32_t *unit) {
    char digits[5] = "";
    TRY(scan_char(in, 'u'));
    for (int i = 0; i < 4; i++) {
        TRY(isxdigit(scan_peek(in)));
        digits[i] = *in->at++;
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

static bool append_unicode_escape(Scanner *in, TextBuffer *out) {
    uint32_t code, low;
    TRY(scan_utf16_unit(in, &code));
    if (code >> 10 == 0xD800 >> 10) {
        TRY(scan_char(in, '\\') && scan_utf16_unit(in, &low));
        code = (uint32_t)utf16_join((int32_t)code, (int32_t)low);
    }
    TRY(code && unicode_is_scalar(code));
    buffer_commit(out, utf8_encode((int32_t)code, buffer_reserve(out, UTF8_MAX_BYTES)));
    return true;
}

// Up to one of `ends` that is not escaped. False for a bad \u.
static bool unescape(Scanner *in, const char *ends, TextBuffer *out) {
    static const char letters[] = "tnrf", controls[] = "\t\n\r\f";
    while (!scan_done(in) && !next_is_one_of(in, ends)) {
        bool escaped = scan_char(in, '\\');
        if (escaped && scan_peek(in) == 'u') {
            TRY(append_unicode_escape(in, out));
            continue;
        }
        const char *letter = escaped ? strchr(letters, *in->at) : NULL;
        buffer_append(out, (Text){letter ? &controls[letter - letters] : in->at, 1});
        in->at++;
    }
    return true;
}

static bool expand_environment(const ConfigFile *file, Property *property) {
    static const char opening[] = "${ENV:";
    TextBuffer out = {.arena = file->arena};
    const char *rest = property->value;
    for (const char *start, *end; (start = strstr(rest, opening)) && (end = strchr(start, '}'));
         rest = end + 1) {
        const char *from = start + strlen(opening);
        const char *name = text_to_string(file->arena, (Text){from, (size_t)(end - from)}),
                   *value = getenv(name);
        if (!value)
            return config_fail(file, "%s needs the environment variable %s, which is not set", property->name,
                               name);
        buffer_printf(&out, "%.*s%s", (int)(start - rest), rest, value);
    }
    buffer_puts(&out, rest);
    property->value = buffer_string(&out);
    return true;
}

static bool parse_property(const ConfigFile *file, Text line, Property *out) {
    Scanner in = scanner_of(line);
    TextBuffer name = {.arena = file->arena}, value = {.arena = file->arena};
    bool ok = unescape(&in, BLANKS "=:", &name);
    skip(&in, BLANKS);
    in.at += next_is_one_of(&in, "=:");
    skip(&in, BLANKS);
    if (!ok || !unescape(&in, "", &value))
        return config_fail(file, "the line of %s has a malformed \\u escape", buffer_string(&name));
    while (value.size && strchr(BLANKS, value.data[value.size - 1]))
        value.data[--value.size] = '\0';
    *out = (Property){buffer_string(&name), buffer_string(&value)};
    return expand_environment(file, out);
}

// A long key that was pasted with its line breaks. Its lines would pass for names, which messages show.
static bool is_stray(Text line) {
    while (line.size && strchr("=" BLANKS, line.data[line.size - 1]))
        line.size--;
    size_t size = strcspn(line.data, BLANKS "=:");
    return size >= line.size && !memchr(line.data, '.', line.size) && !memchr(line.data, '-', line.size);
}

bool config_read_properties(const ConfigFile *file, Properties *out) {
    enum { MAX_PROPERTIES = 10000 };
    Text text;
    TRY(config_read_text(file, &text));
    *out = (Properties){0};
    for (Scanner in = scanner_of(text); !scan_done(&in);) {
        Text line = next_line(file->arena, &in);
        Property property;
        if (!line.size)
            continue;
        if (is_stray(line))
            return config_fail(
                file, "the line %s%s is not NAME=VALUE: a value goes on only after a backslash",
                out->count ? "after " : "at the top", out->count ? out->items[out->count - 1].name : "");
        TRY(parse_property(file, line, &property));
        uint32_t place = 0;
        while (place < out->count && strcmp(out->items[place].name, property.name) != 0)
            place++;
        if (place == MAX_PROPERTIES)
            return config_fail(file, "it has more than %d settings", MAX_PROPERTIES);
        if (place < out->count) {
            config_report(file, "%s is set again, and the later value holds", property.name);
            out->items[place] = property;
        } else {
            LIST_PUSH(file->arena, out, property);
        }
    }
    return true;
}

const char *config_take(Properties *settings, const char *name) {
    const char *value = properties_get(*settings, name);
    uint32_t kept = 0;
    FOR_EACH (setting, *settings)
        if (strcmp(setting.name, name) != 0)
            settings->items[kept++] = setting;
    settings->count = kept;
    return value;
}

bool config_take_duration(const ConfigFile *file, Properties *settings, const char *name, int64_t *out_ns) {
    const char *value = config_take(settings, name);
    return !value ||
           (duration_parse(value, out_ns) && *out_ns >= NANOS_PER_MILLI && *out_ns < INT64_MAX / 2) ||
           config_fail(file, "%s takes a duration such as 30s or 10m, not '%s'", name, value);
}
