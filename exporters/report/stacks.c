#include "exporters/report/stacks.h"

#include "exporters/report/short_names.h"
#include "profile/analysis/stats/partition.h"

static u64 value_of(const struct packer *self, u32 event, struct weight weight)
{
    bool by_samples = self->by_samples && self->profile->events.items[event].counts_samples;
    return by_samples ? weight.samples : weight.period;
}

/*
 * Returns 0 if the sample count equals the value, as is usual in a trace, or else the count plus 1.
 */
static u64 samples_of(const struct packer *self, u32 event, struct weight weight)
{
    return weight.samples == value_of(self, event, weight) ? 0 : add_saturating(weight.samples, 1);
}

/* The columns that rows, losses and timed samples all have. */
#define pack_weights(self, vec)                                                                 \
    do {                                                                                        \
        pack_column((self)->pack, "samples", at, vec,                                           \
                    samples_of(self, at->key.event, at->weight));                               \
        pack_column((self)->pack, "value", at, vec, value_of(self, at->key.event, at->weight)); \
    } while (0)

/* Tells overloads apart, in any build, without the room that their linkage names would take. */
static u32 linkage_of(const struct profile *profile, const struct function *function)
{
    const char *name = profile_text(profile, function->linkage_name);
    return function->linkage_name == function->name ? 0 : XXH3_64bits(name, strlen(name)) % BIT(21);
}

static void pack_names(const struct packer *self)
{
    const struct profile *profile = self->profile;
    struct pack *pack = self->pack;
    json_begin_object(self->json, "functions");
    pack_column(pack, "name", function, &profile->functions, text_of(self, function->name));
    pack_column(pack, "object", function, &profile->functions, path_of(self, function->object));
    pack_column(pack, "category", function, &profile->functions,
                category_of(self, function - profile->functions.items));
    pack_column(pack, "linkage", function, &profile->functions, linkage_of(profile, function));
    pack_short_names(self);
    json_end_object(self->json);

    bool *is_cut = NEW_ARRAY(bool, profile->frames.count);
    for (u32 id = 0; id < profile_location_count(profile); id++)
        is_cut[profile_location(profile, id)->frames[0]] |= profile_location(profile, id)->is_cut;
    json_begin_object(self->json, "frames");
    pack_column(pack, "function", frame, &profile->frames, frame->function);
    pack_column(pack, "file", frame, &profile->frames, text_of(self, frame->file));
    pack_column(pack, "line", frame, &profile->frames, frame->line);
    pack_column(pack, "firstLine", frame, &profile->frames, frame->first_line);
    pack_column(pack, "isUnplaced", frame, &profile->frames, (frame->flags & FRAME_UNPLACED) != 0);
    pack_column(pack, "isInlined", frame, &profile->frames, (frame->flags & FRAME_INLINED) != 0);
    pack_column(pack, "isCut", frame, &profile->frames, is_cut[frame - profile->frames.items]);
    json_end_object(self->json);
    free(is_cut);
}

/* Most nodes are the child of the one before them, and so have 0 for `rise`. */
static void pack_tree(const struct packer *self, const struct pruned_tree *tree)
{
    const struct pruned_tree_node *root = tree->nodes.items;
    json_begin_object(self->json, "tree");
    pack_column(self->pack, "rise", node, &tree->nodes,
                node == root ? 0 : node[-1].depth + 1 - node->depth);
    pack_column(self->pack, "frame", node, &tree->nodes, node->frame);
    if (self->listed_of)
        pack_column(self->pack, "listed", node, &tree->nodes, plus_one(node->listed));
    json_text(self->json, "pruned", tree->is_pruned ? PRUNED_NAME : NULL);
    json_end_object(self->json);

    json_begin_object(self->json, "losses");
    pack_column(self->pack, "function", loss, &tree->losses, loss->key.function);
    pack_column(self->pack, "event", loss, &tree->losses, loss->key.event);
    pack_column(self->pack, "context", loss, &tree->losses, loss->key.context);
    pack_weights(self, &tree->losses);
    json_end_object(self->json);
}

/*
 * partition_init() can fail only because the input lacks an id, and the page accepts -1 for that.
 */
