// format/orc/statistics.c: ranges from statistics, less those that some writers got wrong, and estimates.
#include "format/orc/statistics.h"
#include "format/orc/calendar.h"
#include "format/widen.h"
#include "type/number_text.h"

#include <math.h>

// The fields of ColumnStatistics.
enum {
    OF_COUNT = 1,
    OF_INTEGERS,
    OF_FLOATS,
    OF_STRINGS,
    OF_BOOLEANS,
    OF_DECIMALS,
    OF_DATES,
    OF_BYTES,
    OF_TIMESTAMPS,
    OF_HAS_NULL
};
// The fields of those for each type. Strings that were cut have bounds instead.
enum { LEAST = 1, GREATEST, SUM, LOWER_BOUND, UPPER_BOUND, LEAST_UTC = 3, GREATEST_UTC };
// Writer versions that are known for a fix: of merged maxima, and of timestamps. The second broke short
// decimals in Java's writer.
enum { FIXED_MAXIMA = 1, FIXED_TIMESTAMPS = 6 };

// A message's first fields. `bytes[id].data` is NULL for one that is absent.
typedef struct Fields {
    uint64_t numbers[OF_HAS_NULL + 1];
    Text bytes[OF_HAS_NULL + 1];
} Fields;

static Fields fields_of(Text message) {
    Fields fields = {0};
    Proto in = proto_of(message.data ? message : text_of(""));
    while (proto_next(&in)) {
        if (in.id <= OF_HAS_NULL) {
            fields.numbers[in.id] = in.number;
            fields.bytes[in.id] = in.bytes;
        }
    }
    return in.failed ? (Fields){0} : fields;
}

static bool integer_range(Fields fields, uint32_t least, ValueRange *out) {
    out->min.integer = (int64_t)unzigzag(fields.numbers[least]);
    out->max.integer = (int64_t)unzigzag(fields.numbers[least + 1]);
    return fields.bytes[least].data && fields.bytes[least + 1].data;
}

// A NaN shows only in the sum, except that Presto and Trino then write no bounds at all.
static bool float_range(const OrcFile *file, const Type *type, Fields fields, bool as_estimate,
                        ValueRange *out) {
    double numbers[SUM + 1];
    memcpy(numbers, fields.numbers, sizeof numbers);
    // A real's bounds are stored as doubles. Rounding keeps them bounds.
    out->min.number = type->kind == TYPE_REAL ? (float)numbers[LEAST] : numbers[LEAST];
    out->max.number = type->kind == TYPE_REAL ? (float)numbers[GREATEST] : numbers[GREATEST];
    bool lacks_nan = fields.bytes[SUM].data ? !isnan(numbers[SUM])
                                            : file->writer == ORC_BY_PRESTO || file->writer == ORC_BY_TRINO;
    return fields.bytes[LEAST].data && fields.bytes[GREATEST].data && numbers[LEAST] <= numbers[GREATEST] &&
           (lacks_nan || as_estimate);
}

// Java's writer replaces bytes that are not UTF-8 in a bound, and C++'s stops comparing at a zero.
static bool string_bound(Text exact, Text cut, Value *out) {
    out->text = exact.data ? exact : cut;
    return out->text.data && !memchr(out->text.data, 0, out->text.size) &&
           !memmem(out->text.data, out->text.size, "\xEF\xBF\xBD", 3);
}

static bool decimal_range(const OrcFile *file, const Type *type, Fields fields, ValueRange *out) {
    TRY(file->writer != ORC_BY_JAVA || file->writer_version != FIXED_TIMESTAMPS || type->precision > 18);
    return fields.bytes[LEAST].data && fields.bytes[GREATEST].data &&
           parse_decimal(fields.bytes[LEAST], type, &out->min.integer) &&
           parse_decimal(fields.bytes[GREATEST], type, &out->max.integer);
}

// Bounds are in milliseconds, and writers differ in how they round them and in whether they apply their zone.
// So they are moved apart by enough to cover each way.
static bool timestamp_range(const OrcFile *file, const Type *type, bool is_utc, Fields fields,
                            ValueRange *out) {
    TRY(file->writer_version >= FIXED_TIMESTAMPS && integer_range(fields, LEAST_UTC, out));
    TRY(!file->is_julian || out->min.integer > (FIRST_GREGORIAN_DAY + 1) * MILLIS_PER_DAY);
    int64_t margin_ms = is_utc ? 1001 : MILLIS_PER_DAY;
    TRY(MAX(-out->min.integer, out->max.integer) + margin_ms < (int128)TIMESTAMP_MAX_SECONDS * 1000 &&
        out->min.integer <= out->max.integer);
    return moment_to_value(type, moment_from_micros(((int64_t)out->min.integer - margin_ms) * 1000, ZONE_UTC),
                           &out->min.integer) &&
           moment_to_value(type, moment_from_micros(((int64_t)out->max.integer + margin_ms) * 1000, ZONE_UTC),
                           &out->max.integer);
}

static bool boolean_range(Fields fields, uint64_t count, ValueRange *out) {
    uint64_t true_count;
    TRY(fields.bytes[1].data && proto_take_number(&fields.bytes[1], &true_count));
    out->min.integer = true_count == count;
    out->max.integer = true_count > 0;
    return true;
}

