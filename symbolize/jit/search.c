#include "symbolize/jit/search.h"

#include "base/io/directory.h"
#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/jit/code_ranges.h"

#include <errno.h>

#define MAP_DIRECTORY "/tmp"

/* A file that is named like a perf map, whatever its pid. */
struct found_map {
    struct jit_file file;
    bool is_read;
    u64 hash;                              /* of its text, by which copies are recognized */
    VEC(struct address_range) page_ranges; /* the first of its ranges in each page, in order */
    bool is_counted;
    size_t owner_count; /* how many processes it fits */
};

struct jit_search {
    pthread_mutex_t lock;
    VEC(struct jit_process *) processes;
    bool is_prepared, has_listed_maps;
    VEC(struct found_map) maps;
};

struct jit_search *jit_search_create(void)
{
    struct jit_search *search = NEW(struct jit_search);
    pthread_mutex_init(&search->lock, NULL);
    return search;
}

void jit_search_destroy(struct jit_search *search)
{
    vec_foreach (process, &search->processes) {
        vec_deinit(&(*process)->memory);
        free(*process);
    }
    vec_foreach (map, &search->maps) {
        free(map->file.path);
        vec_deinit(&map->page_ranges);
    }
    vec_deinit(&search->processes);
    vec_deinit(&search->maps);
    pthread_mutex_destroy(&search->lock);
    free(search);
}

struct jit_process *jit_search_add_process(struct jit_search *search, struct jit_process fields)
{
    struct jit_process *process = NEW(struct jit_process);
    *process = fields;
    vec_push(&search->processes, process);
    return process;
}

