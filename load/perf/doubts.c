#include "load/perf/doubts.h"

#include "base/io/file.h"
#include "base/text.h"

/* Of one program. Any more are treated as if they could be unmapped. */
#define PERMANENT_LIMIT 64

/* A process's permanent mappings are a list, whose tail it may share with its parent. */
struct permanent_mapping {
    struct mapping mapping;
    u32 next_plus_one;
    bool can_prove; /* it is known to be of the same program as those before it */
};

/* A sample is of the same program if `seen` is no earlier than it, or than `needed`. */
struct proof {
    struct record_time seen, needed;
};

struct doubt_version {
    struct record_time since;
    u32 unproven_space;
    u32 proof; /* or NO_ID, if nothing is in doubt any more */
};

enum program_part {
    PART_NONE = 0,
    PART_PROGRAM = 1 << 0,
    PART_LOADER = 1 << 1,
    PART_VDSO = 1 << 2,
    PART_LIBC = 1 << 3,
    PART_LINKED_LIBRARY = 1 << 4, /* the only part that a program has several of */
};

struct process_doubts {
    struct program {
        u32 permanent_plus_one, permanent_count;
        unsigned parts;    /* enum program_part: those that have been mapped */
        u64 losses_before; /* its first permanent mapping */
        bool awaits_libc;
        bool may_be_two; /* an exec may have been lost between two of its permanent mappings */
    } program;
    VEC(struct doubt_version) versions;
};

void doubts_deinit(struct doubts *self)
{
    vec_foreach (process, &self->processes)
        vec_deinit(&process->versions);
    vec_deinit(&self->processes);
    vec_deinit(&self->permanent);
    vec_deinit(&self->proofs);
    vec_deinit(&self->kernel_code);
    sightings_deinit(&self->sightings);
}

/* Valid until it is next called for another process. */
static struct process_doubts *doubts_of(struct doubts *self, const struct process *process)
{
    while (self->processes.count <= process->number)
        vec_push(&self->processes, {0});
    return &self->processes.items[process->number];
}

static u32 current_proof(const struct process_doubts *own)
{
    return own->versions.count ? vec_last(&own->versions)->proof : NO_ID;
}

static bool is_within_loss(const struct doubts *self)
{
    return self->has_loss && !record_time_before(self->loss_end, self->tasks->latest);
}

static u32 add_proof(struct doubts *self, struct record_time needed)
{
    vec_push(&self->proofs, {.needed = needed});
    return self->proofs.count - 1;
}

#define for_each_permanent(link, self, program)                                                   \
    for (const struct permanent_mapping *link = permanent_at(self, (program).permanent_plus_one); \
         link; link = permanent_at(self, link->next_plus_one))

static const struct permanent_mapping *permanent_at(const struct doubts *self, u32 index_plus_one)
{
    return index_plus_one ? &self->permanent.items[index_plus_one - 1] : NULL;
}

static void look_for_proof(struct doubts *self, const struct process *process, u32 id)
{
    struct proof *proof = &self->proofs.items[id];
    for_each_permanent(link, self, doubts_of(self, process)->program)
    {
        struct record_time seen = sightings_last(&self->sightings, process->pid, link->mapping);
        if (link->can_prove && record_time_before(proof->seen, seen))
            proof->seen = seen;
    }
}

/* Leaves the process only its permanent mappings. */
static void cast_doubt(struct doubts *self, struct process *process, u32 proof)
{
    struct address_spaces *spaces = &self->tasks->spaces;
    struct process_doubts *own = doubts_of(self, process);
    u32 proven = self->unknown_space, unproven = self->unknown_space;
    for_each_permanent(link, self, own->program)
    {
        if (address_space_replaces(spaces, process_space_id(process), link->mapping))
            continue;
        proven = address_space_map(spaces, proven, link->mapping);
        if (address_is_randomized(link->mapping.start))
            unproven = address_space_map(spaces, unproven, link->mapping);
    }
    tasks_set_address_space(self->tasks, process, proven);
    vec_push(&own->versions, {self->tasks->latest, unproven, proof});
    look_for_proof(self, process, proof);
}

static void cast_doubt_on_kernel_code(struct doubts *self)
{
    vec_foreach (code, &self->kernel_code)
        tasks_map(self->tasks, self->tasks->latest, &self->tasks->kernel, *code);
    self->kernel_code.count = 0;
}

void doubts_add_loss(struct doubts *self, struct record_time start, struct record_time end)
{
    struct tasks *tasks = self->tasks;
    start = tasks_advance(tasks, start);
    if (!self->has_loss) {
        self->first_loss = start;
        self->unknown_space =
            address_space_map(&tasks->spaces, EMPTY_ADDRESS_SPACE,
                              (struct mapping){0, UINT64_MAX, 0, self->unknown_code});
    }
    self->has_loss = true;
    self->loss_end = end;
    vec_foreach (process, &tasks->processes) {
        if (process_space_id(*process) != EMPTY_ADDRESS_SPACE)
            cast_doubt(self, *process, add_proof(self, end));
    }
    cast_doubt_on_kernel_code(self);
}

void doubts_add_kernel_code(struct doubts *self, u64 start, u64 size)
{
    vec_push(&self->kernel_code, {start, add_saturating(start, size), start, self->unknown_code});
    if (is_within_loss(self))
        cast_doubt_on_kernel_code(self);
}

