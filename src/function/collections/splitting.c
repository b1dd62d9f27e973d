// function/collections/splitting.c: from strings to arrays and maps of strings, and back.
#include "function/text/common.h"
#include "function/text/search.h"

static ALWAYS_INLINE bool split_up_to(Call *call, ArrayWriter *out, Text text, Text delimiter,
                                      int64_t limit) {
    if (limit <= 0 || limit > INT32_MAX)
        return fail_argument(call, "Limit must be from 1 to %d", INT32_MAX);
    if (delimiter.size == 0)
        return fail_argument(call, "The delimiter may not be the empty string");
    size_t start = 0;
    for (size_t end; --limit > 0 && (end = text_find(text, start, delimiter)) != NOT_FOUND;
         start = end + delimiter.size)
        TRY(array_add(out, (Value){.text = text_between(text, start, end)}));
    return array_add(out, (Value){.text = text_between(text, start, text.size)});
}
SCALAR_LOOP_3(split_up_to, array, text, text, i64)

static bool split(Call *call, ArrayWriter *out, Text text, Text delimiter) {
    return split_up_to(call, out, text, delimiter, INT32_MAX);
}
SCALAR_LOOP_2(split, array, text, text)

const ScalarDef splitting_functions[] = {
    {"split(varchar(x), varchar(y)) -> array(varchar(x))", split_loop, CAN_FAIL,
     .about = "The parts of a string between delimiters; with a limit, the last part holds the rest."},
    {"split(varchar(x), varchar(y), bigint) -> array(varchar(x))", split_up_to_loop, CAN_FAIL},
    {0},
};
