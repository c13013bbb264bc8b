/* Loads a pprof profile: its mappings become objects, and its samples rows. */
#include "parser/pprof/pprof.h"

#include "base/io/file.h"
#include "base/text.h"
#include "load/import/named.h"
#include "load/import/pprof_drop.h"
#include "load/import/pprof_events.h"
#include "profile/contexts.h"
#include "profile/duplicates.h"
#include "symbolize/jit/jit.h"

#define LISTED_FAULTS 8
#define LOWEST_KERNEL_ADDRESS UINT64_C(0xff00000000000000)

/* What one of the file's locations has become. */
struct loaded_location {
    u32 id;
    enum { DROP_NOTHING, DROP_CALLEES, DROP_WITH_CALLEES } drop;
};

struct loader {
    struct profile *profile;
    const struct load_options *options;
    struct pprof_file file;
    struct pprof_events events;
    struct pprof_drop drop;
    VEC(u32) objects;                      /* by the file's index */
    VEC(struct loaded_location) locations; /* likewise */
    VEC(u32) frames;
    raw_label_list labels; /* of the sample at hand */
};

const struct input_format pprof_format = {
    .name = "pprof", .has_addresses = true, .has_objects = true};

static const char *string(const struct loader *self, i64 index)
{
    return pprof_file_string(&self->file, index);
}

static enum code_kind kind_of(const char *path, u64 start)
{
    if (jit_is_anonymous_path(path))
        return CODE_JIT;
    bool kernel = text_starts(path, "[kernel.") || text_equal(path, "[guest.kernel]") ||
                  strstr(path_base(path), ".ko") ||
                  (start >= LOWEST_KERNEL_ADDRESS && !text_equal(path, "[vsyscall]"));
    return kernel ? CODE_KERNEL : CODE_USER;
}

static u32 add_object(struct loader *self, const Pprof__Mapping *mapping, bool is_first)
{
    struct profile *profile = self->profile;
    const char *path = string(self, mapping->filename);
    if (!*path)
        return NO_ID;
    return profile_add_object(
        profile,
        (struct code_object){
            .key = {profile_intern(profile, path),
                    profile_intern(profile, string(self, mapping->build_id))},
            .placeholder = profile_object_placeholder(profile, path),
            .kind = kind_of(path, mapping->memory_start),
            .is_program = is_first,
            .bias = mapping->memory_start - mapping->file_offset,
            .first_offset = mapping->file_offset,
            .end_offset = mapping->file_offset + (mapping->memory_limit - mapping->memory_start),
        });
}

static const char *shown_name(const struct loader *self, const Pprof__Function *function,
                              struct arena *arena)
{
    enum demangle_style style = self->options->symbols.names;
    const char *name = string(self, function->name), *linkage = string(self, function->system_name);
    const char *spelled = demangle(linkage, style, arena);
    bool respell = !*name || text_equal(name, linkage) || style == NAMES_MANGLED ||
                   (style == NAMES_FULL && spelled != linkage);
    return respell && *linkage ? spelled : name;
}

static void add_frame(struct loader *self, const Pprof__Line *line, struct location *location)
{
    struct profile *profile = self->profile;
    u32 index = pprof_index_of(&self->file.functions, line->function_id);
    const Pprof__Function *from = index == NO_ID ? NULL : self->file.head->functions[index];
    struct arena names = {0};
    const char *name = from ? shown_name(self, from, &names) : "";
    if (*name) {
        const char *linkage = string(self, from->system_name);
        struct function function = {
            profile_intern(profile, name), profile_intern(profile, *linkage ? linkage : name),
            location->object,
            location->object == NO_ID ? CODE_USER : profile->objects.items[location->object].kind};
        struct frame frame = {.flags = self->frames.count ? FRAME_INLINED : 0};
        if (self->options->plan.frames.lines)
            frame = (struct frame){0, profile_intern(profile, string(self, from->filename)),
                                   (u32)line->line, (u32)from->start_line, frame.flags};
        if (!self->frames.count)
            recognise_cause(location, name);
        vec_push(&self->frames, profile_add_frame(profile, function, frame));
    }
    arena_deinit(&names);
}

