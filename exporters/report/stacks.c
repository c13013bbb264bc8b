#include "exporters/report/stacks.h"

#include "profile/heat.h"
#include "profile/outline.h"
#include "profile/partition.h"

struct packer {
    struct pack *pack;
    struct json *json;
    const struct profile *profile;
    bool by_samples;
    struct interner *texts; /* those that columns refer to, in order of first use */
};

static u32 text_of(const struct packer *self, text_id text)
{
    return intern(self->texts, text == NO_ID ? "" : profile_text(self->profile, text));
}

static u32 path_of(const struct packer *self, u32 object)
{
    return text_of(self, object == NO_ID ? NO_ID : self->profile->objects.items[object].key.path);
}

static u64 value_of(const struct packer *self, u32 event, struct weight weight)
{
    bool by_samples = self->by_samples && self->profile->events.items[event].counts_samples;
    return by_samples ? weight.samples : weight.period;
}

/* The columns that rows, losses and moments all have. */
#define pack_weights(self, vec)                                                                 \
    do {                                                                                        \
        pack_column((self)->pack, "samples", at, vec, at->weight.samples);                      \
        pack_column((self)->pack, "value", at, vec, value_of(self, at->key.event, at->weight)); \
    } while (0)

static void pack_names(const struct packer *self)
{
    const struct profile *profile = self->profile;
    struct pack *pack = self->pack;
    json_begin_object(self->json, "functions");
    pack_column(pack, "name", function, &profile->functions, text_of(self, function->name));
    pack_column(pack, "object", function, &profile->functions, path_of(self, function->object));
    json_end_object(self->json);

    json_begin_object(self->json, "frames");
    pack_column(pack, "function", frame, &profile->frames, frame->function);
    pack_column(pack, "file", frame, &profile->frames, text_of(self, frame->file));
    pack_column(pack, "line", frame, &profile->frames, frame->line);
    pack_column(pack, "isInlined", frame, &profile->frames, (frame->flags & FRAME_INLINED) != 0);
    json_end_object(self->json);
}

/* Most nodes are the child of the one before them, and so have 0 for `rise`. */
static void pack_tree(const struct packer *self, const struct outline *outline)
{
    const struct outline_node *root = outline->nodes.items;
    json_begin_object(self->json, "tree");
    pack_column(self->pack, "rise", node, &outline->nodes,
                node == root ? 0 : node[-1].depth + 1 - node->depth);
    pack_column(self->pack, "frame", node, &outline->nodes, node->frame);
    json_text(self->json, "pruned", outline->is_pruned ? PRUNED_NAME : NULL);
    json_end_object(self->json);

    json_begin_object(self->json, "losses");
    pack_column(self->pack, "function", loss, &outline->losses, loss->key.function);
    pack_column(self->pack, "event", loss, &outline->losses, loss->key.event);
    pack_column(self->pack, "context", loss, &outline->losses, loss->key.context);
    pack_weights(self, &outline->losses);
    json_end_object(self->json);
}

/* An id that the input lacks is -1, which is all that a partition could complain of. */
static void write_contexts(const struct packer *self, const struct outline *outline)
{
    const struct profile *profile = self->profile;
    struct partition processes, threads;
    error_destroy(partition_init(&processes, profile, PARTS_PROCESSES));
    error_destroy(partition_init(&threads, profile, PARTS_THREADS));
    json_begin_array(self->json, "contexts");
    for (size_t place = 0; place < profile->contexts.count; place++) {
        u32 id = outline->contexts[place];
        const struct context *context = &profile->contexts.items[id];
        json_begin_object(self->json, NULL);
        json_text(self->json, "comm", profile_text(profile, context->comm));
        out_printf(json_member(self->json, "pid"), "%" PRId32, context->pid);
        out_printf(json_member(self->json, "tid"), "%" PRId32, context->tid);
        out_printf(json_member(self->json, "cpu"), "%" PRId32, context->cpu);
        json_text(self->json, "process", processes.names.items[processes.part_of[id]]);
        json_text(self->json, "thread", threads.names.items[threads.part_of[id]]);
        json_end_object(self->json);
    }
    json_end_array(self->json);
    partition_deinit(&processes);
    partition_deinit(&threads);
}

