// tools/function_reference.c: prints docs/functions.md, given as the argument, with its tables made anew from
// the registry. It fails if a function has no description.
#include "function/registry.h"

#include <stdio.h>
#include <stdlib.h>

static const char marker[] =
    "<!-- `make docs` writes the rest of this page from the tables in src/function. -->\n";

static int compare_lines(const void *left, const void *right) {
    const FunctionListing *a = left, *b = right;
    const char *const keys[][2] = {{a->subject, b->subject}, {a->name, b->name}, {a->about, b->about}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i][0], keys[i][1]) != 0)
            return strcmp(keys[i][0], keys[i][1]);
    return strcmp(a->arguments, b->arguments);
}

static bool copy_head(const char *path) {
    FILE *page = fopen(path, "re");
    TRY(page);
    char line[1024] = "";
    while (strcmp(line, marker) != 0 && fgets(line, sizeof line, page))
        fputs(line, stdout);
    fclose(page);
    return strcmp(line, marker) == 0;
}

static void print_escaped(const char *text) {
    for (; *text; text++)
        printf("%s%c", strchr("\\|*<`$", *text) ? "\\" : "", *text);
}

static bool share_row(const FunctionListing *a, const FunctionListing *b) {
    return strcmp(a->subject, b->subject) == 0 && strcmp(a->name, b->name) == 0 &&
           strcmp(a->about, b->about) == 0;
}

int main(int argc, char **argv) {
    if (argc != 2 || !copy_head(argv[1])) {
        fprintf(stderr, "Give the path of a page with the line %s", marker);
        return 1;
    }
    Arena *arena = arena_create(NULL);
    FunctionListings lines = functions_list(arena);
    qsort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    int status = 0;
    for (const FunctionListing *line = lines.items, *end = line + lines.count; line < end; line++) {
        if (line == lines.items || strcmp(line->subject, line[-1].subject) != 0)
            printf("\n## %s\n\n| Function | Description |\n|---|---|\n", line->subject);
        printf("%s`%s(%s)` → %s", line > lines.items && share_row(line - 1, line) ? "<br>" : "| ", line->name,
               line->arguments, line->result);
        if (line + 1 < end && share_row(line, line + 1))
            continue;
        printf(" | ");
        print_escaped(line->about);
        printf(" |\n");
        if (!line->about[0]) {
            fprintf(stderr, "The %s function %s has no description\n", line->kind, line->name);
            status = 1;
        }
    }
    arena_destroy(arena);
    return status;
}
