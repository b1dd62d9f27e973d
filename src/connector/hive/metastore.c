// connector/hive/metastore.c: the metastore's settings, and one call over one socket.
#include "connector/hive/metastore.h"
#include "base/cpu.h"
#include "base/scanner.h"
#include "net/background.h"
#include "protocol/units.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_NS INT64_C(10000000000)
#define MESSAGE_VERSION 0x80010000U

enum { MESSAGE_CALL = 1, MESSAGE_REPLY, MESSAGE_EXCEPTION };
enum { MOST_ANSWER_BYTES = 512 << 20, BUFFER_BYTES = 16 << 10 };

static bool fail_property(const char *name, const char *wanted, Error *err) {
    return fail_with(err, ERR_CONFIGURATION_INVALID, "%s must be %s", name, wanted);
}

static bool read_timeout(Properties properties, const char *name, int64_t *out_ns, Error *err) {
    const char *value = properties_get(properties, name);
    return !value || (duration_parse(value, out_ns) && *out_ns > 0) ||
           fail_property(name, "a duration such as 10s", err);
}

static bool parse_host(const char *uri, Arena *arena, MetastoreHost *out) {
    Scanner in = scanner_of(text_of(uri));
    const char *colon = strrchr(uri, ':');
    int64_t port;
    TRY(scan_word(&in, "thrift://") && colon > in.at);
    bool is_bracketed = scan_char(&in, '[');
    TRY(!is_bracketed || (colon > in.at && colon[-1] == ']'));
    const char *name = text_to_string(arena, (Text){in.at, (size_t)(colon - in.at) - is_bracketed});
    in.at = colon + 1;
    TRY(scan_digits(&in, 1, 5, &port) && port <= UINT16_MAX);
    scan_char(&in, '/');
    *out = (MetastoreHost){uri, name, string_format(arena, "%d", (int)port)};
    return scan_done(&in);
}

bool metastore_configure(Properties properties, Arena *arena, Metastore *out, Error *err) {
    const char *uris = properties_get(properties, "hive.metastore.uri");
    const char *user = properties_get(properties, "hive.metastore.username");
    *out = (Metastore){.user = user ? user : "stretto", .call_timeout_ns = DEFAULT_TIMEOUT_NS};
    TRY(read_timeout(properties, "hive.metastore-timeout", &out->call_timeout_ns, err));
    out->connect_timeout_ns = out->call_timeout_ns;
    TRY(read_timeout(properties, "hive.metastore.thrift.client.connect-timeout", &out->connect_timeout_ns,
                     err) &&
        read_timeout(properties, "hive.metastore.thrift.client.read-timeout", &out->call_timeout_ns, err));
    bool is_valid = true;
    FOR_EACH (uri, setting_items(arena, uris ? uris : "")) {
        MetastoreHost host = {0};
        is_valid &= parse_host(uri, arena, &host);
        LIST_PUSH(arena, &out->hosts, host);
    }
    return (is_valid && out->hosts.count) ||
           fail_property("hive.metastore.uri", "thrift://HOST:PORT, or several with commas", err);
}

typedef struct Connection {
    WireInput input;
    int socket;
    int64_t deadline_ns;
    Text unread; // in the buffer
    char buffer[BUFFER_BYTES];
} Connection;

static bool fail_link(const char *reason, Error *err) {
    return fail_with(err, ERR_SERIALIZATION_ERROR, "%s", reason);
}

static bool await(const Connection *connection, short event, Error *err) {
    struct pollfd wanted = {.fd = connection->socket, .events = event};
    do
        TRY(cancel_check(err) &&
            (clock_monotonic_ns() < connection->deadline_ns || fail_link("it did not answer in time", err)));
    while (poll(&wanted, 1, BACKGROUND_CHECK_MS) <= 0);
    return true;
}

