// connector/tpch/tables.c: TPC-H's columns, with the seeds and ranges of its generator.
#include "connector/tpch/tables.h"
#include "base/cpu.h"
#include "connector/tpch/random.h"

enum {
    SUPPLIERS = 10000, // at scale 1
    CUSTOMERS = 150000,
    PARTS = 200000,
    ORDERS = 1500000,
    CLERKS = 1000,
    FIRST_ORDER_DAY = 8035, // 1992-01-01
    LAST_ORDER_DAY = 10440, // 1998-08-02
    CURRENT_DAY = 9298,     // 1995-06-17
};

static int64_t scaled_count(int64_t count, double scale) { return MAX(1, (int64_t)((double)count * scale)); }

Bounds tpch_column_bounds(const TpchColumn *column, double scale) {
    return (Bounds){column->low, column->scaled ? scaled_count(column->high, scale) : column->high};
}

static int64_t *new_numbers(const Batch *batch) { return ARENA_RAW(batch->arena, int64_t, batch->row_count); }

// Random streams

// The seed of each row's first draw, from a stream that gives a row `draws` of them.
KERNEL static uint32_t *row_seeds(const Batch *batch, uint32_t seed, uint32_t draws) {
    uint32_t unit_draws = draws * batch->lines;
    uint32_t *units = ARENA_RAW(batch->arena, uint32_t, batch->unit_count);
    units[0] = random_skip(seed, (uint64_t)batch->first_unit * unit_draws + 1);
    uint32_t power = random_skip(1, unit_draws);
    for (size_t known = 1; known < batch->unit_count; known *= 2, power = random_multiply(power, power))
        for (size_t i = 0, count = MIN(known, batch->unit_count - known); i < count; i++)
            units[known + i] = random_multiply(units[i], power);

    uint32_t line_powers[LINES_OF_ORDER];
    for (uint32_t line = 0; line < batch->lines; line++)
        line_powers[line] = random_skip(1, line * draws);
    uint32_t *restrict seeds = ARENA_RAW(batch->arena, uint32_t, batch->row_count);
    for (size_t i = 0, count = batch->row_count; i < count; i++)
        seeds[i] = random_multiply(units[batch->unit[i]], line_powers[batch->line[i]]);
    return seeds;
}

KERNEL static int64_t *draw(const Batch *batch, uint32_t seed, int64_t low, int64_t high) {
    const uint32_t *seeds = row_seeds(batch, seed, 1);
    int64_t *out = new_numbers(batch);
    for (size_t i = 0, count = batch->row_count; i < count; i++)
        out[i] = low + random_below(seeds[i], (double)(high - low + 1));
    return out;
}

// The same value for all lines of a unit.
static int64_t *draw_for_unit(const Batch *batch, const TpchColumn *column) {
    Batch units = *batch;
    units.lines = LINES_ONE;
    units.line = ARENA_ARRAY(batch->arena, uint8_t, batch->row_count);
    return draw(&units, column->seed, column->low, column->high);
}

