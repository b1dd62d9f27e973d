// type/addresses.h: reading IP addresses and UUIDs.
#pragma once
#include "type/value.h"

// An IPv4 or IPv6 address, as an ipaddress holds it. The scope after a `%` in the latter is dropped.
bool ipaddress_parse(Text text, int128 *out);
bool uuid_parse(Text text, int128 *out);
