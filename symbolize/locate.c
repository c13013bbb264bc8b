#include "symbolize/locate.h"

#include "base/file.h"
#include "base/text.h"
#include "symbolize/cache.h"
#include "symbolize/debuginfod.h"
#include "symbolize/evidence.h"
#include "symbolize/search.h"
#include "symbolize/search_index.h"
#include "symbolize/symbolizer.h"
#include "symbolize/vdso.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define DELETED_MARK " (deleted)"

char *locate_cache_directory(const struct symbolizer *symbolizer)
{
    const struct symbol_options *options = symbolizer->options;
    const char *home = options->symfs ? options->symfs : getenv("HOME");
    if (options->buildid_dir)
        return mem_strdup(options->buildid_dir);
    return home ? mem_printf("%s/.debug", home) : NULL;
}

/* A tree of links by build id, as perf's cache or as distributions lay it out. */
static void try_id_tree(struct search *search, const char *root, const char *suffix)
{
    if (!root || !search->id.size || search_has_everything(search))
        return;
    struct build_id_text id = build_id_text(&search->id);
    char *entry = mem_printf("%s%s/.build-id/%.2s/%s", root, suffix, id.hex, id.hex + 2);
    struct stat status;
    if (stat(entry, &status) != 0) {
        search_try(search, PROOF_ID_ONLY, "%s.debug", entry);
    } else if (S_ISDIR(status.st_mode)) {
        search_try(search, PROOF_ID_ONLY, "%s/%s", entry,
                   search->object->kind == OBJECT_VDSO ? "vdso" : "elf");
        search_try(search, PROOF_ID_ONLY, "%s/debug", entry);
    } else {
        search_try(search, PROOF_ID_ONLY, "%s", entry);
        search_try(search, PROOF_ID_ONLY, "%s.debug", entry);
    }
    free(entry);
}

static void try_by_id(struct search *search)
{
    struct symbolizer *symbolizer = search->object->symbolizer;
    char *cache = locate_cache_directory(symbolizer);
    try_id_tree(search, cache, "");
    free(cache);
    try_id_tree(search, search->root, DEBUG_ROOT);
    try_id_tree(search, symbolizer->origin.directory, ""); /* an unpacked `perf archive` */
    vec_foreach (directory, &search->options->search)
        try_id_tree(search, *directory, "");

    if (!search->id.size || (search->files.code && !search_lacks_debug_file(search)))
        return;
    const char *path;
    for (size_t i = 0;
         (path = search_index_find(symbolizer->search_index, search->options, &search->id, i)); i++)
        search_try(search, PROOF_ID_ONLY, "%s", path);
}

static void try_by_name(struct search *search, const char *path, enum proof proof)
{
    vec_foreach (directory, &search->options->search) {
        search_try(search, proof, "%s/%s", *directory, path + (path[0] == '/'));
        search_try(search, proof, "%s/%s", *directory, path_base(path));
    }
}

static void try_debug_link(struct search *search, const char *recorded_path)
{
    const struct elf_file *code = search->files.code;
    const char *name = code ? elf_file_debug_link(code, &search->checksum) : NULL;
    if (!name)
        return;
    char *found_in = path_directory(code->path), *recorded_in = path_directory(recorded_path);
    search_try(search, PROOF_CHECKSUM, "%s/%s", found_in, name);
    search_try(search, PROOF_CHECKSUM, "%s/.debug/%s", found_in, name);
    search_try(search, PROOF_CHECKSUM, "%s" DEBUG_ROOT "%s/%s", search->root, recorded_in, name);
    vec_foreach (directory, &search->options->search)
        search_try(search, PROOF_CHECKSUM, "%s/%s", *directory, name);
    free(found_in);
    free(recorded_in);
}

static void try_debug_paths(struct search *search, const char *path)
{
    search_try(search, PROOF_ID_ONLY, "%s" DEBUG_ROOT "%s.debug", search->root, path);
    search_try(search, PROOF_ID_ONLY, "%s" DEBUG_ROOT "%s", search->root, path);
    if (text_starts(path, "/usr/"))
        search_try(search, PROOF_ID_ONLY, "%s" DEBUG_ROOT "%s", search->root,
                   path + strlen("/usr"));
}

/* A process that still runs can show a file in its container, or one that has been deleted. */
static void try_live_process(struct search *search, const char *path, bool deleted)
{
    const struct object *object = search->object;
    if (search->files.code || search->options->symfs ||
        !symbolizer_may_be_on_recorded_host(object->symbolizer))
        return;
    if (!deleted)
        search_try(search, PROOF_INODE, "/proc/%" PRId32 "/root%s", object->pid, path);
    if (!search->files.code)
        search_try(search, PROOF_INODE, "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64,
                   object->pid, object->bias + object->first_offset,
                   object->bias + object->end_offset);
    if (!search->files.code)
        search_try(search, PROOF_INODE, "/proc/%" PRId32 "/exe", object->pid);
}

/* Files of the same name anywhere beneath --search, and then beside the recording. */
static void try_copies(struct search *search, const char *name, bool has_id)
{
    struct symbolizer *symbolizer = search->object->symbolizer;
    const char *path;
    for (size_t i = 0; !has_id && (path = search_index_find_name(symbolizer->search_index,
                                                                 search->options, name, i));
         i++)
        search_try(search, PROOF_FIT, "%s", path);
    /* Where the recorded path has another build, a namesake is probably one too. */
    bool is_gone = search->trouble == GAP_NOT_FOUND && !search->options->symfs &&
                   !text_ends(search->object->path, DELETED_MARK);
    if (symbolizer->origin.directory && !search->files.code)
        search_try(search, is_gone ? PROOF_FIT : PROOF_ID_ONLY, "%s/%s",
                   symbolizer->origin.directory, name);
    if (!has_id)
        try_by_id(search);
}

