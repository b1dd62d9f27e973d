// format/parquet/write/writer.h: writing Parquet files. Each thread encodes row groups of its own, and takes
// the file's lock only to append one.
#pragma once
#include "format/format.h"

extern const char *const parquet_write_options[];
FileWriter *parquet_writer_new(OutputFile *out, FileFields columns, Options options, Arena *arena,
                               Error *err);
