// optimize/explain.h: a plan for people and tools, with its estimates and the tables that it reads and
// writes.
#pragma once
#include "plan/fragment.h"
#include "spi/progress.h"

typedef enum ExplainFormat { EXPLAIN_TEXT, EXPLAIN_JSON, EXPLAIN_GRAPHVIZ } ExplainFormat;

// Appends what was measured for `node`, on one line; or nothing.
typedef void PlanAnnotator(void *context, const Plan *node, TextBuffer *out);

typedef struct ExplainOptions {
    ExplainFormat format;
    bool heads_lone_fragment; // TYPE DISTRIBUTED was written; otherwise one fragment's text is just its plan
    // For EXPLAIN ANALYZE:
    PlanAnnotator *annotate;
    void *context;
    StageInfos stages;
} ExplainOptions;

// A node's arguments and details, a line each: a few hundred characters at most, without secrets of URLs.
Text explain_briefly(Arena *arena, const Plan *node);
// TYPE LOGICAL: the optimised plan, before it is cut.
MUST_USE const char *explain_logical(Planner *planner, const Plan *plan, ExplainFormat format);
// TYPE DISTRIBUTED, which is the default, and EXPLAIN ANALYZE.
MUST_USE const char *explain_fragments(Planner *planner, const Fragments *fragments,
                                       const ExplainOptions *options);
