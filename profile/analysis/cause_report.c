#include "profile/analysis/cause_report.h"

#include "profile/row_reader.h"

/* What is wrong with a location: it has no name, or it stands for missing callers. */
struct flaw {
    struct cause_key key;
    u32 is_cut;
};

/* The weight of the rows whose stacks have the same flaws. */
struct group {
    u64 value;
    bool has_rows;
};

/*
 * Sorts the stacks into groups by their flaws, so that a row costs the same however deep it is. A
 * group's number is twice its node in `paths`, plus one if the leaf of its stacks has no name.
 */
struct cause_index {
    TABLE(struct flaw) flaws;
    struct prefix_tree paths; /* each lists the distinct flaws of a stack, from the root down */
    u32 *group_of;            /* by stack */
    struct group *groups;
    VEC(u32) reached; /* the groups that have rows */
};

static u32 add_to_path(struct prefix_tree *paths, u32 path, u32 flaw)
{
    for (u32 at = path; at != TREE_ROOT; at = paths->nodes.items[at].parent) {
        if (paths->nodes.items[at].value == flaw)
            return path;
    }
    if (paths->nodes.count > UINT32_MAX / 2)
        out_of_memory();
    return prefix_tree_child(paths, path, flaw);
}

static void cause_index_init(struct cause_index *index, const struct profile *profile)
{
    *index = (struct cause_index){.group_of = mem_alloc(profile->stacks.nodes.count, sizeof(u32))};
    u32 *flaw_of = mem_alloc(profile_location_count(profile), sizeof *flaw_of);
    for (size_t i = 0; i < profile_location_count(profile); i++) {
        const struct location *location = profile_location(profile, i);
        struct flaw flaw = {{location->cause_object, location->cause}, location->is_cut};
        flaw_of[i] = flaw.key.cause || flaw.is_cut ? table_intern(&index->flaws, &flaw) : NO_ID;
    }

    prefix_tree_init(&index->paths);
    index->group_of[TREE_ROOT] = 2 * TREE_ROOT;
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++) {
        struct tree_node node = profile->stacks.nodes.items[stack];
        u32 path = index->group_of[node.parent] / 2, flaw = flaw_of[node.value];
        index->group_of[stack] = flaw == NO_ID ? 2 * path
                                               : 2 * add_to_path(&index->paths, path, flaw) +
                                                     !index->flaws.items[flaw].is_cut;
    }
    index->groups = NEW_ARRAY(struct group, 2 * index->paths.nodes.count);
    free(flaw_of);
}

static void cause_index_deinit(struct cause_index *index)
{
    table_deinit(&index->flaws);
    prefix_tree_deinit(&index->paths);
    free(index->group_of);
    free(index->groups);
    vec_deinit(&index->reached);
}

static ALWAYS_INLINE void add_row(struct cause_index *index, u32 stack, u64 value)
{
    struct group *group = &index->groups[index->group_of[stack]];
    if (unlikely(!group->has_rows))
        vec_push(&index->reached, index->group_of[stack]);
    group->has_rows = true;
    group->value += value;
}

static void add_group(struct cause_report *report, const struct cause_index *index, u32 group)
{
    u64 value = index->groups[group].value;
    bool is_abnormal = false, has_unnamed = false, is_cut = false;
    for (u32 at = group / 2; at != TREE_ROOT; at = index->paths.nodes.items[at].parent) {
        const struct flaw *flaw = &index->flaws.items[index->paths.nodes.items[at].value];
        struct cause_share *share = table_entry(&report->shares, &flaw->key);
        share->value += share->last_group == group ? 0 : value;
        share->last_group = group;
        share->cuts |= flaw->is_cut;
        share->leaves_unnamed |= !flaw->is_cut;
        is_abnormal |= !cause_is_normal(flaw->key.cause);
        has_unnamed |= !flaw->is_cut;
        is_cut |= flaw->is_cut;
    }
    report->abnormal += is_abnormal ? value : 0;
    report->unnamed += has_unnamed ? value : 0;
    report->unnamed_self += group % 2 ? value : 0;
    report->truncated += is_cut ? value : 0;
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

/* Makes a report of the rows that have been added to the index, and takes them out of it. */
static void report_rows(struct cause_report *report, const struct selection *selection,
                        struct cause_index *index)
{
    *report = (struct cause_report){.total = selection_value(selection, selection->total)};
    vec_foreach (group, &index->reached) {
        add_group(report, index, *group);
        index->groups[*group] = (struct group){0};
    }
    index->reached.count = 0;
    vec_sort(&report->shares, compare_shares, NULL); /* no lookups from here on */
}

void cause_report_init(struct cause_report *report, const struct selection *selection)
{
    struct cause_index index;
    cause_index_init(&index, selection->profile);
    profile_foreach_row (row, selection->profile, selection->events)
        add_row(&index, row->key.stack, selection_value(selection, row->weight));
    report_rows(report, selection, &index);
    cause_index_deinit(&index);
}

void cause_reports_init(struct cause_report *reports, const struct selection *selections,
                        size_t count, const struct ids_by_event *rows)
{
    const struct profile *profile = selections->profile;
    struct cause_index index;
    cause_index_init(&index, profile);
    for (size_t i = 0; i < count; i++) {
        const struct selection *selection = &selections[i];
        for (size_t event = 0; event < profile->events.count; event++) {
            const u32 *id = &rows->ids[rows->first[event]],
                      *end = &rows->ids[rows->first[event + 1]];
            for (; selection->events[event] && id < end; id++)
                add_row(&index, profile->rows.items[*id].key.stack,
                        selection_value(selection, profile->rows.items[*id].weight));
        }
        profile_foreach_row_in (row, profile, profile_compact_rows(profile), selection->events)
            add_row(&index, row->key.stack, selection_value(selection, row->weight));
        report_rows(&reports[i], selection, &index);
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
