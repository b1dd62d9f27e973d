// function/text/regexp.c: the regular expression functions, on PCRE2.
#include "function/collections/batches.h"
#include "function/text/common.h"
#include "function/text/regexp_literals.h"
#include "function/text/regexp_syntax.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

// PCRE2 counts its steps anew at each start and leaves out those of a plain repeat, and nothing interrupts
// it. So a search first runs under a limit that shrinks with the square of the text's size. If it reaches
// that, it runs again in a slower *metered* form, which calls back before each item of the pattern.
enum { QUICK_STEP_BITS = 32, LEAST_SIZE_BITS = 8, MOST_QUICK_SIZE_BITS = 14 };
// For one value. To pass over so many bytes is a step too.
enum { MAX_STEPS = 100000000, MAX_STEPS_PER_BYTE = 100, BYTES_PER_STEP = 4, MAX_HEAP_KB = 64 * 1024 };
enum { UNICODE_OPTIONS = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF };

// After so many texts, a pattern's literals are tried first, and it is compiled once more for texts that are
// ASCII. There `.` and classes take one byte, and need no decoding.
enum { FEW_TEXTS = 200 };

typedef struct Regexp {
    Arena *arena;
    Text source;
    pcre2_code *code, *for_ascii, *metered; // the last two are NULL until they are wanted
    uint64_t text_count;
    Literals literals;
    pcre2_match_data *match;
    pcre2_match_context *quick, *metering;
    uint32_t size_bits;  // of the texts that `quick` has the limit for
    Error *err;          // of the search at hand
    const size_t *spans; // of the latest match: each group's start and end
    uint32_t group_count;
} Regexp;

static void release(void *object) {
    Regexp *regexp = object;
    pcre2_match_context_free(regexp->quick);
    pcre2_match_context_free(regexp->metering);
    pcre2_match_data_free(regexp->match);
    pcre2_code_free(regexp->code);
    pcre2_code_free(regexp->for_ascii);
    pcre2_code_free(regexp->metered);
}

// What a search backtracks in counts as the query's memory. Each piece begins with its own Block.
static void *allocate(size_t size_bytes, void *context) {
    const Regexp *regexp = context;
    Block block = {0};
    TRY(block_reserve(&block, arena_budget(regexp->arena), sizeof block + size_bytes, regexp->err));
    *(Block *)block.data = block;
    return (Block *)block.data + 1;
}

static void deallocate(void *data, void *context UNUSED) {
    if (data)
        block_free((Block *)data - 1);
}

static bool fail_pcre(Call *call, ErrorCode code, const char *what, int status) {
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(status, message, sizeof message);
    return fail_with(call->err, code, "%s: %s", what, (const char *)message);
}

static pcre2_code *compile_source(Text source, uint32_t options, int *status) {
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source.data, source.size, options, status, &(size_t){0}, NULL);
    if (code)
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); // where it cannot, the interpreter runs
    return code;
}

static void *compile(Call *call, Arena *arena, Text pattern, Text option UNUSED) {
    TextBuffer translated = {.arena = arena};
    TRY(regexp_translate(pattern, &translated, call->err));
    Regexp *regexp = ARENA_NEW(arena, Regexp);
    arena_defer(arena, release, regexp);
    regexp->arena = arena;
    regexp->source = buffer_text(&translated);
    regexp->err = call->err;
    int status;
    regexp->code = compile_source(regexp->source, UNICODE_OPTIONS, &status);
    TRY(regexp->code || fail_pcre(call, ERR_INVALID_FUNCTION_ARGUMENT, "Invalid regular expression", status));
    pcre2_general_context *memory = pcre2_general_context_create(allocate, deallocate, regexp);
    bool ok = memory && (regexp->match = pcre2_match_data_create_from_pattern(regexp->code, memory)) &&
              (regexp->quick = pcre2_match_context_create(memory)) &&
              (regexp->metering = pcre2_match_context_create(memory));
    pcre2_general_context_free(memory);
    TRY(ok);
    pcre2_set_match_limit(regexp->metering, UINT32_MAX);
    pcre2_set_heap_limit(regexp->metering, MAX_HEAP_KB);
    pcre2_pattern_info(regexp->code, PCRE2_INFO_CAPTURECOUNT, &regexp->group_count);
    regexp->spans = pcre2_get_ovector_pointer(regexp->match);
    return regexp;
}

