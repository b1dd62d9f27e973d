// net/address.c: parsing, classifying and printing IP addresses.
#include "net/address.h"

#include <arpa/inet.h>
#include <stdlib.h>

bool address_parse(const char *name, Address *out) {
    *out = (Address){.v4.sin_family = AF_INET};
    if (inet_pton(AF_INET, strcasecmp(name, "localhost") == 0 ? "127.0.0.1" : name, &out->v4.sin_addr) == 1)
        return true;
    *out = (Address){.v6.sin6_family = AF_INET6};
    return inet_pton(AF_INET6, name, &out->v6.sin6_addr) == 1;
}

bool address_parse_authority(const char *authority, Address *out) {
    bool bracketed = *authority == '[';
    char name[INET6_ADDRSTRLEN] = "";
    size_t size = strcspn(authority + bracketed, bracketed ? "]" : ":");
    const char *rest = authority + bracketed + size;
    if (size >= sizeof name || (bracketed && *rest++ != ']'))
        return false;
    if (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789")]))
        return false;
    TRY(address_parse(memcpy(name, authority + bracketed, size), out));
    *address_port(out) = htons(*rest ? (uint16_t)strtoul(rest + 1, NULL, 10) : 80);
    return true;
}

bool address_parse_origin(const char *origin, Address *out) {
    return strncmp(origin, "http://", 7) == 0 && address_parse_authority(origin + 7, out);
}

bool address_is_loopback(const Address *address) {
    return address->any.sa_family == AF_INET ? ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                             : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool address_is_wildcard(const Address *address) {
    return address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr == INADDR_ANY
                                             : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

const char *address_origin(Arena *arena, const Address *address) {
    char name[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        return string_format(arena, "http://%s:%u",
                             inet_ntop(AF_INET, &address->v4.sin_addr, name, sizeof name),
                             ntohs(address->v4.sin_port));
    return string_format(arena, "http://[%s]:%u",
                         inet_ntop(AF_INET6, &address->v6.sin6_addr, name, sizeof name),
                         ntohs(address->v6.sin6_port));
}

Address address_of(const struct sockaddr *address) {
    Address copy = {.any.sa_family = address->sa_family};
    memcpy(&copy, address, address_size(&copy));
    if (address->sa_family == AF_INET || !IN6_IS_ADDR_V4MAPPED(&copy.v6.sin6_addr))
        return copy;
    return (Address){.v4 = {.sin_family = AF_INET,
                            .sin_port = copy.v6.sin6_port,
                            .sin_addr = {copy.v6.sin6_addr.s6_addr32[3]}}};
}
