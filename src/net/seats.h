// net/seats.h: how a server shares its connections and their memory among clients, so that slow ones cannot
// keep others out. A newcomer always gets a seat: when all are taken, the connection that has kept the server
// waiting longest loses its own. Other nodes need no seat once they have signed a request. On the loop only.
// The library's buffer for a connection takes memory only as it is written, and it is all cleared before a
// second request. So most seats are light, and few may be heavy: those that have sent much, or are kept open.
#pragma once
#include "net/loop.h"

#include <sys/queue.h>

enum {
    LIGHT_SEAT_BYTES = 16 << 10, // that its client may have sent
    PROGRESS_BYTES = 64 << 10,   // of a body or a response, for which its client gets more time
};

typedef enum SeatState {
    SEAT_NONE, // a node's connection, or one that has lost its seat
    // The server waits for the client:
    SEAT_NEW,   // which has not had a request admitted yet
    SEAT_KNOWN, // to send or to read, or it is idle
    // The client waits for the server:
    SEAT_CHECKED, // to admit it
    SEAT_SERVED,
    SEAT_STATES,
} SeatState;

typedef struct Seat {
    int fd; // shut down when the seat is lost
    SeatState state;
    bool is_heavy;
    int64_t since_ns;
    size_t held_bytes;        // of a body that is arriving, or a response that is leaving
    uint64_t delivered_bytes; // when that was last looked at
    TAILQ_ENTRY(Seat) link;
} Seat;

typedef struct SeatLimits {
    uint32_t count, heavy_count;
    size_t held_bytes;
    int64_t idle_ns; // how long the server waits for a known client's next step
} SeatLimits;

typedef struct Seats {
    Loop *loop;
    SeatLimits limits;
    TAILQ_HEAD(, Seat) queues[SEAT_STATES]; // by `since_ns`
    uint32_t counts[SEAT_STATES], heavy_count;
    size_t held_bytes;
    LoopJob sweep;
} Seats;

void seats_start(Seats *seats, Loop *loop, SeatLimits limits);
void seats_stop(Seats *seats);

void seats_take(Seats *seats, Seat *seat, int fd);
// Restarts the seat's clock. SEAT_NONE gives it up for good.
void seats_move(Seats *seats, Seat *seat, SeatState state);
// Its client has sent much. That may cost any heavy seat's client, this one included, its connection.
void seats_burden(Seats *seats, Seat *seat);
// Whether the connection may stay open for another request.
bool seats_keep(Seats *seats, Seat *seat);
// Whether the client may wait in that state, and still leave seats for newcomers.
bool seats_may_wait(const Seats *seats, const Seat *seat, SeatState state);
// False if that, with what others hold, is over the limit even without the clients that have stalled.
bool seats_hold(Seats *seats, Seat *seat, size_t size_bytes);
