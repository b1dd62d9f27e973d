// cli/options.c: reading and checking the command line.
#include "cli/options.h"

#include "net/address.h"
#include "protocol/units.h"
#include "query/local_session.h"

#include <stdlib.h>
#include <unistd.h>

const char usage[] =
    "Usage: stretto [OPTIONS] [SQL | -f FILE]    run statements; with neither, from standard input\n"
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
    "  --format FORMAT        table, csv, tsv, json or markdown (default: table on a terminal, else csv)\n"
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

static bool read_property(Reader *reader) {
    const char *equals = strchr(reader->value, '=');
    if (!equals)
        return fail_value(reader, "NAME=VALUE");
    const char *name = text_to_string(reader->arena, (Text){reader->value, equals - reader->value});
    LIST_PUSH(reader->arena, &reader->options->engine.properties, (Property){name, equals + 1});
    return true;
}

static bool read_format(Reader *reader) {
    return format_find(reader->value, &reader->options->format) ||
           fail_value(reader, "table, csv, tsv, json or markdown");
}

static bool read_no_local_worker(Reader *reader) { return reader->options->server.no_local_worker = true; }

static bool read_no_auth(Reader *reader) { return reader->options->server.no_auth = true; }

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

static bool refuse(Reader *reader) { return fail_usage(reader, "%s is not supported yet", reader->name); }

enum {
    FOR_RUN = 1 << COMMAND_RUN,
    FOR_SERVER = 1 << COMMAND_SERVER,
    FOR_WORKER = 1 << COMMAND_WORKER,
    FOR_QUERIES = FOR_RUN | FOR_SERVER,
    FOR_NODES = FOR_SERVER | FOR_WORKER,
    FOR_ALL = FOR_RUN | FOR_NODES,
};

static const char *const command_words[] = {[COMMAND_SERVER] = "server", [COMMAND_WORKER] = "worker"};

static Command command_named(const char *word) {
    for (Command command = COMMAND_SERVER; command <= COMMAND_WORKER; command++)
        if (strcmp(word, command_words[command]) == 0)
            return command;
    return COMMAND_RUN;
}

// An option has a reader, or else its value is a string at `offset` in CommandOptions.
static const struct OptionDef {
    const char *name;
    uint32_t commands;
    bool (*read)(Reader *reader);
    size_t offset;
} defs[] = {
    {"--data", FOR_QUERIES, NULL, offsetof(CommandOptions, engine.data_directory)},
    {"--spill-dir", FOR_ALL, NULL, offsetof(CommandOptions, engine.spill_directory)},
    {"--catalog", FOR_QUERIES, NULL, offsetof(CommandOptions, session.catalog)},
    {"--schema", FOR_QUERIES, NULL, offsetof(CommandOptions, session.schema)},
    {"--user", FOR_QUERIES, NULL, offsetof(CommandOptions, session.user)},
    {"--memory", FOR_ALL, read_memory, 0},
    {"--threads", FOR_ALL, read_threads, 0},
    {"--session", FOR_QUERIES, read_property, 0},
    {"-f", FOR_RUN, NULL, offsetof(CommandOptions, file)},
    {"--file", FOR_RUN, NULL, offsetof(CommandOptions, file)},
    {"--format", FOR_RUN, read_format, 0},
    {"--bind", FOR_NODES, NULL, offsetof(CommandOptions, server.address)},
    {"--advertise", FOR_NODES, NULL, offsetof(CommandOptions, server.advertised)},
    {"--allowed-host", FOR_SERVER, read_allowed_host, 0},
    {"--query-log", FOR_SERVER, NULL, offsetof(CommandOptions, server.query_log)},
    {"--no-auth", FOR_SERVER, read_no_auth, 0},
    {"--port", FOR_NODES, read_port, 0},
    {"--client-timeout", FOR_SERVER, read_client_timeout, 0},
    {"--server", FOR_QUERIES, refuse, 0},
    {"--etc", FOR_ALL, NULL, offsetof(CommandOptions, engine.etc_directory)},
    {"--no-local-worker", FOR_SERVER, read_no_local_worker, 0},
    {"--coordinator", FOR_NODES, read_coordinator, 0},
};

// Takes `--name value` or `--name=value` from `*arguments`, which end with NULL.
static bool read_option(Reader *reader, char ***arguments) {
    const char *argument = *(*arguments)++, *equals = strchrnul(argument, '=');
    reader->name = text_to_string(reader->arena, (Text){argument, equals - argument});
    const struct OptionDef *def = defs;
    while (def < defs + COUNT_OF(defs) && strcmp(def->name, reader->name) != 0)
        def++;
    if (def == defs + COUNT_OF(defs))
        return fail_usage(reader, "Unknown option %s", reader->name);
    Command command = reader->options->command;
    if (!(def->commands & 1u << command) && command == COMMAND_RUN)
        return fail_usage(reader, "%s is only for stretto %s", reader->name,
                          command_words[def->commands & FOR_SERVER ? COMMAND_SERVER : COMMAND_WORKER]);
    if (!(def->commands & 1u << command))
        return fail_usage(reader, "%s is not for stretto %s", reader->name, command_words[command]);
    if (def->read == read_no_local_worker || def->read == read_no_auth)
        return *equals ? fail_usage(reader, "%s takes no value", reader->name) : def->read(reader);
    reader->value = *equals ? equals + 1 : **arguments ? *(*arguments)++ : "";
    if (!*reader->value && def->read != refuse)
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

static bool complete(Reader *reader) {
    CommandOptions *options = reader->options;
    ClientSession *session = &options->session;
    local_session_choose_schema(session, options->engine.data_directory &&
                                             (options->command == COMMAND_RUN || session->schema));
    if (session->schema && !session->catalog)
        return fail_usage(reader, "--schema needs --catalog");
    if (options->sql && options->file)
        return fail_usage(reader, "Give either SQL or -f FILE, not both");
    if (options->command == COMMAND_RUN && !options->sql && !options->file && isatty(STDIN_FILENO))
        return fail_usage(
            reader,
            "The interactive shell is not supported yet: give SQL, -f FILE or a script on standard input");
    return options->command == COMMAND_RUN || complete_node(reader);
}

bool options_parse(Arena *arena, int argc, char **argv, CommandOptions *out, Error *err) {
    Command command = argc > 1 ? command_named(argv[1]) : COMMAND_RUN;
    bool only_operands = false;
    *out = (CommandOptions){.command = command,
                            .format = isatty(STDOUT_FILENO) ? FORMAT_TABLE : FORMAT_CSV,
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
    return complete(&reader);
}
