// tools/tpch_checkpoints.c: run by the build. Walks TPC-H's text pool once, and writes the Checkpoint of
// each block to the C file that its argument names.
#include "connector/tpch/grammar.h"

#include <stdio.h>

int main(int argument_count, char **arguments) {
    FILE *out = argument_count == 2 ? fopen(arguments[1], "w") : NULL;
    if (!out) {
        fputs("usage: tpch_checkpoints OUTPUT.c\n", stderr);
        return 1;
    }
    Grammar grammar;
    grammar_init(&grammar);
    // A string compiles many times faster than a list of numbers.
    fputs("const char tpch_checkpoints[] =\n", out);
    uint32_t seed = TEXT_POOL_SEED;
    for (size_t start = 0, end, block_start = 0; block_start < TEXT_POOL_BYTES; start = end) {
        char sentence[SENTENCE_MAX_BYTES];
        Checkpoint checkpoint = {seed, (uint8_t)(block_start - start)};
        end = start + grammar_write(&grammar, &seed, sentence, 1);
        if (end <= block_start)
            continue;
        const uint8_t *bytes = (const uint8_t *)&checkpoint;
        fprintf(out, "\"\\%o\\%o\\%o\\%o\\%o\"\n", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4]);
        block_start += TEXT_BLOCK_BYTES;
    }
    fputs(";\n", out);
    return ferror(out) || fclose(out);
}
