#include "load/perf/derived/time_order.h"

#include "tests/unit/unit.h"

#define RECORD_COUNT 5000

struct checker {
    struct perf_stamp last;
    size_t count;
    u64 sum_of_positions;
};

static void check_order(void *context, const struct thread_record *record)
{
    struct checker *checker = context;
    assert_true(!checker->count || perf_stamp_compare(checker->last, record->stamp) < 0);
    assert_int_equal(record->value, record->stamp.time ^ record->stamp.position);
    checker->last = record->stamp;
    checker->count++;
    checker->sum_of_positions += record->stamp.position;
}

/* Each record is up to 100 later than its position, so many have equal times. */
static void add_and_check(size_t held_limit, size_t records_per_release)
{
    struct time_order order;
    struct checker checker = {0};
    uint64_t seed = 17;
    time_order_init(&order, held_limit);
    for (u64 position = 1; position <= RECORD_COUNT; position++) {
        u64 time = position + next_random(&seed) % 100;
        time_order_add(&order, &(struct thread_record){{time, position}, .value = time ^ position},
                       1);
        assert_true(order.held_count < held_limit);
        if (position % records_per_release == 0)
            time_order_release(&order, position, check_order, &checker);
    }
    assert_null(time_order_finish(&order, check_order, &checker));
    assert_int_equal(checker.count, RECORD_COUNT);
    assert_int_equal(checker.sum_of_positions, RECORD_COUNT * (RECORD_COUNT + 1) / 2);
    assert_int_equal(order.run_lengths.count == 0, records_per_release + 100 < held_limit);
    time_order_deinit(&order);
}

TEST(rounds_keep_few_records_in_memory)
{
    add_and_check(300, 50);
}

TEST(without_rounds_sorted_runs_are_merged_from_a_file)
{
    add_and_check(7, SIZE_MAX - 100);
    add_and_check(1500, SIZE_MAX - 100);
    add_and_check(1000, SIZE_MAX - 100);
}

TEST(a_release_waits_once_there_is_a_file)
{
    add_and_check(300, 400);
}

GROUP(time_order, cmocka_unit_test(rounds_keep_few_records_in_memory),
      cmocka_unit_test(without_rounds_sorted_runs_are_merged_from_a_file),
      cmocka_unit_test(a_release_waits_once_there_is_a_file))