// Compiling for ASCII fails for a pattern that names a character beyond one byte.
static void prepare_for_many(Regexp *regexp) {
    regexp->literals = literals_of(regexp->arena, regexp->source);
    if (utf8_is_ascii(regexp->source))
        regexp->for_ascii = compile_source(regexp->source, 0, &(int){0});
}

// A pattern of many thousand items has no room for their callouts. It gets one for each start, and PCRE2's
// own count within that.
static bool prepare_metering(Call *call, Regexp *regexp) {
    int status;
    regexp->metered = compile_source(regexp->source, UNICODE_OPTIONS | PCRE2_AUTO_CALLOUT, &status);
    if (regexp->metered)
        return true;
    pcre2_set_match_limit(regexp->metering, MAX_STEPS);
    TextBuffer source = {.arena = regexp->arena};
    buffer_puts(&source, "(?C)");
    buffer_append(&source, regexp->source);
    regexp->metered = compile_source(buffer_text(&source), UNICODE_OPTIONS, &status);
    return regexp->metered ||
           fail_pcre(call, ERR_INVALID_FUNCTION_ARGUMENT, "Invalid regular expression", status);
}

// Goes through the matches in one text.
typedef struct Matcher {
    Call *call;
    Regexp *regexp;
    const pcre2_code *code; // NULL once the searches are metered
    Text text;
    size_t from;
    bool failed; // call->err is filled
    uint64_t steps;
    size_t position; // at the last step
} Matcher;

static ALWAYS_INLINE Matcher matcher_new(Call *call, Text text, Text pattern) {
    Regexp *regexp = call_compiled(call, compile, pattern, NO_OPTION);
    if (!regexp)
        return (Matcher){call, .text = text, .failed = true};
    if (++regexp->text_count == FEW_TEXTS)
        prepare_for_many(regexp);
    if (!literals_allow(&regexp->literals, text))
        return (Matcher){call, regexp, regexp->code, text, .from = SIZE_MAX};
    uint32_t size_bits = bit_width(text.size | ((1 << LEAST_SIZE_BITS) - 1));
    if (size_bits > MOST_QUICK_SIZE_BITS)
        return (Matcher){call, regexp, NULL, text};
    if (size_bits != regexp->size_bits) {
        regexp->size_bits = size_bits;
        pcre2_set_match_limit(regexp->quick, 1u << (QUICK_STEP_BITS - 2 * size_bits));
    }
    return (Matcher){call, regexp,
                     regexp->for_ascii && utf8_is_ascii(text) ? regexp->for_ascii : regexp->code, text};
}

static int take_step(pcre2_callout_block *step, void *context) {
    Matcher *matcher = context;
    size_t at = step->current_position, distance = MAX(at, matcher->position) - MIN(at, matcher->position);
    matcher->position = at;
    matcher->steps += 1 + distance / BYTES_PER_STEP;
    return matcher->steps > MAX_STEPS + MAX_STEPS_PER_BYTE * matcher->text.size || cancel_is_set()
               ? PCRE2_ERROR_MATCHLIMIT
               : 0;
}

// Gives PCRE2's status. Unless that is a match or none, the matcher has failed.
static int search_metered(Matcher *matcher) {
    Regexp *regexp = matcher->regexp;
    Call *call = matcher->call;
    matcher->code = NULL;
    if ((matcher->failed = !regexp->metered && !prepare_metering(call, regexp)))
        return PCRE2_ERROR_NOMATCH;
    regexp->err = call->err;
    pcre2_set_callout(regexp->metering, take_step, matcher);
    PCRE2_SPTR subject = (PCRE2_SPTR)matcher->text.data;
    int status = pcre2_jit_match(regexp->metered, subject, matcher->text.size, matcher->from, 0,
                                 regexp->match, regexp->metering);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT || status == PCRE2_ERROR_JIT_BADOPTION)
        status = pcre2_match(regexp->metered, subject, matcher->text.size, matcher->from, PCRE2_NO_JIT,
                             regexp->match, regexp->metering);
    matcher->failed = status < PCRE2_ERROR_NOMATCH;
    if (matcher->failed && status != PCRE2_ERROR_NOMEMORY && cancel_check(call->err))
        fail_pcre(call, ERR_GENERIC_INSUFFICIENT_RESOURCES, "A regular expression takes too much work",
                  status);
    return status;
}

