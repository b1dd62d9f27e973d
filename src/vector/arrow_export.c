// vector/arrow_export.c: appending vectors to the buffers of an Arrow batch.
#include "vector/arrow_export.h"

#include "base/cpu.h"
#include "base/utf8.h"
#include "type/datetime.h"
#include "vector/nest.h"
#include "vector/nested.h"

enum {
    MOST_ROWS = 60 * PAGE_ROWS, // two columns of eight bytes then share one of the pool's chunks
    COPY_BYTES = 32,            // a string up to this size goes by one fixed-size copy
};

typedef struct Buffer {
    Block block;
    size_t size_bytes, expected_bytes; // the latter from the batch before
} Buffer;

typedef struct Column {
    const Type *type;
    size_t length;
    Buffer validity; // empty until a row is null
    Buffer values;   // the offsets of strings, arrays and maps
    Buffer bytes;
    struct Column *children; // as the type's fields
} Column;

struct ArrowBatcher {
    Column root;
    Arena *scratch;
    size_t size_bytes, most_bytes;
    bool has_overflowed; // an offset
    ArrowTaker *take;
    void *context;
    Error *err;
};

static bool is_string(const Type *type) {
    return arrow_takes_text_of(type) || (type->layout == LAYOUT_STR && !type_is_nested(type));
}
static bool has_offsets(const Type *type) {
    return is_string(type) || type->kind == TYPE_ARRAY || type->kind == TYPE_MAP;
}
static uint32_t child_count(const Type *type) { return type_is_nested(type) ? type->fields.count : 0; }
static size_t bitmap_bytes(size_t count) { return (count + 7) / 8; }

// Gives the buffer `size_bytes`, of which it keeps the first `kept_bytes`.
static void *resize(ArrowBatcher *batcher, Buffer *buffer, size_t kept_bytes, size_t size_bytes) {
    if (size_bytes + COPY_BYTES > buffer->block.size_bytes) {
        size_t room = MAX(MAX(size_bytes, buffer->expected_bytes) + COPY_BYTES, 2 * buffer->block.size_bytes);
        Block larger = {0};
        TRY(size_bytes <= batcher->most_bytes || arena_check_room(batcher->scratch, room, batcher->err));
        TRY(block_reserve(&larger, NULL, room, batcher->err));
        if (kept_bytes)
            memcpy(larger.data, buffer->block.data, kept_bytes);
        block_free(&buffer->block);
        buffer->block = larger;
    }
    batcher->size_bytes += size_bytes - buffer->size_bytes;
    buffer->size_bytes = size_bytes;
    return buffer->block.data;
}

// Room for `count` more of the column's values.
static void *extend(ArrowBatcher *batcher, Column *column, size_t width, size_t count) {
    char *values = resize(batcher, &column->values, column->length * width, (column->length + count) * width);
    return values ? values + column->length * width : NULL;
}

// Likewise for offsets. The result points to the last one so far.
static int32_t *extend_offsets(ArrowBatcher *batcher, Column *column, size_t count) {
    size_t length = column->length;
    int32_t *offsets = resize(batcher, &column->values, length ? (length + 1) * sizeof *offsets : 0,
                              (length + count + 1) * sizeof *offsets);
    TRY(offsets);
    offsets[0] = 0;
    return offsets + length;
}

static bool check_offset(ArrowBatcher *batcher, size_t offset) {
    batcher->has_overflowed = offset > INT32_MAX;
    return !batcher->has_overflowed ||
           fail_with(batcher->err, ERR_NOT_SUPPORTED, "A value is too large for an Arrow array");
}

// Bits `first` on become the `flags` with `flip`, 0 or 1, applied. NULL stands for zeros.
static bool append_bits(ArrowBatcher *batcher, Buffer *buffer, size_t first, const uint8_t *flags,
                        size_t count, uint8_t flip) {
    uint8_t *out = resize(batcher, buffer, bitmap_bytes(first), bitmap_bytes(first + count));
    TRY(out);
    out += first / 8;
    uint32_t shift = first % 8, pending = shift ? *out & ((1u << shift) - 1) : 0;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t eight = 0;
        if (flags)
            memcpy(&eight, flags + i, sizeof eight);
        uint32_t bits = (uint8_t)(((eight & 0x0101010101010101) * 0x0102040810204080 >> 56) ^ -flip);
        pending |= (bits & ((1u << MIN(count - i, 8)) - 1)) << shift;
        *out++ = (uint8_t)pending;
        pending >>= 8;
    }
    *out = (uint8_t)pending;
    return true;
}

