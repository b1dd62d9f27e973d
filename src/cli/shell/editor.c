// cli/shell/editor.c: libedit, taught to edit several lines, to take a paste as text, and to complete.
// Its commands can be reached only through keys. So each one that is needed gets a sequence of its own,
// Ctrl-X and a letter, which read_key() gives it in place of the key that was pressed.
#include "cli/shell/editor.h"

#include "base/hash.h"
#include "base/library.h"
#include "base/reserved_words.h"
#include "base/utf8.h"
#include "cli/display.h"
#include "cli/report.h"
#include "cli/shell/history.h"
#include "cli/shell/keys.h"
#include "cli/shell/text_editor.h"
#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <histedit.h>
#include <unistd.h>

// clang-format off
#define EDIT_FUNCTIONS(X) \
    X(el_init) X(el_end) X(el_gets) X(el_get) X(el_set) X(el_wset) X(el_line) X(el_wline) X(el_insertstr) X(el_deletestr) \
    X(el_cursor) X(el_wpush) X(el_resize) X(el_source) X(history_init) X(history_end) X(history)
// clang-format on

static struct {
#define X(name) __typeof__(name) *name;
    EDIT_FUNCTIONS(X)
#undef X
} lib;

typedef enum Action {
    DO_FINISH,
    DO_OLDER,
    DO_NEWER,
    DO_LINE_UP,
    DO_LINE_DOWN,
    DO_LEFT,
    DO_RIGHT,
    DO_WORD_LEFT,
    DO_WORD_RIGHT,
    DO_HOME,
    DO_END,
    DO_DELETE,
    DO_BREAK_LINE,
    DO_PASTE,
    DO_BEEP,
    DO_RESTORE,
} Action;

enum { LEAD_IN = 'X' & 31, INTERRUPT = 'C' & 31, MOST_LISTED = 100, KEPT_CHARACTERS = 1024 };

struct Editor {
    EditorHost *host;
    EditLine *line;
    History *history;
    FILE *out;
    Keys keys;
    Arena *scratch; // for one key
    const char *prompt;
    wchar_t pending;  // the letter of a sequence
    size_t rows;      // that the entry took on the screen at the last key
    Map remembered;   // the history's entries, by their hashes
    TextBuffer draft; // see keep_draft()
    bool is_vi, is_resized, is_dropped;
};

