// What nodes send each other: pages, the plans of tasks, and tasks' updates and statuses. No input has a
// checksum; a target adds the right one.
#include "target.h"

#include "analyze/analyze.h"
#include "cluster/messages.h"
#include "optimize/distribute.h"
#include "optimize/optimize.h"
#include "query/catalogs/catalog.h"
#include "sql/parser.h"
#include "type/type_codec.h"
#include "vector/serial.h"

static void code_types(Codec *codec, TypeList *types) {
    CODEC_LIST(codec, types);
    for (uint32_t i = 0; i < types->count; i++) {
        type_codec(codec, &types->items[i]);
        codec_require(codec, types->items[i]);
    }
}

// The types of the columns, and then the page.
static bool run_page(Arena *arena, Text input) {
    Codec codec = codec_reader(arena, input);
    TypeList types = {0};
    code_types(&codec, &types);
    TRY(!codec.failed);
    const uint64_t header[] = {codec.in.size, hash_text(codec.in)};
    Block *block = arena_block(arena);
    *block = block_overdraw(arena_budget(arena), sizeof header + codec.in.size);
    memcpy(mempcpy(block->data, header, sizeof header), codec.in.data, codec.in.size);
    Frame *frame = frame_adopt(block, 0, sizeof header + codec.in.size);
    TRY(frame);
    arena_defer(arena, frame_release, frame);
    const Page *page = frame_read(frame, &(size_t){0}, types, arena);
    TRY(page);
    for (uint32_t i = 0; i < page->column_count; i++) {
        EXPECT(fuzz_use_vector(arena, page->columns[i], &(Error){0}));
        vectors_hash(arena, (const Vector *const *)&page->columns[i], 1, page->row_count);
    }
    return true;
}

typedef struct PageSeeds {
    Arena *arena;
    Texts *seeds;
} PageSeeds;

static bool add_page(void *context, const Page *page, uint32_t *row UNUSED, Error *err UNUSED) {
    enum { MOST_ROWS = 20 };
    const PageSeeds *out = context;
    page = page_slice(out->arena, page, 0, MIN(page->row_count, MOST_ROWS));
    TypeList types = {0};
    for (uint32_t i = 0; i < page->column_count; i++)
        LIST_PUSH(out->arena, &types, page->columns[i]->type);
    Codec codec = codec_writer(out->arena);
    code_types(&codec, &types);
    size_t size_bytes = page_serial_size(page);
    char *bytes = arena_alloc_raw(out->arena, size_bytes);
    page_serialize(page, bytes);
    codec_bytes(&codec, bytes, size_bytes);
    LIST_PUSH(out->arena, out->seeds, buffer_text(&codec.out));
    return true;
}

static const Ast *parse_query(Arena *arena, Text sql) {
    const Ast *ast = parse_statement(arena, sql, &(Error){0});
    return ast && ast->kind == AST_QUERY ? ast : NULL;
}

static void derive_page(Arena *arena, Text sql, Texts *seeds) {
    if (parse_query(arena, sql))
        fuzz_query(sql, add_page, &(PageSeeds){arena, seeds});
}

// What is read can be written and read again.
static bool run_plan(Arena *arena, Text input) {
    const ConnectorFinder connectors = {.find = engine_find_connector, .context = fuzz_engine()};
    TaskSpec spec = {0};
    Error err = {0};
    Codec reader = codec_reader(arena, input), writer = codec_writer(arena);
    if (!codec_task_spec(&reader, &spec, connectors, &err)) {
        EXPECT(err.message[0]);
        return false;
    }
    FOR_EACH (scan, fragment_scans(arena, &spec.fragment))
        EXPECT(scan->scan.table->ops->read);
    EXPECT(codec_task_spec(&writer, &spec, connectors, &err));
    reader = codec_reader(arena, buffer_text(&writer.out));
    EXPECT(codec_task_spec(&reader, &(TaskSpec){0}, connectors, &err));
    return true;
}

