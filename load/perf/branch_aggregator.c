#include "load/perf/branch_aggregator.h"

void branch_tally_deinit(struct branch_tally *tally)
{
    branch_tables_deinit(&tally->tables);
    vec_deinit(&tally->sites);
}

static void log_entry(struct branch_tables *tables, u32 edge, const struct branch_entry *entry)
{
    vec_push(&tables->entries, {entry->from, edge, entry->counts.cycles, entry->counts.judged,
                                entry->counts.mispredicted});
    vec_last(&tables->log)->count++;
}

void branch_tally_add(struct branch_tally *tally, struct branch_reader *reader, u32 subject,
                      unsigned details)
{
    bool addresses = details & DETAIL_ADDRESSES;
    bool logs = (details & DETAIL_BRANCH_LOG) && (reader->event->sample_type & SAMPLE_BRANCH_STACK);
    struct perf_stamp stamp = reader->sample->stamp;
    if (logs)
        vec_push(&tally->tables.log,
                 {stamp.time, stamp.position, subject, .first = tally->tables.entries.count});
    u64 cycles = 0;
    tally->sites.count = 0;
    for (struct branch_entry entry; branch_reader_next(reader, &entry);) {
        struct edge_key key = {addresses ? entry.from_addr : 0,
                               addresses ? entry.to_addr : 0,
                               entry.from,
                               entry.to,
                               entry.kind,
                               .context = subject};
        u32 edge = table_intern(&tally->tables.edges, &key);
        branch_counts_add(&tally->tables.edges.items[edge].counts, entry.counts);
        if (logs)
            log_entry(&tally->tables, edge, &entry);
        vec_push(&tally->sites, entry.from);
        cycles += entry.counts.cycles;
    }
    if (logs || !(details & DETAIL_CHAINS) || !tally->sites.count)
        return;
    branch_tables_add_chain(&tally->tables, tally->sites.items, tally->sites.count, subject, 1,
                            cycles);
    table_entry(&tally->tables.costs, &(struct chain_cost_key){cycles, subject})->count++;
}

/* `edges` has the profile's id for each of the tally's. */
static void merge_log(const struct branch_tables *from, struct branch_tables *into,
                      const u32 *locations, const struct row_key *subjects, const u32 *edges)
{
    vec_foreach (stack, &from->log) {
        struct row_key who = subjects[stack->context];
        vec_push(&into->log, {stack->time, stack->position, who.context, who.event,
                              into->entries.count + stack->first, stack->count});
    }
    vec_foreach (entry, &from->entries) {
        vec_push(&into->entries, *entry);
        vec_last(&into->entries)->source = locations[entry->source];
        vec_last(&into->entries)->edge = edges[entry->edge];
    }
}

void branch_tally_merge(struct branch_tally *tally, struct profile *profile, const u32 *locations,
                        const struct row_key *subjects)
{
    struct branch_tables *into = &profile->branches;
    u32 *edges = NEW_ARRAY(u32, tally->tables.edges.count);
    vec_foreach (edge, &tally->tables.edges) {
        struct edge_key key = edge->key;
        key.from = locations[key.from];
        key.to = locations[key.to];
        key.event = subjects[key.context].event;
        key.context = subjects[key.context].context;
        u32 id = edges[edge - tally->tables.edges.items] = table_intern(&into->edges, &key);
        branch_counts_add(&into->edges.items[id].counts, edge->counts);
    }
    merge_log(&tally->tables, into, locations, subjects, edges);
    free(edges);
    vec_foreach (chain, &tally->tables.chains) {
        size_t length;
        const u32 *sites = branch_sequence(&tally->tables, chain->key.sequence, &length);
        tally->sites.count = 0;
        for (size_t i = 0; i < length; i++)
            vec_push(&tally->sites, locations[sites[i]]);
        branch_tables_add_chain(into, tally->sites.items, length, subjects[chain->key.event].event,
                                chain->count, chain->cycles);
    }
    vec_foreach (cost, &tally->tables.costs)
        table_entry(&into->costs,
                    &(struct chain_cost_key){cost->key.cycles, subjects[cost->key.event].event})
            ->count += cost->count;
}