static Editor *editor_of(EditLine *line) {
    Editor *editor;
    lib.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

typedef struct Entry {
    Text all, before, after; // the cursor
} Entry;

static Entry entry_of(Editor *editor) {
    const LineInfo *info = lib.el_line(editor->line);
    size_t size = (size_t)(info->lastchar - info->buffer), cursor = (size_t)(info->cursor - info->buffer);
    const char *text = text_to_string(editor->scratch, (Text){info->buffer, size});
    return (Entry){{text, size}, {text, cursor}, {text + cursor, size - cursor}};
}

// Of the cursor's line.
static Text line_before(Entry entry) {
    const char *newline = memrchr(entry.before.data, '\n', entry.before.size);
    return newline ? (Text){newline + 1, (size_t)(entry.after.data - newline - 1)} : entry.before;
}

static Text line_after(Entry entry) { return (Text){entry.after.data, strcspn(entry.after.data, "\n")}; }

// On the screen, where lines are wrapped.
static size_t count_rows(Editor *editor, const char *prompt, Text text) {
    size_t width = display_screen(fileno(editor->out)).width, rows = 0;
    char *rest = string_format(editor->scratch, "%s%s", prompt, text_to_string(editor->scratch, text));
    for (const char *line; (line = strsep(&rest, "\n"));)
        rows += display_width(text_of(line)) / width + 1;
    return rows;
}

static void emit(Editor *editor, const char *control) {
    if (display_is_capable(fileno(editor->out)))
        fputs(control, editor->out);
    fflush(editor->out);
}

static void resume(Editor *editor) {
    lib.el_set(editor->line, EL_PREP_TERM, 0);
    lib.el_set(editor->line, EL_PREP_TERM, 1);
    emit(editor, PASTE_MARKS_ON "\r");
    lib.el_set(editor->line, EL_REFRESH);
}

static unsigned char finish(EditLine *line) {
    lib.el_wpush(line, (wchar_t[]){LEAD_IN, 'A' + DO_FINISH, 0});
    return CC_NORM;
}

static unsigned char break_line(EditLine *line, UNUSED wint_t key) {
    lib.el_insertstr(line, "\n");
    return CC_REFRESH;
}

static unsigned char enter(EditLine *line, wint_t key) {
    Editor *editor = editor_of(line);
    return editor->host->is_complete(entry_of(editor).all, editor->scratch) ? finish(line)
                                                                            : break_line(line, key);
}

static unsigned char drop(EditLine *line, UNUSED wint_t key) {
    editor_of(line)->is_dropped = true;
    return finish(line);
}

static unsigned char paste(EditLine *line, UNUSED wint_t key) {
    Editor *editor = editor_of(line);
    lib.el_insertstr(line, keys_read_paste(&editor->keys, editor->scratch));
    return CC_REFRESH;
}

static int entry_length(EditLine *line) {
    const LineInfoW *info = lib.el_wline(line);
    return (int)(info->lastchar - info->buffer);
}

static void replace_entry(EditLine *line, const char *text) {
    lib.el_cursor(line, entry_length(line));
    lib.el_deletestr(line, entry_length(line));
    lib.el_insertstr(line, text);
}

// While the history is shown, libedit keeps only the start of what was being typed, and gives zeros for the
// rest.
static void keep_draft(Editor *editor) {
    Text text = entry_length(editor->line) > KEPT_CHARACTERS ? entry_of(editor).all : text_of("");
    if (text.size && !map_get(&editor->remembered, hash_text(text))) {
        editor->draft.size = 0;
        buffer_append(&editor->draft, text);
    }
}

static bool has_lost_draft(EditLine *line) {
    return entry_length(line) > KEPT_CHARACTERS && !lib.el_wline(line)->buffer[KEPT_CHARACTERS];
}

static unsigned char restore_draft(EditLine *line, UNUSED wint_t key) {
    replace_entry(line, buffer_string(&editor_of(line)->draft));
    return CC_REFRESH;
}

static unsigned char edit_outside(EditLine *line, UNUSED wint_t key) {
    Editor *editor = editor_of(line);
    Entry entry = entry_of(editor);
    Error err;
    emit(editor, PASTE_MARKS_OFF "\n\x1b[J");
    lib.el_set(line, EL_PREP_TERM, 0);
    const char *edited = text_editor_run(editor->scratch, entry.all, &err);
    if (edited)
        replace_entry(line, edited);
    else
        report_note(NULL, err.message);
    is_interrupted = false;
    was_resized = false;
    editor->rows = 0;
    resume(editor);
    return CC_NORM;
}

static unsigned char go_home(EditLine *line, UNUSED wint_t key) {
    lib.el_cursor(line, -(int)utf8_length(line_before(entry_of(editor_of(line)))));
    return CC_CURSOR;
}

static unsigned char go_to_end(EditLine *line, UNUSED wint_t key) {
    lib.el_cursor(line, (int)utf8_length(line_after(entry_of(editor_of(line)))));
    return CC_CURSOR;
}

// In columns under the cursor's line, and then the entry anew.
static void list_choices(Editor *editor, NameList choices) {
    TextBuffer out = {.arena = editor->scratch};
    uint32_t count = MIN(choices.count, MOST_LISTED);
    Text *shown = ARENA_ARRAY(editor->scratch, Text, count);
    size_t width = 0;
    for (uint32_t i = 0; i < count; i++) {
        TextBuffer choice = {.arena = editor->scratch};
        display_append(&choice, text_without_padding(text_of(choices.items[i])), "");
        size_t choice_width = display_width(shown[i] = buffer_text(&choice)) + 2;
        width = MAX(width, choice_width);
    }
    uint32_t screen_width = display_screen(fileno(editor->out)).width;
    uint32_t columns = (uint32_t)MAX(screen_width / MAX(width, 1), 1), rows = (count + columns - 1) / columns;
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t i = row; i < count; i += rows) {
            buffer_append(&out, shown[i]);
            display_repeat(&out, " ", i + rows < count ? width - display_width(shown[i]) : 0);
        }
        buffer_puts(&out, "\n");
    }
    if (count < choices.count)
        buffer_printf(&out, "and %u more\n", choices.count - count);
    fputs("\n", editor->out);
    emit(editor, "\x1b[J");
    fputs(buffer_string(&out), editor->out);
    lib.el_set(editor->line, EL_REFRESH);
}

