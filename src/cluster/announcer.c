// cluster/announcer.c: a link to each address at which a coordinator may be, and the heartbeat on each.
// A link outlasts the name or the contact that led to it for as long as it is answered: a coordinator that is
// draining has left the DNS, but still has queries on this node.
#include "cluster/announcer.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "cluster/announcement.h"
#include "net/resolver.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    QUICK_RETRY_MS = 5,
    LEAVING_INTERVAL_MS = 20,
    PATIENCE_MS = 1000, // before a node says that it waits
    LOOKUP_INTERVAL_MS = 2000,
};

typedef enum Source { SOURCE_CONTACT, SOURCE_NAME, SOURCE_OPTION } Source;
typedef enum Answer { ANSWER_NONE, ANSWER_WELCOME, ANSWER_REFUSAL } Answer;

typedef struct Link {
    Announcer *announcer;
    struct Link *next;
    Arena *arena, *mount_arena, *scratch; // the last two hold `id`, and one call's bytes
    Source source;                        // the firmest of those that have given its origin
    const char *id; // of the coordinator that is mounted; NULL if that is this node, or another link's
    void *mounted;
    uint64_t contact_hash; // of the id that was last said to be at its origin
    LoopJob timer;
    HttpCall call;
    Answer answer;              // to the last call
    int64_t heard_ns, named_ns; // its last welcome, or its start; when a source last gave its origin
    bool has_joined, has_complained, has_left, is_public;
} Link;

// A host name among the options.
typedef struct Name {
    Announcer *announcer;
    const char *origin;
    LoopJob timer;
    Lookup *lookup; // while one is under way
    bool is_resolved, has_complained;
} Name;

struct Announcer {
    AnnouncerOptions options;
    Arena *arena;
    Link *links;
    LIST(Name *) names;
    bool is_leaving;
};

static int64_t elapsed_ms(int64_t since_ns) { return (clock_monotonic_ns() - since_ns) / 1000000; }

static void run_after(const Announcer *announcer, LoopJob *job, int64_t delay_ms) {
    loop_post_at(announcer->options.loop, job, clock_monotonic_ns() + delay_ms * 1000000);
}

static bool is_withdrawing(const Announcer *announcer) {
    return announcer->is_leaving && !announcer->options.is_coordinator;
}

static bool is_in_touch(const Link *link) { return link->id && link->answer == ANSWER_WELCOME; }

static Link *find_by_id(const Announcer *announcer, const char *id) {
    Link *link = announcer->links;
    while (link && !(link->id && strcmp(link->id, id) == 0))
        link = link->next;
    return link;
}

static void unmount(Link *link) {
    if (link->mounted && link->announcer->options.unmount)
        link->announcer->options.unmount(link->mounted);
    arena_reset(link->mount_arena);
    link->mounted = NULL;
    link->id = NULL;
    link->has_joined = false;
}

static void destroy_link(Link *link) {
    Announcer *announcer = link->announcer;
    Link **place = &announcer->links;
    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    announcer->options.client->abort(announcer->options.client, &link->call);
    loop_cancel(announcer->options.loop, &link->timer);
    unmount(link);
    arena_destroy(link->arena);
}

// A worker that is cut off from all keeps every address: the coordinators of its options may be long gone.
static bool is_forgotten(const Link *link) {
    bool has_others = link->announcer->options.is_coordinator;
    for (const Link *other = link->announcer->links; other; other = other->next)
        has_others |= is_in_touch(other);
    return has_others && link->source != SOURCE_OPTION &&
           elapsed_ms(MAX(link->heard_ns, link->named_ns)) > NODE_FORGET_MS;
}

static void announce(LoopJob *job) {
    Link *link = CONTAINER_OF(job, Link, timer);
    const Announcer *announcer = link->announcer;
    if (link->answer != ANSWER_WELCOME && is_forgotten(link)) {
        destroy_link(link);
        return;
    }
    loop_cancel(announcer->options.loop, job); // news may have set it again since it was due
    arena_reset(link->scratch);
    Codec codec = codec_writer(link->scratch);
    codec_announcement(&codec, &(Announcement){.node = announcer->options.node,
                                               .mounted_id = text_of(link->id ? link->id : ""),
                                               .is_leaving = announcer->is_leaving,
                                               .is_coordinator = announcer->options.is_coordinator,
                                               .contacts = announcer_contacts(announcer, link->scratch)});
    link->call.body = buffer_text(&codec.out);
    announcer->options.client->send(announcer->options.client, &link->call);
}

// A heartbeat that is under way is left to end, so that it cannot arrive after a later one.
static void announce_after(Link *link, int64_t delay_ms) {
    if (is_withdrawing(link->announcer))
        delay_ms = MIN(delay_ms, LEAVING_INTERVAL_MS);
    if (!link->has_left && !link->call.transfer)
        run_after(link->announcer, &link->timer, delay_ms);
}

