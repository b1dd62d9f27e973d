// sql/ast.h: the syntax tree. Every node has one shape, is immutable, and lives in the parser's arena.
// Beside each kind are its children: `x?` is NULL when absent but keeps its place, and `x...` is any number.
// A tree is at most AST_MAX_DEPTH deep, so code may recurse over it.
#pragma once
#include "base/text.h"

enum { AST_MAX_DEPTH = 2000 };

typedef enum AstKind {
    AST_IDENTIFIER, // `text` as written, without quotes; `name` in lower case. Never an expression by itself
    AST_NAME,       // identifier...: a dotted name. As an expression, a column
    AST_LIST,       // item...: never empty, unless said

    // Literals. A minus before a number is part of it.
    AST_NULL,
    AST_BOOLEAN,       // `value` is 0 or 1
    AST_INTEGER,       // `value`
    AST_DECIMAL,       // `text`, without underscores: "-1.50", "1.", ".5"
    AST_DOUBLE,        // `text`: "-1.5e3"
    AST_STRING,        // ast_text(), with its escapes undone
    AST_BINARY,        // ast_text() has the bytes
    AST_TYPED_LITERAL, // DATE '2020-01-01': `name` is the type ("date", "decimal", "double"); ast_text()
    AST_INTERVAL,      // `name` is the fields ("day", "day to second"), unchecked; ast_text(); AST_NEGATIVE

    // Expressions. NOT IN, NOT LIKE, NOT BETWEEN and IS NOT are an AST_NOT around the plain form.
    AST_AND,        // term...: two or more
    AST_OR,         // term...
    AST_NOT,        // value
    AST_SIGN,       // value; `op` is AST_ADD or AST_SUBTRACT
    AST_ARITHMETIC, // left, right; `op`, whose symbol is `name`
    AST_COMPARISON, // left, right; `op`, whose symbol is `name`
    AST_QUANTIFIED, // value, query; `op` and `name` likewise; AST_ALL, or else it is ANY or SOME
    AST_IS_NULL,    // value
    AST_BETWEEN,    // value, low, high
    AST_IN_LIST,    // value, item...
    AST_IN_QUERY,   // value, query
    AST_LIKE,       // value, pattern, escape?; AST_ANY_CASE for ILIKE
    AST_EXISTS,     // query
    AST_SUBQUERY,   // query
    AST_CASE,       // operand?, else?, when...: see AST_CASE_*
    AST_WHEN,       // condition or value to match, result
    AST_IF,         // condition, then, else?
    AST_NULLIF,     // first, second
    AST_COALESCE,   // value...: two or more
    AST_TRY,        // value
    AST_CAST,       // value, type; AST_SAFE for TRY_CAST
    AST_ARRAY,      // value...
    AST_ROW,        // value...
    AST_SUBSCRIPT,  // value, index
    AST_FIELD,      // value, identifier: where the value is not a name
    AST_LAMBDA,     // body, identifier...
    AST_GROUPING,   // name...
    // CURRENT_TIMESTAMP(3). `name` is current_date, current_time, current_timestamp, localtime or
    // localtimestamp; `value` is the precision, unchecked, or -1.
    AST_CURRENT_TIME,
    // filter?, order?, over?, argument...: see AST_CALL_*. `name` is the function; AST_DISTINCT,
    // AST_IGNORE_NULLS, AST_RESPECT_NULLS. count(*) has no argument. These are calls too: || (concat),
    // POSITION (strpos), SUBSTRING (substr), TRIM (trim, ltrim, rtrim), NORMALIZE, EXTRACT (year,
    // day_of_week...), AT TIME ZONE (at_timezone), CURRENT_USER, CURRENT_CATALOG, CURRENT_SCHEMA and
    // CURRENT_PATH (their own names).
    AST_CALL,
    AST_TYPE,      // parameter...: integers, types or row fields; `name` as type_from_name() takes it
    AST_ROW_FIELD, // identifier?, type

    // SQL/JSON: see sql/json.h.
    AST_JSON, // `name` is the function, such as "json_value"
    AST_JSON_CLAUSE,

    // Windows.
    AST_WINDOW,       // base? (an identifier), partition? (a list), order?, frame?; AST_BY_NAME for OVER w
    AST_FRAME,        // start, end?, pattern clauses?; `name` is "rows", "range" or "groups"
    AST_BOUND,        // offset?; `name` is "preceding", "following" or "current"
    AST_NAMED_WINDOW, // identifier, window

    // Row patterns.
    // A relation: input, partition?, order?, clauses. `name` is the rows of a match: "one", "all", "omit"
    // (empty matches) or (with) "unmatched".
    AST_MATCH_RECOGNIZE,
    AST_PATTERN_CLAUSES, // measures?, skip?, mode?, pattern?, subsets?, definitions?: see AST_CLAUSES_*
    AST_PATTERN_OPTION,  // `name` is "initial", "seek", "past", "next" or, with an identifier, "first" or
                         // "last"
    AST_PATTERN_ITEM,    // identifier, value or list of identifiers: a measure, a definition or a subset
    AST_PATTERN,         // part...: patterns and identifiers; `value` is a PatternForm
    AST_PROCESSING_MODE, // call; `name` is "RUNNING" or "FINAL"
    AST_VARIABLE_STAR,   // identifier: the argument of count(A.*)
    AST_MEASURE,         // identifier, window

    // Queries. A body is an AST_SELECT, AST_VALUES, AST_TABLE (TABLE t), set operation or, where it was in
    // brackets, an AST_QUERY. ORDER BY sees the FROM clause only when the body is an AST_SELECT.
    AST_QUERY,      // with?, body, order?, offset?, limit?: see AST_QUERY_*; AST_RECURSIVE
    AST_WITH_QUERY, // identifier, columns? (a list of identifiers), query
    AST_SORT_ITEM,  // value; AST_DESCENDING; AST_NULLS_FIRST (otherwise last, in both directions)
    AST_LIMIT,      // `value` rows, not negative; AST_FETCH, AST_WITH_TIES. LIMIT ALL makes no node
    AST_SELECT, // items, from?, where?, group?, having?, windows?, qualify?: see AST_SELECT_*; AST_DISTINCT
    AST_SELECT_ITEM, // value, alias? (an identifier)
    AST_STAR, // prefix? (a name or a row), aliases?, excluded? (lists of identifiers): an item of a SELECT
    AST_GROUPING_SETS, // list...: each a set of expressions, which may be empty
    AST_ROLLUP,        // likewise
    AST_CUBE,          // likewise
    AST_VALUES,        // value...
    AST_UNION,         // body...: two or more, from left to right; AST_ALL, or else it is DISTINCT
    AST_INTERSECT,     // likewise
    AST_EXCEPT,        // likewise

    // Relations. An AST_QUERY is one too.
    AST_TABLE,          // name
    AST_FILES,          // FROM 'path/*.parquet': `text`
    AST_ALIASED,        // relation, identifier, columns? (a list of identifiers)
    AST_VERSIONED,      // table, value; `name` is "version" or "timestamp"
    AST_TABLE_FUNCTION, // argument...; `name`. TABLE(t) there is an AST_QUERY or AST_TABLE, and DESCRIPTOR(a,
                        // b) a list
    AST_LATERAL,        // query
    AST_UNNEST,         // value...; AST_ORDINALITY
    AST_SAMPLE,         // relation, percentage; `name` is "bernoulli" or "system"
    AST_JOIN,           // left, right, on?, using?: see AST_JOIN_*; `op`. A comma is AST_CROSS_JOIN

    // Statements. An AST_QUERY is one too. `like` and `escape` are strings.
    AST_EXPLAIN,                       // statement, option...; AST_ANALYZE, AST_VERBOSE
    AST_EXPLAIN_OPTION,                // `name` is "format" or "type"; `text` is its value in lower case
    AST_USE,                           // name: of one or two parts
    AST_SHOW_CATALOGS,                 // NULL, like?, escape?: see AST_SHOW_*
    AST_SHOW_SCHEMAS,                  // catalog? (a name of one part), like?, escape?
    AST_SHOW_TABLES,                   // schema? (a name), like?, escape?
    AST_SHOW_COLUMNS,                  // table (a name), like?, escape?; DESCRIBE too
    AST_DESCRIBE_QUERY,                // a query, or files
    AST_SHOW_FUNCTIONS,                // schema? (a name), like?, escape?
    AST_SHOW_SESSION,                  // NULL, like?, escape?
    AST_SHOW_STATS,                    // a name or a query
    AST_SHOW_CREATE_SCHEMA,            // name
    AST_SHOW_CREATE_TABLE,             // name
    AST_SHOW_CREATE_VIEW,              // name
    AST_SHOW_CREATE_MATERIALIZED_VIEW, // name

    AST_SET_SESSION,       // name, value
    AST_RESET_SESSION,     // name
    AST_SET_TIME_ZONE,     // value? (NULL for LOCAL)
    AST_SET_PATH,          // name...: each of one or two parts
    AST_SET_AUTHORIZATION, // an identifier or a string
    AST_RESET_AUTHORIZATION,
    AST_START_TRANSACTION, // `name` is the isolation level, or NULL; `value` is 1 for READ ONLY
    AST_COMMIT,
    AST_ROLLBACK,

    AST_PREPARE,         // identifier, statement
    AST_EXECUTE,         // an identifier or, after IMMEDIATE, a string; value...
    AST_DEALLOCATE,      // identifier
    AST_DESCRIBE_INPUT,  // identifier
    AST_DESCRIBE_OUTPUT, // identifier
    AST_PARAMETER,       // an expression: value? Without one, `value` is its number, from 0

    AST_CREATE_CATALOG, // name, connector, comment?, owner?, properties?
    AST_DROP_CATALOG,   // name
    AST_CREATE_SCHEMA,  // name, properties?, owner? (a principal); AST_IF_NOT_EXISTS
    AST_DROP_SCHEMA,    // name; AST_IF_EXISTS, AST_CASCADE
    AST_RENAME_SCHEMA,  // name, identifier
    // See AST_CREATE_*. All four take AST_OR_REPLACE, and all but a view AST_IF_NOT_EXISTS.
    AST_CREATE_TABLE,              // name, columns, comment?, properties?
    AST_CREATE_TABLE_AS,           // name, columns?, comment?, properties?, query; AST_NO_DATA
    AST_CREATE_VIEW,               // name, NULL, comment?, NULL, query; `value` is 1 for SECURITY INVOKER
    AST_CREATE_MATERIALIZED_VIEW,  // name, NULL, comment?, properties?, query
    AST_COLUMN,                    // name, type, comment?, properties?: see AST_COLUMN_*; AST_NOT_NULL
    AST_LIKE_TABLE,                // name; `value` is 1 for INCLUDING PROPERTIES
    AST_PROPERTY,                  // identifier, value? (NULL for DEFAULT)
    AST_DROP_TABLE,                // name; AST_IF_EXISTS
    AST_DROP_VIEW,                 // likewise
    AST_DROP_MATERIALIZED_VIEW,    // likewise
    AST_REFRESH_MATERIALIZED_VIEW, // name
    AST_COMMENT,                   // name, string?; `name` is "table", "view" or "column"

    // ALTER. `name` is "schema", "table", "view" or "materialized view"; AST_IF_EXISTS is said of that.
    AST_RENAME_TABLE,             // name, name
    AST_RENAME_VIEW,              // likewise
    AST_RENAME_MATERIALIZED_VIEW, // likewise
    AST_ADD_COLUMN,               // name, column; `value` is 1 for IF NOT EXISTS
    AST_DROP_COLUMN,              // name, column (a name); `value` is 1 for IF EXISTS
    AST_RENAME_COLUMN,            // name, column (a name), identifier; likewise
    AST_SET_COLUMN_TYPE,          // name, column (a name), type
    AST_SET_PROPERTIES,           // name, properties
    AST_SET_OWNER,                // name, principal
    AST_TABLE_EXECUTE,            // name, identifier, where?, argument...

    AST_INSERT,         // name, columns? (a list of identifiers), query
    AST_DELETE,         // name, where?
    AST_UPDATE,         // name, where?, assignment...
    AST_ASSIGNMENT,     // identifier, value
    AST_MERGE,          // name, join (the source LEFT JOIN the table), case...
    AST_MERGE_CASE,     // condition?, and by `name`: "delete"; "update", assignment...; "insert", columns?,
                        // values (lists)
    AST_COPY,           // query, string, properties?
    AST_TRUNCATE,       // name
    AST_ANALYZE_TABLE,  // name, properties?
    AST_CALL_PROCEDURE, // name, argument...
    AST_ARGUMENT,       // identifier? (NULL unless it is named with =>), value

    // `role` is an identifier, and `catalog` a name.
    AST_GRANT,            // name; `name` is "schema" or "table". DENY and REVOKE too
    AST_GRANT_ROLES,      // role (the first), catalog?. REVOKE too
    AST_CREATE_ROLE,      // role, catalog?
    AST_DROP_ROLE,        // role, catalog?
    AST_SET_ROLE,         // role?, catalog?; without a role, `name` is "all" or "none"
    AST_SHOW_GRANTS,      // table? (a name)
    AST_SHOW_ROLES,       // catalog?
    AST_SHOW_ROLE_GRANTS, // catalog?
    AST_PRINCIPAL,        // identifier; `value` is 1 for a role
} AstKind;

