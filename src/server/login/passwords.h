// server/login/passwords.h: checking passwords. It runs on the loop, and hashes on other threads.
#pragma once
#include "query/etc/server.h"
#include "server/login/refreshed.h"

typedef struct Passwords Passwords;

// LOGIN_PENDING: the request is suspended or refused already.
typedef enum LoginOutcome { LOGIN_REFUSED, LOGIN_ACCEPTED, LOGIN_PENDING } LoginOutcome;

MUST_USE Passwords *passwords_create(Site site, const PasswordSettings *settings, Error *err);
LoginOutcome passwords_check(Passwords *passwords, HttpRequest *request, const char *user,
                             const char *password);
