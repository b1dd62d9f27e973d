// net/tls.c: key stores, trust stores and the secret's certificate, with GnuTLS.
#include "net/tls.h"

#include "base/base64.h"

#include <errno.h>
#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/pkcs12.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SEED_BYTES = 32, DERIVATION_ROUNDS = 10000 }; // anyone may see the public key, and guess at the secret

static const char unreadable_store[] = "it is not PEM, nor PKCS #12 with this password";

struct TlsIdentity {
    Arena *arena;
    gnutls_certificate_credentials_t credentials;
    uint32_t holder_count;
};

static bool check(int status, const char *what, Error *err) {
    return status >= 0 || fail_with(err, ERR_CONFIGURATION_INVALID, "%s: %s", what, gnutls_strerror(status));
}

static gnutls_datum_t datum_of(Text text) { return (gnutls_datum_t){(void *)text.data, (unsigned)text.size}; }

static void free_datum(void *data) { gnutls_free(data); }
static void free_key(void *key) { gnutls_x509_privkey_deinit(key); }
static void free_public_key(void *key) { gnutls_pubkey_deinit(key); }
static void free_certificate(void *certificate) { gnutls_x509_crt_deinit(certificate); }
static void free_credentials(void *credentials) { gnutls_certificate_free_credentials(credentials); }
static void free_store(void *store) { gnutls_pkcs12_deinit(store); }
static void free_bag(void *bag) { gnutls_pkcs12_bag_deinit(bag); }

// An Ed25519 key is any 32 bytes.
static int derive_key(Arena *arena, const char *secret, gnutls_x509_privkey_t *out) {
    static const char pkcs8[] = "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    char der[sizeof pkcs8 - 1 + SEED_BYTES];
    memcpy(der, pkcs8, sizeof pkcs8 - 1);
    gnutls_datum_t password = datum_of(text_of(secret)), salt = datum_of(text_of(TLS_NODE_NAME)),
                   encoded = datum_of((Text){der, sizeof der});
    int status = gnutls_pbkdf2(GNUTLS_MAC_SHA256, &password, &salt, DERIVATION_ROUNDS, der + sizeof pkcs8 - 1,
                               SEED_BYTES);
    if (status < 0 || (status = gnutls_x509_privkey_init(out)) < 0)
        return status;
    arena_defer(arena, free_key, *out);
    return gnutls_x509_privkey_import_pkcs8(*out, &encoded, GNUTLS_X509_FMT_DER, NULL, GNUTLS_PKCS_PLAIN);
}

// It never expires: peers look only at its key.
static bool make_certificate(Arena *arena, const char *secret, gnutls_x509_privkey_t *key,
                             gnutls_x509_crt_t *out, Error *err) {
    static const char what[] = "Cannot make a certificate from the secret";
    const unsigned name_size = sizeof TLS_NODE_NAME - 1;
    TRY(check(derive_key(arena, secret, key), what, err) && check(gnutls_x509_crt_init(out), what, err));
    gnutls_x509_crt_t made = *out;
    arena_defer(arena, free_certificate, made);
    return check(gnutls_x509_crt_set_version(made, 3), what, err) &&
           check(gnutls_x509_crt_set_serial(made, "\1", 1), what, err) &&
           check(gnutls_x509_crt_set_activation_time(made, 0), what, err) &&
           check(gnutls_x509_crt_set_expiration_time(made, (time_t)-1), what, err) &&
           check(gnutls_x509_crt_set_dn(made, "CN=" TLS_NODE_NAME, NULL), what, err) &&
           check(gnutls_x509_crt_set_subject_alt_name(made, GNUTLS_SAN_DNSNAME, TLS_NODE_NAME, name_size,
                                                      GNUTLS_FSAN_SET),
                 what, err) &&
           check(gnutls_x509_crt_set_key(made, *key), what, err) &&
           check(gnutls_x509_crt_sign2(made, made, *key, GNUTLS_DIG_SHA512, 0), what, err);
}

static bool holds(const KeyStore *store, const char *text) {
    return memmem(store->bytes.data, store->bytes.size, text, strlen(text));
}

static bool is_pem(const KeyStore *store) { return holds(store, "-----BEGIN "); }

static bool refuse_jks(const KeyStore *store, Error *err) {
    return store->bytes.size < 4 || memcmp(store->bytes.data, "\xFE\xED\xFE\xED", 4) != 0 ||
           fail_with(err, ERR_CONFIGURATION_INVALID,
                     "it is a JKS file: convert it with keytool -importkeystore -deststoretype PKCS12");
}

static bool add_store(TlsIdentity *identity, const KeyStore *store, Error *err) {
    gnutls_datum_t bytes = datum_of(store->bytes);
    TRY(refuse_jks(store, err));
    if (!is_pem(store))
        return check(gnutls_certificate_set_x509_simple_pkcs12_mem(identity->credentials, &bytes,
                                                                   GNUTLS_X509_FMT_DER,
                                                                   store->password ? store->password : ""),
                     unreadable_store, err);
    if (!holds(store, "PRIVATE KEY-----") || !holds(store, "CERTIFICATE-----"))
        return fail_with(err, ERR_CONFIGURATION_INVALID,
                         "it must hold both a private key and its certificate");
    return check(gnutls_certificate_set_x509_key_mem2(identity->credentials, &bytes, &bytes,
                                                      GNUTLS_X509_FMT_PEM, store->password, 0),
                 "its key and certificate cannot be used", err);
}

