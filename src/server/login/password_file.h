// server/login/password_file.h: Trino's file of users and hashed passwords.
#pragma once
#include "query/etc/config_file.h"

typedef struct PasswordFile PasswordFile;

// No error shows a hash.
MUST_USE PasswordFile *password_file_read(const ConfigFile *file);
// The user's hash, or NULL.
const char *password_file_find(const PasswordFile *passwords, const char *user);
// Some user's hash, or NULL if there is none.
const char *password_file_sample(const PasswordFile *passwords);
// Slow by design. `hash` is one that a file gave.
bool password_matches(const char *password, const char *hash);
