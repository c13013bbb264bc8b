#include "profile/analysis/cause_report.h"

enum { HAS_UNNAMED = 1, IS_CUT = 2 };

static u8 flaws_of(const struct location *location)
{
    return location->is_cut ? IS_CUT : location->gap ? HAS_UNNAMED : 0;
}

/* Where a profile's gaps are, so that going through its rows need not look at locations. */
struct gap_index {
    u8 *flaws;    /* by location */
    u32 *shares;  /* likewise, plus one; 0 until a row has led there */
    u32 *nearest; /* by stack: the nearest with a flaw on the way to its root, itself included */
};

static void gap_index_init(struct gap_index *index, const struct profile *profile)
{
    *index = (struct gap_index){NEW_ARRAY(u8, profile_location_count(profile)),
                                NEW_ARRAY(u32, profile_location_count(profile)),
                                NEW_ARRAY(u32, profile->stacks.nodes.count)};
    for (size_t i = 0; i < profile_location_count(profile); i++)
        index->flaws[i] = flaws_of(profile_location(profile, i));

    const struct tree_node *stacks = profile->stacks.nodes.items;
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++)
        index->nearest[stack] =
            index->flaws[stacks[stack].value] ? stack : index->nearest[stacks[stack].parent];
}

static void gap_index_deinit(struct gap_index *index)
{
    free(index->flaws);
    free(index->shares);
    free(index->nearest);
}

static u32 add_share(struct gap_report *report, const struct location *location)
{
    u32 id = table_intern(&report->shares, &(struct gap_key){location->blamed, location->gap});
    report->shares.items[id].cuts |= location->is_cut;
    report->shares.items[id].leaves_unnamed |= !location->is_cut;
    return id;
}

static void add_row(struct gap_report *report, const struct profile *profile,
                    struct gap_index *index, u32 row, u64 value)
{
    const struct tree_node *stacks = profile->stacks.nodes.items;
    u8 flaws = 0;
    for (u32 at = index->nearest[profile->rows.items[row].key.stack]; at != TREE_ROOT;
         at = index->nearest[stacks[at].parent]) {
        u32 location = stacks[at].value;
        if (!index->shares[location])
            index->shares[location] = add_share(report, profile_location(profile, location)) + 1;
        struct gap_share *share = &report->shares.items[index->shares[location] - 1];
        share->value += share->last_row == row + 1 ? 0 : value;
        share->last_row = row + 1;
        flaws |= index->flaws[location];
    }
    report->affected += flaws ? value : 0;
    report->unnamed += flaws & HAS_UNNAMED ? value : 0;
    report->unnamed_self +=
        index->flaws[stacks[profile->rows.items[row].key.stack].value] & HAS_UNNAMED ? value : 0;
    report->truncated += flaws & IS_CUT ? value : 0;
}

static int compare_shares(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct gap_share *x = a, *y = b;
    if (x->value != y->value)
        return COMPARE(y->value, x->value);
    return x->key.object != y->key.object ? COMPARE(x->key.object, y->key.object)
                                          : COMPARE(x->key.gap, y->key.gap);
}

void gap_report_init(struct gap_report *report, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    *report = (struct gap_report){.total = selection_value(selection, selection->total)};
    struct gap_index index;
    gap_index_init(&index, profile);
    for (u32 i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        if (selection_has(selection, &row->key))
            add_row(report, profile, &index, i, selection_value(selection, row->weight));
    }
    gap_index_deinit(&index);
    vec_sort(&report->shares, compare_shares, NULL); /* which ends its use as a table */
}

void gap_report_init_for_branches(struct gap_report *report, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    *report = (struct gap_report){0};
    vec_foreach (edge, &profile->branches.edges) {
        const struct location *from = profile_location(profile, edge->key.from);
        const struct location *end = from->gap ? from : profile_location(profile, edge->key.to);
        u64 entries = selection->events[edge->key.event] ? edge->counts.entries : 0;
        report->total += entries;
        if (!end->gap || !entries)
            continue;
        struct gap_share *share =
            table_entry(&report->shares, &(struct gap_key){end->blamed, end->gap});
        share->value += entries;
        share->leaves_unnamed = true;
        report->affected = report->unnamed_self = report->unnamed += entries;
    }
    vec_sort(&report->shares, compare_shares, NULL);
}

void gap_report_deinit(struct gap_report *report)
{
    table_deinit(&report->shares);
}
