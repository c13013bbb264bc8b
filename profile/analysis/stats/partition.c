#include "profile/analysis/stats/partition.h"

#include "profile/contexts.h"
#include "profile/row_reader.h"

#include <ctype.h>

static const struct part_kind_info {
    text_id keys[2]; /* the labels that tell parts apart; an input must have the last one */
    size_t key_count;
    bool by_input;
    const char *missing_label_error; /* NULL if an input may lack that label */
} part_kind_info[] = {
    [PARTS_THREAD_NAMES] = {.keys = {LABEL_COMM}, .key_count = 1},
    [PARTS_POOLS] = {.keys = {LABEL_COMM},
                     .key_count = 1,
                     .missing_label_error =
                         "the input has no thread names; use the original perf.data"},
    [PARTS_THREADS] = {.keys = {LABEL_PID, LABEL_TID},
                       .key_count = 2,
                       .by_input = true,
                       .missing_label_error =
                           "the input has no thread IDs; use the original perf.data"},
    [PARTS_PROCESSES] = {.keys = {LABEL_PID},
                         .key_count = 1,
                         .by_input = true,
                         .missing_label_error =
                             "the input has no process IDs; use the original perf.data"},
    [PARTS_CPUS] = {.keys = {LABEL_CPU},
                    .key_count = 1,
                    .missing_label_error =
                        "the samples have no CPU numbers; record with --sample-cpu"},
    [PARTS_INPUTS] = {.by_input = true},
    [PARTS_LABEL_VALUES] = {.key_count = 1}, /* the rule gives the key */
};

struct part {
    struct part_key {
        u32 group; /* of contexts; NO_ID if parts go by thread name */
        u32 comm;  /* an index into the partitioner's `comms`, or NO_ID */
    } key;
    u32 named_after; /* the context whose thread name it bears, plus one */
};

struct partitioner {
    const struct profile *profile;
    struct part_rule rule;
    struct context_groups groups;
    TABLE(struct part) parts;
    struct interner comms;
    u64 *samples; /* by context: those of its thread, under that name and on that CPU */
    struct out text;
};

void part_rule_plan(struct part_rule rule, struct load_plan *plan)
{
    if (rule.kind == PARTS_THREADS || rule.kind == PARTS_PROCESSES) {
        load_plan_add_label(plan, PID_KEY);
        load_plan_add_label(plan, TID_KEY); /* a process is named after its main thread */
    } else if (rule.kind == PARTS_CPUS || rule.kind == PARTS_LABEL_VALUES) {
        load_plan_add_label(plan, rule.kind == PARTS_CPUS ? CPU_KEY : rule.label);
    }
}

static struct error *check_inputs(const struct profile *profile, enum part_kind kind)
{
    const struct part_kind_info *info = &part_kind_info[kind];
    if (!info->missing_label_error)
        return NULL;
    enum { UNSEEN, LACKS, HAS };
    text_id key = info->keys[info->key_count - 1];
    u8 *states = NEW_ARRAY(u8, profile->inputs.count);
    vec_foreach (context, &profile->contexts)
        states[context->input] =
            MAX(states[context->input], context_label(context, key) ? HAS : LACKS);
    const u8 *lacking = memchr(states, LACKS, profile->inputs.count);
    const char *name = lacking ? profile->inputs.items[lacking - states].name : NULL;
    free(states);
    return name ? error_create(ERROR_INPUT, name, "%s", info->missing_label_error) : NULL;
}

static u32 comm_key(struct partitioner *self, text_id comm)
{
    out_reset(&self->text);
    for (const char *c = profile_text(self->profile, comm); *c; c++) {
        if (self->rule.kind != PARTS_POOLS || !isdigit((u8)*c))
            out_char(&self->text, *c);
    }
    return intern(&self->comms, self->text.size ? out_string(&self->text) : UNNAMED_THREAD);
}

static bool is_main_thread(const struct context *context)
{
    return context_id(context, LABEL_TID) == context_id(context, LABEL_PID);
}

/* Labels such as `cgroup` split a thread's samples, and must not affect which name wins. */
static u64 *count_samples_by_name(const struct profile *profile)
{
    static const text_id keys[] = {LABEL_COMM, LABEL_PID, LABEL_TID};
    struct context_groups threads;
    context_groups_init(&threads, profile, keys, ARRAY_SIZE(keys), true);
    u64 *by_thread = NEW_ARRAY(u64, threads.list.count);
    profile_foreach_row (row, profile, NULL)
        by_thread[threads.group_of[row->key.context]] += row->weight.samples;
    u64 *by_context = NEW_ARRAY(u64, profile->contexts.count);
    for (size_t i = 0; i < profile->contexts.count; i++)
        by_context[i] = by_thread[threads.group_of[i]];
    free(by_thread);
    context_groups_deinit(&threads);
    return by_context;
}

/*
 * A part is named after its main thread if that was sampled, and takes the name with the most
 * samples.
 */
static bool has_better_name(const struct partitioner *self, u32 one, u32 other)
{
    const struct context *a = &self->profile->contexts.items[one],
                         *b = &self->profile->contexts.items[other];
    int order = COMPARE(is_main_thread(a), is_main_thread(b));
    order = order ? order : COMPARE(self->samples[one], self->samples[other]);
    return (order ? order
                  : profile_compare_texts(self->profile, context_comm(b), context_comm(a))) > 0;
}

