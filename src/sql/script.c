// sql/script.c: splitting a script into statements.
#include "sql/lexer.h"
#include "sql/parser.h"

Script split_script(Arena *arena, Text script) {
    Script statements = {0};
    Lexer lexer = lexer_start(script);
    ScriptStatement current = {0};
    for (;;) {
        Token token = lexer_next(&lexer);
        current.terminated = text_equal(token.text, text_of(";"));
        if (current.terminated || token.kind == TOKEN_END) {
            if (current.sql.size)
                LIST_PUSH(arena, &statements, current);
            if (token.kind == TOKEN_END)
                return statements;
            current.sql.size = 0;
            continue;
        }
        if (!current.sql.size)
            current = (ScriptStatement){.sql = token.text, .start = token.position};
        current.sql.size = (size_t)(token.text.data + token.text.size - current.sql.data);
    }
}
