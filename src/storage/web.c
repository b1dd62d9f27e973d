// storage/web.c: files behind https:// and http://. They can only be read, and have no folders.
#include "storage/remote.h"

#include <strings.h>

enum { MAX_REDIRECTS = 10 };

typedef struct WebStorage {
    Storage storage;
    const NameList *roots;
    Downloads *downloads;
} WebStorage;

// Whether some server might take the path to a place other than where it seems to lead.
static bool is_devious(Arena *arena, Text path) {
    Text plain = url_decode(arena, path, false);
    for (size_t i = 0; i < plain.size; i++)
        if ((unsigned char)plain.data[i] < ' ' || strchr("\\%;", plain.data[i]))
            return true;
    return strstr(plain.data, "/..");
}

static bool is_allowed(const WebStorage *web, Arena *arena, const char *url) {
    if (!web->roots)
        return true;
    const char *without_query = text_to_string(arena, (Text){url, strcspn(url, "?#")});
    FOR_EACH (root, *web->roots) {
        const char *below = path_below(without_query, root);
        if (below && !is_devious(arena, text_of(below)))
            return true;
    }
    return false;
}

static bool get(const RemoteFile *file, WebRequest *request, Arena *arena, WebReply *out, Error *err) {
    // What a browser would escape in a URL that was typed.
    request->url = url_encode(arena, text_of(file->location), "!#$%&'()*+,/:;=?@[]");
    const char *url = file->location;
    for (uint32_t redirects = 0;; redirects++) {
        TRY(is_allowed((const WebStorage *)file->storage, arena, url) ||
            fail_outside_roots(file->shown, err));
        TRY(web_call(request, arena, out, err));
        const char *target = out->status / 100 == 3 ? web_header(out, "Location") : NULL;
        if (!target)
            break;
        bool is_secure = strncasecmp(url, "https:", 6) == 0;
        request->url = url = url_resolve(arena, request->url, target);
        if (redirects == MAX_REDIRECTS || !url || !location_is_web(url) ||
            (is_secure && strncasecmp(url, "https:", 6) != 0))
            return fail_with(err, ERR_HIVE_FILESYSTEM_ERROR, "Cannot read '%s': it redirects %s", file->shown,
                             redirects == MAX_REDIRECTS ? "without end" : "to a location that is not secure");
    }
    bool is_missing = out->status == 404 || out->status == 410;
    return out->status == 200 || out->status == 206 || out->status == 416 ||
           fail_with(err, is_missing ? ERR_HIVE_FILE_NOT_FOUND : ERR_HIVE_FILESYSTEM_ERROR,
                     "Cannot read '%s': the server answered %u", file->shown, out->status);
}

static File *open_url(const Storage *storage, const char *url, const Entry *known, Arena *arena, Error *err) {
    const WebStorage *web = (const WebStorage *)storage;
    RemoteFile model = {.storage = storage,
                        .location = url,
                        .shown = url_public(arena, url),
                        .get = get,
                        .downloads = web->downloads};
    TRY(is_allowed(web, arena, url) || fail_outside_roots(model.shown, err));
    return remote_file_open(&model, known, arena, err);
}

static File *open_file(const Storage *storage, const char *url, Arena *arena, Error *err) {
    return open_url(storage, url, NULL, arena, err);
}

static File *open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err) {
    return open_url(storage, known->name, known, arena, err);
}

// Not with HEAD, which a signed URL does not allow.
static bool examine(const Storage *storage, const char *url, Entry *out, Error *err) {
    Arena *arena = arena_create(NULL);
    const File *file = open_file(storage, url, arena, err);
    *out = file ? (Entry){url, ENTRY_FILE, 0, file->size_bytes, file->version, .modified_s = file->modified_s}
                : (Entry){.name = url};
    arena_destroy(arena);
    return out->kind == ENTRY_FILE || err->code == ERR_HIVE_FILE_NOT_FOUND;
}

static bool list(UNUSED const Storage *storage, const char *url, Arena *arena, UNUSED Entries *out,
                 Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "'%s' cannot be listed: a URL must name a file",
                     url_public(arena, url));
}

static bool refuse_change(UNUSED const Storage *storage, UNUSED const char *url, Error *err) {
    return fail_with(err, ERR_NOT_SUPPORTED, "Files behind https:// and http:// can only be read");
}

static OutputFile *create(const Storage *storage, const char *url, UNUSED CreateMode mode,
                          UNUSED Arena *arena, Error *err) {
    refuse_change(storage, url, err);
    return NULL;
}

Storage *web_storage(Arena *arena, const NameList *roots) {
    WebStorage *web = ARENA_NEW(arena, WebStorage);
    *web =
        (WebStorage){{examine, list, open_file, create, refuse_change, NULL, open_known, .list_tree = list},
                     roots,
                     downloads_create(arena)};
    return &web->storage;
}
