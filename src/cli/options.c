// cli/options.c: reading and checking the command line.
#include "cli/options.h"

#include "base/cpu.h"
#include "base/names.h"
#include "cli/server_url.h"
#include "cli/trino_config.h"
#include "net/address.h"
#include "protocol/headers.h"
#include "protocol/units.h"
#include "query/etc/config_file.h"
#include "query/local_session.h"
#include "type/zone.h"

#include <stdlib.h>
#include <unistd.h>

const char usage[] =
    "Usage: stretto [OPTIONS] [URL]              the shell, in this process or as a client of URL\n"
    "       stretto [OPTIONS] [SQL | -f FILE]    run statements, or those on standard input\n"
    "       stretto server [OPTIONS]             serve Trino's and Presto's clients\n"
    "       stretto worker --coordinator URL     run a server's tasks; both need the same STRETTO_SECRET\n"
    "\n"
    "Options:\n"
    "  --data DIR             mount the files and folders in DIR as the catalog lake\n"
    "  --etc DIR              a Trino-style etc/ folder, for catalogs, security and resource groups\n"
    "  --memory SIZE          all that the process may use, such as 4GB (default: 80% of the machine's)\n"
    "  --spill-dir DIR        where queries that outgrow memory write (default: a temporary directory on "
    "disk)\n"
    "  --threads N            (default: the CPUs that the process may use)\n"
    "  --catalog NAME, --schema NAME, --user NAME\n"
    "  --session NAME=VALUE   a session property; may be repeated\n"
    "  --help, --version\n"
    "\n"
    "To run statements:\n"
    "  -f, --file FILE        a script; - is standard input\n"
    "  --format FORMAT        table, vertical, csv, tsv, json or markdown (default: table on a terminal,\n"
    "                         else csv)\n"
    "  --execute SQL          as in Trino's command line, whose CSV is then the default format\n"
    "  --output-format NAME   Trino's: ALIGNED, AUTO, VERTICAL, CSV, CSV_HEADER, CSV_UNQUOTED,\n"
    "                         CSV_HEADER_UNQUOTED, TSV, TSV_HEADER, JSON, MARKDOWN or NULL\n"
    "  --ignore-errors        go on after a statement fails\n"
    "  --progress             show progress and timing on standard error, as the shell does\n"
    "  --debug                add CPU time and peak memory to the timing, and show it\n"
    "  --timezone ZONE        the session's (default: the machine's)\n"
    "  --source NAME          for resource groups and the list of queries (default: stretto)\n"
    "  --client-tags TAGS     for resource groups, with commas between them\n"
    "\n"
    "For the shell:\n"
    "  --pager COMMAND        '' for none (default: $TRINO_PAGER, $PAGER or less)\n"
    "  --history-file FILE    (default: $STRETTO_HISTORY_FILE or ~/.stretto_history)\n"
    "  --editing-mode MODE    emacs or vi (default: emacs)\n"
    "  --no-progress          show no progress bar\n"
    "  --output-format-interactive NAME  one of Trino's formats\n"
    "\n"
    "As a client of Stretto, Trino, Presto or openLooKeng:\n"
    "  --server URL           HOST:PORT or http[s]://HOST[:PORT][/CATALOG[/SCHEMA]]\n"
    "  --password             log in with $TRINO_PASSWORD, or else ask for one\n"
    "  --access-token TOKEN   log in with a JWT\n"
    "  --session-user NAME    run as another user than the one who logs in\n"
    "  --truststore-path FILE  the certificates to trust, as PEM or PKCS #12 (default: the system's)\n"
    "  --truststore-password TEXT  of a PKCS #12 file\n"
    "  --insecure             do not verify the server's certificate\n"
    "  --client-request-timeout TIME  how long to bear a silent or busy server (default: 2m)\n"
    "  --http-proxy HOST:PORT  (default: $https_proxy or $http_proxy)\n"
    "  --socks-proxy HOST:PORT  a SOCKS 5 proxy\n"
    "  --disable-compression  of results\n"
    "  --client-info TEXT     a label for the server\n"
    "  --trace-token TEXT     a label for the server\n"
    "  --extra-credential NAME=VALUE  for the server's connectors; may be repeated\n"
    "  --resource-estimate NAME=VALUE  for the server's resource groups; may be repeated\n"
    "\n"
    "For the server:\n"
    "  --port N               (default: 8080; 0 picks a free one)\n"
    "  --bind ADDRESS         other than a loopback one only with authentication (default: 127.0.0.1)\n"
    "  --no-auth              bind anywhere without authentication, and let in all who can connect\n"
    "  --allowed-host NAME    a name by which clients reach the server; may be repeated\n"
    "  --advertise HOST[:PORT]  where other nodes reach it; also for a worker\n"
    "  --client-timeout TIME  abandon a query that is not polled for this long (default: 5m)\n"
    "  --query-log FILE       append a line of JSON for each query that ends; - is standard output\n"
    "  --no-local-worker      leave the reading of tables to the workers\n"
    "  --coordinator URL      another coordinator of the cluster, unless the workers name them all\n"
    "\n"
    "For a worker, with --memory, --spill-dir and --threads:\n"
    "  --coordinator URL      such as http://10.0.0.1:8080; several with commas between them\n"
    "  --port N               (default: a free one)\n"
    "  --bind ADDRESS         (default: loopback if the coordinator's is, else every address)\n"
    "\n"
    "Examples:\n"
    "  stretto 'SELECT name FROM tpch.tiny.region'\n"
    "  stretto \"SELECT count(*) FROM 'logs/*.parquet'\"\n";

