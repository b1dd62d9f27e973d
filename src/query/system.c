// query/system.c: the catalog `system`, which shows the engine's queries, nodes and catalogs.
#include "query/internal.h"
#include "type/datetime.h"

typedef struct SystemConnector {
    Connector connector;
    Engine *engine;
} SystemConnector;

static const Type type_instant = {
    .kind = TYPE_TIMESTAMP_TZ, .layout = LAYOUT_I128, .precision = 3, .name = "timestamp(3) with time zone"};

static const ColumnDef queries_columns[] = {
    VARCHAR_COLUMN("query_id"),
    VARCHAR_COLUMN("state"),
    VARCHAR_COLUMN("user"),
    VARCHAR_COLUMN("source"),
    VARCHAR_COLUMN("query"),
    {.name = "queued_time_ms", .type = &type_bigint},
    {.name = "analysis_time_ms", .type = &type_bigint},
    {.name = "planning_time_ms", .type = &type_bigint},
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

static void add_query(void *context, const QueryStatus *status) {
    RowSet *rows = context;
    const QueryStats *stats = &status->stats;
    row_set_add_string(rows, status->id);
    row_set_add_string(rows, query_state_name(status->state));
    row_set_add_string(rows, status->client->user);
    row_set_add_string(rows, status->client->source);
    row_set_add_text(rows, status->sql);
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

static bool fill_queries(VirtualScan *scan, UNUSED Error *err) {
    engine_visit_queries(scan->context, NULL, add_query, &scan->rows);
    return true;
}

static const ColumnDef nodes_columns[] = {
    VARCHAR_COLUMN("node_id"),      VARCHAR_COLUMN("http_uri"),
    VARCHAR_COLUMN("node_version"), {.name = "coordinator", .type = &type_boolean},
    VARCHAR_COLUMN("state"),
};

static bool fill_nodes(VirtualScan *scan, UNUSED Error *err) {
    const Engine *engine = scan->context;
    row_set_add_string(&scan->rows, engine->node_id);
    row_set_add_string(&scan->rows, engine->options.uri);
    row_set_add_string(&scan->rows, STRETTO_VERSION);
    row_set_add_integer(&scan->rows, true);
    row_set_add_string(&scan->rows, "active");
    return true;
}

static const ColumnDef catalogs_columns[] = {VARCHAR_COLUMN("catalog_name"), VARCHAR_COLUMN("connector_id"),
                                             VARCHAR_COLUMN("connector_name")};

static bool fill_catalogs(VirtualScan *scan, UNUSED Error *err) {
    const Engine *engine = scan->context;
    FOR_EACH (catalog, engine->catalogs.list) {
        row_set_add_string(&scan->rows, catalog.name);
        row_set_add_string(&scan->rows, catalog.name);
        row_set_add_string(&scan->rows, catalog.connector->ops->name);
    }
    return true;
}

static const VirtualTableDef tables[] = {
    {"runtime", "queries", queries_columns, COUNT_OF(queries_columns), fill_queries, false},
    {"runtime", "nodes", nodes_columns, COUNT_OF(nodes_columns), fill_nodes, false},
    {"metadata", "catalogs", catalogs_columns, COUNT_OF(catalogs_columns), fill_catalogs, false},
    {0},
};

static bool list_schemas(UNUSED Connector *connector, Arena *arena, NameList *out, UNUSED Error *err) {
    LIST_PUSH(arena, out, "metadata");
    LIST_PUSH(arena, out, "runtime");
    return true;
}

static bool list_tables(UNUSED Connector *connector, const char *schema, Arena *arena, NameList *out,
                        UNUSED Error *err) {
    virtual_list_tables(tables, schema, arena, out);
    return true;
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       Error *err) {
    return virtual_find_table(tables, ((SystemConnector *)connector)->engine, schema, name, arena, out, err);
}

static void destroy(UNUSED Connector *connector) {} // it lives in the engine's arena

Connector *system_connector_create(Engine *engine) {
    static const ConnectorOps ops = {.name = "system",
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table,
                                     .destroy = destroy};
    SystemConnector *system = ARENA_NEW(engine->arena, SystemConnector);
    *system = (SystemConnector){{&ops}, engine};
    return &system->connector;
}
