// storage/s3_upload.c: a new object. A small one is a single PUT. A larger one goes in parts, which travel
// while the writer makes the next; write() waits only when several are under way.
// Each object carries a random mark, by which a commit whose answer was lost recognises its own work.
#include "base/random.h"
#include "net/background.h"
#include "storage/s3.h"

#include <stdio.h>

#define MARK_HEADER "x-amz-meta-stretto-write"

enum {
    PART_SLOTS = 4,
    PARTS_OF_A_SIZE = 1000, // then it doubles, since S3 takes 10,000
    MAX_PART_BYTES = 1 << 30,
    ABORT_ATTEMPTS = 3,
    ABORT_TIMEOUT_MS = 3000,
    COMPLETE_TIMEOUT_MS = 300000,
};
static const double hurry_pressure = 0.6; // above which only one part is under way

typedef struct Upload Upload;

typedef struct Part {
    BackgroundJob job;
    Upload *upload;
    Block block;
    size_t size_bytes;
    uint32_t number;            // from 1
    bool is_running, is_stored; // the first under the upload's lock
    char etag[128];
    Error err;
} Part;

struct Upload {
    OutputFile file;
    S3Object object;
    CreateMode mode;
    Arena *arena;
    char mark[33];
    const char *query; // "uploadId=…" while an upload in parts is open
    Part parts[PART_SLOTS];
    uint32_t started_count, stored_count;
    TextBuffer manifest;
    atomic_bool is_abandoned;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
};

static Text bytes_of(const Part *part) {
    return (Text){part->size_bytes ? part->block.data : "", part->size_bytes};
}

static void send_part(BackgroundJob *job) {
    Part *part = (Part *)job;
    Upload *upload = part->upload;
    Arena *arena = arena_create(NULL);
    WebReply reply;
    const char *query = string_format(arena, "partNumber=%u&%s", part->number, upload->query);
    part->is_stored = s3_call(&upload->object, query, &(WebRequest){.method = "PUT", .body = bytes_of(part)},
                              arena, &reply, &part->err) &&
                      ((s3_succeeded(&reply) && web_header(&reply, "ETag")) ||
                       s3_fail(&upload->object, "write", &reply, arena, &part->err));
    if (part->is_stored)
        snprintf(part->etag, sizeof part->etag, "%s", web_header(&reply, "ETag"));
    arena_destroy(arena);
    block_free(&part->block);
    pthread_mutex_lock(&upload->lock);
    part->is_running = false;
    pthread_cond_broadcast(&upload->has_changed);
    pthread_mutex_unlock(&upload->lock);
}

static void join_part(Upload *upload, Part *part) {
    if (background_withdraw(&part->job))
        send_part(&part->job);
    background_await(&upload->lock, &upload->has_changed, &part->is_running, &upload->is_abandoned);
}

// Waits until no more than `most` are under way.
static bool await_parts(Upload *upload, uint32_t most, Error *err) {
    for (; upload->started_count - upload->stored_count > most; upload->stored_count++) {
        Part *part = &upload->parts[upload->stored_count % PART_SLOTS];
        join_part(upload, part);
        if (!part->is_stored) {
            *err = part->err;
            return false;
        }
        buffer_printf(&upload->manifest, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
                      part->number, part->etag);
        part->size_bytes = 0;
    }
    return true;
}

static void add_creation_headers(const Upload *upload, WebRequest *request) {
    Arena *arena = upload->arena;
    LIST_PUSH(arena, &request->headers, string_format(arena, MARK_HEADER ": %s", upload->mark));
    FOR_EACH (header, upload->object.s3->settings.creation_headers)
        LIST_PUSH(arena, &request->headers, header);
}

static bool begin_parts(Upload *upload, Error *err) {
    Arena *arena = upload->arena;
    WebRequest request = {.method = "POST"};
    WebReply reply;
    add_creation_headers(upload, &request);
    const atomic_bool *is_cancelled = cancel_watch(NULL); // without its id, it could not be aborted
    bool ok = s3_call(&upload->object, "uploads=", &request, arena, &reply, err);
    cancel_watch(is_cancelled);
    TRY(ok);
    const char *id = s3_succeeded(&reply) ? xml_text(xml_parse(arena, reply.body), "UploadId") : NULL;
    TRY(id || s3_fail(&upload->object, "write", &reply, arena, err));
    upload->query = string_format(arena, "uploadId=%s", url_encode(arena, text_of(id), ""));
    buffer_puts(&upload->manifest, "<CompleteMultipartUpload>");
    return true;
}

static Part *current_part(Upload *upload) { return &upload->parts[upload->started_count % PART_SLOTS]; }

static bool start_part(Upload *upload, Error *err) {
    TRY(upload->query || begin_parts(upload, err));
    Part *part = current_part(upload);
    part->job = (BackgroundJob){.run = send_part, .is_cancelled = &upload->is_abandoned};
    part->upload = upload;
    part->number = ++upload->started_count;
    part->is_running = true;
    bool is_short = budget_pressure(arena_budget(upload->arena), part->size_bytes) > hurry_pressure;
    background_start(&part->job);
    return await_parts(upload, is_short ? 0 : PART_SLOTS - 1, err);
}