// `with` is a list of AST_WITH_QUERY, `order` a list of AST_SORT_ITEM, `offset` an integer, not negative.
enum { AST_QUERY_WITH, AST_QUERY_BODY, AST_QUERY_ORDER, AST_QUERY_OFFSET, AST_QUERY_LIMIT };
// `items`, `group` and `windows` are lists. `group` holds expressions and the three kinds of grouping sets,
// and may have AST_DISTINCT; GROUP BY () is an empty list.
enum {
    AST_SELECT_ITEMS,
    AST_SELECT_FROM,
    AST_SELECT_WHERE,
    AST_SELECT_GROUP,
    AST_SELECT_HAVING,
    AST_SELECT_WINDOWS,
    AST_SELECT_QUALIFY
};
enum { AST_WINDOW_BASE, AST_WINDOW_PARTITION, AST_WINDOW_ORDER, AST_WINDOW_FRAME };
enum { AST_RECOGNIZE_INPUT, AST_RECOGNIZE_PARTITION, AST_RECOGNIZE_ORDER, AST_RECOGNIZE_CLAUSES };
// `measures`, `subsets` and `definitions` are lists of items; `skip` and `mode` are options.
enum {
    AST_CLAUSES_MEASURES,
    AST_CLAUSES_SKIP,
    AST_CLAUSES_MODE,
    AST_CLAUSES_PATTERN,
    AST_CLAUSES_SUBSETS,
    AST_CLAUSES_DEFINITIONS
};
typedef enum PatternForm {
    AST_PATTERN_SEQUENCE, // of none: ()
    AST_PATTERN_CHOICE,
    AST_PATTERN_PERMUTE,
    AST_PATTERN_EXCLUDED,
    AST_PATTERN_GREEDY, // part, least?, most? (integers)
    AST_PATTERN_RELUCTANT,
    AST_PATTERN_START,
    AST_PATTERN_END,
} PatternForm;
// `using` is a list of identifiers. Every join but a cross join has `on` or `using`.
enum { AST_JOIN_LEFT, AST_JOIN_RIGHT, AST_JOIN_ON, AST_JOIN_USING };
// `order` is a list of AST_SORT_ITEM. The last of each enum is where the repeated children start.
enum { AST_CALL_FILTER, AST_CALL_ORDER, AST_CALL_OVER, AST_CALL_ARGUMENTS };
enum { AST_CASE_OPERAND, AST_CASE_ELSE, AST_CASE_WHENS };
enum { AST_SHOW_FROM, AST_SHOW_LIKE, AST_SHOW_ESCAPE };
// `columns` is a list of AST_COLUMN and AST_LIKE_TABLE or, with AS, of identifiers; `properties` is a list
// of AST_PROPERTY.
enum { AST_CREATE_NAME, AST_CREATE_COLUMNS, AST_CREATE_COMMENT, AST_CREATE_PROPERTIES, AST_CREATE_QUERY };
enum { AST_COLUMN_NAME, AST_COLUMN_TYPE, AST_COLUMN_COMMENT, AST_COLUMN_PROPERTIES };