static uint64_t wide_random_skip(uint64_t seed, uint64_t draws) {
    for (uint64_t multiplier = 6364136223846793005, increment = 1; draws; draws /= 2) {
        if (draws % 2)
            seed = seed * multiplier + increment;
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    return seed;
}

// Keys of the largest scales come from a 64-bit stream. Trino steps through that with the 31-bit rule, so
// its keys there change with the number of splits; these follow the stream from its start.
static int64_t *draw_wide(const Batch *batch, uint64_t seed, int64_t low, int64_t high) {
    int64_t *out = new_numbers(batch);
    uint64_t drawn = 0;
    for (uint32_t i = 0; i < batch->row_count; i++) {
        uint64_t position =
            (uint64_t)(batch->first_unit + batch->unit[i]) * batch->lines + batch->line[i] + 1;
        seed = wide_random_skip(seed, position - drawn);
        drawn = position;
        out[i] = low + (int64_t)(((int64_t)seed < 0 ? -seed : seed) % (uint64_t)(high - low + 1));
    }
    return out;
}

// Numbers

static int64_t *numbers_of(const Batch *batch, const TpchColumn *column) {
    return column->numbers(batch, column);
}

static int64_t *uniform(const Batch *batch, const TpchColumn *column) {
    Bounds bounds = tpch_column_bounds(column, batch->scale);
    if (column->scaled && (batch->scale >= 30000 || bounds.max > INT32_MAX))
        return draw_wide(batch, column->seed, bounds.min, bounds.max);
    return draw(batch, column->seed, bounds.min, bounds.max);
}

static int64_t *serial(const Batch *batch, const TpchColumn *column) {
    int64_t *out = new_numbers(batch), first = batch->first_unit + column->low;
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = first + batch->unit[i];
    return out;
}

#define NUMBER(name_, kind_, numbers_, low_, high_, ...) \
    { .name = name_, .kind = kind_, .numbers = numbers_, .low = low_, .high = high_, __VA_ARGS__ }
#define UNIFORM(name, kind, seed_, low, high, ...) \
    NUMBER(name, kind, uniform, low, high, .seed = seed_, __VA_ARGS__)
#define SERIAL(name, count) NUMBER(name, TYPE_BIGINT, serial, 1, count, .scaled = true, .ascending = true)
#define INDEX(name, count) NUMBER(name, TYPE_BIGINT, serial, 0, count - 1, .ascending = true)
#define WORDS(name, length_, numbers, seed_, count, ...)                                \
    NUMBER(name, TYPE_VARCHAR, numbers, 0, count - 1, .length = length_, .seed = seed_, \
           .words = {__VA_ARGS__})
#define TEXT(name_, length_, texts_, seed_, low_, high_, ...)                                                \
    {                                                                                                        \
        .name = name_, .kind = TYPE_VARCHAR, .length = length_, .texts = texts_, .seed = seed_, .low = low_, \
        .high = high_, __VA_ARGS__                                                                           \
    }

// The columns from which others are derived.
static const TpchColumn part_key = SERIAL("partkey", PARTS),
                        manufacturer = WORDS("mfgr", 25, uniform, 1, 5, "Manufacturer#", "1|2|3|4|5"),
                        customer_nation = UNIFORM("nationkey", TYPE_BIGINT, 1489529863, 0, 24),
                        supplier_nation = UNIFORM("nationkey", TYPE_BIGINT, 110356601, 0, 24),
                        order_date = NUMBER("orderdate", TYPE_DATE, draw_for_unit, FIRST_ORDER_DAY,
                                            LAST_ORDER_DAY, .seed = 1066728069),
                        line_part = UNIFORM("partkey", TYPE_BIGINT, 1808217256, 1, PARTS, .scaled = true),
                        discount = UNIFORM("discount", TYPE_DOUBLE, 554590007, 0, 10),
                        tax = UNIFORM("tax", TYPE_DOUBLE, 721958466, 0, 8);

static int64_t *nation_region(const Batch *batch, const TpchColumn *column) {
    static const uint8_t regions[] = {0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2,
                                      4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1};
    int64_t *out = serial(batch, column);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = regions[out[i]];
    return out;
}

static int64_t *brand(const Batch *batch, const TpchColumn *column) {
    int64_t *out = draw(batch, column->seed, 0, 4), *makers = numbers_of(batch, &manufacturer);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] += 5 * makers[i];
    return out;
}

static int64_t price_of_part(uint64_t key) { return (int64_t)(90000 + key / 10 % 20001 + key % 1000 * 100); }

static int64_t *retail_price(const Batch *batch, UNUSED const TpchColumn *column) {
    int64_t *out = numbers_of(batch, &part_key);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = price_of_part((uint64_t)out[i]);
    return out;
}

// Which of its four suppliers is `choice`.
static int64_t supplier_of_part(int64_t part, int64_t choice, int64_t suppliers) {
    return (part + choice * (suppliers / 4 + (part - 1) / suppliers)) % suppliers + 1;
}

