// function/json/common.c: what the JSON functions share.
#include "function/json/common.h"

Arena *json_row_scratch(Call *call) {
    if (!call->state)
        call->state = arena_child(call->lasting);
    arena_reset(call->state);
    return call->state;
}

bool json_fail_text(Error *err, ErrorCode code, const char *prefix, Text json, JsonFault fault) {
    enum { SHOWN_CHARACTERS = 100 };
    if (fault == JSON_TOO_DEEP)
        return fail_with(err, code, "%s: it nests more than %d levels deep", prefix, JSON_MAX_DEPTH);
    Text shown = utf8_prefix(json, SHOWN_CHARACTERS);
    return fail_with(err, code, "%s: '%.*s%s'", prefix, (int)shown.size, shown.data,
                     shown.size < json.size ? "..." : "");
}

bool json_read_input(Arena *arena, Text json, JsonReach reach, JsonNode *out, Error *err) {
    JsonScanner in = json_scanner_of(json);
    if (json_scan_peek(&in) < 0)
        in = json_scanner_of(text_of("null"));
    TRY(json_node_read(arena, &in, reach, out, err));
    return !in.fault ||
           json_fail_text(err, ERR_JSON_INPUT_CONVERSION_ERROR, "conversion to JSON failed", json, in.fault);
}

bool json_keep_value(Call *call, Value *result) {
    if (result->is_null || call->function->result->layout != LAYOUT_STR)
        return true;
    char *kept = arena_try_alloc(call->arena, result->text.size, call->err);
    TRY(kept);
    result->text.data = memcpy(kept, result->text.data, result->text.size);
    return true;
}
