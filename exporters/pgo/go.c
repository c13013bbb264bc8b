/*
 * Go's compiler looks at the last call of each stack, so the stacks must end where those of Go's
 * own profiler would: in the program, and not in the kernel or a library.
 */
#include "base/text.h"
#include "exporters/pgo/pgo.h"
#include "exporters/pprof/code.h"
#include "profile/event_names.h"

/* By stack: the weights of the rows whose innermost frame in the binary ends that stack. */
static struct weight *weigh_stacks(const struct selection *selection,
                                   const struct pgo_binary *binary)
{
    const struct profile *profile = selection->profile;
    struct weight *weights = NEW_ARRAY(struct weight, profile->stacks.nodes.count);
    vec_foreach (row, &profile->rows) {
        if (selection_has(selection, &row->key))
            weight_add(&weights[row->key.stack], row->weight);
    }
    for (size_t stack = profile->stacks.nodes.count - 1; stack > TREE_ROOT; stack--) {
        if (!pgo_binary_has(binary, profile_leaf(profile, stack))) {
            weight_add(&weights[profile->stacks.nodes.items[stack].parent], weights[stack]);
            weights[stack] = (struct weight){0};
        }
    }
    return weights;
}

/* With the types of Go's own CPU profiles, pprof can merge the two. */
static void write_header(struct pprof_writer *writer)
{
    const struct selection *selection = writer->selection;
    bool is_cpu_time = text_equal(selection_unit(selection), UNIT_NANOSECONDS) &&
                       (event_name_matches(selection->name, "cpu-clock") ||
                        event_name_matches(selection->name, "task-clock"));
    Pprof__ValueType samples = PPROF__VALUE_TYPE__INIT, period = PPROF__VALUE_TYPE__INIT;
    samples.type = pprof_string(writer, "samples");
    samples.unit = pprof_string(writer, UNIT_COUNT);
    period.type = pprof_string(writer, is_cpu_time ? "cpu" : selection->name);
    period.unit = pprof_string(writer, selection_unit(selection));

    Pprof__ValueType *types[] = {&samples, &period};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_types = ARRAY_SIZE(types);
    part.sample_types = types;
    part.period_type = &period;
    if (selection->total.samples)
        part.period = (i64)MIN(selection->total.period / selection->total.samples, INT64_MAX);
    pprof_write(writer, &part);
}

typedef VEC(u64) location_ids;

static void write_sample(struct pprof_writer *writer, u32 stack, struct weight weight,
                         location_ids *ids)
{
    const struct tree_node *stacks = writer->profile->stacks.nodes.items;
    for (ids->count = 0; stack != TREE_ROOT; stack = stacks[stack].parent) {
        u32 location = stacks[stack].value;
        writer->location_ids[location] = location + 1; /* only those with an id are written */
        vec_push(ids, location + 1);
    }
    u64 samples =
        selection_event(writer->selection)->counts_samples ? weight.samples : weight.period;
    i64 values[] = {(i64)MIN(samples, INT64_MAX), (i64)MIN(weight.period, INT64_MAX)};

    Pprof__Sample sample = PPROF__SAMPLE__INIT, *list = &sample;
    sample.n_location_ids = ids->count;
    sample.location_ids = ids->items;
    sample.n_values = ARRAY_SIZE(values);
    sample.values = values;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = &list;
    pprof_write(writer, &part);
}

/* The ids of locations are the same in every run, so they order the stacks. */
static void write_samples(struct pprof_writer *writer, const struct weight *weights)
{
    const struct profile *profile = writer->profile;
    u32 *ranks = NEW_ARRAY(u32, profile_location_count(profile));
    for (u32 i = 0; i < profile_location_count(profile); i++)
        ranks[i] = i;
    struct tree_children children;
    tree_children_init(&children, &profile->stacks, ranks);
    location_ids ids = {0};
    struct tree_walk walk;
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        if (!walk.leaving && !weight_is_zero(weights[walk.node]))
            write_sample(writer, walk.node, weights[walk.node], &ids);
    }
    tree_walk_deinit(&walk);
    vec_deinit(&ids);
    tree_children_deinit(&children);
    free(ranks);
}

void export_go_profile(struct out *out, const struct selection *selection,
                       const struct pgo_binary *binary)
{
    struct pprof_writer writer = {.profile = selection->profile, .selection = selection};
    writer.location_ids = NEW_ARRAY(u32, profile_location_count(writer.profile));
    struct weight *weights = weigh_stacks(selection, binary);
    intern(&writer.strings, "");
    write_header(&writer);
    write_samples(&writer, weights);
    pprof_write_code(&writer);
    pprof_write_strings(&writer);
    pprof_flush(&writer);

    struct gzip_stream gzip;
    gzip_stream_begin(&gzip, out);
    pprof_append_pieces(&writer, &gzip);
    gzip_stream_end(&gzip);

    free(weights);
    free(writer.location_ids);
    out_deinit(&writer.plain);
    out_deinit(&writer.scratch);
    interner_deinit(&writer.strings);
}