typedef struct Reader {
    Arena *arena;
    CommandOptions *options;
    const char *name, *value; // of the option at hand
    bool is_on;               // a flag's value
    // Given, and only for statements that run in this process, or only for those that run on a server.
    const char *embedded_option, *client_option;
    const char *server;
    const Format *script_format, *shell_format;
    NameList given; // the options so far
    bool has_execute, has_extra_credential;
    Error *err;
} Reader;

#define fail_usage(reader, ...) fail_with((reader)->err, ERR_CONFIGURATION_INVALID, __VA_ARGS__)

static bool fail_value(const Reader *reader, const char *expected) {
    return fail_usage(reader, "%s takes %s, not '%s'", reader->name, expected, reader->value);
}

static bool read_number(const Reader *reader, long least, long most, long *out) {
    char *end;
    *out = strtol(reader->value, &end, 10);
    return (!*end && *out >= least && *out <= most) ||
           fail_value(reader, string_format(reader->arena, "a number from %ld to %ld", least, most));
}

static bool read_threads(Reader *reader) {
    long count;
    TRY(read_number(reader, 1, 1024, &count));
    reader->options->engine.thread_count = (uint32_t)count;
    return true;
}

static bool read_port(Reader *reader) {
    long port;
    TRY(read_number(reader, 0, UINT16_MAX, &port));
    reader->options->server.port = (int32_t)port;
    return true;
}

static bool read_memory(Reader *reader) {
    int64_t size_bytes;
    if (!data_size_parse(reader->value, &size_bytes) || size_bytes == 0)
        return fail_value(reader, "a size such as 512MB or 4GB");
    reader->options->engine.memory_bytes = (size_t)size_bytes;
    return true;
}

static bool read_client_timeout(Reader *reader) {
    return duration_parse(reader->value, &reader->options->server.client_timeout_ns) ||
           fail_value(reader, "a duration such as 30s or 5m");
}

static bool read_pair(Reader *reader, Property *out) {
    const char *equals = strchr(reader->value, '=');
    if (!equals || equals == reader->value)
        return fail_usage(reader, "%s takes NAME=VALUE", reader->name);
    *out =
        (Property){text_to_string(reader->arena, (Text){reader->value, equals - reader->value}), equals + 1};
    return true;
}

static bool read_property(Reader *reader) {
    Property property = {0};
    TRY(read_pair(reader, &property));
    LIST_PUSH(reader->arena, &reader->options->engine.properties, property);
    return true;
}

