// connector/database/term.h: the engine's expressions as a database's SQL, where that means just the same.
#pragma once
#include "connector/database/dialect.h"
#include "expr/expr.h"

typedef struct Term {
    const char *sql; // needs no brackets around it
    Form form;
    int32_t digits; // the most that an exact number has before its point
    bool not_null;
} Term;

typedef struct TermWriter {
    Arena *arena;
    const SqlDialect *dialect;
    Map columns;    // Terms, by column id
    bool is_simple; // only columns and constants are compared
} TermWriter;

Term term_of_column(const char *sql, const Type *type, Form form);
void term_writer_add(TermWriter *writer, const Expr *column, Term term);

// These give false or NULL for what the database is not to compute.
const char *term_condition(const TermWriter *writer, const Expr *conjunct);
// For ORDER BY.
bool term_sort_key(const TermWriter *writer, const Expr *key, Term *out);
// For GROUP BY, and to read the groups.
bool term_group_key(const TermWriter *writer, const Expr *key, Term *out);
bool term_aggregate(const TermWriter *writer, const Expr *aggregate, Term *out);
