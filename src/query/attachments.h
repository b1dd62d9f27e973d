// query/attachments.h: what a program in this process can give a statement beside its text.
#pragma once
#include "exec/task.h"

// SQL knows the attached table by this name, which no access rule on tables covers.
#define ATTACHED_CATALOG "system"
#define ATTACHED_SCHEMA "information_schema"
#define ATTACHED_TABLE "bound_rows"

typedef struct TypedValue {
    const Type *type;
    Value value;
} TypedValue;

typedef enum Purpose {
    PURPOSE_RUN,
    // These run nothing, and need no values. The result has no rows, and as its columns:
    PURPOSE_DESCRIBE_OUTPUT, // those of the statement
    PURPOSE_DESCRIBE_INPUT,  // one without a name for each parameter
} Purpose;

// Zeros are a statement as any client sends it.
typedef struct Attachments {
    Purpose purpose;
    LIST(TypedValue) parameters; // one for each `?`
    Table *table;                // or NULL
    Outlet *outlet;              // takes the rows of a query; those of SHOW and the like go to the reader
    bool is_read_only;
} Attachments;
