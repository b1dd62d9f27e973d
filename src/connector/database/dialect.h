// connector/database/dialect.h: how one kind of database spells SQL.
// A template is SQL in which each `@` stands for an operand.
#pragma once
#include "type/value.h"

// Templates for the uses of a value. Each gives what the engine would, or is NULL, which keeps that use here.
typedef struct Form {
    const char *value; // to read it, or to test it for null
    const char *equal; // to test for equality, and to group
    const char *order;
    const char *like;
    const char *number; // as an operand of arithmetic that cannot overflow
    // What an index serves, where `equal` hides it. An equality that holds of `equal` holds of this too, and
    // so does any comparison of dates and times.
    const char *indexed;
    const char *collation; // of text; two columns are compared only if they have the same
    bool is_long;          // the database sorts and groups by its first bytes alone
    bool is_zoned;         // it is compared with instants
    bool is_ascii_only;    // another constant may not exist in the database's encoding
    bool indexes_ascii_only;
} Form;

typedef struct SqlDialect {
    char quote;
    void (*append_text)(TextBuffer *out, Text text); // as a literal
    // Templates, of a constant's plain text:
    const char *bytes, *decimal, *number, *instant;
    const char *char_prefix;
    // ... and of an operand:
    const char *to_double, *integer_number;
    const char *in_utc;   // an instant as a timestamp; may be NULL
    const char *same;     // the operator IS NOT DISTINCT FROM
    int32_t most_digits;  // of exact arithmetic
    bool checks_overflow; // as the engine does, when it has more
    bool has_picoseconds;
    bool nan_is_greatest;  // in comparisons
    bool nulls_are_lowest; // and there is no NULLS FIRST
    // If the wire does not say what type it brings: the one to which each item of a SELECT is cast, with
    // `::`. Both this and what it gives may be NULL.
    const char *(*wire_type)(const Type *type, Arena *arena);
} SqlDialect;

const char *template_fill(Arena *arena, const char *template, const char *operand);
// For a value that the database holds as the engine does.
Form form_of_type(const SqlDialect *dialect, const Type *type);

const char *sql_name(const SqlDialect *dialect, Arena *arena, const char *name);
const char *sql_string(const SqlDialect *dialect, Arena *arena, const char *text);
const char *sql_list(NameList items, Arena *arena); // with commas between them
// Between two quotes, of which each within it is doubled.
void sql_append_quoted(TextBuffer *out, Text text, char quote);
// In single quotes, for a dialect in which a backslash escapes. Each quote and backslash is doubled.
void sql_append_escaped(TextBuffer *out, Text text);
void sql_append_hex(TextBuffer *out, Text bytes);
// "2024-02-29 12:00:00.5", or the part of it that the type has; an instant is in UTC.
void sql_append_moment(TextBuffer *out, const Type *type, int128 value);
// A constant, to be compared with a value of that form. NULL if the database could take it for another value.
const char *sql_literal(const SqlDialect *dialect, Arena *arena, const Type *type, Value value,
                        const Form *other);
