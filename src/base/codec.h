// base/codec.h: messages between nodes of one version, as bytes.
// One function describes a message for both directions: each call writes the field that it is given, or reads
// it. Reading past the end gives zeros and marks the codec as failed, so one check at the end is enough.
#pragma once
#include "base/text.h"

typedef struct Codec {
    Arena *arena; // for what is written, or read
    bool reading, failed;
    TextBuffer out;
    Text in; // what is left
} Codec;

static inline Codec codec_writer(Arena *arena) { return (Codec){.arena = arena, .out.arena = arena}; }
static inline Codec codec_reader(Arena *arena, Text in) {
    return (Codec){.arena = arena, .reading = true, .in = in};
}

void codec_bytes(Codec *codec, void *data, size_t size_bytes);
void codec_flag(Codec *codec, void *flag, size_t size_bytes);
// A field without pointers.
#define CODEC_FIELD(codec, field) \
    _Generic(field, bool : codec_flag, default : codec_bytes)(codec, &(field), sizeof(field))
// An enumeration whose values run from zero to `last`. Any other reads as zero.
#define CODEC_ENUM(codec, field, last) codec_number(codec, &(field), sizeof(field), last)
void codec_number(Codec *codec, void *number, size_t size_bytes, uint32_t last);
// A reader fails unless this holds of what it has read. Gives whether all is well so far.
static inline bool codec_require(Codec *codec, bool holds) { return !(codec->failed |= !holds); }
// The length of a list whose items each take at least a byte.
void codec_count(Codec *codec, uint32_t *count);
void codec_text(Codec *codec, Text *text);
void codec_string(Codec *codec, const char **string); // may be NULL
// The length of a LIST, which a reader then has zeroed items for.
#define CODEC_LIST(codec, list)                                                        \
    do {                                                                               \
        codec_count(codec, &(list)->count);                                            \
        if ((codec)->reading)                                                          \
            (list)->items = codec_items(codec, &(list)->count, sizeof *(list)->items); \
    } while (0)
void *codec_items(Codec *codec, uint32_t *count, size_t item_bytes);
