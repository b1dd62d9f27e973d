// query/access/authorize.h: what a statement needs of the access rules. What it reads is the analyzer's
// concern: see analyze/guard.h. Each call fails with PERMISSION_DENIED, and does nothing where there are no
// rules.
#pragma once
#include "query/statement.h"

// Before its text is parsed: takes the rules as they stand, and checks the user and the session's properties.
MUST_USE bool authorize_session(Statement *statement);
MUST_USE bool authorize_impersonation(Statement *statement, const char *user, const char *new_user);
// Before any name is looked for, so that a refusal does not tell what exists.
MUST_USE bool authorize_statement(Statement *statement, const Ast *ast);

// Once the table is found: refuses what would reach past its filter, its masks or its denied columns.
MUST_USE bool authorize_limited_table(Statement *statement, const Ast *ast, const Table *table);
// Refuses a new name under which the user could read more of a table.
MUST_USE bool authorize_new_name(Statement *statement, TableName name, TableName new_name);
// Of properties or arguments. Whoever chooses a table's location can read and write there.
MUST_USE bool authorize_locations(Statement *statement, Options options);
