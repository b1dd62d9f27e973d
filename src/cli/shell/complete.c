// cli/shell/complete.c: telling from the tokens around a word what kind of name it is, and listing those.
#include "cli/shell/complete.h"

#include "base/names.h"
#include "base/scanner.h"
#include "sql/lexer.h"

#include <glob.h>
#include <stdlib.h>

static const char first_words[] =
    "ALTER ANALYZE CALL COMMENT COMMIT COPY CREATE DEALLOCATE DELETE DESCRIBE DROP EXECUTE EXPLAIN INSERT "
    "MERGE "
    "PREPARE RESET ROLLBACK SELECT SET SHOW START TABLE TRUNCATE UPDATE USE VALUES WITH";
static const char shown_words[] = "CATALOGS COLUMNS CREATE FUNCTIONS SCHEMAS SESSION STATS TABLES";
// Those that people type out. The rarer ones would only be in the way.
static const char keywords[] =
    "ADD ALL ANALYZE AND ARRAY AS ASC AT BETWEEN BIGINT BOOLEAN BY CASCADE CASE CAST CATALOG COLUMN COMMENT "
    "CROSS CUBE CURRENT CURRENT_DATE CURRENT_TIMESTAMP CURRENT_USER DATE DAY DECIMAL DELETE DESC DISTINCT "
    "DOUBLE "
    "ELSE END ESCAPE EXCEPT EXISTS EXTRACT FALSE FETCH FILTER FIRST FOLLOWING FOR FROM FULL GROUP GROUPING "
    "HAVING "
    "HOUR IF IMMEDIATE IN INNER INSERT INTEGER INTERSECT INTERVAL INTO IS JOIN LAST LATERAL LEFT LIKE LIMIT "
    "MATCHED "
    "MATCH_RECOGNIZE MINUTE MONTH NOT NULL NULLS OFFSET ON ONLY OR ORDER ORDINALITY OUTER OVER PARTITION "
    "PRECEDING "
    "RANGE RECURSIVE RENAME REPLACE RIGHT ROLLUP ROW ROWS SCHEMA SECOND SELECT SESSION SET SETS TABLE "
    "TABLESAMPLE THEN "
    "TIME TIMESTAMP TO TRANSACTION TRUE TRY_CAST UNBOUNDED UNION UNNEST UPDATE USING VALUES VARCHAR VIEW "
    "WHEN WHERE "
    "WINDOW WITH YEAR ZONE";

typedef struct Word {
    Token token;
    bool follows_from; // a table's name may begin here
} Word;

typedef struct Search {
    Lookups *lookups;
    Arena *arena;
    LIST(Word) words; // of the statement at the cursor
    uint32_t first;   // the word at which the name at the cursor begins, with its qualifiers
    NameList qualifiers;
    Text typed; // of its last part
    NameList choices;
} Search;

// `words` has a space between each two.
static bool is_among(Text text, const char *words) {
    for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' '))
        if (size == text.size && strncasecmp(words, text.data, size) == 0)
            return true;
    return false;
}

// TOKEN_END outside the statement.
static Token token_at(const Search *search, uint32_t at) {
    return at < search->words.count ? search->words.items[at].token : (Token){.text = text_of("")};
}

static bool is_at(const Search *search, uint32_t at, const char *words) {
    return is_among(token_at(search, at).text, words);
}
static bool is_name(Token token) { return token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME; }

static const char *name_of(Arena *arena, Token token) {
    if (token.kind != TOKEN_QUOTED_NAME)
        return name_lower(arena, token.text);
    TextBuffer name = {.arena = arena};
    for (size_t at = 1; at + 1 < token.text.size; at += 1 + (token.text.data[at] == '"'))
        buffer_append(&name, (Text){token.text.data + at, 1});
    return name_lower(arena, buffer_text(&name));
}

static const char *quoted(Arena *arena, const char *text, char quote) {
    TextBuffer out = {.arena = arena};
    buffer_printf(&out, "%c", quote);
    for (; *text; text++)
        buffer_append(&out, *text == quote ? (Text){(char[]){quote, quote}, 2} : (Text){text, 1});
    buffer_printf(&out, "%c", quote);
    return out.data;
}

