// exec/pattern/matcher.c: the backtracking, and its two memories of states.
// Only a step that several others lead to can be reached twice at one row, so only those *junctions* are
// remembered. A bit for each junction and row says that the state fails whatever the match so far. Where a
// condition ahead depends on the match, states are also kept by fingerprint.
#include "exec/pattern/matcher.h"

enum { ASK_FUEL = 128, LEAST_PRINTS = 256, MARKED_ROWS_STEP = 32 };

#define NO_JUNCTION UINT32_MAX
#define LEAVING (1u << 31)

// A step whose targets are absolute, and never jumps.
typedef struct Node {
    uint16_t op;
    Label label;
    uint32_t first, second;
    uint32_t junction;
    uint64_t dependent; // the variables from here on whose conditions depend on the match
} Node;

// What to try when the present way fails. With LEAVING, it notes instead that a junction has failed.
typedef struct Retreat {
    uint32_t node, row;
} Retreat;

// The bits of the rows from `first_row` on.
typedef struct Marks {
    Block *block;
    uint32_t first_row, row_count, row_bytes;
} Marks;

typedef struct PrintEntry {
    uint64_t low;
    uint32_t high, generation;
} PrintEntry;

// A hash set that is emptied by starting a new generation.
typedef struct Prints {
    Block *block, *spare; // the latter is empty but while it grows
    uint32_t generation;
    size_t capacity, count;
    size_t count_at_start, most_per_start;
} Prints;

struct Matcher {
    const Node *nodes;
    uint32_t entry;
    Judge *judge;
    bool seeks;
    Budget *budget;
    Error *err;
    Marks marks;
    Prints prints;
    Block *labels, *retreats;
    Search search;
    Span plain_rows;     // whose verdicts do not rest on rows that the search must not see
    uint32_t barren_end; // no match starts before it, unless within sight of the search's first row
    Attempt attempt;
    uint32_t node, row;
    size_t depth;
    size_t judged_depth; // the ways that began below it might not fail for another match
};

static uint32_t landing(const Node *nodes, uint32_t at) {
    return nodes[at].op == PATTERN_JUMP ? nodes[at].first : at;
}

static Node *link_nodes(Arena *arena, PatternProgram program) {
    Node *nodes = ARENA_ARRAY(arena, Node, program.count);
    for (uint32_t at = program.count; at-- > 0;) {
        PatternStep step = program.items[at];
        bool has_target = step.op == PATTERN_SPLIT || step.op == PATTERN_JUMP;
        uint32_t first = at + (uint32_t)(has_target ? step.first : step.op != PATTERN_DONE);
        nodes[at] = (Node){step.op, step.label, step.op == PATTERN_JUMP ? landing(nodes, first) : first,
                           .second = step.op == PATTERN_SPLIT ? at + (uint32_t)step.second : first};
    }
    for (uint32_t at = 0; at < program.count; at++) {
        nodes[at].first = landing(nodes, nodes[at].first);
        nodes[at].second = landing(nodes, nodes[at].second);
    }
    return nodes;
}

// Gives how many there are.
static uint32_t number_junctions(Node *nodes, uint32_t count) {
    nodes[landing(nodes, 0)].junction++;
    for (uint32_t at = 0; at < count; at++) {
        nodes[nodes[at].first].junction += nodes[at].op != PATTERN_JUMP;
        nodes[nodes[at].second].junction += nodes[at].op == PATTERN_SPLIT;
    }
    uint32_t junctions = 0;
    for (uint32_t at = 0; at < count; at++)
        nodes[at].junction =
            nodes[at].junction > 1 && nodes[at].op != PATTERN_DONE ? junctions++ : NO_JUNCTION;
    return junctions;
}

static void find_dependence(Node *nodes, uint32_t count, const Verdicts *verdicts) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = count; at-- > 0;) {
            Node *node = &nodes[at];
            uint64_t dependent = nodes[node->first].dependent | nodes[node->second].dependent;
            if (node->op == PATTERN_ROW && verdicts[label_variable(node->label)].depends_on_match)
                dependent |= variable_bit(label_variable(node->label));
            changed |= (dependent & ~node->dependent) != 0;
            node->dependent |= dependent;
        }
    }
}

