#include "parser/pt/repeats.h"

#define REPEAT_LIMIT (BIT(REPEAT_INDEX_BITS) / 4)
#define STEP_LIMIT 100000 /* of all repeats together */

#define CREDIT_LIMIT 4096
#define COST_OF_A_MISS 2 /* hits */
#define SKIPPED_RUNS 16384

/* Fewer steps than the ring is deep, so that a repeat cannot overwrite its own return addresses. */
#define LONGEST_REPEAT (PT_RETURN_DEPTH - 1)

void pt_repeats_clear(struct pt_repeats *self)
{
    self->list.count = self->steps.count = self->returns.count = 0;
    vec_reserve(&self->returns, 1);
    self->credit = CREDIT_LIMIT;
    self->runs_to_skip = 0;
    memset(self->index, 0, sizeof self->index);
    memset(self->seen, 0, sizeof self->seen);
}

void pt_repeats_deinit(struct pt_repeats *self)
{
    vec_deinit(&self->list);
    vec_deinit(&self->steps);
    vec_deinit(&self->returns);
}

/* Using repeats. This is the hot loop of decoding, and is bound by its number of instructions. */

#define HAS_TIP 1 /* in a key's circumstances */

static inline bool pt_repeat_has_tip(struct pt_repeat_key key)
{
    return key.circumstances & HAS_TIP;
}

static inline u64 circumstances_of(const struct pt_walker *walker)
{
    return (u64)pt_space_at(walker->exec_context, walker->runtime_addr) << 32 | walker->width << 1;
}

struct pt_repeat_key pt_repeat_key(const struct pt_walker *walker, struct pt_run run)
{
    return (struct pt_repeat_key){
        .runtime_addr = walker->runtime_addr,
        .tnt_bytes = run.tnt_bytes,
        .return_addr = walker->returns[walker->return_top % PT_RETURN_DEPTH].runtime_addr,
        .circumstances = circumstances_of(walker) | (run.tip_size ? HAS_TIP : 0),
    };
}

static ALWAYS_INLINE u64 pt_repeat_hash(struct pt_repeat_key key)
{
    return key.runtime_addr * UINT64_C(0x9e3779b97f4a7c15) +
           (key.tnt_bytes + key.circumstances) * UINT64_C(0xc2b2ae3d27d4eb4f) +
           key.return_addr * UINT64_C(0x165667b19e3779f9);
}

/* The walker's ring, with its position in registers. */
struct ring {
    struct pt_return *slots;
    u32 top, count;
};

static ALWAYS_INLINE bool applies(const struct pt_repeats *self, const struct pt_repeat *repeat,
                                  struct pt_repeat_key key, struct ring ring)
{
    if (unlikely(repeat->key.runtime_addr != key.runtime_addr) ||
        unlikely(repeat->key.tnt_bytes != key.tnt_bytes) ||
        unlikely(repeat->key.return_addr != key.return_addr) ||
        unlikely(repeat->key.circumstances != key.circumstances) ||
        unlikely(repeat->pop_count > ring.count))
        return false;
    for (u32 i = 1; unlikely(i < repeat->pop_count); i++) {
        if (ring.slots[(ring.top - i) % PT_RETURN_DEPTH].runtime_addr !=
            self->returns.items[repeat->first_return + i].runtime_addr)
            return false;
    }
    return true;
}

/* Returns the index in `list` plus one, or 0. */
static ALWAYS_INLINE size_t find(const struct pt_repeats *self, struct pt_repeat_key key,
                                 struct ring ring)
{
    u16 first = pt_repeat_hash(key) >> (64 - REPEAT_INDEX_BITS), probe = first;
    size_t number = self->index[probe];
    while (number && unlikely(!applies(self, &self->list.items[number - 1], key, ring)))
        number = (u16)(++probe - first) < REPEAT_PROBE_LIMIT ? self->index[probe] : 0;
    return number;
}

static ALWAYS_INLINE void apply(const struct pt_repeats *self, const struct pt_repeat *repeat,
                                struct ring *ring)
{
    ring->top -= repeat->pop_count;
    ring->count -= repeat->pop_count;
    for (u32 i = 0; i < repeat->push_count; i++, ring->count++)
        ring->slots[++ring->top % PT_RETURN_DEPTH] =
            self->returns.items[repeat->first_return + repeat->pop_count + i];
    ring->count = MIN(ring->count, repeat->depth_limit);
    if (unlikely(repeat->ends_in_return) && ring->count) {
        ring->top--;
        ring->count--;
    }
}

/* Returns NULL if no repeat applies. */
static ALWAYS_INLINE const struct pt_repeat *use_one(const struct pt_repeats *self,
                                                     struct ring *ring, u64 runtime_addr,
                                                     u64 tnt_bytes, u64 circumstances,
                                                     struct pt_step *step)
{
    struct pt_repeat_key key = {runtime_addr, tnt_bytes,
                                ring->slots[ring->top % PT_RETURN_DEPTH].runtime_addr,
                                circumstances};
    size_t number = find(self, key, *ring);
    if (unlikely(!number))
        return NULL;
    const struct pt_repeat *repeat = &self->list.items[number - 1];
    step->first = repeat->first;
    step->runtime_addr = runtime_addr;
    step->nanoseconds = step->cycles = 0;
    step->instructions = repeat->instructions;
    step->index = number - 1;
    step->kind = STEP_REPEAT;
    apply(self, repeat, ring);
    return repeat;
}

