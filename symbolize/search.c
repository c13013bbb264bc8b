#include "symbolize/search.h"

#include "symbolize/cache.h"
#include "symbolize/evidence.h"
#include "symbolize/symbolizer.h"

struct search search_begin(struct object *object, struct build_id id)
{
    const struct symbol_options *options = object->symbolizer->options;
    return (struct search){
        .object = object,
        .options = options,
        .root = options->symfs ? options->symfs : "",
        .id = id,
        .trouble = GAP_NOT_FOUND,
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

/* Why a file is not the recorded one, or GAP_NONE. */
static enum gap objection(const struct search *search, const struct elf_file *file,
                          enum proof proof)
{
    struct object *object = search->object;
    if (search->id.size)
        return build_id_equal(&search->id, &file->build_id) ? GAP_NONE : GAP_OTHER_BUILD;

    bool is_vouched_for = proof == PROOF_FIT;
    if (proof == PROOF_FIT && evidence_is_at_recorded_path(object, file))
        proof = PROOF_JUDGED;
    switch (proof) {
    case PROOF_ID_ONLY:
        return GAP_NOT_FOUND;
    case PROOF_INODE:
        return evidence_is_same_inode(object, file) &&
                       evidence_judge(object, file) == LIKENESS_ACCEPTED
                   ? GAP_NONE
                   : GAP_NOT_FOUND;
    case PROOF_JUDGED: {
        enum likeness likeness = evidence_judge(object, file);
        if (likeness == LIKENESS_COPY)
            object_add_caveat(object, "the file was replaced after it was recorded, and if it was "
                                      "rebuilt its names are wrong; record with --buildid-mmap");
        if (likeness == LIKENESS_FOREIGN && !is_vouched_for)
            return GAP_OTHER_SYSTEM;
        return likeness == LIKENESS_CHANGED ? GAP_CHANGED : GAP_NONE;
    }
    case PROOF_FIT:
        return evidence_fits_mappings(object, file) ? GAP_NONE : GAP_CHANGED;
    case PROOF_CHECKSUM:
        return elf_file_has_crc(file, search->checksum) ? GAP_NONE : GAP_OTHER_BUILD;
    default:
        return GAP_NONE;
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

const char *search_outcome(enum gap gap)
{
    switch (gap) {
    case GAP_UNREADABLE:
        return "permission denied";
    case GAP_RESTRICTED:
        return "addresses hidden";
    case GAP_CORRUPT:
        return "not a sound ELF file";
    case GAP_OTHER_BUILD:
        return "another build";
    case GAP_OTHER_SYSTEM:
        return "this system's, not the recorded one's";
    case GAP_CHANGED:
        return "changed since the recording";
    default:
        return "not found";
    }
}

void search_consider(struct search *search, const char *path, struct elf_file *file, enum gap gap,
                     enum proof proof)
{
    if (file)
        gap = objection(search, file, proof);
    bool used = file && !gap && employ(search, file);
    object_note_attempt(search->object, path,
                        used  ? "used"
                        : gap ? search_outcome(gap)
                              : "nothing new");
    if (!used)
        cache_return_elf(search->options->cache, file);
    /* Other users' processes are closed to most, and that is not why a file is missing. */
    if (gap && search->trouble == GAP_NOT_FOUND && proof != PROOF_INODE)
        search->trouble = gap;
}

void search_try(struct search *search, enum proof proof, const char *format, ...)
{
    bool settled_without_id = !search->id.size && search->files.code && proof != PROOF_CHECKSUM;
    if (search_has_everything(search) || settled_without_id ||
        (proof == PROOF_ID_ONLY && !search->id.size))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *path = mem_vprintf(format, arguments);
    va_end(arguments);

    enum gap gap;
    struct elf_file *file = cache_borrow_elf(search->options->cache, path, &gap);
    search_consider(search, path, file, gap, proof);
    free(path);
}
