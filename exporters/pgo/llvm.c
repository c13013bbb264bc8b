/*
 * An unsymbolized profile is a list of ranges and a list of branches, each after its length:
 *
 *     2
 *     130-14a:7
 *     160-171:6
 *     1
 *     14a->160:6
 *
 * The numbers before the colon are offsets from the page in which the binary's code begins.
 */
#include "base/text.h"
#include "exporters/pgo/branch_sums.h"

#define LLVM_PAGE_SIZE 4096     /* whatever the machine's is */
#define LLVM_EXTERNAL_ADDRESS 1 /* stands for any address outside the binary */

/* llvm-profgen does not count the stubs of the PLT as code of the binary. */
static bool is_stub(const struct profile *profile, u32 location)
{
    return text_ends(profile_text(profile, profile_real_name(profile, location)), "@plt");
}

static void write_list(struct out *out, struct branch_sums *sums, const char *separator, u64 base)
{
    branch_sums_finish(sums);
    out_printf(out, "%zu\n", sums->list.count);
    vec_foreach (sum, &sums->list)
        out_printf(out, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", sum->key.from - base, separator,
                   sum->key.to - base, sum->counts.entries);
}

void export_llvm_profile(struct out *out, const struct selection *selection,
                         const struct pgo_binary *binary)
{
    const struct profile *profile = selection->profile;
    struct branch_sums ranges = {0}, branches = {0};
    vec_foreach (edge, &profile->branches.edges) {
        struct branch_sum_key key = branch_sum_key_of(profile, binary, edge);
        if (!selection->events[edge->key.event] || key.to == OUTSIDE_BINARY ||
            is_stub(profile, edge->key.to))
            continue;
        if (key.from == OUTSIDE_BINARY || is_stub(profile, edge->key.from))
            key.from = LLVM_EXTERNAL_ADDRESS;
        branch_sums_add(&branches, (struct branch_sum_key){.from = key.from, .to = key.to},
                        edge->counts);
        if (key.range_end != NO_RANGE)
            branch_sums_add(&ranges, (struct branch_sum_key){.from = key.to, .to = key.range_end},
                            edge->counts);
    }
    u64 base = binary->code_vaddr - binary->code_vaddr % LLVM_PAGE_SIZE;
    write_list(out, &ranges, "-", base);
    write_list(out, &branches, "->", base);
    branch_sums_deinit(&ranges);
    branch_sums_deinit(&branches);
}
