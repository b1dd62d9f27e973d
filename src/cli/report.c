// cli/report.c: showing an error, with the text that it quotes made harmless.
#include "cli/report.h"

#include "base/redact.h"
#include "base/utf8.h"
#include "cli/display.h"
#include "cli/secrets.h"

#include <stdio.h>

enum { CONTEXT_CHARACTERS = 60 }; // of a long line, on each side of the caret

static void finish(TextBuffer *out) {
    fputs(buffer_string(out), stderr);
    arena_destroy(out->arena);
}

void report_note(const char *style, const char *note) {
    TextBuffer out = {.arena = arena_create(NULL)};
    buffer_puts(&out, style ? style : "");
    display_append(&out, text_of(note), "");
    buffer_puts(&out, style ? STYLE_NONE "\n" : "\n");
    finish(&out);
}

static void report_own(const char *message) {
    fputs("stretto: ", stderr);
    report_note(NULL, message);
}

void report_failure(const Error *error) { report_own(error->message); }

static Text line_of(Text script, uint32_t number) {
    const char *at = script.data, *end = at + script.size, *newline;
    for (; (newline = memchr(at, '\n', end - at)) && number > 1; number--)
        at = newline + 1;
    Text line = {at, (newline ? newline : end) - at};
    line.size -= line.size && at[line.size - 1] == '\r';
    return line;
}

static Text after(Text text, Text prefix) { return (Text){text.data + prefix.size, text.size - prefix.size}; }

static Text without_secrets(Arena *arena, Text text) {
    return secrets_hide(arena, redact(arena, text, REDACT_URLS));
}

static void append_excerpt(TextBuffer *out, Text line, uint32_t column) {
    Text typed = utf8_prefix(line, column - 1);
    column -= (uint32_t)(utf8_length(typed) - utf8_length(without_secrets(out->arena, typed)));
    line = without_secrets(out->arena, line);
    Text before = utf8_prefix(line, column - 1), rest = after(line, before);
    Text skipped = utf8_prefix(before, column - 1 - MIN(column - 1, CONTEXT_CHARACTERS));
    Text kept = utf8_prefix(rest, CONTEXT_CHARACTERS);
    size_t start = out->size;
    buffer_puts(out, skipped.size ? "..." : "");
    display_append(out, after(before, skipped), "\t");
    size_t caret = out->size;
    display_append(out, kept, "\t");
    buffer_puts(out, kept.size < rest.size ? "..." : "");
    for (size_t at = start; at < out->size; at++)
        out->data[at] = out->data[at] == '\t' ? ' ' : out->data[at];
    buffer_printf(out, "\n%*s^\n", (int)display_width((Text){out->data + start, caret - start}), "");
}

void report_statement_failure(const Failure *failure, Text script, const ScriptStatement *statement,
                              bool several, bool is_styled) {
    if (!failure->name) {
        report_own(failure->message);
        return;
    }
    TextBuffer out = {.arena = arena_create(NULL)};
    SourcePos at = failure->position.line ? script_position(statement, failure->position) : failure->position;
    buffer_puts(&out, is_styled ? STYLE_ERROR : "");
    display_append(&out, text_of(failure->name), "");
    buffer_puts(&out, is_styled ? STYLE_NONE ": " : ": ");
    if (at.line)
        buffer_printf(&out, "line %u:%u: ", at.line, at.column);
    else if (several)
        buffer_printf(&out, "in the statement at line %u: ", statement->start.line);
    display_append(&out, text_of(failure->message), "");
    buffer_puts(&out, "\n");
    if (at.line)
        append_excerpt(&out, line_of(script, at.line), MAX(at.column, 1));
    finish(&out);
}
