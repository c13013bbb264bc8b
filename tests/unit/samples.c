/* PERF_RECORD_SAMPLE. The samples are laid out as perf_event_open(2) describes them. */
#include "parser/perfdata/read_field.h"
#include "parser/perfdata/sample.h"
#include "tests/unit/record_writer.h"

#define MAX_ITEMS 6
#define EVENT_ID 0x1122334455
#define ALL_READ_FORMATS                                                                \
    (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | \
     PERF_FORMAT_GROUP | PERF_FORMAT_LOST)

/* WEIGHT_STRUCT is the one bit above these. The kernel refuses it together with WEIGHT. */
#define ALL_FIELDS (PERF_SAMPLE_WEIGHT_STRUCT - 1)

/* The value of the fields that the parser skips. Read as a count, it would overrun any record. */
#define SKIPPED UINT64_C(0x7e7e7e7e7e7e7e7e)

struct branch {
    u64 from, to;
    u8 mispredicted, predicted, type;
    u16 cycles;
};

/* An event and a value for every field. Only those in its sample_type are written. */
struct example {
    struct perf_event_attr attr;
    u64 id, ip, time, period, cgroup;
    u32 pid, tid, cpu;
    u64 time_enabled, time_running, totals[MAX_ITEMS], ids[MAX_ITEMS];
    u64 chain[MAX_ITEMS], regs[64];
    struct branch branches[MAX_ITEMS];
    u8 stack[MAX_ITEMS * sizeof(u64)];
    size_t group_size, chain_length, branch_count, raw_words, aux_words, stack_size, stack_used;
    enum perf_sample_regs_abi user_abi, interrupt_abi;
};

static u64 random_word(u64 *seed)
{
    u64 word = 0;
    for (int i = 0; i < 3; i++)
        word = word << 31 ^ next_random(seed);
    return word;
}

/* Random values, with every array full and every optional part present. */
static struct example full_example(u64 sample_type, u64 *seed)
{
    struct example e = {
        .attr = {.sample_type = sample_type,
                 .sample_period = 4000,
                 .read_format = ALL_READ_FORMATS,
                 .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX,
                 .sample_regs_user = 0xff0fff,
                 .sample_regs_intr = 0x8000000000000105},
        .id = EVENT_ID,
        .group_size = MAX_ITEMS,
        .chain_length = MAX_ITEMS,
        .branch_count = MAX_ITEMS,
        .raw_words = 2,
        .aux_words = 3,
        .stack_size = sizeof e.stack,
        .stack_used = sizeof e.stack,
        .user_abi = PERF_SAMPLE_REGS_ABI_64,
        .interrupt_abi = PERF_SAMPLE_REGS_ABI_64,
    };
    u64 *words[] = {&e.ip, &e.time, &e.period, &e.cgroup, &e.time_enabled, &e.time_running};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        *words[i] = random_word(seed);
    e.pid = next_random(seed);
    e.tid = next_random(seed);
    e.cpu = next_random(seed);
    for (size_t i = 0; i < MAX_ITEMS; i++) {
        e.totals[i] = random_word(seed);
        e.ids[i] = random_word(seed);
        e.chain[i] = random_word(seed);
        e.branches[i].from = random_word(seed);
        e.branches[i].to = random_word(seed);
        u32 bits = next_random(seed);
        e.branches[i].mispredicted = bits & 1;
        e.branches[i].predicted = !(bits & 1);
        e.branches[i].type = bits >> 1 & 0xf;
        e.branches[i].cycles = bits >> 5;
    }
    for (size_t i = 0; i < ARRAY_SIZE(e.regs); i++)
        e.regs[i] = random_word(seed);
    for (size_t i = 0; i < sizeof e.stack; i++)
        e.stack[i] = next_random(seed);
    return e;
}

static bool has(const struct example *e, u64 field)
{
    return e->attr.sample_type & field;
}

static void put_if(struct writer *writer, bool is_present, u64 value)
{
    if (is_present)
        put_u64(writer, value);
}

static void put_skipped(struct writer *writer, size_t words)
{
    for (size_t i = 0; i < words; i++)
        put_u64(writer, SKIPPED);
}

