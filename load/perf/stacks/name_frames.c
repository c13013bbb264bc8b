#include "load/perf/stacks/name_frames.h"

#include "base/containers/radix_sort.h"
#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/instructions.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/naming.h"

#include <stdatomic.h>

/* The raw frames in one object, which are neighbours once sorted. */
struct object_job {
    struct namer *namer;
    struct object *object;
    struct address_lookup *lookups;
    size_t count;
    struct pool *pool; /* NULL unless the pool's owner runs the job */
};

/* The symbolizer gives the same pointer for a name many times, and names can be long. */
struct known_text {
    const char *text;
    text_id id_plus_one;
};

struct namer {
    struct profile *profile;
    const struct load_options *options;
    VEC(struct raw_frame_key) raw_frames;     /* as in the workers' union */
    u32 *order;                               /* the ids of the raw frames, sorted */
    struct address_lookup *lookups;           /* in that order */
    u32 *profile_objects;                     /* the profile's id plus one, by object number */
    VEC(u32) frames;                          /* of the last location that has an object */
    const struct address_lookup *last_lookup; /* likewise */
    u32 last_object, last_flags;
    TABLE(struct known_text) texts;
    atomic_size_t named;
};

static bool is_code(const struct raw_frame_key *raw_frame)
{
    return raw_frame->role < RAW_FRAME_UNMAPPED;
}

static u64 key_within_offset(const struct raw_frame_key *raw_frame)
{
    return (u64)raw_frame->jit_load << 32 | (u64)raw_frame->role << 16 | raw_frame->cause;
}

static u64 key_of_offset(const struct raw_frame_key *raw_frame)
{
    return raw_frame->offset;
}

static u64 key_of_object(const struct raw_frame_key *raw_frame)
{
    return (u64)!is_code(raw_frame) << 32 | (raw_frame->object ? raw_frame->object->number : NO_ID);
}

/* Code comes first, by object and then by offset. The caller frees the ids. */
static u32 *sort_raw_frames(const struct raw_frame_key *raw_frames, size_t count)
{
    static u64 (*const keys[])(const struct raw_frame_key *) = {key_within_offset, key_of_offset,
                                                                key_of_object};
    struct keyed_id *sorted = mem_alloc(count, sizeof *sorted);
    for (size_t pass = 0; pass < ARRAY_SIZE(keys); pass++) {
        for (size_t i = 0; i < count; i++) {
            u32 id = pass ? sorted[i].id : i;
            sorted[i] = (struct keyed_id){keys[pass](&raw_frames[id]), id};
        }
        radix_sort(sorted, count);
    }
    u32 *ids = mem_alloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = sorted[i].id;
    free(sorted);
    return ids;
}

static void run_object_job(void *argument)
{
    struct object_job *job = argument;
    struct namer *namer = job->namer;
    object_name_addresses(job->object, naming_options_from(&namer->options->symbols), job->lookups,
                          job->count, job->pool);
    size_t named = atomic_fetch_add(&namer->named, job->count) + job->count;
    report_progress(&namer->options->progress, STAGE_NAMING, named, namer->raw_frames.count);
}

static int compare_job_sizes(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct object_job *)b)->count, ((const struct object_job *)a)->count);
}

static void run_lookups(struct namer *self)
{
    VEC(struct object_job) jobs = {0};
    for (size_t i = 0;
         i < self->raw_frames.count && is_code(&self->raw_frames.items[self->order[i]]); i++) {
        const struct raw_frame_key *raw_frame = &self->raw_frames.items[self->order[i]];
        self->lookups[i] = (struct address_lookup){.offset = raw_frame->offset,
                                                   .is_return = raw_frame->role == RAW_FRAME_RETURN,
                                                   .jit_load = raw_frame->jit_load};
        if (!jobs.count || vec_last(&jobs)->object != raw_frame->object)
            vec_push(&jobs,
                     {.namer = self, .object = raw_frame->object, .lookups = &self->lookups[i]});
        vec_last(&jobs)->count++;
    }

    struct job_group group = {0};
    report_progress(&self->options->progress, STAGE_NAMING, 0, self->raw_frames.count);
    vec_sort(&jobs, compare_job_sizes, NULL);
    struct object_job *own = NULL;
    vec_foreach (job, &jobs) {
        if (!own && job->object->files.dwarf)
            own = job;
        else
            pool_submit(self->options->pool, &group, run_object_job, job);
    }
    if (own) {
        own->pool = self->options->pool;
        run_object_job(own);
    }
    pool_wait(self->options->pool, &group);
    vec_deinit(&jobs);
}

