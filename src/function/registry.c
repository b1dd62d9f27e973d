// function/registry.c: finding a function, aggregate or cast in the tables, and choosing among overloads.
// The tables are searched and their signatures read on each call, so there is no start-up work and no state.
#include "base/names.h"
#include "function/adapter.h"
#include "function/aggregates/ordered.h"
#include "function/signature.h"
#include "function/unsupported.h"

#define FOR_EACH_ROW(row, table, field)                              \
    for (const Family *family = families; family->subject; family++) \
        for (__typeof__(*family->table) *row = family->table; row && row->field; row++)

static const struct {
    const char *alias, *name;
} aliases[] = {{"mod", "$modulus"},
               {"ceiling", "ceil"},
               {"pow", "power"},
               {"rand", "random"},
               {"secure_rand", "secure_random"}};

static const struct {
    const char *name, *symbol;
} operators[] = {{"$add", "+"},     {"$subtract", "-"}, {"$multiply", "*"}, {"$divide", "/"},
                 {"$modulus", "%"}, {"$negate", "-"},   {"$like", "LIKE"},  {"$subscript", "[]"}};

enum { MAX_OVERLOADS = 48 };

typedef struct Overload {
    const void *row;
    Signature signature;
} Overload;

// A call, and the rows that it may mean.
typedef struct Search {
    Binding binding;
    const char *name;
    Overload fitting[MAX_OVERLOADS];
    uint32_t fitting_count;
    const char *signatures[MAX_OVERLOADS]; // fitting or not
    uint32_t signature_count;
} Search;

static void search_start(Search *search, Binding binding, const char *name) {
    search->binding = binding;
    search->binding.name = search->name = name;
    search->fitting_count = search->signature_count = 0;
}

static inline bool signature_is_named(const char *signature, const char *name) {
    while (*name && *name == *signature)
        name++, signature++;
    return (!*name || *name == ':') && *signature == '(';
}

// True when the row takes the very types given, so that no other need be looked at.
static bool search_row(Search *search, const void *row, const char *text) {
    assert(search->signature_count < MAX_OVERLOADS);
    const Binding *call = &search->binding;
    search->signatures[search->signature_count++] = text;
    Overload *overload = &search->fitting[search->fitting_count];
    overload->row = row;
    signature_parse(call->arena, text, &overload->signature);
    if (!signature_bind(call->arena, &overload->signature, call->given, call->count))
        return false;
    search->fitting_count++;
    for (uint32_t i = 0; i < call->count; i++) {
        const Parameter *parameter = signature_parameter(&overload->signature, i);
        if (parameter->is_generic || !type_equal(parameter->type, call->given[i]))
            return false;
    }
    search->fitting[0] = *overload;
    search->fitting_count = 1;
    return true;
}

// Whether `general` would take the types that `specific` is bound to.
static bool is_as_specific(const Binding *call, const Signature *specific, Signature general) {
    const Type *types[MAX_PARAMETERS];
    uint32_t count = MIN(call->count, MAX_PARAMETERS); // further arguments repeat the last type
    for (uint32_t i = 0; i < count; i++)
        types[i] = signature_argument(specific, call->given, i);
    return signature_bind(call->arena, &general, types, count);
}

static bool is_outdone(const Search *search, const Signature *signature) {
    for (uint32_t i = 0; i < search->fitting_count; i++) {
        const Signature *other = &search->fitting[i].signature;
        if (other != signature && is_as_specific(&search->binding, other, *signature) &&
            !is_as_specific(&search->binding, signature, *other))
            return true;
    }
    return false;
}

typedef enum Fit { FIT_COERCED, FIT_BUT_FOR_NULLS, FIT_EXACT } Fit;

static Fit fit_of(const Binding *call, const Signature *signature) {
    Fit fit = FIT_EXACT;
    for (uint32_t i = 0; i < call->count; i++)
        if (call->given[i]->kind != TYPE_FUNCTION &&
            !type_equal(call->given[i], signature_argument(signature, call->given, i)))
            fit = MIN(fit, call->given[i]->kind == TYPE_UNKNOWN ? FIT_BUT_FOR_NULLS : FIT_COERCED);
    return fit;
}

static const char *given_names(const Binding *call, const char *separator) {
    TextBuffer names = {.arena = call->arena};
    for (uint32_t i = 0; i < call->count; i++)
        buffer_printf(&names, "%s%s", i ? separator : "",
                      call->given[i]->kind == TYPE_FUNCTION ? "<function>" : call->given[i]->name);
    return buffer_string(&names);
}

