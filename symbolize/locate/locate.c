#include "symbolize/locate/locate.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/cache.h"
#include "symbolize/elf/vdso.h"
#include "symbolize/locate/debuginfod.h"
#include "symbolize/locate/search.h"
#include "symbolize/locate/search_index.h"

#define DEBUG_ROOT "/usr/lib/debug"

char *locate_cache_directory(const struct symbol_env *env, bool of_host)
{
    const struct symbol_options *options = env->options;
    const char *home = options->symfs && !of_host ? options->symfs : getenv("HOME");
    if (options->buildid_dir)
        return mem_strdup(options->buildid_dir);
    return home ? mem_printf("%s/.debug", home) : NULL;
}

/* Looks in a .build-id directory, laid out either as in perf's cache or as distributions do. */
static void try_id_tree(struct search *search, const struct build_id *id, const char *root,
                        const char *suffix)
{
    if (!root || !id->size || search_has_everything(search))
        return;
    struct build_id_text text = build_id_text(id);
    char *entry = mem_printf("%s%s/.build-id/%.2s/%s", root, suffix, text.hex, text.hex + 2);
    struct stat status;
    if (stat(entry, &status) != 0) {
        search_try(search, FOUND_BY_GUESS, "%s.debug", entry);
    } else if (S_ISDIR(status.st_mode)) {
        search_try(search, FOUND_BY_GUESS, "%s/%s", entry,
                   search->object->kind == OBJECT_VDSO ? "vdso" : "elf");
        search_try(search, FOUND_BY_GUESS, "%s/debug", entry);
    } else {
        search_try(search, FOUND_BY_GUESS, "%s", entry);
        search_try(search, FOUND_BY_GUESS, "%s.debug", entry);
    }
    free(entry);
}

/* Indexing the --search directories is slow, so it is done only while a file is still missing. */
static bool needs_index(const struct search *search)
{
    return search->verifier ? search_wants_candidates(search)
                            : !search->files.code || search_lacks_debug_file(search);
}

/* Without --symfs, try_id_trees() has these already. */
static void try_id_trees_of_host(struct search *search, const struct build_id *id)
{
    char *cache = locate_cache_directory(search->object->env, true);
    try_id_tree(search, id, cache, "");
    free(cache);
    try_id_tree(search, id, "", DEBUG_ROOT);
}

static void try_id_trees(struct search *search, const struct build_id *id)
{
    const struct symbol_env *env = search->object->env;
    char *cache = locate_cache_directory(env, false);
    try_id_tree(search, id, cache, "");
    free(cache);
    try_id_tree(search, id, search->root, DEBUG_ROOT);
    try_id_tree(search, id, env->origin->directory, ""); /* an unpacked `perf archive` */
    vec_foreach (directory, &search->options->search)
        try_id_tree(search, id, *directory, "");
    if (search->options->symfs && !search->verifier)
        try_id_trees_of_host(search, id);
}

static void try_by_id(struct search *search, const struct build_id *id)
{
    try_id_trees(search, id);
    if (!id->size || !needs_index(search))
        return;
    struct search_index *index = search->object->env->search_index;
    const char *path, *name = path_base(search->object->path);
    for (size_t i = 0; (path = search_index_find(index, search->options, id, i)); i++)
        search_try(search, text_equal(path_base(path), name) ? FOUND_BY_NAME : FOUND_BY_GUESS, "%s",
                   path);
}

static void try_by_name(struct search *search, const char *path)
{
    vec_foreach (directory, &search->options->search) {
        search_try(search, FOUND_BY_OPTION, "%s/%s", *directory, path + (path[0] == '/'));
        search_try(search, FOUND_BY_OPTION, "%s/%s", *directory, path_base(path));
    }
}

static void try_download(struct search *search, const struct build_id *id, enum download what)
{
    if (!search->options->debuginfod || !id->size)
        return;
    const char *failure;
    char *path = debuginfod_download(search->object->env->debuginfod, what, id, &failure);
    if (path)
        search_try(search, FOUND_BY_GUESS, "%s", path);
    else
        object_note_attempt(search->object, "debuginfod", failure);
    free(path);
}

static void try_debug_link(struct search *search, const char *recorded_path)
{
    const struct elf_file *code = search->files.code;
    const char *name = code ? elf_file_debug_link(code, &search->checksum) : NULL;
    if (!name)
        return;
    search->follows_debug_link = true;
    char *found_in = path_directory(code->path), *recorded_in = path_directory(recorded_path);
    search_try(search, FOUND_BY_GUESS, "%s/%s", found_in, name);
    search_try(search, FOUND_BY_GUESS, "%s/.debug/%s", found_in, name);
    search_try_in_roots(search, FOUND_BY_GUESS, DEBUG_ROOT "%s/%s", recorded_in, name);
    vec_foreach (directory, &search->options->search)
        search_try(search, FOUND_BY_GUESS, "%s/%s", *directory, name);
    search->follows_debug_link = false;
    free(found_in);
    free(recorded_in);
}

