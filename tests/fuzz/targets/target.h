// The fuzz targets. Each gives any bytes to one of our parsers, which may refuse them with an error, but must
// not crash, leak, hang, or hand on something unsound.
#pragma once
#include "query/query.h"

#include <stdio.h>
#include <stdlib.h>

typedef LIST(Text) Texts;

typedef struct FuzzTarget {
    const char *name;
    // Whether the parser took the input, which lies in the arena.
    bool (*run)(Arena *arena, Text input);
    // Adds the inputs that our own writers make of a statement. NULL if tests/fuzz/run makes them all.
    void (*derive_seeds)(Arena *arena, Text sql, Texts *seeds);
} FuzzTarget;

extern const FuzzTarget fuzz_sql, fuzz_parquet, fuzz_orc, fuzz_avro, fuzz_csv, fuzz_json, fuzz_json_functions,
    fuzz_text_functions, fuzz_thrift_compact, fuzz_thrift_binary, fuzz_snappy, fuzz_page, fuzz_plan,
    fuzz_task;
extern const FuzzTarget *const fuzz_targets[]; // ends with NULL

const FuzzTarget *fuzz_target_named(const char *name); // exits if there is none
// Runs it in an arena of its own, under a limit of memory, and sees that all of that is given back.
bool fuzz_run(const FuzzTarget *target, Text input);

// As assert(), in every build.
#define EXPECT(condition)  \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition), abort()))

// Sees that the error is fit for a user. Returns false.
bool fuzz_refused(const Error *err);
// Loads the vector and uses its values as the engine would. False if the loading fails.
bool fuzz_use_vector(Arena *arena, Vector *vector, Error *err);
// Takes the first byte off, as a number below `count`.
static inline uint32_t fuzz_take_choice(Text *input, size_t count) {
    if (!input->size)
        return 0;
    input->size--;
    return (uint32_t)((uint8_t)*input->data++ % count);
}

// sql.c: one engine for the process. It reaches no file outside a scratch folder, and no network.
Engine *fuzz_engine(void);
// False if the statement fails, or is stopped after its first pages.
bool fuzz_query(Text sql, RowReader *reader, void *context);
