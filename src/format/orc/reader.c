// format/orc/reader.c: ORC as a Format: cutting a file into parts, pruning them, and stepping through their
// rows. A part is a range of rows: a few small stripes, or some row groups of a large one.
#include "base/hash.h"
#include "format/orc/column.h"
#include "format/orc/statistics.h"
#include "format/widen.h"

// A part that starts inside a stripe decompresses a chunk of each stream that the one before it did too.
enum { LEAST_PART_ROWS = 16 * PAGE_ROWS, USUAL_PART_ROWS = 256 * PAGE_ROWS };

enum { MAX_INDEX_BYTES = 8 << 20 }; // that are fetched ahead

typedef struct ColumnCursor {
    OrcColumn *column; // NULL until it is loaded
    uint64_t row;      // of the stripe: the next that its streams give
} ColumnCursor;

typedef struct OrcReader {
    FileReader base;
    FileScan scan;
    OrcInput input;
    Arena *stripe_arena, *scratch;
    // These outlast a part, since the next is often in the same stripe, and dictionaries can be large.
    StripeLayout *stripe;
    uint64_t stripe_key;
    ColumnCursor *cursors;
    uint32_t cursor_count;
    uint64_t stripe_start, batch_start, batch_end, group_end, stripe_end; // rows of the file, within the part
} OrcReader;

// The row must be in the file.
static const OrcStripe *stripe_of_row(const OrcFile *file, uint64_t row) {
    uint32_t low = 0;
    for (uint32_t high = file->stripes.count - 1; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (file->stripes.items[middle].first_row <= row)
            low = middle;
        else
            high = middle - 1;
    }
    return &file->stripes.items[low];
}

static bool next_part(const DataFile *base, FilePart *part) {
    const OrcFile *file = (const OrcFile *)base;
    uint64_t first = part->first + part->count, end = first;
    while (end < file->row_count && end - first < LEAST_PART_ROWS) {
        const OrcStripe *stripe = stripe_of_row(file, end);
        uint64_t left = stripe->first_row + stripe->row_count - end,
                 part_count = (left + USUAL_PART_ROWS - 1) / USUAL_PART_ROWS;
        end += file->group_rows && stripe->index_bytes
                   ? MIN(left, round_up(left / part_count, file->group_rows))
                   : left;
    }
    *part = (FilePart){first, end - first};
    return end > first;
}

// With a `layout` it asks about one of its groups, and else about the whole stripe.
static bool may_match(const FileScan *scan, const OrcStripe *stripe, StripeLayout *layout, uint64_t group,
                      Arena *scratch, bool *out, Error *err) {
    const OrcFile *file = (const OrcFile *)scan->file;
    *out = true;
    for (uint32_t i = 0; i < scan->column_count && *out; i++) {
        const Projection *wanted = &scan->columns[i];
        if (wanted->source == NO_SOURCE || !scan->pruner->filtered[i] || type_is_nested(wanted->type))
            continue;
        uint32_t node = file->column_nodes[wanted->source];
        ValueRange range;
        if (layout) {
            const RowIndex *index = orc_row_index(layout, node, err);
            TRY(index);
            range = orc_range(file, layout, node, index->statistics ? index->statistics[group] : text_of(""),
                              MIN(layout->group_rows, layout->row_count - group * layout->group_rows), false);
            orc_add_bloom(layout, node, group, scratch, &range);
        } else {
            range =
                orc_range(file, NULL, node, orc_stripe_statistics(stripe, node), stripe->row_count, false);
        }
        range = format_convert_range(scratch, range, file->nodes[node].type, wanted->type);
        *out = scan->pruner->may_match(scan->pruner, i, &range);
    }
    return true;
}

static bool check_part(const FileScan *scan, Error *err) {
    const OrcFile *file = (const OrcFile *)scan->file;
    return (scan->part.first <= file->row_count && scan->part.count <= file->row_count - scan->part.first) ||
           fail_with(err, ERR_HIVE_CANNOT_OPEN_SPLIT, "A split lies outside '%s'", file->base.path);
}

static void add_range(Arena *arena, ByteRanges *out, ByteRange range) {
    if (range.size_bytes)
        LIST_PUSH(arena, out, range);
}

static bool add_column_ranges(StripeLayout *layout, uint32_t number, const Projection *wanted, uint64_t first,
                              uint64_t end, Arena *arena, ByteRanges *out, Error *err) {
    const OrcNode *node = &layout->input->file->nodes[number];
    const StripeColumn *column = &layout->columns[number];
    add_range(arena, out, column->streams[STREAM_ROW_INDEX]);
    if (column->has_dictionary) {
        add_range(arena, out, column->streams[STREAM_DICTIONARY]);
        add_range(arena, out, column->streams[STREAM_LENGTH]);
    }
    TRY(orc_node_ranges(layout, number, first, end, arena, out, err));
    for (uint32_t i = 0; type_is_nested(wanted->type) && i < wanted->type->fields.count; i++) {
        int32_t child = wanted->children[i].source - (node->kind == ORC_UNION);
        TRY(child < 0 || add_column_ranges(layout, node->children.items[child], &wanted->children[i], first,
                                           end, arena, out, err));
    }
    return true;
}

