#include "load/import/hpctoolkit.h"

#include "load/import/hpctoolkit_costs.h"
#include "load/import/hpctoolkit_stacks.h"
#include "load/import/named.h"
#include "profile/contexts.h"

#include <math.h>

#define TOTAL_LIMIT 0x1p63
#define HPCPROF "hpcprof of a release before 2022.10"

/* The metrics that are one event: its inclusive and exclusive ones, of each thread and of all. */
struct metric_group {
    struct metric_group_key {
        text_id name;
        u32 name_ordinal; /* a name can be given twice, and those are not added up */
    } key;
    const char *unit;
    bool has_threads;
    double total;
    u32 decimals;
    u32 event;
    u64 factor;
};

/* How many metrics have one name, one thread and one type. */
struct name_count {
    struct namesakes_key {
        text_id name;
        i32 rank, thread;
        u32 is_inclusive;
    } key;
    u32 count;
};

struct thread_key {
    u32 metric_group;
    i32 rank, thread;
};

struct column {
    u32 metric_group;
    u32 context;
    bool passes_filter;
};

struct loader {
    struct profile *profile;
    const struct load_options *options;
    const char *name;
    struct hpc_experiment experiment;
    TABLE(struct metric_group) metric_groups;
    struct column *columns; /* by metric */
    bool *is_used;          /* likewise */
};

const struct input_format hpctoolkit_format = {
    .name = "hpctoolkit", .has_objects = true, .has_sources = true};

struct error *hpctoolkit_unsupported(const char *name, const char *what)
{
    return error_create(ERROR_INPUT, name,
                        "it is %s, which is unsupported; perfconv reads only an experiment.xml "
                        "that contains the values, which " HPCPROF
                        " writes with `--metric sum` or `--metric thread`",
                        what);
}

static struct namesakes_key name_count_of(struct loader *self, const struct hpc_metric *metric)
{
    return (struct namesakes_key){profile_intern(self->profile, metric->name), metric->rank,
                                  metric->thread, metric->is_inclusive};
}

/*
 * The metrics of a group describe the same cost, so only some are used. Those of each thread are
 * preferred to their sum. Inclusive ones are preferred to exclusive ones, since they also cover
 * what hpcprof pruned. A metric that has no values is never preferred.
 */
static void choose_metrics(struct loader *self)
{
    const struct hpc_metric *metrics = self->experiment.metrics.items;
    size_t count = self->experiment.metrics.count;
    TABLE(struct name_count) seen = {0};
    TABLE(struct thread_key) inclusive = {0};
    vec_foreach (value, &self->experiment.values)
        self->is_used[value->metric] = true;

    for (size_t i = 0; i < count; i++) {
        struct namesakes_key key = name_count_of(self, &metrics[i]);
        struct metric_group_key metric_group_key = {key.name, table_entry(&seen, &key)->count++};
        u32 id = self->columns[i].metric_group =
            table_intern(&self->metric_groups, &metric_group_key);
        self->metric_groups.items[id].unit = metrics[i].unit ? metrics[i].unit : UNIT_COUNT;
        self->metric_groups.items[id].has_threads |= self->is_used[i] && key.rank >= 0;
        if (self->is_used[i] && key.is_inclusive)
            table_intern(&inclusive, &(struct thread_key){id, key.rank, key.thread});
    }
    for (size_t i = 0; i < count; i++) {
        struct thread_key key = {self->columns[i].metric_group, metrics[i].rank, metrics[i].thread};
        self->is_used[i] &=
            (key.rank >= 0) == self->metric_groups.items[key.metric_group].has_threads &&
            (metrics[i].is_inclusive || table_find(&inclusive, &key) == NO_ID);
    }
    table_deinit(&seen);
    table_deinit(&inclusive);
}

static struct metric_group *metric_group_of(const struct loader *self, u32 metric)
{
    return &self->metric_groups.items[self->columns[metric].metric_group];
}

static struct error *add_event(struct loader *self, struct metric_group *metric_group)
{
    const char *name = profile_text(self->profile, metric_group->key.name);
    if (metric_group->total >= TOTAL_LIMIT)
        return error_create(ERROR_INPUT, self->name,
                            "its values of %s add up to more than 2^63; scale them down", name);
    while (metric_group->total * pow(10, metric_group->decimals) >= TOTAL_LIMIT)
        metric_group->decimals--;
    metric_group->event = profile_add_event(self->profile, name, metric_group->unit);
    return align_decimals(self->profile, metric_group->event, metric_group->decimals,
                          &metric_group->factor);
}

static struct error *add_events(struct loader *self)
{
    vec_foreach (cost, &self->experiment.values) {
        struct metric_group *metric_group = metric_group_of(self, cost->metric);
        metric_group->total += cost->amount;
        metric_group->decimals =
            MAX(metric_group->decimals, self->experiment.metrics.items[cost->metric].decimals);
    }
    struct error *error = NULL;
    for (size_t i = 0; i < self->metric_groups.count && !error; i++)
        error = add_event(self, &self->metric_groups.items[i]);
    return error;
}

static void add_context(struct loader *self, const struct hpc_metric *metric, struct column *column)
{
    raw_label_list labels = {0};
    vec_push(&labels,
             {.key = COMM_KEY, .text = self->experiment.program ? self->experiment.program : ""});
    raw_labels_add_id(&labels, PID_KEY, metric->rank);
    raw_labels_add_id(&labels, TID_KEY, metric->thread);
    vec_foreach (label, &labels)
        profile_declare_label(self->profile, label->key, NULL);
    column->context = profile_add_context(self->profile, &labels, &self->options->plan);
    column->passes_filter = filter_keeps(&self->options->filter, &labels);
    vec_deinit(&labels);
}