static bool read_any_format(Reader *reader, bool is_trinos, const Format **out) {
    return (*out = format_find(reader->value, is_trinos)) ||
           fail_value(reader, format_names(reader->arena, is_trinos));
}

static bool read_format(Reader *reader) {
    return read_any_format(reader, false, &reader->script_format) &&
           (reader->shell_format = reader->script_format);
}

static bool read_output_format(Reader *reader) {
    return read_any_format(reader, true, &reader->script_format);
}

static bool read_interactive_format(Reader *reader) {
    return read_any_format(reader, true, &reader->shell_format);
}

static bool read_execute(Reader *reader) {
    if (reader->options->sql)
        return fail_usage(reader, "The SQL is given twice");
    reader->options->sql = reader->value;
    return reader->has_execute = true;
}

static bool read_progress(Reader *reader) {
    bool is_wanted = reader->is_on == (strcmp(reader->name, "--progress") == 0);
    reader->options->shows_progress = is_wanted;
    reader->options->shell.hides_progress = !is_wanted;
    return true;
}

static bool read_time_zone(Reader *reader) {
    reader->options->session.time_zone = reader->value;
    return zone_find(text_of(reader->value), &(ZoneId){0}) ||
           fail_value(reader, "a zone such as UTC or Asia/Tokyo");
}

static bool read_tags(Reader *reader) {
    char *rest = text_to_string(reader->arena, text_of(reader->value));
    for (char *tag; (tag = strsep(&rest, ","));) {
        Text trimmed = text_without_padding(text_of(tag + strspn(tag, " ")));
        if (trimmed.size)
            LIST_PUSH(reader->arena, &reader->options->session.tags, text_to_string(reader->arena, trimmed));
    }
    return true;
}

static bool read_editing_mode(Reader *reader) {
    return (reader->options->shell.edits_as_vi = strcasecmp(reader->value, "vi") == 0) ||
           strcasecmp(reader->value, "emacs") == 0 || fail_value(reader, "emacs or vi");
}

// For a flag of Trino's that asks for what is always so.
static bool read_default(Reader *reader) {
    return reader->is_on || fail_usage(reader, "%s cannot be false", reader->name);
}

static bool read_store_type(Reader *reader) { // the file itself tells which of the two it is
    return strcasecmp(reader->value, "PEM") == 0 || strcasecmp(reader->value, "PKCS12") == 0 ||
           fail_value(reader, "PEM or PKCS12");
}

static bool read_server(Reader *reader) {
    if (reader->server)
        return fail_usage(reader, "The server is given twice");
    reader->server = reader->value;
    return true;
}

static bool add_header(Reader *reader, const char *suffix, const char *value) {
    LIST_PUSH(reader->arena, &reader->options->remote.target.headers, (Property){suffix, value});
    return true;
}

static bool read_client_info(Reader *reader) { return add_header(reader, "Client-Info", reader->value); }
static bool read_trace_token(Reader *reader) { return add_header(reader, "Trace-Token", reader->value); }

static bool read_estimate(Reader *reader) {
    Property pair = {0};
    return read_pair(reader, &pair) &&
           add_header(reader, "Resource-Estimate", headers_pair(reader->arena, pair));
}

static bool read_extra_credential(Reader *reader) {
    Property pair = {0};
    reader->has_extra_credential = true;
    return read_pair(reader, &pair) &&
           add_header(reader, "Extra-Credential", headers_pair(reader->arena, pair));
}

static bool read_request_timeout(Reader *reader) {
    int64_t *patience_ns = &reader->options->remote.target.patience_ns;
    return (duration_parse(reader->value, patience_ns) && *patience_ns >= NANOS_PER_SECOND) ||
           fail_value(reader, "a duration of at least 1s");
}

static bool read_proxy(Reader *reader) {
    const char *scheme = strcmp(reader->name, "--socks-proxy") == 0 ? "socks5h" : "http";
    reader->options->remote.target.route.proxy =
        string_format(reader->arena, "%s://%s", scheme, reader->value);
    return authority_parse(reader->value, &(Authority){0}) || fail_value(reader, "HOST:PORT");
}