static bool append_nulls(ArrowBatcher *batcher, Column *column, const uint8_t *nulls, size_t count) {
    Buffer *validity = &column->validity;
    if (!validity->size_bytes && !(nulls && memchr(nulls, 1, count)))
        return true;
    return (validity->size_bytes || append_bits(batcher, validity, 0, NULL, column->length, 1)) &&
           append_bits(batcher, validity, column->length, nulls, count, 1);
}

static ALWAYS_INLINE void store_as(size_t width, void *restrict out, Layout layout,
                                   const void *restrict values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t value = load_i64(layout, values, i), halves[] = {value, value >> 63};
        memcpy((char *)out + i * width, halves, width);
    }
}

// The widths that no layout has, and the widening of decimals, in which 128-bit arithmetic would not
// vectorise.
KERNEL static void store_integers(size_t width, void *restrict out, Layout layout,
                                  const void *restrict values, size_t count) {
    if (width == 1)
        store_as(1, out, layout, values, count);
    else if (width == 2)
        store_as(2, out, layout, values, count);
    else if (layout == LAYOUT_I32)
        store_as(16, out, LAYOUT_I32, values, count);
    else
        store_as(16, out, LAYOUT_I64, values, count);
}

static bool append_numbers(ArrowBatcher *batcher, Column *column, const Vector *flat) {
    TypeKind kind = column->type->kind;
    Layout layout = kind == TYPE_DECIMAL ? LAYOUT_I128 : column->type->layout;
    size_t width = kind == TYPE_TINYINT ? 1 : kind == TYPE_SMALLINT ? 2 : layout_size(layout);
    void *out = extend(batcher, column, width, flat->count);
    TRY(out);
    if (width < 4 || (layout == LAYOUT_I128 && flat->layout != layout))
        store_integers(width, out, flat->layout, flat->values, flat->count);
    else
        values_convert(layout, out, flat->layout, flat->values, flat->count);
    return true;
}

// `digits` is a constant in each caller, which spares each row a division.
static ALWAYS_INLINE bool store_moments(int32_t digits, void *out, const Vector *flat, const Type *type,
                                        Error *err) {
    int64_t per_second = digits == 3 ? 1000 : digits == 6 ? 1000000 : 1000000000;
    Layout layout = type->kind == TYPE_TIME && digits == 3 ? LAYOUT_I32 : LAYOUT_I64;
    for (uint32_t i = 0; i < flat->count; i++) {
        bool is_null = flat->nulls && flat->nulls[i];
        Moment moment = moment_from_value(type, is_null ? 0 : load_integer(flat->layout, flat->values, i));
        int128 units = (int128)moment.seconds * per_second + moment.picos / (PICOS_PER_SECOND / per_second);
        if (UNLIKELY(units != (int64_t)units))
            return fail_with(err, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                             "Arrow holds a %s only from 1677 to 2262: cast it to precision 6", type->name);
        store_integer(layout, out, i, units);
    }
    return true;
}

static bool append_moments(ArrowBatcher *batcher, Column *column, const Vector *flat) {
    const Type *type = column->type;
    int32_t digits = arrow_fraction_digits(type);
    if (type_holds_micros(type) && digits == 6)
        return append_numbers(batcher, column, flat);
    void *out = extend(batcher, column, type->kind == TYPE_TIME && digits == 3 ? 4 : 8, flat->count);
    return out && (digits == 3   ? store_moments(3, out, flat, type, batcher->err)
                   : digits == 6 ? store_moments(6, out, flat, type, batcher->err)
                                 : store_moments(9, out, flat, type, batcher->err));
}

// A uuid's bytes; or months, followed by no days and no nanoseconds.
static bool append_octets(ArrowBatcher *batcher, Column *column, const Vector *flat) {
    int128 *out = extend(batcher, column, sizeof *out, flat->count);
    TRY(out);
    for (uint32_t i = 0; i < flat->count; i++) {
        int128 value = load_integer(flat->layout, flat->values, i);
        if (column->type->kind == TYPE_UUID)
            value_to_octets(value, (uint8_t *)&out[i]);
        else
            out[i] = (uint32_t)value;
    }
    return true;
}

