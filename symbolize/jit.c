#include "symbolize/jit.h"

#include "base/file.h"
#include "base/text.h"
#include "symbolize/code_ranges.h"
#include "symbolize/jitdump.h"
#include "symbolize/symbolizer.h"

#include <unistd.h>

#define PERF_MAP_LIMIT (512 * MIB)

struct jit_code {
    const struct symbolizer *symbolizer;
    i32 pid;
    bool is_young;   /* the process began during the recording */
    char *dump_path; /* where the dump was found, or else where it was recorded */
    bool dump_found;
    struct jitdump dump;

    pthread_mutex_t lock; /* the process's anonymous mappings may be several objects */
    bool has_ranges;
    struct code_ranges ranges;
    struct out map_text;
};

struct jit_code *jit_code_create(struct symbolizer *symbolizer, i32 pid, bool is_young)
{
    struct jit_code *jit = NEW(struct jit_code);
    jit->symbolizer = symbolizer;
    jit->pid = pid;
    jit->is_young = is_young;
    pthread_mutex_init(&jit->lock, NULL);
    return jit;
}

void jit_code_destroy(struct jit_code *jit)
{
    jitdump_deinit(&jit->dump);
    code_ranges_deinit(&jit->ranges);
    out_deinit(&jit->map_text);
    pthread_mutex_destroy(&jit->lock);
    free(jit->dump_path);
    free(jit);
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

/* Takes over `path`, and gives it back if there is such a file. */
static char *if_present(char *path, struct object *noting)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    if (noting)
        object_note_attempt(noting, path, "not found");
    free(path);
    return NULL;
}

/* Looks for a file that the process wrote at `path`: first where the user may have put a copy. */
static char *find_file(const struct jit_code *jit, const char *path, struct object *noting)
{
    const struct symbol_options *options = jit->symbolizer->options;
    const char *beside = jit->symbolizer->origin.directory;
    char *found = NULL;
    for (size_t i = 0; !found && i < options->search.count; i++)
        found = if_present(mem_printf("%s/%s", options->search.items[i], path_base(path)), noting);
    if (!found && options->symfs)
        found = if_present(mem_printf("%s%s", options->symfs, path), noting);
    if (!found && beside)
        found = if_present(mem_printf("%s/%s", beside, path_base(path)), noting);
    return found ? found : if_present(mem_strdup(path), noting);
}

void jit_code_set_dump(struct jit_code *jit, const char *path)
{
    if (jit->dump_found)
        return;
    char *found = find_file(jit, path, NULL);
    if (!found && symbolizer_may_be_on_recorded_host(jit->symbolizer))
        found = if_present(mem_printf("/proc/%" PRId32 "/root%s", jit->pid, path), NULL);
    free(jit->dump_path);
    jit->dump_found = found;
    jit->dump_path = found ? found : mem_strdup(path);
}

void jit_code_catch_up(struct jit_code *jit)
{
    struct stat status;
    int fd = jit->dump_found ? file_open_regular(jit->dump_path, &status) : -1;
    if (fd < 0)
        return;
    jitdump_read(&jit->dump, fd, status.st_size);
    close(fd);
}

bool jit_code_is_timed(const struct jit_code *jit)
{
    return jit->dump_found && jit->symbolizer->origin.monotonic_clock &&
           !jit->dump.has_cpu_timestamps;
}

u32 jit_code_load_at(const struct jit_code *jit, u64 runtime_addr, u64 time)
{
    const struct jit_load *load = jitdump_find(&jit->dump, runtime_addr, time);
    return load ? load->id : 0;
}

u32 jit_code_load_in_trace(const struct jit_code *jit, u64 runtime_addr, u64 tsc, bool *is_passing)
{
    const struct jit_load *load = jitdump_find(&jit->dump, runtime_addr, UINT64_MAX);
    *is_passing = load && load->reuses;
    if (*is_passing)
        load = jit->dump.has_cpu_timestamps ? jitdump_find(&jit->dump, runtime_addr, tsc) : NULL;
    return load ? load->id : 0;
}