static bool connect_to(Connection *connection, const struct addrinfo *address, Error *err) {
    int fault = 0;
    connection->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->socket < 0 ||
        (connect(connection->socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return fail_link(strerror(errno), err);
    TRY(await(connection, POLLOUT, err));
    getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &fault, &(socklen_t){sizeof fault});
    return !fault || fail_link(strerror(fault), err);
}

static bool open_connection(Connection *connection, const MetastoreHost *host, int64_t timeout_ns,
                            Error *err) {
    struct addrinfo *addresses;
    int fault =
        getaddrinfo(host->name, host->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    TRY(!fault || fail_link(gai_strerror(fault), err));
    bool ok = false;
    for (const struct addrinfo *address = addresses; address && !ok; address = address->ai_next) {
        connection->deadline_ns = clock_monotonic_ns() + timeout_ns;
        if (!(ok = connect_to(connection, address, err)) && connection->socket >= 0)
            close(connection->socket);
    }
    freeaddrinfo(addresses);
    return ok;
}

static bool send_all(const Connection *connection, Text bytes, Error *err) {
    while (bytes.size) {
        TRY(await(connection, POLLOUT, err));
        ssize_t size = send(connection->socket, bytes.data, bytes.size, MSG_NOSIGNAL);
        TRY(size >= 0 || errno == EAGAIN || errno == EINTR || fail_link(strerror(errno), err));
        if (size > 0)
            bytes = (Text){bytes.data + size, bytes.size - (size_t)size};
    }
    return true;
}

static bool receive(WireInput *input, void *out, size_t size_bytes, Error *err) {
    Connection *connection = (Connection *)input;
    Text *unread = &connection->unread;
    for (size_t done = 0; done < size_bytes;) {
        while (!unread->size) {
            TRY(await(connection, POLLIN, err));
            ssize_t size = recv(connection->socket, connection->buffer, sizeof connection->buffer, 0);
            TRY(size || fail_link("it closed the connection, as one that wants Kerberos or TLS does", err));
            TRY(size > 0 || errno == EAGAIN || errno == EINTR || fail_link(strerror(errno), err));
            *unread = (Text){connection->buffer, (size_t)MAX(size, 0)};
        }
        size_t size = MIN(unread->size, size_bytes - done);
        memcpy((char *)out + done, unread->data, size);
        *unread = (Text){unread->data + size, unread->size - size};
        done += size;
    }
    return true;
}

// A message is its version and kind, the method, a sequence number and a struct.
static bool exchange(Connection *connection, const char *method, const Wire *arguments, MetastoreReply *out,
                     Error *err) {
    WireInput *in = &connection->input;
    TextBuffer message = {.arena = in->arena};
    wire_write(&message, wire_number(in->arena, WIRE_I32, MESSAGE_VERSION | MESSAGE_CALL));
    wire_write(&message, wire_string(in->arena, method));
    wire_write(&message, wire_number(in->arena, WIRE_I32, 1));
    wire_write(&message, arguments);
    out->is_lost = true;
    const Wire *header, *result;
    TRY(send_all(connection, buffer_text(&message), err) && (header = wire_read(in, WIRE_I32, err)));
    uint32_t kind = (uint32_t)header->integer - MESSAGE_VERSION;
    TRY(kind == MESSAGE_REPLY || kind == MESSAGE_EXCEPTION ||
        fail_link("it does not speak Thrift's binary protocol", err));
    TRY(wire_read(in, WIRE_STRING, err) && wire_read(in, WIRE_I32, err) &&
        (result = wire_read(in, WIRE_STRUCT, err)));
    TRY(kind == MESSAGE_REPLY || fail_link(wire_text_at(result, 1), err));
    out->is_lost = false;
    FOR_EACH (field, result->parts)
        if ((out->exception = field->id))
            return fail_link(wire_text_at(field, 1), err);
    out->value = wire_field(result, 0);
    return true;
}

bool metastore_call(const Metastore *metastore, const char *method, const Wire *arguments, Arena *arena,
                    MetastoreReply *out, Error *err) {
    Connection connection = {.input = {receive, arena, MOST_ANSWER_BYTES}};
    const MetastoreHost *host = metastore->hosts.items, *last = host + metastore->hosts.count - 1;
    bool ok;
    *out = (MetastoreReply){0};
    while (!(ok = open_connection(&connection, host, metastore->connect_timeout_ns, err)) && host < last)
        host++;
    if (ok) {
        connection.deadline_ns = clock_monotonic_ns() + metastore->call_timeout_ns;
        ok = exchange(&connection, method, arguments, out, err);
        close(connection.socket);
    }
    if (ok || err->code != ERR_SERIALIZATION_ERROR)
        return ok;
    Error cause = *err;
    return fail_with(err, ERR_HIVE_METASTORE_ERROR, "The metastore at %s failed in %s: %s", host->uri, method,
                     cause.message);
}
