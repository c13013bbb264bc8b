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
    repeat->peak = peak;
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
