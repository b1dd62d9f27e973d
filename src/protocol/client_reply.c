// protocol/client_reply.c: what a page of results says about its statement.
#include "protocol/client.h"

#include "type/number_text.h"

// A member of an object that is wanted: a string, a number, or an object with wanted members.
typedef struct Member {
    const char *key;
    const char **string;
    uint64_t *number;
    double *real;
    const struct Member *members; // up to one without a key
} Member;

static bool is_key(JsonToken key, const char *name) { return text_equal(key.text, text_of(name)); }

// What is absent or of another kind stays as it is. So does a string that is the same, since most replies
// repeat the one before.
static void take_value(JsonScanner *in, const Member *wanted, Arena *arena) {
    JsonToken token = json_scan_token(in), key;
    int64_t number;
    double real;
    if (token.kind == JSON_KIND_OBJECT && wanted->members) {
        while (json_scan_member(in, &key)) {
            const Member *member = wanted->members;
            while (member->key && !is_key(key, member->key))
                member++;
            take_value(in, member, arena);
        }
    } else if (json_is_container(token)) {
        json_skip_children(in, token.kind);
    } else if (token.kind == JSON_KIND_STRING && wanted->string &&
               !(*wanted->string && is_key(token, *wanted->string))) {
        char *text = arena_alloc(arena, token.text.size + 1);
        text[json_token_unescape(token, text)] = '\0';
        *wanted->string = text;
    } else if (token.kind == JSON_KIND_INTEGER && wanted->number && parse_integer(token.text, 10, &number)) {
        *wanted->number = (uint64_t)MAX(number, 0);
    } else if (wanted->real && parse_float(token.text, LAYOUT_F64, &real)) {
        *wanted->real = real;
    }
}

static void take_object(JsonScanner *in, const Member *members, Arena *arena) {
    take_value(in, &(Member){.members = members}, arena);
}

static void take_columns(ClientStatement *statement, JsonScanner *in) {
    for (JsonToken array = json_scan_token(in); array.kind == JSON_KIND_ARRAY && json_scan_element(in);) {
        ClientColumn column = {"", ""};
        take_object(in, (Member[]){{"name", .string = &column.name}, {"type", .string = &column.type}, {0}},
                    statement->arena);
        LIST_PUSH(statement->arena, &statement->columns, column);
    }
}

static void take_stats(ClientStatement *statement, JsonScanner *in) {
    ClientStats *stats = &statement->stats;
    const Member members[] = {{"state", .string = &stats->state},
                              {"progressPercentage", .real = &stats->percentage},
                              {"processedRows", .number = &stats->processed_rows},
                              {"processedBytes", .number = &stats->processed_bytes},
                              {"cpuTimeMillis", .number = &stats->cpu_ms},
                              {"peakMemoryBytes", .number = &stats->peak_memory_bytes},
                              {"spilledBytes", .number = &stats->spilled_bytes},
                              {0}};
    take_object(in, members, statement->arena);
}

// Each reply lists all so far.
static void take_warnings(ClientStatement *statement, JsonScanner *in) {
    JsonToken array = json_scan_token(in);
    for (uint32_t i = 0; array.kind == JSON_KIND_ARRAY && json_scan_element(in); i++) {
        if (i == statement->warnings.count)
            LIST_PUSH(statement->arena, &statement->warnings, "");
        take_object(in, (Member[]){{"message", .string = &statement->warnings.items[i]}, {0}},
                    statement->arena);
    }
}

// Gives the whole message, or NULL if there is no error.
static const char *take_error(ClientStatement *statement, JsonScanner *in) {
    const char *message = NULL, *name = NULL;
    uint64_t line = 0, column = 0;
    const Member place[] = {{"lineNumber", .number = &line}, {"columnNumber", .number = &column}, {0}};
    const Member members[] = {{"message", .string = &message},
                              {"errorName", .string = &name},
                              {"errorLocation", .members = place},
                              {0}};
    take_object(in, members, statement->arena);
    TRY(message = message ? message : name);
    SourcePos at = {(uint32_t)line, (uint32_t)column};
    Scanner rest = scanner_of(text_of(message));
    scan_word(&rest, string_format(statement->arena, "line %u:%u: ", at.line, at.column));
    statement->failure = (ClientFailure){name ? name : error_name(ERR_REMOTE_TASK_FAILED), rest.at, at};
    return message;
}

static bool fail_status(const ClientStatement *statement, const WebReply *reply, Error *err) {
    enum { SHOWN_BYTES = 200 };
    const char *text = reply->body.data[0] == '<' ? "" : reply->body.data; // a page of HTML says little
    return fail_with(err, ERR_REMOTE_TASK_ERROR, "%s answered %u%s%.*s", statement->target->url,
                     reply->status, *text ? ": " : "", (int)MIN(strcspn(text, "\r\n"), SHOWN_BYTES), text);
}

bool client_take_reply(ClientStatement *statement, const WebReply *reply, Error *err) {
    const char *message = NULL;
    JsonScanner in = json_scanner_of(reply->body);
    JsonToken key;
    if (reply->status != 200 || !reply->body.size)
        return fail_status(statement, reply, err);
    statement->received_bytes += reply->body.size;
    statement->next_uri = NULL;
    bool has_id = false;
    for (JsonToken object = json_scan_token(&in);
         object.kind == JSON_KIND_OBJECT && json_scan_member(&in, &key);) {
        if (is_key(key, "id")) {
            has_id = true;
            take_value(&in, &(Member){.string = &statement->id}, statement->arena);
        } else if (is_key(key, "nextUri")) {
            take_value(&in, &(Member){.string = &statement->next_uri}, statement->reply_arena);
        } else if (is_key(key, "updateType")) {
            take_value(&in, &(Member){.string = &statement->update_type}, statement->arena);
        } else if (is_key(key, "updateCount")) {
            statement->has_update_count |= json_scan_peek(&in) != 'n';
            take_value(&in, &(Member){.number = &statement->update_count}, statement->arena);
        } else if (is_key(key, "columns") && !statement->columns.count) {
            take_columns(statement, &in);
        } else if (is_key(key, "stats")) {
            take_stats(statement, &in);
        } else if (is_key(key, "warnings")) {
            take_warnings(statement, &in);
        } else if (is_key(key, "error")) {
            message = take_error(statement, &in);
        } else if (is_key(key, "data")) {
            statement->rows = in;
            statement->has_rows = json_scan_token(&statement->rows).kind == JSON_KIND_ARRAY;
            if (json_skip_value(&in).kind == JSON_KIND_OBJECT)
                json_scan_fail(&in, JSON_MALFORMED);
        } else {
            json_skip_value(&in);
        }
    }
    if (!json_scan_end(&in) || !has_id)
        return fail_with(err, ERR_REMOTE_TASK_ERROR, "%s does not speak the statement protocol",
                         statement->target->url);
    if (statement->state)
        client_take_changes(statement->state, reply->headers, statement->reply_arena);
    return !message || fail_with(err, ERR_REMOTE_TASK_FAILED, "%s", message);
}
