// function/text/url.c: the parts of URLs, by RFC 2396 as java.net.URI reads it, and the escapes of HTML
// forms.
#include "function/text/common.h"
#include "type/addresses.h"

#include <utf8proc.h>

// Each place in a URL allows fewer characters than the one before it here.
typedef enum Place { NOWHERE, IN_QUERY, IN_PATH, IN_AUTHORITY, IN_USER } Place;

// The strictest place that allows each ASCII character as it is.
// clang-format off
static const uint8_t places[256] = {
    ['a' ... 'z'] = IN_USER, ['A' ... 'Z'] = IN_USER, ['0' ... ';'] = IN_USER, ['&' ... '.'] = IN_USER,
    ['!'] = IN_USER, ['$'] = IN_USER, ['='] = IN_USER, ['_'] = IN_USER, ['~'] = IN_USER,
    ['@'] = IN_AUTHORITY, ['/'] = IN_PATH, ['?'] = IN_QUERY, ['['] = IN_QUERY, [']'] = IN_QUERY,
};
// clang-format on

typedef struct Url {
    Text protocol, host, path, query, fragment; // still escaped; empty if absent
    int64_t port;                               // -1 if absent
    bool has_query;
} Url;

static bool is_alphanumeric(int byte) { return ascii_is_letter(byte) || ascii_is_digit(byte); }
static Text text_since(const char *start, const Scanner *in) {
    return (Text){start, (size_t)(in->at - start)};
}

// The byte that "%41" stands for, or -1.
static int scan_escape(Scanner *in) {
    if (scan_rest(in).size < 3 || in->at[0] != '%')
        return -1;
    int high = hex_digit(in->at[1]), low = hex_digit(in->at[2]);
    if (high < 0 || low < 0)
        return -1;
    in->at += 3;
    return high << 4 | low;
}

// Any place allows an escape, and what is beyond ASCII and neither a space nor a control.
static bool scan_unusual(Scanner *in) {
    if (scan_peek(in) < 0x80)
        return scan_escape(in) >= 0;
    size_t size = 0;
    int32_t code = utf8_decode(scan_rest(in), &size);
    utf8proc_category_t category = utf8proc_category(code == UTF8_INVALID ? UNICODE_REPLACEMENT : code);
    TRY(category < UTF8PROC_CATEGORY_ZS || category > UTF8PROC_CATEGORY_CC);
    in->at += size;
    return true;
}

static Text scan_allowed(Scanner *in, Place place) {
    const char *start = in->at;
    do {
        const char *at = in->at;
        while (at < in->end && places[(uint8_t)*at] >= place)
            at++;
        in->at = at;
    } while (scan_unusual(in));
    return text_since(start, in);
}

static bool scan_ipv6(Scanner *in) {
    const char *end = memchr(in->at, ']', scan_rest(in).size);
    TRY(end);
    Scanner inside = {in->at, end};
    int128 address;
    TRY(memchr(inside.at, ':', scan_rest(&inside).size) && ipaddress_parse(scan_rest(&inside), &address));
    while (!scan_done(&inside) && !scan_char(&inside, '%'))
        inside.at++;
    while (is_alphanumeric(scan_peek(&inside)) || scan_peek(&inside) == '_' || scan_peek(&inside) == '.')
        inside.at++;
    in->at = end + 1;
    return scan_done(&inside) && end[-1] != '%';
}

// Four numbers up to 255, or a name, whose last label starts with a letter unless it is the only one.
static bool scan_host_name(Scanner *in) {
    uint32_t labels = 0, octets = 0;
    const char *label = in->at;
    do {
        if (!is_alphanumeric(scan_peek(in)))
            break;
        label = in->at;
        int64_t number = 0;
        bool is_octet = scan_digits(in, 1, 9, &number) && number < 256;
        for (; is_alphanumeric(scan_peek(in)) || scan_peek(in) == '-'; in->at++)
            is_octet = false;
        TRY(in->at[-1] != '-');
        labels++;
        octets += is_octet;
    } while (scan_char(in, '.'));
    return labels == 1 || (labels > 1 && ascii_is_letter(*label)) ||
           (labels == 4 && octets == 4 && in->at[-1] != '.');
}

