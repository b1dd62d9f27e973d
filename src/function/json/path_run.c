// function/json/path_run.c: each node of a path turns the items of its operands into its own.
//
// In lax mode an array stands for its elements wherever a step needs anything else, a scalar or object stands
// for an array of itself, and what is missing gives no item. In strict mode all of these are errors.
#include "function/json/path_run.h"

#include "base/cancel.h"
#include "type/number_text.h"

#include <inttypes.h>
#include <math.h>

typedef struct Run {
    ItemCaller *caller;
    PathInput input;
    Arena *nodes; // the caller's scratch, which a filter replaces for a while
    bool is_lax;
    const Item *current; // of the innermost filter; or NULL
    int64_t last;        // of the innermost subscript; or -1
    int64_t objects;     // how many keyvalue() has numbered
} Run;

Item item_null(void) {
    static const JsonNode null = {.token = {{"null", 4}, JSON_KIND_NULL, false}, .is_open = true};
    return (Item){.node = (JsonNode *)&null}; // an open node never changes
}

static void *allocate(Run *run, size_t size) {
    return arena_try_alloc(run->caller->scratch, size, run->caller->err);
}

static bool add(Run *run, Items *out, Item item) {
    if (out->count == out->capacity) {
        out->capacity = MAX(2 * out->capacity, 1);
        Item *larger = allocate(run, out->capacity * sizeof item);
        TRY(larger);
        out->items = out->count ? memcpy(larger, out->items, out->count * sizeof item) : larger;
    }
    out->items[out->count++] = item;
    return true;
}

static bool add_node(Run *run, Items *out, JsonNode *node) { return add(run, out, (Item){.node = node}); }

static bool add_integer(Run *run, Items *out, int64_t value) {
    return add(run, out, (Item){NULL, &type_integer, {.integer = value}});
}

static bool open_node(Run *run, JsonNode *node, JsonReach reach) {
    return json_node_open(run->nodes, node, reach, run->caller->err);
}

static bool add_children(Run *run, Items *out, JsonNode *node) {
    TRY(open_node(run, node, JSON_ONE_LEVEL));
    for (uint32_t i = 0; i < node->count; i++)
        TRY(add_node(run, out, &node->children[i]));
    return true;
}

// Appends to `out`.
static bool evaluate(Run *run, const PathNode *node, Items *out);
static bool test(Run *run, const PathNode *predicate, Truth *out);

static bool evaluate_unwrapped(Run *run, const PathNode *node, Items *out) {
    TRY(evaluate(run, node, out));
    size_t plain = 0;
    while (run->is_lax && plain < out->count && item_kind(&out->items[plain]) != JSON_KIND_ARRAY)
        plain++;
    if (!run->is_lax || plain == out->count)
        return true;
    Items wrapped = *out;
    *out = (Items){0};
    for (const Item *item = wrapped.items; item < wrapped.items + wrapped.count; item++)
        TRY(item_kind(item) == JSON_KIND_ARRAY ? add_children(run, out, item->node) : add(run, out, *item));
    return true;
}

static bool step_member(Run *run, const PathNode *step, Item item, Items *out) {
    if (item_kind(&item) != JSON_KIND_OBJECT)
        return run->is_lax || fail_item_type(run->caller, &item, "object");
    if (step->kind == PATH_MEMBERS)
        return add_children(run, out, item.node);
    TRY(open_node(run, item.node, JSON_ONE_LEVEL));
    JsonNode *member = json_node_member(item.node, json_token_of(step->name));
    if (member)
        return add_node(run, out, member);
    return run->is_lax || fail_path(run->caller, "structural error: missing member '%.*s' in JSON object",
                                    (int)MIN(step->name.size, 300), step->name.data);
}

static bool step_descendant(Run *run, JsonNode *node, JsonToken key, Items *out) {
    TRY(open_node(run, node, JSON_ALL_LEVELS));
    JsonNode *member = node->token.kind == JSON_KIND_OBJECT ? json_node_member(node, key) : NULL;
    TRY(!member || add_node(run, out, member));
    for (uint32_t i = 0; i < node->count; i++)
        TRY(step_descendant(run, &node->children[i], key, out));
    return true;
}

