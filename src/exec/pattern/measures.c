// exec/pattern/measures.c: chunks of matches, and their aggregates.
#include "exec/pattern/measures.h"

// One aggregate's arguments, for each row of its variable in the chunk.
typedef struct Series {
    Formula arguments;
    RowBuffer *rows;
    WindowCall call;
    uint32_t match; // that the next row is in, or one before it
} Series;

struct Measures {
    TermReader reader;
    Formula formula;
    Series **series; // by term
    Arena *scratch, *chunk_arena;
    uint32_t match_count;
    Match matches[PAGE_ROWS];
};

static const Vector *read_aggregate(TermReader *reader, uint32_t number, const Place *places, uint32_t count,
                                    Arena *arena) {
    Series *series = CONTAINER_OF(reader, Measures, reader)->series[number];
    Span *frames = ARENA_RAW(arena, Span, count);
    for (uint32_t i = 0; i < count; i++)
        frames[i] = term_members(&reader->trail, reader->pattern->terms.items[number], places[i]);
    series->call.row_count = series->rows->row_count;
    series->call.frames_advance = series->call.row_count > 0; // the sliding forms need a row to read
    return window_evaluate(&series->call, &(WindowPage){.count = count, .frames = frames});
}

static Series *series_create(Measures *self, PatternTerm term) {
    Arena *arena = self->reader.arena;
    const RowPattern *pattern = self->reader.pattern;
    const Expr *call = pattern->aggregates.items[term.operand];
    PatternOutput output = pattern->options.output;
    Series series = {
        formula_new(&self->reader, call->args), row_buffer_in(arena, exprs_types(arena, call->args)),
        .call = {call->aggregate.function, .starts_are_kept = true,
                 .ends_are_kept = term.is_final || output == ONE_ROW_PER_MATCH || output == ONE_ROW_PER_ROW,
                 .arena = self->chunk_arena, .scratch = self->scratch, .err = self->reader.err}};
    const Vector **args = ARENA_RAW(arena, const Vector *, call->args.count);
    for (uint32_t i = 0; i < call->args.count; i++)
        args[i] = &series.rows->columns[i];
    series.call.args = args;
    return arena_copy(arena, &series, sizeof series);
}

Measures *measures_create(TermReader reader, Arena *scratch) {
    Measures *self = ARENA_RAW(reader.arena, Measures, 1);
    self->reader = reader;
    self->reader.read_aggregate = read_aggregate;
    self->formula = formula_new(&self->reader, reader.pattern->measures);
    self->series = ARENA_ARRAY(reader.arena, Series *, reader.pattern->terms.count);
    self->scratch = scratch;
    self->chunk_arena = arena_child(reader.arena);
    FOR_EACH (term, self->formula.terms)
        if (reader.pattern->terms.items[term].kind == TERM_AGGREGATE)
            self->series[term] = series_create(self, reader.pattern->terms.items[term]);
    return self;
}

void measures_reset(Measures *self, const RowBuffer *batch) {
    self->reader.batch = batch;
    self->reader.trail.count = self->match_count = 0;
    arena_reset(self->chunk_arena);
    FOR_EACH (term, self->formula.terms) {
        Series *series = self->series[term];
        if (!series)
            continue;
        row_buffer_clear(series->rows);
        series->call.state = NULL;
        series->match = 0;
    }
}

const Match *measures_add(Measures *self, Match match, const Label *labels) {
    assert(self->match_count < PAGE_ROWS);
    match.first_entry = self->reader.trail.count;
    TRY(trail_append(&self->reader, labels, match.length));
    self->matches[self->match_count] = match;
    return &self->matches[self->match_count++];
}

const Trail *measures_trail(const Measures *self) { return &self->reader.trail; }

static bool extend_series(Measures *self, Series *series, uint32_t variable, uint32_t count) {
    Place *places = ARENA_RAW(self->scratch, Place, count);
    const Match *match = &self->matches[series->match];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t entry = trail_member(&self->reader.trail, variable, series->rows->row_count + i);
        while (entry >= match->first_entry + match->length)
            match++;
        places[i] = (Place){match, entry + 1 - match->first_entry};
    }
    series->match = (uint32_t)(match - self->matches);
    const Page *page = formula_evaluate(&series->arguments, &self->reader, places, count, self->scratch);
    return page && row_buffer_append_page(series->rows, page, self->scratch, self->reader.err);
}

bool measures_prepare(Measures *self, bool *is_ready) {
    const Trail *trail = &self->reader.trail;
    *is_ready = true;
    FOR_EACH (term, self->formula.terms) {
        Series *series = self->series[term];
        uint32_t variable = self->reader.pattern->terms.items[term].variable,
                 missing = series
                               ? trail_members_before(trail, variable, trail->count) - series->rows->row_count
                               : 0;
        TRY(missing == 0 || extend_series(self, series, variable, MIN(missing, PAGE_ROWS)));
        *is_ready &= missing <= PAGE_ROWS;
    }
    return true;
}

Page *measures_evaluate(Measures *self, const Place *places, uint32_t count) {
    return formula_evaluate(&self->formula, &self->reader, places, count, self->scratch);
}
