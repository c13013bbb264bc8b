#include "profile/load/categorize.h"

#include "base/file.h"
#include "base/text.h"
#include "symbolize/demangle.h"

static bool has_text(const struct category_rule *rule, const char *text)
{
    if (rule->at_start)
        return rule->at_end ? text_equal(text, rule->text) : text_starts(text, rule->text);
    return rule->at_end ? text_ends(text, rule->text) : strstr(text, rule->text) != NULL;
}

static const char *category_of(const struct profile *profile, const struct categories *categories,
                               const struct function *function, const char *name)
{
    const char *path = profile_object_path(profile, function->object);
    /* The label of a frame without a name is its object's, and says nothing of what it does. */
    bool is_named = !path || function->name != profile->objects.items[function->object].label;
    vec_foreach (rule, &categories->rules) {
        bool matches = rule->test == TEST_KERNEL   ? function->kind == CODE_KERNEL
                       : rule->test == TEST_OBJECT ? path && has_text(rule, path_base(path))
                                                   : is_named && has_text(rule, name);
        if (matches)
            return interned(&categories->names, rule->category);
    }
    return NULL;
}

void categorize(struct profile *profile, const struct categories *categories)
{
    struct arena names = {0};
    profile->unmatched_category = profile_intern(profile, UNMATCHED_CATEGORY);
    vec_foreach (function, &profile->functions) {
        const char *name = demangle(profile_text(profile, function->name), NAMES_SHORT, &names);
        const char *category = category_of(profile, categories, function, name);
        vec_push(&profile->categories, category ? profile_intern(profile, category) : NO_ID);
    }
    arena_deinit(&names);
}
