#include "symbolize/locate/search.h"

#include "base/text.h"
#include "symbolize/cache.h"
#include "symbolize/locate/mapping_check.h"
#include "symbolize/unwind/call_site.h"

struct search search_begin(struct object *object, struct build_id id)
{
    const struct symbol_options *options = object->env->options;
    return (struct search){
        .object = object,
        .options = options,
        .root = options->symfs ? options->symfs : "",
        .first_attempt = object->attempts.count,
        .id = id,
        .evidence = !id.size               ? EVIDENCE_NONE
                    : object->id_is_listed ? EVIDENCE_LISTED_ID
                                           : EVIDENCE_BUILD_ID,
        .is_final = true,
        .trouble = CAUSE_NOT_FOUND,
    };
}

bool search_lacks_debug_file(const struct search *search)
{
    return !search->files.symbols || (!search->files.dwarf && symbols_want_dwarf(search->options));
}

bool search_has_everything(const struct search *search)
{
    return search->files.code && search->files.symbols && search->files.dwarf;
}

const char *search_outcome(enum cause cause)
{
    switch (cause) {
    case CAUSE_UNREADABLE:
        return "permission denied";
    case CAUSE_RESTRICTED:
        return "addresses hidden";
    case CAUSE_CORRUPT:
        return "not a sound ELF file";
    case CAUSE_OTHER_BUILD:
        return "another build";
    case CAUSE_OTHER_MACHINE:
        return "for another architecture";
    case CAUSE_OTHER_SYSTEM:
        return "this system's, not the recorded one's";
    case CAUSE_OTHER_NAMESPACE:
        return "not the file that was mapped";
    case CAUSE_CHANGED:
        return "changed since the recording";
    case CAUSE_SIZE_MISFIT:
        return "its code has another size";
    case CAUSE_SAMPLES_MISFIT:
        return "its code does not fit the samples";
    case CAUSE_AMBIGUOUS:
        return "another build fits as well";
    default:
        return "not found";
    }
}

static bool fill_role(struct elf_file **role, struct elf_file *file, bool able)
{
    if (*role || !able)
        return false;
    *role = file;
    return true;
}

/* Gives the file every purpose that is still open, and says whether there was one. */
static bool employ(struct search *search, struct elf_file *file)
{
    struct object_files *files = &search->files;
    bool used = fill_role(&files->code, file, file->has_code);
    /* A file with DWARF has not been stripped of any symbol. */
    if (file->has_dwarf && file->has_symtab && !files->dwarf)
        files->symbols = NULL;
    used |= fill_role(&files->symbols, file, file->has_symtab);
    used |= fill_role(&files->dwarf, file, file->has_dwarf);
    used |= fill_role(&files->debug_frame, file, file->has_debug_frame);
    if (used)
        vec_push(&files->all, file);
    if (!search->id.size) /* from now on, its companions can be recognised */
        search->id = file->build_id;
    return used;
}

/* Takes over the file, and employs it unless there is an objection. */
static void conclude(struct search *search, size_t attempt, struct elf_file *file,
                     enum cause objection, enum lead lead)
{
    bool used = file && !objection && employ(search, file);
    search->object->attempts.items[attempt].outcome = used        ? "used"
                                                      : objection ? search_outcome(objection)
                                                                  : "nothing new";
    if (!used)
        cache_return_elf(search->options->cache, file);
    /* A pid may be another process's by now, and other users' processes are closed to most. */
    if (objection && search->trouble == CAUSE_NOT_FOUND && lead != LEAD_PROCESS)
        search->trouble = objection;
}

static bool have_same_code(const struct elf_file *a, const struct elf_file *b)
{
    vec_foreach (segment, &a->segments) {
        struct span in_a = elf_code_at(a, segment->elf_vaddr),
                    in_b = elf_code_at(b, segment->elf_vaddr);
        /* A segment can begin with the ELF header, which stripping changes. */
        size_t header = segment->file_offset ? 0 : MIN(in_a.size, sizeof a->header);
        if (in_a.size != in_b.size || (in_a.size && memcmp(in_a.bytes + header, in_b.bytes + header,
                                                           in_a.size - header) != 0))
            return false;
    }
    return b->has_code;
}

/* Why a file does not belong to the build that is looked for, or CAUSE_NONE. */
static enum cause objection_to_build(const struct search *search, const struct elf_file *file)
{
    if (search->id.size)
        return build_id_equal(&search->id, &file->build_id) ? CAUSE_NONE : CAUSE_OTHER_BUILD;
    if (search->follows_debug_link)
        return elf_file_has_crc(file, search->checksum) ? CAUSE_NONE : CAUSE_OTHER_BUILD;
    if (search->files.code)
        return have_same_code(search->files.code, file) ? CAUSE_NONE : CAUSE_OTHER_BUILD;
    return machine_fits(search->object, file) ? CAUSE_NONE : CAUSE_OTHER_MACHINE;
}

