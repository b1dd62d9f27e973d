// format/avro/reader.c: the header, blocks and values of a container file.
#include "format/avro/avro.h"
#include "format/bytes.h"
#include "format/codec.h"

#include <libdeflate.h>

enum { SYNC_BYTES = 16 };
// Nulls and empty records take no bytes, so a count of values bounds the work that a block can ask for.
enum { VALUES_PER_BYTE = 16 };

typedef struct Input {
    const uint8_t *at, *end;
    uint64_t values_left;
} Input;

struct AvroReader {
    const AvroType *type;
    Text codec, sync;
    Input file, block;
    int64_t records_left; // in the block
    Block *plain;
    Codecs *codecs;
    Arena *record;
    AvroValue value;
};

static Input input_of(Text bytes) {
    const uint8_t *data = (const uint8_t *)bytes.data;
    return (Input){data, data + bytes.size, 1024 + bytes.size * VALUES_PER_BYTE};
}

static bool fail_cut(Error *err) { return fail_damaged(err, "its Avro data is cut short or malformed"); }

static bool take_long(Input *in, int64_t *out, Error *err) {
    *out = read_zigzag(&in->at);
    return in->at <= in->end || fail_cut(err);
}

static bool take_bytes(Input *in, uint64_t size, Text *out, Error *err) {
    if (size > (uint64_t)(in->end - in->at))
        return fail_cut(err);
    *out = (Text){(const char *)in->at, size};
    in->at += size;
    return true;
}

static bool take_text(Input *in, Text *out, Error *err) {
    int64_t size;
    return take_long(in, &size, err) && take_bytes(in, (uint64_t)size, out, err);
}

static bool take_value(Input *in, const AvroType *type, Arena *arena, AvroValue *out, Error *err);

// Appends a value of each of the type's fields.
static bool take_fields(Input *in, const AvroType *type, Arena *arena, AvroValue *out, Error *err) {
    FOR_EACH (field, type->fields) {
        AvroValue part;
        TRY(take_value(in, field.type, arena, &part, err));
        LIST_PUSH(arena, &out->parts, part);
    }
    return true;
}

static bool take_items(Input *in, const AvroType *type, Arena *arena, AvroValue *out, Error *err) {
    for (int64_t count, size;;) {
        TRY(take_long(in, &count, err));
        if (!count)
            return true;
        TRY(count > 0 || take_long(in, &size, err));
        for (uint64_t left = count < 0 ? -(uint64_t)count : (uint64_t)count; left; left--) {
            TRY(take_fields(in, type, arena, out, err));
            TRY(left % 4096 || budget_check(arena_budget(arena), err));
        }
    }
}

static bool take_value(Input *in, const AvroType *type, Arena *arena, AvroValue *out, Error *err) {
    if (!in->values_left--)
        return fail_cut(err);
    *out = (AvroValue){.type = type, .parts = {0}};
    Text bytes = {0};
    float single;
    int64_t branch;
    switch (type->kind) {
    case AVRO_NULL: return true;
    case AVRO_BOOLEAN:
        TRY(take_bytes(in, 1, &bytes, err));
        out->integer = *bytes.data != 0;
        return true;
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM: return take_long(in, &out->integer, err);
    case AVRO_FLOAT:
        TRY(take_bytes(in, sizeof single, &bytes, err));
        memcpy(&single, bytes.data, sizeof single);
        out->number = single;
        return true;
    case AVRO_DOUBLE:
        TRY(take_bytes(in, sizeof out->number, &bytes, err));
        memcpy(&out->number, bytes.data, sizeof out->number);
        return true;
    case AVRO_BYTES:
    case AVRO_STRING: return take_text(in, &out->text, err);
    case AVRO_FIXED: return take_bytes(in, type->size_bytes, &out->text, err);
    case AVRO_RECORD:
        out->parts.items = ARENA_RAW(arena, AvroValue, out->parts.capacity = type->fields.count);
        return take_fields(in, type, arena, out, err);
    case AVRO_ARRAY:
    case AVRO_MAP: return take_items(in, type, arena, out, err);
    case AVRO_UNION:
        TRY(take_long(in, &branch, err));
        return (uint64_t)branch < type->fields.count
                   ? take_value(in, type->fields.items[branch].type, arena, out, err)
                   : fail_cut(err);
    }
    UNREACHABLE();
}

