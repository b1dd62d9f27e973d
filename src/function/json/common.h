// function/json/common.h: what the JSON functions share: memory for a row, results, and errors.
#pragma once
#include "function/json/write.h"

// An arena that is emptied for each row, for a function that has no other state.
Arena *json_row_scratch(Call *call);

// The whole result is the scalar's text, or a string's value.
static ALWAYS_INLINE MUST_USE bool writer_share_token(StrWriter *out, JsonToken token) {
    if (LIKELY(!token.has_escapes))
        return writer_share(out, token.text);
    char *room = writer_reserve(out, token.text.size);
    TRY(room);
    out->size = json_token_unescape(token, room);
    return true;
}

// Reads text under FORMAT JSON. As in Trino, blank text is null, and what follows the first value is ignored.
MUST_USE bool json_read_input(Arena *arena, Text json, JsonReach reach, JsonNode *out, Error *err);
// Copies a result's text, if it has one, from a row's scratch to the call's arena.
MUST_USE bool json_keep_value(Call *call, Value *result);

// Fails with `code`: the message is the prefix, and then the start of the text or the limit that it passes.
bool json_fail_text(Error *err, ErrorCode code, const char *prefix, Text json, JsonFault fault);

// For a function whose result is null where it finds nothing, or the text is malformed.
static inline bool json_return_null(Call *call, JsonFault fault) {
    return fault == JSON_TOO_DEEP ? json_fail_text(call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                                                   "Cannot read JSON", text_of(""), fault)
                                  : return_null(call);
}
