// net/seats.c: a queue for each state, oldest first.
#include "net/seats.h"

#include "base/cpu.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#define FIRST_REQUEST_NS (10 * NANOS_PER_SECOND) // for the TLS handshake and the headers
#define STALL_NS NANOS_PER_SECOND                // after which what a client holds may go to another
#define IDLE_NS (5 * NANOS_PER_SECOND) // after which another connection may be kept open in its place
#define SWEEP_NS (NANOS_PER_SECOND / 4)
#define WEIGHING_PAUSE_NS INT64_C(10000) // for each new seat, which takes a tenth of that to weigh

static uint32_t taken_count(const Seats *seats) {
    const uint32_t *counts = seats->counts;
    return counts[SEAT_NEW] + counts[SEAT_KNOWN] + counts[SEAT_CHECKED] + counts[SEAT_SERVED];
}

static void enqueue(Seats *seats, Seat *seat, SeatState state) {
    seat->state = state;
    seat->since_ns = clock_monotonic_ns();
    TAILQ_INSERT_TAIL(&seats->queues[state], seat, link);
    seats->counts[state]++;
}

void seats_move(Seats *seats, Seat *seat, SeatState state) {
    if (seat->state == SEAT_NONE)
        return;
    TAILQ_REMOVE(&seats->queues[seat->state], seat, link);
    seats->counts[seat->state]--;
    seat->state = SEAT_NONE;
    if (state != SEAT_NONE) {
        enqueue(seats, seat, state);
        return;
    }
    seats->held_bytes -= seat->held_bytes;
    seats->heavy_count -= seat->is_heavy;
}

