// connector/tpch/grammar.c: TPC-H's sentence forms, words and weights.
#include "connector/tpch/grammar.h"
#include "connector/tpch/random.h"

#include <string.h>

// Words of one weight, between bars. A list of them ends with a weight of zero.
typedef struct Weighted {
    uint32_t weight;
    const char *words;
} Weighted;

static const Weighted nouns[] = {
    {40, "packages|requests|accounts|deposits"},
    {20, "foxes|ideas|theodolites|pinto beans|instructions"},
    {10, "dependencies|excuses|platelets|asymptotes"},
    {5, "courts|dolphins"},
    {1, "multipliers|sauternes|warthogs|frets|dinos|attainments|somas|Tiresias|patterns|forges|braids|frays|"
        "warhorses|dugouts|notornis|epitaphs|pearls|tithes|waters|orbits|gifts|sheaves|depths|sentiments|"
        "decoys|realms|pains|grouches|escapades|hockey players"},
    {0}};
static const Weighted verbs[] = {
    {20, "sleep|wake|are|cajole|haggle"},
    {10, "nag|use|boost"},
    {5, "affix|detect|integrate"},
    {1, "maintain|nod|was|lose|sublate|solve|thrash|promise|engage|hinder|print|x-ray|breach|eat|grow|"
        "impress|mold|poach|serve|run|dazzle|snooze|doze|unwind|kindle|play|hang|believe|doubt"},
    {0}};
static const Weighted adjectives[] = {
    {20, "special|pending|unusual|express"},
    {1, "furious|sly|careful|blithe|quick|fluffy|slow|quiet|ruthless|thin|close|dogged|daring|brave|"
        "stealthy|permanent|enticing|idle|busy"},
    {50, "regular"},
    {40, "final|ironic"},
    {30, "even"},
    {20, "bold"},
    {10, "silent"},
    {0}};
static const Weighted adverbs[] = {
    {1, "sometimes|always|never"},
    {50, "furiously|slyly|carefully"},
    {40, "blithely"},
    {30, "quickly"},
    {20, "fluffily"},
    {1, "slowly|quietly|ruthlessly|thinly|closely|doggedly|daringly|bravely|stealthily|permanently|"
        "enticingly|idly|busily|regularly|finally|ironically|evenly|boldly|silently"},
    {0}};
static const Weighted prepositions[] = {
    {50, "about|above|according to|across|after"},
    {40, "against|along"},
    {30, "alongside of|among"},
    {20, "around"},
    {10, "at"},
    {1, "atop|before|behind|beneath|beside|besides|between|beyond|by|despite|during|except|for|from|"
        "in place of|inside|instead of|into|near|of|on|outside|over|past|since|through|throughout|to|toward|"
        "under|until|up|upon|whithout|with|within"},
    {0}};
static const Weighted auxiliaries[] = {
    {1, "do|may|might|shall|will|would|can|could|should|ought to|must|will have to|shall have to|"
        "could have to|should have to|must have to|need to|try to"},
    {0}};
static const Weighted terminators[] = {{50, "."}, {1, ";|:|?|!|--"}, {0}};

typedef struct Builder {
    Grammar *grammar;
    uint16_t word_count, choice_count;
} Builder;

static Choice add_words(Builder *builder, const Weighted *list, const char *suffix) {
    uint16_t first = builder->choice_count;
    for (; list->weight; list++) {
        for (const char *text = list->words, *end = text; *end; text = end + 1) {
            end = strchrnul(text, '|');
            Word *word = &builder->grammar->words[builder->word_count];
            word->size = (uint8_t)((size_t)(end - text) + strlen(suffix));
            memcpy(mempcpy(word->text, text, (size_t)(end - text)), suffix, strlen(suffix));
            memset(builder->grammar->choices + builder->choice_count, builder->word_count++, list->weight);
            builder->choice_count += list->weight;
        }
    }
    return (Choice){first, builder->choice_count - first};
}

static Phrase *add_phrase(Phrase *next, uint32_t weight, Phrase phrase) {
    phrase.skip = random_skip(1, 2 + (phrase.words[1].count > 0) + (phrase.words[2].count > 0));
    while (weight--)
        *next++ = phrase;
    return next;
}

