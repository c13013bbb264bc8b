/*
 * pt-encode LOG OUTPUT [OPTION=VALUE...]
 *
 * Turns a step log into the perf.data that `perf record -e intel_pt//u` would have written. With
 * ledger=PATH it also says what became of each instruction. A log on standard input ("-") can have
 * only one thread, since the file starts with a list of them.
 */
#include "tests/tracer/fail.h"
#include "tests/tracer/log.h"
#include "tests/tracer/machine.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

struct replay {
    struct machine machine;
    struct thread *thread;
    VEC(struct instruction) codes;
    u32 *waiting; /* for each thread: 1 + its last step, whose successor is not known yet, or 0 */
    struct build_id vdso_id;
};

static struct build_id build_id_of(Elf *elf)
{
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    struct build_id id =
        size > 0 ? build_id_from((struct span){bytes, size}) : (struct build_id){0};
    elf_end(elf);
    return id;
}

static struct build_id build_id_of_file(const char *path)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return (struct build_id){0};
    struct build_id id = build_id_of(elf_begin(fd, ELF_C_READ_MMAP, NULL));
    close(fd);
    return id;
}

static struct thread *find_thread(struct replay *replay, u32 tid)
{
    for (size_t i = 0; i < replay->machine.thread_count; i++) {
        if (replay->machine.threads[i].task.tid == tid)
            return &replay->machine.threads[i];
    }
    fail("thread %u is unknown", tid);
}

static u32 *waiting_step(struct replay *replay)
{
    return &replay->waiting[replay->thread - replay->machine.threads];
}

/* The thread has got to `address`, which completes its last step. */
static void arrive(struct replay *replay, u64 address)
{
    u32 *waiting = waiting_step(replay);
    if (*waiting)
        machine_execute(&replay->machine, replay->thread, &replay->codes.items[*waiting - 1],
                        address);
    *waiting = 0;
}

static void on_step(struct replay *replay, u32 code)
{
    if (code >= replay->codes.count)
        fail("instruction %u is unknown", code);
    const struct instruction *instruction = &replay->codes.items[code];
    arrive(replay, instruction->address);
    *waiting_step(replay) = code + 1;
    if (instruction_enters_kernel(instruction))
        arrive(replay, instruction_end(instruction));
}

static void on_code(struct replay *replay, const struct log_code *code)
{
    struct instruction instruction;
    if (!instruction_decode(&instruction, code->address, (struct span){code->bytes, code->length},
                            code->bits))
        fail("cannot decode the instruction at %#" PRIx64, code->address);
    vec_push(&replay->codes, instruction);
}

/* A thread that is in the kernel when another's turn comes is taken to have blocked. */
static void on_thread(struct replay *replay, u32 tid)
{
    struct core *core = replay->thread->core;
    if (core && !core->flow.in_user_mode && replay->thread->task.tid != tid)
        core_switch(&replay->machine, core, NULL);
    replay->thread = find_thread(replay, tid);
}

static void on_task(struct replay *replay, struct log_task task)
{
    struct thread *maker = replay->thread, *child = find_thread(replay, task.tid);
    child->parent = task.pid == maker->task.pid ? maker->parent : maker->task;
    child->traced = maker->traced;
    record_fork(machine_begin_change(&replay->machine, maker), task);
    machine_end_change(&replay->machine, maker);
}

static void on_name(struct replay *replay, const char *name, bool by_exec)
{
    record_comm(machine_begin_change(&replay->machine, replay->thread), name, by_exec);
    machine_end_change(&replay->machine, replay->thread);
    if (by_exec && replay->machine.options->filter.path)
        replay->thread->traced = (struct range){0};
}

