/*
 * Faults at a known place, and prints its registers, in the order in which the kernel samples them,
 * and then its stack. Run under qemu, it gives true samples for another architecture.
 */
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static volatile int *volatile nowhere;
static volatile int sink;
static const char *stack_top;

static void print_snapshot(int number, siginfo_t *information, void *context)
{
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    uint64_t registers[33] = {0};
#ifdef __aarch64__
    for (int i = 0; i < 31; i++)
        registers[i] = machine->regs[i];
    const char *sp = (const char *)(registers[31] = machine->sp);
    registers[32] = machine->pc;
#elif defined __i386__
    static const int order[] = {REG_EAX, REG_EBX, REG_ECX, REG_EDX, REG_ESI,
                                REG_EDI, REG_EBP, REG_ESP, REG_EIP};
    for (int i = 0; i < 9; i++)
        registers[i] = (uint32_t)machine->gregs[order[i]];
    const char *sp = (const char *)machine->gregs[REG_ESP];
#else
    const char *sp = (const char *)machine;
#endif
    (void)number;
    (void)information;
    _exit(write(1, registers, sizeof registers) < 0 || write(1, sp, stack_top - sp) < 0);
}

APART static void leaf(void)
{
    *nowhere = 1;
}

APART static void on_signal(int number)
{
    leaf();
    sink = number;
}

APART static void middle(int through_signal)
{
    if (through_signal)
        kill(getpid(), SIGUSR1);
    else
        leaf();
    sink++;
}

APART static void outer(int through_signal)
{
    middle(through_signal);
    sink++;
}

int main(int count, char **arguments)
{
    static char other_stack[1 << 16];
    stack_top = (const char *)arguments;
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(
        SIGSEGV,
        &(struct sigaction){.sa_sigaction = print_snapshot, .sa_flags = SA_SIGINFO | SA_ONSTACK},
        NULL);
    signal(SIGUSR1, on_signal);
    outer(count > 1);
    return 1;
}
