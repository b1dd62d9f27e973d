// query/catalogs/mount.c: making a catalog, and carrying its definition to a worker.
#include "query/catalogs/mount.h"

#include "connector/kinds.h"
#include "net/signature.h"
#include "query/access/policy.h"

Mount *mount_borrowed(const char *name, Connector *connector) {
    Arena *arena = arena_create(NULL);
    Mount *mount = ARENA_NEW(arena, Mount);
    *mount = (Mount){.arena = arena,
                     .references = 1,
                     .name = text_to_string(arena, text_of(name)),
                     .connector = connector};
    return mount;
}

static void destroy_connector(void *connector) { ((Connector *)connector)->ops->destroy(connector); }

Mount *mount_create(const char *name, Properties properties, MountOptions options, Error *err) {
    Mount *mount = mount_borrowed(name, NULL);
    Arena *arena = mount->arena;
    CatalogSetup setup = {.name = mount->name,
                          .arena = arena,
                          .budget = options.budget,
                          .is_confined = options.is_server,
                          .is_untrusted = options.is_untrusted,
                          .idle = &mount->idle};
    FOR_EACH (given, properties) {
        Property property = {text_to_string(arena, text_of(given.name)),
                             text_to_string(arena, text_of(given.value))};
        LIST_PUSH(arena, &mount->properties, property);
        LIST_PUSH(arena, &setup.properties, property);
    }
    if (!policy_take_catalog_security(&setup.properties, arena, &mount->is_read_only, err) ||
        !(mount->connector = connector_create(setup, err))) {
        mount_release(mount);
        return NULL;
    }
    arena_defer(arena, destroy_connector, mount->connector);
    return mount;
}

typedef struct Broken {
    Connector connector;
    const char *name, *fault;
} Broken;

static bool fail_broken(Connector *connector, Error *err) {
    const Broken *self = (const Broken *)connector;
    return fail_with(err, ERR_CATALOG_UNAVAILABLE, "Catalog '%s' cannot be used: %s", self->name,
                     self->fault);
}

static bool list_schemas(Connector *connector, UNUSED Arena *arena, UNUSED NameList *out, Error *err) {
    return fail_broken(connector, err);
}

static bool list_tables(Connector *connector, UNUSED const char *schema, UNUSED Arena *arena,
                        UNUSED NameList *out, Error *err) {
    return fail_broken(connector, err);
}

static bool find_table(Connector *connector, UNUSED const char *schema, UNUSED const char *name,
                       UNUSED Arena *arena, UNUSED Table **out, Error *err) {
    return fail_broken(connector, err);
}

Mount *mount_broken(const char *name, const char *fault) {
    static const ConnectorOps ops = {.name = "unavailable",
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table};
    Mount *mount = mount_borrowed(name, NULL);
    Broken broken = {{&ops}, mount->name, text_to_string(mount->arena, text_of(fault))};
    mount->connector = arena_copy(mount->arena, &broken, sizeof broken);
    return mount;
}

void mount_hold(Mount *mount, Arena *holder) {
    mount->references++;
    arena_defer(holder, mount_release, mount);
}

void mount_release(void *mount) {
    if (atomic_fetch_sub(&((Mount *)mount)->references, 1) == 1)
        arena_destroy(((Mount *)mount)->arena);
}

static void code_properties(Codec *codec, Properties *properties) {
    CODEC_LIST(codec, properties);
    for (Property *property = properties->items; property != properties->items + properties->count;
         property++) {
        codec_string(codec, &property->name);
        codec_string(codec, &property->value);
        codec_require(codec, property->name && property->value);
    }
}

bool mount_seal(const Mount *mount, const char *secret, Arena *arena, Text *out, Error *err) {
    Codec codec = codec_writer(arena);
    Properties properties = mount->properties;
    code_properties(&codec, &properties);
    return secret_seal(arena, secret, buffer_text(&codec.out), out) ||
           fail_with(err, ERR_GENERIC_INTERNAL_ERROR, "Cannot encrypt the definition of catalog '%s'",
                     mount->name);
}

bool mount_unseal(Text sealed, const char *secret, Arena *arena, Properties *out, Error *err) {
    Text plain = text_of("");
    bool is_opened = secret_unseal(arena, secret, sealed, &plain);
    Codec codec = codec_reader(arena, plain);
    code_properties(&codec, out);
    return (is_opened && !codec.failed) ||
           fail_with(err, ERR_SERIALIZATION_ERROR, "The definition of a catalog is malformed");
}
