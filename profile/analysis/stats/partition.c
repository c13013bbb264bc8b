#include "profile/analysis/stats/partition.h"

#include <ctype.h>

static const struct kind_facts {
    unsigned details;
    const char *lack; /* of an input that has no such parts */
} kind_facts[] = {
    [PARTS_POOLS] = {0, "it has no thread names; use the recording"},
    [PARTS_THREADS] = {DETAIL_PID | DETAIL_TID, "it has no thread ids; use the recording"},
    [PARTS_PROCESSES] = {DETAIL_PID | DETAIL_TID, "it has no process ids; use the recording"},
    [PARTS_CPUS] = {DETAIL_CPU, "its samples do not say which CPU they are from; record with "
                                "--sample-cpu"},
    [PARTS_INPUTS] = {0, NULL},
};

struct part {
    struct context key; /* what does not tell parts apart is 0; `comm` is in divider.comms */
    u32 namesake;       /* the context whose thread name it bears, plus one */
};

struct divider {
    const struct profile *profile;
    enum part_kind kind;
    TABLE(struct part) parts;
    struct interner comms;
    u64 *samples; /* by context */
    struct out text;
};

unsigned part_kind_details(enum part_kind kind)
{
    return kind_facts[kind].details;
}

static bool is_known(enum part_kind kind, const struct context *context)
{
    switch (kind) {
    case PARTS_THREAD_NAMES:
    case PARTS_POOLS:
        return context->comm != NO_ID;
    case PARTS_THREADS:
        return context->tid >= 0;
    case PARTS_PROCESSES:
        return context->pid >= 0;
    case PARTS_CPUS:
        return context->cpu >= 0;
    default:
        return kind == PARTS_INPUTS;
    }
}

static struct error *check_inputs(const struct profile *profile, enum part_kind kind)
{
    enum { UNSEEN, LACKS, HAS };
    u8 *states = NEW_ARRAY(u8, profile->inputs.count);
    vec_foreach (context, &profile->contexts)
        states[context->input] = MAX(states[context->input], is_known(kind, context) ? HAS : LACKS);
    const u8 *lacking = memchr(states, LACKS, profile->inputs.count);
    const char *name = lacking ? profile->inputs.items[lacking - states].name : NULL;
    free(states);
    return name && kind_facts[kind].lack
               ? error_create(ERROR_INPUT, name, "%s", kind_facts[kind].lack)
               : NULL;
}

static u32 comm_key(struct divider *self, text_id comm)
{
    out_reset(&self->text);
    for (const char *c = profile_text(self->profile, comm); *c; c++) {
        if (self->kind != PARTS_POOLS || !isdigit((u8)*c))
            out_char(&self->text, *c);
    }
    return intern(&self->comms, self->text.size ? out_string(&self->text) : UNNAMED_THREAD);
}

/* A part is named for its main thread, if that was seen, and by the name that it mostly had. */
static bool is_better_namesake(const struct divider *self, u32 one, u32 other)
{
    const struct context *a = &self->profile->contexts.items[one],
                         *b = &self->profile->contexts.items[other];
    int order = COMPARE(a->tid == a->pid, b->tid == b->pid);
    order = order ? order : COMPARE(self->samples[one], self->samples[other]);
    return (order ? order : profile_compare_texts(self->profile, b->comm, a->comm)) > 0;
}

static u32 add_context(struct divider *self, u32 id)
{
    const struct context *context = &self->profile->contexts.items[id];
    enum part_kind kind = self->kind;
    bool by_name = kind == PARTS_THREAD_NAMES || kind == PARTS_POOLS,
         by_id = kind == PARTS_THREADS || kind == PARTS_PROCESSES;
    if (kind == PARTS_NONE || (by_name && context->comm == NO_ID))
        return NO_ID;
    struct context key = {
        .input = by_id || kind == PARTS_INPUTS ? context->input : 0,
        .comm = by_name ? comm_key(self, context->comm) : NO_ID,
        .pid = by_id ? context->pid : 0,
        .tid = kind == PARTS_THREADS ? context->tid : 0,
        .cpu = kind == PARTS_CPUS ? context->cpu : 0,
    };
    struct part *part = table_entry(&self->parts, &key);
    if (!part->namesake || is_better_namesake(self, id, part->namesake - 1))
        part->namesake = id + 1;
    return part - self->parts.items;
}

static int compare_parts(const void *a, const void *b, void *context)
{
    const struct divider *self = context;
    const struct context *x = &self->parts.items[*(const u32 *)a].key,
                         *y = &self->parts.items[*(const u32 *)b].key;
    return x->comm == y->comm
               ? profile_compare_contexts(self->profile, x, y)
               : strcmp(interned(&self->comms, x->comm), interned(&self->comms, y->comm));
}

void partition_write_id(struct out *out, const char *prefix, i32 id)
{
    if (id < 0)
        out_printf(out, "%s?", prefix);
    else
        out_printf(out, "%s%" PRId32, prefix, id);
}

static const char *name_of(struct divider *self, const struct part *part)
{
    const struct profile *profile = self->profile;
    const char *input = profile->inputs.items[part->key.input].name;
    if (part->key.comm != NO_ID)
        return interned(&self->comms, part->key.comm);
    if (self->kind == PARTS_INPUTS)
        return input;

    struct out *text = out_reset(&self->text);
    if (self->kind == PARTS_CPUS) {
        partition_write_id(text, "cpu", part->key.cpu);
        return out_string(text);
    }
    if (profile_own_input_count(profile) > 1) /* each has its own pids */
        out_printf(text, "%s:", input);
    const char *comm = profile_text(profile, profile->contexts.items[part->namesake - 1].comm);
    out_text(text, comm && *comm ? comm : UNNAMED_THREAD);
    partition_write_id(text, "-", part->key.pid);
    if (self->kind == PARTS_THREADS)
        partition_write_id(text, "/", part->key.tid);
    return out_string(text);
}

struct error *partition_init(struct partition *partition, const struct profile *profile,
                             enum part_kind kind)
{
    size_t contexts = profile->contexts.count;
    *partition = (struct partition){.kind = kind, .part_of = NEW_ARRAY(u32, contexts)};
    struct divider self = {.profile = profile, .kind = kind, .samples = NEW_ARRAY(u64, contexts)};
    vec_foreach (row, &profile->rows)
        self.samples[row->key.context] += row->weight.samples;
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
    table_deinit(&self.parts);
    interner_deinit(&self.comms);
    out_deinit(&self.text);
    return check_inputs(profile, kind);
}

void partition_deinit(struct partition *partition)
{
    free(partition->part_of);
    vec_deinit(&partition->names);
    arena_deinit(&partition->arena);
}
