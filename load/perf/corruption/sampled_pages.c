#include "load/perf/corruption/sampled_pages.h"

#include "base/cursor.h"

#define PAGE_BITS 12
#define USER_ADDRESS_BITS 48

/* Bounds the cost of one lookup. Examining fewer pages is safe, since it can only prove less. */
#define PAGES_PER_MAPPING 1024

struct page_use {
    struct page_key {
        i64 pid;
        u64 page;
    } key;
    struct record_time last;
};

void sampled_pages_deinit(struct sampled_pages *self)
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

static void add_address(struct sampled_pages *self, const struct perf_sample *sample, u64 addr)
{
    if (!address_is_randomized(addr))
        return;
    struct record_time when = {sample->stamp.time, sample->stamp.position};
    struct page_use *use =
        table_entry(&self->pages, &(struct page_key){sample->pid, addr >> PAGE_BITS});
    if (record_time_before(use->last, when))
        use->last = when;
}

void sampled_pages_add(struct sampled_pages *self, const struct perf_sample *sample, bool swap)
{
    if (sample_is_of_guest(sample) || sample->stamp.time >= OFF_CPU_TIME)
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
    const struct page_key *x = a, *y = b;
    return x->pid != y->pid ? COMPARE(x->pid, y->pid) : COMPARE(x->page, y->page);
}

void sampled_pages_finish(struct sampled_pages *self)
{
    vec_sort(&self->pages, compare_keys, NULL); /* after this, it is no longer a hash table */
}

struct record_time sampled_pages_last_use(const struct sampled_pages *self, i32 pid,
                                          struct mapping mapping)
{
    const struct page_use *pages = self->pages.items;
    struct page_key first = {pid, mapping.start >> PAGE_BITS};
    struct page_key end = {pid, mapping.end >> PAGE_BITS};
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
