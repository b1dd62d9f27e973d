// function/text/string.c: measuring, cutting, joining and searching strings.
// A body that takes `binary` counts bytes when it is set, and otherwise characters.
#include "function/text/common.h"
#include "function/text/search.h"

#include <utf8proc.h>

static ALWAYS_INLINE size_t count_units(Text text, bool binary) {
    return binary ? text.size : utf8_length(text);
}

// Whether the first `count` bytes, fewer than 8, are ASCII, and so is the next, which thus continues nothing.
static ALWAYS_INLINE bool starts_with_ascii(uint64_t word, size_t count) {
    return !(word & UINT64_C(0x8080808080808080) >> 8 * (7 - count));
}

static ALWAYS_INLINE Text take_units(Text text, size_t count, bool binary) {
    if (!binary && count < text.size) {
        uint64_t word;
        memcpy(&word, text.data, sizeof word); // a short ASCII start is the usual case
        if (count >= sizeof word || !starts_with_ascii(word, count))
            return utf8_prefix(text, count);
    }
    return (Text){text.data, MIN(count, text.size)};
}

static ALWAYS_INLINE bool is_binary(const Call *call) {
    return call->function->argument_types[0]->kind == TYPE_VARBINARY;
}

static bool length(Call *call, int64_t *out, Text text) {
    const Type *type = call->function->argument_types[0];
    *out = type->kind == TYPE_CHAR ? type->precision : (int64_t)count_units(text, is_binary(call));
    return true;
}
SCALAR_LOOP_1(length, i64, text)

static bool bit_length(Call *call UNUSED, int64_t *out, Text text) {
    *out = 8 * (int64_t)text.size;
    return true;
}
SCALAR_LOOP_1(bit_length, i64, text)

static ALWAYS_INLINE bool substr(Call *call, StrWriter *out, Text text, int64_t start, int64_t count) {
    bool binary = is_binary(call);
    if (start < 0)
        start += (int64_t)count_units(text, binary) + 1;
    if (start <= 0 || count <= 0)
        return true;
    Text rest = text_between(text, take_units(text, (size_t)start - 1, binary).size, text.size);
    return writer_share(out, take_units(rest, (size_t)count, binary));
}
SCALAR_LOOP_3(substr, text, text, i64, i64)

// A fixed range near the start is cut from one word of each string, as long as those bytes are ASCII.
static bool substr_range_loop(Call *call, const Vector *const *args, Vector *out) {
    int64_t start = read_i64(reader_of(args[1]), 0), count = read_i64(reader_of(args[2]), 0);
    if (args[0]->encoding != VECTOR_FLAT || args[1]->encoding != VECTOR_CONSTANT ||
        args[2]->encoding != VECTOR_CONSTANT || start < 1 || count < 1 || count > 8 - start)
        return substr_loop(call, args, out);
    const Str *strings = args[0]->values;
    Str *results = out->values;
    uint64_t seen = 0, skip = (uint64_t)start - 1, end = skip + (uint64_t)count;
    for (uint32_t row = 0, rows = out->count; row < rows; row++) {
        uint64_t word, size = MAX(MIN(strings[row].size, end), skip) - skip;
        memcpy(&word, str_text(&strings[row]).data, sizeof word); // a short string is followed by zeros
        seen |= word;
        word = (word & ~(UINT64_MAX << 8 * end)) >> 8 * skip;
        results[row] = (Str){.head = size | word << 32, .tail = word >> 32};
    }
    return starts_with_ascii(seen, end) || substr_loop(call, args, out);
}

static bool substr_rest(Call *call, StrWriter *out, Text text, int64_t start) {
    return substr(call, out, text, start, INT64_MAX);
}
SCALAR_LOOP_2(substr_rest, text, text, i64)

static bool trail(Call *call UNUSED, StrWriter *out, Text text, int64_t count) {
    size_t start = text.size;
    for (; count > 0 && start > 0; count--)
        start = utf8_previous(text, start);
    return writer_share(out, text_between(text, start, text.size));
}
SCALAR_LOOP_2(trail, text, text, i64)

