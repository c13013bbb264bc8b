#include "load/import/hpctoolkit.h"

#include "load/import/hpctoolkit_costs.h"
#include "load/import/hpctoolkit_stacks.h"
#include "load/import/named.h"

#include <math.h>

#define TOTAL_LIMIT 0x1p63
#define HPCPROF "hpcprof of a release before 2022.10"

/* The metrics that are one event: its inclusive and exclusive ones, of each thread and of all. */
struct row_calls {
    struct row_calls_key {
        text_id name;
        u32 duplicate_index; /* a name can be given twice, and those are not added up */
    } key;
    const char *unit;
    bool has_threads;
    double total;
    u32 decimals;
    u32 event;
    u64 factor;
};

/* How many metrics have one name, one thread and one type. */
struct namesakes {
    struct namesakes_key {
        text_id name;
        i32 rank, thread;
        u32 is_inclusive;
    } key;
    u32 count;
};

struct thread_key {
    u32 row_calls;
    i32 rank, thread;
};

struct column {
    u32 row_calls;
    u32 context;
    bool passes_filter;
};

struct loader {
    struct profile *profile;
    const struct load_options *options;
    const char *name;
    struct hpc_experiment experiment;
    TABLE(struct row_calls) row_calls;
    struct column *columns; /* by metric */
    bool *is_used;          /* likewise */
};

struct error *hpctoolkit_unsupported(const char *name, const char *what)
{
    return error_create(ERROR_INPUT, name,
                        "it is %s, which is unsupported; perfconv reads an experiment.xml that has "
                        "the values in it, as " HPCPROF " writes with `--metric sum` or `--metric "
                        "thread`",
                        what);
}

static struct namesakes_key namesakes_of(struct loader *self, const struct hpc_metric *metric)
{
    return (struct namesakes_key){profile_intern(self->profile, metric->name), metric->rank,
                                  metric->thread, metric->is_inclusive};
}

/*
 * The metrics of a family tell of the same cost, so only some are used: those of each thread rather
 * than their sum, and inclusive ones, which also cover what hpcprof pruned, rather than exclusive.
 * One that has no values displaces none.
 */
static void choose_metrics(struct loader *self)
{
    const struct hpc_metric *metrics = self->experiment.metrics.items;
    size_t count = self->experiment.metrics.count;
    TABLE(struct namesakes) seen = {0};
    TABLE(struct thread_key) inclusive = {0};
    vec_foreach (value, &self->experiment.values)
        self->is_used[value->metric] = true;

    for (size_t i = 0; i < count; i++) {
        struct namesakes_key key = namesakes_of(self, &metrics[i]);
        struct row_calls_key row_calls_key = {key.name, table_entry(&seen, &key)->count++};
        u32 id = self->columns[i].row_calls = table_intern(&self->row_calls, &row_calls_key);
        self->row_calls.items[id].unit = metrics[i].unit ? metrics[i].unit : UNIT_COUNT;
        self->row_calls.items[id].has_threads |= self->is_used[i] && key.rank >= 0;
        if (self->is_used[i] && key.is_inclusive)
            table_intern(&inclusive, &(struct thread_key){id, key.rank, key.thread});
    }
    for (size_t i = 0; i < count; i++) {
        struct thread_key key = {self->columns[i].row_calls, metrics[i].rank, metrics[i].thread};
        self->is_used[i] &= (key.rank >= 0) == self->row_calls.items[key.row_calls].has_threads &&
                            (metrics[i].is_inclusive || table_find(&inclusive, &key) == NO_ID);
    }
    table_deinit(&seen);
    table_deinit(&inclusive);
}

static struct row_calls *row_calls_of(const struct loader *self, u32 metric)
{
    return &self->row_calls.items[self->columns[metric].row_calls];
}

static struct error *add_event(struct loader *self, struct row_calls *row_calls)
{
    const char *name = profile_text(self->profile, row_calls->key.name);
    if (row_calls->total >= TOTAL_LIMIT)
        return error_create(ERROR_INPUT, self->name,
                            "its values of %s add up to more than 2^63; scale them down", name);
    while (row_calls->total * pow(10, row_calls->decimals) >= TOTAL_LIMIT)
        row_calls->decimals--;
    row_calls->event = profile_add_event(self->profile, name, row_calls->unit);
    return align_decimals(self->profile, row_calls->event, row_calls->decimals, &row_calls->factor);
}