static int64_t *part_supplier(const Batch *batch, UNUSED const TpchColumn *column) {
    int64_t *out = numbers_of(batch, &part_key), suppliers = scaled_count(SUPPLIERS, batch->scale);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = supplier_of_part(out[i], batch->line[i], suppliers);
    return out;
}

static int64_t *line_supplier(const Batch *batch, const TpchColumn *column) {
    int64_t *out = numbers_of(batch, &line_part), *choices = draw(batch, column->seed, 0, 3);
    int64_t suppliers = scaled_count(SUPPLIERS, batch->scale);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = supplier_of_part(out[i], choices[i], suppliers);
    return out;
}

// Only the first 8 of every 32 keys are used.
static int64_t *order_key(const Batch *batch, const TpchColumn *column) {
    int64_t *out = serial(batch, column);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = (out[i] >> 3 << 5) + (out[i] & 7);
    return out;
}

// Every third customer has no orders.
static int64_t *order_customer(const Batch *batch, const TpchColumn *column) {
    int64_t *out = uniform(batch, column), last = scaled_count(CUSTOMERS, batch->scale);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] += (out[i] % 3 == 0) * (out[i] == last ? -1 : 1);
    return out;
}

static int64_t *line_number(const Batch *batch, UNUSED const TpchColumn *column) {
    int64_t *out = new_numbers(batch);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = batch->line[i] + 1;
    return out;
}

static int64_t *quantity(const Batch *batch, UNUSED const TpchColumn *column) {
    int64_t *out = draw(batch, 209208115, 1, 50);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] *= 100;
    return out;
}

static int64_t *extended_price(const Batch *batch, UNUSED const TpchColumn *column) {
    int64_t *out = quantity(batch, NULL), *parts = numbers_of(batch, &line_part);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = out[i] / 100 * price_of_part((uint64_t)parts[i]);
    return out;
}

static int64_t *add_days(const Batch *batch, int64_t *dates, uint32_t seed, int64_t least, int64_t most) {
    const int64_t *days = draw(batch, seed, least, most);
    for (uint32_t i = 0; i < batch->row_count; i++)
        dates[i] += days[i];
    return dates;
}

static int64_t *ship_date(const Batch *batch, UNUSED const TpchColumn *column) {
    return add_days(batch, numbers_of(batch, &order_date), 1769349045, 1, 121);
}
static int64_t *commit_date(const Batch *batch, UNUSED const TpchColumn *column) {
    return add_days(batch, numbers_of(batch, &order_date), 904914315, 30, 90);
}
static int64_t *receipt_date(const Batch *batch, UNUSED const TpchColumn *column) {
    return add_days(batch, ship_date(batch, NULL), 373135028, 1, 30);
}

static int64_t *line_status(const Batch *batch, UNUSED const TpchColumn *column) {
    int64_t *out = ship_date(batch, NULL);
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = out[i] > CURRENT_DAY;
    return out;
}

// Every line of the orders that `batch` has rows of. first_rows[unit] is where an order's lines begin.
static Batch whole_orders(const Batch *batch, uint32_t **first_rows) {
    Batch lines = *batch;
    lines.lines = LINES_OF_ORDER;
    batch_fill(&lines, batch->unit_count * LINES_OF_ORDER);
    *first_rows = ARENA_RAW(batch->arena, uint32_t, batch->unit_count + 1);
    (*first_rows)[0] = 0;
    for (uint32_t i = 0; i < lines.row_count; i++)
        (*first_rows)[lines.unit[i] + 1] = i + 1;
    return lines;
}

// Only lines that were received draw a flag, so a line's place in the stream depends on those before it.
static int64_t *return_flag(const Batch *batch, const TpchColumn *column) {
    uint32_t *first_rows;
    Batch lines = whole_orders(batch, &first_rows);
    const int64_t *received = receipt_date(&lines, NULL), *flags = draw(&lines, column->seed, 0, 1);
    uint32_t *drawn = ARENA_RAW(batch->arena, uint32_t, lines.row_count + 1);
    drawn[0] = 0;
    for (uint32_t i = 0; i < lines.row_count; i++)
        drawn[i + 1] = drawn[i] + (received[i] <= CURRENT_DAY);
    int64_t *out = new_numbers(batch);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        uint32_t first = first_rows[batch->unit[i]], row = first + batch->line[i];
        int64_t flag = flags[first + drawn[row] - drawn[first]];
        out[i] = flag + (received[row] > CURRENT_DAY) * (2 - flag);
    }
    return out;
}

