// format/json/records.c: finding the records of a part. No start is guessed:
// - Outside an array, `}`, a line break and `{` can only stand between two records, since no string holds a
//   line break and a container would need a comma. A part starts at the first such place in it.
// - In an array, brackets and quotes are counted from the nearest place where their count is known.
#include "format/json/json.h"

#include "base/cpu.h"
#include "base/masks.h"

enum { MAX_GAP_BYTES = 64 }; // between the two braces

typedef struct Nesting {
    int32_t depth;
    bool in_string, is_escaped, is_known;
} Nesting;
static_assert(sizeof(Nesting) == sizeof(uint64_t), "it is stored atomically");

static ALWAYS_INLINE void nesting_step(Nesting *nesting, char byte) {
    if (nesting->is_escaped)
        nesting->is_escaped = false;
    else if (byte == '"')
        nesting->in_string = !nesting->in_string;
    else if (nesting->in_string)
        nesting->is_escaped = byte == '\\';
    else
        nesting->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
}

KERNEL static Nesting nesting_after(Nesting nesting, Text text) {
    for (const char *at = text.data, *end = at + text.size; at < end; at += MASK_BYTES) {
        if (end - at < MASK_BYTES || nesting.is_escaped || mask_of_byte(at, '\\')) {
            for (ptrdiff_t i = 0; i < MIN(end - at, MASK_BYTES); i++)
                nesting_step(&nesting, at[i]);
            continue;
        }
        uint64_t inside = mask_quoted(mask_of_byte(at, '"'), nesting.in_string);
        nesting.depth += __builtin_popcountll((mask_of_byte(at, '{') | mask_of_byte(at, '[')) & ~inside) -
                         __builtin_popcountll((mask_of_byte(at, '}') | mask_of_byte(at, ']')) & ~inside);
        nesting.in_string = inside >> 63;
    }
    return nesting;
}

bool json_value_ends(Text text, size_t *size) {
    Nesting nesting = {0};
    for (*size = 0; *size < text.size;) {
        char byte = text.data[(*size)++];
        nesting_step(&nesting, byte);
        if (nesting.in_string ? byte == '\n' : nesting.depth <= 0 && strchr("}]\", \n", byte))
            return true;
    }
    return false;
}

static bool find_nesting(JsonRecords *records, File *source, uint64_t offset, Nesting *out, Error *err) {
    const JsonFile *file = records->file;
    TextInput *in = &records->input;
    uint64_t part_bytes = file->text.part_bytes, part = offset / part_bytes, bits = 0;
    while (part && !(bits = atomic_load(&file->nestings[part])))
        part--;
    memcpy(out, &bits, sizeof bits);
    out->is_known = true;
    TRY(text_input_open(in, source, file->text.coding, part * part_bytes, records->end, err));
    for (uint64_t at = part * part_bytes; at < offset && (in->at < in->end || !in->has_ended);) {
        TRY(text_input_need(in, 1, err));
        size_t size = MIN(text_input_rest(in).size, MIN(offset - at, part_bytes - at % part_bytes));
        *out = nesting_after(*out, (Text){in->at, size});
        in->at += size;
        at += size;
        if (at % part_bytes == 0)
            atomic_store(&file->nestings[at / part_bytes], *(uint64_t *)memcpy(&bits, out, sizeof bits));
    }
    return true;
}

static bool find_element(JsonRecords *records, File *source, uint64_t offset, Error *err) {
    TextInput *in = &records->input;
    Nesting nesting;
    TRY(find_nesting(records, source, offset, &nesting, err));
    for (; text_input_offset(in, in->at) < records->end; nesting_step(&nesting, *in->at++)) {
        TRY(text_input_need(in, 1, err));
        if (in->at == in->end)
            break;
        if (*in->at == '{' && nesting.depth == 1 && !nesting.in_string)
            return true;
    }
    records->has_ended = true;
    return true;
}

static bool follows_record(const char *start, const char *brace) {
    bool has_line_break = false;
    const char *at = brace;
    for (; at > start && brace - at < MAX_GAP_BYTES && json_is_space(at[-1]); at--)
        has_line_break |= at[-1] == '\n' || at[-1] == '\r';
    return has_line_break && at > start && at[-1] == '}';
}

