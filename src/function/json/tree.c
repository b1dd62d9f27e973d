// function/json/tree.c: building the nodes of a document.
#include "function/json/tree.h"

#include "base/names.h"
#include "base/utf8.h"

#include <stdlib.h>

static int by_position(const void *a, const void *b) {
    const JsonNode *first = a, *second = b;
    return (first->position > second->position) - (first->position < second->position);
}

static int by_key(const void *a, const void *b) {
    int order = json_token_compare(((const JsonNode *)a)->key, ((const JsonNode *)b)->key);
    return order ? order : by_position(a, b);
}

static bool keys_ascend(const JsonNode *object) {
    for (uint32_t i = 1; i < object->count; i++)
        TRY(json_token_compare(object->children[i - 1].key, object->children[i].key) < 0);
    return true;
}

static bool keys_are_few_and_distinct(const JsonNode *object) {
    enum { FEW = 32 };
    TRY(object->count <= FEW);
    uint64_t seen = 0; // a bit for the size and first byte of each key so far
    for (uint32_t i = 0; i < object->count; i++) {
        const JsonToken *key = &object->children[i].key;
        uint64_t bit = key->has_escapes
                           ? UINT64_MAX
                           : UINT64_C(1) << (key->text.size * 29 + (uint8_t)key->text.data[0]) % 64;
        TRY(!(seen & bit) || json_node_member(object, *key) == &object->children[i]);
        seen |= bit;
    }
    return true;
}

static void settle_members(JsonNode *object, bool sorted) {
    if (sorted ? keys_ascend(object) : keys_are_few_and_distinct(object))
        return;
    JsonNode *members = object->children;
    qsort(members, object->count, sizeof *members, by_key);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < object->count; i++) {
        if (kept > 0 && json_token_equal(members[kept - 1].key, members[i].key))
            members[i].position = members[--kept].position;
        members[kept++] = members[i];
    }
    object->count = kept;
    if (!sorted)
        qsort(members, kept, sizeof *members, by_position);
}

static bool grow(Arena *arena, JsonNode *node, size_t *capacity, Error *err) {
    *capacity = MAX(2 * *capacity, 8);
    JsonNode *larger = arena_try_alloc(arena, *capacity * sizeof *larger, err);
    TRY(larger);
    node->children = node->count ? memcpy(larger, node->children, node->count * sizeof *larger) : larger;
    return true;
}

static ALWAYS_INLINE void end_container(JsonNode *node, const JsonScanner *in) {
    if (json_is_container(node->token))
        node->token.text.size = (size_t)(in->at - node->token.text.data);
}

// Field by field, since a node that is put together and then copied stalls.
static ALWAYS_INLINE void begin_node(JsonNode *node, JsonToken token, bool is_open) {
    node->token.text = token.text;
    node->token.kind = token.kind;
    node->token.has_escapes = token.has_escapes;
    node->children = NULL;
    node->count = 0;
    node->is_open = is_open;
}

bool json_node_read(Arena *arena, JsonScanner *scanner, JsonReach reach, JsonNode *out, Error *err) {
    JsonScanner in = *scanner; // so that it can stay in registers
    begin_node(out, json_scan_token(&in), true);
    JsonKind kind = out->token.kind;
    size_t capacity = 0;
    for (JsonToken key = {0}; kind >= JSON_KIND_ARRAY && json_scan_child(&in, kind, &key); out->count++) {
        TRY(out->count < capacity || grow(arena, out, &capacity, err));
        JsonNode *child = &out->children[out->count];
        child->key.text = key.text;
        child->key.kind = key.kind;
        child->key.has_escapes = key.has_escapes;
        child->position = out->count;
        if (reach == JSON_ONE_LEVEL) {
            begin_node(child, json_skip_value(&in), false);
            end_container(child, &in);
        } else {
            *scanner = in;
            TRY(json_node_read(arena, scanner, reach, child, err));
            in = *scanner;
        }
    }
    end_container(out, &in);
    *scanner = in;
    if (kind == JSON_KIND_OBJECT && !in.fault)
        settle_members(out, reach == JSON_ALL_LEVELS_SORTED);
    return true;
}

bool json_node_open(Arena *arena, JsonNode *node, JsonReach reach, Error *err) {
    if (node->is_open || !json_is_container(node->token))
        return true;
    JsonScanner in = json_scanner_of(node->token.text);
    return json_node_read(arena, &in, reach, node, err);
}

bool json_token_value(Arena *arena, JsonToken string, Text *out, Error *err) {
    *out = string.text;
    if (!string.has_escapes)
        return true;
    char *room = arena_try_alloc(arena, string.text.size, err);
    TRY(room);
    *out = (Text){room, json_token_unescape(string, room)};
    return true;
}

int64_t json_find_field(Arena *arena, const Type *row, Text key, uint32_t likely) {
    uint32_t count = row->fields.count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = likely + i < count ? likely + i : likely + i - count;
        const char *name = row->fields.items[at].name;
        if (name && text_equal(text_of(name), key))
            return at;
    }
    const char *lower = utf8_is_ascii(key) ? NULL : name_lower(arena, key);
    FOR_EACH (field, row->fields)
        if (field.name && (lower ? strcmp(name_lower(arena, text_of(field.name)), lower) == 0
                                 : text_is_word(key, field.name)))
            return field_at;
    return -1;
}
