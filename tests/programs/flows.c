/*
 * Control flow of every kind, in few enough instructions to step through. The arguments name the
 * kinds to run. "dlopen" takes the path of plugin.c's library from the argument after it.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

/* Adding to this after a call keeps that from being a tail call. */
static volatile unsigned sink;

static char **arguments;
static jmp_buf landing;
static sigjmp_buf signal_landing;
static int *volatile nowhere;

static inline __attribute__((always_inline)) void inlined(int i)
{
    sink += i;
}

APART static void leaf(void)
{
    for (int i = 0; i < 5; i++)
        inlined(i);
}

APART static unsigned fibonacci(unsigned n)
{
    unsigned result = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    sink++;
    return result;
}

APART static void descend(int depth, void (*at_bottom)(void))
{
    if (depth)
        descend(depth - 1, at_bottom);
    else
        at_bottom();
    sink++;
}

/* 177 calls of fibonacci, and then deeper than the processor's stack of return addresses. */
APART static void recursion(void)
{
    fibonacci(10);
    descend(100, leaf);
    sink++;
}

static void pong(int count);

APART static void ping(int count)
{
    if (count)
        pong(count - 1);
    sink++;
}

APART static void pong(int count)
{
    if (count)
        ping(count - 1);
    sink++;
}

APART static void mutual(void)
{
    ping(9);
    sink++;
}

APART static void tail_second(void)
{
    sink++;
    leaf();
}

APART static void tail_first(void)
{
    sink++;
    tail_second();
}

APART static void tail_through(void (*work)(void))
{
    work();
}

APART static void tail(void)
{
    for (int i = 0; i < 7; i++)
        tail_first();
    tail_through(leaf);
    sink++;
}

APART static void add_one(void)
{
    sink += 1;
}

APART static void add_two(void)
{
    sink += 2;
}

APART static void indirect(void)
{
    static void (*volatile const table[])(void) = {add_one, add_two, leaf};
    for (int i = 0; i < 30; i++)
        table[i % 3]();
    sink++;
}

APART static void choose(unsigned choice)
{
    switch (choice) {
    case 0:
        sink += 3;
        break;
    case 1:
        sink ^= 5;
        break;
    case 2:
        sink *= 7;
        break;
    case 3:
        add_one();
        break;
    case 4:
        sink <<= 1;
        break;
    case 5:
        sink -= 11;
        break;
    default:
        sink = 0;
    }
    sink++;
}

APART static void jump_table(void)
{
    for (unsigned i = 0; i < 28; i++)
        choose(i % 7);
    sink++;
}

/* Only the first of these calls is bound. */
APART static void library(void)
{
    for (int i = 0; i < 4; i++)
        sink += getppid();
}

APART static void leaps(void)
{
    longjmp(landing, 1);
}

APART static void catches_leap(void)
{
    if (!setjmp(landing))
        descend(3, leaps);
    leaf();
    sink++;
}

APART static void long_jump(void)
{
    for (int i = 0; i < 3; i++)
        catches_leap();
    sink++;
}

/* The jump lands in a function that has four frames, and not in the innermost of them. */
APART static void nests(int depth)
{
    if (depth == 2 && setjmp(landing)) {
        leaf();
    } else if (depth) {
        nests(depth - 1);
    } else {
        leaps();
    }
    sink++;
}

APART static void ambiguous(void)
{
    nests(3);
    sink++;
}

APART static void on_signal(int number)
{
    leaf();
    sink += number;
}

APART static void raises(void)
{
    raise(SIGUSR1);
    sink++;
}

APART static void signals(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (int i = 0; i < 2; i++)
        descend(1, raises);
    sink++;
}

APART static void steps_past_fault(int number, siginfo_t *details, void *context)
{
    (void)details;
    leaf();
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
#if defined __x86_64__
    registers[REG_RIP] += 2;
#elif defined __i386__
    registers[REG_EIP] += 2;
#endif
    sink += number;
}

APART static void fault(void)
{
    struct sigaction action = {.sa_sigaction = steps_past_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, NULL);
    sink++;
    __asm__ volatile("ud2");
    sink++;
}

APART static void leaves_handler(int number)
{
    siglongjmp(signal_landing, number);
}

APART static void crashes(void)
{
    sink += *nowhere;
}

APART static void escape(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leaves_handler}, NULL);
    if (!sigsetjmp(signal_landing, 1))
        descend(2, crashes);
    leaf();
    sink++;
}

APART static void *worker(void *name)
{
    prctl(PR_SET_NAME, name);
    fibonacci(9);
    indirect();
    return NULL;
}

APART static void threads(void)
{
    static char names[][8] = {"first", "second", "third"};
    pthread_t workers[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, worker, names[i]);
    mutual();
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
}

/* One child exits, and the other runs this program again. */
APART static void children(void)
{
    if (fork() == 0) {
        fibonacci(6);
        _exit(0);
    }
    if (fork() == 0) {
        leaf();
        execl(arguments[0], arguments[0], "mutual", NULL);
        _exit(1);
    }
    for (int status; wait(&status) > 0;) {
        if (status)
            exit(1);
    }
}

APART static void plugin(void)
{
    while (strcmp(*arguments, "dlopen") != 0)
        arguments++;
    void *handle = dlopen(arguments[1], RTLD_LAZY);
    if (!handle)
        exit(1);
    void (*run)(void (*)(void)) = dlsym(handle, "plugin_run");
    run(leaf);
    dlclose(handle);
    sink++;
}

APART static void reads_clock(void)
{
    struct timespec now;
    for (int i = 0; i < 3; i++)
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now); /* one that does not retry when it is slow */
    sink++;
}

APART static void finds_itself(void)
{
    uintptr_t address;
    __asm__ volatile("call 1f\n1: pop %0" : "=r"(address));
    leaf();
    sink += address;
}

APART static void repeats(void)
{
    static char bytes[100];
    for (size_t size = 0; size <= sizeof bytes; size += 50) {
        char *at = bytes;
        size_t left = size;
        __asm__ volatile("rep stosb" : "+D"(at), "+c"(left) : "a"(1) : "memory");
    }
}

int main(int count, char **given)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {
        {"recursion", recursion}, {"mutual", mutual},       {"tail", tail},
        {"indirect", indirect},   {"switch", jump_table},   {"plt", library},
        {"longjmp", long_jump},   {"ambiguous", ambiguous}, {"signal", signals},
        {"fault", fault},         {"siglongjmp", escape},   {"threads", threads},
        {"fork", children},       {"dlopen", plugin},       {"vdso", reads_clock},
        {"next", finds_itself},   {"rep", repeats},
    };
    arguments = given;
    for (int i = 1; i < count; i++) {
        for (size_t j = 0; j < sizeof kinds / sizeof kinds[0]; j++) {
            if (strcmp(given[i], kinds[j].name) == 0)
                kinds[j].run();
        }
    }
    return 0;
}