static bool concat(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    for (uint32_t i = 0; i < call->function->argument_count; i++)
        TRY(writer_append_padded(out, read_text(reader_of(args[i]), row)));
    if (call->function->result->kind == TYPE_CHAR)
        while (out->size > 0 && out->data[out->size - 1] == ' ')
            out->size--;
    return true;
}
SCALAR_LOOP(concat, text, 0, args, row)

static bool bind_concat(Binding *binding) {
    return binding->count >= 2 ||
           fail_with(binding->err, ERR_INVALID_FUNCTION_ARGUMENT, "There must be two or more arguments");
}

static bool bind_concat_chars(Binding *binding) {
    int64_t length = (int64_t)binding->arguments[0]->precision + binding->arguments[1]->precision;
    binding->result = type_from_name(binding->arena, "char", &length, 1, binding->err);
    return binding->result && bind_padded(binding);
}

static bool concat_ws(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    if (vector_is_null(args[0], row))
        return return_null(call);
    Text separator = {"", 0};
    for (uint32_t i = 1; i < call->function->argument_count; i++) {
        if (vector_is_null(args[i], row))
            continue;
        TRY(writer_append(out, separator) && writer_append_padded(out, read_text(reader_of(args[i]), row)));
        separator = read_text(reader_of(args[0]), row);
    }
    return true;
}
SCALAR_LOOP(concat_ws, text, 0, args, row)

static bool starts_with(Call *call UNUSED, bool *out, Text text, Text prefix) {
    Scanner in = scanner_of(text);
    *out = scan_text(&in, prefix);
    return true;
}
SCALAR_LOOP_2(starts_with, flag, text, text)

static bool ends_with(Call *call UNUSED, bool *out, Text text, Text suffix) {
    *out = text.size >= suffix.size &&
           text_equal(text_between(text, text.size - suffix.size, text.size), suffix);
    return true;
}
SCALAR_LOOP_2(ends_with, flag, text, text)

static bool longest_common_prefix(Call *call UNUSED, StrWriter *out, Text a, Text b) {
    size_t size = 0;
    while (size < MIN(a.size, b.size) && a.data[size] == b.data[size])
        size++;
    if (size > 0 && size < a.size && utf8_is_continuation(a.data[size]))
        size = utf8_previous(a, size);
    return writer_share(out, text_between(a, 0, size));
}
SCALAR_LOOP_2(longest_common_prefix, text, text, text)

// Occurrences may overlap. A negative instance counts from the end.
static bool strpos_nth(Call *call, int64_t *out, Text text, Text needle, int64_t instance) {
    if (instance == 0)
        return fail_argument(call, "'instance' must be a positive or negative number");
    *out = needle.size == 0;
    if (needle.size == 0)
        return true;
    if (instance < 0) {
        for (size_t at = 0; (at = text_find(text, at, needle)) != NOT_FOUND && !cancel_is_set(); at++)
            instance++;
        instance++;
    }
    for (size_t at = 0; instance > 0 && (at = text_find(text, at, needle)) != NOT_FOUND; at++)
        if (--instance == 0)
            *out = (int64_t)utf8_length(text_between(text, 0, at)) + 1;
        else
            TRY(cancel_check(call->err));
    return true;
}
SCALAR_LOOP_3(strpos_nth, i64, text, text, i64)

static bool strpos(Call *call, int64_t *out, Text text, Text needle) {
    return strpos_nth(call, out, text, needle, 1);
}
SCALAR_LOOP_2(strpos, i64, text, text)

static bool strrpos_nth(Call *call, int64_t *out, Text text, Text needle, int64_t instance) {
    return instance > 0 ? strpos_nth(call, out, text, needle, -instance)
                        : fail_argument(call, "'instance' must be a positive number");
}
SCALAR_LOOP_3(strrpos_nth, i64, text, text, i64)

static bool strrpos(Call *call, int64_t *out, Text text, Text needle) {
    return strpos_nth(call, out, text, needle, -1);
}
SCALAR_LOOP_2(strrpos, i64, text, text)

