// cli/printer.h: one result in one of the output formats, row by row as it arrives.
#pragma once
#include "cli/table.h"
#include "vector/page.h"

typedef enum Shape {
    SHAPE_TABLE,
    SHAPE_CSV,        // quoted where needed
    SHAPE_QUOTED_CSV, // everywhere
    SHAPE_BARE_CSV,   // nowhere
    SHAPE_TSV,
    SHAPE_JSON,
    SHAPE_MARKDOWN,
    SHAPE_NONE,
} Shape;

typedef struct Format {
    const char *name;
    bool is_trinos; // it shows values as Trino's command line does
    Shape shape;
    bool has_header;
    TableForm form; // of a table
} Format;

// In any letter case; NULL if there is none. Stretto's and Trino's have some names in common.
const Format *format_find(const char *name, bool is_trinos);
// "table, vertical, ..."
const char *format_names(Arena *arena, bool is_trinos);

typedef struct PrintTarget {
    bool (*write)(struct PrintTarget *target, Text lines, Error *err);
    uint32_t screen_width; // zero unless it is a terminal
    bool is_styled;
} PrintTarget;

typedef struct Printer Printer;

// It lives in `arena`, and borrows the rest.
Printer *printer_create(Arena *arena, const Format *format, ResultColumns columns, PrintTarget *target);
// These fail when the output cannot be written.
MUST_USE bool printer_add(Printer *printer, const Page *page, Error *err); // flat
// Writes what is ready, before a wait for more.
MUST_USE bool printer_flush(Printer *printer, Error *err);
// The same, with the rows that a table has held back.
MUST_USE bool printer_hasten(Printer *printer, Error *err);
MUST_USE bool printer_finish(Printer *printer, Error *err);
