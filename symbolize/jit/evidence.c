#include "symbolize/jit/evidence.h"

#include "base/io/file.h"
#include "base/io/file_stamp.h"

/* Files and runtimes use coarser clocks than perf does, and archives round dates down. */
#define CLOCK_SLACK (2 * NS_PER_SECOND)

/* How far the clock of another machine may be ahead of this one's. */
#define CLOCK_SKEW (3600 * NS_PER_SECOND)

/* Without randomization, mappings start just below the top of a 47-bit or 48-bit address space. */
#define TOP_OF_47_BITS BIT(47)
#define UNRANDOMIZED_DEPTH BIT(33)

void jit_process_add_memory(struct jit_process *process, u64 start, u64 end)
{
    vec_push(&process->memory, {start, end});
    /* A runtime that changes protections reports the same memory again and again. */
    if (process->memory.count > 2 * process->merged_count)
        jit_process_merge_memory(process);
}

void jit_process_merge_memory(struct jit_process *process)
{
    if (process->memory.count == process->merged_count)
        return;
    vec_sort(&process->memory, compare_leading_u64, NULL);
    struct address_range *last = process->memory.items;
    vec_foreach (range, &process->memory) {
        if (range->start > last->end)
            *++last = *range;
        last->end = MAX(last->end, range->end);
    }
    process->merged_count = process->memory.count = last + 1 - process->memory.items;
}

bool jit_process_has_address(const struct jit_process *process, u64 runtime_addr)
{
    size_t count = vec_count_up_to(&process->memory, runtime_addr);
    return count && runtime_addr < process->memory.items[count - 1].end;
}

bool jit_process_is_randomized(const struct jit_process *process)
{
    vec_foreach (range, &process->memory) {
        if (range->start <= UINT32_MAX ||
            range->start % TOP_OF_47_BITS > TOP_OF_47_BITS - UNRANDOMIZED_DEPTH)
            return false;
    }
    return true;
}

/* Returns a date no later than the start of the process, or 0 if none is known. */
static u64 start_date(const struct jit_process *process)
{
    const struct recording_host *origin = process->env->origin;
    if (!process->start_time)
        return 0;
    /*
     * A copy of a very short recording can be mistaken for the original, which makes `began` too
     * late. The recording's clock data reveals that.
     */
    u64 by_clock = origin->wall_offset + process->start_time;
    if (!origin->wall_offset || (origin->began && origin->began <= by_clock))
        return origin->began;
    return by_clock > CLOCK_SLACK ? by_clock - CLOCK_SLACK : 0;
}

/* Returns a date no earlier than the exit of the process, or 0 if none is known. */
static u64 exit_date(const struct jit_process *process)
{
    const struct recording_host *origin = process->env->origin;
    u64 time = process->process->last_exit;
    if (!process->process->has_exited)
        return 0;
    return origin->wall_offset && time ? origin->wall_offset + time : origin->ended;
}

bool jit_process_has_start_date(const struct jit_process *process)
{
    return start_date(process);
}

/* Whether the file's mtime is when a process wrote it, and not when it was later copied. */
static bool has_original_date(const struct jit_process *process, const struct jit_file *file)
{
    const struct symbol_env *env = process->env;
    struct stat root;
    if (file_time(file->status.st_mtim) > file_clock_now() + CLOCK_SKEW)
        return true;
    /* A tree that was copied without its dates has a new date on its root too. */
    if (file->kind == JIT_FILE_UNDER_SYMFS)
        return stat(env->options->symfs, &root) == 0 &&
               file_time(root.st_mtim) <= exit_date(process);
    /*
     * Users of perf often copy a map from the recorded host to /tmp. If its addresses are
     * randomized, they are enough to verify it.
     */
    return file->kind == JIT_FILE_ORIGINAL &&
           (env_may_be_recorded_host(env) || !jit_process_is_randomized(process));
}

const char *jit_check_date(const struct jit_process *process, const struct jit_file *file)
{
    u64 written = file_time(file->status.st_mtim), ended = exit_date(process);
    bool is_rounded = !file->status.st_mtim.tv_nsec;
    if (written + (is_rounded ? CLOCK_SLACK : 0) < start_date(process))
        return "older than the process";
    if (ended && written > ended + CLOCK_SLACK && has_original_date(process, file))
        return "dated after the process ended";
    return NULL;
}

const char *jit_check_times(const struct jit_process *process, const struct jitdump *dump,
                            bool has_all_samples)
{
    const struct recording_host *origin = process->env->origin;
    if (!dump->loads.count || !origin->monotonic_clock || dump->has_cpu_timestamps)
        return NULL;
    if (add_saturating(dump->last_time, CLOCK_SLACK) < process->start_time)
        return "for code that was loaded before the process began";
    if (process->process->has_exited && process->process->last_exit &&
        dump->first_time > process->process->last_exit)
        return "for code that was loaded after the process ended";
    if (origin->wall_offset && origin->ended &&
        add_saturating(origin->wall_offset, dump->first_time) > origin->ended + CLOCK_SLACK &&
        has_all_samples)
        return "for code that was loaded after the recording ended";
    return NULL;
}
