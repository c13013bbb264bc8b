#include "profile/load_plan.h"

#include "base/text.h"

static bool names_label(const struct load_plan *plan, const char *key)
{
    for (size_t i = 0; i < plan->labels.count; i++) {
        if (text_equal(plan->labels.keys[i], key))
            return true;
    }
    return text_equal(key, COMM_KEY);
}

void load_plan_add_label(struct load_plan *plan, const char *key)
{
    if (!names_label(plan, key))
        plan->labels.keys[plan->labels.count++] = key;
}

bool load_plan_keeps_label(const struct load_plan *plan, const struct raw_label *label)
{
    return (plan->labels.all && !label->is_opt_in) || names_label(plan, label->key) ||
           (plan->labels.fields && text_starts(label->key, FIELD_PREFIX));
}

/* Every field but the label keys and the limit is a flag, alone or in a struct of nothing but
 * flags. */
#define FLAGS(member)                                                               \
    {                                                                               \
        offsetof(struct load_plan, member), sizeof(((struct load_plan *)0)->member) \
    }

static const struct flag_group {
    size_t offset, count;
} flag_groups[] = {
    FLAGS(labels.all), FLAGS(labels.fields),        FLAGS(events), FLAGS(frames), FLAGS(timeline),
    FLAGS(branches),   FLAGS(allows_missing_detail)};

static const bool *flags_of(const struct load_plan *plan, const struct flag_group *group)
{
    return (const bool *)((const char *)plan + group->offset);
}

void load_plan_add(struct load_plan *plan, const struct load_plan *more)
{
    for (size_t i = 0; i < more->labels.count; i++)
        load_plan_add_label(plan, more->labels.keys[i]);
    plan->traced_call_limit = MAX(plan->traced_call_limit, more->traced_call_limit);
    for (size_t group = 0; group < ARRAY_SIZE(flag_groups); group++) {
        bool *flags = (bool *)flags_of(plan, &flag_groups[group]);
        for (size_t i = 0; i < flag_groups[group].count; i++)
            flags[i] |= flags_of(more, &flag_groups[group])[i];
    }
}

bool load_plan_covers(const struct load_plan *plan, const struct load_plan *other)
{
    bool covers = plan->traced_call_limit >= other->traced_call_limit;
    for (size_t i = 0; i < other->labels.count; i++)
        covers &= names_label(plan, other->labels.keys[i]);
    for (size_t group = 0; group < ARRAY_SIZE(flag_groups); group++) {
        for (size_t i = 0; i < flag_groups[group].count; i++)
            covers &=
                flags_of(plan, &flag_groups[group])[i] >= flags_of(other, &flag_groups[group])[i];
    }
    return covers;
}
