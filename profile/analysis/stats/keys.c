#include "profile/analysis/stats/keys.h"

#include "base/text.h"

static const char *const key_names[KEY_LABEL] = {
    [KEY_FUNCTION] = "function", [KEY_OBJECT] = "object",   [KEY_FILE] = "file",
    [KEY_LINE] = "line",         [KEY_ADDRESS] = "address", [KEY_CATEGORY] = "category",
    [KEY_INPUT] = "input",
};

void stats_keys_clear(struct stats_keys *keys)
{
    for (; keys->count; keys->count--) {
        free(keys->labels[keys->count - 1]);
        keys->labels[keys->count - 1] = NULL;
    }
}

void stats_keys_deinit(struct stats_keys *keys)
{
    stats_keys_clear(keys);
    pattern_deinit(&keys->functions);
}

bool stats_keys_add(struct stats_keys *keys, const char *name)
{
    enum stats_key key = 0;
    while (key < KEY_LABEL && !text_equal(name, key_names[key]))
        key++;
    if (keys->count == GROUPED_KEY_LIMIT ||
        (key == KEY_LABEL ? stats_keys_have_label(keys, name) : stats_keys_have(keys, key)))
        return false;
    keys->labels[keys->count] = key == KEY_LABEL ? mem_strdup(name) : NULL;
    keys->list[keys->count++] = key;
    return true;
}

const char *stats_keys_name(const struct stats_keys *keys, size_t position)
{
    enum stats_key key = keys->list[position];
    return key == KEY_LABEL ? keys->labels[position] : key_names[key];
}

bool stats_key_is_of_frames(enum stats_key key)
{
    return key != KEY_INPUT && key != KEY_LABEL;
}

bool stats_keys_have_label(const struct stats_keys *keys, const char *label)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->labels[i] && text_equal(keys->labels[i], label))
            return true;
    }
    return false;
}

bool stats_keys_have(const struct stats_keys *keys, enum stats_key key)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->list[i] == key)
            return true;
    }
    return false;
}

bool stats_keys_see_frames(const struct stats_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (stats_key_is_of_frames(keys->list[i]))
            return true;
    }
    return false;
}

bool stats_keys_see_functions(const struct stats_keys *keys)
{
    return stats_keys_have(keys, KEY_FUNCTION) && !stats_keys_have(keys, KEY_LINE) &&
           !stats_keys_have(keys, KEY_ADDRESS);
}

void stats_keys_plan(const struct stats_keys *keys, struct load_plan *plan)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->labels[i])
            load_plan_add_label(plan, keys->labels[i]);
    }
    plan->frames.lines |= stats_keys_have(keys, KEY_FILE) || stats_keys_have(keys, KEY_LINE);
    if (stats_keys_have(keys, KEY_ADDRESS)) {
        load_plan_add_addresses(plan);
        plan->frames.instructions = true;
    }
}

/* Writes "function, object and file". */
static void write_key_names(struct out *out, unsigned keys)
{
    for (; keys; keys &= keys - 1) {
        const char *separator = !out->size ? "" : keys & (keys - 1) ? ", " : " and ";
        out_printf(out, "%s%s", separator, key_names[__builtin_ctz(keys)]);
    }
}

/* Where an input has no comm, pid, tid or cpu, that column is simply empty. */
struct error *stats_keys_check(const struct stats_keys *keys, unsigned accepted,
                               const struct profile *profile)
{
    unsigned built_in = BIT(KEY_LABEL) - 1;
    struct out names = {0};
    write_key_names(&names, accepted ? accepted & built_in : built_in);
    struct error *error = NULL;
    for (size_t i = 0; !error && i < keys->count; i++) {
        if (keys->labels[i] && profile_find_label_key(profile, keys->labels[i]) >= FIRST_OTHER_TEXT)
            error = profile_check_label(profile, keys->labels[i], "--by", out_string(&names));
    }
    out_deinit(&names);
    return error;
}

void stats_keys_group_contexts(const struct stats_keys *keys, const struct profile *profile,
                               struct context_groups *groups)
{
    text_id labels[GROUPED_KEY_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->labels[i])
            labels[count++] = profile_find_label_key(profile, keys->labels[i]);
    }
    context_groups_init(groups, profile, labels, count, stats_keys_have(keys, KEY_INPUT));
}
