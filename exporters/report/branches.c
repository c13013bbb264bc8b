/*
 *     branch stack ──▶ entry ──▶ merged edge ──▶ two endpoints
 *                        row ────────┘
 *
 * An endpoint is a location reduced to its names. A merged edge stands for the profile's edges
 * that differ only in thread and event, and a row holds its counts for one thread and event. The
 * packed data calls endpoints "ends" and merged edges "ways".
 *
 * Merged edges are sorted by function and then by address, so that the ones which the page adds up
 * are adjacent. The rarest edges lose their addresses, which merges them further.
 */
#include "exporters/report/branches.h"

#include "base/containers/radix_sort.h"
#include "exporters/report/limit.h"
#include "profile/analysis/edges.h"
#include "profile/contexts.h"

/* The memory for this many edges is prefetched at once, so that their cache misses overlap. */
#define GROUP_SIZE 32

struct merged_edge {
    struct merged_edge_key {
        u64 from_addr, to_addr;
        u32 from, to; /* ends */
        u32 kind;
        u32 has_addresses;
        u32 frame, listed; /* the source's innermost frame and listed instruction, plus one */
    } key;
    u64 entries;
};

struct edge_row {
    u32 edge, event, context;
    struct branch_counts counts;
};

struct kept_stack {
    const struct logged_stack *stack;
    u64 samples; /* how many samples it stands for */
};

struct branch_packer {
    const struct packer *packer;
    const struct branch_tables *tables;
    u32 *context_ranks;        /* by context */
    struct interner endpoints; /* lists of text ids: category, function, inlined functions */
    u32 *endpoint_of;          /* by location */
    VEC(struct merged_edge_key) merged_edges;
    u32 *merged_edge_of; /* by edge */
    VEC(struct kept_stack) kept;
    VEC(struct logged_entry) entries; /* of the kept stacks */
};

static void find_endpoints(struct branch_packer *self)
{
    const struct profile *profile = self->packer->profile;
    bool *is_used = NEW_ARRAY(bool, profile_location_count(profile));
    vec_foreach (edge, &self->tables->edges)
        is_used[edge->key.from] = is_used[edge->key.to] = true;
    vec_foreach (entry, &self->tables->entries) {
        if (entry->source != NO_ID)
            is_used[entry->source] = true;
    }

    VEC(u32) texts = {0};
    self->endpoint_of = NEW_ARRAY(u32, profile_location_count(profile));
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        const struct location *location = profile_location(profile, id);
        if (!is_used[id])
            continue;
        texts.count = 0;
        vec_push(&texts, category_of(self->packer, profile_real_function(profile, id)));
        for (size_t i = 0; i < location->frame_count; i++) {
            u32 function = profile->frames.items[location->frames[i]].function;
            vec_push(&texts, text_of(self->packer, profile->functions.items[function].name));
        }
        self->endpoint_of[id] =
            intern_bytes(&self->endpoints, texts.items, texts.count * sizeof(u32));
    }
    vec_deinit(&texts);
    free(is_used);
}

static u32 function_of(const struct branch_packer *self, u32 endpoint)
{
    return ((const u32 *)(const void *)interned(&self->endpoints, endpoint))[1];
}

/* Orders merged edges between the same two functions. */
static int compare_edges(const void *a, const void *b, void *context)
{
    const struct merged_edge_key *edges = context, *x = &edges[((const struct keyed_id *)a)->id],
                                 *y = &edges[((const struct keyed_id *)b)->id];
    int order = COMPARE(x->has_addresses, y->has_addresses);
    order = order ? order : COMPARE(x->from_addr, y->from_addr);
    order = order ? order : COMPARE(x->to_addr, y->to_addr);
    order = order ? order : COMPARE(x->from, y->from);
    order = order ? order : COMPARE(x->to, y->to);
    order = order ? order : COMPARE(x->frame, y->frame);
    order = order ? order : COMPARE(x->listed, y->listed);
    return order ? order : COMPARE(x->kind, y->kind);
}

