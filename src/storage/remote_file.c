// storage/remote_file.c: reading a file over HTTP. Every reply's ETag, or else its date, and the file's size
// are compared with the first ones, so a query never mixes the bytes of two versions.
#include "base/hash.h"
#include "storage/local.h"
#include "storage/remote.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEPT_BYTES = 128 << 10 }; // most footers, and all of a small file, for the price of one request

// One request.
typedef struct Fetch {
    RemoteFile *file;
    bool is_opening; // then the size is not known, and fewer bytes may come
    uint64_t offset, size_bytes;
    char *out;
    // Of the reply:
    uint64_t total_bytes, version, received_bytes;
    int64_t modified_s;
    int download; // if it brings the whole file unasked; else -1
    bool was_downloaded_before;
} Fetch;

uint64_t remote_version(const char *etag) {
    Text text = text_of(etag);
    if (text.size >= 2 && *etag == '"')
        text = (Text){etag + 1, text.size - 2};
    return hash_text(text) | 1;
}

static bool fail_changed(const RemoteFile *file, Error *err) {
    return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "'%s' changed while the query ran", file->shown);
}

static bool fail_reply(const RemoteFile *file, Error *err) {
    return fail_with(err, ERR_HIVE_FILESYSTEM_ERROR,
                     "Cannot read '%s': the server sent other bytes than were asked for", file->shown);
}

// "bytes FIRST-LAST/TOTAL"
static bool parse_range(const char *range, uint64_t *first, uint64_t *total) {
    TRY(range && strncmp(range, "bytes ", 6) == 0 && strchr(range, '/'));
    char *end;
    *first = strtoull(range + 6, NULL, 10);
    *total = strtoull(strchr(range, '/') + 1, &end, 10);
    return !*end && *first < *total && *total <= INT64_MAX;
}

static bool read_headers(Fetch *fetch, const WebReply *reply, Error *err) {
    RemoteFile *file = fetch->file;
    const char *etag = web_header(reply, "ETag"), *date = web_header(reply, "Last-Modified");
    const char *length = web_header(reply, "Content-Length");
    uint64_t first = 0;
    fetch->version = remote_version(etag ? etag : date ? date : "");
    fetch->modified_s = web_parse_time(date);
    fetch->total_bytes = length && reply->status == 200 ? strtoull(length, NULL, 10) : 0;
    if (fetch->download >= 0)
        close(fetch->download);
    fetch->download = -1;
    if (reply->status == 200 && file->downloads) {
        if (etag) // a date is too coarse to tell that a new query may use it
            fetch->download = downloads_find(file->downloads, file->location, fetch->version);
        fetch->was_downloaded_before = fetch->download >= 0;
        return fetch->was_downloaded_before || (fetch->download = download_begin(err)) >= 0;
    }
    if (reply->status == 206)
        TRY(parse_range(web_header(reply, "Content-Range"), &first, &fetch->total_bytes) ||
            fail_reply(file, err));
    if (fetch->is_opening) {
        fetch->size_bytes = MIN(fetch->total_bytes, KEPT_BYTES);
        fetch->offset = file->downloads ? 0 : fetch->total_bytes - fetch->size_bytes;
    }
    TRY(fetch->is_opening || fetch->total_bytes == file->file.size_bytes || fail_changed(file, err));
    return first == fetch->offset || fail_reply(file, err);
}

static bool receive(void *context, const WebReply *reply, uint64_t offset, Text piece, bool *has_enough,
                    Error *err) {
    Fetch *fetch = context;
    TRY(offset || read_headers(fetch, reply, err));
    fetch->received_bytes = offset + piece.size;
    if (fetch->download >= 0) {
        *has_enough = fetch->was_downloaded_before;
        return *has_enough || local_write_all(fetch->download, piece.data, piece.size) ||
               local_fail("download", fetch->file->shown, err);
    }
    TRY(fetch->received_bytes <= fetch->size_bytes || fail_reply(fetch->file, err));
    memcpy(fetch->out + offset, piece.data, piece.size);
    return true;
}

static bool request_range(Fetch *fetch, Arena *arena, Error *err) {
    RemoteFile *file = fetch->file;
    WebRequest request = {.method = "GET", .is_repeatable = true, .receive = receive, .context = fetch};
    // S3 can count from the end; many web servers cannot.
    LIST_PUSH(arena, &request.headers,
              fetch->is_opening && !file->downloads
                  ? string_format(arena, "Range: bytes=-%d", KEPT_BYTES)
                  : string_format(arena, "Range: bytes=%" PRIu64 "-%" PRIu64, fetch->offset,
                                  fetch->offset + fetch->size_bytes - 1));
    WebReply reply;
    TRY(file->get(file, &request, arena, &reply, err));
    if (reply.status == 416 || !fetch->received_bytes) { // it is empty
        TRY(fetch->is_opening || fail_changed(file, err));
        reply.status = 416;
        TRY(read_headers(fetch, &reply, err));
        fetch->received_bytes = 0;
    }
    struct stat status;
    if (fetch->download < 0)
        return fetch->received_bytes == fetch->size_bytes || fail_reply(file, err);
    TRY(fstat(fetch->download, &status) == 0 || local_fail("download", file->shown, err));
    fetch->total_bytes = (uint64_t)status.st_size;
    if (!fetch->was_downloaded_before)
        downloads_add(file->downloads, file->location, fetch->version, fetch->download);
    return fetch->is_opening || fetch->total_bytes == file->file.size_bytes || fail_changed(file, err);
}