// `offsets` begins with where the first one goes. Gives where the last one ends.
static size_t place_strings(int32_t *restrict offsets, const Vector *flat) {
    const Str *strings = flat->values;
    const uint8_t *nulls = flat->nulls;
    size_t end = (size_t)offsets[0];
    for (size_t i = 0, count = flat->count; i < count; i++) {
        end += strings[i].size & (nulls ? nulls[i] - 1u : ~0u);
        offsets[i + 1] = (int32_t)end;
    }
    return end;
}

KERNEL static void copy_strings(char *restrict out, const int32_t *offsets, const Str *strings,
                                size_t count) {
    for (size_t i = 0; i < count; i++) {
        // Short and long strings alternate in a way that no branch predictor learns.
        const char *const places[] = {strings[i].bytes, strings[i].pointer};
        size_t size = (size_t)(offsets[i + 1] - offsets[i]);
        const char *bytes = places[size > STR_INLINE_BYTES];
        memcpy(out + offsets[i], bytes, COPY_BYTES);
        if (size > COPY_BYTES)
            memcpy(out + offsets[i] + COPY_BYTES, bytes + COPY_BYTES, size - COPY_BYTES);
    }
}

// Gives the offsets of what it has appended.
static const int32_t *append_bytes(ArrowBatcher *batcher, Column *column, const Vector *flat) {
    int32_t *offsets = extend_offsets(batcher, column, flat->count);
    TRY(offsets);
    size_t end = place_strings(offsets, flat);
    TRY(check_offset(batcher, end) && resize(batcher, &column->bytes, (size_t)offsets[0], end));
    copy_strings(column->bytes.block.data, offsets, flat->values, flat->count);
    return offsets;
}

KERNEL static bool is_ascii(const char *bytes, size_t size) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (uint8_t)bytes[i];
    return bits < 0x80;
}

static bool are_utf8(const char *bytes, const int32_t *offsets, size_t count) {
    Text all = {bytes + offsets[0], (size_t)(offsets[count] - offsets[0])};
    if (is_ascii(all.data, all.size))
        return true;
    for (size_t i = 0; i < count; i++)
        TRY(offsets[i] == offsets[count] || !utf8_is_continuation(bytes[offsets[i]]));
    return utf8_is_valid(all);
}

static void format_mended(TextBuffer *out, UNUSED const Type *type, Value value) {
    utf8_append_mended(out, value.text);
}

static const Vector *format_each(ArrowBatcher *batcher, const Vector *flat, const Type *type,
                                 void (*format)(TextBuffer *out, const Type *type, Value value)) {
    Arena *arena = batcher->scratch;
    Vector *texts = vector_new(arena, &type_varchar, LAYOUT_STR, flat->count);
    TextBuffer text = {.arena = arena};
    for (uint32_t i = 0; i < flat->count; i++) {
        Value value = vector_get(flat, i);
        text.size = 0;
        if (!value.is_null)
            format(&text, type, value);
        TRY(check_offset(batcher, text.size) && arena_check_growth(arena, batcher->err));
        ((Str *)texts->values)[i] = str_borrow((Text){arena_copy(arena, text.data, text.size), text.size});
    }
    return texts;
}

// A file may hold text that is not UTF-8, which Arrow's readers take on trust. As in the protocol, U+FFFD
// stands for it.
static bool append_strings(ArrowBatcher *batcher, Column *column, const Vector *flat) {
    const Type *type = column->type;
    bool is_formatted = arrow_takes_text_of(type);
    TRY(!is_formatted || (flat = format_each(batcher, flat, type, value_format)));
    const int32_t *offsets = append_bytes(batcher, column, flat);
    TRY(offsets);
    if (!(is_formatted || type->kind == TYPE_VARCHAR || type->kind == TYPE_JSON) ||
        are_utf8(column->bytes.block.data, offsets, flat->count))
        return true;
    return (flat = format_each(batcher, flat, type, format_mended)) && append_bytes(batcher, column, flat);
}

static bool append_flat(ArrowBatcher *batcher, Column *column, const Vector *flat) {
    if (is_string(column->type))
        return append_strings(batcher, column, flat);
    switch (column->type->kind) {
    case TYPE_BOOLEAN:
        return append_bits(batcher, &column->values, column->length, flat->values, flat->count, 0);
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ: return append_moments(batcher, column, flat);
    case TYPE_UUID:
    case TYPE_INTERVAL_YEAR: return append_octets(batcher, column, flat);
    default: return append_numbers(batcher, column, flat);
    }
}