typedef enum AstOp {
    AST_NO_OP,
    AST_ADD,           // "+"
    AST_SUBTRACT,      // "-"
    AST_MULTIPLY,      // "*"
    AST_DIVIDE,        // "/"
    AST_MODULUS,       // "%"
    AST_EQUAL,         // "="
    AST_NOT_EQUAL,     // "<>"
    AST_LESS,          // "<"
    AST_LESS_EQUAL,    // "<="
    AST_GREATER,       // ">"
    AST_GREATER_EQUAL, // ">="
    AST_DISTINCT_FROM, // "IS DISTINCT FROM"
    AST_CROSS_JOIN,
    AST_INNER_JOIN,
    AST_LEFT_JOIN,
    AST_RIGHT_JOIN,
    AST_FULL_JOIN,
} AstOp;

typedef enum AstFlag {
    AST_DISTINCT = 1 << 0,
    AST_IGNORE_NULLS = 1 << 24,
    AST_RESPECT_NULLS = 1 << 25,
    AST_BY_NAME = 1 << 26,
    AST_RECURSIVE = 1 << 27,
    AST_ORDINALITY = 1 << 28,
    AST_ANY_CASE = 1 << 29,
    AST_ALL = 1 << 1,
    AST_NEGATIVE = 1 << 2,
    AST_SAFE = 1 << 3,
    AST_OPERATOR = 1 << 4, // a call written as EXTRACT or AT TIME ZONE: a wrong type is TYPE_MISMATCH
    AST_DESCENDING = 1 << 5,
    AST_NULLS_FIRST = 1 << 6,
    AST_FETCH = 1 << 7,
    AST_WITH_TIES = 1 << 8,
    AST_ANALYZE = 1 << 9,
    AST_VERBOSE = 1 << 10,
    AST_OR_REPLACE = 1 << 30,
    AST_IF_EXISTS = 1 << 11,
    AST_IF_NOT_EXISTS = 1 << 12,
    AST_CASCADE = 1 << 13,
    AST_NO_DATA = 1 << 14,
    AST_NOT_NULL = 1 << 15,
} AstFlag;

