// server/login/gate.c: choosing the kind of log-in, and naming the user.
#include "server/login/gate.h"

#include "server/cursors.h"
#include "server/login/origin.h"
#include "server/login/tokens.h"
#include "server/login/user_mapping.h"

#include <fnmatch.h>

static const char basic_challenge[] = "Basic realm=\"Stretto\"";

struct Gate {
    const ServerSettings *settings;
    Passwords *passwords; // or NULL
    Tokens *tokens;       // or NULL
    const UserMapping *password_mapping, *token_mapping;
    NameList challenges;
};

Gate *gate_create(Site site, const ServerSettings *settings, Error *err) {
    Gate *gate = ARENA_NEW(site.arena, Gate);
    gate->settings = settings;
    if (settings->passwords.files.count) {
        TRY(gate->passwords = passwords_create(site, &settings->passwords, err));
        TRY(gate->password_mapping = user_mapping_read(site.arena, settings->passwords.mapping, err));
    }
    if (gate->passwords || !settings->tokens.keys)
        LIST_PUSH(site.arena, &gate->challenges, basic_challenge);
    if (settings->tokens.keys) {
        TRY(gate->tokens = tokens_create(site, &settings->tokens, err));
        TRY(gate->token_mapping = user_mapping_read(site.arena, settings->tokens.mapping, err));
        LIST_PUSH(site.arena, &gate->challenges, "Bearer realm=\"Stretto\", token_type=\"JWT\"");
    }
    return gate;
}

// A page that asks for the password itself gets a scheme for which the browser opens no dialog.
static void challenge(const Gate *gate, HttpRequest *request, const char *reason) {
    bool is_from_page = http_header(request->headers, "X-Requested-With");
    NameList challenges = {0};
    FOR_EACH (line, gate->challenges)
        LIST_PUSH(request->arena, &challenges,
                  is_from_page && line == basic_challenge ? "Password realm=\"Stretto\"" : line);
    http_refuse(request, 401, reason, challenges);
}

// Clients repeat the name that they log in with as the session's user, who is then the mapped one too.
static void let_in(const Gate *gate, HttpRequest *request, const UserMapping *mapping, const char *name) {
    const char *fault;
    if (!(request->principal = user_mapping_apply(mapping, request->arena, name, &fault))) {
        challenge(gate, request, fault);
        return;
    }
    for (uint32_t i = 0; i < request->headers.count; i++) {
        HttpHeader *header = &request->headers.items[i];
        if (fnmatch("X-*-User", header->name, FNM_CASEFOLD) == 0 &&
            strcmp(http_text(request->arena, header->value), name) == 0)
            header->value = request->principal;
    }
}

static void check_password(const Gate *gate, HttpRequest *request, const char *user, const char *password) {
    LoginOutcome outcome = passwords_check(gate->passwords, request, user, password);
    if (outcome == LOGIN_ACCEPTED)
        let_in(gate, request, gate->password_mapping, user);
    else if (outcome == LOGIN_REFUSED)
        challenge(gate, request, "Access Denied: Invalid credentials");
}

// A query may outlast the token that began it, and clients do not renew one halfway. A nextUri has a secret
// of its own.
static void check_token(const Gate *gate, HttpRequest *request, const char *token) {
    TokenVerdict verdict;
    bool is_next_uri = strncmp(request->path, CURSOR_PATH, strlen(CURSOR_PATH)) == 0;
    LoginOutcome outcome = tokens_check(gate->tokens, request, token, is_next_uri, &verdict);
    if (outcome == LOGIN_ACCEPTED)
        let_in(gate, request, gate->token_mapping, verdict.subject);
    else if (outcome == LOGIN_REFUSED)
        challenge(gate, request, verdict.fault);
}

// Basic with no password only names the user. A client that sends more must not think that it was checked.
static void refuse_credentials(const Gate *gate, HttpRequest *request) {
    const char *user, *password = "";
    if (!http_basic_credentials(request, &user, &password) && http_header(request->headers, "Authorization"))
        challenge(gate, request, "This server has no authentication, so it cannot check a token");
    else if (*password)
        challenge(gate, request, "This server has no authentication, so it cannot check a password");
}

void gate_admit(Gate *gate, HttpRequest *request) {
    const char *user, *password, *token = http_credentials(request, "Bearer");
    bool authenticates = settings_authenticate(gate->settings);
    if (!origin_establish(request, gate->settings, authenticates))
        return;
    if (!authenticates)
        refuse_credentials(gate, request);
    else if (!origin_is_secure(
                 request->origin)) // with no challenge, which would ask for the password in clear
        http_refuse(request, 403, "Authentication over HTTP is not enabled: use https://", (NameList){0});
    else if (gate->passwords && http_basic_credentials(request, &user, &password))
        check_password(gate, request, user, password);
    else if (gate->tokens && token)
        check_token(gate, request, token);
    else
        challenge(gate, request,
                  !gate->tokens     ? "Unauthorized: log in with a password"
                  : gate->passwords ? "Unauthorized: log in with a password or a token"
                                    : "Unauthorized: log in with a token");
}
