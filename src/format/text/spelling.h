// format/text/spelling.h: single values as files spell them. Unlike a cast, reading never rounds a value or
// drops its leading zeros, unless the user chose its type.
#pragma once
#include "type/datetime.h"

typedef enum DateOrder { DAY_FIRST, MONTH_FIRST, ORDER_IN_DOUBT } DateOrder;

// How one column spells its values.
typedef struct Spelling {
    char point;                                 // '.' or ','; zero if that is in doubt
    bool has_groups;                            // digits may be grouped in thousands
    DateOrder order;                            // of 01/02/2024
    bool is_declared;                           // its type was not inferred
    bool is_hive;                               // only Hive's forms count
    const char *date_format, *timestamp_format; // strptime()'s, with %f; may be NULL
} Spelling;

// ±digits * 10^exponent
typedef struct SpelledNumber {
    uint128 digits;
    int32_t exponent, whole_digits; // the latter without leading zeros
    bool is_negative, has_point, has_exponent, is_grouped;
    bool is_padded; // by zeros or a plus sign, as codes and telephone numbers are
    bool is_cut;    // it has more than 38 digits
} SpelledNumber;

bool number_scan(Text text, char point, SpelledNumber *out);
bool number_scan_special(Text text, double *out); // NaN and the infinities
// False if the nearest double differs in a digit that the text gives. An exponent marks an approximate
// number.
bool number_to_double(const SpelledNumber *number, double *out);

typedef struct SpelledMoment {
    TypeKind kind; // date, time, timestamp, or timestamp with time zone
    Moment moment;
    bool needs_order;   // the other order would make it another day, or none
    bool lacks_century; // and so `moment` has no date
} SpelledMoment;

// An order that is in doubt is taken as day first.
bool moment_scan(Text text, const Spelling *spelling, DateOrder order, SpelledMoment *out);

static inline bool boolean_scan(Text text, int128 *out) {
    *out = text_is_word(text, "true");
    return *out || text_is_word(text, "false");
}

// Whether spelling_read() reads values of the type.
bool spelling_reads(const Type *type);
// The value borrows the text, or is in `arena`. Text that is no such value fails with HIVE_BAD_DATA, and a
// message that says what to set but not where it is.
MUST_USE bool spelling_read(const Spelling *spelling, const Type *type, Text text, Arena *arena, Value *out,
                            Error *err);
bool spelling_fail(const Spelling *spelling, const Type *type, Text text, Error *err);
// The start of a text, to show in a message: "'%.*s'".
#define SHOWN(text) (int)utf8_prefix(text, 40).size, (text).data
