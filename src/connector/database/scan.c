// connector/database/scan.c: reading a selection, in ranges if it is large. Each split is one SELECT, whose
// rows are taken as they come, so the database waits for a slow reader.
#include "connector/database/selection.h"

#include "expr/evaluator.h"
#include "vector/nested.h"

#include <inttypes.h>

static const double range_rows = 100000;

static uint32_t wanted_ranges(PlannedScan scan) {
    const Selection *selection = (const Selection *)scan.table;
    const Database *database = selection->database;
    return selection->origin && database->kind->find_span
               ? (uint32_t)MIN(scan.rows / range_rows, database->settings.parallel_reads)
               : 0;
}

// The first and the last have no end, so rows that came after the span was found are in them.
static NameList divide(Span span, uint32_t count, Arena *arena) {
    NameList ranges = {0};
    int128 length = (int128)span.last - span.first + 1;
    count = span.column ? (uint32_t)MIN(count, length / span.least_count) : 0;
    const char *lower = NULL;
    for (uint32_t i = 1; count > 1 && i <= count; i++) {
        const char *upper = template_fill(
            arena, span.bound,
            string_format(arena, "%" PRId64, (int64_t)(span.first + length * i / count - (i == count))));
        LIST_PUSH(arena, &ranges,
                  !lower ? string_format(arena, "%s < %s", span.column, upper)
                  : i == count
                      ? string_format(arena, "%s >= %s", span.column, lower)
                      : string_format(arena, "%s >= %s AND %s < %s", span.column, lower, span.column, upper));
        lower = upper;
    }
    return ranges;
}

// Where there are snapshots, all SELECTs of a statement read the one that its link holds.
bool database_begin_scans(PlannedScans scans, Arena *arena, Error *err) {
    Database *database = ((Selection *)scans.items[0].table)->database;
    const DatabaseKind *kind = database->kind;
    bool needs_link = kind->snapshot_sql && scans.count > 1;
    FOR_EACH (scan, scans)
        needs_link |= wanted_ranges(scan) > 1;
    if (!needs_link)
        return true;
    Arena *owner = arena_child(arena);
    Link *link = link_take(database, owner, err);
    TRY(link && (!kind->snapshot_sql || link_begin(link, kind->snapshot_holder_sql, arena, err)));
    uint32_t select_count = 0;
    FOR_EACH (scan, scans) {
        Selection *selection = (Selection *)scan.table;
        Span span = {0};
        TRY(wanted_ranges(scan) < 2 || kind->find_span(link, &selection->origin->stored, arena, &span, err));
        selection->ranges = divide(span, wanted_ranges(scan), arena);
        select_count += MAX(selection->ranges.count, 1);
    }
    if (!kind->snapshot_sql || select_count == 1) {
        arena_reset(owner);
        return true;
    }
    Answer snapshot;
    TRY(link_run(link, kind->snapshot_sql, arena, &snapshot, err));
    FOR_EACH (scan, scans)
        ((Selection *)scan.table)->snapshot = snapshot.cells.count ? snapshot.cells.items[0] : "";
    return true;
}

typedef struct Ranges {
    SplitSource source;
    NameList ranges;
    uint32_t next;
} Ranges;

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    Ranges *self = (Ranges *)source;
    *found = self->next < MAX(self->ranges.count, 1);
    *split =
        (Split){.details = text_of(self->next < self->ranges.count ? self->ranges.items[self->next] : "")};
    self->next += *found;
    return true;
}

static SplitSource *list_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    Ranges ranges = {{.next = next_split}, ((const Selection *)table)->ranges, 0};
    return arena_copy(arena, &ranges, sizeof ranges);
}

typedef struct Reader {
    PageSource source;
    const Selection *selection;
    const Scan *scan;
    TypeList types;
    Arena *arena, *split_arena, *page_arena;
    const char *range; // or NULL
    Link *link;        // from a split's first page to its end
    Page *page;
    Evaluator *json_parser; // made when it is first needed
} Reader;

static bool open_split(PageSource *source, const Split *split, UNUSED Error *err) {
    Reader *self = (Reader *)source;
    arena_reset(self->split_arena);
    self->link = NULL;
    self->range = split->details.size ? text_to_string(self->split_arena, split->details) : NULL;
    return true;
}

