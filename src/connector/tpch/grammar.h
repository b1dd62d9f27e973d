// connector/tpch/grammar.h: the endless run of random sentences from which comments are cut.
// tools/tpch_checkpoints.c links this too, so it calls nothing else of Stretto's.
#pragma once
#include "base/core.h"

enum {
    TEXT_POOL_BYTES = 300 << 20,
    TEXT_POOL_SEED = 933588178,
    TEXT_BLOCK_BYTES = 1024,
    TEXT_BLOCK_COUNT = TEXT_POOL_BYTES / TEXT_BLOCK_BYTES,
    SENTENCE_MAX_BYTES = 256, // with what is scribbled past its end
};

// Where to resume for a block of the pool: at the sentence that holds its first byte.
typedef struct __attribute__((packed)) Checkpoint {
    uint32_t seed;
    uint8_t lead_bytes; // of that sentence, before the block
} Checkpoint;

// A range of the grammar's `choices`, in which each option is repeated as often as its weight says.
typedef struct Choice {
    uint16_t first, count;
} Choice;

typedef struct Word {
    char text[15]; // with the space after it
    uint8_t size;
} Word;

typedef struct Phrase {
    Choice words[3]; // the unused ones choose an empty word
    uint32_t skip;   // the multiplier that passes the phrase's draws
} Phrase;

typedef struct Grammar {
    Word words[256];
    uint8_t choices[2048];
    Choice prepositions, terminators;
    Phrase noun_phrases[90], verb_phrases[72];
    uint32_t powers[5];
} Grammar;

void grammar_init(Grammar *grammar);
// Writes whole sentences until there are at least `size_bytes`, and returns how many bytes there are.
size_t grammar_write(const Grammar *grammar, uint32_t *seed, char *out, size_t size_bytes);