static void *fail_unknown(const Binding *call, const char *name) {
    static const char *const special_forms[] = {"coalesce", "nullif", "if",      "try",
                                                "try_cast", "cast",   "grouping"};
    if (function_is_unsupported(name))
        return fail_null(call->err, ERR_NOT_SUPPORTED, "Function '%s' is not supported", name);
    NameList names = {0};
    FOR_EACH (line, functions_list(call->arena))
        LIST_PUSH(call->arena, &names, line.name);
    for (size_t i = 0; i < COUNT_OF(special_forms); i++)
        LIST_PUSH(call->arena, &names, special_forms[i]);
    fail_with(call->err, ERR_FUNCTION_NOT_FOUND, "Function '%s' not registered", name);
    error_suggest(call->err, name_nearest(text_of(name), names));
    return NULL;
}

static void *fail_search(const Search *search) {
    const Binding *call = &search->binding;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (strcmp(search->name, operators[i].name) == 0)
            return fail_null(call->err, ERR_TYPE_MISMATCH, "Cannot apply operator: %s%s",
                             call->count == 1 ? operators[i].symbol : "",
                             given_names(call, string_format(call->arena, " %s ", operators[i].symbol)));
    if (search->signature_count == 0)
        return fail_unknown(call, search->name);
    TextBuffer expected = {.arena = call->arena};
    for (uint32_t i = 0; i < search->signature_count; i++) {
        const char *parameters = signature_parameters_text(call->arena, search->signatures[i]);
        buffer_printf(&expected, "%s%s(%s)", i ? ", " : "", search->name, parameters);
    }
    return fail_null(call->err, ERR_FUNCTION_NOT_FOUND,
                     "Unexpected parameters (%s) for function %s. Expected: %s", given_names(call, ", "),
                     search->name, expected.data);
}

static uint32_t result_depth(const Binding *call, const Overload *overload) {
    const Type *result = signature_result(call->arena, &overload->signature);
    return result ? result->depth : 0;
}

// Among the most specific overloads, Trino prefers those that coerce nothing, or only nulls. If a null still
// leaves several, any will do when they agree on the result, since that is null too. An empty array can be as
// open as a null: ARRAY[1] || ARRAY[] may mean an element or an array on the left.
static const Overload *search_choose(const Search *search) {
    const Binding *call = &search->binding;
    const Overload *best = NULL;
    Fit best_fit = FIT_COERCED;
    bool disagree = false, differ_in_depth = false, has_null = false;
    for (uint32_t i = 0; i < search->fitting_count; i++) {
        const Overload *overload = &search->fitting[i];
        if (is_outdone(search, &overload->signature))
            continue;
        Fit fit = fit_of(call, &overload->signature);
        if (!best || fit > best_fit) {
            best = overload;
            best_fit = fit;
            disagree = differ_in_depth = false;
        } else if (fit == best_fit) {
            disagree |= overload->signature.result.kind != best->signature.result.kind;
            differ_in_depth |= result_depth(call, overload) != result_depth(call, best);
        }
    }
    for (uint32_t i = 0; i < call->count; i++)
        has_null |= call->given[i]->kind == TYPE_UNKNOWN;
    if ((disagree && has_null) || differ_in_depth)
        return fail_null(call->err, ERR_AMBIGUOUS_FUNCTION_CALL,
                         "Several forms of %s take (%s): cast NULL to a type",
                         search->name + (search->name[0] == '$'), given_names(call, ", "));
    return best ? best : fail_search(search);
}

// Gives the chosen row, and fills in the binding's types.
static const void *search_finish(Search *search) {
    const Overload *chosen = search_choose(search);
    TRY(chosen);
    Binding *binding = &search->binding;
    binding->arguments = ARENA_RAW(binding->arena, const Type *, binding->count);
    for (uint32_t i = 0; i < binding->count; i++)
        binding->arguments[i] = signature_argument(&chosen->signature, binding->given, i);
    binding->result = signature_result(binding->arena, &chosen->signature);
    return chosen->row;
}

static const Type *const *given_types(const Binding *binding) {
    return arena_copy(binding->arena, binding->given, binding->count * sizeof(const Type *));
}

static const Function *function_of(Binding *binding, const char *name, ScalarLoop *loop, uint32_t flags,
                                   BindFn *bind) {
    binding->loop = loop;
    binding->flags = flags;
    TRY(!bind || bind(binding));
    assert(binding->result && binding->loop);
    Function function = {name,           binding->result, binding->arguments,  binding->count,
                         binding->flags, binding->loop,   given_types(binding)};
    return arena_copy(binding->arena, &function, sizeof function);
}

static void search_scalars(Search *search, const char *name) {
    FOR_EACH_ROW(row, scalars, signature) {
        if (signature_is_named(row->signature, name) && search_row(search, row, row->signature))
            return;
    }
}