static void write_contexts(const struct packer *self, const struct pruned_tree *tree)
{
    const struct profile *profile = self->profile;
    struct partition processes, threads;
    error_destroy(partition_init(&processes, profile, (struct part_rule){.kind = PARTS_PROCESSES}));
    error_destroy(partition_init(&threads, profile, (struct part_rule){.kind = PARTS_THREADS}));
    enum thread_state *states = profile_context_states(profile);
    json_begin_array(self->json, "contexts");
    for (size_t rank = 0; rank < profile->contexts.count; rank++) {
        u32 id = tree->contexts[rank];
        const struct context *context = &profile->contexts.items[id];
        json_begin_object(self->json, NULL);
        json_text(self->json, "comm", profile_text(profile, context_comm(context)));
        out_printf(json_member(self->json, "pid"), "%" PRId32, context_id(context, LABEL_PID));
        out_printf(json_member(self->json, "tid"), "%" PRId32, context_id(context, LABEL_TID));
        out_printf(json_member(self->json, "cpu"), "%" PRId32, context_id(context, LABEL_CPU));
        json_text(self->json, "process", processes.names.items[processes.part_of[id]]);
        json_text(self->json, "thread", threads.names.items[threads.part_of[id]]);
        if (states[id] < STATE_COUNT)
            json_number(self->json, "state", states[id]);
        json_end_object(self->json);
    }
    json_end_array(self->json);
    free(states);
    partition_deinit(&processes);
    partition_deinit(&threads);
}

void pack_rows(const struct packer *self, const struct pruned_tree *tree,
               const struct pruned_rows *rows)
{
    struct pack *pack = self->pack;
    json_begin_object(self->json, "rows");
    write_contexts(self, tree);
    pack_column(pack, "nodeStep", row, &rows->list,
                row->key.node - (row == rows->list.items ? 0 : row[-1].key.node));
    pack_column(pack, "event", row, &rows->list, row->key.event);
    pack_column(pack, "context", row, &rows->list, row->key.context);
    pack_column(pack, "spot", row, &rows->list, plus_one(row->key.instruction));
    if (self->listed_of)
        pack_column(pack, "listed", row, &rows->list, plus_one(row->key.listed));
    pack_weights(self, &rows->list);
    json_end_object(self->json);
}

/* Only the wakers that the timeline refers to are packed. Its column counts them from 1. */
static void pack_wakers(const struct packer *self, const struct timeline *timeline,
                        const struct pruned_tree *tree)
{
    TABLE(struct waker) used = {0};
    const struct waker *all = self->profile->wakers.items;
    pack_column(self->pack, "waker", entry, &timeline->samples,
                entry->waker_plus_one ? table_intern(&used, &all[entry->waker_plus_one - 1]) + 1
                                      : 0);
    json_begin_object(self->json, "wakers");
    pack_column(self->pack, "node", waker, &used, tree->node_of[waker->stack]);
    pack_column(self->pack, "isInterrupt", waker, &used, waker->comm == NO_ID);
    pack_column(self->pack, "comm", waker, &used, text_of(self, waker->comm));
    pack_column(self->pack, "pid", waker, &used, plus_one(waker->pid));
    pack_column(self->pack, "tid", waker, &used, plus_one(waker->tid));
    json_end_object(self->json);
    table_deinit(&used);
}

/* An interval's length is mostly its value, so the column has 0 for that, or else the length. */
static void pack_intervals(const struct packer *self, const struct timeline *timeline,
                           const struct pruned_tree *tree)
{
    json_begin_object(self->json, "intervals");
    json_number(self->json, "grain", timeline->grain);
    pack_column(self->pack, "count", entry, &timeline->samples, entry->intervals);
    pack_column(self->pack, "offset", entry, &timeline->samples, entry->offset);
    pack_column(self->pack, "length", entry, &timeline->samples,
                entry->length == value_of(self, entry->key.event, entry->weight) ? 0
                                                                                 : entry->length);
    pack_wakers(self, timeline, tree);
    json_end_object(self->json);
}

static void pack_timeline(const struct packer *self, const struct timeline *timeline,
                          const struct pruned_tree *tree, const struct pruned_rows *rows)
{
    json_begin_object(self->json, "moments");
    json_number(self->json, "tick", timeline->tick);
    json_number(self->json, "lead", timeline->lead);
    json_flag(self->json, "isSampled", timeline->is_sampled);
    pack_column(self->pack, "timeStep", sample, &timeline->samples,
                sample->time - (sample == timeline->samples.items ? 0 : sample[-1].time));
    pack_column(self->pack, "row", sample, &timeline->samples,
                rows->of_sample[sample - timeline->samples.items]);
    pack_weights(self, &timeline->samples);
    if (timeline->has_intervals)
        pack_intervals(self, timeline, tree);
    json_end_object(self->json);
}

void pack_stacks(const struct packer *self, const struct pruned_tree *tree, const u32 *range_of,
                 const struct timeline *timeline)
{
    pack_names(self);
    pack_tree(self, tree);
    struct pruned_rows rows;
    pruned_rows_init(&rows, tree, range_of, timeline, self->pack->pool);
    pack_rows(self, tree, &rows);
    pack_timeline(self, timeline, tree, &rows);
    pruned_rows_deinit(&rows);
}