// For each order of `batch`, the sum of its lines' numbers, which are overwritten.
static int64_t *sum_lines(const Batch *batch, const uint32_t *first_rows, int64_t *numbers) {
    for (uint32_t i = 1; i < first_rows[batch->unit_count]; i++)
        numbers[i] += numbers[i - 1];
    int64_t *out = new_numbers(batch);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        uint32_t first = first_rows[batch->unit[i]], end = first_rows[batch->unit[i] + 1];
        out[i] = numbers[end - 1] - (first ? numbers[first - 1] : 0);
    }
    return out;
}

static int64_t *order_status(const Batch *batch, UNUSED const TpchColumn *column) {
    uint32_t *first_rows;
    Batch lines = whole_orders(batch, &first_rows);
    int64_t *out = sum_lines(batch, first_rows, line_status(&lines, NULL));
    for (uint32_t i = 0; i < batch->row_count; i++)
        out[i] = (out[i] > 0) + (out[i] == first_rows[batch->unit[i] + 1] - first_rows[batch->unit[i]]);
    return out;
}

static int64_t *total_price(const Batch *batch, UNUSED const TpchColumn *column) {
    uint32_t *first_rows;
    Batch lines = whole_orders(batch, &first_rows);
    int64_t *prices = extended_price(&lines, NULL);
    const int64_t *discounts = numbers_of(&lines, &discount), *taxes = numbers_of(&lines, &tax);
    for (uint32_t i = 0; i < lines.row_count; i++)
        prices[i] = prices[i] * (100 - discounts[i]) / 100 * (100 + taxes[i]) / 100;
    return sum_lines(batch, first_rows, prices);
}

// Texts

static uint32_t split_words(const char *list, Text *words) {
    uint32_t count = 0;
    for (const char *end = list; *end; list = end + 1) {
        end = strchrnul(list, '|');
        words[count++] = (Text){list, (size_t)(end - list)};
    }
    return count;
}

Vector *tpch_column_entries(Arena *arena, const TpchColumn *column, const Type *type) {
    enum { LISTS = COUNT_OF(column->words) };
    Vector *entries = vector_new(arena, type, LAYOUT_STR, (uint32_t)column->high + 1);
    Text words[LISTS][32];
    uint32_t counts[LISTS];
    for (int list = 0; list < LISTS && column->words[list]; list++)
        counts[list] = split_words(column->words[list], words[list]);
    for (uint32_t entry = 0; entry < entries->count; entry++) {
        char *text = arena_alloc_raw(arena, (size_t)column->length), *end = text;
        uint32_t stride = entries->count;
        for (int list = 0; list < LISTS && column->words[list]; list++) {
            stride /= counts[list];
            Text word = words[list][entry / stride % counts[list]];
            end = mempcpy(end, word.data, word.size);
        }
        ((Str *)entries->values)[entry] = str_borrow((Text){text, (size_t)(end - text)});
    }
    return entries;
}

// Room for each row's longest text.
static char *new_text(const Batch *batch, const TpchColumn *column) {
    return arena_alloc_raw(batch->arena, batch->row_count * ((size_t)column->length + 1));
}

static char *write_digits(char *out, uint64_t number, int count) {
    for (int i = count; i--; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + count;
}

// A label and at least nine digits.
static void write_names(const Batch *batch, const TpchColumn *column, const int64_t *numbers, Str *out) {
    char *end = new_text(batch, column);
    Text label = text_of(column->label);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        int digits = 9;
        for (int64_t rest = numbers[i] / 1000000000; rest; rest /= 10)
            digits++;
        char *text = end;
        end = write_digits(mempcpy(text, label.data, label.size), (uint64_t)numbers[i], digits);
        out[i] = str_borrow_padded(text, (uint32_t)(end - text));
    }
}

