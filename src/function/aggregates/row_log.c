// function/aggregates/row_log.c: a group's rows, one after another in a chain of growing chunks.
//
//   log     | the settings | a row | a row | ...
//   value   | size, or a mark | for a long one, its size | bytes |
//
// An integer keeps the width that its vector had. No row straddles two chunks, and nothing moves.
#include "function/aggregates/row_log.h"

#include "function/aggregates/cell.h"
#include "function/aggregates/ordered.h"
#include "function/integer_writer.h"
#include "vector/key_table.h"
#include "vector/nested.h"

enum { MARK_LONG = 254, MARK_NULL = 255, LARGEST_CHUNK_BYTES = 32 << 10 };

typedef struct Chunk {
    struct Chunk *next; // the last one leads to the first
    size_t size;        // the last one's includes its room
    char bytes[];
} Chunk;

typedef struct Log {
    Chunk *last;
    char *end;
    uint32_t room, row_count;
} Log;
static_assert(sizeof(Log) == ROW_LOG_STATE_BYTES, "the tables of operations state its size");

const RowLogOps *row_log_ops(const Aggregate *aggregate) {
    return aggregate->ops->finish == row_log_finish ? CONTAINER_OF(aggregate->ops, RowLogOps, ops) : NULL;
}

bool row_log_is_setting(const Aggregate *aggregate, uint32_t argument) {
    const RowLogOps *ops = row_log_ops(aggregate->ordering ? aggregate->ordering->inner : aggregate);
    return ops && argument < 32 && ops->settings >> argument & 1;
}

void row_log_push_intermediates(Aggregate *aggregate) {
    push_intermediate(aggregate, &type_varbinary);
    push_intermediate(aggregate, &type_integer);
}

// The arguments that are settings, or those that are not.
static Rows arguments_where(const Accumulator *accumulator, bool are_settings) {
    uint32_t width = aggregate_value_count(accumulator->aggregate), count = 0;
    uint32_t *index = ARENA_RAW(accumulator->scratch, uint32_t, width);
    for (uint32_t i = 0; i < width; i++)
        if (row_log_is_setting(accumulator->aggregate, i) == are_settings)
            index[count++] = i;
    return (Rows){index, count};
}

static bool fail_too_large(Error *err) {
    return fail_with(err, ERR_EXCEEDED_FUNCTION_MEMORY_LIMIT,
                     "An aggregate cannot collect more than 2 billion rows or bytes for one group");
}

static bool add_chunk(Accumulator *accumulator, Log *log, size_t needed) {
    TRY((log->row_count < INT32_MAX && needed < INT32_MAX) || fail_too_large(accumulator->err));
    size_t usual = log->last ? MIN(2 * log->last->size + 32, LARGEST_CHUNK_BYTES) : 0;
    size_t size = round_up(MAX(needed, usual), 16);
    Chunk *chunk = arena_try_alloc(accumulator->heap, sizeof(Chunk) + size, accumulator->err);
    TRY(chunk);
    *chunk = (Chunk){log->last ? log->last->next : chunk, size};
    if (log->last) {
        log->last->size -= log->room;
        log->last->next = chunk;
    }
    *log = (Log){chunk, chunk->bytes, (uint32_t)size, log->row_count};
    return true;
}

static ALWAYS_INLINE char *extend(Accumulator *accumulator, Log *log, size_t size, uint32_t row_count) {
    TRY(LIKELY(size <= log->room) || add_chunk(accumulator, log, size));
    log->room -= (uint32_t)size;
    log->row_count += row_count;
    return (log->end += size) - size;
}

static Text chunk_text(const Log *log, const Chunk *chunk) {
    return (Text){chunk->bytes, chunk->size - (chunk == log->last ? log->room : 0)};
}

static ALWAYS_INLINE size_t value_size(const Vector *column, uint32_t row) {
    if (column->nulls && column->nulls[row])
        return 1;
    size_t size =
        column->layout == LAYOUT_STR ? ((const Str *)column->values)[row].size : layout_size(column->layout);
    return size + (size < MARK_LONG ? 1 : 1 + sizeof(uint32_t));
}

static ALWAYS_INLINE char *write_fixed(size_t size, char *at, const void *values, uint32_t row) {
    *at = (char)size;
    return mempcpy(at + 1, (const char *)values + row * size, size);
}

static ALWAYS_INLINE char *write_value(char *at, const Vector *column, uint32_t row) {
    if (column->nulls && column->nulls[row]) {
        *at = (char)MARK_NULL;
        return at + 1;
    }
    if (column->layout != LAYOUT_STR)
        return FOR_SIZE(layout_size(column->layout), write_fixed, at, column->values, row);
    Text text = str_text((const Str *)column->values + row);
    *at++ = (char)MIN(text.size, MARK_LONG);
    return mempcpy(text.size < MARK_LONG ? at : store_size(at, text.size), text.data, text.size);
}

