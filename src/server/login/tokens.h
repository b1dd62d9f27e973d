// server/login/tokens.h: checking JSON Web Tokens (RFC 7519), on the loop.
#pragma once
#include "server/login/passwords.h"

typedef struct Tokens Tokens;

typedef struct TokenVerdict {
    const char *subject; // once it is accepted
    const char *fault;   // once it is refused; it quotes nothing of the token
} TokenVerdict;

MUST_USE Tokens *tokens_create(Site site, const TokenSettings *settings, Error *err);
LoginOutcome tokens_check(Tokens *tokens, HttpRequest *request, const char *token, bool may_have_expired,
                          TokenVerdict *out);