static size_t begin_attempt(struct search *search, const char *path)
{
    object_note_attempt(search->object, path, NULL);
    return search->object->attempts.count - 1;
}

static void weigh(struct search *search, const char *path, struct elf_file *file,
                  enum cause why_not, enum lead lead)
{
    size_t attempt = begin_attempt(search, path);
    if (!file || !search->judge) {
        conclude(search, attempt, file, file ? objection_to_build(search, file) : why_not, lead);
        return;
    }
    /* A debug file has no code to judge, but may belong to the binary that is chosen. */
    struct verdict verdict =
        file->has_code ? judge_file(search->judge, file, lead) : (struct verdict){0};
    if (verdict.objection)
        conclude(search, attempt, file, verdict.objection, lead);
    else
        vec_push(&search->candidates,
                 {.file = file, .verdict = verdict, .lead = lead, .attempt = attempt});
}

static bool was_tried(const struct search *search, const char *path)
{
    const struct object *object = search->object;
    for (size_t i = search->first_attempt; i < object->attempts.count; i++) {
        if (text_equal(object->attempts.items[i].path, path))
            return true;
    }
    return false;
}

static bool could_add_something(const struct search *search, enum lead lead)
{
    if (search->judge)
        return search_wants_candidates(search);
    bool can_tell =
        search->id.size || search->follows_debug_link ||
        (search->files.code ? lead == LEAD_GIVEN : search->takes_any_build && lead > LEAD_GUESS);
    return can_tell && !search_has_everything(search);
}

void search_try(struct search *search, enum lead lead, const char *format, ...)
{
    if (!could_add_something(search, lead))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *path = mem_vprintf(format, arguments);
    va_end(arguments);

    if (search->follows_debug_link || !was_tried(search, path)) {
        enum cause why_not;
        struct elf_file *file = cache_borrow_elf(search->options->cache, path, &why_not);
        weigh(search, path, file, why_not, lead);
    }
    free(path);
}

void search_try_image(struct search *search, const char *name, struct elf_file *file)
{
    weigh(search, name, file, CAUSE_NOT_FOUND, LEAD_GIVEN);
}

void search_begin_judging(struct search *search, struct judge *judge, const char *path)
{
    search->judge = judge;
    if (search->options->symfs && !judge->listed.count)
        return;
    enum cause why_not;
    struct elf_file *file = cache_borrow_elf(search->options->cache, path, &why_not);
    if (file)
        judge_see_recorded_path(judge, file);
    if (search->options->symfs)
        cache_return_elf(search->options->cache, file);
    else
        weigh(search, path, file, why_not, LEAD_PLACE);
}

bool search_wants_candidates(const struct search *search)
{
    enum evidence enough = search->judge->listed.count == 1 ? EVIDENCE_LISTED_ID : EVIDENCE_INODE;
    vec_foreach (candidate, &search->candidates) {
        if (candidate->verdict.evidence >= enough)
            return false;
    }
    return true;
}

/* Positive if `a` is the likelier to have run. */
static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
    int order = COMPARE(b->verdict.is_in_doubt, a->verdict.is_in_doubt);
    order = order ? order : COMPARE(a->verdict.evidence, b->verdict.evidence);
    order = order ? order : COMPARE(b->verdict.misfits, a->verdict.misfits);
    return order ? order : COMPARE(a->lead, b->lead);
}

static bool is_rival(const struct search *search, const struct candidate *best,
                     const struct candidate *other)
{
    bool is_same_build =
        best->file->build_id.size && build_id_equal(&best->file->build_id, &other->file->build_id);
    return other != best && other->file->has_code && !is_same_build &&
           !compare_candidates(best, other) &&
           !samples_are_named_alike(best->file, other->file, &search->object->samples);
}

void search_choose_binary(struct search *search)
{
    const struct candidate *best = NULL;
    vec_foreach (candidate, &search->candidates) {
        if (candidate->file->has_code && (!best || compare_candidates(candidate, best) > 0))
            best = candidate;
    }
    bool is_ambiguous = false;
    vec_foreach (candidate, &search->candidates)
        is_ambiguous = is_ambiguous || (best && is_rival(search, best, candidate));

    search->is_final = best && best->verdict.is_final;
    if (is_ambiguous) {
        search->trouble = CAUSE_AMBIGUOUS;
    } else if (best) {
        search->evidence = best->verdict.evidence;
        conclude(search, best->attempt, best->file, CAUSE_NONE, best->lead);
    } else {
        search->id = judge_trusted_id(search->judge);
        search->evidence = EVIDENCE_LISTED_ID;
    }
    vec_foreach (other, &search->candidates) {
        if (other == best && !is_ambiguous)
            continue;
        enum cause objection = is_ambiguous ? CAUSE_AMBIGUOUS
                               : search->id.size || search->files.code
                                   ? objection_to_build(search, other->file)
                                   : CAUSE_NOT_FOUND;
        conclude(search, other->attempt, other->file, objection, other->lead);
    }
    vec_deinit(&search->candidates);
    search->judge = NULL;
}