typedef struct Ast Ast;
typedef LIST(const Ast *) AstList;

struct Ast {
    AstKind kind;
    AstOp op;
    uint32_t flags;
    uint32_t depth;     // 1 for a leaf
    SourcePos position; // where Trino blames the node: the operator of a + b, a < b or a IN b, else its start
    Text source;        // its span of the SQL, for messages
    const char *name;   // in lower case, unless it is an operator's symbol
    const char *text;   // terminated
    size_t text_size;   // a string may hold a zero byte
    int64_t value;
    uint64_t hash;
    AstList children;
};

static inline const Ast *ast_child(const Ast *ast, uint32_t index) {
    assert(index < ast->children.count);
    return ast->children.items[index];
}
static inline const Ast *ast_last_child(const Ast *ast) { return ast_child(ast, ast->children.count - 1); }
// The children from `first` on. None if `ast` is NULL, as an absent list is.
static inline AstList ast_children_from(const Ast *ast, uint32_t first) {
    return ast && first < ast->children.count
               ? (AstList){ast->children.items + first, ast->children.count - first, 0}
               : (AstList){0};
}
static inline Text ast_text(const Ast *ast) { return (Text){ast->text, ast->text_size}; }

// By structure, ignoring positions and the case of identifiers. Both take NULL; a hash takes constant time.
bool ast_equal(const Ast *a, const Ast *b);
static inline uint64_t ast_hash(const Ast *ast) { return ast ? ast->hash : 0; }
// Sets `depth` and `hash` from the rest. The node must not change afterwards.
void ast_seal(Ast *ast);
// The parts of an AST_NAME in lower case, joined by dots.
const char *ast_dotted_name(Arena *arena, const Ast *name);