static void key_name(const Batch *batch, const TpchColumn *column, Str *out) {
    write_names(batch, column, numbers_of(batch, &part_key), out);
}

static void clerk(const Batch *batch, const TpchColumn *column, Str *out) {
    write_names(batch, column, draw(batch, column->seed, 1, scaled_count(CLERKS, MAX(1, batch->scale))), out);
}

static void address(const Batch *batch, const TpchColumn *column, Str *out) {
    static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,";
    const uint32_t *seeds = row_seeds(batch, column->seed, 9);
    char *text = new_text(batch, column);
    for (uint32_t i = 0; i < batch->row_count; text += out[i++].size) {
        uint32_t seed = seeds[i], bits = 0;
        uint32_t size =
            (uint32_t)(column->low + random_below(seed, (double)(column->high - column->low + 1)));
        for (uint32_t at = 0; at < size; at++, bits >>= 6) {
            if (at % 5 == 0) // the range is 2^31, which the generator's 32 bits make negative
                bits = (uint32_t)random_below(seed = random_next(seed), INT32_MIN);
            text[at] = alphabet[bits % 64];
        }
        out[i] = str_borrow_padded(text, size);
    }
}

static void write_phones(const Batch *batch, const TpchColumn *column, const TpchColumn *nation, Str *out) {
    const int64_t *nations = numbers_of(batch, nation);
    const uint32_t *seeds = row_seeds(batch, column->seed, 3);
    char *end = new_text(batch, column);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        char *text = end;
        end = write_digits(end, 10 + (uint64_t)nations[i], 2);
        for (uint32_t group = 0, seed = seeds[i]; group < 3; group++, seed = random_next(seed)) {
            uint16_t least = group < 2 ? 100 : 1000;
            *end++ = '-';
            end = write_digits(end, least + random_below_small(seed, 9 * least), group < 2 ? 3 : 4);
        }
        out[i] = str_borrow_padded(text, (uint32_t)(end - text));
    }
}

static void customer_phone(const Batch *batch, const TpchColumn *column, Str *out) {
    write_phones(batch, column, &customer_nation, out);
}
static void supplier_phone(const Batch *batch, const TpchColumn *column, Str *out) {
    write_phones(batch, column, &supplier_nation, out);
}

// The first five colours of a shuffle.
static void part_name(const Batch *batch, const TpchColumn *column, Str *out) {
    enum { COLORS = 92, NAME_WORDS = 5 };
    Text colors[COLORS];
    split_words(
        "almond|antique|aquamarine|azure|beige|bisque|black|blanched|blue|blush|brown|burlywood|burnished|"
        "chartreuse|chiffon|chocolate|coral|cornflower|cornsilk|cream|cyan|dark|deep|dim|dodger|drab|"
        "firebrick|floral|forest|frosted|gainsboro|ghost|goldenrod|green|grey|honeydew|hot|indian|ivory|"
        "khaki|lace|lavender|lawn|lemon|light|lime|linen|magenta|maroon|medium|metallic|midnight|mint|misty|"
        "moccasin|navajo|navy|olive|orange|orchid|pale|papaya|peach|peru|pink|plum|powder|puff|purple|red|"
        "rose|rosy|royal|saddle|salmon|sandy|seashell|sienna|sky|slate|smoke|snow|spring|steel|tan|thistle|"
        "tomato|turquoise|violet|wheat|white|yellow",
        colors);
    const uint32_t *seeds = row_seeds(batch, column->seed, COLORS);
    char *end = new_text(batch, column);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        uint8_t order[COLORS];
        for (uint32_t color = 0; color < COLORS; color++)
            order[color] = (uint8_t)color;
        char *text = end;
        for (uint32_t word = 0, seed = seeds[i]; word < NAME_WORDS; word++, seed = random_next(seed)) {
            uint8_t *picked = &order[word + random_below_small(seed, (uint16_t)(COLORS - word))];
            end = mempcpy(end, colors[*picked].data, colors[*picked].size);
            *end++ = ' ';
            *picked = order[word];
        }
        out[i] = str_borrow_padded(text, (uint32_t)(end - text - 1));
    }
}

