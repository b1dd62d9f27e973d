// query/etc/settings.c: config.properties, node.properties and jvm.config.
#include "query/etc/settings.h"

#include "base/scanner.h"
#include "net/address.h"
#include "protocol/settings.h"
#include "protocol/units.h"
#include "query/etc/names.h"
#include "query/properties.h"
#include "storage/locations.h"

#include <ctype.h>
#include <fnmatch.h>

// A setting, and what stands for it here. Lists of them end with a row of zeros.
typedef struct Synonym {
    const char *setting, *here;
} Synonym;

static const char *find_synonym(const Synonym *synonyms, const char *setting) {
    while (synonyms->setting && strcmp(synonyms->setting, setting) != 0)
        synonyms++;
    return synonyms->here;
}

static const Synonym session_synonyms[] = {
    {"enable-dynamic-filtering", "enable_dynamic_filtering"},
    {"join-distribution-type", "join_distribution_type"},
    {"max-recursion-depth", "max_recursion_depth"},
    {"optimizer.join-reordering-strategy", "join_reordering_strategy"},
    {"query.max-cpu-time", "query_max_cpu_time"},
    {"query.max-execution-time", "query_max_execution_time"},
    {"query.max-memory", "query_max_memory"},
    {"query.max-memory-per-node", "query_max_memory"},
    {"query.max-planning-time", "query_max_planning_time"},
    {"query.max-run-time", "query_max_run_time"},
    {"query-max-spill-per-node", "query_max_spill"},
    {"retry-policy", "retry_policy"},
    {"spill-enabled", "spill_enabled"},
    {"sql.forced-session-time-zone", TIME_ZONE_PROPERTY},
    {0},
};

static const Synonym alternatives[] = {
    {"event-listener.config-files", QUERY_LOG_SETTING},
    {"node.data-dir", "--data or spiller-spill-path"},
    {"task.concurrency", "--threads"},
    {"task.max-worker-threads", "--threads"},
    {0},
};

// Values are not shown: they may be secrets.
bool etc_pass_over(const ConfigFile *file, Property setting) {
    const char *alternative = find_synonym(alternatives, setting.name);
    if (setting_asks_for_protection(setting))
        return config_fail(file, "%s is a security setting that Stretto cannot honour", setting.name);
    config_report(file, "%s has no effect%s%s", setting.name, alternative ? ": use " : "",
                  alternative ? alternative : "");
    return true;
}

// One setting, and where it goes.
typedef struct Reader {
    const ConfigFile *file;
    const char *directory;
    Property setting;
    Config *config;
} Reader;

static bool fail_value(const Reader *reader, const char *expected) {
    return config_fail(reader->file, "%s takes %s, not '%s'", reader->setting.name, expected,
                       reader->setting.value);
}

