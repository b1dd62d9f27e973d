// expr/node.h: the evaluator's compiled form, private to this folder.
#pragma once
#include "expr/evaluator.h"
#include "expr/nest_calls.h"
#include "vector/key_table.h"

// A node's result for the entries of the dictionary that its column had last.
typedef struct DictionaryMemo {
    uint64_t input_id, output_id, rows_seen;
    const Vector *entries; // NULL until enough rows have come to pay for it
    bool failed;           // some entry raises an error, perhaps one that no row uses
    Arena *arena;
} DictionaryMemo;

typedef struct Node {
    const Expr *expr;
    struct Node **args;
    // If it is not volatile and reads exactly one. What nest_part() gives of a column counts as a column.
    struct Node *only_column;
    NestCall nest_call;  // if its argument counts as a column
    bool is_costly;      // worth dropping rows for
    const Vector *value; // for the frame with this serial
    uint64_t serial;
    DictionaryMemo memo;
    union {
        uint32_t channel;
        const Vector *constant;
        Call call;
        struct {
            KeyTable *table;
            bool has_null;
        } in;
    };
} Node;

struct Evaluator {
    Arena *arena;
    LIST(Node *) roots, columns;
    uint64_t last_serial;
};

// Some rows to evaluate: a page's, a dictionary's entries, or a part of another frame's.
typedef struct Frame {
    Evaluator *evaluator;
    const struct Frame *parent;
    Rows rows; // of the parent
    uint64_t serial;
    const Page *page;
    const Vector *entries;
    Arena *arena;
    Error *err;
} Frame;

// The result is not lazy.
MUST_USE const Vector *node_evaluate(Node *node, const Frame *frame);
MUST_USE const Vector *node_evaluate_rows(Node *node, const Frame *frame, Rows rows);

// The forms that choose which rows their arguments see.
MUST_USE const Vector *evaluate_logical(const Node *node, const Frame *frame);
MUST_USE const Vector *evaluate_case(const Node *node, const Frame *frame);
MUST_USE const Vector *evaluate_coalesce(const Node *node, const Frame *frame);
MUST_USE const Vector *evaluate_try(const Node *node, const Frame *frame);
