#include "cli/terminal/duplicate_messages.h"

#include "base/text.h"
#include "cli/terminal/messages.h"
#include "profile/duplicates.h"

#define DUPLICATES_SHOWN 10

void warn_duplicate_inputs(const struct profile *profile)
{
    duplicate_list duplicates = find_duplicates(profile);
    for (size_t i = 0; i < MIN(duplicates.count, DUPLICATES_SHOWN); i++) {
        const struct duplicate *duplicate = &duplicates.items[i];
        const char *earlier = profile->inputs.items[duplicate->earlier].name;
        const char *later = profile->inputs.items[duplicate->later].name;
        if (text_equal(earlier, later))
            log_message(
                "warning: %s is given twice, so its samples are counted twice; name it once",
                later);
        else
            log_message("warning: %s %s from the same recording as %s, so the samples that they "
                        "share are counted twice; leave one of them out",
                        later, duplicate->is_certain ? "comes" : "seems to come", earlier);
    }
    if (duplicates.count > DUPLICATES_SHOWN)
        log_message("warning: %zu more inputs duplicate an earlier one",
                    duplicates.count - DUPLICATES_SHOWN);
    vec_deinit(&duplicates);
}