Matcher *matcher_create(Arena *arena, PatternProgram program, Judge *judge, bool seeks, Error *err) {
    Node *nodes = link_nodes(arena, program);
    find_dependence(nodes, program.count, judge->verdicts);
    Matcher matcher = {
        nodes,
        landing(nodes, 0),
        judge,
        seeks,
        arena_budget(arena),
        err,
        {arena_block(arena), .row_bytes = (number_junctions(nodes, program.count) + 7) / 8},
        {arena_block(arena), .spare = arena_block(arena), .generation = 1},
        .labels = arena_block(arena),
        .retreats = arena_block(arena),
    };
    return arena_copy(arena, &matcher, sizeof matcher);
}

static void prints_clear(Prints *prints) {
    if (prints->count == 0)
        return;
    *prints = (Prints){prints->block, prints->spare, .generation = prints->generation + 1,
                       .capacity = LEAST_PRINTS};
    if (prints->generation == 0) { // the entries could be mistaken for new ones
        block_free(prints->block);
        *prints = (Prints){prints->block, prints->spare, .generation = 1};
    }
}

// False if it is there already.
static bool prints_put(Prints *prints, PrintEntry wanted) {
    PrintEntry *entries = prints->block->data;
    for (size_t at = wanted.low;; at++) {
        PrintEntry *entry = &entries[at & (prints->capacity - 1)];
        if (entry->generation != prints->generation) {
            *entry = wanted;
            return true;
        }
        if (entry->low == wanted.low && entry->high == wanted.high)
            return false;
    }
}

static bool prints_make_room(Prints *prints, Budget *budget, Error *err) {
    if (2 * prints->count < prints->capacity)
        return true;
    size_t old_capacity = prints->capacity, capacity = MAX(2 * old_capacity, LEAST_PRINTS);
    Block *old = prints->block;
    TRY(block_reserve_zeroed(prints->spare, budget, capacity * sizeof(PrintEntry), err));
    prints->block = prints->spare;
    prints->spare = old;
    prints->capacity = capacity;
    const PrintEntry *entries = old->data;
    for (size_t i = 0; i < old_capacity; i++)
        if (entries[i].generation == prints->generation)
            prints_put(prints, entries[i]);
    block_free(old);
    return true;
}

// Later starts often come to the same states. If they do not, the set is kept to a few starts' worth.
static void prints_end_attempt(Prints *prints) {
    prints->most_per_start = MAX(prints->most_per_start, prints->count - prints->count_at_start);
    prints->count_at_start = prints->count;
    if (prints->count > 2 * prints->most_per_start + LEAST_PRINTS / 4)
        prints_clear(prints);
}

static ALWAYS_INLINE uint8_t *marks_of(const Marks *marks, uint32_t row) {
    return (uint8_t *)marks->block->data + (size_t)(row - marks->first_row) * marks->row_bytes;
}

static bool marks_reach(Matcher *self, uint32_t row) {
    Marks *marks = &self->marks;
    uint32_t more = row - marks->first_row - marks->row_count + MARKED_ROWS_STEP;
    TRY(block_grow(marks->block, self->budget, ((size_t)marks->row_count + more) * marks->row_bytes,
                   self->err));
    memset(marks_of(marks, marks->first_row + marks->row_count), 0, (size_t)more * marks->row_bytes);
    marks->row_count += more;
    return true;
}

static void marks_clear(Marks *marks, uint32_t first, uint64_t end) {
    first = MAX(first, marks->first_row);
    end = MIN(end, (uint64_t)marks->first_row + marks->row_count);
    if (first < end)
        memset(marks_of(marks, first), 0, (end - first) * marks->row_bytes);
}

