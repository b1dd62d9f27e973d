// exec/pattern/terms.c: trails, navigation, and formulas.
#include "exec/pattern/terms.h"

TermReader term_reader_new(Arena *arena, const RowPattern *pattern, const Environment *environment,
                           const uint32_t *channels, Error *err) {
    Value *names = ARENA_ARRAY(arena, Value, pattern->conditions.count);
    for (uint32_t i = 0; i < pattern->conditions.count; i++)
        names[i].text = text_of(pattern->variables.items[i]);
    return (TermReader){pattern,
                        .arena = arena,
                        .environment = environment,
                        .err = err,
                        .channels = channels,
                        .names = vector_from_values(arena, &type_varchar, names, pattern->conditions.count),
                        .trail = {.labels = arena_block(arena),
                                  .members = ARENA_ARRAY(arena, Members, pattern->variables.count)}};
}

Formula formula_new(TermReader *reader, ExprList exprs) {
    Arena *arena = reader->arena;
    TermList terms = pattern_terms_of(arena, reader->pattern, exprs);
    ExprList columns = {0};
    FOR_EACH (term, terms) {
        LIST_PUSH(arena, &columns, reader->pattern->term_columns.items[term]);
        uint32_t variable = reader->pattern->terms.items[term].variable;
        if (variable != EVERY_ROW && !reader->trail.members[variable].entries) {
            reader->trail.members[variable] = (Members){arena_block(arena), arena_block(arena)};
            LIST_PUSH(arena, &reader->trail.variables, variable);
        }
    }
    return (Formula){evaluator_create(arena, reader->environment, columns, exprs), terms};
}

static ALWAYS_INLINE bool make_room(TermReader *reader, Block *block, size_t size_bytes) {
    return size_bytes <= block->size_bytes ||
           block_grow(block, arena_budget(reader->arena), size_bytes, reader->err);
}

bool trail_append(TermReader *reader, const Label *labels, uint32_t count) {
    Trail *trail = &reader->trail;
    size_t first = trail->count, end = first + count;
    if (count == 0)
        return true;
    TRY(make_room(reader, trail->labels, end * sizeof(Label)));
    memcpy((Label *)trail->labels->data + first, labels, count * sizeof(Label));
    FOR_EACH (variable, trail->variables) {
        Members members = trail->members[variable];
        uint32_t found = trail_members_before(trail, variable, trail->count);
        TRY(make_room(reader, members.before, (end + 1) * sizeof(uint32_t)) &&
            make_room(reader, members.entries, ((size_t)found + count) * sizeof(uint32_t)));
        uint32_t *entries = members.entries->data, *before = members.before->data;
        for (uint32_t i = 0; i < count; i++) {
            entries[found] = trail->count + i;
            found += variable_covers(reader->pattern, variable, labels[i]);
            before[first + i + 1] = found;
        }
    }
    trail->count += count;
    return true;
}

// The row that the term leads to, counted from the match's start. False if the match has no such row.
static ALWAYS_INLINE bool navigate(const Trail *trail, PatternTerm term, Place place, int64_t *offset) {
    Span members = term_members(trail, term, place);
    TRY(term.skipped < members.end - members.start);
    uint32_t member = term.from_first ? members.start + term.skipped : members.end - 1 - term.skipped;
    *offset = (int64_t)(trail_member(trail, term.variable, member) - place.match->first_entry) + term.shift;
    return true;
}

static ALWAYS_INLINE uint32_t row_of_value(const Trail *trail, PatternTerm term, Place place) {
    int64_t offset;
    if (!navigate(trail, term, place, &offset))
        return NO_ROW;
    int64_t row = place.match->start + offset;
    return row >= place.match->rows.start && row < place.match->rows.end ? (uint32_t)row : NO_ROW;
}

static ALWAYS_INLINE void find_rows(const Trail *trail, PatternTerm term, const Place *places, uint32_t count,
                                    uint32_t *restrict rows) {
    for (uint32_t i = 0; i < count; i++)
        rows[i] = row_of_value(trail, term, places[i]);
}

static const Vector *read_values(const TermReader *reader, PatternTerm term, const Place *places,
                                 uint32_t count, Arena *arena) {
    const Vector *source = &reader->batch->columns[reader->channels[term.operand]];
    uint32_t only = count == 1 ? row_of_value(&reader->trail, term, places[0]) : NO_ROW;
    if (only != NO_ROW)
        return vector_slice(arena, source, only, 1);
    uint32_t *rows = ARENA_RAW(arena, uint32_t, count);
    if (term_follows_current_row(term)) // as a constant, most of the navigation folds away
        find_rows(&reader->trail, (PatternTerm){.variable = EVERY_ROW, .shift = term.shift}, places, count,
                  rows);
    else
        find_rows(&reader->trail, term, places, count, rows);
    return gather_or_null(arena, source, rows, count);
}

static const Vector *read_classifiers(const TermReader *reader, PatternTerm term, const Place *places,
                                      uint32_t count, Arena *arena) {
    uint32_t *variables = ARENA_RAW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const Match *match = places[i].match;
        int64_t offset;
        variables[i] =
            navigate(&reader->trail, term, places[i], &offset) && offset >= 0 && offset < match->length
                ? label_variable(trail_label(&reader->trail, match->first_entry + (uint32_t)offset))
                : NO_ROW;
    }
    return gather_or_null(arena, reader->names, variables, count);
}

static const Vector *read_numbers(const TermReader *reader, PatternTerm term, const Place *places,
                                  uint32_t count, Arena *arena) {
    Vector *numbers = vector_new(arena, &type_bigint, LAYOUT_I64, count);
    for (uint32_t i = 0; i < count; i++) {
        Span members = term_members(&reader->trail, term, places[i]);
        ((int64_t *)numbers->values)[i] =
            term.kind == TERM_COUNT ? members.end - members.start : places[i].match->number;
    }
    return numbers;
}

static const Vector *read_term(TermReader *reader, uint32_t number, const Place *places, uint32_t count,
                               Arena *arena) {
    PatternTerm term = reader->pattern->terms.items[number];
    switch ((TermKind)term.kind) {
    case TERM_VALUE: return read_values(reader, term, places, count, arena);
    case TERM_CLASSIFIER: return read_classifiers(reader, term, places, count, arena);
    case TERM_MATCH_NUMBER:
    case TERM_COUNT: return read_numbers(reader, term, places, count, arena);
    case TERM_AGGREGATE: return reader->read_aggregate(reader, number, places, count, arena);
    }
    UNREACHABLE();
}

Page *formula_evaluate(const Formula *formula, TermReader *reader, const Place *places, uint32_t count,
                       Arena *arena) {
    Page *page = page_new(arena, formula->terms.count, count);
    FOR_EACH (term, formula->terms)
        TRY(page->columns[term_at] = (Vector *)read_term(reader, term, places, count, arena));
    TRY(page = evaluator_run(formula->evaluator, page, arena, reader->err));
    for (uint32_t i = 0; i < page->column_count; i++)
        page->columns[i] = (Vector *)vector_decode(arena, page->columns[i]);
    return page;
}
