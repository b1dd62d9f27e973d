// optimize/explain_outline.c: the one description of each kind of node, and of a stage that has run.
#include "optimize/explain_outline.h"

#include "base/redact.h"
#include "optimize/estimate.h"
#include "plan/pattern.h"
#include "protocol/units.h"

#include <inttypes.h>

typedef struct Describer {
    Arena *arena;
    Estimator estimator;
    const ExplainOptions *options;
    PlanOutline outline;
    uint32_t next_id;
    Map sources;             // Sends by exchange, and headings by shared plan
    LIST(Outline *) readers; // of those
} Describer;

static Text exprs_text(Arena *arena, ExprList exprs, const char *separator) {
    TextBuffer out = {.arena = arena};
    exprs_format(&out, exprs, separator);
    return buffer_text(&out);
}

static Text number_text(Arena *arena, int64_t number) {
    return text_of(string_format(arena, "%" PRId64, number));
}

static Text sort_keys_text(Arena *arena, ExprList keys, const SortOrder *orders) {
    TextBuffer out = {.arena = arena};
    FOR_EACH (key, keys) {
        buffer_puts(&out, key_at ? ", " : "");
        expr_format(&out, key);
        buffer_printf(&out, "%s%s", orders[key_at].descending ? " DESC" : "",
                      orders[key_at].nulls_first ? " NULLS FIRST" : "");
    }
    return buffer_text(&out);
}

static Text note_table(Arena *arena, Lines *tables, TableName name) {
    Text text = text_of(name.catalog && name.schema
                            ? string_format(arena, "%s.%s.%s", name.catalog, name.schema, name.table)
                            : string_format(arena, "'%s'", name.table));
    FOR_EACH (known, *tables)
        if (text_equal(known, text))
            return text;
    LIST_PUSH(arena, tables, text);
    return text;
}

// An empty value is left out.
static void add_attribute(Arena *arena, Outline *outline, const char *key, const char *lead, Text value) {
    if (value.size)
        LIST_PUSH(arena, &outline->descriptor, (Attribute){key, lead, value, ""});
}

static void describe_limit(Arena *arena, Outline *outline, const Plan *node) {
    uint32_t partitions = node->limit.partition_count;
    add_attribute(arena, outline, "count", "",
                  node->limit.count == NO_LIMIT ? text_of("all") : number_text(arena, node->limit.count));
    if (node->limit.offset)
        add_attribute(arena, outline, "offset", "after ", number_text(arena, node->limit.offset));
    add_attribute(arena, outline, "withTies", "with ", text_of(node->exprs.count > partitions ? "ties" : ""));
    add_attribute(arena, outline, "partitionBy", "for each ",
                  exprs_text(arena, exprs_slice(node->exprs, 0, partitions), ", "));
}

static void describe_window(Arena *arena, Outline *outline, const Plan *node) {
    uint32_t partitions = node->window.partition_count;
    add_attribute(arena, outline, "partitionBy", "for each ",
                  exprs_text(arena, window_partition(node), ", "));
    add_attribute(arena, outline, "orderBy", "by ",
                  sort_keys_text(arena, exprs_slice(node->exprs, partitions, node->window.order_count),
                                 node->window.orders + partitions));
    if (node->window.pattern)
        add_attribute(arena, outline, "pattern", "pattern ", text_of(node->window.pattern->text));
    if (node->window.rank_limit)
        add_attribute(arena, outline, "rankLimit", "up to rank ",
                      number_text(arena, node->window.rank_limit));
}

static void describe_exchange(Arena *arena, Outline *outline, const Plan *node) {
    const Exchange *exchange = node->exchange;
    add_attribute(arena, outline, "type", "", text_of(exchange_kind_name(exchange->kind)));
    if (node->kind == PLAN_SEND) {
        ExprList keys =
            exprs_slice(node->exprs, exchange->column_count, node->exprs.count - exchange->column_count);
        add_attribute(arena, outline, "keys", "by ", exprs_text(arena, keys, ", "));
        add_attribute(arena, outline, "targetFragmentId", "to fragment ", number_text(arena, exchange->to));
    } else {
        add_attribute(arena, outline, "orderBy", "by ",
                      sort_keys_text(arena, node->exprs, node->merge_orders));
        add_attribute(arena, outline, "sourceFragmentId", "from fragment ",
                      number_text(arena, exchange->from));
    }
    add_attribute(arena, outline, "senders", "by its ",
                  text_of(exchange->first_sender_only ? "first task" : ""));
}

