// type/spelling.h: types as catalogs store them, in text that gives the same type back.
#pragma once
#include "type/type.h"

// As Trino stores a view's columns: row("a" integer,"b" array(varchar(3))).
const char *type_spell(Arena *arena, const Type *type);
// Also as Presto does, without the quotes. NULL if it is malformed, or Stretto has no such type.
const Type *type_of_spelling(Arena *arena, const char *spelling);

// Another system's words and marks for the same structure, as in struct<`a`:int>.
typedef struct TypeDialect {
    const char *row_word;
    char opening, closing, quote;
    char after_name; // if it is not zero, each field of a row has a name, whose letter case means nothing
    // The words are in lower case. NULL if there is no such type.
    const Type *(*flat_type)(const struct TypeDialect *dialect, Arena *arena, const char *words,
                             const int64_t *parameters, uint32_t count);
} TypeDialect;
const Type *type_of_dialect(Arena *arena, const TypeDialect *dialect, const char *spelling);
