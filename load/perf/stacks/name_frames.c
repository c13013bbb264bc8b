#include "load/perf/stacks/name_frames.h"

#include "base/containers/radix_sort.h"
#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/instructions.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/naming.h"

#include <stdatomic.h>

/* The sites in one object, which are neighbours once sorted. */
struct object_job {
    struct namer *namer;
    struct object *object;
    struct place *places;
    size_t count;
};

struct namer {
    struct profile *profile;
    const struct load_options *options;
    TABLE(struct site_key) sites;
    u32 *order;           /* of sites */
    struct place *places; /* in that order */
    u32 *profile_objects; /* by the symbolizer's number, plus one */
    VEC(u32) frames;
    atomic_size_t named;
};

static bool is_code(const struct site_key *site)
{
    return site->role < SITE_UNMAPPED;
}

static u64 key_within_offset(const struct site_key *site)
{
    return (u64)site->jit_load << 32 | (u64)site->role << 16 | site->gap;
}

static u64 key_of_offset(const struct site_key *site)
{
    return site->offset;
}

static u64 key_of_object(const struct site_key *site)
{
    return (u64)!is_code(site) << 32 | (site->object ? site->object->number : NO_ID);
}

/* Code comes first, by object and then by offset. The caller frees the ids. */
static u32 *sort_sites(const struct site_key *sites, size_t count)
{
    static u64 (*const keys[])(const struct site_key *) = {key_within_offset, key_of_offset,
                                                           key_of_object};
    struct keyed_id *sorted = mem_alloc(count, sizeof *sorted);
    for (size_t pass = 0; pass < ARRAY_SIZE(keys); pass++) {
        for (size_t i = 0; i < count; i++) {
            u32 id = pass ? sorted[i].id : i;
            sorted[i] = (struct keyed_id){keys[pass](&sites[id]), id};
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
    object_name_places(job->object, job->places, job->count);
    size_t named = atomic_fetch_add(&namer->named, job->count) + job->count;
    report_progress(&namer->options->progress, STAGE_NAMING, named, namer->sites.count);
}

static int compare_job_sizes(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct object_job *)b)->count, ((const struct object_job *)a)->count);
}

static void name_places(struct namer *self)
{
    VEC(struct object_job) jobs = {0};
    for (size_t i = 0; i < self->sites.count && is_code(&self->sites.items[self->order[i]]); i++) {
        const struct site_key *site = &self->sites.items[self->order[i]];
        self->places[i] = (struct place){.offset = site->offset,
                                         .is_return = site->role == SITE_RETURN,
                                         .jit_load = site->jit_load};
        if (!jobs.count || vec_last(&jobs)->object != site->object)
            vec_push(&jobs, {self, site->object, &self->places[i], 0});
        vec_last(&jobs)->count++;
    }

    struct job_group group = {0};
    report_progress(&self->options->progress, STAGE_NAMING, 0, self->sites.count);
    vec_sort(&jobs, compare_job_sizes, NULL);
    vec_foreach (job, &jobs)
        pool_submit(self->options->pool, &group, run_object_job, job);
    pool_wait(self->options->pool, &group);
    vec_deinit(&jobs);
}

static enum code_kind kind_of(const struct object *object)
{
    if (object->kind == OBJECT_JIT)
        return CODE_JIT;
    bool kernel = object_is_in_kernel(object) || object == object->symbolizer->guest_kernel;
    return kernel ? CODE_KERNEL : CODE_USER;
}

/* Scripts read these from `info`. */
static const char *const evidence_names[] = {
    [EVIDENCE_NONE] = "nothing",    [EVIDENCE_RELEASE] = "kernel_release",
    [EVIDENCE_SAMPLES] = "samples", [EVIDENCE_LISTED_ID] = "listed_build_id",
    [EVIDENCE_INODE] = "inode",     [EVIDENCE_BUILD_ID] = "build_id",
};

static void report_on(struct input *input, const struct object *object, u32 id)
{
    struct search_step *steps = arena_alloc(&input->arena, object->attempts.count * sizeof *steps);
    const struct elf_file *source =
        object->files.symbols ? object->files.symbols : object->files.code;
    const char *symbols_from = source ? source->path : NULL;
    for (size_t i = 0; i < object->attempts.count; i++) {
        const struct attempt *attempt = &object->attempts.items[i];
        steps[i] = (struct search_step){input_keep(input, attempt->path), attempt->outcome};
        if (!symbols_from && text_equal(attempt->outcome, "used"))
            symbols_from = attempt->path;
    }
    bool is_judged =
        source && (object->kind != OBJECT_KERNEL || object->kernel_symbols == &object->symtab);
    vec_push(&input->reports,
             {id, input_keep(input, symbols_from),
              is_judged ? evidence_names[object->evidence] : NULL, is_judged && !object->evidence,
              input_keep(input, object->caveat), steps, object->attempts.count});
}

static u32 add_object(struct namer *self, const struct object *object)
{
    if (!object || object->unknown_because)
        return NO_ID;
    if (self->profile_objects[object->number])
        return self->profile_objects[object->number] - 1;

    struct profile *profile = self->profile;
    char *short_name = object->kind == OBJECT_MODULE ? module_short_name(object->path) : NULL;
    u32 id = profile_add_object(
        profile, (struct code_object){
                     .key = {profile_intern(profile, object->path),
                             profile_intern(profile, build_id_text(&object->build_id).hex)},
                     .label = profile_object_label(profile, short_name ? short_name : object->path),
                     .kind = kind_of(object),
                     .is_program = object_is_program(object),
                     .bias = object->bias,
                     .first_offset = object->first_offset,
                     .end_offset = object->end_offset,
                 });
    free(short_name);
    report_on(vec_last(&profile->inputs), object, id);
    self->profile_objects[object->number] = id + 1;
    return id;
}

