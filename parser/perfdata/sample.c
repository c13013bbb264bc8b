#include "parser/perfdata/sample.h"

/* All that `perf record` puts in a sample by default, or with -g, -a or several events. */
#define USUAL_FIELDS                                                                     \
    (SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU | \
     SAMPLE_PERIOD | SAMPLE_CALLCHAIN)

static struct words swap_words(struct words words, struct swap_space *space)
{
    u64 *swapped = space->words + space->used;
    for (size_t i = 0; i < words.count; i++)
        swapped[i] = __builtin_bswap64(words.items[i]);
    space->used += words.count;
    return (struct words){swapped, words.count};
}

static ALWAYS_INLINE struct words take_words(struct cursor *body, u64 count,
                                             struct swap_space *space)
{
    struct span bytes = cursor_array(body, count, sizeof(u64));
    struct words words = {(const unaligned_u64 *)bytes.bytes, bytes.size / sizeof(u64)};
    return unlikely(body->swap) ? swap_words(words, space) : words;
}

struct words read_words(struct cursor *body, u64 count, struct swap_space *space)
{
    return take_words(body, count, space);
}

static ALWAYS_INLINE bool find_event(const struct perf_events *events, const struct cursor *fields,
                                     struct perf_sample *sample)
{
    if (events->list.count <= 1)
        return events->list.count;
    struct cursor body = {.at = fields->at, .left = fields->left, .swap = fields->swap};
    cursor_array(&body, perf_event_sample_id_position(events->list.items), sizeof(u64));
    u64 id = cursor_u64(&body);
    const struct perf_event_id *found = perf_events_find(events, id);
    if (found) {
        sample->event = found->event;
        sample->guest = found->guest;
    }
    return found || !id; /* a synthesized sample has id 0, and is of the first event */
}

static ALWAYS_INLINE void read_fixed_fields(u64 fields, struct cursor *body,
                                            struct perf_sample *sample)
{
    if (fields & SAMPLE_IDENTIFIER)
        cursor_u64(body);
    if (fields & SAMPLE_IP)
        sample->ip = cursor_u64(body);
    if (fields & SAMPLE_TID) {
        sample->pid = (i32)cursor_u32(body);
        sample->tid = (i32)cursor_u32(body);
    }
    if (fields & SAMPLE_TIME)
        sample->stamp.time = cursor_u64(body);
    if (fields & SAMPLE_ADDR)
        sample->data_address = cursor_u64(body);
    if (fields & SAMPLE_ID)
        cursor_u64(body);
    if (fields & SAMPLE_STREAM_ID)
        cursor_u64(body);
    if (fields & SAMPLE_CPU) {
        sample->cpu = (i32)cursor_u32(body);
        cursor_u32(body);
    }
    if (fields & SAMPLE_PERIOD)
        sample->period = cursor_u64(body);
}

static ALWAYS_INLINE struct cursor split_read_field(u64 format, struct cursor *body)
{
    struct cursor field = *body;
    u64 count = format & READ_GROUP ? cursor_u64(body) : 1;
    size_t times = __builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    size_t words_each = 1 + __builtin_popcountll(format & (READ_ID | READ_LOST));
    cursor_array(body, times, sizeof(u64));
    cursor_array(body, count, words_each * sizeof(u64));
    field.left -= body->left;
    return field;
}

/* Since perf 6.16 a BPF program writes off-CPU samples, with the true fields in their payload. */
static void read_off_cpu(struct cursor raw, struct swap_space *space, struct perf_sample *sample)
{
    struct perf_sample real = *sample;
    real.pid = (i32)cursor_u32(&raw);
    real.tid = (i32)cursor_u32(&raw);
    real.period = cursor_u64(&raw);
    real.chain = read_words(&raw, cursor_u64(&raw), space);
    real.ip = real.chain.count > 1 ? real.chain.items[1] : 0;
    real.mode = MODE_USER;
    if (!raw.overrun)
        *sample = real;
}

/* A big-endian compiler allots bit-fields from the top of the word. */
static u64 little_endian_branch_flags(u64 flags)
{
    static const u8 widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3};
    u64 result = 0;
    unsigned shift = 0;
    for (size_t i = 0; i < ARRAY_SIZE(widths); shift += widths[i++])
        result |= (flags >> (64 - shift - widths[i]) & (BIT(widths[i]) - 1)) << shift;
    return result;
}

