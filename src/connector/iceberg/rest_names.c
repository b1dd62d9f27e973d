// connector/iceberg/rest_names.c: listing a REST catalog, and going from SQL's names to its own.
#include "connector/iceberg/rest_names.h"
#include "base/names.h"

enum { MOST_PAGES = 100000, MOST_LEVELS = 16 };

// The items under `key` of all pages. `path` ends with ? or &.
static json_t *list_pages(RestClient *client, const char *path, const char *key, bool is_of_views,
                          const char *action, Arena *arena, Error *err) {
    json_t *all = json_kept(arena, json_array()), *tokens = json_kept(arena, json_object());
    for (const char *token = "";;) {
        RestReply reply;
        TRY(rest_call(
            client, "GET",
            *token ? string_format(arena, "%spageToken=%s", path, url_encode(arena, text_of(token), ""))
                   : string_format(arena, "%.*s", (int)strlen(path) - 1, path),
            NULL, arena, &reply, err));
        if (!*token && (is_of_views ? rest_lacks_view(&reply) : reply.status == 404 && strchr(path, '/')))
            return all;
        // An empty list may be left out.
        const json_t *items = json_object_get(reply.json, key);
        bool is_empty =
            rest_succeeded(&reply) && json_is_object(reply.json) && (!items || json_is_null(items));
        TRY(is_empty || rest_member(&reply, key, JSON_ARRAY, action, err));
        json_array_extend(all, json_object_get(reply.json, key));
        if (!*(token = json_text_or(reply.json, "next-page-token", "")))
            return all;
        TRY((!json_object_get(tokens, token) && json_object_size(tokens) < MOST_PAGES) ||
            fail_catalog(err, "The REST catalog could not %s: its pages do not end", action));
        json_object_set(tokens, token, json_true());
    }
}

static const char *joined(const json_t *levels, const char *separator, bool encodes, Arena *arena) {
    TextBuffer out = {.arena = arena};
    JSON_EACH (level, levels) {
        const char *text = json_is_string(level) ? json_string_value(level) : "";
        buffer_printf(&out, "%s%s", level_at ? separator : "",
                      encodes ? url_encode(arena, text_of(text), "") : text);
    }
    return buffer_string(&out);
}

const char *rest_schema_name(const json_t *levels, Arena *arena) {
    return name_lower(arena, text_of(joined(levels, ".", false, arena)));
}

// Some servers answer with every namespace, whatever the parent.
static bool is_child(const json_t *levels, const json_t *parent) {
    TRY(json_array_size(levels) == json_array_size(parent) + 1);
    JSON_EACH (level, parent)
        TRY(json_equal(level, json_array_get(levels, level_at)));
    return json_is_string(json_array_get(levels, json_array_size(parent)));
}

static bool add_children(RestClient *client, const json_t *parent, json_t *all, Arena *arena, Error *err) {
    const RestService *service = rest_service(client, arena, err);
    TRY(service);
    TRY(json_array_size(parent) <= MOST_LEVELS ||
        fail_catalog(err, "The REST catalog has namespaces of more than %d levels", MOST_LEVELS));
    const char *path = parent ? string_format(arena, "namespaces?parent=%s&",
                                              joined(parent, service->separator, true, arena))
                              : "namespaces?";
    const json_t *found = list_pages(client, path, "namespaces", false, "list its namespaces", arena, err);
    TRY(found);
    JSON_EACH (levels, found) {
        if (!is_child(levels, parent))
            continue;
        json_array_append(all, levels);
        TRY(!client->nests_namespaces || add_children(client, levels, all, arena, err));
    }
    return true;
}

json_t *rest_list_namespaces(RestClient *client, Arena *arena, Error *err) {
    json_t *all = json_kept(arena, json_array());
    return add_children(client, NULL, all, arena, err) ? all : NULL;
}

json_t *rest_list_names(RestClient *client, const RestName *schema, bool only_views, Arena *arena,
                        Error *err) {
    const RestService *service = rest_service(client, arena, err);
    TRY(service);
    json_t *names = json_kept(arena, json_array());
    for (int views = only_views; views <= (int)service->has_views; views++) {
        const char *path = string_format(arena, "%s/%s?", schema->namespace_path, views ? "views" : "tables");
        const json_t *found = list_pages(client, path, "identifiers", views, "list a namespace", arena, err);
        TRY(found);
        JSON_EACH (identifier, found)
            if (json_text_or(identifier, "name", NULL))
                json_array_append(names, json_object_get(identifier, "name"));
    }
    return names;
}

json_t *rest_levels(const RestClient *client, const char *schema, Arena *arena) {
    json_t *levels = json_kept(arena, json_array());
    for (const char *at = schema;; at++) {
        size_t size = strcspn(at, client->nests_namespaces ? "." : "");
        TRY(json_array_append_new(levels, json_stringn(at, size)) == 0);
        if (!*(at += size))
            return levels;
    }
}

// Servers and proxies take a segment of dots as a step in the path, however it is encoded.
static bool is_segment(const json_t *name) {
    const char *text = json_string_value(name);
    return text && text[strspn(text, ".")] && !strchr(text, '\x1f');
}

bool rest_can_name(const RestClient *client, const char *schema, const char *name, Arena *arena) {
    const json_t *levels = rest_levels(client, schema, arena);
    JSON_EACH (level, levels)
        TRY(is_segment(level));
    return levels && (!name || is_segment(json_kept(arena, json_string(name))));
}

// Leaves `*out` as it is if none of the `known` names or namespaces is `wanted` in some case.
static bool match_any_case(const json_t *known, const char *wanted, Arena *arena, json_t **out, Error *err) {
    TRY(known);
    bool is_found = false;
    JSON_EACH (item, known) {
        const char *lower = json_is_string(item) ? name_lower(arena, text_of(json_string_value(item)))
                                                 : rest_schema_name(item, arena);
        if (strcmp(lower, wanted) != 0)
            continue;
        if (is_found && !json_equal(item, *out))
            return fail_with(err, ERR_NOT_SUPPORTED, "The REST catalog has '%s' in several letter cases",
                             wanted);
        is_found = true;
        *out = item;
    }
    return true;
}

bool rest_name(RestClient *client, const char *schema, const char *name, Arena *arena, RestName *out,
               Error *err) {
    if (!rest_can_name(client, schema, name, arena))
        return fail_with(err, ERR_NOT_SUPPORTED, "A REST catalog cannot have the name '%s%s%s'", schema,
                         name ? "." : "", name ? name : "");
    const RestService *service = rest_service(client, arena, err);
    TRY(service);
    *out = (RestName){rest_levels(client, schema, arena), NULL, name};
    TRY(!client->ignores_case ||
        match_any_case(rest_list_namespaces(client, arena, err), schema, arena, &out->levels, err));
    out->namespace_path =
        string_format(arena, "namespaces/%s", joined(out->levels, service->separator, true, arena));
    json_t *spelling = NULL;
    TRY(!name || !client->ignores_case ||
        match_any_case(rest_list_names(client, out, false, arena, err), name, arena, &spelling, err));
    out->name = spelling ? json_string_value(spelling) : name;
    return true;
}

const char *rest_path(const RestName *name, const char *kind, Arena *arena) {
    return string_format(arena, "%s/%s/%s", name->namespace_path, kind,
                         url_encode(arena, text_of(name->name), ""));
}

json_t *rest_identifier(const RestName *name, Arena *arena) {
    return json_kept(arena, json_pack("{sO ss}", "namespace", name->levels, "name", name->name));
}
