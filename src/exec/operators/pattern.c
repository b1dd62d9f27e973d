// exec/operators/pattern.c: row pattern recognition. It finds a chunk of matches in a batch of sorted
// partitions, gives their rows, and goes on to the next chunk.
#include "exec/pattern/conditions.h"
#include "exec/pattern/measures.h"

enum { CALL_FUEL = 1 << 14, SEARCH_FUEL = 8, CHUNK_ENTRIES = 16 * PAGE_ROWS };

typedef struct PatternSlot {
    Slot slot;
    SortedPartitions *sorted;
    uint32_t *channels; // in a batch: of the input's columns, and then of the sources
} PatternSlot;

// Adjacent rows to give.
typedef struct Stretch {
    const Match *match; // NULL if they are unmatched
    Span rows;
} Stretch;

typedef enum Phase { LOADING, JUDGING, MATCHING, MEASURING, GIVING } Phase;

typedef struct PatternOperator {
    Operator op;
    const RowPattern *pattern;
    const uint32_t *source_channels;
    Conditions *conditions;
    Matcher *matcher;
    Measures *measures;
    SortedBatch batch;
    Phase phase;
    // Where the matching is:
    Span partition;
    uint32_t next_partition, row, match_number;
    uint32_t covered_end; // the rows before it are in a match, or have been given as unmatched
    bool is_searching;
    Search search;
    // The chunk:
    Stretch *stretches;
    uint32_t stretch_count, given_count;
} PatternOperator;

static bool open_pattern(Operator *op) {
    PatternOperator *self = (PatternOperator *)op;
    const Plan *plan = op->slot->plan;
    const RowPattern *pattern = self->pattern = plan->window.pattern;
    const uint32_t *channels = self->source_channels =
        ((const PatternSlot *)op->slot)->channels + plan_input(plan)->outputs.count;
    self->conditions =
        conditions_create(term_reader_new(op->arena, pattern, operator_environment(op), channels, op->err));
    self->measures = measures_create(
        term_reader_new(op->arena, pattern, operator_environment(op), channels, op->err), op->scratch);
    self->matcher = matcher_create(op->arena, pattern->program, conditions_judge(self->conditions),
                                   pattern->options.seeks, op->err);
    sorted_batch_open(&self->batch, ((const PatternSlot *)op->slot)->sorted, op);
    self->stretches = ARENA_RAW(op->arena, Stretch, PAGE_ROWS);
    return true;
}

static void begin_chunk(PatternOperator *self) {
    measures_reset(self->measures, self->batch.rows);
    self->stretch_count = self->given_count = 0;
    self->phase = MATCHING;
}

static Step load(PatternOperator *self) {
    Step step = sorted_batch_next(&self->batch);
    if (step != STEP_MORE || !self->batch.rows)
        return step;
    TRY(conditions_begin_batch(self->conditions, &self->batch));
    matcher_forget(self->matcher);
    self->partition = (Span){0, 0};
    self->next_partition = self->row = self->covered_end = 0;
    self->phase = JUDGING;
    return STEP_MORE;
}

static bool is_in_window(const PatternOperator *self) {
    return self->pattern->options.output == ONE_ROW_PER_ROW;
}

static bool begin_search(PatternOperator *self) {
    const PatternOptions *options = &self->pattern->options;
    uint32_t row = self->row;
    if (row == self->partition.end) {
        self->partition = batch_partition(&self->batch, self->next_partition++);
        self->match_number = 1;
    }
    Search search = {self->partition, self->partition, {row, self->partition.end}};
    if (options->has_frame_end) {
        const Vector *following = &self->batch.rows->columns[self->source_channels[0]];
        search.rows.end =
            row + 1 +
            (uint32_t)MIN(load_i64(following->layout, following->values, row), search.rows.end - row - 1);
    }
    if (is_in_window(self)) {
        search.rows.start = row;
        search.starts.end = options->seeks ? search.rows.end : row + 1;
    }
    conditions_set_match_number(self->conditions, self->match_number);
    self->is_searching = true;
    return matcher_begin(self->matcher, self->search = search);
}

// The rows before `end` are in no later match.
static void pass_unmatched(PatternOperator *self, uint32_t end) {
    Span rows = {self->covered_end, end};
    if (rows.start >= end)
        return;
    self->covered_end = end;
    if (!is_in_window(self) && self->pattern->options.output != ALL_ROWS_WITH_UNMATCHED)
        return;
    Stretch *last = self->stretch_count ? &self->stretches[self->stretch_count - 1] : NULL;
    if (last && !last->match && last->rows.end == rows.start)
        last->rows.end = end;
    else
        self->stretches[self->stretch_count++] = (Stretch){NULL, rows};
}