static bool read_allowed_host(Reader *reader) {
    LIST_PUSH(reader->arena, &reader->options->server.allowed_hosts, reader->value);
    return true;
}

static bool read_coordinator(Reader *reader) {
    char *rest = text_to_string(reader->arena, text_of(reader->value));
    for (char *url; (url = strsep(&rest, ","));) {
        size_t size = strlen(url);
        if (size && url[size - 1] == '/')
            url[size - 1] = '\0';
        if (!origin_authority(url) || !authority_parse(origin_authority(url), &(Authority){0}))
            return fail_value(reader,
                              "a URL such as http://10.0.0.1:8080, or several with commas between them");
        LIST_PUSH(reader->arena, &reader->options->server.coordinators, url);
    }
    return true;
}

enum {
    FOR_RUN = 1 << COMMAND_RUN,
    FOR_SERVER = 1 << COMMAND_SERVER,
    FOR_WORKER = 1 << COMMAND_WORKER,
    FOR_QUERIES = FOR_RUN | FOR_SERVER,
    FOR_NODES = FOR_SERVER | FOR_WORKER,
    FOR_ALL = FOR_RUN | FOR_NODES,
    // Traits:
    OF_ENGINE = 1 << 8, // so not with --server
    OF_CLIENT = 1 << 9, // so only with it
    FLAG = 1 << 10,     // without a value, or with =true or =false
    MAY_BE_EMPTY = 1 << 11,
    FOR_CLIENT = FOR_RUN | OF_CLIENT,
};

static const char *const command_words[] = {[COMMAND_SERVER] = "server", [COMMAND_WORKER] = "worker"};

static Command command_named(const char *word) {
    for (Command command = COMMAND_SERVER; command <= COMMAND_WORKER; command++)
        if (strcmp(word, command_words[command]) == 0)
            return command;
    return COMMAND_RUN;
}

