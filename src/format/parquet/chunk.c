// format/parquet/chunk.c: opening a chunk's pages, and loading chosen values of the open one.
// A page is passed by its header alone, or by the offset index, unless it holds a wanted row. The dictionary
// is decoded when a page first needs it.
#include "format/parquet/chunk.h"
#include "base/cpu.h"
#include "column/bitpack.h"
#include "vector/select.h"

ColumnReader *column_reader_new(ParquetInput *input, Arena *arena) {
    ColumnReader *reader = ARENA_NEW(arena, ColumnReader);
    reader->pages = (PageCursor){.input = input, .budget = arena_budget(arena), .window = arena_block(arena)};
    reader->chunk_arena = arena_child(arena);
    reader->dictionary_buffer = arena_block(arena);
    reader->page_buffer = arena_block(arena);
    reader->values.previous = arena_block(arena);
    reader->repetitions = (LevelStream){.repacked = arena_block(arena), .kept = arena_block(arena)};
    reader->definitions = (LevelStream){.repacked = arena_block(arena), .kept = arena_block(arena)};
    return reader;
}

void column_reader_start(ColumnReader *reader, const ParquetColumn *column, const Type *type, uint32_t group,
                         bool uses_offsets) {
    if (column == reader->column && type == reader->type && group == reader->group &&
        uses_offsets == reader->uses_offsets)
        return;
    reader->column = column;
    reader->type = type;
    reader->group = group;
    reader->uses_offsets = uses_offsets;
    reader->skips_values = type->kind == TYPE_UNKNOWN || column->type->kind == TYPE_UNKNOWN;
    reader->started = false;
    reader->page_start = reader->page_end = reader->dictionary_page.offset = reader->entries_passed = 0;
    reader->dictionary = reader->dictionary_with_null = (Dictionary){0};
    reader->window = NULL;
    arena_reset(reader->chunk_arena);
}

bool chunk_begin(ColumnReader *reader, Error *err) {
    TRY(reader->started || pages_start(&reader->pages, reader->column, reader->group,
                                       reader->uses_offsets ? reader->chunk_arena : NULL, err));
    return reader->started = true;
}

static bool load_dictionary(ColumnReader *reader, Error *err) {
    const PageHeader *header = &reader->dictionary_page.header;
    const ParquetColumn *column = reader->column;
    Arena *arena = reader->chunk_arena;
    if (!reader->dictionary_page.offset)
        return fail_damaged(err, "a page needs a dictionary, and there is none");
    uint64_t least_bits = column->physical == PHYSICAL_BOOLEAN ? 1
                          : column->physical == PHYSICAL_BYTES ? 32
                                                               : 8;
    if ((header->encoding != ENCODING_PLAIN && header->encoding != ENCODING_PLAIN_DICTIONARY) ||
        header->value_count * least_bits > 8ull * header->uncompressed_bytes)
        return fail_damaged(err, "its dictionary is not valid");
    reader->dictionary.id = dictionary_id_new();
    if (!header->value_count) {
        reader->dictionary.entries = vector_new(arena, reader->type, reader->type->layout, 0);
        return true;
    }
    const uint8_t *levels, *raw;
    Content content;
    TRY(pages_open(&reader->pages, &reader->dictionary_page, reader->dictionary_buffer, &levels, &content,
                   err));
    if (content.data != reader->dictionary_buffer->data) { // entries must outlast the window
        TRY(block_reserve(reader->dictionary_buffer, arena_budget(arena), content.size_bytes, err));
        content.data = memcpy(reader->dictionary_buffer->data, content.data, content.size_bytes);
    }
    TRY(values_start(&reader->values, column, ENCODING_PLAIN, &content, 0, err));
    TRY(raw = values_pick(&reader->values, (Picks){0, rows_all(header->value_count)}, arena, err));
    return (reader->dictionary.entries =
                convert_raw(column, reader->type, raw, header->value_count, arena, err));
}

// The same entries, and then a null.
static bool add_null_entry(ColumnReader *reader, Error *err) {
    const Vector *entries = reader->dictionary.entries;
    Vector *longer = vector_alias(reader->chunk_arena, entries);
    size_t size = layout_size(entries->layout), count = longer->count++;
    TRY(longer->values = arena_try_alloc(reader->chunk_arena, (count + 1) * size, err));
    TRY(longer->nulls = arena_try_alloc(reader->chunk_arena, count + 1, err));
    memcpy(longer->values, entries->values, count * size);
    memset((char *)longer->values + count * size, 0, size);
    memset(longer->nulls, 0, count);
    longer->nulls[count] = 1;
    longer->only_null = &longer->nulls[count];
    reader->dictionary_with_null = (Dictionary){longer, dictionary_id_new()};
    return true;
}

