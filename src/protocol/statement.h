// protocol/statement.h: what a client and the engine tell each other about a statement, apart from its rows.
#pragma once
#include "spi/connector.h"
#include "spi/progress.h"

typedef struct Property {
    const char *name, *value;
} Property;
typedef LIST(Property) Properties;

// The parts of a session that a client has said it keeps.
typedef enum Capability { KEEPS_TRANSACTION = 1, KEEPS_PATH = 2, KEEPS_USER = 4 } Capability;

// The client holds all session state, and sends it with every statement. All but `user` may be NULL.
typedef struct ClientSession {
    const char *user, *source, *catalog, *schema, *path, *time_zone, *transaction;
    const char *original_user; // before SET SESSION AUTHORIZATION
    const char *principal;     // who logged in, after user mapping; NULL where there is no authentication
    Properties properties;     // a later one replaces an earlier one of its name
    Properties prepared;       // likewise; the statements, as protocol/prepared.h packs them
    size_t max_prepared_bytes; // that they may take in a header; zero for no limit
    NameList tags;             // for the selectors of resource groups
    uint32_t capabilities;
} ClientSession;

// What a statement asks the client to change. NULL leaves a part as it is.
typedef struct SessionChange {
    const char *catalog, *schema, *path, *role, *user, *transaction;
    bool resets_user, ends_transaction;
    Property property, prepared; // without a value, each is removed
} SessionChange;

// The last value of that name, or NULL.
const char *properties_get(Properties properties, const char *name);

// These copy the strings into `arena`.
ClientSession client_session_copy(Arena *arena, const ClientSession *session);
SessionChange session_change_copy(Arena *arena, const SessionChange *change);
// `session` must be a copy of its own: its lists change in place.
void client_session_apply(Arena *arena, ClientSession *session, const SessionChange *change);

typedef struct ResultColumn {
    const char *name;
    const Type *type;
} ResultColumn;
typedef LIST(ResultColumn) ResultColumns;

typedef enum QueryState {
    QUERY_QUEUED,
    QUERY_PLANNING,
    QUERY_RUNNING,
    QUERY_FINISHING,
    QUERY_FINISHED,
    QUERY_FAILED,
} QueryState;

const char *query_state_name(QueryState state);
static inline bool query_state_is_done(QueryState state) { return state >= QUERY_FINISHED; }

typedef struct QueryStats {
    int64_t created_us, heartbeat_us, ended_us; // since 1970; the last is zero until the query is done
    int64_t queued_ns, analysis_ns, planning_ns, running_ns, elapsed_ns;
    uint64_t cpu_ns, processed_rows, physical_bytes, spilled_bytes, memory_bytes, peak_memory_bytes;
    uint32_t total_splits, started_splits, completed_splits;
    uint32_t retries;  // after a node failed it; the other figures are of the last attempt
    double table_rows; // of all its scans, as planned; infinite if one is unknown
} QueryStats;

// The share of its input that it has read, from 0 to 1. It is too low where scans skip much.
double query_fraction(const QueryStats *stats);

// A query at one moment. What it points to lasts as long as the query, apart from `stages`.
typedef struct QueryStatus {
    const char *id;
    Text sql;
    const ClientSession *client;
    QueryState state;
    QueryStats stats;
    const Error *error;            // once it has failed
    ResultColumns columns;         // none until they are known, nor for a statement without a result
    const char *resource_group;    // its id, with dots between the parts; NULL until it has one
    NameList resource_group_parts; // which may hold dots themselves
    // By id; none before it runs. A copy in the caller's arena, or lent for a visit.
    StageInfos stages;
    // Once it is planned. The table of FROM 'path' has no schema.
    TableNames inputs;
    const TableName *output; // NULL unless it writes
    // For a statement that is not a query, once it has finished:
    const char *update_type;
    int64_t update_count; // if it has a column
    SessionChange change;
} QueryStatus;
