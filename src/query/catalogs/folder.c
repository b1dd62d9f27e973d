// query/catalogs/folder.c: listing, writing and removing catalog files.
#include "query/catalogs/folder.h"

#include "base/names.h"
#include "base/utf8.h"
#include "storage/storage.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".properties"
enum { MOST_NAME_BYTES = 200, MOST_FILE_BYTES = 1 << 20 };

uint64_t catalog_folder_stamp(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 ? local_stamp(&status) : errno == ENOENT;
}

bool catalog_folder_list(const char *folder, Arena *arena, CatalogFiles *out, Error *err) {
    const Storage *disk = local_storage(arena);
    Entry own;
    Entries entries = {0};
    TRY(disk->examine(disk, folder, &own, err) &&
        (own.kind != ENTRY_FOLDER || disk->list(disk, folder, arena, &entries, err)));
    FOR_EACH (entry, entries) {
        CatalogFile file = {NULL, path_join(arena, folder, entry.name), entry.version};
        if (fnmatch("*" SUFFIX, entry.name, 0) == 0)
            file.name = name_lower(arena, (Text){entry.name, strlen(entry.name) - strlen(SUFFIX)});
        if (!name_is_hidden(entry.name))
            LIST_PUSH(arena, out, file);
    }
    return true;
}

bool catalog_folder_check(const char *name, Properties properties, Error *err) {
    size_t size = 0;
    if (!isalnum((unsigned char)*name) || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] ||
        strlen(name) > MOST_NAME_BYTES)
        return fail_with(
            err, ERR_NOT_SUPPORTED,
            "A catalog's name starts with a letter or a digit, and has up to %d of those, '_' and '-'",
            MOST_NAME_BYTES);
    FOR_EACH (property, properties) {
        Text value = text_of(property.value);
        size += value.size;
        if (strstr(property.value, "${ENV:"))
            return fail_with(err, ERR_INVALID_CATALOG_PROPERTY,
                             "%s: only a catalog file may read the environment", property.name);
        if ((value.size && isspace((unsigned char)value.data[value.size - 1])) || !utf8_is_valid(value) ||
            size > MOST_FILE_BYTES)
            return fail_with(err, ERR_INVALID_CATALOG_PROPERTY,
                             "%s must be UTF-8, not end with a space, and fit in %dMB", property.name,
                             MOST_FILE_BYTES >> 20);
    }
    return true;
}

static bool fail_store(const char *folder, Error *err) {
    return fail_with(err, ERR_CATALOG_STORE_ERROR, "Cannot change the catalogs in %s: %s", folder,
                     strerror(errno));
}

static bool sync_folder(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

// The names are those that a connector has taken, so only values need escapes.
static bool write_properties(int descriptor, Properties properties) {
    FILE *out = fdopen(descriptor, "w");
    if (!out) {
        close(descriptor);
        return false;
    }
    FOR_EACH (property, properties) {
        fprintf(out, "%s=", property.name);
        for (const char *at = property.value; *at; at++) {
            if (iscntrl((unsigned char)*at) || *at == '\\' || (*at == ' ' && at == property.value))
                fprintf(out, "\\u%04x", (unsigned)*at);
            else
                fputc(*at, out);
        }
        fputc('\n', out);
    }
    bool ok = fflush(out) == 0 && !ferror(out) && fsync(descriptor) == 0;
    return fclose(out) == 0 && ok;
}

bool catalog_folder_add(const char *folder, const char *name, Properties properties, bool *was_taken,
                        Error *err) {
    Arena *arena = arena_create(NULL);
    char *draft = string_format(arena, "%s/.%s.XXXXXX", folder, name);
    bool has_folder =
        mkdir(folder, 0777) == 0 ? sync_folder(path_join(arena, folder, "..")) : errno == EEXIST;
    int descriptor = has_folder ? mkostemp(draft, O_CLOEXEC) : -1;
    bool is_written = descriptor >= 0 && write_properties(descriptor, properties),
         is_linked = is_written && link(draft, string_format(arena, "%s/%s" SUFFIX, folder, name)) == 0;
    *was_taken = is_written && !is_linked && errno == EEXIST;
    bool ok = is_linked || *was_taken || fail_store(folder, err);
    if (descriptor >= 0)
        unlink(draft);
    arena_destroy(arena);
    return ok && (sync_folder(folder) || fail_store(folder, err));
}

bool catalog_folder_remove(const char *folder, const char *path, bool *was_there, Error *err) {
    *was_there = unlink(path) == 0;
    return (*was_there ? sync_folder(folder) : errno == ENOENT) || fail_store(folder, err);
}
