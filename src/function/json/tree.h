// function/json/tree.h: JSON as a tree whose branches are built only when something looks into them.
// Nodes borrow the document's text. Of members with one key, the last value stands in the first one's place.
#pragma once
#include "base/json_scan.h"
#include "type/type.h"

typedef struct JsonNode {
    JsonToken token; // the text of an array or object is all of it
    JsonToken key;   // of a member
    struct JsonNode *children;
    uint32_t count, position; // of its children, once it is open; its own among its siblings, as written
    bool is_open;
} JsonNode;

typedef enum JsonReach {
    JSON_ONE_LEVEL,
    JSON_ALL_LEVELS,
    JSON_ALL_LEVELS_SORTED, // members are in the order of their keys
} JsonReach;

// Reads and checks the next value. These fail only for lack of memory: a fault in the text is the scanner's.
// The node's `key` and `position` are left as they are.
MUST_USE bool json_node_read(Arena *arena, JsonScanner *in, JsonReach reach, JsonNode *out, Error *err);
// Does nothing to a scalar, or to what is open.
MUST_USE bool json_node_open(Arena *arena, JsonNode *node, JsonReach reach, Error *err);
// Of an open object; NULL if it has none.
static ALWAYS_INLINE JsonNode *json_node_member(const JsonNode *object, JsonToken key) {
    for (uint32_t i = 0; i < object->count; i++)
        if (json_token_equal(object->children[i].key, key))
            return &object->children[i];
    return NULL;
}

// A string's value: its own text, unless that has escapes.
MUST_USE bool json_token_value(Arena *arena, JsonToken string, Text *out, Error *err);
// The field with that very name, or else with it in another case; or -1. Keys tend to come in the fields'
// order, so the search starts at `likely`.
int64_t json_find_field(Arena *arena, const Type *row, Text key, uint32_t likely);
