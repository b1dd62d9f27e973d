// The queues between tasks: tokens, bounds and damaged frames. Every test must give back all its memory.
#include "exec/links.h"
#include "random.h"

typedef struct Fixture {
    Budget budget;
    Arena *arena;
} Fixture;

static Fixture fixture;

static int set_up(UNUSED void **state) { return !(fixture.arena = arena_create(NULL)); }

static int tear_down(UNUSED void **state) {
    arena_destroy(fixture.arena);
    return fixture.budget.used_bytes != 0;
}

// A page whose rows count up from `first`.
static Frame *numbered(int64_t first, uint32_t row_count) {
    Page *page = page_new(fixture.arena, 1, row_count);
    page->columns[0] = vector_new(fixture.arena, &type_bigint, LAYOUT_I64, row_count);
    for (uint32_t row = 0; row < row_count; row++)
        ((int64_t *)page->columns[0]->values)[row] = first + row;
    Frame *frame = frame_create(&fixture.budget, page, &(Error){0});
    assert_non_null(frame);
    return frame;
}

static int64_t number_at(const Frame *frame, size_t *offset) {
    const Page *page =
        frame_read(frame, offset, (TypeList){(const Type *[]){&type_bigint}, 1, 0}, fixture.arena);
    return page ? (int64_t)vector_get(page->columns[0], 0).integer : -1;
}

// Releases the frame.
static int64_t number_of(Frame *frame) {
    int64_t number = number_at(frame, &(size_t){0});
    frame_release(frame);
    return number;
}

// The frames must be numbered as their tokens.
static void expect_frames(Outbox *outbox, uint32_t reader, uint64_t token, size_t most_bytes, uint32_t count,
                          bool complete) {
    Delivery delivery;
    assert_true(outbox_fetch(outbox, reader, token, most_bytes, &delivery));
    assert_int_equal(delivery.count, count);
    assert_int_equal(delivery.complete, complete);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(number_of(delivery.frames[i]), token + i);
}

static void a_repeated_request_gets_the_same_frames(UNUSED void **state) {
    Outbox *outbox = outbox_create(fixture.arena, 1);
    assert_false(outbox_has_news(outbox, 0));
    for (int64_t i = 0; i < 40; i++)
        outbox_add(outbox, 0, numbered(i, 1));
    expect_frames(outbox, 0, 0, 1, 1, false); // one frame, however large
    expect_frames(outbox, 0, 0, SIZE_MAX, 32, false);
    expect_frames(outbox, 0, 32, SIZE_MAX, 8, false);
    assert_false(outbox_fetch(outbox, 0, 31, SIZE_MAX, &(Delivery){0}));
    assert_false(outbox_fetch(outbox, 0, 41, SIZE_MAX, &(Delivery){0}));
    outbox_finish(outbox);
    expect_frames(outbox, 0, 32, 0, 0, false);
    for (int i = 0; i < 2; i++) {
        expect_frames(outbox, 0, 32, SIZE_MAX, 8, true);
        assert_false(outbox_is_drained(outbox)); // that reply may be lost
    }
    for (int i = 0; i < 2; i++) {
        expect_frames(outbox, 0, 40, 0, 0, true);
        assert_true(outbox_is_drained(outbox));
    }
    assert_int_equal(fixture.budget.used_bytes, 0);
}

static void frames_keep_their_order_as_the_ring_grows(UNUSED void **state) {
    Outbox *outbox = outbox_create(fixture.arena, 1);
    for (uint64_t seed = 1, added = 0, token = 0; added < 500;) {
        for (uint32_t count = 1 + random_below(&seed, 4); count--;)
            outbox_add(outbox, 0, numbered((int64_t)added++, 1));
        expect_frames(outbox, 0, token, SIZE_MAX, (uint32_t)MIN(added - token, 32), false);
        token += random_below(&seed, 2);
    }
}

static void a_broadcast_frame_lasts_until_its_last_reader(UNUSED void **state) {
    Outbox *outbox = outbox_create(fixture.arena, 3);
    outbox_close(outbox, 2);
    outbox_add(outbox, EVERY_READER, numbered(0, 1));
    outbox_add(outbox, 1, numbered(1, 1));
    outbox_finish(outbox);
    assert_false(outbox_has_news(outbox, 2));
    expect_frames(outbox, 0, 0, SIZE_MAX, 1, true);
    expect_frames(outbox, 0, 1, 0, 0, true);
    expect_frames(outbox, 1, 0, SIZE_MAX, 2, true);
    assert_false(outbox_is_drained(outbox));
    outbox_close(outbox, 1);
    assert_true(outbox_is_drained(outbox));
    assert_int_equal(fixture.budget.used_bytes, 0);
}

static void an_outbox_is_full_until_frames_are_acknowledged(UNUSED void **state) {
    Outbox *outbox = outbox_create(fixture.arena, 2);
    for (int64_t i = 0; !outbox_is_full(outbox); i++) {
        assert_true(fixture.budget.used_bytes < 32 << 20);
        outbox_add(outbox, 0, numbered(i, PAGE_ROWS));
    }
    expect_frames(outbox, 0, 0, SIZE_MAX, 32, false);
    assert_true(outbox_is_full(outbox));
    expect_frames(outbox, 0, 32, 0, 0, false);
    assert_false(outbox_is_full(outbox));
}

