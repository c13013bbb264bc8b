/*
 * The targets that put their input in a file and convert it, since it is in loading and writing
 * that parsed values do their harm. The input's size chooses the command, so a finding is a plain
 * file of its format.
 */
#include "base/io/file.h"
#include "base/memory.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

/* seeds.py knows these too. */
#define NEXT_FILE "--next file--"
#define TRACE_HOLE "--the trace goes here--"
#define TRACE_HOLE_SIZE 1024
#define TRACE_FORMS 5

#define DIRECTORY_PARTS 3
#define KERNEL_FILES "--kallsyms kallsyms --vmlinux vmlinux"

/* clang-format off */
static const char *const of_any_input[] = {
    "folded",
    "folded --tid --all --addrs --srcline --weight samples",
    "folded --collapse-recursion --hide ^m --root pool --names full",
    "folded --base input --normalize --granularity object",
    "flamegraph",
    "flamegraph --reverse --colors categories --event 1",
    "flamegraph --base other.folded --colors java",
    "pprof",
    "pprof --cpu-label --granularity line --focus a",
    "stats",
    "stats --by comm,object,file,line --format csv",
    "stats --function . --format json",
    "stats --event 0 --per 1 --across threads",
    "stats --base other.folded --fail-if growth>1%",
    "info -v",
    "info --format json other.folded",
    "chains --format svg",
    "heatmap",
    "report",
    "firefox",
    "perfetto --limit 20",
};

static const char *const of_recordings[] = {
    "flamegraph --flamechart",
    "folded --time 10%,90% --cpus 0-2",
    "branches",
    "branches --by address --format json",
    "chains --by function --format json",
    "heatmap --by function --format csv",
    "callgrind",
    "pgo --for go",
    "pgo --for llvm",
    "pgo --for bolt",
    "trace",
    "trace --instructions",
    "trace --packets",
    "stats --by function,address",
};

static const char *const of_tracepoints[] = {
    "folded --event wall --wakers",
    "flamegraph --event wall --flamechart --time 10%,90%",
    "flamegraph --event off-cpu",
    "stats --event elapsed --root ancestry --by function,state,cpu",
    "stats --weight duration --by syscall,ret --where args0>0",
    "stats --event f --weight duration",
    "folded --event contention_begin --weight duration --root lock_addr",
    "stats --weight len --by kind,path,mac,buffer,field.pid",
    "pprof",
    "info",
    "report",
};

static const char *const of_names[] = {
    "folded --all --srcline",
    "folded --names full --no-inline",
    "stats --by function,object,line",
    "info -v",
    "pprof",
    "heatmap",
    "flamegraph",
};

static const char *const of_categories[] = {
    "chains",
    "chains --format svg",
    "chains --format json --category-order memory",
    "stats --by category --format csv",
    "stats --unmatched",
    "flamegraph",
    "report",
};
/* clang-format on */

#define CHOOSE(list, number) (list)[(number) % ARRAY_SIZE(list)]

static const char *recording_command(size_t number)
{
    number %= ARRAY_SIZE(of_any_input) + ARRAY_SIZE(of_recordings);
    return number < ARRAY_SIZE(of_any_input) ? of_any_input[number]
                                             : of_recordings[number - ARRAY_SIZE(of_any_input)];
}

static void put(const char *path, struct span bytes)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    CHECK(fd >= 0 && write_all(fd, bytes.bytes, bytes.size) == 0);
    close(fd);
}

static void run(const char *command, const char *inputs)
{
    char *line = mem_printf("%s %s", command, inputs);
    run_perfconv(line);
    free(line);
}

static const u8 *find(struct span bytes, const char *mark)
{
    return memmem(bytes.bytes, bytes.size, mark, strlen(mark));
}

/* Gives what comes before the next mark, and leaves what follows it. */
static struct span next_file(struct span *rest)
{
    const u8 *mark = find(*rest, NEXT_FILE);
    struct span file = {rest->bytes, mark ? (size_t)(mark - rest->bytes) : rest->size};
    size_t used = file.size + (mark ? strlen(NEXT_FILE) : 0);
    *rest = (struct span){rest->bytes + used, rest->size - used};
    return file;
}

void fuzz_perfdata(struct span input)
{
    const char *command = recording_command(input.size);
    put("input", input);
    if (!find(input, NEXT_FILE)) {
        run(command, "input " KERNEL_FILES);
        return;
    }
    put("directory/data", next_file(&input));
    for (int i = 0; i < DIRECTORY_PARTS; i++) {
        char *path = mem_printf("directory/data.%d", i);
        put(path, next_file(&input));
        free(path);
    }
    run(command, "directory " KERNEL_FILES);
}

/* The packets go into a sound recording. A zero is a PAD, so the rest of the hole is harmless. */
void fuzz_pt_flow(struct span input)
{
    char *path = mem_printf("form%zu.data", input.size % TRACE_FORMS);
    struct out recording = {0};
    CHECK(file_read_whole(path, &recording, MIB) == 0);
    u8 *hole = memmem(recording.bytes, recording.size, TRACE_HOLE, strlen(TRACE_HOLE));
    CHECK(hole);
    memset(hole, 0, TRACE_HOLE_SIZE);
    memcpy(hole, input.bytes, MIN(input.size, TRACE_HOLE_SIZE));
    put("input", (struct span){(const u8 *)recording.bytes, recording.size});
    run(recording_command(input.size), "input " KERNEL_FILES);
    out_deinit(&recording);
    free(path);
}

void fuzz_elf(struct span input)
{
    static const char *const recordings[] = {"program.data", "program.data", "without_id.data"};
    put("root/program", input);
    run(CHOOSE(of_names, input.size), CHOOSE(recordings, input.size));
}

void fuzz_jitdump(struct span input)
{
    static const char *const recordings[] = {"timed.data", "untimed.data", "traced.data"};
    put("root/jit-7.dump", input);
    run(CHOOSE(of_names, input.size), CHOOSE(recordings, input.size));
}

void fuzz_perf_map(struct span input)
{
    put("root/tmp/perf-7.map", input);
    run(CHOOSE(of_names, input.size), "mapped.data");
}

void fuzz_kallsyms(struct span input)
{
    put("input", input);
    run(CHOOSE(of_names, input.size), "kernel.data --kallsyms input");
}

/* These three differ in their seeds. perfconv tells a format by its content. */
static void convert_named_stacks(struct span input)
{
    put("input", input);
    run(CHOOSE(of_any_input, input.size), "input --kallsyms kallsyms");
}

void fuzz_folded(struct span input)
{
    convert_named_stacks(input);
}

void fuzz_pprof(struct span input)
{
    convert_named_stacks(input);
}

void fuzz_hpctoolkit(struct span input)
{
    convert_named_stacks(input);
}

/* The text has times, threads and addresses, so the commands for recordings apply too. */
void fuzz_tracepoints(struct span input)
{
    put("input", input);
    run(CHOOSE(of_tracepoints, input.size), "input " KERNEL_FILES);
}

void fuzz_perf_script(struct span input)
{
    put("input", input);
    run(recording_command(input.size), "input --kallsyms kallsyms");
}

void fuzz_categories(struct span input)
{
    bool is_folder = input.size % 4 == 0;
    put(is_folder ? "directory/memory_keywords" : "input", input);
    run(CHOOSE(of_categories, input.size),
        is_folder ? "other.folded --categories directory" : "other.folded --categories input");
}