static bool matcher_next(Matcher *matcher) {
    TRY(!matcher->failed && matcher->from <= matcher->text.size && !cancel_is_set());
    const Regexp *regexp = matcher->regexp;
    int status = matcher->code
                     ? pcre2_jit_match(matcher->code, (PCRE2_SPTR)matcher->text.data, matcher->text.size,
                                       matcher->from, 0, regexp->match, regexp->quick)
                     : PCRE2_ERROR_MATCHLIMIT;
    TRY((status < PCRE2_ERROR_NOMATCH ? search_metered(matcher) : status) >= 0);
    size_t start = matcher->regexp->spans[0], end = matcher->regexp->spans[1];
    matcher->from = end > start ? end : end < matcher->text.size ? utf8_next(matcher->text, end) : end + 1;
    return true;
}

// False if the group took no part in the match.
static bool matcher_group(const Matcher *matcher, size_t group, Text *out) {
    const size_t *span = &matcher->regexp->spans[2 * group];
    TRY(span[0] != PCRE2_UNSET);
    *out = text_between(matcher->text, span[0], span[1]);
    return true;
}

static bool check_group(const Matcher *matcher, int64_t group) {
    return (group >= 0 && group <= matcher->regexp->group_count) ||
           fail_argument(matcher->call, "Pattern has %u groups. Cannot access group %" PRId64,
                         matcher->regexp->group_count, group);
}

static bool regexp_like(Call *call, bool *out, Text text, Text pattern) {
    Matcher matcher = matcher_new(call, text, pattern);
    *out = matcher_next(&matcher);
    return !matcher.failed;
}
SCALAR_LOOP_2(regexp_like, flag, text, text)

static bool regexp_count(Call *call, int64_t *out, Text text, Text pattern) {
    Matcher matcher = matcher_new(call, text, pattern);
    for (*out = 0; matcher_next(&matcher);)
        ++*out;
    return !matcher.failed;
}
SCALAR_LOOP_2(regexp_count, i64, text, text)

static ALWAYS_INLINE int64_t read_optional(const Call *call, const Vector *const *args, uint32_t index,
                                           uint32_t row, int64_t absent) {
    return index < call->function->argument_count ? read_i64(reader_of(args[index]), row) : absent;
}

static bool regexp_position(Call *call, int64_t *out, Text text, Text pattern, int64_t start,
                            int64_t occurrence) {
    if (start < 1 || occurrence < 1)
        return fail_argument(call, "%s cannot be smaller than 1",
                             start < 1 ? "start position" : "occurrence");
    Matcher matcher = matcher_new(call, text, pattern);
    matcher.from = utf8_prefix(text, (size_t)start - 1).size;
    *out = -1;
    if (matcher.from < text.size)
        while (occurrence > 0 && matcher_next(&matcher))
            if (--occurrence == 0)
                *out = (int64_t)utf8_length(text_between(text, 0, matcher.regexp->spans[0])) + 1;
    return !matcher.failed;
}
SCALAR_LOOP(regexp_position, i64, 2, READ(text, 0), READ(text, 1), read_optional(call, args, 2, row, 1),
            read_optional(call, args, 3, row, 1))

static bool regexp_extract(Call *call, StrWriter *out, Text text, Text pattern, int64_t group) {
    Matcher matcher = matcher_new(call, text, pattern);
    TRY(!matcher.failed && check_group(&matcher, group));
    Text part;
    if (matcher_next(&matcher) && matcher_group(&matcher, (size_t)group, &part))
        return writer_share(out, part);
    return !matcher.failed && return_null(call);
}
SCALAR_LOOP(regexp_extract, text, 2, READ(text, 0), READ(text, 1), read_optional(call, args, 2, row, 0))

static Value group_value(const Matcher *matcher, size_t group) {
    Value value = {0};
    value.is_null = !matcher_group(matcher, group, &value.text);
    return value;
}

static bool regexp_extract_all(Call *call, ArrayWriter *out, Text text, Text pattern, int64_t group) {
    Matcher matcher = matcher_new(call, text, pattern);
    TRY(!matcher.failed && check_group(&matcher, group));
    while (matcher_next(&matcher))
        TRY(array_add(out, group_value(&matcher, (size_t)group)));
    return !matcher.failed;
}
SCALAR_LOOP(regexp_extract_all, array, 2, READ(text, 0), READ(text, 1), read_optional(call, args, 2, row, 0))

