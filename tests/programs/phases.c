/* Three phases that each touch new pages. A build can give one of them more to do. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define PAGES 1000

#ifndef CHECK_PERCENT
#define CHECK_PERCENT 100
#endif

static volatile long sink;

APART static void touch(long pages)
{
    long page = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * page + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * page] = 1;
}

APART static void parse(void)
{
    touch(PAGES);
    sink = 1;
}

APART static void check(void)
{
    touch(PAGES * CHECK_PERCENT / 100);
    sink = 2;
}

APART static void emit(void)
{
    touch(PAGES);
    sink = 3;
}

int main(void)
{
    parse();
    check();
    emit();
    return 0;
}
