// function/format/format.h: what the files behind format() share. It follows java.util.Formatter, to which
// Trino passes an integer as a Long, a decimal as a BigDecimal, dates and times as those of java.time, and a
// value that Java has no class for as its text.
#pragma once
#include "function/text/common.h"
#include "type/datetime.h"

// In the order of their characters, "-#+ 0,(<".
typedef enum FormatFlag {
    FLAG_LEFT = 1 << 0,
    FLAG_ALTERNATE = 1 << 1,
    FLAG_PLUS = 1 << 2,
    FLAG_SPACE = 1 << 3,
    FLAG_ZEROS = 1 << 4,
    FLAG_GROUPS = 1 << 5,
    FLAG_BRACKETS = 1 << 6,
    FLAG_PREVIOUS = 1 << 7,
} FormatFlag;

// %[index$][flags][width][.precision]conversion
typedef struct Specifier {
    Text before, source;
    uint32_t argument; // of the call; zero if it takes none
    uint32_t flags;
    int64_t width, precision; // -1 if not given
    char conversion;          // in lower case
    char field;               // what follows a `t`
    bool is_upper;
} Specifier;

// Puts `count` copies of `byte` into the row, before its byte `at`. Nothing if the count is not positive.
MUST_USE bool writer_insert(StrWriter *out, size_t at, int64_t count, char byte);

// %d, %o and %x of an integer; %e, %f, %g and %a of another number. Only zeros fill the width here.
MUST_USE bool format_integer(StrWriter *out, const Specifier *specifier, int64_t value);
MUST_USE bool format_fraction(StrWriter *out, const Specifier *specifier, const Type *type, Value value);

bool is_time_field(char field);
// %t. False if the type does not have the field.
bool format_time_field(TextBuffer *out, char field, const Type *type, Value value);

// The toString() and hashCode() of the object for a value that is not null. The text may lie in `scratch`.
Text java_text(TextBuffer *scratch, const Type *type, Value value);
uint32_t java_hash(TextBuffer *scratch, const Type *type, Value value);
