// connector/tpch/tpch.c: the generated tables behind the connector interface.
#include "connector/tpch/tpch.h"
#include "base/codec.h"
#include "base/cpu.h"
#include "connector/tpch/tables.h"

#include <stdlib.h>

// Beyond this scale, clerks' names outgrow their type.
enum { LARGEST_SCALE = 1000000, LEAST_SPLIT_UNITS = 16384, MOST_SPLITS = 16384 };

typedef struct ScaledTable {
    Table table;
    const TpchTable *definition;
    double scale;
    int64_t unit_count;
    uint64_t *dictionary_ids; // for each column
    TextPool *pool;
} ScaledTable;

static uint32_t usual_lines(Lines lines) { return lines == LINES_OF_ORDER ? 4 : lines; }

static bool row_count(Table *table, double *count, UNUSED Error *err) {
    const ScaledTable *scaled = (ScaledTable *)table;
    *count = (double)scaled->unit_count * usual_lines(scaled->definition->lines);
    return true;
}

static Value value_of(const TpchColumn *column, int64_t number) {
    return column->kind == TYPE_DOUBLE ? (Value){.number = (double)number / 100} : (Value){.integer = number};
}

static bool column_statistics(Table *table, uint32_t position, ColumnStatistics *out, Error *err) {
    const ScaledTable *scaled = (ScaledTable *)table;
    const TpchColumn *column = scaled->definition->columns[position];
    Bounds bounds = tpch_column_bounds(column, scaled->scale);
    double rows, distinct = column->distinct;
    TRY(row_count(table, &rows, err));
    if (column->texts)
        distinct = distinct ? distinct * MAX(1, scaled->scale) : rows;
    else if (distinct)
        distinct *= column->scaled ? scaled->scale : 1;
    else
        distinct = (double)(bounds.max - bounds.min + 1);
    out->distinct_count = MIN(distinct, rows);
    out->null_fraction = 0;
    if (column->kind == TYPE_VARCHAR) {
        out->average_bytes = (double)(column->texts ? bounds.min + bounds.max : column->length + 1) / 2;
    } else {
        out->has_range = true;
        out->min = value_of(column, bounds.min);
        out->max = value_of(column, bounds.max);
    }
    return true;
}

typedef struct UnitSplits {
    SplitSource source;
    uint64_t next, end;
} UnitSplits;

static bool next_split(SplitSource *source, Split *split, bool *found, UNUSED Error *err) {
    UnitSplits *splits = (UnitSplits *)source;
    uint64_t usual = MAX(LEAST_SPLIT_UNITS, splits->end / MOST_SPLITS);
    *split = (Split){.first = splits->next, .count = MIN(usual, splits->end - splits->next)};
    splits->next += split->count;
    *found = split->count > 0;
    return true;
}

static SplitSource *list_splits(const Table *table, Arena *arena, UNUSED Error *err) {
    UnitSplits *splits = ARENA_NEW(arena, UnitSplits);
    *splits = (UnitSplits){{.next = next_split}, 0, (uint64_t)((const ScaledTable *)table)->unit_count};
    return &splits->source;
}

typedef struct Generator {
    PageSource source;
    const ScaledTable *table;
    Scan scan;
    const Vector **entries; // for each column of the scan that has words
    Batch batch;            // in an arena of its own
    int64_t next_unit, end_unit;
} Generator;

static bool units_may_match(const Generator *generator, int64_t first, int64_t count) {
    const Pruner *pruner = generator->scan.pruner;
    for (uint32_t i = 0; i < generator->scan.column_count; i++) {
        const TpchColumn *column = generator->table->definition->columns[generator->scan.columns[i]];
        if (!column->ascending || !pruner->filtered[i])
            continue;
        Batch unit = {
            .arena = generator->batch.arena, .first_unit = first, .row_count = 1, .unit = &(uint16_t){0}};
        ValueRange range = {.may_have_value = true, .has_range = true};
        range.min.integer = *column->numbers(&unit, column);
        unit.first_unit += count - 1;
        range.max.integer = *column->numbers(&unit, column);
        if (!pruner->may_match(pruner, i, &range))
            return false;
    }
    return true;
}

static bool open_split(PageSource *source, const Split *split, UNUSED Error *err) {
    Generator *generator = (Generator *)source;
    generator->next_unit = generator->end_unit = (int64_t)split->first;
    if (units_may_match(generator, generator->next_unit, (int64_t)split->count))
        generator->end_unit += (int64_t)split->count;
    return true;
}

