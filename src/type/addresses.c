// type/addresses.c: the text forms of IP addresses and UUIDs.
#include "type/addresses.h"

#include "base/scanner.h"

#include <arpa/inet.h>

bool ipaddress_parse(Text text, int128 *out) {
    bool is_long = memchr(text.data, ':', text.size);
    const char *scope = is_long ? memchr(text.data, '%', text.size) : NULL;
    text.size = scope ? (size_t)(scope - text.data) : text.size;
    char string[INET6_ADDRSTRLEN] = {0};
    uint8_t octets[16] = {[10] = 0xFF, 0xFF};
    TRY(text.size < sizeof string && !memchr(text.data, 0, text.size));
    memcpy(string, text.data, text.size);
    TRY(is_long ? inet_pton(AF_INET6, string, octets) : inet_pton(AF_INET, string, octets + 12));
    *out = value_from_octets(octets);
    return true;
}

bool uuid_parse(Text text, int128 *out) {
    static const uint8_t groups[] = {0, 4, 9, 14, 19, 24, 28, 32}; // of four digits
    TRY(text.size == strlen("12345678-1234-1234-1234-123456789012"));
    uint128 bits = 0;
    int faults = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const char *at = text.data + groups[i];
        int group =
            hex_digit(at[0]) * 4096 | hex_digit(at[1]) * 256 | hex_digit(at[2]) * 16 | hex_digit(at[3]);
        bits = bits << 16 | (uint16_t)group;
        faults |= group;
    }
    *out = (int128)bits ^ INT128_MIN;
    return faults >= 0 && text.data[8] == '-' && text.data[13] == '-' && text.data[18] == '-' &&
           text.data[23] == '-';
}
