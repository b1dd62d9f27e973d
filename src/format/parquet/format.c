// format/parquet/format.c: Parquet as a Format.
#include "format/parquet/metadata.h"
#include "format/parquet/reader.h"
#include "format/parquet/write/writer.h"

static DataFile *open_file(File *source, Options options, UNUSED FileFields declared, Arena *arena,
                           Error *err) {
    ParquetOptions own = {0};
    TRY(option_flag(options, "binary_as_string", &own.binary_as_string, ERR_INVALID_FUNCTION_ARGUMENT, err));
    TRY(option_flag(options, "with_time_zone", &own.with_time_zone, ERR_INVALID_FUNCTION_ARGUMENT, err));
    return (DataFile *)parquet_open(source, own, arena, err);
}

const Format parquet_format = {
    .name = "parquet",
    .extensions = (const char *const[]){"parquet", "parq", "pq", NULL},
    .read_options = (const char *const[]){"binary_as_string", "with_time_zone", NULL},
    .write_options = parquet_write_options,
    .counts_rows = true,
    .detect = parquet_detect,
    .open = open_file,
    .next_part = parquet_next_part,
    .reader_new = parquet_reader_new,
    .ranges = parquet_ranges,
    .column_range = parquet_column_range,
    .column_statistics = parquet_column_statistics,
    .writer_new = parquet_writer_new,
};
