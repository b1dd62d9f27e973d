// query/lookahead.c: opens a statement's remote tables side by side, before the analyzer asks for one after
// another. It only saves time: whatever goes wrong here, the analyzer meets again and reports.
#include "query/lookahead.h"

#include "analyze/analyze.h"
#include "net/background.h"

enum { MOST_TABLES = 32, TABLES_AT_ONCE = 12 };

typedef struct Wanted {
    TableName name;
    Catalog *catalog;
    Arena *arena;
    Table *table;
} Wanted;

typedef struct Lookahead {
    Statement *statement;
    Map with_names;
    LIST(Wanted) wanted;
} Lookahead;

static bool is_remote(const Catalog *catalog) {
    return catalog->connector->ops->is_remote && catalog->connector->ops->is_remote(catalog->connector);
}

static void want(Lookahead *self, const Ast *dotted) {
    Statement *statement = self->statement;
    Planner planner = statement->planner;
    planner.err = &(Error){0};
    TableName name;
    if (self->wanted.count == MOST_TABLES || !analyze_table_name(&planner, dotted, &name) ||
        (dotted->children.count == 1 && map_get(&self->with_names, hash_text(text_of(name.table)))))
        return;
    FOR_EACH (known, self->wanted)
        if (table_name_equal(known.name, name))
            return;
    Catalog *catalog = catalogs_find(statement->catalogs, name.catalog);
    if (catalog && is_remote(catalog) && access_allows(catalog->access, ACTION_SELECT, name))
        LIST_PUSH(statement->arena, &self->wanted,
                  (Wanted){name, catalog, arena_child(statement->arena), NULL});
}

static void collect(Lookahead *self, const Ast *ast) {
    if (ast->kind == AST_WITH_QUERY)
        map_put(&self->with_names, hash_text(text_of(ast_child(ast, 0)->name)), ast);
    if (ast->kind == AST_TABLE && ast_child(ast, 0)->kind == AST_NAME)
        want(self, ast_child(ast, 0));
    FOR_EACH (child, ast->children)
        if (child)
            collect(self, child);
}

static bool open_table(void *context, uint32_t index, Error *err) {
    Wanted *wanted = &((Lookahead *)context)->wanted.items[index];
    if (!catalog_find_table(wanted->catalog, wanted->name.schema, wanted->name.table, wanted->arena,
                            &wanted->table, err))
        wanted->table = NULL;
    return true;
}

void statement_look_ahead(Statement *statement) {
    bool has_remote = false;
    FOR_EACH (catalog, statement->catalogs->list)
        has_remote |= is_remote(&catalog);
    if (!has_remote || statement->transaction.repeats_reads)
        return;
    Lookahead self = {statement, {.arena = statement->arena}, {0}};
    collect(&self, statement->ast);
    if (self.wanted.count < 2 ||
        !background_for_each(self.wanted.count, TABLES_AT_ONCE, open_table, &self, &(Error){0}))
        return;
    FOR_EACH (wanted, self.wanted)
        if (wanted.table)
            metadata_pin(statement->session.metadata, wanted.table);
}
