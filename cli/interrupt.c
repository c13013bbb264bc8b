#include "cli/interrupt.h"

#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRACE_SECONDS 3

/* A signal handler has no other way to speak. */
static volatile sig_atomic_t was_interrupted;

static void on_alarm(int number)
{
    (void)number;
    int saved_errno = errno;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, 0) <= 0) /* the writer is silent, and has not gone */
        raise(SIGINT);
    else if (!(input.revents & POLLHUP))
        alarm(GRACE_SECONDS);
    errno = saved_errno;
}

static void on_interrupt(int number)
{
    (void)number;
    was_interrupted = true;
    alarm(GRACE_SECONDS);
}

void interrupt_begin(const char *path)
{
    struct stat status;
    struct sigaction before;
    sigaction(SIGINT, NULL, &before);
    if (!text_equal(path, "-") || fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode) ||
        before.sa_handler != SIG_DFL)
        return;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND},
              NULL);
}

void interrupt_end(bool got_whole_recording)
{
    struct sigaction current;
    sigaction(SIGINT, NULL, &current);
    if (current.sa_handler == on_interrupt)
        signal(SIGINT, SIG_DFL);
    alarm(0);
    if (was_interrupted && !got_whole_recording)
        raise(SIGINT);
    was_interrupted = false;
}