static bool add_secret(TlsIdentity *identity, const char *secret, Error *err) {
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
    return make_certificate(identity->arena, secret, &key, &certificate, err) &&
           check(gnutls_certificate_set_x509_key(identity->credentials, &certificate, 1, key),
                 "Cannot use the secret's certificate", err);
}

// The library presents the certificate that has the name asked for, or else the first.
static bool fill_identity(TlsIdentity *identity, const KeyStore *store, const char *secret, Error *err) {
    TRY(check(gnutls_certificate_allocate_credentials(&identity->credentials), "Cannot start TLS", err));
    arena_defer(identity->arena, free_credentials, identity->credentials);
    return (!store || add_store(identity, store, err)) && (!secret || add_secret(identity, secret, err));
}

TlsIdentity *tls_identity_create(const KeyStore *store, const char *secret, Error *err) {
    Arena *arena = arena_create(NULL);
    TlsIdentity *identity = ARENA_NEW(arena, TlsIdentity);
    *identity = (TlsIdentity){.arena = arena, .holder_count = 1};
    if (fill_identity(identity, store, secret, err))
        return identity;
    arena_destroy(arena);
    return NULL;
}

// If it fails, so does the handshake.
void tls_identity_present(TlsIdentity *identity, void *session) {
    identity->holder_count++;
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, identity->credentials);
}

void tls_identity_release(void *object) {
    TlsIdentity *identity = object;
    if (identity && --identity->holder_count == 0)
        arena_destroy(identity->arena);
}

bool tls_trust_secret(Arena *arena, const char *secret, TlsTrust *out, Error *err) {
    static const char what[] = "Cannot make a key from the secret";
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
    gnutls_pubkey_t public_key;
    gnutls_datum_t der;
    char digest[32], encoded[64];
    TRY(make_certificate(arena, secret, &key, &certificate, err) &&
        check(gnutls_pubkey_init(&public_key), what, err));
    arena_defer(arena, free_public_key, public_key);
    TRY(check(gnutls_pubkey_import_x509(public_key, certificate, 0), what, err) &&
        check(gnutls_pubkey_export2(public_key, GNUTLS_X509_FMT_DER, &der), what, err));
    arena_defer(arena, free_datum, der.data);
    TRY(check(gnutls_hash_fast(GNUTLS_DIG_SHA256, der.data, der.size, digest), what, err));
    *base64_encode(encoded, (Text){digest, sizeof digest}, BASE64_STANDARD) = '\0';
    *out = (TlsTrust){.pinned_key = string_format(arena, "sha256//%s", encoded)};
    return true;
}

static bool append_certificates(gnutls_pkcs12_bag_t bag, const char *password, TextBuffer *pem, Error *err) {
    if (gnutls_pkcs12_bag_get_type(bag, 0) == GNUTLS_BAG_ENCRYPTED)
        TRY(check(gnutls_pkcs12_bag_decrypt(bag, password), unreadable_store, err));
    for (int i = 0; i < gnutls_pkcs12_bag_get_count(bag); i++) {
        gnutls_datum_t der, encoded;
        if (gnutls_pkcs12_bag_get_type(bag, (unsigned)i) != GNUTLS_BAG_CERTIFICATE)
            continue;
        TRY(check(gnutls_pkcs12_bag_get_data(bag, (unsigned)i, &der), unreadable_store, err) &&
            check(gnutls_pem_base64_encode2("CERTIFICATE", &der, &encoded), unreadable_store, err));
        buffer_append(pem, (Text){(const char *)encoded.data, encoded.size});
        gnutls_free(encoded.data);
    }
    return true;
}

static bool certificates_of_pkcs12(const KeyStore *store, TextBuffer *pem, Error *err) {
    gnutls_datum_t bytes = datum_of(store->bytes);
    gnutls_pkcs12_t bags;
    TRY(refuse_jks(store, err) && check(gnutls_pkcs12_init(&bags), unreadable_store, err));
    arena_defer(pem->arena, free_store, bags);
    TRY(check(gnutls_pkcs12_import(bags, &bytes, GNUTLS_X509_FMT_DER, 0), unreadable_store, err));
    for (int i = 0;; i++) {
        gnutls_pkcs12_bag_t bag;
        TRY(check(gnutls_pkcs12_bag_init(&bag), unreadable_store, err));
        arena_defer(pem->arena, free_bag, bag);
        int status = gnutls_pkcs12_get_bag(bags, i, bag);
        if (status == GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE)
            return true;
        TRY(check(status, unreadable_store, err) &&
            append_certificates(bag, store->password ? store->password : "", pem, err));
    }
}

static void close_file(void *fd) { close(*(int *)fd); }

// With GnuTLS, libcurl reads authorities only from a PEM file. It gets one that lives in memory.
bool tls_trust_store(Arena *arena, const KeyStore *store, TlsTrust *out, Error *err) {
    TextBuffer pem = {.arena = arena};
    if (is_pem(store))
        buffer_append(&pem, store->bytes);
    else
        TRY(certificates_of_pkcs12(store, &pem, err));
    if (!strstr(buffer_string(&pem), "-----BEGIN CERTIFICATE-----"))
        return fail_with(err, ERR_CONFIGURATION_INVALID, "it holds no certificate");
    int *fd = ARENA_NEW(arena, int);
    if ((*fd = memfd_create("authorities", MFD_CLOEXEC)) >= 0)
        arena_defer(arena, close_file, fd);
    if (*fd < 0 || write(*fd, pem.data, pem.size) != (ssize_t)pem.size)
        return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot keep the trust store: %s",
                         strerror(errno));
    *out = (TlsTrust){.authorities = string_format(arena, "/proc/self/fd/%d", *fd)};
    return true;
}
