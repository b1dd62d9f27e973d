// protocol/results.c: pages, columns, errors and statistics as Trino, Presto and openLooKeng write them.
#include "protocol/results.h"

#include "base/redact.h"
#include "protocol/json.h"
#include "protocol/stats.h"
#include "protocol/type_signature.h"

#include <inttypes.h>

enum { LISTED_SQL_BYTES = 10000 };

static void append_columns(TextBuffer *out, ResultColumns columns, Dialect dialect) {
    buffer_puts(out, ",\"columns\":[");
    for (uint32_t i = 0; i < columns.count; i++) {
        json_append_field(out, i ? ",{\"name\":" : "{\"name\":", columns.items[i].name);
        buffer_puts(out, ",");
        type_signature_append(out, columns.items[i].type, dialect);
        buffer_puts(out, "}");
    }
    buffer_puts(out, "]");
}

// Presto calls every error of analysis SYNTAX_ERROR, and openLooKeng adds this name. NULL for other errors.
static const char *semantic_error_name(ErrorCode code) {
    static const char *const renamed[] = {
        [ERR_CATALOG_NOT_FOUND] = "MISSING_CATALOG",
        [ERR_SCHEMA_NOT_FOUND] = "MISSING_SCHEMA",
        [ERR_TABLE_NOT_FOUND] = "MISSING_TABLE",
        [ERR_COLUMN_NOT_FOUND] = "MISSING_ATTRIBUTE",
        [ERR_MISSING_CATALOG_NAME] = "CATALOG_NOT_SPECIFIED",
        [ERR_MISSING_SCHEMA_NAME] = "SCHEMA_NOT_SPECIFIED",
        [ERR_AMBIGUOUS_NAME] = "AMBIGUOUS_ATTRIBUTE",
        [ERR_EXPRESSION_NOT_AGGREGATE] = "MUST_BE_AGGREGATE_OR_GROUP_BY",
    };
    if (code < COUNT_OF(renamed) && renamed[code])
        return renamed[code];
    bool of_analysis =
        code == ERR_FUNCTION_NOT_FOUND || (code >= ERR_TYPE_NOT_FOUND && code <= ERR_INVALID_WINDOW_MEASURE);
    return of_analysis ? error_name(code) : NULL;
}

static void append_message(TextBuffer *out, const Error *error) {
    SourcePos at = error->position;
    json_append_field(out, "\"message\":",
                      at.line
                          ? string_format(out->arena, "line %u:%u: %s", at.line, at.column, error->message)
                          : error->message);
    if (at.line)
        buffer_printf(out, ",\"errorLocation\":{\"lineNumber\":%u,\"columnNumber\":%u}", at.line, at.column);
}

static void append_failure_info(TextBuffer *out, const Error *error, bool presto) {
    buffer_printf(out, ",\"failureInfo\":{\"type\":\"%s\",\"suppressed\":[],\"stack\":[],",
                  presto ? "com.facebook.presto.spi.PrestoException" : "io.trino.spi.TrinoException");
    append_message(out, error);
    buffer_puts(out, "}");
}

static void append_error(TextBuffer *out, const Error *error, Dialect dialect) {
    const char *semantic_name = dialect.presto ? semantic_error_name(error->code) : NULL;
    ErrorCode code = semantic_name ? ERR_SYNTAX_ERROR : error->code;
    buffer_puts(out, ",\"error\":{");
    append_message(out, error);
    buffer_printf(out, ",\"errorCode\":%d,\"errorName\":\"%s\",\"errorType\":\"%s\"", error_number(code),
                  error_name(code), error_type(code));
    json_append_field(out, ",\"semanticErrorName\":", semantic_name);
    append_failure_info(out, error, dialect.presto);
    buffer_puts(out, "}");
}

