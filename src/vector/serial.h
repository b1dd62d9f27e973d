// vector/serial.h: a page as bytes, for spill files and exchanges.
//
//   | rows | for each column: | header | values | null flags, if any | long strings' bytes |
//
// Each part is padded to 16 bytes, so that a page is read where it lies.
#pragma once
#include "vector/row_buffer.h"

// The page's vectors are flat.
size_t page_serial_size(const Page *page);
void page_serialize(const Page *page, char *out);
// Takes bytes that page_serialize() wrote, aligned to 16. The page borrows them.
Page *page_deserialize(Arena *arena, TypeList types, const char *bytes);
// The same for bytes from another node, which are padded like a block. NULL unless they are a page of these
// types whose sizes, flags and bounds are true.
Page *page_deserialize_checked(Arena *arena, TypeList types, Text bytes);
