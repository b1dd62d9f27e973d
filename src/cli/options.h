// cli/options.h: the command line.
#pragma once
#include "cli/printer.h"
#include "protocol/client.h"
#include "server/server.h"

typedef enum Command { COMMAND_RUN, COMMAND_SERVER, COMMAND_WORKER, COMMAND_HELP, COMMAND_VERSION } Command;

typedef struct ShellOptions {
    const char *pager, *history_file; // NULL for the default
    bool edits_as_vi, hides_progress;
} ShellOptions;

typedef struct RemoteOptions {
    ClientTarget target; // without a URL, statements run in this process
    const char *session_user, *trust_store, *trust_store_password;
    bool asks_password;
} RemoteOptions;

typedef struct CommandOptions {
    Command command;
    const char *sql, *file; // with neither, the script is on standard input, unless that is a terminal
    bool is_shell, ignores_errors, shows_progress, is_detailed;
    const Format *format;
    ShellOptions shell;
    RemoteOptions remote;
    ClientSession session;
    EngineOptions engine;
    ServerOptions server;
} CommandOptions;

extern const char usage[];

MUST_USE bool options_parse(Arena *arena, int argc, char **argv, CommandOptions *out, Error *err);
