// optimize/explain.c: a plan's outline as text, JSON or a Graphviz graph.
#include "base/redact.h"
#include "base/utf8.h"
#include "optimize/explain_outline.h"
#include "protocol/json.h"

enum { MOST_INDENTED = 100, LONGEST_DRAWN_LINE = 200 };

static void begin_line(TextBuffer *out, uint32_t depth, const char *start) {
    buffer_printf(out, "%s%*s%s", out->size ? "\n" : "", 3 * (int)MIN(depth, MOST_INDENTED), "", start);
}

// A literal or a name must not end a line, nor drive a terminal.
static void append_printable(TextBuffer *out, Text text) {
    for (size_t at = 0; at < text.size;) {
        int32_t code = utf8_decode(text, &at);
        code = code == UTF8_INVALID ? UNICODE_REPLACEMENT : code;
        if (code < ' ' || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029)
            buffer_printf(out, "\\u%04X", code);
        else
            buffer_commit(out, utf8_encode(code, buffer_reserve(out, UTF8_MAX_BYTES)));
    }
}

static void append_descriptor(TextBuffer *out, const Outline *outline) {
    FOR_EACH (attribute, outline->descriptor) {
        buffer_printf(out, "%s%s", attribute_at ? " " : "", attribute.lead);
        buffer_append(out, attribute.value);
        buffer_puts(out, attribute.unit);
    }
}

Text explain_briefly(Arena *arena, const Plan *node) {
    enum { MOST_TERMS = 1000, MOST_CHARACTERS = 300 };
    size_t term_count = 0;
    FOR_EACH (expr, node->kind == PLAN_VALUES ? (ExprList){0} : node->exprs)
        term_count += expr->size;
    if (term_count > MOST_TERMS)
        return text_of(node->kind == PLAN_SCAN ? string_format(arena, "%s\n...", node->scan.table->name.table)
                                               : "...");
    Outline outline = outline_node(arena, node);
    TextBuffer out = {.arena = arena};
    append_descriptor(&out, &outline);
    FOR_EACH (detail, outline.details) {
        buffer_puts(&out, out.size ? "\n" : "");
        buffer_append(&out, detail);
    }
    Text whole = redact(arena, buffer_text(&out), REDACT_URLS), kept = utf8_prefix(whole, MOST_CHARACTERS);
    return kept.size == whole.size ? whole
                                   : text_of(string_format(arena, "%.*s...", (int)kept.size, kept.data));
}

static Text title_of(Arena *arena, const Outline *outline) {
    TextBuffer out = {.arena = arena};
    buffer_printf(&out, "%s[", outline->name);
    append_descriptor(&out, outline);
    buffer_puts(&out, "]");
    return buffer_text(&out);
}

static const char *fragment_title(Arena *arena, const Outline *fragment, uint32_t id) {
    return string_format(arena, "Fragment %u [%s]", id, fragment->descriptor.items[0].value.data);
}

static void text_details(TextBuffer *out, const Outline *outline, uint32_t depth) {
    FOR_EACH (detail, outline->details) {
        begin_line(out, depth, "| ");
        append_printable(out, detail);
    }
}

static void text_node(TextBuffer *out, const Outline *outline, uint32_t depth) {
    begin_line(out, depth, "");
    append_printable(out, title_of(out->arena, outline));
    if (!outline->is_heading) {
        TextBuffer outputs = {.arena = out->arena};
        exprs_format(&outputs, outline->node->outputs, ", ");
        buffer_puts(out, " => [");
        append_printable(out, buffer_text(&outputs));
        buffer_printf(out, "]  estimated rows: %.0f", outline->rows);
    }
    text_details(out, outline, depth);
    FOR_EACH (child, outline->children)
        text_node(out, child, depth + 1);
}

static void text_tables(TextBuffer *out, const char *label, Lines tables) {
    FOR_EACH (table, tables) {
        buffer_puts(out, table_at ? ", " : label);
        append_printable(out, table);
    }
}

static void text_plan(TextBuffer *out, const PlanOutline *plan, bool headed) {
    FOR_EACH (part, plan->parts) {
        if (headed) {
            begin_line(out, 0, fragment_title(out->arena, part, part_at));
            text_details(out, part, 0);
        }
        FOR_EACH (root, part->children)
            text_node(out, root, headed);
        buffer_puts(out, headed ? "\n" : "");
    }
    text_tables(out, "\nReads: ", plan->read);
    text_tables(out, "\nWrites: ", plan->written);
}

