// cli/shell/shell.c: the loop that reads an entry and carries it out, and the commands that are not SQL.
#include "cli/shell/shell.h"

#include "base/scanner.h"
#include "cli/display.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/runner.h"
#include "cli/script.h"
#include "cli/secrets.h"
#include "cli/shell/complete.h"
#include "cli/shell/editor.h"
#include "cli/shell/history.h"
#include "cli/signals.h"
#include "sql/lexer.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] = "End a statement with ; to run it, or with \\G to see a line for each value.\n"
                           "\n"
                           "  SHOW CATALOGS;   SHOW SCHEMAS FROM tpch;   USE tpch.tiny;   SHOW TABLES;\n"
                           "  DESCRIBE nation;   SHOW FUNCTIONS LIKE 'date%';   EXPLAIN SELECT ...;\n"
                           "  SELECT * FROM 'logs/*.parquet' LIMIT 10;\n"
                           "\n"
                           "Commands\n"
                           "  format NAME     table, vertical, csv, tsv, json, markdown, or Trino's ALIGNED\n"
                           "  pager on|off    for results that overflow the screen\n"
                           "  timing on|off\n"
                           "  source FILE     run a script\n"
                           "  history, clear, help, exit\n"
                           "\n"
                           "Keys\n"
                           "  Tab             complete a keyword, table, column, function or file\n"
                           "  Up, Down        move between lines, and through the history\n"
                           "  Ctrl-R          search the history\n"
                           "  Alt-Enter       break a line without running the statement\n"
                           "  Ctrl-X Ctrl-E   edit the statement in $VISUAL or $EDITOR\n"
                           "  Ctrl-C          cancel the query, or drop what is typed\n"
                           "  Ctrl-D          exit\n";

typedef struct Shell {
    EditorHost host;
    Runner runner;
    Arena *scratch; // for one entry
    Lookups lookups;
    HistoryFile history;
    const char *pager; // also while it is off
    bool has_ended;
} Shell;

#define fail_command(err, ...) fail_with(err, ERR_GENERIC_USER_ERROR, __VA_ARGS__)

static bool show_text(Shell *shell, Text text, Error *err) {
    Pager pager = {.command = shell->runner.pager, .held = {.arena = shell->scratch}};
    if (!pager.command || !isatty(STDOUT_FILENO))
        return output_write(text, err);
    bool ok = pager_write(&pager, text, err) || pager.has_quit;
    return pager_end(&pager, err) && ok;
}

static bool do_help(UNUSED Shell *shell, UNUSED const char *argument, Error *err) {
    return output_write(text_of(help), err);
}

static bool do_exit(Shell *shell, UNUSED const char *argument, UNUSED Error *err) {
    return shell->has_ended = true;
}

static bool do_clear(UNUSED Shell *shell, UNUSED const char *argument, Error *err) {
    return !display_is_capable(STDOUT_FILENO) || output_write(text_of("\x1b[H\x1b[2J"), err);
}

static bool do_history(Shell *shell, UNUSED const char *argument, Error *err) {
    TextBuffer out = {.arena = shell->scratch};
    FOR_EACH (entry, shell->history.entries) {
        buffer_printf(&out, "%5u  ", entry_at + 1);
        char *rest = text_to_string(shell->scratch, text_of(entry));
        for (const char *line; (line = strsep(&rest, "\n"));) {
            display_append(&out, text_of(line), "\t");
            buffer_puts(&out, rest ? "\n       " : "\n");
        }
    }
    return show_text(shell, buffer_text(&out), err);
}

// Where a name is both Stretto's and Trino's, capitals ask for Trino's.
static bool do_format(Shell *shell, const char *name, Error *err) {
    bool is_capital = ascii_upper(*name) == *name;
    const Format *format = format_find(name, is_capital);
    if (!format && !(format = format_find(name, !is_capital)))
        return fail_command(err, "The format is %s. It may be %s; or Trino's %s", shell->runner.format->name,
                            format_names(shell->scratch, false), format_names(shell->scratch, true));
    shell->runner.format = format;
    return true;
}

