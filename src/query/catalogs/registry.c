// query/catalogs/registry.c: keeping the mounted catalogs in step with their folder.
#include "query/catalogs/registry.h"

#include "base/cpu.h"
#include "query/catalogs/folder.h"
#include "query/catalogs/mount.h"

#include <pthread.h>
#include <stdlib.h>

// By then its pool has closed its connections, so that letting go of it cannot wait.
#define GUEST_LIFE_NS (120 * INT64_C(1000000000))

typedef LIST(Mount *) Mounts;

struct Registry {
    RegistryOptions options;
    const char *secret;

    pthread_mutex_t change_lock; // for reading or changing the folder, and so for changing `own`
    uint64_t stamp;

    pthread_mutex_t lock; // guards the rest, and is never held for long
    Arena *arena;
    Mounts own;    // those that are built in come first, so a later one hides them
    Mounts guests; // of tasks from other nodes
};

static MountOptions mount_options(const Registry *self) {
    return (MountOptions){self->options.budget, self->options.is_server, false};
}

static Mount *find_own(const Registry *self, const char *name) {
    for (uint32_t i = self->own.count; i-- > 0;)
        if (strcmp(self->own.items[i]->name, name) == 0)
            return self->own.items[i];
    return NULL;
}

static void add(Registry *self, Mounts *mounts, Mount *mount) {
    pthread_mutex_lock(&self->lock);
    LIST_PUSH(self->arena, mounts, mount);
    pthread_mutex_unlock(&self->lock);
}

// Needs the lock. The reference passes to `holder`.
static void take_out(Mounts *mounts, uint32_t place, Arena *holder) {
    arena_defer(holder, mount_release, mounts->items[place]);
    memmove(mounts->items + place, mounts->items + place + 1, (--mounts->count - place) * sizeof(Mount *));
}

// A file may take the name `memory` or `tpch`.
static Mount *read_file(Registry *self, CatalogFile file, bool is_starting, Arena *scratch, Error *err) {
    const ConfigFile config = {scratch, file.path, err};
    const Mount *other = find_own(self, file.name);
    Properties properties;
    Error fault = {0};
    Mount *mount = NULL;
    if (other && !other->is_built_in && other->path && strcmp(other->path, file.path) == 0)
        other = NULL;
    if (other && !(other->is_built_in && other->properties.count)) {
        config_fail(&config, "there is already a catalog named %s", file.name);
        return NULL;
    }
    if (config_read_properties(&config, &properties) &&
        !(mount = mount_create(file.name, properties, mount_options(self), &fault)))
        config_fail(&config, "%s", fault.message);
    if (!mount) {
        TRY(!is_starting || fault.code == ERR_NOT_SUPPORTED);
        mount = mount_broken(file.name, fault.code ? fault.message : "its file cannot be read");
        config_report(&config, "catalog %s cannot be used: %s", file.name,
                      fault.code ? fault.message : err->message);
    }
    FOR_EACH (setting, mount->idle)
        config_report(&config, "%s has no effect", setting);
    mount->path = text_to_string(mount->arena, text_of(file.path));
    mount->version = file.version;
    return mount;
}

static bool is_from(const Mount *mount, CatalogFile file) {
    return mount->path && mount->version == file.version && strcmp(mount->path, file.path) == 0;
}

