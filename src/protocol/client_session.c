// protocol/client_session.c: the client's side of protocol/headers.h.
#include "protocol/client.h"

#include "protocol/headers.h"

typedef struct HeaderLines {
    Arena *arena;
    const char *family;
    NameList lines;
} HeaderLines;

static void add(HeaderLines *out, const char *suffix, const char *value) {
    if (value && *value)
        LIST_PUSH(out->arena, &out->lines,
                  string_format(out->arena, "X-%s-%s: %s", out->family, suffix, value));
}

static void add_pairs(HeaderLines *out, const char *suffix, Properties pairs) {
    FOR_EACH (pair, pairs)
        if (properties_get(pairs, pair.name) == pair.value)
            add(out, suffix, headers_pair(out->arena, pair));
}

NameList client_session_headers(const ClientStatement *statement, bool submits) {
    const ClientTarget *target = statement->target;
    ClientState plain = {.session = {.user = target->user, .source = "stretto", .time_zone = "UTC"}};
    const ClientState *state = statement->state ? statement->state : &plain;
    const ClientSession *session = &state->session;
    HeaderLines out = {statement->reply_arena, target->is_presto ? "Presto" : "Trino", {0}};
    add(&out, "User", session->user);
    add(&out, "Original-User", session->original_user);
    if (!submits)
        return out.lines;
    add(&out, "Source", session->source);
    add(&out, "Catalog", session->catalog);
    add(&out, "Schema", session->schema);
    add(&out, "Path", session->path);
    add(&out, "Time-Zone", session->time_zone);
    add(&out, "Client-Capabilities",
        statement->state ? "PATH,PARAMETRIC_DATETIME,SESSION_AUTHORIZATION" : "PARAMETRIC_DATETIME");
    add(&out, "Transaction-Id",
        session->transaction ? session->transaction
        : statement->state   ? "NONE"
                             : NULL);
    TextBuffer tags = {.arena = out.arena};
    FOR_EACH (tag, session->tags)
        buffer_printf(&tags, "%s%s", tag_at ? "," : "", tag);
    add(&out, "Client-Tags", tags.data);
    add_pairs(&out, "Session", session->properties);
    add_pairs(&out, "Prepared-Statement", session->prepared);
    add_pairs(&out, "Role", state->roles);
    FOR_EACH (header, target->headers)
        add(&out, header.name, header.value);
    return out.lines;
}

// A name alone has no value.
static Property decode_pair(Arena *arena, const char *text) {
    size_t size = strcspn(text, "=");
    return (Property){url_decode(arena, (Text){text, size}, true).data,
                      text[size] ? url_decode(arena, text_of(text + size + 1), true).data : NULL};
}

static void take_change(ClientState *state, Text name, const char *value, Arena *scratch) {
    SessionChange change = {
        .catalog = text_is_word(name, "Set-Catalog") ? value : NULL,
        .schema = text_is_word(name, "Set-Schema") ? value : NULL,
        .path = text_is_word(name, "Set-Path") ? value : NULL,
        .user = text_is_word(name, "Set-Authorization-User") ? value : NULL,
        .transaction = text_is_word(name, "Started-Transaction-Id") ? value : NULL,
        .resets_user = text_is_word(name, "Reset-Authorization-User"),
        .ends_transaction = text_is_word(name, "Clear-Transaction-Id"),
    };
    if (text_is_word(name, "Set-Session") || text_is_word(name, "Clear-Session"))
        change.property = decode_pair(scratch, value);
    if (text_is_word(name, "Added-Prepare") || text_is_word(name, "Deallocated-Prepare"))
        change.prepared = decode_pair(scratch, value);
    if (text_is_word(name, "Set-Role"))
        LIST_PUSH(state->arena, &state->roles, decode_pair(state->arena, value));
    if (change.user || change.resets_user)
        state->roles.count = 0; // they were another user's
    client_session_apply(state->arena, &state->session, &change);
}

void client_take_changes(ClientState *state, NameList headers, Arena *scratch) {
    FOR_EACH (line, headers) {
        Scanner in = scanner_of(text_of(line));
        const char *colon = strchr(line, ':');
        if (colon && (scan_word(&in, "X-Trino-") || scan_word(&in, "X-Presto-")))
            take_change(state, (Text){in.at, (size_t)(colon - in.at)}, colon + 1 + strspn(colon + 1, " \t"),
                        scratch);
    }
}