static bool read_switch(const char *argument, bool *is_on, Error *err) {
    if (strcasecmp(argument, "on") != 0 && strcasecmp(argument, "off") != 0)
        return fail_command(err, "It is %s. Say on or off", *is_on ? "on" : "off");
    *is_on = strcasecmp(argument, "on") == 0;
    return true;
}

static bool do_timing(Shell *shell, const char *argument, Error *err) {
    return read_switch(argument, &shell->runner.shows_timing, err);
}

static bool do_pager(Shell *shell, const char *argument, Error *err) {
    bool is_on = shell->runner.pager;
    TRY(read_switch(argument, &is_on, err));
    shell->runner.pager = !is_on ? NULL : *shell->pager ? shell->pager : default_pager;
    return true;
}

static bool do_source(Shell *shell, const char *argument, Error *err) {
    Text script, path = text_of(argument);
    if (path.size >= 2 && *argument == '\'' && argument[path.size - 1] == '\'')
        path = (Text){argument + 1, path.size - 2};
    if (!path.size || text_equal(path, text_of("-")))
        return fail_command(err, "source needs a file");
    TRY(script_read(shell->scratch, text_to_string(shell->scratch, path), &script, err));
    runner_run_script(&shell->runner, script);
    return true;
}

static bool do_unknown(UNUSED Shell *shell, UNUSED const char *argument, Error *err) {
    return fail_command(err, "There is no such command. Try help");
}

typedef struct ShellCommand {
    const char *name;
    bool (*run)(Shell *shell, const char *argument, Error *err);
    bool takes_argument;
} ShellCommand;

// No statement begins with one of these words. They may follow a backslash or a dot, as in other shells.
static const ShellCommand commands[] = {
    {"help", do_help, false},       {"exit", do_exit, false},    {"quit", do_exit, false},
    {"clear", do_clear, false},     {"format", do_format, true}, {"timing", do_timing, true},
    {"history", do_history, false}, {"pager", do_pager, true},   {"source", do_source, true},
    {"q", do_exit, false},          {"?", do_help, false},
};

// NULL for SQL.
static const ShellCommand *find_command(Arena *arena, Text entry, const char **argument) {
    static const ShellCommand unknown = {"", do_unknown, false};
    while (entry.size && strchr("; \t\n", entry.data[entry.size - 1]))
        entry.size--;
    const char *line = text_to_string(arena, entry);
    line += strspn(line, " \t\n");
    bool is_marked = *line == '\\' || *line == '.';
    Text word = {line + is_marked, strcspn(line + is_marked, " \t")};
    *argument = word.data + word.size + strspn(word.data + word.size, " \t");
    TRY(!strchr(line, '\n'));
    for (const ShellCommand *command = commands; command < commands + COUNT_OF(commands); command++)
        if (text_is_word(word, command->name) && (command->takes_argument || !**argument))
            return command;
    return is_marked ? &unknown : NULL;
}

// A copy with a semicolon and a space for each \G.
static Text with_semicolons(Arena *arena, Text entry) {
    char *copy = text_to_string(arena, entry);
    Lexer lexer = lexer_start(entry);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        char *at = copy + (token.text.data - entry.data);
        if (at[0] == '\\' && at[1] == 'G')
            memcpy(at, "; ", 2);
    }
    return (Text){copy, entry.size};
}

static bool is_complete(Text entry, Arena *arena) {
    const char *argument;
    if (find_command(arena, entry, &argument))
        return true;
    Lexer lexer = lexer_start(with_semicolons(arena, entry));
    Token last = {.text = text_of("")};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        last = token;
    return text_equal(last.text, text_of(";")) || strspn(entry.data, " \t\n") >= entry.size;
}

static Completion suggest(EditorHost *host, Text entry, size_t cursor, Arena *arena) {
    NameList words = {0};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i].name[1])
            LIST_PUSH(arena, &words, commands[i].name);
    return complete(&CONTAINER_OF(host, Shell, host)->lookups, words, with_semicolons(arena, entry), cursor,
                    arena);
}

