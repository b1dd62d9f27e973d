// format/parquet/column.c: loading chosen rows of a flat column chunk.
// A page is passed by its header alone unless it holds a wanted row, and the dictionary is decoded when a
// page first needs it. Rows that lie in several pages are loaded as a piece from each, and the pieces are
// joined.
#include "base/cpu.h"
#include "format/parquet/pages.h"
#include "format/parquet/values.h"

typedef struct Dictionary {
    const Vector *entries; // NULL until needed
    uint64_t id;
} Dictionary;

struct ColumnReader {
    const Type *type;
    const ParquetColumn *column;
    uint32_t group;
    bool started;
    PageCursor pages;

    Arena *chunk_arena;
    Block *dictionary_buffer;
    StoredPage dictionary_page; // its offset is zero if there is none
    Dictionary dictionary, dictionary_with_null;

    uint64_t page_start, page_end; // the rows of the open page
    Block *page_buffer, *level_buffer;
    Content content;
    PageEncoding encoding;
    size_t values_offset;
    bool values_started; // a page of nulls need not have valid values
    Hybrid codes;
    ValueDecoder values;

    bool may_have_nulls;
    Hybrid levels;
    uint32_t rows_passed, values_passed; // in this page, while there may be nulls
};

ColumnReader *column_reader_new(ParquetInput *input, const Type *type, Arena *arena) {
    ColumnReader *reader = ARENA_NEW(arena, ColumnReader);
    reader->type = type;
    reader->pages = (PageCursor){.input = input, .budget = arena_budget(arena), .window = arena_block(arena)};
    reader->chunk_arena = arena_child(arena);
    reader->dictionary_buffer = arena_block(arena);
    reader->page_buffer = arena_block(arena);
    reader->level_buffer = arena_block(arena);
    reader->values.previous = arena_block(arena);
    return reader;
}

void column_reader_start(ColumnReader *reader, const ParquetColumn *column, uint32_t group) {
    reader->column = column;
    reader->group = group;
    reader->started = false;
    reader->page_start = reader->page_end = reader->dictionary_page.offset = 0;
    reader->dictionary = reader->dictionary_with_null = (Dictionary){0};
    arena_reset(reader->chunk_arena);
}

void column_reader_start_as(ColumnReader *reader, const ParquetColumn *column, const Type *type,
                            uint32_t group) {
    reader->type = type;
    column_reader_start(reader, column, group);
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
    reader->dictionary_with_null = (Dictionary){longer, dictionary_id_new()};
    return true;
}

// The obsolete BIT_PACKED fills each byte from its high bit.
static bool start_bit_packed_levels(ColumnReader *reader, uint32_t count, Error *err) {
    size_t size_bytes = reader->values_offset = (count + 7) / 8;
    TRY(content_need(&reader->content, size_bytes, err));
    TRY(block_reserve_zeroed(reader->level_buffer, reader->pages.budget, size_bytes, err));
    uint8_t *reversed = reader->level_buffer->data;
    for (size_t i = 0; i < count; i++)
        reversed[i / 8] |= (uint8_t)((reader->content.data[i / 8] >> (7 - i % 8) & 1) << i % 8);
    reader->levels = hybrid_of_bits(reversed, size_bytes);
    return true;
}

static bool start_levels(ColumnReader *reader, const PageHeader *header, const uint8_t *outside, Error *err) {
    if (header->kind == PAGE_DATA_V2) {
        reader->levels = hybrid_of(outside, header->definition_bytes, 1);
    } else if (header->level_encoding == ENCODING_RLE) {
        TRY(content_need(&reader->content, 4, err));
        size_t size_bytes = load_u32(reader->content.data);
        TRY(content_need(&reader->content, reader->values_offset = 4 + size_bytes, err));
        reader->levels = hybrid_of(reader->content.data + 4, size_bytes, 1);
    } else if (header->level_encoding == ENCODING_BIT_PACKED) {
        TRY(start_bit_packed_levels(reader, header->value_count, err));
    } else {
        return fail_damaged(err, "its levels have an unknown encoding");
    }
    reader->may_have_nulls = !hybrid_starts_with(reader->levels, 1, header->value_count);
    reader->rows_passed = reader->values_passed = 0;
    return true;
}

