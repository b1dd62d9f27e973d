// query/listings/system.c: the catalog `system`, and its schema `runtime`: queries, tasks, nodes and
// transactions.
#include "base/cpu.h"
#include "base/redact.h"
#include "query/catalogs/mount.h"
#include "query/internal.h"
#include "query/listings/listing.h"
#include "type/datetime.h"
#include "type/nested.h"

typedef struct SystemConnector {
    Connector connector;
    Engine *engine;
    Catalogs *catalogs; // one statement's
} SystemConnector;

static const Type type_instant = {
    .kind = TYPE_TIMESTAMP_TZ, .layout = LAYOUT_I128, .precision = 3, .name = "timestamp(3) with time zone"};

static const TypeField name_field = {.type = &type_varchar};
static const Type type_names = {.kind = TYPE_ARRAY,
                                .layout = LAYOUT_STR,
                                .name = "array(varchar)",
                                .depth = 1,
                                .fields = {&name_field, 1, 1}};

static const ColumnDef queries_columns[] = {
    VARCHAR_COLUMN("query_id"),
    VARCHAR_COLUMN("state"),
    VARCHAR_COLUMN("user"),
    VARCHAR_COLUMN("source"),
    VARCHAR_COLUMN("query"),
    {.name = "resource_group_id", .type = &type_names},
    BIGINT_COLUMN("queued_time_ms"),
    BIGINT_COLUMN("analysis_time_ms"),
    BIGINT_COLUMN("planning_time_ms"),
    {.name = "created", .type = &type_instant},
    {.name = "started", .type = &type_instant},
    {.name = "last_heartbeat", .type = &type_instant},
    {.name = "end", .type = &type_instant},
    VARCHAR_COLUMN("error_type"),
    VARCHAR_COLUMN("error_code"),
};

static void add_instant(RowSet *rows, int64_t epoch_us) {
    if (epoch_us)
        row_set_add_integer(rows, timestamp_tz_pack((int128)(epoch_us / 1000) * PICOS_PER_MILLI, ZONE_UTC));
    else
        row_set_add_string(rows, NULL);
}

// Null if there are none.
static bool add_names(RowSet *rows, NameList names, Error *err) {
    Value *elements = ARENA_ARRAY(rows->arena, Value, names.count), array = {0};
    FOR_EACH (name, names)
        elements[name_at].text = text_of(name);
    array.is_null = !names.count;
    TRY(pack_array(rows->arena, &type_names, elements, names.count, &array.text, err));
    LIST_PUSH(rows->arena, &rows->cells, array);
    return true;
}

typedef struct QueryListing {
    RowSet *rows;
    Error *err;
    bool failed;
} QueryListing;

static void add_query(void *context, const QueryStatus *status) {
    QueryListing *listing = context;
    RowSet *rows = listing->rows;
    const QueryStats *stats = &status->stats;
    row_set_add_string(rows, status->id);
    row_set_add_string(rows, query_state_name(status->state));
    row_set_add_string(rows, status->client->user);
    row_set_add_string(rows, status->client->source);
    row_set_add_text(rows, redact(rows->arena, status->sql, REDACT_URLS));
    listing->failed |= !add_names(rows, status->resource_group_parts, listing->err);
    row_set_add_integer(rows, stats->queued_ns / 1000000);
    row_set_add_integer(rows, stats->analysis_ns / 1000000);
    row_set_add_integer(rows, stats->planning_ns / 1000000);
    add_instant(rows, stats->created_us);
    add_instant(rows, status->state == QUERY_QUEUED ? 0 : stats->created_us + stats->queued_ns / 1000);
    add_instant(rows, stats->heartbeat_us);
    add_instant(rows, stats->ended_us);
    row_set_add_string(rows, status->error ? error_type(status->error->code) : NULL);
    row_set_add_string(rows, status->error ? error_name(status->error->code) : NULL);
}

