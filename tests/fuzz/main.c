#include "base/io/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static const struct target {
    const char *name;
    void (*run)(struct span input);
} targets[] = {
    {"perfdata", fuzz_perfdata},
    {"pt_packets", fuzz_pt_packets},
    {"pt_flow", fuzz_pt_flow},
    {"unwind", fuzz_unwind},
    {"elf", fuzz_elf},
    {"jitdump", fuzz_jitdump},
    {"perf_map", fuzz_perf_map},
    {"kallsyms", fuzz_kallsyms},
    {"folded", fuzz_folded},
    {"pprof", fuzz_pprof},
    {"hpctoolkit", fuzz_hpctoolkit},
    {"perf_script", fuzz_perf_script},
    {"tracepoints", fuzz_tracepoints},
    {"categories", fuzz_categories},
};

/* libFuzzer passes no context. */
static const struct target *chosen;

void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: it is not so that %s\n", file, line, condition);
    abort();
}

void out_of_descriptors(const char *path, int failure)
{
    (void)path, (void)failure;
    check_failed("there are descriptors left", __FILE__, __LINE__);
}

void out_of_memory(void)
{
    check_failed("there is memory left", __FILE__, __LINE__);
}

/* In place of the C library's. Filling tables that a tiny input never uses took half the time. */
int madvise(void *memory, size_t size, int advice)
{
    (void)memory, (void)size, (void)advice;
    return 0;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    char *here = getcwd(NULL, 0);
    CHECK(here);
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        if (text_equal(targets[i].name, path_base(here)) && access("seeds", F_OK) == 0)
            chosen = &targets[i];
    }
    if (!chosen) {
        fputs("run this in one of the folders that tests/fuzz/seeds.py makes\n", stderr);
        exit(EXIT_FAILURE);
    }
    unsetenv("DEBUGINFOD_URLS");
    setenv("HOME", here, true);
    setenv("TMPDIR", here, true);
    free(here);
    CHECK(dup2(memfd_create("output", 0), STDOUT_FILENO) == STDOUT_FILENO);
    return 0;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
    chosen->run((struct span){bytes, size});
    return 0;
}
