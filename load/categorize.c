#include "load/categorize.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/elf/demangle.h"

#include <ctype.h>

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
    /*
     * An unnamed frame is shown as its object's name, which rules about functions must not match.
     */
    bool is_named = !path || function->name != profile->objects.items[function->object].placeholder;
    vec_foreach (rule, &categories->rules) {
        bool matches = rule->test == TEST_KERNEL   ? function->kind == CODE_KERNEL
                       : rule->test == TEST_OBJECT ? path && has_text(rule, path_base(path))
                                                   : is_named && has_text(rule, name);
        if (matches)
            return interned(&categories->names, rule->category);
    }
    return NULL;
}

/* "std::sort" for "std::sort<int *>". Rust's "<T as Trait>::f" and "operator<" stay whole. */
static const char *without_template_arguments(const char *name, struct out *bare)
{
    size_t depth = 0;
    out_reset(bare);
    for (const char *c = name; *c; c++) {
        bool opens = *c == '<' && c > name &&
                     (depth || (isalnum((u8)c[-1]) && !text_ends(out_string(bare), "operator")) ||
                      c[-1] == '_');
        depth += opens;
        if (!depth)
            out_char(bare, *c);
        depth -= depth && *c == '>';
    }
    return out_string(bare);
}

void categorize(struct profile *profile, const struct categories *categories)
{
    struct arena names = {0};
    struct out bare = {0};
    profile->unmatched_category = profile_intern(profile, UNMATCHED_CATEGORY);
    vec_foreach (function, &profile->functions) {
        const char *name = demangle(profile_text(profile, function->name), NAMES_SHORT, &names);
        if (categories->skip_template_arguments)
            name = without_template_arguments(name, &bare);
        const char *category = category_of(profile, categories, function, name);
        vec_push(&profile->categories, category ? profile_intern(profile, category) : NO_ID);
    }
    arena_deinit(&names);
    out_deinit(&bare);
}