static enum code_kind kind_of(const struct object *object)
{
    if (object->kind == OBJECT_JIT)
        return CODE_JIT;
    bool kernel = object_is_in_kernel(object) || object->is_guest_kernel;
    return kernel ? CODE_KERNEL : CODE_USER;
}

/* Scripts read these from `info`. */
static const char *const evidence_names[] = {
    [EVIDENCE_NONE] = "nothing",    [EVIDENCE_RELEASE] = "kernel_release",
    [EVIDENCE_SAMPLES] = "samples", [EVIDENCE_LISTED_ID] = "listed_build_id",
    [EVIDENCE_INODE] = "inode",     [EVIDENCE_BUILD_ID] = "build_id",
};

static void add_object_report(struct input *input, const struct object *object, u32 id)
{
    struct search_step *steps =
        arena_alloc(&input->arena, object->verdict.attempts.count * sizeof *steps);
    const struct elf_file *source =
        object->files.symbols ? object->files.symbols : object->files.code;
    const char *symbols_from = source ? source->path : NULL;
    for (size_t i = 0; i < object->verdict.attempts.count; i++) {
        const struct attempt *attempt = &object->verdict.attempts.items[i];
        steps[i] = (struct search_step){input_keep(input, attempt->path), attempt->outcome};
        if (!symbols_from && text_equal(attempt->outcome, "used"))
            symbols_from = attempt->path;
    }
    bool has_verdict = source && (object->kind != OBJECT_KERNEL ||
                                  object->symbols.kernel == &object->symbols.functions);
    vec_push(&input->reports,
             {.object = id,
              .symbols_from = input_keep(input, symbols_from),
              .confirmed_by = has_verdict ? evidence_names[object->verdict.evidence] : NULL,
              .is_unconfirmed = has_verdict && !object->verdict.evidence,
              .warning = input_keep(input, object->warning),
              .steps = steps,
              .step_count = object->verdict.attempts.count});
}

static u32 add_object(struct namer *self, const struct object *object)
{
    if (!object || object->unknown_cause)
        return NO_ID;
    if (self->profile_objects[object->number])
        return self->profile_objects[object->number] - 1;

    struct profile *profile = self->profile;
    char *short_name = object->kind == OBJECT_MODULE ? module_short_name(object->path) : NULL;
    u32 id = profile_add_object(
        profile, (struct code_object){
                     .key = {profile_intern(profile, object->path),
                             profile_intern(profile, build_id_text(&object->verdict.build_id).hex)},
                     .placeholder = profile_object_placeholder(profile, short_name ? short_name
                                                                                   : object->path),
                     .kind = kind_of(object),
                     .is_program = object_is_program(object),
                     .bias = object->bias,
                     .first_offset = object->first_offset,
                     .end_offset = object->end_offset,
                 });
    free(short_name);
    add_object_report(vec_last(&profile->inputs), object, id);
    self->profile_objects[object->number] = id + 1;
    return id;
}

static text_id add_text(struct namer *self, const char *text)
{
    if (!text)
        return EMPTY_TEXT;
    struct known_text *known = table_entry(&self->texts, &text);
    if (!known->id_plus_one)
        known->id_plus_one = profile_intern(self->profile, text) + 1;
    return known->id_plus_one - 1;
}