static bool find_bounds(const OrcFile *file, const OrcNode *node, bool is_utc, const Fields *all,
                        bool as_estimate, ValueRange *out) {
    const Type *type = node->type;
    TRY(file->writer_version >= FIXED_MAXIMA || as_estimate);
    switch (type->kind) {
    case TYPE_BOOLEAN: return boolean_range(fields_of(all->bytes[OF_BOOLEANS]), all->numbers[OF_COUNT], out);
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
        return integer_range(fields_of(all->bytes[OF_INTEGERS]), LEAST, out) &&
               out->min.integer >= type_min_value(type) && out->max.integer <= type_max_value(type);
    case TYPE_REAL:
    case TYPE_DOUBLE: return float_range(file, type, fields_of(all->bytes[OF_FLOATS]), as_estimate, out);
    case TYPE_DECIMAL: return decimal_range(file, type, fields_of(all->bytes[OF_DECIMALS]), out);
    case TYPE_DATE:
        return integer_range(fields_of(all->bytes[OF_DATES]), LEAST, out) && out->max.integer <= INT32_MAX &&
               out->min.integer >= (file->is_julian ? FIRST_GREGORIAN_DAY : INT32_MIN);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ:
        return timestamp_range(file, type, is_utc, fields_of(all->bytes[OF_TIMESTAMPS]), out);
    case TYPE_VARCHAR: {
        Fields fields = fields_of(all->bytes[OF_STRINGS]);
        return string_bound(fields.bytes[LEAST], fields.bytes[LOWER_BOUND], &out->min) &&
               string_bound(fields.bytes[GREATEST], fields.bytes[UPPER_BOUND], &out->max);
    }
    default: return false;
    }
}

ValueRange orc_range(const OrcFile *file, const StripeLayout *stripe, uint32_t node, Text message,
                     uint64_t row_count, bool as_estimate) {
    ValueRange range = {.may_have_null = true, .may_have_value = true};
    Fields all = fields_of(message);
    uint64_t count = all.numbers[OF_COUNT];
    bool has_null = all.numbers[OF_HAS_NULL];
    if (!all.bytes[OF_COUNT].data || count > row_count || (!count && !has_null)) // they were not kept
        return range;
    range.may_have_null = has_null || count < row_count;
    range.may_have_value = count > 0;
    bool is_utc = as_estimate || (stripe && !stripe->unknown_zone && stripe->zone == ZONE_UTC);
    range.has_range = count && find_bounds(file, &file->nodes[node], is_utc, &all, as_estimate, &range) &&
                      value_compare(file->nodes[node].type, range.min, range.max) <= 0;
    return range;
}

Text orc_stripe_statistics(const OrcStripe *stripe, uint32_t node) {
    for (Proto in = proto_of(stripe->statistics); proto_next(&in);)
        if (in.id == 1 && !node--)
            return in.bytes;
    return text_of("");
}

bool orc_column_range(const DataFile *base, const Projection *column, bool as_estimate, Arena *arena,
                      ValueRange *out, UNUSED Error *err) {
    const OrcFile *file = (const OrcFile *)base;
    uint32_t number = file->column_nodes[column->source];
    const OrcNode *node = &file->nodes[number];
    *out = (ValueRange){.may_have_null = true, .may_have_value = true};
    if (node->type && !type_is_nested(node->type))
        *out = format_convert_range(
            arena, orc_range(file, NULL, number, node->statistics, file->row_count, as_estimate), node->type,
            column->type);
    return true;
}

// A first stripe whose strings repeat often has probably met most of them.
static bool count_distinct(const OrcFile *file, File *source, uint32_t node, double *out, Error *err) {
    enum { SATURATING_REPEATS = 5, MOST_BYTES = 16 << 20 };
    Budget budget = {.limit_bytes = MOST_BYTES}; // no query's is at hand; past it, the count stays unknown
    Arena *scratch = arena_create(&budget);
    OrcInput input = {.file = file, .source = source, .codecs = codecs_new(scratch)};
    const StripeLayout *stripe = orc_stripe_open(&input, file->stripes.items, scratch, err);
    if (stripe && stripe->columns[node].has_dictionary) {
        double count = stripe->columns[node].dictionary_count, rows = (double)stripe->row_count;
        *out = MIN(file->base.row_count,
                   count * SATURATING_REPEATS <= rows ? count : count / rows * file->base.row_count);
    }
    arena_destroy(scratch);
    return stripe || err->code == ERR_EXCEEDED_LOCAL_MEMORY_LIMIT || orc_blame(file, NULL, err);
}

bool orc_column_statistics(const DataFile *base, File *source, uint32_t column, ColumnStatistics *out,
                           Error *err) {
    const OrcFile *file = (const OrcFile *)base;
    const OrcNode *node = &file->nodes[file->column_nodes[column]];
    if (!node->type || type_is_nested(node->type) || !file->row_count)
        return true;
    Fields all = fields_of(node->statistics);
    if (all.bytes[OF_COUNT].data)
        out->null_fraction = MAX(0, 1 - (double)all.numbers[OF_COUNT] / base->row_count);
    if (node->type->layout != LAYOUT_STR) {
        out->average_bytes = (double)layout_size(node->type->layout);
        return true;
    }
    int64_t total_bytes =
        (int64_t)unzigzag(node->kind == ORC_BINARY ? fields_of(all.bytes[OF_BYTES]).numbers[1]
                                                   : fields_of(all.bytes[OF_STRINGS]).numbers[SUM]);
    if (total_bytes > 0)
        out->average_bytes = MAX(1, (double)total_bytes / base->row_count);
    return source->is_remote ||
           count_distinct(file, source, file->column_nodes[column], &out->distinct_count, err);
}
