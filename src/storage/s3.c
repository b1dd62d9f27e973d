// storage/s3.c: buckets as folders and files. A folder is the keys that start with its name and a slash.
#include "storage/s3.h"

#include "base/hash.h"
#include "net/background.h"

#include <stdlib.h>

enum { PAGE_KEYS = 1000 };

typedef struct Listing {
    S3Object folder;
    const char *prefix;
    bool is_deep;
    bool is_probe;     // one key is enough
    const char *token; // of the next page
    bool has_keys;     // even if only the folder's own marker
    Arena *arena;
    Entries entries;
} Listing;

static bool fail_listing(const Listing *listing, Error *err) {
    return fail_with(err, ERR_HIVE_FILESYSTEM_ERROR, "Cannot list '%s': the reply is not a listing of it",
                     listing->folder.location);
}

static bool add_entry(Listing *listing, const XmlNode *node, bool is_encoded, Arena *scratch, Error *err) {
    bool is_object = strcmp(node->name, "Contents") == 0;
    if (!is_object && strcmp(node->name, "CommonPrefixes") != 0)
        return true;
    const char *key = xml_text(node, is_object ? "Key" : "Prefix"), *size = xml_text(node, "Size"),
               *etag = xml_text(node, "ETag");
    key = key && is_encoded ? url_decode(scratch, text_of(key), true).data : key;
    TRY((key && (size || !is_object) && strncmp(key, listing->prefix, strlen(listing->prefix)) == 0) ||
        fail_listing(listing, err));
    listing->has_keys = true;
    Text name = text_of(key + strlen(listing->prefix));
    if (!name.size)
        return true;
    Entry entry = {.kind = ENTRY_FOLDER, .identity = hash_text(text_of(key))};
    if (name.data[name.size - 1] == '/')
        name.size -= name.size > 1; // a folder without a name is called "/", which joins to the right key
    else
        entry = (Entry){.kind = ENTRY_FILE,
                        .size_bytes = size ? strtoull(size, NULL, 10) : 0,
                        .version = etag ? remote_version(etag) : 0,
                        .modified_s = web_parse_time(xml_text(node, "LastModified"))};
    entry.name = text_to_string(listing->arena, name);
    LIST_PUSH(listing->arena, &listing->entries, entry);
    return true;
}

static bool list_page(Listing *listing, Arena *scratch, Error *err) {
    TextBuffer query = {.arena = scratch};
    buffer_printf(&query, "list-type=2&encoding-type=url&max-keys=%d&prefix=%s%s",
                  listing->is_probe ? 1 : PAGE_KEYS, url_encode(scratch, text_of(listing->prefix), ""),
                  listing->is_deep ? "" : "&delimiter=%2F");
    if (listing->token)
        buffer_printf(&query, "&continuation-token=%s", url_encode(scratch, text_of(listing->token), ""));
    S3Object bucket = listing->folder;
    bucket.key = "";
    WebReply reply;
    TRY(s3_call(&bucket, buffer_string(&query), &(WebRequest){.method = "GET"}, scratch, &reply, err));
    TRY(s3_succeeded(&reply) || s3_fail(&bucket, "list", &reply, scratch, err));
    const XmlNode *page = xml_parse(scratch, reply.body);
    const char *is_truncated = xml_text(page, "IsTruncated"),
               *token = xml_text(page, "NextContinuationToken");
    TRY(is_truncated || fail_listing(listing, err));
    bool is_encoded = xml_find(page, "EncodingType");
    FOR_EACH (node, page->children)
        TRY(add_entry(listing, node, is_encoded, scratch, err));
    if (strcmp(is_truncated, "true") != 0 || (listing->is_probe && listing->has_keys)) {
        listing->token = NULL;
        return true;
    }
    TRY((token && *token && (!listing->token || strcmp(token, listing->token) != 0)) ||
        fail_listing(listing, err));
    listing->token = text_to_string(listing->arena, text_of(token));
    return budget_check(arena_budget(listing->arena), err);
}

static bool run_listing(Listing *listing, Error *err) {
    listing->prefix = path_join(listing->arena, listing->folder.key, "");
    Arena *scratch = arena_create(NULL);
    bool ok;
    do {
        arena_reset(scratch);
        ok = list_page(listing, scratch, err);
    } while (ok && listing->token);
    arena_destroy(scratch);
    return ok;
}

static bool list_folder(const Storage *storage, const char *folder, bool is_deep, Arena *arena, Entries *out,
                        Error *err) {
    Listing listing = {.is_deep = is_deep, .arena = arena};
    TRY(s3_locate(storage, folder, arena, &listing.folder, err) && run_listing(&listing, err));
    *out = listing.entries;
    entries_sort(out);
    return true;
}

