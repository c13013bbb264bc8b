/*
 * A pre-aggregated profile has these lines, in which X:0 is any address outside the binary:
 *
 *     T FROM TO END COUNT             a branch, and the range from its target to END
 *     B FROM TO COUNT MISPREDICTED    a branch after which no range is known
 */
#include "exporters/pgo/branch_sums.h"

static void write_address(struct out *out, u64 address)
{
    if (address == OUTSIDE_BINARY)
        out_text(out, " X:0");
    else
        out_printf(out, " %" PRIx64, address);
}

static void write_sum(struct out *out, const struct branch_sum *sum)
{
    bool has_range = sum->key.range_end != NO_RANGE;
    out_char(out, has_range ? 'T' : 'B');
    write_address(out, sum->key.from);
    write_address(out, sum->key.to);
    if (has_range)
        out_printf(out, " %" PRIx64 " %" PRIu64 "\n", sum->key.range_end, sum->counts.entries);
    else
        out_printf(out, " %" PRIu64 " %" PRIu64 "\n", sum->counts.entries,
                   sum->counts.mispredicted);
}

void export_bolt_profile(struct out *out, const struct selection *selection,
                         const struct pgo_binary *binary)
{
    const struct profile *profile = selection->profile;
    struct branch_sums sums = {0};
    vec_foreach (edge, &profile->branches.edges) {
        struct branch_sum_key key = branch_sum_key_of(profile, binary, edge);
        if (!selection->events[edge->key.event] ||
            (key.from == OUTSIDE_BINARY && key.to == OUTSIDE_BINARY))
            continue;
        branch_sums_add(&sums, key, (struct branch_counts){.entries = edge->counts.entries});

        /* Only a B line can have mispredictions, so it gets those of the T lines too. */
        if (edge->counts.mispredicted)
            branch_sums_add(
                &sums,
                (struct branch_sum_key){.from = key.from, .to = key.to, .range_end = NO_RANGE},
                (struct branch_counts){.mispredicted = edge->counts.mispredicted});
    }
    branch_sums_finish(&sums);
    vec_foreach (sum, &sums.list)
        write_sum(out, sum);
    branch_sums_deinit(&sums);
}
