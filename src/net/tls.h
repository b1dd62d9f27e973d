// net/tls.h: the certificates that a server presents, and those that a node trusts.
// Nodes that share a secret need no certificate handed out: each derives the same key from the secret, and
// accepts a peer only if it holds that key.
#pragma once
#include "base/text.h"

// A node asks for this server name, and so gets the certificate of the secret rather than the clients'.
#define TLS_NODE_NAME "node.stretto.invalid"
// TLS 1.2 and 1.3, with forward secrecy.
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-SHA1"

// The contents of a PEM or PKCS #12 file.
typedef struct KeyStore {
    Text bytes;
    const char *password; // may be NULL
} KeyStore;

// Counted, but not atomically: one thread uses it at a time.
typedef struct TlsIdentity TlsIdentity;

// Either `store` or `secret` may be NULL.
MUST_USE TlsIdentity *tls_identity_create(const KeyStore *store, const char *secret, Error *err);
// Gives the identity to a server's gnutls_session_t before its handshake, and counts one more holder.
void tls_identity_present(TlsIdentity *identity, void *session);
void tls_identity_release(void *identity); // takes NULL

// How a node knows another. One of the two is set, in libcurl's form.
typedef struct TlsTrust {
    const char *pinned_key;
    const char *authorities; // the path of a PEM file
} TlsTrust;

// What these give lasts as long as `arena`.
MUST_USE bool tls_trust_secret(Arena *arena, const char *secret, TlsTrust *out, Error *err);
MUST_USE bool tls_trust_store(Arena *arena, const KeyStore *store, TlsTrust *out, Error *err);