static const Nest *unpack(Arena *arena, const Type *type, const Vector *packed, Error *err) {
    const Vector *flat = vector_flatten(arena, packed);
    Nest *nest = ARENA_NEW(arena, Nest);
    *nest = (Nest){type, flat->count, flat->nulls, NULL, ARENA_RAW(arena, Vector *, type->fields.count)};
    FOR_EACH (field, type->fields) {
        Unpacked part = {0};
        if (type->kind == TYPE_ROW)
            part.values = rows_field(arena, flat, field_at);
        else
            TRY(arrays_unpack(arena, field.type, vector_views(arena, flat, field_at, NULL), flat->count,
                              &part, err));
        nest->parts[field_at] = vector_alias(arena, part.values);
        nest->offsets = part.offsets;
    }
    return nest;
}

static bool append_vector(ArrowBatcher *batcher, Column *column, Vector *vector);

static bool append_nest(ArrowBatcher *batcher, Column *column, const Nest *nest) {
    uint32_t first = 0, count = nest->count;
    if (nest->offsets) {
        size_t before = column->children[0].length;
        first = nest->offsets[0];
        count = nest->offsets[nest->count] - first;
        int32_t *offsets = extend_offsets(batcher, column, nest->count);
        TRY(offsets && check_offset(batcher, before + count));
        for (uint32_t i = 1; i <= nest->count; i++)
            offsets[i] = (int32_t)(before + nest->offsets[i] - first);
    }
    for (uint32_t i = 0; i < column->type->fields.count; i++) {
        Vector *part = nest->parts[i];
        TRY(vector_load_parts(part, batcher->err));
        TRY(append_vector(batcher, &column->children[i],
                          part->count == count ? part : nest_slice(batcher->scratch, part, first, count)));
    }
    return append_nulls(batcher, column, nest->nulls, nest->count);
}

static bool append_vector(ArrowBatcher *batcher, Column *column, Vector *vector) {
    Arena *arena = batcher->scratch;
    if (type_is_nested(column->type)) {
        TRY(vector_load_parts(vector, batcher->err) &&
            arena_check_room(arena, vector->count * sizeof(ArrayView), batcher->err));
        const Nest *nest = vector_nest(vector);
        TRY((nest || (nest = unpack(arena, column->type, vector, batcher->err))) &&
            append_nest(batcher, column, nest));
    } else if (column->type->kind != TYPE_UNKNOWN) {
        TRY(vector_load(vector, batcher->err) &&
            arena_check_room(arena, vector->count * sizeof(Str), batcher->err));
        const Vector *flat = vector_flatten(arena, vector);
        TRY(append_flat(batcher, column, flat) && append_nulls(batcher, column, flat->nulls, flat->count));
    }
    column->length += vector->count;
    return true;
}

// Forgets the rows from `length` on. Buffers may then hold more than their rows need.
static void truncate_column(Column *column, size_t length) {
    const int32_t *offsets = has_offsets(column->type) ? column->values.block.data : NULL;
    for (uint32_t i = 0; i < child_count(column->type); i++)
        truncate_column(&column->children[i], offsets ? (size_t)offsets[length] : length);
    column->length = length;
}

static void release_array(ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        ARROW_RELEASE(array->children[i]);
    array->release = NULL;
    arena_destroy(array->private_data);
}

// Each node has its own arena, since its holder may move a child out and release the rest.
ArrowArray arrow_array_new(int64_t length, uint32_t buffer_count, uint32_t child_count) {
    Arena *arena = arena_create(NULL);
    ArrowArray **children = ARENA_RAW(arena, ArrowArray *, child_count);
    for (uint32_t i = 0; i < child_count; i++)
        children[i] = ARENA_NEW(arena, ArrowArray);
    return (ArrowArray){.length = length,
                        .n_buffers = buffer_count,
                        .n_children = child_count,
                        .buffers = ARENA_ARRAY(arena, const void *, buffer_count),
                        .children = children,
                        .release = release_array,
                        .private_data = arena};
}

// A buffer that is mostly spare room is copied, since a batch may be kept for long.
static const void *hand_over(Buffer *buffer, Arena *owner) {
    size_t size_bytes = buffer->size_bytes;
    Block *block = arena_block(owner);
    if (size_bytes && buffer->block.size_bytes <= 2 * size_bytes + 1024) {
        *block = buffer->block;
    } else {
        *block = block_overdraw(NULL, size_bytes + sizeof(int32_t));
        *(int32_t *)block->data = 0; // the one offset of no rows
        if (size_bytes)
            memcpy(block->data, buffer->block.data, size_bytes);
        block_free(&buffer->block);
    }
    *buffer = (Buffer){.expected_bytes = MIN(size_bytes + size_bytes / 32, (size_t)32 << 20)};
    return block->data;
}

