// sql/ast.c: comparing and hashing syntax trees.
#include "sql/ast.h"
#include "base/hash.h"

static Text name_of(const Ast *ast) { return text_of(ast->name ? ast->name : ""); }

// An identifier's spelling does not count.
static Text content_of(const Ast *ast) {
    return ast->text && ast->kind != AST_IDENTIFIER ? ast_text(ast) : text_of("");
}

// EXTRACT(YEAR FROM d) is the same value as year(d).
static uint32_t flags_of(const Ast *ast) { return ast->flags & ~(uint32_t)AST_OPERATOR; }

void ast_seal(Ast *ast) {
    uint64_t hash = hash_combine((uint64_t)ast->kind << 40 | (uint64_t)ast->op << 32 | flags_of(ast),
                                 (uint64_t)ast->value);
    hash = hash_combine(hash_combine(hash, hash_text(name_of(ast))), hash_text(content_of(ast)));
    ast->depth = 1;
    FOR_EACH (child, ast->children) {
        hash = hash_combine(hash, ast_hash(child));
        if (child)
            ast->depth = MAX(ast->depth, child->depth + 1);
    }
    ast->hash = hash;
}

bool ast_equal(const Ast *a, const Ast *b) {
    if (a == b || !a || !b)
        return a == b;
    if (a->hash != b->hash || a->kind != b->kind || a->op != b->op || flags_of(a) != flags_of(b) ||
        a->value != b->value || a->children.count != b->children.count ||
        !text_equal(name_of(a), name_of(b)) || !text_equal(content_of(a), content_of(b)))
        return false;
    for (uint32_t i = 0; i < a->children.count; i++)
        if (!ast_equal(ast_child(a, i), ast_child(b, i)))
            return false;
    return true;
}

const char *ast_dotted_name(Arena *arena, const Ast *name) {
    TextBuffer dotted = {.arena = arena};
    FOR_EACH (part, name->children)
        buffer_printf(&dotted, "%s%s", dotted.size ? "." : "", part->name);
    return buffer_string(&dotted);
}
