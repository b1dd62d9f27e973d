// adbc/database.c: a database's options, and starting and stopping its engine.
#include "adbc/database.h"

#include "adbc/options.h"
#include "base/thread.h"
#include "protocol/units.h"
#include "query/etc/config_file.h"
#include "query/local_session.h"
#include "query/process_share.h"
#include "storage/locations.h"
#include "storage/storage.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, STARTING_STACK_BYTES = 16 << 20 }; // access rules hold SQL

static const char *const own_keys[] = {"data", "etc", "spill_dir", "memory", "threads", NULL};

static AdbcStatusCode database_new(struct AdbcDatabase *handle, UNUSED AdbcError *error) {
    Arena *arena = arena_create(NULL);
    Database *database = handle->private_data = ARENA_NEW(arena, Database);
    *database = (Database){.arena = arena, .references = 1, .notes.arena = arena};
    return ADBC_STATUS_OK;
}

static AdbcStatusCode set_option(struct AdbcDatabase *handle, const char *key, const char *value,
                                 AdbcError *error) {
    Database *database = handle->private_data;
    Error err;
    if (!database || database->engine)
        return adbc_report_state(error, "A database takes options only between its New and its Init");
    Arena *arena = database->arena;
    if (!names_have(own_keys, key))
        return adbc_outcome(adbc_set_session_option(arena, &database->session, key, value, own_keys, &err),
                            error, &err);
    LIST_PUSH(arena, &database->given,
              (Property){text_to_string(arena, text_of(key)),
                         value && *value ? text_to_string(arena, text_of(value)) : NULL});
    return ADBC_STATUS_OK;
}

static AdbcStatusCode get_option(struct AdbcDatabase *handle, const char *key, char *out, size_t *size,
                                 AdbcError *error) {
    const Database *database = handle->private_data;
    const char *value = !database                   ? NULL
                        : strcmp(key, "notes") == 0 ? buffer_string(&database->notes)
                        : names_have(own_keys, key) ? properties_get(database->given, key)
                                                    : adbc_get_session_option(&database->session, key);
    return adbc_give_option(key, value, out, size, error);
}

// The program may change its working directory later.
static const char *absolute_option(const Database *database, const char *key) {
    const char *path = properties_get(database->given, key);
    char *directory = path && !location_is_absolute(path) ? getcwd(NULL, 0) : NULL;
    path = directory ? path_join(database->arena, directory, path) : path;
    free(directory);
    return path;
}

static bool read_options(Database *database, Error *err) {
    const char *memory = properties_get(database->given, "memory"),
               *threads = properties_get(database->given, "threads");
    int64_t memory_bytes = 0;
    char *end = "";
    long thread_count = threads ? strtol(threads, &end, 10) : 0;
    if (memory && (!data_size_parse(memory, &memory_bytes) || memory_bytes == 0))
        return adbc_fail_option_value("memory", memory, "a size such as 512MB or 4GB", err);
    if (threads && (*end || thread_count < 1 || thread_count > MOST_THREADS))
        return adbc_fail_option_value(
            "threads", threads, string_format(database->arena, "a number from 1 to %d", MOST_THREADS), err);
    database->options = (EngineOptions){.data_directory = absolute_option(database, "data"),
                                        .etc_directory = absolute_option(database, "etc"),
                                        .spill_directory = absolute_option(database, "spill_dir"),
                                        .memory_bytes = (size_t)memory_bytes,
                                        .thread_count = (uint32_t)thread_count,
                                        .properties = database->session.properties};
    return true;
}

static _Thread_local TextBuffer *notes; // of the database that this thread opens

static void take_note(const char *message) {
    if (notes)
        buffer_printf(notes, "%s\n", message);
}

static void divert_notes(void) { config_reporter = take_note; }

typedef struct Opening {
    Database *database;
    Error err;
} Opening;

static void *open_engine(void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Opening *opening = context;
    Database *database = opening->database;
    pthread_once(&once, divert_notes);
    notes = &database->notes;
    if (read_options(database, &opening->err))
        database->engine = engine_create(&database->options, &opening->err);
    notes = NULL;
    return NULL;
}

static void *close_engine(void *engine) {
    engine_destroy(engine);
    process_share_give_back();
    return NULL;
}

// Opening and closing go apart from the caller's stack, locale and signals, if there is a thread to be had.
static void run_apart(void *(*work)(void *), void *context) {
    pthread_t thread;
    if (thread_start(&thread, STARTING_STACK_BYTES, work, context) == 0)
        pthread_join(thread, NULL);
    else
        work(context);
}

static AdbcStatusCode database_init(struct AdbcDatabase *handle, AdbcError *error) {
    Database *database = handle->private_data;
    if (!database || database->engine)
        return adbc_report_state(error, "A database is opened once, after its New");
    Opening opening = {.database = database};
    run_apart(open_engine, &opening);
    if (!database->engine)
        return adbc_report(error, &opening.err);
    local_session_choose_schema(&database->session, database->options.data_directory);
    database->session = local_session(database->arena, &database->session);
    return ADBC_STATUS_OK;
}

void adbc_database_unreference(Database *database) {
    if (--database->references)
        return;
    if (database->engine)
        run_apart(close_engine, database->engine);
    arena_destroy(database->arena);
}

static AdbcStatusCode database_release(struct AdbcDatabase *handle, AdbcError *error) {
    if (!handle->private_data)
        return adbc_report_state(error, "The database has been released");
    adbc_database_unreference(handle->private_data);
    handle->private_data = NULL;
    return ADBC_STATUS_OK;
}

void adbc_database_fill(struct AdbcDriver *driver) {
    driver->DatabaseNew = database_new;
    driver->DatabaseSetOption = set_option;
    driver->DatabaseGetOption = get_option;
    driver->DatabaseInit = database_init;
    driver->DatabaseRelease = database_release;
}
