// format/json/faults.c: naming the place and the cause of text that is not JSON. The scanner keeps neither,
// so the record is scanned again.
#include "format/json/json.h"

enum { MOST_SHOWN_BYTES = 40 };

// The start of the first token that is malformed or out of place; NULL if the value has none.
static const char *find_fault(JsonScanner *in) {
    json_scan_peek(in);
    const char *start = in->at;
    JsonToken token = json_scan_token(in);
    if (in->fault || !json_is_container(token))
        return in->fault ? start : NULL;
    bool is_object = token.kind == JSON_KIND_OBJECT;
    for (;;) {
        json_scan_peek(in);
        start = in->at;
        if (!json_scan_separator(in, is_object ? '}' : ']'))
            return in->fault ? start : NULL;
        if (is_object) {
            if (json_scan_peek(in) != '"')
                return in->at;
            if ((start = find_fault(in)))
                return start;
            if (json_scan_peek(in) != ':')
                return in->at;
            in->at++;
        }
        if ((start = find_fault(in)))
            return start;
    }
}

static const char *cause_at(Text rest, bool follows_comma) {
    static const struct {
        const char *starts[5], *cause;
    } causes[] = {
        {{"NaN", "Infinity", "-Infinity"}, "NaN and the infinities must be in quotes, or null"},
        {{"None", "True", "False"}, "write null, true and false as JSON does, not as Python does"},
        {{"'"}, "strings and keys need double quotes"},
        {{"//", "/*", "#"}, "comments are not allowed"},
        {{"\""},
         "a comma or colon is missing before it, or the string has a bad escape, a line break or no end"},
    };
    if (!rest.size)
        return "the file ends inside this record";
    if (follows_comma && (rest.data[0] == '}' || rest.data[0] == ']'))
        return "the comma before it must go";
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        for (const char *const *start = causes[i].starts; *start; start++)
            if (scan_text(&(Scanner){rest.data, rest.data + rest.size}, text_of(*start)))
                return causes[i].cause;
    return NULL;
}

static bool fail_syntax(const TextInput *in, const char *at, const char *cause, Error *err) {
    int size = 0;
    while (size < MIN(in->end - at, MOST_SHOWN_BYTES) && (uint8_t)at[size] >= ' ' && (uint8_t)at[size] < 0x7F)
        size++;
    return text_input_fail(in, at, err, "what starts with '%.*s' is not valid JSON%s%s", size, at,
                           cause ? ": " : "", cause ? cause : "");
}

bool json_fail_record(const JsonRecords *records, Error *err) {
    const TextInput *in = &records->input;
    if (*in->at == ',' && !records->file->is_array)
        return fail_syntax(in, in->at, "records have commas between them only inside [ and ]", err);
    const char *at = find_fault(&(JsonScanner){in->at, in->end, .depth = records->file->is_array});
    const char *before = at = at ? at : in->at;
    while (before > in->at && json_is_space(before[-1]))
        before--;
    bool follows_comma = before > in->at ? before[-1] == ',' : records->place == AT_ELEMENT;
    return fail_syntax(in, at < in->end ? at : in->at,
                       cause_at((Text){at, (size_t)(in->end - at)}, follows_comma), err);
}

bool json_fail_between(const JsonRecords *records, Error *err) {
    const TextInput *in = &records->input;
    return fail_syntax(
        in, in->at,
        records->place == AT_COMMA
            ? "a comma is missing between two records"
            : "it is outside the array. Set array => false if the file is not one array of records",
        err);
}
