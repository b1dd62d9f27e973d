// analyze/guard.h: access rules, as a statement's tables are read. A session has a Guard only where there are
// rules; without one, each call here allows all and changes nothing.
#pragma once
#include "analyze/analyze.h"
#include "spi/access.h"

// With which the text at hand reads: the statement's, a view's, a row filter's or a mask's.
typedef struct Rights {
    const Access *access;
    bool are_lent; // through a view, to another user
} Rights;

// One statement's.
typedef struct Guard {
    const Access *viewer; // the session's user
    Rights rights;
    bool shows_plan; // set before the analysis, if the user will see estimates
    // How many of the tables that were read have rows that the viewer may not know of. Then nothing that is
    // counted or estimated below the statement's result may be shown.
    uint32_t concealed_count;
    const Ast *merge_target;        // the name of the table that needs no SELECT, until a column is read
    const struct RuleUse *rule_use; // the filters and masks that are being analysed
} Guard;

static inline const Access *session_viewer(const Session *session) {
    return session->guard ? session->guard->viewer : NULL;
}
static inline bool session_conceals_rows(const Session *session) {
    return session->guard && session->guard->concealed_count;
}

// Comes before the table is looked for, so that a refusal does not tell whether there is one.
MUST_USE bool guard_select(Planner *planner, TableName name);
// Fails if a column that is not hidden is denied.
MUST_USE bool guard_all_columns(Planner *planner, const Table *table);
// The table to scan: the same, or for a plan that is shown, perhaps one that has no statistics.
MUST_USE Table *guard_table(Planner *planner, Table *table);
