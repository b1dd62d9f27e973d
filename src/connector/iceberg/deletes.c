// connector/iceberg/deletes.c: position deletes become sorted lists, and equality deletes tables of keys.
#include "connector/iceberg/deletes.h"
#include "vector/key_table.h"

#include <stdlib.h>

// A field whose values delete rows, and the column that leads to it, without its other fields.
typedef struct KeyField {
    FileField column;
    FieldPath path;
} KeyField;

typedef struct LoadedDeletes {
    pthread_mutex_t lock;
    Arena *arena;
    bool is_loaded;
    Map positions; // RowPositions, by the data file's path
    LIST(KeyField) fields;
    KeyTable *keys;
} LoadedDeletes;

struct DeleteCache {
    const TableMetadata *metadata;
    pthread_mutex_t lock;
    Map files; // LoadedDeletes, by path
};

DeleteCache *delete_cache_new(const TableMetadata *metadata, Arena *arena) {
    DeleteCache cache = {metadata, PTHREAD_MUTEX_INITIALIZER, {.arena = arena_child(arena)}};
    return arena_copy(arena, &cache, sizeof cache);
}

bool plan_content_file(const ContentFile *file, SplitPlan *plan, Error *err) {
    plan->format = format_named(file->format);
    plan->size_bytes = (uint64_t)file->size_bytes;
    plan->column_match = plan->field_match = MATCH_ID;
    return (plan->format && plan->format->counts_rows) ||
           fail_with(err, ERR_NOT_SUPPORTED, "'%s' is in the format %s, which is not supported for Iceberg",
                     file->path, file->format);
}

FileFields position_delete_fields(Arena *arena) {
    FileField fields[] = {
        {.name = "file_path", .id = DELETED_PATH_ID, .type = &type_varchar, .is_required = true},
        {.name = "pos", .id = DELETED_POSITION_ID, .type = &type_bigint, .is_required = true}};
    return (FileFields){arena_copy(arena, fields, sizeof fields), COUNT_OF(fields), 0};
}

