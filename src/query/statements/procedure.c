// query/statements/procedure.c: CALL, and the one procedure that there is: system.runtime.kill_query.
#include "analyze/analyze.h"
#include "base/cancel.h"
#include "query/internal.h"
#include "query/statements/steps.h"

enum { QUERY_ID, MESSAGE, PARAMETER_COUNT };
static const char *const parameters[PARAMETER_COUNT] = {"query_id", "message"};

static bool bind_arguments(Statement *statement, const Ast *call, const Ast *given[PARAMETER_COUNT]) {
    Error *err = &statement->error;
    AstList arguments = ast_children_from(call, 1);
    FOR_EACH (argument, arguments) {
        const Ast *name = ast_child(argument, 0);
        if (!name != !ast_child(arguments.items[0], 0))
            return fail_at(err, call->position, ERR_INVALID_ARGUMENTS,
                           "Named and positional arguments cannot be mixed");
        uint32_t place = name ? 0 : argument_at;
        while (name && place < PARAMETER_COUNT && strcmp(name->name, parameters[place]) != 0)
            place++;
        if (place >= PARAMETER_COUNT)
            return name ? fail_at(err, name->position, ERR_INVALID_ARGUMENTS, "Unknown argument name: %s",
                                  name->name)
                        : fail_at(err, call->position, ERR_INVALID_ARGUMENTS,
                                  "Too many arguments for procedure");
        if (given[place])
            return fail_at(err, argument->position, ERR_INVALID_ARGUMENTS, "Duplicate procedure argument: %s",
                           parameters[place]);
        given[place] = ast_child(argument, 1);
    }
    return given[QUERY_ID] || fail_at(err, call->position, ERR_INVALID_ARGUMENTS,
                                      "Required procedure argument '%s' is missing", parameters[QUERY_ID]);
}

// `*out` stays as it is for a null, or an argument that was left out.
static bool evaluate_text(Statement *statement, const Ast *given, const char **out) {
    if (!given)
        return true;
    const Type *type;
    Value value;
    const atomic_bool *before = cancel_watch(statement->is_interrupted);
    bool ok = evaluate_constant(&statement->planner, given, &type, &value);
    cancel_watch(before);
    TRY(ok);
    if (!type_coerces_to(type, &type_varchar))
        return fail_at(&statement->error, given->position, ERR_TYPE_MISMATCH,
                       "Cannot cast type %s to varchar", type->name);
    if (!value.is_null)
        *out = text_to_string(statement->arena, value.text);
    return true;
}

static bool kill_query(Statement *statement, const char *id, const char *message) {
    Error *err = &statement->error;
    if (!id)
        return fail_with(err, ERR_INVALID_PROCEDURE_ARGUMENT, "query_id cannot be null");
    if (!*id || id[strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return fail_with(err, ERR_INVALID_PROCEDURE_ARGUMENT, "Invalid id %s", id);
    Error reason;
    fail_with(&reason, ERR_ADMINISTRATIVELY_KILLED, "Query killed. %s%s",
              *message ? "Message: " : "No message provided.", message);
    switch (engine_cancel_query(statement->engine, statement->catalogs->access, id, &reason)) {
    case CANCEL_DONE: return true;
    case CANCEL_TOO_LATE: return fail_with(err, ERR_NOT_SUPPORTED, "Target query is not running: %s", id);
    case CANCEL_NOT_FOUND: return fail_with(err, ERR_NOT_FOUND, "Target query not found: %s", id);
    case CANCEL_DENIED: return access_deny("kill query", access_word(id), err);
    }
    UNREACHABLE();
}

bool call_procedure(Statement *statement, const Ast *call) {
    TableName name;
    TRY(analyze_table_name(&statement->planner, ast_child(call, 0), &name));
    TRY(require_catalog(statement, name.catalog));
    if (strcmp(name.catalog, "system") != 0 || strcmp(name.schema, "runtime") != 0 ||
        strcmp(name.table, "kill_query") != 0)
        return fail_with(&statement->error, ERR_PROCEDURE_NOT_FOUND, "Procedure not registered: %s.%s",
                         name.schema, name.table);
    const Ast *given[PARAMETER_COUNT] = {0};
    const char *id = NULL, *message = "";
    TRY(bind_arguments(statement, call, given));
    TRY(evaluate_text(statement, given[QUERY_ID], &id) && evaluate_text(statement, given[MESSAGE], &message));
    PeerQueries *peers = statement->engine->options.peers;
    bool is_elsewhere = false;
    TRY(!id || !peers ||
        peers->kill(peers, statement->client, id, message, &is_elsewhere, &statement->error));
    return is_elsewhere || kill_query(statement, id, message);
}
