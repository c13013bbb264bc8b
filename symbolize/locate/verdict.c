#include "symbolize/locate/verdict.h"

#include "base/text.h"
#include "symbolize/locate/inode_check.h"
#include "symbolize/locate/listed_ids.h"
#include "symbolize/locate/mapping_check.h"

/*
 * If a path has fewer listed IDs than mapped files, an ID could belong to any of the files. If they
 * are successive builds on one device, it belongs to the last.
 */
static enum cause doubt_of_shared_path(const struct object *object, const struct path_facts *path)
{
    if (path->listed_ids.count >= path->inode_count)
        return CAUSE_NONE;
    if (path->spans_devices)
        return CAUSE_OTHER_NAMESPACE;
    return object->identity.inode == path->newest.inode &&
                   object->identity.generation == path->newest.generation
               ? CAUSE_NONE
               : CAUSE_CHANGED;
}

void verifier_init(struct verifier *self, const struct object *object)
{
    const struct path_facts *path = &object->env->by_path.items[object->path_id];
    *self = (struct verifier){.object = object};
    vec_foreach (id, &path->listed_ids)
        vec_push(&self->listed, {.id = *id, .doubt = doubt_of_shared_path(object, path)});
}

void verifier_deinit(struct verifier *self)
{
    vec_deinit(&self->listed);
}

static struct listed_id *find_listed(const struct verifier *self, const struct elf_file *file)
{
    vec_foreach (listed, &self->listed) {
        if (build_id_equal(&listed->id, &file->build_id))
            return listed;
    }
    return NULL;
}

static enum cause inode_rejection(enum inode_result result)
{
    if (result == INODE_OTHER_NAMESPACE)
        return CAUSE_OTHER_NAMESPACE;
    return result >= INODE_MAYBE_REWRITTEN ? CAUSE_CHANGED : CAUSE_NONE;
}

void verifier_see_recorded_path(struct verifier *self, const struct elf_file *file)
{
    struct listed_id *listed = find_listed(self, file);
    struct inode_check inode = listed ? inode_check(self->object, file) : (struct inode_check){0};
    if (inode.predates_end && inode.result != INODE_UNRELATED)
        listed->doubt = inode_rejection(inode.result);
}

static bool has_trusted_id(const struct verifier *self)
{
    vec_foreach (listed, &self->listed) {
        if (!listed->doubt)
            return true;
    }
    return false;
}

/*
 * A system file from another OS release is suspect even if it fits the mappings, because two builds
 * of a library often have the same number of code pages.
 */
static bool is_file_of_other_system(const struct object *object)
{
    static const char *const system_paths[] = {"/usr/lib",   "/lib",  "/usr/bin/",
                                               "/usr/sbin/", "/bin/", "/sbin/"};
    bool is_system_file = false;
    for (size_t i = 0; i < ARRAY_SIZE(system_paths); i++)
        is_system_file |= text_starts(object->path, system_paths[i]);
    const char *release = object->env->origin->os_release;
    return is_system_file && object->identity.inode && release &&
           !text_equal(release, object->env->host.release);
}

/*
 * For a file that neither its inode nor a trusted ID confirms, returns why it may not be the
 * recorded one, or CAUSE_NONE.
 */
static enum cause doubt_of_location(const struct verifier *self, struct inode_check inode,
                                    enum found_by found_by, const struct listed_id *listed)
{
    bool is_given = found_by >= FOUND_BY_NAME;
    if (inode_rejection(inode.result) && !(is_given && inode.result == INODE_MAYBE_REPLACED))
        return inode_rejection(inode.result);
    if (is_given || inode.result == INODE_UNDATED)
        return CAUSE_NONE;
    if (listed)
        return listed->doubt;
    if (inode.is_at_recorded_path && object_was_deleted(self->object))
        return CAUSE_CHANGED;
    if (inode.is_at_recorded_path && is_file_of_other_system(self->object))
        return CAUSE_OTHER_SYSTEM;
    return found_by <= FOUND_BY_GUESS ? CAUSE_NOT_FOUND : CAUSE_NONE;
}