struct span jit_code_bytes(struct jit_code *jit, u32 id, u64 *start)
{
    struct jit_load *load = jit->dump.loads.items[id - 1];
    struct stat status;
    pthread_mutex_lock(&jit->lock);
    int fd = load->code || !load->code_offset ? -1 : file_open_regular(jit->dump_path, &status);
    if (fd >= 0) {
        int failure;
        u8 *code = arena_alloc(&jit->dump.arena, load->size);
        if (file_read_at(fd, code, load->size, load->code_offset, &failure) == load->size)
            load->code = code;
        close(fd);
    }
    struct span bytes = {load->code, load->code ? load->size : 0};
    pthread_mutex_unlock(&jit->lock);
    *start = load->start;
    return bytes;
}

u16 jit_code_machine(const struct jit_code *jit)
{
    return jit->dump.machine;
}

/* A process in a container names its map for the pid that it has there. */
static char *find_map_in_container(const struct jit_code *jit)
{
    char *status_path = mem_printf("/proc/%" PRId32 "/status", jit->pid), *found = NULL;
    struct out status = {0};
    file_read_whole(status_path, &status, MIB);
    char *pids = strstr(out_string(&status), "\nNSpid:\t");
    if (pids) {
        pids[1 + strcspn(pids + 1, "\n")] = '\0';
        long inner_pid = strtol(strrchr(pids, '\t'), NULL, 10);
        found = if_present(
            mem_printf("/proc/%" PRId32 "/root/tmp/perf-%ld.map", jit->pid, inner_pid), NULL);
    }
    out_deinit(&status);
    free(status_path);
    return found;
}

/* Maps stay in /tmp for good, and pids come round again. */
static bool is_stale(const struct jit_code *jit, const char *path)
{
    struct stat status;
    return jit->is_young && stat(path, &status) == 0 &&
           file_time(status.st_mtim) < jit->symbolizer->origin.began;
}

static void read_perf_map(struct jit_code *jit, struct object *object)
{
    char *usual_path = mem_printf("/tmp/perf-%" PRId32 ".map", jit->pid);
    char *path = find_file(jit, usual_path, object);
    free(usual_path);
    if (!path && symbolizer_may_be_on_recorded_host(jit->symbolizer))
        path = find_map_in_container(jit);
    if (path && is_stale(jit, path)) {
        object_note_attempt(object, path, "older than the process");
        free(path);
        return;
    }
    if (!path)
        return;

    int failure = file_read_whole(path, &jit->map_text, PERF_MAP_LIMIT);
    size_t bad_line = failure ? 0 : code_ranges_add_perf_map(&jit->ranges, &jit->map_text);
    object_note_attempt(object, path, failure ? "cannot be read" : "used");
    if (failure)
        object_add_caveat(object, "cannot read %s: %s", path, strerror(failure));
    if (bad_line)
        object_add_caveat(object,
                          "line %zu of %s is not \"START SIZE NAME\", and such lines are skipped",
                          bad_line, path);
    free(path);
}

static void read_ranges(struct jit_code *jit, struct object *object)
{
    const struct jitdump *dump = &jit->dump;
    if (jit->dump_path)
        object_note_attempt(object, jit->dump_path, jit->dump_found ? "used" : "not found");
    if (dump->fault)
        object_add_caveat(object, "%s is read only up to offset %" PRIu64 ": %s", jit->dump_path,
                          dump->offset, dump->fault);
    vec_foreach (load, &dump->loads)
        code_ranges_add(&jit->ranges, (*load)->start, (*load)->size, (*load)->name);
    if (!dump->loads.count)
        read_perf_map(jit, object);
    code_ranges_finish(&jit->ranges);
}

const char *jit_name(struct object *object, u64 runtime_addr, u32 load, enum gap *why_not)
{
    struct jit_code *jit = object->jit;
    pthread_mutex_lock(&jit->lock);
    if (!jit->has_ranges)
        read_ranges(jit, object);
    jit->has_ranges = true;
    pthread_mutex_unlock(&jit->lock);

    *why_not = load || jit->ranges.ranges.count ? GAP_NONE : GAP_NO_JIT_NAMES;
    if (load)
        return jit->dump.loads.items[load - 1]->name;
    return *why_not ? NULL : code_ranges_find(&jit->ranges, runtime_addr, why_not);
}