// In any letter case, and of whole characters.
static Text common_start(NameList choices) {
    Text common = text_of(choices.items[0]);
    FOR_EACH (choice, choices) {
        size_t size = 0;
        while (size < common.size && ascii_upper(choice[size]) == ascii_upper(common.data[size]))
            size++;
        while (size && utf8_is_continuation(common.data[size]))
            size--;
        common.size = size;
    }
    return common;
}

// At the start of a line a tab indents, which also serves a paste that the terminal does not mark.
static unsigned char complete_word(EditLine *line, UNUSED wint_t key) {
    Editor *editor = editor_of(line);
    Entry entry = entry_of(editor);
    Text start = line_before(entry);
    if (start.size < entry.before.size && strspn(start.data, " \t") >= start.size) {
        lib.el_insertstr(line, "    ");
        return CC_REFRESH;
    }
    Completion completion =
        editor->host->suggest(editor->host, entry.all, entry.before.size, editor->scratch);
    if (!completion.choices.count)
        return CC_REFRESH_BEEP;
    Text common = common_start(completion.choices);
    if (completion.choices.count > 1 && common.size <= completion.typed.size) {
        list_choices(editor, completion.choices);
        return CC_NORM;
    }
    lib.el_deletestr(line, (int)utf8_length(completion.typed));
    lib.el_insertstr(line, text_to_string(editor->scratch,
                                          *entry.after.data == ' ' ? text_without_padding(common) : common));
    return CC_REFRESH;
}

// The terminal has wrapped the entry's lines to its new width.
static void redraw_resized(Editor *editor) {
    size_t rows = count_rows(editor, editor->prompt, entry_of(editor).before) - 1;
    emit(editor, rows ? string_format(editor->scratch, "\r\x1b[%zuA\x1b[J", rows) : "\r\x1b[J");
    lib.el_resize(editor->line);
    editor->is_resized = true;
    lib.el_set(editor->line, EL_REFRESH);
}

// libedit cannot reach the rows that have scrolled off, and would leave the screen blank.
static void redraw_if_shrunk(Editor *editor) {
    size_t rows = count_rows(editor, editor->prompt, entry_of(editor).all);
    if (rows < editor->rows && editor->rows > display_screen(fileno(editor->out)).height) {
        emit(editor, "\x1b[H\x1b[J");
        lib.el_set(editor->line, EL_REFRESH);
    }
    editor->rows = rows;
}

static Action go_up(Editor *editor, Entry entry) {
    if (line_before(entry).size == entry.before.size)
        return DO_OLDER;
    bool is_at_top = count_rows(editor, "", entry.after) >= display_screen(fileno(editor->out)).height;
    return is_at_top ? DO_BEEP : DO_LINE_UP;
}

static Action action_of(Editor *editor, int32_t key) {
    Entry entry = entry_of(editor);
    switch (key) {
    case KEY_UP: return go_up(editor, entry);
    case KEY_DOWN: return line_after(entry).size < entry.after.size ? DO_LINE_DOWN : DO_NEWER;
    case KEY_PAGE_UP: return DO_OLDER;
    case KEY_PAGE_DOWN: return DO_NEWER;
    case KEY_LEFT: return DO_LEFT;
    case KEY_RIGHT: return DO_RIGHT;
    case KEY_WORD_LEFT: return DO_WORD_LEFT;
    case KEY_WORD_RIGHT: return DO_WORD_RIGHT;
    case KEY_HOME: return DO_HOME;
    case KEY_END: return DO_END;
    case KEY_DELETE: return entry.after.size ? DO_DELETE : DO_END;
    case KEY_ALT_ENTER: return DO_BREAK_LINE;
    default: return DO_PASTE;
    }
}

