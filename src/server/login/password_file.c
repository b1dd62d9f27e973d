// server/login/password_file.c: lines of USER:HASH, where the hash is bcrypt's or ITERATIONS:SALT:KEY of
// PBKDF2 with HMAC-SHA1.
#include "server/login/password_file.h"

#include "base/scanner.h"

#include <crypt.h>
#include <ctype.h>
#include <gnutls/crypto.h>
#include <stdlib.h>

enum { LEAST_COST = 8, LEAST_ITERATIONS = 1000, LEAST_KEY_BYTES = 8, MOST_BYTES = 512 };

struct PasswordFile {
    Properties users; // with their hashes, by name
};

typedef struct HexBytes {
    unsigned char data[MOST_BYTES];
    unsigned size;
} HexBytes;

typedef struct Pbkdf2 {
    int64_t iterations;
    HexBytes salt, key;
} Pbkdf2;

static bool scan_hex(Scanner *in, HexBytes *out) {
    for (out->size = 0; out->size < MOST_BYTES && isxdigit(scan_peek(in)); in->at += 2) {
        TRY(scan_rest(in).size >= 2 && isxdigit((unsigned char)in->at[1]));
        out->data[out->size++] = (unsigned char)strtoul((char[]){in->at[0], in->at[1], '\0'}, NULL, 16);
    }
    return out->size > 0;
}

static bool parse_pbkdf2(const char *hash, Pbkdf2 *out) {
    Scanner in = scanner_of(text_of(hash));
    return scan_digits(&in, 1, 9, &out->iterations) && scan_char(&in, ':') && scan_hex(&in, &out->salt) &&
           scan_char(&in, ':') && scan_hex(&in, &out->key) && scan_done(&in) &&
           out->key.size >= LEAST_KEY_BYTES;
}

static bool parse_bcrypt(const char *hash, int64_t *cost) {
    static const char digits[] = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    enum { SALT_AND_KEY_DIGITS = 53 };
    Scanner in = scanner_of(text_of(hash));
    return scan_text(&in, text_of("$2")) &&
           (scan_char(&in, 'y') || scan_char(&in, 'b') || scan_char(&in, 'a')) && scan_char(&in, '$') &&
           scan_digits(&in, 2, 2, cost) && *cost <= 31 && scan_char(&in, '$') &&
           scan_rest(&in).size == SALT_AND_KEY_DIGITS && strspn(in.at, digits) == SALT_AND_KEY_DIGITS;
}

// NULL if there is none.
static const char *fault_of(const char *hash) {
    int64_t cost;
    Pbkdf2 pbkdf2;
    if (parse_bcrypt(hash, &cost))
        return cost < LEAST_COST ? "has a bcrypt cost under 8: use htpasswd -B -C 10" : NULL;
    if (parse_pbkdf2(hash, &pbkdf2))
        return pbkdf2.iterations < LEAST_ITERATIONS ? "has fewer than 1000 iterations of PBKDF2" : NULL;
    return "is not USER:HASH with a hash of bcrypt or PBKDF2";
}

bool password_matches(const char *password, const char *hash) {
    Pbkdf2 stored;
    if (parse_pbkdf2(hash, &stored)) {
        unsigned char key[MOST_BYTES];
        gnutls_datum_t secret = {(void *)password, (unsigned)strlen(password)},
                       salt = {stored.salt.data, stored.salt.size};
        return gnutls_pbkdf2(GNUTLS_MAC_SHA1, &secret, &salt, (unsigned)stored.iterations, key,
                             stored.key.size) == 0 &&
               gnutls_memcmp(key, stored.key.data, stored.key.size) == 0;
    }
    struct crypt_data state = {0};
    const char *made = crypt_rn(password, hash, &state, sizeof state);
    return made && strlen(made) == strlen(hash) && gnutls_memcmp(made, hash, strlen(hash)) == 0;
}

static char *trim(char *text) {
    size_t size = strlen(text);
    while (size && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text + strspn(text, " \t");
}

static int compare_users(const void *a, const void *b) {
    return strcmp(((const Property *)a)->name, ((const Property *)b)->name);
}

PasswordFile *password_file_read(const ConfigFile *file) {
    Text text;
    TRY(config_read_text(file, &text));
    PasswordFile *passwords = ARENA_NEW(file->arena, PasswordFile);
    Properties *users = &passwords->users;
    char *rest = text_to_string(file->arena, text);
    for (uint32_t number = 1; rest; number++) {
        char *hash = trim(strsep(&rest, "\n"));
        if (!*hash || *hash == '#')
            continue;
        const char *name = trim(strsep(&hash, ":"));
        Property user = {name, hash && *name ? trim(hash) : ""};
        const char *fault = fault_of(user.value);
        TRY(!fault || config_fail(file, "line %u %s", number, fault));
        LIST_PUSH(file->arena, users, user);
    }
    if (users->count)
        qsort(users->items, users->count, sizeof(Property), compare_users);
    for (uint32_t i = 1; i < users->count; i++)
        TRY(compare_users(&users->items[i - 1], &users->items[i]) != 0 ||
            config_fail(file, "the user %s is listed twice", users->items[i].name));
    return passwords;
}

const char *password_file_find(const PasswordFile *passwords, const char *user) {
    Properties users = passwords->users;
    const Property *found = users.count ? bsearch(&(Property){user, NULL}, users.items, users.count,
                                                  sizeof(Property), compare_users)
                                        : NULL;
    return found ? found->value : NULL;
}

const char *password_file_sample(const PasswordFile *passwords) {
    return passwords->users.count ? passwords->users.items[0].value : NULL;
}
