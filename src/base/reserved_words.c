// base/reserved_words.c: Trino's reserved words.
#include "base/reserved_words.h"

#include <stdlib.h>

// clang-format off
static const char *const reserved_words[] = { // sorted by bytes
    "ALTER", "AND", "AS", "BETWEEN", "BY", "CASE", "CAST", "CONSTRAINT", "CREATE", "CROSS", "CUBE",
    "CURRENT_CATALOG", "CURRENT_DATE", "CURRENT_PATH", "CURRENT_ROLE", "CURRENT_SCHEMA", "CURRENT_TIME",
    "CURRENT_TIMESTAMP", "CURRENT_USER", "DEALLOCATE", "DELETE", "DESCRIBE", "DISTINCT", "DROP", "ELSE", "END",
    "ESCAPE", "EXCEPT", "EXECUTE", "EXISTS", "EXTRACT", "FALSE", "FOR", "FROM", "FULL", "GROUP", "GROUPING",
    "HAVING", "IN", "INNER", "INSERT", "INTERSECT", "INTO", "IS", "JOIN", "JSON_ARRAY", "JSON_EXISTS",
    "JSON_OBJECT", "JSON_QUERY", "JSON_TABLE", "JSON_VALUE", "LEFT", "LIKE", "LISTAGG", "LOCALTIME",
    "LOCALTIMESTAMP", "NATURAL", "NORMALIZE", "NOT", "NULL", "ON", "OR", "ORDER", "OUTER", "PREPARE",
    "RECURSIVE", "RIGHT", "ROLLUP", "SELECT", "SKIP", "TABLE", "THEN", "TRIM", "TRUE", "UESCAPE", "UNION",
    "UNNEST", "USING", "VALUES", "WHEN", "WHERE", "WITH",
};
// clang-format on

static int compare_word(const void *key, const void *entry) {
    const Text *text = key;
    const char *word = *(const char *const *)entry;
    for (size_t i = 0; i < text->size; i++)
        if (ascii_upper(text->data[i]) != word[i])
            return ascii_upper(text->data[i]) - word[i];
    return -word[text->size];
}

bool is_reserved_word(Text word) {
    return bsearch(&word, reserved_words, COUNT_OF(reserved_words), sizeof *reserved_words, compare_word);
}
