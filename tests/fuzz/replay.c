// The fuzz targets without libFuzzer.
//
//   fuzz_replay list                        names the targets
//   fuzz_replay derive FOLDER SQL_FILE...   writes the seeds that they make of statements, to FOLDER/TARGET
//   fuzz_replay run TARGET COUNT FILE...    runs each file, and COUNT damaged copies; fails if no file is
//   taken
#include "targets/target.h"

#include "base/hash.h"
#include "storage/storage.h"

#include <inttypes.h>

static Text read_whole(Arena *arena, const char *path) {
    Error err;
    const Storage *storage = local_storage(arena);
    File *file = storage->open(storage, path, arena, &err);
    EXPECT(file);
    char *bytes = arena_alloc(arena, file->size_bytes);
    EXPECT(file->read(file, 0, file->size_bytes, bytes, &err));
    return (Text){bytes, file->size_bytes};
}

static void derive(Arena *arena, const char *folder, Text sql) {
    for (const FuzzTarget *const *target = fuzz_targets; *target; target++) {
        Texts seeds = {0};
        if ((*target)->derive_seeds)
            (*target)->derive_seeds(arena, sql, &seeds);
        FOR_EACH (seed, seeds) {
            FILE *file = fopen(
                string_format(arena, "%s/%s/%016" PRIx64, folder, (*target)->name, hash_text(seed)), "we");
            EXPECT(file && fwrite(seed.data, 1, seed.size, file) == seed.size && fclose(file) == 0);
        }
    }
}

static void run_damaged(Arena *arena, const FuzzTarget *target, Text input, uint64_t count) {
    char *copy = arena_copy(arena, input.data, input.size);
    for (uint64_t i = 0; i < count && input.size; i++) {
        uint64_t choice = hash_combine(hash_text(input), i), at = (choice >> 16) % input.size;
        const uint8_t changes[] = {0, 0xFF, (uint8_t)(copy[at] + 1), (uint8_t)(choice >> 8)};
        copy[at] = (char)changes[choice % COUNT_OF(changes)];
        fuzz_run(target, (Text){copy, i % 8 == 7 ? at : input.size});
        copy[at] = input.data[at];
    }
}

int main(int count, char **arguments) {
    const char *command = count > 1 ? arguments[1] : "";
    Arena *arena = arena_create(NULL);
    int status = 0;
    if (strcmp(command, "list") == 0) {
        for (const FuzzTarget *const *target = fuzz_targets; *target; target++)
            puts((*target)->name);
    } else if (strcmp(command, "derive") == 0) {
        for (int i = 3; i < count; i++, arena_reset(arena))
            derive(arena, arguments[2], read_whole(arena, arguments[i]));
    } else if (strcmp(command, "run") == 0 && count > 4) {
        const FuzzTarget *target = fuzz_target_named(arguments[2]);
        int taken = 0;
        for (int i = 4; i < count; i++, arena_reset(arena)) {
            Text input = read_whole(arena, arguments[i]);
            taken += fuzz_run(target, input);
            run_damaged(arena, target, input, strtoull(arguments[3], NULL, 10));
        }
        printf("%s: %d of %d taken\n", target->name, taken, count - 4);
        status = taken == 0;
    } else {
        fputs("Usage: fuzz_replay list | derive FOLDER SQL_FILE... | run TARGET COUNT FILE...\n", stderr);
        status = 2;
    }
    arena_destroy(arena);
    return status;
}
