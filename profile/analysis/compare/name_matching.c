#include "profile/analysis/compare/name_matching.h"

#include "base/io/file.h"
#include "profile/analysis/stats/rows.h"
#include "profile/names/name_parts.h"

#define LONGEST_PATH_SUFFIX 16 /* in components */

/*
 * A function with few samples may be missing from the next run by chance, and one with many cannot.
 * The distance between the two limits keeps chance from moving a function from one kind to the
 * other.
 */
#define FEW_SAMPLES 5
#define MANY_SAMPLES 30

struct name {
    text_id text;
    struct name_parts parts;
    u32 set;    /* of the names that agree in their stable parts and file names */
    u32 joined; /* a name that it is known to match, or itself: a union-find forest */
    u64 weight, baseline_weight;
};

/* One name in one run. */
struct occurrence {
    u64 key, second_key; /* what occurrences are being sorted by */
    u32 run;
    u32 name;
    u64 samples;
    bool in_baseline;
    u32 match; /* 0 until it has a counterpart in every run; then the same number as theirs */
};

/* Neighbouring occurrences. */
struct range {
    struct occurrence *start, *end;
};

struct matcher {
    const struct selection *selection;
    TABLE(struct name) names;
    VEC(struct occurrence) occurrences;
    struct interner keys;
    struct arena arena;
    u32 last_match;
};

static const struct name_parts *parts_of(const struct matcher *self, const struct occurrence *one)
{
    return &self->names.items[one->name].parts;
}

static u32 find_root(struct matcher *self, u32 id)
{
    struct name *names = self->names.items;
    while (names[id].joined != id)
        id = names[id].joined = names[names[id].joined].joined;
    return id;
}

static void join(struct matcher *self, u32 one, u32 other)
{
    u32 root = find_root(self, other);
    self->names.items[find_root(self, one)].joined = root;
}

/* Returns whether any two names are in one set. */
static bool split_names(struct matcher *self)
{
    const struct profile *profile = self->selection->profile;
    struct out key = {0};
    vec_foreach (function, &profile->functions) {
        size_t known = self->names.count;
        struct name *name = table_entry(&self->names, &function->name);
        if (known == self->names.count)
            continue;
        name->parts = split_function_name(profile_text(profile, name->text), &self->arena);
        name->joined = known;
        out_bytes(out_reset(&key), name->parts.stable, strlen(name->parts.stable) + 1);
        out_text(&key, path_base(name->parts.path));
        name->set = intern_bytes(&self->keys, key.bytes, key.size);
    }
    out_deinit(&key);
    return self->keys.entries.count < self->names.count;
}

static void add_occurrences(struct matcher *self, const struct groups *groups,
                            const struct stats_rows *rows, bool in_baseline)
{
    const struct selection *side = in_baseline ? self->selection->baseline : self->selection;
    struct cost *costs = stats_rows_costs(rows, side->events, NULL);
    for (size_t i = 0; i < rows->list.count; i++) {
        struct weight total = costs[i].of[COST_TOTAL];
        if (weight_is_zero(total))
            continue;
        struct stats_row row = rows->list.items[i];
        u32 id = table_find(&self->names, &groups->frames.items[row.frame_group].key.function);
        struct name *name = &self->names.items[id];
        u64 *weight = in_baseline ? &name->baseline_weight : &name->weight;
        *weight = add_saturating(*weight, selection_value(side, total));
        /* Folded text with two counts is one input, but two runs. */
        u32 run = 2 * groups->contexts.list.items[row.context_group].input + in_baseline;
        vec_push(&self->occurrences, {.key = name->set,
                                      .run = run,
                                      .name = id,
                                      .samples = total.samples ? total.samples : MANY_SAMPLES,
                                      .in_baseline = in_baseline});
    }
    free(costs);
}

static void find_occurrences(struct matcher *self)
{
    const struct profile *profile = self->selection->profile;
    struct groups groups;
    struct stats_rows rows;
    groups_init(&groups, profile,
                &(struct stats_keys){.list = {KEY_FUNCTION, KEY_INPUT}, .count = 2}, NULL);
    stats_rows_init(&rows, profile, &groups, groups.contexts.group_of);
    add_occurrences(self, &groups, &rows, false);
    add_occurrences(self, &groups, &rows, true);
    stats_rows_deinit(&rows);
    groups_deinit(&groups);
}

