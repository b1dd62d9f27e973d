// server/login/gate.h: which clients' requests get in, and as whom. It runs on the loop, before any of a
// request's body is kept.
#pragma once
#include "query/etc/server.h"
#include "server/login/refreshed.h"

typedef struct Gate Gate;

static inline bool settings_authenticate(const ServerSettings *settings) {
    return settings->passwords.files.count || settings->tokens.keys;
}

// `settings` are borrowed.
MUST_USE Gate *gate_create(Site site, const ServerSettings *settings, Error *err);
// As HttpService.admit. It sets the request's origin and principal.
void gate_admit(Gate *gate, HttpRequest *request);
