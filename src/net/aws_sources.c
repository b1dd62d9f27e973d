// net/aws_sources.c: getting keys from the environment, a profile, STS, a container or an instance.
#include "net/aws_sources.h"

#include "net/web.h"
#include "net/xml.h"

#include <arpa/inet.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <strings.h>

enum {
    MAX_PROFILE_CHAIN = 8,
    MAX_TOKEN_BYTES = 64 << 10,
    LOCAL_ATTEMPTS = 3,
    LOCAL_TIMEOUT_MS = 2000,
    PROBE_TIMEOUT_MS = 1000, // most machines have no metadata service
};

typedef struct Search {
    const AwsSettings *settings;
    const char *region;
    Arena *arena;
    AwsGrant *grant;
    Error *err;
} Search;

static bool fail_source(const Search *search, const char *source, const char *cause) {
    return fail_with(search->err, ERR_CONFIGURATION_UNAVAILABLE, "Cannot get AWS credentials from %s: %s",
                     source, cause);
}

static bool accept_keys(const Search *search, const char *source, AwsKeys keys, const char *expiry) {
    *search->grant = (AwsGrant){keys, web_parse_time(expiry)};
    return (keys.access_key && keys.secret_key) || fail_source(search, source, "a key is missing");
}

static const char *read_stream(Arena *arena, FILE *stream) {
    char *text = arena_alloc(arena, MAX_TOKEN_BYTES + 1);
    size_t size = fread(text, 1, MAX_TOKEN_BYTES, stream);
    while (size && strchr(" \r\n", text[size - 1]))
        text[--size] = '\0';
    return text;
}

// Each time anew: the platform replaces it.
static const char *read_token(const Search *search, const char *path) {
    FILE *file = fopen(path, "re");
    TRY(file || fail_source(search, path, strerror(errno)));
    const char *token = read_stream(search->arena, file);
    fclose(file);
    return token;
}

static const char *copy_member(Arena *arena, const json_t *object, const char *name) {
    const char *value = json_string_value(json_object_get(object, name));
    return value && *value ? text_to_string(arena, text_of(value)) : NULL;
}

static bool accept_json(const Search *search, const char *source, const char *text, const char *token_name) {
    Arena *arena = search->arena;
    json_t *object = json_loads(text, 0, NULL);
    AwsKeys keys = {copy_member(arena, object, "AccessKeyId"), copy_member(arena, object, "SecretAccessKey"),
                    copy_member(arena, object, token_name)};
    const char *expiry = copy_member(arena, object, "Expiration");
    json_decref(object);
    return accept_keys(search, source, keys, expiry);
}

static bool is_transient_at_sts(const WebReply *reply) {
    return reply->status == 400 && (strstr(reply->body.data, "<Code>Throttling") ||
                                    strstr(reply->body.data, "<Code>IDPCommunicationError"));
}

// With a token file, as a web identity; otherwise with the keys found so far.
static bool assume_role(const Search *search, const char *role, const char *session, const char *external_id,
                        const char *token_file) {
    Arena *arena = search->arena;
    const char *region = search->settings->sts_region ? search->settings->sts_region : search->region;
    WebRequest request = {.method = "POST",
                          .url = search->settings->sts_endpoint,
                          .is_repeatable = true,
                          .is_transient = is_transient_at_sts};
    request.url = request.url ? request.url : aws_custom_endpoint(arena, "STS");
    request.url =
        request.url ? request.url : string_format(arena, "https://sts.%s.%s/", region, aws_domain(region));
    TextBuffer form = {.arena = arena};
    buffer_printf(&form, "Action=AssumeRole%s&Version=2011-06-15&RoleArn=%s&RoleSessionName=%s",
                  token_file ? "WithWebIdentity" : "", url_encode(arena, text_of(role), ""),
                  url_encode(arena, text_of(session ? session : "stretto"), ""));
    if (external_id)
        buffer_printf(&form, "&ExternalId=%s", url_encode(arena, text_of(external_id), ""));
    if (token_file) {
        const char *token = read_token(search, token_file);
        TRY(token);
        buffer_printf(&form, "&WebIdentityToken=%s", url_encode(arena, text_of(token), ""));
    } else {
        TRY(search->grant->keys.access_key ||
            fail_source(search, role, "there are no keys to assume it with"));
        request.signing = (AwsSigning){aws_account_create(arena, &(AwsSettings){.keys = search->grant->keys}),
                                       "sts", region};
    }
    request.body = buffer_text(&form);
    LIST_PUSH(arena, &request.headers, "Content-Type: application/x-www-form-urlencoded");
    WebReply reply;
    TRY(web_call(&request, arena, &reply, search->err));
    const XmlNode *answer = xml_parse(arena, reply.body);
    if (reply.status != 200) { // its message may quote the request
        const char *code = xml_text(answer, "Code");
        return fail_source(search, role,
                           string_format(arena, "STS answered %u %s", reply.status, code ? code : ""));
    }
    AwsKeys keys = {xml_text(answer, "AccessKeyId"), xml_text(answer, "SecretAccessKey"),
                    xml_text(answer, "SessionToken")};
    return accept_keys(search, role, keys, xml_text(answer, "Expiration"));
}

