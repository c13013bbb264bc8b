#include "profile/analysis/chains/branch_chains.h"

struct chain_sum {
    u64 count, cycles;
};

struct finder {
    struct chain_counter *counter;
    const struct selection *selection;
    const struct branch_tables *tables;
    VEC(u32) groups;            /* of the current chain, newest first */
    struct interner sequences;  /* the distinct lists of those */
    VEC(struct chain_sum) sums; /* by sequence */
};

static u32 group_at(const struct finder *self, u32 location)
{
    return self->counter->grouping
        ->group_of[profile_real_function(self->selection->profile, location)];
}

static void add_counts(struct finder *self, u32 source, struct branch_counts counts)
{
    struct chain_counter *counter = self->counter;
    u32 function = profile_real_function(self->selection->profile, source);
    branch_counts_add(&counter->counts[counter->grouping->group_of[function]], counts);
    if (counter->grouping->is_application[function])
        branch_counts_add(&counter->report->application, counts);
}

static void add_chain(struct finder *self, u64 count, u64 cycles)
{
    u32 id = intern_bytes(&self->sequences, self->groups.items, self->groups.count * sizeof(u32));
    if (id == self->sums.count)
        vec_push(&self->sums, {0});
    self->sums.items[id].count += count;
    self->sums.items[id].cycles += cycles;
}

static void gather_sums(struct finder *self)
{
    const bool *is_selected = self->selection->events;
    vec_foreach (edge, &self->tables->edges) {
        if (is_selected[edge->key.event])
            add_counts(self, edge->key.from, edge->counts);
    }
    u64 chains = 0;
    vec_foreach (chain, &self->tables->chains) {
        if (!is_selected[chain->key.event])
            continue;
        size_t length;
        const u32 *locations = branch_chain_locations(self->tables, chain->key.sequence, &length);
        self->groups.count = 0;
        for (size_t i = 0; i < length; i++)
            vec_push(&self->groups, group_at(self, locations[i]));
        add_chain(self, chain->count, chain->cycles);
        chains += chain->count;
    }
    vec_foreach (cost, &self->tables->costs) {
        if (is_selected[cost->key.event])
            chain_counter_add_cost(self->counter, cost->key.cycles, cost->count);
    }
    self->counter->report->empty_stacks = self->selection->total.samples - chains;
}

static void gather_logged(struct finder *self, const struct logged_stack *stack)
{
    u64 cycles = 0;
    self->groups.count = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const struct logged_entry *entry = &self->tables->entries.items[stack->first + i];
        if (entry->source == NO_ID)
            continue;
        add_counts(self, entry->source, logged_counts(entry));
        vec_push(&self->groups, group_at(self, entry->source));
        cycles += entry->cycles;
    }
    self->counter->report->empty_stacks += !stack->count;
    if (self->groups.count) {
        add_chain(self, 1, cycles);
        chain_counter_add_cost(self->counter, cycles, 1);
    }
}

static void gather_log(struct finder *self, const struct ids_by_event *log)
{
    for (size_t event = 0; event < self->selection->profile->events.count; event++) {
        for (u32 i = log->first[event]; self->selection->events[event] && i < log->first[event + 1];
             i++)
            gather_logged(self, &self->tables->log.items[log->ids[i]]);
    }
}

void count_branch_chains(struct chain_counter *counter, const struct ids_by_event *log,
                         const struct selection *selection)
{
    struct finder self = {
        .counter = counter, .selection = selection, .tables = &selection->profile->branches};
    if (self.tables->log.count)
        gather_log(&self, log);
    else
        gather_sums(&self);
    chain_counter_rank(counter);

    for (u32 id = 0; id < self.sums.count; id++) {
        const u32 *groups = (const void *)interned(&self.sequences, id);
        u32 length = self.sequences.entries.items[id].size / sizeof *groups;
        struct chain_sum sum = self.sums.items[id];
        for (u32 depth = 1; depth <= length; depth++)
            chain_counter_enter(counter, depth, groups[length - depth], sum.count);
        chain_counter_end(counter, sum.count, sum.cycles);
    }
    vec_deinit(&self.groups);
    interner_deinit(&self.sequences);
    vec_deinit(&self.sums);
}