static bool next_batch(PageSource *source, uint32_t *count, UNUSED Error *err) {
    Generator *generator = (Generator *)source;
    Batch *batch = &generator->batch;
    int64_t most_units = PAGE_ROWS / usual_lines(batch->lines);
    for (*count = 0;; generator->next_unit += batch->unit_count) {
        arena_reset(batch->arena);
        if (generator->next_unit == generator->end_unit)
            return true;
        batch->first_unit = generator->next_unit;
        batch->unit_count = (uint32_t)MIN(most_units, generator->end_unit - generator->next_unit);
        if (units_may_match(generator, batch->first_unit, batch->unit_count))
            break;
    }
    batch_fill(batch, PAGE_ROWS);
    generator->next_unit += batch->unit_count;
    *count = batch->row_count;
    return true;
}

KERNEL static Vector *integer_vector(Arena *arena, const Type *type, const int64_t *numbers, uint32_t count) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        min = MIN(min, numbers[i]);
        max = MAX(max, numbers[i]);
    }
    Vector *vector = vector_new(arena, type, layout_for_bounds(min, max), count);
    vector->has_bounds = true;
    vector->bounds = (Bounds){min, max};
    if (vector->layout == LAYOUT_I64)
        memcpy(vector->values, numbers, count * sizeof *numbers);
    else
        for (size_t i = 0; i < count; i++)
            ((int32_t *)vector->values)[i] = (int32_t)numbers[i];
    return vector;
}

KERNEL static Vector *money_vector(Arena *arena, const int64_t *hundredths, uint32_t count) {
    Vector *vector = vector_new(arena, &type_double, LAYOUT_F64, count);
    for (size_t i = 0; i < count; i++)
        ((double *)vector->values)[i] = (int32_t)hundredths[i] / 100.0;
    return vector;
}

static Vector *load_column(void *source, uint32_t scan_column, Rows rows, Arena *arena, UNUSED Error *err) {
    const Generator *generator = source;
    const ScaledTable *table = generator->table;
    uint32_t position = generator->scan.columns[scan_column];
    const TpchColumn *column = table->definition->columns[position];
    const Type *type = table->table.columns.items[position].type;
    Batch batch = batch_select(&generator->batch, rows, arena);
    if (column->texts) {
        Vector *vector = vector_new(arena, type, LAYOUT_STR, rows.count);
        column->texts(&batch, column, vector->values);
        return vector;
    }
    const int64_t *numbers = column->numbers(&batch, column);
    if (column->kind == TYPE_DOUBLE)
        return money_vector(arena, numbers, rows.count);
    Vector *integers = integer_vector(arena, type, numbers, rows.count);
    if (column->kind != TYPE_VARCHAR)
        return integers;
    return vector_dictionary(arena, generator->entries[scan_column], table->dictionary_ids[position],
                             integers->values, rows.count);
}

static PageSource *read_table(const Table *table, const Scan *scan, Arena *arena, UNUSED Error *err) {
    const ScaledTable *scaled = (const ScaledTable *)table;
    Generator *generator = ARENA_NEW(arena, Generator);
    *generator = (Generator){.source = {.open = open_split, .next = next_batch, .load = load_column},
                             .table = scaled,
                             .scan = *scan,
                             .entries = ARENA_ARRAY(arena, const Vector *, scan->column_count),
                             .batch = {.arena = arena_child(arena),
                                       .pool = scaled->pool,
                                       .scale = scaled->scale,
                                       .lines = scaled->definition->lines}};
    for (uint32_t i = 0; i < scan->column_count; i++) {
        const TpchColumn *column = scaled->definition->columns[scan->columns[i]];
        if (column->words[0])
            generator->entries[i] =
                tpch_column_entries(arena, column, table->columns.items[scan->columns[i]].type);
    }
    text_pool_attach(scaled->pool, arena);
    return &generator->source;
}

typedef struct SavedTable {
    uint64_t number; // in tpch_tables
    double scale;
} SavedTable;

static Text save_table(const Table *table, Arena *arena) {
    const ScaledTable *scaled = (const ScaledTable *)table;
    SavedTable saved = {(uint64_t)(scaled->definition - tpch_tables), scaled->scale};
    Codec codec = codec_writer(arena);
    CODEC_FIELD(&codec, saved);
    return buffer_text(&codec.out);
}