// Sets the row at which the next search begins.
static bool skip_after(PatternOperator *self, const Attempt *found, uint32_t own_row) {
    const PatternOptions *options = &self->pattern->options;
    if (found->length == 0 || options->skip <= SKIP_TO_NEXT) {
        self->row =
            found->length && options->skip == SKIP_PAST_LAST ? found->start + found->length : own_row + 1;
        return true;
    }
    for (uint32_t i = 0; i < found->length; i++) {
        uint32_t at = options->skip == SKIP_TO_FIRST ? i : found->length - 1 - i;
        if (variable_covers(self->pattern, options->skip_variable, found->labels[at])) {
            self->row = found->start + at;
            return at > 0 || fail_with(self->op.err, ERR_GENERIC_USER_ERROR,
                                       "AFTER MATCH SKIP failed: cannot skip to first row of match");
        }
    }
    return fail_with(self->op.err, ERR_GENERIC_USER_ERROR,
                     "AFTER MATCH SKIP failed: pattern variable is not present in match");
}

static bool gives_all_rows(const PatternOperator *self) {
    return self->pattern->options.output != ONE_ROW_PER_MATCH && !is_in_window(self);
}

// A match belongs to its first row or, in a window, to the row whose frame it is in.
static bool add_match(PatternOperator *self, const Attempt *found) {
    uint32_t own_row = is_in_window(self) ? self->row : found->start, number = self->match_number++;
    Span rows = {own_row, own_row + (gives_all_rows(self) ? MAX(found->length, 1) : 1)};
    pass_unmatched(self, own_row);
    self->covered_end = MAX(self->covered_end, rows.end);
    if (found->length || self->pattern->options.output != ALL_ROWS_OMIT_EMPTY) {
        const Match *match =
            measures_add(self->measures, (Match){found->rows, found->start, found->length, .number = number},
                         found->labels);
        TRY(match);
        self->stretches[self->stretch_count++] = (Stretch){match, rows};
    }
    return skip_after(self, found, own_row);
}

// A search adds up to three stretches: its match, and unmatched rows on either side.
static bool chunk_is_full(const PatternOperator *self) {
    return self->stretch_count + 3 > PAGE_ROWS || measures_trail(self->measures)->count >= CHUNK_ENTRIES;
}

static bool find_matches(PatternOperator *self) {
    for (int32_t fuel = CALL_FUEL; self->row < self->batch.rows->row_count && !chunk_is_full(self);
         fuel -= SEARCH_FUEL) {
        TRY(self->is_searching || begin_search(self));
        const Attempt *found;
        SearchResult result = matcher_run(self->matcher, &fuel, &found);
        if (result == SEARCH_FAILED || result == SEARCH_PAUSED)
            return result == SEARCH_PAUSED;
        self->is_searching = false;
        if (result == SEARCH_FOUND)
            TRY(add_match(self, found));
        else
            self->row = is_in_window(self) ? self->row + 1 : self->partition.end;
        pass_unmatched(self, self->row);
        if (fuel < 0)
            return true;
    }
    self->phase = MEASURING;
    return true;
}

// The rows of one page.
typedef struct Selection {
    uint32_t count, place_count;
    uint32_t *rows;
    uint32_t *place_of; // for each row; NO_ROW if it is unmatched
    Place *places;
} Selection;

static Selection select_rows(PatternOperator *self) {
    Arena *scratch = self->op.scratch;
    const Trail *trail = measures_trail(self->measures);
    Selection chosen = {.rows = ARENA_RAW(scratch, uint32_t, PAGE_ROWS),
                        .place_of = ARENA_RAW(scratch, uint32_t, PAGE_ROWS),
                        .places = ARENA_RAW(scratch, Place, PAGE_ROWS)};
    while (self->given_count < self->stretch_count && chosen.count < PAGE_ROWS) {
        Stretch *stretch = &self->stretches[self->given_count];
        const Match *match = stretch->match;
        bool is_running = match && match->length && gives_all_rows(self);
        uint32_t row = stretch->rows.start;
        for (; row < stretch->rows.end && chosen.count < PAGE_ROWS; row++) {
            if (is_running && (trail_label(trail, match->first_entry + row - match->start) & EXCLUDED_ROW))
                continue;
            chosen.rows[chosen.count] = row;
            chosen.place_of[chosen.count++] = match ? chosen.place_count : NO_ROW;
            if (match)
                chosen.places[chosen.place_count++] =
                    (Place){match, is_running ? row + 1 - match->start : match->length};
        }
        stretch->rows.start = row;
        self->given_count += row == stretch->rows.end;
    }
    return chosen;
}