// [user@]host[:port]
static bool parse_server(Text authority, Url *url) {
    Scanner in = scanner_of(authority);
    if (memchr(authority.data, '@', authority.size)) {
        scan_allowed(&in, IN_USER);
        TRY(scan_char(&in, '@'));
    }
    const char *start = in.at;
    TRY(scan_char(&in, '[') ? scan_ipv6(&in) : scan_host_name(&in));
    Text host = text_since(start, &in);
    int64_t port = -1;
    if (scan_char(&in, ':'))
        scan_digits(&in, 1, 18, &port);
    TRY(scan_done(&in) && port <= INT32_MAX);
    url->host = host;
    url->port = port;
    return true;
}

// An authority that is no server's address is still valid, but has neither host nor port.
static bool scan_authority(Scanner *in, Url *url) {
    TRY(!scan_done(in));
    Scanner plain = *in;
    scan_allowed(in, IN_AUTHORITY);
    bool has_brackets = scan_peek(in) == '[';
    while (has_brackets && !scan_done(in) && !memchr("/?#", *in->at, 3))
        in->at++;
    TRY(scan_done(in) || memchr("/?#", *in->at, 3));
    return parse_server(text_since(plain.at, in), url) || !has_brackets;
}

static bool scan_protocol(Scanner *in, Url *url) {
    Scanner ahead = *in;
    bool is_valid = ascii_is_letter(scan_peek(in));
    for (int byte; (byte = scan_peek(&ahead)) != ':'; ahead.at++) {
        if (byte < 0 || byte == '/' || byte == '?' || byte == '#')
            return true;
        is_valid &= is_alphanumeric(byte) || byte == '+' || byte == '-' || byte == '.';
    }
    url->protocol = text_since(in->at, &ahead);
    in->at = ahead.at + 1;
    return is_valid;
}

static bool url_parse(Text text, Url *url) {
    Text absent = {text.data, 0};
    *url = (Url){absent, absent, absent, absent, absent, .port = -1};
    Scanner in = scanner_of(text);
    TRY(scan_protocol(&in, url));
    if (url->protocol.size > 0 && scan_peek(&in) != '/') { // as in mailto:name@host, which has no more parts
        TRY(scan_allowed(&in, IN_QUERY).size > 0);
    } else {
        TRY(!scan_text(&in, text_of("//")) || scan_authority(&in, url));
        url->path = scan_allowed(&in, IN_PATH);
        url->has_query = scan_char(&in, '?');
        url->query = url->has_query ? scan_allowed(&in, IN_QUERY) : absent;
    }
    if (scan_char(&in, '#'))
        url->fragment = scan_allowed(&in, IN_QUERY);
    return scan_done(&in);
}

// Puts U+FFFD for what is not UTF-8 in the row. As in Java, bytes that could never begin a character get one
// each.
static bool repair(StrWriter *out) {
    char *copy = arena_try_alloc(out->call->arena, out->size, out->call->err);
    TRY(copy);
    Text bytes = {memcpy(copy, out->data, out->size), out->size};
    out->size = 0;
    for (size_t at = 0, start = 0; at < bytes.size; start = at) {
        int32_t code = utf8_decode(bytes, &at);
        uint32_t pair = (uint32_t)(uint8_t)copy[start] << 8 | (at > start + 1 ? (uint8_t)copy[start + 1] : 0);
        if (code == UTF8_INVALID && (pair < 0xC200 || pair >= 0xF490 || (pair >= 0xE000 && pair < 0xE0A0) ||
                                     (pair >= 0xF000 && pair < 0xF090)))
            at = start + 1;
        TRY(writer_append_code_point(out, code == UTF8_INVALID ? UNICODE_REPLACEMENT : code));
    }
    return true;
}

// In a form, a plus sign is a space.
static bool unescape(Call *call, StrWriter *out, Text text, bool is_form) {
    if (!memchr(text.data, '%', text.size) && !(is_form && memchr(text.data, '+', text.size)))
        return writer_share(out, text);
    char *room = writer_reserve(out, text.size), *end = room;
    TRY(room);
    for (Scanner in = scanner_of(text); !scan_done(&in);) {
        int byte = *in.at == '%'                    ? scan_escape(&in)
                   : is_form && scan_char(&in, '+') ? ' '
                                                    : (uint8_t)*in.at++;
        if (byte < 0)
            return fail_argument(call, "A %% in a URL must be followed by two hexadecimal digits");
        *end++ = (char)byte;
    }
    out->size = (size_t)(end - room);
    return utf8_is_valid((Text){room, out->size}) || repair(out);
}

