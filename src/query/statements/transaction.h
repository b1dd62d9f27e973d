// query/statements/transaction.h: the transactions that clients have open. No catalog can undo a write, so a
// transaction only reads, and all that it holds is its modes and whether a statement in it has failed.
#pragma once
#include "cluster/nodes.h"
#include "spi/access.h"

#include <sys/queue.h>

struct Engine;

typedef struct TransactionModes {
    const char *isolation; // static: "READ UNCOMMITTED"
    bool is_read_only;
    bool repeats_reads; // a table must look the same to all its statements
} TransactionModes;

typedef struct Transaction {
    TAILQ_ENTRY(Transaction) link;
    char id[37];
    TransactionModes modes;
    int64_t created_us, used_ns;
    uint32_t query_count; // that are under way; it expires only without any
    bool is_aborted;
    char owner[];
} Transaction;

// Under the engine's lock.
typedef struct Transactions {
    TAILQ_HEAD(, Transaction) list;
    uint32_t count;
} Transactions;

// The coordinator that began it. False if `id` is no transaction's.
MUST_USE bool node_tag_of_transaction(const char *id, NodeTag out);
// Whether any is open that has been used within `idle_ns`. Takes the engine's lock.
bool transactions_are_in_use(struct Engine *engine, int64_t idle_ns);

void transactions_expire(Transactions *transactions);
void transactions_destroy(Transactions *transactions);

// Admits a statement, which must leave when it ends. One that fails aborts the transaction. Unless `asker` is
// NULL, another user's transaction is unknown.
MUST_USE bool transaction_enter(Transactions *transactions, const char *id, const Access *asker,
                                TransactionModes *out, Error *err);
void transaction_leave(Transactions *transactions, const char *id, bool failed);