static void comment(const Batch *batch, const TpchColumn *column, Str *out) {
    const uint32_t *seeds = row_seeds(batch, column->seed, 2);
    int64_t *offsets = new_numbers(batch), *sizes = new_numbers(batch), low = column->low,
            high = column->high;
    for (uint32_t i = 0; i < batch->row_count; i++) {
        offsets[i] = random_below(seeds[i], (double)(TEXT_POOL_BYTES - high + 1));
        sizes[i] = low + random_below_small(random_next(seeds[i]), (uint16_t)(high - low + 1));
    }
    char *text = new_text(batch, column);
    text_pool_read(batch->pool, offsets, sizes, batch->row_count, text);
    for (uint32_t i = 0; i < batch->row_count; text += sizes[i++])
        out[i] = str_borrow_padded(text, (uint32_t)sizes[i]);
}

// One comment in a thousand has two words written over it.
static void supplier_comment(const Batch *batch, const TpchColumn *column, Str *out) {
    enum { SUBJECT_BYTES = 9, VERDICT_BYTES = 10 };
    comment(batch, column, out);
    const int64_t *chances = draw(batch, 202794285, 1, 10000), *verdicts = draw(batch, 753643799, 0, 100);
    const uint32_t *gaps = row_seeds(batch, 263032577, 1), *starts = row_seeds(batch, 715851524, 1);
    for (uint32_t i = 0; i < batch->row_count; i++) {
        if (chances[i] > 10)
            continue;
        int32_t spare = (int32_t)out[i].size - SUBJECT_BYTES - VERDICT_BYTES;
        int32_t gap = random_below(gaps[i], spare + 1), start = random_below(starts[i], spare - gap + 1);
        char *text = arena_copy(batch->arena, out[i].pointer, out[i].size);
        memcpy(text + start, "Customer ", SUBJECT_BYTES);
        memcpy(text + start + SUBJECT_BYTES + gap, verdicts[i] < 50 ? "Complaints" : "Recommends",
               VERDICT_BYTES);
        out[i] = str_borrow_padded(text, out[i].size);
    }
}

// Batches

void batch_fill(Batch *batch, uint32_t most_rows) {
    // Each unit writes eight rows, and the next one overwrites those that it does not have.
    enum { STRIDE = 8 };
    const uint32_t *seeds = NULL;
    if (batch->lines == LINES_OF_ORDER) {
        Batch orders = *batch;
        orders.lines = LINES_ONE;
        batch_fill(&orders, orders.unit_count);
        seeds = row_seeds(&orders, 1434868289, 1);
    }
    uint16_t *units = batch->unit = ARENA_RAW(batch->arena, uint16_t, most_rows + STRIDE);
    uint8_t *lines = batch->line = ARENA_RAW(batch->arena, uint8_t, most_rows + STRIDE);
    uint32_t unit = 0, row = 0;
    for (uint32_t count; unit < batch->unit_count; unit++, row += count) {
        count = seeds ? 1 + random_below_small(seeds[unit], LINES_OF_ORDER) : batch->lines;
        if (row + count > most_rows)
            break;
        for (size_t line = 0; line < STRIDE; line++)
            (units + row)[line] = (uint16_t)unit;
        memcpy(lines + row, "\0\1\2\3\4\5\6\7", STRIDE);
    }
    batch->unit_count = unit;
    batch->row_count = row;
}

Batch batch_select(const Batch *batch, Rows rows, Arena *arena) {
    Batch some = *batch;
    some.arena = arena;
    some.row_count = rows.count;
    if (!rows.index)
        return some;
    uint16_t first = batch->unit[rows.index[0]];
    some.unit = ARENA_RAW(arena, uint16_t, rows.count);
    some.line = ARENA_RAW(arena, uint8_t, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        some.unit[i] = batch->unit[rows.index[i]] - first;
        some.line[i] = batch->line[rows.index[i]];
    }
    some.first_unit += first;
    some.unit_count = some.unit[rows.count - 1] + 1u;
    return some;
}

