/*
 * pt-step [--from-entry] [--no-aslr] LOG PROGRAM [ARGUMENT...]
 *
 * Runs a program and its descendants an instruction at a time, and writes a step log. With
 * --from-entry the first dynamic loader runs unobserved. It exits as the program did.
 *
 * Threads take turns, so that the log has one order. A system call is not stepped over but run with
 * PTRACE_SYSCALL: the stop at its entry proves that it ran, and others go on while it blocks.
 */
#include "tests/tracer/fail.h"
#include "tests/tracer/observer.h"

#include <errno.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEPS_PER_TURN 400
#define CODE_SEGMENT_32 0x23
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80)
#define SYSTEM_CALL_LENGTH 2
#define BREAKPOINT 0xcc

enum task_state {
    UNBORN, /* its first stop is yet to come */
    STOPPED,
    STEPPING,
    DELIVERING, /* on its way to the first instruction of a signal handler */
    IN_KERNEL,
    DEAD,
};

struct task {
    int tid;
    enum task_state state;
    bool is_announced; /* its maker has reported it */
    bool will_restart; /* its system call was interrupted, and runs again unless a handler does */
    int signal;        /* to pass on */
    struct user_regs_struct registers;
    struct instruction instruction; /* the one being stepped */
    u32 code;
};

struct stepper {
    struct observer observer;
    TABLE(struct task) tasks;
    int first_pid, exit_status;
};

/* A task can be killed at any time. Then a request fails, and waitpid() tells the rest. */
static void request(int what, int tid, uintptr_t data)
{
    if (ptrace(what, tid, NULL, data) < 0 && errno != ESRCH)
        fail("ptrace request %d failed: %m", what);
}

static void read_registers(struct task *task)
{
    request(PTRACE_GETREGS, task->tid, (uintptr_t)&task->registers);
}

static unsigned bits_of(const struct task *task)
{
    return task->registers.cs == CODE_SEGMENT_32 ? 32 : 64;
}

static struct log_position position_of(const struct task *task)
{
    return (struct log_position){task->registers.rip, task->registers.rsp};
}

static void resume(struct stepper *stepper, struct task *task)
{
    int signal_number = task->signal;
    task->signal = 0;
    if (signal_number && proc_has_handler(task->tid, signal_number)) {
        observe_stop(&stepper->observer, task->tid, LOG_SIGNAL, signal_number, position_of(task));
        task->state = DELIVERING;
        task->will_restart = false;
        request(PTRACE_SINGLESTEP, task->tid, signal_number);
        return;
    }
    u64 address = task->registers.rip - (task->will_restart ? SYSTEM_CALL_LENGTH : 0);
    task->code =
        observe_code(&stepper->observer, task->tid, address, bits_of(task), &task->instruction);
    task->state = STEPPING;
    request(instruction_enters_kernel(&task->instruction) ? PTRACE_SYSCALL : PTRACE_SINGLESTEP,
            task->tid, signal_number);
}

static void on_step(struct stepper *stepper, struct task *task)
{
    u64 stack_pointer = task->registers.rsp;
    read_registers(task);
    bool is_repeating =
        task->instruction.kind == REPEATED && task->registers.rip == task->instruction.address;
    if (task->state == STEPPING && !is_repeating) {
        if (task->code == NO_ID)
            fail("cannot decode what ran at %#" PRIx64, task->instruction.address);
        observe_step(&stepper->observer, task->tid, task->code, stack_pointer);
    }
    task->state = STOPPED;
}

/* The kernel's private errno values, ERESTARTSYS to ERESTART_RESTARTBLOCK. */
static bool asks_for_restart(const struct task *task)
{
    i64 result = bits_of(task) == 32 ? (i32)task->registers.rax : (i64)task->registers.rax;
    return (i32)task->registers.orig_rax >= 0 &&
           (result == -512 || result == -513 || result == -514 || result == -516);
}

static void on_system_call(struct stepper *stepper, struct task *task)
{
    if (task->state == STEPPING) {
        observe_step(&stepper->observer, task->tid, task->code, task->registers.rsp);
        task->state = IN_KERNEL;
        request(PTRACE_SYSCALL, task->tid, 0);
        return;
    }
    read_registers(task);
    task->will_restart = asks_for_restart(task);
    task->state = STOPPED;
    observe_changes(&stepper->observer, task->tid);
}

/* These come in the middle of a system call. */
static void on_event(struct stepper *stepper, int tid, int event)
{
    unsigned long message = 0;
    request(PTRACE_GETEVENTMSG, tid, (uintptr_t)&message);
    int other = (int)message;
    if (event == PTRACE_EVENT_EXEC) {
        if (other != tid)
            fail("cannot follow an exec by any thread but the first");
        observe_exec(&stepper->observer, tid);
    } else if (other) {
        observe_task(&stepper->observer, tid, other);
        table_entry(&stepper->tasks, &other)->is_announced = true;
    }
    request(PTRACE_SYSCALL, tid, 0);
}