// An empty frame ends before it begins.
static void write_frames(const Selection *chosen, Vector **out, Arena *arena) {
    int64_t *values[FRAME_COLUMN_COUNT];
    for (uint32_t i = 0; i < FRAME_COLUMN_COUNT; i++)
        values[i] = (out[i] = vector_new(arena, &type_bigint, LAYOUT_I64, chosen->count))->values;
    for (uint32_t i = 0; i < chosen->count; i++) {
        const Match *match = chosen->place_of[i] == NO_ROW ? NULL : chosen->places[chosen->place_of[i]].match;
        bool is_empty = !match || match->length == 0;
        values[FRAME_POSITION][i] = chosen->rows[i];
        values[FRAME_FIRST][i] = is_empty ? 1 : match->start - chosen->rows[i];
        values[FRAME_LAST][i] = is_empty ? 0 : values[FRAME_FIRST][i] + match->length - 1;
    }
}

static bool write_measures(PatternOperator *self, const Selection *chosen, Vector **out) {
    Arena *scratch = self->op.scratch;
    const Page *values = NULL;
    TRY(chosen->place_count == 0 ||
        (values = measures_evaluate(self->measures, chosen->places, chosen->place_count)));
    FOR_EACH (measure, self->pattern->measures) {
        if (!values)
            out[measure_at] =
                vector_constant(scratch, measure->type, (Value){.is_null = true}, chosen->count);
        else if (chosen->place_count == chosen->count)
            out[measure_at] = values->columns[measure_at];
        else
            out[measure_at] = gather_or_null(
                scratch, values->columns[measure_at],
                arena_copy(scratch, chosen->place_of, chosen->count * sizeof(uint32_t)), chosen->count);
    }
    return true;
}

static bool give_page(PatternOperator *self, const Page **out) {
    const PatternSlot *slot = (const PatternSlot *)self->op.slot;
    Arena *scratch = self->op.scratch;
    Selection chosen = select_rows(self);
    if (chosen.count == 0) {
        if (self->row == self->batch.rows->row_count)
            self->phase = LOADING;
        else
            begin_chunk(self);
        return true;
    }
    Page *page = page_new(scratch, slot->slot.plan->outputs.count, chosen.count);
    uint32_t passed = plan_input(slot->slot.plan)->outputs.count;
    for (uint32_t i = 0; i < passed; i++)
        page->columns[i] = vector_select(scratch, &self->batch.rows->columns[slot->channels[i]],
                                         (Rows){chosen.rows, chosen.count});
    if (is_in_window(self))
        write_frames(&chosen, page->columns + passed, scratch);
    TRY(write_measures(self, &chosen, page->columns + page->column_count - self->pattern->measures.count));
    *out = page;
    return true;
}

static Step produce(Operator *op, const Page **out) {
    PatternOperator *self = (PatternOperator *)op;
    bool is_ready;
    switch (self->phase) {
    case LOADING: return load(self);
    case JUDGING:
        if (!conditions_prepare(self->conditions))
            begin_chunk(self);
        break;
    case MATCHING: TRY(find_matches(self)); break;
    case MEASURING:
        TRY(measures_prepare(self->measures, &is_ready));
        self->phase = is_ready ? GIVING : MEASURING;
        break;
    case GIVING: TRY(give_page(self, out)); break;
    }
    return STEP_MORE;
}

void compile_pattern(Compiler *compiler, Pipeline *pipeline, const Plan *plan) {
    static const OperatorOps ops = {
        .operator_bytes = sizeof(PatternOperator), .open = open_pattern, .produce = produce};
    ExprList wanted =
        exprs_concat(compiler_arena(compiler), plan_input(plan)->outputs, pattern_sources(plan));
    uint32_t *channels;
    SortedPartitions *sorted = compile_sorted_partitions(compiler, pipeline, plan, wanted, false, &channels);
    PatternSlot *slot = compiler_add_slot(compiler, pipeline, plan, &ops, sizeof *slot);
    slot->sorted = sorted;
    slot->channels = channels;
}