static bool find_line(JsonRecords *records, File *source, uint64_t offset, Error *err) {
    TextInput *in = &records->input;
    TRY(text_input_open(in, source, records->file->text.coding, offset - MIN(offset, MAX_GAP_BYTES + 1),
                        records->end, err));
    while (offset < records->end && !in->has_ended) {
        TRY(text_input_fill(in, err));
        const char *at = in->end - (in->end_offset - MIN(offset, in->end_offset));
        for (; (at = memchr(at, '{', (size_t)(in->end - at))) && text_input_offset(in, at) < records->end;
             at++) {
            if (follows_record(in->at, at)) {
                in->at = at;
                return true;
            }
        }
        offset = MAX(offset, in->end_offset);
        in->at = in->end - MIN(in->end - in->at, MAX_GAP_BYTES + 1);
    }
    records->has_ended = true;
    return true;
}

bool json_records_start(JsonRecords *records, const JsonFile *file, File *source, FilePart part, Error *err) {
    *records =
        (JsonRecords){file, records->input, part_end(part), .place = part.first ? AT_ELEMENT : AT_OPENING};
    if (!part.first)
        return text_input_open(&records->input, source, file->text.coding, file->text.start, records->end,
                               err);
    // The first record always belongs to the first part.
    uint64_t offset = MAX(part.first, file->text.start + 1);
    return (file->is_array ? find_element : find_line)(records, source, MIN(offset, source->size_bytes), err);
}

// Moves past spaces and an array's own punctuation, to a record or the window's end.
static ALWAYS_INLINE bool pass_gap(JsonRecords *records, Error *err) {
    TextInput *in = &records->input;
    for (; in->at < in->end; in->at++) {
        char byte = *in->at;
        records->has_line_break |= byte == '\n' || byte == '\r';
        if (json_is_space(byte))
            continue;
        if (!records->file->is_array || records->place == AT_ELEMENT ||
            (records->place == AT_FIRST && byte != ']'))
            break;
        if (records->place == AT_OPENING && byte == '[')
            records->place = AT_FIRST;
        else if (records->place == AT_COMMA && byte == ',')
            records->place = AT_ELEMENT;
        else if ((records->place == AT_COMMA || records->place == AT_FIRST) && byte == ']')
            records->place = AT_CLOSED;
        else
            return json_fail_between(records, err);
    }
    return true;
}

// Whether a later part starts with the record that is next.
static ALWAYS_INLINE bool is_for_later_part(const JsonRecords *records, uint64_t offset) {
    if (LIKELY(offset < records->end) || *records->input.at != '{')
        return false;
    return records->file->is_array ||
           (records->last_end && records->has_line_break && offset - records->last_end <= MAX_GAP_BYTES);
}

// Gives the whole records that are in the window.
static bool read_window(JsonRecords *records, uint32_t limit, RecordReader *read, void *state,
                        uint32_t *count, Error *err) {
    TextInput *in = &records->input;
    for (; *count < limit; ++*count) {
        TRY(pass_gap(records, err));
        uint64_t offset = text_input_offset(in, in->at);
        if (in->at == in->end ||
            (records->has_ended = is_for_later_part(records, offset) || offset >= records->file->end))
            break;
        JsonScanner scanner = {in->at, in->end, .depth = records->file->is_array};
        TRY(read(state, &scanner, *count, err));
        size_t size;
        if (UNLIKELY(scanner.fault == JSON_TOO_DEEP))
            return text_input_fail(in, in->at, err, "a value is nested more than %d deep", JSON_MAX_DEPTH);
        if (UNLIKELY(scanner.fault) && (in->has_ended || json_value_ends(text_input_rest(in), &size)))
            return json_fail_record(records, err);
        if (UNLIKELY(scanner.at == in->end)) // a number may go on
            break;
        in->at = scanner.at;
        records->last_end = text_input_offset(in, in->at);
        records->has_line_break = false;
        records->place = AT_COMMA;
    }
    return true;
}

bool json_records_next(JsonRecords *records, uint32_t limit, RecordReader *read, void *state, uint32_t *count,
                       Error *err) {
    TextInput *in = &records->input;
    for (*count = 0; !records->has_ended;) {
        const char *start = in->at;
        TRY(read_window(records, limit, read, state, count, err));
        if (*count)
            return text_input_check_utf8(in, (Text){start, (size_t)(in->at - start)}, err);
        if (!records->has_ended && in->has_ended && records->file->is_array && records->place != AT_CLOSED)
            return text_input_fail(in, in->end - (in->end > start), err, "the array is never closed");
        records->has_ended |= in->has_ended;
        TRY(records->has_ended || text_input_fill(in, err));
    }
    return true;
}