// Trino cuts the fraction off a number from the document, and rounds any other.
static bool evaluate_index(Run *run, const PathNode *node, int64_t last, int64_t *out) {
    Items found = {0};
    int64_t outer = run->last;
    run->last = last;
    bool evaluated = evaluate(run, node, &found);
    run->last = outer;
    TRY(evaluated && (found.count == 1 || fail_path(run->caller, "an array subscript must be one number")));
    Item index = found.items[0];
    TRY(item_is_number(&index) || fail_item_type(run->caller, &index, "number"));
    if (item_kind(&index) == JSON_KIND_FLOAT) {
        TRY(item_to_value(run->caller, &index));
        index.value.number = trunc(index.value.number);
    }
    TRY(item_cast(run->caller, &index, &type_bigint));
    *out = (int64_t)index.value.integer;
    return true;
}

static bool step_elements(Run *run, const PathNode *step, Item item, Items *out) {
    bool is_array = item_kind(&item) == JSON_KIND_ARRAY;
    TRY(is_array || run->is_lax || fail_item_type(run->caller, &item, "array"));
    if (step->operands.count == 1)
        return is_array ? add_children(run, out, item.node) : add(run, out, item);
    TRY(!is_array || open_node(run, item.node, JSON_ONE_LEVEL));
    int64_t size = is_array ? item.node->count : 1;
    if (size == 0)
        return run->is_lax ||
               fail_path(run->caller, "structural error: invalid array subscript for empty array");
    for (uint32_t i = 1; i < step->operands.count; i += 2) {
        int64_t first;
        TRY(evaluate_index(run, step->operands.items[i], size - 1, &first));
        int64_t last = first;
        TRY(!step->operands.items[i + 1] ||
            evaluate_index(run, step->operands.items[i + 1], size - 1, &last));
        if (!run->is_lax && (first < 0 || first > last || last >= size))
            return fail_path(run->caller,
                             "structural error: invalid array subscript: [%" PRId64 ", %" PRId64
                             "] for array of size %" PRId64,
                             first, last, size);
        for (int64_t at = MAX(first, 0); at <= MIN(last, size - 1); at++)
            TRY(is_array ? add_node(run, out, &item.node->children[at]) : add(run, out, item));
    }
    return true;
}

static bool step_filter(Run *run, const PathNode *step, Item item, Items *out) {
    const Item *outer = run->current;
    Truth truth;
    if (!outer) {
        arena_reset(run->input.for_tests);
        run->caller->scratch = run->input.for_tests;
    }
    run->current = &item;
    bool tested = test(run, step->operands.items[1], &truth);
    run->current = outer;
    if (!outer)
        run->caller->scratch = run->nodes;
    return tested && (truth != TRUTH_TRUE || add(run, out, item));
}

// An object {"name": ..., "value": ..., "id": ...} for each member.
static bool step_keyvalue(Run *run, Item item, Items *out) {
    static const char names[][2 * JSON_BLOCK_BYTES] = {"name", "value", "id"}; // padded, as a document is
    TRY(item_kind(&item) == JSON_KIND_OBJECT || fail_item_type(run->caller, &item, "object"));
    char *digits = allocate(run, NUMBER_TEXT_BYTES);
    TRY(digits && open_node(run, item.node, JSON_ONE_LEVEL));
    JsonToken id = {{digits, print_decimal(digits, run->objects++, 0)}, JSON_KIND_INTEGER, false};
    for (uint32_t i = 0; i < item.node->count; i++) {
        JsonNode *parts = allocate(run, 4 * sizeof *parts);
        TRY(parts);
        parts[0] = (JsonNode){.token = item.node->children[i].key};
        parts[1] = item.node->children[i];
        parts[2] = (JsonNode){.token = id};
        for (int part = 0; part < 3; part++)
            parts[part].key = json_token_of(text_of(names[part]));
        parts[3] = (JsonNode){.token.kind = JSON_KIND_OBJECT, .children = parts, .count = 3, .is_open = true};
        TRY(add_node(run, out, &parts[3]));
    }
    return true;
}

static bool step_type(Run *run, const PathNode *step, Item item, Items *out) {
    Text name = text_of(item_type_name(&item));
    char *padded = allocate(run, name.size);
    TRY(padded);
    name.data = memcpy(padded, name.data, name.size);
    return add(run, out, (Item){NULL, step->type, {.text = name}});
}