static void add_index_ranges(const StripeLayout *layout, uint32_t number, Arena *arena, ByteRanges *out) {
    add_range(arena, out, layout->columns[number].streams[STREAM_ROW_INDEX]);
    FOR_EACH (child, layout->input->file->nodes[number].children)
        add_index_ranges(layout, child, arena, out);
}

// Brings a remote stripe's row indexes in one round trip, rather than in one for each column.
static bool fetch_indexes(const FileScan *scan, StripeLayout *layout, bool is_whole, Arena *arena,
                          Error *err) {
    OrcInput *input = layout->input;
    ByteRanges ranges = {0};
    for (uint32_t i = 0; i < scan->column_count; i++)
        if (scan->columns[i].source != NO_SOURCE && (!is_whole || scan->pruner->filtered[i]))
            add_index_ranges(layout, input->file->column_nodes[scan->columns[i].source], arena, &ranges);
    FetchedFile *fetched = fetched_file_plan(input->source, ranges, MAX_INDEX_BYTES, arena);
    input->source = &fetched->file;
    return fetched_file_load(fetched, err);
}

// From the first group of the part in this stripe that may match to the last.
static bool add_stripe_ranges(const FileScan *scan, OrcInput *input, const OrcStripe *stripe, Arena *arena,
                              ByteRanges *out, Error *err) {
    bool matches;
    TRY(may_match(scan, stripe, NULL, 0, arena, &matches, err));
    if (!matches)
        return true;
    StripeLayout *layout = orc_stripe_open(input, stripe, arena, err);
    TRY(layout);
    add_range(arena, out,
              (ByteRange){stripe->offset + stripe->index_bytes + stripe->data_bytes, stripe->footer_bytes});
    uint64_t first = (MAX(scan->part.first, stripe->first_row) - stripe->first_row) / layout->group_rows,
             end = (MIN(scan->part.first + scan->part.count - stripe->first_row, stripe->row_count) - 1) /
                       layout->group_rows +
                   1;
    TRY(!input->source->is_remote ||
        fetch_indexes(scan, layout, end - first == layout->group_count, arena, err));
    for (matches = false; !matches && first < end; first += !matches)
        TRY(may_match(scan, stripe, layout, first, arena, &matches, err));
    for (matches = false; !matches && first < end; end -= !matches)
        TRY(may_match(scan, stripe, layout, end - 1, arena, &matches, err));
    for (const Projection *wanted = scan->columns; wanted < scan->columns + scan->column_count; wanted++) {
        if (wanted->source == NO_SOURCE)
            continue;
        uint32_t node = input->file->column_nodes[wanted->source];
        const StripeColumn *column = &layout->columns[node];
        if (column->blooms)
            add_range(arena, out,
                      column->streams[column->streams[STREAM_BLOOM_UTF8].size_bytes ? STREAM_BLOOM_UTF8
                                                                                    : STREAM_BLOOM]);
        if (first < end)
            TRY(add_column_ranges(layout, node, wanted, first, end, arena, out, err));
        else if (column->index)
            add_range(arena, out, column->streams[STREAM_ROW_INDEX]);
    }
    return true;
}

static bool list_ranges(const FileScan *scan, File *source, Arena *arena, ByteRanges *out, Error *err) {
    const OrcFile *file = (const OrcFile *)scan->file;
    OrcInput input = {.file = file, .source = source, .codecs = codecs_new(arena)};
    TRY(check_part(scan, err));
    for (uint64_t row = scan->part.first; row < scan->part.first + scan->part.count;) {
        const OrcStripe *stripe = stripe_of_row(file, row);
        input.source = source;
        TRY(add_stripe_ranges(scan, &input, stripe, arena, out, err) || orc_blame(file, NULL, err));
        row = stripe->first_row + stripe->row_count;
    }
    return true;
}

static bool open_part(FileReader *base, const FileScan *scan, File *source, Error *err) {
    OrcReader *reader = CONTAINER_OF(base, OrcReader, base);
    reader->scan = *scan;
    reader->input.file = (const OrcFile *)scan->file;
    reader->input.source = source;
    reader->batch_end = reader->group_end = reader->stripe_end = scan->part.first;
    return check_part(scan, err);
}

static bool can_keep_stripe(const OrcReader *reader, uint64_t key) {
    const FileScan *scan = &reader->scan;
    TRY(reader->stripe && reader->stripe_key == key && reader->cursor_count == scan->column_count);
    for (uint32_t i = 0; i < scan->column_count; i++) {
        const Projection *wanted = &scan->columns[i];
        const ColumnCursor *cursor = &reader->cursors[i];
        TRY(!cursor->column ||
            (wanted->source != NO_SOURCE && cursor->row <= reader->batch_end - reader->stripe_start &&
             orc_column_serves(cursor->column, reader->input.file->column_nodes[wanted->source], wanted)));
    }
    return true;
}