// Trino's choices that Stretto makes for itself.
static bool is_trinos_own_choice(Property setting) {
    static const Property choices[] = {{"optimizer.join-reordering-strategy", "ELIMINATE_CROSS_JOINS"},
                                       {"query.max-memory-per-node", "*%"},
                                       {"retry-policy", "TASK"}};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (strcmp(choices[i].name, setting.name) == 0 &&
            fnmatch(choices[i].value, setting.value, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

// Of two limits on a query's memory, the lesser holds.
static bool read_session_default(const Reader *reader, const char *name) {
    Properties *defaults = &reader->config->session_defaults;
    SessionValues earlier = {0}, given = {0};
    Error fault;
    if (is_trinos_own_choice(reader->setting)) {
        config_report(reader->file, "%s=%s has no effect", reader->setting.name, reader->setting.value);
        return true;
    }
    if (!properties_apply(&earlier, *defaults, &fault) ||
        !property_find(name, &fault)->set(&given, reader->setting.value, &fault))
        return config_fail(reader->file, "%s: %s", reader->setting.name, fault.message);
    if (!earlier.max_memory_bytes || given.max_memory_bytes < earlier.max_memory_bytes)
        LIST_PUSH(reader->file->arena, defaults, (Property){name, reader->setting.value});
    return true;
}

static bool read_flag(const Reader *reader, bool *out) {
    *out = strcasecmp(reader->setting.value, "true") == 0;
    return *out || strcasecmp(reader->setting.value, "false") == 0 || fail_value(reader, "true or false");
}

// etc_read_node() has acted on it.
static bool read_coordinator(const Reader *reader) { return read_flag(reader, &(bool){0}); }

static bool read_include_coordinator(const Reader *reader) {
    return read_flag(reader, &reader->config->server.coordinator_works);
}

static bool read_console(const Reader *reader) {
    return read_flag(reader, &reader->config->server.has_console);
}

static bool read_discovery(const Reader *reader) {
    Text origin = text_of(reader->setting.value);
    origin.size -= origin.size && origin.data[origin.size - 1] == '/';
    const char *uri = reader->config->server.discovery_uri = text_to_string(reader->file->arena, origin);
    return (origin_authority(uri) && authority_parse(origin_authority(uri), &(Authority){0})) ||
           config_fail(reader->file, "discovery.uri takes a URL such as http://10.0.0.1:8080");
}

static bool read_environment(const Reader *reader) {
    const char *name = reader->config->server.environment = reader->setting.value;
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || name[size] == '_' || name[size] == '-')
        size++;
    return (size && !name[size]) || fail_value(reader, "letters, digits, '_' and '-'");
}

static bool read_max_splits(const Reader *reader) {
    Scanner in = scanner_of(text_of(reader->setting.value));
    int64_t count;
    if (!scan_digits(&in, 1, 9, &count) || !scan_done(&in) || count == 0)
        return fail_value(reader, "a number from 1 to 999999999");
    reader->config->max_splits_per_node = (uint32_t)count;
    return true;
}

static bool read_client_timeout(const Reader *reader) {
    int64_t *timeout_ns = &reader->config->client_timeout_ns;
    return (duration_parse(reader->setting.value, timeout_ns) && *timeout_ns) ||
           fail_value(reader, "a duration such as 30s or 10m");
}

static bool read_spill_path(const Reader *reader) {
    NameList folders = setting_items(reader->file->arena, reader->setting.value);
    if (!folders.count)
        return fail_value(reader, "a folder");
    if (folders.count > 1)
        config_report(reader->file, "only the first folder of spiller-spill-path is used");
    reader->config->spill_directory = folders.items[0];
    return true;
}

static bool read_max_spill(const Reader *reader) {
    int64_t size_bytes;
    if (!data_size_parse(reader->setting.value, &size_bytes) || size_bytes == 0)
        return fail_value(reader, "a size such as 100GB");
    reader->config->max_spill_bytes = (size_t)size_bytes;
    return true;
}

static bool read_management(const Reader *reader) {
    bool is_static = strcasecmp(reader->setting.value, "static") == 0;
    reader->config->catalog_management = is_static ? CATALOGS_STATIC : CATALOGS_DYNAMIC;
    return is_static || strcasecmp(reader->setting.value, "dynamic") == 0 ||
           fail_value(reader, "static or dynamic");
}

static bool read_catalog_folder(const Reader *reader) {
    reader->config->catalog_folder =
        config_resolve_path(reader->file->arena, reader->directory, reader->setting.value);
    return true;
}

static bool read_allowed_locations(const Reader *reader) {
    reader->config->allowed_locations = setting_items(reader->file->arena, reader->setting.value);
    return true;
}

// A setting has a reader, or else its value is a string at `offset` in Config.
static const struct SettingDef {
    const char *name;
    bool (*read)(const Reader *reader);
    size_t offset;
} defs[] = {
    {"catalog.config-dir", read_catalog_folder, 0},
    {"catalog.management", read_management, 0},
    {"coordinator", read_coordinator, 0},
    {"discovery.uri", read_discovery, 0},
    {"max-spill-per-node", read_max_spill, 0},
    {"node.bind-ip", NULL, offsetof(Config, server.bind_address)},
    {"node.environment", read_environment, 0},
    {"node.internal-address", NULL, offsetof(Config, server.advertised)},
    {"node-scheduler.include-coordinator", read_include_coordinator, 0},
    {"node-scheduler.max-splits-per-node", read_max_splits, 0},
    {"query.client.timeout", read_client_timeout, 0},
    {"spiller-spill-path", read_spill_path, 0},
    {"sql.default-catalog", NULL, offsetof(Config, server.default_catalog)},
    {"sql.default-schema", NULL, offsetof(Config, server.default_schema)},
    {"web-ui.enabled", read_console, 0},
    {ALLOWED_LOCATIONS, read_allowed_locations, 0},
    {QUERY_LOG_SETTING, NULL, offsetof(Config, server.query_log)},
};

static bool apply_setting(const Reader *reader) {
    const char *property = find_synonym(session_synonyms, reader->setting.name);
    if (property)
        return read_session_default(reader, property);
    for (const struct SettingDef *def = defs; def < defs + COUNT_OF(defs); def++) {
        if (strcmp(def->name, reader->setting.name) != 0)
            continue;
        if (def->read)
            return def->read(reader);
        *(const char **)((char *)reader->config + def->offset) = reader->setting.value;
        return *reader->setting.value || config_fail(reader->file, "%s is empty", def->name);
    }
    return etc_pass_over(reader->file, reader->setting);
}

// "16G": Java's units are one letter.
static bool read_heap_size(const ConfigFile *file, const char *size, Config *config) {
    int64_t size_bytes;
    if (!data_size_parse(string_format(file->arena, "%sB", size), &size_bytes) || size_bytes == 0)
        return config_fail(file, "-Xmx takes a size such as 16G, not '%s'", size);
    config->heap_bytes = (size_t)size_bytes;
    return true;
}

// An option a line. Trino takes a system property, -DNAME=VALUE, as a setting.
static bool read_jvm_config(const ConfigFile *file, Properties *settings, Config *config) {
    Text text;
    uint32_t idle_count = 0;
    TRY(config_read_text(file, &text));
    char *rest = text_to_string(file->arena, text);
    for (char *option; (option = strsep(&rest, "\r\n"));) {
        option += strspn(option, " \t");
        option[text_without_padding(text_of(option)).size] = '\0';
        char *value = option;
        const char *name = strncmp(option, "-D", 2) == 0 ? strsep(&value, "=") + 2 : NULL;
        if (name && value && (etc_name_is_known(name) || setting_is_for_server(name)))
            LIST_PUSH(file->arena, settings, (Property){name, value});
        else if (strncmp(option, "-Xmx", 4) == 0)
            TRY(read_heap_size(file, option + 4, config));
        else
            idle_count += *option && *option != '#';
    }
    if (idle_count)
        config_report(file, "Java's options have no effect, apart from -Xmx");
    return true;
}

bool etc_read_node(const ConfigFile files[NODE_FILE_COUNT], const char *directory, EtcUse use,
                   Config *config) {
    Properties settings[NODE_FILE_COUNT] = {0}, for_server = {0};
    ConfigFile of_server = files[CONFIG_PROPERTIES];
    const char *coordinator = "true";
    for (size_t i = 0; i < NODE_FILE_COUNT; i++) {
        TRY(!files[i].path || (i == JVM_CONFIG ? read_jvm_config(&files[i], &settings[i], config)
                                               : etc_read_settings(&files[i], &settings[i])));
        FOR_EACH (setting, settings[i]) {
            coordinator = strcmp(setting.name, "coordinator") == 0 ? setting.value : coordinator;
            if (!setting_is_for_server(setting.name))
                continue;
            LIST_PUSH(of_server.arena, &for_server, setting);
            of_server.path = i == CONFIG_PROPERTIES ? of_server.path : directory;
        }
    }
    config->is_worker = use == ETC_FOR_WORKER || (use == ETC_FOR_SERVER && !strcasecmp(coordinator, "false"));
    TRY(etc_take_server_settings(&of_server, directory, config->is_worker, &for_server, &config->server));
    FOR_EACH (setting, for_server)
        TRY(etc_pass_over(&of_server, setting));
    for (size_t i = 0; i < NODE_FILE_COUNT; i++)
        FOR_EACH (setting, settings[i])
            TRY(setting_is_for_server(setting.name) ||
                apply_setting(&(Reader){&files[i], directory, setting, config}));
    return true;
}
