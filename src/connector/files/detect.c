// connector/files/detect.c: which format a file has.
#include "connector/files/scan.h"
#include "storage/locations.h"

#include <strings.h>

const Format *format_named(const char *name) {
    const Format *const *format = formats;
    while (*format && strcasecmp((*format)->name, name) != 0)
        format++;
    return *format;
}

static bool strip_extension(Text *name, const char *const *extensions) {
    for (; *extensions; extensions++) {
        size_t size = strlen(*extensions) + 1;
        if (name->size > size && name->data[name->size - size] == '.' &&
            strncasecmp(name->data + name->size - size + 1, *extensions, size - 1) == 0) {
            name->size -= size;
            return true;
        }
    }
    return false;
}

const Format *format_of_name(const char *path) {
    Text name = location_file_name(path);
    strip_extension(&name, (const char *[]){"gz", "gzip", "zst", "zstd", NULL});
    const Format *const *format = formats;
    while (*format && !strip_extension(&name, (*format)->extensions))
        format++;
    return *format;
}

const Format *format_of_file(File *source, Error *err) {
    const Format *found = format_of_name(source->path);
    for (const Format *const *format = formats; !found && *format; format++) {
        bool matches = false;
        TRY(!(*format)->detect || (*format)->detect(source, &matches, err));
        found = matches ? *format : NULL;
    }
    return found ? found
                 : fail_null(err, ERR_NOT_SUPPORTED,
                             "Neither the name nor the content of '%s' is that of a known format. If it is "
                             "text, use read_csv() or read_json()",
                             source->path);
}