static bool apply_step(Run *run, const PathNode *step, Item item, Items *out) {
    ItemCaller *caller = run->caller;
    switch (step->kind) {
    case PATH_MEMBER:
    case PATH_MEMBERS: return step_member(run, step, item, out);
    case PATH_DESCENDANT:
        return !item.node || step_descendant(run, item.node, json_token_of(step->name), out);
    case PATH_ELEMENTS: return step_elements(run, step, item, out);
    case PATH_FILTER: return step_filter(run, step, item, out);
    case PATH_KEYVALUE: return step_keyvalue(run, item, out);
    case PATH_TYPE: return step_type(run, step, item, out);
    case PATH_SIZE:
        if (item_kind(&item) != JSON_KIND_ARRAY)
            return run->is_lax ? add_integer(run, out, 1) : fail_item_type(caller, &item, "array");
        return open_node(run, item.node, JSON_ONE_LEVEL) && add_integer(run, out, item.node->count);
    case PATH_DOUBLE:
        TRY(item_is_number(&item) || item_is_string(&item) ||
            fail_item_type(caller, &item, "number or string"));
        return item_cast(caller, &item, &type_double) && add(run, out, item);
    default:
        TRY(item_is_number(&item) || fail_item_type(caller, &item, "number"));
        TRY(step->function ? items_call(caller, step->function, &item, 1) : item_to_value(caller, &item));
        return add(run, out, item);
    }
}

static bool evaluate_step(Run *run, const PathNode *step, Items *out) {
    bool takes_arrays = step->kind == PATH_ELEMENTS || step->kind == PATH_DESCENDANT ||
                        step->kind == PATH_SIZE || step->kind == PATH_TYPE;
    Items base = {0};
    TRY((takes_arrays ? evaluate : evaluate_unwrapped)(run, step->operands.items[0], &base));
    for (size_t i = 0; i < base.count; i++)
        TRY(cancel_check(run->caller->err) && apply_step(run, step, base.items[i], out));
    return true;
}

// A parameter may be of any type that the operator takes.
static bool evaluate_arithmetic(Run *run, const PathNode *node, Items *out) {
    Item operands[2];
    for (int i = 0; i < 2; i++) {
        Items side = {0};
        TRY(evaluate_unwrapped(run, node->operands.items[i], &side));
        TRY(side.count == 1 || fail_path(run->caller, "arithmetic needs one item on each side"));
        operands[i] = side.items[0];
        TRY(!operands[i].node || item_is_number(&operands[i]) ||
            fail_item_type(run->caller, &operands[i], "number"));
    }
    return items_call(run->caller, node->function, operands, 2) && add(run, out, operands[0]);
}

static bool evaluate(Run *run, const PathNode *node, Items *out) {
    switch (node->kind) {
    case PATH_LITERAL: return add(run, out, node->type ? (Item){NULL, node->type, node->value} : item_null());
    case PATH_ROOT: return add(run, out, run->input.root);
    case PATH_CURRENT:
        return run->current ? add(run, out, *run->current)
                            : fail_path(run->caller, "@ is outside any filter");
    case PATH_LAST:
        return run->last >= 0 ? add_integer(run, out, run->last)
                              : fail_path(run->caller, "last is outside any subscript");
    case PATH_VARIABLE: {
        const Items *parameter = &run->input.parameters[node->index];
        return parameter->count == 0 || add(run, out, parameter->items[0]);
    }
    case PATH_ARITHMETIC: return evaluate_arithmetic(run, node, out);
    default: return evaluate_step(run, node, out);
    }
}

typedef struct Side {
    Items all;
    bool has_null, has_scalar, has_container;
} Side;

static bool evaluate_side(Run *run, const PathNode *node, Side *out) {
    TRY(evaluate_unwrapped(run, node, &out->all));
    for (size_t i = 0; i < out->all.count; i++) {
        const Item *item = &out->all.items[i];
        out->has_null |= item_kind(item) == JSON_KIND_NULL;
        out->has_scalar |= item_is_scalar(item);
        out->has_container |= item_kind(item) >= JSON_KIND_ARRAY;
    }
    return true;
}

