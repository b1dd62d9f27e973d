// cli/report.h: errors and notes on standard error.
#pragma once
#include "cli/connection.h"
#include "sql/parser.h"

// Of the command itself: its options, its script, its server or its output.
void report_failure(const Error *error);
// Of a statement: its name and message and, where it has a place, that line with a caret under it.
// If the script has `several` statements, an error without a place names the line on which this one starts.
void report_statement_failure(const Failure *failure, Text script, const ScriptStatement *statement,
                              bool several, bool is_styled);
// One line. `style` may be NULL.
void report_note(const char *style, const char *note);
