#include "profile/contexts.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"

#define LISTED_KEY_LIMIT 40

typedef VEC(struct label) label_list;

static struct context intern_context(struct interner *sets, u32 input, const label_list *labels)
{
    u32 set = intern_bytes(sets, labels->count ? (const void *)labels->items : "",
                           labels->count * sizeof *labels->items);
    return (struct context){
        .input = input, .label_count = labels->count, .labels = (const void *)interned(sets, set)};
}

/* The keys that every profile knows come first, and the others follow by name. */
static int compare_keys(const struct profile *profile, text_id a, text_id b)
{
    return MIN(a, b) < FIRST_OTHER_TEXT ? COMPARE(a, b) : profile_compare_texts(profile, a, b);
}

/* While labels are being sorted, `padding` holds their original order, to keep the sort stable. */
static int compare_labels_stably(const void *a, const void *b, void *profile)
{
    const struct label *x = a, *y = b;
    int order = compare_keys(profile, x->key, y->key);
    return order ? order : COMPARE(x->padding, y->padding);
}

u32 profile_add_context(struct profile *profile, const raw_label_list *labels,
                        const struct load_plan *plan)
{
    label_list kept = {0};
    vec_foreach (from, labels) {
        if (!load_plan_keeps_label(plan, from))
            continue;
        struct label label = {
            .number = from->text ? 0 : from->number,
            .key = profile_intern(profile, from->key),
            .text = from->text ? profile_intern(profile, from->text) : NO_ID,
            .unit = profile_intern(profile, from->unit),
            .padding = kept.count,
        };
        vec_push(&kept, label);
    }
    vec_sort(&kept, compare_labels_stably, profile);
    vec_foreach (label, &kept)
        label->padding = 0;
    struct context context = intern_context(&profile->label_sets, profile->inputs.count - 1, &kept);
    vec_deinit(&kept);
    return table_intern(&profile->contexts, &context);
}

void profile_declare_label(struct profile *profile, const char *key, const char *remedy)
{
    text_id id = profile_intern(profile, key);
    table_entry(&vec_last(&profile->inputs)->labels, &id)->remedy = remedy;
}

void profile_declare_field(struct profile *profile, const char *key, bool is_listed)
{
    text_id id = profile_intern(profile, key);
    *table_entry(&vec_last(&profile->inputs)->labels, &id) =
        (struct input_label){.key = id, .is_field = true, .is_unlisted = !is_listed};
}

static const struct input_label *find_declared(struct profile *profile, const char *key)
{
    const struct input *input = vec_last(&profile->inputs);
    text_id id = profile_intern(profile, key);
    u32 index = table_find(&input->labels, &id);
    return index == NO_ID ? NULL : &input->labels.items[index];
}

bool profile_has_label(struct profile *profile, const char *key)
{
    return find_declared(profile, key) != NULL;
}

bool profile_has_own_label(struct profile *profile, const char *key)
{
    const struct input_label *label = find_declared(profile, key);
    return label && !label->is_field;
}

text_id profile_find_label_key(const struct profile *profile, const char *key)
{
    for (text_id id = LABEL_COMM; id < FIRST_OTHER_TEXT; id++) {
        if (text_equal(profile_text(profile, id), key))
            return id;
    }
    vec_foreach (input, &profile->inputs) {
        vec_foreach (label, &input->labels) {
            if (text_equal(profile_text(profile, label->key), key))
                return label->key;
        }
    }
    return NO_ID;
}

static void list_keys(const struct profile *profile, struct out *out)
{
    TABLE(text_id) listed = {0};
    vec_foreach (input, &profile->inputs) {
        vec_foreach (label, &input->labels) {
            size_t count = listed.count;
            if (!label->remedy && !label->is_unlisted &&
                table_intern(&listed, &label->key) == count && count < LISTED_KEY_LIMIT)
                out_printf(out, "%s%s", count ? ", " : "", profile_text(profile, label->key));
        }
    }
    if (listed.count > LISTED_KEY_LIMIT)
        out_printf(out, " and %zu more", listed.count - LISTED_KEY_LIMIT);
    table_deinit(&listed);
}

struct error *profile_check_label(const struct profile *profile, const char *key,
                                  const char *option, const char *keywords)
{
    text_id id = profile_find_label_key(profile, key);
    bool is_found = false;
    vec_foreach (input, &profile->inputs) {
        u32 index = table_find(&input->labels, &id);
        if (index != NO_ID && input->labels.items[index].remedy)
            return error_create(ERROR_INPUT, input->name,
                                "the samples have no label '%s', which %s needs; %s", key, option,
                                input->labels.items[index].remedy);
        is_found |= index != NO_ID;
    }
    if (is_found)
        return NULL;

    struct out keys = {0};
    list_keys(profile, &keys);
    bool has_labels = keys.size;
    if (keywords)
        out_printf(&keys, "; %s also takes %s", option, keywords);
    struct error *error =
        error_create(ERROR_USAGE, profile_inputs_name(profile),
                     "%s asks for the label '%s', which no sample has; %s%s", option, key,
                     has_labels ? "the labels are " : "there are no labels", out_string(&keys));
    out_deinit(&keys);
    return error;
}

