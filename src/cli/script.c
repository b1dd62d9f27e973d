// cli/script.c: reading a script.
#include "cli/script.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool read_all(int descriptor, const char *name, Arena *arena, Text *out, Error *err) {
    enum { READ_BYTES = 64 << 10 };
    Block *block = arena_block(arena);
    for (size_t size = 0;;) {
        if (!block_grow(block, arena_budget(arena), size + READ_BYTES, err))
            return fail_with(err, err->code, "The script in %s does not fit in memory", name);
        ssize_t count = descriptor < 0 ? -1 : read(descriptor, (char *)block->data + size, READ_BYTES);
        if (count < 0)
            return fail_with(err, ERR_GENERIC_USER_ERROR, "Cannot read %s: %s", name, strerror(errno));
        *out = (Text){block->data, size += (size_t)count};
        if (count == 0)
            return true;
    }
}

bool script_read(Arena *arena, const char *path, Text *out, Error *err) {
    bool from_file = path && strcmp(path, "-") != 0;
    const char *name = from_file ? path : "standard input";
    int descriptor = from_file ? open(name, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    bool ok = read_all(descriptor, name, arena, out, err);
    if (from_file && descriptor >= 0)
        close(descriptor);
    TRY(ok);
    if (out->size >= 2 && (memcmp(out->data, "\xFF\xFE", 2) == 0 || memcmp(out->data, "\xFE\xFF", 2) == 0))
        return fail_with(err, ERR_GENERIC_USER_ERROR, "The script in %s is UTF-16: save it as UTF-8", name);
    if (out->size >= 3 && memcmp(out->data, "\xEF\xBB\xBF", 3) == 0)
        *out = (Text){out->data + 3, out->size - 3};
    return true;
}
