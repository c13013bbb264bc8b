#include "load/perf/corruption/suspect_maps.h"

#include "base/io/file.h"
#include "base/text.h"

/* The limit for one program. Further mappings are treated as if they could be unmapped. */
#define PERMANENT_LIMIT 64

/* A process's permanent mappings are a list, whose tail it may share with its parent. */
struct permanent_mapping {
    struct mapping mapping;
    u32 next_plus_one;
    bool can_prove; /* it surely belongs to the same program as the earlier ones */
};

/*
 * `seen` is the last use of a permanent mapping, and `needed` is the end of the corrupt part. A
 * sample belongs to the same program if `seen` is no earlier than the sample, or than `needed`.
 */
struct proof {
    struct record_time seen, needed;
};

struct suspect_version {
    struct record_time since;
    u32 unproven_space;
    u32 proof; /* NO_ID if nothing is suspect any more */
};

enum program_part {
    PART_NONE = 0,
    PART_PROGRAM = 1 << 0,
    PART_LOADER = 1 << 1,
    PART_VDSO = 1 << 2,
    PART_LIBC = 1 << 3,
    PART_LINKED_LIBRARY = 1 << 4, /* the only part that a program has several of */
};

struct process_state {
    struct program {
        u32 permanent_plus_one, permanent_count;
        unsigned parts;           /* enum program_part: those that have been mapped */
        u64 corrupt_parts_before; /* counted at its first permanent mapping */
        bool awaits_libc;
        bool may_span_exec; /* a corrupt part may hide an exec between its permanent mappings */
    } program;
    VEC(struct suspect_version) versions;
};

void suspect_maps_init(struct suspect_maps *self, struct tasks *tasks, void *unknown_code)
{
    *self = (struct suspect_maps){.tasks = tasks, .unknown_code = unknown_code};
}

void suspect_maps_deinit(struct suspect_maps *self)
{
    vec_foreach (process, &self->processes)
        vec_deinit(&process->versions);
    vec_deinit(&self->processes);
    vec_deinit(&self->permanent);
    vec_deinit(&self->proofs);
    vec_deinit(&self->ksymbols);
    sampled_pages_deinit(&self->sampled_pages);
}

/* The result is valid until the next call for another process. */
static struct process_state *state_of(struct suspect_maps *self, const struct process *process)
{
    while (self->processes.count <= process->number)
        vec_push(&self->processes, {0});
    return &self->processes.items[process->number];
}

static u32 current_proof(const struct process_state *state)
{
    return state->versions.count ? vec_last(&state->versions)->proof : NO_ID;
}

static bool is_within_corruption(const struct suspect_maps *self)
{
    return self->has_corruption && !record_time_before(self->corruption_end, self->tasks->latest);
}

static u32 add_proof(struct suspect_maps *self, struct record_time needed)
{
    vec_push(&self->proofs, {.needed = needed});
    return self->proofs.count - 1;
}

static const struct permanent_mapping *permanent_at(const struct suspect_maps *self,
                                                    u32 index_plus_one)
{
    return index_plus_one ? &self->permanent.items[index_plus_one - 1] : NULL;
}

static const struct permanent_mapping *first_permanent(const struct suspect_maps *self,
                                                       const struct program *program)
{
    return permanent_at(self, program->permanent_plus_one);
}

static void find_proof(struct suspect_maps *self, const struct process *process, u32 id)
{
    struct proof *proof = &self->proofs.items[id];
    for (const struct permanent_mapping *link =
             first_permanent(self, &state_of(self, process)->program);
         link; link = permanent_at(self, link->next_plus_one)) {
        struct record_time seen =
            sampled_pages_last_use(&self->sampled_pages, process->pid, link->mapping);
        if (link->can_prove && record_time_before(proof->seen, seen))
            proof->seen = seen;
    }
}

/* Removes all but the permanent mappings from the process. */
static void drop_suspect_mappings(struct suspect_maps *self, struct process *process, u32 proof)
{
    struct address_spaces *spaces = &self->tasks->spaces;
    struct process_state *state = state_of(self, process);
    u32 proven = self->unknown_space, unproven = self->unknown_space;
    for (const struct permanent_mapping *link = first_permanent(self, &state->program); link;
         link = permanent_at(self, link->next_plus_one)) {
        if (address_space_replaces(spaces, process_space_id(process), link->mapping))
            continue;
        proven = address_space_map(spaces, proven, link->mapping);
        if (address_is_randomized(link->mapping.start))
            unproven = address_space_map(spaces, unproven, link->mapping);
    }
    tasks_set_address_space(self->tasks, process, proven);
    vec_push(&state->versions, {self->tasks->latest, unproven, proof});
    find_proof(self, process, proof);
}

static void drop_ksymbols(struct suspect_maps *self)
{
    vec_foreach (code, &self->ksymbols)
        tasks_map(self->tasks, self->tasks->latest, &self->tasks->kernel, *code);
    self->ksymbols.count = 0;
}

