// function/json/query.c: JSON_EXISTS, JSON_VALUE and JSON_QUERY: what each makes of the items that a path
// finds.
#include "function/json/common.h"
#include "function/json/options.h"
#include "function/json/path_run.h"

enum { ARG_DOCUMENT, ARG_PATH, ARG_NAMES, ARG_RESULT, ARG_PARAMETERS };

typedef struct Query {
    JsonOptions options;
    JsonPath path;
    ItemCaller caller;
    Items *parameters;
    Arena *for_tests;
} Query;

static void *compile(Call *call, Arena *arena, Text path, Text names) {
    uint32_t count = call->function->argument_count - ARG_PARAMETERS;
    Query *query = ARENA_NEW(arena, Query);
    *query = (Query){json_options_of(call->function->name),
                     .caller = {arena, arena_child(arena), call->environment},
                     .parameters = ARENA_ARRAY(arena, Items, count), .for_tests = arena_child(arena)};
    for (uint32_t i = 0; i < count; i++)
        query->parameters[i].items = ARENA_NEW(arena, Item);
    return json_path_parse(arena, path, names, &query->path, call->err) ? query : NULL;
}

// NULL as from a function's body, also if the document is null.
static Query *begin_row(Call *call, const Vector *const *args, uint32_t row) {
    TRY(!vector_is_null(args[ARG_DOCUMENT], row) || return_null(call));
    Query *query = call_compiled(call, compile, read_text(reader_of(args[ARG_PATH]), row),
                                 read_text(reader_of(args[ARG_NAMES]), row));
    TRY(query);
    arena_reset(query->caller.scratch);
    query->caller.err = call->err;
    return query;
}

static bool read_document(Query *query, Text json, Item *out) {
    ItemCaller *caller = &query->caller;
    *out = (Item){.node = ARENA_RAW(caller->scratch, JsonNode, 1)};
    return json_read_input(caller->scratch, json, JSON_ONE_LEVEL, out->node, caller->err);
}

// A null parameter is JSON's null or, under FORMAT JSON, no item.
static bool find_items(Call *call, Query *query, const Vector *const *args, uint32_t row, Items *out) {
    PathInput input = {.parameters = query->parameters, .for_tests = query->for_tests};
    TRY(read_document(query, read_text(reader_of(args[ARG_DOCUMENT]), row), &input.root));
    for (uint32_t i = ARG_PARAMETERS; i < call->function->argument_count; i++) {
        const Type *type = call->function->argument_types[i];
        Value value = vector_get(args[i], row);
        Items *parameter = &query->parameters[i - ARG_PARAMETERS];
        parameter->count = !value.is_null || type->kind != TYPE_JSON;
        parameter->items[0] = value.is_null ? item_null() : (Item){NULL, type, value};
        TRY(value.is_null || type->kind != TYPE_JSON || read_document(query, value.text, parameter->items));
    }
    return json_path_run(&query->caller, &query->path, input, out);
}

// Whether ON ERROR replaces the error at hand. It does not cover a lack of memory.
static bool is_handled(const Call *call, const Query *query) {
    ErrorCode code = call->err->code;
    return query->options.on_error != 'e' &&
           (code == ERR_JSON_INPUT_CONVERSION_ERROR || code == ERR_PATH_EVALUATION_ERROR ||
            code == ERR_JSON_VALUE_RESULT_ERROR || code == ERR_JSON_OUTPUT_CONVERSION_ERROR);
}

static bool exists(Call *call, bool *out, const Vector *const *args, uint32_t row) {
    Query *query = begin_row(call, args, row);
    TRY(query);
    Items found;
    if (find_items(call, query, args, row, &found)) {
        *out = found.count > 0;
        return true;
    }
    *out = query->options.on_error == 't';
    return is_handled(call, query) && (query->options.on_error != 'u' || return_null(call));
}
SCALAR_LOOP(exists, flag, 0, args, row)

static bool fail_value(Call *call, const char *why) {
    return fail_with(call->err, ERR_JSON_VALUE_RESULT_ERROR, "cannot extract SQL scalar from JSON: %s", why);
}

static bool value_of_items(Call *call, Query *query, Items found, Value *out) {
    TRY(found.count == 1 || fail_value(call, "JSON path found multiple items"));
    Item item = found.items[0];
    if (item_kind(&item) == JSON_KIND_NULL)
        return true;
    if (!item_cast(&query->caller, &item, call->function->argument_types[ARG_RESULT]))
        return call->err->code == ERR_PATH_EVALUATION_ERROR &&
               fail_value(call, text_to_string(query->caller.scratch, text_of(call->err->message)));
    *out = item.value;
    return true;
}

