// query/transaction.h: the transactions that clients have open. No catalog can undo a write, so a transaction
// only reads, and all that it holds is its modes and whether a statement in it has failed.
#pragma once
#include "base/text.h"

#include <sys/queue.h>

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
} Transaction;

// Under the engine's lock.
typedef struct Transactions {
    TAILQ_HEAD(, Transaction) list;
    uint32_t count;
} Transactions;

void transactions_expire(Transactions *transactions);
void transactions_destroy(Transactions *transactions);

// Admits a statement, which must leave when it ends. One that fails aborts the transaction.
MUST_USE bool transaction_enter(Transactions *transactions, const char *id, TransactionModes *out,
                                Error *err);
void transaction_leave(Transactions *transactions, const char *id, bool failed);