static void split_statement(Search *search, Text entry, size_t cursor) {
    Lexer lexer = lexer_start(entry);
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (!is_among(token.text, ";"))
            LIST_PUSH(search->arena, &search->words, (Word){token, false});
        else if (token.text.data >= entry.data + cursor)
            break;
        else
            search->words.count = 0;
    }
    LIST_PUSH(search->arena, &search->words, (Word){{.text = {entry.data + entry.size, 0}}, false});
}

// Each level of brackets has a bit for whether it is a query, unlike extract(year FROM x), and one for
// whether it is within a FROM clause.
static void mark_tables(Search *search) {
    uint64_t in_query = 1, in_from = 0;
    for (uint32_t at = 0; at + 1 < search->words.count; at++) {
        bool is_from = is_at(search, at, "FROM JOIN") && (in_query & 1) && !is_at(search, at - 1, "DISTINCT");
        if (is_at(search, at, "("))
            in_query <<= 1, in_from <<= 1;
        else if (is_at(search, at, ")"))
            in_query >>= 1, in_from >>= 1;
        in_query |= is_at(search, at, "SELECT JOIN");
        if (is_from || is_at(search, at, "SELECT WHERE GROUP HAVING WINDOW ORDER SET"))
            in_from = (in_from & ~UINT64_C(1)) | is_from;
        search->words.items[at + 1].follows_from =
            is_from || (is_at(search, at, ",") && (in_from & 1)) ||
            is_at(search, at, "INTO TABLE VIEW UPDATE") ||
            (at == 0 && is_at(search, at, "DESCRIBE DESC ANALYZE COPY")) ||
            (is_at(search, at, "EXISTS") && is_at(search, at - 1, "IF")) ||
            (is_at(search, at, "FOR") && is_at(search, at - 1, "STATS"));
    }
}

static bool starts_with(const char *text, Text prefix) {
    return strlen(text) >= prefix.size && strncasecmp(text, prefix.data, prefix.size) == 0;
}

static void offer_name(Search *search, const char *name, const char *ending) {
    Lexer lexer = lexer_start(text_of(name));
    Token token = lexer_next(&lexer);
    bool is_plain = token.kind == TOKEN_WORD && token.text.size == strlen(name) &&
                    !(search->typed.size && search->typed.data[0] == '"');
    const char *spelling = is_plain ? name : quoted(search->arena, name, '"');
    if (starts_with(name, search->typed) || starts_with(spelling, search->typed))
        LIST_PUSH(search->arena, &search->choices, string_format(search->arena, "%s%s", spelling, ending));
}

static void offer_answer(Search *search, const char *sql, LookupKind kind, const char *ending) {
    FOR_EACH (name, lookups_ask(search->lookups, sql, kind))
        offer_name(search, name, ending);
}

// In the letter case that is being typed.
static void offer_keywords(Search *search, const char *words) {
    bool is_lower = search->typed.size && ascii_upper(search->typed.data[0]) != search->typed.data[0];
    for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' ')) {
        const char *word = string_format(search->arena, "%.*s ", (int)size, words);
        if (starts_with(word, search->typed))
            LIST_PUSH(search->arena, &search->choices,
                      is_lower ? name_lower(search->arena, text_of(word)) : word);
    }
}

static void offer_functions(Search *search) {
    FOR_EACH (name, lookups_ask(search->lookups, "SHOW FUNCTIONS", LOOKUP_LASTING))
        if (starts_with(name, search->typed))
            LIST_PUSH(search->arena, &search->choices, string_format(search->arena, "%s(", name));
}

static void offer_schemas(Search *search, const char *catalog, const char *ending) {
    if (catalog)
        offer_answer(
            search, string_format(search->arena, "SHOW SCHEMAS FROM %s", quoted(search->arena, catalog, '"')),
            LOOKUP_VALUES, ending);
}

