// format/csv/folder.c: comparing what was guessed of each file of a table.
#include "format/csv/folder.h"

#include "format/csv/csv.h"

bool csv_folder_add(CsvFolder *folder, const DataFile *file, Error *err) {
    static const struct {
        const char *first, *second, *option;
    } contradictions[CSV_GUESS_COUNT / 2] = {
        {"seems to have a header", "seems to have none", "header"},
        {"has decimal commas", "has numbers such as 1.234, which may be thousands", "decimal_separator"},
        {"has a word for null", "has NULL or NA where it may be text", "null"},
    };
    if (file->format != &csv_format)
        return true;
    uint32_t guesses = CONTAINER_OF(file, CsvFile, text.file)->guesses;
    for (CsvGuess guess = 0; guess < CSV_GUESS_COUNT; guess++)
        if (guesses >> guess & 1)
            folder->paths[guess] = file->path;
    for (size_t i = 0; i < COUNT_OF(contradictions); i++)
        if (folder->paths[2 * i] && folder->paths[2 * i + 1])
            return fail_with(err, ERR_HIVE_BAD_DATA, "'%s' %s, but '%s' %s. Set %s in read_csv()",
                             folder->paths[2 * i], contradictions[i].first, folder->paths[2 * i + 1],
                             contradictions[i].second, contradictions[i].option);
    return true;
}
