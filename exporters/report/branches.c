/*
 *     stack ──▶ entry ──▶ way ──▶ two ends
 *                row ──────┘
 *
 * An end is what a location comes to by its names, and a way is an edge whatever its thread and
 * event. Ways are sorted by their functions and then their addresses, so that those which the page
 * adds up are neighbours. The rarest lose their addresses, and thereby become few.
 */
#include "exporters/report/branches.h"

#include "exporters/report/report.h"
#include "profile/analysis/edges.h"
#include "profile/analysis/pruned_tree.h"

struct way {
    struct way_key {
        u64 from_addr, to_addr;
        u32 from, to; /* ends */
        u32 kind;
        u32 has_addresses;
    } key;
    u64 entries;
};

struct way_row {
    struct way_row_key {
        u32 way, event, context;
    } key;
    struct branch_counts counts;
};

struct kept_stack {
    const struct logged_stack *stack;
    u64 samples; /* that it stands for */
};

struct branch_packer {
    const struct packer *packer;
    const struct branch_tables *tables;
    u32 *place_of;        /* by context */
    struct interner ends; /* texts: a category, a function, and those inlined in it */
    u32 *end_of;          /* by location */
    TABLE(struct way_key) ways;
    u32 *way_of; /* by edge */
    VEC(struct kept_stack) kept;
    VEC(struct logged_entry) entries; /* of those */
};

static void find_ends(struct branch_packer *self)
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
    self->end_of = NEW_ARRAY(u32, profile_location_count(profile));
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
        self->end_of[id] = intern_bytes(&self->ends, texts.items, texts.count * sizeof(u32));
    }
    vec_deinit(&texts);
    free(is_used);
}

static u32 function_of(const struct branch_packer *self, u32 end)
{
    return ((const u32 *)(const void *)interned(&self->ends, end))[1];
}

static int compare_ways(const void *a, const void *b, void *self)
{
    const struct way_key *x = a, *y = b;
    int order = COMPARE(function_of(self, x->from), function_of(self, y->from));
    order = order ? order : COMPARE(function_of(self, x->to), function_of(self, y->to));
    order = order ? order : COMPARE(x->has_addresses, y->has_addresses);
    order = order ? order : COMPARE(x->from_addr, y->from_addr);
    order = order ? order : COMPARE(x->to_addr, y->to_addr);
    order = order ? order : COMPARE(x->from, y->from);
    order = order ? order : COMPARE(x->to, y->to);
    return order ? order : COMPARE(x->kind, y->kind);
}

static int compare_way_ids(const void *a, const void *b, void *context)
{
    const struct branch_packer *self = context;
    const struct way_key *ways = self->ways.items;
    return compare_ways(&ways[*(const u32 *)a], &ways[*(const u32 *)b], context);
}

static int compare_entries(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(*(const u64 *)b, *(const u64 *)a);
}