static void offer_tables_of(Search *search, const char *catalog, const char *schema) {
    Arena *arena = search->arena;
    if (catalog && schema)
        offer_answer(search,
                     string_format(arena, "SHOW TABLES FROM %s.%s", quoted(arena, catalog, '"'),
                                   quoted(arena, schema, '"')),
                     LOOKUP_VALUES, " ");
}

// The current schema's tables hide the longer ways to name one, unless none of them is meant.
static void offer_objects(Search *search, bool ends_at_schema) {
    const ClientSession *session = &search->lookups->connection->state.session;
    const char *const *parts = search->qualifiers.items;
    uint32_t count = search->qualifiers.count;
    if (!ends_at_schema && count <= 2)
        offer_tables_of(search, count == 2 ? parts[0] : session->catalog,
                        count ? parts[count - 1] : session->schema);
    if (count > 1 || (search->choices.count && !search->typed.size))
        return;
    offer_schemas(search, count ? parts[0] : session->catalog, ends_at_schema ? "" : ".");
    if (!count)
        offer_answer(search, "SHOW CATALOGS", LOOKUP_VALUES, ".");
}

// The names that the statement itself gives: x AS name, and name AS (query).
static void offer_own_names(Search *search, bool only_queries) {
    FOR_EACH (word, search->words) {
        bool is_query = is_at(search, word_at + 1, "AS") && is_at(search, word_at + 2, "(");
        if (is_name(word.token) && word_at != search->first &&
            (is_query || (!only_queries && is_at(search, word_at - 1, "AS"))))
            offer_name(search, name_of(search->arena, word.token), only_queries ? " " : "");
    }
}

// Of the tables that the statement names, or the one that the qualifier does. Whether it names any.
static bool offer_columns(Search *search) {
    const char *qualifier =
        search->qualifiers.count ? search->qualifiers.items[search->qualifiers.count - 1] : NULL;
    bool has_table = false;
    FOR_EACH (word, search->words) {
        if (!word.follows_from || !(is_name(word.token) || word.token.kind == TOKEN_STRING))
            continue;
        uint32_t last = word_at;
        while (is_at(search, last + 1, ".") && is_name(token_at(search, last + 2)))
            last += 2;
        Token table = token_at(search, last),
              alias = token_at(search, last + 1 + is_at(search, last + 1, "AS"));
        has_table = true;
        if (qualifier && strcmp(qualifier, name_of(search->arena, table)) != 0 &&
            !(is_name(alias) && strcmp(qualifier, name_of(search->arena, alias)) == 0))
            continue;
        int size = (int)(table.text.data + table.text.size - word.token.text.data);
        offer_answer(search,
                     string_format(search->arena, "SELECT * FROM %.*s LIMIT 0", size, word.token.text.data),
                     LOOKUP_COLUMNS, "");
    }
    return has_table;
}

static void offer_expressions(Search *search) {
    const ClientSession *session = &search->lookups->connection->state.session;
    if (!offer_columns(search) && session->schema && (search->typed.size || search->qualifiers.count))
        offer_answer(
            search,
            string_format(
                search->arena,
                "SELECT DISTINCT column_name FROM information_schema.columns WHERE table_schema = %s",
                quoted(search->arena, session->schema, '\'')),
            LOOKUP_VALUES, "");
    if (search->qualifiers.count || !search->typed.size)
        return;
    offer_own_names(search, false);
    offer_functions(search);
    offer_keywords(search, keywords);
}

// `opening` is the quote that has been typed, if any.
static void offer_files(Search *search, const char *opening) {
    Text path = {search->typed.data + strlen(opening), search->typed.size - strlen(opening)};
    glob_t found;
    if (glob(string_format(search->arena, "%.*s*", (int)path.size, path.data), GLOB_MARK | GLOB_NOESCAPE,
             NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i];
        char *spelling =
            text_to_string(search->arena, text_of(*opening ? quoted(search->arena, name, '\'') : name));
        if (*opening && name[strlen(name) - 1] == '/')
            spelling[strlen(spelling) - 1] = '\0';
        LIST_PUSH(search->arena, &search->choices, spelling);
    }
    globfree(&found);
}