static void say_waiting(const char *origin, const char *cause) {
    fprintf(stderr, "Waiting for the coordinator at %s: %s\n", origin, cause);
}

// The longer the coordinator is away, the less often it is asked.
static void retry(Link *link, const char *cause) {
    int64_t silence_ms = elapsed_ms(link->heard_ns);
    link->answer = ANSWER_NONE;
    if (silence_ms > PATIENCE_MS && !link->has_complained) {
        if (link->source != SOURCE_CONTACT)
            say_waiting(link->call.origin, cause);
        link->has_complained = true;
        link->has_joined = false;
    }
    link->has_left =
        is_withdrawing(link->announcer) && (link->call.was_refused || silence_ms > NODE_SILENCE_MS);
    announce_after(link, MIN(QUICK_RETRY_MS + silence_ms / 16, NODE_HEARTBEAT_MS));
}

static bool is_refused_by_all(const Announcer *announcer) {
    for (const Link *link = announcer->links; link; link = link->next)
        TRY(link->answer == ANSWER_REFUSAL);
    FOR_EACH (name, announcer->names)
        TRY(name->is_resolved);
    return true;
}

// One refusal among welcomes is no reason to end: that coordinator may be the first of a new version.
static void accept_refusal(Link *link, const Error *reason) {
    const AnnouncerOptions *options = &link->announcer->options;
    bool is_news = link->answer != ANSWER_REFUSAL;
    link->answer = ANSWER_REFUSAL;
    link->has_left = is_withdrawing(link->announcer);
    unmount(link);
    if (options->give_up && !link->has_left && is_refused_by_all(link->announcer)) {
        options->give_up(options->context, reason);
        return;
    }
    if (is_news)
        fprintf(stderr, "Cannot join the coordinator at %s: %s\n", link->call.origin, reason->message);
    announce_after(link, NODE_HEARTBEAT_MS);
}

// A coordinator with several addresses is joined at one of them.
static bool mount(Link *link, const char *id, const char *lake_root, Error *err) {
    const AnnouncerOptions *options = &link->announcer->options;
    Link *other = find_by_id(link->announcer, id);
    unmount(link);
    if (strcmp(id, options->node.id) == 0 || (other && is_in_touch(other)))
        return true;
    if (other)
        unmount(other);
    TRY(link->mounted = options->mount(options->context, lake_root, err));
    link->id = text_to_string(link->mount_arena, text_of(id));
    return true;
}

static bool accept_welcome(Link *link, Text reply, Error *err) {
    Announcer *announcer = link->announcer;
    Codec codec = codec_reader(link->scratch, reply);
    Welcome welcome = {0};
    codec_welcome(&codec, &welcome);
    if (codec.failed)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "%s is not a Stretto coordinator",
                         link->call.origin);
    const char *id = text_to_string(link->scratch, welcome.coordinator_id);
    bool is_new = !link->id || strcmp(link->id, id) != 0;
    if (is_withdrawing(announcer)) {
        link->has_left = welcome.is_released;
    } else if (is_new) {
        TRY(mount(link, id, welcome.lake_root, err));
    } else {
        Address address;
        if (!link->has_joined)
            fprintf(stderr, "Joined the coordinator at %s\n", link->call.origin);
        link->has_joined = true;
        announcer_meet(announcer, welcome.contacts,
                       address_parse_origin(link->call.origin, &address) && address_is_loopback(&address));
    }
    link->answer = ANSWER_WELCOME;
    link->is_public = welcome.is_public;
    link->heard_ns = clock_monotonic_ns();
    link->has_complained = false;
    announce_after(link, is_new && link->id ? 0 : NODE_HEARTBEAT_MS);
    return true;
}

// The first line of a refusal, fit for a terminal.
static const char *printable(Arena *arena, Text text) {
    size_t size = 0;
    while (size < MIN(text.size, 200) && text.data[size] >= ' ' && text.data[size] <= '~')
        size++;
    return text_to_string(arena, (Text){text.data, size});
}

static void on_reply(HttpCall *call) {
    Link *link = CONTAINER_OF(call, Link, call);
    Text reply = {call->reply.data ? call->reply.data : "", call->reply_bytes};
    Error err;
    bool ok = true;
    if (call->status == 200)
        ok = accept_welcome(link, reply, &err);
    else if (call->status == 0 || call->status == 408 || call->status >= 500)
        retry(link, call->status ? printable(link->scratch, reply) : call->failure);
    else
        ok = fail_with(&err, ERR_CONFIGURATION_INVALID, "%s refuses this node (HTTP %" PRIu32 "): %s",
                       call->origin, call->status, printable(link->scratch, reply));
    block_free(&call->reply);
    if (!ok)
        accept_refusal(link, &err);
}

