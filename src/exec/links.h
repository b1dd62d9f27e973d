// exec/links.h: the queues between a task and the other tasks of its query.
// Drivers work at one end of each and the network loop at the other, so all calls are safe from any thread.
// A driver that has changed something calls TaskLinks.notify(); the loop calls task_wake().
#pragma once
#include "plan/plan.h"

// Serialised pages, counted, so that a broadcast or a reader in this process needs no copy.
//   for each page:  | size | checksum | the page (vector/serial.h) |
typedef struct Frame {
    atomic_uint references;
    Block block;
    Text bytes; // within the block
} Frame;

MUST_USE Frame *frame_create(Budget *budget, const Page *page, Error *err);
// Takes a block whose bytes from `offset` to `end` came from another node. NULL if they are damaged.
Frame *frame_adopt(Block *block, size_t offset, size_t end);
void frame_release(void *frame); // takes NULL
// The page at `*offset`, which moves on; NULL at the end, and for one that is malformed. It may have more
// than PAGE_ROWS rows.
Page *frame_read(const Frame *frame, size_t *offset, TypeList types, Arena *arena);

// What a PLAN_SEND has produced, for each task that reads it. A frame stays until its reader has asked for a
// later one, so a repeated request gets the same frames again.
typedef struct Outbox Outbox;

#define EVERY_READER UINT32_MAX

Outbox *outbox_create(Arena *arena, uint32_t reader_count);
uint32_t outbox_reader_count(const Outbox *outbox);
bool outbox_is_full(Outbox *outbox);
void outbox_add(Outbox *outbox, uint32_t reader, Frame *frame); // takes the reference
void outbox_finish(Outbox *outbox);
// Whether every reader has taken all, or wants no more.
bool outbox_is_drained(Outbox *outbox);

typedef struct Delivery {
    Frame *frames[32]; // the caller releases them
    uint32_t count;
    bool complete; // none follows these
} Delivery;

// Forgets the frames before number `token`, and gives those from it on: about `most_bytes`, or none for zero.
// False if they are forgotten already, or yet to be numbered.
MUST_USE bool outbox_fetch(Outbox *outbox, uint32_t reader, uint64_t token, size_t most_bytes, Delivery *out);
bool outbox_has_news(Outbox *outbox, uint32_t reader);
void outbox_close(Outbox *outbox, uint32_t reader);

// What has come for a PLAN_RECEIVE, from each task that sends to it.
typedef struct Inbox Inbox;

#define ANY_SENDER UINT32_MAX

Inbox *inbox_create(Arena *arena, uint32_t sender_count);
uint32_t inbox_sender_count(const Inbox *inbox);
// How many bytes to ask of the sender now.
size_t inbox_room(Inbox *inbox, uint32_t sender);
void inbox_add(Inbox *inbox, uint32_t sender, Frame *frame); // takes the reference
void inbox_finish(Inbox *inbox, uint32_t sender);
// NULL if there is none now; `*ended` then says whether one can still come. `*was_full`: notify the loop.
Frame *inbox_take(Inbox *inbox, uint32_t sender, bool *ended, bool *was_full);
void inbox_close(Inbox *inbox);
bool inbox_is_closed(Inbox *inbox);

// The splits that the scheduler has assigned to one scan of one task.
typedef struct SplitQueue SplitQueue;

typedef struct SplitDemand {
    uint32_t taken;
    uint32_t requests; // rises when the queue has run low, and again when it has run dry
    bool starving;
} SplitDemand;

SplitQueue *split_queue_create(Arena *arena);
void split_queue_add(SplitQueue *queue, const Split *splits, uint32_t count, bool are_last);
// False if there is none now; `*ended` then says whether one can still come. `*asks`: notify the loop.
bool split_queue_take(SplitQueue *queue, Split *split, bool *ended, bool *asks);
SplitDemand split_queue_demand(SplitQueue *queue);

// A task's queues, by plan node. They are asked for while the task is compiled, and outlive it.
typedef struct TaskLinks {
    Outbox *(*outbox)(struct TaskLinks *links, const Plan *send); // NULL if this task need not send
    Inbox *(*inbox)(struct TaskLinks *links, const Plan *receive);
    SplitQueue *(*splits)(struct TaskLinks *links, const Plan *scan); // NULL if the task lists them itself
    void (*notify)(struct TaskLinks *links);
    Budget *budget;        // for frames, which may outlive the task
    uint32_t sender_count; // the tasks of this stage
} TaskLinks;