static void put_read_field(struct writer *writer, const struct example *e)
{
    u64 format = e->attr.read_format;
    bool is_group = format & PERF_FORMAT_GROUP;
    put_u64(writer, is_group ? e->group_size : e->totals[0]);
    put_if(writer, format & PERF_FORMAT_TOTAL_TIME_ENABLED, e->time_enabled);
    put_if(writer, format & PERF_FORMAT_TOTAL_TIME_RUNNING, e->time_running);
    for (size_t i = 0; i < (is_group ? e->group_size : 1); i++) {
        put_if(writer, is_group, e->totals[i]);
        put_if(writer, format & PERF_FORMAT_ID, e->ids[i]);
        put_if(writer, format & PERF_FORMAT_LOST, SKIPPED);
    }
}

/* The bit-fields of perf_branch_entry are mispred:1, predicted:1, in_tx:1, abort:1, cycles:16 and
 * type:4. */
static u64 branch_flags(const struct branch *branch, bool is_big_endian)
{
    u64 mispredicted = branch->mispredicted, predicted = branch->predicted;
    u64 cycles = branch->cycles, type = branch->type;
    if (is_big_endian)
        return mispredicted << 63 | predicted << 62 | cycles << 44 | type << 40;
    return mispredicted | predicted << 1 | cycles << 4 | type << 20;
}

static void put_branch_stack(struct writer *writer, const struct example *e)
{
    put_u64(writer, e->branch_count);
    put_if(writer, e->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, SKIPPED);
    for (size_t i = 0; i < e->branch_count; i++) {
        put_u64(writer, e->branches[i].from);
        put_u64(writer, e->branches[i].to);
        put_u64(writer, branch_flags(&e->branches[i], writer->is_big_endian));
    }
}

static size_t user_reg_count(const struct example *e)
{
    return has(e, PERF_SAMPLE_REGS_USER) && e->user_abi
               ? __builtin_popcountll(e->attr.sample_regs_user)
               : 0;
}

/* The fields up to and including the user stack. */
static void put_head(struct writer *writer, const struct example *e)
{
    put_if(writer, has(e, PERF_SAMPLE_IDENTIFIER), e->id);
    put_if(writer, has(e, PERF_SAMPLE_IP), e->ip);
    if (has(e, PERF_SAMPLE_TID))
        put_u32_pair(writer, e->pid, e->tid);
    put_if(writer, has(e, PERF_SAMPLE_TIME), e->time);
    put_if(writer, has(e, PERF_SAMPLE_ADDR), SKIPPED);
    put_if(writer, has(e, PERF_SAMPLE_ID), e->id);
    put_if(writer, has(e, PERF_SAMPLE_STREAM_ID), SKIPPED);
    if (has(e, PERF_SAMPLE_CPU))
        put_u32_pair(writer, e->cpu, 0);
    put_if(writer, has(e, PERF_SAMPLE_PERIOD), e->period);
    if (has(e, PERF_SAMPLE_READ))
        put_read_field(writer, e);
    if (has(e, PERF_SAMPLE_CALLCHAIN)) {
        put_u64(writer, e->chain_length);
        for (size_t i = 0; i < e->chain_length; i++)
            put_u64(writer, e->chain[i]);
    }
    if (has(e, PERF_SAMPLE_RAW)) { /* its u32 size and its data together fill whole words */
        put_u32_pair(writer, sizeof(u32) + e->raw_words * sizeof(u64), (u32)SKIPPED);
        put_skipped(writer, e->raw_words);
    }
    if (has(e, PERF_SAMPLE_BRANCH_STACK))
        put_branch_stack(writer, e);
    put_if(writer, has(e, PERF_SAMPLE_REGS_USER), e->user_abi);
    for (size_t i = 0; i < user_reg_count(e); i++)
        put_u64(writer, e->regs[i]);
    if (has(e, PERF_SAMPLE_STACK_USER)) {
        put_u64(writer, e->stack_size);
        put_bytes(writer, e->stack, e->stack_size);
        put_if(writer, e->stack_size, e->stack_used);
    }
}