static u32 add_frame(struct namer *self, const struct source_frame *from, u32 object, bool inlined)
{
    struct profile *profile = self->profile;
    const struct code_object *owner = &profile->objects.items[object];
    struct function function = {owner->label, owner->label, object, owner->kind};
    if (from->name.shown) {
        function.name = profile_intern(profile, from->name.shown);
        function.linkage_name = profile_intern(profile, from->name.linkage);
    }
    struct frame frame = {
        .file = profile_intern(profile, from->file),
        .line = from->line,
        .first_line = from->first_line,
        .flags = inlined ? FRAME_INLINED : 0,
    };
    return profile_add_frame(profile, function, frame);
}

static u32 add_skipped_location(struct profile *profile)
{
    text_id name = profile_intern(profile, SKIPPED_NAME);
    u32 frame = profile_add_frame(profile, (struct function){name, name, NO_ID, CODE_USER},
                                  (struct frame){0});
    return profile_add_location(
        profile, &(struct location){.object = NO_ID, .blamed = NO_ID, .frame_count = 1}, &frame);
}

static u32 add_location(struct namer *self, const struct site_key *site, const struct place *place)
{
    if (site->role == SITE_MARK)
        return NO_ID;
    if (site->role == SITE_SKIPPED)
        return add_skipped_location(self->profile);
    bool addresses = self->options->details & DETAIL_ADDRESSES;
    struct location location = {.object = NO_ID,
                                .gap = site->gap == GAP_OLD_LBR_DEPTH ? GAP_LBR_DEPTH : site->gap,
                                .is_cut = site->role == SITE_CUT};
    if (!is_code(site)) {
        location.blamed = add_object(self, site->object);
        location.offset = location.address = site->offset;
        return profile_add_nameless_location(self->profile, &location, CODE_USER);
    }
    if (site->object->unknown_because) {
        location.blamed = NO_ID;
        location.gap = site->object->unknown_because;
        location.offset = location.address = addresses ? site->offset : 0;
        return profile_add_nameless_location(self->profile, &location, CODE_USER);
    }
    if (site->gap && place->gap) { /* beyond the kernel's mapping, and not in its symbols either */
        location.blamed = NO_ID;
        location.gap = kernel_addresses_are_hidden(place->gap) ? place->gap : GAP_UNMAPPED;
        location.offset = location.address = addresses ? site->object->bias + site->offset : 0;
        return profile_add_nameless_location(self->profile, &location, CODE_KERNEL);
    }

    location.object = add_object(self, site->object);
    location.blamed = place->gap ? location.object : NO_ID;
    location.gap = place->gap;
    location.offset = addresses ? place->offset : 0;
    location.address = addresses ? place->address : 0;
    location.frame_count = site->role == SITE_ENTRY ? 1 : place->frame_count;
    if ((self->options->details & DETAIL_CODE) && site->role != SITE_RETURN) {
        char text[X86_TEXT_SIZE];
        location.length = object_instruction(site->object, place, text);
        location.disassembly = profile_intern(self->profile, text);
    }
    self->frames.count = 0;
    for (size_t i = 0; i < location.frame_count; i++)
        vec_push(&self->frames, add_frame(self, &place->frames[i], location.object, i > 0));
    return profile_add_location(self->profile, &location, self->frames.items);
}

/* A tally that serves several profiles may have told apart addresses that this one does not. */
static u32 add_site(struct namer *self, struct site_key site)
{
    bool is_bare_address =
        site.role == SITE_UNMAPPED || (is_code(&site) && site.object->kind == OBJECT_GUEST);
    if (is_bare_address && !(self->options->details & DETAIL_ADDRESSES))
        site.offset = 0;
    return table_intern(&self->sites, &site);
}

u32 **name_sites(struct profile *profile, const tally_list *tallies,
                 const struct load_options *options)
{
    struct namer self = {.profile = profile, .options = options};
    u32 **results = NEW_ARRAY(u32 *, tallies->count);
    bool limit_was_raised = false, lbr_is_deeper = false;
    size_t object_count = 0;
    for (size_t i = 0; i < tallies->count; i++) {
        const struct stack_builder *builder = &tallies->items[i]->builder;
        results[i] = NEW_ARRAY(u32, builder->sites.table.count);
        for (size_t j = 0; j < builder->sites.table.count; j++)
            results[i][j] = add_site(&self, *site_key(&builder->sites, j));
        limit_was_raised |= builder->passed_usual_limit;
        lbr_is_deeper |= builder->passed_old_lbr_depth;
        object_count = builder->sites.symbolizer->objects.count;
    }

    self.order = sort_sites(self.sites.items, self.sites.count);
    self.places = NEW_ARRAY(struct place, self.sites.count);
    self.profile_objects = NEW_ARRAY(u32, object_count);
    name_places(&self);

    u32 *locations = NEW_ARRAY(u32, self.sites.count);
    for (size_t i = 0; i < self.sites.count; i++) {
        const struct site_key *site = &self.sites.items[self.order[i]];
        bool false_alarm = (site->gap == GAP_DEPTH_LIMIT && limit_was_raised) ||
                           (site->gap == GAP_OLD_LBR_DEPTH && lbr_is_deeper);
        locations[self.order[i]] = false_alarm ? NO_ID : add_location(&self, site, &self.places[i]);
    }
    for (size_t i = 0; i < tallies->count; i++) {
        for (size_t j = 0; j < tallies->items[i]->builder.sites.table.count; j++)
            results[i][j] = locations[results[i][j]];
    }

    free(locations);
    free(self.order);
    free(self.places);
    free(self.profile_objects);
    table_deinit(&self.sites);
    vec_deinit(&self.frames);
    return results;
}