static bool fill_queries(VirtualScan *scan, Error *err) {
    QueryListing listing = {.rows = &scan->rows, .err = err};
    const SystemConnector *system = scan->context;
    engine_visit_queries(system->engine, system->catalogs->access, NULL, add_query, &listing);
    return !listing.failed;
}

static const ColumnDef tasks_columns[] = {
    VARCHAR_COLUMN("node_id"),
    VARCHAR_COLUMN("task_id"),
    VARCHAR_COLUMN("stage_id"),
    VARCHAR_COLUMN("query_id"),
    VARCHAR_COLUMN("state"),
    BIGINT_COLUMN("splits"),
    BIGINT_COLUMN("queued_splits"),
    BIGINT_COLUMN("running_splits"),
    BIGINT_COLUMN("completed_splits"),
    BIGINT_COLUMN("split_cpu_time_ms"),
    BIGINT_COLUMN("raw_input_bytes"),
    BIGINT_COLUMN("raw_input_rows"),
    BIGINT_COLUMN("processed_input_bytes"),
    BIGINT_COLUMN("processed_input_rows"),
    BIGINT_COLUMN("output_bytes"),
    BIGINT_COLUMN("output_rows"),
    BIGINT_COLUMN("physical_input_bytes"),
};

static void add_task_counts(RowSet *rows, const TaskProgress *progress, TaskState state) {
    SplitCounts splits = progress_splits(progress, state);
    uint64_t input_bytes = progress_input_bytes(progress), input_rows = progress_input_rows(progress);
    const uint64_t counts[] = {splits.total,
                               splits.queued,
                               splits.running,
                               splits.completed,
                               progress->cpu_ns / 1000000,
                               input_bytes,
                               input_rows,
                               input_bytes,
                               input_rows,
                               progress->sent_bytes,
                               progress->sent_rows,
                               progress->physical_bytes};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        row_set_add_integer(rows, counts[i]);
}

static void add_tasks(void *context, const QueryStatus *status) {
    RowSet *rows = context;
    FOR_EACH (stage, status->stages) {
        const char *stage_id = string_format(rows->arena, "%s.%u", status->id, stage.id);
        FOR_EACH (task, stage.tasks) {
            row_set_add_string(rows, task.node_id);
            row_set_add_string(rows, task.id);
            row_set_add_string(rows, stage_id);
            row_set_add_string(rows, status->id);
            row_set_add_string(rows, task_state_name(task.state));
            add_task_counts(rows, &task.progress, task.state);
        }
    }
}

static bool fill_tasks(VirtualScan *scan, UNUSED Error *err) {
    const SystemConnector *system = scan->context;
    engine_visit_queries(system->engine, system->catalogs->access, NULL, add_tasks, &scan->rows);
    return true;
}

static const ColumnDef nodes_columns[] = {
    VARCHAR_COLUMN("node_id"),      VARCHAR_COLUMN("http_uri"),
    VARCHAR_COLUMN("node_version"), {.name = "coordinator", .type = &type_boolean},
    VARCHAR_COLUMN("state"),
};

static bool fill_nodes(VirtualScan *scan, UNUSED Error *err) {
    const Engine *engine = ((SystemConnector *)scan->context)->engine;
    const Cluster *cluster = engine->options.cluster;
    NodeInfo embedded = {
        .id = engine->node_id, .version = STRETTO_VERSION, .is_coordinator = true, .state = NODE_ACTIVE};
    NodeInfos nodes = cluster ? nodes_list(cluster->nodes, scan->rows.arena) : (NodeInfos){&embedded, 1, 1};
    FOR_EACH (node, nodes) {
        row_set_add_string(&scan->rows, node.id);
        row_set_add_string(&scan->rows, node.uri);
        row_set_add_string(&scan->rows, node.version);
        row_set_add_integer(&scan->rows, node.is_coordinator);
        row_set_add_string(&scan->rows, node_state_name(node.state));
    }
    return true;
}

