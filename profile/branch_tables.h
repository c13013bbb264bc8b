/* The part of a profile that comes from branch stacks. Zeroed: empty. */
#pragma once

#include "base/branch.h"
#include "base/containers/interner.h"

struct edge {
    struct edge_key {
        u64 from_addr, to_addr; /* as they ran; 0 unless addresses were asked for */
        u32 from, to;           /* locations */
        u32 kind;
        u32 context, event;
        u32 padding;
    } key;
    struct branch_counts counts;
};

/* The samples whose branches came from one sequence of locations. */
struct chain_row {
    struct chain_row_key {
        u32 sequence, event;
    } key;
    u64 count, cycles;
};

/* How many samples had a branch stack that took so many cycles. */
struct chain_cost {
    struct chain_cost_key {
        u64 cycles, event;
    } key;
    u64 count;
};

/* One sample's branch stack, which may be empty, or one branch of a trace. */
struct logged_stack {
    u64 time, position;
    u32 context, event;
    size_t first, count; /* of its entries, which are newest first */
};

struct logged_entry {
    u32 source; /* a location, or NO_ID if a filter has taken it out of the chains */
    u32 edge;   /* likewise, out of the edges */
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

    /* Chains are either summed, which is small, */
    struct interner sequences;
    TABLE(struct chain_row) chains;
    TABLE(struct chain_cost) costs;

    /* or logged, so that they can still be chosen by name or time. The log is in any order. */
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

/* Counts a chain, whose locations are newest first, `count` times and with `cycles` in all. */
static inline void branch_tables_add_chain(struct branch_tables *tables, const u32 *locations,
                                           size_t length, u32 event, u64 count, u64 cycles)
{
    u32 sequence = intern_bytes(&tables->sequences, locations, length * sizeof *locations);
    struct chain_row *row =
        table_entry(&tables->chains, &(struct chain_row_key){.sequence = sequence, .event = event});
    row->count += count;
    row->cycles += cycles;
}

/* Newest first. */
static inline const u32 *branch_sequence(const struct branch_tables *tables, u32 id, size_t *length)
{
    struct span bytes = tables->sequences.entries.items[id];
    *length = bytes.size / sizeof(u32);
    return (const void *)bytes.bytes;
}