static ALWAYS_INLINE void marks_drop_before(Marks *marks, uint32_t row) {
    uint32_t passed = row - marks->first_row;
    if (passed < marks->row_count / 2 + MARKED_ROWS_STEP / 2)
        return;
    marks->row_count -= MIN(passed, marks->row_count);
    if (marks->row_count)
        memmove(marks->block->data, marks_of(marks, row), (size_t)marks->row_count * marks->row_bytes);
    marks->first_row = row;
}

void matcher_forget(Matcher *self) {
    self->marks.first_row = self->marks.row_count = self->barren_end = 0;
    self->search.rows = (Span){0, 0};
    prints_clear(&self->prints);
}

static bool is_beyond_sight(const Matcher *self, uint32_t start) {
    return start - self->search.rows.start >= self->judge->rows_back;
}

// Readies the first start from `start` on that may give a match.
static ALWAYS_INLINE void begin_attempt(Matcher *self, uint32_t start) {
    if (start < self->barren_end && is_beyond_sight(self, start))
        start = self->barren_end;
    marks_drop_before(&self->marks, self->seeks ? self->search.starts.start : start);
    self->attempt.start = self->row = start;
    self->attempt.unchanged = 0;
    self->node = self->entry;
    self->depth = self->judged_depth = 0;
}

bool matcher_begin(Matcher *self, Search search) {
    uint32_t back = self->judge->rows_back, ahead = self->judge->rows_ahead;
    Span rows = search.rows;
    if (rows.end != self->search.rows.end) {
        matcher_forget(self);
        self->marks.first_row = search.starts.start;
    } else if (rows.start != self->search.rows.start && back) {
        marks_clear(&self->marks, rows.start, (uint64_t)rows.start + back);
        prints_clear(&self->prints);
    }
    self->search = search;
    self->plain_rows =
        (Span){rows.start + (rows.start > search.partition.start ? MIN(back, rows.end - rows.start) : 0),
               rows.end - (rows.end < search.partition.end ? MIN(ahead, rows.end) : 0)};
    TRY(block_reserve(self->labels, self->budget, (rows.end - rows.start + 1ull) * sizeof(Label), self->err));
    self->attempt.rows = rows;
    self->attempt.labels = self->labels->data;
    begin_attempt(self, search.starts.start);
    return true;
}

static ALWAYS_INLINE bool push_retreat(Matcher *self, uint32_t node, uint32_t row) {
    size_t size_bytes = (self->depth + 1) * sizeof(Retreat);
    TRY(LIKELY(size_bytes <= self->retreats->size_bytes) ||
        block_grow(self->retreats, self->budget, size_bytes, self->err));
    ((Retreat *)self->retreats->data)[self->depth++] = (Retreat){node, row};
    return true;
}

static bool enter_dependent(Matcher *self, uint32_t at, uint32_t row, bool *is_new) {
    Fingerprint print = {0, 0};
    self->attempt.length = row - self->attempt.start;
    fingerprint_add(&print, (uint64_t)at << 32 | row);
    TRY(self->judge->describe(self->judge, &self->attempt, self->nodes[at].dependent, &print) &&
        prints_make_room(&self->prints, self->budget, self->err));
    *is_new =
        prints_put(&self->prints, (PrintEntry){print.low, (uint32_t)print.high, self->prints.generation});
    self->prints.count += *is_new;
    if (!*is_new)
        self->judged_depth = self->depth;
    return !*is_new || push_retreat(self, at | LEAVING, row);
}

// Where nothing ahead depends on the match, the bit is set on the way in: that also ends a loop that takes no
// row.
static ALWAYS_INLINE bool enter_junction(Matcher *self, uint32_t at, uint32_t row, bool *is_new) {
    const Node *node = &self->nodes[at];
    TRY(LIKELY(row - self->marks.first_row < self->marks.row_count) || marks_reach(self, row));
    uint8_t *byte = marks_of(&self->marks, row) + node->junction / 8,
            bit = (uint8_t)(1 << node->junction % 8);
    *is_new = !(*byte & bit);
    if (node->dependent)
        return !*is_new || enter_dependent(self, at, row, is_new);
    *byte |= bit;
    return true;
}