// Adds the text around the matches to `gaps`, and for each match the array of its groups to `groups`, if
// given.
static bool split_at_matches(Call *call, ArrayWriter *gaps, Text text, Text pattern, ArrayWriter *groups) {
    Matcher matcher = matcher_new(call, text, pattern);
    size_t done = 0;
    for (; matcher_next(&matcher); done = matcher.regexp->spans[1]) {
        TRY(array_add(gaps, (Value){.text = text_between(text, done, matcher.regexp->spans[0])}));
        if (!groups)
            continue;
        size_t first = groups->count, count = matcher.regexp->group_count;
        TRY(array_writer_grow(groups, count + 1));
        for (size_t group = 1; group <= count; group++)
            groups->items[first + group] = group_value(&matcher, group);
        groups->items[groups->count++].is_null = false;
        TRY(pack_array(call->arena, type_field(call->function->argument_types[2], 0),
                       groups->items + first + 1, count, &groups->items[first].text, call->err));
    }
    return !matcher.failed && array_add(gaps, (Value){.text = text_between(text, done, text.size)});
}
SCALAR_LOOP(split_at_matches, array, 2, READ(text, 0), READ(text, 1), NULL)

// Row i has one gap more than it has matches, so its first gap is at offsets[i] + i.
static bool fill_gaps(Call *call, StrWriter *out, const Value *gaps, const Unpacked *fillings, uint32_t row) {
    for (uint32_t at = fillings->offsets[row]; at < fillings->offsets[row + 1]; at++) {
        Value filling = vector_get(fillings->values, at);
        TRY((!filling.is_null || return_null(call)) && writer_append(out, gaps[at + row].text) &&
            writer_append(out, filling.text));
    }
    return writer_append(out, gaps[fillings->offsets[row + 1] + row].text);
}

static bool replace_by_lambda_batch(Call *call, const Vector *const *args, Vector *out) {
    ArrayWriter gaps = {call}, groups = {call};
    uint32_t *offsets = ARENA_ARRAY(call->arena, uint32_t, out->count + 1);
    for (uint32_t row = 0; row < out->count; offsets[++row] = (uint32_t)groups.count)
        TRY(vector_is_null(out, row) ? array_add(&gaps, (Value){.is_null = true})
                                     : split_at_matches(call, &gaps, read_text(reader_of(args[0]), row),
                                                        read_text(reader_of(args[1]), row), &groups));
    TRY(check_element_room(call, groups.count));
    const Vector *matches = vector_from_values(call->arena, type_field(call->function->argument_types[2], 0),
                                               groups.items, (uint32_t)groups.count);
    Unpacked fillings = {.offsets = offsets};
    TRY(fillings.values = apply_lambda(call, &matches, unpacked_owners(call->arena, &fillings, out->count)));
    StrWriter writer = writer_new(call);
    for (uint32_t row = 0; row < out->count; row++) {
        writer_begin_row(&writer);
        TRY(vector_is_null(out, row) ||
            (fill_gaps(call, &writer, gaps.items, &fillings, row) ? write_text(call, out, row, &writer)
                                                                  : absorb_error(call, out, row)));
    }
    return true;
}
BATCHED(replace_by_lambda)

// After a `$`: a name in braces, or as many digits as still number a group.
static bool scan_group_reference(const Matcher *matcher, Scanner *in, int64_t *group) {
    if (scan_char(in, '{')) {
        char name[128] = {0};
        for (size_t size = 0; size + 1 < sizeof name && scan_peek(in) > 0 && *in->at != '}';)
            name[size++] = *in->at++;
        *group = pcre2_substring_number_from_name(matcher->regexp->code, (PCRE2_SPTR)name);
        return (scan_char(in, '}') && *group >= 0) ||
               fail_argument(matcher->call, "Illegal replacement sequence: unknown group {%s}", name);
    }
    if (!scan_digits(in, 1, 1, group))
        return fail_argument(matcher->call, "Illegal replacement sequence: $ must be followed by a group");
    while (ascii_is_digit(scan_peek(in)) && *group * 10 + (*in->at - '0') <= matcher->regexp->group_count)
        *group = *group * 10 + (*in->at++ - '0');
    return check_group(matcher, *group);
}