static void pack_rows(const struct packer *self, const char *key, const struct outline *outline)
{
    struct pack *pack = self->pack;
    json_begin_object(self->json, key);
    write_contexts(self, outline);
    pack_column(pack, "nodeStep", row, &outline->rows,
                row->key.node - (row == outline->rows.items ? 0 : row[-1].key.node));
    pack_column(pack, "event", row, &outline->rows, row->key.event);
    pack_column(pack, "context", row, &outline->rows, row->key.context);
    pack_column(pack, "spot", row, &outline->rows, plus_one(row->key.spot));
    pack_weights(self, &outline->rows);
    json_end_object(self->json);
}

static void pack_moments(const struct packer *self, const struct chronicle *chronicle,
                         const struct outline *outline)
{
    json_begin_object(self->json, "moments");
    json_number(self->json, "tick", chronicle->tick);
    json_flag(self->json, "isSampled", chronicle->is_sampled);
    pack_column(self->pack, "timeStep", moment, &chronicle->moments,
                moment->time - (moment == chronicle->moments.items ? 0 : moment[-1].time));
    pack_column(self->pack, "row", moment, &chronicle->moments,
                outline_find_row(outline, &moment->key));
    pack_weights(self, &chronicle->moments);
    json_end_object(self->json);
}

/* JavaScript's numbers cannot hold an address, so it comes in halves. Returns each location's. */
static u32 *pack_spots(const struct packer *self, const struct selection *selection)
{
    struct selection all = *selection;
    all.profile = self->profile;
    all.events = mem_alloc(self->profile->events.count, sizeof *all.events);
    memset(all.events, true, self->profile->events.count);
    struct heat heat = {0};
    if (selection_has_addresses(&all))
        heat_init(&heat, &all);

    struct pack *pack = self->pack;
    json_begin_object(self->json, "spots");
    json_flag(self->json, "hasLengths", heat.has_lengths);
    pack_column(pack, "object", spot, &heat.spots, path_of(self, spot->key.object));
    pack_column(pack, "high", spot, &heat.spots, spot->key.address >> 32);
    pack_column(pack, "low", spot, &heat.spots, (u32)spot->key.address);
    pack_column(pack, "length", spot, &heat.spots, spot->length);
    pack_column(pack, "function", spot, &heat.spots, text_of(self, spot->key.function));
    pack_column(pack, "disassembly", spot, &heat.spots, text_of(self, spot->disassembly));
    json_end_object(self->json);

    u32 *spot_of = heat.spots.count ? heat_find_spots(&heat) : NULL;
    heat_deinit(&heat);
    free(all.events);
    return spot_of;
}

/* Of its outline only the rows are wanted, so the least tree will do. */
static void pack_traced_code(struct packer self, const struct selection *selection,
                             const struct profile *traced_code)
{
    self.profile = traced_code;
    u32 *spot_of = pack_spots(&self, selection);
    struct outline outline;
    outline_init(&outline, traced_code, spot_of, &(struct chronicle){0}, 0);
    pack_rows(&self, "tracedRows", &outline);
    outline_deinit(&outline);
    free(spot_of);
}

void report_pack_stacks(struct pack *pack, const struct selection *selection,
                        const struct profile *traced_code, size_t limit)
{
    struct interner texts = {0};
    struct packer self = {pack, &pack->json, selection->profile, selection->by_samples, &texts};
    intern(&texts, "");
    pack_names(&self);
    if (traced_code)
        pack_traced_code(self, selection, traced_code);
    u32 *spot_of = traced_code ? NULL : pack_spots(&self, selection);

    struct chronicle chronicle;
    struct outline outline;
    chronicle_init(&chronicle, self.profile, limit);
    outline_init(&outline, self.profile, spot_of, &chronicle, limit);
    pack_tree(&self, &outline);
    pack_rows(&self, "rows", &outline);
    pack_moments(&self, &chronicle, &outline);

    json_begin_array(self.json, "texts");
    for (u32 i = 0; i < texts.entries.count; i++)
        json_text(self.json, NULL, interned(&texts, i));
    json_end_array(self.json);
    outline_deinit(&outline);
    chronicle_deinit(&chronicle);
    free(spot_of);
    interner_deinit(&texts);
}
