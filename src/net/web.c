// net/web.c: blocking requests with libcurl, and their retries.
#include "net/web.h"

#include "base/cpu.h"
#include "base/random.h"
#include "net/background.h"
#include "net/curl.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum {
    DEFAULT_ATTEMPTS = 8,
    DEFAULT_TIMEOUT_MS = 30000,
    CONNECT_TIMEOUT_MS = 5000,
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 20000,
    MOST_TIMEOUTS = 3, // each has taken long already
    MAX_BODY_BYTES = 256 << 20,
    MAX_HEADERS = 1000,
    RECEIVE_BUFFER_BYTES = 256 << 10,
    KEPT_SESSIONS = 128,
    SESSION_CONNECTIONS = 3,
    KEPT_CONNECTION_SECONDS = 20,
};

// One thread's at a time. The multi handle keeps the connections.
typedef struct Session {
    CURLM *multi;
    CURL *handle;
} Session;

static struct {
    pthread_mutex_t lock;
    bool is_loaded;
    Curl curl;
    Session idle[KEPT_SESSIONS]; // a stack, so that the warmest is taken
    uint32_t idle_count;
} library = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const Curl *const curl = &library.curl;

typedef enum Outcome {
    REPLIED,
    NOT_SENT,
    BROKEN,
    TIMED_OUT,
    HOPELESS,
} Outcome;

typedef struct Attempt {
    const WebRequest *request;
    Arena *arena;
    CURL *handle;
    WebReply *reply;
    TextBuffer body;
    uint64_t received_bytes;
    bool has_enough, has_failed;
    Error *err;
} Attempt;

static bool load_library(Error *err) {
    pthread_mutex_lock(&library.lock);
    bool ok = library.is_loaded = library.is_loaded || curl_load(&library.curl, err);
    pthread_mutex_unlock(&library.lock);
    return ok;
}

static void close_session(Session session) {
    curl->easy_cleanup(session.handle);
    curl->multi_cleanup(session.multi);
}

static bool take_session(Session *out, Error *err) {
    TRY(load_library(err));
    pthread_mutex_lock(&library.lock);
    *out = library.idle_count ? library.idle[--library.idle_count] : (Session){0};
    pthread_mutex_unlock(&library.lock);
    if (out->multi)
        return true;
    *out = (Session){curl->multi_init(), curl->easy_init()};
    if (out->multi && out->handle &&
        curl->multi_setopt(out->multi, CURLMOPT_MAXCONNECTS, (long)SESSION_CONNECTIONS) == CURLM_OK)
        return true;
    close_session(*out);
    return fail_with(err, ERR_GENERIC_INSUFFICIENT_RESOURCES, "Cannot start the HTTP client");
}

void web_close_connections(void) {
    pthread_mutex_lock(&library.lock);
    while (library.idle_count)
        close_session(library.idle[--library.idle_count]);
    pthread_mutex_unlock(&library.lock);
}

static void return_session(Session session) {
    curl->easy_reset(session.handle);
    pthread_mutex_lock(&library.lock);
    bool is_kept = library.idle_count < KEPT_SESSIONS;
    if (is_kept)
        library.idle[library.idle_count++] = session;
    pthread_mutex_unlock(&library.lock);
    if (!is_kept)
        close_session(session);
}

static const char *find_header(NameList headers, const char *name) {
    size_t size = strlen(name);
    FOR_EACH (line, headers)
        if (strncasecmp(line, name, size) == 0 && line[size] == ':')
            return line + size + 1 + strspn(line + size + 1, " \t");
    return NULL;
}

const char *web_header(const WebReply *reply, const char *name) { return find_header(reply->headers, name); }

static size_t receive_header(char *data, UNUSED size_t unit, size_t size, void *context) {
    Attempt *attempt = context;
    Text line = {data, size};
    while (line.size && strchr("\r\n\t ", data[line.size - 1]))
        line.size--;
    if (size > 5 && memcmp(data, "HTTP/", 5) == 0) {
        long status = 0;
        curl->easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status);
        attempt->reply->status = (uint32_t)status;
        attempt->reply->headers.count = 0;
    } else if (line.size) {
        LIST_PUSH(attempt->arena, &attempt->reply->headers, text_to_string(attempt->arena, line));
    }
    return attempt->reply->headers.count < MAX_HEADERS ? size : 0;
}

static size_t receive_body(char *data, UNUSED size_t unit, size_t size, void *context) {
    Attempt *attempt = context;
    const WebRequest *request = attempt->request;
    if (request->receive && attempt->reply->status / 100 == 2) {
        attempt->has_failed = !request->receive(request->context, attempt->reply, attempt->received_bytes,
                                                (Text){data, size}, &attempt->has_enough, attempt->err);
    } else if (attempt->body.size + size > MAX_BODY_BYTES) {
        attempt->has_failed =
            !fail_with(attempt->err, ERR_HIVE_FILESYSTEM_ERROR, "The reply from %s is over %d MB",
                       url_public(attempt->arena, request->url), MAX_BODY_BYTES >> 20);
    } else {
        buffer_append(&attempt->body, (Text){data, size});
        attempt->has_failed = !budget_check(arena_budget(attempt->arena), attempt->err);
    }
    attempt->received_bytes += size;
    return attempt->has_failed || attempt->has_enough ? CURL_WRITEFUNC_ERROR : size;
}

