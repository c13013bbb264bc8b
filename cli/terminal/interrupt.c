#include "cli/terminal/interrupt.h"

#include "base/io/file_watch.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/terminal/status_line.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRACE_SECONDS 3
#define POLLS_PER_SECOND 1000

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct unfinished_output {
    const char *_Atomic file_to_unlink;
    const struct file_tail *_Atomic tail_to_truncate;
};

/* These are global because a signal handler takes no context. */
static volatile sig_atomic_t was_interrupted;
static struct unfinished_output main_output;
static _Thread_local struct unfinished_output task_output;
static _Thread_local bool is_in_task;
static atomic_uint running_tasks;
static atomic_bool is_ending;
static const struct exit_hook *_Atomic exit_hook;

static struct unfinished_output *own_output(void)
{
    return is_in_task ? &task_output : &main_output;
}

const char *interrupt_unlink_on_exit(const char *path)
{
    return atomic_exchange(&own_output()->file_to_unlink, path);
}

const struct file_tail *interrupt_truncate_on_exit(const struct file_tail *tail)
{
    return atomic_exchange(&own_output()->tail_to_truncate, tail);
}

/* The signals are left to the main thread, which can then wait for every task. */
void interrupt_begin_task(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
        sigaddset(&blocked, fatal_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);

    is_in_task = true;
    running_tasks++;
    if (is_ending) {
        interrupt_end_task();
        for (;;)
            pause();
    }
}

void interrupt_end_task(void)
{
    running_tasks -= is_in_task;
    is_in_task = false;
}

void interrupt_run_on_exit(const struct exit_hook *hook)
{
    exit_hook = hook;
    while (is_ending) /* another thread is ending the program, and may be running the hook */
        pause();
}

/* Once poll() says so, a pipe takes PIPE_BUF bytes without blocking. */
bool interrupt_print(const char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += PIPE_BUF) {
        struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
        if (poll(&output, 1, GRACE_SECONDS * POLLS_PER_SECOND) != 1 || output.revents != POLLOUT ||
            write_all(STDERR_FILENO, bytes + done, MIN(size - done, PIPE_BUF)))
            return false;
    }
    return true;
}

void interrupt_clean_up(void)
{
    is_ending = true;
    const char *path = own_output()->file_to_unlink;
    if (path)
        unlink(path);
    const struct file_tail *tail = own_output()->tail_to_truncate;
    if (tail)
        file_cut_tail(tail);
    status_line_abandon();

    /* A task may never finish, as when it waits for a lock that a crashed thread holds. */
    interrupt_end_task();
    for (int polls = 0; running_tasks && polls < GRACE_SECONDS * POLLS_PER_SECOND; polls++)
        poll(NULL, 0, 1);
    const struct exit_hook *hook = atomic_exchange(&exit_hook, NULL);
    if (hook)
        hook->run(hook->context);
}

static void on_fatal_signal(int number)
{
    interrupt_clean_up();
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_once(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESETHAND}, NULL);
}

static bool is_handled_by(int number, void (*handler)(int))
{
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == handler;
}

/* Nothing can be allocated here, so a byte that might need escaping becomes a question mark. */
static void write_plainly(const char *text)
{
    for (; *text; text++)
        write_all(STDERR_FILENO, *text >= ' ' && *text <= '~' ? text : "?", 1);
}

/*
 * The libraries validate a mapped file and then trust it, so they can crash if it changes
 * afterwards.
 */
static void on_crash(int number)
{
    const char *path = file_watch_explain_crash();
    if (!path) {
        on_fatal_signal(number);
        return;
    }
    interrupt_clean_up();
    write_plainly("perfconv: ");
    write_plainly(path);
    write_plainly(
        ": the file changed while it was being read; try again when nothing is writing to it");
    write_all(STDERR_FILENO, "\n", 1);
    _exit(STATUS_FAILED);
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    if (info->si_code != BUS_ADRERR || !file_watch_replace_lost_page(info->si_addr))
        on_crash(number);
    errno = saved_errno;
}

void interrupt_install(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
        if (is_handled_by(fatal_signals[i], SIG_DFL))
            handle_once(fatal_signals[i], on_fatal_signal);
    }
    static const int crashes[] = {SIGSEGV, SIGABRT};
    for (size_t i = 0; i < ARRAY_SIZE(crashes); i++) {
        if (is_handled_by(crashes[i], SIG_DFL)) /* a sanitizer has its own handlers */
            sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, NULL);
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
}

static void on_alarm(int number)
{
    (void)number;
    int saved_errno = errno;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, 0) <= 0) /* the writer is silent, and has not gone */
        on_fatal_signal(SIGINT);
    else if (!(input.revents & POLLHUP))
        alarm(GRACE_SECONDS);
    errno = saved_errno;
}

static void on_interrupt(int number)
{
    (void)number;
    was_interrupted = true;
    handle_once(SIGINT, on_fatal_signal);
    alarm(GRACE_SECONDS);
}

void interrupt_begin(const char *path)
{
    struct stat status;
    if (!text_equal(path, "-") || fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode) ||
        !is_handled_by(SIGINT, on_fatal_signal))
        return;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    handle_once(SIGINT, on_interrupt);
}

static bool is_whole_stream(const struct input *input)
{
    return input && input->container && text_equal(input->container, "pipe") &&
           !input->corruption.count;
}

void interrupt_end(const struct input *input)
{
    if (is_in_task) /* which reads no pipe */
        return;
    if (is_handled_by(SIGINT, on_interrupt))
        handle_once(SIGINT, on_fatal_signal);
    alarm(0);
    if (was_interrupted && !is_whole_stream(input))
        raise(SIGINT);
    was_interrupted = false;
}
