// storage/locations.c: passes each call to the storage that its location names, if that is allowed.
#include "storage/local.h"
#include "storage/remote.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

typedef struct Router {
    Storage storage;
    bool is_confined;
    const Storage *disk; // for relative paths, and unless confined for all; may be NULL
    const char *home;    // put before relative paths; may be NULL
    LIST(const LocalStorage *) local_roots;
    NameList s3_roots, web_roots; // the former without their scheme
    const Storage *s3, *web;
} Router;

typedef struct Route {
    const Storage *storage;
    const char *path;
    char joined[PATH_MAX];
} Route;

static const char *after_prefix(const char *location, const char *prefix) {
    return strncasecmp(location, prefix, strlen(prefix)) == 0 ? location + strlen(prefix) : NULL;
}

const char *location_in_s3(const char *location) {
    const char *rest = after_prefix(location, "s3://");
    rest = rest ? rest : after_prefix(location, "s3a://");
    return rest ? rest : after_prefix(location, "s3n://");
}

bool location_is_web(const char *location) {
    return after_prefix(location, "https://") || after_prefix(location, "http://");
}

Text location_file_name(const char *location) {
    size_t size = strcspn(location, location_is_web(location) ? "?#" : "");
    const char *slash = memrchr(location, '/', size), *name = slash ? slash + 1 : location;
    return (Text){name, (size_t)(location + size - name)};
}

// Hadoop and Iceberg write file:/path and file:///path, and encode nothing.
static const char *without_file_scheme(const char *location) {
    const char *rest = after_prefix(location, "file://localhost/");
    rest = rest ? rest : after_prefix(location, "file:///");
    if (!rest && !after_prefix(location, "file://"))
        rest = after_prefix(location, "file:/");
    return rest ? rest - 1 : location;
}

// Zero if it has none.
static size_t scheme_size(const char *location) {
    size_t size = 0;
    while (isalnum((unsigned char)location[size]))
        size++;
    return after_prefix(location + size, "://") ? size : 0;
}

bool location_is_absolute(const char *location) {
    return *without_file_scheme(location) == '/' || scheme_size(location);
}

const char *location_canonical(Arena *arena, const char *location) {
    const char *rest = location_in_s3(location);
    return rest ? string_format(arena, "s3://%s", rest) : without_file_scheme(location);
}

bool fail_outside_roots(const char *location, Error *err) {
    return fail_with(err, ERR_PERMISSION_DENIED,
                     "Access Denied: '%s' leads outside the data directory and the locations that this "
                     "server is set up for",
                     location);
}

// The S3 storage refuses `.` and `..`, and encodes all else, so a key's start says where it is.
static bool is_in_s3_roots(const Router *router, const char *rest) {
    FOR_EACH (root, router->s3_roots)
        if (!*root || path_below(rest, root))
            return true;
    return false;
}

static const Storage *disk_for(const Router *router, const char *path) {
    if (!router->is_confined || *path != '/')
        return router->disk;
    const LocalStorage *best = NULL; // the widest, within which links may lead furthest
    FOR_EACH (local, router->local_roots)
        if ((path_below(path, local->root) || path_below(path, local->spelled_root)) &&
            (!best || strlen(local->root) < strlen(best->root)))
            best = local;
    return best ? &best->storage : NULL;
}

static bool find_route(const Storage *storage, const char *location, Route *out, Error *err) {
    const Router *router = (const Router *)storage;
    out->storage = NULL;
    out->path = without_file_scheme(location);
    if (router->home && !location_is_absolute(location)) {
        if (snprintf(out->joined, sizeof out->joined, "%s/%s", router->home, location) >= PATH_MAX)
            return fail_with(err, ERR_INVALID_PATH, "A path may have at most %d bytes", PATH_MAX - 1);
        out->path = out->joined;
    }
    const char *rest = location_in_s3(out->path);
    if (rest)
        out->storage = !router->is_confined || is_in_s3_roots(router, rest) ? router->s3 : NULL;
    else if (location_is_web(out->path))
        out->storage = router->web;
    else if (scheme_size(out->path))
        return fail_with(err, ERR_NOT_SUPPORTED, "Locations that start with %.*s:// are not supported",
                         (int)scheme_size(out->path), out->path);
    else
        out->storage = disk_for(router, out->path);
    return out->storage || fail_outside_roots(location, err);
}