// Tables

// clang-format off
#define COLUMNS(...) (const TpchColumn *const[]){__VA_ARGS__, NULL}
#define NEW &(const TpchColumn)
#define ORDER_KEY NUMBER("orderkey", TYPE_BIGINT, order_key, 1, 4 * ORDERS, .scaled = true, .ascending = true, .distinct = ORDERS)
#define SUPPLIER_KEY(numbers, seed_) NUMBER("suppkey", TYPE_BIGINT, numbers, 1, SUPPLIERS, .scaled = true, .seed = seed_)

const TpchTable tpch_tables[] = {
    {"customer", CUSTOMERS, true, LINES_ONE, COLUMNS(
        NEW SERIAL("custkey", CUSTOMERS),
        NEW TEXT("name", 25, key_name, 0, 18, 18, .label = "Customer#"),
        NEW TEXT("address", 40, address, 881155353, 10, 40),
        &customer_nation,
        NEW TEXT("phone", 15, customer_phone, 1521138112, 15, 15),
        NEW UNIFORM("acctbal", TYPE_DOUBLE, 298370230, -99999, 999999),
        NEW WORDS("mktsegment", 10, uniform, 1140279430, 5, "AUTOMOBILE|BUILDING|FURNITURE|HOUSEHOLD|MACHINERY"),
        NEW TEXT("comment", 117, comment, 1335826707, 29, 116),
        NEW SERIAL("row_number", CUSTOMERS))},
    {"lineitem", ORDERS, true, LINES_OF_ORDER, COLUMNS(
        NEW ORDER_KEY,
        &line_part,
        NEW SUPPLIER_KEY(line_supplier, 2095021727),
        NEW NUMBER("linenumber", TYPE_INTEGER, line_number, 1, LINES_OF_ORDER),
        NEW NUMBER("quantity", TYPE_DOUBLE, quantity, 100, 5000, .distinct = 50),
        NEW NUMBER("extendedprice", TYPE_DOUBLE, extended_price, 90000, 10495000, .distinct = 1e6),
        &discount,
        &tax,
        NEW WORDS("returnflag", 1, return_flag, 717419739, 3, "R|A|N"),
        NEW WORDS("linestatus", 1, line_status, 0, 2, "F|O"),
        NEW NUMBER("shipdate", TYPE_DATE, ship_date, FIRST_ORDER_DAY + 1, LAST_ORDER_DAY + 121),
        NEW NUMBER("commitdate", TYPE_DATE, commit_date, FIRST_ORDER_DAY + 30, LAST_ORDER_DAY + 90),
        NEW NUMBER("receiptdate", TYPE_DATE, receipt_date, FIRST_ORDER_DAY + 2, LAST_ORDER_DAY + 151),
        NEW WORDS("shipinstruct", 25, uniform, 1371272478, 4, "DELIVER IN PERSON|COLLECT COD|TAKE BACK RETURN|NONE"),
        NEW WORDS("shipmode", 10, uniform, 675466456, 7, "REG AIR|AIR|RAIL|TRUCK|MAIL|FOB|SHIP"),
        NEW TEXT("comment", 44, comment, 1095462486, 10, 43),
        NEW SERIAL("row_number", ORDERS))},
    {"nation", 25, false, LINES_ONE, COLUMNS(
        NEW INDEX("nationkey", 25),
        NEW WORDS("name", 25, serial, 0, 25,
            "ALGERIA|ARGENTINA|BRAZIL|CANADA|EGYPT|ETHIOPIA|FRANCE|GERMANY|INDIA|INDONESIA|IRAN|IRAQ|JAPAN|"
            "JORDAN|KENYA|MOROCCO|MOZAMBIQUE|PERU|CHINA|ROMANIA|SAUDI ARABIA|VIETNAM|RUSSIA|UNITED KINGDOM|"
            "UNITED STATES"),
        NEW NUMBER("regionkey", TYPE_BIGINT, nation_region, 0, 4),
        NEW TEXT("comment", 152, comment, 606179079, 28, 115),
        NEW INDEX("row_number", 25))},
    {"orders", ORDERS, true, LINES_ONE, COLUMNS(
        NEW ORDER_KEY,
        NEW NUMBER("custkey", TYPE_BIGINT, order_customer, 1, CUSTOMERS, .seed = 851767375, .scaled = true,
            .distinct = CUSTOMERS / 3 * 2),
        NEW WORDS("orderstatus", 1, order_status, 0, 3, "F|P|O"),
        NEW NUMBER("totalprice", TYPE_DOUBLE, total_price, 81000, 79342200),
        &order_date,
        NEW WORDS("orderpriority", 15, uniform, 591449447, 5, "1-URGENT|2-HIGH|3-MEDIUM|4-NOT SPECIFIED|5-LOW"),
        NEW TEXT("clerk", 15, clerk, 1171034773, 15, 15, .label = "Clerk#", .distinct = CLERKS),
        NEW UNIFORM("shippriority", TYPE_INTEGER, 1, 0, 0),
        NEW TEXT("comment", 79, comment, 276090261, 19, 78),
        NEW SERIAL("row_number", ORDERS))},
    {"part", PARTS, true, LINES_ONE, COLUMNS(
        &part_key,
        NEW TEXT("name", 55, part_name, 709314158, 19, 47),
        &manufacturer,
        NEW WORDS("brand", 10, brand, 46831694, 25, "Brand#", "1|2|3|4|5", "1|2|3|4|5"),
        NEW WORDS("type", 25, uniform, 1841581359, 150, "STANDARD |SMALL |MEDIUM |LARGE |ECONOMY |PROMO ",
            "ANODIZED |BURNISHED |PLATED |POLISHED |BRUSHED ", "TIN|NICKEL|BRASS|STEEL|COPPER"),
        NEW UNIFORM("size", TYPE_INTEGER, 1193163244, 1, 50),
        NEW WORDS("container", 10, uniform, 727633698, 40, "SM |LG |MED |JUMBO |WRAP ",
            "CASE|BOX|BAG|JAR|PACK|PKG|CAN|DRUM"),
        NEW NUMBER("retailprice", TYPE_DOUBLE, retail_price, 90000, 209900, .distinct = 21000),
        NEW TEXT("comment", 23, comment, 804159733, 5, 22),
        NEW SERIAL("row_number", PARTS))},
    {"partsupp", PARTS, true, LINES_OF_PART, COLUMNS(
        &part_key,
        NEW SUPPLIER_KEY(part_supplier, 0),
        NEW UNIFORM("availqty", TYPE_INTEGER, 1671059989, 1, 9999),
        NEW UNIFORM("supplycost", TYPE_DOUBLE, 1051288424, 100, 100000),
        NEW TEXT("comment", 199, comment, 1961692154, 49, 198),
        NEW SERIAL("row_number", PARTS))},
    {"region", 5, false, LINES_ONE, COLUMNS(
        NEW INDEX("regionkey", 5),
        NEW WORDS("name", 25, serial, 0, 5, "AFRICA|AMERICA|ASIA|EUROPE|MIDDLE EAST"),
        NEW TEXT("comment", 152, comment, 1500869201, 28, 115),
        NEW INDEX("row_number", 5))},
    {"supplier", SUPPLIERS, true, LINES_ONE, COLUMNS(
        NEW SERIAL("suppkey", SUPPLIERS),
        NEW TEXT("name", 25, key_name, 0, 18, 18, .label = "Supplier#"),
        NEW TEXT("address", 40, address, 706178559, 10, 40),
        &supplier_nation,
        NEW TEXT("phone", 15, supplier_phone, 884434366, 15, 15),
        NEW UNIFORM("acctbal", TYPE_DOUBLE, 962338209, -99999, 999999),
        NEW TEXT("comment", 101, supplier_comment, 1341315363, 25, 100),
        NEW SERIAL("row_number", SUPPLIERS))},
};
// clang-format on
