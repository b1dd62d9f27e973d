// connector/iceberg/report.c: what a sink tells the coordinator. Its files travel as small manifests.
#include "connector/iceberg/report.h"
#include "connector/iceberg/values.h"

enum { BATCH_FILES = 128 };

void report_codec(Codec *codec, Report *report) {
    CODEC_LIST(codec, &report->manifests);
    for (uint32_t i = 0; i < report->manifests.count; i++) {
        CODEC_FIELD(codec, report->manifests.items[i].spec_id);
        CODEC_FIELD(codec, report->manifests.items[i].has_deletes);
        codec_text(codec, &report->manifests.items[i].bytes);
    }
    CODEC_LIST(codec, &report->deleted);
    for (uint32_t i = 0; i < report->deleted.count; i++) {
        CODEC_FIELD(codec, report->deleted.items[i].file_number);
        CODEC_FIELD(codec, report->deleted.items[i].row_count);
        CODEC_FIELD(codec, report->deleted.items[i].is_emptied);
    }
}

// The spec keeps metrics for what is in rows, but not in lists or maps.
static void find_measured(const FileField *row, Map *out) {
    FOR_EACH (child, row->children)
        if (child.type->kind == TYPE_ROW)
            find_measured(&child, out);
        else
            map_put(out, (uint64_t)child.id, out);
}

// Files of deletes keep their bounds whole.
static ColumnMetrics metrics_of(const FieldSummary *summary, FileContent content, Arena *arena) {
    const Type *type = summary->field->type;
    ColumnMetrics metrics = {.id = summary->field->id,
                             .counts = {(int64_t)summary->size_bytes, (int64_t)summary->value_count,
                                        (int64_t)summary->null_count,
                                        type_is_float(type) ? (int64_t)summary->nan_count : -1}};
    // Readers differ on the order of uuids.
    for (int side = LOWER; side <= UPPER && summary->has_range && type->kind != TYPE_UUID; side++) {
        Value value = side == UPPER ? summary->max : summary->min;
        Text bound = content == CONTENT_DATA ? value_to_bound(type, value, side == UPPER, arena)
                                             : value_to_bytes(type, value, arena);
        metrics.bounds[side] = bound.data ? (Text){text_to_string(arena, bound), bound.size} : bound;
    }
    return metrics;
}

static void end_batch(Reporter *reporter) {
    if (!reporter->files.count)
        return;
    Manifest manifest;
    Text bytes = manifest_encode(reporter->metadata, reporter->files.items[0].spec, reporter->files,
                                 reporter->batch, &manifest);
    bytes.data = arena_copy(reporter->arena, bytes.data, bytes.size);
    LIST_PUSH(reporter->arena, &reporter->report.manifests,
              (ReportedManifest){manifest.spec_id, manifest.has_deletes, bytes});
    reporter->files = (ContentFiles){0};
    arena_empty(reporter->batch);
}

static void hear(FileListener *listener, const WrittenFile *written) {
    Reporter *reporter = CONTAINER_OF(listener, Reporter, listener);
    const ContentFile *subject = reporter->deletes_from, *other = reporter->files.items;
    ContentFile file = {.status = STATUS_ADDED,
                        .content = subject ? CONTENT_POSITION_DELETES : CONTENT_DATA,
                        .format = "PARQUET",
                        .spec = subject ? subject->spec : reporter->metadata->spec,
                        .partition = subject ? subject->partition : written->partition,
                        .row_count = (int64_t)written->summary.row_count,
                        .size_bytes = (int64_t)written->size_bytes,
                        .sort_order_id = -1};
    if (other &&
        (reporter->files.count == BATCH_FILES || other->content != file.content || other->spec != file.spec))
        end_batch(reporter);
    Arena *arena = reporter->batch;
    file.path = path_join(arena, reporter->folder, path_name(written->path)); // not where it was moved to
    file.columns.items =
        ARENA_RAW(arena, ColumnMetrics, file.columns.capacity = written->summary.fields.count);
    FOR_EACH (field, written->summary.fields)
        if (subject || map_get(&reporter->measured, (uint64_t)field.field->id))
            LIST_PUSH(arena, &file.columns, metrics_of(&field, file.content, arena));
    FOR_EACH (offset, written->summary.part_offsets)
        LIST_PUSH(arena, &file.split_offsets, (int64_t)offset);
    LIST_PUSH(arena, &reporter->files, file);
}

Reporter *reporter_new(const TableMetadata *metadata, const char *folder, Arena *arena) {
    Reporter *reporter = ARENA_NEW(arena, Reporter);
    *reporter = (Reporter){.listener = {hear},
                           .arena = arena,
                           .metadata = metadata,
                           .folder = folder,
                           .batch = arena_child(arena),
                           .measured.arena = arena};
    find_measured(&metadata->schema->root, &reporter->measured);
    return reporter;
}

Text reporter_finish(Reporter *reporter) {
    end_batch(reporter);
    if (!reporter->report.manifests.count && !reporter->report.deleted.count)
        return (Text){0};
    Codec codec = codec_writer(reporter->arena);
    report_codec(&codec, &reporter->report);
    return buffer_text(&codec.out);
}