static struct words read_branches(const struct perf_event *event, struct cursor *body,
                                  struct swap_space *space)
{
    u64 count = cursor_u64(body);
    /* Some kernels leave the index out when there is no branch. */
    if ((event->branch_type & BRANCH_HW_INDEX) && (count || body->left))
        cursor_u64(body);

    struct cursor entries =
        cursor_over(cursor_array(body, count, BRANCH_WORDS * sizeof(u64)), body->swap);
    if (event->has_branch_counters)
        cursor_array(body, count, sizeof(u64));
    if (body->swap == HOST_IS_BIG_ENDIAN)
        return read_words(&entries, entries.left / sizeof(u64), space);

    u64 *words = space->words + space->used;
    size_t size = 0;
    for (; entries.left; size++) {
        u64 word = cursor_u64(&entries);
        words[size] = size % BRANCH_WORDS == 2 ? little_endian_branch_flags(word) : word;
    }
    space->used += size;
    return (struct words){words, size};
}

static void skip_vector_registers(struct cursor *body)
{
    struct cursor sizes = cursor_split(body, 4 * sizeof(u64));
    for (int kind = 0; kind < 2; kind++) { /* vectors, then predicates */
        u64 count = cursor_u64(&sizes), words_each = cursor_u64(&sizes);
        cursor_array(body, count, MIN(words_each, LARGEST_RECORD_SIZE) * sizeof(u64));
    }
}

static void read_user_regs(const struct perf_event *event, struct cursor *body,
                           struct swap_space *space, struct perf_sample *sample)
{
    u64 abi = cursor_u64(body);
    if (!abi) /* a kernel thread */
        return;
    sample->user_is_32_bit = abi & REGS_ABI_32;
    sample->user_regs = read_words(body, __builtin_popcountll(event->user_regs_mask), space);
    if (abi & REGS_ABI_SIMD)
        skip_vector_registers(body);
}

static void read_user_stack(struct cursor *body, struct perf_sample *sample)
{
    u64 size = cursor_u64(body);
    if (!size)
        return;
    sample->user_stack = cursor_bytes(body, size);
    u64 used = cursor_u64(body);
    if (used > sample->user_stack.size)
        cursor_fail(body);
    else
        sample->user_stack.size = used;
    sample->stack_filled = used == size;
}

/* Reads the fields that follow the user stack. */
static void read_tail(const struct perf_event *event, struct cursor *body,
                      struct perf_sample *sample)
{
    u64 fields = event->sample_type;
    struct cursor tail = *body;
    if (fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)) /* the struct has it in its low half */
        sample->latency = cursor_u64(&tail) & (fields & SAMPLE_WEIGHT ? UINT64_MAX : UINT32_MAX);
    if (fields & SAMPLE_DATA_SOURCE)
        sample->data_source = cursor_u64(&tail);
    if (fields & SAMPLE_CGROUP) {
        if (fields & SAMPLE_TRANSACTION)
            cursor_u64(&tail);
        u64 abi = fields & SAMPLE_REGS_INTERRUPT ? cursor_u64(&tail) : 0;
        if (abi)
            cursor_array(&tail, __builtin_popcountll(event->interrupt_regs_mask), sizeof(u64));
        if (abi & REGS_ABI_SIMD)
            skip_vector_registers(&tail);
        if (fields & SAMPLE_PHYSICAL_ADDR)
            cursor_u64(&tail);
        sample->cgroup = cursor_u64(&tail);
    }
    u64 size = __builtin_popcountll(fields & SAMPLE_WORD_TAIL) * sizeof(u64);
    cursor_skip(body, fields & SAMPLE_VARYING_TAIL ? body->left : size);
}

/* Clears field by field, because gcc uses a slow instruction to clear a struct of this size. */
static ALWAYS_INLINE void clear(struct perf_sample *sample, enum cpu_mode mode)
{
    sample->stamp.time = sample->ip = sample->cgroup = sample->event = sample->guest = 0;
    sample->pid = sample->tid = UNKNOWN_TASK;
    sample->cpu = UNKNOWN_CPU;
    sample->mode = mode;
    sample->user_is_32_bit = sample->stack_filled = sample->lacks_deferred_frames = false;
    sample->chain = sample->branches = sample->user_regs = (struct words){0};
    sample->user_stack = sample->raw = (struct span){0};
    sample->data_address = sample->data_source = sample->latency = 0;
}

