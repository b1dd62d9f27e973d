// connector/tpch/text_pool.c: writing pieces of the pool, and keeping its blocks for a long scan.
#include "connector/tpch/text_pool.h"

#include <pthread.h>
#include <string.h>

extern const char tpch_checkpoints[]; // from tools/tpch_checkpoints.c

// A piece costs half a block to write, so keeping the pool pays from twice as many pieces as it has blocks.
// Most scans that get halfway there go on.
enum { PIECES_BEFORE_KEEPING = TEXT_BLOCK_COUNT, PREFETCH_PIECES = 8, STEP_BYTES = 2 << 20 };
static const double most_pressure_to_keep = 0.5, least_pressure_to_drop = 0.75;

typedef enum BlockState { BLOCK_ABSENT, BLOCK_CLAIMED, BLOCK_READY } BlockState;

typedef struct Kept {
    char text[TEXT_POOL_BYTES];
    atomic_uchar states[TEXT_BLOCK_COUNT];
    atomic_size_t
        usable_bytes; // grows by steps: a call that touched all its pages first would outlast its slice
} Kept;

struct TextPool {
    Budget *budget;
    pthread_mutex_t lock; // over the rest
    bool has_grammar;
    Grammar grammar;
    uint32_t reader_count;
    uint64_t pieces_read; // since blocks were last dropped
    Block kept;
    uint32_t pin_count; // of calls that are using `kept`
};

TextPool *text_pool_create(Arena *arena) {
    TextPool *pool = ARENA_NEW(arena, TextPool);
    pool->budget = arena_budget(arena);
    pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return pool;
}

static void detach(void *object) {
    TextPool *pool = object;
    pthread_mutex_lock(&pool->lock);
    if (--pool->reader_count == 0)
        block_free(&pool->kept);
    pthread_mutex_unlock(&pool->lock);
}

void text_pool_attach(TextPool *pool, Arena *reader_arena) {
    pthread_mutex_lock(&pool->lock);
    pool->reader_count++;
    pthread_mutex_unlock(&pool->lock);
    arena_defer(reader_arena, detach, pool);
}

// NULL if blocks are not to be kept now. Under pressure no new call pins them, so the last one frees them.
static Kept *pin(TextPool *pool, uint32_t piece_count) {
    pthread_mutex_lock(&pool->lock);
    if (!pool->has_grammar)
        grammar_init(&pool->grammar);
    pool->has_grammar = true;
    pool->pieces_read += piece_count;
    if (pool->kept.data && budget_pressure(pool->budget, 0) > least_pressure_to_drop)
        pool->pieces_read = 0;
    Kept *kept = NULL;
    Error refusal;
    if (pool->pieces_read < PIECES_BEFORE_KEEPING) {
        if (!pool->pin_count)
            block_free(&pool->kept);
    } else if (pool->kept.data || (budget_pressure(pool->budget, sizeof(Kept)) < most_pressure_to_keep &&
                                   block_reserve_zeroed(&pool->kept, pool->budget, sizeof(Kept), &refusal))) {
        kept = pool->kept.data;
        pool->pin_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    return kept;
}

static void unpin(TextPool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->pin_count--;
    pthread_mutex_unlock(&pool->lock);
}

static void write_piece(const Grammar *grammar, size_t offset, size_t size, char *out) {
    Checkpoint checkpoint = ((const Checkpoint *)tpch_checkpoints)[offset / TEXT_BLOCK_BYTES];
    char text[2 * (SENTENCE_MAX_BYTES + TEXT_BLOCK_BYTES)];
    size_t start = checkpoint.lead_bytes + offset % TEXT_BLOCK_BYTES;
    grammar_write(grammar, &(uint32_t){checkpoint.seed}, text, start + size);
    memcpy(out, text + start, size);
}

// False while another thread is writing the block.
static bool keep_block(const Grammar *grammar, Kept *kept, size_t block) {
    unsigned char state = atomic_load_explicit(&kept->states[block], memory_order_acquire);
    if (state != BLOCK_ABSENT || !atomic_compare_exchange_strong(&kept->states[block], &state, BLOCK_CLAIMED))
        return state == BLOCK_READY;
    write_piece(grammar, block * TEXT_BLOCK_BYTES, TEXT_BLOCK_BYTES, kept->text + block * TEXT_BLOCK_BYTES);
    atomic_store_explicit(&kept->states[block], BLOCK_READY, memory_order_release);
    return true;
}

void text_pool_read(TextPool *pool, const int64_t *offsets, const int64_t *sizes, uint32_t count, char *out) {
    Kept *kept = pin(pool, count);
    size_t usable_bytes = kept ? atomic_fetch_add(&kept->usable_bytes, STEP_BYTES) : 0;
    for (uint32_t i = 0; i < count; out += sizes[i++]) {
        size_t offset = (size_t)offsets[i], size = (size_t)sizes[i];
        if (kept && i + PREFETCH_PIECES < count) {
            const char *ahead = kept->text + offsets[i + PREFETCH_PIECES];
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + sizes[i + PREFETCH_PIECES]);
        }
        if (offset < usable_bytes && keep_block(&pool->grammar, kept, offset / TEXT_BLOCK_BYTES) &&
            keep_block(&pool->grammar, kept, (offset + size - 1) / TEXT_BLOCK_BYTES))
            memcpy(out, kept->text + offset, size);
        else
            write_piece(&pool->grammar, offset, size, out);
    }
    if (kept)
        unpin(pool);
}