static void each_sender_has_its_own_room(UNUSED void **state) {
    Inbox *inbox = inbox_create(fixture.arena, 2);
    size_t share = inbox_room(inbox, 1);
    int64_t count = 0;
    for (; inbox_room(inbox, 0); count++) {
        assert_true(fixture.budget.used_bytes < 32 << 20);
        inbox_add(inbox, 0, numbered(count, PAGE_ROWS));
    }
    assert_int_equal(inbox_room(inbox, 1), share);
    for (int64_t i = 0; i < count; i++) {
        bool ended, was_full;
        assert_int_equal(number_of(inbox_take(inbox, 0, &ended, &was_full)), i);
        assert_int_equal(was_full, i == 0); // the loop hears once that there is room
    }
    assert_int_equal(inbox_room(inbox, 0), share);
}

static void an_inbox_ends_with_its_last_sender(UNUSED void **state) {
    Inbox *inbox = inbox_create(fixture.arena, 3);
    bool ended, was_full;
    inbox_add(inbox, 2, numbered(7, 1));
    inbox_finish(inbox, 2);
    inbox_finish(inbox, 0);
    inbox_finish(inbox, 0);
    assert_null(inbox_take(inbox, 0, &ended, &was_full));
    assert_true(ended);
    assert_int_equal(number_of(inbox_take(inbox, ANY_SENDER, &ended, &was_full)), 7);
    assert_null(inbox_take(inbox, ANY_SENDER, &ended, &was_full));
    assert_false(ended);
    inbox_finish(inbox, 1);
    assert_null(inbox_take(inbox, ANY_SENDER, &ended, &was_full));
    assert_true(ended);
}

static void a_closed_inbox_keeps_nothing(UNUSED void **state) {
    Inbox *inbox = inbox_create(fixture.arena, 1);
    inbox_add(inbox, 0, numbered(0, 1));
    inbox_close(inbox);
    inbox_add(inbox, 0, numbered(1, 1));
    assert_true(inbox_is_closed(inbox));
    assert_int_equal(fixture.budget.used_bytes, 0);
}

static void damaged_frames_are_refused(UNUSED void **state) {
    Frame *first = numbered(10, 5), *second = numbered(20, 3);
    size_t cut = first->bytes.size, size = cut + second->bytes.size, offset = 0;
    Block block = block_overdraw(&fixture.budget, size);
    char *bytes = block.data;
    memcpy(bytes, first->bytes.data, cut);
    memcpy(bytes + cut, second->bytes.data, size - cut);
    frame_release(first);
    frame_release(second);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= (char)(1 << bit % 8);
        assert_null(frame_adopt(&block, 0, size));
        bytes[bit / 8] ^= (char)(1 << bit % 8);
    }
    for (size_t end = 1; end < size; end++)
        assert_true(end == cut || !frame_adopt(&block, 0, end));
    Frame *whole = frame_adopt(&block, 0, size);
    assert_null(block.data);
    assert_int_equal(number_at(whole, &offset), 10);
    assert_int_equal(number_at(whole, &offset), 20);
    assert_int_equal(number_at(whole, &offset), -1);
    frame_release(whole);
}

static void a_split_queue_asks_at_half_and_when_dry(UNUSED void **state) {
    SplitQueue *queue = split_queue_create(fixture.arena);
    char location[] = "a.parquet";
    Split splits[4] = {{location, .part = 0}, {location, .part = 1}, {.part = 2}, {location, .part = 3}},
          split;
    bool ended, asks;
    split_queue_add(queue, splits, 4, false);
    *location = 'b';
    for (uint32_t i = 0; i < 6; i++) {
        assert_int_equal(split_queue_take(queue, &split, &ended, &asks), i < 4);
        assert_int_equal(asks, i == 1 || i == 4);
        assert_false(ended);
        assert_true(i >= 4 || split.part == i);
        assert_true(i == 2 ? !split.location : strcmp(split.location, "a.parquet") == 0);
    }
    SplitDemand demand = split_queue_demand(queue);
    assert_true(demand.taken == 4 && demand.requests == 2 && demand.starving);
    split_queue_add(queue, NULL, 0, true);
    assert_false(split_queue_take(queue, &split, &ended, &asks));
    assert_true(ended && !asks);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_repeated_request_gets_the_same_frames),
        TEST(frames_keep_their_order_as_the_ring_grows),
        TEST(a_broadcast_frame_lasts_until_its_last_reader),
        TEST(an_outbox_is_full_until_frames_are_acknowledged),
        TEST(each_sender_has_its_own_room),
        TEST(an_inbox_ends_with_its_last_sender),
        TEST(a_closed_inbox_keeps_nothing),
        TEST(damaged_frames_are_refused),
        TEST(a_split_queue_asks_at_half_and_when_dry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