const char *sample_decode(const struct perf_events *events, struct cursor *body, u16 misc,
                          struct swap_space *space, struct perf_sample *sample,
                          struct cursor *read_field)
{
    clear(sample, misc & MISC_MODE_MASK);
    read_field->left = 0;
    if (space)
        space->used = 0;
    if (!find_event(events, body, sample))
        return "a sample belongs to none of the recording's events";

    const struct perf_event *event = &events->list.items[sample->event];
    u64 fields = event->sample_type;
    sample->period = event->period;
    /* The usual fields are read through a copy of the cursor, which can stay in registers. */
    struct cursor head = {.at = body->at, .left = body->left, .swap = body->swap};
    read_fixed_fields(fields, &head, sample);
    if (unlikely(fields & SAMPLE_READ))
        *read_field = split_read_field(event->read_format, &head);
    if (fields & SAMPLE_CALLCHAIN)
        sample->chain = take_words(&head, cursor_u64(&head), space);
    body->at = head.at;
    body->left = head.left;
    body->overrun |= head.overrun;

    if (fields & SAMPLE_RAW) {
        struct cursor raw = cursor_split(body, cursor_u32(body));
        sample->raw = (struct span){raw.at, raw.left};
        if (event->is_off_cpu)
            read_off_cpu(raw, space, sample);
    }
    if (fields & SAMPLE_BRANCH_STACK)
        sample->branches = read_branches(event, body, space);
    if (fields & SAMPLE_REGS_USER)
        read_user_regs(event, body, space, sample);
    if (fields & SAMPLE_STACK_USER)
        read_user_stack(body, sample);
    if (body->overrun)
        return "a sample is too short for its fields";
    if (unlikely(body->left))
        read_tail(event, body, sample);
    return NULL;
}

bool sample_decode_alone(const struct perf_events *events, struct span bytes, u16 misc,
                         struct perf_sample *sample)
{
    if (events->sample_types & ~USUAL_FIELDS) {
        struct cursor body = cursor_over(bytes, false), read_field;
        return !sample_decode(events, &body, misc, NULL, sample, &read_field) && !body.left &&
               !read_field.left;
    }
    /* This is sample_decode() without what cannot happen, and takes half the time. */
    struct cursor body = {.at = bytes.bytes, .left = bytes.size};
    clear(sample, misc & MISC_MODE_MASK);
    if (!find_event(events, &body, sample))
        return false;
    const struct perf_event *event = &events->list.items[sample->event];
    sample->period = event->period;
    read_fixed_fields(event->sample_type & USUAL_FIELDS, &body, sample);
    if (event->sample_type & SAMPLE_CALLCHAIN)
        sample->chain = take_words(&body, cursor_u64(&body), NULL);
    return !body.overrun && !body.left;
}

static const void *append(u8 **at, const void *bytes, size_t size)
{
    u8 *copy = *at;
    *at += size;
    return size ? memcpy(copy, bytes, size) : copy;
}

struct perf_sample *perf_sample_clone(const struct perf_sample *sample)
{
    size_t words = sample->chain.count + sample->branches.count + sample->user_regs.count;
    struct perf_sample *clone = mem_alloc(1, sizeof *clone + words * sizeof(u64) +
                                                 sample->user_stack.size + sample->raw.size);
    u8 *at = (u8 *)(clone + 1);
    *clone = *sample;
    clone->chain.items = append(&at, sample->chain.items, sample->chain.count * sizeof(u64));
    clone->branches.items =
        append(&at, sample->branches.items, sample->branches.count * sizeof(u64));
    clone->user_regs.items =
        append(&at, sample->user_regs.items, sample->user_regs.count * sizeof(u64));
    clone->user_stack.bytes = append(&at, sample->user_stack.bytes, sample->user_stack.size);
    clone->raw.bytes = append(&at, sample->raw.bytes, sample->raw.size);
    return clone;
}