static const char *lasting_path(const Route *route, Arena *arena) {
    return route->path == route->joined ? text_to_string(arena, text_of(route->path)) : route->path;
}

static bool examine(const Storage *storage, const char *path, Entry *out, Error *err) {
    Route route;
    TRY(find_route(storage, path, &route, err) &&
        route.storage->examine(route.storage, route.path, out, err));
    out->name = path;
    return true;
}

static bool list(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    Route route;
    return find_route(storage, folder, &route, err) &&
           route.storage->list(route.storage, route.path, arena, out, err);
}

static bool list_tree(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    Route route;
    return find_route(storage, folder, &route, err) &&
           route.storage->list_tree(route.storage, route.path, arena, out, err);
}

static File *open_file(const Storage *storage, const char *path, Arena *arena, Error *err) {
    Route route;
    TRY(find_route(storage, path, &route, err));
    File *file = route.storage->open(route.storage, lasting_path(&route, arena), arena, err);
    TRY(file);
    file->path = path;
    return file;
}

static File *open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err) {
    Route route;
    TRY(find_route(storage, known->name, &route, err));
    Entry routed = *known;
    routed.name = lasting_path(&route, arena);
    File *file = storage_open_known(route.storage, &routed, arena, err);
    TRY(file);
    file->path = known->name;
    return file;
}

static OutputFile *create(const Storage *storage, const char *path, CreateMode mode, Arena *arena,
                          Error *err) {
    Route route;
    TRY(find_route(storage, path, &route, err));
    OutputFile *file = route.storage->create(route.storage, lasting_path(&route, arena), mode, arena, err);
    TRY(file);
    file->path = path;
    return file;
}

static bool remove_path(const Storage *storage, const char *path, Error *err) {
    Route route;
    return find_route(storage, path, &route, err) && route.storage->remove(route.storage, route.path, err);
}

static bool swap_folder(const Storage *storage, const char *folder, const char *name, CreateMode mode,
                        bool *was_taken, Error *err) {
    Route route;
    return find_route(storage, folder, &route, err) &&
           route.storage->swap_folder(route.storage, route.path, name, mode, was_taken, err);
}

static bool is_remote(const Storage *storage, const char *path) {
    const char *home = ((const Router *)storage)->home;
    path = home && !location_is_absolute(path) ? home : path;
    return location_in_s3(path) || location_is_web(path);
}

static bool add_root(Router *router, Arena *arena, const char *root, Error *err) {
    if (location_in_s3(root)) {
        LIST_PUSH(arena, &router->s3_roots, path_without_last_slashes(arena, location_in_s3(root)));
    } else if (location_is_web(root)) {
        TRY((url_split(root).host.size && !strpbrk(root, "?#")) ||
            fail_with(err, ERR_CONFIGURATION_INVALID,
                      "A URL in " ALLOWED_LOCATIONS " needs a host, and cannot have a query"));
        LIST_PUSH(arena, &router->web_roots, path_without_last_slashes(arena, root));
    } else {
        TRY(!scheme_size(without_file_scheme(root)) ||
            fail_with(err, ERR_CONFIGURATION_INVALID,
                      ALLOWED_LOCATIONS " takes folders, S3 prefixes and URLs, not %.*s://",
                      (int)scheme_size(root), root));
        const Storage *disk = local_storage_confined(arena, without_file_scheme(root), err);
        TRY(disk);
        LIST_PUSH(arena, &router->local_roots, (const LocalStorage *)disk);
    }
    return true;
}

Storage *storage_create(Arena *arena, const StorageOptions *options, Error *err) {
    Router *router = ARENA_NEW(arena, Router);
    *router = (Router){.storage = {examine, list, open_file, create, remove_path, is_remote, open_known,
                                   list_tree, swap_folder},
                       .is_confined = options->is_confined,
                       .disk = options->is_confined ? NULL : local_storage(arena),
                       .web = web_storage(arena, options->is_confined ? &router->web_roots : NULL)};
    TRY(router->s3 = s3_storage(arena, options->properties, err));
    if (options->home && options->is_confined)
        TRY(add_root(router, arena, options->home, err));
    if (router->local_roots.count)
        router->disk = &router->local_roots.items[0]->storage;
    else if (options->home && *options->home)
        router->home = path_without_last_slashes(arena, without_file_scheme(options->home));
    if (options->is_confined)
        FOR_EACH (root, options->roots)
            TRY(add_root(router, arena, root, err));
    return &router->storage;
}
