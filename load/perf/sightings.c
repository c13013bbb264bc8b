#include "load/perf/sightings.h"

#include "base/cursor.h"

#define PAGE_BITS 12
#define USER_ADDRESS_BITS 48

/* Bounds the cost of one question. Looking at fewer pages can only prove less. */
#define PAGES_PER_MAPPING 1024

struct sighting {
    struct sighting_key {
        i64 pid;
        u64 page;
    } key;
    struct record_time last;
};

void sightings_deinit(struct sightings *self)
{
    table_deinit(&self->pages);
}

/*
 * Without ASLR, Linux puts code at the bottom or the top of the address space, or a third or two
 * thirds of the way up. So bits 28 to 39 are all 0, all 1, or alternate. A 32-bit process has too
 * few random bits to prove anything.
 */
bool address_is_randomized(u64 runtime_addr)
{
    u64 middle = runtime_addr >> 28 & 0xfff;
    return runtime_addr > UINT32_MAX && runtime_addr < BIT(USER_ADDRESS_BITS) && middle != 0 &&
           middle != 0xfff && middle != 0x555 && middle != 0xaaa;
}

static void add_address(struct sightings *self, const struct perf_sample *sample, u64 addr)
{
    if (!address_is_randomized(addr))
        return;
    struct record_time when = {sample->stamp.time, sample->stamp.position};
    struct sighting *sighting =
        table_entry(&self->pages, &(struct sighting_key){sample->pid, addr >> PAGE_BITS});
    if (record_time_before(sighting->last, when))
        sighting->last = when;
}

void sightings_add(struct sightings *self, const struct perf_sample *sample, bool swap)
{
    if (sample_is_of_guest(sample) || sample->stamp.time >= MADE_UP_TIME)
        return;
    add_address(self, sample, sample->ip);
    for (size_t i = 0; i < sample->chain.count; i++)
        add_address(self, sample, sample->chain.items[i]);
    for (size_t i = 0; i < sample->user_regs.count; i++)
        add_address(self, sample, sample->user_regs.items[i]);
    for (struct cursor stack = cursor_over(sample->user_stack, swap); stack.left;)
        add_address(self, sample, cursor_u64(&stack));
}

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct sighting_key *x = a, *y = b;
    return x->pid != y->pid ? COMPARE(x->pid, y->pid) : COMPARE(x->page, y->page);
}

void sightings_finish(struct sightings *self)
{
    vec_sort(&self->pages, compare_keys, NULL); /* which ends its use as a table */
}

struct record_time sightings_last(const struct sightings *self, i32 pid, struct mapping mapping)
{
    const struct sighting *pages = self->pages.items;
    struct sighting_key first = {pid, mapping.start >> PAGE_BITS};
    struct sighting_key end = {pid, mapping.end >> PAGE_BITS};
    size_t low = 0;
    for (size_t high = self->pages.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&pages[middle], &first, NULL) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct record_time last = {0};
    size_t limit = MIN(self->pages.count, low + PAGES_PER_MAPPING);
    for (size_t i = low; i < limit && compare_keys(&pages[i], &end, NULL) < 0; i++) {
        if (record_time_before(last, pages[i].last))
            last = pages[i].last;
    }
    return last;
}
