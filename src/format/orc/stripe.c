// format/orc/stripe.c: reading a stripe's footer and indexes.
#include "format/orc/stripe.h"

static const char invalid[] = "a stripe's footer is not valid";

static void add_row_stream(const OrcFile *file, StripeColumn *column, StreamKind kind, RunCoding coding,
                           bool is_signed) {
    column->row_streams[column->row_stream_count++] =
        (RowStream){kind, coding, is_signed, column->place_numbers};
    column->place_numbers += orc_runs_place_numbers(file, coding);
}

static void list_row_streams(const OrcFile *file, const OrcNode *node, StripeColumn *column) {
    RunCoding integers = column->integers;
    if (column->has_nulls)
        add_row_stream(file, column, STREAM_PRESENT, RUNS_BITS, false);
    switch (node->kind) {
    case ORC_BOOLEAN: add_row_stream(file, column, STREAM_DATA, RUNS_BITS, false); break;
    case ORC_BYTE:
    case ORC_UNION: add_row_stream(file, column, STREAM_DATA, RUNS_BYTES, false); break;
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG:
    case ORC_DATE: add_row_stream(file, column, STREAM_DATA, integers, true); break;
    case ORC_FLOAT:
    case ORC_DOUBLE: add_row_stream(file, column, STREAM_DATA, RUNS_NONE, false); break;
    case ORC_STRING:
    case ORC_BINARY:
    case ORC_VARCHAR:
    case ORC_CHAR:
        add_row_stream(file, column, STREAM_DATA, column->has_dictionary ? integers : RUNS_NONE, false);
        if (!column->has_dictionary)
            add_row_stream(file, column, STREAM_LENGTH, integers, false);
        break;
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        add_row_stream(file, column, STREAM_DATA, integers, true);
        add_row_stream(file, column, STREAM_SECONDARY, integers, false);
        break;
    case ORC_DECIMAL:
        if (file->packs_decimals && node->type && node->type->precision <= 18) {
            add_row_stream(file, column, STREAM_DATA, RUNS_V2, true);
        } else {
            add_row_stream(file, column, STREAM_DATA, RUNS_NONE, true);
            add_row_stream(file, column, STREAM_SECONDARY, integers, true);
        }
        break;
    case ORC_LIST:
    case ORC_MAP: add_row_stream(file, column, STREAM_LENGTH, integers, false); break;
    case ORC_STRUCT:
    case ORC_NEWER: break;
    }
}

static bool read_numbers(Text message, uint64_t fields[4]) {
    Proto in = proto_of(message);
    while (proto_next(&in))
        fields[in.id < 4 ? in.id : 0] = in.number;
    return !in.failed;
}

// Streams lie back to back in the order of their descriptions; `*left` is where the rest do.
static bool read_stream(StripeLayout *stripe, Text message, ByteRange *left) {
    uint64_t fields[4] = {0};
    TRY(read_numbers(message, fields));
    uint64_t kind = fields[1], node = fields[2], size_bytes = fields[3];
    TRY(size_bytes <= left->size_bytes);
    if (kind < STREAM_KIND_COUNT && node < stripe->input->file->node_count) {
        stripe->columns[node].streams[kind] = (ByteRange){left->offset, size_bytes};
        stripe->columns[node].has_nulls |= kind == STREAM_PRESENT && size_bytes;
    }
    *left = (ByteRange){left->offset + size_bytes, left->size_bytes - size_bytes};
    return true;
}

static bool read_encoding(const OrcNode *node, Text message, StripeColumn *column) {
    enum { WITH_DICTIONARY = 1, WITH_V2 = 2 };
    uint64_t fields[4] = {0};
    TRY(read_numbers(message, fields) && fields[1] <= (WITH_DICTIONARY | WITH_V2) && fields[2] < INT32_MAX);
    column->has_dictionary = fields[1] & WITH_DICTIONARY;
    column->integers = fields[1] & WITH_V2 ? RUNS_V2 : RUNS_V1;
    column->dictionary_count = (uint32_t)fields[2];
    return !column->has_dictionary || node->kind == ORC_STRING || node->kind == ORC_BINARY ||
           node->kind == ORC_VARCHAR || node->kind == ORC_CHAR;
}

// The columns have no entry for a row that is itself null.
static bool check_rows_present(StripeLayout *stripe, Error *err) {
    if (stripe->input->file->nodes->kind != ORC_STRUCT || !stripe->columns->has_nulls)
        return true;
    Arena *scratch = arena_child(stripe->arena);
    OrcRuns runs =
        orc_runs_of(orc_stream_of(stripe->input, stripe->columns->streams[STREAM_PRESENT], stripe->arena),
                    RUNS_BITS, false, stripe->arena);
    for (uint64_t left = stripe->row_count, count; (count = MIN(left, 1 << 16)); left -= count) {
        const uint8_t *present = orc_runs_read(&runs, (uint32_t)count, scratch, err);
        TRY(present);
        if (memchr(present, 0, count))
            return fail_with(err, ERR_NOT_SUPPORTED, "whole rows of it are null");
        arena_reset(scratch);
    }
    return true;
}