/* Sets `merged_edges` to the edges in order. Returns their places, which the caller frees. */
static u32 *sort_edges(struct branch_packer *self, const struct merged_edge_key *edges,
                       size_t count)
{
    struct keyed_id *order = mem_alloc(count, sizeof *order);
    for (u32 id = 0; id < count; id++)
        order[id] = (struct keyed_id){
            (u64)function_of(self, edges[id].from) << 32 | function_of(self, edges[id].to), id};
    radix_sort_then_compare(order, count, compare_edges, edges);
    u32 *ranks = mem_alloc(count, sizeof *ranks);
    vec_reserve(&self->merged_edges, count);
    for (u32 rank = 0; rank < count; rank++) {
        ranks[order[rank].id] = rank;
        vec_push(&self->merged_edges, edges[order[rank].id]);
    }
    free(order);
    return ranks;
}

/* Edges that are taken more often than the returned count keep their addresses. */
static u64 find_threshold(const struct merged_edge *edges, size_t count, size_t limit)
{
    if (count <= limit)
        return 0;
    struct keyed_id *order = mem_alloc(count, sizeof *order);
    for (u32 id = 0; id < count; id++)
        order[id] = (struct keyed_id){edges[id].entries, id};
    radix_sort(order, count);
    u64 threshold = order[count - 1 - limit].key;
    free(order);
    return threshold;
}

static struct merged_edge_key merged_key_of(const struct branch_packer *self,
                                            const struct edge_key *edge)
{
    const struct location *from = profile_location(self->packer->profile, edge->from);
    const u32 *listed_of = self->packer->listed_of;
    return (struct merged_edge_key){.from_addr = edge->from_addr,
                                    .to_addr = edge->to_addr,
                                    .from = self->endpoint_of[edge->from],
                                    .to = self->endpoint_of[edge->to],
                                    .kind = edge->kind,
                                    .has_addresses = true,
                                    .frame = plus_one(from->frames[from->frame_count - 1]),
                                    .listed = listed_of ? plus_one(listed_of[edge->from]) : 0};
}

static void merge_edges(struct branch_packer *self)
{
    const struct edge *edges = self->tables->edges.items;
    size_t count = self->tables->edges.count;
    TABLE(struct merged_edge) all = {0};
    self->merged_edge_of = mem_alloc(count, sizeof(u32));
    for (size_t first = 0; first < count; first += GROUP_SIZE) {
        struct merged_edge_key keys[GROUP_SIZE];
        size_t size = MIN(count - first, GROUP_SIZE);
        for (size_t i = 0; i < size; i++)
            keys[i] = merged_key_of(self, &edges[first + i].key);
        for (int step = 0; step < 2; step++) {
            for (size_t i = 0; i < size; i++)
                table_prefetch(&all, &keys[i], step);
        }
        for (size_t i = 0; i < size; i++) {
            u32 id = self->merged_edge_of[first + i] = table_intern(&all, &keys[i]);
            all.items[id].entries += edges[first + i].counts.entries;
        }
    }

    u64 threshold = find_threshold(all.items, all.count, self->packer->limit / COST_OF_AN_EDGE);
    vec_foreach (edge, &all) {
        if (edge->entries <= threshold)
            edge->key = (struct merged_edge_key){
                .from = edge->key.from, .to = edge->key.to, .kind = edge->key.kind};
    }
    TABLE(struct merged_edge_key) kept = {0};
    u32 *new_ids = mem_alloc(all.count, sizeof *new_ids);
    for (size_t i = 0; i < all.count; i++) {
        if (i + GROUP_SIZE < all.count)
            table_prefetch(&kept, &all.items[i + GROUP_SIZE].key, 0);
        new_ids[i] = table_intern(&kept, &all.items[i].key);
    }
    u32 *ranks = sort_edges(self, kept.items, kept.count);
    for (size_t i = 0; i < all.count; i++)
        new_ids[i] = ranks[new_ids[i]];
    for (size_t i = 0; i < count; i++)
        self->merged_edge_of[i] = new_ids[self->merged_edge_of[i]];
    free(ranks);
    free(new_ids);
    table_deinit(&kept);
    table_deinit(&all);
}