const Function *function_resolve(Arena *arena, const char *name, const Type *const *types, uint32_t count,
                                 Error *err) {
    Search search;
    search_start(&search, (Binding){arena, err, types, count}, name);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(name, aliases[i].alias) == 0)
            name = aliases[i].name;
    search_scalars(&search, name);
    const ScalarDef *row = search_finish(&search);
    TRY(row);
    return function_of(&search.binding, text_to_string(arena, text_of(name)), row->loop, row->flags,
                       row->bind);
}

static bool all_null_loop(Call *call, const Vector *const *args UNUSED, Vector *out) {
    for (uint32_t row = 0; row < out->count; row++)
        vector_set_null(call->arena, out, row);
    return true;
}

const Function *function_resolve_cast(Arena *arena, const Type *from, const Type *to, Error *err) {
    Binding binding = {arena, err, &from, 1, arena_copy(arena, &from, sizeof(const Type *)), to};
    if (type_only_widens(from, to))
        return function_of(&binding, "$cast", share_values_loop, OWN_VALUES, NULL);
    if (from->kind == TYPE_UNKNOWN)
        return function_of(&binding, "$cast", all_null_loop, 0, NULL);
    FOR_EACH_ROW(row, casts, from) {
        if (row->from >> from->kind & row->to >> to->kind & 1)
            return function_of(&binding, "$cast", row->loop, row->flags, row->bind);
    }
    return fail_null(err, ERR_TYPE_MISMATCH, "Cannot cast %s to %s", from->name, to->name);
}

static const AggregateDef *aggregate_named(const char *name) {
    FOR_EACH_ROW(row, aggregates, signature) {
        if (signature_is_named(row->signature, name))
            return row;
    }
    return NULL;
}

bool aggregate_exists(const char *name) { return aggregate_named(name); }

bool function_needs_window(const char *name) {
    const AggregateDef *row = aggregate_named(name);
    return row && row->window;
}

static void search_aggregates(Search *search) {
    FOR_EACH_ROW(row, aggregates, signature) {
        if (signature_is_named(row->signature, search->name) && search_row(search, row, row->signature))
            return;
    }
}

const Aggregate *aggregate_resolve(Arena *arena, const char *name, const Type *const *types, uint32_t count,
                                   Error *err) {
    if (strchr(name, ':'))
        return ordered_resolve(arena, name, types, count, err);
    Search search;
    search_start(&search, (Binding){arena, err, types, count}, name);
    search_aggregates(&search);
    const AggregateDef *row = search_finish(&search);
    TRY(row);
    Aggregate *aggregate = ARENA_NEW(arena, Aggregate);
    *aggregate = (Aggregate){text_to_string(arena, text_of(name)),
                             search.binding.result,
                             search.binding.arguments,
                             count,
                             .ops = row->ops,
                             .window = row->window,
                             .given_types = given_types(&search.binding)};
    TRY(!row->bind || row->bind(&search.binding, aggregate));
    assert(aggregate->result && (aggregate->ops || aggregate->window));
    return aggregate;
}

// `line` has what the signature does not tell.
static void list_signature(Arena *arena, FunctionListings *list, const char *signature,
                           FunctionListing line) {
    line.name = text_to_string(arena, (Text){signature, strcspn(signature, "(")});
    line.result = signature_result_text(signature);
    line.arguments = signature_parameters_text(arena, signature);
    if (line.name[0] != '$')
        LIST_PUSH(arena, list, line);
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (signature_is_named(signature, aliases[i].name)) {
            line.name = aliases[i].alias;
            LIST_PUSH(arena, list, line);
        }
    }
}

// Looks back from the line, and then around from the end.
static const char *nearest_about(FunctionListings list, uint32_t at) {
    const FunctionListing *line = &list.items[at];
    for (uint32_t distance = 0; distance < list.count; distance++) {
        const FunctionListing *other = &list.items[(at + list.count - distance) % list.count];
        if (other->about && strcmp(other->name, line->name) == 0 && strcmp(other->kind, line->kind) == 0)
            return other->about;
    }
    return "";
}

#define LIST_ROWS(table, kind_name, deterministic)                                                          \
    FOR_EACH_ROW(row, table, signature) {                                                                   \
        list_signature(arena, &list, row->signature,                                                        \
                       (FunctionListing){.kind = (kind_name), family->subject, row->about, deterministic}); \
    }

FunctionListings functions_list(Arena *arena) {
    FunctionListings list = {0};
    LIST_ROWS(scalars, "scalar", !(row->flags & VOLATILE))
    LIST_ROWS(aggregates, row->window ? "window" : "aggregate", true)
    for (uint32_t i = 0; i < list.count; i++)
        list.items[i].about = nearest_about(list, i);
    return list;
}
