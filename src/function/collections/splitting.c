// function/collections/splitting.c: from strings to arrays and maps of strings, and back.
#include "function/collections/map_keys.h"
#include "function/collections/writing.h"
#include "function/text/common.h"
#include "function/text/search.h"

static ALWAYS_INLINE bool split_up_to(Call *call, ArrayWriter *out, Text text, Text delimiter,
                                      int64_t limit) {
    if (limit <= 0 || limit > INT32_MAX)
        return fail_argument(call, "Limit must be from 1 to %d", INT32_MAX);
    if (delimiter.size == 0)
        return fail_argument(call, "The delimiter may not be the empty string");
    size_t start = 0;
    for (size_t end; --limit > 0 && (end = text_find(text, start, delimiter)) != NOT_FOUND;
         start = end + delimiter.size)
        TRY(array_add(out, (Value){.text = text_between(text, start, end)}));
    return array_add(out, (Value){.text = text_between(text, start, text.size)});
}
SCALAR_LOOP_3(split_up_to, array, text, text, i64)

static bool split_at_text(Call *call, ArrayWriter *out, Text text, Text delimiter) {
    return split_up_to(call, out, text, delimiter, INT32_MAX);
}
SCALAR_LOOP_2(split_at_text, array, text, text)

enum { BLOCK_BYTES = MASK_BYTES };
static_assert((int)BLOCK_BYTES <= (int)OVERREAD_BYTES, "a block that starts in a string can be loaded");

// A bit for each byte from `at` on, to the block's or the text's end, that is `wanted`.
static ALWAYS_INLINE uint64_t find_in_block(Text text, size_t at, char wanted) {
    uint64_t bits = mask_of_byte(text.data + at, wanted);
    return text.size - at < BLOCK_BYTES ? bits & ~(UINT64_MAX << (text.size - at)) : bits;
}

// Packs the parts as it finds them.
static ALWAYS_INLINE bool split_at_byte(Call *call, StrWriter *out, Text text, Text delimiter) {
    size_t count = 1;
    for (size_t at = 0; at < text.size; at += BLOCK_BYTES)
        count += (size_t)__builtin_popcountll(find_in_block(text, at, *delimiter.data));
    size_t fixed_bytes = array_fixed_bytes(type_field(call->function->result, 0), count, false), start = 0;
    char *room = writer_reserve(out, fixed_bytes + text.size + SHORT_COPY_BYTES);
    TRY(room);
    char *slot = store_size(store_size(room, count << 1), 0), *strings = room + fixed_bytes, *end = strings;
    for (size_t at = 0; at <= text.size; at += BLOCK_BYTES) {
        uint64_t ends = find_in_block(text, at, *delimiter.data);
        for (ends |= text.size - at < BLOCK_BYTES ? UINT64_C(1) << (text.size - at) : 0; ends;
             ends &= ends - 1) {
            size_t stop = at + (size_t)__builtin_ctzll(ends);
            end = copy_element(end, text_between(text, start, stop));
            start = stop + 1;
            slot = store_size(slot, (size_t)(end - strings));
        }
    }
    out->size = (size_t)(end - room);
    return true;
}
SCALAR_LOOP_2(split_at_byte, text, text, text)

static bool split_loop(Call *call, const Vector *const *args, Vector *out) {
    bool at_byte = args[1]->encoding == VECTOR_CONSTANT && read_text(reader_of(args[1]), 0).size == 1;
    return (at_byte ? split_at_byte_loop : split_at_text_loop)(call, args, out);
}

static bool split_entries(Call *call, MapWriter *out, Text text, Text between, Text within) {
    if (between.size == 0 || within.size == 0)
        return fail_argument(call, "%s is empty", between.size ? "keyValueDelimiter" : "entryDelimiter");
    if (text_equal(between, within))
        return fail_argument(call, "entryDelimiter and keyValueDelimiter must not be the same");
    for (size_t start = 0, end; start < text.size; start = end + between.size) {
        end = text_find(text, start, between);
        end = MIN(end, text.size);
        Text entry = text_between(text, start, end);
        size_t at = text_find(entry, 0, within);
        if (at == NOT_FOUND || text_find(entry, at + within.size, within) != NOT_FOUND)
            return fail_argument(
                call, "Key-value delimiter must appear exactly once in each entry. Bad input: '%.*s'",
                (int)MIN(entry.size, 200), entry.data);
        TRY(map_add(out, (Value){.text = text_between(entry, 0, at)},
                    (Value){.text = text_between(entry, at + within.size, entry.size)}));
    }
    return true;
}

