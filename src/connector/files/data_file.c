// connector/files/data_file.c: the keys of opened files, and making what they stand for.
#include "connector/files/data_file.h"
#include "base/cache.h"
#include "base/hash.h"
#include "connector/files/scan.h"
#include "type/type_codec.h"

// All that decides what opening gives. Its bytes are the key.
typedef struct Opening {
    const Format *format;
    File *source;
    const char *path;
    Options options;
    FileFields declared;
    Text key;
} Opening;

static void fields_codec(Codec *codec, FileFields *fields) {
    CODEC_LIST(codec, fields);
    for (FileField *field = fields->items; fields->count && field < fields->items + fields->count; field++) {
        codec_string(codec, &field->name);
        CODEC_FIELD(codec, field->id);
        type_codec(codec, &field->type);
        codec_string(codec, &field->foreign_type);
        fields_codec(codec, &field->children);
    }
}

static void opening_codec(Codec *codec, Opening *opening) {
    uint64_t identity[] = {(uintptr_t)opening->format, opening->source->version, opening->source->stamp};
    CODEC_FIELD(codec, identity);
    codec_string(codec, &opening->path);
    options_codec(codec, &opening->options);
    fields_codec(codec, &opening->declared);
}

// A file may point to what it is opened with, so it gets a copy of that from its key.
static const void *open_file(void *context, Arena *arena, Error *err) {
    Opening opening = *(const Opening *)context;
    File *source = opening.source;
    Text key = {arena_copy(arena, opening.key.data, opening.key.size), opening.key.size};
    Codec codec = codec_reader(arena, key);
    opening_codec(&codec, &opening);
    const Format *format = opening.format ? opening.format : format_of_file(source, err);
    DataFile *file = format ? format->open(source, opening.options, opening.declared, arena, err) : NULL;
    TRY(file);
    file->path = opening.path;
    file->cache_key = source->stamp ? key : (Text){0};
    return file;
}

const DataFile *data_file_open(const Format *format, File *source, Options options, FileFields declared,
                               Arena *holder, Error *err) {
    Arena *scratch = arena_create(arena_budget(holder));
    Opening opening = {format, source, source->path, options, declared, {0}};
    Codec codec = codec_writer(scratch);
    opening_codec(&codec, &opening);
    opening.key = buffer_text(&codec.out);
    const DataFile *file = source->version
                               ? cache_get(opening.key, source->stamp ? WHILE_THERE_IS_ROOM : WHILE_IN_USE,
                                           open_file, &opening, holder, err)
                               : open_file(&opening, holder, err);
    arena_destroy(scratch);
    return file;
}

Codec data_file_key(const DataFile *file, char kind, Arena *arena) {
    Codec codec = codec_writer(arena);
    buffer_append(&codec.out, file->cache_key);
    CODEC_FIELD(&codec, kind);
    return codec;
}

bool fail_file_changed(const char *path, Error *err) {
    return fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "'%s' changed while the query ran", path);
}

// Mounts and copies round times differently, so only seconds count, and the footer makes up for the rest.
uint64_t data_file_version(const DataFile *file, const File *source) {
    return hash_combine(hash_combine(file->fingerprint, source->size_bytes), (uint64_t)source->modified_s) |
           1;
}