// With no `column` it only steps over the value.
static ALWAYS_INLINE const char *read_value(const char *at, Vector *column, uint32_t row) {
    uint32_t size = (uint8_t)*at++;
    if (UNLIKELY(size == MARK_LONG)) {
        size = load_size(at);
        at += sizeof size;
    } else if (size == MARK_NULL) {
        if (column) {
            column->nulls[row] = 1;
            memset((char *)column->values + row * layout_size(column->layout), 0,
                   layout_size(column->layout));
        }
        return at;
    }
    if (!column)
        return at + size;
    void *values = column->values;
    switch (column->layout) {
    case LAYOUT_STR: ((Str *)values)[row] = str_borrow_padded(at, size); break;
    case LAYOUT_I8: ((char *)values)[row] = *at; break;
    case LAYOUT_F32: memcpy((float *)values + row, at, sizeof(float)); break;
    case LAYOUT_F64: memcpy((double *)values + row, at, sizeof(double)); break;
    case LAYOUT_I32:
    case LAYOUT_I64:
    case LAYOUT_I128:
        store_integer(column->layout, values, row,
                      size == 4   ? slot_load(LAYOUT_I32, at).integer
                      : size == 8 ? slot_load(LAYOUT_I64, at).integer
                                  : slot_load(LAYOUT_I128, at).integer);
        break;
    }
    return at + size;
}

// The settings and the first row share a chunk.
static char *start_log(Accumulator *accumulator, Log *log, const Vector *const *inputs, Rows settings,
                       uint32_t row, size_t size) {
    for (uint32_t i = 0; i < settings.count; i++)
        size += value_size(inputs[settings.index[i]], row);
    char *at = extend(accumulator, log, size, 1);
    for (uint32_t i = 0; at && i < settings.count; i++)
        at = write_value(at, inputs[settings.index[i]], row);
    return at;
}

bool row_log_add(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                 uint32_t count) {
    Rows columns = arguments_where(accumulator, false), settings = arguments_where(accumulator, true);
    size_t *sizes = ARENA_ARRAY(accumulator->scratch, size_t, count);
    for (uint32_t i = 0; i < columns.count; i++) {
        const Vector column = *inputs[columns.index[i]];
        for (uint32_t row = 0; row < count; row++)
            sizes[row] += value_size(&column, row);
    }
    char **cursors = ARENA_RAW(accumulator->scratch, char *, count);
    Log *logs = accumulator->states;
    for (uint32_t row = 0; row < count; row++) {
        prefetch_rows(accumulator, sizeof *logs, groups, row, count);
        Log *log = &logs[groups[row]];
        TRY(cursors[row] = log->last ? extend(accumulator, log, sizes[row], 1)
                                     : start_log(accumulator, log, inputs, settings, row, sizes[row]));
        __builtin_prefetch(cursors[row], 1);
    }
    for (uint32_t i = 0; i < columns.count; i++) {
        const Vector column = *inputs[columns.index[i]];
        for (uint32_t row = 0; row < count; row++)
            cursors[row] = write_value(cursors[row], &column, row);
    }
    return true;
}

bool row_log_merge(Accumulator *accumulator, const uint32_t *groups, const Vector *const *inputs,
                   uint32_t count) {
    uint32_t setting_count = arguments_where(accumulator, true).count;
    for (uint32_t row = 0; row < count; row++) {
        Log *log = (Log *)accumulator->states + groups[row];
        Text bytes = str_text((const Str *)inputs[0]->values + row);
        if (bytes.size == 0)
            continue;
        const char *start = bytes.data;
        for (uint32_t i = 0; log->last && i < setting_count; i++)
            start = read_value(start, NULL, 0);
        size_t size = (size_t)(bytes.data + bytes.size - start);
        char *at =
            extend(accumulator, log, size, (uint32_t)load_i64(inputs[1]->layout, inputs[1]->values, row));
        TRY(at);
        memcpy(at, start, size);
    }
    return true;
}

static bool join_chunks(Accumulator *accumulator, const Log *log, Str *out) {
    if (!log->last || log->last->next == log->last) {
        *out = log->last ? str_borrow_padded(log->last->bytes, (uint32_t)chunk_text(log, log->last).size)
                         : (Str){0};
        return true;
    }
    size_t size = 0;
    const Chunk *chunk = log->last;
    do
        size += chunk_text(log, chunk = chunk->next).size;
    while (chunk != log->last);
    TRY(size <= STR_MAX_BYTES || fail_too_large(accumulator->err));
    char *bytes = arena_try_alloc(accumulator->scratch, size, accumulator->err), *at = bytes;
    TRY(bytes);
    do {
        Text text = chunk_text(log, chunk = chunk->next);
        at = mempcpy(at, text.data, text.size);
    } while (chunk != log->last);
    *out = str_borrow_padded(bytes, (uint32_t)size);
    return true;
}

bool row_log_intermediate(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    const Log *logs = (const Log *)accumulator->states + first;
    out[0] = vector_new(accumulator->scratch, &type_varbinary, LAYOUT_STR, count);
    IntegerWriter counts = integers_new(accumulator->scratch, &type_integer, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i + 2 * PREFETCH_ROWS < count) {
            prefetch_contents(&logs[i + 2 * PREFETCH_ROWS]);
            if (logs[i + PREFETCH_ROWS].last)
                prefetch_contents(logs[i + PREFETCH_ROWS].last);
        }
        TRY(join_chunks(accumulator, &logs[i], (Str *)out[0]->values + i));
        integers_put(&counts, i, logs[i].row_count);
    }
    out[1] = integers_end(&counts);
    return true;
}

