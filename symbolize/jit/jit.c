#include "symbolize/jit/jit.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/jit/code_ranges.h"
#include "symbolize/jit/search.h"

#include <errno.h>
#include <unistd.h>

#define OTHER_ADDRESSES "for code that lies outside the process's mappings"

/* A jitdump, and the file that it was read from. */
struct dump_file {
    const struct jit_file *file; /* NULL if there is none */
    struct jitdump contents;
};

struct jit_code {
    const struct symbol_env *env;
    struct jit_search *search;
    struct jit_process *process;
    char *announced_path; /* the path at which the process mapped its jitdump, or NULL */
    jit_file_list dump_files;
    struct dump_file dump; /* the jitdump that is used while samples are counted */

    /* The rest is set when the first name is needed, because all the evidence is known by then. */
    pthread_mutex_t lock; /* needed because several objects can share this struct */
    bool has_ranges;
    struct dump_file substitute;   /* another file, if `dump` proved to be another process's */
    struct dump_file *name_source; /* whichever of the two gives the names, or NULL */
    struct code_ranges ranges;
    struct out map_text;
    enum cause cause; /* why there are no ranges */
    char *rejection;  /* the same as a message, for the first file that was rejected */
};

struct jit_code *jit_code_create(const struct symbol_env *env, struct jit_search *search,
                                 const struct process *process)
{
    struct jit_code *jit = NEW(struct jit_code);
    jit->env = env;
    jit->search = search;
    u64 start_time = process->versions.count ? process->versions.items->since.time : 0;
    jit->process = jit_search_add_process(
        search, (struct jit_process){.env = env, .process = process, .start_time = start_time});
    jit->cause = CAUSE_NO_JIT_NAMES;
    pthread_mutex_init(&jit->lock, NULL);
    return jit;
}

void jit_code_destroy(struct jit_code *jit)
{
    jitdump_deinit(&jit->dump.contents);
    jitdump_deinit(&jit->substitute.contents);
    jit_file_list_deinit(&jit->dump_files);
    code_ranges_deinit(&jit->ranges);
    out_deinit(&jit->map_text);
    pthread_mutex_destroy(&jit->lock);
    free(jit->announced_path);
    free(jit->rejection);
    free(jit);
}

void jit_code_add_memory(struct jit_code *jit, u64 start, u64 size)
{
    jit_process_add_memory(jit->process, start, add_saturating(start, size));
}

bool jit_is_anonymous_path(const char *path)
{
    static const char *const prefixes[] = {
        "//anon", "/dev/zero", "/anon_hugepage", "[stack", "/SYSV", "[heap]", "[anon", "/memfd:",
    };
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
        if (text_starts(path, prefixes[i]))
            return true;
    }
    return false;
}

bool jit_is_dump_path(const char *path)
{
    return text_ends(path, ".dump") && text_starts(path_base(path), "jit-");
}

/* Reads what has been added to the file. Returns 0 or an errno. */
static int read_dump(struct dump_file *dump)
{
    struct stat status;
    int fd = file_open_regular(dump->file->path, &status);
    if (fd < 0)
        return errno;
    jitdump_read(&dump->contents, fd, status.st_size);
    close(fd);
    return 0;
}

static int switch_dump(struct dump_file *dump, const struct jit_file *file)
{
    jitdump_deinit(&dump->contents);
    *dump = (struct dump_file){.file = file};
    return file ? read_dump(dump) : 0;
}

static const char *check_dump(const struct jit_code *jit, const struct dump_file *dump,
                              bool has_all_samples)
{
    const char *reason = jit_check_date(jit->process, dump->file);
    return reason ? reason : jit_check_times(jit->process, &dump->contents, has_all_samples);
}

void jit_code_set_dump(struct jit_code *jit, const char *path)
{
    if (jit->dump.file)
        return;
    free(jit->announced_path);
    jit->announced_path = mem_strdup(path);
    jit->process->namespace_pid = (i32)strtol(path_base(path) + strlen("jit-"), NULL, 10);
    jit_file_list_deinit(&jit->dump_files);
    jit_list_files(&jit->dump_files, jit->process, path, NULL);
    vec_foreach (file, &jit->dump_files) {
        if (switch_dump(&jit->dump, file) == 0 && !check_dump(jit, &jit->dump, false))
            return;
    }
    switch_dump(&jit->dump, NULL);
}

void jit_code_catch_up(struct jit_code *jit)
{
    if (jit->dump.file)
        read_dump(&jit->dump);
}

bool jit_code_is_timed(const struct jit_code *jit)
{
    return jit->dump.file && jit->env->origin->monotonic_clock &&
           !jit->dump.contents.has_cpu_timestamps;
}

