// function/json/item.c: items as values of SQL. Their types vary from row to row, so functions are resolved
// as the rows come, and called on vectors of one value.
#include "function/json/item.h"

#include "type/number_text.h"

#include <math.h>

typedef struct KnownCall {
    const char *name;     // NULL for a cast
    const Type *types[2]; // of a cast's value and result, or of the first and last argument
    Call call;            // without a function if there is none
} KnownCall;

const char *item_type_name(const Item *item) {
    if (item_is_number(item) || item_is_string(item))
        return item_is_number(item) ? "number" : "string";
    if (item->node)
        return item_kind(item) == JSON_KIND_NULL     ? "null"
               : item_kind(item) == JSON_KIND_ARRAY  ? "array"
               : item_kind(item) == JSON_KIND_OBJECT ? "object"
                                                     : "boolean";
    switch (item->type->kind) {
    case TYPE_BOOLEAN: return "boolean";
    case TYPE_DATE: return "date";
    case TYPE_TIME: return "time without time zone";
    case TYPE_TIME_TZ: return "time with time zone";
    case TYPE_TIMESTAMP: return "timestamp without time zone";
    case TYPE_TIMESTAMP_TZ: return "timestamp with time zone";
    default: return item->type->name;
    }
}

bool fail_item_type(ItemCaller *caller, const Item *item, const char *expected) {
    return fail_path(caller, "invalid item type. Expected: %s, actual: %s", expected, item_type_name(item));
}

bool item_to_value(ItemCaller *caller, Item *item) {
    if (!item->node)
        return true;
    JsonToken token = item->node->token;
    int64_t integer;
    TRY(item_is_scalar(item) || fail_item_type(caller, item, "a scalar"));
    *item = (Item){0};
    switch (token.kind) {
    case JSON_KIND_STRING:
        item->type = &type_varchar;
        return json_token_value(caller->scratch, token, &item->value.text, caller->err);
    case JSON_KIND_INTEGER:
        TRY(parse_integer(token.text, 10, &integer) ||
            fail_path(caller, "an integer is too large for a bigint"));
        item->type = integer == (int32_t)integer ? &type_integer : &type_bigint;
        item->value.integer = integer;
        return true;
    case JSON_KIND_FLOAT:
        item->type = &type_double;
        return parse_float(token.text, LAYOUT_F64, &item->value.number) ||
               fail_path(caller, "cannot read a number");
    default:
        item->type = &type_boolean;
        item->value.integer = token.text.data[0] == 't';
        return true;
    }
}

static Call *find_call(ItemCaller *caller, const char *name, const Type *first, const Type *second,
                       uint32_t count) {
    FOR_EACH (known, caller->calls)
        if (known->name == name && type_equal(known->types[0], first) && type_equal(known->types[1], second))
            return &known->call;
    Arena *arena = caller->lasting;
    KnownCall *known = ARENA_NEW(arena, KnownCall);
    *known = (KnownCall){name,
                         {type_copy(arena, first), type_copy(arena, second)},
                         {.environment = caller->environment, .lasting = arena}};
    known->call.function = name ? function_resolve(arena, name, known->types, count, caller->err)
                                : function_resolve_cast(arena, known->types[0], known->types[1], caller->err);
    LIST_PUSH(arena, &caller->calls, known);
    return &known->call;
}

static bool run(ItemCaller *caller, Call *call, Item *arguments) {
    const Vector *vectors[2];
    for (uint32_t i = 0; i < call->function->argument_count; i++)
        vectors[i] = vector_from_values(caller->scratch, arguments[i].type, &arguments[i].value, 1);
    call->arena = caller->scratch;
    call->err = caller->err;
    const Vector *result = function_call(call, vectors, 1);
    if (!result && error_is_suppressible(caller->err->code))
        caller->err->code = ERR_PATH_EVALUATION_ERROR;
    TRY(result && budget_check(arena_budget(caller->scratch), caller->err));
    arguments[0] = (Item){NULL, call->function->result, vector_get(result, 0)};
    return true;
}

bool item_cast(ItemCaller *caller, Item *item, const Type *type) {
    TRY(item_to_value(caller, item));
    if (item->type == type || type_only_widens(item->type, type)) {
        item->type = type;
        return true;
    }
    Call *call = find_call(caller, NULL, item->type, type, 1);
    return call->function ? run(caller, call, item)
                          : fail_path(caller, "Cannot cast %s to %s", item->type->name, type->name);
}

bool items_call(ItemCaller *caller, const char *function, Item *arguments, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        TRY(item_to_value(caller, &arguments[i]));
    const Type *first = arguments[0].type, *last = arguments[count - 1].type;
    Call *call = find_call(caller, function, first, last, count);
    TRY(call->function || fail_path(caller, "invalid operand types (%s, %s)", first->name, last->name));
    for (uint32_t i = 0; i < count; i++)
        TRY(item_cast(caller, &arguments[i], call->function->argument_types[i]));
    return run(caller, call, arguments);
}

bool items_compare(ItemCaller *caller, CompareOp op, Item left, Item right, bool *out) {
    TRY(item_to_value(caller, &left) && item_to_value(caller, &right));
    const Type *type =
        left.type == right.type ? left.type : type_common(caller->scratch, left.type, right.type);
    TRY(type || fail_path(caller, "Cannot compare %s with %s", left.type->name, right.type->name));
    TRY(item_cast(caller, &left, type) && item_cast(caller, &right, type));
    bool is_unordered = type_is_float(type) && (isnan(left.value.number) || isnan(right.value.number));
    int order = value_compare(type, left.value, right.value);
    *out = is_unordered ? op == COMPARE_NE
           : order == 0 ? op == COMPARE_EQ || op == COMPARE_LE || op == COMPARE_GE
           : order < 0  ? op == COMPARE_NE || op == COMPARE_LE || op == COMPARE_LT
                        : op == COMPARE_NE || op == COMPARE_GE || op == COMPARE_GT;
    return true;
}
