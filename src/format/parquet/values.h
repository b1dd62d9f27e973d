// format/parquet/values.h: a page's values, from any encoding but the dictionary's codes, to vectors.
// Decoding gives "raw" values: `width` bytes each, at any alignment, laid out as PLAIN does, except that a
// boolean is a uint32_t and a byte array is a Str. Converting checks them and gives them their SQL meaning.
#pragma once
#include "format/parquet/delta.h"
#include "format/parquet/hybrid.h"
#include "format/parquet/metadata.h"

typedef struct ValueDecoder {
    const ParquetColumn *column;
    PageEncoding encoding;
    Content *content;
    size_t offset;     // in the content: of the first value, or of the next where sizes vary
    uint32_t position; // of the next value, for encodings that must be read in order
    Hybrid booleans;
    Delta numbers, prefixes; // `numbers` are also the lengths of byte arrays
    Block *previous;         // DELTA_BYTE_ARRAY's last value; set it before values_start()
    size_t previous_bytes;
} ValueDecoder;

// The values start at `offset`, which is within `content`.
MUST_USE bool values_start(ValueDecoder *decoder, const ParquetColumn *column, PageEncoding encoding,
                           Content *content, size_t offset, Error *err);
// Raw values, in `arena` or in the content. Only PLAIN may be asked for more than PAGE_ROWS.
MUST_USE const uint8_t *values_pick(ValueDecoder *decoder, Picks picks, Arena *arena, Error *err);

// convert.c: a flat vector of `type`, which is the column's own or one that format_converts() allows.
// Long strings stay where they are.
MUST_USE Vector *convert_raw(const ParquetColumn *column, const Type *type, const uint8_t *raw,
                             uint32_t count, Arena *arena, Error *err);
// The bytes that a value of the column's own type is stored as, without a length; they may be in `buffer`.
// False if an equal value could have others.
bool convert_back(const ParquetColumn *column, Value value, uint8_t buffer[sizeof(int128)], Text *out);
