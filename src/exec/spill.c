// exec/spill.c: writing and reading spill files.
#include "exec/spill.h"

#include "vector/serial.h"

#include <errno.h>
#include <unistd.h>

enum { HEADER_BYTES = 16, BUFFER_BYTES = (256 << 10) - OVERREAD_BYTES };

struct SpillFile {
    Operator *op;
    SpillAccount *account;
    Arena *arena, *scratch;
    int descriptor;
    uint64_t flushed_bytes; // they are charged to the account
    Block *buffer;
    size_t buffered_bytes;
};

static void close_file(void *object) {
    const SpillFile *file = object;
    if (file->descriptor < 0)
        return;
    spill_space_close_file(file->descriptor, file->flushed_bytes);
    spill_account_release(file->account, file->flushed_bytes);
}

SpillFile *spill_file_create(Operator *op, Arena *arena) {
    SpillFile *file = ARENA_NEW(arena, SpillFile);
    *file = (SpillFile){op, task_spill_account(op->slot->task), arena, .descriptor = -1,
                        .buffer = arena_block(arena)};
    arena_defer(arena, close_file, file);
    return file;
}

uint64_t spill_file_size(const SpillFile *file) { return file->flushed_bytes + file->buffered_bytes; }

static bool write_buffer(SpillFile *file, Error *err) {
    SpillSpace *space = file->account->space;
    uint64_t offset = file->flushed_bytes;
    size_t size_bytes = file->buffered_bytes;
    if (size_bytes == 0)
        return true;
    TRY(file->descriptor >= 0 || (file->descriptor = spill_space_open_file(space, err)) >= 0);
    TRY(spill_account_charge(file->account, size_bytes, err));
    file->flushed_bytes += size_bytes;
    file->buffered_bytes = 0;
    file->op->slot->spilled_bytes += size_bytes;
    for (size_t done = 0; done < size_bytes;) {
        ssize_t written = pwrite(file->descriptor, (char *)file->buffer->data + done, size_bytes - done,
                                 (off_t)(offset + done));
        TRY(written > 0 || spill_space_fail(space, "write", err));
        done += (size_t)written;
    }
    return true;
}

bool spill_write(SpillFile *file, const Page *page, SpilledPage *out, Error *err) {
    size_t size_bytes = HEADER_BYTES + page_serial_size(page);
    if (file->buffered_bytes + size_bytes > file->buffer->size_bytes)
        TRY(write_buffer(file, err) &&
            block_reserve(file->buffer, arena_budget(file->arena), MAX(size_bytes, BUFFER_BYTES), err));
    char *at = (char *)file->buffer->data + file->buffered_bytes;
    memcpy(at, (uint64_t[2]){size_bytes}, HEADER_BYTES);
    page_serialize(page, at + HEADER_BYTES);
    if (out)
        *out = (SpilledPage){file, spill_file_size(file), size_bytes};
    file->buffered_bytes += size_bytes;
    return true;
}

bool spill_flush(SpillFile *file, Error *err) {
    TRY(write_buffer(file, err));
    block_free(file->buffer);
    return true;
}

bool spill_write_rows(SpillFile *file, const RowBuffer *rows, uint32_t page_rows, SpilledPages *out) {
    file->scratch = file->scratch ? file->scratch : arena_child(file->arena);
    for (uint32_t row = 0; row < rows->row_count; row += page_rows) {
        SpilledPage spilled;
        arena_reset(file->scratch);
        TRY(spill_write(file, row_buffer_page(file->scratch, rows, row, page_rows), &spilled, file->op->err));
        LIST_PUSH(file->arena, out, spilled);
    }
    return spill_flush(file, file->op->err);
}

static bool read_bytes(SpilledPage from, char *out, size_t size_bytes, Error *err) {
    for (size_t done = 0; done < size_bytes;) {
        errno = EIO; // if the file is short
        ssize_t got =
            pread(from.file->descriptor, out + done, size_bytes - done, (off_t)(from.offset + done));
        TRY(got > 0 || spill_space_fail(from.file->account->space, "read", err));
        done += (size_t)got;
    }
    return true;
}

Page *spill_read(SpilledPage spilled, TypeList types, Arena *arena, Error *err) {
    char *bytes = arena_try_alloc(arena, spilled.size_bytes, err);
    TRY(bytes && read_bytes(spilled, bytes, spilled.size_bytes, err));
    return page_deserialize(arena, types, bytes + HEADER_BYTES);
}

static bool buffer_at_least(SpillReader *reader, size_t size_bytes, Budget *budget, Error *err) {
    if (reader->buffered.size >= size_bytes)
        return true;
    size_bytes = MIN(MAX(size_bytes, BUFFER_BYTES), reader->unread.size_bytes);
    TRY(block_reserve(reader->buffer, budget, size_bytes, err));
    reader->buffered = (Text){reader->buffer->data, size_bytes};
    return read_bytes(reader->unread, reader->buffer->data, size_bytes, err);
}

bool spill_read_next(SpillReader *reader, TypeList types, Arena *arena, const Page **page, Error *err) {
    uint64_t size_bytes;
    *page = NULL;
    if (reader->unread.size_bytes == 0)
        return true;
    TRY(buffer_at_least(reader, HEADER_BYTES, arena_budget(arena), err));
    memcpy(&size_bytes, reader->buffered.data, sizeof size_bytes);
    TRY(buffer_at_least(reader, size_bytes, arena_budget(arena), err));
    *page = page_deserialize(arena, types, reader->buffered.data + HEADER_BYTES);
    reader->buffered = (Text){reader->buffered.data + size_bytes, reader->buffered.size - size_bytes};
    reader->unread.offset += size_bytes;
    reader->unread.size_bytes -= size_bytes;
    return true;
}