static void run_statements(Shell *shell, Text entry) {
    Text text = with_semicolons(shell->scratch, entry);
    Script script = split_script(shell->scratch, text);
    FOR_EACH (statement, script) {
        size_t end = (size_t)(statement.sql.data + statement.sql.size - text.data);
        Lexer rest = lexer_start((Text){entry.data + end, entry.size - end});
        Runner runner = shell->runner;
        if (text_equal(lexer_next(&rest).text, text_of("\\")))
            runner.format = format_find("vertical", false);
        if (is_interrupted || !runner_run_statement(&runner, text, &statement, script.count > 1))
            break;
    }
}

static void carry_out(Shell *shell, Text entry) {
    const char *argument;
    const ShellCommand *command = find_command(shell->scratch, entry, &argument);
    Error err;
    if (!command)
        run_statements(shell, entry);
    else if (!command->run(shell, argument, &err) && !signals_are_fatal())
        report_note(NULL, err.message);
    if (!shell->has_ended && !signals_are_fatal() && (!command || command->run != do_clear))
        report_note(NULL, "");
    lookups_forget(&shell->lookups);
}

// A star shows an open transaction.
static const char *make_prompt(const Shell *shell) {
    enum { SCHEMA_WIDTH = 30 };
    const ClientSession *session = &shell->runner.connection->state.session;
    TextBuffer schema = {.arena = shell->scratch};
    display_append(&schema, text_of(session->schema ? session->schema : ""), "");
    Text shown = display_prefix(buffer_text(&schema), SCHEMA_WIDTH);
    return string_format(shell->scratch, "stretto%s%.*s%s>", shown.size ? ":" : "", (int)shown.size,
                         shown.data, session->transaction ? "*" : "");
}

// A server that cannot be reached, or refuses the user, is better known before the first statement is typed.
static bool greet(Shell *shell, Error *err) {
    const char *url = shell->runner.connection->url;
    TRY(!url || lookups_probe(&shell->lookups, err));
    report_note(
        display_takes_styles(STDERR_FILENO) ? STYLE_DIM : NULL,
        url ? string_format(shell->scratch, "Stretto " STRETTO_VERSION ", a client of %s. Try help.", url)
            : "Stretto " STRETTO_VERSION ". End a statement with ; or type help.");
    return true;
}

static void converse(Shell *shell, Editor *editor) {
    FOR_EACH (entry, shell->history.entries)
        editor_remember(editor, entry);
    while (!shell->has_ended && !signals_are_fatal()) {
        Text entry;
        arena_reset(shell->scratch);
        EditorResult result = editor_read(editor, make_prompt(shell), shell->scratch, &entry);
        if (result == EDITOR_END)
            return;
        if (!entry.size)
            continue;
        editor_remember(editor, entry.data);
        if (result == EDITOR_ENTERED) {
            history_add(&shell->history, secrets_hide(shell->scratch, entry));
            carry_out(shell, entry);
        }
    }
}

// The editor needs a locale to know UTF-8 by, and this one changes nothing about ASCII.
void shell_prepare_process(void) { setlocale(LC_CTYPE, "C.UTF-8"); }

static const char *choose_pager(const ShellOptions *options) {
    const char *const choices[] = {options->pager, getenv("TRINO_PAGER"), getenv("PAGER")};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i])
            return choices[i];
    return display_is_capable(STDOUT_FILENO) ? default_pager : "";
}

bool shell_run(Connection *connection, const CommandOptions *options) {
    Arena *arena = arena_create(NULL);
    const char *pager = choose_pager(&options->shell);
    Shell shell = {.host = {is_complete, suggest},
                   .runner = {.connection = connection,
                              .format = options->format,
                              .pager = *pager ? pager : NULL,
                              .is_shell = true,
                              .shows_progress = !options->shell.hides_progress,
                              .shows_timing = true,
                              .is_detailed = options->is_detailed,
                              .ignores_errors = options->ignores_errors},
                   .scratch = arena_child(arena),
                   .lookups = lookups_create(arena, connection),
                   .pager = pager};
    Error err;
    signals_catch(true);
    Editor *editor = editor_open(arena, &shell.host, options->shell.edits_as_vi, &err);
    bool ok = editor && greet(&shell, &err);
    if (ok) {
        history_open(&shell.history, arena, options->shell.history_file);
        converse(&shell, editor);
    } else {
        report_failure(&err);
    }
    arena_destroy(arena);
    return ok;
}
