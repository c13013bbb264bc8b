#include "profile/empty_input.h"

#include "base/text.h"

static bool could_never_occur(const struct event_sampling *sampling)
{
    return sampling->occurs_only_in_kernel && sampling->excludes_kernel;
}

/* Of several events, one that could never have had a sample is the one to correct first. */
static const struct event_sampling *event_to_explain(const struct input *input)
{
    const struct event_sampling *first = NULL;
    vec_foreach (sampling, &input->sampling) {
        if (could_never_occur(sampling))
            return sampling;
        if (!first && sampling->source != SOURCE_DUMMY)
            first = sampling;
    }
    return first;
}

static char *explain_empty_event(const struct event_sampling *sampling, const char *name)
{
    if (could_never_occur(sampling))
        return mem_printf("%s occurs only in the kernel, but only user space was recorded; record "
                          "without :u and --all-user, which needs root or `sysctl "
                          "kernel.perf_event_paranoid=1`",
                          name);
    if (sampling->excludes_user && !sampling->occurs_only_in_kernel)
        return mem_printf("%s was recorded only in the kernel, and no sample was taken there; "
                          "record without :k and --all-kernel",
                          name);
    if (sampling->period > 1 && sampling->source == SOURCE_CLOCK)
        return mem_printf("the program was idle, or ran for less than one period of %s (%" PRIu64
                          " ns); record for longer, or with a smaller period (-c)",
                          name, sampling->period);
    if (sampling->period > 1)
        return mem_printf("%s occurred fewer times than its sampling period (%" PRIu64
                          "); record for longer, or with a smaller period (-c)",
                          name, sampling->period);
    /* With -F too, the kernel takes a sample of the first occurrence. */
    if (sampling->source == SOURCE_OCCURRENCE)
        return mem_printf("%s never occurred in the program, or never passed perf's --filter; "
                          "record a command that causes it, or the whole system (-a)",
                          name);
    return mem_strdup("the program was idle, or ended before the first sample was due; record for "
                      "longer, or with a higher frequency (-F)");
}

char *explain_empty_input(const struct profile *profile, const struct input *input)
{
    if (input->counts_only)
        return mem_strdup(
            "the file is from `perf stat record`, which only counts events; use `perf record`");
    if (input->aux_bytes)
        return mem_strdup("the file holds only a hardware trace");
    if (input->corruption.count)
        return mem_strdup("the file is truncated or corrupt before its first sample");
    if (!input->format->is_recording)
        return mem_strdup("every count in the input is 0; check the program that wrote it");
    if (input->lost)
        return mem_strdup("they were all lost; record with a larger buffer (-m)");

    const struct event_sampling *sampling = event_to_explain(input);
    if (!sampling)
        return mem_strdup(
            "the only event is `dummy`, which takes no samples; record with -e cpu-clock");
    return explain_empty_event(
        sampling, profile_text(profile, profile->events.items[sampling->event].key.name));
}