/* Leaves out the first `dropped` of its lines, which are the innermost. */
static u32 add_location(struct loader *self, const Pprof__Location *from, size_t dropped)
{
    u32 index = pprof_index_of(&self->file.mappings, from->mapping_id);
    struct location location = {.object = index == NO_ID ? NO_ID : self->objects.items[index],
                                .cause_object = NO_ID};
    if (load_plan_has_addresses(&self->options->plan)) {
        const Pprof__Mapping *mapping =
            location.object == NO_ID ? NULL : self->file.head->mappings[index];
        location.offset =
            from->address - (mapping ? mapping->memory_start - mapping->file_offset : 0);
        /* A load address differs from run to run, but a file offset is near the ELF address. */
        const struct code_object *object =
            mapping ? &self->profile->objects.items[location.object] : NULL;
        location.address = object && object->kind == CODE_USER && !object->is_program
                               ? location.offset
                               : from->address;
    }
    self->frames.count = 0;
    for (size_t i = from->n_lines;
         i > dropped && (self->options->symbols.inlines || !self->frames.count); i--)
        add_frame(self, from->lines[i - 1], &location);
    location.frame_count = self->frames.count;
    if (location.frame_count)
        return profile_add_location(self->profile, &location, self->frames.items);
    location.cause = CAUSE_NOT_SYMBOLIZED;
    location.cause_object = location.object;
    return profile_add_nameless_location(self->profile, &location, CODE_USER);
}

static struct loaded_location load_location(struct loader *self, const Pprof__Location *from)
{
    size_t dropped = pprof_drop_count_lines(&self->drop, &self->file, from);
    if (dropped && dropped == from->n_lines) /* it stays whole where it is the root of a stack */
        return (struct loaded_location){add_location(self, from, 0), DROP_WITH_CALLEES};
    return (struct loaded_location){add_location(self, from, dropped),
                                    dropped ? DROP_CALLEES : DROP_NOTHING};
}

static void read_labels(struct loader *self, const Pprof__Sample *sample)
{
    self->labels.count = 0;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const Pprof__Label *from = sample->labels[i];
        const char *key = string(self, from->key), *unit = string(self, from->number_unit);
        bool is_id =
            text_equal(key, PID_KEY) || text_equal(key, TID_KEY) || text_equal(key, CPU_KEY);
        if (!*key)
            continue;
        if (from->text)
            vec_push(&self->labels, {.key = key, .text = string(self, from->text)});
        else if (is_id)
            raw_labels_add_id(&self->labels, key, (i32)from->number);
        else if (from->number || *unit) /* to pprof, a label with neither is no label */
            vec_push(&self->labels, {.key = key, .number = from->number, .unit = unit});
    }
    vec_foreach (label, &self->labels)
        profile_declare_label(self->profile, label->key, NULL);
}

/* NO_ID if the sample refers to a location that is not there. */
static u32 stack_of(struct loader *self, const Pprof__Sample *sample)
{
    struct profile *profile = self->profile;
    u32 stack = TREE_ROOT;
    bool may_drop = false; /* as in pprof, only after a frame that is not to be dropped */
    for (size_t i = sample->n_location_ids; i > 0; i--) {
        u32 index = pprof_index_of(&self->file.locations, sample->location_ids[i - 1]);
        if (index == NO_ID)
            return NO_ID;
        struct loaded_location location = self->locations.items[index];
        if (!may_drop || location.drop != DROP_WITH_CALLEES)
            stack = prefix_tree_child(&profile->stacks, stack, location.id);
        if (may_drop && location.drop != DROP_NOTHING)
            break;
        may_drop |= location.drop == DROP_NOTHING;
    }
    if (stack != TREE_ROOT)
        return stack;
    struct location unknown = {.object = NO_ID, .cause_object = NO_ID, .cause = CAUSE_AS_GIVEN};
    return prefix_tree_child(&profile->stacks, stack,
                             profile_add_nameless_location(profile, &unknown, CODE_USER));
}

/* Returns NULL, or what is wrong with the sample. */
static const char *add_sample(struct loader *self, const Pprof__Sample *sample)
{
    struct profile *profile = self->profile;
    if (!sample || sample->n_values != self->file.head->n_sample_types)
        return "a sample is corrupt";
    u32 stack = stack_of(self, sample);
    if (stack == NO_ID)
        return "a sample refers to a location that does not exist";

    const struct load_plan *plan = &self->options->plan;
    read_labels(self, sample);
    bool keep = filter_keeps(&self->options->filter, &self->labels);
    u32 context = profile_add_context(profile, &self->labels, plan);

    const char *fault = NULL;
    vec_foreach (column, &self->events.columns) {
        i64 samples = column->samples == NO_ID ? 0 : sample->values[column->samples];
        i64 period = sample->values[column->period];
        if (samples < 0 || period < 0) {
            if (column->is_in_use)
                fault = "a sample has a negative value, as in a difference of two profiles";
            continue;
        }
        struct weight weight = {samples, multiply_saturating(period, column->factor)};
        profile_add_symbolized(profile, (struct row_key){stack, context, column->event}, weight,
                               keep, plan);
        column->has_weight |= !weight_is_zero(weight);
        vec_last(&profile->inputs)->samples += weight.samples;
    }
    return fault;
}

