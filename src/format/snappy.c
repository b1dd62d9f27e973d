// format/snappy.c: decoding Snappy.
#include "format/snappy.h"
#include "format/bytes.h"

bool snappy_start(Snappy *stream, const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    *stream = (Snappy){in, in + in_bytes, out, out, out + out_bytes};
    return read_varint(&stream->in) == out_bytes && stream->in <= stream->in_end;
}

static bool decode_element(Snappy *s) {
    if (s->in >= s->in_end)
        return false;
    uint32_t tag = *s->in++, kind = tag & 3;
    size_t size = (tag >> 2) + 1, room = (size_t)(s->out_end - s->out);
    uint32_t extra = kind ? 1u << (kind - 1) : size > 60 ? (uint32_t)size - 60 : 0;
    size_t number = load_u32(s->in) & ((1ull << 8 * extra) - 1);
    s->in += extra;
    if (s->in > s->in_end)
        return false;
    if (!kind) {
        size = extra ? number + 1 : size;
        if (size > room || size > (size_t)(s->in_end - s->in))
            return false;
        memcpy(s->out, s->in, size);
        s->in += size;
    } else {
        if (kind == 1) {
            size = (tag >> 2 & 7) + 4;
            number |= tag >> 5 << 8;
        }
        if (size > room || number - 1 >= (size_t)(s->out - s->out_start))
            return false;
        for (size_t i = 0; i < size; i++)
            s->out[i] = (s->out - number)[i];
    }
    s->out += size;
    return true;
}

bool snappy_advance(Snappy *stream, size_t size_bytes) {
    while (stream->out < stream->out_start + size_bytes)
        TRY(decode_element(stream));
    return stream->out < stream->out_end || stream->in == stream->in_end;
}