static void describe_arguments(Describer *describer, Outline *outline, const Plan *node) {
    static const char *const joins[] = {"inner", "left", "right",   "full",       "single",    "semi",
                                        "anti",  "mark", "mark in", "right semi", "right anti"};
    static const char *const steps[] = {"", "partial", "merge", "final", "loose"};
    Arena *arena = describer->arena;
    switch (node->kind) {
    case PLAN_SCAN:
        add_attribute(arena, outline, "table", "",
                      note_table(arena, &describer->outline.read, node->scan.table->name));
        FOR_EACH (name, node->scan.table->joined)
            note_table(arena, &describer->outline.read, name);
        break;
    case PLAN_WRITE:
        add_attribute(arena, outline, "table", "",
                      note_table(arena, &describer->outline.written, node->write->name));
        break;
    case PLAN_VALUES:
        LIST_PUSH(arena, &outline->descriptor,
                  (Attribute){"rows", "", number_text(arena, node->row_count),
                              node->row_count == 1 ? " row" : " rows"});
        break;
    case PLAN_SHARED:
        add_attribute(arena, outline, "sharedId", "", number_text(arena, node->shared->id));
        break;
    case PLAN_FILTER:
        add_attribute(arena, outline, "filterPredicate", "", exprs_text(arena, node->exprs, " AND "));
        break;
    case PLAN_JOIN:
        add_attribute(arena, outline, "type", "", text_of(joins[node->join.kind]));
        add_attribute(arena, outline, "criteria", "on ", exprs_text(arena, node->exprs, " AND "));
        break;
    case PLAN_AGGREGATE:
        add_attribute(arena, outline, "type", "", text_of(steps[node->step]));
        add_attribute(arena, outline, "keys", node->step == AGGREGATE_WHOLE ? "" : "by ",
                      exprs_text(arena, aggregate_keys(node), ", "));
        break;
    case PLAN_TOP_N:
        add_attribute(arena, outline, "count", "", number_text(arena, node->sort.count));
        add_attribute(arena, outline, "orderBy", "by ",
                      sort_keys_text(arena, node->exprs, node->sort.orders));
        break;
    case PLAN_SORT:
        add_attribute(arena, outline, "orderBy", "", sort_keys_text(arena, node->exprs, node->sort.orders));
        break;
    case PLAN_LIMIT: describe_limit(arena, outline, node); break;
    case PLAN_SEND:
    case PLAN_RECEIVE: describe_exchange(arena, outline, node); break;
    case PLAN_BUILD_FILTER:
        add_attribute(arena, outline, "keys", "", exprs_text(arena, node->exprs, ", "));
        break;
    case PLAN_PATTERN:
    case PLAN_WINDOW: describe_window(arena, outline, node); break;
    case PLAN_UNNEST:
        add_attribute(arena, outline, "type", "", text_of(node->unnest.is_outer ? "outer" : ""));
        add_attribute(arena, outline, "values", "", exprs_text(arena, node->exprs, ", "));
        break;
    case PLAN_RECURSIVE:
        add_attribute(arena, outline, "type", "", text_of(node->drops_repeats ? "distinct" : "all"));
        break;
    case PLAN_WORKING:
    case PLAN_PROJECT:
    case PLAN_UNION: break;
    }
}

// Takes the line, and leaves `line` empty.
static void add_detail(Outline *outline, TextBuffer *line) {
    if (line->size)
        LIST_PUSH(line->arena, &outline->details, buffer_text(line));
    *line = (TextBuffer){.arena = line->arena};
}

static void describe_assignments(Outline *outline, const Plan *node, TextBuffer *line) {
    ExprList outputs = node->kind == PLAN_WINDOW ? node->added : node->outputs;
    FOR_EACH (expr, node->kind == PLAN_WINDOW ? window_calls(node) : node->exprs) {
        if (node->kind == PLAN_AGGREGATE && step_gives_intermediates(node->step) &&
            expr_at >= node->key_count) {
            buffer_puts(line, "partial "); // it has several outputs
        } else if (expr_equal(expr, outputs.items[expr_at])) {
            continue;
        } else {
            expr_format(line, outputs.items[expr_at]);
            buffer_puts(line, " := ");
        }
        expr_format(line, expr);
        add_detail(outline, line);
    }
}

