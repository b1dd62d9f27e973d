// net/resolver.c: getaddrinfo() on a background thread. It cannot be interrupted, so a lookup that is
// abandoned meanwhile is freed by that thread.
#include "net/resolver.h"

#include "net/background.h"

#include <netdb.h>

struct Lookup {
    Arena *arena;
    Loop *loop;
    LookupDone *done;
    void *context;
    const char *origin, *failure;
    NameList origins;
    BackgroundJob search;
    LoopJob report;
    pthread_mutex_t lock; // guards the rest
    bool is_searching, is_abandoned;
};

static void find_origins(Lookup *lookup) {
    const char *host = strstr(lookup->origin, "://") + 3, *port = strchrnul(host, ':');
    struct addrinfo *found;
    int code = getaddrinfo(text_to_string(lookup->arena, (Text){host, (size_t)(port - host)}), NULL,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code) {
        lookup->failure = gai_strerror(code);
        return;
    }
    for (const struct addrinfo *at = found; at; at = at->ai_next) {
        char address[NI_MAXHOST];
        if (getnameinfo(at->ai_addr, at->ai_addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST) == 0)
            LIST_PUSH(lookup->arena, &lookup->origins,
                      string_format(lookup->arena, at->ai_family == AF_INET6 ? "%.*s[%s]%s" : "%.*s%s%s",
                                    (int)(host - lookup->origin), lookup->origin, address, port));
    }
    freeaddrinfo(found);
}

static void search(BackgroundJob *job) {
    Lookup *lookup = CONTAINER_OF(job, Lookup, search);
    find_origins(lookup);
    pthread_mutex_lock(&lookup->lock);
    bool is_abandoned = lookup->is_abandoned;
    lookup->is_searching = false;
    if (!is_abandoned)
        loop_post(lookup->loop, &lookup->report);
    pthread_mutex_unlock(&lookup->lock);
    if (is_abandoned)
        arena_destroy(lookup->arena);
}

void lookup_abandon(Lookup *lookup) {
    pthread_mutex_lock(&lookup->lock);
    bool is_searching = lookup->is_searching;
    lookup->is_abandoned = true;
    pthread_mutex_unlock(&lookup->lock);
    if (is_searching)
        return;
    loop_cancel(lookup->loop, &lookup->report);
    arena_destroy(lookup->arena);
}

static void report(LoopJob *job) {
    Lookup *lookup = CONTAINER_OF(job, Lookup, report);
    lookup->done(lookup->context, lookup->origins, lookup->failure);
    lookup_abandon(lookup);
}

Lookup *lookup_start(Loop *loop, const char *origin, LookupDone *done, void *context) {
    Arena *arena = arena_create(NULL);
    Lookup *lookup = ARENA_NEW(arena, Lookup);
    *lookup = (Lookup){.arena = arena,
                       .loop = loop,
                       .done = done,
                       .context = context,
                       .origin = text_to_string(arena, text_of(origin)),
                       .failure = "It has no address",
                       .search.run = search,
                       .report.run = report,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .is_searching = true};
    background_start(&lookup->search);
    return lookup;
}
