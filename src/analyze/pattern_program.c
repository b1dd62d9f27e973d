// analyze/pattern_program.c: from the syntax of a PATTERN to its program.
// Counted repeats and permutations are written out. Each part is compiled once and then copied, so the time
// that it takes to refuse a pattern follows the limit, not the counts.
#include "analyze/pattern.h"

typedef struct Assembler {
    PatternBuilder *builder;
    Planner *planner;
    PatternProgram *program;
    const Ast *root;
    bool excludes;
} Assembler;

// Some steps of the program.
typedef struct Piece {
    uint32_t first, count;
} Piece;

typedef LIST(uint32_t) Holes;

static bool compile(Assembler *assembler, const Ast *ast);

static bool emit(Assembler *assembler, PatternStep step) {
    if (assembler->program->count == MOST_PATTERN_STEPS)
        return fail_at(assembler->planner->err, assembler->root->position, ERR_INVALID_ROW_PATTERN,
                       "The pattern is too large: written out, it has more than %d steps",
                       MOST_PATTERN_STEPS);
    LIST_PUSH(assembler->planner->arena, assembler->program, step);
    return true;
}

static bool emit_copy(Assembler *assembler, Piece piece) {
    for (uint32_t i = 0; i < piece.count; i++)
        TRY(emit(assembler, assembler->program->items[piece.first + i]));
    return true;
}

static bool compile_piece(Assembler *assembler, const Ast *ast, Piece *out) {
    out->first = assembler->program->count;
    TRY(compile(assembler, ast));
    out->count = assembler->program->count - out->first;
    return true;
}

// A step with a target of zero, which fill_holes() points to what comes next by then.
static bool emit_hole(Assembler *assembler, PatternStep step, Holes *holes) {
    LIST_PUSH(assembler->planner->arena, holes, assembler->program->count);
    return emit(assembler, step);
}

static void fill_holes(Assembler *assembler, Holes *holes) {
    FOR_EACH (at, *holes) {
        PatternStep *step = &assembler->program->items[at];
        *(step->first ? &step->second : &step->first) = (int32_t)(assembler->program->count - at);
    }
    holes->count = 0;
}

static PatternStep split(bool is_greedy, int32_t body, int32_t onwards) {
    return (PatternStep){PATTERN_SPLIT, .first = is_greedy ? body : onwards,
                         .second = is_greedy ? onwards : body};
}

typedef struct Choice {
    Holes next, exits;
} Choice;

static bool begin_alternative(Assembler *assembler, Choice *choice, bool is_last) {
    return is_last || emit_hole(assembler, split(true, 1, 0), &choice->next);
}

static bool end_alternative(Assembler *assembler, Choice *choice, bool is_last) {
    TRY(is_last || emit_hole(assembler, (PatternStep){.op = PATTERN_JUMP}, &choice->exits));
    fill_holes(assembler, is_last ? &choice->exits : &choice->next);
    return true;
}

static bool compile_choice(Assembler *assembler, AstList parts) {
    Choice choice = {0};
    FOR_EACH (part, parts) {
        bool is_last = part_at + 1 == parts.count;
        TRY(begin_alternative(assembler, &choice, is_last) && compile(assembler, part) &&
            end_alternative(assembler, &choice, is_last));
    }
    return true;
}

// Where the descending end of the pieces begins: at zero in their last order.
static uint32_t descending_from(const Piece *pieces, uint32_t count) {
    uint32_t at = count ? count - 1 : 0;
    while (at && pieces[at - 1].first > pieces[at].first)
        at--;
    return at;
}

static void swap_pieces(Piece *a, Piece *b) {
    Piece held = *a;
    *a = *b;
    *b = held;
}

static void next_order(Piece *pieces, uint32_t count) {
    uint32_t tail = descending_from(pieces, count), greater = count - 1;
    while (pieces[greater].first < pieces[tail - 1].first)
        greater--;
    swap_pieces(&pieces[tail - 1], &pieces[greater]);
    for (uint32_t last = count - 1; tail < last; tail++, last--)
        swap_pieces(&pieces[tail], &pieces[last]);
}

// A choice among all orders, in lexicographic order.
static bool compile_permutation(Assembler *assembler, AstList parts) {
    PatternProgram *program = assembler->program;
    Piece *pieces = ARENA_ARRAY(assembler->planner->arena, Piece, parts.count);
    uint32_t count = 0, head = program->count;
    Choice choice = {0};
    TRY(begin_alternative(assembler, &choice, false));
    FOR_EACH (part, parts) {
        TRY(compile_piece(assembler, part, &pieces[count]));
        count += pieces[count].count > 0;
    }
    if (count < 2) { // there is no choice after all
        program->items[head] = (PatternStep){PATTERN_JUMP, .first = 1};
        program->count -= count == 0;
        return true;
    }
    TRY(end_alternative(assembler, &choice, false));
    for (bool is_last = false; !is_last;) {
        next_order(pieces, count);
        is_last = descending_from(pieces, count) == 0;
        TRY(begin_alternative(assembler, &choice, is_last));
        for (uint32_t i = 0; i < count; i++)
            TRY(emit_copy(assembler, pieces[i]));
        TRY(end_alternative(assembler, &choice, is_last));
    }
    return true;
}