static void add_costs(struct loader *self, const char *directory)
{
    const struct hpc_experiment *experiment = &self->experiment;
    for (size_t i = 0; i < experiment->metrics.count; i++) {
        if (self->is_used[i])
            add_context(self, &experiment->metrics.items[i], &self->columns[i]);
    }
    struct hpc_stacks *stacks =
        hpc_stacks_create(self->profile, experiment, directory, self->options);
    vec_foreach (cost, &experiment->values) {
        const struct hpc_scope *scope = &experiment->scopes.items[cost->scope];
        const struct column *column = &self->columns[cost->metric];
        const struct metric_group *metric_group = metric_group_of(self, cost->metric);
        bool is_unread = scope->is_cut && scope->kind != HPC_STATEMENT &&
                         experiment->metrics.items[cost->metric].is_inclusive;
        u32 stack = is_unread ? hpc_stack_of_unread(stacks, cost->scope)
                              : hpc_stack_of(stacks, cost->scope);
        u64 units = (u64)rint(cost->amount * pow(10, metric_group->decimals));
        profile_add_symbolized(
            self->profile, (struct row_key){stack, column->context, metric_group->event},
            (struct weight){.period = multiply_saturating(units, metric_group->factor)},
            column->passes_filter, &self->options->plan);
    }
    hpc_stacks_destroy(stacks);
}

static void note_corruption(struct input *input, const struct hpc_experiment *experiment)
{
    vec_foreach (fault, &experiment->faults)
        vec_push(&input->corruption, {.file = input->name,
                                      .cause = fault->cause,
                                      .offset = fault->offset,
                                      .line = fault->line});
    input->unlisted_corruption = experiment->fault_count - experiment->faults.count;

    const struct hpc_fault *stop = &experiment->stop;
    if (stop->cause)
        vec_push(&input->corruption,
                 {input->name,
                  arena_printf(
                      &input->arena,
                      "%s; everything before that was used; to get the rest, copy the file again",
                      stop->cause),
                  stop->offset, .line = stop->line, .stopped = true});
}

static struct error *explain_no_values(const char *name, const struct hpc_experiment *experiment)
{
    const struct hpc_fault *fault =
        experiment->stop.cause ? &experiment->stop : experiment->faults.items;
    if (fault)
        return error_create(ERROR_INPUT, name,
                            "line %" PRIu64 ": %s, and no value could be read; copy it again, or "
                            "make it again with hpcprof",
                            fault->line, fault->cause);
    if (experiment->has_flat_profile)
        return hpctoolkit_unsupported(name, "a flat HPCToolkit profile, without call paths");
    if (experiment->has_values_elsewhere)
        return hpctoolkit_unsupported(
            name, "an HPCToolkit database with its values in *.metric-db files or a profile.db");
    if (experiment->statistic && !experiment->metrics.count)
        return error_create(ERROR_INPUT, name,
                            "all its metrics are statistics or formulas, which cannot be summed "
                            "along a stack; run hpcprof with `--metric sum` or `--metric thread`");
    return error_create(ERROR_INPUT, name,
                        "it has no values; measure for longer, or at a higher rate, with hpcrun");
}

static struct error *check_has_threads(const struct loader *self)
{
    const struct filter *filter = &self->options->filter;
    bool has_threads = false;
    vec_foreach (metric_group, &self->metric_groups)
        has_threads |= metric_group->has_threads;
    if (has_threads || !(filter->pids.count || filter->tids.count))
        return NULL;
    return error_create(ERROR_INPUT, self->name,
                        "it has only sums over all ranks and threads, and *.metric-db files are "
                        "unsupported; for --pids and --tids, run hpcprof with `--metric thread`");
}

static struct error *load_experiment(struct loader *self, const char *directory)
{
    if (!self->experiment.values.count)
        return explain_no_values(self->name, &self->experiment);
    choose_metrics(self);
    struct error *error = check_has_threads(self);
    if (error)
        return error;
    hpc_keep_own_costs(&self->experiment, self->is_used);
    struct input *input = profile_add_input(self->profile, self->name, &hpctoolkit_format);
    input->unused_statistic = input_keep(input, self->experiment.statistic);
    note_corruption(input, &self->experiment);
    error = add_events(self);
    if (!error)
        add_costs(self, directory);
    return error;
}

struct error *load_hpctoolkit(struct profile *profile, struct source *source, struct span start,
                              const char *directory, const struct load_options *options)
{
    if (filter_has_time(&options->filter) || options->filter.cpus.count ||
        options->plan.timeline.order)
        return error_create(ERROR_INPUT, source->name,
                            "an HPCToolkit profile has no timestamps or CPUs; leave out --time, "
                            "--flamechart and --cpus");
    if (options->plan.frames.instructions)
        return error_create(
            ERROR_INPUT, source->name,
            "an HPCToolkit profile has no instruction addresses; use `perfconv stats --by line`");
    struct loader self = {.profile = profile, .options = options, .name = source->name};
    struct error *error = hpc_experiment_read(&self.experiment, start, source);
    self.columns = NEW_ARRAY(struct column, self.experiment.metrics.count);
    self.is_used = NEW_ARRAY(bool, self.experiment.metrics.count);
    if (!error)
        error = load_experiment(&self, directory);
    free(self.columns);
    free(self.is_used);
    table_deinit(&self.metric_groups);
    hpc_experiment_deinit(&self.experiment);
    return error;
}
