#include "profile/analysis/cause_report.h"

#include "profile/row_reader.h"

enum { HAS_UNNAMED = 1, IS_CUT = 2, IS_ABNORMAL = 4 };

static u8 flaws_of(const struct location *location)
{
    u8 flaws = location->is_cut ? IS_CUT : location->cause ? HAS_UNNAMED : 0;
    return flaws && !cause_is_normal(location->cause) ? flaws | IS_ABNORMAL : flaws;
}

/*
 * An index of the locations that have a cause, so that the pass over the rows can skip all the
 * others.
 */
struct cause_index {
    u8 *flaws;        /* by location */
    u32 *shares;      /* by location: its share plus one, or 0 until a row reaches it */
    u32 *nearest;     /* by stack: itself or its nearest ancestor whose location has a flaw */
    VEC(u32) reached; /* the locations that have a share */
    u64 row_count;    /* how many rows have been added */
};

static void cause_index_init(struct cause_index *index, const struct profile *profile)
{
    *index = (struct cause_index){.flaws = NEW_ARRAY(u8, profile_location_count(profile)),
                                  .shares = NEW_ARRAY(u32, profile_location_count(profile)),
                                  .nearest = NEW_ARRAY(u32, profile->stacks.nodes.count)};
    for (size_t i = 0; i < profile_location_count(profile); i++)
        index->flaws[i] = flaws_of(profile_location(profile, i));

    const struct tree_node *stacks = profile->stacks.nodes.items;
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++)
        index->nearest[stack] =
            index->flaws[stacks[stack].value] ? stack : index->nearest[stacks[stack].parent];
}

static void cause_index_deinit(struct cause_index *index)
{
    free(index->flaws);
    free(index->shares);
    free(index->nearest);
    vec_deinit(&index->reached);
}

static u32 add_share(struct cause_report *report, const struct location *location)
{
    u32 id = table_intern(&report->shares, &(struct cause_key){.object = location->cause_object,
                                                               .cause = location->cause});
    report->shares.items[id].cuts |= location->is_cut;
    report->shares.items[id].leaves_unnamed |= !location->is_cut;
    return id;
}

static ALWAYS_INLINE void add_row(struct cause_report *report, const struct profile *profile,
                                  struct cause_index *index, u32 stack, u64 value)
{
    u64 row = ++index->row_count;
    const struct tree_node *stacks = profile->stacks.nodes.items;
    u8 flaws = 0;
    for (u32 at = index->nearest[stack]; at != TREE_ROOT; at = index->nearest[stacks[at].parent]) {
        u32 location = stacks[at].value;
        if (!index->shares[location]) {
            index->shares[location] = add_share(report, profile_location(profile, location)) + 1;
            vec_push(&index->reached, location);
        }
        struct cause_share *share = &report->shares.items[index->shares[location] - 1];
        share->value += share->last_row == row ? 0 : value;
        share->last_row = row;
        flaws |= index->flaws[location];
    }
    report->abnormal += flaws & IS_ABNORMAL ? value : 0;
    report->unnamed += flaws & HAS_UNNAMED ? value : 0;
    report->unnamed_self += index->flaws[stacks[stack].value] & HAS_UNNAMED ? value : 0;
    report->truncated += flaws & IS_CUT ? value : 0;
}

static int compare_shares(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct cause_share *x = a, *y = b;
    if (x->value != y->value)
        return COMPARE(y->value, x->value);
    return x->key.object != y->key.object ? COMPARE(x->key.object, y->key.object)
                                          : COMPARE(x->key.cause, y->key.cause);
}

void cause_report_init(struct cause_report *report, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    *report = (struct cause_report){.total = selection_value(selection, selection->total)};
    struct cause_index index;
    cause_index_init(&index, profile);
    profile_foreach_row (row, profile, selection->events)
        add_row(report, profile, &index, row->key.stack, selection_value(selection, row->weight));
    cause_index_deinit(&index);
    vec_sort(&report->shares, compare_shares, NULL); /* no lookups from here on */
}

void cause_reports_init(struct cause_report *reports, const struct selection *selections,
                        size_t count, const struct ids_by_event *rows)
{
    const struct profile *profile = selections->profile;
    struct cause_index index;
    cause_index_init(&index, profile);
    for (size_t i = 0; i < count; i++) {
        const struct selection *selection = &selections[i];
        reports[i] = (struct cause_report){.total = selection_value(selection, selection->total)};
        for (size_t event = 0; event < profile->events.count; event++) {
            const u32 *id = &rows->ids[rows->first[event]],
                      *end = &rows->ids[rows->first[event + 1]];
            for (; selection->events[event] && id < end; id++)
                add_row(&reports[i], profile, &index, profile->rows.items[*id].key.stack,
                        selection_value(selection, profile->rows.items[*id].weight));
        }
        profile_foreach_row_in (row, profile, profile_compact_rows(profile), selection->events)
            add_row(&reports[i], profile, &index, row->key.stack,
                    selection_value(selection, row->weight));
        vec_sort(&reports[i].shares, compare_shares, NULL);
        while (index.reached.count)
            index.shares[index.reached.items[--index.reached.count]] = 0;
    }
    cause_index_deinit(&index);
}

void cause_report_init_for_branches(struct cause_report *report, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    *report = (struct cause_report){0};
    vec_foreach (edge, &profile->branches.edges) {
        const struct location *from = profile_location(profile, edge->key.from);
        const struct location *end = from->cause ? from : profile_location(profile, edge->key.to);
        u64 entries = selection->events[edge->key.event] ? edge->counts.entries : 0;
        report->total += entries;
        if (!end->cause || !entries)
            continue;
        struct cause_share *share = table_entry(
            &report->shares, &(struct cause_key){.object = end->cause_object, .cause = end->cause});
        share->value += entries;
        share->leaves_unnamed = true;
        report->unnamed_self = report->unnamed += entries;
        report->abnormal += cause_is_normal(end->cause) ? 0 : entries;
    }
    vec_sort(&report->shares, compare_shares, NULL);
}

void cause_report_deinit(struct cause_report *report)
{
    table_deinit(&report->shares);
}
