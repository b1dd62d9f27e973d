// query/statements/transaction.c: START TRANSACTION, COMMIT and ROLLBACK, and the list of open transactions.
#include "base/cpu.h"
#include "base/random.h"
#include "query/internal.h"
#include "query/statements/steps.h"

#include <stdio.h>
#include <stdlib.h>

// An id is a UUID that ends with its coordinator's tag, two digits for each character.
enum {
    MAX_TRANSACTIONS = 10000,
    ID_BYTES = 36,
    TAG_BYTES = sizeof(NodeTag) - 1,
    TAG_AT = ID_BYTES - 2 * TAG_BYTES
};
static const int64_t idle_limit_ns = 300 * 1000000000ll;

bool node_tag_of_transaction(const char *id, NodeTag out) {
    TRY(strlen(id) == ID_BYTES);
    for (size_t i = 0; i < TAG_BYTES; i++)
        TRY(out[i] = (char)strtol((char[]){id[TAG_AT + 2 * i], id[TAG_AT + 2 * i + 1], 0}, NULL, 16));
    out[TAG_BYTES] = '\0';
    return true;
}

static bool is_idle(const Transaction *transaction, int64_t for_ns) {
    return !transaction->query_count && clock_monotonic_ns() - transaction->used_ns > for_ns;
}

static bool has_expired(const Transaction *transaction) { return is_idle(transaction, idle_limit_ns); }

bool transactions_are_in_use(Engine *engine, int64_t idle_ns) {
    pthread_mutex_lock(&engine->lock);
    const Transaction *transaction = TAILQ_FIRST(&engine->transactions.list);
    while (transaction && is_idle(transaction, MIN(idle_ns, idle_limit_ns)))
        transaction = TAILQ_NEXT(transaction, link);
    pthread_mutex_unlock(&engine->lock);
    return transaction;
}

static void remove_transaction(Transactions *transactions, Transaction *transaction) {
    TAILQ_REMOVE(&transactions->list, transaction, link);
    transactions->count--;
    free(transaction);
}

static void remove_where(Transactions *transactions, bool (*test)(const Transaction *transaction)) {
    for (Transaction *transaction = TAILQ_FIRST(&transactions->list), *next; transaction;
         transaction = next) {
        next = TAILQ_NEXT(transaction, link);
        if (!test || test(transaction))
            remove_transaction(transactions, transaction);
    }
}

void transactions_expire(Transactions *transactions) { remove_where(transactions, has_expired); }
void transactions_destroy(Transactions *transactions) { remove_where(transactions, NULL); }

static Transaction *find_transaction(Transactions *transactions, const char *id, const Access *asker) {
    Transaction *transaction = TAILQ_FIRST(&transactions->list);
    while (transaction && strcasecmp(transaction->id, id) != 0)
        transaction = TAILQ_NEXT(transaction, link);
    return transaction && !has_expired(transaction) &&
                   (!asker || strcmp(asker->user, transaction->owner) == 0)
               ? transaction
               : NULL;
}

static bool fail_unknown(const char *id, Error *err) {
    return fail_with(
        err, ERR_UNKNOWN_TRANSACTION,
        "Unknown transaction ID: %s. Possibly expired? Commands ignored until end of transaction block", id);
}

bool transaction_enter(Transactions *transactions, const char *id, const Access *asker, TransactionModes *out,
                       Error *err) {
    Transaction *transaction = find_transaction(transactions, id, asker);
    if (!transaction)
        return fail_unknown(id, err);
    if (transaction->is_aborted)
        return fail_with(err, ERR_TRANSACTION_ALREADY_ABORTED,
                         "Current transaction is aborted, commands ignored until end of transaction block");
    transaction->query_count++;
    *out = transaction->modes;
    return true;
}

void transaction_leave(Transactions *transactions, const char *id, bool failed) {
    Transaction *transaction = find_transaction(transactions, id, NULL);
    if (!transaction)
        return;
    transaction->query_count--;
    transaction->used_ns = clock_monotonic_ns();
    transaction->is_aborted |= failed;
}

static TransactionModes modes_of(const Ast *start) {
    static const char *const levels[] = {"READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ",
                                         "SERIALIZABLE"};
    size_t level = start->name ? COUNT_OF(levels) - 1 : 0;
    while (level && strcasecmp(levels[level], start->name) != 0)
        level--;
    return (TransactionModes){levels[level], start->value, level >= 2};
}

static const char *add_transaction(Engine *engine, TransactionModes modes, const char *owner, Arena *arena,
                                   Error *err) {
    Transactions *transactions = &engine->transactions;
    transactions_expire(transactions);
    Transaction *transaction =
        transactions->count < MAX_TRANSACTIONS ? malloc(sizeof *transaction + strlen(owner) + 1) : NULL;
    if (!transaction)
        return fail_null(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Too many transactions are open");
    *transaction =
        (Transaction){.modes = modes, .created_us = clock_epoch_us(), .used_ns = clock_monotonic_ns()};
    memcpy(transaction->owner, owner, strlen(owner) + 1);
    char *id = transaction->id;
    random_hex(id, sizeof transaction->id);
    id[8] = id[13] = id[18] = id[23] = '-';
    for (size_t i = 0; i < TAG_BYTES; i++)
        snprintf(id + TAG_AT + 2 * i, 3, "%02x", (unsigned char)engine->node_id[i]);
    TAILQ_INSERT_HEAD(&transactions->list, transaction, link);
    transactions->count++;
    return text_to_string(arena, text_of(id));
}

bool start_transaction(Statement *statement, const Ast *start) {
    Engine *engine = statement->engine;
    if (!(statement->client->capabilities & KEEPS_TRANSACTION))
        return fail_with(&statement->error, ERR_INCOMPATIBLE_CLIENT, "Client does not support transactions");
    if (statement->client->transaction)
        return fail_with(&statement->error, ERR_NOT_SUPPORTED, "Nested transactions not supported");
    pthread_mutex_lock(&engine->lock);
    statement->change.transaction = add_transaction(engine, modes_of(start), statement->client->user,
                                                    statement->arena, &statement->error);
    pthread_mutex_unlock(&engine->lock);
    return statement->change.transaction != NULL;
}

// ROLLBACK always succeeds, so that a client can get out of a transaction that the server has forgotten.
static bool close_transaction(Transactions *transactions, const char *id, const Access *asker, bool commits,
                              Error *err) {
    Transaction *transaction = find_transaction(transactions, id, asker);
    if (!transaction)
        return !commits || fail_unknown(id, err);
    if (commits && transaction->is_aborted)
        return fail_with(err, ERR_TRANSACTION_ALREADY_ABORTED,
                         "Current transaction has already been aborted");
    remove_transaction(transactions, transaction);
    return true;
}

bool end_transaction(Statement *statement, const Ast *end) {
    Engine *engine = statement->engine;
    const char *id = statement->client->transaction;
    if (!id)
        return fail_with(&statement->error, ERR_NOT_IN_TRANSACTION, "No transaction in progress");
    pthread_mutex_lock(&engine->lock);
    statement->change.ends_transaction = close_transaction(
        &engine->transactions, id, statement->catalogs->access, end->kind == AST_COMMIT, &statement->error);
    pthread_mutex_unlock(&engine->lock);
    return statement->change.ends_transaction;
}