static bool append_replacement(const Matcher *matcher, StrWriter *out, Text replacement) {
    for (Scanner in = scanner_of(replacement); !scan_done(&in);) {
        Text part = {"", 0};
        if (scan_char(&in, '$')) {
            int64_t group = 0;
            TRY(scan_group_reference(matcher, &in, &group));
            matcher_group(matcher, (size_t)group, &part);
        } else if (scan_char(&in, '\\') && scan_done(&in)) {
            return fail_argument(matcher->call, "Illegal replacement sequence: it ends with a backslash");
        } else {
            part = (Text){in.at++, 1};
        }
        TRY(part.size == 0 || writer_append_padded(out, part));
    }
    return true;
}

static bool regexp_replace(Call *call, StrWriter *out, Text text, Text pattern, Text replacement) {
    Matcher matcher = matcher_new(call, text, pattern);
    size_t done = 0;
    for (; matcher_next(&matcher); done = matcher.regexp->spans[1])
        TRY(writer_append_padded(out, text_between(text, done, matcher.regexp->spans[0])) &&
            append_replacement(&matcher, out, replacement));
    TRY(!matcher.failed);
    Text rest = text_between(text, done, text.size);
    return out->size == 0 ? writer_share(out, rest) : writer_append_padded(out, rest);
}
SCALAR_LOOP_3(regexp_replace, text, text, text, text)

static bool regexp_erase(Call *call, StrWriter *out, Text text, Text pattern) {
    return regexp_replace(call, out, text, pattern, text_of(""));
}
SCALAR_LOOP_2(regexp_erase, text, text, text)

// There can be a match around every character, and every two characters of the replacement can be "$0".
static bool bind_replace(Binding *binding) {
    int128 text = binding->arguments[0]->precision, replacement = binding->arguments[2]->precision;
    binding->result =
        varchar_of_at_most(binding->arena, text + MAX(text * replacement / 2, replacement) * (text + 1));
    return true;
}

const ScalarDef regexp_functions[] = {
    {"regexp_like(varchar(x), varchar(y)) -> boolean", regexp_like_loop, CAN_FAIL,
     .about = "Whether a pattern matches anywhere in the string."},
    {"regexp_count(varchar(x), varchar(y)) -> bigint", regexp_count_loop, CAN_FAIL,
     .about = "How many times a pattern matches."},
    {"regexp_position(varchar(x), varchar(y)) -> integer", regexp_position_loop, CAN_FAIL,
     .about = "Where a pattern matches, perhaps from a position on and for the nth time; -1 if nowhere."},
    {"regexp_position(varchar(x), varchar(y), integer) -> integer", regexp_position_loop, CAN_FAIL},
    {"regexp_position(varchar(x), varchar(y), integer, integer) -> integer", regexp_position_loop, CAN_FAIL},
    {"regexp_extract(varchar(x), varchar(y)) -> varchar(x)", regexp_extract_loop, CAN_FAIL,
     .about = "The first match, or a numbered group of it; null if there is none."},
    {"regexp_extract(varchar(x), varchar(y), bigint) -> varchar(x)", regexp_extract_loop, CAN_FAIL},
    {"regexp_replace(varchar(x), varchar(y)) -> varchar(x)", regexp_erase_loop, CAN_FAIL,
     .about = "Removes each match, or replaces it by text with $1 or ${name} for groups, or by a lambda."},
    {"regexp_replace(varchar(x), varchar(y), varchar(z)) -> varchar(u)", regexp_replace_loop, CAN_FAIL,
     bind_replace},
    {"regexp_replace(varchar, varchar(y), function(array(varchar), varchar(x))) -> varchar",
     replace_by_lambda_loop, CAN_FAIL},
    {"regexp_extract_all(varchar(x), varchar(y)) -> array(varchar(x))", regexp_extract_all_loop, CAN_FAIL,
     .about = "Every match of a pattern, or one group of each."},
    {"regexp_extract_all(varchar(x), varchar(y), bigint) -> array(varchar(x))", regexp_extract_all_loop,
     CAN_FAIL},
    {"regexp_split(varchar(x), varchar(y)) -> array(varchar(x))", split_at_matches_loop, CAN_FAIL,
     .about = "The parts of a string between the matches of a pattern."},
    {0},
};
