// function/json/item.h: what a path works on, and SQL's own operators and casts applied to single items.
#pragma once
#include "function/function.h"
#include "function/json/tree.h"
#include "type/value_key.h"
#include "vector/compare.h"

// A part of a document or, if `node` is NULL, a value of SQL that is not null.
typedef struct Item {
    JsonNode *node;
    const Type *type;
    Value value;
} Item;

// Resolves each function once for the types that it meets. Start with all but `calls`.
typedef struct ItemCaller {
    Arena *lasting, *scratch; // results are in `scratch`
    const Environment *environment;
    Error *err;
    LIST(struct KnownCall *) calls;
} ItemCaller;

// Where the data is to blame, the following fail with this code.
#define fail_path(caller, ...) fail_with((caller)->err, ERR_PATH_EVALUATION_ERROR, __VA_ARGS__)
bool fail_item_type(ItemCaller *caller, const Item *item, const char *expected);

static inline JsonKind item_kind(const Item *item) {
    return item->node ? item->node->token.kind : JSON_KIND_NONE;
}
static inline bool item_is_scalar(const Item *item) {
    return item_kind(item) != JSON_KIND_NULL && item_kind(item) < JSON_KIND_ARRAY;
}
static inline bool item_is_number(const Item *item) {
    return item->node ? item_kind(item) == JSON_KIND_INTEGER || item_kind(item) == JSON_KIND_FLOAT
                      : type_is_numeric(item->type);
}
static inline bool item_is_string(const Item *item) {
    return item->node ? item_kind(item) == JSON_KIND_STRING
                      : item->type->kind == TYPE_VARCHAR || item->type->kind == TYPE_CHAR;
}
// As the method type() gives it.
const char *item_type_name(const Item *item);

// These take any scalar, and change it in place to a value of SQL.
MUST_USE bool item_to_value(ItemCaller *caller, Item *item);
MUST_USE bool item_cast(ItemCaller *caller, Item *item, const Type *type);
// The result replaces the first argument.
MUST_USE bool items_call(ItemCaller *caller, const char *function, Item *arguments, uint32_t count);
MUST_USE bool items_compare(ItemCaller *caller, CompareOp op, Item left, Item right, bool *out);