static int32_t await_key(Editor *editor) {
    for (int32_t key;;) {
        if (atomic_exchange(&was_continued, false))
            resume(editor);
        if (atomic_exchange(&was_resized, false))
            redraw_resized(editor);
        if (!signals_await(STDIN_FILENO, 0)) // which spares a paste that the terminal does not mark
            redraw_if_shrunk(editor);
        fflush(editor->out);
        if (signals_are_fatal())
            return KEY_CLOSED;
        if (atomic_exchange(&is_interrupted, false))
            return INTERRUPT;
        if (!was_continued && !was_resized && (key = keys_read(&editor->keys)) && key != KEY_SIGNAL &&
            key != KEY_UNKNOWN)
            return key;
    }
}

static int give_action(Editor *editor, Action action, wchar_t *out) {
    editor->pending = 'A' + action;
    *out = LEAD_IN;
    return 1;
}

static int read_key(EditLine *line, wchar_t *out) {
    Editor *editor = editor_of(line);
    *out = editor->pending;
    editor->pending = 0;
    if (*out)
        return 1;
    arena_reset(editor->scratch);
    if (has_lost_draft(line))
        return give_action(editor, DO_RESTORE, out);
    int32_t key = await_key(editor);
    TRY(key != KEY_CLOSED);
    if (key < ' ' || editor->is_vi)
        keep_draft(editor);
    *out = key;
    return key > 0 || give_action(editor, action_of(editor, key), out);
}

// libedit loses its place in an entry that is taller than the screen, so it is told of a very tall one. It
// asks for the prompt after it has measured the screen, and before it draws.
static const char *give_prompt(EditLine *line) {
    Editor *editor = editor_of(line);
    if (editor->is_resized)
        lib.el_set(line, EL_SETTC, "li", "1000", NULL);
    editor->is_resized = false;
    return editor->prompt;
}

static void bind_key(EditLine *line, const wchar_t *keys, const wchar_t *command) {
    lib.el_wset(line, EL_BIND, keys, command, NULL);
    lib.el_wset(line, EL_BIND, L"-a", keys, command, NULL); // in vi's command mode
}

static void bind_keys(EditLine *line) {
    static const struct {
        const wchar_t *name;
        unsigned char (*run)(EditLine *line, wint_t key);
    } own[] = {
        {L"sql-enter", enter},           {L"sql-break-line", break_line}, {L"sql-drop", drop},
        {L"sql-paste", paste},           {L"sql-home", go_home},          {L"sql-edit", edit_outside},
        {L"sql-restore", restore_draft}, {L"sql-end", go_to_end},         {L"sql-complete", complete_word}};
    static const wchar_t *const actions[] = {[DO_FINISH] = L"ed-newline",
                                             [DO_OLDER] = L"ed-prev-history",
                                             [DO_NEWER] = L"ed-next-history",
                                             [DO_LINE_UP] = L"ed-prev-line",
                                             [DO_LINE_DOWN] = L"ed-next-line",
                                             [DO_LEFT] = L"ed-prev-char",
                                             [DO_RIGHT] = L"ed-next-char",
                                             [DO_WORD_LEFT] = L"ed-prev-word",
                                             [DO_WORD_RIGHT] = L"em-next-word",
                                             [DO_HOME] = L"sql-home",
                                             [DO_END] = L"sql-end",
                                             [DO_DELETE] = L"ed-delete-next-char",
                                             [DO_BREAK_LINE] = L"sql-break-line",
                                             [DO_PASTE] = L"sql-paste",
                                             [DO_BEEP] = L"ed-unassigned",
                                             [DO_RESTORE] = L"sql-restore"};
    static const wchar_t *const keys[][2] = {
        {L"^X^E", L"sql-edit"},   {L"^M", L"sql-enter"},          {L"^J", L"sql-enter"},
        {L"^I", L"sql-complete"}, {L"^C", L"sql-drop"},           {L"^A", L"sql-home"},
        {L"^E", L"sql-end"},      {L"^R", L"em-inc-search-prev"}, {L"^W", L"ed-delete-prev-word"}};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        lib.el_wset(line, EL_ADDFN, own[i].name, own[i].name, own[i].run);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        bind_key(line, (wchar_t[]){LEAD_IN, (wchar_t)('A' + i), 0}, actions[i]);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        bind_key(line, keys[i][0], keys[i][1]);
}

