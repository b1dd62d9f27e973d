// server/query_record.c: a flat object with plain numbers, so that SQL reads the log as a table.
#include "server/query_record.h"

#include "base/redact.h"
#include "base/utf8.h"
#include "protocol/json.h"
#include "protocol/stats.h"

#include <inttypes.h>

enum { MOST_SQL_CHARACTERS = 100000, MOST_NAME_CHARACTERS = 1000, MOST_LISTED = 100 };

// What a client wrote is redacted before it is cut, since half a URL may not pass for one.
static bool append_clients_text(TextBuffer *out, Text text, int64_t most_characters) {
    Text whole = redact(out->arena, text, REDACT_URLS), kept = utf8_prefix(whole, most_characters);
    json_append_text(out, kept);
    return kept.size == whole.size;
}

static void add_name(TextBuffer *out, const char *key, const char *name) {
    buffer_printf(out, ",\"%s\":", key);
    if (name)
        append_clients_text(out, text_of(name), MOST_NAME_CHARACTERS);
    else
        buffer_puts(out, "null");
}

static void add_names(TextBuffer *out, const char *key, NameList names) {
    buffer_printf(out, ",\"%s\":[", key);
    for (uint32_t i = 0; i < MIN(names.count, MOST_LISTED); i++) {
        buffer_puts(out, i ? "," : "");
        append_clients_text(out, text_of(names.items[i]), MOST_NAME_CHARACTERS);
    }
    buffer_puts(out, "]");
}

static void add_count(TextBuffer *out, const char *key, uint64_t count) {
    buffer_printf(out, ",\"%s\":%" PRIu64, key, count);
}

static void add_seconds(TextBuffer *out, const char *key, int64_t duration_ns) {
    buffer_printf(out, ",\"%s\":%.6f", key, (double)duration_ns / 1e9);
}

// FROM 'path' has only its path.
static const char *dotted(Arena *arena, TableName name) {
    return name.schema ? string_format(arena, "%s.%s.%s", name.catalog, name.schema, name.table) : name.table;
}

static void add_session(TextBuffer *out, const QueryStatus *status) {
    const ClientSession *client = status->client;
    add_name(out, "user", client->user);
    add_name(out, "principal", client->principal);
    add_name(out, "source", client->source);
    add_name(out, "catalog", client->catalog);
    add_name(out, "schema", client->schema);
    add_names(out, "client_tags", client->tags);
    add_name(out, "resource_group", status->resource_group);
}

static void add_statement(TextBuffer *out, const QueryStatus *status) {
    NameList inputs = {0};
    FOR_EACH (input, status->inputs)
        LIST_PUSH(out->arena, &inputs, dotted(out->arena, input));
    buffer_puts(out, ",\"query\":");
    bool is_whole = append_clients_text(out, status->sql, MOST_SQL_CHARACTERS);
    buffer_printf(out, ",\"query_is_cut\":%s", json_boolean(!is_whole));
    add_names(out, "inputs", inputs);
    add_name(out, "output", status->output ? dotted(out->arena, *status->output) : NULL);
    add_name(out, "update_type", status->update_type);
    add_count(out, "update_count", status->update_type && status->columns.count ? status->update_count : 0);
}

static void add_work(TextBuffer *out, const QueryStats *stats) {
    add_name(out, "created", instant_format(out->arena, stats->created_us));
    add_name(out, "ended", instant_format(out->arena, stats->ended_us));
    add_seconds(out, "elapsed_seconds", stats->elapsed_ns);
    add_seconds(out, "queued_seconds", stats->queued_ns);
    add_seconds(out, "planning_seconds", stats->analysis_ns + stats->planning_ns);
    add_seconds(out, "cpu_seconds", (int64_t)stats->cpu_ns);
    add_count(out, "input_rows", stats->processed_rows);
    add_count(out, "input_bytes", stats->physical_bytes);
    add_count(out, "spilled_bytes", stats->spilled_bytes);
    add_count(out, "peak_memory_bytes", stats->peak_memory_bytes);
    add_count(out, "retries", stats->retries);
}

Text query_record_format(Arena *arena, const QueryStatus *status) {
    TextBuffer out = {.arena = arena};
    const Error *error = status->error;
    Error shown = error ? redact_error(error, status->sql) : (Error){0};
    buffer_printf(&out, "{\"query_id\":\"%s\",\"state\":\"%s\"", status->id, query_state_name(status->state));
    add_session(&out, status);
    add_statement(&out, status);
    add_work(&out, &status->stats);
    add_name(&out, "error_type", error ? error_type(error->code) : NULL);
    add_name(&out, "error_name", error ? error_name(error->code) : NULL);
    add_name(&out, "error_message", error ? shown.message : NULL);
    buffer_puts(&out, "}\n");
    return buffer_text(&out);
}