static void describe_pattern(Outline *outline, const Plan *node, TextBuffer *line) {
    const RowPattern *pattern = node->window.pattern;
    FOR_EACH (condition, pattern->conditions) {
        buffer_printf(line, "%s as ", pattern->variables.items[condition_at]);
        expr_format(line, condition);
        add_detail(outline, line);
    }
    FOR_EACH (column, pattern_measure_columns(node)) {
        expr_format(line, column);
        buffer_puts(line, " := ");
        expr_format(line, pattern->measures.items[column_at]);
        add_detail(outline, line);
    }
}

static bool sends_its_outputs(const Plan *node) {
    bool same = node->exchange->column_count == node->outputs.count;
    FOR_EACH (output, node->outputs)
        same = same && expr_equal(output, node->exprs.items[output_at]);
    return same;
}

static void describe_details(const Describer *describer, Outline *outline, const Plan *node) {
    TextBuffer line = {.arena = describer->arena};
    if (node->kind == PLAN_PROJECT || node->kind == PLAN_AGGREGATE || node->kind == PLAN_WINDOW) {
        describe_assignments(outline, node, &line);
    } else if (node->kind == PLAN_PATTERN) {
        describe_pattern(outline, node, &line);
    } else if (node->kind == PLAN_SCAN && node->exprs.count) {
        buffer_puts(&line, "where ");
        exprs_format(&line, node->exprs, " AND ");
    } else if (node->kind == PLAN_SEND && !sends_its_outputs(node)) {
        buffer_puts(&line, "sends [");
        exprs_format(&line, exprs_slice(node->exprs, 0, node->exchange->column_count), ", ");
        buffer_puts(&line, "]");
    }
    add_detail(outline, &line);
    if (node->kind == PLAN_SCAN && node->scan.table->delegate) {
        buffer_printf(&line, "sends %s",
                      node->scan.table->delegate->describe(plan_scanned(node), describer->arena));
        add_detail(outline, &line);
    }
    if (node->kind == PLAN_SCAN && node->scan.field_paths.count) {
        buffer_puts(&line, "only the fields ");
        exprs_format(&line, node->scan.field_paths, ", ");
        add_detail(outline, &line);
    }
    FOR_EACH (filter, node->join_filters) {
        buffer_printf(&line, "join filter %u %s ", filter.id, node->kind == PLAN_SCAN ? "on" : "from");
        expr_format(&line, filter.expr);
        add_detail(outline, &line);
    }
    if (describer->options->annotate)
        describer->options->annotate(describer->options->context, node, &line);
    add_detail(outline, &line);
}

// A constant may come from a view or a mask, and so be another's secret.
static void describe_contents(Describer *describer, Outline *outline, const Plan *node) {
    describe_arguments(describer, outline, node);
    describe_details(describer, outline, node);
    FOR_EACH (attribute, outline->descriptor)
        outline->descriptor.items[attribute_at].value =
            redact(describer->arena, attribute.value, REDACT_SIGNED_URLS);
    FOR_EACH (detail, outline->details)
        outline->details.items[detail_at] = redact(describer->arena, detail, REDACT_SIGNED_URLS);
}

Outline outline_node(Arena *arena, const Plan *node) {
    Describer describer = {.arena = arena, .options = &(ExplainOptions){0}};
    Outline outline = {.node = node};
    describe_contents(&describer, &outline, node);
    return outline;
}

static Outline *new_outline(Describer *describer, const Plan *node, const char *heading) {
    Outline *outline = ARENA_NEW(describer->arena, Outline);
    *outline = (Outline){.id = describer->next_id++,
                         .node = node,
                         .is_heading = heading,
                         .name = heading ? heading : plan_kind_name(node->kind),
                         .rows = estimate_rows(&describer->estimator, node)};
    if (describer->options->format == EXPLAIN_JSON) // it may read statistics that nothing else needs
        outline->size_bytes = outline->rows * estimate_row_bytes(&describer->estimator, node);
    return outline;
}

static const Outline *describe_node(Describer *describer, const Plan *node) {
    Outline *outline = new_outline(describer, node, NULL);
    describe_contents(describer, outline, node);
    if (node->kind == PLAN_SEND)
        map_put(&describer->sources, (uintptr_t)node->exchange, outline);
    else if (node->kind == PLAN_RECEIVE || node->kind == PLAN_SHARED)
        LIST_PUSH(describer->arena, &describer->readers, outline);
    FOR_EACH (input, node->inputs)
        LIST_PUSH(describer->arena, &outline->children, describe_node(describer, input));
    return outline;
}