static void try_debug_paths(struct search *search, const char *path)
{
    search_try_in_roots(search, FOUND_BY_GUESS, DEBUG_ROOT "%s.debug", path);
    search_try_in_roots(search, FOUND_BY_GUESS, DEBUG_ROOT "%s", path);
    if (text_starts(path, "/usr/"))
        search_try_in_roots(search, FOUND_BY_GUESS, DEBUG_ROOT "%s", path + strlen("/usr"));
}

/* If the process is still running, /proc can reach a file in its container or a deleted file. */
static void try_live_process(struct search *search, const char *path)
{
    const struct object *object = search->object;
    bool may_leave_symfs = !search->options->symfs || search->id.size;
    if (search->files.code || !may_leave_symfs || !env_may_be_recorded_host(object->env))
        return;
    if (!object_was_deleted(object))
        search_try(search, FOUND_BY_PID, "/proc/%" PRId32 "/root%s", object->mapped.last_pid, path);
    if (!search->files.code)
        search_try(search, FOUND_BY_PID, "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64,
                   object->mapped.last_pid, object->bias + object->first_offset,
                   object->bias + object->end_offset);
    if (!search->files.code)
        search_try(search, FOUND_BY_PID, "/proc/%" PRId32 "/exe", object->mapped.last_pid);
}

/* Tries files with the same base name anywhere beneath --search, and then beside the recording. */
static void try_same_name(struct search *search, const char *path)
{
    const struct symbol_env *env = search->object->env;
    const char *name = path_base(path), *found;
    /* If the recorded path has another build, a file beside the recording is probably wrong too. */
    bool is_gone = search->cause == CAUSE_NOT_FOUND && !search->options->symfs &&
                   !object_was_deleted(search->object);
    for (size_t i = 0;
         needs_index(search) &&
         (found = search_index_find_name(env->search_index, search->options, name, i));
         i++)
        search_try(search, FOUND_BY_NAME, "%s", found);
    if (env->origin->directory && !search->files.code)
        search_try(search, is_gone ? FOUND_BY_PATH : FOUND_BY_GUESS, "%s/%s",
                   env->origin->directory, name);
}

/*
 * Files with a listed build ID are tried early, because that ID rules out the other candidates
 * unless it is refuted.
 */
static void choose_binary(struct search *search, const char *path)
{
    struct verifier verifier;
    verifier_init(&verifier, search->object);
    search_begin_verifying(search, &verifier, path);
    if (search->options->symfs)
        search_try(search, FOUND_BY_OPTION, "%s%s", search->root, path);
    vec_foreach (listed, &verifier.listed)
        try_id_trees(search, &listed->id);
    try_by_name(search, path);
    vec_foreach (listed, &verifier.listed)
        try_by_id(search, &listed->id);
    try_live_process(search, path);
    try_same_name(search, path);
    /* perf may have listed the ID of the host's file for a container's, so --symfs comes first. */
    if (search->options->symfs && !search_has_candidate_binary(search)) {
        search_try_on_host(search, path);
        vec_foreach (listed, &verifier.listed)
            try_id_trees_of_host(search, &listed->id);
    }
    vec_foreach (listed, &verifier.listed) {
        if (search_wants_candidates(search))
            try_download(search, &listed->id, DOWNLOAD_EXECUTABLE);
    }
    search_choose_binary(search);
    verifier_deinit(&verifier);
}

static void find_program(struct search *search)
{
    char *path = object_undeleted_path(search->object);
    bool has_id = search->id.size;
    if (has_id)
        search_try_in_roots(search, FOUND_BY_PATH, "%s", path);
    else
        choose_binary(search, path);
    if (search->options->symfs && search->files.code && search->id.size)
        search_try_on_host(search, path); /* the copy under --symfs may be stripped */
    try_by_id(search, &search->id);
    if (has_id && !search->files.code) {
        try_same_name(search, path); /* only to tell the user that they are other builds */
        try_live_process(search, path);
    }
    if (has_id && !search->files.code)
        try_download(search, &search->id, DOWNLOAD_EXECUTABLE);
    if (!search->id.size) /* there may be a copy that was not stripped */
        try_by_name(search, path);
    try_debug_link(search, path);
    try_debug_paths(search, path);
    free(path);
}

static bool has_recorded_release(const struct symbol_env *env)
{
    const char *release = env->origin->os_release;
    return release && text_equal(release, env->host.release);
}

static void find_vdso(struct search *search)
{
    try_by_id(search, &search->id);
    bool same_width = (search->object->bias > UINT32_MAX) == (sizeof(void *) == sizeof(u64));
    bool same_kernel = has_recorded_release(search->object->env);
    if (search->files.code || !(search->id.size || (same_kernel && same_width)))
        return;
    search->evidence = MAX(search->evidence, EVIDENCE_RELEASE);
    search_try_image(search, "this process's vdso", vdso_open_own());
    try_id_trees(search, &search->id);
}

