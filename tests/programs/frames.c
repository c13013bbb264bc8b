/* Calls with and without frames, for call chains to be repaired. The first argument says which. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if __has_attribute(noipa)
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#define FRAMELESS \
    __attribute__((noipa, optimize("omit-frame-pointer", "no-optimize-sibling-calls")))
#else
#define FRAMELESS APART
#define APART __attribute__((noinline, disable_tail_calls))
#endif
#define PAGE 4096
#define ROUNDS 60000000

static volatile unsigned sink;

/* It has a page to itself, so that it can be moved. */
__attribute__((aligned(PAGE))) FRAMELESS static void leaf(int unused)
{
    (void)unused;
    for (unsigned i = 0; i < ROUNDS; i++)
        sink = sink * 31 + i;
}

__attribute__((aligned(PAGE))) APART static void direct(void)
{
    leaf(0);
}

APART static void copies(void)
{
    static char from[1 << 16], to[sizeof from];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    for (int i = 0; i < ROUNDS / 1000; i++)
        copy(to, from, sizeof from);
}

FRAMELESS static void go_between(void)
{
    direct();
}

APART static void beyond(void)
{
    go_between();
}

APART static void by_pointer(void (*work)(void))
{
    work();
}

APART static void has_buffer(void)
{
    char untouched[16 * PAGE];
    __asm__("" : : "r"(untouched));
    direct();
}

APART static void on_signal(int number)
{
    leaf(number);
}

APART static void raises(void)
{
    static char stack[16 * PAGE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

/* As a program does that moves its code to huge pages. */
APART static void remaps(void)
{
    static char saved[PAGE];
    memcpy(saved, (void *)leaf, PAGE);
    memcpy(mmap((void *)leaf, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
           saved, PAGE);
    direct();
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "direct") == 0)
        direct();
    else if (strcmp(mode, "pointer") == 0)
        by_pointer(direct);
    else if (strcmp(mode, "copies") == 0)
        copies();
    else if (strcmp(mode, "beyond") == 0)
        beyond();
    else if (strcmp(mode, "buffer") == 0)
        has_buffer();
    else if (strcmp(mode, "signal") == 0)
        raises();
    else if (strcmp(mode, "remap") == 0)
        remaps();
    return 0;
}
