// exec/spill.c: writing and reading spill files.
#include "exec/spill.h"

#include "vector/serial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct SpillFile {
    Operator *op;
    Arena *arena, *scratch;
    int descriptor;
    uint64_t size_bytes;
    Block *buffer;
};

static void close_file(void *object) {
    const SpillFile *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
}

SpillFile *spill_file_create(Operator *op, Arena *arena) {
    SpillFile *file = ARENA_NEW(arena, SpillFile);
    *file = (SpillFile){op, arena, NULL, -1, 0, arena_block(arena)};
    arena_defer(arena, close_file, file);
    return file;
}

static bool fail_spill(const SpillFile *file, const char *verb, Error *err) {
    return fail_with(err,
                     errno == ENOSPC || errno == EDQUOT ? ERR_OUT_OF_SPILL_SPACE : ERR_GENERIC_INTERNAL_ERROR,
                     "Cannot %s a spill file in %s: %s", verb,
                     task_options(file->op->slot->task)->spill_directory, strerror(errno));
}

static bool open_file(SpillFile *file, Error *err) {
    char *path = string_format(file->arena, "%s/stretto-spill-XXXXXX",
                               task_options(file->op->slot->task)->spill_directory);
    file->descriptor = mkostemp(path, O_CLOEXEC);
    return (file->descriptor >= 0 && unlink(path) == 0) || fail_spill(file, "create", err);
}

bool spill_write(SpillFile *file, const Page *page, SpilledPage *out, Error *err) {
    Slot *slot = file->op->slot;
    *out = (SpilledPage){file, file->size_bytes, page_serial_size(page)};
    TRY((file->descriptor >= 0 || open_file(file, err)) &&
        block_reserve(file->buffer, &slot->budget, out->size_bytes, err));
    page_serialize(page, file->buffer->data);
    for (size_t done = 0; done < out->size_bytes;) {
        ssize_t written = pwrite(file->descriptor, (char *)file->buffer->data + done, out->size_bytes - done,
                                 (off_t)(out->offset + done));
        TRY(written > 0 || fail_spill(file, "write", err));
        done += (size_t)written;
    }
    file->size_bytes += out->size_bytes;
    slot->spilled_bytes += out->size_bytes;
    task_add_progress(slot->task, (TaskProgress){.spilled_bytes = out->size_bytes});
    return true;
}

bool spill_write_rows(SpillFile *file, const RowBuffer *rows, SpilledPages *out) {
    file->scratch = file->scratch ? file->scratch : arena_child(file->arena);
    for (uint32_t row = 0; row < rows->row_count; row += PAGE_ROWS) {
        SpilledPage spilled;
        arena_reset(file->scratch);
        TRY(spill_write(file, row_buffer_page(file->scratch, rows, row, PAGE_ROWS), &spilled, file->op->err));
        LIST_PUSH(file->arena, out, spilled);
    }
    return true;
}

Page *spill_read(SpilledPage spilled, TypeList types, Arena *arena, Error *err) {
    char *bytes = arena_try_alloc(arena, spilled.size_bytes, err);
    TRY(bytes);
    for (size_t done = 0; done < spilled.size_bytes;) {
        errno = EIO; // if the file is short
        ssize_t got = pread(spilled.file->descriptor, bytes + done, spilled.size_bytes - done,
                            (off_t)(spilled.offset + done));
        TRY(got > 0 || fail_spill(spilled.file, "read", err));
        done += (size_t)got;
    }
    return page_deserialize(arena, types, bytes);
}