/* The fields after the user stack. Returns the offset at which the cgroup ends. */
static size_t put_tail(struct writer *writer, const struct example *e)
{
    put_if(writer, has(e, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), SKIPPED);
    put_if(writer, has(e, PERF_SAMPLE_DATA_SRC), SKIPPED);
    put_if(writer, has(e, PERF_SAMPLE_TRANSACTION), SKIPPED);
    if (has(e, PERF_SAMPLE_REGS_INTR)) {
        put_u64(writer, e->interrupt_abi);
        put_skipped(writer, e->interrupt_abi ? __builtin_popcountll(e->attr.sample_regs_intr) : 0);
    }
    put_if(writer, has(e, PERF_SAMPLE_PHYS_ADDR), SKIPPED);
    put_if(writer, has(e, PERF_SAMPLE_CGROUP), e->cgroup);
    size_t cgroup_end = writer->size;
    put_if(writer, has(e, PERF_SAMPLE_DATA_PAGE_SIZE), SKIPPED);
    put_if(writer, has(e, PERF_SAMPLE_CODE_PAGE_SIZE), SKIPPED);
    if (has(e, PERF_SAMPLE_AUX)) {
        put_u64(writer, e->aux_words * sizeof(u64));
        put_skipped(writer, e->aux_words);
    }
    return cgroup_end;
}

struct decoded {
    const char *problem;
    struct perf_sample sample;
    struct cursor read_field, rest;
};

/* The result is valid until the next call. */
static struct decoded decode(const struct perf_events *events, struct cursor body, u16 misc)
{
    static struct swap_space space;
    struct decoded result = {.rest = body};
    memset(&result.sample, 0xab, sizeof result.sample); /* so that a field left unset is noticed */
    result.problem =
        sample_decode(events, &result.rest, misc, &space, &result.sample, &result.read_field);
    return result;
}

static void check_read_field(const struct example *e, struct cursor field)
{
    u64 format = e->attr.read_format;
    bool has_times =
        (format & PERF_FORMAT_TOTAL_TIME_ENABLED) && (format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    struct group_read read = {0};
    group_read_decode(&read, format, field);
    assert_int_equal(read.time_enabled, has_times ? e->time_enabled : 0);
    assert_int_equal(read.time_running, has_times ? e->time_running : 0);
    assert_int_equal(read.values.count, format & PERF_FORMAT_GROUP ? e->group_size : 1);
    for (size_t i = 0; i < read.values.count; i++) {
        assert_int_equal(read.values.items[i].total, e->totals[i]);
        assert_int_equal(read.values.items[i].id, format & PERF_FORMAT_ID ? e->ids[i] : 0);
    }
    group_read_deinit(&read);
}

static void check_words(struct words words, const u64 *expected, size_t count)
{
    assert_int_equal(words.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(words.items[i], expected[i]);
}

static void check_arrays(const struct example *e, const struct perf_sample *sample)
{
    check_words(sample->chain, e->chain, has(e, PERF_SAMPLE_CALLCHAIN) ? e->chain_length : 0);
    check_words(sample->user_regs, e->regs, user_reg_count(e));

    /* The flags are delivered in the little-endian layout, whatever the recording's is. */
    u64 branches[MAX_ITEMS * 3];
    for (size_t i = 0; i < MAX_ITEMS; i++) {
        branches[3 * i] = e->branches[i].from;
        branches[3 * i + 1] = e->branches[i].to;
        branches[3 * i + 2] = branch_flags(&e->branches[i], false);
    }
    check_words(sample->branches, branches,
                has(e, PERF_SAMPLE_BRANCH_STACK) ? 3 * e->branch_count : 0);

    bool has_stack = has(e, PERF_SAMPLE_STACK_USER) && e->stack_size;
    assert_int_equal(sample->stack_filled, has_stack && e->stack_used == e->stack_size);
    assert_int_equal(sample->user_stack.size, has_stack ? e->stack_used : 0);
    if (sample->user_stack.size)
        assert_memory_equal(sample->user_stack.bytes, e->stack, e->stack_used);
}

static void check_sample(const struct example *e, const struct perf_sample *sample)
{
    assert_int_equal(sample->ip, has(e, PERF_SAMPLE_IP) ? e->ip : 0);
    assert_int_equal(sample->pid, has(e, PERF_SAMPLE_TID) ? (i32)e->pid : UNKNOWN_TASK);
    assert_int_equal(sample->tid, has(e, PERF_SAMPLE_TID) ? (i32)e->tid : UNKNOWN_TASK);
    assert_int_equal(sample->stamp.time, has(e, PERF_SAMPLE_TIME) ? e->time : 0);
    assert_int_equal(sample->cpu, has(e, PERF_SAMPLE_CPU) ? (i32)e->cpu : UNKNOWN_CPU);
    assert_int_equal(sample->period,
                     has(e, PERF_SAMPLE_PERIOD) ? e->period : e->attr.sample_period);
    assert_int_equal(sample->cgroup, has(e, PERF_SAMPLE_CGROUP) ? e->cgroup : 0);
    assert_int_equal(sample->user_is_32_bit,
                     has(e, PERF_SAMPLE_REGS_USER) && e->user_abi == PERF_SAMPLE_REGS_ABI_32);
    assert_int_equal(sample->guest, 0);
    assert_false(sample->lacks_deferred_frames);
    check_arrays(e, sample);
}

/* Writes the example in each byte order, and checks all that is decoded from it. */
static void check_round_trip(const struct example *e)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        struct perf_events events = {0};
        add_event(&events, &e->attr, e->id, is_big);
        struct writer writer = {.is_big_endian = is_big};
        put_head(&writer, e);
        put_tail(&writer, e);

        struct decoded got = decode(&events, written(&writer), PERF_RECORD_MISC_USER);
        assert_null(got.problem);
        assert_int_equal(got.rest.left, 0);
        assert_int_equal(got.sample.event, 0);
        check_sample(e, &got.sample);
        if (has(e, PERF_SAMPLE_READ))
            check_read_field(e, got.read_field);
        else
            assert_int_equal(got.read_field.left, 0);
        perf_events_deinit(&events);
    }
}

