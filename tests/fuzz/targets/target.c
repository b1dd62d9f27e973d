// The list of the fuzz targets, and the checks that they share.
#include "target.h"

#include "vector/compare.h"
#include "vector/serial.h"

#include <sys/socket.h>

const FuzzTarget *const fuzz_targets[] = {&fuzz_sql,
                                          &fuzz_parquet,
                                          &fuzz_orc,
                                          &fuzz_avro,
                                          &fuzz_csv,
                                          &fuzz_json,
                                          &fuzz_json_functions,
                                          &fuzz_text_functions,
                                          &fuzz_thrift_compact,
                                          &fuzz_thrift_binary,
                                          &fuzz_snappy,
                                          &fuzz_page,
                                          &fuzz_plan,
                                          &fuzz_task,
                                          NULL};

// This takes the place of the C library's, also for libcurl: no input can lead to the network.
int socket(int domain UNUSED, int type UNUSED, int protocol UNUSED) {
    fputs("An input has tried to open a socket\n", stderr);
    abort();
}

const FuzzTarget *fuzz_target_named(const char *name) {
    for (const FuzzTarget *const *target = fuzz_targets; *target; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    fprintf(stderr, "There is no fuzz target '%s'\n", name);
    exit(2);
}

bool fuzz_run(const FuzzTarget *target, Text input) {
    enum { LIMIT_BYTES = 64 << 20, OVERDRAFT_BYTES = 16 << 20 };
    Budget budget = {.limit_bytes = LIMIT_BYTES};
    Arena *arena = arena_create(&budget);
    // In a block of its own, so that a sanitizer sees a read past its padding.
    Block *copy = arena_block(arena);
    *copy = block_overdraw(&budget, input.size);
    memset(mempcpy(copy->data, input.data, input.size), 0, copy->size_bytes + OVERREAD_BYTES - input.size);
    bool is_taken = target->run(arena, (Text){copy->data, input.size});
    arena_destroy(arena);
    EXPECT(budget.used_bytes == 0);
    EXPECT(budget.peak_bytes <= LIMIT_BYTES + OVERDRAFT_BYTES);
    return is_taken;
}

bool fuzz_refused(const Error *err) {
    if (err->code == ERR_GENERIC_INTERNAL_ERROR)
        fprintf(stderr, "%s\n", err->message);
    EXPECT(err->message[0] && err->code != ERR_GENERIC_INTERNAL_ERROR);
    return false;
}

bool fuzz_use_vector(Arena *arena, Vector *vector, Error *err) {
    enum { SHOWN_ROWS = 8 };
    TRY(vector_load(vector, err));
    for (uint32_t row = 0; vector->encoding == VECTOR_DICTIONARY && row < vector->count; row++)
        EXPECT(vector->codes[row] < vector->dictionary->count);
    Vector *flat = (Vector *)vector_flatten(arena, vector);
    Page page = {flat->count, 1, &flat};
    size_t size_bytes = page_serial_size(&page);
    char *bytes = arena_try_alloc(arena, size_bytes, err);
    TRY(bytes);
    page_serialize(&page, bytes);
    EXPECT(page_deserialize_checked(arena, (TypeList){&flat->type, 1, 0}, (Text){bytes, size_bytes}));
    for (uint32_t row = 0; row < MIN(flat->count, SHOWN_ROWS); row++)
        if (!vector_is_null(flat, row))
            value_quote(arena, flat->type, vector_get(flat, row));
    return true;
}
