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
        .first_attempt = object->verdict.attempts.count,
        .id = id,
        .evidence = !id.size                       ? EVIDENCE_NONE
                    : object->verdict.id_is_listed ? EVIDENCE_LISTED_ID
                                                   : EVIDENCE_BUILD_ID,
        .is_final = true,
        .cause = CAUSE_NOT_FOUND,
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
        return "not a valid ELF file";
    case CAUSE_CANNOT_MAP:
        return "could not be mapped into memory";
    case CAUSE_OTHER_BUILD:
        return "a different build";
    case CAUSE_OTHER_MACHINE:
        return "for a different architecture";
    case CAUSE_OTHER_SYSTEM:
        return "belongs to this system, not to the recorded one";
    case CAUSE_OTHER_NAMESPACE:
        return "not the file that was mapped";
    case CAUSE_CHANGED:
        return "changed since the recording";
    case CAUSE_SIZE_MISFIT:
        return "its code has a different size";
    case CAUSE_SAMPLES_MISFIT:
        return "its code does not match the samples";
    case CAUSE_AMBIGUOUS:
        return "another build matches equally well";
    default:
        return "not found";
    }
}

static bool fill_role(struct elf_file **role, struct elf_file *file, bool can_fill)
{
    if (*role || !can_fill)
        return false;
    *role = file;
    return true;
}

/*
 * Uses the file for every purpose that it can serve and that is still open. False if there is none.
 */
static bool assign_roles(struct search *search, struct elf_file *file)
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
    if (!search->id.size) /* its debug files can now be recognized by this ID */
        search->id = file->build_id;
    return used;
}

/* Takes ownership of the file, uses it unless it was rejected, and logs the outcome. */
static void finish_attempt(struct search *search, size_t attempt, struct elf_file *file,
                           enum cause rejection, enum found_by found_by)
{
    bool used = file && !rejection && assign_roles(search, file);
    search->object->verdict.attempts.items[attempt].outcome =
        used        ? "used"
        : rejection ? search_outcome(rejection)
                    : "adds nothing to the files already found";
    if (!used)
        cache_return_elf(search->options->cache, file);
    /*
     * A failure under /proc explains nothing: the pid may have been reused, and most users cannot
     * look into the processes of others.
     */
    if (rejection && search->cause == CAUSE_NOT_FOUND && found_by != FOUND_BY_PID)
        search->cause = rejection;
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
static enum cause check_build(const struct search *search, const struct elf_file *file)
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
    return search->object->verdict.attempts.count - 1;
}

static void examine(struct search *search, const char *path, struct elf_file *file,
                    enum cause why_not, enum found_by found_by)
{
    size_t attempt = begin_attempt(search, path);
    /* The object's cause is only about its code, which has been found. */
    if (!file && why_not == CAUSE_CANNOT_MAP && search->files.code)
        object_warn_cannot_map(search->object, path);
    if (!file || !search->verifier) {
        finish_attempt(search, attempt, file, file ? check_build(search, file) : why_not, found_by);
        return;
    }
    /* A debug file has no code to verify, but it may belong to the binary that is chosen. */
    struct verdict verdict = file->has_code ? verifier_check_file(search->verifier, file, found_by)
                                            : (struct verdict){0};
    if (verdict.rejection)
        finish_attempt(search, attempt, file, verdict.rejection, found_by);
    else
        vec_push(&search->candidates,
                 {.file = file, .verdict = verdict, .found_by = found_by, .attempt = attempt});
}

static bool was_tried(const struct search *search, const char *path)
{
    const struct object *object = search->object;
    for (size_t i = search->first_attempt; i < object->verdict.attempts.count; i++) {
        if (text_equal(object->verdict.attempts.items[i].path, path))
            return true;
    }
    return false;
}

static bool could_add_something(const struct search *search, enum found_by found_by)
{
    if (search->verifier)
        return search_wants_candidates(search);
    bool can_verify = search->id.size || search->follows_debug_link ||
                      (search->files.code ? found_by == FOUND_BY_OPTION
                                          : search->takes_any_build && found_by > FOUND_BY_GUESS);
    return can_verify && !search_has_everything(search);
}