static void pack_endpoints(const struct branch_packer *self)
{
    struct pack *pack = self->packer->pack;
    size_t count = 0;
    vec_foreach (endpoint, &self->endpoints.entries)
        count += endpoint->size / sizeof(u32);
    json_begin_object(&pack->json, "ends");
    pack_column(pack, "length", endpoint, &self->endpoints.entries, endpoint->size / sizeof(u32));
    pack_begin_column(pack, "text", count);
    vec_foreach (endpoint, &self->endpoints.entries) {
        for (size_t i = 0; i < endpoint->size / sizeof(u32); i++)
            pack_number(pack, ((const u32 *)(const void *)endpoint->bytes)[i]);
    }
    json_end_object(&pack->json);
}

static void pack_edges(const struct branch_packer *self)
{
    struct pack *pack = self->packer->pack;
    __auto_type edges = &self->merged_edges;
    json_begin_object(&pack->json, "ways");
    pack_column(pack, "from", edge, edges, edge->from);
    pack_column(pack, "to", edge, edges, edge->to);
    pack_column(pack, "kind", edge, edges,
                intern(self->packer->texts, edge->kind ? branch_kind_name(edge->kind) : ""));
    pack_column(pack, "hasAddresses", edge, edges, edge->has_addresses);
    pack_column(pack, "frame", edge, edges, edge->frame);
    pack_column(pack, "listed", edge, edges, edge->listed);
    pack_column(pack, "fromHigh", edge, edges, edge->from_addr >> 32);
    pack_column(pack, "fromLow", edge, edges, (u32)edge->from_addr);
    pack_column(pack, "toHigh", edge, edges, edge->to_addr >> 32);
    pack_column(pack, "toLow", edge, edges, (u32)edge->to_addr);
    json_end_object(&pack->json);
}

/* Returns the edges in order of merged edge, context and event. The keys are the merged edges. */
static struct keyed_id *order_edges(const struct branch_packer *self)
{
    const struct edge *edges = self->tables->edges.items;
    size_t count = self->tables->edges.count;
    struct keyed_id *order = mem_alloc(count, sizeof *order);
    for (u32 id = 0; id < count; id++)
        order[id] = (struct keyed_id){
            (u64)self->context_ranks[edges[id].key.context] << 32 | edges[id].key.event, id};
    radix_sort(order, count);
    for (struct keyed_id *at = order; at < order + count; at++)
        at->key = self->merged_edge_of[at->id];
    radix_sort(order, count);
    return order;
}

/* Sums the edges from `*at` on that belong to one row, and moves `*at` past them. */
static struct edge_row take_row(const struct branch_packer *self, const struct keyed_id **at,
                                const struct keyed_id *end)
{
    const struct edge *edges = self->tables->edges.items;
    const struct edge_key *first = &edges[(*at)->id].key;
    struct edge_row row = {
        .edge = (*at)->key, .event = first->event, .context = self->context_ranks[first->context]};
    for (; *at < end; ++*at) {
        const struct edge *edge = &edges[(*at)->id];
        if ((*at)->key != row.edge || edge->key.event != first->event ||
            edge->key.context != first->context)
            break;
        const struct edge *later = &edges[(*at)[MIN(GROUP_SIZE, end - *at - 1)].id];
        __builtin_prefetch(&later->key.context);
        __builtin_prefetch(&later->counts.cycles);
        branch_counts_add(&row.counts, edge->counts);
    }
    return row;
}

/* There can be millions of rows, so each goes straight into columns that are joined later. */
static void pack_edge_rows(const struct branch_packer *self)
{
    static const char *const names[] = {"wayStep", "event",        "context", "entries",
                                        "judged",  "mispredicted", "cycles"};
    struct pack columns[ARRAY_SIZE(names)] = {0};
    struct keyed_id *order = order_edges(self);
    const struct keyed_id *end = order + self->tables->edges.count;
    size_t count = 0;
    u32 last_edge = 0;
    for (const struct keyed_id *at = order; at < end; count++) {
        struct edge_row row = take_row(self, &at, end);
        u64 numbers[ARRAY_SIZE(names)] = {row.edge - last_edge,
                                          row.event,
                                          row.context,
                                          row.counts.entries,
                                          row.counts.with_prediction,
                                          row.counts.mispredicted,
                                          row.counts.cycles};
        for (size_t i = 0; i < ARRAY_SIZE(names); i++)
            pack_number(&columns[i], numbers[i]);
        last_edge = row.edge;
    }
    free(order);

    struct pack *pack = self->packer->pack;
    json_begin_object(&pack->json, "rows");
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        pack_begin_column(pack, names[i], count);
        out_bytes(&pack->columns, columns[i].columns.bytes, columns[i].columns.size);
        out_deinit(&columns[i].columns);
    }
    json_end_object(&pack->json);
}

