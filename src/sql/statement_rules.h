// sql/statement_rules.h: the tables of statements other than queries, private to this folder.
#pragma once
#include "sql/grammar.h"

typedef struct StatementRule {
    const char *start;
    AstKind kind;                       // which `rule` may change
    void (*rule)(Parser *p, Ast *node); // reads what follows `start`; NULL if nothing does
    const char *name;                   // the node's
} StatementRule;

// Each ends with a row of zeros. The first row that matches is taken.
extern const StatementRule definition_rules[], write_rules[], access_rules[];

static inline bool accept_flag(Parser *p, Ast *node, const char *phrase, AstFlag flag) {
    bool found = accept_phrase(p, phrase);
    node->flags |= found ? flag : 0;
    return found;
}

// statement.c
void add_name(Parser *p, Ast *node);
Rule parse_catalog_name;                  // a name of one part
Rule parse_from_catalog;                  // FROM or IN, and such a name; optional
void add_arguments(Parser *p, Ast *node); // of a procedure, with their brackets

// definition.c
Rule parse_properties; // optional

// access.c
Rule parse_principal;