// The obsolete BIT_PACKED fills each byte from its high bit, and puts a value's high bit first.
static bool repack_levels(ColumnReader *reader, LevelStream *stream, uint32_t count, uint32_t width,
                          Error *err) {
    size_t size_bytes = bitpack_size_bytes(count, width), start = reader->values_offset;
    TRY(content_need(&reader->content, reader->values_offset += size_bytes, err));
    TRY(block_reserve_zeroed(stream->repacked, reader->pages.budget, size_bytes, err));
    uint8_t *repacked = stream->repacked->data;
    for (size_t from = 0; from < (size_t)count * width; from++) {
        size_t to = from - from % width + (width - 1 - from % width);
        repacked[to / 8] |=
            (uint8_t)((reader->content.data[start + from / 8] >> (7 - from % 8) & 1) << to % 8);
    }
    stream->runs = (Hybrid){.width = width, .run_end = count, .packed = repacked};
    return true;
}

// Those of version 1, which come before the values.
static bool start_inner_levels(ColumnReader *reader, LevelStream *stream, uint32_t max, PageEncoding encoding,
                               uint32_t count, Error *err) {
    if (!max)
        return true;
    if (encoding == ENCODING_BIT_PACKED)
        return repack_levels(reader, stream, count, bit_width(max), err);
    if (encoding != ENCODING_RLE)
        return fail_damaged(err, "its levels have an unknown encoding");
    size_t start = reader->values_offset + 4;
    TRY(content_need(&reader->content, start, err));
    size_t size_bytes = load_u32(reader->content.data + start - 4);
    stream->runs = hybrid_of(reader->content.data + start, size_bytes, bit_width(max));
    return content_need(&reader->content, reader->values_offset = start + size_bytes, err);
}

static bool start_levels(ColumnReader *reader, const PageHeader *header, const uint8_t *outer, Error *err) {
    uint32_t max_repetition = reader->column->max_repetition, max_definition = reader->column->max_definition;
    if (header->kind == PAGE_DATA_V2) {
        reader->repetitions.runs = hybrid_of(outer, header->repetition_bytes, bit_width(max_repetition));
        reader->definitions.runs =
            hybrid_of(outer + header->repetition_bytes, header->definition_bytes, bit_width(max_definition));
    } else {
        TRY(start_inner_levels(reader, &reader->repetitions, max_repetition, header->repetition_encoding,
                               header->value_count, err));
        TRY(start_inner_levels(reader, &reader->definitions, max_definition, header->definition_encoding,
                               header->value_count, err));
    }
    reader->may_have_nulls =
        max_definition && !hybrid_starts_with(reader->definitions.runs, max_definition, header->value_count);
    reader->entries_passed = reader->values_passed = 0;
    return true;
}

static bool pass_header(ColumnReader *reader, StoredPage *page, Error *err) {
    TRY(pages_next(&reader->pages, page, err));
    if (page->header.kind == PAGE_DICTIONARY) {
        if (reader->dictionary_page.offset)
            return fail_damaged(err, "a chunk has two dictionaries");
        reader->dictionary_page = *page;
    } else if (page->header.kind != PAGE_INDEX) {
        reader->page_start = reader->page_end;
        reader->page_end += page->header.value_count;
    }
    return true;
}

bool chunk_jump(ColumnReader *reader, const PageLocation *location, Error *err) {
    PageCursor *pages = &reader->pages;
    StoredPage dictionary;
    TRY(pages->offset >= pages->locations.items[0].offset || pass_header(reader, &dictionary, err));
    pages->offset = location->offset;
    reader->page_end = location->first_row; // at least that many entries have gone by
    return true;
}

bool chunk_open_page(ColumnReader *reader, uint64_t entry, Error *err) {
    StoredPage page;
    do
        TRY(pass_header(reader, &page, err));
    while (entry >= reader->page_end);
    if (reader->page_end > reader->pages.chunk.value_count)
        return fail_damaged(err, "its pages hold more rows than their row group");
    reader->encoding = page.header.encoding;
    if (encoding_is_dictionary(reader->encoding) && !reader->dictionary.entries && !reader->skips_values)
        TRY(load_dictionary(reader, err));
    const uint8_t *levels;
    TRY(pages_open(&reader->pages, &page, reader->page_buffer, &levels, &reader->content, err));
    reader->values_offset = 0;
    reader->values_started = false;
    return start_levels(reader, &page.header, levels, err);
}

static bool start_values(ColumnReader *reader, Error *err) {
    Content *content = &reader->content;
    size_t offset = reader->values_offset;
    reader->values_started = true;
    if (!encoding_is_dictionary(reader->encoding))
        return values_start(&reader->values, reader->column, reader->encoding, content, offset, err);
    TRY(content_need(content, MAX(content->size_bytes, offset + 1), err));
    reader->codes =
        hybrid_of(content->data + offset + 1, content->size_bytes - offset - 1, content->data[offset]);
    return reader->codes.width <= 32 || fail_damaged(err, "dictionary codes are wider than 32 bits");
}

