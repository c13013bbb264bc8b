#include "load/perf/labels/sample_keys.h"

#include "base/text.h"
#include "profile/contexts.h"

struct sample_key {
    u32 event;
    u32 comm;    /* or NO_ID */
    i32 unnamed; /* without a comm: the tid, or for a guest the pid of its machine */
    i32 is_guest;
    u64 field_set; /* or NO_ID */
    i64 values[];  /* one for each label */
};

static size_t key_size(size_t label_count)
{
    return sizeof(struct sample_key) + label_count * sizeof(i64);
}

static void add_label(struct sample_keys *self, const char *key)
{
    vec_foreach (label, &self->labels) {
        if (text_equal(label->key, key))
            return;
    }
    if (text_equal(key, COMM_KEY))
        return;
    struct label_reader label = {.key = key, .row = sample_label_named(key)};
    if (!label.row)
        field_finder_init(&label.finder, self->sources.header, key);
    self->varying_fields |= !label.row                 ? SAMPLE_RAW
                            : label.row->is_per_thread ? 0
                                                       : label.row->field;
    vec_push(&self->labels, label);
}

void sample_keys_init(struct sample_keys *self, const struct load_options *options,
                      struct label_sources sources)
{
    *self = (struct sample_keys){.filter = &options->filter, .sources = sources};
    const struct load_plan *plan = &options->plan;
    for (size_t i = 0; i < sample_label_count; i++) {
        if (plan->labels.all && !sample_labels[i].is_opt_in)
            add_label(self, sample_labels[i].key);
    }
    for (size_t i = 0; i < plan->labels.count; i++)
        add_label(self, plan->labels.keys[i]);
    self->planned_count = self->labels.count;
    self->keeps_all_fields = plan->labels.fields;
    self->varying_fields |= plan->labels.fields ? SAMPLE_RAW : 0;
    field_sets_init(&self->field_sets, sources.header);

    for (size_t i = 0; i < sample_label_count; i++) {
        if (filter_tests_label(self->filter, sample_labels[i].key))
            add_label(self, sample_labels[i].key);
    }
    vec_foreach (where, &self->filter->conditions)
        add_label(self, where->key);
    self->scratch = mem_alloc(1, key_size(self->labels.count));
}

void sample_keys_deinit(struct sample_keys *self)
{
    vec_foreach (label, &self->labels)
        field_finder_deinit(&label->finder);
    vec_deinit(&self->labels);
    interner_deinit(&self->field_texts);
    field_sets_deinit(&self->field_sets);
    interner_deinit(&self->keys);
    interner_deinit(&self->label_sets);
    vec_deinit(&self->key_of);
    free(self->scratch);
}

bool options_need_payload(const struct load_options *options)
{
    struct sample_keys keys;
    sample_keys_init(&keys, options, (struct label_sources){0});
    bool needs = keys.keeps_all_fields;
    vec_foreach (label, &keys.labels)
        needs |= !label->row || label->row->needs_payload;
    sample_keys_deinit(&keys);
    return needs;
}

static char *format_comm(const struct sample_keys *self, const struct sample_key *key)
{
    if (key->comm != NO_ID)
        return mem_strdup(interned(&self->sources.tasks->comms, key->comm));
    return key->is_guest ? mem_printf("[guest/%" PRId32 "]", key->unnamed)
                         : mem_printf(":%" PRId32, key->unnamed);
}

/* NULL if the value is a number. */
static char *format_value(const struct sample_keys *self, const struct label_reader *label,
                          u32 event, i64 value)
{
    if (!label->row)
        return field_format_value(label->finder.by_event.items[event], &self->field_texts, value);
    return label->row->format ? label->row->format(&self->sources, value) : NULL;
}

/* The comm and the first `count` labels of a key. */
static raw_label_list format_labels(const struct sample_keys *self, const struct sample_key *key,
                                    size_t count)
{
    raw_label_list list = {0};
    vec_push(&list, {.key = COMM_KEY, .text = format_comm(self, key)});
    for (size_t i = 0; i < count; i++) {
        const struct label_reader *label = &self->labels.items[i];
        if (key->values[i] != NO_LABEL_VALUE)
            vec_push(&list, {.key = label->key,
                             .text = format_value(self, label, key->event, key->values[i]),
                             .number = key->values[i],
                             .is_opt_in = !label->row || label->row->is_opt_in});
    }
    if (key->field_set != NO_ID)
        field_sets_format(&self->field_sets, key->event, key->field_set, &self->field_texts, &list);
    return list;
}

raw_label_list sample_keys_format(const struct sample_keys *self, u32 label_set)
{
    return format_labels(self, (const void *)interned(&self->label_sets, label_set),
                         self->labels.count);
}

void sample_keys_release_labels(raw_label_list *list)
{
    vec_foreach (label, list)
        free((char *)label->text);
    vec_deinit(list);
}

static i64 read_value(struct sample_keys *self, struct label_reader *label,
                      const struct perf_sample *sample)
{
    if (label->row)
        return label->row->read(&self->sources, sample);
    i64 value;
    bool has_value = sample->raw.size &&
                     field_read_value(field_finder_find(&label->finder, sample->event), sample,
                                      self->sources.header->swap, &self->field_texts, &value);
    return has_value ? value : NO_LABEL_VALUE;
}

static u32 add_unless_filtered(struct sample_keys *self, const struct sample_key *key)
{
    raw_label_list labels = format_labels(self, key, self->labels.count);
    bool is_kept = filter_keeps(self->filter, &labels);
    sample_keys_release_labels(&labels);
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
        key->values[i] = read_value(self, &self->labels.items[i], sample);
    key->field_set = self->keeps_all_fields && sample->raw.size
                         ? field_sets_read(&self->field_sets, sample, &self->field_texts)
                         : NO_ID;

    size_t size = key_size(self->labels.count);
    if (!self->key_of.count || memcmp(interned(&self->label_sets, self->last_set), key, size) != 0)
        self->last_set = intern_bytes(&self->label_sets, key, size);
    if (unlikely(self->last_set == self->key_of.count))
        vec_push(&self->key_of, add_unless_filtered(self, key));
    return self->key_of.items[self->last_set];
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
        sample_keys_release_labels(&labels);
    }
    return rows;
}
