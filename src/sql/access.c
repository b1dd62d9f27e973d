// sql/access.c: the statements about privileges and roles. No catalog has either, so the tree keeps only what
// their errors need.
#include "sql/statement_rules.h"

const Ast *parse_principal(Parser *p) {
    Ast *principal = node_begin(p, AST_PRINCIPAL, p->next);
    if (is_identifier(p->next + 1) && !looking_at(p, "USER GRANTED BY") && !looking_at(p, "ROLE GRANTED BY"))
        principal->value = !accept_phrase(p, "USER") && accept_phrase(p, "ROLE");
    node_add(p, principal, parse_identifier(p));
    return node_end(p, principal);
}

static const Ast *parse_grantor(Parser *p) {
    return accept_phrase(p, "CURRENT_USER") || accept_phrase(p, "CURRENT_ROLE") ? NULL : parse_principal(p);
}

static void add_role_catalog(Parser *p, Ast *node) {
    node_add(p, node, parse_after(p, "IN", parse_catalog_name));
}

static void parse_create_role(Parser *p, Ast *node) {
    node_add(p, node, parse_identifier(p));
    parse_after(p, "WITH ADMIN", parse_grantor);
    add_role_catalog(p, node);
}

static void parse_drop_role(Parser *p, Ast *node) {
    node_add(p, node, parse_identifier(p));
    add_role_catalog(p, node);
}

static void parse_set_role(Parser *p, Ast *node) {
    node->name = accept_one_of(p, (const char *const[]){"ALL", "NONE", NULL});
    node_add(p, node, node->name ? NULL : parse_identifier(p));
    add_role_catalog(p, node);
}

static const char *const privileges[] = {"CREATE", "SELECT", "DELETE", "INSERT", "UPDATE", NULL};

// A role may be called `update`: only ON tells it from the privilege.
static bool at_privileges(const Parser *p) {
    const Token *token = p->next;
    while (token + 2 < p->end && starts_with(token + 1, ","))
        token += 2;
    bool named = false;
    for (const char *const *privilege = privileges; *privilege; privilege++)
        named |= looking_at(p, *privilege);
    return looking_at(p, "ALL PRIVILEGES") || (named && starts_with(token + 1, "ON"));
}

static void parse_privileges(Parser *p, Ast *node, const char *preposition) {
    if (!accept_phrase(p, "ALL PRIVILEGES")) {
        do
            expect_one_of(p, privileges);
        while (accept_phrase(p, ","));
    }
    expect(p, "ON");
    bool on_schema = !looking_at(p, "SCHEMA TO") && is_identifier(p->next + 1) && accept_phrase(p, "SCHEMA");
    if (!on_schema)
        accept_phrase(p, "TABLE");
    node->name = on_schema ? "schema" : "table";
    add_name(p, node);
    expect(p, preposition);
    parse_principal(p);
}

static void parse_role_grant(Parser *p, Ast *node, bool grants) {
    node->kind = AST_GRANT_ROLES;
    do {
        const Ast *role = parse_identifier(p);
        if (!node->children.count)
            node_add(p, node, role);
    } while (accept_phrase(p, ","));
    expect(p, grants ? "TO" : "FROM");
    parse_list(p, parse_principal);
    if (grants)
        accept_phrase(p, "WITH ADMIN OPTION");
    parse_after(p, "GRANTED BY", parse_grantor);
    add_role_catalog(p, node);
}

static void parse_grant(Parser *p, Ast *node) {
    if (!at_privileges(p)) {
        parse_role_grant(p, node, true);
        return;
    }
    parse_privileges(p, node, "TO");
    accept_phrase(p, "WITH GRANT OPTION");
}

static void parse_deny(Parser *p, Ast *node) { parse_privileges(p, node, "TO"); }

static void parse_revoke(Parser *p, Ast *node) {
    if (accept_phrase(p, "GRANT OPTION FOR") || (!accept_phrase(p, "ADMIN OPTION FOR") && at_privileges(p)))
        parse_privileges(p, node, "FROM");
    else
        parse_role_grant(p, node, false);
}

static void parse_show_grants(Parser *p, Ast *node) {
    bool named = accept_phrase(p, "ON TABLE") || accept_phrase(p, "ON");
    node_add(p, node, named ? parse_name(p) : NULL);
}

static void parse_show_roles(Parser *p, Ast *node) { node_add(p, node, parse_from_catalog(p)); }

const StatementRule access_rules[] = {
    {"CREATE ROLE", AST_CREATE_ROLE, parse_create_role, NULL},
    {"DROP ROLE", AST_DROP_ROLE, parse_drop_role, NULL},
    {"SET ROLE", AST_SET_ROLE, parse_set_role, NULL},
    {"GRANT", AST_GRANT, parse_grant, NULL},
    {"DENY", AST_GRANT, parse_deny, NULL},
    {"REVOKE", AST_GRANT, parse_revoke, NULL},
    {"SHOW GRANTS", AST_SHOW_GRANTS, parse_show_grants, NULL},
    {"SHOW ROLES", AST_SHOW_ROLES, parse_show_roles, NULL},
    {"SHOW CURRENT ROLES", AST_SHOW_ROLES, parse_show_roles, NULL},
    {"SHOW ROLE GRANTS", AST_SHOW_ROLE_GRANTS, parse_show_roles, NULL},
    {0},
};
