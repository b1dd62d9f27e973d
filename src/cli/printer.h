// cli/printer.h: one result on standard output, row by row as it arrives.
#pragma once
#include "protocol/statement.h"
#include "vector/page.h"

typedef enum Format { FORMAT_TABLE, FORMAT_CSV, FORMAT_TSV, FORMAT_JSON, FORMAT_MARKDOWN } Format;

bool format_find(const char *name, Format *out);

typedef struct Printer Printer;

// It lives in `arena`, and borrows `columns`.
Printer *printer_create(Arena *arena, Format format, ResultColumns columns);
// These fail when the output cannot be written.
MUST_USE bool printer_add(Printer *printer, const Page *page, Error *err); // flat
// Writes what is ready, before a wait for more.
MUST_USE bool printer_flush(Printer *printer, Error *err);
MUST_USE bool printer_finish(Printer *printer, Error *err);

MUST_USE bool output_write(Text text, Error *err);