static bool write_bytes(OutputFile *file, const void *data, size_t size_bytes, Error *err) {
    Upload *upload = (Upload *)file;
    for (size_t done = 0; done < size_bytes;) {
        Part *part = current_part(upload);
        size_t full = upload->object.s3->settings.part_bytes
                      << MIN(upload->started_count / PARTS_OF_A_SIZE, 10);
        full = MIN(full, MAX_PART_BYTES);
        size_t size = MIN(size_bytes - done, full - part->size_bytes);
        if (!size) {
            TRY(start_part(upload, err));
            continue;
        }
        size_t wanted = part->size_bytes + size; // a thousand small files may be open at once
        TRY(block_grow(&part->block, arena_budget(upload->arena),
                       upload->query || wanted > full / 4 ? full : wanted, err));
        memcpy((char *)part->block.data + part->size_bytes, (const char *)data + done, size);
        part->size_bytes += size;
        done += size;
    }
    file->size_bytes += size_bytes;
    return true;
}

static void abandon(void *object) {
    Upload *upload = object;
    upload->is_abandoned = true;
    const atomic_bool *is_cancelled = cancel_watch(&upload->is_abandoned);
    for (uint32_t i = 0; i < PART_SLOTS; i++) {
        join_part(upload, &upload->parts[i]);
        block_free(&upload->parts[i].block);
    }
    cancel_watch(NULL);
    if (upload->query) {
        Arena *arena = arena_create(NULL);
        WebRequest request = {.method = "DELETE", .attempts = ABORT_ATTEMPTS, .timeout_ms = ABORT_TIMEOUT_MS};
        // If this fails too, the parts stay until a rule of the bucket removes them.
        UNUSED bool is_answered =
            s3_call(&upload->object, upload->query, &request, arena, &(WebReply){0}, &(Error){0});
        arena_destroy(arena);
    }
    upload->query = NULL;
    cancel_watch(is_cancelled);
}

typedef enum Owner { OWNER_UNKNOWN, OWNER_SELF, OWNER_OTHER } Owner;

static Owner find_owner(Upload *upload) {
    WebReply reply;
    if (!s3_call(&upload->object, "", &(WebRequest){.method = "HEAD"}, upload->arena, &reply, &(Error){0}))
        return OWNER_UNKNOWN;
    const char *mark = web_header(&reply, MARK_HEADER);
    if (reply.status != 200)
        return OWNER_UNKNOWN;
    return mark && strcmp(mark, upload->mark) == 0 ? OWNER_SELF : OWNER_OTHER;
}

static bool publish(Upload *upload, WebRequest *request, bool *is_taken, Error *err) {
    Arena *arena = upload->arena;
    if (upload->mode == CREATE_NEW)
        LIST_PUSH(arena, &request->headers, "If-None-Match: *");
    WebReply reply;
    bool is_answered =
        s3_call(&upload->object, upload->query ? upload->query : "", request, arena, &reply, err);
    bool is_whole = !upload->query || (is_answered && xml_find(xml_parse(arena, reply.body), "ETag"));
    if (is_answered && s3_succeeded(&reply) && is_whole)
        return true;
    if (is_answered)
        s3_fail(&upload->object, "write", &reply, arena, err);
    if (!is_answered && !reply.was_repeated)
        return false;
    // Even a first refusal may answer a second request: libcurl repeats one whose connection broke.
    Owner owner = find_owner(upload);
    *is_taken = owner == OWNER_OTHER && upload->mode == CREATE_NEW;
    return owner == OWNER_SELF || *is_taken;
}

static bool commit(OutputFile *file, bool *was_taken, Error *err) {
    Upload *upload = (Upload *)file;
    WebRequest request = {.method = "PUT", .body = bytes_of(current_part(upload))};
    if (upload->query) {
        TRY(start_part(upload, err) && await_parts(upload, 0, err));
        buffer_puts(&upload->manifest, "</CompleteMultipartUpload>");
        request = (WebRequest){
            .method = "POST", .body = buffer_text(&upload->manifest), .timeout_ms = COMPLETE_TIMEOUT_MS};
        LIST_PUSH(upload->arena, &request.headers, "Content-Type: application/xml");
    } else {
        add_creation_headers(upload, &request);
    }
    TRY(cancel_check(err));
    const atomic_bool *is_cancelled = cancel_watch(NULL); // the caller must learn the outcome
    bool is_taken = false, ok = publish(upload, &request, &is_taken, err);
    cancel_watch(is_cancelled);
    if (ok && !is_taken)
        upload->query = NULL;
    abandon(upload);
    return ok && output_report_taken(file, is_taken, was_taken, err);
}

OutputFile *s3_create(const Storage *storage, const char *path, CreateMode mode, Arena *arena, Error *err) {
    Upload *upload = ARENA_NEW(arena, Upload);
    Arena *own = arena_child(arena); // the caller's may be in use on another thread
    *upload = (Upload){.file = {.path = path, .write = write_bytes, .commit = commit},
                       .mode = mode,
                       .arena = own,
                       .manifest.arena = own,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_changed = PTHREAD_COND_INITIALIZER};
    TRY(s3_locate(storage, path, own, &upload->object, err));
    if (!*path_name(upload->object.key))
        return fail_null(err, ERR_INVALID_PATH, "'%s' does not name a file", path);
    random_hex(upload->mark, sizeof upload->mark);
    arena_defer(arena, abandon, upload);
    return &upload->file;
}
