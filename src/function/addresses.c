// function/addresses.c: the type ipaddress: its casts, and the networks that an address lies in.
#include "type/addresses.h"

#include "function/compiled.h"
#include "type/number_text.h"

#include <arpa/inet.h>

enum { ADDRESS_BITS = 128, IPV4_BITS = 32 };

static bool is_ipv6(Text text) { return memchr(text.data, ':', text.size); }

static bool from_text(Call *call, int128 *out, Text text) {
    return ipaddress_parse(text, out) ||
           fail_with(call->err, ERR_INVALID_CAST_ARGUMENT, "Cannot cast '%.*s' to ipaddress", QUOTED(text));
}
SCALAR_LOOP_1(from_text, i128, text)

static bool from_bytes(Call *call, int128 *out, Text bytes) {
    uint8_t octets[16] = {[10] = 0xFF, 0xFF};
    if (bytes.size != 4 && bytes.size != sizeof octets)
        return fail_with(call->err, ERR_INVALID_CAST_ARGUMENT, "An IP address has 4 or 16 bytes, not %zu",
                         bytes.size);
    memcpy(octets + sizeof octets - bytes.size, bytes.data, bytes.size);
    *out = value_from_octets(octets);
    return true;
}
SCALAR_LOOP_1(from_bytes, i128, text)

typedef struct Network {
    int128 address, mask;
} Network;

// An IPv4 network has no bits set beyond its prefix; Trino does not ask that of an IPv6 one.
static bool network_parse(Text text, Network *out) {
    const char *slash = memchr(text.data, '/', text.size);
    TRY(slash);
    Text address = {text.data, (size_t)(slash - text.data)};
    int64_t prefix, bits = is_ipv6(address) ? ADDRESS_BITS : IPV4_BITS;
    TRY(ipaddress_parse(address, &out->address) &&
        parse_integer((Text){slash + 1, text.size - address.size - 1}, 10, &prefix) && prefix >= 0 &&
        prefix <= bits);
    out->mask = bits - prefix == ADDRESS_BITS ? 0 : (int128)(~(uint128)0 << (bits - prefix));
    return is_ipv6(address) || !(out->address & ~out->mask);
}

static bool network_holds(const Network *network, int128 address) {
    return !((network->address ^ address) & network->mask);
}

static void *compile_network(Call *call, Arena *arena, Text text, Text option UNUSED) {
    Network *network = ARENA_NEW(arena, Network);
    return network_parse(text, network) ? network
                                        : fail_null(call->err, ERR_INVALID_FUNCTION_ARGUMENT,
                                                    "Not a network in CIDR notation: '%.*s'", QUOTED(text));
}

static bool contains(Call *call, bool *out, Text text, int128 address) {
    const Network *network = call_compiled(call, compile_network, text, NO_OPTION);
    TRY(network);
    *out = network_holds(network, address);
    return true;
}
SCALAR_LOOP_2(contains, flag, text, i128)

static bool is_private(Call *call, bool *out, int128 address) {
    // From IANA's registries of addresses for special purposes.
    static const char *const reserved[] = {
        "0.0.0.0/8",      "10.0.0.0/8",      "100.64.0.0/10",  "127.0.0.0/8",    "169.254.0.0/16",
        "172.16.0.0/12",  "192.0.0.0/24",    "192.0.2.0/24",   "192.88.99.0/24", "192.168.0.0/16",
        "198.18.0.0/15",  "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",    "::/127",
        "64:ff9b:1::/48", "100::/64",        "2001::/23",      "2001:db8::/32",  "5f00::/16",
        "fc00::/7",       "fe80::/10",
    };
    Network *networks = call->state;
    if (!networks) {
        call->state = networks = ARENA_ARRAY(call->lasting, Network, COUNT_OF(reserved));
        for (size_t i = 0; i < COUNT_OF(reserved); i++)
            network_parse(text_of(reserved[i]), &networks[i]);
    }
    *out = false;
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        *out |= network_holds(&networks[i], address);
    return true;
}
SCALAR_LOOP_1(is_private, flag, i128)

const ScalarDef address_functions[] = {
    {"contains(varchar, ipaddress) -> boolean", contains_loop, CAN_FAIL,
     .about = "Whether a network such as '192.0.2.0/24' holds the address."},
    {"is_private_ip(ipaddress) -> boolean", is_private_loop,
     .about = "Whether the address is private or reserved, and so cannot be reached from everywhere."},
    {0},
};

const CastDef address_casts[] = {
    {KIND(VARCHAR), KIND(IPADDRESS), from_text_loop, CAN_FAIL},
    {KIND(VARBINARY), KIND(IPADDRESS), from_bytes_loop, CAN_FAIL},
    {0},
};
