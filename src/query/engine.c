// query/engine.c: starting and stopping the engine: its memory, spill directory, executor and catalogs.
#include "query/internal.h"

#include "base/cache.h"
#include "base/cpu.h"
#include "connector/lake/lake.h"
#include "query/process_share.h"
#include "storage/storage.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LEAST_MEMORY_BYTES = 32 << 20 };

// Code, stacks, sockets, the pool's idle chunks and its gaps are charged to no budget.
static size_t headroom_bytes(size_t memory_bytes) {
    return MIN(memory_bytes / 2, (32 << 20) + memory_bytes / 12);
}

static bool is_writable_directory(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode) && access(path, W_OK | X_OK) == 0;
}

// Spilling to a file system in memory would free none. NULL if there is no disk to write to.
static const char *default_spill_directory(void) {
    const char *const candidates[] = {getenv("TMPDIR"), "/var/tmp", "/tmp", getenv("HOME")};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        struct statfs system;
        if (candidates[i] && is_writable_directory(candidates[i]) && statfs(candidates[i], &system) == 0 &&
            system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC)
            return candidates[i];
    }
    return NULL;
}

static size_t default_memory_bytes(void) { return machine_memory_bytes() / 5 * 4; }

// An option prevails over the etc/ folder.
static bool read_config(Engine *engine, Error *err) {
    EngineOptions *options = &engine->options;
    EtcUse use = options->is_worker ? ETC_FOR_WORKER : options->is_server ? ETC_FOR_SERVER : ETC_FOR_EMBEDDED;
    TRY(etc_read(engine->arena, options->etc_directory, use, &engine->config, err));
    options->is_worker = engine->config.is_worker;
    if (!options->memory_bytes && engine->config.heap_bytes)
        options->memory_bytes = MIN(engine->config.heap_bytes, default_memory_bytes());
    if (!options->spill_directory)
        options->spill_directory = engine->config.spill_directory;
    FOR_EACH (property, options->properties)
        LIST_PUSH(engine->arena, &engine->config.session_defaults, property);
    options->properties = engine->config.session_defaults;
    return true;
}

static bool complete_options(EngineOptions *options, Error *err) {
    TRY(properties_apply(&(SessionValues){0}, options->properties, err));
    if (!options->thread_count)
        options->thread_count = machine_cpu_count();
    if (!options->memory_bytes)
        options->memory_bytes = default_memory_bytes();
    if (options->memory_bytes < LEAST_MEMORY_BYTES)
        return fail_with(err, ERR_CONFIGURATION_INVALID, "Stretto needs at least %dMB of memory",
                         LEAST_MEMORY_BYTES >> 20);
    const char *spill = options->spill_directory;
    if (!spill)
        options->spill_directory = default_spill_directory();
    else if ((mkdir(spill, 0700) != 0 && errno != EEXIST) || !is_writable_directory(spill))
        return fail_with(err, ERR_CONFIGURATION_INVALID, "Cannot spill to '%s': %s", spill, strerror(errno));
    return true;
}

static void destroy_connector(void *connector) { ((Connector *)connector)->ops->destroy(connector); }

static bool mount_catalogs(Engine *engine, Error *err) {
    const EngineOptions *options = &engine->options;
    Connector *files = lake_create(options->data_directory,
                                   options->is_server ? engine_allowed_locations(engine) : NULL, err);
    TRY(files);
    arena_defer(engine->arena, destroy_connector, files);
    RegistryOptions registry = {.budget = &engine->budget,
                                .is_server = options->is_server,
                                .files = files,
                                .has_lake = options->data_directory};
    if (!options->is_worker)
        registry.folder = engine->config.catalog_folder;
    return (engine->registry = registry_create(&registry, engine->arena, err));
}

// It tells this process's query ids from those of the one before.
static void choose_node_id(Engine *engine) {
    static const char digits[] = "abcdefghijkmnpqrstuvwxyz23456789";
    uint64_t bits = hash_combine((uint64_t)clock_epoch_us(), (uint64_t)getpid());
    for (size_t i = 0; i + 1 < sizeof engine->node_id; i++, bits /= 32)
        engine->node_id[i] = digits[bits % 32];
}

static bool start(Engine *engine, Error *err) {
    TRY(read_config(engine, err) && complete_options(&engine->options, err));
    if (!engine->config.group_rules)
        engine->config.group_rules = group_rules_default(engine->arena, engine->options.memory_bytes);
    engine->budget.limit_bytes = engine->options.memory_bytes - headroom_bytes(engine->options.memory_bytes);
    process_share_join(engine->arena, engine->options.memory_bytes / 24,
                       engine->budget.limit_bytes + headroom_bytes(engine->options.memory_bytes) / 4);
    cache_create(&engine->budget, engine->budget.limit_bytes / 2, engine->arena);
    if (engine->options.spill_directory)
        engine->spill = spill_space_create(engine->arena, engine->options.spill_directory,
                                           engine->config.max_spill_bytes, &engine->budget);
    choose_node_id(engine);
    TRY(mount_catalogs(engine, err));
    TRY(engine->executor = executor_create(engine->options.thread_count, err));
    return engine->options.is_worker || manager_start(engine, err);
}

Engine *engine_create(const EngineOptions *options, Error *err) {
    Arena *arena = arena_create(NULL);
    Engine *engine = ARENA_NEW(arena, Engine);
    engine->arena = arena;
    engine->options = *options;
    TAILQ_INIT(&engine->transactions.list);
    if (start(engine, err))
        return engine;
    engine_destroy(engine);
    return NULL;
}

void engine_destroy(Engine *engine) {
    engine_stop(engine);
    if (engine->executor)
        executor_destroy(engine->executor);
    transactions_destroy(&engine->transactions);
    arena_destroy(engine->arena);
}

bool engine_is_worker(const Engine *engine) { return engine->options.is_worker; }
Budget *engine_budget(Engine *engine) { return &engine->budget; }
const char *engine_node_tag(const Engine *engine) { return engine->node_id; }
Executor *engine_executor(Engine *engine) { return engine->executor; }
const NameList *engine_allowed_locations(const Engine *engine) { return &engine->config.allowed_locations; }
SpillSpace *engine_spill_space(const Engine *engine) { return engine->spill; }
uint32_t engine_max_splits_per_node(const Engine *engine) { return engine->config.max_splits_per_node; }
const ServerSettings *engine_server_settings(const Engine *engine) { return &engine->config.server; }
int64_t engine_client_timeout_ns(const Engine *engine) { return engine->config.client_timeout_ns; }

const Access *engine_access(const Engine *engine, const char *user, bool is_authenticated, Arena *arena) {
    return policy_access(&engine->config.policy, (NameList){0}, user, is_authenticated, arena);
}

void engine_set_secret(Engine *engine, const char *secret) { registry_set_secret(engine->registry, secret); }

Connector *engine_find_connector(void *engine, const char *catalog, Text definition, Arena *arena,
                                 Error *err) {
    return registry_find(((Engine *)engine)->registry, catalog, definition, arena, err);
}
