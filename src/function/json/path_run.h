// function/json/path_run.h: evaluating a path on one document.
#pragma once
#include "function/json/item.h"
#include "function/json/path.h"

typedef struct Items {
    Item *items;
    size_t count, capacity;
} Items;

typedef struct PathInput {
    Item root;
    const Items *parameters; // each has one item, or none
    Arena *for_tests;        // emptied for each item that an outermost filter tests
} PathInput;

// JSON's null as an item.
Item item_null(void);

// The items are in the caller's scratch. Fails with PATH_EVALUATION_ERROR where the data is to blame.
MUST_USE bool json_path_run(ItemCaller *caller, const JsonPath *path, PathInput input, Items *out);