static int compare_stacks(const void *a, const void *b, void *context)
{
    const struct branch_packer *self = context;
    const struct logged_stack *x = &self->tables->log.items[*(const u32 *)a],
                              *y = &self->tables->log.items[*(const u32 *)b];
    int order = COMPARE(x->time, y->time);
    order = order ? order : COMPARE(x->position, y->position);
    order = order ? order : COMPARE(x->event, y->event);
    return order ? order
                 : COMPARE(self->context_ranks[x->context], self->context_ranks[y->context]);
}

/* Keeps one in every `stride` of each thread's stacks, to stand for those up to the next one. */
static void keep_stacks(struct branch_packer *self, size_t stride)
{
    struct latest {
        struct latest_key {
            u32 context, event;
        } key;
        u32 index; /* in `kept`, plus one */
    };
    TABLE(struct latest) threads = {0};
    u32 *order = sorted_ids(self->tables->log.count, compare_stacks, self);
    for (size_t i = 0; i < self->tables->log.count; i++) {
        const struct logged_stack *stack = &self->tables->log.items[order[i]];
        struct latest *latest =
            table_entry(&threads, &(struct latest_key){stack->context, stack->event});
        if (!latest->index || self->kept.items[latest->index - 1].samples == stride) {
            vec_push(&self->kept, {stack, 0});
            latest->index = self->kept.count;
            for (size_t j = 0; j < stack->count; j++)
                vec_push(&self->entries, self->tables->entries.items[stack->first + j]);
        }
        self->kept.items[latest->index - 1].samples++;
    }
    free(order);
    table_deinit(&threads);
}

static void pack_log(const struct branch_packer *self, const struct timeline *clock)
{
    struct pack *pack = self->packer->pack;
    __auto_type kept = &self->kept;
    json_begin_object(&pack->json, "stacks");
    pack_column(pack, "timeStep", at, kept,
                timeline_ticks(clock, at->stack->time) -
                    (at == kept->items ? 0 : timeline_ticks(clock, at[-1].stack->time)));
    pack_column(pack, "event", at, kept, at->stack->event);
    pack_column(pack, "context", at, kept, self->context_ranks[at->stack->context]);
    pack_column(pack, "samples", at, kept, at->samples);
    pack_column(pack, "length", at, kept, at->stack->count);
    json_end_object(&pack->json);

    __auto_type entries = &self->entries;
    json_begin_object(&pack->json, "entries");
    pack_column(pack, "source", at, entries,
                at->source == NO_ID ? 0 : self->endpoint_of[at->source] + 1);
    pack_column(pack, "way", at, entries,
                at->edge == NO_ID ? 0 : self->merged_edge_of[at->edge] + 1);
    pack_column(pack, "judged", at, entries, at->has_prediction);
    pack_column(pack, "mispredicted", at, entries, at->is_mispredicted);
    pack_column(pack, "cycles", at, entries, at->cycles);
    json_end_object(&pack->json);
}

void pack_branches(const struct packer *packer, const struct timeline *clock)
{
    const struct branch_tables *tables = &packer->profile->branches;
    if (!tables->edges.count && !tables->entries.count)
        return;
    struct branch_packer self = {.packer = packer,
                                 .tables = tables,
                                 .context_ranks = profile_rank_contexts(packer->profile)};
    size_t stride = MAX((tables->entries.count + packer->limit - 1) / packer->limit, 1);
    find_endpoints(&self);
    merge_edges(&self);
    keep_stacks(&self, stride);

    json_begin_object(packer->json, "branches");
    json_number(packer->json, "stride", stride);
    pack_endpoints(&self);
    pack_edges(&self);
    pack_edge_rows(&self);
    pack_log(&self, clock);
    json_end_object(packer->json);

    free(self.context_ranks);
    interner_deinit(&self.endpoints);
    free(self.endpoint_of);
    vec_deinit(&self.merged_edges);
    free(self.merged_edge_of);
    vec_deinit(&self.kept);
    vec_deinit(&self.entries);
}