static u32 add_frame(struct namer *self, const struct source_frame *from, u32 object, u32 flags)
{
    struct profile *profile = self->profile;
    const struct code_object *owner = &profile->objects.items[object];
    struct function function = {.name = owner->placeholder,
                                .linkage_name = owner->placeholder,
                                .object = object,
                                .kind = owner->kind};
    if (from->name.shown) {
        function.name = add_text(self, from->name.shown);
        function.linkage_name = add_text(self, from->name.linkage);
    }
    struct frame frame = {
        .file = add_text(self, from->file),
        .line = flags & FRAME_UNPLACED ? 0 : from->line,
        .first_line = from->first_line,
        .flags = flags,
    };
    return profile_add_frame(profile, function, frame);
}

static bool source_frames_are_identical(const struct source_frame *a, const struct source_frame *b)
{
    return a->name.shown == b->name.shown && a->name.linkage == b->name.linkage &&
           a->file == b->file && a->line == b->line && a->first_line == b->first_line;
}

/* Sets `self->frames`. Neighbouring addresses mostly have their outer frames in common. */
static void add_frames(struct namer *self, const struct address_lookup *lookup, u32 count,
                       u32 object, u32 flags)
{
    size_t shared = 0;
    while (object == self->last_object && flags == self->last_flags &&
           shared < MIN(count, self->frames.count) &&
           source_frames_are_identical(&lookup->frames[shared], &self->last_lookup->frames[shared]))
        shared++;
    self->frames.count = shared;
    for (size_t i = shared; i < count; i++)
        vec_push(&self->frames,
                 add_frame(self, &lookup->frames[i], object, i ? FRAME_INLINED : flags));
    self->last_lookup = lookup;
    self->last_object = object;
    self->last_flags = flags;
}

static u32 add_marker_location(struct profile *profile, const char *text)
{
    text_id name = profile_intern(profile, text);
    u32 frame = profile_add_frame(
        profile,
        (struct function){.name = name, .linkage_name = name, .object = NO_ID, .kind = CODE_USER},
        (struct frame){0});
    return profile_add_location(
        profile, &(struct location){.object = NO_ID, .cause_object = NO_ID, .frame_count = 1},
        &frame);
}

static u32 add_location(struct namer *self, const struct raw_frame_key *raw_frame,
                        const struct address_lookup *lookup)
{
    if (raw_frame->role == RAW_FRAME_MARK)
        return NO_ID;
    if (raw_frame->role == RAW_FRAME_SKIPPED)
        return add_marker_location(self->profile, SKIPPED_NAME);
    if (raw_frame->role == RAW_FRAME_NO_STACK)
        return add_marker_location(self->profile, NO_STACK_NAME);
    bool addresses = load_plan_has_addresses(&self->options->plan);
    struct location location = {.object = NO_ID,
                                .cause = raw_frame->cause == CAUSE_OLD_LBR_DEPTH ? CAUSE_LBR_DEPTH
                                                                                 : raw_frame->cause,
                                .is_cut = raw_frame->role == RAW_FRAME_TRUNCATED};
    if (!is_code(raw_frame)) {
        /* Only the binary can tell whether it has frame pointers, and finding it is the remedy. */
        if (location.cause == CAUSE_NO_FRAME_POINTERS && object_is_user_elf(raw_frame->object) &&
            raw_frame->object->verdict.cause)
            location.cause = raw_frame->object->verdict.cause;
        location.cause_object = add_object(self, raw_frame->object);
        location.offset = location.address = raw_frame->offset;
        return profile_add_nameless_location(self->profile, &location, CODE_USER);
    }
    if (raw_frame->object->unknown_cause) {
        location.cause_object = NO_ID;
        location.cause = raw_frame->object->unknown_cause;
        location.offset = location.address = addresses ? raw_frame->offset : 0;
        return profile_add_nameless_location(self->profile, &location, CODE_USER);
    }
    /* The address is outside the kernel's mapping, and its symbols do not cover it either. */
    if (raw_frame->cause && lookup->cause) {
        location.cause_object = NO_ID;
        location.cause =
            kernel_addresses_are_hidden(lookup->cause) ? lookup->cause : CAUSE_UNMAPPED;
        location.offset = location.address =
            addresses ? raw_frame->object->bias + raw_frame->offset : 0;
        return profile_add_nameless_location(self->profile, &location, CODE_KERNEL);
    }

    location.object = add_object(self, raw_frame->object);
    location.cause_object = lookup->cause ? location.object : NO_ID;
    location.cause = lookup->cause;
    location.offset = addresses ? lookup->offset : 0;
    location.address = addresses ? lookup->address : 0;
    location.frame_count = raw_frame->role > RAW_FRAME_RETURN ? 1 : lookup->frame_count;
    if (self->options->plan.frames.instructions && raw_frame->role != RAW_FRAME_RETURN) {
        char text[X86_TEXT_SIZE];
        location.length = object_instruction(raw_frame->object, lookup, text);
        location.disassembly = profile_intern(self->profile, text);
    }
    u32 flags = raw_frame->role == RAW_FRAME_UNPLACED ? FRAME_UNPLACED : 0;
    add_frames(self, lookup, location.frame_count, location.object, flags);
    return profile_add_location(self->profile, &location, self->frames.items);
}