// Afterwards the bytes are in `out`, or else the file has a download.
static bool run_fetch(Fetch *fetch, Error *err) {
    RemoteFile *file = fetch->file;
    Arena *arena = arena_create(NULL);
    fetch->download = -1;
    bool ok = request_range(fetch, arena, err);
    arena_destroy(arena);
    pthread_mutex_lock(&file->lock);
    if (ok && !file->pinned_version)
        file->pinned_version = fetch->version;
    ok = ok && (file->pinned_version == fetch->version || fail_changed(file, err));
    if (ok && file->download < 0)
        file->download = fetch->download;
    else if (fetch->download >= 0)
        close(fetch->download);
    pthread_mutex_unlock(&file->lock);
    return ok;
}

static bool fetch_and_keep(Fetch *fetch, Error *err) {
    RemoteFile *file = fetch->file;
    Block block = {0};
    TRY(block_reserve(&block, file->budget, fetch->size_bytes, err));
    fetch->out = block.data;
    bool ok = run_fetch(fetch, err);
    pthread_mutex_lock(&file->lock);
    if (ok && fetch->download < 0) {
        block_free(&file->kept);
        file->kept = block;
        file->kept_offset = fetch->offset;
        file->kept_bytes = fetch->size_bytes;
    } else {
        block_free(&block);
    }
    pthread_mutex_unlock(&file->lock);
    return ok;
}

static bool read_bytes(File *base, uint64_t offset, size_t size_bytes, void *out, Error *err) {
    RemoteFile *file = (RemoteFile *)base;
    if (offset > base->size_bytes || size_bytes > base->size_bytes - offset)
        return fail_with(err, ERR_HIVE_BAD_DATA, "'%s' ends too early", file->shown);
    uint64_t tail = base->size_bytes - MIN(base->size_bytes, KEPT_BYTES);
    while (size_bytes) {
        pthread_mutex_lock(&file->lock);
        int download = file->download;
        bool is_kept =
            offset >= file->kept_offset && offset + size_bytes <= file->kept_offset + file->kept_bytes;
        if (is_kept)
            memcpy(out, (const char *)file->kept.data + (offset - file->kept_offset), size_bytes);
        pthread_mutex_unlock(&file->lock);
        if (is_kept)
            break;
        if (download >= 0)
            return local_read_all(download, file->shown, offset, size_bytes, out, err);
        if (offset >= tail && offset + size_bytes == base->size_bytes) {
            TRY(fetch_and_keep(&(Fetch){file, .offset = tail, .size_bytes = base->size_bytes - tail}, err));
            continue;
        }
        Fetch fetch = {file, .offset = offset, .size_bytes = size_bytes, .out = out};
        TRY(run_fetch(&fetch, err));
        if (fetch.download < 0)
            break;
    }
    return true;
}

static void close_file(void *object) {
    RemoteFile *file = object;
    block_free(&file->kept);
    if (file->download >= 0)
        close(file->download);
}

// An object store's tag follows the bytes. A web server's may be made of a size and a time in seconds.
static File *describe(RemoteFile *file, uint64_t size_bytes, uint64_t version, int64_t modified_s) {
    uint64_t stamp = file->downloads || version == remote_version("") ? 0 : version;
    file->file = (File){file->location, size_bytes, version, modified_s, read_bytes, true, stamp};
    return &file->file;
}

File *remote_file_open(const RemoteFile *model, const Entry *known, Arena *arena, Error *err) {
    RemoteFile *file = arena_copy(arena, model, sizeof *model);
    file->budget = arena_budget(arena);
    file->download = -1;
    pthread_mutex_init(&file->lock, NULL);
    arena_defer(arena, close_file, file);
    if (known) {
        file->pinned_version = known->version;
        if (file->downloads)
            file->download = downloads_find(file->downloads, file->location, known->version);
        return describe(file, known->size_bytes, known->version, known->modified_s);
    }
    Fetch fetch = {file, .is_opening = true, .size_bytes = KEPT_BYTES};
    TRY(fetch_and_keep(&fetch, err));
    return describe(file, fetch.total_bytes, fetch.version, fetch.modified_s);
}
