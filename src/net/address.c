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

bool authority_parse(const char *authority, Authority *out) {
    static const char name_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    bool bracketed = *authority == '[';
    Text host = {authority + bracketed,
                 strspn(authority + bracketed, bracketed ? "0123456789abcdefABCDEF:." : name_bytes)};
    const char *rest = host.data + host.size;
    if (!host.size || host.size > 255 || (bracketed && *rest++ != ']'))
        return false;
    *out = (Authority){host, *rest == ':'};
    size_t digits = out->has_port ? strspn(rest + 1, "0123456789") : 0;
    return !*rest || (digits && !rest[1 + digits] && strtoul(rest + 1, NULL, 10) <= UINT16_MAX);
}

bool address_parse_authority(const char *authority, Address *out) {
    char name[INET6_ADDRSTRLEN] = "";
    Authority parts;
    TRY(authority_parse(authority, &parts) && parts.host.size < sizeof name &&
        address_parse(memcpy(name, parts.host.data, parts.host.size), out));
    *address_port(out) =
        htons(parts.has_port ? (uint16_t)strtoul(strrchr(authority, ':') + 1, NULL, 10) : 80);
    return true;
}

const char *origin_authority(const char *origin) {
    return origin_is_secure(origin) ? origin + 8 : strncmp(origin, "http://", 7) == 0 ? origin + 7 : NULL;
}

bool address_parse_origin(const char *origin, Address *out) {
    const char *authority = origin_authority(origin);
    return authority && address_parse_authority(authority, out);
}

bool address_is_loopback(const Address *address) {
    return address->any.sa_family == AF_INET ? ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                             : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

bool address_is_wildcard(const Address *address) {
    return address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr == INADDR_ANY
                                             : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

const char *address_origin(Arena *arena, bool is_secure, const Address *address) {
    const char *scheme = is_secure ? "https" : "http";
    char name[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        return string_format(arena, "%s://%s:%u", scheme,
                             inet_ntop(AF_INET, &address->v4.sin_addr, name, sizeof name),
                             ntohs(address->v4.sin_port));
    return string_format(arena, "%s://[%s]:%u", scheme,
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
