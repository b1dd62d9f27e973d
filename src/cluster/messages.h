// cluster/messages.h: what a coordinator and its workers say of a task.
//
//   POST   /v1/task/ID                                 TaskUpdate; replies with the TaskStatus
//   GET    /v1/task/ID                                 the TaskStatus
//   GET    /v1/task/ID/status/VERSION                  the same, once it is newer or the poll times out
//   DELETE /v1/task/ID                                 ends the task; replies with its last TaskStatus
//   GET    /v1/task/ID/results/BUFFER/TOKEN?max=BYTES  a ResultHeader and frames; forgets those before TOKEN
//   GET    /v1/task/ID/results/BUFFER/TOKEN/acknowledge
//   DELETE /v1/task/ID/results/BUFFER                  the reader wants no more
//
// ID is QUERY.STAGE.TASK, and BUFFER is EXCHANGE-READER. Every request may be repeated.
#pragma once
#include "base/hash.h"
#include "exec/links.h"
#include "exec/task.h"
#include "plan/serial.h"

enum {
    POLL_MS = 500,       // a long poll's wait, and so the heartbeat of a task
    SILENCE_MS = 6000,   // after which a peer counts as frozen
    ABANDONED_MS = 8000, // after which a worker drops a task that nobody asks about
};
#define MS_NS INT64_C(1000000)
#define EVERY_NODE UINT32_MAX

// The same for all tasks of a stage.
typedef struct TaskSpec {
    const char *query_id;
    Session session; // without its metadata
    size_t max_memory_bytes;
    bool is_analyzed;
    NameList node_uris;        // by node; NULL for one that sends nothing to the stage
    uint32_t worker_count;     // the first nodes; a spread stage's task n is on node n
    LIST(uint32_t) placements; // each stage's node, or EVERY_NODE
    Fragment fragment;
} TaskSpec;

typedef struct SplitBatch {
    LIST(Split) splits;
    bool are_last;
} SplitBatch;

typedef struct TaskUpdate {
    uint64_t sequence; // from 1; one that was applied before is ignored
    uint32_t node;
    Text spec;                // in the first
    LIST(SplitBatch) batches; // for each of fragment_scans()
} TaskUpdate;

typedef struct TaskStatus {
    uint64_t version;
    TaskState state;
    Error error;
    uint32_t blamed_node; // for PAGE_TRANSPORT_ERROR: the one that could not be reached
    TaskProgress progress;
    LIST(SplitDemand) demands; // for each of fragment_scans()
    LIST(NodeStats) nodes;     // for each of fragment_nodes(), or none yet
} TaskStatus;

typedef struct ResultHeader {
    uint64_t next_token;
    uint32_t complete, checksum; // each frame has its own
} ResultHeader;

static inline ResultHeader result_header(uint64_t next_token, bool complete) {
    return (ResultHeader){next_token, complete, (uint32_t)hash_combine(hash_mix(next_token + 1), complete)};
}

// A message ends with its checksum. Opening one that is damaged gives a codec that has failed.
Text message_seal(Codec *codec);
Codec message_open(Arena *arena, Text bytes);

MUST_USE bool codec_task_spec(Codec *codec, TaskSpec *spec, ConnectorFinder connectors, Error *err);
void codec_task_update(Codec *codec, TaskUpdate *update);
void codec_task_status(Codec *codec, TaskStatus *status);

// The scans whose splits the scheduler assigns.
PlanList fragment_scans(Arena *arena, const Fragment *fragment);
const char *task_id_format(Arena *arena, const char *query_id, uint32_t stage, uint32_t task);
static inline bool task_state_is_done(TaskState state) { return state >= TASK_STATE_FINISHED; }
// Whether its tasks report the statistics of `nodes`, which are its fragment's.
static inline bool spec_measures(const TaskSpec *spec, PlanList nodes) {
    return spec->is_analyzed || nodes.count <= MOST_SHOWN_OPERATORS;
}
static inline uint32_t spec_task_count(const TaskSpec *spec, uint32_t stage) {
    return spec->placements.items[stage] == EVERY_NODE ? spec->worker_count : 1;
}
static inline uint32_t spec_task_node(const TaskSpec *spec, uint32_t stage, uint32_t task) {
    return spec->placements.items[stage] == EVERY_NODE ? task : spec->placements.items[stage];
}