static void read_log(const Log *log, Vector *vectors, Rows settings, Rows columns, uint32_t group,
                     uint32_t row) {
    const Chunk *chunk = log->last;
    do {
        Text text = chunk_text(log, chunk = chunk->next);
        const char *at = text.data;
        for (uint32_t i = 0; chunk == log->last->next && i < settings.count; i++)
            at = read_value(at, &vectors[settings.index[i]], group);
        for (; at < text.data + text.size; row++)
            for (uint32_t i = 0; i < columns.count; i++)
                at = read_value(at, &vectors[columns.index[i]], row);
    } while (chunk != log->last);
}

bool row_log_read(Accumulator *accumulator, uint32_t first, uint32_t count, LoggedRows *rows) {
    Arena *scratch = accumulator->scratch;
    const Log *logs = (const Log *)accumulator->states + first;
    uint32_t *offsets = ARENA_ARRAY(scratch, uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        TRY(logs[i].row_count <= INT32_MAX - offsets[i] || fail_too_large(accumulator->err));
        offsets[i + 1] = offsets[i] + logs[i].row_count;
    }
    uint32_t width = aggregate_value_count(accumulator->aggregate);
    *rows = (LoggedRows){ARENA_RAW(scratch, const Vector *, width), offsets, count, offsets[count]};
    Vector *vectors = ARENA_RAW(scratch, Vector, width);
    for (uint32_t i = 0; i < width; i++) {
        const Type *type = accumulator->aggregate->argument_types[i];
        Vector *vector = &vectors[i];
        *vector = (Vector){.type = type,
                           .layout = type->layout,
                           .count = row_log_is_setting(accumulator->aggregate, i) ? count : rows->row_count};
        TRY(vector->values =
                arena_try_alloc(scratch, vector->count * layout_size(type->layout), accumulator->err));
        vector->nulls = arena_alloc(scratch, vector->count);
        rows->columns[i] = vector;
    }
    Rows columns = arguments_where(accumulator, false), settings = arguments_where(accumulator, true);
    for (uint32_t i = 0; i < count; i++)
        if (logs[i].last)
            read_log(&logs[i], vectors, settings, columns, i, offsets[i]);
    for (uint32_t i = 0; i < width; i++)
        if (!memchr(vectors[i].nulls, 1, vectors[i].count))
            vectors[i].nulls = NULL;
    return true;
}

Vector *row_log_result(Accumulator *accumulator, const RowLogOps *ops, const LoggedRows *rows) {
    Vector *out =
        vector_new(accumulator->scratch, accumulator->aggregate->result, LAYOUT_STR, rows->group_count);
    for (uint32_t i = 0; i < rows->group_count; i++)
        if (rows->offsets[i] == rows->offsets[i + 1])
            vector_set_null(accumulator->scratch, out, i);
    return ops->result(accumulator, rows, out) ? out : NULL;
}

bool row_log_finish(Accumulator *accumulator, uint32_t first, uint32_t count, Vector **out) {
    LoggedRows rows;
    return row_log_read(accumulator, first, count, &rows) &&
           (*out = row_log_result(accumulator, row_log_ops(accumulator->aggregate), &rows));
}

Vector *logged_groups(Arena *arena, const LoggedRows *rows) {
    Vector *groups = vector_new(arena, &type_integer, LAYOUT_I32, 0);
    groups->values =
        (void *)unpacked_owners(arena, &(Unpacked){NULL, rows->offsets}, rows->group_count).index;
    groups->count = rows->row_count;
    return groups;
}

uint32_t *logged_number_distinct(Accumulator *accumulator, const LoggedRows *rows, uint32_t column_count) {
    Arena *scratch = accumulator->scratch;
    LIST(const Vector *) keys = {0};
    TypeList types = {0};
    LIST_PUSH(scratch, &keys, logged_groups(scratch, rows));
    for (uint32_t i = 0; i < column_count; i++)
        LIST_PUSH(scratch, &keys, vector_key_form(scratch, rows->columns[i], accumulator->err));
    FOR_EACH (key, keys) {
        TRY(key);
        LIST_PUSH(scratch, &types, key->type);
    }
    uint32_t *numbers = key_table_insert(key_table_create(scratch, types), keys.items, rows->row_count,
                                         scratch, accumulator->err);
    TRY(numbers);
    // The table numbers rows whose hashes collide later than their turn.
    uint32_t *renumbered = ARENA_ARRAY(scratch, uint32_t, rows->row_count), count = 0;
    for (uint32_t row = 0; row < rows->row_count; row++) {
        uint32_t *number = &renumbered[numbers[row]];
        *number = *number ? *number : ++count;
        numbers[row] = *number - 1;
    }
    return numbers;
}