static struct error *add_events(struct loader *self)
{
    vec_foreach (cost, &self->experiment.values) {
        struct row_calls *row_calls = row_calls_of(self, cost->metric);
        row_calls->total += cost->amount;
        row_calls->decimals =
            MAX(row_calls->decimals, self->experiment.metrics.items[cost->metric].decimals);
    }
    struct error *error = NULL;
    for (size_t i = 0; i < self->row_calls.count && !error; i++)
        error = add_event(self, &self->row_calls.items[i]);
    return error;
}

static void add_context(struct loader *self, const struct hpc_metric *metric, struct column *column)
{
    const struct filter *filter = &self->options->filter;
    unsigned details = self->options->details;
    struct context context = {
        .input = self->profile->inputs.count - 1,
        .comm = profile_intern(self->profile, self->experiment.program),
        .pid = metric->rank,
        .tid = metric->thread,
        .cpu = -1,
    };
    column->context = profile_add_context(self->profile, context, details);
    column->passes_filter = filter_keeps_ids(filter, metric->rank, metric->thread, -1) &&
                            filter_keeps_comm(filter, self->experiment.program);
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
        const struct row_calls *row_calls = row_calls_of(self, cost->metric);
        bool is_unread = scope->is_cut && scope->kind != HPC_STATEMENT &&
                         experiment->metrics.items[cost->metric].is_inclusive;
        u32 stack = is_unread ? hpc_stack_of_unread(stacks, cost->scope)
                              : hpc_stack_of(stacks, cost->scope);
        u64 units = (u64)rint(cost->amount * pow(10, row_calls->decimals));
        profile_add_given(self->profile, (struct row_key){stack, column->context, row_calls->event},
                          (struct weight){.period = multiply_saturating(units, row_calls->factor)},
                          column->passes_filter, self->options->details);
    }
    hpc_stacks_destroy(stacks);
}

static void note_corruption(struct input *input, const struct hpc_experiment *experiment)
{
    vec_foreach (fault, &experiment->faults)
        vec_push(&input->corruption,
                 {input->name, fault->cause, fault->offset, .line = fault->line});
    input->unlisted_corruption = experiment->fault_count - experiment->faults.count;

    const struct hpc_fault *stop = &experiment->stop;
    if (stop->cause)
        vec_push(
            &input->corruption,
            {input->name,
             arena_printf(&input->arena, "%s; used all before it, so for the rest copy it again",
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
                            "its metrics are all statistics or formulas, which do not add up along "
                            "a stack; run hpcprof with `--metric sum` or `--metric thread`");
    return error_create(ERROR_INPUT, name,
                        "it has no values; measure for longer, or at a higher rate, with hpcrun");
}

static struct error *check_has_threads(const struct loader *self)
{
    const struct filter *filter = &self->options->filter;
    bool has_threads = false;
    vec_foreach (row_calls, &self->row_calls)
        has_threads |= row_calls->has_threads;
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
    struct input *input = profile_add_input(self->profile, self->name, "hpctoolkit");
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
        (options->details & DETAIL_TIMELINE))
        return error_create(ERROR_INPUT, source->name,
                            "an HPCToolkit profile has no times or CPUs; leave out --time, "
                            "--flamechart and --cpus");
    if (options->details & DETAIL_CODE)
        return error_create(ERROR_INPUT, source->name,
                            "an HPCToolkit profile has no addresses of instructions; use `perfconv "
                            "stats --by line`");
    struct loader self = {.profile = profile, .options = options, .name = source->name};
    hpc_experiment_read(&self.experiment, start, source);
    self.columns = NEW_ARRAY(struct column, self.experiment.metrics.count);
    self.is_used = NEW_ARRAY(bool, self.experiment.metrics.count);
    struct error *error = source_check_is_no_bomb(source);
    if (!error)
        error = load_experiment(&self, directory);
    free(self.columns);
    free(self.is_used);
    table_deinit(&self.row_calls);
    hpc_experiment_deinit(&self.experiment);
    return error;
}