void grammar_init(Grammar *grammar) {
    memset(grammar, 0, sizeof *grammar);
    Builder builder = {grammar, 1, 1}; // the first choice is the first word, which is empty
    Choice noun = add_words(&builder, nouns, " "), verb = add_words(&builder, verbs, " ");
    Choice adjective = add_words(&builder, adjectives, " "), listed = add_words(&builder, adjectives, ", ");
    Choice adverb = add_words(&builder, adverbs, " "), auxiliary = add_words(&builder, auxiliaries, " ");
    grammar->prepositions = add_words(&builder, prepositions, " ");
    grammar->terminators = add_words(&builder, terminators, " ");

    Phrase *next = add_phrase(grammar->noun_phrases, 10, (Phrase){.words = {noun}});
    next = add_phrase(next, 20, (Phrase){.words = {adjective, noun}});
    next = add_phrase(next, 10, (Phrase){.words = {listed, adjective, noun}});
    add_phrase(next, 50, (Phrase){.words = {adverb, adjective, noun}});

    next = add_phrase(grammar->verb_phrases, 30, (Phrase){.words = {verb}});
    next = add_phrase(next, 1, (Phrase){.words = {auxiliary, verb}});
    next = add_phrase(next, 40, (Phrase){.words = {verb, adverb}});
    add_phrase(next, 1, (Phrase){.words = {auxiliary, verb, adverb}});

    for (uint32_t i = 0; i < COUNT_OF(grammar->powers); i++)
        grammar->powers[i] = random_skip(1, i);
}

typedef struct Writer {
    const Grammar *grammar;
    uint32_t seed;
    char *end;
} Writer;

static ALWAYS_INLINE uint32_t draw(Writer *writer) { return writer->seed = random_next(writer->seed); }

static ALWAYS_INLINE void write_word(Writer *writer, Choice choice, uint32_t seed) {
    const Grammar *grammar = writer->grammar;
    const Word *word =
        &grammar->words[grammar->choices[choice.first + random_below_small(seed, choice.count)]];
    size_t size = word->size;
    memcpy(writer->end, word, sizeof *word);
    writer->end += size;
}

// Always writes three words, since a branch on the phrase's random length would be mispredicted.
static ALWAYS_INLINE void write_phrase(Writer *writer, const Phrase *phrases, uint16_t count) {
    const Phrase *phrase = &phrases[random_below_small(random_next(writer->seed), count)];
    for (int i = 0; i < 3; i++)
        write_word(writer, phrase->words[i], random_multiply(writer->seed, writer->grammar->powers[i + 2]));
    writer->seed = random_multiply(writer->seed, phrase->skip);
}

static ALWAYS_INLINE void write_noun_phrase(Writer *writer) {
    write_phrase(writer, writer->grammar->noun_phrases, COUNT_OF(writer->grammar->noun_phrases));
}

static ALWAYS_INLINE void write_preposition(Writer *writer) {
    write_word(writer, writer->grammar->prepositions, draw(writer));
    writer->end = mempcpy(writer->end, "the ", 4);
}

size_t grammar_write(const Grammar *grammar, uint32_t *seed, char *out, size_t size_bytes) {
    // A sentence is a noun phrase and a verb phrase. A prepositional phrase may qualify the first, and a
    // noun phrase, with or without a preposition, may follow the second.
    enum { QUALIFIED = 1, OBJECT = 2, INDIRECT = 4 };
    static const uint8_t forms[] = {0,
                                    0,
                                    0,
                                    OBJECT | INDIRECT,
                                    OBJECT | INDIRECT,
                                    OBJECT | INDIRECT,
                                    OBJECT,
                                    OBJECT,
                                    OBJECT,
                                    QUALIFIED | OBJECT,
                                    QUALIFIED | OBJECT | INDIRECT};
    Writer writer = {grammar, *seed, out};
    while (writer.end < out + size_bytes) {
        uint8_t form = forms[random_below_small(draw(&writer), COUNT_OF(forms))];
        write_noun_phrase(&writer);
        if (form & QUALIFIED) {
            write_preposition(&writer);
            write_noun_phrase(&writer);
        }
        write_phrase(&writer, grammar->verb_phrases, COUNT_OF(grammar->verb_phrases));
        if (form & INDIRECT)
            write_preposition(&writer);
        if (form & OBJECT)
            write_noun_phrase(&writer);
        writer.end--;
        write_word(&writer, grammar->terminators, draw(&writer));
    }
    *seed = writer.seed;
    return (size_t)(writer.end - out);
}
