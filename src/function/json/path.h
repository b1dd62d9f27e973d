// function/json/path.h: the path language of JSON_EXISTS, JSON_VALUE and JSON_QUERY.
#pragma once
#include "type/value.h"
#include "vector/compare.h"

// Code may recurse over a path, since the parser refuses a deeper one.
enum { PATH_MAX_DEPTH = 1000 };

// Beside each kind are its operands.
typedef enum PathKind {
    // These give a sequence of items.
    PATH_LITERAL,    // `value` of `type`, or JSON's null if that is NULL
    PATH_ROOT,       // $
    PATH_CURRENT,    // @
    PATH_LAST,       // last
    PATH_VARIABLE,   // $name: the parameter at `index`
    PATH_MEMBER,     // base; `name`
    PATH_MEMBERS,    // base: .*
    PATH_DESCENDANT, // base; `name`
    PATH_ELEMENTS,   // base, then the first and last index of each subscript; the last may be NULL. Or [*]
    PATH_FILTER,     // base, predicate
    PATH_NUMERIC,    // base: a sign, or a method of numbers; `function` is NULL for a plus
    PATH_ARITHMETIC, // left, right; `function`
    PATH_DOUBLE,     // base
    PATH_KEYVALUE,   // base
    PATH_SIZE,       // base
    PATH_TYPE,       // base
    // These are predicates.
    PATH_AND,         // left, right
    PATH_OR,          // left, right
    PATH_NOT,         // predicate
    PATH_IS_UNKNOWN,  // predicate
    PATH_EXISTS,      // path
    PATH_COMPARISON,  // left, right; `op`
    PATH_STARTS_WITH, // whole, prefix
} PathKind;

typedef struct PathNode {
    PathKind kind;
    uint32_t depth, index;
    LIST(struct PathNode *) operands;
    const Type *type; // of all its items, if the path alone settles that
    Value value;
    Text name;
    const char *function; // of SQL, or an operator
    CompareOp op;
} PathNode;

typedef struct JsonPath {
    bool is_lax;
    const PathNode *root;
} JsonPath;

// `parameters` has their names, each followed by a comma. The path borrows its text. An error has no
// position.
MUST_USE bool json_path_parse(Arena *arena, Text text, Text parameters, JsonPath *out, Error *err);