void doubts_add_exec(struct doubts *self, struct process *process)
{
    struct process_doubts *own = doubts_of(self, process);
    own->program = (struct program){.awaits_libc = true};
    if (is_within_loss(self)) {
        cast_doubt(self, process, add_proof(self, self->loss_end));
    } else if (current_proof(own) != NO_ID) { /* all of the new program will be recorded */
        tasks_set_address_space(self->tasks, process, EMPTY_ADDRESS_SPACE);
        vec_push(&own->versions, {self->tasks->latest, EMPTY_ADDRESS_SPACE, NO_ID});
    }
}

void doubts_add_fork(struct doubts *self, struct process *child, const struct process *parent)
{
    struct process_doubts inherited = *doubts_of(self, parent);
    struct process_doubts *own = doubts_of(self, child);
    own->program = inherited.program;
    if (current_proof(&inherited) == NO_ID)
        return;
    struct proof parents = self->proofs.items[current_proof(&inherited)];
    if (!is_within_loss(self) && !record_time_before(parents.seen, parents.needed))
        return;
    u32 proof = add_proof(self, parents.needed);
    vec_push(&own->versions,
             {self->tasks->latest, vec_last(&inherited.versions)->unproven_space, proof});
    look_for_proof(self, child, proof);
}

bool doubts_awaits_libc(struct doubts *self, const struct process *process)
{
    return doubts_of(self, process)->program.awaits_libc;
}

bool path_is_libc(const char *path)
{
    const char *name = path_base(path);
    return text_starts(name, "libc.so") || text_starts(name, "libc-2.");
}

static bool is_loader(const char *name)
{
    return text_starts(name, "ld-linux") || text_starts(name, "ld-musl") ||
           text_starts(name, "ld-2.") || text_starts(name, "ld64.so") || text_starts(name, "ld.so");
}

/* PART_NONE for a mapping that is not permanent. */
static enum program_part part_of(const struct program *program, const char *path, bool libc_follows)
{
    if (path[0] != '/' || path[1] == '/') /* no file, as "//anon" is not */
        return text_equal(path, "[vdso]") ? PART_VDSO : PART_NONE;
    const char *name = path_base(path);
    if (path_is_libc(path))
        return PART_LIBC;
    if (is_loader(name))
        return PART_LOADER;
    if (!program->parts && !strstr(name, ".so"))
        return PART_PROGRAM;
    return libc_follows ? PART_LINKED_LIBRARY : PART_NONE;
}

static void add_permanent(struct doubts *self, struct program *program, struct mapping mapping,
                          enum program_part part, u64 losses_before)
{
    if (!program->parts)
        program->losses_before = losses_before;
    program->may_be_two |=
        losses_before != program->losses_before || (program->parts & part & ~PART_LINKED_LIBRARY);
    program->parts |= part;
    program->awaits_libc &= part != PART_LIBC;
    vec_push(&self->permanent, {mapping, program->permanent_plus_one, !program->may_be_two});
    program->permanent_plus_one = self->permanent.count;
    program->permanent_count++;
}

void doubts_add_mapping(struct doubts *self, struct process *process,
                        const struct perf_mmap *recorded, bool libc_follows)
{
    struct tasks *tasks = self->tasks;
    struct process_doubts *own = doubts_of(self, process);
    enum program_part part = recorded->executable && own->program.permanent_count < PERMANENT_LIMIT
                                 ? part_of(&own->program, recorded->path, libc_follows)
                                 : PART_NONE;
    if (!part && !self->has_loss)
        return;

    struct mapping mapping = {.start = recorded->start,
                              .end = add_saturating(recorded->start, recorded->size)};
    const struct mapping *made =
        address_space_find(&tasks->spaces, process_space_id(process), recorded->start);
    if (made && made->start == mapping.start)
        mapping = *made;
    if (part && mapping.owner)
        add_permanent(self, &own->program, mapping, part, recorded->losses_before);

    u32 proof = current_proof(own);
    if (is_within_loss(self)) {
        bool is_first = proof == NO_ID;
        mapping.owner = self->unknown_code;
        mapping.file_offset = mapping.start;
        if (part || is_first) {
            cast_doubt(self, process, is_first ? add_proof(self, self->loss_end) : proof);
            return;
        }
        tasks_map(tasks, tasks->latest, process, mapping);
    }
    if (proof != NO_ID) {
        u32 space =
            address_space_map(&tasks->spaces, vec_last(&own->versions)->unproven_space, mapping);
        vec_push(&own->versions, {tasks->latest, space, proof});
    }
}

void doubts_apply(const struct doubts *self, struct record_time when, struct task_view *view)
{
    if (record_time_before(when, self->first_loss))
        return;
    if (view->user_space_id ==
        EMPTY_ADDRESS_SPACE) /* the record of its birth may be among the lost */
        view->user_space_id = self->unknown_space;
    if (!view->process || view->process->number >= self->processes.count)
        return;
    const struct doubt_version *version =
        VERSION_AT_TIME(&self->processes.items[view->process->number].versions, when);
    if (!version || version->proof == NO_ID)
        return;
    const struct proof *proof = &self->proofs.items[version->proof];
    if (!record_time_before(proof->seen, when) || !record_time_before(proof->seen, proof->needed))
        return;
    view->user_space_id = version->unproven_space;
    if (record_time_before(view->comm_set_at, proof->needed))
        view->comm = NO_ID;
}