static bool replace(Call *call UNUSED, StrWriter *out, Text text, Text old, Text new) {
    size_t done = 0;
    if (old.size == 0) { // it occurs around every character
        for (size_t end; done < text.size; done = end) {
            end = utf8_next(text, done);
            TRY(writer_append(out, new) && writer_append_padded(out, text_between(text, done, end)));
        }
        return writer_append(out, new);
    }
    for (size_t at; (at = text_find(text, done, old)) != NOT_FOUND; done = at + old.size)
        TRY(writer_append_padded(out, text_between(text, done, at)) && writer_append(out, new));
    return done == 0 ? writer_share(out, text)
                     : writer_append_padded(out, text_between(text, done, text.size));
}
SCALAR_LOOP_3(replace, text, text, text, text)

static bool erase(Call *call, StrWriter *out, Text text, Text old) {
    return replace(call, out, text, old, text_of(""));
}
SCALAR_LOOP_2(erase, text, text, text)

static bool replace_first(Call *call UNUSED, StrWriter *out, Text text, Text old, Text new) {
    size_t at = old.size ? text_find(text, 0, old) : 0;
    return at == NOT_FOUND
               ? writer_share(out, text)
               : writer_append_padded(out, text_between(text, 0, at)) && writer_append(out, new) &&
                     writer_append_padded(out, text_between(text, at + old.size, text.size));
}
SCALAR_LOOP_3(replace_first, text, text, text, text)

static bool bind_replace(Binding *binding) {
    int128 length = binding->arguments[0]->precision;
    binding->result =
        varchar_of_at_most(binding->arena, length + (length + 1) * binding->arguments[2]->precision);
    return true;
}

static bool split_part(Call *call, StrWriter *out, Text text, Text delimiter, int64_t index) {
    if (index <= 0)
        return fail_argument(call, "Index must be greater than zero");
    if (delimiter.size == 0) {
        size_t start = utf8_prefix(text, (size_t)index - 1).size;
        return start == text.size ? return_null(call)
                                  : writer_share(out, text_between(text, start, utf8_next(text, start)));
    }
    for (size_t start = 0;;) {
        size_t end = text_find(text, start, delimiter);
        if (--index == 0)
            return writer_share(out, text_between(text, start, MIN(end, text.size)));
        if (end == NOT_FOUND)
            return return_null(call);
        start = end + delimiter.size;
    }
}
SCALAR_LOOP_3(split_part, text, text, text, i64)

static bool reverse(Call *call, StrWriter *out, Text text) {
    char *room = writer_reserve(out, text.size);
    TRY(room);
    out->size = text.size;
    if (is_binary(call) || utf8_is_ascii(text)) {
        size_t at = 0;
        for (uint64_t word; at + sizeof word <= text.size; at += sizeof word) {
            memcpy(&word, text.data + text.size - sizeof word - at, sizeof word);
            memcpy(room + at, &(uint64_t){__builtin_bswap64(word)}, sizeof word);
        }
        for (; at < text.size; at++)
            room[at] = text.data[text.size - 1 - at];
        return true;
    }
    for (size_t at = 0, end; at < text.size; at = end) {
        end = utf8_next(text, at);
        memcpy(room + text.size - end, text.data + at, end - at);
    }
    return true;
}
SCALAR_LOOP_1(reverse, text, text)

// As Java has it: spaces that forbid a line break do not count.
static bool is_whitespace(Text character) {
    int32_t code = (uint8_t)character.data[0];
    if (code < 0x80)
        return (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= ' ');
    code = utf8_decode(character, &(size_t){0});
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP && code != 0xA0 &&
           code != 0x2007 && code != 0x202F;
}

// A NULL `set` stands for whitespace.
static ALWAYS_INLINE bool is_in_set(Text character, const Text *set) {
    return set ? !cancel_is_set() && memmem(set->data, set->size, character.data, character.size)
               : is_whitespace(character);
}

