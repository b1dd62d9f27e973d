// format/csv/folder.h: the CSV files of one table must not be read by guesses that contradict each other.
#pragma once
#include "format/format.h"

// What a file's own lines suggested, where no option said it. Each odd one contradicts the one before it.
typedef enum CsvGuess {
    GUESS_HEADER,
    GUESS_NO_HEADER,
    GUESS_DECIMAL_COMMA,
    GUESS_DECIMAL_POINT, // for numbers such as 1.234, which nothing in the file decides
    GUESS_NULL_WORD,
    GUESS_TEXT_WORD, // for NULL or NA, which nothing in the file decides
    CSV_GUESS_COUNT
} CsvGuess;

// Starts as zeros.
typedef struct CsvFolder {
    const char *paths[CSV_GUESS_COUNT]; // of a file with each guess
} CsvFolder;

// It passes over files of other formats.
MUST_USE bool csv_folder_add(CsvFolder *folder, const DataFile *file, Error *err);
