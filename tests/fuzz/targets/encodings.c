// Thrift's two protocols, and our Snappy decoder against Google's.
#include "target.h"

#include "connector/hive/wire.h"
#include "format/parquet/metadata.h"

#include <snappy-c.h>

// Reads each value by its type, and sees that to skip it ends at the same place.
static void walk_compact(Thrift *in, ThriftType type, uint32_t depth) {
    enum { MOST_DEPTH = 20 };
    Thrift skipping = *in;
    thrift_skip(&skipping, type);
    ThriftType element;
    if (type >= THRIFT_BYTE && type <= THRIFT_I64) {
        thrift_integer(in, type);
    } else if (type == THRIFT_BINARY) {
        Text text = thrift_binary(in, type);
        EXPECT((const uint8_t *)text.data + text.size <= in->end);
    } else if (type == THRIFT_STRUCT && depth < MOST_DEPTH) {
        for (ThriftField field = {0}; thrift_next(in, &field);)
            walk_compact(in, field.type, depth + 1);
    } else if (type == THRIFT_LIST && depth < MOST_DEPTH) {
        for (uint32_t left = thrift_list(in, type, &element); left; left--)
            walk_compact(in, MAX(element, THRIFT_BYTE), depth + 1); // a boolean takes a byte here
    } else {
        *in = skipping;
    }
    EXPECT(in->at <= in->end && (in->failed || skipping.failed || in->at == skipping.at));
}

static bool run_thrift_compact(Arena *arena UNUSED, Text input) {
    Thrift in = {(const uint8_t *)input.data, (const uint8_t *)input.data + input.size, false}, header = in;
    walk_compact(&in, THRIFT_STRUCT, 0);
    return page_header_read(&header, &(PageHeader){0}) || !in.failed;
}

typedef struct WireText {
    WireInput input;
    Text left;
} WireText;

static bool read_wire(WireInput *input, void *out, size_t size_bytes, Error *err) {
    Text *left = &((WireText *)input)->left;
    if (size_bytes > left->size)
        return fail_with(err, ERR_SERIALIZATION_ERROR, "The input has ended");
    memcpy(out, left->data, size_bytes);
    *left = (Text){left->data + size_bytes, left->size - size_bytes};
    return true;
}

// What is read is written back as the same bytes.
static bool run_thrift_binary(Arena *arena, Text input) {
    Error err = {0};
    WireText in = {{read_wire, arena, 16 << 20}, input};
    const Wire *object = wire_read(&in.input, WIRE_STRUCT, &err);
    TRY(object || fuzz_refused(&err));
    FOR_EACH (field, object->parts) {
        wire_lookup(field, wire_text(field, "key"), NULL);
        wire_append_strings(wire_field(field, 1), arena, &(NameList){0});
    }
    TextBuffer written = {.arena = arena};
    wire_write(&written, object);
    EXPECT(text_equal(buffer_text(&written), (Text){input.data, input.size - in.left.size}));
    return true;
}

static void derive_thrift_binary(Arena *arena, Text sql, Texts *seeds) {
    const char *text = text_to_string(arena, (Text){sql.data, sql.size % 40});
    Wire *map = wire_map(arena), *number = wire_number(arena, sql.size % 2 ? WIRE_I64 : WIRE_BOOL, 1);
    wire_put(arena, map, "key", text);
    Wire *inner = WIRE_STRUCT_OF(arena, wire_strings(arena, (NameList){&text, 1, 0}), number);
    TextBuffer written = {.arena = arena};
    wire_write(&written,
               WIRE_STRUCT_OF(arena, inner, map, wire_list(arena, WIRE_STRUCT, (Wires){&inner, 1, 0})));
    LIST_PUSH(arena, seeds, buffer_text(&written));
}

static bool run_snappy(Arena *arena, Text input) {
    enum { MOST_BYTES = 1 << 20 };
    size_t size;
    TRY(snappy_uncompressed_length(input.data, input.size, &size) == SNAPPY_OK && size > 0 &&
        size <= MOST_BYTES);
    char *expected = arena_alloc_raw(arena, size);
    uint8_t *out = malloc(size + SNAPPY_SLACK_BYTES); // with no more room than is promised
    bool is_valid = snappy_uncompress(input.data, input.size, expected, &(size_t){size}) == SNAPPY_OK;
    Snappy stream;
    bool ok = snappy_start(&stream, (const uint8_t *)input.data, input.size, out, size);
    for (size_t ready = 0, before; ok && ready < size;) {
        before = ready;
        ready = MIN(size, 3 * ready + 1 + input.size % 256);
        ok = snappy_advance(&stream, ready);
        EXPECT(!is_valid || (ok && memcmp(out + before, expected + before, ready - before) == 0));
    }
    EXPECT(ok == is_valid && (!ok || memcmp(out, expected, size) == 0));
    free(out);
    return ok;
}

// Text, and the columns of numbers for which the decoder has loops of its own.
static void derive_snappy(Arena *arena, Text sql, Texts *seeds) {
    TextBuffer plain = {.arena = arena};
    for (uint64_t i = 0, number = 0; i < 4 * sql.size; i++) {
        number += (uint8_t)sql.data[i % sql.size] % (1 + sql.size % 50);
        buffer_append(&plain, sql.size % 3
                                  ? (Text){(const char *)&number, sql.size % 3 * 4}
                                  : (Text){sql.data + number % sql.size / 2, MIN(sql.size / 2, i % 20)});
    }
    size_t size = snappy_max_compressed_length(plain.size);
    char *compressed = arena_alloc_raw(arena, size);
    EXPECT(snappy_compress(buffer_string(&plain), plain.size, compressed, &size) == SNAPPY_OK);
    LIST_PUSH(arena, seeds, (Text){compressed, size});
}

const FuzzTarget fuzz_thrift_compact = {"thrift_compact", .run = run_thrift_compact},
                 fuzz_thrift_binary = {"thrift_binary", run_thrift_binary, derive_thrift_binary},
                 fuzz_snappy = {"snappy", run_snappy, derive_snappy};
