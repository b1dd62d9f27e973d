// net/resolver.h: every address of a host name, found without making the loop wait. Used on the loop.
#pragma once
#include "base/text.h"
#include "net/loop.h"

typedef struct Lookup Lookup;

// `origins` are the one that was asked for, with each address in place of its name; without any, `failure`
// says why. They die with the lookup, which ends when this returns.
typedef void LookupDone(void *context, NameList origins, const char *failure);

// `origin` is "SCHEME://NAME[:PORT]". `done` is never called from within this.
Lookup *lookup_start(Loop *loop, const char *origin, LookupDone *done, void *context);
// Returns at once, and `done` is not called.
void lookup_abandon(Lookup *lookup);
