// query/etc/etc.c: the files of an etc/ folder.
#include "query/etc/etc.h"

#include "base/names.h"
#include "cluster/execution.h"
#include "query/etc/names.h"
#include "query/etc/settings.h"
#include "storage/storage.h"

#include <fnmatch.h>

// The first are those of etc_read_node(), in its order.
enum { RESOURCE_GROUPS = NODE_FILE_COUNT, ACCESS_CONTROL, GROUP_PROVIDER, CATALOG_FOLDER, FILE_COUNT };
static const char *const file_names[FILE_COUNT] = {[CONFIG_PROPERTIES] = "config.properties",
                                                   [NODE_PROPERTIES] = "node.properties",
                                                   [JVM_CONFIG] = "jvm.config",
                                                   [RESOURCE_GROUPS] = "resource-groups.properties",
                                                   [ACCESS_CONTROL] = "access-control.properties",
                                                   [GROUP_PROVIDER] = "group-provider.properties",
                                                   [CATALOG_FOLDER] = "catalog"};

// A copy that is set aside, such as config.properties.bak, is no misspelling. Nor is log.properties.
static const char *file_meant(const char *name, const ConfigFile files[FILE_COUNT]) {
    const char *missing[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++)
        missing[i] = files[i].path ? NULL : file_names[i];
    TRY(fnmatch("*.*.*", name, 0) != 0 && !strchr(name, '~') && strcmp(name, "log.properties") != 0);
    const char *nearest = name_nearest(text_of(name), (NameList){missing, FILE_COUNT, 0});
    return nearest && strncasecmp(name, nearest, 1) == 0 ? nearest : NULL;
}

// `named` has the paths that settings have named, which may lead into a folder.
static bool report_unread(const ConfigFile *file, NameList named, const ConfigFile files[FILE_COUNT]) {
    const char *name = path_name(file->path), *meant = file_meant(name, files);
    FOR_EACH (path, named)
        if (strstr(path, string_format(file->arena, "/%s", name)))
            return true;
    if (fnmatch("*authenticator*.properties", name, 0) == 0)
        return config_fail(file,
                           "it would have no effect: Stretto reads only a password authenticator's, with "
                           "http-server.authentication.type=PASSWORD");
    if (meant)
        return config_fail(file, "no such file is read") || error_suggest(file->err, meant);
    config_report(file, "it is not read, and has no effect");
    return true;
}

static bool find_group_rules(const ConfigFile *file, const char *directory, const char **path) {
    Properties settings;
    TRY(etc_read_settings(file, &settings));
    const char *manager = "";
    FOR_EACH (setting, settings) {
        if (strcmp(setting.name, "resource-groups.configuration-manager") == 0)
            manager = setting.value;
        else if (strcmp(setting.name, "resource-groups.config-file") == 0)
            *path = config_resolve_path(file->arena, directory, setting.value);
        else
            TRY(etc_pass_over(file, setting));
    }
    if (strcmp(manager, "file") != 0)
        return config_fail(file,
                           "resource-groups.configuration-manager must be 'file': no other is supported");
    return *path || config_fail(file, "resource-groups.config-file is missing");
}

// Fills in the paths of `files`, and gives the rest.
static bool sort_files(const char *directory, ConfigFile files[FILE_COUNT], NameList *others) {
    Arena *arena = files->arena;
    const Storage *disk = local_storage(arena);
    Entries entries;
    TRY(disk->list(disk, directory, arena, &entries, files->err));
    FOR_EACH (entry, entries) {
        ConfigFile file = {arena, path_join(arena, directory, entry.name), files->err};
        size_t place = 0;
        while (place < FILE_COUNT && strcmp(entry.name, file_names[place]) != 0)
            place++;
        if (place < FILE_COUNT)
            files[place] = file;
        else if (fnmatch("access-control*.properties", entry.name, 0) == 0)
            return config_fail(&file, "Stretto cannot honour this security configuration");
        else if (!name_is_hidden(entry.name))
            LIST_PUSH(arena, others, file.path);
    }
    return true;
}

static bool read_for_queries(const ConfigFile files[FILE_COUNT], const char *directory, Config *config,
                             const char **rules_path) {
    return (!files[RESOURCE_GROUPS].path ||
            find_group_rules(&files[RESOURCE_GROUPS], directory, rules_path)) &&
           (!files[ACCESS_CONTROL].path ||
            policy_read_access_control(&config->policy, &files[ACCESS_CONTROL], directory)) &&
           (!files[GROUP_PROVIDER].path ||
            policy_read_group_provider(&config->policy, &files[GROUP_PROVIDER], directory));
}

bool etc_read(Arena *arena, const char *directory, EtcUse use, Config *out, Error *err) {
    *out = (Config){.max_splits_per_node = DEFAULT_MAX_SPLITS_PER_NODE,
                    .client_timeout_ns = 5 * INT64_C(60000000000),
                    .catalog_folder = directory ? path_join(arena, directory, "catalog") : NULL};
    ConfigFile files[FILE_COUNT], rules = {arena, NULL, err};
    NameList unread = {0};
    for (size_t i = 0; i < FILE_COUNT; i++)
        files[i] = (ConfigFile){arena, NULL, err};
    TRY((!directory || sort_files(directory, files, &unread)) && etc_read_node(files, directory, use, out) &&
        (out->is_worker || read_for_queries(files, directory, out, &rules.path)));
    NameList named = out->policy.paths;
    FOR_EACH (path, out->server.paths)
        LIST_PUSH(arena, &named, path);
    if (rules.path)
        LIST_PUSH(arena, &named, rules.path);
    if (directory)
        LIST_PUSH(arena, &named, out->catalog_folder);
    FOR_EACH (path, unread)
        TRY(report_unread(&(ConfigFile){arena, path, err}, named, files));
    return !rules.path || (out->group_rules = group_rules_read(&rules));
}
