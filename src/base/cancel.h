// base/cancel.h: how long work learns that nobody wants it any more.
// A thread watches the flag of whatever it works for: a query, a task or a background job. A flag that is
// set stays set, so work may stop short without an error, provided that a cancel_check() follows it.
#pragma once
#include "base/error.h"

#include <stdatomic.h>

extern _Thread_local const atomic_bool *cancel_flag; // never NULL

// Gives the calling thread a flag, or none for NULL. Returns the one before.
const atomic_bool *cancel_watch(const atomic_bool *flag);

static ALWAYS_INLINE bool cancel_is_set(void) {
    return UNLIKELY(atomic_load_explicit(cancel_flag, memory_order_relaxed));
}

// Fails with USER_CANCELED. Whoever set the flag has the true reason.
static ALWAYS_INLINE MUST_USE bool cancel_check(Error *err) {
    return !cancel_is_set() || fail_with(err, ERR_USER_CANCELED, "Query was canceled");
}