/* As the kernel does, when the file that a filter names is mapped. */
static void place_filter(struct replay *replay, const struct log_map *map, const char *path)
{
    const struct filter *filter = &replay->machine.options->filter;
    if (!filter->path || strcmp(filter->path, path) != 0 ||
        filter->file_offset - map->file_offset >= map->end - map->start)
        return;
    u64 start = map->start + filter->file_offset - map->file_offset;
    for (size_t i = 0; i < replay->machine.thread_count; i++) {
        if (replay->machine.threads[i].task.pid == replay->thread->task.pid)
            replay->machine.threads[i].traced = (struct range){start, start + filter->size};
    }
}

static void on_map(struct replay *replay, const struct log_map *map)
{
    const char *path = (const char *)(map + 1);
    bool is_vdso = strcmp(path, "[vdso]") == 0;
    struct build_id id = is_vdso ? replay->vdso_id : build_id_of_file(path);
    record_mmap(machine_begin_change(&replay->machine, replay->thread), map, path, &id);
    machine_end_change(&replay->machine, replay->thread);
    if (id.size && !replay->machine.options->build_id_mmaps)
        perf_file_build_id(&replay->machine.file,
                           is_vdso && map->start <= UINT32_MAX ? "[vdso32]" : path, &id);
    place_filter(replay, map, path);
}

static void replay_record(struct replay *replay, const struct log_header *header)
{
    const void *body = header + 1;
    switch (header->type) {
    case LOG_STEP:
        on_step(replay, header->value);
        break;
    case LOG_CODE:
        on_code(replay, body);
        break;
    case LOG_THREAD:
        on_thread(replay, header->value);
        break;
    case LOG_TASK:
        on_task(replay, *(const struct log_task *)body);
        break;
    case LOG_NAME:
        on_name(replay, body, header->value);
        break;
    case LOG_VDSO:
        replay->vdso_id = build_id_of(elf_memory((char *)body, 8 * (size_t)header->words));
        break;
    case LOG_MAP:
        on_map(replay, body);
        break;
    case LOG_SIGNAL:
        arrive(replay, ((const struct log_position *)body)->address);
        core_interrupt(&replay->machine, schedule(&replay->machine, replay->thread));
        break;
    case LOG_EXIT:
        arrive(replay, ((const struct log_position *)body)->address);
        machine_exit(&replay->machine, replay->thread);
        break;
    default:
        fail("the step log has a record of type %u", header->type);
    }
}

/* Takes the first task from `reader`, and looks ahead for the rest if it can. */
static task_vec list_tasks(struct log_reader *reader, const char *path)
{
    task_vec tasks = {0};
    const struct log_header *header = log_read(reader);
    if (!header || header->type != LOG_TASK)
        fail("%s is not a step log", path);
    vec_push(&tasks, *(const struct log_task *)(header + 1));
    if (strcmp(path, "-") == 0)
        return tasks;

    struct log_reader ahead;
    log_reader_init(&ahead, path);
    log_read(&ahead);
    while ((header = log_read(&ahead))) {
        if (header->type == LOG_TASK)
            vec_push(&tasks, *(const struct log_task *)(header + 1));
    }
    log_reader_deinit(&ahead);
    return tasks;
}

int main(int count, char **arguments)
{
    struct options options;
    struct log_reader reader;
    options_init(&options, count, arguments);
    log_reader_init(&reader, options.log);
    elf_version(EV_CURRENT);

    task_vec tasks = list_tasks(&reader, options.log);
    struct replay replay = {.waiting = NEW_ARRAY(u32, tasks.count)};
    machine_init(&replay.machine, &options, &tasks);
    replay.thread = replay.machine.threads;
    const struct log_header *header;
    while (replay.machine.executed < options.limit && (header = log_read(&reader)))
        replay_record(&replay, header);
    if (replay.machine.executed < options.limit && options.limit != UINT64_MAX)
        fail("the program ran only %" PRIu64 " instructions", replay.machine.executed);
    machine_deinit(&replay.machine);

    free(replay.waiting);
    vec_deinit(&replay.codes);
    vec_deinit(&tasks);
    log_reader_deinit(&reader);
    options_deinit(&options);
    return 0;
}