static bool list(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    return list_folder(storage, folder, false, arena, out, err);
}

static bool list_tree(const Storage *storage, const char *folder, Arena *arena, Entries *out, Error *err) {
    return list_folder(storage, folder, true, arena, out, err);
}

// Whether a path is a file and whether it is a folder are two questions, which are asked at once.
typedef struct Examination {
    Listing listing;
    bool is_listed;
    Error listing_error;
    Arena *arena;
    WebReply head;
} Examination;

static bool ask(void *context, uint32_t question, Error *err) {
    Examination *exam = context;
    const S3Object *object = &exam->listing.folder;
    if (question == 0) {
        exam->is_listed = run_listing(&exam->listing, &exam->listing_error);
        return true;
    }
    return s3_call(object, "", &(WebRequest){.method = "HEAD"}, exam->arena, &exam->head, err);
}

static bool examine_in(const Storage *storage, const char *path, Arena *arena, Entry *out, Error *err) {
    Examination exam = {.listing = {.is_deep = true, .is_probe = true, .arena = arena_child(arena)},
                        .arena = arena};
    const S3Object *object = &exam.listing.folder;
    TRY(s3_locate(storage, path, arena, &exam.listing.folder, err));
    bool may_be_file = *path_name(object->key);
    TRY(background_for_each(may_be_file ? 2 : 1, 2, ask, &exam, err));
    *out = (Entry){.name = path};
    const char *size = web_header(&exam.head, "Content-Length"), *etag = web_header(&exam.head, "ETag");
    bool is_file = exam.head.status == 200 && size;
    // Some writers mark a folder with an empty object of its name.
    if (is_file && (!exam.listing.has_keys || strcmp(size, "0") != 0)) {
        *out = (Entry){path,
                       ENTRY_FILE,
                       0,
                       strtoull(size, NULL, 10),
                       etag ? remote_version(etag) : 0,
                       .modified_s = web_parse_time(web_header(&exam.head, "Last-Modified"))};
    } else if (!exam.is_listed) {
        *err = exam.listing_error;
        return false;
    } else if (exam.listing.has_keys || !*object->key) {
        out->kind = ENTRY_FOLDER;
        out->identity = hash_text(text_of(exam.listing.prefix));
    } else if (may_be_file && exam.head.status != 404) {
        return s3_fail(object, "read", &exam.head, arena, err);
    }
    return true;
}

static bool examine(const Storage *storage, const char *path, Entry *out, Error *err) {
    Arena *arena = arena_create(NULL);
    bool ok = examine_in(storage, path, arena, out, err);
    arena_destroy(arena);
    return ok;
}

static bool get(const RemoteFile *file, WebRequest *request, Arena *arena, WebReply *out, Error *err) {
    S3Object object;
    TRY(s3_locate(file->storage, file->location, arena, &object, err));
    TRY(*object.key || fail_with(err, ERR_INVALID_PATH, "'%s' does not name a file", file->location));
    return s3_call(&object, "", request, arena, out, err) &&
           (s3_succeeded(out) || out->status == 416 || s3_fail(&object, "read", out, arena, err));
}

static File *open_file(const Storage *storage, const char *path, Arena *arena, Error *err) {
    return remote_file_open(&(RemoteFile){.storage = storage, .location = path, .shown = path, .get = get},
                            NULL, arena, err);
}

static File *open_known(const Storage *storage, const Entry *known, Arena *arena, Error *err) {
    return remote_file_open(
        &(RemoteFile){.storage = storage, .location = known->name, .shown = known->name, .get = get}, known,
        arena, err);
}

// It often undoes what a cancelled query wrote, so it cannot be cancelled itself.
static bool remove_object(const Storage *storage, const char *path, Error *err) {
    Arena *arena = arena_create(NULL);
    const atomic_bool *is_cancelled = cancel_watch(NULL);
    S3Object object;
    WebReply reply;
    bool ok =
        s3_locate(storage, path, arena, &object, err) &&
        (!*object.key ||
         (s3_call(&object, "", &(WebRequest){.method = "DELETE"}, arena, &reply, err) &&
          (s3_succeeded(&reply) || reply.status == 404 || s3_fail(&object, "remove", &reply, arena, err))));
    cancel_watch(is_cancelled);
    arena_destroy(arena);
    return ok;
}

Storage *s3_storage(Arena *arena, Properties properties, Error *err) {
    S3Storage *s3 = ARENA_NEW(arena, S3Storage);
    *s3 = (S3Storage){
        .storage = {examine, list, open_file, s3_create, remove_object, NULL, open_known, list_tree},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena = arena_child(arena)};
    TRY(s3_read_settings(arena, properties, &s3->settings, err));
    s3->account = aws_account_create(arena, &s3->settings.account);
    return &s3->storage;
}
