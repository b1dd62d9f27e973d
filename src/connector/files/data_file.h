// connector/files/data_file.h: opening files through the metadata cache.
// A footer is read once for all the splits that need it at a time, and kept for later queries if the file has
// a stamp. Each of those opens or lists the file anew, and so finds nothing of an older version.
#pragma once
#include "format/format.h"

// As the format's open(); with NULL for that, format_of_file(). The result lasts as long as `holder`.
MUST_USE const DataFile *data_file_open(const Format *format, File *source, Options options,
                                        FileFields declared, Arena *holder, Error *err);
// Starts the key of something that is derived from a file that has a `cache_key`.
Codec data_file_key(const DataFile *file, char kind, Arena *arena);
// The same on every node that sees the same file, and never zero.
uint64_t data_file_version(const DataFile *file, const File *source);
MUST_USE bool fail_file_changed(const char *path, Error *err);
