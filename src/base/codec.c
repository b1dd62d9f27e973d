// base/codec.c: fields to bytes and back.
#include "base/codec.h"

static const char *take(Codec *codec, size_t size_bytes) {
    codec->failed |= size_bytes > codec->in.size;
    if (codec->failed)
        return NULL;
    const char *start = codec->in.data;
    codec->in = (Text){start + size_bytes, codec->in.size - size_bytes};
    return start;
}

void codec_bytes(Codec *codec, void *data, size_t size_bytes) {
    if (size_bytes == 0)
        return;
    const char *bytes = codec->reading ? take(codec, size_bytes) : NULL;
    if (!codec->reading)
        buffer_append(&codec->out, (Text){data, size_bytes});
    else if (bytes)
        memcpy(data, bytes, size_bytes);
    else
        memset(data, 0, size_bytes);
}

void codec_number(Codec *codec, void *number, size_t size_bytes, uint32_t last) {
    codec_bytes(codec, number, size_bytes);
    uint64_t value = 0;
    memcpy(&value, number, size_bytes);
    if (codec->reading && !codec_require(codec, value <= last))
        memset(number, 0, size_bytes);
}

void codec_flag(Codec *codec, void *flag, size_t size_bytes) { codec_number(codec, flag, size_bytes, true); }

void *codec_items(Codec *codec, uint32_t *count, size_t item_bytes) {
    enum { MOST_GROWTH = 32 }; // of any item, from its bytes to its struct
    if (!codec_require(codec, *count * item_bytes <= MOST_GROWTH * codec->in.size))
        *count = 0;
    return arena_alloc(codec->arena, *count * item_bytes);
}

void codec_count(Codec *codec, uint32_t *count) {
    CODEC_FIELD(codec, *count);
    if (codec->reading && *count > codec->in.size) {
        codec->failed = true;
        *count = 0;
    }
}

void codec_text(Codec *codec, Text *text) {
    uint32_t size = (uint32_t)text->size;
    codec_count(codec, &size);
    if (codec->reading)
        *text = (Text){arena_alloc(codec->arena, (size_t)size + 1), size};
    codec_bytes(codec, (char *)text->data, size);
}

void codec_string(Codec *codec, const char **string) {
    uint8_t present = !codec->reading && *string;
    Text text = present ? text_of(*string) : (Text){NULL, 0};
    CODEC_FIELD(codec, present);
    if (present)
        codec_text(codec, &text);
    if (codec->reading)
        *string = text.data;
}
