// connector/iceberg/funnel.c: all drivers take turns at one sink on the coordinator. With a sink each, they
// would make as many files of a partition as there are drivers, which for small partitions is what `optimize`
// is to undo.
#include "connector/iceberg/write.h"

struct Funnel {
    pthread_mutex_t lock;
    PageSink *sink;
    bool has_failed;
    Error failure;
    bool (*commit)(TableWrite *write, Error *err);
};

typedef struct Inlet {
    PageSink sink;
    Funnel *funnel;
} Inlet;

static bool append(PageSink *inlet, const Page *page, Error *err) {
    Funnel *funnel = ((Inlet *)inlet)->funnel;
    pthread_mutex_lock(&funnel->lock);
    bool ok = !funnel->has_failed && funnel->sink->append(funnel->sink, page, &funnel->failure);
    funnel->has_failed = !ok;
    if (!ok)
        *err = funnel->failure;
    pthread_mutex_unlock(&funnel->lock);
    return ok;
}

static bool finish(UNUSED PageSink *inlet, UNUSED Error *err) { return true; }

static PageSink *open_inlet(TableWrite *write, Arena *arena, UNUSED Error *err) {
    Inlet inlet = {{.append = append, .finish = finish}, ((IcebergWrite *)write)->funnel};
    return arena_copy(arena, &inlet, sizeof inlet);
}

static bool commit(TableWrite *base, Error *err) {
    IcebergWrite *write = (IcebergWrite *)base;
    PageSink *sink = write->funnel->sink;
    TRY(sink->finish(sink, err));
    if (sink->fragment.size)
        LIST_PUSH(write->arena, &base->fragments, sink->fragment);
    return write->funnel->commit(base, err);
}

bool write_through_funnel(IcebergWrite *write, Error *err) {
    Funnel funnel = {.lock = PTHREAD_MUTEX_INITIALIZER,
                     .sink = iceberg_open_sink(&write->write, arena_child(write->arena), err),
                     .commit = write->write.commit};
    write->funnel = arena_copy(write->arena, &funnel, sizeof funnel);
    write->write.save = NULL;
    write->write.open_sink = open_inlet;
    write->write.commit = commit;
    return funnel.sink != NULL;
}