/* Without a build id the order matters: the first binary that is accepted decides. */
static void find_program(struct search *search)
{
    char *path = mem_strdup(search->object->path);
    bool deleted = text_ends(path, DELETED_MARK);
    if (deleted)
        path[strlen(path) - strlen(DELETED_MARK)] = '\0';

    if (search->object->id_is_listed && evidence_was_replaced_while_recording(search->object))
        search->id = (struct build_id){0};
    bool had_id = search->id.size;
    if (!had_id) {
        try_by_name(search, path, PROOF_FIT);
        try_live_process(search, path, deleted);
    }
    enum proof proof = search->options->symfs ? PROOF_FIT : deleted ? PROOF_ID_ONLY : PROOF_JUDGED;
    search_try(search, proof, "%s%s", search->root, path);
    try_by_id(search);
    if (!search->files.code)
        try_copies(search, path_base(path), had_id);
    if (had_id)
        try_live_process(search, path, deleted);
    try_debug_link(search, path);
    try_debug_paths(search, path);
    free(path);
}

static void find_vdso(struct search *search)
{
    try_by_id(search);
    const struct symbolizer *symbolizer = search->object->symbolizer;
    const char *release = symbolizer->origin.os_release;
    bool same_width = (search->object->bias > UINT32_MAX) == (sizeof(void *) == sizeof(u64));
    bool same_kernel = release && text_equal(release, symbolizer->host.release);
    if (search->files.code || !(search->id.size || (same_kernel && same_width)))
        return;
    search_consider(search, "this process's vdso", vdso_open_own(), GAP_NOT_FOUND, PROOF_NONE);
    try_id_tree(search, search->root, DEBUG_ROOT);
}

static void find_vmlinux(struct search *search)
{
    if (search->options->vmlinux) {
        search_try(search, PROOF_NONE, "%s", search->options->vmlinux);
        if (!search->files.all.count)
            object_add_caveat(search->object, "%s is not used: %s", search->options->vmlinux,
                              search_outcome(search->trouble));
        return;
    }
    try_by_id(search);
    const char *root = search->root, *release = search->object->symbolizer->origin.os_release;
    if (release) {
        search_try(search, PROOF_ID_ONLY, "%s" DEBUG_ROOT "/boot/vmlinux-%s", root, release);
        search_try(search, PROOF_ID_ONLY, "%s" DEBUG_ROOT "/lib/modules/%s/vmlinux", root, release);
        search_try(search, PROOF_ID_ONLY, "%s/lib/modules/%s/build/vmlinux", root, release);
        search_try(search, PROOF_ID_ONLY, "%s/boot/vmlinux-%s", root, release);
    }
    search_try(search, PROOF_ID_ONLY, "vmlinux");
}

static void find_module(struct search *search)
{
    const char *path = search->object->path, *extension = strstr(path_base(path), ".ko");
    if (extension) {
        char *plain = mem_printf("%.*s.ko", (int)(extension - path), path);
        try_by_name(search, path, PROOF_NONE);
        search_try(search, PROOF_NONE, "%s%s", search->root, path);
        try_debug_paths(search, plain);
        free(plain);
    }
    try_by_id(search);
}

static void try_download(struct search *search, enum download what)
{
    if (!search->options->debuginfod || !search->id.size)
        return;
    const char *failure;
    char *path =
        debuginfod_download(search->object->symbolizer->debuginfod, what, &search->id, &failure);
    if (path)
        search_try(search, PROOF_ID_ONLY, "%s", path);
    else
        object_note_attempt(search->object, "debuginfod", failure);
    free(path);
}

void object_locate(struct object *object)
{
    static void (*const finders[])(struct search *) = {
        [OBJECT_FILE] = find_program,
        [OBJECT_VDSO] = find_vdso,
        [OBJECT_KERNEL] = find_vmlinux,
        [OBJECT_MODULE] = find_module,
    };
    if (object->located)
        return;
    object->located = true;
    if (object->kind >= ARRAY_SIZE(finders) || !finders[object->kind])
        return;

    struct search search = search_begin(object, object->build_id);
    finders[object->kind](&search);
    if (!search.files.code && object->kind == OBJECT_FILE)
        try_download(&search, DOWNLOAD_EXECUTABLE);
    if (search_lacks_debug_file(&search))
        try_download(&search, DOWNLOAD_DEBUG_FILE);

    object->files = search.files;
    object->build_id = search.id;
    object->trouble = search.files.code ? GAP_NONE : search.trouble;
}

struct elf_file *locate_shared_dwarf(struct object *object, const char *name,
                                     const struct build_id *id)
{
    if (object->files.sought_shared_dwarf)
        return object->files.shared_dwarf;
    object->files.sought_shared_dwarf = true;

    struct search search = search_begin(object, *id);
    char *real_path = realpath(object->files.dwarf->path, NULL);
    char *directory = path_directory(real_path ? real_path : object->files.dwarf->path);
    if (name[0] == '/')
        search_try(&search, PROOF_ID_ONLY, "%s%s", search.root, name);
    else
        search_try(&search, PROOF_ID_ONLY, "%s/%s", directory, name);
    free(directory);
    free(real_path);
    if (!search.files.all.count)
        try_by_id(&search);
    if (!search.files.all.count)
        try_download(&search, DOWNLOAD_DEBUG_FILE);

    object->files.shared_dwarf = search.files.all.count ? search.files.all.items[0] : NULL;
    for (size_t i = 1; i < search.files.all.count; i++)
        cache_return_elf(search.options->cache, search.files.all.items[i]);
    vec_deinit(&search.files.all);
    return object->files.shared_dwarf;
}