static Link *create_link(Announcer *announcer, const char *origin) {
    Arena *arena = arena_create(NULL);
    Link *link = ARENA_NEW(arena, Link);
    *link = (Link){.announcer = announcer,
                   .arena = arena,
                   .mount_arena = arena_child(arena),
                   .scratch = arena_child(arena),
                   .timer.run = announce,
                   .call = {.method = "PUT",
                            .origin = text_to_string(arena, text_of(origin)),
                            .path = ANNOUNCEMENT_PATH STRETTO_VERSION,
                            .timeout_ms = NODE_SILENCE_MS / 2,
                            .done = on_reply},
                   .heard_ns = clock_monotonic_ns(),
                   .has_left = is_withdrawing(announcer)};
    announce_after(link, 0);
    return link;
}

static Link *link_to(Announcer *announcer, const char *origin, Source source) {
    Link **place = &announcer->links;
    while (*place && strcmp((*place)->call.origin, origin) != 0)
        place = &(*place)->next;
    Link *link = *place = *place ? *place : create_link(announcer, origin);
    link->source = MAX(link->source, source);
    link->named_ns = clock_monotonic_ns();
    return link;
}

void announcer_meet(Announcer *announcer, Contacts contacts, bool is_on_this_machine) {
    FOR_EACH (contact, contacts) {
        Address address;
        if (strcmp(contact.id, announcer->options.node.id) == 0 || find_by_id(announcer, contact.id) ||
            (!is_on_this_machine && address_parse_origin(contact.origin, &address) &&
             address_is_loopback(&address)))
            continue;
        Link *link = link_to(announcer, contact.origin, SOURCE_CONTACT);
        uint64_t hash = hash_text(text_of(contact.id));
        if (link->contact_hash != hash) // once, however many nodes bring the news
            announce_after(link, 0);
        link->contact_hash = hash;
    }
}

Contacts announcer_contacts(const Announcer *announcer, Arena *arena) {
    Contacts contacts = {0};
    for (const Link *link = announcer->links; link; link = link->next)
        if (is_in_touch(link))
            LIST_PUSH(arena, &contacts, (Contact){link->id, link->call.origin});
    return contacts;
}

void *announcer_find(const Announcer *announcer, const char *query_id, const char **origin) {
    NodeTag tag;
    TRY(node_tag_of_query(query_id, tag));
    for (const Link *link = announcer->links; link; link = link->next) {
        if (link->id && node_has_tag(link->id, tag)) {
            *origin = link->call.origin;
            return link->mounted;
        }
    }
    return NULL;
}

static void on_addresses(void *context, NameList origins, const char *failure) {
    Name *name = context;
    name->lookup = NULL;
    name->is_resolved = origins.count;
    if (!name->is_resolved && !name->has_complained)
        say_waiting(name->origin, failure);
    name->has_complained = !name->is_resolved;
    FOR_EACH (origin, origins)
        link_to(name->announcer, origin, SOURCE_NAME);
    run_after(name->announcer, &name->timer, LOOKUP_INTERVAL_MS);
}

static void look_up(LoopJob *job) {
    Name *name = CONTAINER_OF(job, Name, timer);
    name->lookup = lookup_start(name->announcer->options.loop, name->origin, on_addresses, name);
}

Announcer *announcer_start(const AnnouncerOptions *options) {
    Arena *arena = arena_create(NULL);
    Announcer *announcer = ARENA_NEW(arena, Announcer);
    *announcer = (Announcer){.options = *options, .arena = arena};
    FOR_EACH (origin, options->coordinators) {
        if (options->client->checks_names || address_parse_origin(origin, &(Address){0})) {
            link_to(announcer, origin, SOURCE_OPTION);
            continue;
        }
        Name *name = ARENA_NEW(arena, Name);
        *name = (Name){.announcer = announcer, .origin = origin, .timer.run = look_up};
        LIST_PUSH(arena, &announcer->names, name);
        run_after(announcer, &name->timer, 0);
    }
    return announcer;
}

void announcer_leave(Announcer *announcer) {
    announcer->is_leaving = true;
    for (Link *link = announcer->links; link; link = link->next) {
        link->has_left = is_withdrawing(announcer) && !link->id; // it never joined
        loop_cancel(announcer->options.loop, &link->timer);
        announce_after(link, 0);
    }
}

bool announcer_has_left(const Announcer *announcer) {
    for (const Link *link = announcer->links; link; link = link->next)
        TRY(link->has_left || !link->id);
    return true;
}

bool announcer_is_public(const Announcer *announcer) {
    bool has_coordinator = false;
    for (const Link *link = announcer->links; link; link = link->next) {
        TRY(link->is_public || !link->id);
        has_coordinator |= is_in_touch(link);
    }
    return has_coordinator;
}

void announcer_destroy(Announcer *announcer) {
    while (announcer->links)
        destroy_link(announcer->links);
    FOR_EACH (name, announcer->names) {
        loop_cancel(announcer->options.loop, &name->timer);
        if (name->lookup)
            lookup_abandon(name->lookup);
    }
    arena_destroy(announcer->arena);
}