AvroReader *avro_open(Text bytes, Arena *arena, Error *err) {
    static const AvroType string = {.kind = AVRO_STRING};
    AvroField entry[] = {{&string, -1}, {&string, -1}};
    const AvroType header = {.kind = AVRO_MAP, .fields = {entry, 2, 0}};
    AvroReader *reader = ARENA_NEW(arena, AvroReader);
    *reader = (AvroReader){.codec = text_of("null"),
                           .file = input_of(bytes),
                           .plain = arena_block(arena),
                           .codecs = codecs_new(arena),
                           .record = arena_child(arena)};
    Text magic = {0}, schema = text_of("");
    TRY(take_bytes(&reader->file, 4, &magic, err));
    TRY(text_equal(magic, text_of("Obj\1")) || fail_damaged(err, "it is not an Avro file"));
    AvroValue metadata;
    TRY(take_value(&reader->file, &header, reader->record, &metadata, err));
    for (const AvroValue *key = metadata.parts.items; key < metadata.parts.items + metadata.parts.count;
         key += 2)
        if (text_equal(key->text, text_of("avro.schema")))
            schema = key[1].text;
        else if (text_equal(key->text, text_of("avro.codec")))
            reader->codec = key[1].text;
    TRY(take_bytes(&reader->file, SYNC_BYTES, &reader->sync, err));
    TRY(reader->type = avro_parse_schema(arena, schema, err));
    return reader;
}

// Snappy's stream is followed by a checksum of what it holds.
static bool unsnap(AvroReader *reader, Text in, Text *out, Error *err) {
    TRY(in.size > 4 || fail_cut(err));
    const uint8_t *data = (const uint8_t *)in.data, *size_at = data;
    Content content;
    TRY(content_open(&content, reader->codecs, CODEC_SNAPPY, data, in.size - 4, reader->plain,
                     read_varint(&size_at), err));
    TRY(content_need(&content, content.size_bytes, err));
    *out = (Text){(const char *)content.data, content.size_bytes};
    return libdeflate_crc32(0, out->data, out->size) == __builtin_bswap32(load_u32(data + in.size - 4)) ||
           fail_damaged(err, "an Avro block fails its checksum");
}

static bool decompress(AvroReader *reader, Text in, Text *out, Error *err) {
    Text codec = reader->codec;
    *out = in;
    if (text_equal(codec, text_of("null")))
        return true;
    if (text_equal(codec, text_of("snappy")))
        return unsnap(reader, in, out, err);
    if (text_equal(codec, text_of("deflate")))
        return expand_whole(reader->codecs, WHOLE_DEFLATE, in, reader->plain, out, err);
    if (text_equal(codec, text_of("zstandard")))
        return expand_whole(reader->codecs, WHOLE_ZSTD, in, reader->plain, out, err);
    return fail_with(err, ERR_NOT_SUPPORTED, "the Avro codec '%.*s' is not supported",
                     (int)MIN(codec.size, 20), codec.data);
}

static bool next_block(AvroReader *reader, Error *err) {
    Text stored = {0}, sync = {0}, plain;
    TRY(take_long(&reader->file, &reader->records_left, err));
    TRY(take_text(&reader->file, &stored, err));
    TRY(take_bytes(&reader->file, SYNC_BYTES, &sync, err));
    TRY((reader->records_left >= 0 && text_equal(sync, reader->sync)) || fail_cut(err));
    TRY(decompress(reader, stored, &plain, err));
    reader->block = input_of(plain);
    return true;
}

bool avro_next(AvroReader *reader, const AvroValue **out, Error *err) {
    *out = NULL;
    while (!reader->records_left) {
        TRY(reader->block.at == reader->block.end || fail_cut(err));
        if (reader->file.at == reader->file.end)
            return true;
        TRY(next_block(reader, err));
    }
    reader->records_left--;
    arena_reset(reader->record);
    *out = &reader->value;
    return take_value(&reader->block, reader->type, reader->record, &reader->value, err);
}
