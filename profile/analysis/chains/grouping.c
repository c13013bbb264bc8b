#include "profile/analysis/chains/grouping.h"

#include "base/text.h"

void grouping_init(struct grouping *self, const struct profile *profile, bool by_function)
{
    *self = (struct grouping){.group_of = NEW_ARRAY(u32, profile->functions.count),
                              .is_application = NEW_ARRAY(bool, profile->functions.count)};
    for (u32 i = 0; i < profile->functions.count; i++) {
        text_id category = profile_category(profile, i),
                name = by_function ? profile->functions.items[i].name : category;
        size_t known = self->groups.count;
        self->group_of[i] = table_intern(&self->groups, &name);
        struct chain_group *group = &self->groups.items[self->group_of[i]];
        group->category =
            self->group_of[i] == known || group->category == category ? category : NO_ID;
        group->is_unmatched |= profile->categories.items[i] == NO_ID;
        /*
         * A prefix matches, because keyword folders for Perf Chains name this category
         * application_logic.
         */
        self->is_application[i] = text_starts(profile_text(profile, category), UNMATCHED_CATEGORY);
    }
}

void grouping_deinit(struct grouping *self)
{
    table_deinit(&self->groups);
    free(self->group_of);
    free(self->is_application);
}
