/* Loads folded text. Its frames have names and nothing else, so each spelling is one location. */
#include "parser/folded/folded.h"

#include "base/text.h"
#include "load/import/named.h"
#include "profile/contexts.h"
#include "profile/duplicates.h"

#define MARK_SIZE 4 /* "_[k]" */

/* What a run of frames from the root has become in the profile. */
struct loaded_path {
    u32 stack;     /* TREE_ROOT until it is loaded */
    bool is_kept;  /* by --comms */
    bool in_waker; /* it has the "--" after which off-CPU stacks list the waker's frames */
};

struct loader {
    struct profile *profile;
    const struct load_options *options;
    const struct folded *folded;
    u32 *locations;            /* ids plus one; each name has its own and a waker's */
    struct loaded_path *paths; /* by node of the text's callers */
    VEC(u32) unloaded;         /* nodes on the way to one that is needed */
    struct out name;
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
    struct location location = {.object = NO_ID, .cause_object = NO_ID, .frame_count = 1};
    recognise_cause(&location, name);
    return profile_add_location(profile, &location, &id);
}

const struct input_format folded_format = {.name = "folded"};

static bool keeps_thread(const struct filter *filter, const char *comm)
{
    struct raw_label label = {.key = COMM_KEY, .text = comm};
    return filter_keeps(filter, &(raw_label_list){.items = &label, .count = 1});
}

static struct loaded_path extend(struct loader *self, struct loaded_path path, u32 name_id,
                                 const char *name)
{
    u32 *location = &self->locations[2 * (size_t)name_id + path.in_waker];
    if (!*location) {
        out_text(out_reset(&self->name), name);
        out_string(&self->name);
        *location = 1 + new_location(self->profile, self->name.bytes,
                                     path.in_waker ? CODE_WAKER : CODE_USER);
    }
    if (path.stack == TREE_ROOT) /* by custom the first frame is the thread's name */
        path.is_kept = keeps_thread(&self->options->filter, name);
    path.stack = prefix_tree_child(&self->profile->stacks, path.stack, *location - 1);
    path.in_waker |= text_equal(name, "--");
    return path;
}

static struct loaded_path load_callers(struct loader *self, u32 node)
{
    const struct tree_node *nodes = self->folded->callers.nodes.items;
    for (u32 at = node; at != TREE_ROOT && self->paths[at].stack == TREE_ROOT;
         at = nodes[at].parent)
        vec_push(&self->unloaded, at);
    for (; self->unloaded.count; self->unloaded.count--) {
        u32 at = *vec_last(&self->unloaded);
        self->paths[at] = extend(self, self->paths[nodes[at].parent], nodes[at].value,
                                 interned(&self->folded->names, nodes[at].value));
    }
    return self->paths[node];
}

static void add_stack(struct loader *self, const struct folded_stack *from)
{
    const struct folded *folded = self->folded;
    u32 leaf = from->key.leaf;
    const char *name = interned(&folded->names, leaf);
    if (from->key.callers == TREE_ROOT && !*name) { /* a sample that has no stack */
        leaf = folded->names.entries.count;
        name = UNKNOWN_NAME;
    }
    struct loaded_path path = extend(self, load_callers(self, from->key.callers), leaf, name);
    for (unsigned i = 2 - folded->survey.counts; i < 2; i++) {
        u64 count = folded_in_unit(folded, from->counts[i]);
        struct weight weight = {(count + self->units_per_sample / 2) / self->units_per_sample,
                                multiply_saturating(count, self->factor)};
        profile_add_symbolized(self->profile,
                               (struct row_key){path.stack, self->context, self->events[i]}, weight,
                               path.is_kept, &self->options->plan);
    }
}

static struct error *add_events(struct loader *self, const struct folded_survey *survey)
{
    struct profile *profile = self->profile;
    if (survey->counts == 2)
        self->events[0] = profile->baseline_event =
            profile_add_event(profile, "baseline", UNIT_COUNT);
    self->events[1] = profile_add_event(profile, "samples", UNIT_COUNT);
    if (survey->counts == 2)
        profile->preferred_event = self->events[1];

    self->units_per_sample = power_of_ten(survey->decimals);

    /* The baseline is compared with the other count, so it keeps to the same unit. */
    u64 unused;
    struct error *error = align_decimals(profile, self->events[1], survey->decimals, &self->factor);
    if (!error && profile->baseline_event != NO_ID)
        error = align_decimals(profile, profile->baseline_event,
                               profile->events.items[self->events[1]].decimals, &unused);
    return error;
}

static void note_bad_lines(struct input *input, const struct folded_survey *survey)
{
    const char *cause = survey->counts == 2
                            ? "it does not end in two counts"
                            : "it does not end in a space and a count, such as 12 or 0.5";
    size_t listed = MIN(survey->bad_line_count, FOLDED_BAD_LINES_LISTED);
    for (const struct folded_bad_line *bad = survey->bad_lines; bad < survey->bad_lines + listed;
         bad++)
        vec_push(&input->corruption,
                 {.file = input->name, .cause = cause, .offset = bad->offset, .line = bad->number});
    input->unlisted_corruption = survey->bad_line_count - listed;
}

static struct error *check(const char *name, const struct folded_survey *survey,
                           const struct filter *filter)
{
    if (!survey->line_count && !survey->bad_line_count)
        return error_create(
            ERROR_INPUT, name,
            "the input has only blank lines and comments; check the program that wrote it");
    /* Any text has the odd line that ends in a number, but not one with frames before it. */
    if (survey->line_count * (survey->has_frames ? 4 : 1) < survey->bad_line_count)
        return error_create(ERROR_INPUT, name,
                            "the input is text, but not folded stacks (line %zu is not \"FRAMES "
                            "COUNT\"); name the perf.data that `perf record` wrote",
                            survey->bad_lines->number);
    if (survey->sum > 0x1p63)
        return error_create(ERROR_INPUT, name,
                            "its counts add up to more than 2^63; scale them down");
    if (filter->pids.count || filter->tids.count || filter->cpus.count || filter_has_time(filter))
        return error_create(ERROR_INPUT, name,
                            "folded stacks have no PIDs, TIDs, CPUs or timestamps to filter by; "
                            "use the original perf.data");
    return NULL;
}

struct error *load_folded(struct profile *profile, const char *name, const struct folded *folded,
                          const struct load_options *options)
{
    const struct folded_survey *survey = &folded->survey;
    struct error *error = check(name, survey, &options->filter);
    if (error)
        return error;

    struct input *input = profile_add_input(profile, name, &folded_format);
    input->two_counts_assumed = survey->counts == 2 && !options->folded_counts;
    note_bad_lines(input, survey);
    profile_declare_label(profile, COMM_KEY, NULL);
    input_set_recording_ids(input, &folded->digest, 1);
    struct loader self = {
        .profile = profile,
        .options = options,
        .folded = folded,
        .locations = NEW_ARRAY(u32, 2 * (folded->names.entries.count + 1)),
        .paths = NEW_ARRAY(struct loaded_path, folded->callers.nodes.count),
        .context = profile_add_context(profile, &(raw_label_list){0}, &options->plan),
    };
    error = add_events(&self, survey);
    for (size_t i = 0; !error && i < folded->stacks.count; i++)
        add_stack(&self, &folded->stacks.items[i]);

    free(self.locations);
    free(self.paths);
    vec_deinit(&self.unloaded);
    out_deinit(&self.name);
    return error;
}
