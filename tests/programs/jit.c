/*
 * A tiny JIT for x86-64. It makes a trampoline that keeps no frame pointer, calls a busy function
 * through it, and describes it in jit-PID.dump or, given any argument, in /tmp/perf-PID.map.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* sub $24,%rsp; call *%rdi; add $24,%rsp; ret */
static const unsigned char code[] = {0x48, 0x83, 0xec, 24, 0xff, 0xd7, 0x48, 0x83, 0xc4, 24, 0xc3};

/* An .eh_frame of one CIE and one FDE, for 16 bytes after the code's start; then its header. */
static const char table[] =
    "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
    "\x14\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x0b\0\0\0\0\x44\x0e\x20\x46\x0e\x08\0"
    "\1\x1b\3\x3b\xcc\xff\xff\xff\1\0\0\0\xc0\xff\xff\xff\xe8\xff\xff\xff\0\0\0";

#define PUT(file, type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, file)

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void write_dump(uintptr_t address)
{
    char path[64];
    sprintf(path, "jit-%d.dump", getpid());
    FILE *dump = fopen(path, "w+");
    (void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
    PUT(dump, uint32_t, 0x4a695444, 1, 40, 62, 0, getpid());
    PUT(dump, uint64_t, now(CLOCK_MONOTONIC), 0);

    PUT(dump, uint32_t, 4, 40 + sizeof table);
    PUT(dump, uint64_t, now(CLOCK_MONOTONIC), 68, 20, 68);
    fwrite(table, sizeof table, 1, dump);

    PUT(dump, uint32_t, 0, 56 + sizeof "trampoline" + sizeof code);
    PUT(dump, uint64_t, now(CLOCK_MONOTONIC));
    PUT(dump, uint32_t, getpid(), getpid());
    PUT(dump, uint64_t, address, address, sizeof code, 0);
    fwrite("trampoline", sizeof "trampoline", 1, dump);
    fwrite(code, sizeof code, 1, dump);
    fclose(dump);
}

static void write_map(uintptr_t address)
{
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx trampoline\n", (unsigned long)address, sizeof code);
    fclose(map);
}

static void busy(void)
{
    while (now(CLOCK_PROCESS_CPUTIME_ID) < 100000000) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    void *memory =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    (argc > 1 ? write_map : write_dump)((uintptr_t)memory);
    ((void (*)(void (*)(void)))memory)(busy);
    return 0;
}
