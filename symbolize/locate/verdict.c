#include "symbolize/locate/verdict.h"

#include "base/text.h"
#include "symbolize/locate/inode_check.h"
#include "symbolize/locate/listed_ids.h"
#include "symbolize/locate/mapping_check.h"

/* One ID for several files can be right for any of them. Of a series of builds it is the last's. */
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

void judge_init(struct judge *self, const struct object *object)
{
    const struct path_facts *path = &object->env->by_path.items[object->path_id];
    *self = (struct judge){.object = object};
    vec_foreach (id, &path->listed_ids)
        vec_push(&self->listed, {.id = *id, .doubt = doubt_of_shared_path(object, path)});
}

void judge_deinit(struct judge *self)
{
    vec_deinit(&self->listed);
}

static struct listed_id *find_listed(const struct judge *self, const struct elf_file *file)
{
    vec_foreach (listed, &self->listed) {
        if (build_id_equal(&listed->id, &file->build_id))
            return listed;
    }
    return NULL;
}

static enum cause inode_objection(enum inode_result result)
{
    if (result == INODE_OTHER_NAMESPACE)
        return CAUSE_OTHER_NAMESPACE;
    return result >= INODE_MAYBE_REWRITTEN ? CAUSE_CHANGED : CAUSE_NONE;
}

void judge_see_recorded_path(struct judge *self, const struct elf_file *file)
{
    struct listed_id *listed = find_listed(self, file);
    struct inode_check inode = listed ? inode_check(self->object, file) : (struct inode_check){0};
    if (inode.predates_end && inode.result != INODE_UNRELATED)
        listed->doubt = inode_objection(inode.result);
}

static bool has_trusted_id(const struct judge *self)
{
    vec_foreach (listed, &self->listed) {
        if (!listed->doubt)
            return true;
    }
    return false;
}

/* Two builds of one library often have code of the same number of pages. */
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

/* Why a file with no inode or trusted ID to show may not be the recorded one, or CAUSE_NONE. */
static enum cause doubt_of_place(const struct judge *self, struct inode_check inode, enum lead lead,
                                 const struct listed_id *listed)
{
    bool is_given = lead >= LEAD_BENEATH_GIVEN;
    if (inode_objection(inode.result) && !(is_given && inode.result == INODE_MAYBE_REPLACED))
        return inode_objection(inode.result);
    if (is_given || inode.result == INODE_UNDATED)
        return CAUSE_NONE;
    if (listed)
        return listed->doubt;
    if (inode.is_at_recorded_path && object_was_deleted(self->object))
        return CAUSE_CHANGED;
    if (inode.is_at_recorded_path && is_file_of_other_system(self->object))
        return CAUSE_OTHER_SYSTEM;
    return lead <= LEAD_GUESS ? CAUSE_NOT_FOUND : CAUSE_NONE;
}

static struct verdict refusal(enum cause objection)
{
    return (struct verdict){.objection = objection};
}

/* Completes the verdict on a file, given what speaks for it and what doubt there is. */
static struct verdict ask_samples(const struct object *object, struct elf_file *file,
                                  enum evidence evidence, enum cause doubt)
{
    struct sample_check check = sample_check(file, &object->samples);
    /* A program can move part of its code to huge pages, so its own inode need not fit. */
    bool fits = evidence == EVIDENCE_INODE || mappings_fit(object, file);
    if (!doubt && !fits)
        doubt = CAUSE_SIZE_MISFIT;
    if (check.result == SAMPLES_REFUTE)
        return refusal(doubt ? doubt : CAUSE_SAMPLES_MISFIT);

    struct verdict verdict = {.evidence = doubt ? EVIDENCE_NONE : evidence,
                              .misfits = check.misfits};
    if (check.result == SAMPLES_CONFIRM)
        verdict.evidence = MAX(verdict.evidence, EVIDENCE_SAMPLES);
    else
        verdict.is_in_doubt = doubt;
    bool may_yet_be_confirmed = fits && !object->samples.count && !*object->env->has_all_samples;
    return verdict.is_in_doubt && !may_yet_be_confirmed ? refusal(doubt) : verdict;
}

/* perf may have read the host's file in place of one on overlayfs or tmpfs, which have no disk. */
static bool may_be_from_container(const struct object *object, enum lead lead)
{
    return object->identity.inode && !object->identity.device_major && lead >= LEAD_BENEATH_GIVEN;
}

struct verdict judge_file(struct judge *self, struct elf_file *file, enum lead lead)
{
    const struct object *object = self->object;
    struct inode_check inode = inode_check(object, file);
    struct listed_id *listed = find_listed(self, file);
    bool is_listed = listed && !listed->doubt;

    /* perf links a binary into its cache, which touches the inode but does not write to it. */
    bool is_intact = inode.result == INODE_UNTOUCHED || (inode.result == INODE_OLD && is_listed);
    if (is_intact)
        return (struct verdict){.evidence = EVIDENCE_INODE, .is_final = true};
    if (!machine_fits(object, file))
        return refusal(CAUSE_OTHER_MACHINE);

    bool is_mapped_inode = inode.result >= INODE_UNTOUCHED && inode.result <= INODE_UNWRITTEN;
    bool has_other_id = !listed && !is_mapped_inode && has_trusted_id(self);
    if (has_other_id && (inode.is_at_recorded_path || !may_be_from_container(object, lead)))
        return refusal(CAUSE_OTHER_BUILD);
    /* A build that came after the mapping can differ in its names alone, which no sample shows. */
    bool came_later = inode.result == INODE_REWRITTEN || inode.result == INODE_REPLACED ||
                      (listed && listed->doubt == CAUSE_CHANGED && lead < LEAD_BENEATH_GIVEN);
    if (came_later && !is_listed)
        return refusal(CAUSE_CHANGED);

    struct verdict verdict =
        is_mapped_inode ? ask_samples(object, file, EVIDENCE_INODE, CAUSE_NONE)
        : is_listed     ? ask_samples(object, file, EVIDENCE_LISTED_ID, CAUSE_NONE)
        : has_other_id
            ? ask_samples(object, file, EVIDENCE_NONE, CAUSE_OTHER_BUILD)
            : ask_samples(object, file, EVIDENCE_NONE, doubt_of_place(self, inode, lead, listed));
    if (verdict.objection && is_listed) /* so its debug file is of no use either */
        listed->doubt = verdict.objection;
    return verdict;
}

struct build_id judge_trusted_id(const struct judge *self)
{
    const struct listed_id *trusted = NULL;
    vec_foreach (listed, &self->listed) {
        if (!listed->doubt && trusted)
            return (struct build_id){0};
        trusted = listed->doubt ? trusted : listed;
    }
    return trusted ? trusted->id : (struct build_id){0};
}