static int compare_occurrences(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct occurrence *x = a, *y = b;
    if (x->key != y->key)
        return COMPARE(x->key, y->key);
    return x->second_key != y->second_key ? COMPARE(x->second_key, y->second_key)
                                          : COMPARE(x->run, y->run);
}

static void sort_range(struct range range)
{
    sort_items(range.start, range.end - range.start, sizeof *range.start, compare_occurrences,
               NULL);
}

/* Removes from the start of a sorted range the occurrences that have equal keys. */
static struct range take_equal(struct range *range)
{
    struct range equal = {.start = range->start, .end = range->start};
    while (equal.end < range->end && equal.end->key == equal.start->key &&
           equal.end->second_key == equal.start->second_key)
        equal.end++;
    range->start = equal.end;
    return equal;
}

/* The occurrences must be in order of their runs. Those that have a match are not counted. */
static size_t count_runs(struct range range)
{
    size_t count = 0;
    u32 last = NO_ID;
    for (const struct occurrence *one = range.start; one < range.end; one++) {
        count += !one->match && one->run != last;
        last = one->match ? last : one->run;
    }
    return count;
}

static void match_all(struct matcher *self, struct range range)
{
    self->last_match++;
    for (struct occurrence *one = range.start; one < range.end; one++)
        one->match = one->match ? one->match : self->last_match;
}

/* Matches the occurrences that have no match yet and have equal keys, if all `runs` have one. */
static void match_by_key(struct matcher *self, struct range range, size_t runs)
{
    for (sort_range(range); range.start < range.end;) {
        struct range equal = take_equal(&range);
        if (count_runs(equal) == runs)
            match_all(self, equal);
    }
}

/* Forgets all matches, and returns the number of runs in the range. */
static size_t begin_matching(struct range range)
{
    for (struct occurrence *one = range.start; one < range.end; one++)
        one->key = one->second_key = one->match = 0;
    sort_range(range);
    return count_runs(range);
}

/* Matches what is left over, and sorts the range so that take_equal() gives each match. */
static void end_matching(struct matcher *self, struct range range)
{
    match_all(self, range);
    for (struct occurrence *one = range.start; one < range.end; one++) {
        one->key = one->match;
        one->second_key = 0;
    }
    sort_range(range);
}

static const char *path_suffix(const char *path, size_t components)
{
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || --components))
        at--;
    return at;
}

/* The paths that agree in the most components from the end are the same file. */
static void match_paths(struct matcher *self, struct range range)
{
    size_t runs = begin_matching(range);
    for (size_t components = LONGEST_PATH_SUFFIX; components > 1; components--) {
        for (struct occurrence *one = range.start; one < range.end; one++)
            one->key = one->match ? 0
                                  : intern(&self->keys,
                                           path_suffix(parts_of(self, one)->path, components));
        match_by_key(self, range, runs);
    }
    end_matching(self, range);
}

static void set_positions_as_keys(const struct matcher *self, struct range range)
{
    for (struct occurrence *one = range.start; one < range.end; one++) {
        const struct name_parts *parts = parts_of(self, one);
        one->key = parts->line;
        one->second_key = parts->line ? parts->column : parts->address;
    }
}

/* Whether both sides have a function that is missing from some run, and not by chance. */
static bool have_moved(struct range range)
{
    bool is_missed[2] = {false, false};
    for (const struct occurrence *one = range.start; one < range.end; one++)
        is_missed[one->in_baseline] |= !one->match && one->samples > FEW_SAMPLES;
    return is_missed[false] && is_missed[true];
}

/* The occurrences of one run at one position. There are several where a JIT has tiers. */
struct position {
    u64 run, line, column; /* the key */
    u64 samples;
    u32 rank; /* among its run's positions that have many samples, from 1; or 0 */
};

typedef TABLE(struct position) position_table;

static struct position *position_of(position_table *positions, const struct occurrence *one)
{
    u64 key[] = {one->run, one->key, one->second_key};
    return table_entry(positions, &key);
}

struct run_size {
    u32 run, positions;
};

/*
 * An edit moves functions but keeps their order. So if each run clearly has the same number of
 * them, the first of one run is the first of every other, and so on.
 */