/* The ways that are taken more often than this keep their addresses. */
static u64 find_threshold(const struct way *ways, size_t count, size_t limit)
{
    if (count <= limit)
        return 0;
    u64 *entries = NEW_ARRAY(u64, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = ways[i].entries;
    sort_items(entries, count, sizeof *entries, compare_entries, NULL);
    u64 threshold = entries[limit];
    free(entries);
    return threshold;
}

static void find_ways(struct branch_packer *self)
{
    TABLE(struct way) all = {0};
    self->way_of = NEW_ARRAY(u32, self->tables->edges.count);
    for (size_t i = 0; i < self->tables->edges.count; i++) {
        const struct edge *edge = &self->tables->edges.items[i];
        struct way_key key = {
            edge->key.from_addr,        edge->key.to_addr, self->end_of[edge->key.from],
            self->end_of[edge->key.to], edge->key.kind,    true};
        self->way_of[i] = table_intern(&all, &key);
        all.items[self->way_of[i]].entries += edge->counts.entries;
    }

    u64 threshold = find_threshold(all.items, all.count, self->packer->limit / COST_OF_AN_EDGE);
    u32 *heirs = NEW_ARRAY(u32, all.count);
    vec_foreach (way, &all) {
        if (way->entries <= threshold)
            way->key.from_addr = way->key.to_addr = way->key.has_addresses = 0;
        heirs[way - all.items] = table_intern(&self->ways, &way->key);
    }
    u32 *ranks = rank_ids(self->ways.count, compare_way_ids, self);
    for (size_t i = 0; i < self->tables->edges.count; i++)
        self->way_of[i] = ranks[heirs[self->way_of[i]]];
    vec_sort(&self->ways, compare_ways, self); /* which ends its use as a table */
    free(ranks);
    free(heirs);
    table_deinit(&all);
}

static void pack_ends(const struct branch_packer *self)
{
    struct pack *pack = self->packer->pack;
    size_t count = 0;
    vec_foreach (end, &self->ends.entries)
        count += end->size / sizeof(u32);
    json_begin_object(&pack->json, "ends");
    pack_column(pack, "length", end, &self->ends.entries, end->size / sizeof(u32));
    pack_begin_column(pack, "text", count);
    vec_foreach (end, &self->ends.entries) {
        for (size_t i = 0; i < end->size / sizeof(u32); i++)
            pack_number(pack, ((const u32 *)(const void *)end->bytes)[i]);
    }
    json_end_object(&pack->json);
}

static void pack_ways(const struct branch_packer *self)
{
    struct pack *pack = self->packer->pack;
    __auto_type ways = &self->ways;
    json_begin_object(&pack->json, "ways");
    pack_column(pack, "from", way, ways, way->from);
    pack_column(pack, "to", way, ways, way->to);
    pack_column(pack, "kind", way, ways,
                intern(self->packer->texts, way->kind ? branch_kind_name(way->kind) : ""));
    pack_column(pack, "hasAddresses", way, ways, way->has_addresses);
    pack_column(pack, "fromHigh", way, ways, way->from_addr >> 32);
    pack_column(pack, "fromLow", way, ways, (u32)way->from_addr);
    pack_column(pack, "toHigh", way, ways, way->to_addr >> 32);
    pack_column(pack, "toLow", way, ways, (u32)way->to_addr);
    json_end_object(&pack->json);
}

static int compare_rows(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct way_row_key *x = a, *y = b;
    int order = COMPARE(x->way, y->way);
    order = order ? order : COMPARE(x->context, y->context);
    return order ? order : COMPARE(x->event, y->event);
}

static void pack_way_rows(const struct branch_packer *self)
{
    TABLE(struct way_row) rows = {0};
    for (size_t i = 0; i < self->tables->edges.count; i++) {
        const struct edge *edge = &self->tables->edges.items[i];
        struct way_row_key key = {self->way_of[i], edge->key.event,
                                  self->place_of[edge->key.context]};
        branch_counts_add(&table_entry(&rows, &key)->counts, edge->counts);
    }
    vec_sort(&rows, compare_rows, NULL);

    struct pack *pack = self->packer->pack;
    json_begin_object(&pack->json, "rows");
    pack_column(pack, "wayStep", row, &rows,
                row->key.way - (row == rows.items ? 0 : row[-1].key.way));
    pack_column(pack, "event", row, &rows, row->key.event);
    pack_column(pack, "context", row, &rows, row->key.context);
    pack_column(pack, "entries", row, &rows, row->counts.entries);
    pack_column(pack, "judged", row, &rows, row->counts.with_prediction);
    pack_column(pack, "mispredicted", row, &rows, row->counts.mispredicted);
    pack_column(pack, "cycles", row, &rows, row->counts.cycles);
    json_end_object(&pack->json);
    table_deinit(&rows);
}

static int compare_stacks(const void *a, const void *b, void *context)
{
    const struct branch_packer *self = context;
    const struct logged_stack *x = &self->tables->log.items[*(const u32 *)a],
                              *y = &self->tables->log.items[*(const u32 *)b];
    int order = COMPARE(x->time, y->time);
    order = order ? order : COMPARE(x->position, y->position);
    order = order ? order : COMPARE(x->event, y->event);
    return order ? order : COMPARE(self->place_of[x->context], self->place_of[y->context]);
}

/* Of each thread's stacks, one in `stride` is kept, and stands for those up to the next. */
static void keep_stacks(struct branch_packer *self, size_t stride)
{
    struct latest {
        struct latest_key {
            u32 context, event;
        } key;
        u32 place; /* in `kept`, plus one */
    };
    TABLE(struct latest) threads = {0};
    u32 *order = sorted_ids(self->tables->log.count, compare_stacks, self);
    for (size_t i = 0; i < self->tables->log.count; i++) {
        const struct logged_stack *stack = &self->tables->log.items[order[i]];
        struct latest *latest =
            table_entry(&threads, &(struct latest_key){stack->context, stack->event});
        if (!latest->place || self->kept.items[latest->place - 1].samples == stride) {
            vec_push(&self->kept, {stack, 0});
            latest->place = self->kept.count;
            for (size_t j = 0; j < stack->count; j++)
                vec_push(&self->entries, self->tables->entries.items[stack->first + j]);
        }
        self->kept.items[latest->place - 1].samples++;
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
    pack_column(pack, "context", at, kept, self->place_of[at->stack->context]);
    pack_column(pack, "samples", at, kept, at->samples);
    pack_column(pack, "length", at, kept, at->stack->count);
    json_end_object(&pack->json);

    __auto_type entries = &self->entries;
    json_begin_object(&pack->json, "entries");
    pack_column(pack, "source", at, entries,
                at->source == NO_ID ? 0 : self->end_of[at->source] + 1);
    pack_column(pack, "way", at, entries, at->edge == NO_ID ? 0 : self->way_of[at->edge] + 1);
    pack_column(pack, "judged", at, entries, at->has_prediction);
    pack_column(pack, "mispredicted", at, entries, at->is_mispredicted);
    pack_column(pack, "cycles", at, entries, at->cycles);
    json_end_object(&pack->json);
}

bool pack_branches(const struct packer *packer, const struct timeline *clock)
{
    const struct branch_tables *tables = &packer->profile->branches;
    if (!tables->edges.count && !tables->entries.count)
        return false;
    struct branch_packer self = {packer, tables, .place_of = pruned_tree_places(packer->profile)};
    size_t stride = MAX((tables->entries.count + packer->limit - 1) / packer->limit, 1);
    find_ends(&self);
    find_ways(&self);
    keep_stacks(&self, stride);

    json_begin_object(packer->json, "branches");
    json_number(packer->json, "stride", stride);
    pack_ends(&self);
    pack_ways(&self);
    pack_way_rows(&self);
    pack_log(&self, clock);
    json_end_object(packer->json);

    free(self.place_of);
    interner_deinit(&self.ends);
    free(self.end_of);
    table_deinit(&self.ways);
    free(self.way_of);
    vec_deinit(&self.kept);
    vec_deinit(&self.entries);
    return stride > 1;
}