void search_try(struct search *search, enum found_by found_by, const char *format, ...)
{
    if (!could_add_something(search, found_by))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *path = mem_vprintf(format, arguments);
    va_end(arguments);

    if (search->follows_debug_link || !was_tried(search, path)) {
        enum cause why_not;
        struct elf_file *file = cache_borrow_elf(search->options->cache, path, &why_not);
        examine(search, path, file, why_not, found_by);
    }
    free(path);
}

void search_try_in_roots(struct search *search, enum found_by found_by, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = mem_vprintf(format, arguments);
    va_end(arguments);

    search_try(search, found_by, "%s%s", search->root, path);
    if (search->options->symfs && search->id.size)
        search_try_on_host(search, path);
    free(path);
}

static bool has_listed_id(const struct search *search, const char *path)
{
    enum cause why_not;
    struct elf_file *file = cache_borrow_elf(search->options->cache, path, &why_not);
    bool is_listed = false;
    vec_foreach (listed, &search->verifier->listed)
        is_listed |= file && build_id_equal(&listed->id, &file->build_id);
    cache_return_elf(search->options->cache, file);
    return is_listed;
}

void search_try_on_host(struct search *search, const char *path)
{
    /* The user expects the host to have other files, so those do not explain a failure. */
    enum cause cause = search->cause;
    if (!search->verifier || has_listed_id(search, path))
        search_try(search, FOUND_BY_GUESS, "%s", path);
    search->cause = cause;
}

bool search_has_candidate_binary(const struct search *search)
{
    vec_foreach (candidate, &search->candidates) {
        if (candidate->file->has_code)
            return true;
    }
    return false;
}

void search_try_image(struct search *search, const char *name, struct elf_file *file)
{
    examine(search, name, file, CAUSE_NOT_FOUND, FOUND_BY_OPTION);
}

void search_begin_verifying(struct search *search, struct verifier *verifier, const char *path)
{
    search->verifier = verifier;
    if (search->options->symfs && !verifier->listed.count)
        return;
    enum cause why_not;
    struct elf_file *file = cache_borrow_elf(search->options->cache, path, &why_not);
    if (file)
        verifier_see_recorded_path(verifier, file);
    if (search->options->symfs)
        cache_return_elf(search->options->cache, file);
    else
        examine(search, path, file, why_not, FOUND_BY_PATH);
}

bool search_wants_candidates(const struct search *search)
{
    enum evidence enough =
        search->verifier->listed.count == 1 ? EVIDENCE_LISTED_ID : EVIDENCE_INODE;
    vec_foreach (candidate, &search->candidates) {
        if (candidate->verdict.evidence >= enough)
            return false;
    }
    return true;
}

/* Returns a positive number if `a` is more likely than `b` to be the binary that ran. */
static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
    int order = COMPARE(b->verdict.is_in_doubt, a->verdict.is_in_doubt);
    order = order ? order : COMPARE(a->verdict.evidence, b->verdict.evidence);
    order = order ? order : COMPARE(b->verdict.misfits, a->verdict.misfits);
    return order ? order : COMPARE(a->found_by, b->found_by);
}

static bool is_tied_with_best(const struct search *search, const struct candidate *best,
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
        is_ambiguous = is_ambiguous || (best && is_tied_with_best(search, best, candidate));

    search->is_final = best && best->verdict.is_final;
    if (is_ambiguous) {
        search->cause = CAUSE_AMBIGUOUS;
    } else if (best) {
        search->evidence = best->verdict.evidence;
        finish_attempt(search, best->attempt, best->file, CAUSE_NONE, best->found_by);
    } else {
        search->id = verifier_trusted_id(search->verifier);
        search->evidence = EVIDENCE_LISTED_ID;
    }
    vec_foreach (other, &search->candidates) {
        if (other == best && !is_ambiguous)
            continue;
        enum cause rejection = is_ambiguous ? CAUSE_AMBIGUOUS
                               : search->id.size || search->files.code
                                   ? check_build(search, other->file)
                                   : CAUSE_NOT_FOUND;
        finish_attempt(search, other->attempt, other->file, rejection, other->found_by);
    }
    vec_deinit(&search->candidates);
    search->verifier = NULL;
}
