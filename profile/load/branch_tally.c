#include "profile/load/branch_tally.h"

void branch_tally_deinit(struct branch_tally *tally)
{
    branch_tables_deinit(&tally->tables);
    vec_deinit(&tally->sites);
}

void branch_tally_add(struct branch_tally *tally, struct branch_reader *reader, u32 subject,
                      unsigned details)
{
    bool addresses = details & DETAIL_ADDRESSES;
    u64 cycles = 0;
    tally->sites.count = 0;
    for (struct branch_entry entry; branch_reader_next(reader, &entry);) {
        struct edge_key key = {addresses ? entry.from_addr : 0,
                               addresses ? entry.to_addr : 0,
                               entry.from,
                               entry.to,
                               entry.kind,
                               .context = subject};
        branch_counts_add(&table_entry(&tally->tables.edges, &key)->counts, entry.counts);
        vec_push(&tally->sites, entry.from);
        cycles += entry.counts.cycles;
    }
    if (!(details & DETAIL_CHAINS) || !tally->sites.count)
        return;
    u32 sequence = intern_bytes(&tally->tables.sequences, tally->sites.items,
                                tally->sites.count * sizeof(u32));
    struct chain_row *row =
        table_entry(&tally->tables.chains, &(struct chain_row_key){sequence, subject});
    row->count++;
    row->cycles += cycles;
    table_entry(&tally->tables.costs, &(struct chain_cost_key){cycles, subject})->count++;
}

void branch_tally_merge(struct branch_tally *tally, struct profile *profile, const u32 *locations,
                        const struct row_key *subjects)
{
    struct branch_tables *into = &profile->branches;
    vec_foreach (edge, &tally->tables.edges) {
        struct edge_key key = edge->key;
        key.from = locations[key.from];
        key.to = locations[key.to];
        key.event = subjects[key.context].event;
        key.context = subjects[key.context].context;
        branch_counts_add(&table_entry(&into->edges, &key)->counts, edge->counts);
    }
    vec_foreach (chain, &tally->tables.chains) {
        size_t length;
        const u32 *sites = branch_sequence(&tally->tables, chain->key.sequence, &length);
        tally->sites.count = 0;
        for (size_t i = 0; i < length; i++)
            vec_push(&tally->sites, locations[sites[i]]);
        u32 sequence = intern_bytes(&into->sequences, tally->sites.items, length * sizeof(u32));
        struct chain_row *row = table_entry(
            &into->chains, &(struct chain_row_key){sequence, subjects[chain->key.event].event});
        row->count += chain->count;
        row->cycles += chain->cycles;
    }
    vec_foreach (cost, &tally->tables.costs)
        table_entry(&into->costs,
                    &(struct chain_cost_key){cost->key.cycles, subjects[cost->key.event].event})
            ->count += cost->count;
}