static bool from_environment(const Search *search) {
    AwsKeys keys = {aws_variable("AWS_ACCESS_KEY_ID"), aws_variable("AWS_SECRET_ACCESS_KEY"),
                    aws_variable("AWS_SESSION_TOKEN")};
    return (!keys.access_key && !keys.secret_key) || accept_keys(search, "the environment", keys, NULL);
}

static bool from_web_identity(const Search *search) {
    const char *file = aws_variable("AWS_WEB_IDENTITY_TOKEN_FILE"), *role = aws_variable("AWS_ROLE_ARN");
    if (!file)
        return true;
    return role ? assume_role(search, role, aws_variable("AWS_ROLE_SESSION_NAME"), NULL, file)
                : fail_source(search, "a web identity", "AWS_ROLE_ARN is not set");
}

// The body of a good reply. `header` may be NULL.
static const char *ask_local_service(const Search *search, const char *source, const char *url,
                                     const char *header) {
    WebRequest request = {.method = "GET",
                          .url = url,
                          .is_repeatable = true,
                          .attempts = LOCAL_ATTEMPTS,
                          .timeout_ms = LOCAL_TIMEOUT_MS,
                          .avoids_proxy = true};
    if (header)
        LIST_PUSH(search->arena, &request.headers, header);
    WebReply reply;
    TRY(web_call(&request, search->arena, &reply, search->err));
    TRY(reply.status == 200 ||
        fail_source(search, source, string_format(search->arena, "it answered %u", reply.status)));
    return reply.body.data;
}

// The token goes in the clear only to this machine, or to the agent of ECS or EKS.
static bool is_container_endpoint(Arena *arena, const char *url) {
    static const char *const hosts[] = {"localhost", "[::1]", "169.254.170.2", "169.254.170.23",
                                        "[fd00:ec2::23]"};
    char *host = text_to_string(arena, url_split(url).host), *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']'))
        *colon = '\0';
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (strcasecmp(host, hosts[i]) == 0)
            return true;
    unsigned char address[4];
    return strncasecmp(url, "https://", 8) == 0 ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
}

static bool from_container(const Search *search) {
    const char *source = "the container", *path = aws_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = path ? string_format(search->arena, "http://169.254.170.2%s", path)
                           : aws_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (!url)
        return true;
    if (!is_container_endpoint(search->arena, url))
        return fail_source(search, source, "its endpoint must use HTTPS, or be on this machine");
    const char *file = aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const char *token = file ? read_token(search, file) : aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    TRY(token || !file);
    const char *answer = ask_local_service(
        search, source, url, token ? string_format(search->arena, "Authorization: %s", token) : NULL);
    return answer && accept_json(search, source, answer, "Token");
}

