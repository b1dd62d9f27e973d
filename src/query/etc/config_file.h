// query/etc/config_file.h: reading one file of an etc/ folder, and saying what is wrong with it.
#pragma once
#include "protocol/statement.h"

typedef struct ConfigFile {
    Arena *arena; // holds what is read
    const char *path;
    Error *err;
} ConfigFile;

// Both name the file. The first fails with CONFIGURATION_INVALID; the second tells `config_reporter`.
PRINTF_LIKE(2, 3) bool config_fail(const ConfigFile *file, const char *format, ...);
PRINTF_LIKE(2, 3) void config_report(const ConfigFile *file, const char *format, ...);
// It writes a line to standard error, unless a program replaces it before its first engine.
extern void (*config_reporter)(const char *message);

// Trino starts a relative path at its data directory, where `etc` is a link to the folder `directory`.
const char *config_resolve_path(Arena *arena, const char *directory, const char *path);

MUST_USE bool config_read_bytes(const ConfigFile *file, Text *out);
// UTF-8, without its byte order mark.
MUST_USE bool config_read_text(const ConfigFile *file, Text *out);
// In the syntax of java.util.Properties, each name once. Values are trimmed, and ${ENV:NAME} is replaced.
MUST_USE bool config_read_properties(const ConfigFile *file, Properties *out);
// Removes a setting, so that what is left is unknown. Gives its value, or NULL.
const char *config_take(Properties *settings, const char *name);
// Leaves `*out_ns` as it is when the setting is absent.
MUST_USE bool config_take_duration(const ConfigFile *file, Properties *settings, const char *name,
                                   int64_t *out_ns);