// Needs the change lock. A new mount comes before its old one goes, so that a statement always finds one.
static bool read_folder(Registry *self, bool is_starting, Arena *scratch, Error *err) {
    uint64_t stamp = self->options.folder ? catalog_folder_stamp(self->options.folder) : 0;
    CatalogFiles files = {0};
    if (!self->options.folder || (stamp && stamp == self->stamp))
        return true;
    TRY(catalog_folder_list(self->options.folder, scratch, &files, err));
    FOR_EACH (file, files) {
        if (!file.name && is_starting)
            config_report(&(ConfigFile){scratch, file.path, err}, "it is not read, and has no effect");
        const Mount *known = file.name ? find_own(self, file.name) : NULL;
        if (!file.name || (known && is_from(known, file)))
            continue;
        Mount *mount = read_file(self, file, is_starting, scratch, err);
        TRY(mount || !is_starting);
        if (mount)
            add(self, &self->own, mount);
    }
    pthread_mutex_lock(&self->lock);
    for (uint32_t i = self->own.count; i-- > 0 && self->own.items[i]->path;) {
        bool is_current = false;
        FOR_EACH (file, files)
            is_current |= is_from(self->own.items[i], file);
        if (!is_current)
            take_out(&self->own, i, scratch);
    }
    pthread_mutex_unlock(&self->lock);
    self->stamp = stamp;
    return true;
}

// Gives what holds the mounts that have gone, for end_change(). A folder that cannot be read leaves all as it
// was.
static Arena *begin_change(Registry *self) {
    Arena *scratch = arena_create(NULL);
    pthread_mutex_lock(&self->change_lock);
    read_folder(self, false, scratch, &(Error){0});
    return scratch;
}

static void end_change(Registry *self, Arena *scratch) {
    pthread_mutex_unlock(&self->change_lock);
    arena_destroy(scratch);
}

static void release_all(void *registry) {
    Registry *self = registry;
    FOR_EACH (mount, self->own)
        mount_release(mount);
    FOR_EACH (mount, self->guests)
        mount_release(mount);
}

static bool add_built_in(Registry *self, Mount *mount) {
    TRY(mount);
    mount->is_built_in = true;
    add(self, &self->own, mount);
    return true;
}

Registry *registry_create(const RegistryOptions *options, Arena *arena, Error *err) {
    Registry *self = ARENA_NEW(arena, Registry);
    *self = (Registry){.options = *options,
                       .change_lock = PTHREAD_MUTEX_INITIALIZER,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .arena = arena_child(arena)};
    arena_defer(arena, release_all, self);
    TRY(add_built_in(self, mount_borrowed("system", NULL)) &&
        (!options->has_lake || add_built_in(self, mount_borrowed("lake", options->files))));
    for (const char *const *name = (const char *[]){"memory", "tpch", NULL}; *name; name++)
        TRY(add_built_in(self, mount_create(*name, (Properties){&(Property){"connector.name", *name}, 1, 0},
                                            mount_options(self), err)));
    Arena *scratch = arena_create(NULL);
    bool ok = read_folder(self, true, scratch, err);
    arena_destroy(scratch);
    return ok ? self : NULL;
}

void registry_set_secret(Registry *self, const char *secret) { self->secret = secret; }

static int compare_catalogs(const void *a, const void *b) {
    return strcmp(((const Catalog *)a)->name, ((const Catalog *)b)->name);
}

Catalogs *registry_catalogs(Registry *self, Arena *arena) {
    Catalogs *catalogs = ARENA_NEW(arena, Catalogs);
    Map seen = {.arena = arena};
    *catalogs = (Catalogs){.files = self->options.files, .secret = self->secret};
    if (self->options.folder)
        end_change(self, begin_change(self));
    pthread_mutex_lock(&self->lock);
    for (uint32_t i = self->own.count; i-- > 0;) {
        Mount *mount = self->own.items[i];
        uint64_t hash = hash_text(text_of(mount->name));
        if (map_get(&seen, hash) && find_own(self, mount->name) != mount)
            continue;
        map_put(&seen, hash, mount);
        mount_hold(mount, arena);
        LIST_PUSH(arena, &catalogs->list, (Catalog){mount->name, mount->connector, NULL, mount});
    }
    pthread_mutex_unlock(&self->lock);
    qsort(catalogs->list.items, catalogs->list.count, sizeof(Catalog), compare_catalogs);
    return catalogs;
}