u32 jit_code_load_at(const struct jit_code *jit, u64 runtime_addr, u64 time)
{
    const struct jit_load *load = jitdump_find(&jit->dump.contents, runtime_addr, time);
    return load ? load->id : 0;
}

u32 jit_code_load_in_trace(const struct jit_code *jit, u64 runtime_addr, u64 tsc,
                           bool *is_time_dependent)
{
    const struct jitdump *dump = &jit->dump.contents;
    const struct jit_load *load = jitdump_find(dump, runtime_addr, UINT64_MAX);
    *is_time_dependent = load && load->reuses_addresses;
    if (*is_time_dependent)
        load = dump->has_cpu_timestamps ? jitdump_find(dump, runtime_addr, tsc) : NULL;
    return load ? load->id : 0;
}

static struct span bytes_of(struct jit_code *jit, struct jit_extent *extent)
{
    pthread_mutex_lock(&jit->lock);
    struct span bytes = jitdump_bytes(&jit->dump.contents, extent, jit->dump.file->path);
    pthread_mutex_unlock(&jit->lock);
    return bytes;
}

struct span jit_code_bytes(struct jit_code *jit, u32 id, u64 *start)
{
    struct jit_load *load = jit->dump.contents.loads.items[id - 1];
    *start = load->start;
    return bytes_of(jit, &load->code);
}

u16 jit_code_machine(const struct jit_code *jit)
{
    return jit->dump.contents.machine;
}

static u32 only_load_at(const struct jitdump *dump, u64 runtime_addr)
{
    const struct jit_load *load = jitdump_find_only(dump, runtime_addr);
    return load ? load->id : 0;
}

struct jit_unwind_info jit_code_unwind_info(struct jit_code *jit, u64 runtime_addr, u32 id)
{
    const struct jitdump *dump = &jit->dump.contents;
    id = id ? id : only_load_at(dump, runtime_addr);
    if (!id)
        return (struct jit_unwind_info){0};
    struct jit_load *load = dump->loads.items[id - 1];
    return (struct jit_unwind_info){
        .eh_frame = bytes_of(jit, &load->eh_frame),
        .code_size = load->size,
        .offset_in_code = runtime_addr - load->start,
        .elf_machine = dump->machine,
        .swap = dump->swap,
    };
}

/* Takes ownership of the message. It is shown only if no later file gives names. */
static void keep_rejection(struct jit_code *jit, enum cause cause, char *text)
{
    if (jit->rejection) {
        free(text);
        return;
    }
    jit->cause = cause;
    jit->rejection = text;
}

static void reject_as_other_process(struct object *object, const char *path, const char *reason)
{
    object_note_attempt(object, path, reason);
    keep_rejection(object->jit, CAUSE_OTHER_PROCESS,
                   mem_printf("%s is not used for pid %" PRId32 ", because it is %s", path,
                              object->jit->process->process->pid, reason));
}

static void reject_as_unreadable(struct object *object, const char *path, int failure)
{
    object_note_attempt(object, path, failure == EACCES ? "permission denied" : "cannot be read");
    keep_rejection(object->jit, failure == EACCES ? CAUSE_UNREADABLE : CAUSE_BAD_JIT_NAMES,
                   mem_printf("cannot read %s: %s", path, strerror(failure)));
}

/* Keeps the ranges that were just read from a file, if they are the process's. */
static bool accept_ranges(struct object *object, const char *path)
{
    struct jit_code *jit = object->jit;
    vec_foreach (range, &jit->ranges.ranges) {
        if (jit_process_has_address(jit->process, range->start)) {
            object_note_attempt(object, path, "used");
            return true;
        }
    }
    if (jit->ranges.ranges.count) {
        reject_as_other_process(object, path, OTHER_ADDRESSES);
    } else {
        object_note_attempt(object, path, "no symbols");
        keep_rejection(jit, CAUSE_BAD_JIT_NAMES, mem_printf("%s has no symbols", path));
    }
    jit->ranges.ranges.count = 0;
    return false;
}

static bool try_dump(struct object *object, const struct jit_file *file)
{
    struct jit_code *jit = object->jit;
    struct dump_file *dump = file == jit->dump.file ? &jit->dump : &jit->substitute;
    int failure = dump == &jit->dump ? 0 : switch_dump(dump, file);
    const char *reason = check_dump(jit, dump, true);
    if (reason)
        reject_as_other_process(object, file->path, reason);
    else if (failure)
        reject_as_unreadable(object, file->path, failure);
    if (reason || failure)
        return false;

    if (dump->contents.corruption)
        object_add_warning(object, "%s was read only up to offset %" PRIu64 ": %s", file->path,
                           dump->contents.offset, dump->contents.corruption);
    vec_foreach (load, &dump->contents.loads)
        code_ranges_add(&jit->ranges, (*load)->start, (*load)->size, (*load)->name);
    jit->name_source = accept_ranges(object, file->path) ? dump : NULL;
    return jit->name_source;
}

