/* Loads folded text. Its frames have names and nothing else, so each spelling is one location. */
#include "parser/folded.h"

#include "base/text.h"
#include "profile/load/named.h"

#define MARK_SIZE 4 /* "_[k]" */

struct loader {
    struct profile *profile;
    const struct load_options *options;
    struct interner spellings;
    VEC(u32) locations; /* by spelling, and for a waker's frames too */
    u32 events[2];
    u64 factor, units_per_sample;
    u32 context;
};

/* Cuts the mark off the name. */
static u32 new_location(struct profile *profile, char *name, enum code_kind kind)
{
    struct frame frame = {.flags = FRAME_FROM_TEXT};
    size_t size = strlen(name);
    char *mark = name + size - MIN(size, MARK_SIZE);
    if (size > MARK_SIZE && text_starts(mark, "_[") && mark[3] == ']' && strchr("kjiw", mark[2])) {
        frame.flags |= FRAME_MARKED | (mark[2] == 'i' ? FRAME_INLINED : 0);
        kind = mark[2] == 'k'   ? CODE_KERNEL
               : mark[2] == 'j' ? CODE_JIT
               : mark[2] == 'w' ? CODE_WAKER
                                : CODE_USER;
        *mark = '\0';
    }
    text_id text = profile_intern(profile, name);
    u32 id = profile_add_frame(profile, (struct function){text, text, NO_ID, kind}, frame);
    struct location location = {.object = NO_ID, .blamed = NO_ID, .frame_count = 1};
    recognise_gap(&location, name);
    return profile_add_location(profile, &location, &id);
}

static u32 location_of(struct loader *self, char *name, bool is_waker)
{
    size_t slot = 2 * (size_t)intern(&self->spellings, name) + is_waker;
    while (self->locations.count <= slot)
        vec_push(&self->locations, NO_ID);
    if (self->locations.items[slot] == NO_ID)
        self->locations.items[slot] =
            new_location(self->profile, name, is_waker ? CODE_WAKER : CODE_USER);
    return self->locations.items[slot];
}

static void add_line(struct loader *self, const struct folded_line *line, unsigned counts)
{
    u32 stack = TREE_ROOT;
    bool keep = true, is_waker = false;
    for (char *rest = line->stack, *name; (name = strsep(&rest, ";"));) {
        if (stack == TREE_ROOT) /* by custom the first frame is the thread's name */
            keep = filter_keeps_comm(&self->options->filter, name);
        bool starts_waker = text_equal(name, "--"); /* in off-CPU stacks */
        stack = prefix_tree_child(&self->profile->stacks, stack, location_of(self, name, is_waker));
        is_waker |= starts_waker;
    }
    for (unsigned i = 2 - counts; i < 2; i++) {
        u64 count = line->counts[i];
        struct weight weight = {(count + self->units_per_sample / 2) / self->units_per_sample,
                                multiply_saturating(count, self->factor)};
        profile_add_given(self->profile, (struct row_key){stack, self->context, self->events[i]},
                          weight, keep, self->options->details);
    }
}

static struct error *add_events(struct loader *self, const struct folded *folded)
{
    struct profile *profile = self->profile;
    if (folded->counts == 2)
        self->events[0] = profile->baseline_event =
            profile_add_event(profile, "baseline", UNIT_COUNT);
    self->events[1] = profile_add_event(profile, "samples", UNIT_COUNT);
    if (folded->counts == 2)
        profile->preferred_event = self->events[1];

    self->units_per_sample = power_of_ten(folded->decimals);

    /* The baseline is compared with the other count, so it keeps to the same unit. */
    u64 unused;
    struct error *error = align_decimals(profile, self->events[1], folded->decimals, &self->factor);
    if (!error && profile->baseline_event != NO_ID)
        error = align_decimals(profile, profile->baseline_event,
                               profile->events.items[self->events[1]].decimals, &unused);
    return error;
}

static void note_bad_lines(struct input *input, const struct folded *folded)
{
    const char *cause = folded->counts == 2
                            ? "it does not end in two counts"
                            : "it does not end in a blank and a count, such as 12 or 0.5";
    size_t listed = MIN(folded->bad_line_count, FOLDED_BAD_LINES_LISTED);
    for (const struct folded_bad_line *bad = folded->bad_lines; bad < folded->bad_lines + listed;
         bad++)
        vec_push(&input->damage,
                 {.file = input->name, .cause = cause, .offset = bad->offset, .line = bad->number});
    input->unlisted_damage = folded->bad_line_count - listed;
}

static struct error *check(const char *name, const struct folded *folded,
                           const struct filter *filter)
{
    if (!folded->line_count && !folded->bad_line_count)
        return error_create(ERROR_INPUT, name,
                            "it has no stacks, only blank lines or comments; check what made it");
    /* Any text has the odd line that ends in a number, but not one with frames before it. */
    if (folded->line_count * (folded->has_frames ? 4 : 1) < folded->bad_line_count)
        return error_create(ERROR_INPUT, name,
                            "it is text, but not folded stacks (line %zu is not \"FRAMES COUNT\"); "
                            "name the perf.data that `perf record` wrote",
                            folded->bad_lines->number);
    if (folded->overflows)
        return error_create(ERROR_INPUT, name,
                            "its counts add up to more than 2^63; scale them down");
    if (filter->pids.count || filter->tids.count || filter->cpus.count || filter_has_time(filter))
        return error_create(
            ERROR_INPUT, name,
            "folded text has no pids, tids, CPUs or times to filter by; use the recording");
    return NULL;
}

struct error *load_folded(struct profile *profile, const char *name, struct out *text,
                          const struct load_options *options)
{
    struct folded folded;
    struct loader self = {.profile = profile, .options = options};
    folded_survey(&folded, text, options->folded_counts);
    struct error *error = check(name, &folded, &options->filter);
    if (!error) {
        struct input *input = profile_add_input(profile, name, "folded");
        input->two_counts_assumed = folded.counts == 2 && !options->folded_counts;
        note_bad_lines(input, &folded);
        self.context = table_intern(
            &profile->contexts, &(struct context){profile->inputs.count - 1, NO_ID, -1, -1, -1});
        error = add_events(&self, &folded);
    }
    for (struct folded_line line; !error && folded_next_line(&folded, &line);)
        add_line(&self, &line, folded.counts);

    interner_deinit(&self.spellings);
    vec_deinit(&self.locations);
    return error;
}
