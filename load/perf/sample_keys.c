#include "load/perf/sample_keys.h"

#include "profile/contexts.h"

struct sample_key {
    u32 event;
    u32 comm;    /* or NO_ID */
    i32 unnamed; /* without a comm: the tid, or for a guest the pid of its machine */
    i32 is_guest;
    i64 values[]; /* one for each label */
};

static size_t key_size(size_t label_count)
{
    return sizeof(struct sample_key) + label_count * sizeof(i64);
}

static bool is_planned(const struct load_plan *plan, const struct sample_label *label)
{
    return load_plan_keeps_label(
        plan, &(struct raw_label){.key = label->key, .is_opt_in = label->is_opt_in});
}

void sample_keys_init(struct sample_keys *self, const struct load_options *options,
                      const struct perf_header *header, const struct interner *comms)
{
    *self = (struct sample_keys){.filter = &options->filter, .header = header, .comms = comms};
    const struct sample_label *end = sample_labels + sample_label_count;
    for (const struct sample_label *label = sample_labels; label < end; label++) {
        if (is_planned(&options->plan, label))
            vec_push(&self->labels, label);
    }
    self->planned_count = self->labels.count;
    for (const struct sample_label *label = sample_labels; label < end; label++) {
        if (!is_planned(&options->plan, label) && filter_tests_label(self->filter, label->key))
            vec_push(&self->labels, label);
    }
    vec_foreach (label, &self->labels)
        self->varying_fields |= (*label)->is_per_thread ? 0 : (*label)->field;
    self->scratch = mem_alloc(1, key_size(self->labels.count));
}

void sample_keys_deinit(struct sample_keys *self)
{
    vec_deinit(&self->labels);
    interner_deinit(&self->keys);
    interner_deinit(&self->filtered);
    vec_deinit(&self->key_of);
    free(self->scratch);
}

static char *format_comm(const struct sample_keys *self, const struct sample_key *key)
{
    if (key->comm != NO_ID)
        return mem_strdup(interned(self->comms, key->comm));
    return key->is_guest ? mem_printf("[guest/%" PRId32 "]", key->unnamed)
                         : mem_printf(":%" PRId32, key->unnamed);
}

/* The comm and the first `count` labels of a key. The list owns their texts. */
static raw_label_list format_labels(const struct sample_keys *self, const struct sample_key *key,
                                    size_t count)
{
    raw_label_list list = {0};
    vec_push(&list, {.key = COMM_KEY, .text = format_comm(self, key)});
    for (size_t i = 0; i < count; i++) {
        const struct sample_label *label = self->labels.items[i];
        if (key->values[i] != NO_LABEL_VALUE)
            vec_push(&list,
                     {.key = label->key,
                      .text = label->format ? label->format(self->header, key->values[i]) : NULL,
                      .number = key->values[i],
                      .is_opt_in = label->is_opt_in});
    }
    return list;
}

static void release_labels(raw_label_list *list)
{
    vec_foreach (label, list)
        free((char *)label->text);
    vec_deinit(list);
}

static u32 add_unless_filtered(struct sample_keys *self, const struct sample_key *key)
{
    raw_label_list labels = format_labels(self, key, self->labels.count);
    bool is_kept = filter_keeps(self->filter, &labels);
    release_labels(&labels);
    return is_kept ? intern_bytes(&self->keys, key, key_size(self->planned_count)) : NO_ID;
}

u32 sample_keys_find(struct sample_keys *self, const struct perf_sample *sample, u32 comm)
{
    struct sample_key *key = self->scratch;
    key->event = sample->event;
    key->is_guest = sample_is_of_guest(sample);
    key->comm = key->is_guest ? NO_ID : comm;
    if (key->is_guest)
        key->unnamed = sample->guest ? sample->guest : sample->pid;
    else
        key->unnamed = comm == NO_ID ? sample->tid : 0;
    for (size_t i = 0; i < self->labels.count; i++)
        key->values[i] = self->labels.items[i]->read(sample);

    size_t size = key_size(self->labels.count);
    if (!self->key_of.count || memcmp(interned(&self->filtered, self->last), key, size) != 0)
        self->last = intern_bytes(&self->filtered, key, size);
    if (unlikely(self->last == self->key_of.count))
        vec_push(&self->key_of, add_unless_filtered(self, key));
    return self->key_of.items[self->last];
}

u32 sample_keys_find_thread(struct sample_keys *self, i32 pid, i32 tid, i32 cpu, u32 comm)
{
    return sample_keys_find(self, &(struct perf_sample){.pid = pid, .tid = tid, .cpu = cpu}, comm);
}

struct row_key *sample_keys_merge(const struct sample_keys *self, struct profile *profile,
                                  const u32 *events, const struct load_plan *plan)
{
    struct row_key *rows = NEW_ARRAY(struct row_key, self->keys.entries.count);
    for (size_t i = 0; i < self->keys.entries.count; i++) {
        const struct sample_key *key = (const void *)interned(&self->keys, i);
        raw_label_list labels = format_labels(self, key, self->planned_count);
        rows[i].context = profile_add_context(profile, &labels, plan);
        rows[i].event = events[key->event];
        release_labels(&labels);
    }
    return rows;
}