static bool try_map(struct object *object, const char *path)
{
    struct jit_code *jit = object->jit;
    jit->map_text.size = 0;
    int failure = file_read_whole(path, &jit->map_text, PERF_MAP_LIMIT);
    if (failure) {
        reject_as_unreadable(object, path, failure);
        return false;
    }
    size_t bad_line = code_ranges_add_perf_map(&jit->ranges, &jit->map_text);
    bool is_empty = !jit->ranges.ranges.count, is_used = accept_ranges(object, path);
    if (bad_line && (is_used || is_empty))
        object_add_warning(object,
                           "line %zu of %s is not \"START SIZE NAME\", and such lines are skipped",
                           bad_line, path);
    return is_used;
}

static bool try_dumps(struct object *object)
{
    struct jit_code *jit = object->jit;
    vec_foreach (file, &jit->dump_files) {
        if (try_dump(object, file))
            return true;
    }
    if (jit->announced_path && !jit->dump_files.count) {
        jit_file_list none = {0}; /* search again, so that -v can list the paths tried */
        jit_list_files(&none, jit->process, jit->announced_path, object);
        jit_file_list_deinit(&none);
    }
    return false;
}

static bool try_maps(struct object *object)
{
    const struct jit_process *process = object->jit->process;
    jit_file_list files = {0};
    jit_list_maps(&files, process, object);
    bool found = false;
    for (size_t i = 0; !found && i < files.count; i++) {
        const char *reason = jit_check_date(process, &files.items[i]);
        if (reason)
            reject_as_other_process(object, files.items[i].path, reason);
        else
            found = try_map(object, files.items[i].path);
    }
    jit_file_list_deinit(&files);
    return found;
}

static bool try_maps_of_other_pids(struct object *object)
{
    struct jit_code *jit = object->jit;
    i32 pid = jit->process->process->pid;
    struct other_pid_maps maps = jit_search_other_pids(jit->search, jit->process);
    if (maps.fitting && !maps.is_ambiguous) {
        if (!jit_process_is_randomized(jit->process))
            object_add_warning(object,
                               "%s is used for pid %" PRId32
                               " only because its addresses match; if it is that process's map, "
                               "copy it to perf-%" PRId32 ".map beside the recording",
                               maps.fitting, pid, pid);
        return try_map(object, maps.fitting);
    }
    const char *path = maps.fitting ? maps.fitting : maps.unowned;
    if (path)
        keep_rejection(
            jit, CAUSE_OTHER_PROCESS,
            mem_printf("%s is not used for pid %" PRId32
                       ", because %s; copy that process's map to perf-%" PRId32
                       ".map beside the recording",
                       path, pid,
                       maps.fitting ? "the addresses do not show which map belongs to which process"
                                    : "its dates or addresses do not match",
                       pid));
    return false;
}

static void read_ranges(struct object *object)
{
    struct jit_code *jit = object->jit;
    jit_search_prepare(jit->search);
    if (try_dumps(object) || try_maps(object) || try_maps_of_other_pids(object))
        code_ranges_finish(&jit->ranges);
    else if (jit->rejection)
        object_add_warning(object, "%s", jit->rejection);
    else if (jit->announced_path)
        object_add_warning(
            object, "pid %" PRId32 " wrote %s, which was not found; put it beside the recording",
            jit->process->process->pid, jit->announced_path);
}

const char *jit_name(struct object *object, u64 runtime_addr, u32 load, enum cause *why_not)
{
    struct jit_code *jit = object->jit;
    pthread_mutex_lock(&jit->lock);
    if (!jit->has_ranges)
        read_ranges(object);
    jit->has_ranges = true;
    pthread_mutex_unlock(&jit->lock);

    *why_not = jit->ranges.ranges.count ? CAUSE_NONE : jit->cause;
    if (load && jit->name_source == &jit->dump)
        return jit->dump.contents.loads.items[load - 1]->name;
    return *why_not ? NULL : code_ranges_find(&jit->ranges, runtime_addr, why_not);
}

void jit_add_line(struct object *object, struct address_lookup *lookup)
{
    struct jit_code *jit = object->jit;
    struct dump_file *dump = jit->name_source;
    if (!dump)
        return;
    u32 load = dump == &jit->dump ? lookup->jit_load : 0;
    load = load ? load : only_load_at(&dump->contents, lookup->offset);
    pthread_mutex_lock(&jit->lock);
    const struct jit_line *line =
        load ? jitdump_line(&dump->contents, load, lookup->offset, dump->file->path) : NULL;
    pthread_mutex_unlock(&jit->lock);
    if (line) {
        lookup->frames[0].file = line->file;
        lookup->frames[0].line = line->line;
    }
}