// An option has a reader, or else its value is a string, or a flag's bool, at `offset` in CommandOptions.
static const struct OptionDef {
    const char *name;
    uint32_t commands; // and traits
    bool (*read)(Reader *reader);
    size_t offset;
} defs[] = {
    {"--data", FOR_QUERIES | OF_ENGINE, NULL, offsetof(CommandOptions, engine.data_directory)},
    {"--spill-dir", FOR_ALL | OF_ENGINE, NULL, offsetof(CommandOptions, engine.spill_directory)},
    {"--catalog", FOR_QUERIES, NULL, offsetof(CommandOptions, session.catalog)},
    {"--schema", FOR_QUERIES, NULL, offsetof(CommandOptions, session.schema)},
    {"--user", FOR_QUERIES, NULL, offsetof(CommandOptions, session.user)},
    {"--memory", FOR_ALL | OF_ENGINE, read_memory, 0},
    {"--threads", FOR_ALL | OF_ENGINE, read_threads, 0},
    {"--session", FOR_QUERIES, read_property, 0},
    {"-f", FOR_RUN, NULL, offsetof(CommandOptions, file)},
    {"--file", FOR_RUN, NULL, offsetof(CommandOptions, file)},
    {"--format", FOR_RUN, read_format, 0},
    {"--execute", FOR_RUN | MAY_BE_EMPTY, read_execute, 0},
    {"--output-format", FOR_RUN, read_output_format, 0},
    {"--output-format-interactive", FOR_RUN, read_interactive_format, 0},
    {"--ignore-errors", FOR_RUN | FLAG, NULL, offsetof(CommandOptions, ignores_errors)},
    {"--progress", FOR_RUN | FLAG, read_progress, 0},
    {"--no-progress", FOR_RUN | FLAG, read_progress, 0},
    {"--debug", FOR_RUN | FLAG, NULL, offsetof(CommandOptions, is_detailed)},
    {"--timezone", FOR_RUN, read_time_zone, 0},
    {"--source", FOR_RUN, NULL, offsetof(CommandOptions, session.source)},
    {"--client-tags", FOR_RUN | MAY_BE_EMPTY, read_tags, 0},
    {"--pager", FOR_RUN | MAY_BE_EMPTY, NULL, offsetof(CommandOptions, shell.pager)},
    {"--history-file", FOR_RUN, NULL, offsetof(CommandOptions, shell.history_file)},
    {"--editing-mode", FOR_RUN, read_editing_mode, 0},
    {"--disable-auto-suggestion", FOR_RUN | FLAG, read_default, 0},
    {"--server", FOR_RUN, read_server, 0},
    {"--password", FOR_CLIENT | FLAG, NULL, offsetof(CommandOptions, remote.asks_password)},
    {"--access-token", FOR_CLIENT, NULL, offsetof(CommandOptions, remote.target.token)},
    {"--session-user", FOR_CLIENT, NULL, offsetof(CommandOptions, remote.session_user)},
    {"--truststore-path", FOR_CLIENT, NULL, offsetof(CommandOptions, remote.trust_store)},
    {"--truststore-password", FOR_CLIENT | MAY_BE_EMPTY, NULL,
     offsetof(CommandOptions, remote.trust_store_password)},
    {"--truststore-type", FOR_CLIENT, read_store_type, 0},
    {"--use-system-truststore", FOR_CLIENT | FLAG, read_default, 0},
    {"--insecure", FOR_CLIENT | FLAG, NULL, offsetof(CommandOptions, remote.target.route.trusts_anyone)},
    {"--client-request-timeout", FOR_CLIENT, read_request_timeout, 0},
    {"--http-proxy", FOR_CLIENT, read_proxy, 0},
    {"--socks-proxy", FOR_CLIENT, read_proxy, 0},
    {"--disable-compression", FOR_CLIENT | FLAG, NULL,
     offsetof(CommandOptions, remote.target.avoids_compression)},
    {"--client-info", FOR_CLIENT, read_client_info, 0},
    {"--trace-token", FOR_CLIENT, read_trace_token, 0},
    {"--extra-credential", FOR_CLIENT, read_extra_credential, 0},
    {"--resource-estimate", FOR_CLIENT, read_estimate, 0},
    {"--bind", FOR_NODES, NULL, offsetof(CommandOptions, server.address)},
    {"--advertise", FOR_NODES, NULL, offsetof(CommandOptions, server.advertised)},
    {"--allowed-host", FOR_SERVER, read_allowed_host, 0},
    {"--query-log", FOR_SERVER, NULL, offsetof(CommandOptions, server.query_log)},
    {"--no-auth", FOR_SERVER | FLAG, NULL, offsetof(CommandOptions, server.no_auth)},
    {"--port", FOR_NODES, read_port, 0},
    {"--client-timeout", FOR_SERVER, read_client_timeout, 0},
    {"--etc", FOR_ALL | OF_ENGINE, NULL, offsetof(CommandOptions, engine.etc_directory)},
    {"--no-local-worker", FOR_SERVER | FLAG, NULL, offsetof(CommandOptions, server.no_local_worker)},
    {"--coordinator", FOR_NODES, read_coordinator, 0},
};

static bool fail_unknown(Reader *reader) {
    static const char *const only_trinos[] = {"--krb5-", "--keystore-", "--external-authentication",
                                              "--network-logging"};
    for (size_t i = 0; i < COUNT_OF(only_trinos); i++)
        if (strncmp(reader->name, only_trinos[i], strlen(only_trinos[i])) == 0)
            return fail_usage(reader, "Trino's option %s is not supported", reader->name);
    NameList names = {0};
    for (size_t i = 0; i < COUNT_OF(defs); i++)
        LIST_PUSH(reader->arena, &names, defs[i].name + strspn(defs[i].name, "-"));
    const char *nearest = name_nearest(text_of(reader->name + strspn(reader->name, "-")), names);
    fail_usage(reader, "Unknown option %s", reader->name);
    return error_suggest(reader->err, nearest ? string_format(reader->arena, "--%s", nearest) : NULL);
}

