// adbc/bound.c: taking over a program's Arrow data, and stepping through it.
#include "adbc/bound.h"

static BoundData *bound_new(void) {
    Arena *arena = arena_create(NULL);
    return arena_copy(arena, &(BoundData){.arena = arena, .scratch = arena_child(arena)}, sizeof(BoundData));
}

void adbc_bound_destroy(BoundData *bound) {
    if (!bound)
        return;
    ARROW_RELEASE(&bound->batch);
    ARROW_RELEASE(&bound->stream);
    arena_destroy(bound->arena);
}

static BoundData *keep_if(bool ok, BoundData *bound) {
    if (!ok)
        adbc_bound_destroy(bound);
    return ok ? bound : NULL;
}

static bool take_schema(BoundData *bound, ArrowSchema *schema, Error *err) {
    bound->root = arrow_import_schema(bound->arena, schema, err);
    ARROW_RELEASE(schema);
    return bound->root;
}

static bool check_held(bool is_held, Error *err) {
    return is_held || fail_with(err, ERR_INVALID_ARGUMENTS, "The Arrow data has already been released");
}

BoundData *adbc_bind_batch(ArrowArray *batch, ArrowSchema *schema, Error *err) {
    BoundData *bound = bound_new();
    bound->batch = *batch;
    batch->release = NULL;
    return keep_if(take_schema(bound, schema, err) && check_held(bound->batch.release, err) &&
                       arrow_check_batch(bound->root, &bound->batch, err),
                   bound);
}

static bool check_stream(ArrowArrayStream *stream, int status, Error *err) {
    const char *message = status ? stream->get_last_error(stream) : NULL;
    return !status || fail_with(err, ERR_GENERIC_USER_ERROR, "The bound Arrow stream failed: %s",
                                message ? message : strerror(status));
}

BoundData *adbc_bind_stream(ArrowArrayStream *stream, Error *err) {
    BoundData *bound = bound_new();
    ArrowSchema schema = {0};
    bound->stream = *stream;
    stream->release = NULL;
    stream = &bound->stream;
    return keep_if(check_held(stream->release, err) &&
                       check_stream(stream, stream->get_schema(stream, &schema), err) &&
                       take_schema(bound, &schema, err),
                   bound);
}

// Leaves a batch with rows that have not been read, or none at the end.
static bool find_rows(BoundData *bound, Error *err) {
    ArrowArrayStream *stream = &bound->stream;
    while (!bound->batch.release || bound->row == bound->batch.length) {
        ARROW_RELEASE(&bound->batch);
        bound->row = 0;
        if (!stream->release)
            return true;
        ArrowArray next = {0};
        TRY(check_stream(stream, stream->get_next(stream, &next), err));
        bound->batch = next;
        if (next.release)
            TRY(arrow_check_batch(bound->root, &next, err));
        else
            ARROW_RELEASE(stream);
    }
    return true;
}

bool adbc_bound_take_batch(BoundData *bound, ArrowArray *out, Error *err) {
    TRY(find_rows(bound, err));
    *out = bound->batch;
    bound->batch.release = NULL;
    return true;
}

void adbc_bound_nulls(BoundData *bound, Attachments *out) {
    arena_reset(bound->scratch);
    out->parameters.count = out->parameters.capacity = 0;
    FOR_EACH (field, bound->root->children)
        LIST_PUSH(bound->scratch, &out->parameters, (TypedValue){field.type, {.is_null = true}});
}

bool adbc_bound_next_row(BoundData *bound, Attachments *out, bool *found, Error *err) {
    TRY(find_rows(bound, err));
    adbc_bound_nulls(bound, out);
    *found = bound->batch.release;
    for (uint32_t i = 0; *found && i < out->parameters.count; i++) {
        Vector *column =
            arrow_import_column(bound->root, &bound->batch, i, bound->row, rows_all(1), bound->scratch, err);
        TRY(column && vector_load(column, err));
        out->parameters.items[i].value = vector_get(column, 0);
    }
    bound->row += *found;
    return true;
}