static bool url_decode(Call *call, StrWriter *out, Text text) { return unescape(call, out, text, true); }
SCALAR_LOOP_1(url_decode, text, text)

static bool url_encode(Call *call UNUSED, StrWriter *out, Text text) {
    char *room = writer_reserve(out, 3 * text.size), *end = room;
    TRY(room);
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        if (is_alphanumeric(byte) || byte == '.' || byte == '-' || byte == '*' || byte == '_' ||
            byte == ' ') {
            *end++ = (char)(byte == ' ' ? '+' : byte);
        } else {
            *end++ = '%';
            *end++ = "0123456789ABCDEF"[byte >> 4];
            *end++ = "0123456789ABCDEF"[byte & 15];
        }
    }
    out->size = (size_t)(end - room);
    return true;
}
SCALAR_LOOP_1(url_encode, text, text)

static bool bind_encode(Binding *binding) {
    binding->result =
        varchar_of_at_most(binding->arena, (int128)binding->arguments[0]->precision * 3 * UTF8_MAX_BYTES);
    return true;
}

#define DEFINE_PART(part, is_escaped)                                                             \
    static bool extract_##part(Call *call, StrWriter *out, Text text) {                           \
        Url url;                                                                                  \
        TRY(url_parse(text, &url) || return_null(call));                                          \
        return (is_escaped) ? unescape(call, out, url.part, false) : writer_share(out, url.part); \
    }                                                                                             \
    SCALAR_LOOP_1(extract_##part, text, text)
DEFINE_PART(protocol, false)
DEFINE_PART(host, false)
DEFINE_PART(path, true)
DEFINE_PART(query, true)
DEFINE_PART(fragment, true)

static bool extract_port(Call *call, int64_t *out, Text text) {
    Url url;
    TRY((url_parse(text, &url) && url.port >= 0) || return_null(call));
    *out = url.port;
    return true;
}
SCALAR_LOOP_1(extract_port, i64, text)

// Takes the text before the next `separator`, and that too.
static Text take_until(Scanner *in, char separator) {
    const char *found = memchr(in->at, separator, scan_rest(in).size);
    Text taken = {in->at, (size_t)((found ? found : in->end) - in->at)};
    in->at = found ? found + 1 : in->end;
    return taken;
}

static bool extract_parameter(Call *call, StrWriter *out, Text text, Text name) {
    Url url;
    TRY((url_parse(text, &url) && url.has_query) || return_null(call));
    Scanner in = scanner_of(url.query), pair;
    do {
        pair = scanner_of(take_until(&in, '&'));
        if (text_equal(take_until(&pair, '='), name))
            return unescape(call, out, scan_rest(&pair), true);
    } while (pair.end < in.end);
    return return_null(call);
}
SCALAR_LOOP_2(extract_parameter, text, text, text)

const ScalarDef url_functions[] = {
    {"url_extract_protocol(varchar(x)) -> varchar(x)", extract_protocol_loop,
     .about = "A URL's scheme, such as 'https'; null if the URL is not valid."},
    {"url_extract_host(varchar(x)) -> varchar(x)", extract_host_loop, .about = "A URL's host."},
    {"url_extract_port(varchar(x)) -> bigint", extract_port_loop,
     .about = "A URL's port; null if it names none."},
    {"url_extract_path(varchar(x)) -> varchar(x)", extract_path_loop, .about = "A URL's path, unescaped."},
    {"url_extract_query(varchar(x)) -> varchar(x)", extract_query_loop,
     .about = "What follows the ? in a URL, unescaped."},
    {"url_extract_fragment(varchar(x)) -> varchar(x)", extract_fragment_loop,
     .about = "What follows the # in a URL, unescaped."},
    {"url_extract_parameter(varchar(x), varchar(y)) -> varchar(x)", extract_parameter_loop,
     .about = "The first value of a named parameter in a URL's query; null if there is none."},
    {"url_encode(varchar(x)) -> varchar(y)", url_encode_loop, 0, bind_encode,
     .about = "Escapes a string for a URL's query, with + for a space."},
    {"url_decode(varchar(x)) -> varchar(x)", url_decode_loop, CAN_FAIL, .about = "Undoes url_encode."},
    {0},
};
