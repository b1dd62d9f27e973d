// server/login/passwords.c: a queue of hashes to compute, and the verdicts that are remembered.
// A verdict's digest covers the stored hash, so a changed or removed password is forgotten with its line.
#include "server/login/passwords.h"

#include "base/cpu.h"
#include "server/login/digests.h"
#include "server/login/password_file.h"

enum { MOST_CHECKS = 256, REMEMBERED_WRONG = 4 * MOST_CHECKS };

// All the requests with one user and password wait for one check.
typedef struct Check {
    Errand errand;
    Passwords *passwords;
    Arena *arena;
    Digest digest;
    char *password;
    NameList hashes;
    bool is_decoy, matches;
    HttpSignal has_ended;
    TAILQ_ENTRY(Check) link;
} Check;

struct Passwords {
    Site site;
    LIST(Refreshed *) files;
    Digests right, wrong;
    TAILQ_HEAD(, Check) checks; // the first few are running
    uint32_t check_count, most_running;
};

static void compute(Errand *errand) {
    Check *check = CONTAINER_OF(errand, Check, errand);
    FOR_EACH (hash, check->hashes)
        check->matches = check->matches || password_matches(check->password, hash);
}

static void destroy_check(Check *check) {
    TAILQ_REMOVE(&check->passwords->checks, check, link);
    check->passwords->check_count--;
    explicit_bzero(check->password, strlen(check->password));
    arena_destroy(check->arena);
}

static void start_checks(Passwords *passwords) {
    Check *check = TAILQ_FIRST(&passwords->checks);
    for (uint32_t i = 0; check && i < passwords->most_running; i++, check = TAILQ_NEXT(check, link))
        if (!check->errand.is_running)
            errand_start(&check->errand);
}

static void end_check(Errand *errand) {
    Check *check = CONTAINER_OF(errand, Check, errand);
    Passwords *passwords = check->passwords;
    digests_add(check->matches && !check->is_decoy ? &passwords->right : &passwords->wrong, check->digest);
    http_signal_close(&check->has_ended);
    destroy_check(check);
    start_checks(passwords);
}

// An unknown user's password is hashed too, so that the time of a refusal does not tell who exists.
static Check *add_check(Passwords *passwords, Digest digest, const char *password, NameList hashes) {
    Arena *arena = arena_create(NULL);
    Check *check = ARENA_NEW(arena, Check);
    *check = (Check){.errand = {.loop = passwords->site.loop, .work = compute, .done = end_check},
                     .passwords = passwords,
                     .arena = arena,
                     .digest = digest,
                     .password = text_to_string(arena, text_of(password)),
                     .is_decoy = !hashes.count,
                     .has_ended.server = passwords->site.http};
    FOR_EACH (hash, hashes)
        LIST_PUSH(arena, &check->hashes, text_to_string(arena, text_of(hash)));
    FOR_EACH (file, passwords->files) {
        const char *sample = file->value && !check->hashes.count ? password_file_sample(file->value) : NULL;
        if (sample)
            LIST_PUSH(arena, &check->hashes, text_to_string(arena, text_of(sample)));
    }
    TAILQ_INSERT_TAIL(&passwords->checks, check, link);
    passwords->check_count++;
    start_checks(passwords);
    return check;
}

LoginOutcome passwords_check(Passwords *passwords, HttpRequest *request, const char *user,
                             const char *password) {
    if (!*password)
        return LOGIN_REFUSED;
    Arena *arena = request->arena;
    NameList hashes = {0};
    TextBuffer stored = {.arena = arena};
    FOR_EACH (file, passwords->files) {
        const char *hash = file->value ? password_file_find(file->value, user) : NULL;
        if (hash)
            LIST_PUSH(arena, &hashes, hash);
        buffer_printf(&stored, "%s\n", hash ? hash : "");
    }
    const Text parts[] = {text_of(user), text_of(password), buffer_text(&stored)};
    Digest digest = digest_of(&passwords->right, arena, parts, COUNT_OF(parts));
    if (digests_contain(&passwords->right, digest))
        return LOGIN_ACCEPTED;
    if (digests_contain(&passwords->wrong, digest))
        return LOGIN_REFUSED;
    Check *check = TAILQ_FIRST(&passwords->checks);
    while (check && !digest_equal(check->digest, digest))
        check = TAILQ_NEXT(check, link);
    if (!check && passwords->check_count == MOST_CHECKS)
        http_refuse(request, 503, "Too many passwords are waiting to be checked", (NameList){0});
    else
        http_suspend(request, &(check ? check : add_check(passwords, digest, password, hashes))->has_ended,
                     INT64_MAX);
    return LOGIN_PENDING;
}

static void *read_file(const void *path, Arena *arena, Error *err) {
    return password_file_read(&(ConfigFile){arena, path, err});
}

static void abandon_checks(void *object) {
    Passwords *passwords = object;
    for (Check *check; (check = TAILQ_FIRST(&passwords->checks));) {
        errand_abandon(&check->errand);
        destroy_check(check);
    }
}

Passwords *passwords_create(Site site, const PasswordSettings *settings, Error *err) {
    Passwords *passwords = ARENA_NEW(site.arena, Passwords);
    *passwords = (Passwords){.site = site,
                             .right = digests_create(site.arena, (uint32_t)settings->remembered_count),
                             .wrong = digests_create(site.arena, REMEMBERED_WRONG),
                             .most_running = (machine_cpu_count() + 3) / 4}; // the rest are for queries
    TAILQ_INIT(&passwords->checks);
    arena_defer(site.arena, abandon_checks, passwords);
    FOR_EACH (source, settings->files) {
        Refreshed *file = ARENA_NEW(site.arena, Refreshed);
        *file = (Refreshed){
            .load = read_file, .context = source.path, .period_ns = source.refresh_ns, .fails_closed = true};
        TRY(refreshed_load(file, site, err));
        LIST_PUSH(site.arena, &passwords->files, file);
    }
    return passwords;
}
