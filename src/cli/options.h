// cli/options.h: the command line.
#pragma once
#include "cli/printer.h"
#include "server/server.h"

typedef enum Command { COMMAND_RUN, COMMAND_SERVER, COMMAND_WORKER, COMMAND_HELP, COMMAND_VERSION } Command;

typedef struct CommandOptions {
    Command command;
    const char *sql, *file; // with neither, the script is on standard input
    Format format;
    ClientSession session;
    EngineOptions engine;
    ServerOptions server;
} CommandOptions;

extern const char usage[];

MUST_USE bool options_parse(Arena *arena, int argc, char **argv, CommandOptions *out, Error *err);