// `value` is NULL if there is no `=`.
static bool read_flag(Reader *reader, const struct OptionDef *def, const char *value) {
    reader->is_on = !value || strcasecmp(value, "true") == 0;
    if (!reader->is_on && strcasecmp(value, "false") != 0)
        return fail_usage(reader, "%s takes no value", reader->name);
    if (!def->read)
        *(bool *)((char *)reader->options + def->offset) = reader->is_on;
    return !def->read || def->read(reader);
}

// Takes `--name value` or `--name=value` from `*arguments`, which end with NULL.
static bool read_option(Reader *reader, char ***arguments) {
    const char *argument = *(*arguments)++, *equals = strchrnul(argument, '=');
    reader->name = text_to_string(reader->arena, (Text){argument, equals - argument});
    const struct OptionDef *def = defs;
    while (def < defs + COUNT_OF(defs) && strcmp(def->name, reader->name) != 0)
        def++;
    if (def == defs + COUNT_OF(defs))
        return fail_unknown(reader);
    Command command = reader->options->command;
    if (!(def->commands & 1u << command) && command == COMMAND_RUN)
        return fail_usage(reader, "%s is only for stretto %s", reader->name,
                          command_words[def->commands & FOR_SERVER ? COMMAND_SERVER : COMMAND_WORKER]);
    if (!(def->commands & 1u << command))
        return fail_usage(reader, "%s is not for stretto %s", reader->name, command_words[command]);
    LIST_PUSH(reader->arena, &reader->given, def->name);
    reader->embedded_option = def->commands & OF_ENGINE ? def->name : reader->embedded_option;
    reader->client_option = def->commands & OF_CLIENT ? def->name : reader->client_option;
    if (def->commands & FLAG)
        return read_flag(reader, def, *equals ? equals + 1 : NULL);
    reader->value = *equals ? equals + 1 : **arguments ? *(*arguments)++ : NULL;
    if (!reader->value || (!*reader->value && !(def->commands & MAY_BE_EMPTY)))
        return fail_usage(reader, "%s needs a value", reader->name);
    if (def->read)
        return def->read(reader);
    const char **string = (const char **)((char *)reader->options + def->offset);
    if (*string)
        return fail_usage(reader, "%s is given twice", reader->name);
    *string = reader->value;
    return true;
}

// SQL may begin with a comment, which is no option.
static bool is_option(const char *argument) {
    return argument[0] == '-' && strcspn(argument, "=") <= strcspn(argument, " \t\r\n");
}

static bool read_operand(Reader *reader, const char *argument) {
    CommandOptions *options = reader->options;
    reader->value = argument;
    if (options->command == COMMAND_RUN && server_url_is_meant(argument))
        return read_server(reader);
    if (options->command != COMMAND_RUN || options->sql)
        return fail_usage(reader, "Unexpected argument '%s'%s", argument,
                          options->sql ? ": quote the SQL as one argument" : "");
    if (command_named(argument) != COMMAND_RUN)
        return fail_usage(reader, "%s must be the first argument", argument);
    options->sql = argument;
    return true;
}

static bool complete_node(Reader *reader) {
    ServerOptions *server = &reader->options->server;
    server->defaults = reader->options->session;
    server->secret = getenv("STRETTO_SECRET");
    if (server->secret && !*server->secret)
        server->secret = NULL;
    if (reader->options->command == COMMAND_WORKER && !server->coordinators.count &&
        !reader->options->engine.etc_directory)
        return fail_usage(reader, "stretto worker needs --coordinator URL");
    return true;
}

static bool read_implied(Reader *reader, const char *argument) {
    return read_option(reader, &(char **){(char *[]){(char *)argument, NULL}});
}

static bool read_trinos_defaults(Reader *reader, Properties defaults) {
    FOR_EACH (setting, defaults) {
        const char *name = string_format(reader->arena, "--%s", setting.name);
        bool is_given = false;
        FOR_EACH (given, reader->given)
            is_given |= strcmp(given, name) == 0;
        TRY(is_given || read_implied(reader, string_format(reader->arena, "%s=%s", name, setting.value)));
    }
    return true;
}