StripeLayout *orc_stripe_open(OrcInput *input, const OrcStripe *place, Arena *arena, Error *err) {
    const OrcFile *file = input->file;
    StripeLayout *stripe = ARENA_NEW(arena, StripeLayout);
    uint64_t group_rows = file->group_rows ? file->group_rows : place->row_count;
    *stripe = (StripeLayout){input,
                             arena,
                             place->row_count,
                             group_rows,
                             (place->row_count - 1) / group_rows + 1,
                             .columns = ARENA_ARRAY(arena, StripeColumn, file->node_count)};
    ByteRange left = {place->offset, place->index_bytes + place->data_bytes};
    Text footer;
    TRY(orc_read_whole(input, (ByteRange){left.offset + left.size_bytes, place->footer_bytes}, arena, &footer,
                       err));
    uint32_t node = 0;
    bool ok = true;
    Proto in = proto_of(footer);
    while (ok && proto_next(&in)) {
        if (in.id == 1) {
            ok = read_stream(stripe, in.bytes, &left);
        } else if (in.id == 2 && node < file->node_count) {
            ok = read_encoding(&file->nodes[node], in.bytes, &stripe->columns[node]);
            node++;
        } else if (in.id == 3 && in.bytes.size && !zone_find(in.bytes, &stripe->zone)) {
            stripe->unknown_zone = text_to_string(arena, in.bytes);
        }
    }
    TRY((ok && !in.failed && node == file->node_count) || fail_damaged(err, invalid));
    for (node = 0; node < file->node_count; node++)
        list_row_streams(file, &file->nodes[node], &stripe->columns[node]);
    return check_rows_present(stripe, err) ? stripe : NULL;
}

bool orc_group_messages(StripeLayout *stripe, ByteRange stream, Text **out, Error *err) {
    Text all;
    *out = NULL;
    TRY(orc_read_whole(stripe->input, stream, stripe->arena, &all, err));
    if (all.size < stripe->group_count)
        return true;
    Text *messages = arena_try_alloc(stripe->arena, stripe->group_count * sizeof(Text), err);
    TRY(messages);
    uint64_t count = 0;
    Proto in = proto_of(all);
    while (proto_next(&in))
        if (in.id == 1 && count++ < stripe->group_count)
            messages[count - 1] = in.bytes;
    *out = count == stripe->group_count ? messages : NULL;
    return !in.failed || fail_damaged(err, "an index is not valid");
}

const RowIndex *orc_row_index(StripeLayout *stripe, uint32_t node, Error *err) {
    StripeColumn *column = &stripe->columns[node];
    if (column->index)
        return column->index;
    RowIndex *index = ARENA_NEW(stripe->arena, RowIndex);
    TRY(orc_group_messages(stripe, column->streams[STREAM_ROW_INDEX], &index->statistics, err));
    if (!index->statistics)
        return column->index = index;
    uint64_t *places = arena_try_alloc(
        stripe->arena, (stripe->group_count * column->place_numbers + 1) * sizeof *places, err);
    TRY(index->places = places);
    for (uint64_t group = 0; group < stripe->group_count; group++, places += column->place_numbers) {
        Proto in = proto_of(index->statistics[group]);
        uint64_t count = 0;
        for (index->statistics[group] = text_of(""); proto_next(&in);) {
            for (uint64_t number; in.id == 1 && proto_take_number(&in.bytes, &number); count++)
                if (count < column->place_numbers)
                    places[count] = number;
            if (in.id == 2)
                index->statistics[group] = in.bytes;
        }
        if (count != column->place_numbers || in.failed)
            index->places = NULL;
    }
    return column->index = index;
}

bool orc_node_ranges(StripeLayout *stripe, uint32_t node, uint64_t first, uint64_t end, Arena *arena,
                     ByteRanges *out, Error *err) {
    const OrcFile *file = stripe->input->file;
    const StripeColumn *column = &stripe->columns[node];
    const uint64_t *places = NULL;
    if (first || end < stripe->group_count) {
        TRY(orc_row_index(stripe, node, err));
        places = column->index->places;
    }
    // The last run may start in the chunk where the next group does, and reach into the one after it.
    uint64_t beyond =
        ORC_READ_BYTES + ORC_RUN_BYTES + (file->codec == CODEC_NONE ? 0 : 2 * (uint64_t)file->block_bytes);
    for (uint32_t i = 0; i < column->row_stream_count; i++) {
        const RowStream *stream = &column->row_streams[i];
        ByteRange range = column->streams[stream->kind];
        uint64_t from = places ? places[first * column->place_numbers + stream->first_number] : 0,
                 to = range.size_bytes;
        if (places && end < stripe->group_count)
            to = MIN(to, places[end * column->place_numbers + stream->first_number] + beyond);
        if (from < to)
            LIST_PUSH(arena, out, (ByteRange){range.offset + from, to - from});
    }
    return true;
}
