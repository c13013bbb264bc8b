/* Touches known numbers of pages in each kind of memory. */
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE 4096
#define ALIGNED __attribute__((aligned(PAGE)))

static volatile char zeroed[30 * PAGE] ALIGNED;
static volatile char filled[20 * PAGE] ALIGNED = {1};

static void touch(volatile char *memory, size_t pages)
{
    for (size_t i = 0; i < pages; i++)
        memory[i * PAGE] = 1;
}

int main(void)
{
    touch(zeroed, sizeof zeroed / PAGE);
    touch(filled, sizeof filled / PAGE);
    touch(mmap(NULL, (size_t)70 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 70);
    return 0;
}