static int compare_positions(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

void positions_sort(RowPositions positions) {
    for (uint32_t i = 1; i < positions.count; i++)
        if (positions.items[i - 1] > positions.items[i]) {
            qsort(positions.items, positions.count, sizeof *positions.items, compare_positions);
            return;
        }
}

// One file of deletes, as a table.
typedef struct DeleteTable {
    FileTable base;
    const ContentFile *file;
    FileFields fields;
} DeleteTable;

static bool resolve(const FileTable *base, UNUSED const Scan *scan, UNUSED const Split *split,
                    UNUSED Arena *arena, SplitPlan *plan, Error *err) {
    const DeleteTable *table = (const DeleteTable *)base;
    for (uint32_t i = 0; i < table->fields.count; i++)
        plan->columns[i].field = &table->fields.items[i];
    return plan_content_file(table->file, plan, err);
}

static PageSource *open_deletes(const Storage *storage, const ContentFile *file, FileFields fields,
                                Arena *arena, Error *err) {
    DeleteTable *table = ARENA_NEW(arena, DeleteTable);
    *table = (DeleteTable){{.storage = storage, .resolve = resolve}, file, fields};
    uint32_t *columns = ARENA_ARRAY(arena, uint32_t, fields.count);
    FOR_EACH (field, fields) {
        LIST_PUSH(arena, &table->base.table.columns, (ColumnDef){.name = field.name, .type = field.type});
        columns[field_at] = field_at;
    }
    Pruner none = {.filtered = ARENA_ARRAY(arena, bool, fields.count)};
    Scan scan = {
        .columns = columns, .column_count = fields.count, .pruner = arena_copy(arena, &none, sizeof none)};
    PageSource *source =
        file_table_read(&table->base.table, arena_copy(arena, &scan, sizeof scan), arena, err);
    return source && source->open(source, &(Split){.location = file->path}, err) ? source : NULL;
}

typedef LIST(RowPositions *) PositionLists;

static bool add_positions(LoadedDeletes *loaded, const Vector *const *columns, PositionLists *lists) {
    Text last = {0};
    RowPositions *list = NULL;
    for (uint32_t row = 0; row < columns[0]->count; row++) {
        Value path = vector_get(columns[0], row), position = vector_get(columns[1], row);
        TRY(!path.is_null && !position.is_null && position.integer >= 0);
        if (!list || !text_equal(path.text, last))
            list = texts_get(&loaded->positions, last = path.text);
        if (!list) {
            texts_put(&loaded->positions, (Text){text_to_string(loaded->arena, last), last.size},
                      list = ARENA_NEW(loaded->arena, RowPositions));
            LIST_PUSH(loaded->arena, lists, list);
        }
        LIST_PUSH(loaded->arena, list, (uint64_t)position.integer);
    }
    return true;
}

static FileField narrowed(const FileField *parent, const uint32_t *path, uint32_t depth, Arena *arena) {
    FileField field = parent->children.items[*path];
    if (depth > 1) {
        FileField child = narrowed(&field, path + 1, depth - 1, arena);
        field.children = (FileFields){arena_copy(arena, &child, sizeof child), 1, 0};
        field.type = type_compound(arena, TYPE_ROW, (TypeList){&child.type, 1, 0}, &child.name);
    }
    return field;
}

// The column may have been dropped since.
static bool find_keys(const TableMetadata *metadata, const ContentFile *file, LoadedDeletes *loaded,
                      FileFields *columns, Error *err) {
    Arena *arena = loaded->arena;
    TypeList types = {0};
    loaded->fields.count = 0;
    FOR_EACH (id, file->equality_ids) {
        const Schema *schema = metadata->schema + 1;
        const FileField *field = NULL;
        FieldPath path = {0};
        while (!field && schema > metadata->schemas.items)
            field = schema_find(&(--schema)->root, (int32_t)id, arena, &path);
        if (!field || !field->type || type_is_nested(field->type))
            return fail_metadata(err, "'%s' deletes rows by the field %d, which is missing or nested",
                                 file->path, (int)id);
        KeyField key = {narrowed(&schema->root, path.items, path.count, arena),
                        {ARENA_ARRAY(arena, uint32_t, path.count), path.count, 0}};
        LIST_PUSH(arena, &loaded->fields, key);
        LIST_PUSH(arena, columns, key.column);
        LIST_PUSH(arena, &types, field->type);
    }
    loaded->keys = key_table_create(arena, types);
    return true;
}

static const Vector **key_vectors(const LoadedDeletes *loaded, const Vector *const *columns, Arena *arena) {
    const Vector **keys = ARENA_ARRAY(arena, const Vector *, loaded->fields.count);
    FOR_EACH (field, loaded->fields)
        keys[field_at] = field_vector(columns[field_at], field.path, arena);
    return keys;
}

static bool read_deletes(const TableMetadata *metadata, const ContentFile *file, LoadedDeletes *loaded,
                         Arena *arena, Error *err) {
    bool by_position = file->content == CONTENT_POSITION_DELETES;
    FileFields fields = by_position ? position_delete_fields(arena) : (FileFields){0};
    TRY(by_position || find_keys(metadata, file, loaded, &fields, err));
    PageSource *source = open_deletes(metadata->storage, file, fields, arena, err);
    TRY(source);
    const Vector **columns = ARENA_ARRAY(arena, const Vector *, fields.count);
    PositionLists lists = {0};
    loaded->positions = (Map){.arena = loaded->arena};
    for (Arena *scratch = arena_child(arena);; arena_reset(scratch)) {
        uint32_t count;
        TRY(source->next(source, &count, err) && budget_check(arena_budget(arena), err));
        if (!count)
            break;
        for (uint32_t i = 0; i < fields.count; i++) {
            Vector *column = source->load(source, i, rows_all(count), scratch, err);
            TRY(column && vector_load(column, err));
            columns[i] = column;
        }
        if (by_position)
            TRY(add_positions(loaded, columns, &lists) ||
                fail_metadata(err, "'%s' lacks a path or a position", file->path));
        else
            TRY(key_table_insert(loaded->keys, key_vectors(loaded, columns, scratch), count, scratch, err));
    }
    FOR_EACH (list, lists)
        positions_sort(*list);
    return true;
}

static bool fill(const TableMetadata *metadata, const ContentFile *file, LoadedDeletes *loaded, Error *err) {
    Arena *scratch = arena_create(arena_budget(loaded->arena));
    loaded->is_loaded = read_deletes(metadata, file, loaded, scratch, err);
    arena_destroy(scratch);
    return loaded->is_loaded;
}

static const LoadedDeletes *load_unshared(const DeleteCache *cache, const ContentFile *file, Arena *arena,
                                          Error *err) {
    LoadedDeletes *loaded = arena_copy(arena, &(LoadedDeletes){.arena = arena}, sizeof *loaded);
    return fill(cache->metadata, file, loaded, err) ? loaded : NULL;
}

static const LoadedDeletes *load(DeleteCache *cache, const ContentFile *file, Error *err) {
    pthread_mutex_lock(&cache->lock);
    Arena *arena = cache->files.arena;
    LoadedDeletes *loaded = texts_get(&cache->files, text_of(file->path));
    if (!loaded) {
        loaded = ARENA_NEW(arena, LoadedDeletes);
        *loaded = (LoadedDeletes){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(arena)};
        texts_put(&cache->files, text_of(text_to_string(arena, text_of(file->path))), loaded);
    }
    pthread_mutex_unlock(&cache->lock);
    pthread_mutex_lock(&loaded->lock);
    bool ok = loaded->is_loaded || fill(cache->metadata, file, loaded, err);
    pthread_mutex_unlock(&loaded->lock);
    return ok ? loaded : NULL;
}

typedef struct KeyTest {
    const LoadedDeletes *loaded;
    uint32_t first_column;
} KeyTest;
typedef LIST(KeyTest) KeyTests;

static bool test_keys(const void *context, const Page *page, uint8_t *deleted, Arena *scratch,
                      UNUSED Error *err) {
    FOR_EACH (test, *(const KeyTests *)context) {
        const Vector **keys =
            key_vectors(test.loaded, (const Vector *const *)page->columns + test.first_column, scratch);
        const uint32_t *numbers = key_table_find(test.loaded->keys, keys, page->row_count, scratch);
        for (uint32_t row = 0; row < page->row_count; row++)
            deleted[row] |= numbers[row] != KEY_ABSENT;
    }
    return true;
}

bool deletes_plan(DeleteCache *cache, FileRefs deletes, Arena *arena, SplitPlan *plan, Error *err) {
    KeyTests *tests = ARENA_NEW(arena, KeyTests);
    Map first_columns = {.arena = arena}; // files with the same fields share their columns
    PositionLists lists = {0};
    size_t count = 0;
    FOR_EACH (file, deletes) {
        const LoadedDeletes *loaded = file->names_one_file && plan->share_count <= 1
                                          ? load_unshared(cache, file, arena, err)
                                          : load(cache, file, err);
        TRY(loaded);
        RowPositions *positions = texts_get(&loaded->positions, text_of(plan->path));
        if (positions) {
            LIST_PUSH(arena, &lists, positions);
            count += positions->count;
        }
        if (!loaded->keys)
            continue;
        Text ids = {(const char *)file->equality_ids.items, file->equality_ids.count * sizeof(int64_t)};
        if (!texts_get(&first_columns, ids)) {
            texts_put(&first_columns, ids, arena_copy(arena, &plan->test.columns.count, sizeof(uint32_t)));
            for (uint32_t i = 0; i < loaded->fields.count; i++)
                LIST_PUSH(arena, &plan->test.columns,
                          (ColumnOrigin){.field = &loaded->fields.items[i].column});
        }
        LIST_PUSH(arena, tests, (KeyTest){loaded, *(const uint32_t *)texts_get(&first_columns, ids)});
        plan->test.apply = test_keys;
        plan->test.context = tests;
    }
    RowPositions all = lists.count == 1 ? *lists.items[0] : (RowPositions){0};
    if (lists.count > 1) {
        TRY(all.items = arena_try_alloc(arena, count * sizeof *all.items, err));
        FOR_EACH (list, lists) {
            memcpy(all.items + all.count, list->items, list->count * sizeof *all.items);
            all.count += list->count;
        }
        positions_sort(all);
    }
    plan->deleted.items = all.items;
    plan->deleted.count = all.count;
    return true;
}
