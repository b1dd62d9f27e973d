// exec/pattern/matcher.h: runs a row pattern's program over the rows of a partition.
// It backtracks, so the first match that it finds is the preferred one, and it never explores a state twice.
// A state is a step, a row, and as much of the match so far as a condition ahead can see. A state that fails
// for any match so far is remembered from one start to the next, so a search that finds nothing takes linear
// time.
#pragma once
#include "function/window.h"
#include "plan/pattern.h"

typedef enum Verdict {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_ASK_REST, // the part of the condition that the row alone decides holds
    VERDICT_ASK_ALL,
} Verdict;

// What is known of a primary variable's condition before a match is tried.
typedef struct Verdicts {
    const uint8_t *by_row; // found with the whole partition in sight; NULL if all rows have `common`
    Verdict common;
    bool looks_aside; // `by_row` rests on other rows too
    bool depends_on_match;
} Verdicts;

// Stands for a state. With 96 bits that count, no two of a search are the same.
typedef struct Fingerprint {
    uint64_t low, high;
} Fingerprint;

static inline void fingerprint_add(Fingerprint *print, uint64_t word) {
    print->low = hash_combine(print->low + 1, word);
    print->high = hash_combine(print->high + 1, word * 0x9E3779B97F4A7C15ull + 1);
}

// Sets of primary variables are words, in which some variables may share a bit.
static inline uint64_t variable_bit(uint32_t variable) { return 1ull << variable % 64; }

// The match so far.
typedef struct Attempt {
    Span rows; // that it may see
    uint32_t start, length;
    const Label *labels;
    uint32_t unchanged; // the matcher lowers it to the first label that it writes; a judge may raise it
} Attempt;

typedef struct Judge Judge;
struct Judge {
    const Verdicts *verdicts;
    uint32_t rows_back, rows_ahead; // how far beyond the match a condition looks
    // Whether the attempt's last row meets the condition of its label.
    bool (*ask)(Judge *judge, Attempt *attempt, Verdict verdict, bool *holds);
    // Adds all of the attempt that the conditions of `variables` could see from later rows.
    bool (*describe)(Judge *judge, Attempt *attempt, uint64_t variables, Fingerprint *print);
};

// In a batch, neither `rows.start` nor `starts.start` ever goes back.
typedef struct Search {
    Span partition, rows, starts;
} Search;

typedef enum SearchResult { SEARCH_FAILED, SEARCH_FOUND, SEARCH_EMPTY_HANDED, SEARCH_PAUSED } SearchResult;

typedef struct Matcher Matcher;

// With `seeks`, a search may try starts that an earlier one has tried.
Matcher *matcher_create(Arena *arena, PatternProgram program, Judge *judge, bool seeks, Error *err);
// Before rows with the same numbers stand for others.
void matcher_forget(Matcher *matcher);
MUST_USE bool matcher_begin(Matcher *matcher, Search search);
// Looks for the match with the first start, and takes from `*fuel` about one for each step. Paused when that
// runs out. A match that is found lasts until the next search begins.
SearchResult matcher_run(Matcher *matcher, int32_t *fuel, const Attempt **match);