// The server then finds the connection closed. What the kernel has not sent of a response is dropped too.
static void evict(Seats *seats, Seat *seat) {
    if (seat->held_bytes)
        setsockopt(seat->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    shutdown(seat->fd, SHUT_RDWR);
    seats_move(seats, seat, SEAT_NONE);
}

static struct tcp_info traffic_of(const Seat *seat) {
    struct tcp_info info = {0};
    getsockopt(seat->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info;
}

// The library does not tell how much of a response has been read.
static void evict_unless_reading(Seats *seats, Seat *seat) {
    uint64_t before = seat->delivered_bytes;
    seat->delivered_bytes = traffic_of(seat).tcpi_bytes_acked;
    if (seat->held_bytes && seat->delivered_bytes >= before + PROGRESS_BYTES)
        seats_move(seats, seat, seat->state);
    else
        evict(seats, seat);
}

static void evict_since(Seats *seats, SeatState state, int64_t since_ns) {
    for (Seat *seat; (seat = TAILQ_FIRST(&seats->queues[state])) && seat->since_ns < since_ns;)
        evict_unless_reading(seats, seat);
}

static void evict_stalled_holders(Seats *seats, const Seat *spared) {
    if (seats->held_bytes <= seats->limits.held_bytes)
        return;
    int64_t since_ns = clock_monotonic_ns() - STALL_NS;
    // One client may hold more than the limit, if no other holds anything: a single row can be that large.
    for (Seat *seat = TAILQ_FIRST(&seats->queues[SEAT_KNOWN]), *next;
         seat && seat->since_ns < since_ns && seats->held_bytes > seats->limits.held_bytes; seat = next) {
        next = TAILQ_NEXT(seat, link);
        if (seat != spared && seat->held_bytes && seat->held_bytes < seats->held_bytes)
            evict_unless_reading(seats, seat);
    }
}

// Strangers go first. False if there is none to evict.
static bool evict_heavy(Seats *seats, bool only_idle) {
    int64_t since_ns = only_idle ? clock_monotonic_ns() - IDLE_NS : INT64_MAX;
    for (SeatState state = SEAT_NEW; state <= SEAT_KNOWN; state++) {
        for (Seat *seat = TAILQ_FIRST(&seats->queues[state]); seat && seat->since_ns < since_ns;
             seat = TAILQ_NEXT(seat, link)) {
            if (seat->is_heavy && !(only_idle && seat->held_bytes)) {
                evict(seats, seat);
                return true;
            }
        }
    }
    return false;
}

static void make_heavy(Seats *seats, Seat *seat) {
    seats->heavy_count += !seat->is_heavy && seat->state != SEAT_NONE;
    seat->is_heavy = true;
}

static void shed_weight(Seats *seats) {
    while (seats->heavy_count > seats->limits.heavy_count && evict_heavy(seats, false))
        continue;
}

void seats_burden(Seats *seats, Seat *seat) {
    make_heavy(seats, seat);
    shed_weight(seats);
}

// Half of the heavy seats are left for large requests.
bool seats_keep(Seats *seats, Seat *seat) {
    if (seat->state == SEAT_NONE)
        return true;
    TRY(seats->heavy_count - seat->is_heavy < seats->limits.heavy_count / 2 || evict_heavy(seats, true));
    make_heavy(seats, seat);
    return true;
}

// The library says nothing until a request's headers are whole, but the kernel counts their bytes.
static void weigh_newcomers(Seats *seats) {
    Seat *seat;
    TAILQ_FOREACH(seat, &seats->queues[SEAT_NEW], link) {
        if (!seat->is_heavy && traffic_of(seat).tcpi_bytes_received > LIGHT_SEAT_BYTES)
            make_heavy(seats, seat);
    }
    shed_weight(seats);
}

static bool newcomers_could_overweigh(const Seats *seats) {
    return seats->counts[SEAT_NEW] > seats->limits.heavy_count / 2;
}

static void sweep_by(Seats *seats, int64_t now_ns) {
    int64_t due_ns =
        now_ns + (newcomers_could_overweigh(seats) ? seats->counts[SEAT_NEW] * WEIGHING_PAUSE_NS : SWEEP_NS);
    if (!seats->sweep.timer || due_ns < seats->sweep.due_ns)
        loop_post_at(seats->loop, &seats->sweep, due_ns);
}

static void sweep(LoopJob *job) {
    Seats *seats = CONTAINER_OF(job, Seats, sweep);
    int64_t now_ns = clock_monotonic_ns();
    evict_since(seats, SEAT_NEW, now_ns - MIN(FIRST_REQUEST_NS, seats->limits.idle_ns));
    evict_since(seats, SEAT_KNOWN, now_ns - seats->limits.idle_ns);
    evict_stalled_holders(seats, NULL);
    if (newcomers_could_overweigh(seats))
        weigh_newcomers(seats);
    if (taken_count(seats))
        sweep_by(seats, now_ns);
}

void seats_start(Seats *seats, Loop *loop, SeatLimits limits) {
    *seats = (Seats){.loop = loop, .limits = limits, .sweep.run = sweep};
    for (SeatState state = 0; state < SEAT_STATES; state++)
        TAILQ_INIT(&seats->queues[state]);
}

void seats_stop(Seats *seats) { loop_cancel(seats->loop, &seats->sweep); }

// The longer queue pays, so that neither strangers nor idle clients can push the others out.
void seats_take(Seats *seats, Seat *seat, int fd) {
    uint32_t taken = taken_count(seats);
    *seat = (Seat){.fd = fd};
    enqueue(seats, seat, SEAT_NEW);
    sweep_by(seats, seat->since_ns);
    SeatState longer = seats->counts[SEAT_NEW] > seats->counts[SEAT_KNOWN] ? SEAT_NEW : SEAT_KNOWN;
    if (taken >= seats->limits.count)
        evict(seats, TAILQ_FIRST(&seats->queues[longer]));
}

bool seats_may_wait(const Seats *seats, const Seat *seat, SeatState state) {
    uint32_t eighths = state == SEAT_SERVED ? 6 : 1;
    return seat->state == SEAT_NONE || (seats->counts[state] < seats->limits.count / 8 * eighths &&
                                        (!seat->is_heavy || seats->heavy_count < seats->limits.heavy_count));
}

bool seats_hold(Seats *seats, Seat *seat, size_t size_bytes) {
    if (seat->state == SEAT_NONE)
        return true;
    seats->held_bytes += size_bytes - seat->held_bytes;
    seat->held_bytes = size_bytes;
    if (size_bytes)
        evict_stalled_holders(seats, seat);
    return seats->held_bytes <= MAX(seats->limits.held_bytes, size_bytes);
}