static bool plan_fragments(Arena *arena, Text sql, Session *session, Fragments *out) {
    static const char *const names[] = {"lake", "tpch"};
    Catalogs *catalogs = ARENA_NEW(arena, Catalogs);
    catalogs->files = engine_find_connector(fuzz_engine(), NULL, text_of(""), arena, &(Error){0});
    for (size_t i = 0; i < COUNT_OF(names); i++)
        LIST_PUSH(arena, &catalogs->list,
                  (Catalog){.name = names[i],
                            .connector = engine_find_connector(fuzz_engine(), names[i], text_of(""), arena,
                                                               &(Error){0})});
    session->metadata = metadata_create(arena, catalogs, NULL);
    Planner planner = {.arena = arena, .session = session, .err = &(Error){0}};
    const Ast *ast = parse_query(arena, sql);
    QueryPlan query;
    return ast && analyze_query(&planner, ast, &query) && (query.plan = optimize(&planner, query.plan)) &&
           distribute(&planner, query.plan, (ClusterShape){.node_count = 2}, out);
}

// A task for each stage but the root, which never travels. Each of them must be taken.
static void derive_plan(Arena *arena, Text sql, Texts *seeds) {
    const char *uris[] = {"a", "b"};
    TaskSpec spec = {.query_id = "q",
                     .session = {{.user = "u", .catalog = "tpch", .schema = "tiny"},
                                 {.force_exchanges = true},
                                 .path = ""},
                     .node_uris = {uris, COUNT_OF(uris), 0},
                     .worker_count = COUNT_OF(uris)};
    Fragments fragments = {0};
    if (!plan_fragments(arena, sql, &spec.session, &fragments))
        return;
    FOR_EACH (fragment, fragments)
        LIST_PUSH(arena, &spec.placements, fragment_is_spread(fragment) ? EVERY_NODE : 0);
    FOR_EACH (fragment, fragments) {
        if (fragment->kind == FRAGMENT_COORDINATOR)
            continue;
        Codec codec = codec_writer(arena);
        spec.fragment = *fragment;
        EXPECT(codec_task_spec(&codec, &spec, (ConnectorFinder){0}, &(Error){0}) &&
               run_plan(arena, buffer_text(&codec.out)));
        LIST_PUSH(arena, seeds, buffer_text(&codec.out));
    }
}

// The same bytes are read as either message.
static bool run_task(Arena *arena, Text input) {
    Codec sealing = codec_writer(arena);
    codec_bytes(&sealing, (void *)input.data, input.size);
    Codec as_update = message_open(arena, message_seal(&sealing)), as_status = as_update;
    TaskUpdate update = {0};
    TaskStatus status = {0};
    codec_task_update(&as_update, &update);
    codec_task_status(&as_status, &status);
    FOR_EACH (batch, update.batches)
        FOR_EACH (split, batch.splits)
            split_copy(arena, split);
    EXPECT(task_state_name(status.state)[0] && error_name(status.error.code)[0]);
    return !as_update.failed || !as_status.failed;
}

static void derive_task(Arena *arena, Text sql, Texts *seeds) {
    Text text = {sql.data, sql.size % 40};
    SplitBatch batch = {.are_last = sql.size % 2};
    LIST_PUSH(arena, &batch.splits, (Split){"a/b.parquet", .count = sql.size, .details = text});
    TaskUpdate update = {.sequence = 1, .spec = text, .batches = {&batch, 1, 0}};
    TaskStatus status = {.state = sql.size % 2 ? TASK_STATE_FAILED : TASK_STATE_RUNNING,
                         .error = query_canceled,
                         .demands = {&(SplitDemand){0}, 1, 0},
                         .nodes = {&(NodeStats){0}, 1, 0}};
    Codec first = codec_writer(arena), second = codec_writer(arena);
    codec_task_update(&first, &update);
    codec_task_status(&second, &status);
    LIST_PUSH(arena, seeds, buffer_text(&first.out));
    LIST_PUSH(arena, seeds, buffer_text(&second.out));
}

const FuzzTarget fuzz_page = {"page", run_page, derive_page}, fuzz_plan = {"plan", run_plan, derive_plan},
                 fuzz_task = {"task", run_task, derive_task};