static ALWAYS_INLINE bool trim_sides(Call *call, StrWriter *out, Text text, const Text *set, bool left,
                                     bool right) {
    for (size_t end; left && text.size > 0; text = text_between(text, end, text.size)) {
        end = utf8_next(text, 0);
        if (!is_in_set(text_between(text, 0, end), set))
            break;
    }
    for (size_t start; right && text.size > 0; text.size = start) {
        start = utf8_previous(text, text.size);
        if (!is_in_set(text_between(text, start, text.size), set))
            break;
    }
    if (call->function->argument_types[0]->kind == TYPE_CHAR)
        text = text_without_padding(text);
    return writer_share(out, text);
}

#define DEFINE_TRIM(name, left, right)                                        \
    static bool name(Call *call, StrWriter *out, Text text) {                 \
        return trim_sides(call, out, text, NULL, left, right);                \
    }                                                                         \
    static bool name##_set(Call *call, StrWriter *out, Text text, Text set) { \
        return trim_sides(call, out, text, &set, left, right);                \
    }                                                                         \
    SCALAR_LOOP_1(name, text, text)                                           \
    SCALAR_LOOP_2(name##_set, text, text, text)
DEFINE_TRIM(trim, true, true)
DEFINE_TRIM(ltrim, true, false)
DEFINE_TRIM(rtrim, false, true)

static bool append_cycled(StrWriter *out, Text padding, size_t count, bool binary) {
    size_t units = count_units(padding, binary), whole_bytes = count / units * padding.size;
    size_t size = whole_bytes + take_units(padding, count % units, binary).size;
    char *room = writer_reserve(out, size);
    TRY(room);
    size_t done = MIN(padding.size, size);
    for (memcpy(room, padding.data, done); done < size; done *= 2)
        memcpy(room + done, room, MIN(done, size - done));
    out->size += size;
    return true;
}

static bool pad(Call *call, StrWriter *out, Text text, int64_t target, Text padding, bool left) {
    bool binary = is_binary(call);
    if (target < 0 || target > INT32_MAX)
        return fail_argument(call, "Target length must be in the range [0..%d]", INT32_MAX);
    if (count_units(padding, binary) == 0)
        return fail_argument(call, "Padding must not be empty");
    size_t units = count_units(text, binary);
    if (units >= (size_t)target)
        return writer_share(out, take_units(text, (size_t)target, binary));
    return (left || writer_append_padded(out, text)) &&
           append_cycled(out, padding, (size_t)target - units, binary) &&
           (!left || writer_append_padded(out, text));
}

static bool lpad(Call *call, StrWriter *out, Text text, int64_t target, Text padding) {
    return pad(call, out, text, target, padding, true);
}
SCALAR_LOOP_3(lpad, text, text, i64, text)

static bool rpad(Call *call, StrWriter *out, Text text, int64_t target, Text padding) {
    return pad(call, out, text, target, padding, false);
}
SCALAR_LOOP_3(rpad, text, text, i64, text)

// clang-format off
#define SUBSTRING_ROWS(name)                                                                  \
    {name "(varchar(x), bigint) -> varchar(x)", substr_rest_loop, .about =                    \
     "The part from a position, perhaps of a given length; 1 is the first and -1 the last."}, \
    {name "(varchar(x), bigint, bigint) -> varchar(x)", substr_range_loop},                   \
    {name "(char(x), bigint) -> varchar(x)", substr_rest_loop, 0, bind_padded},               \
    {name "(char(x), bigint, bigint) -> varchar(x)", substr_loop, 0, bind_padded}
#define TRIM_ROWS(name, where)                                                        \
    {#name "(varchar(x)) -> varchar(x)", name##_loop,                                 \
     .about = "Removes whitespace, or any of the given characters, from " where "."}, \
    {#name "(varchar(x), varchar(y)) -> varchar(x)", name##_set_loop},                \
    {#name "(char(x)) -> varchar(x)", name##_loop},                                   \
    {#name "(char(x), varchar(y)) -> varchar(x)", name##_set_loop}
// clang-format on

const ScalarDef string_functions[] = {
    {"length(varchar(x)) -> bigint", length_loop,
     .about = "How many characters a string has, or how many bytes a varbinary has."},
    {"length(char(x)) -> bigint", length_loop},
    {"length(varbinary) -> bigint", length_loop},
    SUBSTRING_ROWS("substr"),
    SUBSTRING_ROWS("substring"),
    {"substr(varbinary, bigint) -> varbinary", substr_rest_loop},
    {"substr(varbinary, bigint, bigint) -> varbinary", substr_loop},
    {"concat(varchar...) -> varchar", concat_loop, 0, bind_concat,
     .about = "Joins the arguments end to end."},
    {"concat(char(x), char(y)) -> char(u)", concat_loop, 0, bind_concat_chars},
    {"concat(varbinary...) -> varbinary", concat_loop, 0, bind_concat},
    {"concat_ws(varchar...) -> varchar", concat_ws_loop, TAKES_NULLS, bind_concat,
     .about = "Joins the strings that are not null, with the first argument between them."},
    {"starts_with(varchar(x), varchar(y)) -> boolean", starts_with_loop,
     .about = "Whether the first string begins with the second."},
    {"strpos(varchar(x), varchar(y)) -> bigint", strpos_loop,
     .about = "Where the second string first, or for the nth time, occurs in the first; 0 if nowhere."},
    {"strpos(varchar(x), varchar(y), bigint) -> bigint", strpos_nth_loop, CAN_FAIL},
    {"replace(varchar(x), varchar(y)) -> varchar(x)", erase_loop,
     .about = "Replaces each occurrence of the second string with the third, or removes it."},
    {"replace(varchar(x), varchar(y), varchar(z)) -> varchar(u)", replace_loop, 0, bind_replace},
    {"split_part(varchar(x), varchar(y), bigint) -> varchar(x)", split_part_loop, CAN_FAIL,
     .about = "Splits at a delimiter and gives the nth part; null if there are fewer."},
    {"reverse(varchar(x)) -> varchar(x)", reverse_loop,
     .about = "The characters, bytes or elements in reverse order."},
    {"reverse(varbinary) -> varbinary", reverse_loop},
    TRIM_ROWS(trim, "both ends"),
    TRIM_ROWS(ltrim, "the start"),
    TRIM_ROWS(rtrim, "the end"),
    {"lpad(varchar(x), bigint, varchar(y)) -> varchar", lpad_loop, CAN_FAIL,
     .about = "Fills on the left to a length with a padding, or cuts to that length."},
    {"lpad(varbinary, bigint, varbinary) -> varbinary", lpad_loop, CAN_FAIL},
    {"rpad(varchar(x), bigint, varchar(y)) -> varchar", rpad_loop, CAN_FAIL,
     .about = "Fills on the right to a length with a padding, or cuts to that length."},
    {"rpad(varbinary, bigint, varbinary) -> varbinary", rpad_loop, CAN_FAIL},
    {"bit_length(varchar(x)) -> bigint", bit_length_loop, .about = "How many bits the string's UTF-8 has."},
    {"trail(varchar(x), bigint) -> varchar(x)", trail_loop,
     .about = "The last n characters, or all if there are fewer."},
    {"ends_with(varchar(x), varchar(y)) -> boolean", ends_with_loop,
     .about = "Whether the first string ends with the second."},
    {"longest_common_prefix(varchar(x), varchar(y)) -> varchar", longest_common_prefix_loop,
     .about = "The characters with which both strings begin."},
    {"strrpos(varchar(x), varchar(y)) -> bigint", strrpos_loop,
     .about = "Like strpos, with the occurrences counted from the end."},
    {"strrpos(varchar(x), varchar(y), bigint) -> bigint", strrpos_nth_loop, CAN_FAIL},
    {"replace_first(varchar(x), varchar(y), varchar(z)) -> varchar", replace_first_loop,
     .about = "Replaces the first occurrence of the second string with the third."},
    {0},
};
