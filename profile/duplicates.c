#include "profile/duplicates.h"

struct first_holder {
    struct evidence_key {
        u64 digest;
        u32 is_id, in_baseline;
    } key;
    u32 input_plus_one;
    u32 without_id_plus_one; /* the first input that has the digest and lacks a recording id */
};

typedef TABLE(struct first_holder) holder_table;

void input_set_recording_ids(struct input *input, const u64 *ids, size_t count)
{
    input->recording_ids = arena_copy(&input->arena, ids, count * sizeof *ids);
    input->recording_id_count = count;
}

/* Digests of an input's metadata. A digest of 0 matches nothing. */
struct recording_digests {
    u64 by_samples; /* includes the number of samples, so it matches a copy */
    u64 by_start;   /* includes the start time, so it matches however it was filtered */
};

static struct recording_digests recording_digests_of(const struct input *input)
{
    if (!input->perf_version || !input->command_line || !input->duration)
        return (struct recording_digests){0};
    /* A pprof profile has the command line escaped, so only its plain start is comparable. */
    size_t size = 0;
    while (input->command_line[size] >= ' ' && input->command_line[size] <= '~' &&
           input->command_line[size] != '\\')
        size++;
    u64 seed = XXH3_64bits_withSeed(input->command_line, size, input->duration);
    return (struct recording_digests){
        .by_samples = XXH3_64bits_withSeed(&input->samples, sizeof input->samples, seed),
        .by_start =
            input->started ? XXH3_64bits_withSeed(&input->started, sizeof input->started, seed) : 0,
    };
}

/* Notes that input `id` has this evidence. Returns an earlier input that it matches, or NO_ID. */
static u32 match(holder_table *holders, const struct profile *profile, u32 id, u64 digest,
                 bool is_id)
{
    if (!digest)
        return NO_ID;
    bool lacks_id = profile->inputs.items[id].lacks_recording_id;
    struct first_holder *first = table_entry(
        holders, &(struct evidence_key){.digest = digest,
                                        .is_id = is_id,
                                        .in_baseline = id >= profile->first_baseline_input});
    /* Where both inputs have ids, those decide. */
    u32 earlier = (is_id || lacks_id ? first->input_plus_one : first->without_id_plus_one) - 1;
    if (!first->input_plus_one)
        first->input_plus_one = id + 1;
    if (!first->without_id_plus_one && lacks_id)
        first->without_id_plus_one = id + 1;
    return earlier == id ? NO_ID : earlier;
}

duplicate_list find_duplicates(const struct profile *profile)
{
    duplicate_list duplicates = {0};
    holder_table holders = {0};
    for (u32 id = 0; id < profile->inputs.count; id++) {
        const struct input *input = &profile->inputs.items[id];
        u32 by_id = NO_ID;
        for (size_t i = 0; i < input->recording_id_count; i++) {
            u32 earlier = match(&holders, profile, id, input->recording_ids[i], true);
            by_id = MIN(by_id, earlier);
        }
        struct recording_digests traits = recording_digests_of(input);
        u32 by_samples = match(&holders, profile, id, traits.by_samples, false);
        u32 by_start = match(&holders, profile, id, traits.by_start, false);
        u32 earlier = by_id != NO_ID ? by_id : MIN(by_samples, by_start);
        if (earlier != NO_ID)
            vec_push(&duplicates, {.earlier = earlier, .later = id, .is_certain = by_id != NO_ID});
    }
    table_deinit(&holders);
    return duplicates;
}
