#include "tests/tracer/observer.h"

#include "tests/tracer/fail.h"

#include <fcntl.h>
#include <unistd.h>

void observer_init(struct observer *observer, const char *log_path)
{
    *observer = (struct observer){0};
    int fd = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        fail("cannot create %s: %m", log_path);
    out_init_file(&observer->log, fd);
}

void observer_deinit(struct observer *observer)
{
    if (out_flush(&observer->log) || close(observer->log.fd))
        fail("cannot write the step log");
    out_deinit(&observer->log);
    vec_foreach (process, &observer->processes) {
        close(process->memory);
        vec_deinit(&process->mappings);
    }
    table_deinit(&observer->codes);
    table_deinit(&observer->processes);
    table_deinit(&observer->threads);
}

static struct observed_process *process_of(struct observer *observer, int tid)
{
    int pid = table_entry(&observer->threads, &tid)->pid;
    return table_entry(&observer->processes, &pid);
}

int observer_memory(struct observer *observer, int tid)
{
    return process_of(observer, tid)->memory;
}

static struct out *log_of(struct observer *observer, int tid)
{
    if (observer->tid != tid)
        log_write(&observer->log, LOG_THREAD, tid, NULL, 0);
    observer->tid = tid;
    return &observer->log;
}

u32 observe_code(struct observer *observer, int tid, u64 address, unsigned bits,
                 struct instruction *instruction)
{
    struct log_code code = {.address = address, .bits = bits};
    u8 bytes[sizeof code.bytes];
    ssize_t got = pread(observer_memory(observer, tid), bytes, sizeof bytes, (off_t)address);
    *instruction = (struct instruction){.address = address};
    if (got <= 0 || !instruction_decode(instruction, address, (struct span){bytes, got}, bits))
        return NO_ID;

    code.length = instruction->length;
    code.kind = instruction->kind;
    memcpy(code.bytes, bytes, code.length);
    size_t known = observer->codes.count;
    u32 id = table_intern(&observer->codes, &code);
    if (id == known)
        log_write(&observer->log, LOG_CODE, 0, &code, sizeof code);
    return id;
}

void observe_step(struct observer *observer, int tid, u32 code, u64 stack_pointer)
{
    log_write(log_of(observer, tid), LOG_STEP, code, &stack_pointer, sizeof stack_pointer);
}

void observe_stop(struct observer *observer, int tid, enum log_type type, u32 value,
                  struct log_position position)
{
    log_write(log_of(observer, tid), type, value, &position, sizeof position);
}

void observe_task(struct observer *observer, int maker, int tid)
{
    struct log_task task = {proc_pid(tid), tid};
    log_write(log_of(observer, maker), LOG_TASK, 0, &task, sizeof task);

    struct observed_thread *thread = table_entry(&observer->threads, &tid);
    thread->pid = (int)task.pid;
    proc_name(tid, thread->name);
    if (task.pid == task.tid) {
        struct observed_process *process = process_of(observer, tid);
        process->memory = proc_open_memory(tid);
        process->mappings = proc_executable_mappings(tid);
    }
}

static void observe_name(struct observer *observer, int tid, bool by_exec)
{
    char name[NAME_SIZE] = {0};
    struct observed_thread *thread = table_entry(&observer->threads, &tid);
    if (proc_name(tid, name) && (by_exec || strcmp(name, thread->name) != 0)) {
        memcpy(thread->name, name, sizeof name);
        log_write(log_of(observer, tid), LOG_NAME, by_exec, name, sizeof name);
    }
}

static void observe_mapping(struct observer *observer, int tid, const struct mapping *mapping)
{
    if (strcmp(mapping->path, "[vdso]") == 0) {
        size_t size = mapping->range.end - mapping->range.start;
        u8 *image = mem_alloc(size, 1);
        if (pread(observer_memory(observer, tid), image, size, (off_t)mapping->range.start) <= 0)
            fail("cannot read the vdso: %m");
        log_write(log_of(observer, tid), LOG_VDSO, 0, image, size);
        free(image);
    }
    log_write(log_of(observer, tid), LOG_MAP, 0, mapping,
              sizeof mapping->range + strlen(mapping->path) + 1);
}

void observe_changes(struct observer *observer, int tid)
{
    observe_name(observer, tid, false);
    struct observed_process *process = process_of(observer, tid);
    mapping_vec present = proc_executable_mappings(tid);
    vec_foreach (mapping, &present) {
        bool is_known = false;
        vec_foreach (known, &process->mappings)
            is_known |= memcmp(known, mapping, sizeof *mapping) == 0;
        if (!is_known)
            observe_mapping(observer, tid, mapping);
    }
    vec_deinit(&process->mappings);
    process->mappings = present;
}

void observe_exec(struct observer *observer, int tid)
{
    struct observed_process *process = process_of(observer, tid);
    close(process->memory);
    process->memory = proc_open_memory(tid);
    vec_deinit(&process->mappings);
    observe_name(observer, tid, true);
    observe_changes(observer, tid);
}