static void add_samples(struct loader *self, struct input *input)
{
    Pprof__Sample *sample;
    for (u64 offset; pprof_file_next_sample(&self->file, &sample, &offset);) {
        const char *fault = add_sample(self, sample);
        u64 size = self->file.bytes.size - self->file.unread.left - offset;
        if (fault && input->corruption.count < LISTED_FAULTS)
            vec_push(&input->corruption,
                     {.file = input->name, .cause = fault, .offset = offset, .skipped = size});
        else if (fault)
            input->unlisted_corruption++;
        if (sample)
            pprof__sample__free_unpacked(sample, NULL);
    }
}

static void describe_input(const struct loader *self, struct input *input)
{
    const Pprof__Profile *head = self->file.head;
    input->started = MAX(head->time_nanos, 0);
    input->duration = MAX(head->duration_nanos, 0);
    VEC(u64) ids = {0};
    for (size_t i = 0; i < head->n_comments; i++) {
        const char *comment = string(self, head->comments[i]), *colon = strchr(comment, ':');
        if (text_starts(comment, "perf-version:"))
            input->perf_version = input_keep(input, colon + 1);
        else if (text_starts(comment, "perf-command:"))
            input->command_line = input_keep(input, colon + 1);
        else if (text_starts(comment, "lost-samples:"))
            input->lost = add_saturating(input->lost, strtoull(colon + 1, NULL, 10));
        else if (text_starts(comment, RECORDING_ID_PREFIX))
            vec_push(&ids, strtoull(colon + 1, NULL, 16));
    }
    input->lacks_recording_id = !ids.count;
    if (input->lacks_recording_id)
        vec_push(&ids, XXH3_64bits(self->file.bytes.bytes, self->file.bytes.size));
    input_set_recording_ids(input, ids.items, ids.count);
    vec_deinit(&ids);
}

static struct error *load_opened(struct loader *self, const char *name)
{
    const Pprof__Profile *head = self->file.head;
    struct input *input = profile_add_input(self->profile, name, &pprof_format);
    describe_input(self, input);
    struct error *error = pprof_events_init(&self->events, self->profile, &self->file);
    if (error)
        return error;
    pprof_events_mark_those_in_use(&self->events, self->options);
    struct span field = self->file.drop_frames_field;
    if (!pprof_drop_init(&self->drop, &self->file))
        vec_push(&input->corruption,
                 {.file = input->name,
                  .cause = "perfconv cannot use the regular expression in its drop_frames or "
                           "keep_frames, so no frames are dropped",
                  .offset = field.bytes - self->file.bytes.bytes,
                  .skipped = field.size});
    for (size_t i = 0; i < head->n_mappings; i++)
        vec_push(&self->objects, add_object(self, head->mappings[i], i == 0));
    for (size_t i = 0; i < head->n_locations; i++)
        vec_push(&self->locations, load_location(self, head->locations[i]));
    add_samples(self, input);
    pprof_events_state_preference(&self->events);
    return NULL;
}

struct error *load_pprof(struct profile *profile, const char *name, struct span bytes,
                         const struct load_options *options)
{
    if (filter_has_time(&options->filter) || options->plan.timeline.order)
        return error_create(ERROR_INPUT, name,
                            "a pprof profile has no timestamps, which --time and --flamechart "
                            "need; use the original perf.data");
    struct loader self = {.profile = profile, .options = options};
    const char *fault = pprof_file_open(&self.file, bytes);
    struct error *error = fault ? error_create(ERROR_INPUT, name,
                                               "the input looks like a pprof profile, but %s; copy "
                                               "it again, or generate it again",
                                               fault)
                                : load_opened(&self, name);
    pprof_file_close(&self.file);
    pprof_events_deinit(&self.events);
    pprof_drop_deinit(&self.drop);
    vec_deinit(&self.objects);
    vec_deinit(&self.locations);
    vec_deinit(&self.frames);
    vec_deinit(&self.labels);
    return error;
}
