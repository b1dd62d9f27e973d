// connector/database/statistics.c: a stored table's estimates, fetched when they are first asked for.
#include "connector/database/selection.h"

#include "type/datetime.h"
#include "type/number_text.h"

enum { COLUMN, DATA_BYTES, DISTINCT_COUNT, NULL_FRACTION, ROW_COUNT, LOW, HIGH, FIELD_COUNT };

static double number_of(const char *text) {
    double number;
    return text && parse_float(text_of(text), LAYOUT_F64, &number) && number >= 0 ? number : -1;
}

static bool read_bound(const Type *type, const char *text, Value *out) {
    int64_t integer;
    TRY(text);
    if (type_is_integer(type) && parse_integer(text_of(text), 10, &integer)) {
        out->integer = integer;
        return true;
    }
    return type_is_float(type)          ? parse_float(text_of(text), type->layout, &out->number)
           : type->kind == TYPE_DECIMAL ? parse_decimal(text_of(text), type, &out->integer)
                                        : (type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP) &&
                                              datetime_parse(type, text_of(text), ZONE_UTC, &out->integer);
}

static void read_column(Origin *origin, const char *const *row) {
    FOR_EACH (column, origin->stored.columns) {
        if (!column.def.type || strcmp(column.name, row[COLUMN]) != 0)
            continue;
        ColumnStatistics *known = &origin->statistics[column_at];
        known->distinct_count = number_of(row[DISTINCT_COUNT]);
        known->null_fraction = number_of(row[NULL_FRACTION]);
        double values = origin->row_count * (1 - MAX(known->null_fraction, 0));
        if (values > 0 && row[DATA_BYTES])
            known->average_bytes = number_of(row[DATA_BYTES]) / values;
        known->has_range = read_bound(column.def.type, row[LOW], &known->min) &&
                           read_bound(column.def.type, row[HIGH], &known->max);
    }
}

// Without statistics a query is only planned worse, so a failure here is left for its scan to meet.
static const Origin *fetched(Selection *selection) {
    Origin *origin = selection->origin;
    Database *database = selection->database;
    if (!origin || origin->statistics)
        return origin;
    Answer answer = {0};
    origin->row_count = -1;
    origin->statistics = ARENA_RAW(origin->arena, ColumnStatistics, origin->stored.columns.count);
    for (uint32_t i = 0; i < origin->stored.columns.count; i++)
        origin->statistics[i] =
            (ColumnStatistics){.distinct_count = -1, .null_fraction = -1, .average_bytes = -1};
    if (!database->settings.has_statistics ||
        !database_run(database, database->kind->statistics_sql(&origin->stored, origin->arena), origin->arena,
                      &answer, &(Error){0}) ||
        answer.column_count < FIELD_COUNT)
        return origin;
    for (uint32_t row = 0; row < answer_rows(&answer); row++)
        if (!answer_row(&answer, row)[COLUMN])
            origin->row_count = number_of(answer_row(&answer, row)[ROW_COUNT]);
    for (uint32_t row = 0; row < answer_rows(&answer); row++)
        if (answer_row(&answer, row)[COLUMN])
            read_column(origin, answer_row(&answer, row));
    return origin;
}

// The engine estimates what it has pushed down itself.
static bool is_stored(const Selection *selection) {
    return selection->origin && !selection->conditions.count &&
           selection->table.columns.count == selection->origin->stored.columns.count;
}

bool selection_row_count(Table *table, double *count, UNUSED Error *err) {
    *count = is_stored((Selection *)table) ? fetched((Selection *)table)->row_count : -1;
    return true;
}

bool selection_column_statistics(Table *table, uint32_t column, ColumnStatistics *out, UNUSED Error *err) {
    if (is_stored((Selection *)table))
        *out = fetched((Selection *)table)->statistics[column];
    return true;
}
