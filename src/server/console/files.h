// server/console/files.h: the files of console/ and of CodeMirror, which cmake/console.cmake builds in.
#pragma once

typedef struct ConsoleFile {
    const char *name; // below /ui/
    const char *start, *end;
} ConsoleFile;

// It ends with zeros.
extern const ConsoleFile console_files[];
