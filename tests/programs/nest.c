/* Spends a moment at a known place in a known stack. The first argument says which. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, disable_tail_calls))
#define INLINE inline __attribute__((always_inline))
#define ROUNDS 30000000

#ifndef __clang__
#undef APART
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static volatile unsigned sink;
static volatile sig_atomic_t handled;

static INLINE void innermost(unsigned i)
{
    sink = sink * 31 + i;
}

static INLINE void inlined(unsigned i)
{
    innermost(i);
    innermost(i + 1);
}

APART static void leaf(void)
{
    volatile unsigned char gives_it_a_frame[256];
    for (unsigned i = gives_it_a_frame[0] = 0; i < ROUNDS; i++)
        inlined(i);
}

APART static void middle(void (*work)(void))
{
    work();
    sink++;
}

APART static void outer(void (*work)(void))
{
    middle(work);
    sink++;
}

APART static void recurse(int depth)
{
    volatile char room[200];
    room[0] = (char)depth;
    if (depth)
        recurse(depth - 1);
    else
        leaf();
    sink += room[0];
}

APART static void deep(void)
{
    recurse(150);
}

APART static void on_alarm(int number)
{
    leaf();
    handled = number;
}

APART static void interrupted(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
    while (!handled)
        sink++;
}

APART static void reads_clock(void)
{
    struct timespec now;
    for (int i = 0; i < ROUNDS / 10; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

APART static void calls_library(void)
{
    for (int i = 0; i < ROUNDS; i++)
        sink += getpagesize();
}

APART static void calls_kernel(void)
{
    for (int i = 0; i < ROUNDS / 60; i++)
        sink += getppid();
}

APART static void *second_thread(void *name)
{
    prctl(PR_SET_NAME, name);
    outer(leaf);
    return NULL;
}

APART static void in_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, second_thread, "odd name");
    pthread_join(thread, NULL);
}

/* A thread, a forked child, and the same child after an exec. */
APART static void family(char *self)
{
    in_a_thread();
    if (fork() == 0) {
        middle(leaf);
        execl(self, self, "leaf", NULL);
    }
    wait(NULL);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*work)(void);
    } modes[] = {
        {"leaf", leaf},          {"deep", deep},         {"signal", interrupted},
        {"vdso", reads_clock},   {"plt", calls_library}, {"kernel", calls_kernel},
        {"thread", in_a_thread},
    };
    for (int i = 1; i < count; i++) {
        for (size_t j = 0; j < sizeof modes / sizeof modes[0]; j++) {
            if (strcmp(arguments[i], modes[j].name) == 0)
                outer(modes[j].work);
        }
        if (strcmp(arguments[i], "family") == 0)
            family(arguments[0]);
        if (strcmp(arguments[i], "wait") == 0)
            sink += read(STDIN_FILENO, arguments[i], 1);
    }
    return 0;
}