void results_format(Arena *arena, const ResultsPage *page, Text pieces[RESULTS_PIECES]) {
    const QueryStatus *status = page->status;
    ResultColumns columns = status->columns;
    Text rows = page->rows;
    ResultColumn acknowledgement = {"result", &type_boolean};
    if (page->dialect.presto && status->update_type && !columns.count) {
        columns = (ResultColumns){&acknowledgement, 1, 0};
        rows = text_of("[true]");
    }
    TextBuffer head = {.arena = arena}, tail = {.arena = arena};
    buffer_printf(&head, "{\"id\":\"%s\",\"infoUri\":\"%s/ui/query/%s\"", status->id, page->origin,
                  status->id);
    json_append_field(&head, ",\"nextUri\":", page->next_uri);
    if (columns.count || status->update_type)
        append_columns(&head, columns, page->dialect);
    if (rows.size) {
        buffer_puts(&head, ",\"data\":[");
        buffer_puts(&tail, "]");
    }
    stats_append_for_client(&tail, status);
    if (status->error)
        append_error(&tail, status->error, page->dialect);
    json_append_field(&tail, ",\"updateType\":", status->update_type);
    if (status->update_type && status->columns.count)
        buffer_printf(&tail, ",\"updateCount\":%" PRId64, status->update_count);
    buffer_puts(&tail, ",\"warnings\":[]}");
    pieces[0] = buffer_text(&head);
    pieces[1] = rows;
    pieces[2] = buffer_text(&tail);
}

static void append_names(TextBuffer *out, const char *field, NameList names) {
    buffer_printf(out, ",\"%s\":[", field);
    FOR_EACH (name, names)
        json_append_field(out, name_at ? "," : "", name);
    buffer_puts(out, "]");
}

static void append_table(TextBuffer *out, const char *prefix, TableName name) {
    buffer_printf(out, "%s{\"catalogName\":", prefix);
    json_append_string(out, name.catalog);
    buffer_puts(out, ",\"schema\":");
    json_append_string(out, name.schema);
    json_append_field(out, ",\"table\":", name.table);
    buffer_puts(out, "}");
}

void query_info_format(TextBuffer *out, const QueryStatus *status, const char *origin, bool whole) {
    buffer_printf(out, "{\"queryId\":\"%s\",\"state\":\"%s\",\"scheduled\":%s,\"self\":\"%s/v1/query/%s\"",
                  status->id, query_state_name(status->state), json_boolean(status->state >= QUERY_RUNNING),
                  origin, status->id);
    json_append_field(out, ",\"session\":{\"user\":", status->client->user);
    json_append_field(out, ",\"source\":", status->client->source);
    json_append_field(out, ",\"catalog\":", status->client->catalog);
    json_append_field(out, ",\"schema\":", status->client->schema);
    append_names(out, "clientTags", status->client->tags);
    buffer_puts(out, "},\"query\":");
    Text sql = redact(out->arena, status->sql, REDACT_URLS);
    json_append_text(out, (Text){sql.data, MIN(sql.size, whole ? SIZE_MAX : LISTED_SQL_BYTES)});
    json_append_field(out, ",\"updateType\":", status->update_type);
    if (status->resource_group)
        append_names(out, "resourceGroupId", status->resource_group_parts);
    stats_append_for_info(out, status, whole);
    if (status->error) {
        ErrorCode code = status->error->code;
        buffer_printf(out,
                      ",\"errorType\":\"%s\",\"errorCode\":{\"code\":%d,\"name\":\"%s\",\"type\":\"%s\"}",
                      error_type(code), error_number(code), error_name(code), error_type(code));
    }
    if (whole) {
        if (status->error) {
            Error shown = redact_error(status->error, status->sql);
            append_failure_info(out, &shown, false);
        }
        if (status->output)
            append_table(out, ",\"output\":", *status->output);
        buffer_puts(out, ",\"inputs\":[");
        FOR_EACH (input, status->inputs)
            append_table(out, input_at ? "," : "", input);
        buffer_puts(out, "],\"fieldNames\":[");
        for (uint32_t i = 0; i < status->columns.count; i++)
            json_append_field(out, i ? "," : "", status->columns.items[i].name);
        buffer_puts(out, "],\"warnings\":[]");
    }
    buffer_puts(out, "}");
}
