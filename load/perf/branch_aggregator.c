#include "load/perf/branch_aggregator.h"

/* A large table of edges misses the cache, so this many are looked up together. */
#define GROUP_SIZE 64

/* A table of fewer edges stays in the cache, so prefetching would only cost time. */
#define CACHED_EDGES 65536

#define NOT_LOGGED SIZE_MAX

struct pending_edge {
    struct edge edge;
    size_t logged_entry; /* the entry of the log that awaits the edge's id, or NOT_LOGGED */
};

void branch_aggregator_deinit(struct branch_aggregator *aggregator)
{
    branch_tables_deinit(&aggregator->tables);
    vec_deinit(&aggregator->pending);
    vec_deinit(&aggregator->raw_frames);
    branch_ranges_deinit(&aggregator->ranges);
}

static void add_pending(struct branch_aggregator *aggregator)
{
    struct branch_tables *tables = &aggregator->tables;
    for (int step = 0; step < 2 && tables->edges.count >= CACHED_EDGES; step++) {
        vec_foreach (pending, &aggregator->pending)
            table_prefetch(&tables->edges, &pending->edge.key, step);
    }
    vec_foreach (pending, &aggregator->pending) {
        u32 id = table_intern(&tables->edges, &pending->edge.key);
        branch_counts_add(&tables->edges.items[id].counts, pending->edge.counts);
        if (pending->logged_entry != NOT_LOGGED)
            tables->entries.items[pending->logged_entry].edge = id;
    }
    aggregator->pending.count = 0;
}

/* Returns its index in the log's entries. */
static size_t log_entry(struct branch_tables *tables, const struct branch_entry *entry)
{
    vec_push(&tables->entries, {.source = entry->from,
                                .cycles = entry->counts.cycles,
                                .has_prediction = entry->counts.with_prediction,
                                .is_mispredicted = entry->counts.mispredicted});
    vec_last(&tables->log)->count++;
    return tables->entries.count - 1;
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
        size_t logged_entry = logs ? log_entry(&aggregator->tables, &entry) : NOT_LOGGED;
        vec_push(&aggregator->pending, {{key, entry.counts}, logged_entry});
        if (aggregator->pending.count == GROUP_SIZE)
            add_pending(aggregator);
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
static void merge_log(struct branch_tables *from, struct branch_tables *into, const u32 *locations,
                      const struct row_key *sample_keys, const u32 *edges, bool may_take)
{
    size_t first_stack = into->log.count, first_entry = into->entries.count;
    if (may_take && !into->log.items && !into->entries.items) {
        into->log = from->log;
        into->entries = from->entries;
        from->log = (typeof(from->log)){0};
        from->entries = (typeof(from->entries)){0};
    }
    vec_foreach (stack, &from->log)
        vec_push(&into->log, *stack);
    vec_foreach (entry, &from->entries)
        vec_push(&into->entries, *entry);

    for (size_t i = first_stack; i < into->log.count; i++) {
        struct logged_stack *stack = &into->log.items[i];
        stack->event = sample_keys[stack->context].event;
        stack->context = sample_keys[stack->context].context;
        stack->first += first_entry;
    }
    for (size_t i = first_entry; i < into->entries.count; i++) {
        struct logged_entry *entry = &into->entries.items[i];
        entry->source = locations[entry->source];
        entry->edge = edges[entry->edge];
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

/* Returns the profile's id for each of the aggregator's edges. The caller frees the array. */
static u32 *merge_edges(struct branch_tables *from, struct branch_tables *into,
                        const u32 *locations, const struct row_key *sample_keys, bool may_take)
{
    const struct edge *edges = from->edges.items;
    size_t count = from->edges.count;
    if (may_take && count && !into->edges.items) {
        /* The table is refilled in place. It never catches up with the edges still to be read. */
        into->edges = from->edges;
        from->edges = (typeof(from->edges)){0};
        into->edges.count = 0;
        memset(into->edges.index.slots, 0, (into->edges.index.mask + 1) * sizeof(struct hash_slot));
    } else if (count && !into->edges.count) {
        table_reserve(&into->edges, count);
    }

    u32 *ids = mem_alloc(count, sizeof *ids);
    for (size_t first = 0; first < count; first += GROUP_SIZE) {
        struct edge group[GROUP_SIZE];
        size_t size = MIN(count - first, GROUP_SIZE);
        for (size_t i = 0; i < size; i++)
            group[i] = (struct edge){key_in_profile(edges[first + i].key, locations, sample_keys),
                                     edges[first + i].counts};
        for (int step = 0; step < 2; step++) {
            for (size_t i = 0; i < size; i++)
                table_prefetch(&into->edges, &group[i].key, step);
        }
        for (size_t i = 0; i < size; i++) {
            u32 id = ids[first + i] = table_intern(&into->edges, &group[i].key);
            branch_counts_add(&into->edges.items[id].counts, group[i].counts);
        }
    }
    return ids;
}

void branch_aggregator_merge(struct branch_aggregator *aggregator, struct profile *profile,
                             const u32 *locations, const struct row_key *sample_keys, bool is_last)
{
    struct branch_tables *into = &profile->branches;
    add_pending(aggregator);
    u32 *edges = merge_edges(&aggregator->tables, into, locations, sample_keys, is_last);
    merge_log(&aggregator->tables, into, locations, sample_keys, edges, is_last);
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