KERNEL static uint32_t greatest(const uint32_t *numbers, size_t count) {
    uint32_t max = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        max = MAX(max, numbers[i]);
    return max;
}

Vector *chunk_load_values(ColumnReader *reader, Picks picks, Arena *arena, Error *err) {
    uint32_t count = picks.rows.count;
    if (reader->skips_values)
        return vector_constant(arena, reader->type, (Value){.is_null = true}, count);
    TRY(reader->values_started || start_values(reader, err));
    if (picks_end(picks) - picks_at(picks, 0) == count)
        picks = (Picks){picks_at(picks, 0), rows_all(count)};
    if (!encoding_is_dictionary(reader->encoding)) {
        const uint8_t *raw = values_pick(&reader->values, picks, arena, err);
        TRY(raw);
        return convert_raw(reader->column, reader->type, raw, count, arena, err);
    }
    const Vector *entries = reader->dictionary.entries;
    uint32_t *codes = ARENA_RAW(arena, uint32_t, count + HYBRID_SLACK);
    TRY(hybrid_pick(&reader->codes, picks, codes, err));
    TRY((uint64_t)entries->count >> reader->codes.width || greatest(codes, count) < entries->count ||
        fail_damaged(err, "a code is not in the dictionary"));
    return vector_dictionary(arena, entries, reader->dictionary.id, codes, count);
}

Vector *chunk_insert_nulls(ColumnReader *reader, Vector *values, uint8_t *nulls, uint32_t count, Arena *arena,
                           Error *err) {
    if (!values || reader->skips_values)
        return vector_constant(arena, reader->type, (Value){.is_null = true}, count);
    if (values->count == count)
        return values;
    if (values->encoding == VECTOR_DICTIONARY) {
        TRY(reader->dictionary_with_null.entries || add_null_entry(reader, err));
        return vector_dictionary(
            arena, reader->dictionary_with_null.entries, reader->dictionary_with_null.id,
            numbers_spread(arena, values->codes, nulls, count, values->dictionary->count), count);
    }
    Vector *spread = vector_alias(arena, values);
    if (layout_size(values->layout) == sizeof(uint32_t))
        spread->values = numbers_spread(arena, values->values, nulls, count, load_u32(values->values));
    else
        spread = vector_gather(arena, values, (Rows){numbers_spread(arena, NULL, nulls, count, 0), count});
    spread->count = count;
    spread->nulls = nulls;
    return spread;
}

// Codes of the plain dictionary mean the same in the one with a null.
static Vector *join_codes(Pieces pieces, uint32_t count, Arena *arena) {
    const Vector *widest = pieces.items[0];
    uint32_t *codes = ARENA_RAW(arena, uint32_t, count), done = 0;
    FOR_EACH (piece, pieces) {
        widest = piece->dictionary->nulls ? piece : widest;
        memcpy(codes + done, piece->codes, piece->count * sizeof *codes);
        done += piece->count;
    }
    return vector_dictionary(arena, widest->dictionary, widest->dictionary_id, codes, count);
}

Vector *pieces_join(Pieces pieces, Arena *arena) {
    if (pieces.count == 1)
        return pieces.items[0];
    uint32_t count = 0;
    Layout layout = pieces.items[0]->layout;
    bool all_codes = true;
    FOR_EACH (piece, pieces) {
        count += piece->count;
        layout = MAX(layout, piece->layout);
        all_codes &= piece->encoding == VECTOR_DICTIONARY;
    }
    if (all_codes)
        return join_codes(pieces, count, arena);
    Vector *joined = vector_new(arena, pieces.items[0]->type, layout, count);
    uint32_t done = 0;
    FOR_EACH (encoded, pieces) {
        const Vector *piece = vector_flatten(arena, encoded);
        if (piece->layout != layout)
            piece = vector_to_layout(arena, piece, layout);
        memcpy((char *)joined->values + done * layout_size(layout), piece->values,
               piece->count * layout_size(layout));
        if (piece->nulls) {
            joined->nulls = joined->nulls ? joined->nulls : ARENA_ARRAY(arena, uint8_t, count);
            memcpy(joined->nulls + done, piece->nulls, piece->count);
        }
        done += piece->count;
    }
    if (layout == LAYOUT_I32 || layout == LAYOUT_I64) {
        joined->bounds = vector_bounds(joined);
        joined->has_bounds = true;
    }
    return joined;
}

bool pieces_retain(Pieces pieces, uint32_t first, Arena *arena, Error *err) {
    for (uint32_t i = first; i < pieces.count; i++) {
        const Vector *piece = pieces.items[i];
        if (piece->layout == LAYOUT_STR && piece->encoding == VECTOR_FLAT)
            TRY(strings_retain(arena, piece->values, piece->count, err));
    }
    return true;
}