void suspect_maps_add_corruption(struct suspect_maps *self, struct record_time start,
                                 struct record_time end)
{
    struct tasks *tasks = self->tasks;
    start = tasks_advance(tasks, start);
    if (!self->has_corruption) {
        self->first_corruption = start;
        self->unknown_space =
            address_space_map(&tasks->spaces, EMPTY_ADDRESS_SPACE,
                              (struct mapping){.end = UINT64_MAX, .owner = self->unknown_code});
    }
    self->has_corruption = true;
    self->corruption_end = end;
    vec_foreach (process, &tasks->processes) {
        if (process_space_id(*process) != EMPTY_ADDRESS_SPACE)
            drop_suspect_mappings(self, *process, add_proof(self, end));
    }
    drop_ksymbols(self);
}

void suspect_maps_add_ksymbol(struct suspect_maps *self, u64 start, u64 size)
{
    vec_push(&self->ksymbols, {.start = start,
                               .end = add_saturating(start, size),
                               .file_offset = start,
                               .owner = self->unknown_code});
    if (is_within_corruption(self))
        drop_ksymbols(self);
}

void suspect_maps_add_exec(struct suspect_maps *self, struct process *process)
{
    struct process_state *state = state_of(self, process);
    state->program = (struct program){.awaits_libc = true};
    if (is_within_corruption(self)) {
        drop_suspect_mappings(self, process, add_proof(self, self->corruption_end));
    } else if (current_proof(state) != NO_ID) { /* all of the new program will be recorded */
        tasks_set_address_space(self->tasks, process, EMPTY_ADDRESS_SPACE);
        vec_push(&state->versions, {self->tasks->latest, EMPTY_ADDRESS_SPACE, NO_ID});
    }
}

void suspect_maps_add_fork(struct suspect_maps *self, struct process *child,
                           const struct process *parent)
{
    struct process_state inherited = *state_of(self, parent);
    struct process_state *state = state_of(self, child);
    state->program = inherited.program;
    if (current_proof(&inherited) == NO_ID)
        return;
    struct proof parents = self->proofs.items[current_proof(&inherited)];
    if (!is_within_corruption(self) && !record_time_before(parents.seen, parents.needed))
        return;
    u32 proof = add_proof(self, parents.needed);
    vec_push(&state->versions,
             {self->tasks->latest, vec_last(&inherited.versions)->unproven_space, proof});
    find_proof(self, child, proof);
}

bool suspect_maps_awaits_libc(struct suspect_maps *self, const struct process *process)
{
    return state_of(self, process)->program.awaits_libc;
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

/* Returns PART_NONE for a mapping that is not permanent. */
static enum program_part part_of(const struct program *program, const char *path, bool libc_follows)
{
    if (path[0] != '/' || path[1] == '/') /* not a file; "//anon" is an example */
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

static void add_permanent(struct suspect_maps *self, struct program *program,
                          struct mapping mapping, enum program_part part, u64 corrupt_parts_before)
{
    if (!program->parts)
        program->corrupt_parts_before = corrupt_parts_before;
    program->may_span_exec |= corrupt_parts_before != program->corrupt_parts_before ||
                              (program->parts & part & ~PART_LINKED_LIBRARY);
    program->parts |= part;
    program->awaits_libc &= part != PART_LIBC;
    vec_push(&self->permanent, {.mapping = mapping,
                                .next_plus_one = program->permanent_plus_one,
                                .can_prove = !program->may_span_exec});
    program->permanent_plus_one = self->permanent.count;
    program->permanent_count++;
}

void suspect_maps_add_mmap(struct suspect_maps *self, struct process *process,
                           const struct perf_mmap *recorded, bool libc_follows)
{
    struct tasks *tasks = self->tasks;
    struct process_state *state = state_of(self, process);
    enum program_part part =
        recorded->executable && state->program.permanent_count < PERMANENT_LIMIT
            ? part_of(&state->program, recorded->path, libc_follows)
            : PART_NONE;
    if (!part && !self->has_corruption)
        return;

    struct mapping mapping = {.start = recorded->start,
                              .end = add_saturating(recorded->start, recorded->size)};
    const struct mapping *made =
        address_space_find(&tasks->spaces, process_space_id(process), recorded->start);
    if (made && made->start == mapping.start)
        mapping = *made;
    if (part && mapping.owner)
        add_permanent(self, &state->program, mapping, part, recorded->corrupt_parts_before);

    u32 proof = current_proof(state);
    if (is_within_corruption(self)) {
        bool is_first = proof == NO_ID;
        mapping.owner = self->unknown_code;
        mapping.file_offset = mapping.start;
        if (part || is_first) {
            drop_suspect_mappings(self, process,
                                  is_first ? add_proof(self, self->corruption_end) : proof);
            return;
        }
        tasks_map(tasks, tasks->latest, process, mapping);
    }
    if (proof != NO_ID) {
        u32 space =
            address_space_map(&tasks->spaces, vec_last(&state->versions)->unproven_space, mapping);
        vec_push(&state->versions, {tasks->latest, space, proof});
    }
}

void suspect_maps_apply(const struct suspect_maps *self, struct record_time when,
                        struct task_view *view)
{
    if (record_time_before(when, self->first_corruption))
        return;
    /* The FORK of a process without mappings may have been in the corrupt part. */
    if (view->user_space_id == EMPTY_ADDRESS_SPACE)
        view->user_space_id = self->unknown_space;
    if (!view->process || view->process->number >= self->processes.count)
        return;
    const struct suspect_version *version =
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