// IMDSv2. A machine that gives no session, or has no role, has no keys.
static bool from_instance(const Search *search) {
    Arena *arena = search->arena;
    const char *source = "the instance", *disabled = aws_variable("AWS_EC2_METADATA_DISABLED");
    if (disabled && strcasecmp(disabled, "true") == 0)
        return true;
    const char *origin = aws_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    origin = origin ? origin : aws_profile_value(arena, NULL, "ec2_metadata_service_endpoint");
    origin = origin ? origin : "http://169.254.169.254";
    const char *base =
        string_format(arena, "%s%slatest", origin, origin[strlen(origin) - 1] == '/' ? "" : "/");
    WebRequest request = {.method = "PUT",
                          .url = string_format(arena, "%s/api/token", base),
                          .is_repeatable = true,
                          .attempts = 2,
                          .timeout_ms = PROBE_TIMEOUT_MS,
                          .avoids_proxy = true};
    LIST_PUSH(arena, &request.headers, "X-aws-ec2-metadata-token-ttl-seconds: 300");
    WebReply reply;
    if (!web_call(&request, arena, &reply, search->err))
        return search->err->code != ERR_USER_CANCELED;
    if (reply.status != 200)
        return true;
    const char *header = string_format(arena, "X-aws-ec2-metadata-token: %s", reply.body.data);
    const char *roles = string_format(arena, "%s/meta-data/iam/security-credentials/", base);
    const char *role = ask_local_service(search, source, roles, header);
    if (!role)
        return search->err->code == ERR_CONFIGURATION_UNAVAILABLE;
    role = url_encode(arena, (Text){role, strcspn(role, "\r\n")}, "+=,@");
    const char *answer = ask_local_service(search, source, string_format(arena, "%s%s", roles, role), header);
    return answer && accept_json(search, source, answer, "Token");
}

static bool from_process(const Search *search, const char *command) {
    const char *source = "credential_process";
    FILE *output = popen(command, "re"); // NOLINT(cert-env33-c): a command line is what the profile gives
    TRY(output || fail_source(search, source, strerror(errno)));
    const char *answer = read_stream(search->arena, output);
    return pclose(output) == 0 ? accept_json(search, source, answer, "SessionToken")
                               : fail_source(search, source, "it failed");
}

static bool from_named_source(const Search *search, const char *name) {
    if (name && strcasecmp(name, "Environment") == 0)
        return from_environment(search);
    if (name && strcasecmp(name, "EcsContainer") == 0)
        return from_container(search);
    if (name && strcasecmp(name, "Ec2InstanceMetadata") == 0)
        return from_instance(search);
    return fail_source(search, "the profile",
                       "role_arn needs source_profile, credential_source or web_identity_token_file");
}

static bool from_profile(const Search *search, const char *profile, uint32_t depth) {
    Arena *arena = search->arena;
    const char *source = string_format(arena, "the profile '%s'", profile ? profile : "default");
    if (depth > MAX_PROFILE_CHAIN || (profile && !aws_profile_exists(arena, profile)))
        return fail_source(search, source,
                           depth > MAX_PROFILE_CHAIN ? "its sources form a circle" : "there is none");
    AwsKeys keys = {aws_profile_value(arena, profile, "aws_access_key_id"),
                    aws_profile_value(arena, profile, "aws_secret_access_key"),
                    aws_profile_value(arena, profile, "aws_session_token")};
    const char *role = aws_profile_value(arena, profile, "role_arn");
    if (keys.access_key && (!role || depth)) // so a profile may be its own source
        return accept_keys(search, source, keys, NULL);
    if (role) {
        const char *parent = aws_profile_value(arena, profile, "source_profile");
        const char *token_file = aws_profile_value(arena, profile, "web_identity_token_file");
        TRY(token_file ||
            (parent ? from_profile(search, parent, depth + 1)
                    : from_named_source(search, aws_profile_value(arena, profile, "credential_source"))));
        return assume_role(search, role, aws_profile_value(arena, profile, "role_session_name"),
                           aws_profile_value(arena, profile, "external_id"), token_file);
    }
    const char *command = aws_profile_value(arena, profile, "credential_process");
    if (command)
        return from_process(search, command);
    if (aws_profile_value(arena, profile, "sso_account_id"))
        return fail_with(search->err, ERR_NOT_SUPPORTED,
                         "Single sign-on in %s is not supported: use `aws configure export-credentials`",
                         source);
    return true;
}

static bool from_chosen_profile(const Search *search) {
    return from_profile(search, aws_variable("AWS_PROFILE"), 0);
}

bool aws_find_keys(const AwsSettings *settings, const char *region, Arena *arena, AwsGrant *out, Error *err) {
    static bool (*const sources[])(const Search *) = {from_environment, from_web_identity,
                                                      from_chosen_profile, from_container, from_instance};
    const Search search = {settings, region, arena, out, err};
    *out = (AwsGrant){.keys = settings->keys};
    for (size_t i = 0; i < COUNT_OF(sources) && !out->keys.access_key; i++)
        TRY(sources[i](&search));
    return !settings->role_arn ||
           assume_role(&search, settings->role_arn, settings->role_session_name, settings->external_id, NULL);
}
