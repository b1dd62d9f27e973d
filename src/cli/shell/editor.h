// cli/shell/editor.h: the line editor, which is libedit, loaded on first use. An entry is edited as a whole,
// however many lines it has.
#pragma once
#include "base/text.h"

typedef struct Completion {
    Text typed;       // ends at the cursor
    NameList choices; // to take its place; sorted
} Completion;

// An entry's text is terminated.
typedef struct EditorHost {
    // Whether Enter ends the entry, rather than a line of it.
    bool (*is_complete)(Text entry, Arena *arena);
    Completion (*suggest)(struct EditorHost *host, Text entry, size_t cursor, Arena *arena);
} EditorHost;

typedef struct Editor Editor;

typedef enum EditorResult { EDITOR_ENTERED, EDITOR_DROPPED, EDITOR_END } EditorResult;

// On the terminal that is standard input, for as long as `arena` lasts.
MUST_USE Editor *editor_open(Arena *arena, EditorHost *host, bool is_vi, Error *err);
// The entry is terminated, and has no space at its end. It leaves no interrupt pending.
EditorResult editor_read(Editor *editor, const char *prompt, Arena *arena, Text *out);
// For the arrows and Ctrl-R.
void editor_remember(Editor *editor, const char *entry);