static const TableOps table_ops = {row_count, column_statistics, list_splits, read_table, save_table, NULL};

static bool scale_is_valid(double scale) { return scale > 0 && scale <= LARGEST_SCALE; }

// Zero if there is no such schema.
static double scale_of(const char *schema) {
    if (strcmp(schema, "tiny") == 0)
        return 0.01;
    if (strncmp(schema, "sf", 2) != 0 || schema[2 + strspn(schema + 2, "0123456789.e+-")])
        return 0;
    char *end;
    double scale = strtod(schema + 2, &end);
    return !*end && scale_is_valid(scale) ? scale : 0;
}

static bool has_schema(UNUSED Connector *connector, const char *schema) { return scale_of(schema) > 0; }

static bool list_schemas(UNUSED Connector *connector, Arena *arena, NameList *out, UNUSED Error *err) {
    static const char *const names[] = {"tiny",   "sf1",     "sf100",   "sf300",   "sf1000",
                                        "sf3000", "sf10000", "sf30000", "sf100000"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        LIST_PUSH(arena, out, names[i]);
    return true;
}

static bool list_tables(Connector *connector, const char *schema, Arena *arena, NameList *out,
                        UNUSED Error *err) {
    for (size_t i = 0; i < COUNT_OF(tpch_tables) && has_schema(connector, schema); i++)
        LIST_PUSH(arena, out, tpch_tables[i].name);
    return true;
}

static const Type *type_of(Arena *arena, const TpchColumn *column) {
    static const Type *const types[] = {[TYPE_INTEGER] = &type_integer,
                                        [TYPE_BIGINT] = &type_bigint,
                                        [TYPE_DOUBLE] = &type_double,
                                        [TYPE_DATE] = &type_date};
    return column->kind == TYPE_VARCHAR ? type_sized(arena, TYPE_VARCHAR, column->length)
                                        : types[column->kind];
}

static Table *open_table(const TpchTable *definition, double scale, Arena *arena) {
    ScaledTable *scaled = ARENA_NEW(arena, ScaledTable);
    *scaled = (ScaledTable){.table.ops = &table_ops,
                            .definition = definition,
                            .scale = scale,
                            .unit_count = tpch_unit_count(definition, scale),
                            .pool = text_pool_create(arena)};
    ColumnDefs *columns = &scaled->table.columns;
    for (const TpchColumn *const *column = definition->columns; *column; column++) {
        bool is_row_number = !column[1];
        LIST_PUSH(arena, columns,
                  (ColumnDef){.name = (*column)->name,
                              .type = type_of(arena, *column),
                              .not_null = !is_row_number,
                              .hidden = is_row_number});
    }
    scaled->dictionary_ids = ARENA_RAW(arena, uint64_t, columns->count);
    for (uint32_t i = 0; i < columns->count; i++)
        scaled->dictionary_ids[i] = dictionary_id_new();
    return &scaled->table;
}

static bool find_table(Connector *connector, const char *schema, const char *name, Arena *arena, Table **out,
                       UNUSED Error *err) {
    *out = NULL;
    for (size_t i = 0; i < COUNT_OF(tpch_tables); i++)
        if (strcmp(tpch_tables[i].name, name) == 0 && has_schema(connector, schema))
            *out = open_table(&tpch_tables[i], scale_of(schema), arena);
    return true;
}

static Table *restore_table(UNUSED Connector *connector, Text bytes, Arena *arena, Error *err) {
    SavedTable saved;
    Codec codec = codec_reader(arena, bytes);
    CODEC_FIELD(&codec, saved);
    if (codec.failed || saved.number >= COUNT_OF(tpch_tables) || !scale_is_valid(saved.scale))
        return fail_null(err, ERR_GENERIC_INTERNAL_ERROR, "The description of a tpch table is damaged");
    return open_table(&tpch_tables[saved.number], saved.scale, arena);
}

static void destroy(UNUSED Connector *connector) {}

Connector *tpch_create(UNUSED Error *err) {
    static const ConnectorOps ops = {.name = "tpch",
                                     .is_constant = true,
                                     .list_schemas = list_schemas,
                                     .list_tables = list_tables,
                                     .find_table = find_table,
                                     .has_unlisted_schema = has_schema,
                                     .restore_table = restore_table,
                                     .destroy = destroy};
    static Connector connector = {&ops}; // it has no state
    return &connector;
}
