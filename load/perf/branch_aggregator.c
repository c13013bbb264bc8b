#include "load/perf/branch_aggregator.h"

#define LOOK_AHEAD 16 /* edges */

void branch_aggregator_deinit(struct branch_aggregator *aggregator)
{
    branch_tables_deinit(&aggregator->tables);
    vec_deinit(&aggregator->raw_frames);
    branch_ranges_deinit(&aggregator->ranges);
}

static void log_entry(struct branch_tables *tables, u32 edge, const struct branch_entry *entry)
{
    vec_push(&tables->entries, {.source = entry->from,
                                .edge = edge,
                                .cycles = entry->counts.cycles,
                                .has_prediction = entry->counts.with_prediction,
                                .is_mispredicted = entry->counts.mispredicted});
    vec_last(&tables->log)->count++;
}

void branch_aggregator_add(struct branch_aggregator *aggregator, struct branch_reader *reader,
                           u32 sample_key, const struct load_plan *plan)
{
    if (plan->branches.ranges && !records_every_branch(reader->event))
        return;
    bool addresses = load_plan_has_addresses(plan);
    bool logs = plan->branches.log && (reader->event->sample_type & SAMPLE_BRANCH_STACK);
    struct perf_stamp stamp = reader->sample->stamp;
    if (logs)
        vec_push(&aggregator->tables.log, {.time = stamp.time,
                                           .position = stamp.position,
                                           .context = sample_key,
                                           .first = aggregator->tables.entries.count});
    u64 cycles = 0;
    aggregator->raw_frames.count = 0;
    for (struct branch_entry entry; branch_reader_next(reader, &entry);) {
        struct edge_key key = {.from_addr = addresses ? entry.from_addr : 0,
                               .to_addr = addresses ? entry.to_addr : 0,
                               .from = entry.from,
                               .to = entry.to,
                               .kind = entry.kind,
                               .context = sample_key};
        if (plan->branches.ranges && aggregator->raw_frames.count)
            key.range_size = branch_range_size(&aggregator->ranges, reader->raw_frames, entry.to,
                                               *vec_last(&aggregator->raw_frames));
        u32 edge = table_intern(&aggregator->tables.edges, &key);
        branch_counts_add(&aggregator->tables.edges.items[edge].counts, entry.counts);
        if (logs)
            log_entry(&aggregator->tables, edge, &entry);
        vec_push(&aggregator->raw_frames, entry.from);
        cycles += entry.counts.cycles;
    }
    if (logs || !plan->branches.chains || !aggregator->raw_frames.count)
        return;
    branch_tables_add_branch_chain(&aggregator->tables, aggregator->raw_frames.items,
                                   aggregator->raw_frames.count, sample_key, 1, cycles);
    table_entry(&aggregator->tables.costs, &(struct branch_chain_cost_key){cycles, sample_key})
        ->count++;
}

/* `edges` has the profile's id for each of the aggregator's. */
static void merge_log(const struct branch_tables *from, struct branch_tables *into,
                      const u32 *locations, const struct row_key *sample_keys, const u32 *edges)
{
    vec_foreach (stack, &from->log) {
        struct row_key who = sample_keys[stack->context];
        vec_push(&into->log, {.time = stack->time,
                              .position = stack->position,
                              .context = who.context,
                              .event = who.event,
                              .first = into->entries.count + stack->first,
                              .count = stack->count});
    }
    vec_foreach (entry, &from->entries) {
        vec_push(&into->entries, *entry);
        vec_last(&into->entries)->source = locations[entry->source];
        vec_last(&into->entries)->edge = edges[entry->edge];
    }
}

static struct edge_key key_in_profile(struct edge_key key, const u32 *locations,
                                      const struct row_key *sample_keys)
{
    key.from = locations[key.from];
    key.to = locations[key.to];
    key.event = sample_keys[key.context].event;
    key.context = sample_keys[key.context].context;
    return key;
}

void branch_aggregator_merge(struct branch_aggregator *aggregator, struct profile *profile,
                             const u32 *locations, const struct row_key *sample_keys)
{
    struct branch_tables *into = &profile->branches;
    u32 *edges = NEW_ARRAY(u32, aggregator->tables.edges.count);
    if (!into->edges.count && aggregator->tables.edges.count)
        table_reserve(&into->edges, aggregator->tables.edges.count);
    vec_foreach (edge, &aggregator->tables.edges) {
        if (vec_last(&aggregator->tables.edges) - edge >= LOOK_AHEAD) {
            struct edge_key later = key_in_profile(edge[LOOK_AHEAD].key, locations, sample_keys);
            table_prefetch(&into->edges, &later, 0);
        }
        struct edge_key key = key_in_profile(edge->key, locations, sample_keys);
        u32 id = edges[edge - aggregator->tables.edges.items] = table_intern(&into->edges, &key);
        branch_counts_add(&into->edges.items[id].counts, edge->counts);
    }
    merge_log(&aggregator->tables, into, locations, sample_keys, edges);
    free(edges);
    vec_foreach (chain, &aggregator->tables.chains) {
        size_t length;
        const u32 *raw_frames =
            branch_chain_locations(&aggregator->tables, chain->key.sequence, &length);
        aggregator->raw_frames.count = 0;
        for (size_t i = 0; i < length; i++)
            vec_push(&aggregator->raw_frames, locations[raw_frames[i]]);
        branch_tables_add_branch_chain(into, aggregator->raw_frames.items, length,
                                       sample_keys[chain->key.event].event, chain->count,
                                       chain->cycles);
    }
    vec_foreach (cost, &aggregator->tables.costs)
        table_entry(
            &into->costs,
            &(struct branch_chain_cost_key){cost->key.cycles, sample_keys[cost->key.event].event})
            ->count += cost->count;
}