// The roots, and then each shared plan once.
static Outline *describe_part(Describer *describer, PlanList roots, const char *heading) {
    Arena *arena = describer->arena;
    Outline *part = new_outline(describer, roots.items[0], heading);
    FOR_EACH (root, roots)
        LIST_PUSH(arena, &part->children, describe_node(describer, root));
    FOR_EACH (root, roots) {
        FOR_EACH (shared, plan_shared_plans(arena, root)) {
            if (map_get(&describer->sources, (uintptr_t)shared))
                continue;
            Outline *outline = new_outline(describer, shared->plan, "Shared");
            map_put(&describer->sources, (uintptr_t)shared, outline);
            add_attribute(arena, outline, "sharedId", "", number_text(arena, shared->id));
            LIST_PUSH(arena, &outline->children, describe_node(describer, shared->plan));
            LIST_PUSH(arena, &part->children, outline);
        }
    }
    LIST_PUSH(arena, &describer->outline.parts, part);
    return part;
}

// The largest task over the mean.
static double skew(uint64_t largest, uint64_t total, uint32_t task_count) {
    return total ? (double)largest * task_count / (double)total : 1;
}

static void describe_stage(Arena *arena, Outline *outline, const StageInfo *stage) {
    TaskProgress all = stage_progress(stage);
    uint32_t count = stage->tasks.count;
    uint64_t most_rows = 0, most_cpu_ns = 0;
    FOR_EACH (task, stage->tasks) {
        most_rows = MAX(most_rows, progress_input_rows(&task.progress));
        most_cpu_ns = MAX(most_cpu_ns, task.progress.cpu_ns);
    }
    TextBuffer line = {.arena = arena};
    buffer_printf(&line, "tasks: %u, splits: %u, CPU: %s, peak memory: %s", count, all.started_splits,
                  duration_format(arena, (int64_t)all.cpu_ns),
                  data_size_format(arena, all.peak_memory_bytes));
    add_detail(outline, &line);
    buffer_printf(&line, "input: %" PRIu64 " rows (%s)", progress_input_rows(&all),
                  data_size_format(arena, progress_input_bytes(&all)));
    if (stage->id > 0) // the root's rows cross no exchange
        buffer_printf(&line, ", output: %" PRIu64 " rows (%s)", all.sent_rows,
                      data_size_format(arena, all.sent_bytes));
    add_detail(outline, &line);
    if (count > 1)
        buffer_printf(&line, "skew: %.2f in input rows, %.2f in CPU",
                      skew(most_rows, progress_input_rows(&all), count),
                      skew(most_cpu_ns, all.cpu_ns, count));
    add_detail(outline, &line);
}

static Describer describer_new(Planner *planner, const ExplainOptions *options) {
    return (Describer){.arena = planner->arena,
                       .estimator = estimator_new(planner),
                       .options = options,
                       .sources.arena = planner->arena};
}

static PlanOutline link_sources(Describer *describer) {
    FOR_EACH (reader, describer->readers) {
        const Plan *node = reader->node;
        reader->source = map_get(&describer->sources, node->kind == PLAN_SHARED ? (uintptr_t)node->shared
                                                                                : (uintptr_t)node->exchange);
    }
    return describer->outline;
}

PlanOutline outline_logical(Planner *planner, const Plan *plan, const ExplainOptions *options) {
    Describer describer = describer_new(planner, options);
    describe_part(&describer, (PlanList){&plan, 1, 1}, "Output");
    return link_sources(&describer);
}

PlanOutline outline_fragments(Planner *planner, const Fragments *fragments, const ExplainOptions *options) {
    Describer describer = describer_new(planner, options);
    describer.outline.distributed = true;
    // Senders first, so that a column's estimate comes from its table and not from the exchange.
    for (uint32_t id = 1; id < fragments->count; id++)
        FOR_EACH (root, fragments->items[id]->roots)
            estimate_rows(&describer.estimator, root);
    FOR_EACH (fragment, *fragments) {
        Outline *part = describe_part(&describer, fragment->roots, "Fragment");
        add_attribute(planner->arena, part, "partitioning", "", text_of(fragment_kind_name(fragment->kind)));
        if (fragment->id < options->stages.count)
            describe_stage(planner->arena, part, &options->stages.items[fragment->id]);
    }
    return link_sources(&describer);
}
