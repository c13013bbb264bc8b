#include "profile/names/name_pattern.h"

#include "profile/names/short_name.h"

bool pattern_matches_name(const struct pattern *pattern, const char *name)
{
    if (!pattern_is_given(pattern))
        return false;
    if (pattern_matches(pattern, name))
        return true;
    struct arena arena = {0};
    struct name_forms forms = unelided_name_forms(name, &arena);
    bool matches = false;
    for (size_t i = 1; !matches && i < forms.count; i++)
        matches = pattern_matches(pattern, forms.list[i]);
    arena_deinit(&arena);
    return matches;
}