static bool begin_split(Reader *self, Error *err) {
    const Selection *selection = self->selection;
    Database *database = selection->database;
    const DatabaseKind *kind = database->kind;
    const Pruner *pruner = self->scan->pruner;
    Arena *arena = self->split_arena;
    ExprList columns = {0}, conjuncts = {0};
    if (pruner->join_conditions && database->settings.pushes_join_filters)
        conjuncts = pruner->join_conditions(pruner, &columns, arena);
    const char *select = selection_sql(selection, self->scan->columns, self->scan->column_count, self->range,
                                       columns, conjuncts, arena);
    const char *begin = selection->snapshot
                            ? template_fill(arena, kind->snapshot_reader_sql,
                                            sql_string(kind->dialect, arena, selection->snapshot))
                        : selection->is_passed ? kind->read_only_sql
                                               : NULL;
    TRY((self->link = link_take(database, arena, err)) &&
        (!begin || link_begin(self->link, begin, arena, err)));
    self->link->is_spent = selection->is_passed; // a function may have changed the session
    self->link->is_busy = true;
    return kind->begin_read(self->link, select, err);
}

static bool end_split(Reader *self, Error *err) {
    self->link->is_busy = false;
    TRY(!self->link->in_transaction || link_end(self->link, "ROLLBACK", self->split_arena, err));
    arena_reset(self->split_arena);
    return true;
}

static bool next_page(PageSource *source, uint32_t *row_count, Error *err) {
    Reader *self = (Reader *)source;
    Arena *arena = self->page_arena;
    TRY(self->link || begin_split(self, err));
    arena_reset(arena);
    Page *page = self->page = page_new(arena, self->types.count, 0);
    FOR_EACH (type, self->types)
        page->columns[type_at] = vector_new(arena, type, type->layout, PAGE_ROWS);
    uint64_t before = self->link->received_bytes;
    TRY(self->selection->database->kind->read(self->link, page, arena, err));
    source->physical_bytes += self->link->received_bytes - before;
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i]->count = page->row_count;
    return (*row_count = page->row_count) || end_split(self, err);
}

static bool holds_json(const Type *type) {
    return type->kind == TYPE_JSON || (type->kind == TYPE_ARRAY && holds_json(type_field(type, 0)));
}

static Vector *parse_json(Reader *self, const Vector *texts, Arena *arena, Error *err) {
    static const Environment environment = {.user = ""};
    if (texts->type->kind == TYPE_ARRAY) {
        Vector *arrays = vector_new(arena, texts->type, LAYOUT_STR, texts->count);
        Unpacked elements;
        arrays->nulls = texts->nulls;
        TRY(arrays_unpack(arena, type_field(texts->type, 0), vector_views(arena, texts, 0, NULL),
                          texts->count, &elements, err));
        TRY(!elements.values->count || (elements.values = parse_json(self, elements.values, arena, err)));
        elements.values = vector_flatten(arena, elements.values);
        return arrays_pack(arena, &elements, texts->count, arrays->values, err) ? arrays : NULL;
    }
    if (!self->json_parser) {
        ExprList text =
            EXPRS(self->arena, expr_make(self->arena, (Expr){.kind = EXPR_COLUMN, .type = &type_varchar}));
        const Function *parse = function_resolve(self->arena, "json_parse", &text.items[0]->type, 1, err);
        TRY(parse);
        self->json_parser = evaluator_create(self->arena, &environment, text,
                                             EXPRS(self->arena, expr_call(self->arena, parse, text)));
    }
    Page *page = page_new(arena, 1, texts->count);
    page->columns[0] = vector_alias(arena, texts);
    page->columns[0]->type = &type_varchar;
    return (page = evaluator_run(self->json_parser, page, arena, err)) && page_load(page, err)
               ? page->columns[0]
               : NULL;
}

static Vector *load_column(void *source, uint32_t column, Rows rows, Arena *arena, Error *err) {
    Reader *self = source;
    Vector *vector = vector_gather(arena, self->page->columns[column], rows);
    return self->selection->database->kind->gives_raw_json && holds_json(vector->type)
               ? parse_json(self, vector, arena, err)
               : vector;
}

static PageSource *read_table(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    Reader *self = ARENA_NEW(arena, Reader);
    *self = (Reader){.source = {.open = open_split, .next = next_page, .load = load_column, .waits = true},
                     .selection = (const Selection *)table,
                     .scan = scan,
                     .arena = arena,
                     .split_arena = arena_child(arena),
                     .page_arena = arena_child(arena)};
    for (uint32_t i = 0; i < scan->column_count; i++)
        LIST_PUSH(arena, &self->types, table->columns.items[scan->columns[i]].type);
    return &self->source;
}

static Text save_table(const Table *table, Arena *arena) {
    Codec codec = codec_writer(arena);
    Selection selection = *(const Selection *)table;
    selection_codec(&codec, &selection);
    return buffer_text(&codec.out);
}

const TableOps selection_ops = {.row_count = selection_row_count,
                                .column_statistics = selection_column_statistics,
                                .splits = list_splits,
                                .read = read_table,
                                .save = save_table};
