// connector/lake/ledger.h: one small JSON document that several processes change atomically, on a disk or on
// S3. Each version is a file named by its number, and a writer makes the next by an exclusive create. Old
// versions are removed, so a writer that slept through that can create a number for the second time. Such a
// file is never the latest, and every version lists the ids of those before it: so a writer looks for its id
// in the latest.
#pragma once
#include "connector/iceberg/catalog.h"

typedef struct Ledger Ledger;

Ledger *ledger_new(const Storage *storage, const char *folder, Arena *arena);
// The latest version, which must not be changed; an empty object if there is none. From any thread.
MUST_USE const json_t *ledger_read(Ledger *ledger, Arena *arena, Error *err);

// Changes a copy of the latest version, or says why not. COMMIT_DONE asks for it to be written.
typedef CommitOutcome LedgerEdit(json_t *document, const void *context, Error *err);
// Calls `edit` again whenever another writer came first.
CommitOutcome ledger_update(Ledger *ledger, LedgerEdit *edit, const void *context, Error *err);
