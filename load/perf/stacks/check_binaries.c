#include "load/perf/stacks/check_binaries.h"

#include "load/perf/stacks/rewrite_stacks.h"
#include "symbolize/jit/jit.h"
#include "symbolize/locate/locate.h"

/* Finds which of an aggregator's raw frames are certainly an instruction or a return address. */
struct certainty_job {
    const struct aggregator *aggregator;
    bool *is_certain; /* by raw frame */
};

static void find_certain_frames(void *argument)
{
    struct certainty_job *job = argument;
    const struct aggregator *aggregator = job->aggregator;
    const struct raw_frames *raw_frames = &aggregator->builder.raw_frames;
    const struct prefix_tree *tree = &aggregator->builder.tree;
    bool *is_certain = job->is_certain = NEW_ARRAY(bool, raw_frames->table.count);
    vec_foreach (row, &aggregator->rows)
        is_certain[row->key.stack.leaf] = true;
    vec_foreach (key, &aggregator->referenced)
        is_certain[key->stack.leaf] = true;
    /* An invalid frame pointer can lead to one address in code, but rarely on to a second. */
    for (size_t i = 1; i < tree->nodes.count; i++) {
        struct tree_node node = tree->nodes.items[i];
        is_certain[node.value] =
            is_certain[node.value] ||
            (node.parent != TREE_ROOT &&
             raw_frame_key(raw_frames, node.value)->role == RAW_FRAME_RETURN &&
             raw_frame_key(raw_frames, tree->nodes.items[node.parent].value)->role ==
                 RAW_FRAME_RETURN);
    }
}

/* Returns the same by frame of the union. The caller frees the array. */
static bool *find_all_certain_frames(const struct workers *workers)
{
    const struct frame_union *all = &workers->frames;
    size_t count = workers->aggregators.count;
    struct certainty_job *jobs = NEW_ARRAY(struct certainty_job, count);
    for (size_t i = 0; i < count; i++)
        jobs[i].aggregator = workers->aggregators.items[i];
    pool_run_each(workers->options->pool, find_certain_frames, jobs, count);

    bool *is_certain = NEW_ARRAY(bool, all->frames.count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < all->ids.items[i].count; j++)
            is_certain[all->ids.items[i].items[j]] |= jobs[i].is_certain[j];
        free(jobs[i].is_certain);
    }
    free(jobs);
    return is_certain;
}

static void collect_addresses(struct workers *workers)
{
    frame_union_update(&workers->frames, &workers->aggregators, workers->options->pool);
    bool *is_certain = find_all_certain_frames(workers);
    for (size_t i = 0; i < workers->frames.frames.count; i++) {
        const struct raw_frame_key *raw_frame = &workers->frames.frames.items[i];
        if (raw_frame->role <= RAW_FRAME_RETURN && object_is_user_elf(raw_frame->object))
            vec_push(&raw_frame->object->samples, {.file_offset = raw_frame->offset,
                                                   .is_return = raw_frame->role == RAW_FRAME_RETURN,
                                                   .may_be_junk = !is_certain[i]});
    }
    free(is_certain);
}

/*
 * Memory where a library was mapped may now hold JIT code. It is taken for the library's code only
 * if there is no evidence against that.
 */
static bool is_generated_code(struct object *object)
{
    struct object *generated = object->generated;
    enum cause why_not;
    pthread_mutex_lock(&generated->lock);
    bool has_name =
        jit_name(generated, object->bias + object->samples.items->file_offset, 0, &why_not);
    pthread_mutex_unlock(&generated->lock);
    return has_name || !object->files.code ||
           sample_check(object->files.code, &object->samples).misfits;
}

static void check_object(void *argument)
{
    struct object *object = argument;
    sampled_addresses_finish(&object->samples);
    pthread_mutex_lock(&object->lock);
    bool was_used = object->verdict.located;
    object->verdict.had_wrong_files = object_locate_again(object);
    if (object->generated && is_generated_code(object)) {
        object->is_generated = true;
        object->verdict.had_wrong_files = was_used;
    }
    pthread_mutex_unlock(&object->lock);
}

static void move_generated_frames(struct raw_frames *raw_frames)
{
    vec_foreach (raw_frame, &raw_frames->table) {
        struct object *object = raw_frame->key.object;
        if (raw_frame->key.role <= RAW_FRAME_RETURN && object->is_generated) {
            raw_frame->key.offset += object->bias;
            raw_frame->key.object = object->generated;
        }
    }
}

bool check_binaries(struct workers *workers)
{
    struct symbolizer *symbolizer = workers->symbolizer;
    vec_foreach (object, &symbolizer->objects)
        (*object)->samples.count = (*object)->verdict.had_wrong_files = 0;
    collect_addresses(workers);

    struct job_group group = {0};
    vec_foreach (object, &symbolizer->objects) {
        if ((*object)->samples.count)
            pool_submit(workers->options->pool, &group, check_object, *object);
    }
    pool_wait(workers->options->pool, &group);

    bool had_wrong_files = false, has_generated = false;
    vec_foreach (object, &symbolizer->objects) {
        had_wrong_files |= (*object)->verdict.had_wrong_files;
        has_generated |= (*object)->is_generated;
    }
    if (has_generated) {
        vec_foreach (aggregator, &workers->aggregators)
            move_generated_frames(&(*aggregator)->builder.raw_frames);
        frame_union_deinit(&workers->frames);
    }
    return had_wrong_files;
}

static u32 truncate_if_rejected(void *context, node_list *nodes, u32 callers, u32 id)
{
    struct raw_frames *raw_frames = context;
    const struct raw_frame *raw_frame = &raw_frames->table.items[id];
    struct object *object = raw_frame->key.object;
    if (!raw_frame->rule || !object || !object->verdict.had_wrong_files)
        return callers;
    enum cause cause = object->verdict.cause ? object->verdict.cause : CAUSE_UNWOUND_TOO_EARLY;
    return add_node(
        nodes, TREE_ROOT,
        raw_frames_intern(
            raw_frames,
            (struct raw_frame_key){.object = object, .role = RAW_FRAME_TRUNCATED, .cause = cause}));
}

void truncate_wrongly_unwound(struct workers *workers)
{
    vec_foreach (aggregator, &workers->aggregators)
        rewrite_stacks(*aggregator, truncate_if_rejected, &(*aggregator)->builder.raw_frames);
}
