// connector/tpch/text_pool.h: pieces of the 300 MB text from which comments are cut.
// A piece is written from the checkpoint before it. A scan that has read many keeps the blocks that it
// writes, for all its drivers, but only while its budget has room to spare.
#pragma once
#include "base/arena.h"
#include "connector/tpch/grammar.h"

typedef struct TextPool TextPool;

// Lives in `arena`, and charges kept blocks to its budget.
TextPool *text_pool_create(Arena *arena);
// Counts a reader for as long as its arena lives: kept blocks go with the last one.
void text_pool_attach(TextPool *pool, Arena *reader_arena);
// Writes the pieces, none longer than a block, back to back. From any thread.
void text_pool_read(TextPool *pool, const int64_t *offsets, const int64_t *sizes, uint32_t count, char *out);