static void check_fields(u64 sample_type)
{
    u64 seed = sample_type;
    struct example e = full_example(sample_type, &seed);
    check_round_trip(&e);
}

TEST(each_field_alone_and_with_each_other)
{
    check_fields(0);
    for (u64 one = 1; one <= PERF_SAMPLE_WEIGHT_STRUCT; one <<= 1) {
        for (u64 other = 1; other <= one; other <<= 1) {
            if ((one | other) != (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
                check_fields(one | other);
        }
    }
}

TEST(all_fields_together_and_all_but_one)
{
    check_fields(ALL_FIELDS);
    check_fields(ALL_FIELDS ^ PERF_SAMPLE_WEIGHT ^ PERF_SAMPLE_WEIGHT_STRUCT);
    for (u64 field = 1; field < PERF_SAMPLE_WEIGHT_STRUCT; field <<= 1)
        check_fields(ALL_FIELDS ^ field);
}

TEST(the_cgroup_follows_interrupt_registers_of_any_number)
{
    static const u64 masks[] = {1, 0xff0fff, UINT64_MAX};
    u64 seed = 1;
    struct example e = full_example(PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CGROUP, &seed);
    for (size_t i = 0; i < ARRAY_SIZE(masks); i++) {
        e.attr.sample_regs_intr = masks[i];
        for (e.interrupt_abi = PERF_SAMPLE_REGS_ABI_NONE;
             e.interrupt_abi <= PERF_SAMPLE_REGS_ABI_64; e.interrupt_abi++)
            check_round_trip(&e);
    }
}

TEST(every_read_format_with_groups_of_each_size)
{
    u64 seed = 2;
    struct example e = full_example(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN, &seed);
    for (e.attr.read_format = 0; e.attr.read_format <= ALL_READ_FORMATS; e.attr.read_format++) {
        for (e.group_size = 1; e.group_size <= MAX_ITEMS; e.group_size++)
            check_round_trip(&e);
    }
}

TEST(branch_stacks_with_and_without_a_hardware_index)
{
    u64 seed = 3;
    struct example e = full_example(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER, &seed);
    for (e.branch_count = 0; e.branch_count <= MAX_ITEMS; e.branch_count++) {
        e.attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
        check_round_trip(&e);
        e.attr.branch_sample_type |= PERF_SAMPLE_BRANCH_HW_INDEX;
        check_round_trip(&e);
    }
}

TEST(user_registers_and_stacks_that_are_absent_partial_or_full)
{
    u64 seed = 4;
    struct example e =
        full_example(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CGROUP, &seed);
    for (e.user_abi = PERF_SAMPLE_REGS_ABI_NONE; e.user_abi <= PERF_SAMPLE_REGS_ABI_64;
         e.user_abi++) {
        for (e.stack_size = 0; e.stack_size <= sizeof e.stack; e.stack_size += sizeof(u64)) {
            for (e.stack_used = 0; e.stack_used <= e.stack_size; e.stack_used++)
                check_round_trip(&e);
        }
    }
}

/* Whether the parser rejects these words as the body of a sample that has only this field. */
static bool is_rejected(u64 field, const u64 *words, size_t count, bool is_big_endian)
{
    struct perf_events events = {0};
    add_event(&events,
              &(struct perf_event_attr){.sample_type = field, .read_format = PERF_FORMAT_GROUP},
              EVENT_ID, is_big_endian);
    struct writer writer = {.is_big_endian = is_big_endian};
    for (size_t i = 0; i < count; i++)
        put_u64(&writer, words[i]);
    bool has_problem = decode(&events, written(&writer), 0).problem != NULL;
    perf_events_deinit(&events);
    return has_problem;
}

TEST(a_stack_cannot_use_more_than_its_size)
{
    for (int is_big = 0; is_big < 2; is_big++) {
        assert_false(is_rejected(PERF_SAMPLE_STACK_USER, (u64[]){8, SKIPPED, 8}, 3, is_big));
        assert_true(is_rejected(PERF_SAMPLE_STACK_USER, (u64[]){8, SKIPPED, 9}, 3, is_big));
    }
}

TEST(a_count_whose_size_overflows_is_rejected)
{
    static const u64 fields[] = {PERF_SAMPLE_READ, PERF_SAMPLE_CALLCHAIN, PERF_SAMPLE_BRANCH_STACK};
    for (int is_big = 0; is_big < 2; is_big++) {
        for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
            assert_false(is_rejected(fields[i], (u64[]){1, 0, 0, 0}, 4, is_big));
            assert_true(is_rejected(fields[i], (u64[]){BIT(61) + 1, 0, 0, 0}, 4, is_big));
        }
    }
}

/* A sample that is cut after its user stack is still of use, so it is kept. */
static void check_every_truncation(const struct example *e, bool is_big_endian)
{
    struct perf_events events = {0};
    add_event(&events, &e->attr, e->id, is_big_endian);
    struct writer writer = {.is_big_endian = is_big_endian};
    put_head(&writer, e);
    size_t head_size = writer.size, cgroup_end = put_tail(&writer, e);

    for (size_t size = 0; size < writer.size; size++) {
        u8 *copy;
        struct decoded got = decode(&events, truncated(&writer, size, &copy), 0);
        assert_int_equal(got.problem != NULL, size < head_size);
        if (!got.problem) {
            struct example expected = *e;
            expected.cgroup = size >= cgroup_end ? e->cgroup : 0;
            check_sample(&expected, &got.sample);
        }
        free(copy);
    }
    perf_events_deinit(&events);
}

TEST(truncation_at_every_length)
{
    u64 seed = 5;
    for (int is_big = 0; is_big < 2; is_big++) {
        struct example e = full_example(ALL_FIELDS, &seed);
        check_every_truncation(&e, is_big);
        for (e.attr.sample_type = 1; e.attr.sample_type <= PERF_SAMPLE_WEIGHT_STRUCT;
             e.attr.sample_type <<= 1)
            check_every_truncation(&e, is_big);
    }
}

/* The id is the first word with IDENTIFIER. With ID, its place depends on the fields before it. */
TEST(the_id_chooses_the_event_and_its_layout)
{
    static const u64 common[] = {
        PERF_SAMPLE_ID,
        PERF_SAMPLE_ID | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP,
    };
    static const struct {
        u64 id;
        u32 event;
    } cases[] = {{100, 0}, {200, 1}, {0, 0} /* perf synthesized it */, {300, NO_ID}};

    u64 seed = 6;
    for (int is_big = 0; is_big < 2; is_big++) {
        for (size_t i = 0; i < ARRAY_SIZE(common); i++) {
            struct example examples[2];
            examples[0] = full_example(common[i] | PERF_SAMPLE_CPU, &seed);
            examples[1] = full_example(common[i] | PERF_SAMPLE_CALLCHAIN, &seed);
            struct perf_events events = {0};
            add_event(&events, &examples[0].attr, 100, is_big);
            add_event(&events, &examples[1].attr, 200, is_big);
            assert_null(perf_events_check_newest(&events));

            for (size_t j = 0; j < ARRAY_SIZE(cases); j++) {
                struct example *e = &examples[cases[j].event == 1];
                struct writer writer = {.is_big_endian = is_big};
                e->id = cases[j].id;
                put_head(&writer, e);
                struct decoded got = decode(&events, written(&writer), 0);
                assert_int_equal(got.problem ? NO_ID : got.sample.event, cases[j].event);
                if (!got.problem)
                    check_sample(e, &got.sample);
            }
            perf_events_deinit(&events);
        }
    }
}

TEST(the_mode_comes_from_the_low_bits_of_misc)
{
    static const u8 modes[][2] = {
        {PERF_RECORD_MISC_KERNEL, MODE_KERNEL},
        {PERF_RECORD_MISC_USER, MODE_USER},
        {PERF_RECORD_MISC_HYPERVISOR, MODE_HYPERVISOR},
        {PERF_RECORD_MISC_GUEST_KERNEL, MODE_GUEST_KERNEL},
        {PERF_RECORD_MISC_GUEST_USER, MODE_GUEST_USER},
    };
    struct perf_events events = {0};
    struct writer empty = {0};
    add_event(&events, &(struct perf_event_attr){0}, EVENT_ID, false);
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        u16 misc = modes[i][0] | PERF_RECORD_MISC_EXACT_IP;
        assert_int_equal(decode(&events, written(&empty), misc).sample.mode, modes[i][1]);
    }
    perf_events_deinit(&events);
}