static void on_death(struct stepper *stepper, struct task *task, int status)
{
    if (task->is_announced)
        observe_stop(&stepper->observer, task->tid, LOG_EXIT, 0, position_of(task));
    task->state = DEAD;
    if (task->tid == stepper->first_pid)
        stepper->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* False if there was nothing to report. It may move the tasks. */
static bool await_report(struct stepper *stepper, int flags)
{
    int status;
    int tid = waitpid(-1, &status, __WALL | flags);
    if (tid <= 0)
        return false;

    struct task *task = table_entry(&stepper->tasks, &tid);
    if (!WIFSTOPPED(status)) {
        on_death(stepper, task, status);
    } else if (status >> 16) {
        on_event(stepper, tid, status >> 16);
    } else if (WSTOPSIG(status) == SYSTEM_CALL_STOP) {
        on_system_call(stepper, task);
    } else if (WSTOPSIG(status) == SIGTRAP) {
        on_step(stepper, task);
    } else {
        read_registers(task);
        task->signal = task->state == UNBORN ? 0 : WSTOPSIG(status);
        task->state = STOPPED;
    }
    return true;
}

/* False if the task could not run. */
static bool take_turn(struct stepper *stepper, size_t id)
{
    int steps = 0;
    for (; steps < STEPS_PER_TURN; steps++) {
        struct task *task = &stepper->tasks.items[id];
        if (task->state != STOPPED || !task->is_announced)
            break;
        resume(stepper, task);
        while (stepper->tasks.items[id].state == STEPPING ||
               stepper->tasks.items[id].state == DELIVERING) {
            if (!await_report(stepper, 0))
                fail("a thread vanished");
        }
    }
    return steps > 0;
}

static bool any_is_busy_in_kernel(const struct stepper *stepper)
{
    for (size_t id = 0; id < stepper->tasks.count; id++) {
        const struct task *task = &stepper->tasks.items[id];
        if ((task->state == IN_KERNEL || task->state == UNBORN) && !proc_is_blocked(task->tid))
            return true;
    }
    return false;
}

/*
 * Lets each system call return or block, or the order of turns would depend on the machine's load.
 * False if there was nothing to report.
 */
static bool settle(struct stepper *stepper)
{
    for (bool any_reported = false;;) {
        if (await_report(stepper, WNOHANG))
            any_reported = true;
        else if (any_is_busy_in_kernel(stepper))
            sched_yield();
        else
            return any_reported;
    }
}

static void run(struct stepper *stepper)
{
    for (bool any_ran = true; any_ran || await_report(stepper, 0);) {
        any_ran = false;
        for (size_t id = 0; id < stepper->tasks.count; id++) {
            any_ran |= take_turn(stepper, id);
            any_ran |= settle(stepper);
        }
    }
}

static void await_trap(struct task *task)
{
    int status;
    if (waitpid(task->tid, &status, 0) < 0 || !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)
        fail("the program did not start");
    read_registers(task);
}

static void run_to_entry_point(struct task *task)
{
    u64 entry = proc_entry_point(task->tid, bits_of(task));
    int memory = proc_open_memory(task->tid);
    u8 original, breakpoint = BREAKPOINT;
    if (pread(memory, &original, 1, (off_t)entry) != 1 ||
        pwrite(memory, &breakpoint, 1, (off_t)entry) != 1)
        fail("cannot set a breakpoint: %m");
    request(PTRACE_CONT, task->tid, 0);
    await_trap(task);
    if (pwrite(memory, &original, 1, (off_t)entry) != 1)
        fail("cannot remove a breakpoint: %m");
    close(memory);
    task->registers.rip = entry;
    request(PTRACE_SETREGS, task->tid, (uintptr_t)&task->registers);
}

/* Tracer and tracee never run at once, and a step is much faster if no other CPU must wake. */
static void stay_on_this_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(MAX(sched_getcpu(), 0), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void launch(struct stepper *stepper, char **command, bool from_entry)
{
    int pid = fork();
    if (pid < 0)
        fail("cannot fork: %m");
    if (pid == 0) {
        request(PTRACE_TRACEME, 0, 0);
        execvp(command[0], command);
        fail("cannot run %s: %m", command[0]);
    }
    struct task *task = table_entry(&stepper->tasks, &pid);
    await_trap(task);
    request(PTRACE_SETOPTIONS, pid,
            PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC);
    if (from_entry)
        run_to_entry_point(task);
    task->state = STOPPED;
    task->is_announced = true;
    stepper->first_pid = pid;
    observe_task(&stepper->observer, 0, pid);
    observe_exec(&stepper->observer, pid);
}

int main(int count, char **arguments)
{
    bool from_entry = false;
    int at = 1;
    for (; at < count && arguments[at][0] == '-'; at++) {
        if (strcmp(arguments[at], "--from-entry") == 0)
            from_entry = true;
        else if (strcmp(arguments[at], "--no-aslr") != 0)
            fail("there is no option %s", arguments[at]);
        else if (personality(ADDR_NO_RANDOMIZE) < 0)
            fail("cannot turn off ASLR: %m");
    }
    if (count - at < 2)
        fail("usage: [--from-entry] [--no-aslr] LOG PROGRAM [ARGUMENT...]");

    struct stepper stepper = {0};
    observer_init(&stepper.observer, arguments[at]);
    stay_on_this_cpu();
    launch(&stepper, &arguments[at + 1], from_entry);
    run(&stepper);
    observer_deinit(&stepper.observer);
    table_deinit(&stepper.tasks);
    return stepper.exit_status;
}