// Through a link named trino, the command has that program's defaults: its server, and its file of options.
static bool read_url_and_defaults(Reader *reader, bool is_trino) {
    Properties defaults = {0};
    NameList implied = {0};
    TRY(!is_trino || trino_config_read(reader->arena, &defaults, reader->err));
    const char *usual = config_take(&defaults, "server");
    if (is_trino && !reader->server)
        reader->server = usual ? usual : "localhost:8080";
    TRY(!reader->server || server_url_parse(reader->arena, reader->server,
                                            &reader->options->remote.target.url, &implied, reader->err));
    FOR_EACH (argument, implied)
        TRY(read_implied(reader, argument));
    return read_trinos_defaults(reader, defaults);
}

// Who may learn a credential is settled here, before a password is asked for.
static bool complete_client(Reader *reader) {
    CommandOptions *options = reader->options;
    ClientTarget *target = &options->remote.target;
    if (reader->embedded_option)
        return fail_usage(reader, "%s is for the server to decide, so not for --server",
                          reader->embedded_option);
    options->session.properties = options->engine.properties;
    bool has_login = options->remote.asks_password || target->token;
    if (options->remote.asks_password && target->token)
        return fail_usage(reader, "Give either --password or --access-token, not both");
    if ((has_login || reader->has_extra_credential) && !client_is_private(target))
        return fail_usage(reader,
                          "A password, token or credential needs an https:// server: it would cross the "
                          "network in clear");
    return true;
}

// A command line that Trino's would take too prints what that prints, unless a person is looking.
static bool complete_run(Reader *reader) {
    CommandOptions *options = reader->options;
    if (options->sql && options->file)
        return fail_usage(reader, "Give either SQL or -f FILE, not both");
    if (!reader->server && reader->client_option)
        return fail_usage(reader, "%s needs --server", reader->client_option);
    options->is_shell = !options->sql && !options->file && isatty(STDIN_FILENO);
    options->format = options->is_shell ? reader->shell_format : reader->script_format;
    if (!options->format && !reader->has_execute && (options->is_shell || isatty(STDOUT_FILENO)))
        options->format = format_find("table", false);
    if (!options->format)
        options->format = format_find("csv", reader->has_execute || (reader->server && !options->sql));
    return !reader->server || complete_client(reader);
}

static bool complete(Reader *reader) {
    CommandOptions *options = reader->options;
    ClientSession *session = &options->session;
    TRY(options->command != COMMAND_RUN || complete_run(reader));
    if (!reader->server)
        local_session_choose_schema(session, options->engine.data_directory &&
                                                 (options->command == COMMAND_RUN || session->schema));
    if (session->schema && !session->catalog)
        return fail_usage(reader, "--schema needs --catalog");
    return options->command == COMMAND_RUN || complete_node(reader);
}

bool options_parse(Arena *arena, int argc, char **argv, CommandOptions *out, Error *err) {
    Command command = argc > 1 ? command_named(argv[1]) : COMMAND_RUN;
    bool only_operands = false;
    *out = (CommandOptions){.command = command,
                            .remote.target.patience_ns = 120 * NANOS_PER_SECOND,
                            .server = {.port = -1, .client_timeout_ns = -1}};
    Reader reader = {.arena = arena, .options = out, .err = err};
    for (char **arguments = argv + MIN(argc, 1 + (command != COMMAND_RUN)); *arguments;) {
        const char *argument = *arguments;
        if (only_operands || !is_option(argument)) {
            TRY(read_operand(&reader, *arguments++));
        } else if (strcmp(argument, "--") == 0) {
            only_operands = true;
            arguments++;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0 ||
                   strcmp(argument, "--version") == 0) {
            out->command = strcmp(argument, "--version") == 0 ? COMMAND_VERSION : COMMAND_HELP;
            return true;
        } else {
            TRY(read_option(&reader, &arguments));
        }
    }
    return read_url_and_defaults(&reader,
                                 command == COMMAND_RUN && argc && strcmp(basename(argv[0]), "trino") == 0) &&
           complete(&reader);
}