static ALWAYS_INLINE bool take_row(Matcher *self, Label label, uint32_t row, int32_t *fuel, bool *holds) {
    const Verdicts *known = &self->judge->verdicts[label_variable(label)];
    Verdict verdict = row == self->search.rows.end ? VERDICT_NO
                      : !known->by_row             ? known->common
                      : known->looks_aside && (row < self->plain_rows.start || row >= self->plain_rows.end)
                          ? VERDICT_ASK_ALL
                          : known->by_row[row];
    *holds = verdict != VERDICT_NO;
    if (!*holds)
        return true;
    uint32_t taken = row - self->attempt.start;
    ((Label *)self->labels->data)[taken] = label;
    self->attempt.unchanged = MIN(self->attempt.unchanged, taken);
    if (verdict == VERDICT_YES)
        return true;
    *fuel -= ASK_FUEL;
    self->attempt.length = taken + 1;
    TRY(self->judge->ask(self->judge, &self->attempt, verdict, holds));
    if (!*holds) // a way that fails although the judge let it pass would fail for any match
        self->judged_depth = self->depth;
    return true;
}

// Goes back to the latest choice, or on to the next start.
static ALWAYS_INLINE void retreat(Matcher *self) {
    while (self->depth) {
        Retreat top = ((const Retreat *)self->retreats->data)[--self->depth];
        bool was_judged = self->depth < self->judged_depth;
        self->judged_depth = MIN(self->judged_depth, self->depth);
        if (!(top.node & LEAVING)) {
            self->node = top.node;
            self->row = top.row;
            return;
        }
        uint32_t junction = self->nodes[top.node - LEAVING].junction;
        marks_of(&self->marks, top.row)[junction / 8] |= (uint8_t)(!was_judged << junction % 8);
    }
    if (self->prints.count)
        prints_end_attempt(&self->prints);
    if (is_beyond_sight(self, self->attempt.start))
        self->barren_end = self->attempt.start + 1;
    begin_attempt(self, self->attempt.start + 1);
}

// The states on the way to a match have not failed, and they are all at its rows.
static void accept(Matcher *self) {
    self->attempt.length = self->row - self->attempt.start;
    marks_clear(&self->marks, self->attempt.start, self->row + 1ull);
    prints_clear(&self->prints);
}

// Follows the preferred way for one step. `*goes_on` is false if it ends there.
static ALWAYS_INLINE bool advance(Matcher *self, int32_t *fuel, bool *goes_on) {
    uint32_t row = self->row;
    const Node *node = &self->nodes[self->node];
    *goes_on = true;
    TRY(node->junction == NO_JUNCTION || enter_junction(self, self->node, row, goes_on));
    if (!*goes_on)
        return true;
    self->node = node->first;
    if (node->op == PATTERN_ROW) {
        self->row = row + 1;
        return take_row(self, node->label, row, fuel, goes_on);
    }
    if (node->op == PATTERN_SPLIT)
        return push_retreat(self, node->second, row);
    *goes_on = row == (node->op == PATTERN_START ? self->search.partition.start : self->search.partition.end);
    return true;
}

SearchResult matcher_run(Matcher *self, int32_t *fuel, const Attempt **match) {
    SearchResult result = SEARCH_EMPTY_HANDED;
    int32_t left = *fuel;
    while (self->attempt.start < self->search.starts.end) {
        if (--left < 0) {
            result = SEARCH_PAUSED;
            break;
        }
        if (self->nodes[self->node].op == PATTERN_DONE) {
            accept(self);
            *match = &self->attempt;
            result = SEARCH_FOUND;
            break;
        }
        bool goes_on;
        TRY(advance(self, &left, &goes_on));
        if (!goes_on)
            retreat(self);
    }
    *fuel = left;
    return result;
}
