// optimize/explain_outline.h: what EXPLAIN says of a plan, whatever the format. Its text is not yet escaped.
#pragma once
#include "optimize/explain.h"

// JSON shows `key: value`. The other formats run the parts together as `lead`, value, `unit`.
typedef struct Attribute {
    const char *key, *lead;
    Text value;
    const char *unit;
} Attribute;

typedef LIST(Text) Lines;

// A plan node, or a heading over some: a fragment, a shared plan, or the whole logical plan.
typedef struct Outline {
    uint32_t id;
    const Plan *node; // of a heading, its first
    bool is_heading;
    const char *name;
    LIST(Attribute) descriptor;
    Lines details;
    double rows, size_bytes; // estimated; the size only for JSON
    LIST(const struct Outline *) children;
    const struct Outline *source; // of a Receive its Send, and of a SharedScan its heading
} Outline;

typedef struct PlanOutline {
    bool distributed;
    LIST(const Outline *) parts; // the fragments by id, or the one logical plan
    Lines read, written;         // tables
} PlanOutline;

Outline outline_node(Arena *arena, const Plan *node); // only its descriptor and details
PlanOutline outline_logical(Planner *planner, const Plan *plan, const ExplainOptions *options);
PlanOutline outline_fragments(Planner *planner, const Fragments *fragments, const ExplainOptions *options);