// Whether what precedes the name is a whole expression, after which only a keyword can come.
static bool follows_operand(const Search *search) {
    uint32_t before = search->first - 1;
    TokenKind kind = token_at(search, before).kind;
    if (is_at(search, before, "*"))
        return is_at(search, before - 1, "SELECT DISTINCT , .");
    return is_at(search, before, ") ] END NULL TRUE FALSE") ||
           (kind != TOKEN_RESERVED && kind != TOKEN_SYMBOL && !is_at(search, before, "SET ALL"));
}

static void offer_all(Search *search, NameList commands) {
    uint32_t before = search->first - 1;
    bool is_table = search->words.items[search->first].follows_from;
    if (search->typed.size && search->typed.data[0] == '\'') {
        if (is_table && !search->lookups->connection->url)
            offer_files(search, "'");
    } else if (search->first == 0) {
        offer_keywords(search, first_words);
        FOR_EACH (command, commands)
            offer_keywords(search, command);
    } else if (is_at(search, before, "SHOW")) {
        offer_keywords(search, shown_words);
    } else if (is_at(search, before, "SESSION") && !search->qualifiers.count) {
        offer_answer(search, "SHOW SESSION", LOOKUP_VALUES, " ");
    } else if (is_at(search, before, "FROM IN") && is_at(search, before - 1, "SCHEMAS") &&
               is_at(search, 0, "SHOW")) {
        offer_answer(search, "SHOW CATALOGS", LOOKUP_VALUES, "");
    } else if (is_at(search, before, "USE SCHEMA") ||
               (is_at(search, before - 1, "TABLES") && is_at(search, 0, "SHOW"))) {
        offer_objects(search, true);
    } else if (is_table) {
        offer_objects(search, false);
        if (!search->qualifiers.count)
            offer_own_names(search, true);
    } else if (!search->qualifiers.count &&
               (follows_operand(search) || (search->first == 1 && !is_at(search, 0, "SELECT VALUES")))) {
        offer_keywords(search, search->typed.size ? keywords : "");
    } else {
        offer_expressions(search);
    }
}

// Finds what has been typed of the name that ends at the cursor, and its qualifiers.
static void find_name(Search *search, const char *cursor) {
    uint32_t at = 0;
    while (at + 1 < search->words.count &&
           token_at(search, at).text.data + token_at(search, at).text.size < cursor)
        at++;
    Token token = token_at(search, at);
    bool has_begun = token.text.data < cursor;
    search->typed = (Text){cursor, 0};
    if (has_begun && token.kind != TOKEN_SYMBOL)
        search->typed = (Text){token.text.data, (size_t)(cursor - token.text.data)};
    else
        at += has_begun;
    for (search->first = at;
         is_at(search, search->first - 1, ".") && is_name(token_at(search, search->first - 2));)
        search->first -= 2;
    for (uint32_t part = search->first; part < at; part += 2)
        LIST_PUSH(search->arena, &search->qualifiers, name_of(search->arena, token_at(search, part)));
}

static int compare_choices(const void *a, const void *b) {
    const char *first = *(const char *const *)a, *second = *(const char *const *)b;
    int order = strcasecmp(first, second);
    return order ? order : strcmp(first, second);
}

Completion complete(Lookups *lookups, NameList commands, Text entry, size_t cursor, Arena *arena) {
    Search search = {.lookups = lookups, .arena = arena};
    Scanner line = scanner_of((Text){entry.data, cursor});
    if (scan_word(&line, "source ")) {
        search.typed = scan_rest(&line);
        offer_files(&search, "");
    } else {
        split_statement(&search, entry, cursor);
        mark_tables(&search);
        find_name(&search, entry.data + cursor);
        offer_all(&search, commands);
    }
    Completion completion = {.typed = search.typed};
    if (search.choices.count)
        qsort(search.choices.items, search.choices.count, sizeof *search.choices.items, compare_choices);
    FOR_EACH (choice, search.choices)
        if (!choice_at || strcmp(choice, search.choices.items[choice_at - 1]) != 0)
            LIST_PUSH(arena, &completion.choices, choice);
    return completion;
}