static struct verdict rejected(enum cause rejection)
{
    return (struct verdict){.rejection = rejection};
}

/* Completes the verdict on a file, given the evidence for it and the doubt about it so far. */
static struct verdict check_against_samples(const struct object *object, struct elf_file *file,
                                            enum evidence evidence, enum cause doubt)
{
    struct sample_check check = sample_check(file, &object->samples);
    /* A program can move part of its code to huge pages, so even the mapped inode may not fit. */
    bool fits = evidence == EVIDENCE_INODE || mappings_fit(object, file);
    if (!doubt && !fits)
        doubt = CAUSE_SIZE_MISFIT;
    if (check.result == SAMPLES_REFUTE)
        return rejected(doubt ? doubt : CAUSE_SAMPLES_MISFIT);

    struct verdict verdict = {.evidence = doubt ? EVIDENCE_NONE : evidence,
                              .misfits = check.misfits};
    if (check.result == SAMPLES_CONFIRM)
        verdict.evidence = MAX(verdict.evidence, EVIDENCE_SAMPLES);
    else
        verdict.is_in_doubt = doubt;
    bool may_yet_be_confirmed = fits && !object->samples.count && !object->env->has_all_samples;
    return verdict.is_in_doubt && !may_yet_be_confirmed ? rejected(doubt) : verdict;
}

/*
 * overlayfs and tmpfs have a major device number of 0. For a file on those, perf may have listed
 * the ID of the host's file at the same path.
 */
static bool may_be_from_container(const struct object *object, enum found_by found_by)
{
    return object->identity.inode && !object->identity.device_major && found_by >= FOUND_BY_NAME;
}

struct verdict verifier_check_file(struct verifier *self, struct elf_file *file,
                                   enum found_by found_by)
{
    const struct object *object = self->object;
    struct inode_check inode = inode_check(object, file);
    struct listed_id *listed = find_listed(self, file);
    bool is_listed = listed && !listed->doubt;

    /* perf hard-links a binary into its cache, which changes the ctime but not the contents. */
    bool is_intact = inode.result == INODE_UNTOUCHED || (inode.result == INODE_OLD && is_listed);
    if (is_intact)
        return (struct verdict){.evidence = EVIDENCE_INODE, .is_final = true};
    if (!machine_fits(object, file))
        return rejected(CAUSE_OTHER_MACHINE);

    bool is_mapped_inode = inode.result >= INODE_UNTOUCHED && inode.result <= INODE_UNWRITTEN;
    bool has_other_id = !listed && !is_mapped_inode && has_trusted_id(self);
    if (has_other_id && (inode.is_at_recorded_path || !may_be_from_container(object, found_by)))
        return rejected(CAUSE_OTHER_BUILD);
    /* A later build can differ in its symbol names alone, which the samples cannot detect. */
    bool came_later = inode.result == INODE_REWRITTEN || inode.result == INODE_REPLACED ||
                      (listed && listed->doubt == CAUSE_CHANGED && found_by < FOUND_BY_NAME);
    if (came_later && !is_listed)
        return rejected(CAUSE_CHANGED);

    struct verdict verdict =
        is_mapped_inode ? check_against_samples(object, file, EVIDENCE_INODE, CAUSE_NONE)
        : is_listed     ? check_against_samples(object, file, EVIDENCE_LISTED_ID, CAUSE_NONE)
        : has_other_id  ? check_against_samples(object, file, EVIDENCE_NONE, CAUSE_OTHER_BUILD)
                        : check_against_samples(object, file, EVIDENCE_NONE,
                                                doubt_of_location(self, inode, found_by, listed));
    if (verdict.rejection && is_listed) /* then a debug file with that ID is wrong too */
        listed->doubt = verdict.rejection;
    return verdict;
}

struct build_id verifier_trusted_id(const struct verifier *self)
{
    const struct listed_id *trusted = NULL;
    vec_foreach (listed, &self->listed) {
        if (!listed->doubt && trusted)
            return (struct build_id){0};
        trusted = listed->doubt ? trusted : listed;
    }
    return trusted ? trusted->id : (struct build_id){0};
}