// The value is null unless the outcome is one, and lasts until the next row.
static bool find_value(Call *call, const Vector *const *args, uint32_t row, Value *out, int64_t *outcome) {
    Query *query = begin_row(call, args, row);
    TRY(query);
    *out = (Value){.is_null = true};
    Items found;
    bool ran = find_items(call, query, args, row, &found);
    if (ran && found.count == 0) {
        *outcome = JSON_OUTCOME_EMPTY;
        return query->options.on_empty != 'e' || fail_value(call, "JSON path found no items");
    }
    *outcome = ran && value_of_items(call, query, found, out) ? JSON_OUTCOME_VALUE : JSON_OUTCOME_ERROR;
    return *outcome == JSON_OUTCOME_VALUE || is_handled(call, query);
}

static bool value(Call *call, Value *out, const Vector *const *args, uint32_t row) {
    TRY(find_value(call, args, row, out, &(int64_t){0}));
    return json_keep_value(call, out);
}
SCALAR_LOOP(value, value, 0, args, row)

static bool outcome(Call *call, int64_t *out, const Vector *const *args, uint32_t row) {
    return find_value(call, args, row, &(Value){0}, out);
}
SCALAR_LOOP(outcome, i64, 0, args, row)

static bool fail_output(Call *call, const char *why) {
    return fail_with(call->err, ERR_JSON_OUTPUT_CONVERSION_ERROR,
                     "conversion from JSON failed: JSON path found %s", why);
}

static bool write_item(const JsonWriter *out, const Item *item) {
    if (item->node)
        return json_write_node(out, item->node);
    if (!item_is_number(item) && !item_is_string(item) && item->type->kind != TYPE_BOOLEAN)
        return fail_output(out->text->call, "a date, time or interval, which JSON cannot hold");
    return json_write_value(out, item->type, item->value);
}

static bool write_items(Call *call, Query *query, Items found, StrWriter *out) {
    JsonOptions options = query->options;
    JsonWriter writer = {out, query->caller.scratch, json_keeps_astral(options)};
    Item *first = found.items;
    if (options.wrapper == 'u' ||
        (options.wrapper == 'c' && (found.count > 1 || item_kind(first) < JSON_KIND_ARRAY))) {
        TRY(json_write_byte(&writer, '['));
        for (size_t i = 0; i < found.count; i++)
            TRY(json_write_lead(&writer, i == 0, NULL) && write_item(&writer, &found.items[i]));
        return json_write_byte(&writer, ']');
    }
    TRY(found.count == 1 || fail_output(call, "multiple items"));
    if (options.quotes == 'o' && item_is_string(first))
        return item_cast(&query->caller, first, &type_varchar) && writer_append(out, first->value.text);
    return write_item(&writer, first);
}

static bool write_instead(Call *call, StrWriter *out, char behavior) {
    out->size = 0;
    return behavior == 'a' || behavior == 'o' ? writer_append(out, text_of(behavior == 'a' ? "[]" : "{}"))
                                              : return_null(call);
}

static bool query_text(Call *call, StrWriter *out, const Vector *const *args, uint32_t row) {
    Query *query = begin_row(call, args, row);
    TRY(query);
    Items found;
    bool ran = find_items(call, query, args, row, &found);
    if (ran && found.count == 0)
        return query->options.on_empty == 'e' ? fail_output(call, "no items")
                                              : write_instead(call, out, query->options.on_empty);
    return (ran && write_items(call, query, found, out)) ||
           (is_handled(call, query) && write_instead(call, out, query->options.on_error));
}
SCALAR_LOOP(query_text, text, 0, args, row)

static bool bind_query(Binding *binding) {
    JsonOptions options = json_options_of(binding->name);
    binding->flags |= options.on_empty == 'e' || options.on_error == 'e' ? CAN_FAIL : 0;
    return true;
}

static bool bind_value(Binding *binding) {
    binding->result = binding->arguments[ARG_RESULT];
    return bind_query(binding);
}

const ScalarDef json_query_functions[] = {
    {"$json_exists(json, varchar, varchar, any...) -> boolean", exists_loop, TAKES_NULLS, bind_query},
    {"$json_value(json, varchar, varchar, any...) -> any", value_loop, TAKES_NULLS, bind_value},
    {"$json_outcome(json, varchar, varchar, any...) -> integer", outcome_loop, TAKES_NULLS, bind_query},
    {"$json_query(json, varchar, varchar, any...) -> varchar", query_text_loop, TAKES_NULLS, bind_query},
    {0},
};