static bool check_counts(Error *err, const Ast *repeat, int64_t least, int64_t most) {
    if (least > INT32_MAX || most > INT32_MAX)
        return fail_at(err, repeat->position, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                       "Pattern quantifier %s bound must not exceed %d",
                       least > INT32_MAX ? "lower" : "upper", INT32_MAX);
    if (most == 0)
        return fail_at(err, repeat->position, ERR_NUMERIC_VALUE_OUT_OF_RANGE,
                       "Pattern quantifier upper bound must be greater than or equal to 1");
    return most < 0 || least <= most ||
           fail_at(err, repeat->position, ERR_INVALID_RANGE,
                   "Pattern quantifier lower bound must not exceed upper bound");
}

static bool compile_repeat(Assembler *assembler, const Ast *repeat) {
    int64_t least = ast_child(repeat, 1) ? ast_child(repeat, 1)->value : 0,
            most = ast_child(repeat, 2) ? ast_child(repeat, 2)->value : -1;
    bool is_greedy = repeat->value == AST_PATTERN_GREEDY;
    uint32_t head = assembler->program->count;
    Holes exits = {0};
    Piece body;
    TRY(check_counts(assembler->planner->err, repeat, least, most) &&
        (least > 0 || emit_hole(assembler, split(is_greedy, 1, 0), &exits)) &&
        compile_piece(assembler, ast_child(repeat, 0), &body));
    if (body.count == 0) {
        assembler->program->count = head;
        return true;
    }
    for (int64_t copies = 1; copies < MAX(least, most); copies++)
        TRY((copies < least || emit_hole(assembler, split(is_greedy, 1, 0), &exits)) &&
            emit_copy(assembler, body));
    TRY(most > 0 || emit(assembler, split(is_greedy, -(int32_t)body.count, 1)));
    fill_holes(assembler, &exits);
    return true;
}

static bool compile_variable(Assembler *assembler, const Ast *identifier) {
    PatternBuilder *builder = assembler->builder;
    TRY(find_variable(builder, identifier) != NO_VARIABLE || add_variable(builder, identifier));
    Label label = (Label)(find_variable(builder, identifier) | (assembler->excludes ? EXCLUDED_ROW : 0));
    return emit(assembler, (PatternStep){PATTERN_ROW, .label = label});
}

static bool compile(Assembler *assembler, const Ast *ast) {
    if (ast->kind == AST_IDENTIFIER)
        return compile_variable(assembler, ast);
    PatternOutput output = assembler->builder->pattern->options.output;
    switch ((PatternForm)ast->value) {
    case AST_PATTERN_SEQUENCE:
        FOR_EACH (part, ast->children)
            TRY(compile(assembler, part));
        return true;
    case AST_PATTERN_CHOICE: return compile_choice(assembler, ast->children);
    case AST_PATTERN_PERMUTE: return compile_permutation(assembler, ast->children);
    case AST_PATTERN_GREEDY:
    case AST_PATTERN_RELUCTANT: return compile_repeat(assembler, ast);
    case AST_PATTERN_START:
    case AST_PATTERN_END:
        if (output == ONE_ROW_PER_ROW)
            return fail_at(assembler->planner->err, ast->position, ERR_INVALID_ROW_PATTERN,
                           "Anchor pattern syntax is not allowed in window");
        return emit(assembler,
                    (PatternStep){.op = ast->value == AST_PATTERN_START ? PATTERN_START : PATTERN_END});
    case AST_PATTERN_EXCLUDED: {
        if (output == ALL_ROWS_WITH_UNMATCHED)
            return fail_at(
                assembler->planner->err, ast->position, ERR_INVALID_ROW_PATTERN,
                "Pattern exclusion syntax is not allowed when ALL ROWS PER MATCH WITH UNMATCHED ROWS "
                "is specified");
        Assembler inside = *assembler;
        inside.excludes = true;
        return compile(&inside, ast_child(ast, 0));
    }
    }
    UNREACHABLE();
}

bool compile_row_pattern(PatternBuilder *builder, const Ast *pattern) {
    Assembler assembler = {builder, builder->planner, &builder->pattern->program, .root = pattern};
    return compile(&assembler, pattern) && emit(&assembler, (PatternStep){.op = PATTERN_DONE}) &&
           planner_check_size(builder->planner, pattern->position, 1, 1);
}
