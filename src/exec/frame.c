// exec/frame.c: pages on their way to another task.
#include "exec/links.h"
#include "vector/serial.h"

typedef struct PageHeader {
    uint64_t size_bytes, checksum;
} PageHeader;
static_assert(sizeof(PageHeader) == 16, "a page must lie on a 16-byte boundary");

static Frame *frame_of(Block block, size_t offset, size_t end) {
    Block self = block_overdraw(block.budget, sizeof(Frame) + sizeof(Block));
    Frame *frame = self.data;
    *frame = (Frame){1, block, {(const char *)block.data + offset, end - offset}};
    *(Block *)(frame + 1) = self;
    return frame;
}

Frame *frame_create(Budget *budget, const Page *page, Error *err) {
    size_t size_bytes = page_serial_size(page);
    Block block = {0};
    TRY(block_reserve(&block, budget, sizeof(PageHeader) + size_bytes, err));
    PageHeader *header = block.data;
    page_serialize(page, (char *)(header + 1));
    *header = (PageHeader){size_bytes, hash_text((Text){(const char *)(header + 1), size_bytes})};
    return frame_of(block, 0, sizeof(PageHeader) + size_bytes);
}

Frame *frame_adopt(Block *block, size_t offset, size_t end) {
    for (size_t at = offset; at < end;) {
        const PageHeader *header = (const PageHeader *)((const char *)block->data + at);
        at += sizeof *header;
        if (at > end || header->size_bytes > end - at || header->size_bytes % 16 ||
            hash_text((Text){(const char *)(header + 1), header->size_bytes}) != header->checksum)
            return NULL;
        at += header->size_bytes;
    }
    Frame *frame = frame_of(*block, offset, end);
    *block = (Block){0};
    return frame;
}

void frame_release(void *object) {
    Frame *frame = object;
    if (!frame || atomic_fetch_sub(&frame->references, 1) > 1)
        return;
    block_free(&frame->block);
    block_free((Block *)(frame + 1));
}

Page *frame_read(const Frame *frame, size_t *offset, TypeList types, Arena *arena) {
    if (*offset == frame->bytes.size)
        return NULL;
    const PageHeader *header = (const PageHeader *)(frame->bytes.data + *offset);
    Page *page =
        page_deserialize_checked(arena, types, (Text){(const char *)(header + 1), header->size_bytes});
    *offset += page ? sizeof *header + header->size_bytes : 0;
    return page;
}