void jit_search_prepare(struct jit_search *search)
{
    pthread_mutex_lock(&search->lock);
    for (size_t i = 0; !search->is_prepared && i < search->processes.count; i++)
        jit_process_merge_memory(search->processes.items[i]);
    search->is_prepared = true;
    pthread_mutex_unlock(&search->lock);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Takes ownership of the path. A file that is reached by two paths is listed once. */
static void add_file(jit_file_list *files, char *path, enum jit_file_kind kind,
                     struct object *log_to)
{
    struct jit_file file = {.path = path, .kind = kind};
    int failure = stat(path, &file.status) == 0 ? 0 : errno;
    bool is_new = !failure && S_ISREG(file.status.st_mode);
    if (!is_new && log_to)
        object_note_attempt(log_to, path, failure == EACCES ? "permission denied" : "not found");
    vec_foreach (known, files) {
        if (is_new && is_same_file(&known->status, &file.status)) {
            known->kind = MAX(known->kind, kind);
            is_new = false;
        }
    }
    if (is_new)
        vec_push(files, file);
    else
        free(path);
}

/* Once the process has exited, any process that has its pid is a different one. */
static bool may_be_running(const struct jit_process *process)
{
    return !process->process->has_exited && env_may_be_recorded_host(process->env);
}

void jit_list_files(jit_file_list *files, const struct jit_process *process, const char *path,
                    struct object *log_to)
{
    const struct symbol_options *options = process->env->options;
    const char *beside = process->env->origin->directory;
    vec_foreach (directory, &options->search) {
        add_file(files, path_join(*directory, path_base(path)), JIT_FILE_COPY, log_to);
        add_file(files, mem_printf("%s%s", *directory, path), JIT_FILE_COPY, log_to);
    }
    if (options->symfs)
        add_file(files, mem_printf("%s%s", options->symfs, path), JIT_FILE_UNDER_SYMFS, log_to);
    if (beside)
        add_file(files, path_join(beside, path_base(path)), JIT_FILE_COPY, log_to);
    if (may_be_running(process))
        add_file(files, mem_printf("/proc/%" PRId32 "/root%s", process->process->pid, path),
                 JIT_FILE_ORIGINAL, NULL);
    add_file(files, mem_strdup(path), JIT_FILE_ORIGINAL, log_to);
}

/* The pid that a running process has in its own namespace, or 0. */
static i32 read_namespace_pid(i32 pid)
{
    char *path = mem_printf("/proc/%" PRId32 "/status", pid);
    struct out status = {0};
    file_read_whole(path, &status, MIB);
    char *pids = strstr(out_string(&status), "\nNSpid:\t");
    if (pids)
        pids[1 + strcspn(pids + 1, "\n")] = '\0';
    i32 namespace_pid = pids ? (i32)strtol(strrchr(pids, '\t'), NULL, 10) : 0;
    out_deinit(&status);
    free(path);
    return namespace_pid;
}

static void list_maps_of_pid(jit_file_list *files, const struct jit_process *process, i32 pid,
                             struct object *log_to)
{
    char *path = mem_printf(MAP_DIRECTORY "/perf-%" PRId32 ".map", pid);
    jit_list_files(files, process, path, log_to);
    free(path);
}

void jit_list_maps(jit_file_list *files, const struct jit_process *process, struct object *log_to)
{
    i32 pid = process->process->pid, namespace_pid = process->namespace_pid;
    if (!namespace_pid && may_be_running(process))
        namespace_pid = read_namespace_pid(pid);
    list_maps_of_pid(files, process, pid, log_to);
    if (namespace_pid && namespace_pid != pid)
        list_maps_of_pid(files, process, namespace_pid, log_to);
}

void jit_file_list_deinit(jit_file_list *files)
{
    vec_foreach (file, files)
        free(file->path);
    vec_deinit(files);
}

static bool is_map_name(const char *name)
{
    if (!text_starts(name, "perf-"))
        return false;
    const char *pid = name + strlen("perf-");
    size_t digits = strspn(pid, "0123456789");
    return digits && text_equal(pid + digits, ".map");
}

static bool is_map_directory(const char *path)
{
    struct stat status, usual;
    return stat(path, &status) == 0 && stat(MAP_DIRECTORY, &usual) == 0 &&
           is_same_file(&status, &usual);
}

static void add_maps_in(struct jit_search *search, const char *parent, const char *child,
                        enum jit_file_kind kind)
{
    char *path = mem_printf("%s%s", parent, child);
    struct directory directory = {0};
    directory_list(&directory, path);
    struct jit_file file = {.kind = is_map_directory(path) ? JIT_FILE_ORIGINAL : kind};
    vec_foreach (entry, &directory.paths) {
        if (is_map_name(path_base(*entry)) && stat(*entry, &file.status) == 0 &&
            S_ISREG(file.status.st_mode)) {
            file.path = mem_strdup(*entry);
            vec_push(&search->maps, {.file = file});
        }
    }
    directory_deinit(&directory);
    free(path);
}

static void list_all_maps(struct jit_search *search, const struct symbol_env *env)
{
    const struct symbol_options *options = env->options;
    vec_foreach (directory, &options->search) {
        add_maps_in(search, *directory, "", JIT_FILE_COPY);
        add_maps_in(search, *directory, MAP_DIRECTORY, JIT_FILE_COPY);
    }
    if (options->symfs)
        add_maps_in(search, options->symfs, MAP_DIRECTORY, JIT_FILE_UNDER_SYMFS);
    if (env->origin->directory)
        add_maps_in(search, env->origin->directory, "", JIT_FILE_COPY);
    if (env_may_be_recorded_host(env))
        add_maps_in(search, MAP_DIRECTORY, "", JIT_FILE_ORIGINAL);
}

static void read_page_ranges(struct found_map *map)
{
    struct out text = {0};
    struct code_ranges ranges = {0};
    if (file_read_whole(map->file.path, &text, PERF_MAP_LIMIT) == 0) {
        map->hash = XXH3_64bits(text.bytes, text.size);
        code_ranges_add_perf_map(&ranges, &text);
    }
    vec_sort(&ranges.ranges, compare_leading_u64, NULL);
    vec_foreach (range, &ranges.ranges) {
        if (!map->page_ranges.count ||
            range->start / SMALLEST_PAGE != vec_last(&map->page_ranges)->start / SMALLEST_PAGE)
            vec_push(&map->page_ranges, {range->start, range->end});
    }
    map->is_read = true;
    code_ranges_deinit(&ranges);
    out_deinit(&text);
}

/*
 * One range within the process's memory is enough, because node also lists its bytecode, which is
 * not executable. A range that runs past the end of that memory shows that the map is from a
 * process with another layout.
 */
static bool fits(struct found_map *map, const struct jit_process *process)
{
    if (jit_check_date(process, &map->file))
        return false;
    if (!map->is_read)
        read_page_ranges(map);
    bool has_range = false;
    vec_foreach (memory, &process->memory) {
        size_t count = vec_count_up_to(&map->page_ranges, memory->end - 1);
        const struct address_range *last = count ? &map->page_ranges.items[count - 1] : NULL;
        if (last && last->start >= memory->start && last->end > memory->end)
            return false;
        has_range |= last && last->start >= memory->start;
    }
    return has_range;
}

static size_t count_owners(const struct jit_search *search, struct found_map *map)
{
    for (size_t i = 0; !map->is_counted && i < search->processes.count; i++)
        map->owner_count += fits(map, search->processes.items[i]);
    map->is_counted = true;
    return map->owner_count;
}

struct other_pid_maps jit_search_other_pids(struct jit_search *search,
                                            const struct jit_process *process)
{
    pthread_mutex_lock(&search->lock);
    if (!search->has_listed_maps)
        list_all_maps(search, process->env);
    search->has_listed_maps = true;

    /* Every program on the host leaves its maps in /tmp, so one from there needs more evidence. */
    bool may_use_tmp = jit_process_has_start_date(process) && jit_process_is_randomized(process);
    struct other_pid_maps result = {0};
    u64 hash = 0;
    vec_foreach (map, &search->maps) {
        bool is_in_tmp = map->file.kind == JIT_FILE_ORIGINAL;
        if (is_in_tmp && !may_use_tmp)
            continue;
        if (!fits(map, process)) {
            if (!is_in_tmp && !result.unowned && !count_owners(search, map))
                result.unowned = map->file.path;
        } else if (!result.fitting) {
            result.fitting = map->file.path;
            result.is_ambiguous = count_owners(search, map) > 1;
            hash = map->hash;
        } else {
            result.is_ambiguous |= map->hash != hash;
        }
    }
    pthread_mutex_unlock(&search->lock);
    return result;
}