// Opens the page that holds `row`, which follows the open one.
static bool open_page(ColumnReader *reader, uint64_t row, Error *err) {
    StoredPage page;
    do {
        TRY(pages_next(&reader->pages, &page, err));
        if (page.header.kind == PAGE_DICTIONARY) {
            if (reader->dictionary_page.offset)
                return fail_damaged(err, "a chunk has two dictionaries");
            reader->dictionary_page = page;
        } else if (page.header.kind != PAGE_INDEX) {
            reader->page_start = reader->page_end;
            reader->page_end += page.header.value_count;
        }
    } while (row >= reader->page_end);
    if (reader->page_end > reader->pages.chunk.value_count)
        return fail_damaged(err, "its pages hold more rows than their row group");
    reader->encoding = page.header.encoding;
    if (encoding_is_dictionary(reader->encoding) && !reader->dictionary.entries)
        TRY(load_dictionary(reader, err));
    const uint8_t *levels;
    TRY(pages_open(&reader->pages, &page, reader->page_buffer, &levels, &reader->content, err));
    reader->values_offset = 0;
    reader->values_started = reader->may_have_nulls = false;
    return !reader->column->optional || start_levels(reader, &page.header, levels, err);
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

static Vector *load_values(ColumnReader *reader, Picks picks, Arena *arena, Error *err) {
    uint32_t count = picks.rows.count;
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

// Reads the levels of the next `count` rows: 1 for a value and 0 for a null.
KERNEL static bool pass_levels(ColumnReader *reader, uint32_t count, uint32_t *levels, Error *err) {
    TRY(hybrid_pick(&reader->levels, (Picks){reader->rows_passed, rows_all(count)}, levels, err));
    uint32_t defined = 0;
    for (size_t i = 0; i < count; i++)
        defined += levels[i];
    reader->rows_passed += count;
    reader->values_passed += defined;
    return true;
}

// Spreads `values` over the rows that are not null.
static Vector *insert_nulls(ColumnReader *reader, const Vector *values, uint8_t *nulls, uint32_t count,
                            Arena *arena, Error *err) {
    uint32_t *sources = ARENA_RAW(arena, uint32_t, count);
    if (values->encoding == VECTOR_DICTIONARY) {
        TRY(reader->dictionary_with_null.entries || add_null_entry(reader, err));
        uint32_t null_code = values->dictionary->count;
        for (uint32_t i = 0, next = 0; i < count; next += !nulls[i++])
            sources[i] = values->codes[next] + ((null_code - values->codes[next]) & -(uint32_t)nulls[i]);
        return vector_dictionary(arena, reader->dictionary_with_null.entries, reader->dictionary_with_null.id,
                                 sources, count);
    }
    for (uint32_t i = 0, next = 0; i < count; next += !nulls[i++])
        sources[i] = MIN(next, values->count - 1);
    Vector *spread = vector_gather(arena, values, (Rows){sources, count});
    spread->nulls = nulls;
    return spread;
}

// `picks` are rows of the open page.
static Vector *load_with_nulls(ColumnReader *reader, Picks picks, Arena *arena, Error *err) {
    uint32_t levels[PAGE_ROWS + HYBRID_SLACK], places[PAGE_ROWS];
    uint32_t start = picks_at(picks, 0), span = picks_end(picks) - start, count = picks.rows.count;
    while (reader->rows_passed < start)
        TRY(pass_levels(reader, MIN(start - reader->rows_passed, PAGE_ROWS), levels, err));
    uint32_t first_value = reader->values_passed;
    TRY(pass_levels(reader, span, levels, err));
    Picks defined = {first_value, rows_all(reader->values_passed - first_value)};
    if (defined.rows.count == span)
        return load_values(reader, (Picks){picks.first - start + first_value, picks.rows}, arena, err);
    uint8_t *nulls = ARENA_RAW(arena, uint8_t, count);
    if (count == span) {
        for (uint32_t i = 0; i < count; i++)
            nulls[i] = !levels[i];
    } else {
        for (uint32_t i = 0, place = 0; i < span; place += levels[i++])
            places[i] = place;
        defined.rows = (Rows){places, 0};
        for (uint32_t i = 0; i < count; i++) {
            uint32_t row = picks_at(picks, i) - start;
            nulls[i] = !levels[row];
            places[defined.rows.count] = places[row];
            defined.rows.count += levels[row];
        }
    }
    if (!defined.rows.count)
        return vector_constant(arena, reader->type, (Value){.is_null = true}, count);
    Vector *values = load_values(reader, defined, arena, err);
    TRY(values);
    return values->count == count ? values : insert_nulls(reader, values, nulls, count, arena, err);
}

typedef LIST(const Vector *) Pieces;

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

static Vector *join_pieces(Pieces pieces, uint32_t count, Arena *arena) {
    Layout layout = pieces.items[0]->layout;
    bool all_codes = true;
    FOR_EACH (piece, pieces) {
        layout = MAX(layout, piece->layout);
        all_codes &= piece->encoding == VECTOR_DICTIONARY;
    }
    if (all_codes)
        return join_codes(pieces, count, arena);
    Vector *joined = vector_new(arena, pieces.items[0]->type, layout, count);
    uint32_t done = 0;
    FOR_EACH (piece, pieces) {
        piece = vector_flatten(arena, piece);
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

// How many of `rows` are less than `end`.
static uint32_t count_before(Rows rows, uint64_t end) {
    uint32_t low = 0, high = rows.count;
    while (low < high && rows_at(rows, high - 1) >= end) {
        uint32_t middle = (low + high) / 2;
        if (rows_at(rows, middle) < end)
            low = middle + 1;
        else
            high = middle;
    }
    return high;
}

static Vector *load_rows(ColumnReader *reader, uint64_t first_row, Rows rows, Arena *arena, Error *err) {
    Pieces pieces = {0};
    for (uint32_t count = rows.count;;) {
        if (first_row + rows_at(rows, 0) >= reader->page_end)
            TRY(open_page(reader, first_row + rows_at(rows, 0), err));
        Picks picks = {(uint32_t)(first_row - reader->page_start),
                       {rows.index, count_before(rows, reader->page_end - first_row)}};
        Vector *piece = reader->may_have_nulls ? load_with_nulls(reader, picks, arena, err)
                                               : load_values(reader, picks, arena, err);
        if (!piece || piece->count == count)
            return piece;
        LIST_PUSH(arena, &pieces, piece);
        rows.count -= piece->count;
        if (!rows.count)
            return join_pieces(pieces, count, arena);
        if (rows.index)
            rows.index += piece->count;
        else
            first_row += piece->count;
        if (piece->layout == LAYOUT_STR && piece->encoding == VECTOR_FLAT) // the next page takes their buffer
            TRY(strings_retain(arena, piece->values, piece->count, err));
    }
}

Vector *column_reader_load(ColumnReader *reader, uint64_t first_row, Rows rows, Arena *arena, Error *err) {
    TRY(reader->started || pages_start(&reader->pages, reader->column, reader->group, err));
    reader->started = true;
    Vector *vector = load_rows(reader, first_row, rows, arena, err);
    TRY(vector || parquet_blame(reader->pages.input->file, reader->column, err));
    return vector;
}
