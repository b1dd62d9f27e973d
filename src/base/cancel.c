// base/cancel.c: each thread's flag.
#include "base/cancel.h"

static const atomic_bool never;
_Thread_local const atomic_bool *cancel_flag = &never;

const atomic_bool *cancel_watch(const atomic_bool *flag) {
    const atomic_bool *before = cancel_flag;
    cancel_flag = flag ? flag : &never;
    return before;
}