static u32 add_context(struct partitioner *self, u32 id)
{
    text_id comm = context_comm(&self->profile->contexts.items[id]);
    bool by_name = self->rule.kind == PARTS_THREAD_NAMES || self->rule.kind == PARTS_POOLS;
    if (self->rule.kind == PARTS_NONE || (by_name && comm == NO_ID))
        return NO_ID;
    struct part_key key = {.group = by_name ? NO_ID : self->groups.group_of[id],
                           .comm = by_name ? comm_key(self, comm) : NO_ID};
    struct part *part = table_entry(&self->parts, &key);
    if (!part->named_after || has_better_name(self, id, part->named_after - 1))
        part->named_after = id + 1;
    return part - self->parts.items;
}

static int compare_parts(const void *a, const void *b, void *context)
{
    const struct partitioner *self = context;
    const struct part_key *x = &self->parts.items[*(const u32 *)a].key,
                          *y = &self->parts.items[*(const u32 *)b].key;
    const struct context *groups = self->groups.list.items;
    return x->group == NO_ID
               ? strcmp(interned(&self->comms, x->comm), interned(&self->comms, y->comm))
               : profile_compare_contexts(self->profile, &groups[x->group], &groups[y->group]);
}

void partition_write_id(struct out *out, const char *prefix, i32 id)
{
    if (id < 0)
        out_printf(out, "%s?", prefix);
    else
        out_printf(out, "%s%" PRId32, prefix, id);
}

static void write_label_value(struct partitioner *self, const struct context *group)
{
    const struct label *label = group->label_count ? group->labels : NULL;
    if (!label || label->text == EMPTY_TEXT)
        out_printf(&self->text, "[no %s]", self->rule.label);
    else if (label->text == NO_ID)
        out_printf(&self->text, "%s=%" PRId64, self->rule.label, label->number);
    else
        out_text(&self->text, profile_text(self->profile, label->text));
}

static void write_task(struct partitioner *self, const struct part *part,
                       const struct context *group)
{
    const struct profile *profile = self->profile;
    if (profile_own_input_count(profile) > 1) /* each has its own pids */
        out_printf(&self->text, "%s:", profile->inputs.items[group->input].name);
    const char *comm =
        profile_text(profile, context_comm(&profile->contexts.items[part->named_after - 1]));
    out_text(&self->text, comm && *comm ? comm : UNNAMED_THREAD);
    partition_write_id(&self->text, "-", context_id(group, LABEL_PID));
    if (self->rule.kind == PARTS_THREADS)
        partition_write_id(&self->text, "/", context_id(group, LABEL_TID));
}

static const char *name_of(struct partitioner *self, const struct part *part)
{
    if (part->key.group == NO_ID)
        return interned(&self->comms, part->key.comm);
    const struct context *group = &self->groups.list.items[part->key.group];
    if (self->rule.kind == PARTS_INPUTS)
        return self->profile->inputs.items[group->input].name;

    out_reset(&self->text);
    if (self->rule.kind == PARTS_CPUS)
        partition_write_id(&self->text, "cpu", context_id(group, LABEL_CPU));
    else if (self->rule.kind == PARTS_LABEL_VALUES)
        write_label_value(self, group);
    else
        write_task(self, part, group);
    return out_string(&self->text);
}

struct error *partition_init(struct partition *partition, const struct profile *profile,
                             struct part_rule rule)
{
    size_t contexts = profile->contexts.count;
    *partition = (struct partition){.kind = rule.kind, .part_of = NEW_ARRAY(u32, contexts)};
    struct partitioner self = {
        .profile = profile, .rule = rule, .samples = count_samples_by_name(profile)};
    struct part_kind_info info = part_kind_info[rule.kind];
    if (rule.kind == PARTS_LABEL_VALUES)
        info.keys[0] = profile_find_label_key(profile, rule.label);
    context_groups_init(&self.groups, profile, info.keys, info.key_count, info.by_input);
    for (u32 i = 0; i < contexts; i++)
        partition->part_of[i] = add_context(&self, i);

    u32 *ranks = rank_ids(self.parts.count, compare_parts, &self);
    for (u32 *part = partition->part_of; part < partition->part_of + contexts; part++)
        *part = *part == NO_ID ? NO_ID : ranks[*part];
    vec_reserve(&partition->names, self.parts.count);
    partition->names.count = self.parts.count;
    for (size_t i = 0; i < self.parts.count; i++)
        partition->names.items[ranks[i]] =
            arena_strdup(&partition->arena, name_of(&self, &self.parts.items[i]));

    free(ranks);
    free(self.samples);
    context_groups_deinit(&self.groups);
    table_deinit(&self.parts);
    interner_deinit(&self.comms);
    out_deinit(&self.text);
    return rule.kind == PARTS_LABEL_VALUES
               ? profile_check_label(profile, rule.label, "--root",
                                     "thread, pool, process, input and none")
               : check_inputs(profile, rule.kind);
}

void partition_deinit(struct partition *partition)
{
    free(partition->part_of);
    vec_deinit(&partition->names);
    arena_deinit(&partition->arena);
}