static const ColumnDef transactions_columns[] = {
    VARCHAR_COLUMN("transaction_id"),
    VARCHAR_COLUMN("isolation_level"),
    BOOLEAN_COLUMN("read_only"),
    BOOLEAN_COLUMN("auto_commit_context"),
    {.name = "create_time", .type = &type_instant},
    BIGINT_COLUMN("idle_time_secs"),
    VARCHAR_COLUMN("written_catalog"),
};

static bool fill_transactions(VirtualScan *scan, UNUSED Error *err) {
    const SystemConnector *system = scan->context;
    Engine *engine = system->engine;
    RowSet *rows = &scan->rows;
    pthread_mutex_lock(&engine->lock);
    transactions_expire(&engine->transactions);
    for (const Transaction *each = TAILQ_FIRST(&engine->transactions.list); each;
         each = TAILQ_NEXT(each, link)) {
        if (!access_allows_on_query(system->catalogs->access, ACTION_VIEW_QUERY,
                                    &(ClientSession){.user = each->owner}))
            continue;
        row_set_add_string(rows, each->id);
        row_set_add_string(rows, each->modes.isolation);
        row_set_add_integer(rows, each->modes.is_read_only);
        row_set_add_integer(rows, false);
        add_instant(rows, each->created_us);
        row_set_add_integer(rows,
                            each->query_count ? 0 : (clock_monotonic_ns() - each->used_ns) / 1000000000);
        row_set_add_nulls(rows, 1);
    }
    pthread_mutex_unlock(&engine->lock);
    return true;
}

static const VirtualTableDef runtime_tables[] = {
    {"runtime", "queries", COLUMNS(queries_columns), fill_queries, false},
    {"runtime", "tasks", COLUMNS(tasks_columns), fill_tasks, false},
    {"runtime", "nodes", COLUMNS(nodes_columns), fill_nodes, false},
    {"runtime", "transactions", COLUMNS(transactions_columns), fill_transactions, false},
    {0},
};

static const VirtualTableDef *tables_of(const char *schema) {
    return strcmp(schema, "jdbc") == 0       ? system_jdbc_tables
           : strcmp(schema, "metadata") == 0 ? system_metadata_tables
                                             : runtime_tables;
}

static bool list_schemas(UNUSED Connector *connector, Arena *arena, NameList *out, UNUSED Error *err) {
    LIST_PUSH(arena, out, "jdbc");
    LIST_PUSH(arena, out, "metadata");
    LIST_PUSH(arena, out, "runtime");
    return true;
}

static bool list_tables(UNUSED Connector *connector, const char *schema, Arena *arena, NameList *out,
                        UNUSED Error *err) {
    virtual_list_tables(tables_of(schema), schema, arena, out);
    return true;
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    const VirtualTableDef *tables = tables_of(schema);
    void *context = tables == runtime_tables ? (void *)connector : ((SystemConnector *)connector)->catalogs;
    return virtual_find_table(tables, context, schema, name, arena, out, err);
}

static void destroy(UNUSED Connector *connector) {} // it lives in an arena

static Connector *system_connector_create(Engine *engine, Catalogs *catalogs, Arena *arena) {
    static const ConnectorOps ops = {.name = "system",
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table,
                                     .destroy = destroy};
    SystemConnector *system = ARENA_NEW(arena, SystemConnector);
    *system = (SystemConnector){{&ops}, engine, catalogs};
    return &system->connector;
}

const Catalogs *catalogs_for(Engine *engine, const ClientSession *client, Arena *arena) {
    Catalogs *catalogs = registry_catalogs(engine->registry, arena);
    NameList read_only = {0};
    FOR_EACH (catalog, catalogs->list)
        if (catalog.mount->is_read_only)
            LIST_PUSH(arena, &read_only, catalog.name);
    catalogs->access =
        policy_access(&engine->config.policy, read_only, client->user, client->principal, arena);
    for (uint32_t i = 0; i < catalogs->list.count; i++)
        catalogs->list.items[i].access = catalogs->access;
    catalogs_find(catalogs, "system")->connector = system_connector_create(engine, catalogs, arena);
    return catalogs;
}
