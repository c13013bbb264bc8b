#include "load/perf/labels/syscall_names.h"

#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>
#include <linux/audit.h>
#include <pthread.h>

#define LIBRARY "libseccomp.so.2"

/* libseccomp knows architectures by the kernel's numbers. The first prefix that matches is taken.
 */
static const struct architecture {
    const char *prefix;
    u32 own, of_32_bit_process;
} architectures[] = {
    {"x86_64", AUDIT_ARCH_X86_64, AUDIT_ARCH_I386},
    {"i386", AUDIT_ARCH_I386, AUDIT_ARCH_I386},
    {"i686", AUDIT_ARCH_I386, AUDIT_ARCH_I386},
    {"aarch64", AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM},
    {"arm64", AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM},
    {"arm", AUDIT_ARCH_ARM, AUDIT_ARCH_ARM},
    {"ppc64", AUDIT_ARCH_PPC64, AUDIT_ARCH_PPC},
    {"s390x", AUDIT_ARCH_S390X, AUDIT_ARCH_S390},
    {"riscv64", AUDIT_ARCH_RISCV64, AUDIT_ARCH_RISCV32},
};

static char *(*resolve_number)(u32 architecture, int number);

static void load_library(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (library)
        resolve_number = dlsym(library, "seccomp_syscall_resolve_num_arch");
}

char *syscall_name(const char *arch, bool is_32_bit_process, i32 number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    const struct architecture *found = architectures, *end = found + ARRAY_SIZE(architectures);
    while (arch && found < end && !text_starts(arch, found->prefix))
        found++;
    char *name =
        resolve_number && arch && found < end && number >= 0
            ? resolve_number(is_32_bit_process ? found->of_32_bit_process : found->own, number)
            : NULL;
    return name ? name : mem_printf("%" PRId32, number);
}