enum pt_repeats_stop pt_repeats_use(struct pt_repeats *self, struct pt_walker *walker,
                                    struct pt_reader *reader, size_t size)
{
    struct pt_steps *steps = walker->steps;
    vec_reserve(&steps->list, size);
    struct pt_step *first = steps->list.items + steps->list.count, *step = first;
    struct ring ring = {walker->returns, walker->return_top, walker->return_count};
    const u8 *at = reader->at, *end = at + MIN(size, reader->end - at - PT_RUN_READ_SIZE + 1);
    u64 runtime_addr = walker->runtime_addr, last_ip = reader->last_ip;
    u64 circumstances = circumstances_of(walker) | HAS_TIP;

    enum pt_repeats_stop stop = STOPS_AT_LIMIT;
    const struct pt_repeat *without_tip = NULL;
    do {
        struct pt_run run = pt_run_at(at, last_ip);
        if (unlikely(!run.tip_size)) {
            if (run.tnt_size)
                without_tip = use_one(self, &ring, runtime_addr, run.tnt_bytes,
                                      circumstances - HAS_TIP, step);
            stop = run.tnt_size && !without_tip ? STOPS_AT_NEW_RUN : STOPS_AT_OTHER_PACKET;
            at += without_tip ? run.tnt_size : 0;
            break;
        }
        if (!use_one(self, &ring, runtime_addr, run.tnt_bytes, circumstances, step)) {
            stop = STOPS_AT_NEW_RUN;
            break;
        }
        step++;
        at += run.tnt_size + run.tip_size;
        runtime_addr = last_ip = run.target;
    } while (at < end);
    if (at == reader->at)
        return stop;

    /*
     * After a branch into or out of the kernel, the lookup used the wrong address space. So the
     * next run may have a repeat after all, and the caller must try again.
     */
    if ((runtime_addr ^ walker->runtime_addr) >> 63)
        stop = STOPS_AT_LIMIT;
    if (step > first)
        walker->confirmed = step - steps->list.items;
    step += without_tip != NULL;
    self->credit += step - first;
    steps->list.count = step - steps->list.items;
    reader->at = at;
    reader->last_ip = last_ip;
    walker->return_top = ring.top;
    walker->return_count = ring.count;
    walker->has_switched = false;
    pt_walker_jump(walker, without_tip ? without_tip->next_addr : runtime_addr, walker->width);
    return stop;
}

/* Learning. */

bool pt_repeats_wants(struct pt_repeats *self, struct pt_repeat_key key)
{
    u64 hash = pt_repeat_hash(key);
    u8 *seen = &self->seen[hash >> (64 - REPEAT_INDEX_BITS)];
    u8 more_bits = hash >> (64 - REPEAT_INDEX_BITS - 8) | 1;
    bool is_known = *seen == more_bits;
    *seen = more_bits;
    self->credit = MIN(self->credit, CREDIT_LIMIT) - COST_OF_A_MISS;
    if (self->credit < 0) {
        self->runs_to_skip = SKIPPED_RUNS;
        self->credit = CREDIT_LIMIT;
    }
    return is_known && self->list.count < REPEAT_LIMIT && self->steps.count < STEP_LIMIT;
}

/* Code that is patched or compiled anew may be different at the same address the next time. */
static bool can_repeat(const struct pt_step *step)
{
    return !step->first->code->address.is_transient && !step->last->code->address.is_transient &&
           !step->first->info.switches_threads;
}

/* Does to an empty ring what the steps did to the walker's. */
static void learn_returns(struct pt_repeats *self, struct pt_repeat *repeat,
                          const struct pt_step *steps)
{
    struct pt_return pushed[LONGEST_REPEAT];
    u32 count = 0, peak = 0;
    for (u32 i = 0; i < repeat->step_count; i++) {
        struct pt_block *last = steps[i].last;
        bool is_last = i + 1 == repeat->step_count;
        if (last->ending == ENDS_IN_CALL || last->kind == KIND_INDIRECT_CALL) {
            pushed[count++] = (struct pt_return){pt_step_end(&steps[i]), last};
            peak -= peak != 0;
        } else if (last->ending == ENDS_IN_RETURN && is_last && pt_repeat_has_tip(repeat->key)) {
            repeat->ends_in_return = true;
        } else if (last->ending == ENDS_IN_RETURN) {
            peak++;
            if (count) {
                count--;
                continue;
            }
            repeat->pop_count++;
            vec_push(&self->returns,
                     {.runtime_addr = is_last ? repeat->next_addr : steps[i + 1].runtime_addr});
        }
    }
    for (u32 i = 0; i < count; i++)
        vec_push(&self->returns, pushed[i]);
    repeat->push_count = count;
    repeat->depth_limit = PT_RETURN_DEPTH - peak;
}

void pt_repeats_learn(struct pt_repeats *self, const struct pt_walker *walker,
                      struct pt_repeat_key key, size_t first_step)
{
    const struct pt_step *steps = &walker->steps->list.items[first_step];
    size_t count = walker->steps->list.count - first_step;
    u16 probe = pt_repeat_hash(key) >> (64 - REPEAT_INDEX_BITS);
    for (u32 tries = 1; self->index[probe] && tries < REPEAT_PROBE_LIMIT; tries++)
        probe++;
    bool can_learn = !self->index[probe] && count && count <= LONGEST_REPEAT;
    for (size_t i = 0; can_learn && i < count; i++)
        can_learn = can_repeat(&steps[i]);
    if (!can_learn)
        return;

    struct pt_repeat repeat = {.key = key,
                               .first = steps->first,
                               .first_return = self->returns.count,
                               .first_step = self->steps.count,
                               .step_count = count,
                               .next_addr = walker->runtime_addr};
    learn_returns(self, &repeat, steps);
    for (size_t i = 0; i < count; i++) {
        vec_push(&self->steps, steps[i]);
        vec_last(&self->steps)->nanoseconds = vec_last(&self->steps)->cycles = 0;
        repeat.instructions += steps[i].instructions;
    }
    vec_push(&self->list, repeat);
    self->index[probe] = self->list.count;
}