static void close_editor(void *object) {
    Editor *editor = object;
    if (editor->line)
        lib.el_end(editor->line);
    if (editor->history)
        lib.history_end(editor->history);
    if (editor->out)
        fclose(editor->out);
}

Editor *editor_open(Arena *arena, EditorHost *host, bool is_vi, Error *err) {
#define X(name) #name,
    static const char *const symbols[] = {EDIT_FUNCTIONS(X) NULL};
#undef X
    TRY(library_load("libedit.so.2", symbols, &lib, err));
    Editor *editor = ARENA_NEW(arena, Editor);
    *editor = (Editor){.host = host,
                       .scratch = arena_child(arena),
                       .remembered = {.arena = arena},
                       .draft = {.arena = arena},
                       .is_vi = is_vi};
    arena_defer(arena, close_editor, editor);
    editor->out =
        fdopen(fcntl(isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    if (!editor->out || !(editor->history = lib.history_init()) ||
        !(editor->line = lib.el_init("stretto", stdin, editor->out, editor->out)))
        return fail_null(err, ERR_GENERIC_USER_ERROR, "Cannot start the line editor: %s", strerror(errno));
    lib.history(editor->history, &(HistEvent){0}, H_SETSIZE, HISTORY_ENTRIES);
    lib.history(editor->history, &(HistEvent){0}, H_SETUNIQUE, 1);
    lib.el_set(editor->line, EL_CLIENTDATA, editor);
    lib.el_set(editor->line, EL_EDITOR, is_vi ? "vi" : "emacs");
    lib.el_set(editor->line, EL_HIST, lib.history, editor->history);
    lib.el_set(editor->line, EL_PROMPT_ESC, give_prompt, '\1');
    lib.el_wset(editor->line, EL_GETCFN, read_key);
    bind_keys(editor->line);
    lib.el_source(editor->line, NULL);
    return editor;
}

EditorResult editor_read(Editor *editor, const char *prompt, Arena *arena, Text *out) {
    bool is_styled = display_takes_styles(fileno(editor->out));
    editor->prompt =
        string_format(arena, is_styled ? "\1" STYLE_ACCENT "\1%s\1" STYLE_NONE "\1 " : "%s ", prompt);
    editor->is_resized = true;
    editor->is_dropped = false;
    editor->rows = 0;
    is_interrupted = false;
    was_resized = false;
    was_continued = false;
    lib.el_set(editor->line, EL_PREP_TERM, 1); // before the prompt shows, so that nothing is echoed twice
    emit(editor, PASTE_MARKS_ON);
    TextBuffer entry = {.arena = arena};
    const char *text;
    do { // where editing is turned off, libedit gives a line at a time
        text = lib.el_gets(editor->line, &(int){0});
        buffer_puts(&entry, text ? text : "");
        editor->prompt = "";
    } while (text && !editor->is_dropped && !editor->host->is_complete(buffer_text(&entry), arena));
    emit(editor, PASTE_MARKS_OFF);
    if (!text || signals_are_fatal()) {
        fputs("\n", editor->out);
        return EDITOR_END;
    }
    size_t size = entry.size;
    while (size && strchr(" \t\n", entry.data[size - 1]))
        size--;
    *out = (Text){text_to_string(arena, (Text){buffer_string(&entry), size}), size};
    return editor->is_dropped ? EDITOR_DROPPED : EDITOR_ENTERED;
}

void editor_remember(Editor *editor, const char *entry) {
    map_put(&editor->remembered, hash_text(text_of(entry)), editor);
    lib.history(editor->history, &(HistEvent){0}, H_ENTER, entry);
}