static void find_vmlinux(struct search *search)
{
    if (search->options->vmlinux) {
        search->takes_any_build = true;
        search_try(search, FOUND_BY_OPTION, "%s", search->options->vmlinux);
        if (!search->files.all.count)
            object_add_warning(search->object, "%s is not used: %s", search->options->vmlinux,
                               search_outcome(search->cause));
        return;
    }
    try_by_id(search, &search->id);
    const char *release = search->object->env->origin->os_release;
    if (release) {
        search_try_in_roots(search, FOUND_BY_GUESS, DEBUG_ROOT "/boot/vmlinux-%s", release);
        search_try_in_roots(search, FOUND_BY_GUESS, DEBUG_ROOT "/lib/modules/%s/vmlinux", release);
        search_try_in_roots(search, FOUND_BY_GUESS, "/lib/modules/%s/build/vmlinux", release);
        search_try_in_roots(search, FOUND_BY_GUESS, "/boot/vmlinux-%s", release);
    }
    search_try(search, FOUND_BY_GUESS, "vmlinux");
}

static void find_module(struct search *search)
{
    const char *path = search->object->path, *extension = strstr(path_base(path), ".ko");
    if (extension) {
        char *plain = mem_printf("%.*s.ko", (int)(extension - path), path);
        search->takes_any_build = true;
        try_by_name(search, path);
        if (!search->files.code && has_recorded_release(search->object->env))
            search->evidence = MAX(search->evidence, EVIDENCE_RELEASE);
        search_try_in_roots(search, FOUND_BY_PATH, "%s", path);
        try_debug_paths(search, plain);
        free(plain);
    }
    try_by_id(search, &search->id);
}

static struct search find_files(struct object *object, struct build_id id)
{
    static void (*const finders[])(struct search *) = {
        [OBJECT_FILE] = find_program,
        [OBJECT_VDSO] = find_vdso,
        [OBJECT_KERNEL] = find_vmlinux,
        [OBJECT_MODULE] = find_module,
    };
    struct search search = search_begin(object, id);
    if (object->kind < ARRAY_SIZE(finders) && finders[object->kind]) {
        finders[object->kind](&search);
        if (search_lacks_debug_file(&search))
            try_download(&search, &search.id, DOWNLOAD_DEBUG_FILE);
    } else {
        search.cause = CAUSE_NONE;
    }
    return search;
}

static void adopt_verdict(struct object *object, const struct search *search)
{
    object->verdict.located = true;
    object->verdict.is_final =
        search->is_final || object->samples.count || object->env->has_all_samples;
    object->verdict.evidence = search->evidence;
    object->verdict.build_id = search->id;
    object->verdict.cause = search->files.code ? CAUSE_NONE : search->cause;
    object->awaits_preload = object->files.dwarf && object->files.dwarf->has_compressed_dwarf;
}

void object_locate(struct object *object)
{
    if (object->verdict.located)
        return;
    struct search search = find_files(object, object->verdict.build_id);
    object->files = search.files;
    adopt_verdict(object, &search);
}

static bool are_same_files(const struct object_files *a, const struct object_files *b)
{
    bool same = a->all.count == b->all.count;
    for (size_t i = 0; same && i < a->all.count; i++)
        same = text_equal(a->all.items[i]->path, b->all.items[i]->path);
    return same;
}

bool object_locate_again(struct object *object)
{
    if (!object->verdict.located || object->verdict.is_final) {
        object_locate(object);
        return false;
    }
    object->verdict.attempts.count = 0;
    struct search search = find_files(object, (struct build_id){0});
    bool has_changed = !are_same_files(&object->files, &search.files);
    if (has_changed) {
        object_drop_files(object);
        object->files = search.files;
    } else {
        vec_foreach (file, &search.files.all)
            cache_return_elf(search.options->cache, *file);
        vec_deinit(&search.files.all);
    }
    adopt_verdict(object, &search);
    return has_changed;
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
        search_try_in_roots(&search, FOUND_BY_GUESS, "%s", name);
    else
        search_try(&search, FOUND_BY_GUESS, "%s/%s", directory, name);
    free(directory);
    free(real_path);
    if (!search.files.all.count)
        try_by_id(&search, id);
    if (!search.files.all.count)
        try_download(&search, id, DOWNLOAD_DEBUG_FILE);

    object->files.shared_dwarf = search.files.all.count ? search.files.all.items[0] : NULL;
    for (size_t i = 1; i < search.files.all.count; i++)
        cache_return_elf(search.options->cache, search.files.all.items[i]);
    vec_deinit(&search.files.all);
    return object->files.shared_dwarf;
}

struct elf_file *locate_installed_debug_file(const char *path)
{
    enum cause unused;
    struct elf_file *binary = elf_file_open(path, &unused), *debug = NULL;
    if (binary && binary->build_id.size) {
        struct build_id_text id = build_id_text(&binary->build_id);
        char *entry = mem_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.hex, id.hex + 2);
        debug = elf_file_open(entry, &unused);
        free(entry);
    }
    elf_file_close(binary);
    return debug;
}
