/*
 * Samples its own page faults with two events, of which only the second defers its user frames.
 * It writes the two events' ids to standard output, followed by the kernel's records. perf 6.1
 * cannot ask for deferred call chains.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { FAULTS = 4, RING_PAGES = 16, KERNEL_TOO_OLD = 77 };

/* Older headers lack the flags defer_callchain and defer_output, which follow read_format. */
#define FLAGS_OFFSET 40
#define DEFER_FLAGS (UINT64_C(3) << 38)

static long page_size;

static int open_event(int leader, uint64_t flags)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attr,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN,
        .disabled = leader < 0,
        .sample_id_all = 1,
    };
    uint64_t all_flags;
    memcpy(&all_flags, (char *)&attr + FLAGS_OFFSET, sizeof all_flags);
    all_flags |= flags;
    memcpy((char *)&attr + FLAGS_OFFSET, &all_flags, sizeof all_flags);
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
}

static char *fresh_pages(void)
{
    return mmap(NULL, FAULTS * page_size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Each fault returns to user space, so each has a deferred record of its own. */
APART static void fault_in_user(void)
{
    volatile char *pages = fresh_pages();
    for (int i = 0; i < FAULTS; i++)
        pages[i * page_size] = 1;
}

/* The faults are in one system call, so they share one deferred record. */
APART static int fault_in_kernel(int zeros)
{
    return read(zeros, fresh_pages(), FAULTS * page_size) > 0;
}

int main(void)
{
    page_size = sysconf(_SC_PAGESIZE);
    int zeros = open("/dev/zero", O_RDONLY), immediate = open_event(-1, 0);
    if (zeros < 0 || immediate < 0)
        return 1;
    int deferred = open_event(immediate, DEFER_FLAGS);
    if (deferred < 0)
        return errno == EINVAL ? KERNEL_TOO_OLD : 1;

    uint64_t ids[2];
    struct perf_event_mmap_page *ring =
        mmap(NULL, (1 + RING_PAGES) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, immediate, 0);
    if (ring == MAP_FAILED || ioctl(deferred, PERF_EVENT_IOC_SET_OUTPUT, immediate) ||
        ioctl(immediate, PERF_EVENT_IOC_ID, &ids[0]) || ioctl(deferred, PERF_EVENT_IOC_ID, &ids[1]))
        return 1;

    ioctl(immediate, PERF_EVENT_IOC_ENABLE, 0);
    fault_in_user();
    int has_read = fault_in_kernel(zeros);
    ioctl(immediate, PERF_EVENT_IOC_DISABLE, 0);

    fwrite(ids, sizeof ids, 1, stdout);
    fwrite((char *)ring + page_size, ring->data_head, 1, stdout);
    return !has_read;
}