static void json_node(TextBuffer *out, const Outline *outline, uint32_t depth) {
    buffer_puts(out, "{");
    begin_line(out, depth + 1, "");
    buffer_printf(out, "\"id\": \"%u\", \"name\": \"%s\", \"descriptor\": {", outline->id, outline->name);
    FOR_EACH (attribute, outline->descriptor) {
        buffer_printf(out, "%s\"%s\": ", attribute_at ? ", " : "", attribute.key);
        json_append_text(out, attribute.value);
    }
    buffer_puts(out, "},");
    begin_line(out, depth + 1, "\"outputs\": [");
    FOR_EACH (output, outline->node->outputs) {
        TextBuffer symbol = {.arena = out->arena};
        expr_format(&symbol, output);
        buffer_printf(out, "%s{\"symbol\": ", output_at ? ", " : "");
        json_append_text(out, buffer_text(&symbol));
        json_append_field(out, ", \"type\": ", output->type->name);
        buffer_puts(out, "}");
    }
    buffer_puts(out, "],");
    begin_line(out, depth + 1, "\"details\": [");
    FOR_EACH (detail, outline->details) {
        buffer_puts(out, detail_at ? ", " : "");
        json_append_text(out, detail);
    }
    buffer_puts(out, "],");
    begin_line(out, depth + 1, "\"estimates\": [");
    buffer_printf(out, "{\"outputRowCount\": %.0f.0, \"outputSizeInBytes\": %.0f.0}],", outline->rows,
                  outline->size_bytes);
    begin_line(out, depth + 1, "\"children\": [");
    FOR_EACH (child, outline->children) {
        buffer_puts(out, child_at ? ", " : "");
        json_node(out, child, depth + 1);
    }
    buffer_puts(out, "]");
    begin_line(out, depth, "}");
}

static void json_plan(TextBuffer *out, const PlanOutline *plan) {
    if (!plan->distributed) {
        json_node(out, plan->parts.items[0], 0);
        return;
    }
    FOR_EACH (part, plan->parts) {
        buffer_puts(out, part_at ? "," : "{");
        begin_line(out, 1, string_format(out->arena, "\"%u\": ", part_at));
        json_node(out, part, 1);
    }
    buffer_puts(out, "\n}");
}

// Each line is a string of its own, since Graphviz reads none longer than 16 KB.
static void graph_line(TextBuffer *out, Text text) {
    Text kept = utf8_prefix(text, LONGEST_DRAWN_LINE);
    TextBuffer line = {.arena = out->arena};
    append_printable(&line, kept);
    buffer_puts(out, "\"");
    for (const char *at = buffer_string(&line); *at; at++) {
        buffer_puts(out, *at == '"' || *at == '\\' ? "\\" : "");
        buffer_append(out, *at == '&' ? text_of("&amp;") : (Text){at, 1});
    }
    buffer_puts(out, kept.size < text.size ? "...\\l\" + " : "\\l\" + ");
}

// An edge inside a subgraph would draw both its ends there, so all come last.
static void graph_node(TextBuffer *out, TextBuffer *edges, const Outline *outline) {
    buffer_printf(out, "    node_%u [label=", outline->id);
    graph_line(out, title_of(out->arena, outline));
    FOR_EACH (detail, outline->details)
        graph_line(out, detail);
    buffer_printf(out, "\"estimated rows: %.0f\\l\"];\n", outline->rows);
    if (outline->source)
        buffer_printf(edges, "  node_%u -> node_%u [style=dashed];\n", outline->id, outline->source->id);
    FOR_EACH (child, outline->children) {
        buffer_printf(edges, "  node_%u -> node_%u;\n", outline->id, child->id);
        graph_node(out, edges, child);
    }
}

static void graph_plan(TextBuffer *out, const PlanOutline *plan) {
    TextBuffer edges = {.arena = out->arena};
    buffer_printf(out, "digraph %s_plan {\n  node [shape=box, style=rounded];\n  edge [dir=back];\n",
                  plan->distributed ? "distributed" : "logical");
    FOR_EACH (part, plan->parts) {
        buffer_printf(out, "  subgraph cluster_%u {\n    label=\"%s\";\n", part_at,
                      plan->distributed ? fragment_title(out->arena, part, part_at) : part->name);
        FOR_EACH (root, part->children)
            graph_node(out, &edges, root);
        buffer_puts(out, "  }\n");
    }
    buffer_printf(out, "%s}", buffer_string(&edges));
}

static const char *format_plan(Planner *planner, PlanOutline plan, const ExplainOptions *options) {
    TextBuffer out = {.arena = planner->arena};
    switch (options->format) {
    case EXPLAIN_TEXT: text_plan(&out, &plan, plan.parts.count > 1 || options->heads_lone_fragment); break;
    case EXPLAIN_JSON: json_plan(&out, &plan); break;
    case EXPLAIN_GRAPHVIZ: graph_plan(&out, &plan); break;
    }
    return budget_check(arena_budget(planner->arena), planner->err) ? buffer_string(&out) : NULL;
}

const char *explain_logical(Planner *planner, const Plan *plan, ExplainFormat format) {
    ExplainOptions options = {.format = format};
    return format_plan(planner, outline_logical(planner, plan, &options), &options);
}

const char *explain_fragments(Planner *planner, const Fragments *fragments, const ExplainOptions *options) {
    return format_plan(planner, outline_fragments(planner, fragments, options), options);
}