static int compare_values(const struct profile *profile, const struct label *a,
                          const struct label *b)
{
    int order = profile_compare_texts(profile, a->text, b->text);
    order = order ? order : COMPARE(a->number, b->number);
    return order ? order : profile_compare_texts(profile, a->unit, b->unit);
}

enum thread_state *profile_context_states(const struct profile *profile)
{
    text_id key = profile_find_label_key(profile, STATE_KEY);
    enum thread_state *states = NEW_ARRAY(enum thread_state, profile->contexts.count);
    for (size_t i = 0; i < profile->contexts.count; i++) {
        const struct label *label = context_label(&profile->contexts.items[i], key);
        const char *name = label ? profile_text(profile, label->text) : NULL;
        while (states[i] < STATE_COUNT &&
               !(name && text_equal(name, thread_state_names[states[i]])))
            states[i]++;
    }
    return states;
}

int profile_compare_contexts(const struct profile *profile, const struct context *a,
                             const struct context *b)
{
    int order = COMPARE(a->input, b->input);
    for (size_t i = 0; !order && i < MAX(a->label_count, b->label_count); i++) {
        const struct label *x = i < a->label_count ? &a->labels[i] : NULL;
        const struct label *y = i < b->label_count ? &b->labels[i] : NULL;
        int by_key = !x ? 1 : !y ? -1 : compare_keys(profile, x->key, y->key);
        if (!by_key) {
            order = compare_values(profile, x, y);
            continue;
        }
        /* A context that lacks a label comes first, but a thread without a name comes last. */
        const struct label *only_one_has = by_key < 0 ? x : y;
        order = only_one_has->key == LABEL_COMM ? by_key : -by_key;
    }
    return order;
}

static int compare_text_ids(const void *a, const void *b, void *profile)
{
    return profile_compare_texts(profile, *(const text_id *)a, *(const text_id *)b);
}

/* By text: its place among the thread names. The caller frees the array. */
static u32 *rank_comms(const struct profile *profile)
{
    u32 *ranks = NEW_ARRAY(u32, profile->strings.entries.count);
    VEC(text_id) comms = {0};
    vec_foreach (context, &profile->contexts) {
        text_id comm = context_comm(context);
        if (comm != NO_ID && !ranks[comm]++)
            vec_push(&comms, comm);
    }
    vec_sort(&comms, compare_text_ids, profile);
    for (u32 rank = 0; rank < comms.count; rank++)
        ranks[comms.items[rank]] = rank;
    vec_deinit(&comms);
    return ranks;
}

static int compare_keyed_contexts(const void *a, const void *b, void *profile)
{
    const struct context *contexts = ((const struct profile *)profile)->contexts.items;
    return profile_compare_contexts(profile, &contexts[((const struct keyed_id *)a)->id],
                                    &contexts[((const struct keyed_id *)b)->id]);
}

/* Contexts can be many, so only those with the same input and thread name are compared. */
u32 *profile_sort_contexts(const struct profile *profile)
{
    size_t count = profile->contexts.count;
    u32 *comm_ranks = rank_comms(profile), *ids = mem_alloc(count, sizeof *ids);
    struct keyed_id *order = mem_alloc(count, sizeof *order);
    for (u32 id = 0; id < count; id++) {
        const struct context *context = &profile->contexts.items[id];
        text_id comm = context_comm(context);
        order[id] = (struct keyed_id){
            (u64)context->input << 32 | (comm == NO_ID ? NO_ID : comm_ranks[comm]), id};
    }
    radix_sort_then_compare(order, count, compare_keyed_contexts, profile);
    for (size_t rank = 0; rank < count; rank++)
        ids[rank] = order[rank].id;
    free(order);
    free(comm_ranks);
    return ids;
}

u32 *profile_rank_contexts(const struct profile *profile)
{
    u32 *ids = profile_sort_contexts(profile);
    u32 *ranks = mem_alloc(profile->contexts.count, sizeof *ranks);
    for (u32 rank = 0; rank < profile->contexts.count; rank++)
        ranks[ids[rank]] = rank;
    free(ids);
    return ranks;
}

static bool is_among(text_id key, const text_id *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (keys[i] == key)
            return true;
    }
    return false;
}

void context_groups_init(struct context_groups *groups, const struct profile *profile,
                         const text_id *keys, size_t key_count, bool by_input)
{
    *groups = (struct context_groups){.group_of = NEW_ARRAY(u32, profile->contexts.count)};
    label_list kept = {0};
    for (size_t id = 0; id < profile->contexts.count; id++) {
        const struct context *context = &profile->contexts.items[id];
        kept.count = 0;
        for (size_t i = 0; i < context->label_count; i++) {
            const struct label *label = &context->labels[i];
            bool repeats_key = i && label[-1].key == label->key;
            if (!repeats_key && is_among(label->key, keys, key_count))
                vec_push(&kept, *label);
        }
        struct context group =
            intern_context(&groups->label_sets, by_input ? context->input : 0, &kept);
        groups->group_of[id] = table_intern(&groups->list, &group);
    }
    vec_deinit(&kept);
}

void context_groups_deinit(struct context_groups *groups)
{
    table_deinit(&groups->list);
    free(groups->group_of);
    interner_deinit(&groups->label_sets);
}