static bool split_to_map(Call *call, MapWriter *out, Text text, Text between, Text within) {
    return split_entries(call, out, text, between, within) && check_written_keys(call, out);
}
SCALAR_LOOP_3(split_to_map, map, text, text, text)

static bool split_to_multimap(Call *call, MapWriter *out, Text text, Text between, Text within) {
    MapWriter *entries = workspace_entries(call);
    return split_entries(call, entries, text, between, within) && group_by_key(call, out, entries);
}
SCALAR_LOOP_3(split_to_multimap, map, text, text, text)

// Nulls are left out, unless `for_null` stands for them.
static ALWAYS_INLINE bool join(StrWriter *out, const ArrayView *array, Text delimiter, const Text *for_null) {
    size_t count = array->count;
    if (count == 0)
        return true;
    size_t most_bytes = load_size(array->slots + count * sizeof(uint32_t)) + count * delimiter.size +
                        (for_null && array->nulls ? count * for_null->size : 0);
    char *start = writer_reserve(out, most_bytes + SHORT_COPY_BYTES), *end = start;
    TRY(start);
    bool is_first = true;
    for (uint32_t i = 0; i < count; i++) {
        if (array_is_null(array, i) && !for_null)
            continue;
        Text text = array_is_null(array, i) ? *for_null : array_text(array, i);
        end = copy_element(is_first ? end : copy_element(end, delimiter), text);
        is_first = false;
    }
    out->size = (size_t)(end - start);
    return true;
}

static bool array_join(Call *call UNUSED, StrWriter *out, ArrayView array, Text delimiter) {
    return join(out, &array, delimiter, NULL);
}
SCALAR_LOOP_2(array_join, text, array, text)

static bool join_with_nulls(Call *call UNUSED, StrWriter *out, ArrayView array, Text delimiter,
                            Text for_null) {
    return join(out, &array, delimiter, &for_null);
}
SCALAR_LOOP_3(join_with_nulls, text, array, text, text)

// The caller casts the elements.
static bool bind_join(Binding *binding) {
    const Type *element = type_field(binding->arguments[0], 0);
    if (element->kind == TYPE_VARCHAR)
        return true;
    binding->arguments[0] = type_array(binding->arena, &type_varchar);
    return function_resolve_cast(binding->arena, element, &type_varchar, binding->err) ||
           fail_with(binding->err, ERR_OPERATOR_NOT_FOUND, "Cannot cast %s to varchar", element->name);
}

static bool concat_ws(Call *call, StrWriter *out, Text separator, ArrayView array) {
    return array_join(call, out, array, separator);
}
SCALAR_LOOP_2(concat_ws, text, text, array)

const ScalarDef splitting_functions[] = {
    {"split(varchar(x), varchar(y)) -> array(varchar(x))", split_loop, CAN_FAIL,
     .about = "The parts of a string between delimiters; with a limit, the last part holds the rest."},
    {"split(varchar(x), varchar(y), bigint) -> array(varchar(x))", split_up_to_loop, CAN_FAIL},
    {"split_to_map(varchar, varchar, varchar) -> map(varchar, varchar)", split_to_map_loop, CAN_FAIL,
     .about = "A map from a string, with one delimiter between entries and another between key and value."},
    {"split_to_multimap(varchar, varchar, varchar) -> map(varchar, array(varchar))", split_to_multimap_loop,
     CAN_FAIL, .about = "As split_to_map, but a key may repeat and has the array of its values."},
    {"array_join(array(E), varchar) -> varchar", array_join_loop, 0, bind_join,
     "The elements as text, with a delimiter between; nulls are left out unless a text for them is given."},
    {"array_join(array(E), varchar, varchar) -> varchar", join_with_nulls_loop, 0, bind_join},
    {"concat_ws(varchar, array(varchar)) -> varchar", concat_ws_loop},
    {0},
};
