// function/json/extract.c: json_extract() and its kin, whose paths only name members and elements.
// As in Trino, the text is read no further than the value that the path finds, so the first of equal keys
// wins.
#include "function/json/common.h"
#include "type/number_text.h"

#include <utf8proc.h>

// $.a, $[a] and $["a"] are the same step.
typedef struct Step {
    JsonToken key;
    int64_t index; // negative if the key is no index
} Step;

typedef struct Steps {
    size_t count;
    Step items[];
} Steps;

static bool is_name_character(int32_t code) {
    utf8proc_category_t category = utf8proc_category(code);
    return code == '_' || (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           category == UTF8PROC_CATEGORY_ND;
}

static bool scan_name(Scanner *in, bool takes_colons, Text *out) {
    Text rest = scan_rest(in);
    *out = (Text){rest.data, 0};
    for (size_t at = 0; at < rest.size; out->size = at) {
        int32_t code = utf8_decode(rest, &at);
        if (!is_name_character(code) && !(takes_colons && code == ':'))
            break;
    }
    in->at += out->size;
    return out->size > 0;
}

// After the opening quote. The name is written to `*room`, which moves past it.
static bool scan_quoted(Scanner *in, char **room, Text *out) {
    const char *start = *room;
    while (!scan_char(in, '"')) {
        TRY(!scan_char(in, '\\') || scan_peek(in) == '"' || scan_peek(in) == '\\');
        TRY(!scan_done(in));
        *(*room)++ = *in->at++;
    }
    *out = (Text){start, (size_t)(*room - start)};
    return true;
}

static bool scan_step(Scanner *in, char **room, Text *name) {
    if (scan_char(in, '.'))
        return scan_name(in, true, name);
    return scan_char(in, '[') &&
           (scan_char(in, '"') ? scan_quoted(in, room, name) : scan_name(in, false, name)) &&
           scan_char(in, ']');
}

static void *compile(Call *call, Arena *arena, Text path, Text option UNUSED) {
    Steps *steps = arena_try_alloc(arena, sizeof(Steps) + path.size / 2 * sizeof(Step), call->err);
    char *room = steps ? arena_try_alloc(arena, path.size, call->err) : NULL;
    TRY(room);
    steps->count = 0;
    Scanner in = scanner_of(path);
    bool is_valid = scan_char(&in, '$');
    for (Text name; is_valid && !scan_done(&in) && (is_valid = scan_step(&in, &room, &name));) {
        int64_t index;
        steps->items[steps->count++] =
            (Step){json_token_of(name), parse_integer(name, 10, &index) ? index : -1};
    }
    TRY(is_valid ||
        json_fail_text(call->err, ERR_INVALID_FUNCTION_ARGUMENT, "Invalid JSON path", path, JSON_NO_FAULT));
    return steps;
}

static ALWAYS_INLINE bool seek_member(JsonScanner *in, JsonToken wanted) {
    for (JsonToken key; json_scan_member(in, &key); json_skip_value(in))
        if (UNLIKELY(key.has_escapes) ? json_token_equal(key, wanted)
                                      : is_same_argument(key.text, wanted.text))
            return true;
    return false;
}

static ALWAYS_INLINE bool seek_element(JsonScanner *in, int64_t index) {
    for (; index >= 0 && json_scan_element(in); json_skip_value(in))
        if (index-- == 0)
            return true;
    return false;
}

// Leaves the scanner before the value, or else returns as a function does that has no result.
static ALWAYS_INLINE bool seek(Call *call, JsonScanner *in, Text path) {
    const Steps *steps = call_compiled(call, compile, path, NO_OPTION);
    TRY(steps);
    for (const Step *step = steps->items; step < steps->items + steps->count; step++) {
        JsonKind kind = json_scan_token(in).kind;
        if (kind == JSON_KIND_OBJECT ? !seek_member(in, step->key)
                                     : kind != JSON_KIND_ARRAY || !seek_element(in, step->index))
            return json_return_null(call, in->fault);
    }
    return true;
}

static ALWAYS_INLINE bool extract_scalar(Call *call, StrWriter *out, Text json, Text path) {
    JsonScanner in = json_scanner_of(json);
    TRY(seek(call, &in, path));
    JsonToken token = json_scan_token(&in);
    if (token.kind <= JSON_KIND_NULL || json_is_container(token))
        return json_return_null(call, in.fault);
    return writer_share_token(out, token);
}
SCALAR_LOOP_2(extract_scalar, text, text, text)

static bool extract(Call *call, StrWriter *out, Text json, Text path) {
    JsonScanner in = json_scanner_of(json);
    TRY(seek(call, &in, path) && json_write_next(&(JsonWriter){.text = out}, &in));
    return !in.fault || json_return_null(call, in.fault);
}
SCALAR_LOOP_2(extract, text, text, text)

static bool size_at(Call *call, int64_t *out, Text json, Text path) {
    JsonScanner in = json_scanner_of(json);
    TRY(seek(call, &in, path));
    JsonToken token = json_scan_token(&in);
    *out = json_is_container(token) ? (int64_t)json_skip_children(&in, token.kind) : 0;
    return !in.fault || json_return_null(call, in.fault);
}
SCALAR_LOOP_2(size_at, i64, text, text)

// A string comes without its quotes, and so is not JSON: Trino's manual warns of that, and keeps it.
static bool element_at_index(Call *call, StrWriter *out, Text json, int64_t index) {
    JsonScanner in = json_scanner_of(json);
    if (json_scan_token(&in).kind != JSON_KIND_ARRAY)
        return return_null(call);
    if (index < 0) {
        JsonScanner ahead = in;
        index += (int64_t)json_skip_children(&ahead, JSON_KIND_ARRAY);
        TRY(!ahead.fault || json_return_null(call, ahead.fault));
    }
    TRY(seek_element(&in, index) || json_return_null(call, in.fault));
    JsonWriter writer = {out, json_row_scratch(call), .keeps_astral = true};
    JsonNode element;
    TRY(json_node_read(writer.scratch, &in, JSON_ALL_LEVELS, &element, call->err));
    if (in.fault || element.token.kind == JSON_KIND_NULL)
        return json_return_null(call, in.fault);
    return json_is_container(element.token) ? json_write_node(&writer, &element)
                                            : writer_share_token(out, element.token);
}
SCALAR_LOOP_2(element_at_index, text, text, i64)

const ScalarDef json_extract_functions[] = {
    {"json_extract_scalar(varchar(x), varchar(y)) -> varchar(x)", extract_scalar_loop, CAN_FAIL,
     .about = "The string, number or boolean at a path such as $.a[0], as text; null if there is none."},
    {"json_extract_scalar(json, varchar(y)) -> varchar", extract_scalar_loop, CAN_FAIL},
    {"json_extract(varchar(x), varchar(y)) -> json", extract_loop, CAN_FAIL,
     .about = "The JSON value at a path such as $.a[0]; null if there is none."},
    {"json_extract(json, varchar(y)) -> json", extract_loop, CAN_FAIL},
    {"json_size(varchar(x), varchar(y)) -> bigint", size_at_loop, CAN_FAIL,
     .about = "How many elements or members the value at a path has; zero for a scalar."},
    {"json_size(json, varchar(y)) -> bigint", size_at_loop, CAN_FAIL},
    {"json_array_get(varchar(x), bigint) -> json", element_at_index_loop, CAN_FAIL,
     .about = "An element of a JSON array, from 0, or from the end if negative; a string loses its quotes."},
    {"json_array_get(json, bigint) -> json", element_at_index_loop, CAN_FAIL},
    {0},
};