TEST(a_clone_outlives_its_record)
{
    u64 seed = 7;
    struct example e = full_example(ALL_FIELDS, &seed);
    struct perf_events events = {0};
    struct writer writer = {.is_big_endian = HOST_IS_BIG_ENDIAN};
    add_event(&events, &e.attr, e.id, HOST_IS_BIG_ENDIAN);
    put_head(&writer, &e);
    put_tail(&writer, &e);

    struct decoded got = decode(&events, written(&writer), 0);
    struct perf_sample *clone = perf_sample_clone(&got.sample);
    memset(writer.bytes, 0, sizeof writer.bytes);
    check_sample(&e, clone);
    free(clone);
    perf_events_deinit(&events);
}

TEST(random_fields_of_random_sizes_survive_a_round_trip)
{
    u64 seed = 8;
    for (int i = 0; i < 5000; i++) {
        u64 fields = next_random(&seed) & (ALL_FIELDS | PERF_SAMPLE_WEIGHT_STRUCT);
        struct example e =
            full_example(fields & PERF_SAMPLE_WEIGHT ? fields & ALL_FIELDS : fields, &seed);
        e.attr.read_format = next_random(&seed) & ALL_READ_FORMATS;
        e.attr.branch_sample_type = next_random(&seed) & PERF_SAMPLE_BRANCH_HW_INDEX;
        e.attr.sample_regs_user = random_word(&seed);
        e.attr.sample_regs_intr = random_word(&seed);
        e.user_abi = next_random(&seed) % (PERF_SAMPLE_REGS_ABI_64 + 1);
        e.interrupt_abi = next_random(&seed) % (PERF_SAMPLE_REGS_ABI_64 + 1);
        e.group_size = 1 + next_random(&seed) % MAX_ITEMS;
        size_t *counts[] = {&e.chain_length, &e.branch_count, &e.raw_words, &e.aux_words,
                            &e.stack_size};
        for (size_t j = 0; j < ARRAY_SIZE(counts); j++)
            *counts[j] = next_random(&seed) % (MAX_ITEMS + 1);
        e.stack_size *= sizeof(u64);
        e.stack_used = next_random(&seed) % (e.stack_size + 1);
        check_round_trip(&e);
    }
}

GROUP(samples, cmocka_unit_test(each_field_alone_and_with_each_other),
      cmocka_unit_test(all_fields_together_and_all_but_one),
      cmocka_unit_test(the_cgroup_follows_interrupt_registers_of_any_number),
      cmocka_unit_test(every_read_format_with_groups_of_each_size),
      cmocka_unit_test(branch_stacks_with_and_without_a_hardware_index),
      cmocka_unit_test(user_registers_and_stacks_that_are_absent_partial_or_full),
      cmocka_unit_test(a_stack_cannot_use_more_than_its_size),
      cmocka_unit_test(a_count_whose_size_overflows_is_rejected),
      cmocka_unit_test(truncation_at_every_length),
      cmocka_unit_test(the_id_chooses_the_event_and_its_layout),
      cmocka_unit_test(the_mode_comes_from_the_low_bits_of_misc),
      cmocka_unit_test(a_clone_outlives_its_record),
      cmocka_unit_test(random_fields_of_random_sizes_survive_a_round_trip))