/*
 * An aggregator that serves several profiles may have kept addresses that this one does not want.
 */
static void add_raw_frame(struct namer *self, struct raw_frame_key raw_frame)
{
    bool is_bare_address = raw_frame.role == RAW_FRAME_UNMAPPED ||
                           (is_code(&raw_frame) && raw_frame.object->kind == OBJECT_GUEST);
    if (is_bare_address && !load_plan_has_addresses(&self->options->plan))
        raw_frame.offset = 0;
    vec_push(&self->raw_frames, raw_frame);
}

u32 **name_raw_frames(struct profile *profile, struct workers *workers,
                      const struct load_options *options)
{
    struct namer self = {.profile = profile, .options = options};
    const aggregator_list *aggregators = &workers->aggregators;
    frame_union_update(&workers->frames, aggregators, options->pool);
    vec_reserve(&self.raw_frames, workers->frames.frames.count);
    vec_foreach (raw_frame, &workers->frames.frames)
        add_raw_frame(&self, *raw_frame);
    bool limit_was_raised = false, lbr_is_deeper = false;
    for (size_t i = 0; i < aggregators->count; i++) {
        const struct stack_builder *builder = &aggregators->items[i]->builder;
        limit_was_raised |= builder->passed_usual_limit;
        lbr_is_deeper |= builder->draft.passed_old_lbr_depth;
    }

    self.order = sort_raw_frames(self.raw_frames.items, self.raw_frames.count);
    self.lookups = NEW_ARRAY(struct address_lookup, self.raw_frames.count);
    self.profile_objects = NEW_ARRAY(u32, workers->symbolizer->objects.count);
    run_lookups(&self);

    u32 *locations = NEW_ARRAY(u32, self.raw_frames.count);
    for (size_t i = 0; i < self.raw_frames.count; i++) {
        const struct raw_frame_key *raw_frame = &self.raw_frames.items[self.order[i]];
        bool false_alarm = (raw_frame->cause == CAUSE_DEPTH_LIMIT && limit_was_raised) ||
                           (raw_frame->cause == CAUSE_OLD_LBR_DEPTH && lbr_is_deeper);
        locations[self.order[i]] =
            false_alarm ? NO_ID : add_location(&self, raw_frame, &self.lookups[i]);
    }
    u32 **results = NEW_ARRAY(u32 *, aggregators->count);
    for (size_t i = 0; i < aggregators->count; i++) {
        const frame_ids *ids = &workers->frames.ids.items[i];
        results[i] = mem_alloc(ids->count, sizeof(u32));
        for (size_t j = 0; j < ids->count; j++)
            results[i][j] = locations[ids->items[j]];
    }

    free(locations);
    free(self.order);
    free(self.lookups);
    free(self.profile_objects);
    vec_deinit(&self.raw_frames);
    vec_deinit(&self.frames);
    table_deinit(&self.texts);
    return results;
}