// It holds if it does for any pair. A null equals a null, differs from all else, and has no order. Lax mode
// stops at the first pair that passes; strict mode goes on, since a later one may be an error.
static bool test_comparison(Run *run, const PathNode *node, bool *out) {
    Side left = {0}, right = {0};
    TRY(evaluate_side(run, node->operands.items[0], &left) &&
        evaluate_side(run, node->operands.items[1], &right));
    bool left_has_value = left.has_scalar || left.has_container,
         right_has_value = right.has_scalar || right.has_container;
    if ((left.has_container && right_has_value) || (right.has_container && left_has_value))
        return fail_path(run->caller, "arrays and objects cannot be compared");
    *out = node->op == COMPARE_EQ ? left.has_null && right.has_null
                                  : node->op == COMPARE_NE && ((left.has_null && right_has_value) ||
                                                               (right.has_null && left_has_value));
    for (size_t i = 0; i < left.all.count; i++) {
        for (size_t j = 0; j < right.all.count && !(*out && run->is_lax); j++) {
            bool holds = false;
            TRY(cancel_check(run->caller->err));
            TRY(!item_is_scalar(&left.all.items[i]) || !item_is_scalar(&right.all.items[j]) ||
                items_compare(run->caller, node->op, left.all.items[i], right.all.items[j], &holds));
            *out |= holds;
        }
    }
    return true;
}

static bool text_of_item(Run *run, Item item, Text *out) {
    TRY((item_is_string(&item) || fail_item_type(run->caller, &item, "string")) &&
        item_cast(run->caller, &item, &type_varchar));
    *out = item.value.text;
    return true;
}

static bool test_starts_with(Run *run, const PathNode *node, bool *out) {
    Items wholes = {0}, prefixes = {0};
    Text whole, prefix;
    TRY(evaluate_unwrapped(run, node->operands.items[0], &wholes) &&
        evaluate(run, node->operands.items[1], &prefixes));
    TRY(prefixes.count == 1 || fail_path(run->caller, "a prefix must be one string"));
    TRY(text_of_item(run, prefixes.items[0], &prefix));
    for (size_t i = 0; i < wholes.count && !(*out && run->is_lax); i++) {
        TRY(cancel_check(run->caller->err) && text_of_item(run, wholes.items[i], &whole));
        *out |= whole.size >= prefix.size && memcmp(whole.data, prefix.data, prefix.size) == 0;
    }
    return true;
}

static bool test_exists(Run *run, const PathNode *node, bool *out) {
    Items found = {0};
    TRY(evaluate(run, node->operands.items[0], &found));
    *out = found.count > 0;
    return true;
}

static bool test_logical(Run *run, const PathNode *node, Truth *out) {
    TRY(test(run, node->operands.items[0], out));
    Truth deciding = node->kind == PATH_OR ? TRUTH_TRUE : TRUTH_FALSE, second;
    if (node->kind == PATH_IS_UNKNOWN) {
        *out = *out == TRUTH_UNKNOWN ? TRUTH_TRUE : TRUTH_FALSE;
    } else if (node->kind == PATH_NOT) {
        *out = *out == TRUTH_UNKNOWN ? TRUTH_UNKNOWN : *out == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE;
    } else if (*out != deciding) {
        TRY(test(run, node->operands.items[1], &second));
        *out = second == deciding || second == TRUTH_UNKNOWN ? second : *out;
    }
    return true;
}

// An error of the path makes a predicate unknown.
static bool test(Run *run, const PathNode *predicate, Truth *out) {
    if (predicate->kind <= PATH_IS_UNKNOWN)
        return test_logical(run, predicate, out);
    bool holds = false;
    bool is_known = predicate->kind == PATH_EXISTS       ? test_exists(run, predicate, &holds)
                    : predicate->kind == PATH_COMPARISON ? test_comparison(run, predicate, &holds)
                                                         : test_starts_with(run, predicate, &holds);
    *out = !is_known ? TRUTH_UNKNOWN : holds ? TRUTH_TRUE : TRUTH_FALSE;
    return is_known || run->caller->err->code == ERR_PATH_EVALUATION_ERROR;
}

bool json_path_run(ItemCaller *caller, const JsonPath *path, PathInput input, Items *out) {
    *out = (Items){0};
    return evaluate(&(Run){caller, input, caller->scratch, path->is_lax, .last = -1}, path->root, out);
}