static bool enter_stripe(OrcReader *reader, const OrcStripe *stripe, Error *err) {
    const DataFile *file = reader->scan.file;
    uint64_t key = hash_combine(hash_combine(hash_text(text_of(file->path)), file->fingerprint),
                                hash_combine(reader->input.source->version, stripe->offset));
    reader->stripe_start = stripe->first_row;
    if (can_keep_stripe(reader, key))
        return true;
    arena_reset(reader->stripe_arena);
    reader->stripe_key = key;
    reader->cursor_count = reader->scan.column_count;
    reader->cursors = ARENA_ARRAY(reader->stripe_arena, ColumnCursor, reader->cursor_count);
    return (reader->stripe = orc_stripe_open(&reader->input, stripe, reader->stripe_arena, err));
}

// Moves to the stripe or group at `batch_end`, or past it if nothing in it can match.
static bool advance(OrcReader *reader, Error *err) {
    const FileScan *scan = &reader->scan;
    const OrcStripe *stripe = stripe_of_row(reader->input.file, reader->batch_end);
    bool matches = true;
    arena_reset(reader->scratch);
    if (reader->batch_end == reader->stripe_end) {
        reader->group_end = reader->stripe_end =
            MIN(stripe->first_row + stripe->row_count, scan->part.first + scan->part.count);
        TRY(may_match(scan, stripe, NULL, 0, reader->scratch, &matches, err));
        TRY(!matches || enter_stripe(reader, stripe, err));
    }
    if (matches) {
        uint64_t group_rows = reader->stripe->group_rows,
                 group = (reader->batch_end - stripe->first_row) / group_rows;
        reader->group_end = MIN(stripe->first_row + (group + 1) * group_rows, reader->stripe_end);
        TRY(may_match(scan, stripe, reader->stripe, group, reader->scratch, &matches, err));
    }
    if (!matches)
        reader->batch_end = reader->group_end;
    return true;
}

static bool next_batch(FileReader *base, uint32_t *row_count, uint64_t *position, Error *err) {
    OrcReader *reader = CONTAINER_OF(base, OrcReader, base);
    while (reader->batch_end == reader->group_end &&
           reader->batch_end < reader->scan.part.first + reader->scan.part.count)
        TRY(advance(reader, err) || orc_blame(reader->input.file, NULL, err));
    *row_count = (uint32_t)MIN(reader->group_end - reader->batch_end, PAGE_ROWS);
    *position = reader->batch_start = reader->batch_end;
    reader->batch_end += *row_count;
    base->physical_bytes = reader->input.physical_bytes;
    return true;
}

// Brings a column to a row of the stripe that it has not passed.
static bool catch_up(OrcReader *reader, ColumnCursor *cursor, uint64_t row, Error *err) {
    uint64_t group = row / reader->stripe->group_rows, group_start = group * reader->stripe->group_rows;
    if (cursor->row + PAGE_ROWS < group_start) {
        bool moved;
        TRY(orc_column_seek(cursor->column, group, &moved, err));
        cursor->row = moved ? group_start : cursor->row;
    }
    for (uint32_t count; (count = (uint32_t)MIN(row - cursor->row, PAGE_ROWS)); cursor->row += count) {
        arena_reset(reader->scratch);
        TRY(orc_column_read(cursor->column, count, rows_all(0), reader->scratch, err));
    }
    return true;
}

static Vector *load_column(void *base, uint32_t column, Rows rows, Arena *arena, Error *err) {
    OrcReader *reader = base;
    const OrcFile *file = reader->input.file;
    const Projection *wanted = &reader->scan.columns[column];
    ColumnCursor *cursor = &reader->cursors[column];
    if (!cursor->column)
        cursor->column = orc_column_new(reader->stripe, file->column_nodes[wanted->source], wanted);
    uint32_t count = rows_at(rows, rows.count - 1) + 1;
    Vector *vector = NULL;
    if (catch_up(reader, cursor, reader->batch_start - reader->stripe_start, err))
        vector =
            orc_column_read(cursor->column, count, count == rows.count ? rows_all(count) : rows, arena, err);
    cursor->row += count;
    reader->base.physical_bytes = reader->input.physical_bytes;
    if (!vector) {
        cursor->row = UINT64_MAX; // so that it is not kept
        orc_blame(file, file->base.columns.items[wanted->source].name, err);
    }
    return vector;
}

static FileReader *reader_new(Arena *arena) {
    OrcReader *reader = ARENA_NEW(arena, OrcReader);
    *reader = (OrcReader){.base = {.open = open_part, .next = next_batch, .load = load_column},
                          .input.codecs = codecs_new(arena),
                          .stripe_arena = arena_child(arena),
                          .scratch = arena_child(arena)};
    return &reader->base;
}

static DataFile *open_file(File *source, UNUSED Options options, UNUSED FileFields declared, Arena *arena,
                           Error *err) {
    return (DataFile *)orc_open(source, arena, err);
}

const Format orc_format = {
    .name = "orc",
    .extensions = (const char *const[]){"orc", NULL},
    .read_options = (const char *const[]){NULL},
    .counts_rows = true,
    .detect = orc_detect,
    .open = open_file,
    .next_part = next_part,
    .reader_new = reader_new,
    .ranges = list_ranges,
    .column_range = orc_column_range,
    .column_statistics = orc_column_statistics,
};