static void match_by_order(struct matcher *self, struct range range, size_t runs)
{
    position_table positions = {0};
    TABLE(struct run_size) sizes = {0};
    set_positions_as_keys(self, range);
    sort_range(range);
    bool is_clear = true;
    for (const struct occurrence *one = range.start; one < range.end; one++) {
        struct position *position = position_of(&positions, one);
        position->samples = add_saturating(position->samples, one->samples);
        is_clear &= one->key != 0;
    }
    vec_foreach (position, &positions) {
        u32 run = position->run;
        if (position->samples >= MANY_SAMPLES)
            position->rank = ++table_entry(&sizes, &run)->positions;
        is_clear &= position->rank || position->samples <= FEW_SAMPLES;
    }
    vec_foreach (size, &sizes)
        is_clear &= size->positions == sizes.items->positions;

    if (is_clear && sizes.count == runs) {
        for (struct occurrence *one = range.start; one < range.end; one++) {
            u32 rank = position_of(&positions, one)->rank;
            one->match = rank ? self->last_match + rank : 0;
        }
        self->last_match += sizes.items->positions;
    }
    table_deinit(&positions);
    table_deinit(&sizes);
}

/* Divides the names of one file by their lines and columns, or by their addresses. */
static void match_positions(struct matcher *self, struct range range)
{
    size_t runs = begin_matching(range);
    set_positions_as_keys(self, range);
    match_by_key(self, range, runs);
    if (have_moved(range)) {
        /* One function may have come to stand where another stood, so start again. */
        begin_matching(range);
        match_by_order(self, range, runs);
        for (struct occurrence *one = range.start; one < range.end; one++) {
            const struct name_parts *parts = parts_of(self, one);
            one->key = parts->line ? parts->column : parts->address;
            one->second_key = 0;
        }
        match_by_key(self, range, runs);
    }
    end_matching(self, range);
}

static void match_set(struct matcher *self, struct range set)
{
    for (match_paths(self, set); set.start < set.end;) {
        struct range file = take_equal(&set);
        for (match_positions(self, file); file.start < file.end;) {
            struct range function = take_equal(&file);
            for (const struct occurrence *one = function.start; one < function.end; one++)
                join(self, one->name, function.start->name);
        }
    }
}

static bool has_several_names(struct range range)
{
    const struct occurrence *one = range.start;
    while (one < range.end && one->name == range.start->name)
        one++;
    return one < range.end;
}

static bool is_better_name(const struct profile *profile, const struct name *a,
                           const struct name *b)
{
    if (a->weight != b->weight)
        return a->weight > b->weight;
    if (a->baseline_weight != b->baseline_weight)
        return a->baseline_weight > b->baseline_weight;
    return profile_compare_texts(profile, a->text, b->text) < 0;
}

static text_id *choose_names(struct matcher *self)
{
    const struct profile *profile = self->selection->profile;
    const struct name **best = NEW_ARRAY(const struct name *, self->names.count); /* by root */
    for (u32 i = 0; i < self->names.count; i++) {
        u32 root = find_root(self, i);
        if (!best[root] || is_better_name(profile, &self->names.items[i], best[root]))
            best[root] = &self->names.items[i];
    }
    text_id *chosen = NEW_ARRAY(text_id, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++) {
        u32 id = table_find(&self->names, &profile->functions.items[i].name);
        chosen[i] = best[find_root(self, id)]->text;
    }
    free(best);
    return chosen;
}

text_id *match_function_names(const struct selection *selection)
{
    struct matcher self = {.selection = selection};
    text_id *chosen = NULL;
    if (split_names(&self)) {
        find_occurrences(&self);
        vec_reserve(&self.occurrences, 1);
        struct range all = {.start = self.occurrences.items,
                            .end = self.occurrences.items + self.occurrences.count};
        for (sort_range(all); all.start < all.end;) {
            struct range set = take_equal(&all);
            if (has_several_names(set))
                match_set(&self, set);
        }
        chosen = choose_names(&self);
    }
    table_deinit(&self.names);
    vec_deinit(&self.occurrences);
    interner_deinit(&self.keys);
    arena_deinit(&self.arena);
    return chosen;
}
