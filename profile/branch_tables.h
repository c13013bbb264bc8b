/*
 * The tables of a profile that come from branch stacks (LBR) or from a trace's branches. A branch
 * chain is the sequence of the sources of one sample's branch stack.
 *
 * The profile owns the tables. A zeroed struct is empty, and nothing here fails.
 */
#pragma once

#include "base/branch.h"
#include "base/containers/interner.h"

/* The branches from one location to another, summed. */
struct edge {
    struct edge_key {
        u64 from_addr, to_addr; /* runtime addresses; 0 unless the plan has addresses */
        u32 from, to;           /* locations */
        u32 kind;
        u32 context, event;

        /*
         * The code that ran after the branch, up to the source of the next one: the distance from
         * the target to the start of that instruction, plus one. It is 0 if that is not known, or
         * if the plan has no ranges.
         */
        u32 range_size;
    } key;
    struct branch_counts counts;
};

/* The samples that have the same branch chain. */
struct branch_chain {
    struct branch_chain_key {
        u32 sequence, event;
    } key;
    u64 count, cycles;
};

/* A histogram bucket: how many samples had a branch stack of this many cycles. */
struct branch_chain_cost {
    struct branch_chain_cost_key {
        u64 cycles, event;
    } key;
    u64 count;
};

/* One sample's branch stack, which may be empty, or one branch of a trace. */
struct logged_stack {
    u64 time, position;
    u32 context, event;
    size_t first, count; /* its range in `entries`, newest first */
};

struct logged_entry {
    u32 source; /* a location, or NO_ID if a filter removed it from the branch chain */
    u32 edge;   /* an index into `edges`, or NO_ID if a filter removed that edge */
    u16 cycles;
    bool has_prediction, is_mispredicted;
};

static inline struct branch_counts logged_counts(const struct logged_entry *entry)
{
    return (struct branch_counts){.entries = 1,
                                  .with_prediction = entry->has_prediction,
                                  .mispredicted = entry->is_mispredicted,
                                  .cycles = entry->cycles};
}

struct branch_tables {
    TABLE(struct edge) edges;

    /* Branch chains are stored in one of two ways. Summing them takes little memory. */
    struct interner sequences;
    TABLE(struct branch_chain) chains;
    TABLE(struct branch_chain_cost) costs;

    /* Logging them lets them be filtered later, by name or time. The log is in no set order. */
    VEC(struct logged_stack) log;
    VEC(struct logged_entry) entries;
};

static inline void branch_tables_deinit(struct branch_tables *tables)
{
    table_deinit(&tables->edges);
    interner_deinit(&tables->sequences);
    table_deinit(&tables->chains);
    table_deinit(&tables->costs);
    vec_deinit(&tables->log);
    vec_deinit(&tables->entries);
}

/*
 * Adds `count` samples of a branch chain, with `cycles` between them. `locations` is newest first.
 */
static inline void branch_tables_add_branch_chain(struct branch_tables *tables,
                                                  const u32 *locations, size_t length, u32 event,
                                                  u64 count, u64 cycles)
{
    u32 sequence = intern_bytes(&tables->sequences, locations, length * sizeof *locations);
    struct branch_chain *row = table_entry(
        &tables->chains, &(struct branch_chain_key){.sequence = sequence, .event = event});
    row->count += count;
    row->cycles += cycles;
}

/* The locations of a branch chain, newest first. The tables own them. */
static inline const u32 *branch_chain_locations(const struct branch_tables *tables, u32 id,
                                                size_t *length)
{
    struct span bytes = tables->sequences.entries.items[id];
    *length = bytes.size / sizeof(u32);
    return (const void *)bytes.bytes;
}