static struct curl_slist *make_headers(const WebRequest *request, Arena *arena, Error *err) {
    NameList lines = {0};
    FOR_EACH (line, request->headers)
        LIST_PUSH(arena, &lines, line);
    if (request->signing.account)
        TRY(aws_sign(&request->signing, request->method, request->url, request->body, arena, &lines, err));
    // A header without a value removes one that libcurl would add.
    LIST_PUSH(arena, &lines, "Expect:");
    if (!find_header(lines, "Content-Type"))
        LIST_PUSH(arena, &lines, "Content-Type:");
    struct curl_slist *list = ARENA_ARRAY(arena, struct curl_slist, lines.count);
    FOR_EACH (line, lines) {
        if (strpbrk(line, "\r\n"))
            return fail_null(err, ERR_CONFIGURATION_INVALID, "The header %.*s cannot hold a line break",
                             (int)strcspn(line, ":\r\n"), line);
        list[line_at] =
            (struct curl_slist){(char *)line, line_at + 1 < lines.count ? &list[line_at + 1] : NULL};
    }
    return list;
}

static void set_options(Attempt *attempt, struct curl_slist *headers, uint32_t timeout_ms) {
    const WebRequest *request = attempt->request;
    CURL *handle = attempt->handle;
    __auto_type set = curl->easy_setopt;
    set(handle, CURLOPT_URL, request->url);
    set(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    set(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    set(handle, CURLOPT_USERAGENT, "Stretto/" STRETTO_VERSION);
    set(handle, CURLOPT_HTTPHEADER, headers);
    set(handle, CURLOPT_HEADERFUNCTION, receive_header);
    set(handle, CURLOPT_HEADERDATA, attempt);
    set(handle, CURLOPT_WRITEFUNCTION, receive_body);
    set(handle, CURLOPT_WRITEDATA, attempt);
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_PATH_AS_IS, 1L); // it is signed, or has been checked
    set(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    set(handle, CURLOPT_MAXAGE_CONN, (long)KEPT_CONNECTION_SECONDS);
    set(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(timeout_ms, CONNECT_TIMEOUT_MS));
    // When a kept connection breaks, libcurl sends the request again without saying so.
    set(handle, CURLOPT_FRESH_CONNECT,
        (long)(!request->is_repeatable && strcmp(request->method, "GET") != 0));
    if (request->wants_compression)
        set(handle, CURLOPT_ACCEPT_ENCODING, "zstd, gzip, identity;q=0.1");
    if (request->avoids_proxy || request->route.proxy)
        set(handle, CURLOPT_PROXY, request->avoids_proxy ? "" : request->route.proxy);
    if (request->route.trusts_anyone) {
        set(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        set(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    const char *bundle = request->signing.account ? getenv("AWS_CA_BUNDLE") : request->route.authorities;
    bundle = bundle ? bundle : getenv("SSL_CERT_FILE");
    if (bundle && *bundle)
        set(handle, CURLOPT_CAINFO, bundle);
    set(handle, CURLOPT_CAPATH, NULL); // the same certificates again, which each connection would parse
    if (strcmp(request->method, "HEAD") == 0) {
        set(handle, CURLOPT_NOBODY, 1L);
        return;
    }
    set(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body.size || *request->method == 'P') {
        set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        set(handle, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
    }
}

static CURLcode transfer(Attempt *attempt, CURLM *multi, uint32_t timeout_ms) {
    uint64_t progress = 0;
    for (int64_t progress_ns = clock_monotonic_ns();;) {
        int running;
        if (curl->multi_perform(multi, &running) != CURLM_OK)
            return CURLE_OUT_OF_MEMORY;
        const CURLMsg *message = curl->multi_info_read(multi, &(int){0});
        if (message)
            return message->data.result;
        if ((attempt->has_failed = !cancel_check(attempt->err)))
            return CURLE_ABORTED_BY_CALLBACK;
        curl_off_t sent = 0;
        curl->easy_getinfo(attempt->handle, CURLINFO_SIZE_UPLOAD_T, &sent);
        int64_t now_ns = clock_monotonic_ns();
        if (progress != attempt->received_bytes + (uint64_t)sent)
            progress_ns = now_ns;
        else if (now_ns - progress_ns > timeout_ms * INT64_C(1000000))
            return CURLE_OPERATION_TIMEDOUT;
        progress = attempt->received_bytes + (uint64_t)sent;
        curl->multi_poll(multi, NULL, 0, BACKGROUND_CHECK_MS, NULL);
    }
}

static Outcome outcome_of(CURLcode code, bool was_sent) {
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_FAIL_REWIND: return was_sent ? BROKEN : NOT_SENT;
    case CURLE_OPERATION_TIMEDOUT: return TIMED_OUT;
    default: return HOPELESS;
    }
}

static Outcome try_once(const WebRequest *request, Arena *arena, WebReply *reply, bool *was_sent,
                        Error *err) {
    Session session;
    struct curl_slist *headers = make_headers(request, arena, err);
    if (!headers || !cancel_check(err) || !take_session(&session, err))
        return HOPELESS;
    Attempt attempt = {request, arena, session.handle, reply, {.arena = arena}, .err = err};
    uint32_t timeout_ms = request->timeout_ms ? request->timeout_ms : DEFAULT_TIMEOUT_MS;
    set_options(&attempt, headers, timeout_ms);
    CURLcode code = curl->multi_add_handle(session.multi, session.handle) == CURLM_OK
                        ? transfer(&attempt, session.multi, timeout_ms)
                        : CURLE_OUT_OF_MEMORY;
    long request_bytes = 0;
    curl->easy_getinfo(session.handle, CURLINFO_REQUEST_SIZE, &request_bytes);
    *was_sent = request_bytes > 0;
    curl->multi_remove_handle(session.multi, session.handle);
    return_session(session);
    reply->body = buffer_text(&attempt.body);
    if (attempt.has_failed)
        return HOPELESS;
    if (code == CURLE_OK || attempt.has_enough)
        return REPLIED;
    fail_with(err, ERR_HIVE_FILESYSTEM_ERROR, "%s %s failed: %s", request->method,
              url_public(arena, request->url), curl->easy_strerror(code));
    return outcome_of(code, *was_sent);
}

static bool is_transient(const WebRequest *request, const WebReply *reply) {
    uint32_t status = reply->status;
    return status == 408 || status == 500 || (status >= 502 && status <= 504) ||
           (request->is_transient && request->is_transient(reply));
}

// Doubles each time, and is random, so that clients that failed together do not return together.
static uint32_t pause_ms(uint32_t attempt, const WebReply *reply) {
    uint64_t most = MIN((uint64_t)FIRST_PAUSE_MS << MIN(attempt - 1, 20), LONGEST_PAUSE_MS);
    uint64_t pause = most / 2 + random_next(&(uint64_t){0}) % (most / 2);
    const char *asked = web_header(reply, "Retry-After");
    uint64_t asked_s = asked ? strtoul(asked, NULL, 10) : 0;
    return (uint32_t)MAX(pause, MIN(asked_s, LONGEST_PAUSE_MS / 1000) * 1000);
}

bool web_call(const WebRequest *request, Arena *arena, WebReply *out, Error *err) {
    uint32_t attempts = request->attempts ? request->attempts : DEFAULT_ATTEMPTS, timeouts = 0;
    bool may_have_acted = false;
    for (uint32_t attempt = 1;; attempt++) {
        *out = (WebReply){.body = text_of(""), .was_repeated = may_have_acted};
        bool was_sent = false;
        Outcome outcome = try_once(request, arena, out, &was_sent, err);
        bool is_harmless = outcome == REPLIED ? out->status == 429 : !was_sent;
        bool may_pass = outcome == REPLIED ? is_harmless || is_transient(request, out) : outcome != HOPELESS;
        may_have_acted |= !is_harmless;
        timeouts += outcome == TIMED_OUT;
        bool is_last = !may_pass || !(is_harmless || request->is_repeatable) || attempt == attempts ||
                       timeouts == MOST_TIMEOUTS;
        if (is_last && outcome == REPLIED)
            return true;
        out->was_repeated = may_have_acted;
        TRY(!is_last && background_sleep(pause_ms(attempt, out), err));
    }
}

const char *url_resolve(Arena *arena, const char *base, const char *reference) {
    TRY(load_library(&(Error){0}));
    CURLU *url = curl->url();
    char *whole = NULL;
    bool ok = url && !curl->url_set(url, CURLUPART_URL, base, 0) &&
              !curl->url_set(url, CURLUPART_URL, reference, CURLU_ALLOW_SPACE) &&
              !curl->url_get(url, CURLUPART_URL, &whole, 0);
    const char *resolved = ok ? text_to_string(arena, text_of(whole)) : NULL;
    curl->free(whole);
    curl->url_cleanup(url);
    return resolved;
}

int64_t web_parse_time(const char *text) {
    struct tm fields = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : NULL;
    if (!rest)
        return text && load_library(&(Error){0}) ? MAX(curl->getdate(text, NULL), 0) : 0;
    struct tm zone = {0};
    strptime(rest + strspn(rest, ".0123456789"), "%z", &zone);
    return timegm(&fields) - zone.tm_gmtoff;
}
