// net/address.h: IP addresses, and the origins ("http://10.0.0.2:8081") that name them.
#pragma once
#include "base/text.h"

#include <netinet/in.h>

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

// No name but "localhost" is resolved: whoever owns another name can point it at the loopback address.
MUST_USE bool address_parse(const char *name, Address *out);
// The same, for "NAME[:PORT]" as a URL or a Host header has it.
MUST_USE bool address_parse_authority(const char *authority, Address *out);
// The same, after "http://" or "https://".
MUST_USE bool address_parse_origin(const char *origin, Address *out);
bool address_is_loopback(const Address *address);
bool address_is_wildcard(const Address *address);
const char *address_origin(Arena *arena, bool is_secure, const Address *address);

static inline bool origin_is_secure(const char *origin) { return strncmp(origin, "https://", 8) == 0; }
// What follows "http://" or "https://", or NULL.
const char *origin_authority(const char *origin);

typedef struct Authority {
    Text host; // without brackets
    bool has_port;
} Authority;
// Splits "HOST[:PORT]", where the host is a name or an address. Text that passes needs no escaping anywhere.
MUST_USE bool authority_parse(const char *authority, Authority *out);

static inline in_port_t *address_port(Address *address) { // in network order
    return address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port;
}
static inline socklen_t address_size(const Address *address) {
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}
// A copy of a socket's address. An IPv4 peer of an IPv6 socket gets its IPv4 form.
Address address_of(const struct sockaddr *address);
