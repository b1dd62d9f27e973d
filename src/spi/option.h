// spi/option.h: named values that SQL hands to a connector: a table's properties, a procedure's arguments,
// the options of read_csv() or COPY. Whoever reads them refuses those that it does not know.
#pragma once
#include "base/codec.h"
#include "type/value.h"

typedef struct Option {
    const char *name; // in lower case
    const Type *type;
    Value value; // a null stands for DEFAULT
} Option;
typedef LIST(Option) Options;

// NULL if it is absent or null.
const Option *option_find(Options options, const char *name);
// `known` ends with NULL. `owner` begins the message: "Catalog 'lake' table property".
MUST_USE bool options_check(Options options, const char *const *known, const char *owner, ErrorCode code,
                            Error *err);

// Refuses all but the `own` and the `passed` options, and appends the latter to `out`. `passed` may be NULL.
MUST_USE bool options_pass_on(Options options, const char *const *own, const char *const *passed,
                              const char *owner, ErrorCode code, Arena *arena, Options *out, Error *err);

// Each leaves `*out` as it is unless the option is given, and fails with `code` if it has another type.
MUST_USE bool option_string(Options options, const char *name, Arena *arena, const char **out, ErrorCode code,
                            Error *err);
MUST_USE bool option_integer(Options options, const char *name, int64_t *out, ErrorCode code, Error *err);
MUST_USE bool option_flag(Options options, const char *name, bool *out, ErrorCode code, Error *err);
// An array of strings, or one string.
MUST_USE bool option_names(Options options, const char *name, Arena *arena, NameList *out, ErrorCode code,
                           Error *err);

Option option_of_string(const char *name, const char *value);
MUST_USE bool option_of_names(Arena *arena, const char *name, NameList values, Option *out, Error *err);
void options_codec(Codec *codec, Options *options);
