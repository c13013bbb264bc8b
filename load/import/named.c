#include "load/import/named.h"

#include "base/text.h"

struct error *foreign_file_error(const char *name)
{
    return error_create(
        ERROR_INPUT, name,
        "the input is not a perf.data, `perf script` text, folded stacks, a pprof profile or an "
        "HPCToolkit database; name the file that `perf record` wrote");
}

void recognise_cause(struct location *location, const char *name)
{
    bool is_thread = text_starts(name, "[guest/") || text_equal(name, UNNAMED_THREAD);
    if (name[0] == '[' && text_ends(name, "]") && !is_thread && !text_equal(name, SKIPPED_NAME)) {
        location->cause = CAUSE_AS_GIVEN;
        location->cause_object = location->object;
        location->is_cut = text_equal(name, TRUNCATED_NAME);
    }
}

struct error *align_decimals(struct profile *profile, u32 event, u32 decimals, u64 *factor)
{
    if (!profile_rescale_event(profile, event, decimals))
        return error_create(ERROR_INPUT, vec_last(&profile->inputs)->name,
                            "its counts have too many decimal places to be added to the large "
                            "counts of the other inputs; round them");
    *factor = power_of_ten(profile->events.items[event].decimals - decimals);
    return NULL;
}