static bool is_defined_by(const Mount *mount, const char *name, Properties properties) {
    TRY(strcmp(mount->name, name) == 0 && mount->properties.count == properties.count);
    FOR_EACH (property, properties)
        TRY(strcmp(property.name, mount->properties.items[property_at].name) == 0 &&
            strcmp(property.value, mount->properties.items[property_at].value) == 0);
    return true;
}

// Needs the lock. It never gives one of the folder's, which the task could be the last to hold.
static Mount *find_for_task(Registry *self, const char *name, Properties properties, Arena *scratch) {
    Mount *found = NULL;
    int64_t now_ns = clock_monotonic_ns();
    FOR_EACH (mount, self->own)
        if (mount->is_built_in && !properties.count && strcmp(mount->name, name) == 0)
            return mount;
    for (uint32_t i = self->guests.count; i-- > 0;) {
        Mount *guest = self->guests.items[i];
        found = is_defined_by(guest, name, properties) ? guest : found;
        if (found == guest || guest->references > 1)
            guest->used_ns = now_ns;
        else if (now_ns - guest->used_ns > GUEST_LIFE_NS)
            take_out(&self->guests, i, scratch);
    }
    return found;
}

Connector *registry_find(Registry *self, const char *name, Text definition, Arena *arena, Error *err) {
    Properties properties = {0};
    if (!name)
        return self->options.files;
    TRY(!definition.size || mount_unseal(definition, self->secret, arena, &properties, err));
    pthread_mutex_lock(&self->lock);
    Mount *mount = find_for_task(self, name, properties, arena);
    if (mount)
        mount_hold(mount, arena);
    pthread_mutex_unlock(&self->lock);
    if (!mount && properties.count) {
        if (!(mount = mount_create(name, properties, mount_options(self), err)))
            return fail_null(err, ERR_CATALOG_NOT_AVAILABLE, "A worker cannot use catalog '%s': %s", name,
                             err->message);
        mount->used_ns = clock_monotonic_ns();
        mount_hold(mount, arena);
        add(self, &self->guests, mount);
    }
    return mount && mount->connector
               ? mount->connector
               : fail_null(err, ERR_CATALOG_NOT_AVAILABLE, "A worker lacks catalog '%s'", name);
}

static bool add_new(Registry *self, const char *name, Properties properties, bool *was_taken, Arena *scratch,
                    Error *err) {
    MountOptions options = mount_options(self);
    options.is_untrusted = options.is_server;
    if ((*was_taken = find_own(self, name)))
        return true;
    TRY(catalog_folder_check(name, properties, err));
    Mount *mount = mount_create(name, properties, options, err);
    TRY(mount);
    if (self->options.folder) {
        arena_defer(scratch, mount_release, mount);
        return catalog_folder_add(self->options.folder, name, properties, was_taken, err);
    }
    add(self, &self->own, mount);
    return true;
}

bool registry_add(Registry *self, const char *name, Properties properties, bool *was_taken, Error *err) {
    Arena *scratch = begin_change(self);
    bool ok = add_new(self, name, properties, was_taken, scratch, err);
    end_change(self, scratch);
    return ok;
}

static bool drop(Registry *self, const char *name, bool *was_there, Arena *scratch, Error *err) {
    const Mount *mount = find_own(self, name);
    if (!(*was_there = mount))
        return true;
    if (mount->is_built_in)
        return fail_with(err, ERR_NOT_SUPPORTED, "Catalog '%s' is built in, and cannot be dropped", name);
    TRY(!mount->path || catalog_folder_remove(self->options.folder, mount->path, was_there, err));
    uint32_t place = 0;
    while (self->own.items[place] != mount)
        place++;
    pthread_mutex_lock(&self->lock);
    take_out(&self->own, place, scratch);
    pthread_mutex_unlock(&self->lock);
    return true;
}

bool registry_drop(Registry *self, const char *name, bool *was_there, Error *err) {
    Arena *scratch = begin_change(self);
    bool ok = drop(self, name, was_there, scratch, err);
    end_change(self, scratch);
    return ok;
}