KERNEL static size_t count_set_bits(const uint8_t *bits, size_t count) {
    size_t set = 0;
    for (size_t i = 0; i < count; i += 64) {
        uint64_t word;
        memcpy(&word, bits + i / 8, sizeof word);
        set += (size_t)__builtin_popcountll(count - i < 64 ? word << (64 - (count - i)) : word);
    }
    return set;
}

static ArrowArray finish_column(Column *column) {
    const Type *type = column->type;
    int64_t length = (int64_t)column->length;
    uint32_t buffer_count = type->kind == TYPE_UNKNOWN ? 0
                            : type->kind == TYPE_ROW   ? 1
                            : is_string(type)          ? 3
                                                       : 2;
    ArrowArray array = arrow_array_new(length, buffer_count, type->kind == TYPE_MAP ? 1 : child_count(type));
    array.null_count = type->kind == TYPE_UNKNOWN ? length : 0;
    if (column->validity.size_bytes) {
        array.buffers[0] = hand_over(&column->validity, array.private_data);
        array.null_count = length - (int64_t)count_set_bits(array.buffers[0], column->length);
    }
    for (uint32_t i = 1; i < buffer_count; i++)
        array.buffers[i] = hand_over(i == 1 ? &column->values : &column->bytes, array.private_data);
    ArrowArray *parent = &array;
    if (type->kind == TYPE_MAP)
        *(parent = array.children[0]) = arrow_array_new((int64_t)column->children[0].length, 1, 2);
    for (uint32_t i = 0; i < child_count(type); i++)
        *parent->children[i] = finish_column(&column->children[i]);
    column->length = 0;
    return array;
}

void arrow_batcher_flush(ArrowBatcher *batcher) {
    if (!batcher->root.length)
        return;
    batcher->take(batcher->context, finish_column(&batcher->root));
    batcher->size_bytes = 0;
}

// Offsets have 32 bits, which a page of very large values can overflow. It then goes in halves.
static bool append_rows(ArrowBatcher *batcher, Vector **columns, uint32_t count) {
    Column *root = &batcher->root;
    if (root->length + count > MOST_ROWS || batcher->size_bytes >= batcher->most_bytes)
        arrow_batcher_flush(batcher);
    if (append_nest(batcher, root, &(Nest){.type = root->type, .count = count, .parts = columns})) {
        root->length += count;
        return true;
    }
    TRY(batcher->has_overflowed && (count > 1 || root->length));
    batcher->has_overflowed = false;
    truncate_column(root, root->length);
    arrow_batcher_flush(batcher);
    uint32_t column_count = root->type->fields.count;
    for (uint32_t first = 0, half = (count + 1) / 2; first < count; first += half) {
        Vector **parts = ARENA_RAW(batcher->scratch, Vector *, column_count);
        for (uint32_t i = 0; i < column_count; i++) {
            TRY(vector_load_parts(columns[i], batcher->err));
            parts[i] = nest_slice(batcher->scratch, columns[i], first, MIN(half, count - first));
        }
        TRY(append_rows(batcher, parts, MIN(half, count - first)));
    }
    return true;
}

bool arrow_batcher_append(ArrowBatcher *batcher, const Page *page, Error *err) {
    arena_reset(batcher->scratch);
    batcher->err = err;
    return append_rows(batcher, page->columns, page->row_count);
}

static void free_buffers(void *object) {
    Column *column = object;
    block_free(&column->validity.block);
    block_free(&column->values.block);
    block_free(&column->bytes.block);
}

static void open_column(Arena *arena, const Type *type, Column *out) {
    *out = (Column){.type = type, .children = ARENA_ARRAY(arena, Column, child_count(type))};
    arena_defer(arena, free_buffers, out);
    for (uint32_t i = 0; i < child_count(type); i++)
        open_column(arena, type_field(type, i), &out->children[i]);
}

ArrowBatcher *arrow_batcher_create(Arena *owner, TypeList types, size_t most_bytes, ArrowTaker *take,
                                   void *context) {
    ArrowBatcher *batcher = ARENA_NEW(owner, ArrowBatcher);
    *batcher = (ArrowBatcher){
        .scratch = arena_child(owner), .most_bytes = most_bytes, .take = take, .context = context};
    open_column(owner, type_compound(owner, TYPE_ROW, types, NULL), &batcher->root);
    return batcher;
}
